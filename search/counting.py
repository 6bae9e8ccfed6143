"""The collection's size, as pages state it. Counting reads a whole table, so it is done once for each change."""

from django.db.models import Count

from search.caching import remembered
from search.models import Photo, Source


def photo_totals(*, public_only: bool) -> dict[str, int]:
    photos = Photo.objects.visible(public_only)
    return remembered(("totals", public_only), lambda: photos.aggregate(photos=Count("*"), placed=Count("latitude")))


def photos_by_source() -> dict[int, int]:
    return remembered(
        "sources", lambda: {source.pk: source.photo_count for source in Source.objects.with_photo_counts()}
    )
