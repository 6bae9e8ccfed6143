import hashlib
from dataclasses import replace

import numpy as np
import pytest

from search.engine.describing import describe
from search.engine.weights import fetch_weights
from search.vision.features.codes import SHIPPED, pack_signs, rotation, unpack_signs
from search.vision.features.description import Description
from search.vision.features.scenery import CERTAIN, NO_WEIGHT
from search.vision.matching.keypoints import match_scenery
from tests.search.first_format import in_first_format


@pytest.fixture
def description(rng, random_codes, random_frames):
    """The upper two of its three rows are sky."""
    return Description(
        extent=(1.0, 0.75),
        frames=random_frames(7),
        sift=random_codes(7),
        model="dinov2-small",
        vector=rng.normal(0, 0.05, 384).astype(np.float32),
        grid=(3, 4),
        patches=random_codes(12, 8),
        stored_chances=np.repeat(np.uint8([0, NO_WEIGHT, CERTAIN]), 4).reshape(3, 4),
    )


def test_scenery_survives_storage_and_the_rest_takes_no_room(description, random_frames, random_codes):
    description = replace(description, frames=random_frames(300), sift=random_codes(300))
    data, lower_half = description.to_bytes(), description.frames[:, 1] > 0.375
    read = Description.from_bytes(data)

    assert (read.extent, read.model, read.grid) == ((1.0, 0.75), "dinov2-small", (3, 4))
    np.testing.assert_array_equal(read.sift, description.sift[lower_half])
    np.testing.assert_allclose(read.frames[:, :2], description.frames[lower_half, :2], atol=1.3e-4)
    np.testing.assert_allclose(read.frames[:, 2], description.frames[lower_half, 2], rtol=0.017)
    np.testing.assert_array_equal(read.patches[8:], description.patches[8:])
    np.testing.assert_allclose(read.vector, description.vector, atol=1e-4)
    assert read.scenery.patch_weights.tolist() == [0] * 8 + [1] * 4
    assert len(data) == 48 + 12 + 36 * lower_half.sum() + 64 * 4 + 2 * 384


def test_a_real_photo_weighs_its_scenery_as_before_once_stored(facade):
    if not fetch_weights().ready:
        pytest.skip("the model's weights cannot be fetched")
    fresh = describe(facade)
    read = Description.from_bytes(fresh.to_bytes())

    assert 0 < len(read.scenery.patch_ids) < len(read.patches)
    np.testing.assert_array_equal(read.scenery.patch_weights, fresh.scenery.patch_weights)
    weights = fresh.scenery.keypoint_weights[fresh.scenery.keypoint_ids]
    np.testing.assert_allclose(read.scenery.keypoint_weights, weights, atol=0.01)


def test_a_photo_with_no_scenery_still_matches_its_copy(description, random_frames, random_codes):
    sky = replace(
        description,
        frames=random_frames(300),
        sift=random_codes(300),
        vector=description.vector / np.linalg.norm(description.vector),
        stored_chances=np.zeros((3, 4), np.uint8),
    )
    assert match_scenery(sky, Description.from_bytes(sky.to_bytes())).inliers.sum() == 300


@pytest.mark.parametrize("count", [0, 300])
def test_without_a_model_every_keypoint_is_stored(features, random_frames, random_codes, count):
    description = features(random_frames(count), random_codes(count))
    np.testing.assert_array_equal(Description.from_bytes(description.to_bytes()).sift, description.sift)


@pytest.mark.parametrize("checksum", [True, False])
def test_the_first_format_opens_whole(description, checksum):
    read = Description.from_bytes(in_first_format(description, checksum=checksum))

    np.testing.assert_array_equal(read.sift, description.sift)
    np.testing.assert_array_equal(read.patches, description.patches)
    np.testing.assert_allclose(read.frames, description.frames, atol=3e-4)
    np.testing.assert_allclose(read.vector, description.vector, atol=1e-4)


def test_a_later_format_is_refused_by_name(description):
    with pytest.raises(ValueError, match="format 9"):
        Description.from_bytes(b"\x09" + description.to_bytes()[1:])


def test_any_wrong_byte_is_noticed(description):
    data = description.to_bytes()
    for at in range(len(data)):
        with pytest.raises(ValueError):  # noqa: PT011
            Description.from_bytes(data[:at] + bytes([data[at] ^ 0x80]) + data[at + 1 :])


def test_any_lost_end_is_noticed(description):
    data = description.to_bytes()
    for end in range(len(data)):
        with pytest.raises(ValueError, match="damaged"):
            Description.from_bytes(data[:end])


def test_each_patch_holds_its_own_centre(description):
    assert description.patch_under(description.patch_centres()).tolist() == list(range(12))


@pytest.mark.parametrize("count", [0, 5])
def test_signs_survive_packing(random_codes, count):
    codes = random_codes(count, 8)
    np.testing.assert_array_equal(pack_signs(unpack_signs(codes)), codes)


def test_the_projections_that_stored_codes_depend_on_have_not_changed():
    files = b"".join(path.read_bytes() for path in sorted(SHIPPED.glob("*.npz")))
    assert hashlib.sha256(files).hexdigest()[:16] == "d66e6a6ff21baf72"
    np.testing.assert_allclose(rotation(96, 256)[[0, 95], [0, 255]], [0.207607, -0.081688], atol=1e-5)
