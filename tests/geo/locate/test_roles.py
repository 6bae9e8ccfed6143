import pytest

from geo.locate.answer import Location, Role
from geo.locate.locating import with_role
from search.engine.searching import Ranked
from search.models import Photo


@pytest.mark.parametrize(
    ("away_m", "odds", "role"),
    [
        (60, 0.0, Role.SUPPORTS),
        (230, 0.6, Role.LOOKALIKE),
        (230, 2.0, Role.SUPPORTS),
        (900, 2.0, Role.LOOKALIKE),
        (900, 4.0, Role.WRONG_GEOTAG),
    ],
)
def test_the_further_a_photo_is_from_the_answer_the_surer_its_match_must_be(away_m, odds, role):
    ranked = Ranked(photo_id=1, score=0.1, inliers=16, odds=odds, aligned=True, verified=odds > 0.3, via=None)
    photo = Photo(latitude=away_m / 111_195, longitude=0)

    similar = with_role(ranked, photo, Location(latitude=0, longitude=0, radius_m=30, confidence=0.99))

    assert (similar.role, similar.verified) == (role, role != Role.LOOKALIKE)
