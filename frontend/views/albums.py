"""The album pages. An album's page holds none of it: the script fetches that with the key in the link's fragment."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from geo.albums.uploads import limits_for
from search.formats.files import PHOTO_SUFFIXES, SIDECAR_SUFFIXES
from search.formats.tracks import TRACK_SUFFIXES


def albums_page(request: HttpRequest) -> HttpResponse:
    return _page(request, None)


def album_page(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _page(request, pk)


def _page(request: HttpRequest, album_id: UUID | None) -> HttpResponse:
    """One page serves both, so that an upload goes on while a new album takes its own address."""
    limits = limits_for(curator=request.user.is_authenticated)
    script_data: dict[str, Any] = {
        "id": album_id,
        "api": reverse("api-albums"),
        "home": reverse("albums"),
        "limits": vars(limits),
        "photoSuffixes": sorted(PHOTO_SUFFIXES),
        "sidecarSuffixes": sorted(SIDECAR_SUFFIXES),
        "trackSuffixes": TRACK_SUFFIXES,
    }
    context = {"album_id": album_id, "limits": limits, "script_data": script_data}
    megabytes = {"album_mb": limits.album_bytes // 10**6, "photo_mb": limits.photo_bytes // 10**6}
    return render(request, "frontend/album/page.html", context | megabytes)
