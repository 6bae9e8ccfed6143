from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from frontend import presenting
from geo.api.landmarks import landmark_json


@require_safe
def landmark_page(request: HttpRequest, pk: int) -> HttpResponse:
    landmark = landmark_json(pk, public_only=not request.user.is_authenticated)
    context = {"landmark": landmark, "tags": presenting.tags(landmark, landmark["name"])}
    return render(request, "frontend/landmark.html", context)
