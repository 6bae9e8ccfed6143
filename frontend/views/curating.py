"""The curator's pages. They only show; their scripts make changes through the API."""

import os
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import Case, Count, Max, Prefetch, Q, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from geo.common.names import MAX_QUERY
from geo.commons.places import DEFAULT_CAP, MAX_CAP
from geo.places.web.contact import MAX_CONTACT, contact
from geo.world import installing
from search.collection.caching import photo_totals, photos_by_source
from search.formats.catalogues import CATALOGUE_SUFFIXES
from search.formats.columns import MEANINGS
from search.formats.decode import MAX_BYTES
from search.formats.files import PHOTO_SUFFIXES, SIDECAR_SUFFIXES
from search.models import Job, JobNote, Source

JOBS_PER_PAGE = 20
NOTES_PER_PAGE = 200
NOTES_IN_LIST = 5
ENCODINGS = {
    "windows-1252": "Western European",
    "mac-roman": "Western European, from an older Mac",
    "windows-1250": "Central European",
    "windows-1257": "Baltic",
    "windows-1254": "Turkish",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "windows-1258": "Vietnamese",
    "cp874": "Thai",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
}
WORST_FIRST = (Case(*(When(level=level, then=rank) for rank, level in enumerate(JobNote.Level))), "pk")


@login_required
@never_cache
def collection_page(request: HttpRequest) -> HttpResponse:
    troubles = Count("notes", filter=Q(notes__level__in=JobNote.TROUBLES))
    guess = Max("notes__cause", filter=Q(notes__level=JobNote.Level.GUESS))
    last_job = Job.objects.defer("params").annotate(trouble_count=troubles, guess=guess).order_by("-pk")[:1]
    sources = Source.objects.order_by("-pk").prefetch_related(Prefetch("jobs", last_job, to_attr="last_jobs"))
    counts = photos_by_source()
    for source in sources:
        source.photo_count = counts.get(source.pk, 0)
    # Looking only after a troubled scan spares a sleeping or hung disk a visit every few seconds.
    troubled = [source for source in sources if any(job.error or job.trouble_count for job in source.last_jobs)]
    general = Job.objects.filter(Q(state=Job.State.RUNNING) | Q(kind=installing.KIND), source=None).order_by("-pk")
    context = {
        "sources": sources,
        "missing": [source for source in troubled if source.path and not os.path.exists(source.path)],
        "encodings": ENCODINGS,
        "upkeep": [job for job in general if job.kind != installing.KIND],
        "installation": next((job for job in general if job.kind == installing.KIND), None),
        "world": installing.world_state(),
        "totals": photo_totals(public_only=False),
        "upload_rules": {
            "url": reverse("source-upload"),
            "photoSuffixes": sorted(PHOTO_SUFFIXES),
            "sidecarSuffixes": sorted(SIDECAR_SUFFIXES),
            "catalogueSuffixes": CATALOGUE_SUFFIXES,
            "maxBytes": MAX_BYTES,
        },
    }
    return render_live(request, "frontend/collection.html", "frontend/parts/sources.html", context)


@login_required
def catalogue_page(request: HttpRequest) -> HttpResponse:
    context = {"path": request.GET.get("path", ""), "meanings": MEANINGS, "encodings": ENCODINGS}
    return render(request, "frontend/catalogue.html", context)


@login_required
def commons_page(request: HttpRequest) -> HttpResponse:
    context = {
        "offline": settings.VISEARCH_OFFLINE,
        "contact": contact(),
        "contact_is_fixed": bool(settings.VISEARCH_CONTACT),
        "max_contact": MAX_CONTACT,
        "default_cap": DEFAULT_CAP,
        "max_cap": MAX_CAP,
        "max_query": MAX_QUERY,
    }
    return render(request, "frontend/commons.html", context)


@login_required
@never_cache
def jobs_page(request: HttpRequest) -> HttpResponse:
    first_notes = Prefetch("notes", JobNote.objects.order_by(*WORST_FIRST)[:NOTES_IN_LIST], to_attr="first_notes")
    jobs = Job.objects.listed().defer("params").annotate(note_count=Count("notes")).prefetch_related(first_notes)
    page = Paginator(jobs, JOBS_PER_PAGE).get_page(request.GET.get("page"))
    return render_live(request, "frontend/jobs.html", "frontend/parts/jobs.html", {"page": page})


@login_required
@never_cache
def job_page(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    page = Paginator(job.notes.order_by(*WORST_FIRST), NOTES_PER_PAGE).get_page(request.GET.get("page"))
    return render_live(request, "frontend/jobs.html", "frontend/parts/job_notes.html", {"job": job, "page": page})


def render_live(request: HttpRequest, template: str, live_template: str, context: dict[str, Any]) -> HttpResponse:
    """The page, or only its changing part when live.js asks for that."""
    chosen = live_template if request.headers.get("X-Part") == "live" else template
    return render(request, chosen, context | {"live_template": live_template})
