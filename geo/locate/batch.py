"""Locating many files, on all cores, with the answers in the order asked."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from django.conf import settings
from django.db import connections

from geo.guess.guessing import is_ready
from geo.locate.answer import Answer, Status
from geo.locate.locating import locate
from search.common.errors import UnreadableInput
from search.common.geometry import Area, Box
from search.common.progress import Progress
from search.engine.searching import warm_up
from search.engine.weights import fetch_weights, outdated_photos, weights_state
from search.formats.decode import read_photo_bytes
from search.formats.files import printable_name, printable_path
from search.formats.folders import scan_folder
from search.models import Photo

T = TypeVar("T")

_AHEAD_PER_THREAD = 4  # enough that one slow photo does not leave the other threads idle


def gather(paths: Iterable[Path], warn: Callable[[str], None]) -> list[Path]:
    """The paths, with each folder replaced by the photos in it."""
    files = []
    for path in paths:
        if not os.path.isdir(path):
            files.append(path)
            continue
        scan = scan_folder(path, skip=[settings.VISEARCH_HOME])
        files += [photo.path for photo in scan.photos]
        for problem in scan.problems:
            warn(f"{printable_path(problem.path)}: {problem.cause}")
        if not scan.photos:
            warn(f"{printable_path(path)}: There are no photos in this folder.")
    return files


def prepare_weights(progress: Progress, warn: Callable[[str], None], *, album: bool = False) -> None:
    """Fetch the weights if there is anything to search, and say if the search will be weaker than it could be."""
    if not album and not Photo.objects.exists():
        if not is_ready():
            warn("The collection is empty. Add photos with `visearch add`, or guess with `visearch world install`.")
    elif not (weights_state().ready or (state := fetch_weights(progress)).ready):
        warn(state.message)
    elif outdated := outdated_photos().count():
        warn(f"{outdated:,} of the collection's photos are not described in full yet. Run `visearch refresh`.")


def locate_files(
    files: Sequence[Path], *, box: Box | None, top: int, hint: Area | None, progress: Progress
) -> Iterator[tuple[Path, Answer]]:
    """Searches as a curator. A file that cannot be read gives an answer with the status "error"."""
    return zip(files, map_files(partial(_locate_file, box=box, top=top, hint=hint), files, progress), strict=True)


def map_files(answer: Callable[[Path], T], files: Sequence[Path], progress: Progress) -> Iterator[T]:
    progress("Locating", 0, len(files))
    threads = min(settings.VISEARCH_WORKERS, len(files))
    answers = _in_parallel(answer, files, threads) if threads > 1 else map(answer, files)
    for done, result in enumerate(answers, start=1):
        yield result
        progress("Locating", done, len(files))


def _locate_file(path: Path, *, box: Box | None, top: int, hint: Area | None) -> Answer:
    name = printable_name(path)
    try:
        return locate(read_photo_bytes(path), name=name, box=box, top=top, hint=hint, public_only=False)
    except UnreadableInput as error:
        return Answer(file=name, status=Status.ERROR, error=str(error))


def _in_parallel(answer: Callable[[Path], T], files: Sequence[Path], threads: int) -> Iterator[T]:
    def task(path: Path) -> T:
        try:
            return answer(path)
        finally:
            connections.close_all()

    pool = ThreadPoolExecutor(threads)
    waiting: deque[Future[T]] = deque()
    try:
        warm_up()
        for path in files:
            waiting.append(pool.submit(task, path))
            if len(waiting) >= threads * _AHEAD_PER_THREAD:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
