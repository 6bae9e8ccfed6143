"""Tables and map layers as data frames with the columns of Place. Importing this module imports pandas."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd

from geo.places.gazetteer.entries import ALIAS_SEPARATOR, LANGUAGE_CODE, MAX_TITLE
from geo.places.gazetteer.files import unquoted
from geo.places.gazetteer.layouts import Layout, Table
from search.common.errors import UnreadableInput
from search.formats.coordinates import number_or_nan, parse_position
from search.formats.tables import TableReader
from search.formats.text import tidy

CELLS_AT_ONCE = 5_000_000  # bounds memory for the dump of all countries
MOST_TAGS_OF_A_SUBJECT = 3  # a page with more is a list or a route, and its tags are other things

Report = Callable[[int, str], None]  # a line that was left out, and why

_AXES = ["latitude", "longitude"]
_TOTAL = re.compile(r"((grand|sub) ?)?totals?:?|sum:?|average:?", re.IGNORECASE)


def read_cells(reader: TableReader, layout: Layout) -> Iterator[pd.DataFrame]:
    """The known columns, indexed by line number, a block at a time."""
    width = max(layout.columns.values()) + 1
    records = reader.records(layout.separator, below=layout.lines_above)
    while True:
        lines, cells = [], []  # one flat list: a million small ones would keep the garbage collector busy
        for line, record in islice(records, CELLS_AT_ONCE // width):
            lines.append(line)
            cells += record if len(record) == width else (record + [""] * width)[:width]
        if not lines:
            return
        columns = {name: cells[at::width] for name, at in layout.columns.items()}
        texts = {name: _cleaned(column) for name, column in columns.items() if name not in _AXES}
        yield pd.DataFrame(columns | texts, np.array(lines), dtype=object)


def _cleaned(cells: list[str]) -> list[str]:
    return [
        normalize("NFC", cell.strip()) if cell.isprintable() and '"' not in cell else unquoted(tidy(cell))
        for cell in cells
    ]


def to_places(cells: pd.DataFrame, table: Table, *, language: str, report: Report) -> pd.DataFrame:
    cells = _with_positions(cells, report)
    places = cells[_AXES].copy()
    if table is Table.WIKIPEDIA:
        _add_articles(places, cells, language)
        if "page_tags" in cells:
            places = _label_list_tags(places, cells)
        places = _without(places, ~places["wiki"].isin(_languages(places)), "its language is not a code", report)
    else:
        places["title"] = cells["name"]
    if table is Table.GEONAMES:
        places["geonames_id"] = pd.to_numeric(cells["geonames_id"], errors="coerce")
        places["kind"] = cells.get("class", "") + "." + cells.get("code", "")
        places["aliases"] = cells.get("aliases", "")
        places = _without(places, ~places["geonames_id"].between(1, 2**40), "its id is not a number", report)
        places = places.astype({"geonames_id": np.int64})
    if len(places) and _TOTAL.fullmatch(places["title"].iloc[-1]):  # only the last, since a place may be called so
        places = _without(places, places.index == places.index[-1], "it is a spreadsheet's total", report)
    lengths = np.fromiter(map(len, places["title"].tolist()), np.int64, len(places))
    return _without(places, (lengths == 0) | (lengths > MAX_TITLE), "its name is missing or overlong", report)


def _with_positions(cells: pd.DataFrame, report: Report) -> pd.DataFrame:
    try:
        numbers = cells[_AXES].astype(float)
    except ValueError:
        numbers = cells[_AXES].map(number_or_nan)
    unusual = ~((numbers["latitude"].abs() <= 90) & (numbers["longitude"].abs() <= 180))
    for line, row in zip(
        cells.index[unusual], cells[unusual].astype(object).fillna("").astype(str).to_dict("records"), strict=True
    ):
        position = None
        try:
            is_heading = row["latitude"].lower().startswith("lat")  # repeated where files were joined
            if any(cell.strip() for cell in row.values()) and not is_heading:
                position = parse_position(*(unquoted(row[axis].strip()) for axis in _AXES))
        except UnreadableInput as error:
            report(line, str(error))
        numbers.loc[line] = position or (np.nan, np.nan)
    placed = cells.assign(latitude=numbers["latitude"], longitude=numbers["longitude"])
    return placed.dropna(subset="latitude") if unusual.any() else placed


def _add_articles(places: pd.DataFrame, cells: pd.DataFrame, language: str) -> None:
    places["title"] = cells["title"].str.replace("_", " ")  # Wikipedia's own dumps write spaces so
    places["wiki"] = pd.Series(language, cells.index, object)
    if "language" in cells:
        places["wiki"] = cells["language"].str.lower().replace("", language)
    if "type" in cells:
        places["kind"] = cells["type"]
    if "name" in cells:  # Wikidata's label: another name, or the only one. An item without one shows its id.
        labels = cells["name"].mask(cells["name"].str.fullmatch(r"Q\d+"), "")
        has_article = places["title"] != ""
        places["aliases"] = labels.where(has_article & ~labels.str.contains(ALIAS_SEPARATOR), "")
        places["title"] = places["title"].where(has_article, labels)
        places["wiki"] = places["wiki"].where(has_article, "")


def _label_list_tags(places: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """A list's tag is a place of the tag's name, with no article of its own."""
    in_list = pd.to_numeric(cells["page_tags"], errors="coerce") > MOST_TAGS_OF_A_SUBJECT
    labelled = places.assign(
        title=places["title"].mask(in_list, cells.get("tag_name", "")), wiki=places["wiki"].mask(in_list, "")
    )
    is_part = labelled["title"].str.contains(", ")  # "Exeter College, West Range"
    return labelled[~in_list | ((labelled["title"] != "") & ~is_part)]


def _languages(places: pd.DataFrame) -> list[str]:
    return [code for code in places["wiki"].unique() if not code or LANGUAGE_CODE.fullmatch(code)]


def _without(places: pd.DataFrame, bad: "pd.Series[bool] | np.ndarray", cause: str, report: Report) -> pd.DataFrame:
    for line in places.index[bad]:
        report(line, cause)
    return places[~bad] if bad.any() else places


def read_layer(path: Path) -> pd.DataFrame:
    """A point inside each feature of a GIS layer, in degrees whatever the layer's projection."""
    import geopandas
    from pyogrio.errors import DataLayerError, DataSourceError

    try:
        layer = geopandas.read_file(path.absolute())
    except (DataLayerError, DataSourceError) as error:
        raise UnreadableInput(f"It cannot be read as a map layer ({error}).") from error
    column = next((heading for heading in layer.columns if heading.casefold() in ("name", "title")), None)
    if column is None or not isinstance(layer, geopandas.GeoDataFrame):
        raise UnreadableInput("Its features need shapes and a property called “name”.")
    if layer.crs is None:
        raise UnreadableInput("It does not say which projection it is in. A shapefile keeps that in its .prj file.")
    points = layer.geometry.representative_point().to_crs(4326)
    names = [tidy(str(name)) for name in layer[column].fillna("")]
    frame = pd.DataFrame({"name": names, "latitude": points.y, "longitude": points.x})
    frame.index += 1
    return frame
