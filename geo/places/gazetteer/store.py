"""Writing to the gazetteer. The ORM would spend a minute on a million rows, so this is plain SQL."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from django.db import connection, transaction
from django.db.models import QuerySet
from numpy.typing import NDArray

from geo.models import Place
from geo.places.gazetteer.entries import ALIAS_SEPARATOR, Entry
from geo.places.gazetteer.lookup import cells_of
from search.common.chunks import in_chunks

ROWS_PER_STATEMENT = 100

_KEY = ("cell", "title", "wiki", "geonames_id")


@transaction.atomic
def save_columns(columns: Mapping[str, NDArray[Any]]) -> int:
    """Adds rows, or updates those already there; a blank value replaces nothing. Returns how many are distinct."""
    columns = {"cell": cells_of(columns["latitude"], columns["longitude"]), **columns}
    order = _distinct_by_cell(columns)
    if "geonames_id" in columns:  # a newer dump may have moved or renamed a place
        for places in _with_ids(columns["geonames_id"].tolist()):
            places.delete()
    names, whole = list(columns), len(order) - len(order) % ROWS_PER_STATEMENT
    with connection.cursor() as cursor:
        for rows, size in ((order[:whole], ROWS_PER_STATEMENT), (order[whole:], 1)):
            batches: Any = (_values(columns, batch) for batch in rows.reshape(-1, size))  # the stubs ask for a list
            cursor.executemany(_upsert(names, size), batches)
    return len(order)


def _distinct_by_cell(columns: Mapping[str, NDArray[Any]]) -> NDArray[np.intp]:
    """Row numbers, in an order that lets the index grow at its end and neighbours share pages."""
    cells = columns["cell"]
    keys = zip(*(columns[name].tolist() for name in _KEY[1:] if name in columns), strict=True)
    hashes = np.fromiter(map(hash, keys), np.int64, len(cells))
    order = np.argsort(cells << 34 | hashes & (2**34 - 1), kind="stable")
    is_new = np.ones(len(order), bool)
    is_new[1:] = (np.diff(cells[order]) != 0) | (np.diff(hashes[order]) != 0)
    return order[is_new]


def _values(columns: Mapping[str, NDArray[Any]], rows: NDArray[np.intp]) -> list[Any]:
    values: list[Any] = [None] * (len(rows) * len(columns))
    for index, column in enumerate(columns.values()):
        values[index :: len(columns)] = column[rows].tolist()
    return values


def _upsert(names: Sequence[str], count: int) -> str:
    table = Place._meta.db_table
    row = f"({', '.join(['%s'] * len(names))})"
    changes = [
        f'"{name}" = excluded."{name}"'
        if name in ("latitude", "longitude")
        else f""""{name}" = COALESCE(NULLIF(excluded."{name}", ''), {table}."{name}")"""
        for name in names
        if name not in _KEY
    ]
    return (
        f"INSERT INTO {table} ({', '.join(names)}) VALUES {', '.join([row] * count)} "
        f"ON CONFLICT ({', '.join(_KEY)}) DO UPDATE SET {', '.join(changes)}"
    )


def save_entries(entries: Iterable[Entry]) -> None:
    """A few entries from a web service. A GeoNames place that a dump gave is kept: dumps have the other names."""
    places = {}
    for entry in entries:
        fields: dict[str, Any] = entry._asdict()
        del fields["distance_m"]
        place = Place(cell=int(cells_of(entry.latitude, entry.longitude)), **fields)
        places[tuple(getattr(place, name) for name in _KEY)] = place
    with transaction.atomic():
        loaded = {place.geonames_id for found in _with_ids([key[-1] for key in places]) for place in found}
        new = [place for place in places.values() if place.geonames_id not in loaded]
        Place.objects.bulk_create([place for place in new if not place.kind], ignore_conflicts=True)
        Place.objects.bulk_create(
            [place for place in new if place.kind], update_conflicts=True, unique_fields=_KEY, update_fields=["kind"]
        )


@transaction.atomic
def add_aliases(names: Mapping[int, Sequence[str]]) -> int:
    """Gives more names to the GeoNames places, by id. Returns how many of the names belong to a loaded place."""
    places = [place for found in _with_ids(list(names)) for place in found.only("geonames_id", "aliases")]
    for place in places:
        known = dict.fromkeys([*place.aliases.split(ALIAS_SEPARATOR), *names[place.geonames_id]])
        place.aliases = ALIAS_SEPARATOR.join(name for name in known if name)
    with connection.cursor() as cursor:
        update = f"UPDATE {Place._meta.db_table} SET aliases = %s WHERE id = %s"
        cursor.executemany(update, [(place.aliases, place.pk) for place in places])
    return sum(len(names[place.geonames_id]) for place in places)


def _with_ids(ids: list[int]) -> Iterable[QuerySet[Place]]:
    for chunk in in_chunks(ids):
        # Repeating the index's condition lets the database use it.
        yield Place.objects.filter(geonames_id__gt=0, geonames_id__in=chunk)
