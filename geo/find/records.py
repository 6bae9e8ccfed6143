"""The photos that a filter finds, as plain values for a curator: what `visearch find` and Python are given."""

from collections.abc import Iterator
from typing import Any

from geo.find.filters import PhotoFilter
from search.common.chunks import id_list
from search.formats.files import printable_path
from search.models import Photo, PhotoFile, PhotoName

Record = dict[str, Any]
_STORED = (
    *("name", "title", "year", "taken", "tags", "author", "licence", "source_url", "shelf_mark", "place"),
    *("latitude", "longitude", "position_source", "public", "extra"),
)
KEYS = ("id", "file", "date", "landmark", *_STORED, "by_looks")
_AT_ONCE = 1000


def records(wanted: PhotoFilter, most: int | None = None) -> Iterator[Record]:
    """In the filter's order, each with all of KEYS. A photo with several files has its oldest."""
    ranked = wanted.ranked(most)
    ids = list(ranked)
    for start in range(0, len(ids), _AT_ONCE):
        chunk = ids[start : start + _AT_ONCE]
        photos = Photo.objects.in_bulk(chunk)
        files = PhotoFile.objects.filter(photo__in=id_list(chunk)).order_by("-missing", "-pk")
        paths = dict(files.values_list("photo", "path"))
        names = PhotoName.objects.filter(photo__in=id_list(chunk), public_only=False).order_by("-group")
        landmarks = dict(names.values_list("photo", "name"))
        for photo in filter(None, map(photos.get, chunk)):
            path = paths.get(photo.pk)
            values = [
                photo.pk,
                path and printable_path(path),
                photo.when,
                photo.placed_as or landmarks.get(photo.pk, ""),
            ]
            values += [*(getattr(photo, name) for name in _STORED), ranked[photo.pk]]
            yield dict(zip(KEYS, values, strict=True))
