"""Moving, editing and removing photos.

A correction is stored apart from what the files say, so rescans leave it.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from geo.models import Proposal
from geo.review.decisions import Conflict, Draft, Subject
from geo.review.proposals import PLACING, answered_about, close_about_photos
from search.collection.effective import Corrections, Placing, update_photos
from search.collection.removal import KEPT_DAYS, bin_photos, erase_binned, restore_photos
from search.common.chunks import id_list
from search.common.geometry import Position
from search.formats.columns import stated
from search.formats.metadata import Metadata
from search.formats.times import DateColumn
from search.models import BinnedPhoto, Photo, PositionSource
from search.models.photos import update_each

MOST_SELECTED = 5000


def move(
    draft: Draft,
    photo_ids: Sequence[int],
    position: Position | None,
    origin: str = PositionSource.CURATOR,
    placing: Placing | None = None,
) -> str:
    """Gives the photos a position, or with None takes theirs away. Like every action, it returns its summary."""
    if position is None:
        return f"Cleared the position of {_clear(draft, photo_ids)}"
    which = place(draft, dict.fromkeys(photo_ids, (position, placing or {})), origin)
    if name := (placing or {}).get("name"):
        return f"Placed {which} at “{name}”"
    return f"Moved {which} to {position[0]:.5f}, {position[1]:.5f}"


def place(draft: Draft, places: Mapping[int, tuple[Position, Placing]], origin: str) -> str:
    """Gives each photo its own position, with the grounds for it. Says which photos those were."""
    photos, signed = _touch(draft, list(places)), Placing(by=draft.decision.username, at=timezone.now().isoformat())
    said = {
        pk: Corrections(position=list(position), position_source=origin, placing=placing | signed)
        for pk, (position, placing) in places.items()
    }
    _store({photo.pk: photo.corrections | said[photo.pk] for photo in photos})
    close_about_photos(draft, list(places), [Proposal.Kind.GEOTAG, *PLACING])
    return _in_words(photos)


def _clear(draft: Draft, photo_ids: Sequence[int]) -> str:
    def cleared(before: Corrections) -> Corrections:
        after = before | {"position": None, "position_source": ""}
        after.pop("placing", None)
        return after

    placed = Photo.objects.filter(pk__in=id_list(photo_ids), latitude__isnull=False)
    for photo_id in placed.values_list("pk", flat=True):  # where it was taken is an open question again
        answered_about(photo_id, Proposal.Kind.POSITION).delete()
    which = _correct(draft, photo_ids, cleared)
    close_about_photos(draft, photo_ids, [Proposal.Kind.GEOTAG])
    return which


def tag(draft: Draft, photo_ids: Sequence[int], *, add: Sequence[str], remove: Sequence[str]) -> str:
    changes = [f"{verb} {', '.join(tags)}" for verb, tags in (("added", add), ("removed", remove)) if tags]
    which = _correct(draft, photo_ids, lambda before: _retagged(before, add, remove))
    return f"Tagged {which}: {'; '.join(changes)}"


def edit(
    draft: Draft,
    photo_ids: Sequence[int],
    title: str | None = None,
    date: str | None = None,
    tags: Sequence[str] | None = None,
) -> str:
    """Replaces each value that is given. An empty one says that the photos have none."""
    said: Corrections = {} if title is None else {"title": title}
    problems: list[str] = []
    if date is not None:
        taken, dating = DateColumn.of([date]).read_or_keep(stated(date), problems.append)
        said["when"] = Metadata(taken=taken, date=dating).to_json()

    def change(photo: Photo) -> Corrections:
        after: Corrections = photo.corrections | said
        if tags is None:
            return after
        add, remove = [one for one in tags if one not in photo.tags], [one for one in photo.tags if one not in tags]
        return _retagged(after, add, remove)

    photos = _touch(draft, photo_ids)
    _store({photo.pk: change(photo) for photo in photos})
    given = {"title": title, "date": date, "tags": None if tags is None else ", ".join(tags)}
    changes = (f"{name} “{value}”" if value else f"no {name}" for name, value in given.items() if value is not None)
    return ". ".join([f"Edited {_in_words(photos)}: {'; '.join(changes)}", *problems])


def _retagged(before: Corrections, add: Sequence[str], remove: Sequence[str]) -> Corrections:
    spoken = {each.casefold() for each in (*add, *remove)}
    return before | {
        "added_tags": [each for each in before.get("added_tags", []) if each.casefold() not in spoken] + [*add],
        "dropped_tags": [each for each in before.get("dropped_tags", []) if each.casefold() not in spoken] + [*remove],
    }


def remove(draft: Draft, photo_ids: Sequence[int]) -> str:
    photos = _touch(draft, photo_ids)
    bin_photos(photo_ids)
    return f"Removed {_in_words(photos)}"


def put_back(befores: Mapping[int, Any]) -> None:
    """Undoes a decision. `befores` has each photo's earlier corrections, or None if it was not in the collection."""
    newcomers = [pk for pk, before in befores.items() if before is None]
    bin_photos(newcomers, for_good=True)
    transaction.on_commit(lambda: erase_binned(BinnedPhoto.objects.filter(pk__in=newcomers)))
    kept = {pk: before for pk, before in befores.items() if before is not None}
    restore_photos(kept)
    if kept and not _store(kept):
        raise Conflict(f"The photos are gone for good. A removed photo is kept for {KEPT_DAYS} days, with its source.")


def _touch(draft: Draft, photo_ids: Sequence[int]) -> list[Photo]:
    photos = list(Photo.objects.only("name", "tags", "corrections").in_bulk(photo_ids).values())
    if gone := set(photo_ids) - {photo.pk for photo in photos}:
        draft.check(Subject.PHOTO, gone)
        raise Conflict(f"Photo {min(gone)} is not in the collection.")
    draft.touch(Subject.PHOTO, {photo.pk: photo.corrections for photo in photos})
    return photos


def _correct(draft: Draft, photo_ids: Sequence[int], change: Callable[[Corrections], Corrections]) -> str:
    photos = _touch(draft, photo_ids)
    _store({photo.pk: change(photo.corrections) for photo in photos})
    return _in_words(photos)


def _store(corrections: Mapping[int, Corrections]) -> int:
    stored = update_each({pk: {"corrections": each} for pk, each in corrections.items()})
    update_photos(corrections)
    return stored


def _in_words(photos: Sequence[Photo]) -> str:
    return photos[0].name if len(photos) == 1 else f"{len(photos):,} photos"
