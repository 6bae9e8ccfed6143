"""An archive's catalogue, in each format that can be imported."""

from collections.abc import Sequence
from pathlib import Path
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import pandas

_DATES = ("c. {}", "{}", "before {}", "June {}", "{}-03-04")
_ODS = """<?xml version="1.0" encoding="UTF-8"?>
<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"><office:body><office:spreadsheet>
<table:table table:name="Prints">{}</table:table></office:spreadsheet></office:body></office:document-content>"""
_ODS_CELL = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'


def write_catalogue(path: Path, scans: Sequence[Path]) -> Path:
    """The path's ending gives the format."""
    table = pandas.DataFrame(
        {
            "Shelf mark": f"PH/{number // 100}/{number % 100:03}",
            "File": str(scan),
            "Title": f"Tram {number} in the High Street",
            "Date": _DATES[number % len(_DATES)].format(1860 + number % 127),
            "Photographer": f"Studio {number % 97}",
            "Notes": f"Glass plate {number}, cracked at one corner",
        }
        for number, scan in enumerate(scans)
    )
    if path.suffix == ".csv":
        table.to_csv(path, index=False)
    elif path.suffix == ".xlsx":
        table.to_excel(path, index=False, engine="xlsxwriter")
    else:
        rows = ("".join(_ODS_CELL.format(escape(cell)) for cell in row) for row in [table.columns, *table.to_numpy()])
        content = _ODS.format("".join(f"<table:table-row>{row}</table:table-row>" for row in rows))
        with ZipFile(path, "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("content.xml", content, ZIP_DEFLATED)
    return path
