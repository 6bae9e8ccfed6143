"""XMP packets, inside a photo or beside it."""

import math
import re
from collections import defaultdict
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from search.geometry import Position
from search.reading.bounded import MAX_VALUE_LETTERS, checked_xml
from search.reading.coordinates import heading_or_none, number_or_nan, parse_degrees, position_or_none
from search.reading.errors import UnreadableInput
from search.reading.marks import source_of
from search.reading.metadata import Metadata
from search.reading.text import first_title, tidy, written_tags
from search.reading.times import standard_time

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_DC = "{http://purl.org/dc/elements/1.1/}"
_EXIF = "{http://ns.adobe.com/exif/1.0/}"
_TIFF = "{http://ns.adobe.com/tiff/1.0/}"
_RIGHTS = "{http://ns.adobe.com/xap/1.0/rights/}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_CC = "{http://creativecommons.org/ns#}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_RATIONAL = re.compile(r"(-?\d{1,20})/(\d{1,20})")


class XmpPacket:
    """The top-level properties of one packet, whether written as attributes or as elements."""

    def __init__(self, xml: bytes) -> None:
        try:
            root = ElementTree.fromstring(checked_xml(xml.lstrip()))
        except (ParseError, DefusedXmlException, ValueError, LookupError) as error:
            raise UnreadableInput(f"It is not valid XMP: {error}.") from error
        self._values: dict[str, list[str]] = defaultdict(list)
        # Nested descriptions are about something else: a face, or a file that was pasted in.
        for description in (child for rdf in root.iter(f"{_RDF}RDF") for child in rdf):
            for name, value in description.attrib.items():
                self._values[name].append(value)
            for element in description:
                self._values[element.tag].extend(_texts(element))

    def metadata(self, *, camera: str = "") -> Metadata:
        camera = " ".join([camera, *self._all(f"{_TIFF}Make", f"{_TIFF}Model")])
        position = self._position()
        times = self._all(f"{_EXIF}DateTimeOriginal", f"{_PHOTOSHOP}DateCreated")
        source = source_of(position, self._first(f"{_EXIF}GPSProcessingMethod"), unmarked="file")
        return Metadata(
            position=position if source else None,
            position_source=source,
            heading=heading_or_none(number_or_nan(_without_rationals(self._first(f"{_EXIF}GPSImgDirection")))),
            taken=next(filter(None, map(standard_time, times)), None),
            title=first_title(self._all(f"{_DC}title", f"{_PHOTOSHOP}Headline", f"{_DC}description"), camera=camera),
            tags=written_tags(self._all(f"{_DC}subject")),
            author=", ".join(self._all(f"{_DC}creator")),
            licence=self._first(f"{_RIGHTS}UsageTerms", f"{_CC}license", f"{_DC}rights"),
            source=self._first(f"{_DC}source", f"{_CC}attributionURL"),
        )

    def _all(self, *names: str) -> list[str]:
        return [text for name in names for raw in self._values[name] if (text := tidy(raw[:MAX_VALUE_LETTERS]))]

    def _first(self, *names: str) -> str:
        return next(iter(self._all(*names)), "")

    def _position(self) -> Position | None:
        try:
            return position_or_none(self._degrees("GPSLatitude", "NS"), self._degrees("GPSLongitude", "EW"))
        except UnreadableInput:
            return None

    def _degrees(self, name: str, hemispheres: str) -> float:
        text, reference = self._first(f"{_EXIF}{name}"), self._first(f"{_EXIF}{name}Ref")
        return parse_degrees(_without_rationals(text), hemispheres=hemispheres, reference=reference)


def _texts(element: Element) -> list[str]:
    items = sorted(element.findall(f"*/{_RDF}li"), key=lambda item: item.get(_LANGUAGE) != "x-default")
    return [item.text or "" for item in items] or [element.get(f"{_RDF}resource") or element.text or ""]


def _without_rationals(text: str) -> str:
    return _RATIONAL.sub(lambda match: str(int(match[1]) / int(match[2]) if int(match[2]) else math.nan), text)
