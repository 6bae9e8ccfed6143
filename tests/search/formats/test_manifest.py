from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search.common.errors import UnreadableInput
from search.common.geometry import Position
from search.formats.dates import Dating
from search.formats.manifest import read_manifest
from search.formats.metadata import Metadata

CLEAN = "file,latitude,longitude,heading,title,tags,lens\nsub/a.jpg,51.5,-0.125,88.5,Café,x; y,wide\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manifest")
    (folder / "sub").mkdir()
    for name in ("a.jpg", "b.jpg", "sub/a.jpg"):
        (folder / name).touch()
    return folder


def read(folder, text, encoding="utf-8"):
    (folder / "list.csv").write_bytes(text.encode(encoding))
    return read_manifest(folder / "list.csv")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r"), "mac_roman"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", " , ").replace("x; y", "x|y"), "utf-8"),
        (
            "Photo;;;\r\n;;;\r\nFile;Lat;Lng;Heading (°);Title;Keywords;lens;\r\n\r\n"
            "sub\\a.jpg;51,5;−0,125;88,5;Café;x, y;wide;\r\n;;;\r\n",
            "utf-8-sig",
        ),
        (
            'sep=;\nlens;tags;title;bearing;Coordinates;File name\nwide;"x;y";Café;88.5°;51.5, -0.125;./sub/a.jpg',
            "utf-8",
        ),
        (CLEAN.replace("51.5,-0.125", "51°30'N,0°7'30\"W"), "cp1252"),
        (CLEAN + CLEAN, "utf-8"),
        (CLEAN.replace("51.5,-0.125", "５１．５,－０．１２５"), "utf-8"),
    ],
)
def test_a_spreadsheets_csv_reads_like_a_clean_one(folder, text, encoding):
    manifest = read(folder, text, encoding)
    [row] = manifest.rows
    assert (row.path, manifest.problems) == (folder / "sub/a.jpg", [])
    assert row.metadata == Metadata(
        position=Position(51.5, -0.125),
        position_source="file",
        heading=88.5,
        title="Café",
        tags=("x", "y"),
        extra={"lens": "wide"},
    )


@pytest.mark.parametrize(("cells", "position"), [("0,0", None), (",", None), ("NaN,N/A", None), ("51.4,0", (51.4, 0))])
def test_only_a_real_position_is_kept(folder, cells, position):
    manifest = read(folder, f"file,lat,lon\na.jpg,{cells}")
    assert (manifest.rows[0].metadata.position, manifest.problems) == (position, [])


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-25 18:00",
        "2024:03:25 18:00:00",
        "2024/3/25 18:00",
        "25/03/2024 18:00",
        "3/25/24 6:00 PM",
        "25.03.2024 18:00",
        "25 March 2024 19:00 GMT+1",
        "45376.75",
        "1711389600000",
    ],
)
def test_a_time_may_be_spelt_in_many_ways(folder, text):
    assert read(folder, f"file,taken\na.jpg,{text}").rows[0].metadata.taken == datetime(2024, 3, 25, 18, tzinfo=UTC)


@pytest.mark.parametrize(("other", "month"), [("25/03/2024", 2), ("03/25/2024", 1)])
def test_the_column_settles_whether_the_day_comes_first(folder, other, month):
    assert read(folder, f"file,taken\na.jpg,01/02/2024\nb.jpg,{other}").rows[0].metadata.taken.month == month


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("151.2,-33.8,,", "swapped"),
        ("1°W,51°N,,", "marked W"),
        ("51.520.092,1,,", "51.520.092"),
        ("51.5,,,", "no longitude"),
        (",,up,", "heading"),
        (",,,01/02/2024", "day or the month first"),
        (",,,25 March", "not a date"),
        (",,,2024-03-25 18:00 CST", "time zone"),
    ],
)
def test_a_bad_value_is_named_and_its_photo_kept(folder, cells, cause):
    manifest = read(folder, f"file,title,latitude,longitude,heading,taken\n\na.jpg,Kept,{cells}")
    [problem] = manifest.problems
    text = cells.rpartition(",")[2]
    kept = Metadata(title="Kept", date=Dating(text)) if text else Metadata(title="Kept")
    assert (problem.line, problem.file, manifest.rows[0].metadata) == (3, "a.jpg", kept)
    assert cause in problem.cause


@pytest.mark.parametrize(
    ("row", "cause"),
    [("gone.jpg,1,2", "No such file"), ("b.jpg,51,5,0,1", "more cells"), ("a.jpg,3,4", "Line 2")],
)
def test_a_bad_row_is_named_and_the_rest_are_read(folder, row, cause):
    manifest = read(folder, f"file,lat,lon\na.jpg,1,2\n{row}\nsub/a.jpg,5,6")
    assert [row.metadata.position for row in manifest.rows] == [(1, 2), (5, 6)]
    [problem] = manifest.problems
    assert problem.line == 3
    assert cause in problem.cause


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lat,lon\n1,2", "No column is headed “file”"),
        ("file,lat,x\na.jpg,1,2", "none is headed “longitude”"),
        ("file,lat,Lat,lon\na.jpg,1,2,3", "Two columns"),
        ('file,title\na.jpg,"open\nb.jpg,x', "Line 2 has a misplaced quotation mark"),
    ],
)
def test_a_file_that_makes_no_sense_is_refused(folder, text, cause):
    with pytest.raises(UnreadableInput, match=f"list.csv: .*{cause}"):
        read(folder, text)


def test_unnamed_and_repeated_columns_are_kept(folder):
    extra = read(folder, "file,note,note,,path\na.jpg,1,2,3,4").rows[0].metadata.extra
    assert extra == {"note": "1", "note (column 3)": "2", "column 4": "3", "path": "4"}


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from(["taken", "heading", "tags", "latlng"]), st.text("0123456789/.:-+ TZapm;,") | st.text())
def test_no_value_costs_the_photo(folder, column, value):
    cell = value.replace('"', '""')
    assert len(read(folder, f'file,{column}\na.jpg,"{cell}"', "utf-8-sig").rows) == 1


@pytest.mark.parametrize(("on_disk", "listed"), [("é", "e\u0301"), ("e\u0301", "é")])
def test_a_file_is_found_however_its_accents_are_composed(tmp_path, on_disk, listed):
    (photo := tmp_path / f"caf{on_disk}.jpg").touch()
    [row] = read(tmp_path, f"file\ncaf{listed}.jpg\n").rows
    assert row.path.samefile(photo)
