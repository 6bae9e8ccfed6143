"""The photos that a filter finds, as plain values for a curator: what `visearch find` and Python are given."""

from collections.abc import Iterator
from typing import Any

from django.db.models import TextField
from django.db.models.functions import Cast

from geo.find.filters import PhotoFilter
from search.common.chunks import id_list
from search.formats.files import printable_path
from search.models import Photo, PhotoFile, PhotoName
from search.models.fields import location_from_text
from search.models.photos import caption_date, confirmed_name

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
        # As plain values, since making a Photo and a Path for each row would be half of the work.
        rows = Photo.objects.filter(pk__in=id_list(chunk))
        photos = {row[0]: row for row in rows.values_list("pk", "date", "date_first", "corrections", *_STORED)}
        files = PhotoFile.objects.filter(photo__in=id_list(chunk)).order_by("-missing", "-pk")
        paths = dict(files.values_list("photo", Cast("path", TextField())))
        names = PhotoName.objects.filter(photo__in=id_list(chunk), public_only=False).order_by("-group")
        landmarks = dict(names.values_list("photo", "name"))
        for pk, written, first, corrections, *stored in filter(None, map(photos.get, chunk)):
            file = printable_path(location_from_text(paths[pk])) if pk in paths else None
            landmark = confirmed_name(corrections) or landmarks.get(pk, "")
            yield dict(zip(KEYS, [pk, file, caption_date(written, first), landmark, *stored, ranked[pk]], strict=True))
