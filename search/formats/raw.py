"""A RAW file is read as the JPEG that its camera put inside it, with the RAW file's own metadata."""

import os
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from typing import Any

from PIL import Image
from PIL.ExifTags import Base

from search.common.errors import UnreadableInput
from search.formats.embedded import DAMAGE
from search.formats.files import is_raw_name
from search.formats.isolation import run_apart

READING_S = 20.0
_MAX_PREVIEW_PIXELS = 120_000_000
_MAX_VALUE_BYTES = 2000  # all of a JPEG's EXIF has to fit in 64 kB
# Fujifilm, Olympus, Panasonic, Minolta, Sigma and Canon's oldest. Most other makers write a kind of TIFF.
_OWN_STARTS = (b"FUJIFILMCCD-RAW", b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"\0MRM", b"FOVb", b"II\x1a\0\0\0HEAPCCDR")
_SENSOR_VALUES = (32803, 34892)  # as a TIFF's PhotometricInterpretation
_WORDS = ("ImageDescription", "Artist", "Copyright", "XPTitle", "XPKeywords", "XPAuthor")
_CLOCKS = ("DateTime", "OffsetTime", "SubSecTime")
_KEPT = (
    *(f"Exif.Image.{name}" for name in _WORDS),
    *(f"Exif.Photo.{name}" for name in (*_CLOCKS, "BodySerialNumber", "FocalLengthIn35mmFilm")),
    "Exif.GPSInfo.",
)


def is_raw(data: bytes) -> bool:
    if data.startswith(_OWN_STARTS) or data[4:12] == b"ftypcrx ":
        return True
    if not data.startswith((b"II*\0", b"MM\0*")):
        return False
    with suppress(*DAMAGE):
        (tags := Image.Exif()).load(data)
        starts_with_preview = tags.get(Base.NewSubfileType) == 1 or Base.ImageWidth not in tags
        return (
            data[8:11] == b"CR\2"
            or Base.DNGVersion in tags
            or tags.get(Base.PhotometricInterpretation) in _SENSOR_VALUES
            or (Base.SubIFDs in tags and starts_with_preview)
        )
    return False


def raw_as_jpeg(data: bytes) -> bytes:
    return run_apart(_as_jpeg, data, seconds=READING_S, too_slow="This RAW file is damaged: it takes too long to read.")


def raw_pairs(paths: Iterable[str]) -> dict[str, str]:
    """Each RAW file's JPEG, or other developed photo: the one in its folder whose name differs only in the suffix."""
    paths = list(paths)
    if not (raws := list(filter(is_raw_name, paths))):
        return {}
    jpegs_last = sorted(paths, key=lambda path: (path.lower().endswith((".jpg", ".jpeg")), path))
    developed = {_shot_name(path): path for path in jpegs_last if not is_raw_name(path)}
    return {raw: developed[_shot_name(raw)] for raw in raws if _shot_name(raw) in developed}


def _shot_name(path: str) -> tuple[str, str]:
    folder, name = os.path.split(path)
    return folder, os.path.splitext(name)[0].lower()


def _as_jpeg(data: bytes) -> bytes:
    import exiv2

    exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
    try:
        raw = exiv2.ImageFactory.open(data)
        raw.readMetadata()
        preview = _largest_preview(exiv2.PreviewManager(raw))
        jpeg = exiv2.ImageFactory.open(preview)
        source, exif = raw.exifData(), jpeg.exifData()
        for tag in source:
            if tag.key().startswith(_KEPT) and tag.size() <= _MAX_VALUE_BYTES:
                exif.add(tag)
        # Makers keep these in places of their own.
        wanted = {"Image.Make": exiv2.make, "Image.Model": exiv2.model, "Image.Orientation": exiv2.orientation}
        for name, find in (wanted | {"Photo.DateTimeOriginal": exiv2.dateTimeOriginal}).items():
            if (found := find(source)) is not None:
                exif[f"Exif.{name}"] = found.toString()
        jpeg.setIptcData(raw.iptcData())
        jpeg.setXmpData(_without_edits(raw.xmpData()))
        jpeg.writeMetadata()
        return exiv2_bytes(jpeg)
    except (exiv2.Exiv2Error, OverflowError, RuntimeError) as error:
        raise UnreadableInput("This RAW file is damaged, or of a kind that is not read.") from error


def exiv2_bytes(image: Any) -> bytes:
    return bytes(image.data() if hasattr(image, "data") else image.io())  # older Macs get an older Exiv2


def _without_edits(xmp: Any) -> Any:
    """An editor's settings and history can be more than a JPEG holds."""
    kept = type(xmp)()
    for tag in xmp:
        if tag.groupName() not in ("crs", "crss", "xmpMM", "darktable") and "DocumentAncestors" not in tag.key():
            kept.add(tag)
    return kept


def _largest_preview(previews: Any) -> bytes:
    for listed in reversed(previews.getPreviewProperties()):
        data = bytes(previews.getPreviewImage(listed).copy())
        with suppress(*DAMAGE), Image.open(BytesIO(data), formats=("JPEG", "TIFF")) as image:
            if image.format != "TIFF":
                return data
            if image.width * image.height <= _MAX_PREVIEW_PIXELS:
                image.convert("RGB").save(encoded := BytesIO(), "JPEG", quality=95)
                return encoded.getvalue()
    raise UnreadableInput("This RAW file holds no preview that can be read. Export it as a JPEG of the same name.")
