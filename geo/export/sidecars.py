"""An archive of XMP sidecars, in the photos' own folders. Each builds on the sidecar that its photo has already."""

from collections.abc import Iterator
from os.path import commonpath
from pathlib import Path
from typing import Any

from geo.common.sidecars import landmark_in_xmp, position_in_xmp, sidecar_bytes, sidecar_paths, zipped
from geo.export.records import Record, Selection
from search.common.errors import UnreadableInput
from search.formats.files import printable_path
from search.formats.metadata import Metadata, mark
from search.formats.xmp import XmpPacket
from search.models import Photo, PhotoFile, PositionSource, Source

NOTES = "visearch-export.txt"
_GROUNDS = {
    "radius_m": "visearch:RadiusMetres",
    "confidence": "visearch:Confidence",
    "best_match": "visearch:BestMatch",
    "decided_by": "visearch:DecidedBy",
    "decided_at": "visearch:DecidedAt",
}

Wanted = dict[str, str | list[str]]


def as_sidecars(photos: Selection) -> Iterator[bytes]:
    return zipped(_members(photos))


def _members(photos: Selection) -> Iterator[tuple[Path, bytes]]:
    records = {record.values["photo_id"]: record for record in photos.records()}
    names = sidecar_paths({path: path for path in photos.files.values_list("path", flat=True)}, None)
    root, written, remarks = _root(photos, list(names)), set[Path](), []
    for file in photos.files.select_related("photo").iterator():
        if (name := names.get(file.path)) and name not in written and (record := records.get(file.photo_id)):
            try:
                if (inside := name.relative_to(root)).as_posix() != printable_path(inside):
                    raise UnreadableInput("A zip file cannot hold its name.")
                if sidecar := _sidecar(file, name.name, record):
                    written.add(name)
                    yield inside, sidecar
            except UnreadableInput as error:
                remarks.append(f"{printable_path(file.path)} is left out. {error}")
    advice = f"Unpack them in {printable_path(root)}" if written else "No photo lacks anything that visearch knows"
    yield Path(NOTES), "\n".join([f"Sidecars: {len(written):,}. {advice}", *remarks, ""]).encode()


def _root(photos: Selection, originals: list[Path]) -> Path:
    """It holds the sources' own folders, so that it is the same for any filter of one source."""
    sources = Source.objects.filter(pk__in=photos.files.values("source"))
    folders = [each.path.parent if each.kind == Source.Kind.MANIFEST else each.path for each in sources if each.path]
    return Path(commonpath({*folders, *(path.parent for path in originals)} or ["/"]))


def _sidecar(file: PhotoFile, name: str, record: Record) -> bytes | None:
    """None if the file and its sidecar say it all already."""
    xmp, photo = XmpPacket(sidecar_bytes(file.path, name)), file.photo
    if photo is None:
        return None
    # A proposal is not the photo's until a curator accepts it.
    values = record.values if record.values["review"] != "proposed" else {}
    said = xmp.metadata().over(Metadata.from_json(file.embedded))
    wanted = _position(photo, said, values) | _words(photo, said, xmp) | _tags(photo, said, xmp)
    wanted |= _when(photo, said, file, record.values["date_edtf"] or "")
    if values.get("landmark") or xmp.first("visearch:Landmark"):
        wanted |= landmark_in_xmp(xmp, values.get("landmark") or "")
        wanted["visearch:Wikipedia"] = values.get("wikipedia") or ""
    is_news = any("".join(xmp.texts(key)) != "".join(value) for key, value in wanted.items())
    return xmp.updated(wanted) if is_news else None


def _position(photo: Photo, said: Metadata, values: dict[str, Any]) -> Wanted:
    """An estimate is marked as one, so that no import takes it for a fact."""
    if "position" not in photo.corrections and photo.position == said.position:
        return {}
    position, radius_m = photo.position, values.get("radius_m")
    return {
        **position_in_xmp(position),
        "exif:GPSProcessingMethod": mark(photo.position_source, position) if position else "",
        "exif:GPSHPositioningError": f"{radius_m}/1" if radius_m else "",
        "exif:GPSStatus": "",
        "visearch:Estimated": str(photo.position_source == PositionSource.ESTIMATE) if position else "",
        **{name: str(values.get(column) or "") for column, name in _GROUNDS.items()},
    }


def _words(photo: Photo, said: Metadata, xmp: XmpPacket) -> Wanted:
    lists = {
        "dc:title": (photo.title, said.title),
        "dc:creator": (photo.author, said.author),
        "xmpRights:UsageTerms": (photo.licence, said.licence),
    }
    wanted: Wanted = {name: [ours] if ours else [] for name, (ours, theirs) in lists.items() if ours != theirs}
    if photo.source_url != said.source:
        wanted["dc:source"] = photo.source_url
    if photo.shelf_mark and not xmp.first("dc:identifier"):
        wanted["dc:identifier"] = photo.shelf_mark
    # Immich shows only a description, and no loose date. One that a person wrote stays.
    is_free = xmp.first("dc:description") in ("", xmp.first("visearch:Caption"))
    if is_free and ("dc:title" in wanted or xmp.first("visearch:Caption")):
        caption = f"{photo.title} ({photo.date})" if photo.title and photo.date else photo.title
        wanted |= {"dc:description": [caption] if caption else [], "visearch:Caption": caption}
    return wanted


def _tags(photo: Photo, said: Metadata, xmp: XmpPacket) -> Wanted:
    """Other programs' tags stay, unless a curator removed them. digiKam's list, which Immich reads, has branches."""
    if set(photo.tags) == set(said.tags):
        return {}
    dropped = {tag.casefold() for tag in photo.corrections.get("dropped_tags", ())}
    branches = [tag for tag in xmp.texts("digiKam:TagsList") if tag.rpartition("/")[2].casefold() not in dropped]
    known = {*branches, *(tag.rpartition("/")[2] for tag in branches)}
    kept = [tag for tag in xmp.texts("dc:subject") if tag.casefold() not in dropped]
    return {
        "dc:subject": list(dict.fromkeys([*photo.tags, *kept])),
        "digiKam:TagsList": branches + [tag for tag in photo.tags if tag not in known],
    }


def _when(photo: Photo, said: Metadata, file: PhotoFile, edtf: str) -> Wanted:
    """XMP has no way to say "c. 1910", and no exact time is made up for it."""
    wanted: Wanted = {}
    if photo.date != (said.date.text if said.date else "") and (photo.date_first or not photo.taken):
        is_plain = edtf.replace("-", "").isdigit() and not edtf[5:].startswith("2")  # 21 to 24 are the seasons
        wanted = {"visearch:Date": photo.date, "photoshop:DateCreated": edtf if is_plain else ""}
    if photo.taken != said.taken and (photo.taken or "when" in photo.corrections):
        stated = Metadata.from_json(photo.corrections.get("when", file.notes))
        taken = stated.taken if stated.taken == photo.taken else photo.taken  # with the zone that was given
        text = taken.isoformat() if taken else ""
        wanted["exif:DateTimeOriginal"] = text if stated.timing.utc else text.removesuffix("+00:00")
    return wanted
