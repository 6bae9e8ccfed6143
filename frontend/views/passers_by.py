"""Painting over passers-by. The page's script asks the API for the fills."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from geo.locate.queries import own_queries


@never_cache
@require_safe
def passers_by_page(request: HttpRequest, pk: UUID) -> HttpResponse:
    query = get_object_or_404(own_queries(request).defer("answer"), pk=pk)
    return render(request, "frontend/passers_by.html", {"query": query})
