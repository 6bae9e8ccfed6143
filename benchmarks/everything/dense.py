"""A much-photographed landmark, where every photo matches every other; then curating and backing up all that."""

import sys
from functools import partial

from django.db.models import Count

from benchmarks.everything.bench import Bench, Floor
from benchmarks.everything.inputs import SMALL
from benchmarks.everything.site import Site, running_site
from benchmarks.processes import cpu_ms_of, program_ms
from geo.evaluation.running import PROGRAM
from geo.models import Landmark

FEW, MANY = 100, 1000


def measure(bench: Bench) -> None:
    few, many = (bench.inputs.dense(bench.count(size)) for size in (FEW, MANY))
    _measure_backups(bench)

    def in_proportion_ms() -> float:
        spare = {"VISEARCH_HOME": str(bench.work / "few")}
        adding_ms, starting_ms = (cpu_ms_of("add", few[0].parent, **spare) for _ in range(2))
        return starting_ms + (adding_ms - starting_ms) * len(many) / len(few)

    proportional = Floor(f"{len(few)} of them, in proportion", in_proportion_ms)
    adding_ms = partial(cpu_ms_of, "add", "--public", many[0].parent, VISEARCH_WORKERS="2")
    bench.row(f"Adding {len(many):,} near-identical views", "command", adding_ms, proportional, at_most=1.5)
    with running_site(bench) as site:
        _measure_site(bench, site)
    _measure_backups(bench)


def _measure_site(bench: Bench, site: Site) -> None:
    landmark = Landmark.objects.annotate(size=Count("photos")).latest("size")
    ids, views = list(landmark.photos.values_list("pk", flat=True)), bench.inputs.berlin()[1]
    guide = partial(site.send, "/guide/")
    elsewhere = Floor("one elsewhere", partial(site.each_ms, guide, bench.inputs.scenes(SMALL)))
    bench.row("A query there", "API", partial(site.locate_ms, views), site.query, at_most=1.5)
    bench.row("The guide there, with outlines", "page", partial(site.each_ms, guide, views), elsewhere, at_most=1.5)
    for through, address in (("page", f"/landmarks/{landmark.pk}/"), ("API", f"landmarks/{landmark.pk}/")):
        showing_ms = partial(site.mean_ms, partial(site.ask, "GET", address))
        bench.row(f"The landmark, of {len(ids):,} photos", through, showing_ms, site.query, at_most=1)

    decide_and_undo = partial(site.decide_and_undo, photo_ids=ids)
    refresh = partial(site.ask, "POST", "jobs/refresh/", curator=True)
    refreshing = Floor("a refresh with nothing to do", partial(site.once_ms, refresh))
    for verb, action in {
        "Tagging": partial(decide_and_undo, "photos/tag", add=["cathedral"]),
        "Moving": partial(decide_and_undo, "photos/move", position={"latitude": 52.52, "longitude": 13.4}),
    }.items():
        what = f"{verb} them all and undoing that, with the refresh"
        bench.row(what, "page, API", partial(site.once_ms, action), refreshing, at_most=5)


def _measure_backups(bench: Bench) -> None:
    count = sum(1 for _ in bench.home.glob("previews/*/*.jpg"))
    backup, new = bench.work / f"backup-{count}", {"VISEARCH_HOME": str(bench.work / f"restored-{count}")}
    copy = f"import shutil; shutil.copytree({str(bench.home)!r}, {str(bench.work / f'copy-{count}')!r})"
    starting = Floor("`visearch sources`", partial(program_ms, *PROGRAM, "sources"))
    copying = starting.plus(Floor("copying the folder", partial(program_ms, sys.executable, "-c", copy)))
    for what, timing, at_most in (
        ("Backing up", partial(program_ms, *PROGRAM, "backup", backup), 4),
        ("Restoring", partial(program_ms, *PROGRAM, "restore", backup, **new), 6),
        ("Checking", partial(program_ms, *PROGRAM, "check"), 4),
        ("Checking every byte of", partial(program_ms, *PROGRAM, "check", "--deep"), 10),
        ("Refreshing and mending", partial(cpu_ms_of, "refresh"), 15),
    ):
        bench.row(f"{what} {count:,} photos", "command", timing, copying, at_most=at_most)
