import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

from search.formats.decode import decode
from search.formats.embedded import focal_of_file


@pytest.mark.parametrize(
    ("size", "recorded", "focal"),
    [
        ((360, 240), 36, 1.0),
        ((240, 360), 72, 2.0),
        ((400, 300), 26, 0.751),
        ((900, 200), 26, None),
        ((360, 240), 0, None),
        ((360, 240), "wide", None),
        ((360, 240), (26, 28), None),
    ],
)
def test_the_focal_length_is_read_in_longer_sides_unless_it_cannot_be_right(tmp_path, size, recorded, focal):
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif)[Base.FocalLengthIn35mmFilm] = recorded
    Image.new("RGB", size).save(path := tmp_path / "a.jpg", exif=exif)
    assert decode(path.read_bytes()).focal == focal_of_file(path) == pytest.approx(focal, abs=0.001)


def test_an_original_that_has_gone_has_no_focal_length(tmp_path):
    assert focal_of_file(tmp_path / "gone.jpg") is None
