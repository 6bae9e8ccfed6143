"""The mobile guide, and what lets the site be installed as an app."""

from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.http import require_http_methods, require_safe
from rest_framework.serializers import UUIDField

from frontend import presenting
from frontend.views.posting import submit
from geo.locate.answer import Answer, Outline, Status
from geo.locate.api import PhotoInputSerializer
from geo.locate.serializers import OutlineSerializer
from geo.world.api import CheckSerializer
from geo.world.checks import latest_check
from search.collection.sources import is_being_added
from search.common.geometry import Box
from search.formats.decode import MAX_BYTES, PREVIEW_SIDE
from search.web.policies import PHOTO_SEARCH, admit

PHOTOS_SHOWN = 4


class ShotSerializer(PhotoInputSerializer):
    check = UUIDField(default=None)  # that was made for this photo


@require_http_methods(["GET", "HEAD", "POST"])
@admit(post=PHOTO_SEARCH)
def guide_page(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return submit(request, ShotSerializer, partial(_annotate, request))
    return render(request, "frontend/guide.html", {"side": PREVIEW_SIDE, "max_bytes": MAX_BYTES})


def _annotate(request: HttpRequest, photo: Any, box: Box | None, check: UUID | None) -> dict[str, Any]:
    """Nothing is kept: the photo stays in the page, and the outlines are drawn over it there."""
    from geo.locate.locating import locate

    public_only = not request.user.is_authenticated
    adding = is_being_added(public_only=public_only)
    found = locate(photo.read(), name=photo.name, box=box, top=PHOTOS_SHOWN, public_only=public_only, outlines=True)
    context = presenting.answer_context(found, public_only=public_only, adding=adding, can_narrow=False)
    context.update(tags=[], turn=None)  # there is no room for them under the picture
    answer = context["answer"]
    context["matches"] = [similar for similar in answer["similar"] if similar["verified"]]
    context["check"] = check and (job := latest_check(str(check))) and CheckSerializer(job).data
    return {
        "outlines": answer["outlines"] or _label_alone(found, context["headline"]),
        "again": adding and found.status != Status.LOCATED,
        "html": render_to_string("frontend/parts/guide_answer.html", context, request),
    }


def _label_alone(answer: Answer, headline: str) -> list[dict[str, Any]]:
    """A landmark that is only likely has its label, which says so, but no match to draw an outline from."""
    return [
        OutlineSerializer(Outline(landmark_id=None, name=headline, wikipedia=landmark.wikipedia, points=[])).data
        for landmark in answer.landmarks[:1]
    ]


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
