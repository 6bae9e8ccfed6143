"""Keeps the index's parts as folders of .npy files, which every process maps and so shares."""

import ctypes
import dataclasses
import json
import mmap
import os
import shutil
import uuid
import weakref
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal, TypeVar, get_type_hints

import numpy as np
from django.conf import settings
from filelock import BaseFileLock, FileLock
from numpy.typing import NDArray

from search.common.storage import file_digest, is_intact, write_atomically
from search.models import IndexPart

Part = TypeVar("Part")
FORMAT, OLDEST_FORMAT = 2, 1  # an older part is searched until a refresh has built it again
_ABOUT = "about.json"
_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_ssize_t
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long]
_libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]


def index_folder() -> Path:
    folder = Path(settings.VISEARCH_HOME) / "index"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def index_lock(name: Literal["refreshing", "adding"]) -> BaseFileLock:
    """Whoever needs both takes them in that order. Parts' folders are deleted only under both."""
    return FileLock(index_folder() / f"{name}.lock", is_singleton=True)


def write_part(kind: IndexPart.Kind, contents: Any, photos: int) -> IndexPart:
    """Write a dataclass of arrays to disk. Nobody reads it until the row that this returns is saved."""
    part = IndexPart(name=uuid.uuid4().hex, kind=kind, photos=photos)
    folder = index_folder() / part.name
    folder.mkdir()
    try:
        for name, value in _leaves(contents, ""):
            with (folder / f"{name}npy").open("wb") as file:
                # Given the file itself, NumPy would report a full disk without its error number.
                np.save(SimpleNamespace(write=file.write), value, allow_pickle=False)
                file.flush()
                os.fsync(file.fileno())
        files = {path.name: [path.stat().st_size, file_digest(path)] for path in folder.iterdir()}
        write_atomically(folder / _ABOUT, [json.dumps({"format": FORMAT, "files": files}).encode()], durable=True)
    except OSError:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return part


def read_part(part: IndexPart, kind: type[Part]) -> Part:
    _listed_files(part)
    contents: Part = _read(index_folder() / part.name, kind, "")
    return contents


def is_in_older_format(part: IndexPart) -> bool:
    return bool(_about(part)["format"] < FORMAT)


def damaged_files(part: IndexPart, *, deep: bool) -> list[str]:
    folder = index_folder() / part.name
    try:
        files = _listed_files(part)
    except (OSError, ValueError, KeyError, TypeError):
        return [_ABOUT]
    return [
        name for name, (size, digest) in files.items() if not is_intact(folder / name, size, digest if deep else None)
    ]


def unlisted_parts() -> list[Path]:
    folders = list(index_folder().glob("[0-9a-f]" * 32 + "/"))  # only names that `write_part` gives out
    listed = set(IndexPart.objects.values_list("name", flat=True))
    return [folder for folder in folders if folder.name not in listed]


def delete_unlisted_parts() -> None:
    """Call while holding the index's lock. Processes that have a part mapped keep it until they let go."""
    for folder in unlisted_parts():
        shutil.rmtree(folder, ignore_errors=True)


def _listed_files(part: IndexPart) -> dict[str, tuple[int, str]]:
    """The size and digest of each. Raises ValueError if the part is in a format that cannot be read."""
    about = _about(part)
    if not OLDEST_FORMAT <= about["format"] <= FORMAT:
        raise ValueError(f"The index is in format {about['format']}; this version of visearch reads up to {FORMAT}.")
    return dict(about["files"])


def _about(part: IndexPart) -> Any:
    return json.loads((index_folder() / part.name / _ABOUT).read_bytes())


def _leaves(contents: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    if not dataclasses.is_dataclass(contents):
        yield prefix, contents
        return
    for field in dataclasses.fields(contents):
        yield from _leaves(getattr(contents, field.name), f"{prefix}{field.name}.")


def _read(folder: Path, kind: Any, prefix: str) -> Any:
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return kind(**{name: _read(folder, hint, f"{prefix}{name}.") for name, hint in get_type_hints(kind).items()})
    array = _mapped(folder / f"{prefix}npy")
    return array.item() if kind in (str, int, bool) else array


def _mapped(path: Path) -> NDArray[Any]:
    """Before Python 3.13 the `mmap` module keeps a descriptor open for each map, and macOS allows only 256."""
    layout = np.load(path, mmap_mode="r")
    size = layout.offset + layout.nbytes
    with path.open("rb") as file:
        # Copy-on-write, though never written: numba would compile every kernel again for read-only arrays.
        address = _libc.mmap(None, size, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE, file.fileno(), 0)
    if address == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(path))
    memory = (ctypes.c_char * size).from_address(address)
    weakref.finalize(memory, _libc.munmap, address, size).atexit = False  # other threads may still be searching
    return np.ndarray(layout.shape, layout.dtype, memoryview(memory), layout.offset, layout.strides)
