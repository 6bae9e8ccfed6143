"""An old photo and a later one of its view, under a slider."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from geo.then_and_now.api import ThenAndNowSerializer
from geo.then_and_now.pairing import best_pair, pair_or_404
from search.models import Photo
from search.web.policies import SEARCH, admit


@admit(get=SEARCH)
@require_safe
def best_pair_page(request: HttpRequest, pk: int) -> HttpResponse:
    photo = get_object_or_404(Photo.objects.visible_to(request.user), pk=pk)
    if pair := best_pair(photo, public_only=not request.user.is_authenticated):
        return redirect("then-and-now", pk, pair.now.pk)
    return render(request, "frontend/no_pair.html", {"photo": photo})


@admit(get=SEARCH)
@require_safe
def pair_page(request: HttpRequest, then: int, now: int) -> HttpResponse:
    public_only = not request.user.is_authenticated
    pair = pair_or_404(then, now, public_only=public_only)
    shown = ThenAndNowSerializer(pair, context={"public_only": public_only}).data
    left, top, right, bottom = pair.overlay.box
    context = {
        "pair": shown,
        "sides": [("Then", shown["then"]), ("Now", shown["now"])],
        "height": round(1000 * (bottom - top) / (right - left)),
        "private": [photo for photo in (pair.then, pair.now) if not photo.public],
        "link": request.build_absolute_uri(shown["page_url"]),
        "picture_link": request.build_absolute_uri(shown["download_url"]),
    }
    return render(request, "frontend/then_and_now.html", context)
