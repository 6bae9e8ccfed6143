"""Keeps the index's parts as folders of .npy files, which every process maps and so shares."""

import dataclasses
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import numpy as np
from django.conf import settings

from search.models import IndexPart

Part = TypeVar("Part")


def index_folder() -> Path:
    folder = Path(settings.VISEARCH_HOME) / "index"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_part(kind: IndexPart.Kind, contents: Any, photos: int) -> IndexPart:
    """Write a dataclass of arrays to disk. Nobody reads it until the row that this returns is saved."""
    part = IndexPart(name=uuid.uuid4().hex, kind=kind, photos=photos)
    folder = index_folder() / part.name
    folder.mkdir()
    for name, value in _leaves(contents, ""):
        with (folder / f"{name}npy").open("wb") as file:
            np.save(file, value, allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
    return part


def read_part(part: IndexPart, kind: type[Part]) -> Part:
    contents: Part = _read(index_folder() / part.name, kind, "")
    return contents


def delete_unlisted_parts() -> None:
    """Call while holding the index's lock. Processes that have a part mapped keep it until they let go."""
    listed = set(IndexPart.objects.values_list("name", flat=True))
    for folder in index_folder().iterdir():
        if folder.is_dir() and folder.name not in listed:
            shutil.rmtree(folder, ignore_errors=True)


def _leaves(contents: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    if not dataclasses.is_dataclass(contents):
        yield prefix, contents
        return
    for field in dataclasses.fields(contents):
        yield from _leaves(getattr(contents, field.name), f"{prefix}{field.name}.")


def _read(folder: Path, kind: Any, prefix: str) -> Any:
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return kind(**{name: _read(folder, hint, f"{prefix}{name}.") for name, hint in get_type_hints(kind).items()})
    # Copy-on-write, though never written: numba would compile every kernel again for read-only arrays.
    array = np.asarray(np.load(folder / f"{prefix}npy", mmap_mode="c"))
    return array.item() if kind in (str, int, bool) else array
