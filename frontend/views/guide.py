"""The mobile guide, and what lets the site be installed as an app."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.http import require_http_methods, require_safe

from frontend import presenting
from geo.answer import Reason
from geo.api.inputs import PhotoInputSerializer, cause_of
from geo.api.serializers import AnswerSerializer
from search.reading.decode import MAX_BYTES, PREVIEW_SIDE
from search.reading.errors import UnreadableInput

PHOTOS_SHOWN = 4
ADVICE_WITHOUT_BOX = "Fill the frame with one building, or try another angle. The place may not be covered yet."


@require_http_methods(["GET", "HEAD", "POST"])
def guide_page(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return _annotate(request)
    return render(request, "frontend/guide.html", {"side": PREVIEW_SIDE, "max_bytes": MAX_BYTES})


def _annotate(request: HttpRequest) -> JsonResponse:
    """Nothing is kept: the photo stays in the page, and the outlines are drawn over it there."""
    from geo.locating import locate

    asked, public_only = PhotoInputSerializer(data=request.FILES), not request.user.is_authenticated
    if not asked.is_valid():
        return JsonResponse({"error": cause_of(asked.errors)}, status=400)
    photo = asked.validated_data["photo"]
    try:
        found = locate(photo.read(), name=photo.name, top=PHOTOS_SHOWN, public_only=public_only, outlines=True)
    except UnreadableInput as error:
        return JsonResponse({"error": str(error)}, status=400)
    answer = AnswerSerializer(found, context={"public_only": public_only}).data
    if found.reason == Reason.NO_MATCH:
        answer["advice"] = ADVICE_WITHOUT_BOX
    context = {
        "answer": answer,
        "headline": presenting.headline(answer),
        "matches": [similar for similar in answer["similar"] if similar["verified"]],
    }
    html = render_to_string("frontend/parts/guide_answer.html", context)
    return JsonResponse({"outlines": answer["outlines"], "html": html})


# These are rendered without the request, so they cannot hold anything of whoever asked.
@require_safe
def manifest(request: HttpRequest) -> HttpResponse:
    return HttpResponse(render_to_string("frontend/app/manifest.json"), "application/manifest+json")


@require_safe
def service_worker(request: HttpRequest) -> HttpResponse:
    script = render_to_string("frontend/app/service-worker.js", {"version": settings.VISEARCH_VERSION})
    return HttpResponse(script, "text/javascript", headers={"Cache-Control": "no-cache"})


@require_safe
def offline_page(request: HttpRequest) -> HttpResponse:
    return HttpResponse(render_to_string("frontend/app/offline.html"))
