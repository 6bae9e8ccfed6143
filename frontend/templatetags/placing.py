"""What a photo's pages say of how it was placed, and offer once it is."""

from datetime import datetime
from typing import Any

from django import template
from django.template.context import RequestContext

from geo.review.decisions import latest_decision
from geo.then_and_now.pairing import has_later_view
from search.collection.effective import Placing
from search.models import Photo

register = template.Library()
register.simple_tag(latest_decision, name="latest_decision_id")


@register.inclusion_tag("frontend/parts/then_and_now_link.html", takes_context=True)
def then_and_now_link(context: RequestContext, photo: Photo) -> dict[str, Any]:
    return {"photo": photo, "offered": has_later_view(photo, public_only=not context.request.user.is_authenticated)}


@register.inclusion_tag("frontend/parts/placed_row.html")
def placed_row(photo: Photo) -> dict[str, Any]:
    placing: Placing = photo.corrections.get("placing", {})
    return {
        "placing": placing,
        "at": placing and datetime.fromisoformat(placing["at"]),
        "best_match": Photo.objects.filter(pk=placing.get("best_match") or 0).first(),
    }
