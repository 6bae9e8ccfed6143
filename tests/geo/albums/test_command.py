import io
import json
import shutil

import pytest
from django.core.management import CommandError, call_command
from PIL import Image

from search.common.geometry import distance_m
from search.formats.decode import decode
from search.formats.folders import sidecars_beside
from search.formats.sidecars import read_sidecars
from search.formats.xmp import XmpPacket
from tests.pictures import picture, write_picture
from tests.raws import raw_file
from tests.trips import NOON, WALK, exiftool, north, timed


@pytest.fixture(autouse=True)
def one_thread_offline(settings, db):
    settings.VISEARCH_WORKERS = 1  # other threads cannot see into a test's transaction
    settings.VISEARCH_OFFLINE = True


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "trip" / "day").mkdir(parents=True)
    (folder / "gps.jpg").write_bytes(timed(picture(1, gps=(10, 20)), 0))
    (folder / "next.jpg").write_bytes(timed(picture(2), 30))
    (folder / "vague.jpg").write_bytes(timed(picture(3), 500))
    write_picture(folder.parent / "lost.jpg", 4)
    return folder.parent


def locate(*arguments):
    out = io.StringIO()
    call_command("locate", *map(str, arguments), stdout=out, stderr=io.StringIO())
    return out.getvalue()


def rows(*arguments):
    found = map(json.loads, locate(*arguments, "--format", "jsonl").splitlines())
    return {row["file"].rsplit("/")[-1]: row for row in found}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_without_the_option_each_answer_is_from_pixels_alone(folder):
    assert [row["location"] for row in rows(folder).values()] == [None] * 4


def test_an_album_says_how_each_photo_was_placed_and_writes_nothing(folder):
    before = contents(folder)
    found = [(name, row["method"], row["accepted"]) for name, row in rows(folder, "--album").items()]
    assert found == [
        ("gps.jpg", "camera", True),
        ("next.jpg", "time", True),
        ("vague.jpg", "time", False),
        ("lost.jpg", None, False),
    ]
    assert "time (estimate)" in locate(folder, "--album")
    assert contents(folder) == before


def test_sidecars_are_written_for_confident_results_and_a_second_run_changes_nothing(folder):
    before = contents(folder)
    first = locate(folder, "--sidecars")
    after = contents(folder)
    assert after == before | {"day/next.jpg.xmp": after["day/next.jpg.xmp"]}
    assert exiftool(folder / "day/next.jpg.xmp")[0]["XMP-exif:GPSLatitude"] == 10
    assert (locate(folder, "--sidecars"), contents(folder)) == (first, after)


def test_a_new_sidecar_can_be_read_by_whoever_can_read_its_photo(folder):
    (folder / "day/next.jpg").chmod(0o440)
    locate(folder, "--sidecars")
    assert (folder / "day/next.jpg.xmp").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("options", "sidecars"),
    [((), {"next.NEF.xmp", "next.jpg.xmp"}), (("--for", "lightroom"), {"next.xmp", "next.jpg.xmp"})],
)
def test_a_raw_file_and_its_jpeg_both_get_a_row_and_a_sidecar(folder, options, sidecars):
    for jpeg in (folder / "day/gps.jpg", folder / "day/next.jpg"):  # both, so that they are by one make of camera
        jpeg.with_suffix(".NEF").write_bytes(raw_file("nef", jpeg.read_bytes()))
    found = rows(folder, "--sidecars", *options)
    assert found["next.NEF"] | {"file": ""} == found["next.jpg"] | {"file": ""}
    assert {path.name for path in folder.rglob("*.xmp")} == sidecars
    assert [tags["XMP-exif:GPSLatitude"] for tags in exiftool(*folder.rglob("*.xmp"))] == [10, 10]


def test_a_raw_files_sidecar_is_left_to_it(folder):
    (folder / "day/next.NEF").write_bytes(b"raw")
    locate(folder / "day/gps.jpg", folder / "day/next.jpg", "--sidecars", "--for", "lightroom")
    assert [path.name for path in folder.rglob("*.xmp")] == ["next.jpg.xmp"]


@pytest.mark.parametrize("options", [(), ("--for", "lightroom")])
def test_a_sidecar_is_updated_under_its_own_name_and_keeps_its_own_words(folder, options):
    for name in ("next.xmp", "next.jpg.xmp")[: 1 + bool(options)]:
        (folder / "day" / name).write_bytes(XmpPacket().updated({"dc:title": [f"In {name}"]}))
    locate(folder, "--sidecars", *options)
    (tags,) = exiftool(folder / "day/next.xmp")
    assert (tags["XMP-exif:GPSLatitude"], tags["XMP-dc:Title"]) == (10, "In next.xmp")
    assert (folder / "day/next.jpg.xmp").exists() == bool(options)


@pytest.mark.parametrize("suffix", ["jpg", "heic"])
def test_a_copy_keeps_takeouts_time_and_caption_and_is_as_readable_as_its_original(tmp_path, suffix):
    (original := tmp_path / f"in/a.{suffix}").parent.mkdir()
    Image.open(io.BytesIO(picture(1))).save(original)
    original.chmod(0o644)
    original.parent.chmod(0o755)
    said = {"description": "At the pier", "photoTakenTime": {"timestamp": NOON.timestamp()}}
    (tmp_path / f"in/a.{suffix}.json").write_text(json.dumps(said))
    locate(original, "--copies", tmp_path / "out")
    copy = tmp_path / "out" / original.name
    kept = read_sidecars(sidecars_beside(copy)).over(decode(copy.read_bytes()).metadata)
    assert (kept.timing.reading, kept.title) == (NOON, "At the pier")
    assert [path.stat().st_mode & 0o777 for path in (copy, copy.parent)] == [0o644, 0o755]


def test_a_broken_sidecar_is_kept_and_reported(folder):
    (folder / "day/next.xmp").write_text("<cut")
    with pytest.raises(CommandError) as raised:
        locate(folder, "--sidecars")
    assert (raised.value.returncode, (folder / "day/next.xmp").read_text()) == (3, "<cut")


def test_copies_follow_the_track_and_keep_their_folders(folder, tmp_path):
    (tmp_path / "walk.gpx").write_bytes(WALK)
    (folder / "day/gps.jpg").unlink()
    before = contents(folder)
    locate(folder, "--track", tmp_path / "walk.gpx", "--clock-offset", "-0:10", "--copies", tmp_path / "out")
    copies = contents(tmp_path / "out")
    assert (contents(folder), copies.keys(), copies["lost.jpg"]) == (before, before.keys(), before["lost.jpg"])
    assert distance_m(decode(copies["day/vague.jpg"]).metadata.position, north(1100)) < 1


def test_copies_never_go_over_anything(folder):
    with pytest.raises(CommandError, match="new or empty folder"):
        locate(folder, "--copies", folder)


def test_an_own_position_is_replaced_only_for_the_photo_that_is_named(collection, town, tmp_path):
    for number in (1, 2):
        shutil.copy(town / f"queries/query-{number}.jpg", tmp_path / f"{number}.jpg")
        (tmp_path / f"{number}.jpg.json").write_text('{"geoData": {"latitude": 3, "longitude": 4}}')
    found = rows(tmp_path, "--replace", tmp_path / "2.jpg")
    assert [(row["method"], row["own_latitude"]) for row in found.values()] == [("file", 3), ("recognised", 3)]
    assert found["2.jpg"]["landmark"] == "Heron Library"


def test_a_geopackage_goes_to_standard_output(folder, capfdbinary):
    import geopandas

    call_command("locate", str(folder), "--format", "gpkg")
    (folder / "album.gpkg").write_bytes(capfdbinary.readouterr().out)
    assert list(geopandas.read_file(folder / "album.gpkg").position_source[:2]) == ["camera", "estimate"]
