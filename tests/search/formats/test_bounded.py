import random
import struct
import time
import tracemalloc
from contextlib import suppress
from io import BytesIO

import pytest
from PIL import Image

from benchmarks.fuzz_parsers import EXAMPLES, XMP, parser_named, swell
from search.common.errors import UnreadableInput
from search.formats.bounded import checked_xml, load_json
from search.formats.decode import decode
from search.formats.markup import html_to_text
from search.formats.tracks import read_track
from tests.trips import WALK, gpx, north


@pytest.mark.parametrize("name", ["xmp", "tagging", "json", "request", "track", "html", "box", "bounds", "offset"])
def test_deep_or_large_input_is_read_or_refused_quickly(name, tmp_path):
    parse, chance = parser_named(name, tmp_path), random.Random(6)
    for _ in range(40):
        data, start = swell(chance.choice(EXAMPLES[name]), chance, 200_000), time.thread_time()
        with suppress(UnreadableInput):
            parse(data)
        assert time.thread_time() - start < 2, data[:200]


@pytest.mark.parametrize(("read", "opening", "closing"), [(load_json, b"[", b"]"), (checked_xml, b"<a>", b"</a>")])
def test_nesting_is_taken_up_to_the_stated_depth(read, opening, closing):
    assert read(opening * 64 + b"1" + closing * 64)
    for depth in (65, 900, 40_000):
        with pytest.raises(UnreadableInput, match="nested more than 64"):
            read(opening * depth + b"1" + closing * depth)


@pytest.mark.parametrize(
    ("inside", "cause"),
    [
        (lambda: b"<a>" * 300_000 + b"</a>" * 300_000, "nested"),
        (lambda: b"".join(b"<a%d/>" % number for number in range(20_000)), "different names"),
        (lambda: b"<a " + b'b="" ' * 500_000 + b"/>", "too many attributes"),
        (lambda: b'<a xmlns="' + b"u" * 2000 + b'"/>', "namespace"),
        (lambda: b"<?a?>" * 4_100_000, "4,000,000 tags"),
    ],
)
def test_a_track_built_to_exhaust_the_server_is_refused_with_its_cause(inside, cause):
    with pytest.raises(UnreadableInput, match=cause):
        read_track(BytesIO(WALK.replace(b"<trkseg>", b"<extensions>" + inside() + b"</extensions><trkseg>")))


def test_a_long_track_is_read_in_less_memory_than_its_file_takes():
    data = gpx((second, north(second)) for second in range(10_000)).replace(b"<time>", b" " * 1500 + b"<time>")
    tracemalloc.start()
    try:
        assert len(read_track(BytesIO(data))) == 10_000
        assert tracemalloc.get_traced_memory()[1] < len(data)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "body", ["[" * 100_000, '{"title":' + "[" * 900 + "]" * 900 + "}", "[" + "1," * 600_000 + "1]"], ids=len
)
def test_the_api_refuses_deep_or_endless_json(visitor, body):
    response = visitor.post("/api/v1/albums/", body, content_type="application/json")
    assert (response.status_code, "more than" in response.json()["detail"]) == (400, True)


def test_unfinished_tags_are_text_and_cost_no_time():
    start = time.thread_time()
    assert html_to_text("<b>Hall</b> &amp; x<y" + " <a" * 6000).startswith("Hall & x<y <a")
    assert time.thread_time() - start < 0.5


def saved(kind, xmp):
    Image.new("RGB", (48, 32)).save(file := BytesIO(), kind, xmp=xmp)
    return file.getvalue()


def test_deep_xmp_inside_a_photo_costs_only_its_words():
    decoded = decode(saved("WEBP", XMP.replace(b"Hall", b"<a>" * 3000 + b"</a>" * 3000)))
    assert (decoded.width, decoded.metadata.title) == (48, "")


@pytest.mark.parametrize("kind", ["HEIF", "AVIF"])
@pytest.mark.parametrize("box", [b"meta\0\0\0\0", b"moov"])
def test_a_photo_of_boxes_within_boxes_is_refused(kind, box):
    photo = saved(kind, XMP)
    (start,) = struct.unpack_from(">I", photo)
    nest = b"".join(struct.pack(">I", (4 + len(box)) * depth) + box for depth in range(100_000, 0, -1))
    with pytest.raises(UnreadableInput, match="damaged"):
        decode(photo[:start] + nest + photo[start:])
