import numpy as np
import pytest

from geo.locate.estimate import estimate_places
from search.common.geometry import distance_m
from search.vision.features.description import Description
from search.vision.matching.keypoints import KeypointMatch
from search.vision.parameters import CONFIDENCE
from search.vision.ranking.catalogue import Hits
from search.vision.ranking.comparison import Cue

HERE = (51.5, 0.0)
METRE = 1 / 111_195  # of latitude


def north(metres):
    return (HERE[0] + metres * METRE, HERE[1])


def places_of(*votes, sharing=1, places=25, blocks=0):
    """Each vote is log-odds, a position and, for copies, the number of the picture that they share."""
    votes = sorted(votes, key=lambda vote: -vote[0])
    pictures = [vote[2] if len(vote) > 2 else 1000 + k for k, vote in enumerate(votes)]
    vectors = [np.random.default_rng(picture).normal(size=64).astype(np.float32) for picture in pictures]
    cues = np.zeros((len(votes), len(Cue)), np.float32)
    cues[:, [Cue.INLIERS, Cue.PLACES, Cue.RIVAL_SIMILARITY]] = 30, places, 0.6
    cues[:, Cue.BLOCKS] = blocks
    cues[:, Cue.PATCHES] = [max(vote[0], 0) / 2 for vote in votes]
    unused = dict.fromkeys(("nearest", "overlay_ids", "query_ids", "photo_ids", "strengths", "inliers"))
    hits = Hits(
        rows=np.arange(len(votes)),
        odds=np.array([vote[0] for vote in votes], float),
        cues=cues,
        matches=[KeypointMatch(homography=np.eye(3) + np.eye(3, k=2) * vector[0], **unused) for vector in vectors],
        photos=[
            Description(
                extent=(1, 1),
                frames=None,
                sift=None,
                model="m",
                vector=v / np.linalg.norm(v),
                grid=(0, 0),
                patches=None,
            )
            for v in vectors
        ],
    )
    positions = np.array([vote[1] or (np.nan, np.nan) for vote in votes])
    return [place.location for place in estimate_places(hits, positions, np.full(len(votes), sharing))]


def metres_from(position, location):
    return distance_m(position, (location.latitude, location.longitude))


def test_the_position_lies_between_equally_good_neighbours():
    [place] = places_of((6, north(0)), (6, north(30)))
    assert metres_from(north(15), place) < 0.1
    assert place.radius_m > 15
    assert place.confidence > 0.95


def test_the_best_match_being_wrongly_geotagged_moves_nothing():
    place, runner_up = places_of((10, north(3000)), (9, north(0)), (8, north(5)), (8, north(-5)), (7, north(0)))
    assert metres_from(HERE, place) < 2
    assert place.confidence > 0.75 > runner_up.confidence


@pytest.mark.parametrize("away_m", [40, 3000])
def test_fifty_copies_of_one_photo_count_as_one(away_m):
    honest = [(7, north(0)), (7, north(4)), (7, north(-4))]
    one, fifty = (places_of(*honest, *[(7, north(away_m), 1)] * copies)[0] for copies in (1, 50))
    assert metres_from((one.latitude, one.longitude), fifty) < 0.1
    assert fifty.confidence == pytest.approx(one.confidence, abs=0.002)


def test_two_places_that_match_equally_are_a_close_call():
    assert [place.confidence for place in places_of((12, north(0)), (12, north(5000)))] == [0.5, 0.5]


def test_photos_on_both_sides_of_longitude_180_are_one_place():
    [place] = places_of((6, (-16.8, 179.9999)), (6, (-16.8, -179.9999)))
    assert abs(place.longitude) == pytest.approx(180)
    assert place.radius_m < 60


def test_a_geotag_shared_by_hundreds_gives_no_tight_radius():
    assert places_of((9, HERE), (8, HERE), sharing=300)[0].radius_m >= 1000


def test_photos_without_a_position_do_not_vote():
    assert places_of((9, None)) == []
    assert places_of((9, None), (-4, HERE))[0].confidence < 0.05


def test_a_rival_place_whose_edges_match_too_lowers_the_confidence():
    votes = (4, north(0)), (1, north(400))
    assert places_of(*votes, blocks=[0, 9])[0].confidence < places_of(*votes)[0].confidence - 0.05


def test_appearance_alone_is_never_confident():
    assert places_of(*[(-0.8, north(metres)) for metres in range(40)])[0].confidence <= 0.7


@pytest.mark.parametrize(("places", "is_likely"), [(3, False), (25, True)])
def test_a_doubtful_match_counts_only_where_many_places_were_compared(places, is_likely):
    assert (places_of((0.2, north(0)), places=places)[0].confidence >= CONFIDENCE.likely) == is_likely
