"""Which files are photos, reading one within a limit, and naming it."""

import math
import os
import stat
from pathlib import Path

from search.common.errors import UnreadableInput
from search.formats.text import visible

FORMAT_NAMES = "JPEG, HEIC, PNG, WebP, AVIF, TIFF or RAW"
RAW_SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".gpr", ".iiq", ".kdc", ".mef", ".mos", ".mrw"}
    | {".nef", ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"}
)
PHOTO_SUFFIXES = RAW_SUFFIXES.union(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".heic", ".heif", ".hif", ".png", ".webp", ".avif", ".tif", ".tiff"}
)
SIDECAR_SUFFIXES = frozenset({".xmp", ".json"})
ACCEPT = ",".join(["image/*", *sorted(PHOTO_SUFFIXES)])  # for a file input
PILLOW_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF")


def is_raw_name(name: str) -> bool:
    return name[name.rfind(".") :].lower() in RAW_SUFFIXES


def printable_name(path: Path | str) -> str:
    """The base name, with bytes that are not UTF-8 and control characters shown as escapes."""
    return printable_path(os.path.basename(path))


def printable_path(path: Path | str) -> str:
    return visible(os.fsencode(path).decode("utf-8", "backslashreplace"))


def read_limited(path: Path, max_bytes: int) -> bytes:
    try:
        check_size(file_status(path).st_size, max_bytes)
        return path.read_bytes()
    except OSError as error:
        raise UnreadableInput(failure(error)) from error


def file_status(path: Path) -> os.stat_result:
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        raise UnreadableInput(failure(error)) from error
    if not stat.S_ISREG(status.st_mode):  # reading a pipe or a device might never end
        raise UnreadableInput("It is not an ordinary file.")
    return status


def check_size(size: int, max_bytes: int) -> None:
    if size == 0:
        raise UnreadableInput("The file is empty.")
    if size > max_bytes:
        raise UnreadableInput(f"The file is {math.ceil(size / 1e6):,} MB; the limit is {max_bytes // 10**6} MB.")


def failure(error: OSError | ValueError) -> str:
    return f"{getattr(error, 'strerror', None) or error}."
