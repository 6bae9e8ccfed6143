"""The matching graph: which photos of the collection share a view with which."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.common.chunks import id_list
from search.engine.describing import load_descriptions
from search.engine.snapshot import current_snapshot
from search.jobs.bookmarks import pending
from search.models import Edge, IndexEntry, changing_collection

NEIGHBOURS = 40  # verified for each new photo


class PhotoMatch(NamedTuple):
    photo_id: int
    inliers: int
    odds: float
    homography: NDArray[np.float64]  # to that photo


def match_photos(photo_id: int, among: Sequence[int] | None = None, *, top: int | None = None) -> list[PhotoMatch]:
    """The photos that probably share a view with a stored one: all of `among`, or only its `top` likeliest."""
    snapshot, photo = current_snapshot(), load_descriptions([photo_id]).get(photo_id)
    if not snapshot or not photo:
        return []
    catalogue = snapshot.catalogue
    allowed = snapshot.visible(public_only=False, but=photo_id)
    if among is not None:
        allowed = allowed & snapshot.mask_of(among)
    hits = catalogue.find(photo, allowed, len(allowed) if top is None else top)
    return [
        PhotoMatch(
            int(catalogue.ids[hits.rows[k]]), int(hits.inliers[k]), float(hits.odds[k]), hits.matches[k].homography
        )
        for k in np.flatnonzero(hits.plausible)
    ]


def edges_of(photo_ids: Sequence[int]) -> NDArray[np.float64]:
    """(E, 3): the two ids and the log-odds of each edge that touches these photos."""
    edges = Edge.objects.touching(id_list(photo_ids))
    return np.array(list(edges.values_list("a_id", "b_id", "odds")), np.float64).reshape(-1, 3)


def unlinked_photo_ids() -> list[int]:
    return pending("links", IndexEntry.objects.filter(linked=False, segment__isnull=False), "photo")


def find_links(photo_ids: Sequence[int]) -> Callable[[], None]:
    """Matches those that are not linked yet. Gives the function that saves their edges."""
    waiting = IndexEntry.objects.filter(photo_id__in=photo_ids, linked=False, segment__isnull=False)
    entries = dict(waiting.values_list("pk", "photo_id"))
    edges = [
        _edge(photo_id, match) for photo_id in entries.values() for match in match_photos(photo_id, top=NEIGHBOURS)
    ]

    @changing_collection()
    def save() -> None:
        # Photos may have been removed meanwhile; the lock keeps the rest until their edges are in.
        ends = id_list({end for edge in edges for end in (edge.a_id, edge.b_id)})
        present = set(IndexEntry.objects.filter(photo_id__in=ends).values_list("photo_id", flat=True))
        Edge.objects.bulk_create([edge for edge in edges if {edge.a_id, edge.b_id} <= present], ignore_conflicts=True)
        IndexEntry.objects.filter(pk__in=entries).update(linked=True)

    return save


def _edge(photo_id: int, match: PhotoMatch) -> Edge:
    matrix = match.homography if photo_id < match.photo_id else np.linalg.inv(match.homography)
    a, b = sorted((photo_id, match.photo_id))
    transform = [float(f"{value:.5g}") for value in matrix.flat]
    return Edge(a_id=a, b_id=b, inliers=match.inliers, odds=match.odds, transform=transform)
