"""A painted wall, or a wall and the ground, photographed from known places."""

import cv2
import numpy as np
import pytest

from search.formats.decode import decode
from search.vision.filling.fills import FillOutcome, candidates, fill_holes, paste
from search.vision.turns import Turn

HEIGHT, WIDTH = 300, 400
PERSON = np.s_[110:200, 180:215]


def wall(seed):
    rng = np.random.default_rng(seed)
    scales = [
        cv2.resize(rng.normal(0, 22, (side * 3, side * 4, 3)), (WIDTH, HEIGHT), None, 0, 0, 2) for side in (6, 25)
    ]
    return (128 + sum(scales)).clip(0, 255).astype(np.uint8)


SCENE = wall(0)


def photograph(seed, scene=SCENE, *, stranger=None):
    """From another place, with another exposure and colour cast."""
    rng, scene = np.random.default_rng(seed), scene.copy()
    if stranger:
        scene[stranger] = (20, 20, 230)
    corners = np.float32([[0, 0], [WIDTH, 0], [WIDTH, HEIGHT], [0, HEIGHT]])
    moved = cv2.getPerspectiveTransform(corners, corners + np.float32(rng.uniform(-25, 25, (4, 2))))
    pixels = cv2.warpPerspective(scene, moved, (WIDTH, HEIGHT), flags=cv2.INTER_CUBIC)
    return (pixels * rng.uniform(0.65, 1, 3) + rng.normal(10, 1.5, pixels.shape)).clip(0, 255).astype(np.uint8)


def with_a_passer_by(scene, part):
    """In fine stripes, which no copy keeps exactly."""
    spoilt = scene.copy()
    spoilt[part] = np.where(np.indices(scene.shape)[0] % 4 < 2, 250, 150)[part]
    return spoilt


def mend(sources, *parts, scene=SCENE, turn=None):
    painted = np.zeros(scene.shape[:2], bool)
    for part in parts or [PERSON]:
        painted[part] = True
    spoilt = with_a_passer_by(scene, painted)
    fillings = fill_holes(spoilt, painted, dict(enumerate(sources)), turn)
    pictures = [paste(spoilt, painted, patches, spoilt.shape) for patches in candidates(fillings)]
    for picture in pictures:
        np.testing.assert_array_equal(picture[~painted], scene[~painted])
    return fillings, pictures


def error(picture, part=PERSON, scene=SCENE):
    return np.sqrt(np.mean((picture[part].astype(float) - scene[part]) ** 2))


@pytest.mark.parametrize("seed", range(3))
def test_a_hole_gets_the_true_pixels_in_the_photos_own_colours(seed):
    _, [picture] = mend([photograph(seed)])
    assert error(picture) < 4


def test_a_small_photo_is_filled_from_a_much_larger_one():
    _, [picture] = mend([cv2.resize(photograph(1), None, fx=4.5, fy=4.5, interpolation=cv2.INTER_CUBIC)])
    assert error(picture) < 4


def test_separate_holes_are_each_filled_and_listed_from_left_to_right():
    right, left = np.s_[40:90, 300:330], np.s_[180:260, 60:90]
    fillings, [picture] = mend([photograph(1)], right, left)
    np.testing.assert_allclose(
        [each.hole.box for each in fillings], [[0.15, 0.6, 0.225, 0.867], [0.75, 0.133, 0.825, 0.3]], atol=0.01
    )
    assert max(error(picture, right), error(picture, left)) < 4


def test_a_hole_at_the_photos_edge_is_filled():
    crop, part = SCENE[40:-40, 40:-40], np.s_[150:, :40]
    _, [picture] = mend([photograph(1)], part, scene=crop)
    assert error(picture, part, crop) < 6


@pytest.mark.parametrize("clear_views", [0, 1])
def test_the_first_candidate_drops_the_sources_own_passers_by(clear_views):
    strangers = [np.s_[115:145, 185:210], np.s_[165:195, 185:210], *[None] * clear_views]
    [filling], pictures = mend([photograph(seed, stranger=stranger) for seed, stranger in enumerate(strangers)])
    assert error(pictures[0]) < 6
    assert filling.patches[0].sources == ({2} if clear_views else {0, 1})
    assert [error(picture) > 30 for picture in pictures[1:]] == [True, True]


def test_the_sharpest_source_is_outvoted_where_it_has_a_passer_by():
    softer = [cv2.GaussianBlur(photograph(seed), (0, 0), 1.2) for seed in (1, 2)]
    _, pictures = mend([photograph(0, stranger=np.s_[125:185, 188:208]), *softer])
    assert error(pictures[0]) < 12 < 30 < error(pictures[1])


def test_somebody_who_is_at_the_same_spot_in_most_sources_is_not_voted_in():
    companion = np.s_[125:185, 188:208]
    _, pictures = mend([photograph(0, stranger=companion), photograph(1, stranger=companion), photograph(2)])
    assert error(pictures[0]) < 6 < 30 < error(pictures[-1])


@pytest.mark.parametrize("brush_px", [32, 51])
def test_a_real_walker_is_filled_from_the_photos_that_lack_them(shared_data, brush_px):
    street = {number: decode((shared_data / f"lund/0{number}.jpg").read_bytes()).pixels for number in range(3, 8)}
    photo = street.pop(5)
    painted = cv2.line(np.zeros(photo.shape[:2], np.uint8), (445, 402), (445, 438), 1, brush_px) > 0
    [filling] = fill_holes(photo, painted, street)
    assert filling.patches[0].sources <= {6, 7}  # the walker is at that spot in 3 and 4


def test_somebody_beside_the_hole_in_a_source_does_not_tint_the_fill():
    _, [picture] = mend([photograph(1, stranger=np.s_[140:165, 216:236])])
    assert error(picture) < 6


def test_sources_that_agree_give_one_candidate():
    _, pictures = mend([photograph(seed) for seed in range(3)])
    assert len(pictures) == 1


def test_a_hole_across_the_wall_and_the_ground_takes_each_from_its_own_plane():
    y, x = np.indices((HEIGHT, WIDTH), np.float32)
    from_the_side = cv2.remap(SCENE, x + 12 + 0.7 * np.maximum(y - 155, 0), y, cv2.INTER_CUBIC)
    _, [picture] = mend([from_the_side])
    on_the_wall, on_the_ground = np.s_[110:140, 180:215], np.s_[180:200, 180:215]
    assert error(picture, on_the_wall) < 8
    assert error(picture, on_the_ground) < 16  # the wall's plane is out by about 30 there


def test_two_views_that_each_see_part_of_a_hole_fill_it_together():
    [filling], [picture] = mend([SCENE[:170].copy(), SCENE[140:].copy()])
    assert filling.patches[0].sources == {0, 1}
    assert error(picture) < 6


@pytest.mark.parametrize(
    ("turn", "undo"), [(Turn.LEFT, lambda pixels: np.rot90(pixels, -1)), (Turn.MIRRORED, np.fliplr)]
)
def test_a_turned_photo_is_filled_as_it_lies(turn, undo):
    turned = np.ascontiguousarray(undo(SCENE))
    _, [picture] = mend([photograph(1)], scene=turned, turn=turn)
    assert error(picture, scene=turned) < 5


def rebuilt():
    scene = SCENE.copy()
    scene[70:240, 140:255] = wall(5)[70:240, 140:255]
    return photograph(1, scene)


def copy_with_the_passer_by():
    """Smaller, and compressed."""
    smaller = cv2.resize(with_a_passer_by(SCENE, PERSON), None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA)
    return cv2.imdecode(cv2.imencode(".jpg", smaller, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], cv2.IMREAD_COLOR)


@pytest.mark.parametrize(
    ("source", "outcome"),
    [
        (lambda: wall(9), FillOutcome.NO_PHOTOS),
        (lambda: np.zeros((3, 5, 3), np.uint8), FillOutcome.NO_PHOTOS),
        (lambda: SCENE[:160].copy(), FillOutcome.NOT_COVERED),
        (rebuilt, FillOutcome.NOT_ALIGNED),
        (copy_with_the_passer_by, FillOutcome.NO_DIFFERENT),
    ],
)
def test_nothing_is_invented_where_no_source_will_do(source, outcome):
    [filling], pictures = mend([source()])
    assert (filling.outcome, pictures) == (outcome, [])


def test_copies_of_the_photo_do_not_outvote_another_view():
    [filling], [picture] = mend([copy_with_the_passer_by(), copy_with_the_passer_by(), photograph(1)])
    assert filling.patches[0].sources == {2}
    assert error(picture) < 4


def test_a_hole_that_cannot_be_filled_stays_while_another_is_filled():
    seen, unseen = np.s_[60:120, 60:90], np.s_[60:120, 330:360]
    fillings, [picture] = mend([SCENE[:, :250].copy()], seen, unseen)
    assert [each.outcome for each in fillings] == [FillOutcome.FILLED, FillOutcome.NOT_COVERED]
    assert error(picture, seen) < 4
    assert (picture[unseen] == with_a_passer_by(SCENE, unseen)[unseen]).all()
