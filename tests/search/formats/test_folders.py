import json
import os

import pytest

from search.common.errors import UnreadableInput
from search.formats.files import printable_name
from search.formats.folders import found_photo, scan_folder


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"x")


def names(scan, folder):
    return [str(photo.path.relative_to(folder)) for photo in scan.photos]


def pairs(folder):
    return {photo.path.name: [path.name for path in photo.sidecars] for photo in scan_folder(folder).photos}


def test_photos_are_found_in_order_and_the_rest_is_counted(tmp_path):
    make(tmp_path, "b/DSC_0001.JPG", "a/DSC_0001.JPG", "c.heic", "c.NEF", "clip.mp4", "Thumbs.db", "._c.jpg")
    make(tmp_path, ".thumbnails/x.png", "@eaDir/c.heic/thumb.jpg", "previews/1.jpg")
    os.mkfifo(tmp_path / "pipe.jpg")
    scan = scan_folder(tmp_path, skip=[tmp_path / "previews"])
    assert names(scan, tmp_path) == ["c.NEF", "c.heic", "a/DSC_0001.JPG", "b/DSC_0001.JPG"]
    assert (scan.other_count, scan.problems) == (4, [])
    assert (scan.photos[0].size, scan.photos[0].mtime_ns) == (1, (tmp_path / "c.NEF").stat().st_mtime_ns)


def test_links_are_followed_once_and_never_upwards(tmp_path):
    make(tmp_path, "album/real/a.jpg", "elsewhere/b.jpg", "private.jpg")
    album = tmp_path / "album"
    for name, target in {"alias": "real", "real/loop": "..", "up": "..", "out": "../elsewhere"}.items():
        (album / name).symlink_to(target)
    assert names(scan_folder(album), album) == ["real/a.jpg", "out/b.jpg"]


def test_a_missing_folder_or_a_broken_link_is_a_problem(tmp_path):
    (tmp_path / "a.jpg").symlink_to("gone.jpg")
    for folder, culprit in ((tmp_path, "a.jpg"), (tmp_path / "unmounted", "unmounted")):
        [problem] = scan_folder(folder).problems
        assert (problem.path.name, problem.cause) == (culprit, "No such file or directory.")


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(UnreadableInput, match="No such file"):
        found_photo(tmp_path / "a.jpg")


def test_awkward_names_become_printable():
    assert printable_name(os.fsdecode(b"/x/caf\xe9\x1b[2J\n.jpg")) == r"caf\xe9\x1b[2J\n.jpg"
    assert printable_name("/x/café 東京.jpg") == "café 東京.jpg"


@pytest.mark.parametrize(
    ("photo", "sidecar"),
    [
        ("a.jpg", "a.xmp"),
        ("a.JPG", "a.JPG.XMP"),
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.json"),
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("PXL_20231006_063000139.MP.jpg", "PXL_20231006_063000139.MP.jpg.supplemental-met.json"),
        ("n" * 47 + ".jpg", "n" * 46 + ".json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a(1).jpg", "a(1).jpg.json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        ("a-edited.jpg", "a.jpg.json"),
        ("a-modifié.jpg", "a.jpg.json"),
        ("a-edited(1).jpg", "a.jpg(1).json"),
        ("leaning-tower_12345678901_o.jpg", "photo_12345678901.json"),
        ("12345678901_0a1b2c3d4e_o.jpg", "photo_12345678901.json"),
    ],
)
def test_a_sidecar_is_found_even_when_it_arrives_later(tmp_path, photo, sidecar):
    make(tmp_path, photo)
    assert pairs(tmp_path) == {photo: []}
    make(tmp_path, sidecar)
    assert pairs(tmp_path) == {photo: [sidecar]}
    assert found_photo(tmp_path / photo).sidecars == (tmp_path / sidecar,)


def test_no_photo_takes_anothers_sidecar(tmp_path):
    make(tmp_path, "a.jpg", "a(1).jpg", "a(2).jpg", "a.png", "a.jpg.json", "a.jpg(1).json", "a.png.xmp")
    expected = {"a.jpg": ["a.jpg.json"], "a(1).jpg": ["a.jpg(1).json"], "a(2).jpg": [], "a.png": ["a.png.xmp"]}
    assert pairs(tmp_path) == expected


def test_long_names_clipped_alike_get_their_own_sidecars(tmp_path):
    stem = "n" * 46
    make(tmp_path, f"{stem}a.jpg", f"{stem}b.jpg")
    (tmp_path / f"{stem}.json").write_text(json.dumps({"title": f"{stem}b-and-more.jpg"}))
    (tmp_path / f"{stem}(1).json").write_text(json.dumps({"title": f"{stem}a-and-more.jpg"}))
    assert pairs(tmp_path) == {f"{stem}a.jpg": [f"{stem}(1).json"], f"{stem}b.jpg": [f"{stem}.json"]}


def test_flickr_sidecars_are_found_in_their_own_folder(tmp_path):
    make(tmp_path, "data-download-1/pisa_12345678901_o.jpg", "part1/photo_12345678901.json")
    assert pairs(tmp_path) == {"pisa_12345678901_o.jpg": ["photo_12345678901.json"]}
