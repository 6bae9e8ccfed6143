"""Keeps the index in step with the collection, from an empty one up."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from django.db.models import Count, QuerySet

from search.common.chunks import CHUNK, id_list
from search.common.progress import Progress, no_progress
from search.engine.describing import load_descriptions
from search.engine.parts import (
    damaged_files,
    delete_unlisted_parts,
    index_lock,
    is_in_older_format,
    read_part,
    write_part,
)
from search.engine.roster import current_roster
from search.engine.snapshot import current_snapshot
from search.jobs.bookmarks import pending
from search.models import IndexEntry, IndexPart, Revision, changing_collection
from search.vision.features.description import Description
from search.vision.indexing.segment import Codebook, Segment, training_sample
from search.vision.ranking.confusers import PhotoConfusers
from search.vision.ranking.lookalikes import far_lookalikes

Kind = IndexPart.Kind
RETRAIN_GROWTH = 2.0  # growing or shrinking by this factor outdates the vocabularies, so rebuilding is amortised
SETTLED_PHOTOS, SETTLED_GROWTH = 2000, 10.0  # by then the vocabularies gain little from each doubling
RELEARN_GROWTH = 1.1  # confusers are cheap to learn, and need no photo indexed again
MAX_SEGMENT_PHOTOS = 10_000  # bounds the memory of a merge, and the cost of purging one photo
MERGE_RATIO = 4  # a segment stays as it is while it is this much larger than all the smaller ones together


class _Entry(NamedTuple):
    pk: int
    photo_id: int


def index_new_photos() -> None:
    """Make every described photo searchable. This never waits for a merge or a rebuild."""
    with index_lock("adding"):
        codebook = IndexPart.objects.filter(kind=Kind.CODEBOOK).first()
        if not codebook:
            _rebuild(no_progress)
        elif waiting := _entries(segment=None):
            _swap(_build_segments(waiting, read_part(codebook, Codebook), no_progress), remove=[])


def refresh_index(progress: Progress = no_progress) -> None:
    """Learn again what the collection has outgrown, merge small segments, and purge removed photos."""
    with index_lock("refreshing"):
        if _codebook_is_outdated():
            _rebuild(progress)
        index_new_photos()
        while _merge_segments():
            pass
        _learn_confusers(progress)
        with index_lock("adding"):
            delete_unlisted_parts()


def _entries(**filters: object) -> list[_Entry]:
    return [_Entry(*row) for row in IndexEntry.objects.filter(**filters).order_by("pk").values_list("pk", "photo_id")]


def _commonest_model() -> str:
    counts = IndexEntry.objects.exclude(model="").values("model").annotate(photos=Count("pk")).order_by("-photos")
    return next((row["model"] for row in counts), "")


def _has_drifted(then: int, now: int, factor: float) -> bool:
    return then != now and not then / factor < now < then * factor


def _codebook_is_outdated() -> bool:
    part = IndexPart.objects.filter(kind=Kind.CODEBOOK).first()
    if not part:
        return True
    try:
        if any(damaged_files(each, deep=False) for each in IndexPart.objects.all()) or is_in_older_format(part):
            return True
        current_snapshot()
        model = read_part(part, Codebook).model
    except (OSError, ValueError, EOFError):  # a file of the index is missing or damaged, and can be made again
        return True
    photos = int(np.count_nonzero(current_roster().segments)) + IndexEntry.objects.filter(segment=None).count()
    if _has_drifted(part.photos, photos, RETRAIN_GROWTH if part.photos < SETTLED_PHOTOS else SETTLED_GROWTH):
        return True
    others = pending("other models", IndexEntry.objects.exclude(model=model), "photo")
    return bool(others) and model != _commonest_model()


def _rebuild(progress: Progress) -> None:
    entries, model = _entries(), _commonest_model()
    candidates = [entry.photo_id for entry in _entries(model=model)]
    sample = load_descriptions([candidates[k] for k in training_sample(len(candidates))])
    if not sample:
        with index_lock("adding"):
            _swap([], remove=list(IndexPart.objects.all()))
        return
    progress("Learning visual words", 0, 0)
    codebook = Codebook.train(list(sample.values()), model)
    learnt: list[tuple[IndexPart, Sequence[_Entry]]] = [
        (write_part(Kind.CODEBOOK, codebook, len(entries)), []),
        (write_part(Kind.CONFUSERS, PhotoConfusers.learn([], model), 0), []),
    ]
    built = _build_segments(entries, codebook, progress)
    with index_lock("adding"):
        built += _build_segments(sorted(set(_entries()) - set(entries)), codebook, progress)
        _swap(learnt + built, remove=list(IndexPart.objects.all()))


def _build_segments(
    entries: Sequence[_Entry], codebook: Codebook, progress: Progress
) -> list[tuple[IndexPart, Sequence[_Entry]]]:
    def described(first: int, last: int) -> Iterator[tuple[int, Description]]:
        for start in range(first, last, CHUNK):
            progress("Indexing", start, len(entries))
            chunk = entries[start : min(start + CHUNK, last)]
            yield from load_descriptions([entry.photo_id for entry in chunk]).items()

    built: list[tuple[IndexPart, Sequence[_Entry]]] = []
    for first in range(0, len(entries), MAX_SEGMENT_PHOTOS):
        batch = entries[first : first + MAX_SEGMENT_PHOTOS]
        if segment := Segment.build(described(first, first + len(batch)), codebook):
            built.append((write_part(Kind.SEGMENT, segment, len(segment.ids)), batch))
    return built


def _swap(add: Sequence[tuple[IndexPart, Sequence[_Entry]]], *, remove: Sequence[IndexPart]) -> None:
    if not add and not remove:
        return
    with changing_collection():
        for part, entries in add:
            part.save(force_insert=True)
            IndexEntry.objects.filter(pk__in=id_list(entry.pk for entry in entries)).update(segment=part)
        IndexPart.objects.filter(pk__in=[part.pk for part in remove]).delete()


def _merge_segments() -> bool:
    """Make one merge, if one is due."""
    snapshot = current_snapshot()
    if not snapshot:
        return False
    segments, keeps = snapshot.catalogue.segments, snapshot.catalogue.by_segment(snapshot.live)
    chosen = (
        _due_for_merging([len(keep) for keep in keeps]) or [k for k, keep in enumerate(keeps) if not keep.all()][:1]
    )
    if not chosen:
        return False
    old = [snapshot.segment_parts[k] for k in chosen]
    merged = Segment.merge([segments[k] for k in chosen], [keeps[k] for k in chosen])
    part = write_part(Kind.SEGMENT, merged, len(merged.ids)) if len(merged.ids) else None
    with changing_collection():
        _swap([(part, [])] if part else [], remove=[])
        # Recorded apart, or removing one photo would have the refresh look at every other in its segment.
        moving = QuerySet[IndexEntry](IndexEntry).filter(segment__in=old)
        Revision.bump(moving.values_list("photo", flat=True), repacked=True)
        moving.update(segment=part)
        _swap([], remove=old)
    return True


def _due_for_merging(sizes: list[int]) -> list[int]:
    """The most segments, smallest first, that fit in one and whose largest does not dwarf the rest."""
    order = np.argsort(sizes)
    ascending = np.sort(sizes)
    totals = np.cumsum(ascending)
    due = np.flatnonzero((totals <= MAX_SEGMENT_PHOTOS) & (ascending < MERGE_RATIO * (totals - ascending)))
    return [int(k) for k in order[: due[-1] + 1]] if len(due) else []


def _learn_confusers(progress: Progress) -> None:
    snapshot = current_snapshot()
    if not snapshot:
        return
    catalogue, old = snapshot.catalogue, IndexPart.objects.get(kind=Kind.CONFUSERS)
    placed = int(np.count_nonzero(catalogue.placed))
    if _has_drifted(old.photos, placed, RELEARN_GROWTH):
        progress("Learning what looks the same everywhere", 0, 0)
        confusers = PhotoConfusers.learn(far_lookalikes(catalogue, snapshot.live), catalogue.codebook.model)
        _swap([(write_part(Kind.CONFUSERS, confusers, placed), [])], remove=[old])
