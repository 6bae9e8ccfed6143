"""What each column of a catalogue means: by its heading, unless a curator has said otherwise."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from search.common.errors import UnreadableInput
from search.formats.files import PHOTO_SUFFIXES
from search.formats.tables import Row, check_columns, column_names, known_columns, plain_heading
from search.formats.text import tidy

Chosen = Mapping[str, str]  # meanings, by the names of columns

MEANINGS = {
    "": "Just keep it",
    "file": "Photo’s file",
    "title": "Title",
    "date": "Date",
    "taken": "Exact time",
    "place": "Place, by name",
    "shelf_mark": "Shelf mark",
    "tags": "Tags",
    "author": "Photographer",
    "licence": "Licence",
    "source": "Link to its source",
    "latitude": "Latitude",
    "longitude": "Longitude",
    "coordinates": "Latitude and longitude",
    "heading": "Compass direction",
    "position_source": "Origin of the position",
}
# What an export works out. Read back, they are not the curator's own columns.
RESULT_COLUMNS = (
    *("date_edtf", "date_first", "date_last", "date_year", "landmark", "wikipedia", "radius_m", "confidence"),
    *("best_match", "best_match_id", "review", "decided_by", "decided_at", "proposed_latitude", "proposed_longitude"),
    "photo_id",
)
APPENDED = "visearch_"  # begins the heading of each column that an export adds to a curator's own

_DATE_NAMES = (
    *("date", "datecreated", "creationdate", "dateofcreation", "dateofphotograph", "photodate", "dates", "dating"),
    *("datum", "datierung", "fecha", "year", "jahr", "année"),
)
_SHELF_MARK_NAMES = (
    *("shelfmark", "callnumber", "callno", "referencecode", "referencenumber", "referenceno", "refno", "reference"),
    *("ref", "accessionnumber", "accessionno", "accession", "inventorynumber", "inventoryno", "objectnumber"),
    *("cataloguenumber", "catalognumber", "catalogueno", "catno", "signatur", "cote", "identifier", "shelf"),
)
_PLACE_NAMES = (  # narrowest first
    *("sublocation", "street", "place", "placename", "location", "locality", "ort", "lieu", "village", "parish"),
    *("town", "city", "county", "state", "province", "region", "country"),
)
_NO_VALUE = {"", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "nat", "null", "\\n", "none", "unknown"}
_NO_VALUE |= {"n.d.", "n.d", "nd", "[n.d.]", "s.d.", "o.j.", "undated", "no date", "0000:00:00 00:00:00", "0000-00-00"}
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_WHERE = ("file", "latitude", "longitude", "coordinates")  # a wrong guess among two of these would do harm


@dataclass(frozen=True)
class Columns:
    header: list[str]
    meanings: list[str]  # keys of MEANINGS, one for each column
    chosen: Chosen

    @classmethod
    def of(cls, header: list[str], chosen: Chosen | None = None, below: Sequence[list[str]] = ()) -> Self:
        """`below` is the first rows, which show the files' column if no heading does."""
        chosen, names = chosen or {}, column_names(header)
        meanings = [chosen.get(name, "") for name in names]
        free = ["" if name in chosen else heading for name, heading in zip(names, header, strict=True)]
        plain = [plain_heading(heading) for heading in free]

        def give(meaning: str, places: list[int]) -> None:
            if places and (meaning == "place" or meaning not in meanings):
                meanings[places[0]] = meaning

        def headed(spellings: Sequence[str]) -> list[int]:
            return [plain.index(name) for name in spellings if name in plain]

        for meaning, index in known_columns(free).items():
            give("date" if plain[index] == "date" else meaning, [index])
        give("date", headed(("date",) if "taken" in meanings else _DATE_NAMES))
        give("shelf_mark", headed(_SHELF_MARK_NAMES))
        for index in headed(_PLACE_NAMES):
            give("place", [index])
        unclaimed = (
            index
            for index, heading in enumerate(free)
            if heading and not meanings[index] and not heading.startswith(APPENDED)
        )
        give("file", [index for index in unclaimed if _names_photos(index, header, below)])
        return cls(header, meanings, chosen)

    @cached_property
    def names(self) -> list[str]:
        return column_names(self.header)

    def check(self) -> None:
        if "file" not in self.meanings:
            raise UnreadableInput("No column is headed “file”, and none has been chosen as the photos’ files.")
        for meaning in set(self.meanings) - {"", "place"}:
            if self.meanings.count(meaning) > 1:
                raise UnreadableInput(f"Only one column can be “{MEANINGS[meaning]}”.")
        unsettled = [str(index) if name in self.chosen else self.header[index] for index, name in enumerate(self.names)]
        check_columns(unsettled, {meaning: index for meaning, index in self._known if meaning in _WHERE})

    def row(self, line: int, cells: list[str]) -> Row:
        known = {meaning: cells[index] for meaning, index in self._known if index < len(cells)}
        if self._places:
            places = (tidy(stated(cells[index])) for index in self._places if index < len(cells))
            known["place"] = ", ".join(filter(None, places))
        extra = {name: cells[index] for name, index in self._kept if index < len(cells) and cells[index]}
        return Row(line, known, extra, overflows=any(cells[len(self.header) :]))

    @cached_property
    def _known(self) -> list[tuple[str, int]]:
        return [(meaning, index) for index, meaning in enumerate(self.meanings) if meaning not in ("", "place")]

    @cached_property
    def _places(self) -> list[int]:
        ranks = {name: rank for rank, name in enumerate(_PLACE_NAMES)}
        places = (index for index, meaning in enumerate(self.meanings) if meaning == "place")
        return sorted(places, key=lambda index: ranks.get(plain_heading(self.header[index]), 0))

    @cached_property
    def _kept(self) -> list[tuple[str, int]]:
        """Those that no standard column of an export repeats."""
        derived = RESULT_COLUMNS if {"date_edtf", "best_match_id"} <= set(self.header) else ()
        return [
            (name, index)
            for index, (name, meaning) in enumerate(zip(self.names, self.meanings, strict=True))
            if name not in derived
            and not name.startswith(APPENDED)
            and (meaning in ("", "place", "shelf_mark") or (meaning == "date" and plain_heading(name) != "date"))
        ]


def stated(cell: str) -> str:
    """Empty for the ways of writing that there is no value."""
    return "" if cell.casefold() in _NO_VALUE else cell


def checked_choices(chosen: Chosen) -> dict[str, str]:
    if unknown := next((meaning for meaning in chosen.values() if meaning not in MEANINGS), None):
        raise UnreadableInput(f"A column cannot be “{tidy(unknown)}”. It can be {', '.join(filter(None, MEANINGS))}.")
    if any(_NOT_TEXT.search(name) for name in chosen):
        raise UnreadableInput("A column’s name is not text.")
    return dict(chosen)


def _names_photos(index: int, header: list[str], below: Sequence[list[str]]) -> bool:
    photos = [_is_photo(row[index]) for row in below if index < len(row) and row[index]]
    return not _is_photo(header[index]) and 2 * sum(photos) > len(photos)


def _is_photo(name: str) -> bool:
    return name[name.rfind(".") :].lower() in PHOTO_SUFFIXES
