import numpy as np
import pytest

from search.common.errors import UnreadableInput
from search.formats.decode import decode
from search.formats.raw import raw_pairs
from tests.pictures import picture
from tests.raws import KINDS, raw_file
from tests.trips import NOON, exiftool, timed

JPEG = timed(picture(1, gps=(10, 20), title="Harbour"), 0)


@pytest.mark.parametrize("kind", KINDS)
def test_a_raw_file_is_its_preview_turned_upright_with_the_files_own_metadata(kind):
    decoded = decode(raw_file(kind, JPEG, orientation=6))
    assert np.abs(decoded.pixels.astype(int) - np.rot90(decode(JPEG).pixels, -1)).mean() < 4
    said = decoded.metadata
    assert (said.position, said.position_source, said.taken, said.title) == ((10, 20), "camera", NOON, "Harbour")
    assert said.timing.make


def test_exiftool_takes_the_made_files_for_raw_ones(tmp_path):
    for kind in KINDS:
        (tmp_path / f"a.{kind}").write_bytes(raw_file(kind, JPEG))
    for kind, tags in zip(KINDS, exiftool(*(tmp_path / f"a.{kind}" for kind in KINDS)), strict=True):
        assert (tags["File:FileType"], tags["GPS:GPSLatitude"]) == (kind.upper(), 10)
        assert any(name.endswith((":PreviewImage", ":JpgFromRaw", ":ThumbnailImage", ":OtherImage")) for name in tags)


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_off_raw_file_is_refused_with_its_cause(kind):
    with pytest.raises(UnreadableInput, match="RAW file"):
        decode(raw_file(kind, JPEG)[:1000])


def test_a_raw_file_pairs_with_the_photo_of_its_name_in_its_folder():
    paths = ["1/A.NEF", "1/a.jpg", "1/a.tif", "1/b.CR3", "2/b.jpg", "2/c.dng", "2/c.heic", "2/d.jpg", "2/d.png"]
    assert raw_pairs(paths) == {"1/A.NEF": "1/a.jpg", "2/c.dng": "2/c.heic"}
