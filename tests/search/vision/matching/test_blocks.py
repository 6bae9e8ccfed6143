import cv2
import numpy as np
import pytest

from search.engine.describing import describe
from search.formats.decode import decode
from search.vision.matching.blocks import BLOCK_CELLS, DIRECTIONS, REACH_CELLS, Edges, _seek, match_blocks, to_grey
from search.vision.matching.ransac import project
from search.vision.parameters import CHANCE

WARP = np.array([[0.7, 0.1, 60], [-0.03, 0.8, 50], [0.0003, 0, 1]])
IN_SIDES = np.diag([1 / 640, 1 / 640, 1]) @ WARP @ np.diag([640, 640, 1])


@pytest.fixture
def pixels(town, collection):
    return decode((town / "queries" / "query-2.jpg").read_bytes()).pixels


def test_seeking_agrees_with_opencv(rng):
    photo = rng.normal(size=(40, 45, DIRECTIONS)).astype(np.float32)
    query = photo[7:27, 12:37] + rng.normal(size=(20, 25, DIRECTIONS)).astype(np.float32)
    span = BLOCK_CELLS + 2 * REACH_CELLS

    shifts, peaks = _seek(
        query.transpose(2, 0, 1).copy(), photo.transpose(2, 0, 1).copy(), np.array([[0, 0], [12, 17]])
    )

    plain = cv2.matchTemplate(photo[12:, 17:][:span, :span], query[12:, 17:].copy(), cv2.TM_CCORR_NORMED)
    assert shifts.tolist() == [[7 - REACH_CELLS, 12 - REACH_CELLS]] * 2
    assert peaks[1, 0] == pytest.approx(plain.max(), abs=0.002)
    assert (peaks[:, 1] < 0.4).all()


def test_blocks_are_found_from_a_rough_alignment_although_light_and_dark_have_swapped(pixels):
    warped = cv2.warpPerspective(pixels, WARP, (640, 480), borderMode=cv2.BORDER_REPLICATE)
    rough = IN_SIDES + 0.02 * np.eye(3, k=2)

    found = match_blocks(
        Edges.of(describe(pixels), to_grey(pixels)), describe(warped), 80 - to_grey(warped) // 4, rough
    )

    assert found.strength > 8 * CHANCE.blocks
    assert np.median(np.linalg.norm(project(IN_SIDES, found.here) - found.there, axis=1)) < 0.004


@pytest.mark.parametrize("homography", [np.eye(3), np.zeros((3, 3)), np.diag([50.0, 50, 1])])
def test_other_pixels_give_no_more_than_chance_however_they_are_aligned(rng, pixels, homography):
    photo, grey = describe(pixels), to_grey(pixels)
    other = cv2.resize(rng.integers(0, 256, (120, 160), np.uint8), (640, 480))
    assert match_blocks(Edges.of(photo, grey), photo, other, homography).strength < CHANCE.blocks
