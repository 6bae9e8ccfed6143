"""Taking a decision back. That is a decision too, with its own curator and time."""

from collections import defaultdict
from typing import Any

from django.db.models.functions import Coalesce

from geo.models import Decision
from geo.review import landmarks, photos, proposals
from geo.review.decisions import Conflict, Draft, Subject, last_touching, standing_decisions
from search.models import Photo

_PUT_BACK = {Subject.PHOTO: photos.put_back, Subject.LANDMARK: landmarks.put_back, Subject.PROPOSAL: proposals.put_back}


def undo(draft: Draft, decision: Decision) -> str:
    """Refused while a later decision about the same things stands, since it would be lost."""
    if decision.undoes_id:
        raise Conflict("An undoing cannot be undone. Make the decision again instead.")
    if earlier := Decision.objects.filter(undoes=decision).first():
        raise Conflict(f"{earlier.username} has undone that already.")
    befores: dict[str, dict[int, Any]] = defaultdict(dict)
    for subject, key, before in decision.changes.values_list("subject", "key", "before"):
        befores[subject][key] = before
    standing = standing_decisions().filter(pk__gt=decision.pk)
    returning = _photos_changed(decision) | landmarks.photos_returning(befores[Subject.LANDMARK])
    for subject, put_back in _PUT_BACK.items():
        if later := last_touching(standing, subject, befores[subject]):
            raise Conflict(f"A later decision by {later.username} rests on this one. Undo “{later.summary}” first.")
        draft.befores |= {(subject, key): None for key in befores[subject]}
        put_back(befores[subject])
    draft.decision.undoes = decision
    present = Photo.objects.only("pk").in_bulk(returning)
    if gone := len(set(returning.values()) - {returning[pk] for pk in present}):
        photos_have = "a photo has" if gone == 1 else f"{gone:,} photos have"
        return f"Undid only in part, as {photos_have} left the collection since: {decision.summary}"
    return f"Undid: {decision.summary}"


def _photos_changed(decision: Decision) -> dict[int, int]:
    """Each with the photo that was decided on: itself, or the one that it is a later copy of."""
    changes = decision.changes.filter(subject=Subject.PHOTO, before__isnull=False)
    return dict(changes.values_list("key", Coalesce("inherited_from", "key")))
