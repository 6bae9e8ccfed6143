"""The review desk's pages. They only show; their scripts decide and compare through the API."""

from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from frontend.views.curating import render_live
from frontend.views.exploring import finder_context
from geo.common.api import PhotoCardSerializer
from geo.compare.api import PLACES, MethodsSerializer
from geo.explore.maps import places_of
from geo.find.filters import POSITION_CHOICES, State
from geo.landmarks.browsing import merged_into, neighbours_of
from geo.models import Landmark, Proposal
from geo.review.api.landmarks import read_landmark
from geo.review.api.queue import read_queue
from geo.review.contributions import has_just_accepted, private_source
from geo.review.decisions import history
from geo.review.landmarks import hidden_landmarks
from search.formats.decode import MAX_BYTES, PREVIEW_SIDE
from search.formats.files import PHOTO_SUFFIXES
from search.models import Photo, Source

DECISIONS_PER_PAGE = 50
HIDDEN_PER_PAGE = 48


@login_required
@never_cache
def queue_page(request: HttpRequest) -> HttpResponse:
    kind = request.GET.get("kind") if request.GET.get("kind") in Proposal.Kind.values else None
    queue = read_queue(kind, limit=1, offset=0)
    item = next(iter(queue["items"]), None)
    context = {
        "kind": kind,
        "kinds": [(value, label, queue["counts"][value]) for value, label in Proposal.Kind.choices],
        "total": sum(queue["counts"].values()),
        "item": item,
        "unseen_source": _unseen_source(request, kind or (item and item["kind"])),
        "groups": _groups(item) if item else [],
        "proposed": queue["counts"][Proposal.Kind.POSITION],
        "script_data": {"seen": queue["seen"], "item": item},
    }
    return render_live(request, "frontend/review/queue.html", "frontend/review/item.html", context)


def _unseen_source(request: HttpRequest, kind: str | None) -> Source | None:
    """Said only around contributions, since a curator may want them private."""
    is_timely = kind == Proposal.Kind.CONTRIBUTION or has_just_accepted(cast(User, request.user))
    return private_source() if is_timely else None


def _groups(item: dict[str, Any]) -> list[tuple[str, str, list[Any]]]:
    """The evidence by its pin and heading. Only what geometry has verified is called a match."""
    matches = [each for candidate in item["candidates"] for each in candidate["matches"]] or item["matches"]
    groups = [
        ("supports", "Its photos" if item["landmark"] else "Matched photos", [m for m in matches if m["verified"]]),
        ("lookalike", "Photos that only look alike", [m for m in matches if not m["verified"]]),
    ]
    return [group for group in groups if group[2]]


@login_required
@never_cache
def photos_page(request: HttpRequest) -> HttpResponse:
    context = {
        "positions": POSITION_CHOICES,
        "finder": finder_context(public_only=False),
        "states": State.choices,
        "extent": places_of(public_only=False).extent,
    }
    return render(request, "frontend/review/photos.html", context)


@login_required
@never_cache
def landmark_page(request: HttpRequest, pk: int) -> HttpResponse:
    if heir := merged_into(pk, among=Landmark.objects.all()):
        if "X-Part" not in request.headers:
            messages.info(request, "The landmark that you asked for has been merged into this one.")
        return redirect("review-landmark", heir.pk)
    landmark = read_landmark(pk)
    context = {
        "landmark": landmark,
        "photos": Photo.objects.filter(landmarks=pk).only("name", "position_source").order_by("pk"),
        "neighbours": neighbours_of(Landmark.objects.select_related("anchor").get(pk=pk), public_only=False),
    }
    return render_live(request, "frontend/review/landmark.html", "frontend/review/landmark_forms.html", context)


@login_required
@never_cache
def hidden_page(request: HttpRequest) -> HttpResponse:
    page = Paginator(hidden_landmarks(), HIDDEN_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "frontend/review/hidden.html", {"page": page})


@login_required
@never_cache
def history_page(request: HttpRequest) -> HttpResponse:
    page = Paginator(history(), DECISIONS_PER_PAGE).get_page(request.GET.get("page"))
    return render_live(request, "frontend/review/history.html", "frontend/review/decisions.html", {"page": page})


@login_required
@never_cache
@require_safe
def compare_page(request: HttpRequest) -> HttpResponse:
    """The address may name the photos and methods. The page's script compares through the API."""
    chosen = {place: _card(request.GET[place]) for place in PLACES if place in request.GET}
    methods = [(field, request.GET.get(name, field.default)) for name, field in MethodsSerializer().fields.items()]
    context = {
        "places": PLACES,
        "methods": methods,
        "is_customised": any(asked != field.default for field, asked in methods),
        "accept": ",".join(["image/*", *sorted(PHOTO_SUFFIXES)]),
        "is_missing": None in chosen.values(),
        "script_data": {"chosen": chosen, "side": PREVIEW_SIDE, "maxBytes": MAX_BYTES},
    }
    return render(request, "frontend/compare.html", context)


def _card(photo_id: str) -> object:
    photo = Photo.objects.filter(pk=photo_id[:20]).first() if photo_id.isdecimal() else None
    return photo and PhotoCardSerializer(photo).data
