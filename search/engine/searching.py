"""Finds the photos of the collection that show what a query shows."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.common.geometry import Area, inside
from search.common.timing import stage, staged
from search.engine.describing import Observation, allowed_cores, describe, observe
from search.engine.graph import edges_of
from search.engine.looking import look_again
from search.engine.snapshot import Snapshot, current_snapshot
from search.engine.turning import promising_turns
from search.vision.features.description import Description
from search.vision.parameters import SHORTLISTING, TURNING, WEIGHING
from search.vision.ranking.catalogue import Catalogue, Hits, Quota
from search.vision.ranking.ordering import rank
from search.vision.restoring import is_monochrome, is_worn
from search.vision.turns import Turn, turn_pixels


@dataclass(frozen=True, kw_only=True)
class Ranked:
    photo_id: int
    score: float
    inliers: int
    odds: float  # of showing the same place; minus infinity for a photo that was not shortlisted
    verified: bool
    via: int | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Found:
    searched: int  # photos that the asker may see, inside the hint
    hinted: bool = False  # nothing was searched because of the hint
    too_little_detail: bool = False
    turn: Turn | None = None
    query: Description | None = None  # as it matched, so after any turn
    hits: Hits | None = None  # direct evidence; never empty
    hit_ids: list[int] = field(default_factory=list)
    positions: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2)))  # of the hits; NaN for none
    sharing: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))  # photos with each hit's geotag
    copy_ids: list[int] = field(default_factory=list)  # the hits that are the query's own picture
    ranking: list[Ranked] = field(default_factory=list)


class _Matched(NamedTuple):
    photo: Description  # the query, after any turn
    hits: Hits
    turn: Turn | None


@allowed_cores()
def search(
    pixels: NDArray[np.uint8],
    *,
    top: int,
    public_only: bool,
    hint: Area | None = None,
    exclude: int | None = None,
    observed: Observation | None = None,
    detail: bool = False,
    placed_only: bool = False,
) -> Found:
    """`observed` spares the work for a caller that has observed these pixels already. A `detail` costs more."""
    with stage("index"):
        snapshot = current_snapshot()
    if not snapshot:
        return Found(searched=0)
    catalogue = snapshot.catalogue
    placed = catalogue.placed
    visible = snapshot.visible(public_only, but=exclude)
    hinted = bool(hint and visible.any())
    if hint or placed_only:
        visible = visible & placed
    allowed = visible & inside(hint, catalogue.positions) if hint else visible
    if not allowed.any():
        return Found(searched=0, hinted=hinted)
    observed = observed or _observe(pixels)
    searched = int(np.count_nonzero(allowed))
    if len(observed.description.sift) < WEIGHING.min_keypoints:
        return Found(searched=searched, too_little_detail=True)
    photo, hits, turn = first = _match(pixels, observed, catalogue, allowed, visible, detail)
    if not len(hits.rows):
        return Found(searched=0)
    # Photos with no position, above all the query's own copy, take the shortlist and the second look from the others.
    decisive = hits.decisive & placed[hits.rows]
    if (allowed & placed).any() and not placed[hits.rows].all() and not decisive.any():
        second = _match(pixels, observed, catalogue, allowed & placed, visible & placed, detail)
        photo, hits, turn = _joined(first, second, catalogue, allowed & ~placed)
    positions = catalogue.positions[hits.rows]
    return Found(
        searched=searched,
        turn=turn,
        query=photo,
        hits=hits,
        hit_ids=catalogue.ids[hits.rows].tolist(),
        positions=positions,
        sharing=snapshot.sharing(hits.rows, public_only),
        copy_ids=catalogue.ids[hits.rows[hits.copies_of(observed.description)]].tolist(),
        ranking=_ranking(snapshot, photo, hits, allowed, top),
    )


_observe = stage("describe")(observe)


def _match(
    pixels: NDArray[np.uint8],
    observed: Observation,
    catalogue: Catalogue,
    allowed: NDArray[np.bool_],
    visible: NDArray[np.bool_],
    detail: bool,
) -> _Matched:
    photo, turn = observed.description, None
    hits = _try(catalogue, photo, allowed, visible)
    if not len(hits.rows):
        return _Matched(photo, hits, turn)
    if not _is_sure(hits, TURNING.sure_odds):
        for promising in staged("turn", promising_turns(pixels, observed, catalogue, allowed, hits)):
            turned = _observe(turn_pixels(pixels, promising)).description
            second = _try(catalogue, turned, allowed, visible) if len(turned.sift) else hits
            # Mirrored photos are rare, whereas a street's mirror image is much like some other street.
            least = TURNING.sure_odds if promising == Turn.MIRRORED else -np.inf
            if len(second.rows) and _is_sure(second, max(hits.odds[0] + TURNING.lead_odds, least)):
                photo, hits, turn = turned, second, promising
                break
    hits = look_again(photo, turn_pixels(pixels, turn), hits, catalogue, detail=detail)
    restored = None if turn or detail else _match_restored(pixels, hits, catalogue, allowed, visible)
    return restored or _Matched(photo, hits, turn)


def _match_restored(
    pixels: NDArray[np.uint8], first: Hits, catalogue: Catalogue, allowed: NDArray[np.bool_], visible: NDArray[np.bool_]
) -> _Matched | None:
    """None unless it is an old print that does better so than on its `first` try."""
    # As it is, a worn print is most like other worn prints, wherever they were taken, and their mounts line up.
    trusted = first.odds[first.verified & (first.inliers >= TURNING.beyond_mount_inliers)].max(initial=-np.inf)
    if trusted > TURNING.unworn_odds or not is_monochrome(pixels):
        return None
    with stage("turn"):
        to_beat, pixels = trusted if is_worn(pixels) else first.odds[0], turn_pixels(pixels, Turn.RESTORED)
    photo = _observe(pixels).description
    if not len(photo.sift) or not len((hits := _try(catalogue, photo, allowed, visible)).rows):
        return None
    hits = look_again(photo, pixels, hits, catalogue)
    return _Matched(photo, hits, Turn.RESTORED) if hits.odds[0] > to_beat + TURNING.restored_lead_odds else None


def _joined(everywhere: _Matched, placed: _Matched, catalogue: Catalogue, unplaced: NDArray[np.bool_]) -> _Matched:
    """The hits among the photos that have a position, and with them the `unplaced` ones of the wider search."""
    hits = everywhere.hits
    if placed.turn != everywhere.turn:
        if not placed.turn and not placed.hits.verified.any():
            return everywhere
        wider = unplaced.copy()
        wider[placed.hits.rows] = True
        hits = _try(catalogue, placed.photo, wider, wider)
    return placed._replace(hits=placed.hits.joined(hits.subset(np.flatnonzero(unplaced[hits.rows]))))


def _is_sure(hits: Hits, odds: float) -> bool:
    return bool((hits.verified & (hits.odds > odds)).any())


def _try(catalogue: Catalogue, photo: Description, allowed: NDArray[np.bool_], visible: NDArray[np.bool_]) -> Hits:
    """A hint only adds candidates to the search without it, and then strikes out those outside, so it loses nothing."""
    hinted = Quota(allowed, SHORTLISTING.inside_hint) if (visible & ~allowed).any() else None
    hits = catalogue.find(photo, visible, SHORTLISTING.photos, also=hinted, finalists=SHORTLISTING.finalists)
    return hits.subset(np.flatnonzero(allowed[hits.rows]))


@stage("rank")
def _ranking(snapshot: Snapshot, photo: Description, hits: Hits, allowed: NDArray[np.bool_], top: int) -> list[Ranked]:
    ids = snapshot.catalogue.ids

    def allowed_edges(rows: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        edges = edges_of(ids[rows].tolist())
        ends = snapshot.rows_of(edges[:, :2])
        usable = ((ends >= 0) & allowed[ends]).all(axis=1)
        return ends[usable], edges[usable, 2]

    ranking = rank(snapshot.catalogue, photo, hits, allowed, allowed_edges, top)
    inliers = dict(zip(hits.rows.tolist(), hits.inliers.tolist(), strict=True))
    odds = dict(zip(hits.rows.tolist(), hits.odds.tolist(), strict=True))
    verified = set(hits.rows[hits.verified].tolist())
    return [
        Ranked(
            photo_id=int(ids[row]),
            score=score,
            inliers=inliers.get(row, 0),
            odds=odds.get(row, -np.inf),
            verified=row in verified,
            via=int(ids[ranking.via[row]]) if row in ranking.via else None,
        )
        for row, score in zip(ranking.rows.tolist(), ranking.scores.tolist(), strict=True)
    ]


def warm_up() -> None:
    current_snapshot()
    photo = describe(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8))
    Catalogue.of([photo, photo], np.zeros((2, 2))).find(photo, np.ones(2, np.bool_), 1)
