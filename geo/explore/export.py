"""The collection as CSV, which `visearch add` reads back to the same values, or as GeoJSON."""

import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from geo.common.output import csv_lines, geojson_lines
from search.common.geometry import Position
from search.formats.cells import join_tags, path_to_cell
from search.formats.manifest import CONFIRMED_ESTIMATE
from search.formats.tables import COLUMNS, plain_heading
from search.models import PhotoFile, PositionSource, Source
from search.models.fields import location_from_text

MEDIA_TYPES = {"csv": "text/csv; charset=utf-8", "geojson": "application/geo+json"}
_PHOTO_FIELDS = (
    *("latitude", "longitude", "heading", "taken", "title", "tags", "author", "licence"),
    *("source_url", "position_source", "extra"),
)
_FIELDS = ("path", *(f"photo__{field}" for field in _PHOTO_FIELDS))
_LINES_PER_PIECE = 500
_from_json = lru_cache(maxsize=1024)(json.loads)  # photos share their tags


def export(kind: str) -> Iterator[str]:
    """Every photo but the sample's, public or not, as pieces of text. `kind` is a key of MEDIA_TYPES."""
    lines = {"csv": _csv, "geojson": _geojson}[kind]()
    while piece := "".join(islice(lines, _LINES_PER_PIECE)):
        yield piece


def _csv() -> Iterator[str]:
    extras = _files().exclude(photo__extra={}).values_list("photo__extra", flat=True).iterator()
    names = list(dict.fromkeys(name for extra in extras for name in extra))
    rows = (
        [*(values | {"tags": join_tags(values["tags"])}).values(), *map(extra.get, names)]
        for values, extra in _photos()
    )
    return csv_lines([*COLUMNS, *map(_extra_heading, names)], rows)


def _geojson() -> Iterator[str]:
    return geojson_lines(
        (
            None if values["latitude"] is None else Position(values["latitude"], values["longitude"]),
            values | {_extra_heading(name): value for name, value in extra.items()},
        )
        for values, extra in _photos()
    )


def _files() -> QuerySet[PhotoFile]:
    files = PhotoFile.objects.filter(photo__isnull=False, missing=False).exclude(source__kind=Source.Kind.SAMPLE)
    return files.order_by("photo_id", "pk")


def _photos() -> Iterator[tuple[dict[str, Any], dict[str, str]]]:
    """Each photo's values by column, and its extra columns. A photo with several paths has its oldest."""
    previous = None
    # As stored text, since making a Path and parsing JSON for each row would be a third of the work.
    as_text = {"path", "photo__tags", "photo__extra"}
    columns = (Cast(name, TextField()) if name in as_text else name for name in _FIELDS)
    for photo_id, *fields, extra in _files().values_list("photo_id", *columns).iterator():
        if photo_id != previous:
            values: dict[str, Any] = dict(zip(COLUMNS, fields, strict=True))
            values["file"] = path_to_cell(location_from_text(values["file"]))
            values["tags"] = _from_json(values["tags"])
            values["taken"] = values["taken"] and values["taken"].isoformat()
            if values["position_source"] == PositionSource.ESTIMATE:
                values["position_source"] = CONFIRMED_ESTIMATE
            yield values, _from_json(extra)
        previous = photo_id


@lru_cache(maxsize=1024)
def _extra_heading(name: str) -> str:
    return f"extra_{name}" if plain_heading(name) in COLUMNS else name
