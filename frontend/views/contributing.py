"""A visitor offers the photo of one of their searches to the collection."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from geo.common.api import cause_of
from geo.locate import queries
from geo.locate.queries import own_queries
from geo.models import Query
from geo.review import contributions
from geo.review.api.contributions import ConsentSerializer
from geo.review.decisions import Conflict
from search.web.policies import LIGHT, Policy, admit


@require_POST
@admit(post=Policy(is_offer=True))
def contribute(request: HttpRequest, pk: UUID) -> HttpResponse:
    query = get_object_or_404(own_queries(request).filter(photo=None, sample=None), pk=pk)
    form = ConsentSerializer(data=request.POST)
    if not form.is_valid():
        messages.error(request, cause_of(form.errors, name_fields=False))
        return redirect("result", pk)
    try:
        offered = contributions.contribute(queries.read_data(query), name=query.name, **form.validated_data)
        Query.objects.filter(pk=pk).update(contribution=offered)
        messages.success(request, "Thank you. A curator will look at your photo.")
    except Conflict as error:
        messages.error(request, str(error))
    return redirect("result", pk)


@require_POST
@admit(post=LIGHT)
def withdraw(request: HttpRequest, pk: UUID) -> HttpResponse:
    query = get_object_or_404(own_queries(request), pk=pk)
    try:
        if query.contribution:
            contributions.withdraw(query.contribution)
        messages.success(request, "Your photo has been withdrawn.")
    except Conflict as error:
        messages.error(request, str(error))
    return redirect("result", pk)
