import struct
from io import BytesIO

import numpy as np
import pytest
import tifffile
from PIL import Image

from search.common.errors import UnreadableInput
from search.formats.decode import decode

RGB = np.random.default_rng(1).integers(0, 256, (24, 32, 3), dtype=np.uint8)
RGB[0, 0] = 255
GREY, DEEP = RGB[..., 0], RGB.astype(np.uint16) * 257
SOLID = np.full((24, 32, 1), 65535, np.uint16)


def tiff(samples, **options):
    tifffile.imwrite(saved := BytesIO(), samples, **{"photometric": "rgb" if samples.ndim == 3 else 1} | options)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("samples", "options", "expected"),
    [
        (65535 - DEEP[..., 0], {"photometric": "miniswhite"}, GREY),
        (4095 - (DEEP[..., 0] >> 4), {"photometric": "miniswhite"}, GREY),
        (DEEP[..., 0] >> 4, {}, GREY),
        (DEEP >> 2, {"byteorder": ">"}, RGB),
        (DEEP, {"compression": "lzw", "predictor": True, "tile": (16, 16)}, RGB),
        (DEEP, {"bigtiff": True}, RGB),
        (np.moveaxis(DEEP, 2, 0), {"planarconfig": "separate"}, RGB),
        (np.dstack([DEEP, SOLID // 9]), {"extrasamples": ["unspecified"]}, RGB),
        (np.dstack([DEEP[..., 0], SOLID]), {"photometric": 1, "extrasamples": ["unassalpha"]}, GREY),
        (np.dstack([DEEP, SOLID * 0]), {"extrasamples": ["unassalpha"]}, np.full_like(RGB, 255)),
        (np.dstack([65535 - DEEP, SOLID * 0]), {"photometric": "separated"}, RGB),
        (DEEP.astype(np.uint32) * 65537, {}, RGB),
        *(((RGB / 255).astype(kind), {}, RGB) for kind in ("f2", "f4", "f8")),
        (DEEP, {"extratags": [(274, "H", 1, 6)]}, np.rot90(RGB, -1)),
    ],
)
def test_a_deep_scan_looks_like_its_eight_bit_twin(samples, options, expected):
    pixels = decode(tiff(samples, **options)).pixels
    np.testing.assert_allclose(pixels, np.broadcast_to(np.atleast_3d(expected), pixels.shape), atol=1)


def test_twelve_bits_in_a_png_are_not_black():
    Image.fromarray(DEEP[..., 0] >> 4).save(saved := BytesIO(), "PNG")
    np.testing.assert_array_equal(decode(saved.getvalue()).pixels[..., 0], GREY)


def test_sixteen_bit_lab_keeps_its_colour():
    red = np.tile(np.int32([54.3 * 655.35, 80.8 * 256, 69.9 * 256]).astype(np.uint16), (9, 9, 1))
    np.testing.assert_allclose(decode(tiff(red, photometric="cielab")).pixels[4, 4], (255, 0, 0), atol=20)


def test_a_deep_scan_keeps_its_caption():
    iptc = b"\x1c\x02\x05\x00\x07Harbour"
    said = decode(tiff(DEEP, extratags=[(33723, 7, len(iptc), iptc), (315, "s", 0, "Anna")], metadata=None)).metadata
    assert (said.title, said.author) == ("Harbour", "Anna")


def with_tag(data, tag, old, new):
    return data.replace(struct.pack("<HHII", tag, *old), struct.pack("<HHII", tag, *new), 1)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (with_tag(tiff(DEEP), 259, (3, 1, 1), (3, 1, 34712)), r"compression \(JPEG2000\)"),
        (with_tag(tiff(DEEP), 262, (3, 1, 2), (3, 1, 32845)), r"colour space \(LOGLUV\)"),
        (with_tag(tiff(DEEP), 256, (4, 1, 32), (4, 1, 10**8)), "the limit for TIFF is 120 megapixels"),
        (tiff(DEEP)[:2000], "cut off or damaged"),
        (tiff(DEEP, compression="lzw")[:400] + bytes(range(256)) * 30, "cut off or damaged"),
    ],
    ids=range(5),
)
def test_a_scan_that_cannot_be_decoded_is_told_why(data, cause):
    with pytest.raises(UnreadableInput, match=cause):
        decode(data)
