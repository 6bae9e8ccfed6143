"""Two more ways to place photos: many of the queue's at once, and from the result of a search."""

from typing import Any, cast
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from frontend.views.curating import render_live
from geo.locate.answer import Answer
from geo.locate.queries import own_queries
from geo.review.accepting import MOST_AT_ONCE, save_answer_for, sure_items
from geo.review.api.base import PointSerializer, SeenSerializer
from geo.review.decisions import Conflict, Curator, deciding, latest_decision
from search.vision.parameters import CONFIDENCE

PERCENTS = (99, 95, 90, 80, 70, 60, 50)


class SaveSerializer(SeenSerializer, PointSerializer):
    def validate(self, attrs: dict[str, Any]) -> Any:
        return attrs["seen"], super().validate(attrs)


@login_required
@never_cache
@require_safe
def many_page(request: HttpRequest) -> HttpResponse:
    percent = next((each for each in PERCENTS if str(each) == request.GET.get("confidence")), None)
    percent = percent or round(100 * CONFIDENCE.located)
    seen, sure = latest_decision(), sure_items(percent / 100)
    context = {
        "percents": PERCENTS,
        "percent": percent,
        "sure": sure,
        "is_full": len(sure) == MOST_AT_ONCE,
        "likely_wrong": round(sum(1 - each.candidate.location.confidence for each in sure)),
        "script_data": {"seen": seen, "min_confidence": percent / 100},
    }
    return render_live(request, "frontend/review/many.html", "frontend/review/many_list.html", context)


@login_required
@require_POST
def save_answer(request: HttpRequest, pk: UUID) -> HttpResponse:
    """Gives one of the collection's photos the answer that was found for it, if that is still the one on screen."""
    query = get_object_or_404(own_queries(request), pk=pk, photo__isnull=False)
    form, answer = SaveSerializer(data=request.POST), Answer.from_stored(query.answer, public_only=False)
    try:
        if not form.is_valid():
            raise Conflict("That could not be saved. Please try again.")
        seen, shown = form.validated_data
        with deciding(Curator(cast(User, request.user), seen)) as draft:
            draft.decision.summary = save_answer_for(draft, query.photo_id or 0, answer, shown)
    except Conflict as conflict:
        messages.error(request, str(conflict))
        return redirect("result", pk)
    return redirect("photo", query.photo_id)  # which shows the decision, with Undo
