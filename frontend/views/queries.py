"""Asking where a photo was taken, and the answer."""

import secrets
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from frontend import presenting
from frontend.views.contributing import waiting_offers
from frontend.views.posting import submit
from geo.common.api import ParsedField, PhotoField
from geo.guess.guessing import is_ready
from geo.locate import queries
from geo.locate.answer import TURNS, Answer, Status
from geo.locate.api import EvidenceSerializer, HintSerializer
from geo.locate.queries import OWNER_KEY, own_queries
from geo.locate.serializers import SimilarSerializer
from geo.models import Query
from geo.world.api import CheckSerializer, ContactSerializer
from geo.world.checks import latest_check, shares_of, start_check
from search.collection.caching import photo_totals
from search.collection.sources import is_being_added
from search.formats.boxes import parse_box
from search.formats.decode import MAX_BYTES
from search.formats.files import ACCEPT, FORMAT_NAMES
from search.models import Photo, Source
from search.web.policies import LIGHT, PHOTO_SEARCH, SEARCH, admit

RECENT = 7


class RefineSerializer(HintSerializer):
    region = ParsedField(parse_box, default=None)


class AskSerializer(RefineSerializer):
    photo = PhotoField()


@never_cache
@admit(post=PHOTO_SEARCH)
def query_page(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return submit(request, AskSerializer, partial(_ask, request))
    context = {
        "photo_count": photo_totals(public_only=_public_only(request))["photos"],
        "adding": is_being_added(public_only=_public_only(request)),
        "guessing": is_ready(),
        "samples": _sample_names(_samples(request).first()),
        "recent": own_queries(request).only("name")[:RECENT],
        "offers": waiting_offers(request),
        "hint": _hint_in(request),
        "accept": ACCEPT,
        "formats": FORMAT_NAMES,
        "max_bytes": MAX_BYTES,
        "lifetime_hours": queries.LIFETIME_HOURS,
    }
    return render(request, "frontend/query.html", context)


@never_cache
@admit(any=SEARCH)
def refine_page(request: HttpRequest, pk: UUID) -> HttpResponse:
    query = get_object_or_404(own_queries(request), pk=pk)

    def refine(**options: Any) -> dict[str, str]:
        queries.refine(query, **options, public_only=_public_only(request))
        return {"url": reverse("result", args=[pk])}

    if request.method == "POST":
        return submit(request, RefineSerializer, refine)
    links = {"picture_url": reverse("query-photo", args=[pk]), "back_url": reverse("result", args=[pk])}
    answer = queries.current_answer(query, public_only=_public_only(request))
    context = {"query": query, "hint": _hint_in(request) or query.hint_fields, "places": presenting.places_of(answer)}
    return render(request, "frontend/query.html", context | links)


@require_POST
@admit(post=SEARCH)
def widen_query(request: HttpRequest, pk: UUID) -> HttpResponse:
    query = get_object_or_404(own_queries(request), pk=pk)
    region = None if "whole" in request.POST else query.region
    hint = None if "everywhere" in request.POST else query.hint
    queries.refine(query, region=region, hint=hint, public_only=_public_only(request))
    return redirect("result", pk)


@never_cache
@admit(post=SEARCH)
def detail_page(request: HttpRequest, pk: int) -> HttpResponse:
    """Search with a part of one of the collection's photos."""
    photo = get_object_or_404(Photo.objects.visible_to(request.user), pk=pk)

    def ask(**options: Any) -> dict[str, str]:
        query = queries.ask_with(photo, **options, owner=_owner(request), public_only=_public_only(request))
        return {"url": reverse("result", args=[query.pk])}

    if request.method == "POST":
        return submit(request, RefineSerializer, ask)
    links = {"picture_url": reverse("photo-preview", args=[pk]), "back_url": reverse("photo", args=[pk])}
    context = {"query": {"name": photo.name}, "hint": _hint_in(request), "for_detail": True}
    return render(request, "frontend/query.html", context | links)


@require_POST
@admit(post=SEARCH)
def search_with(request: HttpRequest, pk: int) -> HttpResponse:
    photo = get_object_or_404(Photo.objects.visible_to(request.user), pk=pk)
    return redirect("result", queries.ask_with(photo, owner=_owner(request), public_only=_public_only(request)).pk)


@require_http_methods(["GET", "POST"])
@admit(post=SEARCH)
def sample_query(request: HttpRequest, name: str) -> HttpResponse | FileResponse:
    """GET shows one of the sample town's photos, and POST locates it."""
    sample = get_object_or_404(_samples(request))
    if name not in _sample_names(sample):
        raise Http404
    if request.method == "GET":
        return FileResponse((queries.sample_folder(sample) / name).open("rb"))
    query = queries.ask_sample(sample, name, owner=_owner(request), public_only=_public_only(request))
    return redirect("result", query.pk)


@never_cache
@require_safe
@admit(get=SEARCH)
def result_page(request: HttpRequest, pk: UUID) -> HttpResponse:
    query = get_object_or_404(own_queries(request), pk=pk)
    answer, awaited = _answer_so_far(request, query)
    context = presenting.answer_context(answer, public_only=_public_only(request), adding=bool(awaited))
    context["query"] = query
    context["script_data"] = {"answer": context["answer"], "region": query.region, "hint": query.hint_fields}
    check = (job := latest_check(str(pk))) and CheckSerializer(job).data
    context["script_data"] |= {"check": check, "guess": context["guess"], "heat": answer.heat, "awaited": awaited}
    return render(request, "frontend/result.html", context | {"check": check})


@never_cache
@require_safe
@admit(get=SEARCH)
def result_news(request: HttpRequest, pk: UUID) -> JsonResponse:
    """A result that waits for photos asks this, and loads itself again when the reply changes."""
    _, awaited = _answer_so_far(request, get_object_or_404(own_queries(request), pk=pk))
    return JsonResponse({"awaited": awaited})


def _answer_so_far(request: HttpRequest, query: Query) -> tuple[Answer, str]:
    """Also its gist, if photos that are still being added may better it. A check shows its own progress."""
    adding = is_being_added(public_only=_public_only(request))  # first, or the last photos could slip in between
    answer = queries.current_answer(query, public_only=_public_only(request))
    check = latest_check(str(query.pk)) if adding else None
    waits = adding and answer.status != Status.LOCATED and (check is None or check.finished)
    return answer, f"{answer.status} {answer.reason}" if waits else ""


@require_POST
@admit(post=replace(SEARCH, is_offer=True))
def check_guess(request: HttpRequest, pk: UUID) -> HttpResponse:
    query = get_object_or_404(own_queries(request), pk=pk)

    def start(contact: str) -> dict[str, Any]:
        shares = shares_of([queries.current_answer(query, public_only=_public_only(request)).candidates])
        job = start_check(shares, about=str(pk), curator=request.user.is_authenticated, address=contact)
        return dict(CheckSerializer(job).data)

    return submit(request, ContactSerializer, start)


@never_cache
@require_safe
@admit(get=SEARCH)
def details_page(request: HttpRequest, pk: UUID, photo_id: int) -> HttpResponse:
    from search.engine.evidence import explain

    query = get_object_or_404(own_queries(request), pk=pk)
    answer = queries.current_answer(query, public_only=_public_only(request))
    photo = next((similar for similar in answer.similar if similar.photo.pk == photo_id), None)
    if photo is None:
        raise Http404
    evidence = explain(queries.read_data(query), photo_id, box=query.box, turned=answer.turned)
    context = {
        "query": query,
        "photo": SimilarSerializer(photo, context={"public_only": _public_only(request)}).data,
        "turn": TURNS.get(answer.turned or ""),
        "evidence": EvidenceSerializer(evidence).data,
        "inlier_count": int(evidence.inlier.sum()),
    }
    return render(request, "frontend/details.html", context)


@never_cache
@require_safe
def passers_by_page(request: HttpRequest, pk: UUID) -> HttpResponse:
    """Painting over passers-by. The page's script asks the API for the fills."""
    query = get_object_or_404(own_queries(request).defer("answer"), pk=pk)
    return render(request, "frontend/passers_by.html", {"query": query})


@never_cache
@require_safe
def query_photo(request: HttpRequest, pk: UUID) -> FileResponse:
    query = get_object_or_404(own_queries(request).defer("answer"), pk=pk)
    return FileResponse(queries.picture_path(query).open("rb"), content_type="image/jpeg")


@require_POST
@admit(post=LIGHT)
def delete_query(request: HttpRequest, pk: UUID) -> HttpResponse:
    if query := own_queries(request).filter(pk=pk).defer("answer").first():  # a second tap finds it gone
        queries.SEARCHES.discard(pk=pk)
        messages.success(request, "That search has been deleted.")
        if query.contribution_id in waiting_offers(request).values_list("pk", flat=True):
            messages.info(request, "The photo that you offered still waits for a curator. You can withdraw it below.")
    return redirect("query")


def _public_only(request: HttpRequest) -> bool:
    return not request.user.is_authenticated


def _owner(request: HttpRequest) -> str:
    return str(request.session.setdefault(OWNER_KEY, secrets.token_urlsafe()))


def _samples(request: HttpRequest) -> QuerySet[Source]:
    return Source.objects.visible_to(request.user).filter(kind=Source.Kind.SAMPLE)


def _sample_names(sample: Source | None) -> list[str]:
    """Three photos of places that the sample covers, and its last, of a place that it does not."""
    names = sorted(path.name for path in queries.sample_folder(sample).glob("*.jpg")) if sample else []
    return names[:3] + names[3:][-1:]


def _hint_in(request: HttpRequest) -> dict[str, Any]:
    """The page keeps its area in the address, so that Back and a reload bring it back. Explore links here with one."""
    serializer = HintSerializer(data=request.GET)
    given = serializer.get_initial() if serializer.is_valid() else {}
    return {name.removeprefix("hint_"): value for name, value in given.items()}


def _ask(request: HttpRequest, photo: Any, **options: Any) -> dict[str, str]:
    owner, public_only = _owner(request), _public_only(request)
    query = queries.ask(photo.read(), name=photo.name, owner=owner, public_only=public_only, **options)
    return {"url": reverse("result", args=[query.pk])}
