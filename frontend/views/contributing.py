"""A visitor offers the photo of one of their searches to the collection."""

from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from geo.common.api import cause_of
from geo.locate import queries
from geo.locate.queries import own_queries
from geo.models import Contribution, Query
from geo.review import contributions
from geo.review.api.contributions import ConsentSerializer
from geo.review.decisions import Conflict
from search.web.policies import LIGHT, Policy, admit

OFFERS_KEY = "offers"  # in the session, since an offer outlasts the search that it was made from


def own_offers(request: HttpRequest) -> QuerySet[Contribution]:
    return Contribution.objects.filter(pk__in=request.session.get(OFFERS_KEY, []))


def waiting_offers(request: HttpRequest) -> QuerySet[Contribution]:
    return own_offers(request).filter(decided_at=None).order_by("name")


@require_POST
@admit(post=Policy(is_offer=True))
def contribute(request: HttpRequest, pk: UUID) -> HttpResponse:
    query = get_object_or_404(own_queries(request).filter(photo=None, sample=None), pk=pk)
    if query.contribution_id:  # a second tap
        return redirect("result", pk)
    form = ConsentSerializer(data=request.POST)
    if not form.is_valid():
        messages.error(request, cause_of(form.errors, name_fields=False))
        return redirect("result", pk)
    try:
        offered = contributions.contribute(queries.read_data(query), name=query.name, **form.validated_data)
        Query.objects.filter(pk=pk).update(contribution=offered)
        request.session[OFFERS_KEY] = [str(each.pk) for each in (*own_offers(request), offered)]
        messages.success(request, "Thank you. A curator will look at your photo.")
    except Conflict as error:
        messages.error(request, str(error))
    return redirect("result", pk)


@require_POST
@admit(post=LIGHT)
def withdraw(request: HttpRequest, pk: UUID) -> HttpResponse:
    _withdraw(request, get_object_or_404(own_queries(request), pk=pk).contribution)
    return redirect("result", pk)


@require_POST
@admit(post=LIGHT)
def withdraw_offer(request: HttpRequest, pk: UUID) -> HttpResponse:
    if str(pk) not in request.session.get(OFFERS_KEY, []):
        raise Http404
    _withdraw(request, own_offers(request).filter(pk=pk).first())
    return redirect("query")


def _withdraw(request: HttpRequest, contribution: Contribution | None) -> None:
    """A second tap finds none."""
    try:
        if contribution:
            contributions.withdraw(contribution)
        messages.success(request, "Your photo has been withdrawn.")
    except Conflict as error:
        messages.error(request, str(error))
