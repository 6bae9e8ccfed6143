"""Reads a folder of photos with known answers. Its files and columns say which kind of set it is."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from search.common.errors import UnreadableInput
from search.common.geometry import Box, Position
from search.formats.boxes import parse_box
from search.formats.catalogues import MAX_MANIFEST_BYTES
from search.formats.coordinates import number_or_nan
from search.formats.decode import PREVIEW_SIDE, decode, read_photo_bytes
from search.formats.encodings import text_lines
from search.formats.files import printable_path, read_limited
from search.formats.folders import scan_folder
from search.formats.manifest import ManifestRow, read_manifest
from search.formats.tables import read_rows
from search.formats.text import tidy

_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_ARTICLE_COLUMNS: dict[str, tuple[str, ...]] = {
    "landmark": ("landmark",),
    "articles": ("articles",),
    "in_world_table": ("inworldtable",),
}


@dataclass(frozen=True, kw_only=True)
class SetQuery:
    path: Path
    box: Box | None = None
    easy: frozenset[Path] = frozenset()
    hard: frozenset[Path] = frozenset()
    junk: frozenset[Path] = frozenset()
    position: Position | None = None
    covered: bool = False
    landmark: str = ""


@dataclass(frozen=True)
class Articles:
    titles: list[str]
    in_gazetteer: bool


@dataclass(frozen=True, kw_only=True)
class PhotoSet:
    folder: Path
    source: Path | None  # what to give `visearch add`
    is_retrieval: bool  # judged by its ranking; otherwise by its positions
    references: dict[Path, Position | None]
    queries: list[SetQuery]
    articles: dict[str, Articles] = field(default_factory=dict)  # by landmark

    @property
    def has_landmarks(self) -> bool:
        return any(query.landmark for query in self.queries)


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    """Bad input inside it names this file."""
    try:
        yield
    except UnreadableInput as error:
        raise UnreadableInput(f"{printable_path(path)}: {error}") from error


def read_pixels(path: Path, box: Box | None, *, max_side: int = PREVIEW_SIDE) -> NDArray[np.uint8]:
    with blamed_on(path):
        return decode(read_photo_bytes(path), max_side=max_side, box=box).pixels


def read_set(folder: Path) -> PhotoSet:
    """Raises UnreadableInput for any flaw, since a row left out would change the figures."""
    folder = folder.resolve()
    if (folder / "truth.json").exists():
        photo_set = _retrieval_set(folder)
    elif (folder / "queries.csv").exists():
        photo_set = _location_set(folder)
    else:
        raise UnreadableInput(f"{printable_path(folder)} is not a folder with a truth.json or a queries.csv.")
    if not photo_set.queries:
        raise UnreadableInput(f"{printable_path(folder)} lists no queries.")
    return photo_set


def _retrieval_set(folder: Path) -> PhotoSet:
    truth = folder / "truth.json"
    try:
        queries = [_ranked_query(folder, entry) for entry in json.loads("".join(_lines(truth)))]
    except KeyError as error:
        raise UnreadableInput(f"{printable_path(truth)}: a query has no {error}.") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise UnreadableInput(f"{printable_path(truth)} is not a list of queries: {error}") from error
    source = folder / "reference"
    references = dict.fromkeys(sorted(photo.path.resolve() for photo in scan_folder(source).photos))
    listed = {path for query in queries for path in (query.path, *query.easy, *query.hard)}
    if missing := sorted(path for path in listed if not path.is_file()):
        raise UnreadableInput(f"{printable_path(truth)} lists {printable_path(missing[0])}, which does not exist.")
    return PhotoSet(folder=folder, source=source, is_retrieval=True, references=references, queries=queries)


def _ranked_query(folder: Path, entry: dict[str, Any]) -> SetQuery:
    def references(kind: str) -> frozenset[Path]:
        return frozenset((folder / "reference" / name).resolve() for name in entry[kind])

    return SetQuery(
        path=folder / "queries" / entry["file"],
        box=parse_box(",".join(map(str, entry["box"]))) if entry.get("box") else None,
        easy=references("easy"),
        hard=references("hard"),
        junk=references("junk"),
    )


def _location_set(folder: Path) -> PhotoSet:
    source = folder / "reference.csv" if (folder / "reference.csv").exists() else None
    references = {row.path.resolve(): row.metadata.position for row in _rows(source)} if source else {}
    queries = [_placed_query(folder / "queries.csv", row) for row in _rows(folder / "queries.csv")]
    if not source and any(query.covered for query in queries):
        raise UnreadableInput(f"{printable_path(folder)} has covered queries, but no reference.csv to cover them.")
    articles = _articles(folder / "articles.csv", queries) if (folder / "articles.csv").exists() else {}
    return PhotoSet(
        folder=folder, source=source, is_retrieval=False, references=references, queries=queries, articles=articles
    )


def _rows(table: Path) -> list[ManifestRow]:
    manifest = read_manifest(table)
    if manifest.problems:
        first = manifest.problems[0]
        raise UnreadableInput(f"{printable_path(table)}, line {first.line} ({first.file}): {first.cause}")
    if manifest.without_file:
        raise UnreadableInput(f"{printable_path(table)}, line {manifest.without_file[0]}: The row names no file.")
    return manifest.rows


def _placed_query(table: Path, row: ManifestRow) -> SetQuery:
    cells = {heading.casefold(): cell for heading, cell in row.metadata.extra.items()}
    covered = _flag(cells, "covered", table, row.line)
    if covered and row.metadata.position is None:
        raise UnreadableInput(f"{printable_path(table)}, line {row.line}: a covered query needs its true position.")
    landmark = tidy(cells.get("landmark", ""))
    return SetQuery(path=row.path, position=row.metadata.position, covered=covered, landmark=landmark)


def _articles(table: Path, queries: list[SetQuery]) -> dict[str, Articles]:
    with blamed_on(table):
        rows = read_rows(_lines(table), _ARTICLE_COLUMNS)
    articles = {
        tidy(row.known.get("landmark", "")): Articles(
            [tidy(title) for title in row.known.get("articles", "").split("|") if title.strip()],
            _flag(row.known, "in_world_table", table, row.line),
        )
        for row in rows
    }
    if missing := sorted({query.landmark for query in queries if query.covered} - articles.keys()):
        raise UnreadableInput(f"{printable_path(table)} has no row for the landmark “{missing[0]}”.")
    return articles


def _flag(cells: dict[str, str], column: str, table: Path, line: int) -> bool:
    cell = cells.get(column, "").casefold()
    if (flag := number_or_nan(_FLAGS.get(cell, cell))) not in (0, 1):
        raise UnreadableInput(f"{printable_path(table)}, line {line}: the column “{column}” must hold 1 or 0.")
    return flag == 1


def _lines(path: Path) -> Iterator[str]:
    return text_lines(BytesIO(read_limited(path, MAX_MANIFEST_BYTES)))
