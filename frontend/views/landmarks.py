from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from frontend import presenting
from geo.landmarks.api import landmark_json
from geo.landmarks.reconstruction.showing import standing_of


@require_safe
def landmark_page(request: HttpRequest, pk: int) -> HttpResponse:
    public_only = not request.user.is_authenticated
    landmark = landmark_json(pk, public_only=public_only)
    standing = standing_of(pk, landmark["photo_count"], public_only=public_only)
    tags = presenting.tags(landmark["name"], landmark["suggested_tags"], landmark["tags"])
    context = {"landmark": landmark, "standing": standing, "tags": tags}
    return render(request, "frontend/landmark.html", context)
