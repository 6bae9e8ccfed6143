"""Metadata kept beside a photo: XMP, and the JSON of Google Takeout and of Flickr's export."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from search.common.errors import UnreadableInput
from search.common.geometry import Position
from search.formats.bounded import MAX_VALUE_LETTERS, load_json
from search.formats.coordinates import number_or_nan, position_or_none
from search.formats.files import printable_name, read_limited
from search.formats.markup import html_to_text
from search.formats.metadata import Metadata
from search.formats.text import first_title, tidy, written_tags
from search.formats.times import standard_time, stated_time, unix_time
from search.formats.timing import Timing
from search.formats.xmp import XmpPacket

logger = logging.getLogger(__name__)

MAX_SIDECAR_BYTES = 20_000_000


def read_sidecars(paths: Iterable[Path], *, on_problem: Callable[[str], None] = logger.warning) -> Metadata:
    """Earlier paths win. A sidecar that cannot be read is reported and passed over, so its photo is not lost."""
    metadata = Metadata()
    for path in paths:
        try:
            metadata = metadata.over(_read_sidecar(path).with_geo_tags_read())
        except UnreadableInput as error:
            on_problem(f"The sidecar {printable_name(path)} was passed over. {error}")
    return metadata


def takeout_photo_name(path: Path) -> str:
    """The full name of the photo that a Takeout sidecar describes, or "" if it does not say."""
    try:
        return _string(_read_json(path).get("title"))
    except UnreadableInput:
        return ""


def _read_sidecar(path: Path) -> Metadata:
    if path.suffix.lower() == ".xmp":
        return XmpPacket(read_limited(path, MAX_SIDECAR_BYTES)).metadata()
    record = _read_json(path)
    if record.keys() & {"photoTakenTime", "geoData", "geoDataExif"}:
        return _from_takeout(record)
    if record.keys() & {"date_taken", "photopage", "geo"}:
        return _from_flickr(record)
    return Metadata()  # some other program's notes


def _read_json(path: Path) -> dict[str, Any]:
    data = read_limited(path, MAX_SIDECAR_BYTES)
    try:
        return _object(load_json(data))
    except ValueError as error:
        raise UnreadableInput(f"It is not valid JSON: {error}.") from error


def _from_takeout(record: dict[str, Any]) -> Metadata:
    # geoData holds a place that was set by hand, so it comes first. "title" is only the file's name.
    position = _position(record.get("geoData"), number_or_nan) or _position(record.get("geoDataExif"), number_or_nan)
    taken = unix_time(number_or_nan(_object(record.get("photoTakenTime")).get("timestamp")))
    return Metadata(
        position=position,
        position_source="file" if position else "",
        taken=taken,
        timing=Timing(utc=taken),
        title=first_title([_string(record.get("description"))]),
    )


def _from_flickr(record: dict[str, Any]) -> Metadata:
    position = _position(record.get("geo"), _flickr_degrees)
    description = html_to_text(_string(record.get("description")))
    tags = record.get("tags")
    return Metadata(
        position=position,
        position_source="file" if position else "",
        taken=standard_time(_string(record.get("date_taken"))),
        timing=Timing(reading=stated_time(_string(record.get("date_taken")))),
        title=first_title([_string(record.get("name")), description]),
        tags=written_tags(_string(_object(tag).get("tag")) for tag in tags) if isinstance(tags, list) else (),
        licence=_string(record.get("license")),
        source=_string(record.get("photopage")),
    )


def _position(value: object, degrees: Callable[[Any], float]) -> Position | None:
    place = _object(value)
    return position_or_none(degrees(place.get("latitude")), degrees(place.get("longitude")))


def _flickr_degrees(value: object) -> float:
    """Flickr writes millionths of a degree, with no decimal point."""
    return number_or_nan(value) / (1 if "." in str(value) else 1e6)


def _object(value: object) -> dict[str, Any]:
    """Flickr wraps some objects in a list, and writes an empty list for none."""
    if isinstance(value, list) and value:
        value = value[0]
    return value if isinstance(value, dict) else {}


def _string(value: object) -> str:
    return tidy(value[:MAX_VALUE_LETTERS]) if isinstance(value, str) else ""
