"""The metadata inside a photo: EXIF, XMP and IPTC. Damage to any of it never costs the picture."""

import math
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from search.common.geometry import Position
from search.formats.coordinates import heading_or_none, number_or_nan, position_or_none, signed
from search.formats.encodings import caption_text
from search.formats.files import PILLOW_FORMATS
from search.formats.metadata import Metadata, source_of, stated_error_m
from search.formats.text import first_title, tidy, written_tags
from search.formats.times import standard_time, stated_time, stated_when
from search.formats.timing import Timing
from search.formats.xmp import XmpPacket

T = TypeVar("T")
# What Pillow raises on damaged data, and what tags of the wrong type raise here.
DAMAGE = (OSError, ValueError, SyntaxError, TypeError, LookupError, ArithmeticError, EOFError, struct.error)
_IPTC_TITLE, _IPTC_KEYWORDS, _IPTC_DATE, _IPTC_TIME, _IPTC_AUTHOR = 5, 25, 55, 60, 80
_IPTC_HEADLINE, _IPTC_COPYRIGHT, _IPTC_CAPTION = 105, 116, 120
_IPTC_PLACE = (92, 90, 95, 101)  # sub-location, city, province, country
_FIRST_DIGITAL_YEAR = 1990
_ORIGINAL = (Base.DateTimeOriginal, Base.OffsetTimeOriginal, Base.SubsecTimeOriginal)
_DIGITISED = (Base.DateTimeDigitized, Base.OffsetTimeDigitized, Base.SubsecTimeDigitized)
_NAME_LETTERS = 64
FILM_DIAGONAL_MM = math.hypot(36, 24)
PLAUSIBLE_MM = range(10, 1001)
WIDEST_FRAME = 2  # a longer photo is a panorama or a crop, which its lens's focal length does not describe


def read_orientation(image: Image.Image) -> int:
    """The EXIF orientation, 1 to 8, that is still to be applied once Pillow has loaded the image."""
    if image.format == "TIFF":  # Pillow turns these itself
        return 1
    orientation = _unless_damaged(lambda: _exif(image).get(Base.Orientation), None)
    return orientation if isinstance(orientation, int) and 1 <= orientation <= 8 else 1


def read_embedded(image: Image.Image) -> Metadata:
    """Editors keep words up to date in XMP, while the camera's position, heading and time are in EXIF."""
    tags = _unless_damaged(lambda: _exif(image), Image.Exif())
    camera = _unless_damaged(lambda: f"{_text(tags.get(Base.Make))} {_text(tags.get(Base.Model))}", "")
    nothing = Metadata()
    gps = _unless_damaged(lambda: _from_gps(tags.get_ifd(IFD.GPSInfo)), nothing)
    clock = _unless_damaged(lambda: _from_clock(tags.get_ifd(IFD.Exif)), nothing)
    xmp = _unless_damaged(lambda: _from_xmp(image, camera), nothing)
    iptc = _unless_damaged(lambda: _from_iptc(image, camera), nothing)
    words = _unless_damaged(lambda: _from_exif_words(tags, camera), nothing)
    device = _unless_damaged(lambda: _from_device(tags), Timing())
    gps_time = _unless_damaged(lambda: _gps_time(tags.get_ifd(IFD.GPSInfo)), None)
    # Some cameras write no other time than when the file was made. For a scan it is the wrong one, so it comes last.
    made = _unless_damaged(lambda: _from_clock(tags.get_ifd(IFD.Exif), _DIGITISED), nothing)
    made = made if made.taken else _unless_damaged(lambda: _made_by_xmp(image), nothing)
    written = xmp.over(iptc)
    clock = nothing if _is_time_of_scanning(clock.taken, written) else clock
    merged = replace(gps, taken=clock.taken, date=clock.date).over(written).over(words).over(made).with_geo_tags_read()
    reading = clock.timing.reading or written.timing.reading or (merged.taken and made.timing.reading)
    return replace(merged, timing=replace(device, reading=reading, gps_time=gps_time))


def _is_time_of_scanning(clock: datetime | None, written: Metadata) -> bool:
    """An archivist writes a print's date in XMP or IPTC, and leaves the scanner's in EXIF."""
    if clock and written.date:
        return written.date.rules_out(clock.date())
    return bool(clock and written.taken and written.taken.year < _FIRST_DIGITAL_YEAR <= clock.year)


def _exif(image: Image.Image) -> Image.Exif:
    for name in ("exif", "xmp"):  # older tools write these into a PNG as hexadecimal text
        if profile := image.info.pop(f"Raw profile type {name}", None):
            _, length, *lines = profile.split()
            image.info.setdefault(name, bytes.fromhex("".join(lines)[: 2 * int(length)]))
    return image.getexif()


def _unless_damaged(read: Callable[[], T], otherwise: T) -> T:
    try:
        return read()
    except DAMAGE:
        return otherwise


def _from_gps(gps: Mapping[int, Any]) -> Metadata:
    position = _position(gps)
    source = source_of(position, _text(gps.get(GPS.GPSProcessingMethod)), unmarked="camera")
    return Metadata(
        position=position if source else None,
        position_source=source,
        position_error_m=stated_error_m(number_or_nan(gps.get(GPS.GPSHPositioningError))) if source else None,
        position_void=bool(source) and _text(gps.get(GPS.GPSStatus)) == "V",
        heading=heading_or_none(number_or_nan(gps.get(GPS.GPSImgDirection))),
    )


def _gps_time(gps: Mapping[int, Any]) -> datetime | None:
    day = standard_time(_text(gps.get(GPS.GPSDateStamp)))
    if day is None or _text(gps.get(GPS.GPSStatus)) == "V":
        return None
    hours, minutes, seconds = map(float, gps[GPS.GPSTimeStamp])
    return day + timedelta(hours=hours, minutes=minutes, seconds=seconds)


def _position(gps: Mapping[int, Any]) -> Position | None:
    latitude = signed(_degrees(gps.get(GPS.GPSLatitude)), _text(gps.get(GPS.GPSLatitudeRef)))
    longitude = signed(_degrees(gps.get(GPS.GPSLongitude)), _text(gps.get(GPS.GPSLongitudeRef)))
    return position_or_none(latitude, longitude)


def _degrees(value: object) -> float:
    parts = [number_or_nan(part) for part in (value if isinstance(value, tuple) and value else (value,))]
    if len(parts) == 3 and math.isnan(parts[2]):  # with decimal minutes, some devices leave seconds as 0/0
        parts.pop()
    if any(abs(part) >= 61 for part in parts[1:]):  # a lost denominator, and no telling which; 60 is only rounding
        return math.nan
    total = sum(abs(part) / 60**place for place, part in enumerate(parts[:3]))
    return -total if any(part < 0 for part in parts) else total


def _from_clock(exif: Mapping[int, Any], tags: tuple[int, ...] = _ORIGINAL) -> Metadata:
    time, offset, fraction = (_text(exif.get(tag)) for tag in tags)
    spellings = (f"{time}.{fraction}{offset}" if fraction.isdigit() else "", time + offset, time)
    return Metadata(
        date=stated_when([time])[1],
        taken=standard_time(time + offset) or standard_time(time),
        timing=Timing(reading=next(filter(None, map(stated_time, spellings)), None)),
    )


def _from_device(tags: Image.Exif) -> Timing:
    serial = tags.get_ifd(IFD.Exif).get(Base.BodySerialNumber)
    make, model, serial = (_text(each)[:_NAME_LETTERS] for each in (tags.get(Base.Make), tags.get(Base.Model), serial))
    return Timing(make=make, model=model, serial=serial)


def _from_exif_words(tags: Mapping[int, Any], camera: str) -> Metadata:
    titles = [_windows_text(tags.get(Base.XPTitle)), _text(tags.get(Base.ImageDescription))]
    return Metadata(
        title=first_title(titles, camera=camera),
        tags=written_tags(_windows_text(tags.get(Base.XPKeywords)).split(";")),
        author=_text(tags.get(Base.Artist)) or _windows_text(tags.get(Base.XPAuthor)),
        licence=_text(tags.get(Base.Copyright)),
    )


def _from_xmp(image: Image.Image, camera: str) -> Metadata:
    packet = image.info.get("xmp")
    return XmpPacket(packet).metadata(camera=camera) if isinstance(packet, bytes) else Metadata()


def _made_by_xmp(image: Image.Image) -> Metadata:
    packet = image.info.get("xmp")
    text = XmpPacket(packet).first("xmp:CreateDate") if isinstance(packet, bytes) and b"CreateDate" in packet else ""
    return Metadata(taken=standard_time(text), timing=Timing(reading=stated_time(text) if "T" in text else None))


def _from_iptc(image: Any, camera: str) -> Metadata:
    records = IptcImagePlugin.getiptcinfo(image) or {}

    def texts(*numbers: int) -> list[str]:
        found = (records.get((2, number)) or [] for number in numbers)
        return [_text(item) for items in found for item in (items if isinstance(items, list) else [items])]

    return Metadata.dated(
        ["T".join(texts(_IPTC_DATE, _IPTC_TIME)), *texts(_IPTC_DATE)],
        place=", ".join(filter(None, texts(*_IPTC_PLACE))),
        title=first_title(texts(_IPTC_TITLE, _IPTC_HEADLINE, _IPTC_CAPTION), camera=camera),
        tags=written_tags(texts(_IPTC_KEYWORDS)),
        author=", ".join(filter(None, texts(_IPTC_AUTHOR))),
        licence=" ".join(texts(_IPTC_COPYRIGHT)),
    )


def _text(value: object) -> str:
    if isinstance(value, str) and not value.isascii():
        value = value.encode("latin-1")  # Pillow reads every EXIF string as Latin-1
    with suppress(UnicodeError):  # a damaged caption must not cost the photo, or the rest of its metadata
        value = caption_text(value) if isinstance(value, bytes) else value
    return tidy(value) if isinstance(value, str) else ""


def _windows_text(value: object) -> str:
    return tidy(bytes(value).decode("utf-16-le", "ignore")) if isinstance(value, bytes | tuple) else ""


def read_focal(image: Image.Image) -> float | None:
    """In units of the photo's longer side."""
    shorter, longer = sorted(image.size)
    with suppress(*DAMAGE):
        millimetres = image.getexif().get_ifd(IFD.Exif).get(Base.FocalLengthIn35mmFilm)
        if isinstance(millimetres, int) and millimetres in PLAUSIBLE_MM and longer < WIDEST_FRAME * shorter:
            return millimetres / FILM_DIAGONAL_MM * math.hypot(1, shorter / longer)
    return None


def focal_of_file(path: Path) -> float | None:
    """None too if the file has gone."""
    with suppress(*DAMAGE):
        if path.is_file():
            with Image.open(path, formats=PILLOW_FORMATS) as image:
                return read_focal(image)
    return None
