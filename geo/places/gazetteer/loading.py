"""Loading a file into the gazetteer."""

import re
from collections import defaultdict
from pathlib import Path

import pandas as pd

from geo.places.gazetteer.entries import ALIAS_SEPARATOR
from geo.places.gazetteer.files import unpacked
from geo.places.gazetteer.frames import read_cells, read_layer, to_places
from geo.places.gazetteer.layouts import Table, find_layout
from geo.places.gazetteer.loaded import Loaded
from geo.places.gazetteer.store import add_aliases, save_columns
from search.common.errors import UnreadableInput
from search.formats.encodings import text_lines
from search.formats.files import file_status
from search.formats.tables import TableReader

LAYER_SUFFIXES = (".geojson", ".gpkg", ".shp", ".kml")

_DUMP_NAME = re.compile(r"([a-z]{2,3})wiki(?![a-z])")
_NOT_NAMES = ("link", "wkdt", "post", "iata", "icao", "faac", "tcid", "unlc", "abbr")


def load_file(path: Path, *, language: str | None = None, encoding: str = "") -> Loaded:
    """`language` is for a Wikipedia table with no such column; by default a name such as frwiki.tsv tells, or English.

    Raises UnreadableInput. Nothing is ever removed from the gazetteer.
    """
    loaded = Loaded()
    if path.suffix.lower() in LAYER_SUFFIXES:
        file_status(path)
        _save(to_places(read_layer(path), Table.PLACES, language="", report=loaded.report), loaded)
    else:
        named = _DUMP_NAME.match(path.name.lower())
        _load_table(path, language or (named[1] if named else "en"), encoding, loaded)
    if not loaded.count and loaded.table is not Table.ALTERNATE_NAMES:
        raise UnreadableInput(" ".join(["It holds no usable places.", *loaded.problems]))
    return loaded


def _load_table(path: Path, language: str, encoding: str, loaded: Loaded) -> None:
    with unpacked(path) as file:
        reader = TableReader(text_lines(file, encoding, loaded.guesses.append), bare_tabs=True)
        layout = find_layout(reader)
        loaded.table = layout.table
        for cells in read_cells(reader, layout):
            if layout.table is Table.ALTERNATE_NAMES:
                loaded.count += add_aliases(_names_by_place(cells))
            else:
                _save(to_places(cells, layout.table, language=language, report=loaded.report), loaded)


def _save(places: pd.DataFrame, loaded: Loaded) -> None:
    loaded.count += save_columns({name: places[name].to_numpy() for name in places.columns})


def _names_by_place(cells: pd.DataFrame) -> dict[int, list[str]]:
    usable = cells[~cells["language"].isin(_NOT_NAMES) & cells["geonames_id"].str.fullmatch(r"[0-9]{1,12}")]
    names = defaultdict(list)
    for place, name in zip(usable["geonames_id"].tolist(), usable["name"].tolist(), strict=True):
        names[int(place)].append(name.partition(ALIAS_SEPARATOR)[0])
    return names
