"""What is exported of each photo: what it says itself, and what visearch and its curators have made of it."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from geo.export.results import Results
from geo.find.filters import PhotoFilter
from search.common.chunks import CHUNK, id_list
from search.common.geometry import Position
from search.formats.cells import path_to_cell
from search.formats.columns import RESULT_COLUMNS
from search.formats.dates import stored_date
from search.formats.manifest import CONFIRMED_ESTIMATE
from search.formats.tables import COLUMNS as FIRST_COLUMNS
from search.formats.tables import plain_heading
from search.models import PhotoFile, PositionSource, Source
from search.models.fields import location_from_text

COLUMNS = (*FIRST_COLUMNS, "date", *RESULT_COLUMNS)
NUMBERS = ("latitude", "longitude", "heading", "radius_m", "confidence", "proposed_latitude", "proposed_longitude")
WHOLE_NUMBERS = ("date_year", "best_match_id", "photo_id")

_PHOTO_FIELDS = (
    *("latitude", "longitude", "heading", "taken", "title", "tags", "author", "licence", "source_url"),
    *("position_source", "date", "date_first", "date_last", "year", "extra", "corrections"),
)
# As stored text, since making a Path and parsing JSON for each row would be a third of the work.
_AS_TEXT = {"path", "photo__tags", "photo__extra", "photo__corrections"}
_FIELDS = [
    Cast(name, TextField()) if name in _AS_TEXT else name
    for name in ("photo_id", "path", *(f"photo__{field}" for field in _PHOTO_FIELDS))
]
_RESERVED = set(map(plain_heading, COLUMNS))
_from_json = lru_cache(maxsize=1024)(json.loads)  # photos share their tags


class Record(NamedTuple):
    values: dict[str, Any]  # by COLUMNS, in order
    extra: dict[str, str]

    @property
    def position(self) -> Position | None:
        return None if self.values["latitude"] is None else Position(self.values["latitude"], self.values["longitude"])


class Selection:
    """The photos that pass a filter, which is run once. The sample is left out, unless it is the filter's source."""

    def __init__(self, wanted: PhotoFilter) -> None:
        files = PhotoFile.objects.filter(photo__isnull=False, missing=False)
        files = files.filter(source=wanted.source) if wanted.source else files.exclude(source__kind=Source.Kind.SAMPLE)
        self.source = wanted.source
        self.is_whole = wanted == PhotoFilter(
            public_only=False, source=wanted.source, looks=wanted.looks, order=wanted.order
        )
        self._all, self._ranked = files.order_by("photo_id", "pk"), wanted.ids() if wanted.is_ranked else None
        passing = wanted.photos() if self._ranked is None else id_list(self._ranked)
        self.files: QuerySet[PhotoFile] = self._all if self.is_whole else self._all.filter(photo__in=passing)

    def records(self) -> Iterator[Record]:
        """In the filter's order, or else as they were added. A photo with several paths has its oldest."""
        results, rows = Results(), _first_of_each(self._rows())
        while batch := list(islice(rows, CHUNK)):
            found = results.of({row[0]: _from_json(row[-1]) for row in batch})
            yield from (_record(row, found.get(row[0], {})) for row in batch)

    def extra_headings(self, key: Callable[[str], str] = str, reserved: Iterable[str] = ()) -> dict[str, str]:
        """A heading for each of the curator's own columns. Two with the same `key` cannot stand together."""
        extras = self.files.exclude(photo__extra={}).values_list("photo__extra", flat=True).iterator()
        headings, taken = {}, set(reserved)
        for name in dict.fromkeys(name for extra in extras for name in extra):
            heading = name
            while plain_heading(heading) in _RESERVED or key(heading) in taken:
                heading = f"extra_{heading}"
            headings[name] = heading
            taken.add(key(heading))
        return headings

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        if self._ranked is None:
            yield from self.files.values_list(*_FIELDS).iterator()
            return
        ranks = {pk: rank for rank, pk in enumerate(self._ranked)}
        for start in range(0, len(ranks), CHUNK):
            rows = self._all.filter(photo__in=id_list(self._ranked[start : start + CHUNK])).values_list(*_FIELDS)
            yield from sorted(rows, key=lambda row: ranks[row[0]])


def _first_of_each(rows: Iterable[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    previous = None
    for row in rows:
        if row[0] != previous:
            yield row
        previous = row[0]


def _record(row: tuple[Any, ...], results: dict[str, Any]) -> Record:
    photo_id, *fields, first, last, year, extra, _ = row
    values: dict[str, Any] = dict(zip(COLUMNS, [*fields, *[None] * len(RESULT_COLUMNS)], strict=True))
    values["file"] = path_to_cell(location_from_text(values["file"]))
    values["tags"] = _from_json(values["tags"])
    values["taken"] = values["taken"] and values["taken"].isoformat()
    values["photo_id"] = photo_id
    if values["position_source"] == PositionSource.ESTIMATE:
        values["position_source"] = CONFIRMED_ESTIMATE
    if first:
        dating = stored_date(values["date"], first, last)
        values["date_edtf"], values["date_year"] = dating.edtf, year
        values["date_first"], values["date_last"] = (day and day.isoformat() for day in (dating.first, dating.last))
    values.update(results)
    return Record(values, _from_json(extra))
