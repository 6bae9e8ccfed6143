"""Sidecars and copies that carry a photo's accepted position. The original is only ever read."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from geo.albums.shots import Method, Placed, Placement
from geo.albums.twins import embedded_in
from geo.common.sidecars import landmark_in_xmp, position_in_xmp, sidecar_bytes
from search.common.errors import UnreadableInput
from search.formats.decode import read_photo_bytes
from search.formats.files import is_raw_name
from search.formats.folders import sidecars_beside
from search.formats.isolation import run_apart
from search.formats.metadata import Metadata, mark
from search.formats.raw import exiv2_bytes, is_raw
from search.formats.sidecars import read_sidecars
from search.formats.text import tidy
from search.formats.xmp import XmpPacket

EMBEDDING_S = 20.0
_TIME = "exif:DateTimeOriginal"

Notes = Mapping[str, str | list[str]]  # XMP properties


def has_news(photo: Placed, *, behind: bool = False) -> bool:
    """An accepted position that the file lacks, or a name."""
    place = photo.placement
    return bool(place and photo.accepted and (behind or not place.own or photo.shot.landmark))


def sidecar_for(photo: Placed, original: Path, *, name: str = "", behind: bool = False) -> bytes | None:
    """The photo's sidecar with the news added, if there is any. It builds on the sidecar `name`, if that exists."""
    if not photo.placement or not has_news(photo, behind=behind):
        return None
    return update_xmp(sidecar_bytes(original, name), photo.placement, photo.shot.landmark)


def copy_of(photo: Placed, original: Path, *, behind: bool = False) -> tuple[bytes, bytes | None, str]:
    """The copy, the sidecar to put beside it if any, and why the position could not go inside, if it could not."""
    data, place, landmark = read_photo_bytes(original), photo.placement if photo.accepted else None, photo.shot.landmark
    kept, notes = sidecar_bytes(original), _left_in_json(original)
    if place and behind and place.own:
        place = replace(place, method=Method.FILE)
    # An old sidecar would overrule the copy, so it is brought up to date as well.
    sidecar = update_xmp(kept, place, landmark) if kept and place else kept
    if not notes and (not place or (place.method == Method.CAMERA and not landmark)):
        return data, sidecar, ""
    try:
        if is_raw(data) or is_raw_name(original.name):
            raise UnreadableInput("A RAW file is never rewritten.")
        too_slow = "Its metadata takes too long to rewrite."
        return run_apart(_embed, data, place, landmark, notes, seconds=EMBEDDING_S, too_slow=too_slow), sidecar, ""
    except UnreadableInput as error:
        remark = f"{error} A sidecar holds {'the position' if place else 'its time and caption'}."
        return data, update_xmp(kept, place, landmark, notes), remark


def update_xmp(packet: bytes | None, place: Placement | None, landmark: str, notes: Notes | None = None) -> bytes:
    """Notes only fill gaps."""
    xmp = XmpPacket(packet)
    gaps = {name: value for name, value in (notes or {}).items() if not xmp.first(name)}
    return xmp.updated(gaps | (_place_in_xmp(xmp, place, landmark) if place else {}))


def _left_in_json(original: Path) -> Notes:
    """Takeout and Flickr keep a photo's time and words in a JSON file, which a copy leaves behind."""
    paths = [path for path in sidecars_beside(original) if path.suffix.lower() == ".json"]
    if (said := read_sidecars(paths, on_problem=lambda cause: None)) == Metadata():
        return {}
    inside, time = embedded_in(original) or Metadata(), said.timing.reading or said.timing.utc
    notes: Notes = {
        _TIME: time.isoformat() if time and not inside.taken else "",
        "dc:description": [said.title] if said.title not in ("", inside.title) else [],
        "dc:subject": [] if inside.tags else list(said.tags),
    }
    return {name: value for name, value in notes.items() if value}


def _place_in_xmp(xmp: XmpPacket, place: Placement, landmark: str) -> dict[str, str]:
    """A photo's own position gets no mark, and loses one that is out of date."""
    wanted = position_in_xmp(place.position)
    marks = {
        "exif:GPSProcessingMethod": mark(place.source, place.position),
        "exif:GPSStatus": "",
        "exif:GPSHPositioningError": f"{place.radius_m:.0f}/1",
        "visearch:Estimated": str(place.estimated),
        "visearch:Method": place.method.value,
        "visearch:RadiusMetres": f"{place.radius_m:.0f}",
    }
    if not place.own:
        wanted |= marks
    elif xmp.first("visearch:Estimated") == "True":
        wanted |= dict.fromkeys(marks, "")
    return wanted | (landmark_in_xmp(xmp, landmark) if landmark else {})


def _embed(data: bytes, place: Placement | None, landmark: str, notes: Notes) -> bytes:
    import exiv2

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
        if _TIME in notes:
            time = datetime.fromisoformat(str(notes[_TIME]))
            exif["Exif.Photo.DateTimeOriginal"] = f"{time:%Y:%m:%d %H:%M:%S}"
            if time.tzinfo:
                exif["Exif.Photo.OffsetTimeOriginal"] = time.isoformat()[-6:]
        if place and place.method != Method.CAMERA:
            for name, value in _gps_tags(place).items():
                while (old := exif.findKey(exiv2.ExifKey(f"Exif.GPSInfo.{name}"))) != exif.end():
                    exif.erase(old)
                if value:
                    exif[f"Exif.GPSInfo.{name}"] = value
        image.writeXmpFromPacket(True)  # or Exiv2 would write the packet afresh, in its own way
        if not (packet := image.xmpPacket()):  # a TIFF gives its XMP only that way
            image.writeXmpFromPacket(False)
            packet = image.xmpPacket()
        image.setXmpPacket(update_xmp(packet.encode(errors="surrogateescape"), place, landmark, notes).decode())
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
        "GPSStatus": "",  # it was about the old position
        "GPSMapDatum": "WGS-84",
        "GPSProcessingMethod": f"charset=Ascii {mark(place.source, place.position)}",
        "GPSHPositioningError": f"{place.radius_m:.0f}/1",
    }


def _rationals(degrees: float) -> str:
    minutes, seconds = divmod(round(abs(degrees) * 3600 * 10**5), 60 * 10**5)
    return f"{minutes // 60}/1 {minutes % 60}/1 {seconds}/{10**5}"
