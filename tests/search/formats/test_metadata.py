import json
from datetime import UTC, datetime

from search.common.geometry import Position
from search.formats.metadata import Metadata

CAMERA = Metadata(
    position=Position(51.4779, 0.0),
    position_source="camera",
    heading=0.0,
    taken=datetime.fromisoformat("2024-03-25T14:05:09+02:00"),
    title="Old",
    tags=("a", "b"),
    extra={"kept": "1", "changed": "1"},
)


def test_own_values_win_and_gaps_are_filled():
    edited = Metadata(position=Position(1, 2), position_source="file", title="New", extra={"changed": "2"}).over(CAMERA)
    assert (edited.position, edited.position_source, edited.title) == ((1, 2), "file", "New")
    assert (edited.heading, edited.tags, edited.extra) == (0, ("a", "b"), {"kept": "1", "changed": "2"})


def test_north_is_a_heading_and_not_a_gap():
    assert CAMERA.over(Metadata(heading=90)).heading == 0


def test_a_sidecar_that_repeats_the_camera_loses_neither_its_zone_nor_its_credit():
    taken = datetime(2024, 3, 25, 14, 5, 9, 177_000, tzinfo=UTC)
    assert Metadata(position=Position(51.4779001, 0), position_source="file", taken=taken).over(CAMERA) == CAMERA


def test_json_gives_back_the_same_values():
    for metadata in (CAMERA, Metadata()):
        assert Metadata.from_json(json.loads(json.dumps(metadata.to_json()))) == metadata
