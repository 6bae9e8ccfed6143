"""Decisions name photos by id. This passes them on to a new copy of a photo, and counts those that a removal loses."""

import os
from typing import Any

from django.db.models import Q

from geo.models import Change, LandmarkEdit, Proposal, Settled
from geo.review.proposals import answered_about
from search.models import Photo, PhotoFile


def pass_on_decisions(original_id: int, copy_id: int, **_: Any) -> None:
    files = PhotoFile.objects.filter(photo=original_id, missing=False)

    def joined(edit: LandmarkEdit) -> bool:
        lists = [photo_ids for photo_ids in (*edit.parts, edit.excluded) if original_id in photo_ids]
        for photo_ids in lists:
            photo_ids.append(copy_id)
        if edit.cover_id == original_id and not any(os.path.exists(file.path) for file in files):
            edit.cover_id = copy_id
        return bool(lists)

    # The text search only narrows it down: 12 is found in 112 too.
    for edit in LandmarkEdit.objects.filter(Q(parts__icontains=original_id) | Q(excluded__icontains=original_id)):
        if joined(edit):
            edit.save()
    # Or undoing an edit would leave the landmark with photos that have gone.
    for change in Change.objects.filter(subject=Change.Subject.LANDMARK, before__edit__icontains=str(original_id)):
        before: Any = change.before
        if joined(earlier := LandmarkEdit(**before["edit"])):
            before["edit"] |= {"parts": earlier.parts, "excluded": earlier.excluded, "cover_id": earlier.cover_id}
            originals = before.setdefault("originals", {})
            originals[str(copy_id)] = originals.get(str(original_id), original_id)
            change.save(update_fields=["before"])
    for kind in (Proposal.Kind.GEOTAG, Proposal.Kind.POSITION):
        old, new = f"{kind} {original_id}", f"{kind} {copy_id}"
        answered = answered_about(original_id, kind)
        Settled.objects.bulk_create(Settled(each.question.replace(old, new, 1), each.places) for each in answered)
    # So that undoing a correction undoes it for the copy too.
    changes = Change.objects.filter(subject=Change.Subject.PHOTO, key=original_id, before__isnull=False)
    Change.objects.bulk_create(
        Change(
            decision_id=change.decision_id,
            subject=change.subject,
            key=copy_id,
            before=change.before,
            inherited_from=change.inherited_from or original_id,
        )
        for change in changes
    )


def count_edits(photo_ids: set[int], **_: Any) -> dict[str, int]:
    edits = [edit for edit in LandmarkEdit.objects.all() if edit.pinned & photo_ids]
    lost = [edit for edit in edits if Photo.objects.filter(pk__in=edit.pinned - photo_ids).count() < 2]
    questions = (question.split() for question in Settled.objects.values_list("pk", flat=True))
    about_photos = (Proposal.Kind.GEOTAG, Proposal.Kind.POSITION, Proposal.Kind.DUPLICATE)
    return {
        "named or edited landmark": len(lost),
        "chosen cover": sum(edit.cover_id in photo_ids for edit in edits if edit not in lost),
        "answered review item": sum(kind in about_photos and int(pk) in photo_ids for kind, pk, *_ in questions),
    }
