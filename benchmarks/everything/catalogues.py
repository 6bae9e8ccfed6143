"""Checking a catalogue's columns, keeping its cells, and giving it back with the results."""

import io
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas

from benchmarks.everything.bench import Bench, Floor, cpu_ms
from benchmarks.everything.sheets import write_catalogue
from benchmarks.everything.site import Site, running_site
from benchmarks.processes import curator_token, program_ms
from geo.evaluation.running import PROGRAM
from search.collection import add_paths
from search.jobs.claims import ready_jobs
from search.jobs.kinds import listed
from search.jobs.queueing import without_messages
from search.jobs.running import take_turn
from search.models import Job, Photo, PhotoFile

FEW, MANY = 100, 20_000


def measure(bench: Bench) -> None:
    # With no worker, since the scans hold no pictures.
    with running_site(replace(bench, token=curator_token()), VISEARCH_WORKERS="0") as site:
        listed("JOBS")  # which a worker loads as it starts
        for size in (FEW, bench.count(MANY)):
            (folder := bench.work / str(size)).mkdir()
            scans = [folder / f"{number:05}.jpg" for number in range(size)]
            for scan in scans:
                scan.write_bytes(b"unread")
            _measure_size(bench, site, scans)


def _measure_size(bench: Bench, site: Site, scans: list[Path]) -> None:
    def preview(path: Path) -> None:
        shown = site.ask("POST", "sources/preview/", curator=True, json={"path": str(path)}).json()
        if shown["dated"] != len(scans):
            raise RuntimeError(f"Only {shown['dated']} rows were understood.")

    what = f"a catalogue of {len(scans):,} rows"
    csv, xlsx, ods = (write_catalogue(scans[0].with_name(f"all.{kind}"), scans) for kind in ("csv", "xlsx", "ods"))
    reading = Floor("pandas reading the .xlsx", partial(cpu_ms, partial(pandas.read_excel, xlsx), repeats=2))
    for path in (csv, xlsx, ods):
        checking_ms = partial(site.mean_ms, partial(preview, path))
        bench.row(f"Checking {what}, as {path.suffix}", "page, API", checking_ms, reading, at_most=2)
    script = sys.executable, "-c", "import pandas, sys; pandas.read_excel(sys.argv[1])", xlsx
    command_ms = partial(program_ms, *PROGRAM, "add", "--preview", xlsx)
    peer = Floor("a program in which pandas reads it", partial(program_ms, *script))
    bench.row(f"Checking {what}, as .xlsx", "command", command_ms, peer, at_most=2)
    with without_messages():
        (job,) = add_paths([xlsx], public=False)
        bench.row(f"Importing {what}, photos aside", "job", partial(cpu_ms, partial(_plan, job)), reading, at_most=4)
    photos = Photo.objects.bulk_create(Photo(name=scan.name, width=640, height=480) for scan in scans)
    files = (PhotoFile(source=job.source, photo=photo, path=scan) for photo, scan in zip(photos, scans, strict=True))
    PhotoFile.objects.bulk_create(files)
    table = pandas.read_excel(xlsx)
    writing = Floor("pandas writing its own columns", partial(cpu_ms, lambda: table.to_excel(io.BytesIO()), repeats=2))
    download_ms = partial(site.get_ms, f"export/xlsx/?source={job.source_id}", curator=True)
    bench.row(f"Downloading {what}, with results", "page, API", download_ms, writing, at_most=3)


def _plan(job: Job) -> None:
    """Every step before the first photo is read."""
    while not job.items.exists():
        take_turn(job.pk, ready_jobs().get(pk=job.pk).turn_at)
