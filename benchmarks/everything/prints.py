"""Old prints: locating them, proposing and accepting their places, and showing then and now."""

from dataclasses import replace
from functools import partial

from benchmarks.everything.bench import Bench, Floor
from benchmarks.everything.inputs import SCENES
from benchmarks.everything.site import Site, running_site
from benchmarks.old_prints import BADLY_FADED, SEPIA
from benchmarks.processes import program_ms
from geo.evaluation.running import PROGRAM
from geo.review.accepting import sure_items
from search.models import Photo
from search.vision.parameters import CONFIDENCE

FEW, MANY = 8, 200
KINDS = {"A sepia print": SEPIA, "A badly faded print": BADLY_FADED, "A 15 MP scan": replace(SEPIA, side_px=4000)}


def measure(bench: Bench) -> None:
    with running_site(bench) as site:
        for what, wear in KINDS.items():
            files = bench.inputs.prints(len(SCENES), wear)
            bench.row(what, "API", partial(site.locate_ms, files), site.query, at_most=2.5)
        site.sign_in()
        for size in (FEW, bench.count(MANY)):
            _measure_review(bench, site, size)
        accepted = [each.proposal.photo_id for each in sure_items(CONFIDENCE.likely)]
        site.decide("queue/accept-many", min_confidence=CONFIDENCE.likely)
        site.settle()
        _measure_then_and_now(bench, site, accepted)
    starting = Floor("`visearch sources`", partial(program_ms, *PROGRAM, "sources"))
    editing_ms = partial(program_ms, *PROGRAM, "edit", str(accepted[0]), "--date", "c. 1910")
    bench.row("Editing a print's date", "command", editing_ms, starting, at_most=3)


def _measure_review(bench: Bench, site: Site, size: int) -> None:
    folder, before = bench.inputs.prints(size)[0].parent, Photo.objects.count()

    def each_ms() -> float:
        ms = site.once_ms(partial(site.ask, "POST", "sources/", curator=True, json={"path": str(folder)}))
        return ms / (Photo.objects.count() - before)

    bench.row(f"Adding and proposing a place for each of {size} prints", "page, API", each_ms, site.query, at_most=4)
    for what, through, address in (
        ("The queue", "API", "review/queue/"),
        ("The queue", "page", "/review/"),
        ("The list to accept at once", "page", "/review/many/"),
    ):
        bench.row(f"{what}, with {size} prints", through, partial(site.get_ms, address), site.query, at_most=1)
    accept = partial(site.decide_and_undo, "queue/accept-many", min_confidence=CONFIDENCE.likely)
    what = f"Accepting {len(sure_items(CONFIDENCE.likely))} and undoing that, with the refresh"
    singly = Floor("a query for each print", lambda: size * site.query.ms)
    bench.row(what, "page, API", partial(site.once_ms, accept), singly, at_most=2)


def _measure_then_and_now(bench: Bench, site: Site, prints: list[int | None]) -> None:
    warming, *others = (f"photos/{pk}/then-and-now/" for pk in prints[:4])
    pair = site.ask("GET", warming).json()

    def choosing_ms() -> float:
        return site.once_ms(lambda: [site.ask("GET", address) for address in others]) / len(others)

    bench.row("Then and now: choosing the later photo", "API", choosing_ms, site.query, at_most=5)
    showing_ms = partial(site.get_ms, pair["page_url"], pair["then_url"], pair["now_url"])
    bench.row("Then and now: showing the pair", "page", showing_ms, site.query, at_most=1)
    download_ms = partial(site.get_ms, pair["download_url"])
    bench.row("Then and now: downloading it", "page, API", download_ms, site.query, at_most=1)
