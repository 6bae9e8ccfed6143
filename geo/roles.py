"""The part that each similar photo plays in an answer."""

from geo.answer import Location, Role, Similar
from search.engine.searching import Ranked
from search.geometry import distance_m
from search.models import Photo
from search.vision.parameters import ROLES


def with_role(ranked: Ranked, photo: Photo, settled: Location | None) -> Similar:
    """Once the place is settled, being near it or far from it tips the doubtful matches."""
    role, verified = Role.LOOKALIKE, ranked.verified
    if photo.position is None:
        role = Role.NO_POSITION if verified else role
    elif settled and ranked.aligned:
        outside_m = float(distance_m(photo.position, settled.position)) - settled.radius_m
        near = outside_m <= ROLES.wrong_geotag_m
        verified = outside_m <= ROLES.beside_m or ranked.odds > (ROLES.nearby_odds if near else ROLES.wrong_geotag_odds)
        if verified:
            role = Role.SUPPORTS if near else Role.WRONG_GEOTAG
    via = None if verified else ranked.via
    score = round(ranked.score, 4)
    return Similar(photo=photo, score=score, inliers=ranked.inliers, verified=verified, role=role, via=via)
