"""A small archive's catalogue, with the cells that spreadsheets and careless programs change."""

from datetime import datetime
from pathlib import Path

from openpyxl import Workbook

from tests.pictures import write_picture

# `write_workbook`'s file, opened in LibreOffice 7.4 and saved as .ods and as .xlsx.
SAVED = Path(__file__).parent / "search" / "formats" / "workbooks"
HEADER = ["Neg", "Scan", "Description", "Date", "Town", "Box", "Notes"]
ROWS = [
    ["0042", "scans/a.jpg", "Tram at Carfax", "c. 1910", "Oxford", 7, "=1+1"],
    ["1-2", "scans/b.jpg", "Unidentified building", 1905, None, 12.5, "  two  spaces,\nand a line "],
    ["1E5", "scans/c.jpg", "Café <b>Zoë</b> & 塔", datetime(1923, 6, 1), "n/a", True, "'quoted"],
    ["0045", None, "Not scanned yet", "1920s", "Oxford", None, "@home"],
    [46, "scans/d.jpg", "+44 1865", datetime(1931, 3, 4), None, None, "https://example.org/a"],
]
FORMATS = {"D6": "mmm yyyy", "A8": "0000", "D8": "dd/mm/yyyy"}
CHOSEN = {"Neg": "shelf_mark", "Description": "title"}


def write_scans(folder):
    for seed, name in enumerate("abcd"):
        write_picture(folder / "scans" / f"{name}.jpg", seed)


def write_workbook(path, rows=ROWS, formats=FORMATS):
    """A title, an empty row, the header on row 3, and a second sheet that lists no photos."""
    book = Workbook()
    sheet = book.active
    sheet.title = "Prints"
    for row in (["Town archive: glass plates"], [], HEADER, *rows):
        sheet.append(row)
    for cell in (cell for row in sheet for cell in row if isinstance(cell.value, str)):
        cell.data_type = "s"
    for place, code in formats.items():
        sheet[place].number_format = code
    book.create_sheet("Donors").append(["Mrs Hall", 1987])
    book.save(path)
    return path
