"""Finding photos by their words, on the database's own full-text index."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from search.common.chunks import in_chunks
from search.formats.terms import Fit, query_terms
from search.models import Photo, PhotoName, Revision
from search.models.words import index_words

Name = tuple[int, int, bool, str]  # the columns of PhotoName, in order
Terms = list[list[str]]

_ALL = 2**62
_BLOCK = 2048  # ids; the migration that makes the index has the same number
_MOST_BLOCKS = 64  # a word that is not common in these is cheaper to seek everywhere
_WIDENING = 64  # at most, from one try to the next


def photos_with_words(
    photos: QuerySet[Photo],
    text: str,
    *,
    public_only: bool,
    most: int | None = None,
    fits: Iterable[Fit] = Fit,
    among: Sequence[int] | None = None,
) -> list[int]:
    """The ids of those that have every word: the best fits first, and then the newest.

    No statistics of the collection go into the order, so it tells a visitor nothing of private photos. The index is
    read newest first and only until there are `most`, so a common word costs no more in a large collection.
    If `photos` are known to be `among` some ids, it is read only from the last of those to the first.
    """
    wanted, values = photos.filter(pk=RawSQL("found.rowid", ())).order_by().values("pk").query.sql_with_params()
    found: dict[int, None] = {}
    span = f"found.rowid BETWEEN {min(among):d} AND {max(among):d} AND " if among else ""
    with connection.cursor() as cursor:
        index = _Fts5 if connection.vendor == "sqlite" else _Gin
        matching = index(cursor, f"{span}EXISTS ({wanted})", values, most or _ALL).matching
        for fit in fits:
            if (most is None or len(found) < most) and (terms := query_terms(text, fit, private=not public_only)):
                found |= dict.fromkeys(matching(terms))
    return list(found)[:most]


@dataclass
class _Index:
    """Terms hold only letters and digits, so nothing that was typed can act as an operator."""

    cursor: CursorWrapper
    wanted: str  # SQL that is true if the photo `found.rowid` passes the other filters
    values: Sequence[Any]
    most: int

    def ids(self, sql: str, *values: Any) -> list[int]:
        self.cursor.execute(sql, [*values, *self.values, self.most])
        return [pk for (pk,) in self.cursor.fetchall()]


class _Fts5(_Index):
    def matching(self, terms: Terms) -> list[int]:
        return self.ids(
            "SELECT found.rowid FROM search_photowords_index found WHERE found.search_photowords_index MATCH %s "
            f"AND {self.wanted} ORDER BY found.rowid DESC LIMIT %s",
            " AND ".join("(" + " OR ".join(f'"{term}"' for term in either) + ")" for either in terms),
        )


class _Gin(_Index):
    """GIN gives its matches in no order. So it also indexes blocks of ids, and is asked for ever more of the newest."""

    def matching(self, terms: Terms) -> list[int]:
        query = " & ".join("(" + " | ".join(f"'{term}'" for term in either) + ")" for either in terms)
        count = 1 + 2 * self.most // _BLOCK
        while count < min(self.blocks, _MOST_BLOCKS):
            newest = ",".join(map(str, range(self.blocks - count, self.blocks)))
            if len(ids := self._among(query, f"AND ARRAY[photo_id / {_BLOCK}] && '{{{newest}}}'")) == self.most:
                return ids
            count = math.ceil(count * min(1.5 * self.most / max(len(ids), 1), _WIDENING))
        return self._among(query, "")

    @cached_property
    def blocks(self) -> int:
        self.cursor.execute("SELECT coalesce(max(photo_id), 0) FROM search_photowords")
        return int(self.cursor.fetchone()[0]) // _BLOCK + 1

    def _among(self, query: str, blocks: str) -> list[int]:
        """The array keeps the planner from walking either table in the order of its ids."""
        matches = f"SELECT photo_id FROM search_photowords WHERE terms @@ %s::tsquery {blocks} ORDER BY 1 DESC"
        return self.ids(
            f"SELECT rowid FROM unnest(ARRAY({matches})) WITH ORDINALITY found (rowid, place) "
            f"WHERE {self.wanted} ORDER BY found.place LIMIT %s",
            query,
        )


def replace_names(stored: QuerySet[PhotoName], wanted: set[Name]) -> None:
    """Makes these rows the wanted ones. Call it holding the collection's lock."""
    known = {row[1:]: row[0] for row in stored.values_list("pk", "photo", "group", "public_only", "name")}
    if changed := known.keys() ^ wanted:
        for chunk in in_chunks(known[name] for name in changed - wanted):
            PhotoName.objects.filter(pk__in=chunk).delete()
        PhotoName.objects.bulk_create(
            PhotoName(photo_id=photo, group=group, public_only=public_only, name=name)
            for photo, group, public_only, name in changed & wanted
        )
        index_words(name[0] for name in changed)
        Revision.bump(name[0] for name in changed)
