"""Puts a set's queries to the collection, and scores the answers."""

from collections import defaultdict
from pathlib import Path

from geo.evaluation.figures import Result, score, score_views
from geo.evaluation.outcomes import Outcome
from geo.evaluation.sets import PhotoSet, SetQuery, blamed_on
from geo.locate.answer import Answer, Status
from geo.locate.locating import locate
from geo.models import ViewMember
from search.common.progress import Progress
from search.formats.decode import read_photo_bytes
from search.formats.files import printable_name
from search.models import PhotoFile

Paths = dict[int, list[Path]]  # by photo id: copies of one picture are one photo


def measure(photo_set: PhotoSet, progress: Progress) -> Result:
    """The set's references are in the collection already. Any other photos there are distractors."""
    paths = _paths(photo_set)
    top = max(len(paths), 1) if photo_set.is_retrieval else 1
    outcomes = []
    for done, query in enumerate(photo_set.queries):
        progress(f"Locating {printable_name(photo_set.folder)}", done, len(photo_set.queries))
        outcomes.append(_outcome(query, _ask(query, top), paths))
    figures = score(photo_set, outcomes)
    if photo_set.is_retrieval:
        figures |= score_views(photo_set.queries, _views(paths))
    return Result(photo_set, outcomes, figures)


def _paths(photo_set: PhotoSet) -> Paths:
    """A photo that another set also holds goes by this set's paths."""
    paths = defaultdict(list)
    for photo_id, path in PhotoFile.objects.filter(photo__isnull=False).values_list("photo_id", "path"):
        paths[photo_id].append(path.resolve())
    return {pk: [path for path in found if path in photo_set.references] or found[:1] for pk, found in paths.items()}


def _ask(query: SetQuery, top: int) -> Answer:
    with blamed_on(query.path):
        data = read_photo_bytes(query.path)
        return locate(data, name=printable_name(query.path), box=query.box, top=top, public_only=False)


def _outcome(query: SetQuery, answer: Answer, paths: Paths) -> Outcome:
    location, landmark = answer.location, next(iter(answer.landmarks), None)
    return Outcome(
        query=query,
        ranking=[path for similar in answer.similar for path in paths[similar.photo.pk]],
        located=answer.status == Status.LOCATED,
        recognised=answer.recognised,
        best_guess=answer.best_guess,
        position=location.position if location else None,
        radius_m=location.radius_m if location else 0,
        confidence=location.confidence if location else 0,
        name=landmark.name if landmark else None,
        article_url=landmark.wikipedia if landmark else None,
        guess=next(iter(answer.guesses), None),
    )


def _views(paths: Paths) -> dict[Path, list[Path]]:
    views: dict[Path, list[Path]] = defaultdict(list)
    for centre, member in ViewMember.objects.filter(inliers__isnull=False).values_list("view__centre", "photo"):
        views[paths[centre][0]] += paths[member]
    return views
