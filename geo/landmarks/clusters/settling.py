"""Keeps the stored geo clusters covering the photos, and says which of them a change may have touched."""

from typing import NamedTuple

import numpy as np
from django.db.models import Q, QuerySet
from numpy.typing import NDArray

from geo.landmarks.clusters.areas import RADIUS_M, choose_centres, memberships, near
from geo.landmarks.clusters.scope import linked_to
from geo.landmarks.clusters.views import Indices, Mask
from geo.models import GeoCluster, ViewMember
from search.common.chunks import id_list
from search.engine.roster import Roster, current_roster

# A new centre is within one radius of the change. It alters circles up to two further, whose photos are one further
# still, and may be at home with a centre one beyond that.
_AROUND_M = 5 * RADIUS_M


class Area(NamedTuple):
    cluster: GeoCluster
    photo_ids: Indices  # ascending
    at_home: Mask


def outdated_circles(changed: set[int] | None) -> list[GeoCluster]:
    """A centre stays for as long as its photo stays in place, so a new photo disturbs no other area."""
    circles = _circles() if changed is None else _circles().filter(Q(centre__in=id_list(changed)) | Q(centre=None))
    rows = circles.values_list("pk", "latitude", "longitude", "centre__latitude", "centre__longitude")
    return list(_circles().filter(pk__in=id_list(row[0] for row in rows if row[1:3] != row[3:])))


def settle_all() -> list[Area]:
    for circle in outdated_circles(None):
        circle.delete()
    roster = current_roster()
    placed = np.flatnonzero(~np.isnan(roster.latitudes))
    circles = list(_circles())
    circles += _cover(roster, placed, circles)
    return _areas(roster, placed, circles) + _nowhere(roster)


def settle_around(changed: set[int], outdated: list[GeoCluster]) -> list[Area]:
    """The areas in which these photos are or were, and those whose photos are now at home elsewhere."""
    former = set(ViewMember.objects.filter(photo__in=id_list(changed)).values_list("view__area", flat=True))
    left = _centres(list(_circles().filter(pk__in=id_list(former))))
    gone = _centres(outdated)
    for circle in outdated:
        circle.delete()
    roster = current_roster()
    # Where a photo was is not recorded, but it mattered only in a view, or beside a photo that it matches.
    spots = _positions(roster, roster.rows_of(changed | linked_to(changed)))
    unplaced = np.isnan(spots[:, 0])
    spots = np.concatenate([spots[~unplaced], gone, left])
    around = near(roster.latitudes, roster.longitudes, spots, _AROUND_M)
    circles = list(_circles().filter(centre__in=id_list(roster.ids[around].tolist())))
    new = _cover(roster, around[_near(_positions(roster, around), spots, RADIUS_M)], circles)
    circles += new
    centres = _centres(circles)
    shifted = np.concatenate([gone, _centres(new)])
    touched = np.union1d(_near(centres, spots, RADIUS_M), _near(centres, shifted, 2 * RADIUS_M))
    areas = _areas(roster, around, circles)
    was_unplaced = _unplaced().filter(Q(pk__in=id_list(former)) | Q(fingerprint=GeoCluster.DAMAGED)).exists()
    return [areas[k] for k in touched] + (_nowhere(roster) if unplaced.any() or was_unplaced else [])


def _circles() -> QuerySet[GeoCluster]:
    return GeoCluster.objects.filter(latitude__isnull=False).order_by("pk")


def _unplaced() -> QuerySet[GeoCluster]:
    return GeoCluster.objects.filter(centre=None, latitude=None)


def _cover(roster: Roster, rows: Indices, circles: list[GeoCluster]) -> list[GeoCluster]:
    return GeoCluster.objects.bulk_create(
        GeoCluster(centre_id=roster.ids[row], latitude=roster.latitudes[row], longitude=roster.longitudes[row])
        for row in rows[choose_centres(_positions(roster, rows), _centres(circles))]
    )


def _areas(roster: Roster, rows: Indices, circles: list[GeoCluster]) -> list[Area]:
    found = memberships(_positions(roster, rows), _centres(circles))
    return [
        Area(circle, roster.ids[rows[members]], at_home)
        for circle, (members, at_home) in zip(circles, found, strict=True)
    ]


def _nowhere(roster: Roster) -> list[Area]:
    if not len(unplaced := roster.ids[np.isnan(roster.latitudes)]):
        _unplaced().delete()
        return []
    return [Area(_unplaced().get_or_create()[0], unplaced, np.full(len(unplaced), True))]


def _near(positions: NDArray[np.float64], spots: NDArray[np.float64], metres: float) -> Indices:
    return near(positions[:, 0], positions[:, 1], spots, metres)


def _positions(roster: Roster, rows: Indices) -> NDArray[np.float64]:
    return np.column_stack([roster.latitudes[rows], roster.longitudes[rows]])


def _centres(circles: list[GeoCluster]) -> NDArray[np.float64]:
    return np.array([(circle.latitude, circle.longitude) for circle in circles], np.float64).reshape(-1, 2)
