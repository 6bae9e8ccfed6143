"""Writing to the atlas, and from it to the gazetteer."""

from collections.abc import Sequence

from django.db import transaction

from geo.models import AtlasPlace
from geo.places.gazetteer.entries import ALIAS_SEPARATOR, Entry
from geo.places.gazetteer.store import save_entries

ROWS_AT_ONCE = 2000  # other writers get a turn in between
TOWN_KEY = "geonames:"

_FIELDS = [field.name for field in AtlasPlace._meta.concrete_fields if field.name not in ("id", "key")]


def save_places(places: Sequence[AtlasPlace]) -> int:
    """The best known first. Of those with one key the best known is kept. Returns how many are distinct."""
    distinct: dict[str, AtlasPlace] = {}
    for place in sorted(places, key=lambda place: -place.fame):
        distinct.setdefault(place.key, place)
    rows = list(distinct.values())
    for start in range(0, len(rows), ROWS_AT_ONCE):
        some = rows[start : start + ROWS_AT_ONCE]
        entries = [entry for place in some if (entry := _entry(place))]
        with transaction.atomic():
            AtlasPlace.objects.bulk_create(some, update_conflicts=True, unique_fields=["key"], update_fields=_FIELDS)
            save_entries(entries)
    return len(rows)


def _entry(place: AtlasPlace) -> Entry | None:
    if place.kind == AtlasPlace.Kind.TOWN:
        aliases = ALIAS_SEPARATOR.join(name for name in place.aliases.splitlines() if ALIAS_SEPARATOR not in name)
        number = int(place.key.removeprefix(TOWN_KEY))
        return Entry(place.name, *place.position, geonames_id=number, kind="P.PPL", aliases=aliases)
    if place.kind != AtlasPlace.Kind.SIGHT:
        return None
    if not place.article:
        return Entry(place.name, *place.position)
    alias = "" if place.name == place.article or ALIAS_SEPARATOR in place.name else place.name
    return Entry(place.article, *place.position, wiki="en", aliases=alias)
