"""Reading and writing XMP packets, inside a photo or beside it."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any
from xml.dom import minidom
from xml.dom.minidom import Attr, Element, Text
from xml.parsers.expat import ExpatError

from search.common.errors import UnreadableInput
from search.common.geometry import Position
from search.formats.bounded import MAX_VALUE_LETTERS, checked_xml
from search.formats.coordinates import heading_or_none, number_or_nan, parse_degrees, position_or_none
from search.formats.metadata import Metadata, source_of, stated_error_m
from search.formats.text import first_title, tidy, written_tags

_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "cc": "http://creativecommons.org/ns#",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "GPano": "http://ns.google.com/photos/1.0/panorama/",
    "drone-dji": "http://www.dji.com/drone-dji/1.0/",
    "drone-parrot": "http://www.parrot.com/drone-parrot/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "visearch": "urn:visearch:album:1.0/",
}
_RDF = _NAMESPACES["rdf"]
_EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}"/></x:xmpmeta><?xpacket end="w"?>'
).encode()
_BY_LANGUAGE = ("dc:title", "dc:description", "dc:rights", "xmpRights:UsageTerms")
_IN_ORDER = ("dc:creator", "digiKam:TagsList")
# A drone's camera turns by itself, so the way that the drone faces comes last.
_HEADINGS = (
    *("exif:GPSImgDirection", "GPano:PoseHeadingDegrees"),
    *("drone-dji:GimbalYawDegree", "drone-parrot:CameraYawDegree", "drone-dji:FlightYawDegree"),
)
_PLACE = ("Iptc4xmpCore:Location", "photoshop:City", "photoshop:State", "photoshop:Country")
_PLACE_CREATED = tuple(f"Iptc4xmpExt:{name}" for name in ("Sublocation", "City", "ProvinceState", "CountryName"))
_WHOLE_DAY = re.compile(r"\d{4}[-:]?\d\d[-:]?\d\d")
_RATIONAL = re.compile(r"(-?\d{1,20})/(\d{1,20})")


class XmpPacket:
    """The top-level properties of one packet, named like "dc:title", whether written as attributes or as elements."""

    def __init__(self, xml: bytes | None = None) -> None:
        xml = xml or _EMPTY
        try:  # padding goes, but in UTF-16 a NUL is half of a letter
            self._document = minidom.parseString(checked_xml(xml if b"<\0" in xml[:8] else xml.strip(b"\0 \t\r\n")))
        except (ExpatError, ValueError) as error:
            raise UnreadableInput(f"The metadata is not valid XMP: {error}.") from error
        self._roots = self._document.getElementsByTagNameNS(_RDF, "RDF")
        # Nested descriptions are about something else: a face, or a file that was pasted in.
        self._descriptions = [child for root in self._roots for child in _children(root)]
        self._properties: dict[object, list[Any]] = {}
        for description in self._descriptions:
            for node in (*description.attributes.values(), *_children(description)):
                self._properties.setdefault((node.namespaceURI, node.localName), []).append(node)

    def metadata(self, *, camera: str = "") -> Metadata:
        camera = " ".join([camera, *self.texts("tiff:Make", "tiff:Model")])
        position = self._position(self.first) or self._position(self._where_created)
        times = self.texts("visearch:Date", "exif:DateTimeOriginal", "photoshop:DateCreated")
        loose = [text for text in self.texts("dc:date") if not _WHOLE_DAY.match(text)]  # a day there may be any event's
        error = self.first("exif:GPSHPositioningError")
        source = source_of(position, self.first("exif:GPSProcessingMethod"), unmarked="file")
        return Metadata.dated(
            [*times, *loose, self._within("Iptc4xmpExt:ArtworkOrObject", "Iptc4xmpExt:AOCircaDateCreated")],
            position=position if source else None,
            position_source=source,
            position_error_m=stated_error_m(number_or_nan(_without_rationals(error))) if source else None,
            position_void=bool(source) and self.first("exif:GPSStatus") == "V",
            heading=heading_or_none(number_or_nan(_without_rationals(self.first(*_HEADINGS)))),
            title=first_title(self.texts("dc:title", "photoshop:Headline", "dc:description"), camera=camera),
            tags=written_tags(self.texts("dc:subject")),
            author=", ".join(self.texts("dc:creator")),
            licence=self.first("xmpRights:UsageTerms", "cc:license", "dc:rights"),
            source=self.first("dc:source", "cc:attributionURL"),
            place=", ".join(self.texts(*_PLACE) or filter(None, map(self._where_created, _PLACE_CREATED))),
        )

    def first(self, *names: str) -> str:
        return next(iter(self.texts(*names)), "")

    def updated(self, wanted: Mapping[str, str | list[str]]) -> bytes:
        """The packet with these values, and all else as it was. An empty value is removed."""
        if not self._roots:
            raise UnreadableInput("Its sidecar is not XMP, so it cannot be added to safely.")
        for node in (node for name in wanted for node in self._properties.get(_expand(name), [])):
            description = node.parentNode or node.ownerElement
            description.removeAttributeNode(node) if isinstance(node, Attr) else description.removeChild(node)
        # New values go in a description of their own, where no prefix can clash.
        marked = (each for each in self._descriptions if each.getAttribute("xmlns:visearch") == _NAMESPACES["visearch"])
        ours = next(marked, None) or self._add(self._roots[0], "rdf:Description")
        for prefix in sorted({"rdf", "visearch", *(name.partition(":")[0] for name in wanted)}):
            ours.setAttribute(f"xmlns:{prefix}", _NAMESPACES[prefix])
        ours.setAttribute("rdf:about", next((each.getAttributeNS(_RDF, "about") for each in self._descriptions), ""))
        for name, value in wanted.items():
            if value and isinstance(value, str):
                self._add(ours, name, value)
            elif value:
                kind = "rdf:Alt" if name in _BY_LANGUAGE else "rdf:Seq" if name in _IN_ORDER else "rdf:Bag"
                items = self._add(self._add(ours, name), kind)
                for text in value:
                    item = self._add(items, "rdf:li", text)
                    if name in _BY_LANGUAGE:
                        item.setAttribute("xml:lang", "x-default")
        return "\n".join(node.toxml() for node in self._document.childNodes).encode()

    def _add(self, parent: Element, name: str, text: str = "") -> Element:
        element = parent.appendChild(self._document.createElement(name))
        element.appendChild(self._document.createTextNode(text))
        return element

    def texts(self, *names: str) -> list[str]:
        found = (text for name in names for node in self._properties.get(_expand(name), []) for text in _texts(node))
        return [text for raw in found if (text := tidy(raw[:MAX_VALUE_LETTERS]))]

    def _where_created(self, name: str) -> str:
        """A field of IPTC's LocationCreated. Its LocationShown is where the subject is, not the camera."""
        return self._within("Iptc4xmpExt:LocationCreated", name)

    def _within(self, structure: str, name: str) -> str:
        for place in self._properties.get(_expand(structure), []):
            for element in (place, *place.getElementsByTagName("*")) if isinstance(place, Element) else ():
                node = element.getAttributeNodeNS(*_expand(name)) or element
                if (node.namespaceURI, node.localName) == _expand(name):
                    return tidy("".join(_texts(node))[:MAX_VALUE_LETTERS])
        return ""

    @staticmethod
    def _position(field: Callable[[str], str]) -> Position | None:
        def degrees(name: str, hemispheres: str) -> float:
            return parse_degrees(
                _without_rationals(field(name)), hemispheres=hemispheres, reference=field(f"{name}Ref")
            )

        try:
            return position_or_none(degrees("exif:GPSLatitude", "NS"), degrees("exif:GPSLongitude", "EW"))
        except UnreadableInput:
            return None


def _expand(name: str) -> tuple[str, str]:
    prefix, local = name.split(":")
    return _NAMESPACES[prefix], local


def _children(element: Element) -> list[Element]:
    return [child for child in element.childNodes if isinstance(child, Element)]


def _texts(node: Attr | Element) -> list[str]:
    if isinstance(node, Attr):
        return [node.value]
    items = [item for array in _children(node) for item in _children(array) if item.localName == "li"]
    items.sort(key=lambda item: item.getAttribute("xml:lang") != "x-default")
    return [
        each.getAttributeNS(_RDF, "resource")
        or "".join(part.data for part in each.childNodes if isinstance(part, Text))
        for each in items or [node]
    ]


def _without_rationals(text: str) -> str:
    return _RATIONAL.sub(lambda match: str(int(match[1]) / int(match[2]) if int(match[2]) else math.nan), text)
