"""Proposals about single photos: a wrong geotag, a position for one that has none, a duplicate."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from django.db.models import F, Q, Value
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact

from geo.models import Examination, Proposal
from geo.review.opinions import FAR_M, NEAR_M, second_opinion
from geo.review.proposals import MOST_MATCHES, match, place, propose
from geo.review.unplaced import helped_by, proposal_for, seek
from search.common.chunks import id_list, in_chunks
from search.common.geometry import Position, distance_m
from search.engine.describing import load_descriptions
from search.jobs.bookmarks import pending
from search.models import Edge, IndexEntry, Photo, collection_lock
from search.vision.parameters import CHANCE, SCORING

MAX_SHIFT = 0.01  # of any corner, in longer sides
MIN_SHARE = 0.25  # of the keypoints that are inliers; a shared watermark or frame has fewer
MIN_SIMILARITY = 0.9  # of the global vectors, which is what tells two days on one tripod apart
_CORNERS = np.array([[0, 0, 1], [0.7, 0, 1], [0, 0.7, 1], [0.7, 0.7, 1]])
Kind = Proposal.Kind
VALUES = {Kind.GEOTAG: 4.0, Kind.DUPLICATE: 0.5}  # a wrong geotag misleads; a copy does no harm
NOWHERE = Value(1000.0)  # lets a missing coordinate be compared


def find_twin(photo: Photo, neighbours: Sequence[tuple[Photo, Edge]]) -> tuple[Photo, Edge] | None:
    """The copy that is most worth keeping, if that is not this photo."""
    better = [(other, edge) for other, edge in neighbours if _worth(other) > _worth(photo) and _lies_still(edge)]
    for other, edge in sorted(better, key=lambda pair: _worth(pair[0]), reverse=True):
        both = list(load_descriptions([photo.pk, other.pk]).values())
        if len(both) == 2 and edge.inliers >= MIN_SHARE * min(len(each.sift) for each in both):
            comparable = both[0].model and both[0].model == both[1].model
            if not comparable or both[0].vector @ both[1].vector >= MIN_SIMILARITY:
                return other, edge
    return None


def _worth(photo: Photo) -> tuple[bool, bool, int, int]:
    return photo.public, photo.position is not None, photo.width * photo.height, -photo.pk


def _lies_still(edge: Edge) -> bool:
    landed = _CORNERS @ edge.matrix.T
    return bool((np.abs(landed[:, :2] - _CORNERS[:, :2] * landed[:, 2:]) < MAX_SHIFT * np.abs(landed[:, 2:])).all())


class Neighbour(NamedTuple):
    photo: Photo
    edge: Edge


def photos_to_examine() -> list[int]:
    """Those that are new, described again or moved, and the others for which that may matter."""
    same = [
        Exact(Coalesce(f"photo__{axis}", NOWHERE), Coalesce(f"examination__{axis}", NOWHERE))
        for axis in ("latitude", "longitude")
    ]
    restated = Q(photo__latitude=None) & ~Q(examination__stated_place=F("photo__place"))
    moved = IndexEntry.objects.filter(Q(examination__isnull=True) | ~Q(*same) | restated, linked=True)
    moved = moved.filter(photo__in=id_list(pending("examinations", moved, "photo")))
    rows = list(moved.values_list("photo", "photo__latitude", "photo__longitude", "examination__latitude"))
    stale = {pk for pk, *_ in rows}
    arrived = {pk: Position(north, east) for pk, north, east, _ in rows if north is not None and east is not None}
    left = {pk for pk, *_, was in rows if was is not None}  # a place where they were witnesses
    for chunk in in_chunks(stale):
        stale.update(_concerned_by(chunk, arrived, left))
        stale.update(Examination.objects.filter(lead__in=chunk).values_list("entry__photo", flat=True))
    return sorted(stale | helped_by(arrived.keys() | left))


def _concerned_by(changed: list[int], arrived: dict[int, Position], left: set[int]) -> Iterator[int]:
    """Their matches, but for those that would learn nothing: a search is the costly part of a refresh."""
    edges = list(Edge.objects.touching(changed))
    ends = id_list({end for edge in edges for end in (edge.a_id, edge.b_id)})
    settled = Proposal.objects.filter(kind=Kind.POSITION, photo__in=ends, photo__entry__examination__bar=None)
    proposed = {pk: at for pk, *at in settled.values_list("photo", "details__latitude", "details__longitude")}
    for edge in edges:
        for one, other in ((edge.a_id, edge.b_id), (edge.b_id, edge.a_id)):
            agrees = one in arrived and other in proposed and distance_m(arrived[one], proposed[other]) < NEAR_M
            if one in left or (one in arrived and not agrees) or _lies_still(edge):
                yield other


def examine(photo_ids: Sequence[int]) -> None:
    edges = list(Edge.objects.touching(photo_ids))
    columns = "width", "height", "latitude", "longitude", "public", "corrections", "place"
    photos = Photo.objects.only(*columns).in_bulk({*photo_ids, *(end for e in edges for end in (e.a_id, e.b_id))})
    neighbours = defaultdict(list)
    for edge in edges:
        if edge.a_id in photos and edge.b_id in photos:
            neighbours[edge.a_id].append(Neighbour(photos[edge.b_id], edge))
            neighbours[edge.b_id].append(Neighbour(photos[edge.a_id], edge))
    any_placed = Photo.objects.filter(latitude__isnull=False).exists()
    records, found = {}, []
    for photo in (photos[pk] for pk in photo_ids if pk in photos):
        record = records[photo.pk] = Examination(latitude=photo.latitude, longitude=photo.longitude)
        if photo.position:
            found.append(_about_geotag(photo, photo.position, neighbours[photo.pk]))
        else:
            sought = seek(photo, any_placed=any_placed)
            record.stated_place, record.vector, record.bar = photo.place, sought.vector, sought.bar
            found.append(proposal_for(photo, sought.possibilities))
        found.append(_about_twin(photo, neighbours[photo.pk]))
    _save(records, list(filter(None, found)))


def _about_geotag(photo: Photo, tagged: Position, neighbours: list[Neighbour]) -> Proposal | None:
    placed = [(position, edge.odds) for other, edge in neighbours if (position := other.position)]
    if "position" in photo.corrections or not placed:
        return None
    # The stored graph clears most photos without a search: their best match is close by, or none is far away.
    positions, odds = map(np.array, zip(*placed, strict=True))
    away_m, best = distance_m(positions, tagged), odds.argmax()
    if away_m.max() < FAR_M or (odds[best] > SCORING.verified_odds and away_m[best] < NEAR_M):
        return None
    if not (opinion := second_opinion(photo)) or not opinion.contradicts_geotag:
        return None
    return Proposal(
        kind=Kind.GEOTAG,
        question=f"{Kind.GEOTAG} {photo.pk} at {tagged.latitude:.6f},{tagged.longitude:.6f}",
        value=VALUES[Kind.GEOTAG] + opinion.location.confidence,
        photo=photo,
        lead_id=opinion.witnesses[0].photo_id,
        details=place(opinion.location)
        | {"tagged": list(tagged), "matches": [match(*witness) for witness in opinion.witnesses[:MOST_MATCHES]]},
    )


def _about_twin(photo: Photo, neighbours: list[Neighbour]) -> Proposal | None:
    if (found := find_twin(photo, neighbours)) is None:
        return None
    twin, edge = found
    return Proposal(
        kind=Kind.DUPLICATE,
        question=f"duplicate {edge.a_id} {edge.b_id}",
        value=VALUES[Kind.DUPLICATE],
        photo=photo,
        lead=twin,
        details={"matches": [match(twin.pk, edge.inliers, edge.inliers > CHANCE.inliers)]},
    )


@collection_lock()
def _save(records: dict[int, Examination], found: list[Proposal]) -> None:
    """Whatever was moved or removed meanwhile is left for the refresh that its change has asked for."""
    ids = records.keys() | {proposal.lead_id for proposal in found}
    rows = IndexEntry.objects.filter(photo__in=ids).values_list("photo", "pk", "photo__latitude", "photo__longitude")
    now = {photo_id: (entry_id, position) for photo_id, entry_id, *position in rows}
    orphans = {proposal.photo_id for proposal in found if proposal.lead_id and proposal.lead_id not in now}
    records = {
        pk: record
        for pk, record in records.items()
        if pk in now and pk not in orphans and now[pk][1] == [record.latitude, record.longitude]
    }
    for pk, record in records.items():
        record.entry_id = now[pk][0]
    found = [proposal for proposal in found if proposal.photo_id in records]
    for proposal in found:
        link = "twin_id" if proposal.kind == Kind.DUPLICATE else "lead_id"
        setattr(records[proposal.photo_id or 0], link, proposal.lead_id)
    Examination.objects.filter(entry__photo__in=list(records)).delete()
    Examination.objects.bulk_create(records.values())
    propose(found, replacing=Proposal.objects.filter(photo__in=list(records)))
