"""Values that tools and catalogues put in unusual places, or write in unusual ways."""

from datetime import UTC, date, datetime
from io import BytesIO

import pytest
from PIL import ExifTags, Image

from search.formats.decode import decode
from search.formats.folders import sidecars_beside
from search.formats.manifest import read_manifest
from search.formats.metadata import Metadata
from tests.pictures import picture

MADE = datetime(2003, 8, 12, 14, 37, 14, tzinfo=UTC)
SPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "ext": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "pano": "http://ns.google.com/photos/1.0/panorama/",
    "dji": "http://www.dji.com/drone-dji/1.0/",
}
OXFORD = "<exif:GPSLatitude>51,45.204N</exif:GPSLatitude><exif:GPSLongitude>1,15.24W</exif:GPSLongitude>"


def said(xmp="", **directories):
    exif = Image.Exif()
    exif.update({ExifTags.IFD[name]: tags for name, tags in directories.items()})
    spaces = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in SPACES.items())
    packet = f"<rdf:RDF {spaces}><rdf:Description>{xmp}</rdf:Description></rdf:RDF>"
    Image.open(BytesIO(picture(1))).save(saved := BytesIO(), "JPEG", exif=exif, xmp=packet.encode())
    return decode(saved.getvalue()).metadata


def bag(name, *items):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{item}</rdf:li>' for item in items)}</rdf:Bag></{name}>"


def listed(tmp_path, header, *rows):
    for number in range(len(rows)):
        (tmp_path / f"{number}.jpg").touch()
    lines = [f"file,{header}", *(f"{number}.jpg,{row}" for number, row in enumerate(rows))]
    (tmp_path / "list.csv").write_text("\n".join(lines), encoding="utf-8")
    manifest = read_manifest(tmp_path / "list.csv")
    return [row.metadata for row in manifest.rows], [problem.cause for problem in manifest.problems]


def test_the_time_that_a_file_was_made_counts_only_when_there_is_no_other():
    for found in (
        said(Exif={36868: "2003:08:12 14:37:14"}),
        said("<xmp:CreateDate>2003-08-12T14:37:14</xmp:CreateDate>"),
    ):
        assert (found.taken, found.timing.reading) == (MADE, MADE.replace(tzinfo=None))
    scan = said("<exif:DateTimeOriginal>1960-01-02T03:04</exif:DateTimeOriginal>", Exif={36868: "2003:08:12 14:37:14"})
    assert scan.taken.year == scan.timing.reading.year == 1960


def test_panoramas_and_drones_have_headings_of_their_own():
    assert said("<pano:PoseHeadingDegrees>123.5</pano:PoseHeadingDegrees>").heading == 123.5
    drone = said("<dji:FlightYawDegree>-80</dji:FlightYawDegree><dji:GimbalYawDegree>-84.2</dji:GimbalYawDegree>")
    assert drone.heading == pytest.approx(275.8)


@pytest.mark.parametrize("place", [OXFORD, '<rdf:Description exif:GPSLatitude="51.7534" exif:GPSLongitude="-1.254"/>'])
def test_where_a_photo_was_created_is_its_position_and_what_it_shows_is_not(place):
    assert said(bag("ext:LocationCreated", place)).position == pytest.approx((51.7534, -1.254))
    assert said(bag("ext:LocationShown", place)).position is None


def test_a_position_among_the_keywords_is_no_tag_and_yields_to_the_cameras():
    keywords = bag("dc:subject", "Harbour", "geotagged", "geo:lat=48.674640", "geo:lon=-3.845558")
    assert (said(keywords).position, said(keywords).tags) == ((48.67464, -3.845558), ("Harbour",))
    assert said(keywords, GPSInfo={1: "N", 2: (5, 0, 0), 3: "E", 4: (6, 0, 0)}).position == (5, 6)


@pytest.mark.parametrize(
    ("angle", "position"), [((12, 34, 5678), None), ((12, 3456, 0), None), ((12, 59, 60), (13, 7))]
)
def test_minutes_and_seconds_far_past_sixty_are_no_position(angle, position):
    assert said(GPSInfo={1: "N", 2: angle, 3: "E", 4: (7, 0, 0)}).position == position


def test_takeout_may_leave_the_suffix_out_of_a_supplemental_name(tmp_path):
    (sidecar := tmp_path / "a.supplemental-metadata.json").touch()
    assert sidecars_beside(tmp_path / "a.jpg") == (sidecar,)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("GPSLatitudeRef,GPSLatitude,GPSLongitudeRef,GPSLongitude", "South,34 deg 36' 13.32,West,58 deg 22' 53.76"),
        ("LATITUDE,N/S,LONGITUDE,E/W", "34.6037,S,58.3816,W"),
        ("EXIF:GPSLatitude,EXIF:GPSLatitudeRef,EXIF:GPSLongitude,EXIF:GPSLongitudeRef", "-34.6037,S,58.3816,w"),
        ("GPSPosition", "-34.6037 -58.3816"),
    ],
)
def test_a_hemisphere_may_have_a_column_of_its_own(tmp_path, header, row):
    [found], problems = listed(tmp_path, header, row)
    assert (found.position, problems) == (pytest.approx((-34.6037, -58.3816)), [])


def test_a_hemisphere_that_is_not_understood_is_not_taken_for_north_or_east(tmp_path):
    [found], [problem] = listed(tmp_path, "lat,N/S,lon,E/W", "34.6,S,58.4,O")
    assert (found.position, "“O” is neither east nor west" in problem) == (None, True)


def test_a_time_of_day_may_have_a_column_of_its_own(tmp_path):
    found, _ = listed(tmp_path, "Date,Time", "2003-08-12,14:37:14", "2003:08:12,14:37:14", "2003-08-12 14:37:14,9:00")
    assert [each.taken for each in found] == [MADE] * 3


def test_a_heading_of_minus_one_is_none(tmp_path):
    found, problems = listed(tmp_path, "compass_angle", "-1", "-1.0", "-90")
    assert ([each.heading for each in found], problems) == ([None, None, 270], [])


CATALOGUE = {
    "c. 1900": ("1900~", "1900-01-01", "1900-12-31"),
    "ca. 1922?": ("1922%", "1922-01-01", "1922-12-31"),
    "[circa 1900]": ("1900~", "1900-01-01", "1900-12-31"),
    "1923?": ("1923?", "1923-01-01", "1923-12-31"),
    **dict.fromkeys(("1923", "[1923]", "1923-00-00"), ("1923", "1923-01-01", "1923-12-31")),
    **dict.fromkeys(("1920s", "192X", "[192-]"), ("192X", "1920-01-01", "1929-12-31")),
    **dict.fromkeys(("1914-18", "1914–1918", "1914/18", "1914 to 1918"), ("1914/1918", "1914-01-01", "1918-12-31")),
    **dict.fromkeys(
        ("June 1923", "Jun-23", "1923 June", "06/1923", "1923-06-00"), ("1923-06", "1923-06-01", "1923-06-30")
    ),
    "1923-06/1924-02": ("1923-06/1924-02", "1923-06-01", "1924-02-29"),
    "before 1914": ("../1913", "1800-01-01", "1913-12-31"),
    "not after c. 1914": ("../1914~", "1800-01-01", "1914-12-31"),
    "after 1945": ("1946/..", "1946-01-01", "2199-12-31"),
    "early 1920s": ("1920/1923", "1920-01-01", "1923-12-31"),
    "spring of 1923": ("1923-21", "1923-01-01", "1923-12-31"),
    "19th century": ("18XX", "1800-01-01", "1899-12-31"),
}


def test_a_catalogues_dates_keep_their_text_and_their_span_and_are_no_exact_time(tmp_path):
    found, problems = listed(tmp_path, "date", *CATALOGUE)
    assert {each.date.text: (each.date.edtf, str(each.date.first), str(each.date.last)) for each in found} == CATALOGUE
    assert [(each.taken, each.extra) for each in found] == [(None, {})] * len(CATALOGUE)
    assert ([Metadata.from_json(each.to_json()) for each in found], problems) == (found, [])


def test_a_spreadsheets_days_fall_in_the_century_of_their_column(tmp_path):
    found, problems = listed(tmp_path, "date", "15/06/23", "8567", "2500", "15 June 1887", "n.d.")
    days = [date(1923, 6, 15), date(1923, 6, 15), date(1906, 11, 4), date(1887, 6, 15), None]
    assert (
        [each.taken and each.taken.date() for each in found] == [each.date and each.date.last for each in found] == days
    )
    assert problems == []


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (("Jun-23", "1920", "2020"), "could be in 1923 or 2023"),
        (("1500",), "a year or a spreadsheet’s day"),
        (("1918-1914",), "ends before it begins"),
        (("Edwardian",), "not a date"),
        (("25 March",), "not a date"),
    ],
)
def test_a_date_that_is_unclear_is_reported_and_its_text_kept(tmp_path, cells, cause):
    [first, *_], [problem] = listed(tmp_path, "date", *cells)
    assert (first.taken, first.date.first, first.date.text, cause in problem) == (None, None, cells[0], True)


def test_a_century_that_nothing_shows_is_said_to_be_a_guess_once(tmp_path):
    found, [problem] = listed(tmp_path, "date", "15/06/23", "16/06/23")
    assert (found[1].taken.year, "No year is written in full" in problem) == (2023, True)


def test_the_day_of_scanning_is_not_when_an_old_photo_was_taken(tmp_path):
    old, recent = listed(tmp_path, "date", "c. 1900", "2003")[0]
    assert (old.over(Metadata(taken=MADE)).taken, recent.over(Metadata(taken=MADE)).taken) == (None, MADE)
