"""Adding a folder again when nothing in it has changed."""

import os
import sys
from functools import partial
from pathlib import Path

from benchmarks.everything.bench import Bench, Floor, cpu_ms
from benchmarks.everything.inputs import SMALL
from benchmarks.processes import cpu_ms_of, program_ms
from search.collection import add_paths, rescan
from search.jobs.running import work
from search.models import IndexEntry, Photo, PhotoFile, Source

FILES, IN_A_FOLDER = 10_000, 200
_STAT = "import os, sys; [os.stat(f'{top}/{name}') for top, _, names in os.walk(sys.argv[1]) for name in names]"


def measure(bench: Bench) -> None:
    root = bench.work / "photos"
    root.mkdir()
    (root / "first.jpg").write_bytes(bench.inputs.scenes(SMALL)[0].read_bytes())
    source = add_paths([root], public=False)[0].source
    work()
    names = _pretend_to_import(source, root, bench.count(FILES))

    def rescan_ms() -> float:
        ms = cpu_ms(lambda: (rescan(source), work()), repeats=7)
        if (counts := source.jobs.latest("pk").counts) != {"unchanged": 1 + len(names)}:
            raise RuntimeError(f"The rescan found {counts}.")
        return ms

    what = f"{len(names):,} unchanged files"
    stat = Floor("`os.stat` on each", partial(cpu_ms, lambda: [os.stat(name) for name in names], repeats=7))
    walking = Floor("a Python program that walks and stats", partial(program_ms, sys.executable, "-c", _STAT, root))
    bench.row(f"{what}, in a running worker", "page, API", rescan_ms, stat, at_most=5)
    bench.row(f"{what}, with start-up", "command", partial(cpu_ms_of, "add", root), walking, at_most=5)


def _pretend_to_import(source: Source, root: Path, count: int) -> list[str]:
    """A rescan opens no file, so these need hold no picture."""
    paths = [root / f"2024-{number // IN_A_FOLDER:03}" / f"IMG_{number:05}.jpg" for number in range(count)]
    photos = Photo.objects.bulk_create(Photo(name=path.name, width=4032, height=3024) for path in paths)
    real, files = IndexEntry.objects.values("model", "quality", "segment_id", "linked").get(), []
    IndexEntry.objects.bulk_create(IndexEntry(photo=photo, **real) for photo in photos)
    for path, photo in zip(paths, photos, strict=True):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"unread")
        status = path.stat()
        files.append(PhotoFile(source=source, photo=photo, path=path, size=status.st_size, mtime_ns=status.st_mtime_ns))
    PhotoFile.objects.bulk_create(files)
    return list(map(str, paths))
