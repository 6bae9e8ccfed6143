import hashlib

import numpy as np
import pytest

from search.vision.features.codes import SHIPPED, pack_signs, rotation, unpack_signs
from search.vision.features.description import Description


@pytest.fixture
def description(rng, random_codes, random_frames):
    return Description(
        extent=(1.0, 0.75),
        frames=random_frames(7),
        sift=random_codes(7),
        model="dinov2-small",
        vector=rng.normal(0, 0.05, 384).astype(np.float32),
        grid=(3, 4),
        patches=random_codes(12, 8),
    )


def test_a_description_survives_storage(description):
    read = Description.from_bytes(description.to_bytes())

    assert (read.extent, read.model, read.grid) == ((1.0, 0.75), "dinov2-small", (3, 4))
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
