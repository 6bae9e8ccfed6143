"""Puts a position and a name into an XMP packet, and leaves the rest of it as it was."""

from io import BytesIO
from xml.dom.minidom import Document, Element
from xml.parsers.expat import ExpatError

from defusedxml import DefusedXmlException, minidom

from geo.albums.shots import Placement
from search.reading.bounded import checked_xml
from search.reading.errors import UnreadableInput
from search.reading.marks import mark
from search.reading.text import tidy

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_NAMESPACES = {
    "exif": "http://ns.adobe.com/exif/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "visearch": "urn:visearch:album:1.0/",
}
_EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}"/></x:xmpmeta><?xpacket end="w"?>'
).encode()


def update_xmp(packet: bytes | None, place: Placement, landmark: str) -> bytes:
    """A name that a person wrote stays. A photo's own position gets no mark, and loses one that is out of date."""
    document = _parse(packet or _EMPTY)
    latitude, longitude = place.position
    wanted = {"exif:GPSLatitude": _angle(latitude, "NS"), "exif:GPSLongitude": _angle(longitude, "EW")}
    wanted |= dict.fromkeys(("exif:GPSLatitudeRef", "exif:GPSLongitudeRef"), "")  # not XMP, but some programs add them
    marks = {
        "exif:GPSProcessingMethod": mark(place.source, place.position),
        "visearch:Estimated": str(place.estimated),
        "visearch:Method": place.method.value,
        "visearch:RadiusMetres": f"{place.radius_m:.0f}",
    }
    if not place.own:
        wanted |= marks
    elif _value(document, "visearch:Estimated") == "True":
        wanted |= dict.fromkeys(marks, "")
    if landmark:
        if _value(document, "Iptc4xmpCore:Location") in ("", _value(document, "visearch:Landmark")):
            wanted["Iptc4xmpCore:Location"] = tidy(landmark)
        wanted["visearch:Landmark"] = tidy(landmark)
    _replace(document, wanted)
    return "\n".join(node.toxml() for node in document.childNodes).encode()


def _parse(packet: bytes) -> Document:
    try:
        document: Document = minidom.parse(BytesIO(checked_xml(packet.strip(b"\0 \t\r\n"))))
    except (ExpatError, DefusedXmlException, ValueError, LookupError) as error:
        raise UnreadableInput(f"Its XMP is not valid, so it cannot be added to safely ({error}).") from error
    if not document.getElementsByTagNameNS(_RDF, "RDF"):
        raise UnreadableInput("Its sidecar is not XMP, so it cannot be added to safely.")
    return document


def _descriptions(document: Document) -> list[Element]:
    """Those at the top. Nested ones are about something else."""
    roots = document.getElementsByTagNameNS(_RDF, "RDF")
    return [child for root in roots for child in root.childNodes if isinstance(child, Element)]


def _expand(name: str) -> tuple[str, str]:
    prefix, local = name.split(":")
    return _NAMESPACES[prefix], local


def _elements(description: Element, name: str) -> list[Element]:
    return [child for child in description.getElementsByTagNameNS(*_expand(name)) if child.parentNode is description]


def _value(document: Document, name: str) -> str:
    values = (
        description.getAttributeNS(*_expand(name))
        or "".join(node.nodeValue or "" for element in _elements(description, name) for node in element.childNodes)
        for description in _descriptions(document)
    )
    return next(filter(None, map(tidy, values)), "")


def _replace(document: Document, wanted: dict[str, str]) -> None:
    """New values go in a description of their own, where no prefix can clash. An empty value is only removed."""
    descriptions = _descriptions(document)
    about = descriptions[0].getAttributeNS(_RDF, "about") if descriptions else ""
    for description in descriptions:
        for name in wanted:
            if description.hasAttributeNS(*_expand(name)):
                description.removeAttributeNS(*_expand(name))
            for element in _elements(description, name):
                description.removeChild(element)
    ours = next((each for each in descriptions if each.getAttribute("xmlns:visearch") == _NAMESPACES["visearch"]), None)
    if ours is None:
        ours = document.getElementsByTagNameNS(_RDF, "RDF")[0].appendChild(document.createElement("rdf:Description"))
    for prefix, namespace in {"rdf": _RDF, **_NAMESPACES}.items():
        ours.setAttribute(f"xmlns:{prefix}", namespace)
    ours.setAttribute("rdf:about", about)
    for name, value in wanted.items():
        if value:
            ours.appendChild(document.createElement(name)).appendChild(document.createTextNode(value))


def _angle(degrees: float, hemispheres: str) -> str:
    whole, minutes = divmod(round(abs(degrees) * 60, 7), 60)
    return f"{whole:.0f},{minutes:.7f}{hemispheres[degrees < 0]}"
