"""How far a change to some photos reaches among the landmarks."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from geo.landmarks.clusters.strength import strong_edges
from geo.models import Landmark, LandmarkEdit, ViewMember
from search.common.chunks import id_list
from search.jobs.bookmarks import catching_up
from search.models import PhotoName
from search.models.revision import MOST_FOLLOWED

LandmarkPhoto = Landmark.photos.through


class Scope(NamedTuple):
    """No match, view, landmark or edit joins a photo inside it to one outside, so it can be grouped by itself."""

    photo_ids: set[int]
    landmark_ids: set[int]


def scope_of(photo_ids: Iterable[int]) -> Scope | None:
    """The smallest that holds these, or None if that is large. Call it holding the collection's lock."""
    named = {edit.pk: edit.named for edit in LandmarkEdit.objects.only("parts", "excluded")}
    scope, fresh = Scope(set(), set()), set(photo_ids)
    while fresh:
        scope.photo_ids.update(fresh)
        if len(scope.photo_ids) > MOST_FOLLOWED:
            return None
        landmarks = _landmarks_of(fresh) | {pk for pk, photos in named.items() if not photos.isdisjoint(fresh)}
        scope.landmark_ids.update(landmarks)
        views = ViewMember.objects.filter(photo__in=id_list(fresh)).values("view")
        reached = linked_to(fresh).union(
            ViewMember.objects.filter(view__in=views).values_list("photo", flat=True),
            LandmarkPhoto.objects.filter(landmark__in=id_list(landmarks)).values_list("photo", flat=True),
            *(named.pop(pk, ()) for pk in landmarks),
        )
        fresh = reached - scope.photo_ids
    return scope


def linked_to(photo_ids: set[int]) -> set[int]:
    return set(chain.from_iterable(strong_edges().touching(id_list(photo_ids)).values_list("a", "b")))


@contextmanager
def changed_landmarks(step: str) -> Iterator[set[int] | None]:
    """Those whose photos have changed since this step last ran; some may have gone. None stands for all."""
    with catching_up(step) as news:
        if not news.photo_ids:
            yield news.photo_ids
        else:
            former = news.among(PhotoName.objects.all(), "photo").values_list("group", flat=True)
            yield _landmarks_of(news.photo_ids).union(former)


def _landmarks_of(photo_ids: set[int]) -> set[int]:
    return set(LandmarkPhoto.objects.filter(photo__in=id_list(photo_ids)).values_list("landmark", flat=True))
