"""Finding photos by their words, on the database's own full-text index."""

from collections.abc import Iterable

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from search.common.chunks import in_chunks
from search.formats.terms import Fit, query_terms
from search.models import Photo, PhotoName, Revision
from search.models.words import index_words

Name = tuple[int, int, bool, str]  # the columns of PhotoName, in order


def photos_with_words(
    photos: QuerySet[Photo], text: str, *, public_only: bool, most: int | None = None, fits: Iterable[Fit] = Fit
) -> list[int]:
    """The ids of those that have every word: the best fits first, and then the newest.

    No statistics of the collection go into the order, so it tells a visitor nothing of private photos. The index is
    read newest first and only until there are `most`, so a common word costs no more in a large collection.
    """
    found: dict[int, None] = {}
    for fit in fits:
        if (most is None or len(found) < most) and (terms := query_terms(text, fit, private=not public_only)):
            found |= dict.fromkeys(_matching(photos, terms, most))
    return list(found)[:most]


def _matching(photos: QuerySet[Photo], terms: list[list[str]], most: int | None) -> list[int]:
    """Terms hold only letters and digits, so nothing that was typed can act as an operator."""
    if connection.vendor == "sqlite":
        table, key, matches = "search_photowords_index", "found.rowid", "found.search_photowords_index MATCH %s"
        query = " AND ".join("(" + " OR ".join(f'"{term}"' for term in either) + ")" for either in terms)
    else:
        table, key, matches = "search_photowords", "found.photo_id", "found.terms @@ %s::tsquery"
        query = " & ".join("(" + " | ".join(f"'{term}'" for term in either) + ")" for either in terms)
    wanted, values = photos.filter(pk=RawSQL(key, ())).order_by().values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {key} FROM {table} found WHERE {matches} AND EXISTS ({wanted}) ORDER BY {key} DESC LIMIT %s",
            [query, *values, 2**62 if most is None else most],
        )
        return [pk for (pk,) in cursor.fetchall()]


def replace_names(stored: QuerySet[PhotoName], wanted: set[Name]) -> None:
    """Makes these rows the wanted ones. Call it holding the collection's lock."""
    known = {row[1:]: row[0] for row in stored.values_list("pk", "photo", "group", "public_only", "name")}
    if changed := known.keys() ^ wanted:
        for chunk in in_chunks(known[name] for name in changed - wanted):
            PhotoName.objects.filter(pk__in=chunk).delete()
        PhotoName.objects.bulk_create(PhotoName(None, *name) for name in changed & wanted)
        index_words(name[0] for name in changed)
        Revision.bump()
