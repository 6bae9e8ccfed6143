import os
import struct
import zlib
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

from search.common.errors import UnreadableInput
from search.common.geometry import Box
from search.formats.boxes import parse_box
from search.formats.decode import MAX_BYTES, decode, encode_jpeg, read_photo_bytes

FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"]
RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)


def saved(image, kind="PNG", *, orientation=1, **options):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = BytesIO()
    image.save(data, kind, exif=exif.tobytes(), **options)
    return data.getvalue()


def quarters(width=96, height=64):
    return Image.fromarray(np.uint8([[RED, GREEN], [BLUE, WHITE]])).resize((width, height), Image.Resampling.NEAREST)


def noise(width=96, height=64):
    return Image.fromarray(np.random.default_rng(1).integers(0, 256, (height, width, 3), dtype=np.uint8))


def corners(pixels):
    return np.asarray(pixels)[[4, 4, -4, -4], [4, -4, 4, -4]].astype(int)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(
    ("orientation", "size", "expected"),
    [
        (1, (96, 64), [RED, GREEN, BLUE, WHITE]),
        (2, (96, 64), [GREEN, RED, WHITE, BLUE]),
        (6, (64, 96), [BLUE, RED, WHITE, GREEN]),
        (8, (64, 96), [GREEN, WHITE, RED, BLUE]),
    ],
)
def test_every_format_is_turned_upright_once(kind, orientation, size, expected):
    decoded = decode(saved(quarters(), kind, orientation=orientation))
    assert (decoded.width, decoded.height) == size == decoded.pixels.shape[1::-1]
    np.testing.assert_allclose(corners(decoded.pixels), expected, atol=20)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_box_is_measured_on_the_upright_photo(orientation):
    data = saved(noise(), orientation=orientation)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(BytesIO(data))))
    np.testing.assert_array_equal(decode(data, box=Box(3, 10, 40, 31)).pixels, upright[10:31, 3:40])


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_nothing_outside_a_box_bleeds_into_a_reduced_picture(kind):
    picture = Image.new("L", (800, 800), 255)
    picture.paste(0, (96, 96, 704, 704))
    pixels = decode(saved(picture, kind), max_side=100, box=Box(95.5, 95.5, 704.5, 704.5)).pixels
    assert pixels.max() == 0


def test_a_small_box_keeps_the_detail_of_a_large_photo():
    assert decode(saved(quarters(4000, 3000), "JPEG"), box=Box(100, 100, 700, 500)).pixels.shape == (400, 600, 3)


def test_a_box_partly_outside_is_clipped():
    decoded = decode(saved(noise()), box=Box(-20, 50, 30, 900))
    assert decoded.region == (0, 50, 30, 64)
    np.testing.assert_array_equal(decoded.pixels, np.asarray(noise())[50:, :30])


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        (Box(5, 5, 5, 20), "empty"),
        (Box(30, 30, 10, 10), "reversed"),
        (Box(96, 0, 200, 50), "outside the photo, which is 96 × 64"),
        (Box(0, 0, float("nan"), 10), "finite"),
        (Box(0.1, 0.1, 0.9, 0.9), "fractions"),
    ],
)
def test_a_useless_box_is_refused_with_its_cause(box, cause):
    with pytest.raises(UnreadableInput, match=cause):
        decode(saved(noise()), box=box)


@pytest.mark.parametrize("text", ["1,2,30.5,40", " [1, 2, 30.5, 40] ", "1 2 30.5 40", "1;2;30.5;40"])
def test_a_box_may_be_typed_in_several_ways(text):
    assert parse_box(text) == (1, 2, 30.5, 40)


@pytest.mark.parametrize("text", ["", "1,2,3", "1,2,3,4,5", "a,b,c,d", "0,0,inf,5", "9,9,1,1"])
def test_text_that_is_no_box_is_refused(text):
    with pytest.raises(UnreadableInput, match="box"):
        parse_box(text)


@pytest.mark.parametrize(
    ("size", "shape"),
    [((640, 480), (480, 640)), ((4032, 3024), (756, 1008)), ((1500, 1000), (683, 1024)), ((9000, 2), (1, 1024))],
)
def test_a_jpeg_is_reduced_to_about_the_preview_size_and_never_enlarged(size, shape):
    decoded = decode(saved(quarters(*size), "JPEG"))
    assert decoded.pixels.shape == (*shape, 3)
    assert (decoded.width, decoded.height) == size


@pytest.mark.parametrize(
    ("image", "kind", "colour"),
    [
        (Image.new("I;16", (9, 9), 0x8000), "PNG", (128, 128, 128)),
        (Image.new("I;16B", (9, 9), 0x4040), "TIFF", (64, 64, 64)),
        (Image.new("F", (9, 9), 0.5), "TIFF", (127, 127, 127)),
        (Image.new("1", (9, 9), 1), "TIFF", WHITE),
        (Image.new("CMYK", (9, 9), (0, 255, 255, 0)), "JPEG", RED),
        (Image.new("RGBA", (9, 9), (0, 0, 0, 0)), "PNG", WHITE),
        (Image.new("LA", (9, 9), (0, 128)), "PNG", (127, 127, 127)),
        (Image.new("RGB", (9, 9), BLUE).quantize(), "PNG", BLUE),
        (Image.new("RGB", (9, 9), WHITE).convert("LAB"), "TIFF", WHITE),
    ],
)
def test_colours_look_as_they_do_in_a_viewer(image, kind, colour):
    np.testing.assert_allclose(decode(saved(image, kind), max_side=4).pixels[2, 2], colour, atol=2)


def test_a_wide_colour_profile_is_applied():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    renamed = swapped.replace("sRGB".encode("utf-16-be"), "Wide".encode("utf-16-be"))
    pixels = decode(saved(Image.new("RGB", (9, 9), RED), icc_profile=renamed)).pixels
    np.testing.assert_allclose(pixels[0, 0], BLUE, atol=3)


def test_a_jpeg_with_several_pictures_gives_its_first():
    data = saved(quarters(), "MPO", save_all=True, append_images=[noise()])
    np.testing.assert_allclose(corners(decode(data).pixels), [RED, GREEN, BLUE, WHITE], atol=20)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_cut_off_file_is_refused(kind):
    data = saved(noise(), kind)
    with pytest.raises(UnreadableInput, match=r"cut off|damaged"):
        decode(data[: len(data) * 2 // 3])


def test_a_jpeg_that_lacks_only_its_end_mark_is_read():
    data = saved(noise(), "JPEG")
    np.testing.assert_array_equal(decode(data[:-2]).pixels, decode(data).pixels)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"\0\0\0\x18ftypmp42" + bytes(99), "not a JPEG"), (b"%!PS-Adobe-3.0 EPSF-3.0", "not a JPEG")],
)
def test_what_is_no_photo_is_refused(data, cause):
    with pytest.raises(UnreadableInput, match=cause):
        decode(data)


def test_a_jpeg_with_too_many_pixels_is_refused_from_its_header():
    data = saved(noise(), "JPEG").replace(struct.pack(">HH", 64, 96), struct.pack(">HH", 20_000, 40_000), 1)
    with pytest.raises(UnreadableInput, match="40000 × 20000 pixels; the limit for JPEG is 300 megapixels"):
        decode(data)


def test_a_progressive_jpeg_has_the_lower_limit():
    data = saved(noise(), "JPEG", progressive=True)
    with pytest.raises(UnreadableInput, match="the limit for progressive JPEG is 120 megapixels"):
        decode(data.replace(struct.pack(">HH", 64, 96), struct.pack(">HH", 10_000, 20_000), 1))


def test_a_png_with_too_many_pixels_is_refused_from_its_header():
    data = saved(noise())
    header = b"IHDR" + struct.pack(">II", 12_000, 12_000) + data[24:29]
    with pytest.raises(UnreadableInput, match="the limit for PNG is 120 megapixels"):
        decode(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


def test_a_220_megapixel_panorama_is_decoded_at_reduced_size():
    decoded = decode(saved(Image.new("L", (44_000, 5_000), 90), "JPEG"))
    assert (decoded.width, decoded.pixels.shape) == (44_000, (116, 1024, 3))


def test_an_oversize_file_is_refused(tmp_path):
    (tmp_path / "a.jpg").touch()
    os.truncate(tmp_path / "a.jpg", MAX_BYTES + 1)
    with pytest.raises(UnreadableInput, match="the limit is 250 MB"):
        read_photo_bytes(tmp_path / "a.jpg")


@pytest.mark.parametrize(("name", "cause"), [("gone.jpg", "No such file"), ("pipe.jpg", "ordinary")])
def test_a_path_that_is_no_photo_is_refused(tmp_path, name, cause):
    os.mkfifo(tmp_path / "pipe.jpg")
    with pytest.raises(UnreadableInput, match=cause):
        read_photo_bytes(tmp_path / name)


def test_an_encoded_jpeg_is_reduced_and_carries_no_exif():
    image = Image.open(BytesIO(encode_jpeg(np.asarray(quarters()), max_side=48)))
    assert (image.size, dict(image.getexif())) == ((48, 32), {})


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damage_gives_pixels_or_a_clear_error(kind):
    whole = saved(quarters(32, 24), kind, orientation=6)

    @settings(derandomize=True, deadline=None, max_examples=40)
    @given(st.dictionaries(st.integers(0, len(whole) - 1), st.integers(0, 255), max_size=4))
    def check(changes):
        try:
            pixels = decode(bytes(changes.get(place, byte) for place, byte in enumerate(whole))).pixels
        except UnreadableInput:
            return
        assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3)

    check()
