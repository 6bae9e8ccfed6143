from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from geo.common.api import PhotoCardSerializer
from geo.compare.api import PLACES, MethodsSerializer
from search.formats.decode import MAX_BYTES, PREVIEW_SIDE
from search.formats.files import PHOTO_SUFFIXES
from search.models import Photo


@login_required
@never_cache
@require_safe
def compare_page(request: HttpRequest) -> HttpResponse:
    """The address may name the photos and methods. The page's script compares through the API."""
    chosen = {place: _card(request.GET[place]) for place in PLACES if place in request.GET}
    context = {
        "places": PLACES,
        "methods": [
            (field, request.GET.get(name, field.default)) for name, field in MethodsSerializer().fields.items()
        ],
        "accept": ",".join(["image/*", *sorted(PHOTO_SUFFIXES)]),
        "is_missing": None in chosen.values(),
        "script_data": {"chosen": chosen, "side": PREVIEW_SIDE, "maxBytes": MAX_BYTES},
    }
    return render(request, "frontend/compare.html", context)


def _card(photo_id: str) -> object:
    photo = Photo.objects.filter(pk=photo_id[:20]).first() if photo_id.isdecimal() else None
    return photo and PhotoCardSerializer(photo).data
