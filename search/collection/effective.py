"""A photo's effective values, worked out from what its files say and what curators have corrected."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, TypedDict

from search.common.chunks import in_chunks
from search.formats.dates import date_columns
from search.formats.files import printable_name
from search.formats.metadata import Metadata
from search.models import Photo, PhotoFile, Source, changing_collection
from search.models.photos import confirmed_name, update_each


class Placing(TypedDict, total=False):
    """Who gave a photo its position, and on what grounds."""

    by: str
    at: str  # ISO 8601
    name: str  # of what it shows; it joins the photo's tags
    wikipedia: str | None
    geonames_id: int | None
    radius_m: float | None
    confidence: float
    best_match: int | None  # a photo's id
    in_bulk: bool


class Corrections(TypedDict, total=False):
    position: list[float] | None  # None says that the files' position is wrong, and the right one unknown
    position_source: str
    placing: Placing
    added_tags: list[str]
    dropped_tags: list[str]
    title: str
    when: dict[str, Any]  # a Metadata's `date` and `taken`, as JSON; empty says that the files' date is wrong


def name_rank(path: Path) -> tuple[int, str]:
    """Of several names for one photo the shortest is used: "a.jpg" rather than "a copy.jpg"."""
    return len(path.name), path.name


def effective_values(files: Sequence[PhotoFile], corrections: Corrections | None = None) -> dict[str, Any]:
    """Photo's columns, for a photo held by these files (at least one)."""
    public = [file for file in files if file.source.public]
    files = public or files  # what visitors can see owes nothing to a private source
    files = [file for file in files if not file.missing] or files
    # A CSV is the most deliberate statement; after that, the file that was edited last.
    ranked = sorted(files, key=lambda file: (file.source.kind != Source.Kind.MANIFEST, -file.mtime_ns, -file.source_id))
    layers = [*(file.notes for file in ranked), *(file.embedded for file in ranked)]
    said = reduce(Metadata.over, map(Metadata.from_json, layers))
    corrections = corrections or {}
    when = said
    if "when" in corrections:
        when = Metadata.from_json(corrections["when"]).over(said) if corrections["when"] else Metadata()
    latitude, longitude = corrections.get("position", said.position) or (None, None)
    dropped = {tag.casefold() for tag in [*corrections.get("dropped_tags", ()), *corrections.get("added_tags", ())]}
    named = confirmed_name(corrections)
    tags = [*said.tags, named] if named and named.casefold() not in map(str.casefold, said.tags) else said.tags
    return {
        "name": printable_name(min(files, key=lambda file: (file.source_id, name_rank(file.path))).path),
        "public": bool(public),
        "latitude": latitude,
        "longitude": longitude,
        "position_source": corrections.get("position_source", said.position_source),
        "heading": said.heading,
        "taken": when.taken,
        **date_columns(when.date, when.taken),
        "title": corrections.get("title", said.title),
        "tags": [tag for tag in tags if tag.casefold() not in dropped] + corrections.get("added_tags", []),
        "author": said.author,
        "licence": said.licence,
        "source_url": said.source,
        "shelf_mark": said.shelf_mark,
        "place": said.place,
        "extra": said.extra,
    }


@changing_collection()
def update_photos(photo_ids: Iterable[int | None]) -> None:
    for chunk in in_chunks(photo_ids):
        files: dict[Any, list[PhotoFile]] = defaultdict(list)
        for file in PhotoFile.objects.filter(photo__in=chunk).select_related("source"):
            files[file.photo_id].append(file)
        changes = {}
        for photo in Photo.objects.filter(pk__in=list(files)):
            values = effective_values(files[photo.pk], photo.corrections)
            changes[photo.pk] = {name: value for name, value in values.items() if getattr(photo, name) != value}
        update_each(changes)
