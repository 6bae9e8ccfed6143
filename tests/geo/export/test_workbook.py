import csv
import shutil
from io import BytesIO

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from search.collection import add_paths
from search.formats.excel import MAX_LETTERS, ExcelWriter
from search.formats.workbooks import read_workbook
from search.models import Photo
from tests.catalogues import CHOSEN, HEADER, SAVED, write_scans, write_workbook
from tests.pictures import write_picture


@pytest.fixture
def add(db, tmp_path, run_jobs):
    write_scans(tmp_path)

    def add(path):
        add_paths([path], public=False, columns=CHOSEN)
        run_jobs()

    return add


def exported(curator, **filters):
    return load_workbook(BytesIO(curator.get("/api/v1/export/xlsx/", filters).getvalue()))


def cells(book, columns=None):
    """As another program sees them: each value with its type, and how a number is shown."""
    return {
        (sheet.title, cell.coordinate): (cell.value, cell.data_type, cell.data_type != "s" and cell.number_format)
        for sheet in book
        for row in sheet.iter_rows(max_col=columns)
        for cell in row
        if cell.value is not None
    }


def column(sheet, heading, header_line=3):
    return next([*each[1:]] for each in sheet.iter_cols(min_row=header_line, values_only=True) if each[0] == heading)


def test_a_catalogue_comes_out_with_every_cell_unchanged_and_ours_appended(add, curator, tmp_path):
    add(path := write_workbook(tmp_path / "prints.xlsx"))
    tram = Photo.objects.get(name="a.jpg").pk
    for verb, change in (
        ("edit", {"title": "=2+2", "date": "1911"}),
        ("move", {"position": {"latitude": 1, "longitude": 2}}),
    ):
        curator.post(f"/api/v1/review/photos/{verb}/", {"seen": 0, "photo_ids": [tram], **change}, format="json")
    book = exported(curator)
    assert cells(book, len(HEADER)) == cells(load_workbook(path))
    assert "f" not in {kind for _, kind, _ in cells(book).values()}
    ours = {
        name: column(book["Prints"], f"visearch_{name}") for name in ("title", "date_edtf", "longitude", "decided_by")
    }
    assert [values[0] for values in ours.values()] == ["=2+2", "1911", 2, "curator"]
    assert ours["date_edtf"][1:] == ["1905", "1923-06", None, "1931-03-04"]

    book["Prints"].cell(3, book["Prints"].max_column + 1, "Checked")
    book.save(path)
    add(path)
    assert cells(exported(curator)) == cells(book)
    assert set(Photo.objects.get(pk=tram).extra) == {"Neg", "Town", "Box", "Notes"}


def test_an_ods_comes_out_as_the_workbook_that_it_was_made_from(add, curator, tmp_path):
    shutil.copy(SAVED / "libreoffice.ods", tmp_path)
    add(tmp_path / "libreoffice.ods")
    made_from = cells(load_workbook(write_workbook(tmp_path / "prints.xlsx")))
    assert cells(exported(curator), len(HEADER)) == made_from


def test_every_cell_of_a_csv_comes_out_as_its_text(add, curator, tmp_path):
    rows = [["Neg", "file", "Description"], ["0042", "scans/a.jpg", " =1+1"], ["1E5", "scans/gone.jpg", 'a "b",\nc']]
    with (tmp_path / "what?.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    add(tmp_path / "what?.csv")
    assert [list(row) for row in exported(curator)["what "].iter_rows(max_col=3, values_only=True)] == rows


def test_a_filter_keeps_the_heading_and_its_own_rows_and_other_photos_get_a_sheet(add, curator, tmp_path):
    add(write_workbook(tmp_path / "prints.xlsx"))
    add(write_picture(tmp_path / "more" / "e.jpg", 9, title="Cafe today").parent)
    book = exported(curator, q="café")
    assert (book.sheetnames, column(book["Prints"], "Neg")) == (["Prints", "Photos"], ["1E5"])
    assert column(book["Photos"], "title", 1) == ["Cafe today"]
    assert exported(curator, source=Photo.objects.get(name="a.jpg").files.get().source_id).sheetnames == [
        "Prints",
        "Donors",
    ]


def written(*texts):
    book = ExcelWriter(file := BytesIO())
    book.add_sheet("a", [(1, texts)], header_line=None)
    book.add_sheet("A", [], header_line=None)
    book.close()
    return read_workbook(file.getvalue())[0].rows[1]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufffe\uffff"), min_size=1), min_size=1))
@example(["<r>a</r>", "{=1+1}", "_x0041_", " a\r\nb\t", "#N/A", "mailto:a@example.org", "TRUE", "\x1b"])
def test_any_text_is_written_and_read_back_the_same(texts):
    assert written(*texts) == texts


def test_text_that_excel_cannot_hold_says_that_it_was_cut():
    [text] = written("a" * 40_000)
    assert (len(text), text.endswith("32,767 letters]")) == (MAX_LETTERS, True)
