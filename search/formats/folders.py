"""Finding the photos in a folder without opening them, and their sidecars by the names that programs give those."""

import os
import re
import stat
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, takewhile
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from search.formats.files import PHOTO_SUFFIXES, SIDECAR_SUFFIXES, failure, file_status
from search.formats.sidecars import takeout_photo_name

_TAKEOUT_LONGEST_STEM = 46
_COPY_NUMBER = re.compile(r"\(\d+\)$")
_EDITED = re.compile(
    r"-(edited|effects|bearbeitet|bewerkt|modifi(é|e\u0301)|modificato|editado|ha editado|editat|edytowane|redigerad"
    r"|redigeret|redigert|muokattu|upraveno|измененный|編集済み|已修改|수정됨)(?=(\(\d+\))?$)",
    re.IGNORECASE,
)
_FLICKR_SIDECAR = re.compile(r"photo_(\d+)\.json")
_FLICKR_SHORTEST_ID = 6  # shorter numbers are counters, such as the 0001 of DSC_0001
Find = Callable[[str], Path | None]  # the file of this name in the photo's folder, if there is one
# Bins and thumbnail caches. Folders whose names start with a dot are passed over too.
_SYSTEM_FOLDERS = frozenset(
    {"@eadir", "@recycle", "#recycle", "#snapshot", "$recycle.bin", "__macosx", "lost+found"}
    | {"system volume information"}
)


def sidecars_of(photo_name: str, find: Find) -> tuple[Path, ...]:
    """At most one XMP file, then at most one Takeout file."""
    stem, suffix = os.path.splitext(photo_name)
    xmp = find(f"{photo_name}.xmp") or find(f"{stem}.xmp")
    takeout = _takeout_sidecar(stem, suffix, find)
    if takeout is None and (original := _EDITED.sub("", stem)) != stem:
        takeout = _takeout_sidecar(original, suffix, find)
    return tuple(filter(None, (xmp, takeout)))


def is_sidecar_of(sidecar_name: str, photo_name: str) -> bool:
    """Going by their names alone."""
    wanted = _sidecar_key(sidecar_name)
    found = sidecars_of(photo_name, lambda name: Path(os.devnull) if _sidecar_key(name) == wanted else None)
    return bool(found) or flickr_id_of_sidecar(sidecar_name) in flickr_ids_of_photo(photo_name)


def _takeout_sidecar(stem: str, suffix: str, find: Find) -> Path | None:
    if len(stem) > _TAKEOUT_LONGEST_STEM and (own := _among_namesakes(stem, find)):
        return own
    spellings = [(stem, "")]
    if number := _COPY_NUMBER.search(stem):  # a(1).jpg is described by a.jpg(1).json
        spellings.insert(0, (stem[: number.start()], number[0]))
    for base, copy in spellings:
        names = (base + suffix, f"{base}{suffix}.supplemental-metadata", base, f"{base}.supplemental-metadata")
        for name in dict.fromkeys(name[:length] for name in names for length in (None, _TAKEOUT_LONGEST_STEM)):
            if sidecar := find(f"{name}{copy}.json"):
                return sidecar
    return None


def _among_namesakes(stem: str, find: Find) -> Path | None:
    """When several long names were clipped to the same one, only the sidecars' contents tell them apart."""
    clipped = stem[:_TAKEOUT_LONGEST_STEM]
    if not find(f"{clipped}(1).json"):
        return None
    numbered = (find(f"{clipped}({copy}).json" if copy else f"{clipped}.json") for copy in count())
    return next(
        (path for path in takewhile(bool, numbered) if path and takeout_photo_name(path).startswith(stem)), None
    )


def flickr_id_of_sidecar(name: str) -> str | None:
    match = _FLICKR_SIDECAR.fullmatch(name)
    return match[1] if match else None


def flickr_ids_of_photo(name: str) -> list[str]:
    """Flickr names a photo `title_ID_o.jpg`, or `ID_secret_o.jpg` when it has no title."""
    parts = os.path.splitext(name)[0].removesuffix("_o").split("_")
    return [part for part in (parts[-1], parts[0]) if part.isdigit() and len(part) >= _FLICKR_SHORTEST_ID]


class FoundPhoto(NamedTuple):
    location: str  # making a Path costs more than finding the file, and a rescan needs none
    size: int
    mtime_ns: int
    sidecars: tuple[Path, ...]

    @property
    def path(self) -> Path:
        return Path(self.location)


@dataclass(frozen=True)
class ScanProblem:
    """A file or folder that could not be looked at. What it holds is unknown, not gone."""

    path: Path
    cause: str


@dataclass
class FolderScan:
    photos: list[FoundPhoto] = field(default_factory=list)
    other_count: int = 0  # neither photos nor sidecars
    problems: list[ScanProblem] = field(default_factory=list)


def scan_folder(path: Path, *, skip: Iterable[Path] = ()) -> FolderScan:
    """Every photo under `path`, in order of name, leaving out the folders in `skip`."""
    return _Walk(path, skip).run()


def found_photo(path: Path) -> FoundPhoto:
    """One file that was named directly. Raises UnreadableInput if it is not there."""
    status = file_status(path)
    return FoundPhoto(str(path), status.st_size, status.st_mtime_ns, sidecars_beside(path))


def sidecars_beside(path: Path) -> tuple[Path, ...]:
    """Those of one photo, whether or not it is still there itself."""
    folder = str(path.parent)

    # Asking for each likely name costs the same however large the folder is, which listing it would not.
    def find(name: str) -> Path | None:
        stem, suffix = os.path.splitext(name)
        spellings = (os.path.join(folder, spelling) for spelling in (name, stem + suffix.upper()))
        return next(map(Path, filter(os.path.isfile, spellings)), None)

    flickr = (find(f"photo_{number}.json") for number in flickr_ids_of_photo(path.name))
    return *sidecars_of(path.name, find), *filter(None, flickr)


class _Walk:
    def __init__(self, root: Path, skip: Iterable[Path]) -> None:
        self._scan = FolderScan()
        self._waiting = deque([root])
        self._flickr: dict[str, Path] = {}
        self._seen: set[tuple[int, int]] = set()
        # A link up to a parent would bring in everything around the folder that was asked for.
        for folder in (*Path(os.path.realpath(root)).parents, *skip):
            with suppress(OSError):
                self._seen.add(_identity(folder))

    def run(self) -> FolderScan:
        while self._waiting:
            folder = self._waiting.popleft()
            try:
                if (identity := _identity(folder)) not in self._seen:
                    self._seen.add(identity)
                    self._visit(folder)
            except OSError as error:
                self._scan.problems.append(ScanProblem(folder, failure(error)))
        if self._flickr:  # Flickr's export keeps the JSON files in a folder of their own
            self._scan.photos = [self._with_flickr_sidecar(photo) for photo in self._scan.photos]
        return self._scan

    def _visit(self, folder: Path) -> None:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=attrgetter("name"))
        photos: list[FoundPhoto] = []
        subfolders: list[Path] = []
        sidecars: dict[str, str] = {}
        for entry in entries:
            name = entry.name
            suffix = "" if name.startswith(".") else name[name.rfind(".") :].lower()
            try:
                if entry.is_dir():
                    if not name.startswith(".") and name.lower() not in _SYSTEM_FOLDERS:
                        # Links wait until last, so that a folder is found under its real name if it has one here.
                        (self._waiting if entry.is_symlink() else subfolders).append(folder / name)
                elif suffix in PHOTO_SUFFIXES and stat.S_ISREG((status := entry.stat()).st_mode):
                    photos.append(FoundPhoto(entry.path, status.st_size, status.st_mtime_ns, ()))
                elif suffix in SIDECAR_SUFFIXES:
                    sidecars[_sidecar_key(name)] = name
                    if number := flickr_id_of_sidecar(name):
                        self._flickr[number] = folder / name
                else:
                    self._scan.other_count += 1
            except OSError as error:
                self._scan.problems.append(ScanProblem(folder / name, failure(error)))
        self._waiting.extendleft(reversed(subfolders))

        def find(name: str) -> Path | None:
            return folder / found if (found := sidecars.get(_sidecar_key(name))) else None

        if sidecars:
            photos = [each._replace(sidecars=sidecars_of(os.path.basename(each.location), find)) for each in photos]
        self._scan.photos += photos

    def _with_flickr_sidecar(self, photo: FoundPhoto) -> FoundPhoto:
        found = [self._flickr[number] for number in flickr_ids_of_photo(photo.path.name) if number in self._flickr]
        return photo._replace(sidecars=(*photo.sidecars, found[0])) if found else photo


def _identity(folder: Path) -> tuple[int, int]:
    status = folder.stat()
    return status.st_dev, status.st_ino


def _sidecar_key(name: str) -> str:
    """Programs disagree on the case of suffixes, and on nothing before them."""
    stem, dot, suffixes = name.partition(".")
    return stem + dot + suffixes.lower()
