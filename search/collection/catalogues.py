"""A curator's catalogue: showing how it would be read, and keeping its cells so that an export can give them back."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from django.db import transaction
from xxhash import xxh3_128

from search.collection.sources import checked_path, kind_of
from search.common.errors import UnreadableInput
from search.formats.catalogues import Table
from search.formats.columns import Chosen, checked_choices
from search.formats.encodings import checked_encoding
from search.formats.files import printable_path
from search.formats.manifest import Manifest, filled, open_manifest
from search.formats.sheets import Cell
from search.formats.text import tidy
from search.models import Catalogue, CatalogueRow, Source

EXAMPLES, EXAMPLE_LETTERS, ROWS_SAMPLED, MOST_PROBLEMS = 3, 80, 200, 20
_ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class ColumnPreview:
    name: str
    meaning: str
    examples: list[str]


@dataclass(frozen=True, kw_only=True)
class Preview:
    columns: list[ColumnPreview]
    chosen: Chosen
    sheets: list[str]  # those that list photos
    refusal: str  # why it cannot be imported as it stands
    photos: int
    placed: int
    dated: int
    without_file: int
    problem_count: int
    problems: list[str]
    guesses: list[str]

    def lines(self) -> Iterator[str]:
        for column in self.columns:
            yield f"{column.name} = {column.meaning or '(only kept)'}    {' | '.join(column.examples)}"
        counts = f"Photos found: {self.photos:,}. With a date: {self.dated:,}. With a position: {self.placed:,}."
        yield self.refusal or f"{counts} Rows with no file: {self.without_file:,}."
        yield from (*self.guesses, *self.problems)
        if more := self.problem_count - len(self.problems):
            yield f"More problems: {more:,}."


def preview(path: Path, encoding: str | None = None, columns: Chosen | None = None) -> Preview:
    """Nothing is stored. What is not given is as it was last time, if this catalogue is a source already."""
    if kind_of(path := checked_path(path)) != Source.Kind.MANIFEST:
        raise UnreadableInput(f"{printable_path(path)} is not a .csv, .xlsx or .ods file.")
    known = Source.objects.filter(kind=Source.Kind.MANIFEST, path=path).first() or Source()
    chosen = known.layout if columns is None else checked_choices(columns)
    manifest, refusal = (
        open_manifest(path, known.encoding if encoding is None else checked_encoding(encoding), chosen),
        "",
    )
    try:
        filled(manifest, path.parent)
    except UnreadableInput as error:
        refusal = str(error)
    listing = [table for table in manifest.tables if table.lists_photos]
    shown = listing or sorted(manifest.tables, key=lambda table: (table.sheet.hidden, -len(table.sheet.rows)))[:1]
    by_name: dict[str, ColumnPreview] = {}
    for column in (column for table in shown for column in _columns(table)):
        by_name.setdefault(column.name, column)
    said = [row.metadata for row in manifest.rows]
    return Preview(
        columns=list(by_name.values()),
        chosen=chosen,
        sheets=[table.sheet.name for table in listing if table.sheet.name],
        refusal=refusal,
        photos=len(said),
        placed=sum(each.position is not None for each in said),
        dated=sum(bool(each.date.first if each.date else each.taken) for each in said),
        without_file=len(manifest.without_file),
        problem_count=len(manifest.problems),
        problems=[f"{each} ({each.file})" if each.file else str(each) for each in manifest.problems[:MOST_PROBLEMS]],
        guesses=manifest.guesses,
    )


def _columns(table: Table) -> Iterator[ColumnPreview]:
    rows = [cells for _, cells in islice(table.body(), ROWS_SAMPLED)]
    for index, (name, meaning) in enumerate(zip(table.columns.names, table.columns.meanings, strict=True)):
        values = dict.fromkeys(tidy(row[index][:EXAMPLE_LETTERS]) for row in rows if index < len(row) and row[index])
        if values or table.columns.header[index]:
            yield ColumnPreview(name, meaning, list(values)[:EXAMPLES])


def keep_cells(source: Source, manifest: Manifest) -> None:
    """Replaces the source's stored cells, if they have changed."""
    sheets = [_sheet(table) for table in manifest.tables]
    digest = xxh3_128(msgspec.json.encode(sheets))
    for number, line, path, cells in _rows(manifest):
        digest.update(msgspec.json.encode([number, line, path and bytes(path), cells]))
    if Catalogue.objects.filter(source=source, digest=digest.hexdigest()).exists():
        return
    with transaction.atomic():
        if not Source.objects.select_for_update().filter(pk=source.pk):  # it was removed meanwhile
            return
        values = {"sheets": sheets, "digest": digest.hexdigest()}
        catalogue, _ = Catalogue.objects.update_or_create(source=source, defaults=values)
        catalogue.rows.all().delete()
        rows = (
            CatalogueRow(catalogue=catalogue, sheet=number, line=line, path=path, cells=cells)
            for number, line, path, cells in _rows(manifest)
        )
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            CatalogueRow.objects.bulk_create(batch)


def _sheet(table: Table) -> dict[str, Any]:
    return {
        "name": table.sheet.name,
        "hidden": table.sheet.hidden,
        "header_line": table.header_line if table.lists_photos else None,
        "width": max(map(len, table.sheet.rows.values()), default=0),
    }


def _rows(manifest: Manifest) -> Iterator[tuple[int, int, Path | None, list[Cell]]]:
    for number, table in enumerate(manifest.tables):
        for line, cells in table.sheet.rows.items():
            yield number, line, manifest.named.get((table.sheet.name, line)), cells
