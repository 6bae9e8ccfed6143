"""Sidecars and copies that carry a photo's accepted position. The original is only ever read."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from geo.albums.shots import Method, Placed, Placement
from search.common.errors import UnreadableInput
from search.formats.decode import read_photo_bytes
from search.formats.files import read_limited
from search.formats.folders import sidecars_beside
from search.formats.isolation import run_apart
from search.formats.metadata import mark
from search.formats.raw import exiv2_bytes, is_raw
from search.formats.sidecars import MAX_SIDECAR_BYTES
from search.formats.text import tidy
from search.formats.xmp import XmpPacket

EMBEDDING_S = 20.0


def existing_sidecar(original: Path) -> Path | None:
    return next((path for path in sidecars_beside(original) if path.suffix.lower() == ".xmp"), None)


def sidecar_for(photo: Placed, original: Path) -> bytes | None:
    """The photo's sidecar with the news added. None if there is no news: no accepted position, and no name."""
    place = photo.placement
    if not place or not photo.accepted or (place.own and not photo.shot.landmark):
        return None
    return update_xmp(_sidecar_bytes(original), place, photo.shot.landmark)


def sidecar_paths(photos: Iterable[tuple[Path, Path | None]]) -> dict[Path, Path]:
    """From each photo's path and existing sidecar, where its sidecar goes.

    `a.xmp` is what most programs read, but `a.jpg` and `a.heic` cannot share it.
    """
    wanted = {
        path: path.with_name(existing.name) if existing else path.with_suffix(".xmp") for path, existing in photos
    }
    claims = Counter(str(sidecar).lower() for sidecar in wanted.values())
    return {
        path: sidecar if claims[str(sidecar).lower()] == 1 else path.with_name(f"{path.name}.xmp")
        for path, sidecar in wanted.items()
    }


def copy_of(photo: Placed, original: Path) -> tuple[bytes, bytes | None, str]:
    """The copy, the sidecar to put beside it if any, and why the position could not go inside, if it could not."""
    data, place = read_photo_bytes(original), photo.placement
    kept = _sidecar_bytes(original)
    if not place or not photo.accepted:
        return data, kept, ""
    # An old sidecar would overrule the copy, so it is brought up to date as well.
    sidecar = kept and update_xmp(kept, place, photo.shot.landmark)
    if place.method == Method.CAMERA and not photo.shot.landmark:
        return data, sidecar, ""
    try:
        return _embed_apart(data, place, photo.shot.landmark), sidecar, ""
    except UnreadableInput as error:
        return data, sidecar or update_xmp(None, place, photo.shot.landmark), f"{error} A sidecar holds the position."


def update_xmp(packet: bytes | None, place: Placement, landmark: str) -> bytes:
    """A name that a person wrote stays. A photo's own position gets no mark, and loses one that is out of date."""
    xmp = XmpPacket(packet)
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
    elif xmp.first("visearch:Estimated") == "True":
        wanted |= dict.fromkeys(marks, "")
    if landmark:
        if xmp.first("Iptc4xmpCore:Location") in ("", xmp.first("visearch:Landmark")):
            wanted["Iptc4xmpCore:Location"] = tidy(landmark)
        wanted["visearch:Landmark"] = tidy(landmark)
    return xmp.updated(wanted)


def _sidecar_bytes(original: Path) -> bytes | None:
    path = existing_sidecar(original)
    return read_limited(path, MAX_SIDECAR_BYTES) if path and os.path.getsize(path) else None


def _embed_apart(data: bytes, place: Placement, landmark: str) -> bytes:
    return run_apart(
        _embed, data, place, landmark, seconds=EMBEDDING_S, too_slow="Its metadata takes too long to rewrite."
    )


def _embed(data: bytes, place: Placement, landmark: str) -> bytes:
    import exiv2

    if is_raw(data):
        raise UnreadableInput("A RAW file is never rewritten.")
    exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
    try:
        image = exiv2.ImageFactory.open(data)
        if image.checkMode(exiv2.MetadataId.Exif) != exiv2.AccessMode.ReadWrite or image.mimeType().endswith(
            ("heic", "heif", "avif")
        ):
            raise UnreadableInput("This format cannot be written without encoding its pixels again.")
        image.readMetadata()
        exif = image.exifData()
        if not len(exif) and b"Raw profile type exif" in data:  # a PNG's, which an older Mac's Exiv2 may not decode
            raise UnreadableInput("Its EXIF cannot be read here, so rewriting it would lose that.")
        if place.method != Method.CAMERA:
            for name, value in _gps_tags(place).items():
                while (old := exif.findKey(exiv2.ExifKey(f"Exif.GPSInfo.{name}"))) != exif.end():
                    exif.erase(old)
                exif[f"Exif.GPSInfo.{name}"] = value
        image.writeXmpFromPacket(True)  # or Exiv2 would write the packet afresh, in its own way
        if not (packet := image.xmpPacket()):  # a TIFF gives its XMP only that way
            image.writeXmpFromPacket(False)
            packet = image.xmpPacket()
        image.setXmpPacket(update_xmp(packet.encode(errors="surrogateescape"), place, landmark).decode())
        image.writeXmpFromPacket(True)
        image.writeMetadata()
        return exiv2_bytes(image)
    except exiv2.Exiv2Error as error:
        raise UnreadableInput(f"Its metadata cannot be rewritten ({tidy(str(error))}).") from error


def _gps_tags(place: Placement) -> dict[str, str]:
    latitude, longitude = place.position
    return {
        "GPSVersionID": "2 3 0 0",
        "GPSLatitudeRef": "NS"[latitude < 0],
        "GPSLatitude": _rationals(latitude),
        "GPSLongitudeRef": "EW"[longitude < 0],
        "GPSLongitude": _rationals(longitude),
        "GPSMapDatum": "WGS-84",
        "GPSProcessingMethod": f"charset=Ascii {mark(place.source, place.position)}",
        "GPSHPositioningError": f"{place.radius_m:.0f}/1",
    }


def _angle(degrees: float, hemispheres: str) -> str:
    whole, minutes = divmod(round(abs(degrees) * 60, 7), 60)
    return f"{whole:.0f},{minutes:.7f}{hemispheres[degrees < 0]}"


def _rationals(degrees: float) -> str:
    minutes, seconds = divmod(round(abs(degrees) * 3600 * 10**5), 60 * 10**5)
    return f"{minutes // 60}/1 {minutes % 60}/1 {seconds}/{10**5}"
