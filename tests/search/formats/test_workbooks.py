import shutil
from datetime import UTC, date, datetime
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from search.common.errors import UnreadableInput
from search.formats.manifest import read_manifest
from search.formats.sheets import text_of
from search.formats.workbooks import read_workbook
from tests.catalogues import CHOSEN, SAVED, write_scans, write_workbook


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_scans(folder := tmp_path_factory.mktemp("archive"))
    write_workbook(folder / "prints.xlsx")
    shutil.copytree(SAVED, folder, dirs_exist_ok=True)
    return folder


def zipped(name, content):
    with ZipFile(data := BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return data.getvalue()


def ods(cell, rows=1):
    row = f'<table-row number-rows-repeated="{rows}">{cell}</table-row>'
    return zipped("content.xml", f"<spreadsheet><table name='a'>{row}</table></spreadsheet>")


@pytest.mark.parametrize("name", ["prints.xlsx", "libreoffice.xlsx", "libreoffice.ods"])
def test_a_workbook_is_read_as_it_is_shown(folder, name):
    manifest = read_manifest(folder / name, chosen=CHOSEN)
    said = [row.metadata for row in manifest.rows]
    assert ([row.path.name for row in manifest.rows], manifest.problems) == (["a.jpg", "b.jpg", "c.jpg", "d.jpg"], [])
    assert [each.shelf_mark for each in said] == ["0042", "1-2", "1E5", "0046"]
    assert [each.title for each in said][2:] == ["Café <b>Zoë</b> & 塔", "+44 1865"]
    assert [each.date.edtf for each in said] == ["1910~", "1905", "1923-06", "1931-03-04"]
    assert [each.taken for each in said] == [None, None, None, datetime(1931, 3, 4, tzinfo=UTC)]
    assert [(each.place, each.position) for each in said] == [("Oxford", None), *[("", None)] * 3]
    assert [each.extra["Notes"] for each in said][:3] == ["=1+1", "two  spaces,\nand a line", "'quoted"]
    assert manifest.without_file == [7]


def test_a_choice_wins_over_a_heading(folder):
    first = read_manifest(folder / "prints.xlsx", chosen={"Date": "", "Notes": "date", "Town": "tags"}).rows[0].metadata
    assert (first.date.text, first.tags, first.place, first.extra["Date"]) == ("=1+1", ("Oxford",), "", "c. 1910")


def test_two_columns_cannot_be_the_title(folder):
    with pytest.raises(UnreadableInput, match="Only one column can be “Title”"):
        read_manifest(folder / "prints.xlsx", chosen={"Neg": "title", "Notes": "title"})


def test_every_sheet_that_lists_photos_is_read_unless_it_is_hidden(folder):
    book = Workbook()
    for name, file in (("One", "a"), ("Two", "b"), ("Old", "c")):
        sheet = book.create_sheet(name)
        sheet.append(["file", "date"])
        sheet.append([f"scans/{file}.jpg", "Edwardian" if name == "Two" else date(1905, 6, 15)])
    sheet.sheet_state = "hidden"
    book.save(folder / "sheets.xlsx")
    manifest = read_manifest(folder / "sheets.xlsx")
    assert [row.metadata.date.text for row in manifest.rows] == ["1905-06-15", "Edwardian"]
    assert str(manifest.problems[0]).startswith("Line 2 of “Two”: The date is kept as written")


def test_a_formula_gives_its_saved_result_and_is_never_worked_out():
    book = Workbook()
    book.active.append(["=1+1"])
    book.save(data := BytesIO())
    assert read_workbook(data.getvalue())[0].rows == {1: ["=1+1"]}
    [sheet] = read_workbook(ods('<table-cell formula="of:=1+1" value-type="float" value="3"><p>3</p></table-cell>'))
    assert text_of(sheet.rows[1][0]) == "3"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not an .xlsx or .ods"),
        (b"\xd0\xcf\x11\xe0 and so on", "Save it as .xlsx with no password"),
        (zipped("word/document.xml", "<a/>"), "not an .xlsx or .ods"),
        (zipped("xl/workbook.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a/>'), "entities"),
        (zipped("content.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a/>'), "entities"),
        (ods('<table-cell number-columns-repeated="1000"><p>x</p></table-cell>', 90_000), "5,000,000 cells"),
        (ods("<table-cell><p>x</p></table-cell>", 10**12), "beyond row"),
        (ods('<table-cell><p>x<s c="2000000000"/></p></table-cell>'), "letters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_safely_is_refused_with_its_cause(data, cause):
    with pytest.raises(UnreadableInput, match=cause):
        read_workbook(data)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(["libreoffice.xlsx", "libreoffice.ods"]), st.floats(0, 1), st.sampled_from(b'<>"&9e-:\0'))
def test_a_damaged_workbook_is_read_or_refused(name, where, byte):
    with ZipFile(SAVED / name) as sound, ZipFile(data := BytesIO(), "w") as damaged:
        for part in sound.namelist():
            content = bytearray(sound.read(part))
            if part in ("content.xml", "xl/worksheets/sheet1.xml"):
                content[int(where * (len(content) - 1))] = byte
            damaged.writestr(part, bytes(content))
    try:
        names = [sheet.name for sheet in read_workbook(data.getvalue())]
    except UnreadableInput as error:
        names = [str(error)]
    assert names
    assert all(names)


@pytest.mark.parametrize(
    ("value", "shown", "text"),
    [("42", "00042", "00042"), ("12.1", "12,10", "12.10"), ("51.7034", "51.70", "51.7034"), ("1000", "1,000", "1000")],
)
def test_a_number_keeps_the_zeros_that_it_shows_and_the_digits_that_it_hides(value, shown, text):
    [sheet] = read_workbook(ods(f'<table-cell value-type="float" value="{value}"><p>{shown}</p></table-cell>'))
    assert text_of(sheet.rows[1][0]) == text
