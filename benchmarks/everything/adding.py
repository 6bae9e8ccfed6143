"""Adding photos: reading, describing, previews, the index, the graph, landmarks and review."""

import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from PIL import Image

from benchmarks.everything.bench import Bench, Floor, cpu_ms, cpu_ms_each
from benchmarks.everything.formats import measure_kinds
from benchmarks.everything.inputs import SMALL
from benchmarks.everything.sheets import write_catalogue
from benchmarks.everything.site import running_site
from benchmarks.processes import cpu_ms_of, program_ms
from search.collection import add_paths
from search.collection.removal import remove_source
from search.engine.describing import describe
from search.formats.decode import decode
from search.formats.embedded import read_embedded
from search.jobs import request_refresh
from search.jobs.running import work
from search.models import Photo, Source

FOLDER_PHOTOS = 60


def measure(bench: Bench) -> None:
    small = bench.inputs.scenes(SMALL)
    _each_ms(small)  # loads the engine
    describing = Floor("decoding and describing", partial(cpu_ms_each, _describe, small))
    bench.row(SMALL, "job", partial(_each_ms, small), describing, at_most=2.5)
    measure_kinds(bench, "job", _each_ms)
    _measure_interfaces(bench)
    files = sorted((bench.inputs.data / "formats").rglob("*.jpg"))
    exiftool = Floor("ExifTool", partial(program_ms, "exiftool", "-n", "-fast", "-json", *files))
    what = f"Reading the metadata of {len(files)} JPEGs from many devices"
    bench.row(what, "job", lambda: len(files) * cpu_ms_each(_read_metadata, files), exiftool, at_most=1)


def _measure_interfaces(bench: Bench) -> None:
    files = bench.inputs.album(FOLDER_PHOTOS)
    folder, what = files[0].parent, f"A folder of {len(files)} small photos"
    job = Floor("the job alone", partial(_then_removed, partial(_job_ms, [folder])))
    command_ms = partial(_then_removed, partial(cpu_ms_of, "add", folder))
    bench.row(f"{what}, with start-up", "command", command_ms, job, at_most=2)
    script = sys.executable, "-c", "import sys, visearch; visearch.open().add(sys.argv[1])", folder
    bench.row(f"{what}, with start-up", "Python", partial(_then_removed, partial(program_ms, *script)), job, at_most=2)
    catalogue = write_catalogue(bench.work / "catalogue.xlsx", files)
    listed_ms = partial(_then_removed, partial(_job_ms, [catalogue]))
    bench.row("The same photos, listed in a workbook", "job", listed_ms, job, at_most=1.15)
    with running_site(bench) as site:
        by_path = partial(site.ask, "POST", "sources/", curator=True, json={"path": str(folder)})
        uploads = [("files", (file.name, file.read_bytes())) for file in files]
        by_upload = partial(site.ask, "POST", "sources/upload/", curator=True, files=uploads)
        _then_removed(partial(site.once_ms, partial(by_path, json={"path": str(files[0])})), site.settle)  # warms it up
        for how, add in (("by its path", by_path), ("uploaded", by_upload)):
            timing = partial(_then_removed, partial(site.once_ms, add), site.settle)
            bench.row(f"{what}, {how}", "page, API", timing, job, at_most=1.25)


def _each_ms(files: list[Path]) -> float:
    """What each photo adds to the cost of a job."""
    ms = min(_then_removed(partial(_job_ms, files)) for _ in range(1 if files[0].suffix == ".heic" else 2))
    return (ms - _idle_refresh_ms()) / len(files)


def _job_ms(paths: list[Path]) -> float:
    add_paths(paths, public=False)  # so never into one of the collection's own sources, which are public
    return cpu_ms(work)


def _then_removed(timing: Callable[[], float], finish_jobs: Callable[[], None] = work) -> float:
    """So that each row starts from the same collection."""
    sources, photos = list(Source.objects.values_list("pk", flat=True)), Photo.objects.count()
    ms = timing()
    if Photo.objects.count() == photos:
        raise RuntimeError("No photo was added.")
    for source in Source.objects.exclude(pk__in=sources):
        remove_source(source)
    finish_jobs()
    return ms


@cache
def _idle_refresh_ms() -> float:
    return cpu_ms(lambda: (request_refresh(), work()), repeats=3)


def _describe(photo: Path) -> None:
    describe(decode(photo.read_bytes()).pixels)


def _read_metadata(photo: Path) -> None:
    with Image.open(photo) as image:
        read_embedded(image)
