from io import BytesIO

import pytest
from PIL import ExifTags, Image

from search.common.errors import UnreadableInput
from search.formats.decode import decode
from search.formats.encodings import text_lines
from search.formats.times import typed_time

CUT_OFF = "Hall".encode("utf-16") + b"+"


def test_cut_off_utf16_is_refused_with_the_cause():
    with pytest.raises(UnreadableInput, match="cut off"):
        list(text_lines(BytesIO(CUT_OFF)))


def test_a_cut_off_caption_costs_nothing_else():
    exif, file = Image.Exif(), BytesIO()
    exif.update({ExifTags.Base.ImageDescription: CUT_OFF, ExifTags.Base.Artist: "Sample town"})
    Image.new("RGB", (32, 32)).save(file, "JPEG", exif=exif)
    assert decode(file.getvalue()).metadata.author == "Sample town"


def test_a_time_with_endless_minutes_is_not_a_date():
    with pytest.raises(UnreadableInput, match="not a date"):
        typed_time("1:" + "2" * 100, day_first=True)
