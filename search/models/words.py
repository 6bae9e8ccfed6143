"""The words that each photo is found by. Changing a Photo keeps them in step."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.apps import apps
from django.db import models

from search.common.chunks import id_list, in_chunks
from search.formats.terms import photo_terms
from search.models.fields import AnyField
from search.models.revision import collection_lock

_PUBLIC = ("name", "author", "licence", "date")
_PRIVATE = ("shelf_mark", "place")
WORDED_FIELDS = frozenset(("title", "tags", "extra", "corrections", "date_first", "date_last", *_PUBLIC, *_PRIVATE))
MOST_YEARS = 25  # "before 1914" is no answer to "1890"


class TermsField(AnyField):
    """Terms in order, with spaces between."""

    def db_type(self, connection: Any) -> str:
        return "tsvector" if connection.vendor == "postgresql" else "text"

    def from_db_value(self, value: str, *_: object) -> str:
        return value.replace("'", "")  # PostgreSQL gives each back in quotes


class PhotoWords(models.Model):
    """On PostgreSQL it has a GIN index. On SQLite triggers copy it to FTS5, and altering the table would drop them."""

    photo = models.OneToOneField("search.Photo", models.CASCADE, primary_key=True, related_name="+")
    terms = TermsField()


class PhotoName(models.Model):
    """The name of a group that a photo is in, which is to say a landmark, as one audience knows it."""

    photo = models.ForeignKey("search.Photo", models.CASCADE, related_name="+")
    group = models.BigIntegerField(db_index=True)
    public_only = models.BooleanField()
    name = models.TextField()


def index_words(photo_ids: Iterable[int]) -> None:
    """Call it holding the collection's lock."""
    for chunk in map(id_list, in_chunks(photo_ids)):
        names = defaultdict(list)
        for row in PhotoName.objects.filter(photo__in=chunk):
            names[row.photo_id, row.public_only].append(row.name)
        rows = [
            PhotoWords(photo_id=photo.pk, terms=_terms(photo, names[photo.pk, True], names[photo.pk, False]))
            for photo in _photos().filter(pk__in=chunk).only(*WORDED_FIELDS)
        ]
        PhotoWords.objects.bulk_create(rows, update_conflicts=True, unique_fields=["photo"], update_fields=["terms"])


def index_new_photo(photo: Any) -> None:
    """It is in no group yet, so nothing needs reading."""
    PhotoWords.objects.create(photo_id=photo.pk, terms=_terms(photo, [], []))


def index_earlier_photos() -> bool:
    """For photos that were stored before there was an index. It works downwards, so it can be cut short."""
    lowest = PhotoWords.objects.aggregate(lowest=models.Min("photo"))["lowest"] or 2**62
    chunks = list(in_chunks(_photos().filter(pk__lt=lowest).values_list("pk", flat=True)))
    for chunk in reversed(chunks):
        with collection_lock():
            index_words(chunk)
    return bool(chunks)


def withdraw_names(photo_ids: Iterable[int], *, if_private: bool = False) -> None:
    """For photos that visitors lose: a name may have come from one. The next refresh names afresh."""
    for chunk in map(id_list, in_chunks(photo_ids)):
        public = PhotoName.objects.filter(public_only=True)
        lost = public.filter(photo__in=chunk, **{"photo__public": False} if if_private else {})
        shared = public.filter(group__in=lost.values("group"))
        if bearers := list(shared.values_list("photo", flat=True)):
            shared.delete()
            index_words(bearers)


def _photos() -> models.QuerySet[Any]:
    return apps.get_model("search.Photo")._default_manager.all()  # whose module imports this one


def _terms(photo: Any, visitors_names: list[str], curators_names: list[str]) -> str:
    years = range(photo.date_first.year, photo.date_last.year + 1) if photo.date_first and photo.date_last else ()
    public = photo_terms(
        headings=[photo.title, *visitors_names],
        texts=[*(getattr(photo, field) for field in _PUBLIC), *photo.tags],
        years=years if len(years) <= MOST_YEARS else (),
    )
    private = photo_terms(
        headings=[*curators_names, photo.placed_as],
        texts=[*(getattr(photo, field) for field in _PRIVATE), *photo.extra.values()],
        private=True,
    )
    return " ".join(sorted(public | private))
