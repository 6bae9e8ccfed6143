import pytest

from geo.locate.answer import Location, Role
from geo.locate.locating import with_role
from search.engine.searching import Ranked
from search.models import Photo


@pytest.mark.parametrize(
    ("away_m", "verified", "role"),
    [
        (60, False, Role.LOOKALIKE),
        (60, True, Role.SUPPORTS),
        (230, True, Role.SUPPORTS),
        (900, False, Role.LOOKALIKE),
        (900, True, Role.WRONG_GEOTAG),
    ],
)
def test_a_geotag_decides_the_part_of_a_photo_but_never_whether_it_is_verified(away_m, verified, role):
    ranked = Ranked(photo_id=1, score=0.1, inliers=16, odds=2.0, verified=verified, via=None)
    photo = Photo(latitude=away_m / 111_195, longitude=0)

    similar = with_role(ranked, photo, Location(latitude=0, longitude=0, radius_m=30, confidence=0.99))

    assert (similar.role, similar.verified) == (role, role != Role.LOOKALIKE)
