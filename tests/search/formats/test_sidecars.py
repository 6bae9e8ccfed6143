import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search.common.geometry import Position
from search.formats.metadata import Metadata
from search.formats.sidecars import read_sidecars
from search.formats.timing import Timing

XMP = """<?xml version="1.0"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:exif="http://ns.adobe.com/exif/1.0/"
    xmlns:cc="http://creativecommons.org/ns#" exif:GPSLatitude="43,30N" exif:GPSImgDirection="905/10">
  <dc:relation><rdf:Description dc:title="Another photo"/></dc:relation>
  <exif:GPSLongitude>79,15W</exif:GPSLongitude>
  <exif:DateTimeOriginal>2024-03-25T14:05Z</exif:DateTimeOriginal>
  <dc:title><rdf:Alt><rdf:li xml:lang="de">Turm</rdf:li><rdf:li xml:lang="x-default">Tour</rdf:li></rdf:Alt></dc:title>
  <dc:subject><rdf:Bag><rdf:li>café</rdf:li><rdf:li>night</rdf:li><rdf:li>café</rdf:li></rdf:Bag></dc:subject>
  <dc:creator><rdf:Seq><rdf:li>A</rdf:li><rdf:li>B</rdf:li></rdf:Seq></dc:creator>
  <cc:license rdf:resource="https://creativecommons.org/licenses/by/4.0/"/>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def read_json(folder, record):
    (folder / "a.json").write_text(json.dumps(record))
    return read_sidecars([folder / "a.json"], on_problem=pytest.fail)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_xmp_is_read_from_attributes_and_elements(tmp_path, encoding):
    (tmp_path / "a.xmp").write_text(XMP, encoding=encoding)
    assert read_sidecars([tmp_path / "a.xmp"]) == Metadata(
        position=Position(43.5, -79.25),
        position_source="file",
        heading=90.5,
        taken=datetime(2024, 3, 25, 14, 5, tzinfo=UTC),
        timing=Timing(reading=datetime(2024, 3, 25, 14, 5, tzinfo=UTC)),
        title="Tour",
        tags=("café", "night"),
        author="A, B",
        licence="https://creativecommons.org/licenses/by/4.0/",
    )


def test_takeouts_zero_position_gives_way_to_the_next(tmp_path):
    record = {
        "title": "a.jpg",
        "photoTakenTime": {"timestamp": "1696573800"},
        "geoData": {"latitude": 0, "longitude": 0},
    }
    taken = datetime(2023, 10, 6, 6, 30, tzinfo=UTC)
    assert read_json(tmp_path, record) == Metadata(taken=taken, timing=Timing(utc=taken))
    assert read_json(tmp_path, record | {"geoDataExif": {"latitude": 51.4779, "longitude": 0}}).position == (51.4779, 0)


@pytest.mark.parametrize("wrap", [lambda place: place, lambda place: [place]])
def test_flickr_positions_are_millionths_of_a_degree(tmp_path, wrap):
    record = {
        "name": "IMG_0042",
        "description": "<b>Pisa</b> &amp; tower",
        "geo": wrap({"latitude": "43722273", "longitude": "-12"}),
        "tags": [{"tag": "pisa"}],
    }
    metadata = read_json(tmp_path, record)
    assert (metadata.position, metadata.title, metadata.tags) == ((43.722273, -0.000012), "Pisa & tower", ("pisa",))


def test_another_programs_json_is_passed_over(tmp_path):
    assert read_json(tmp_path, {"name": "labels", "description": "boxes"}) == Metadata()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.json", '{"geoData": ', "not valid JSON"),
        ("b.xmp", "<x>", "not valid XMP"),
        ("b.xmp", '<!DOCTYPE x [<!ENTITY a "b">]><x>&a;</x>', "not valid XMP"),
        ("b.xmp", "", "empty"),
    ],
)
def test_a_broken_sidecar_is_reported_and_the_others_are_read(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    (tmp_path / "a.xmp").write_text(XMP, encoding="utf-8")
    problems = []
    assert read_sidecars([tmp_path / name, tmp_path / "a.xmp"], on_problem=problems.append).title == "Tour"
    [problem] = problems
    assert name in problem
    assert cause in problem


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_xmp_reads_alike_in_every_form_of_unicode(tmp_path, encoding):
    (tmp_path / "a.xmp").write_text(XMP.strip(), encoding=encoding)
    assert read_sidecars([tmp_path / "a.xmp"]).title == "Tour"


KEYS = st.sampled_from(
    ["geo", "geoData", "latitude", "longitude", "photoTakenTime", "timestamp", "tags", "tag", "name"]
)
VALUES = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.dictionaries(KEYS, VALUES))
def test_json_of_any_shape_gives_values_that_can_be_stored(tmp_path_factory, record):
    metadata = read_json(tmp_path_factory.getbasetemp(), record)
    assert Metadata.from_json(json.loads(json.dumps(metadata.to_json(), allow_nan=False))) == metadata
