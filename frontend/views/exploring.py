"""Browsing the collection: the map, and the page of each photo and each landmark."""

from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from frontend import presenting
from geo.common.api import PhotoCardSerializer
from geo.explore.maps import places_of
from geo.find.filters import MOST_CHARACTERS, Order, year_span
from geo.landmarks.api import after_merge, landmark_json
from geo.landmarks.browsing import landmarks_in
from geo.landmarks.reconstruction.showing import standing_of
from geo.review.decisions import Subject, last_touching, latest_decision, standing_decisions
from search.formats.dates import stored_date
from search.models import Photo, PhotoMeaning, Source


def finder_context(*, public_only: bool) -> dict[str, object]:
    """What `parts/finder.html` offers."""
    visible = Photo.objects.visible(public_only).filter(pk=OuterRef("pk"))  # a join would scan the photos
    return {
        "most_characters": MOST_CHARACTERS,
        "years": year_span(public_only=public_only),
        "sources": list(Source.objects.visible(public_only).order_by("name").values_list("pk", "name")),
        "orders": Order.choices,
        "knows_looks": PhotoMeaning.objects.filter(Exists(visible)).exists(),
    }


@require_safe
def explore_page(request: HttpRequest) -> HttpResponse:
    places = places_of(public_only=not request.user.is_authenticated)
    urls = {
        "clusters": reverse("api-explore-clusters"),
        "photos": reverse("api-explore-photos"),
        "extent": reverse("api-explore-extent"),
        "photo": reverse("photo", args=[0]),
        "landmarks": reverse("api-landmarks"),
        "landmark": reverse("landmark", args=[0]),
    }
    context = {
        "script_data": {"extent": places.extent, "urls": urls},
        "finder": finder_context(public_only=not request.user.is_authenticated),
        "unplaced_count": len(places.unplaced_ids),
    }
    return render(request, "frontend/explore.html", context)


@require_safe
def photo_page(request: HttpRequest, pk: int) -> HttpResponse:
    seen = latest_decision() if request.user.is_authenticated else None
    photo = get_object_or_404(Photo.objects.visible_to(request.user), pk=pk)
    public_only = not request.user.is_authenticated
    context = {
        "seen": seen,
        "record": photo,
        "photo": PhotoCardSerializer(photo, context={"public_only": public_only}).data,
        "extra": list(photo.extra.items()),
        "place": "" if any(cell in photo.place for cell in photo.extra.values()) else photo.place,  # or it shows twice
        "span": _span_in_words(photo),
        "last_decision": None if public_only else last_touching(standing_decisions(), Subject.PHOTO, [photo.pk]),
        "landmarks": landmarks_in([photo.pk], public_only=public_only),
    }
    return render(request, "frontend/photo.html", context)


def _span_in_words(photo: Photo) -> str:
    """The years that its date was understood as, where those are more than one."""
    dating = stored_date(photo.date, photo.date_first, photo.date_last)
    first, last = (day and day.year for day in (dating.first, dating.last))
    if first == last:
        return ""
    return f"{first} to {last}" if first and last else f"{first} or later" if first else f"{last} or earlier"


@require_safe
def landmark_page(request: HttpRequest, pk: int) -> HttpResponse:
    public_only = not request.user.is_authenticated
    if onward := after_merge(request, pk):
        return onward
    landmark = landmark_json(pk, public_only=public_only)
    standing = standing_of(pk, landmark["photo_count"], public_only=public_only)
    tags = presenting.tags(landmark["name"], landmark["suggested_tags"], landmark["tags"])
    context = {"landmark": landmark, "standing": standing, "tags": tags}
    return render(request, "frontend/landmark.html", context)
