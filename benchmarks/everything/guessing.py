"""With the world installed: guesses, a trip's stops, learning what photos show, and finding them by that."""

from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import visearch
from benchmarks.everything.albums import singly_ms, upload
from benchmarks.everything.bench import Bench, Floor, cpu_ms, cpu_ms_each
from benchmarks.everything.formats import LARGE_JPEG
from benchmarks.everything.inputs import SMALL
from benchmarks.everything.locating import command_ms
from benchmarks.everything.site import Site, running_site
from benchmarks.everything.start import importing_libraries
from benchmarks.processes import curator_token, program_ms
from geo.evaluation.running import PROGRAM
from geo.models import Album
from search.engine.describing import describe
from search.engine.meanings import photo_meaning, text_meanings
from search.formats.decode import decode
from search.models import PhotoMeaning

SMALL_TRIP, LARGE_TRIP, LEARNT = 8, 100, 20
PORTUGAL = {"hint_latitude": 39.5, "hint_longitude": -8, "hint_radius_m": 300_000}


def measure(bench: Bench) -> None:
    small = bench.inputs.scenes(SMALL)
    models = Floor("describing it, and the world model", partial(cpu_ms_each, _run_models, small))
    with running_site(replace(bench, token=curator_token())) as site:
        if not site.send("locate/", small[0])["guesses"]:
            raise RuntimeError("Nothing is guessed. Is the world installed there?")
        guess = Floor("a guess", lambda: site.query.ms)
        bench.row(f"Guessing a {SMALL}", "API", lambda: guess.ms, models, at_most=1.25)
        large_ms = partial(site.locate_ms, bench.inputs.scenes("12 MP JPEG"))
        bench.row("Guessing a 12 MP JPEG", "API", large_ms, guess, at_most=LARGE_JPEG)
        hinted_ms = partial(site.each_ms, partial(site.send, "locate/", data=PORTUGAL), small)
        bench.row("Guessing inside a country", "API", hinted_ms, guess, at_most=1.15)
        bench.row(f"Guessing a {SMALL}, and its result", "page", partial(site.result_ms, small), guess, at_most=1.5)
        places_ms = partial(site.get_ms, "places/?q=lisb")
        bench.row("Finding a place by its name", "page, API", places_ms, guess, at_most=0.1)
        site.once_ms(partial(upload, site, site.ask("POST", "albums/").json(), small))  # the worker loads its models
        for size in (SMALL_TRIP, bench.count(LARGE_TRIP)):
            files, album = bench.inputs.strangers(size), site.ask("POST", "albums/").json()
            singly = Floor("a guess for each", partial(singly_ms, site, files))
            trip_ms = partial(site.once_ms, partial(upload, site, album, files))
            bench.row(f"Proposing the stops of {size} photos", "page, API", trip_ms, singly, at_most=1.5)
        Album.objects.all().delete()  # or each later refresh would study them again
        by_command_ms = partial(command_ms, small)
        bench.row(f"Guessing a {SMALL}, start-up aside", "command", by_command_ms, guess, at_most=1.15)
        cold_ms = partial(program_ms, *PROGRAM, "locate", small[0])
        bench.row("Guessing one photo, with start-up", "command", cold_ms, importing_libraries(), at_most=3)
        python_ms = partial(cpu_ms_each, visearch.open(bench.home).locate, small)
        bench.row(f"Guessing a {SMALL}", "Python", python_ms, guess, at_most=1.15)
        _measure_looks(bench, site, models)


def _measure_looks(bench: Bench, site: Site, models: Floor) -> None:
    def adding_ms(files: list[Path]) -> float:
        source = {"path": str(files[0].parent), "public": True}
        return site.once_ms(partial(site.ask, "POST", "sources/", curator=True, json=source))

    def learning_ms() -> float:
        adding_ms(bench.inputs.scenes(SMALL))  # the first also makes the index
        before = PhotoMeaning.objects.count()
        return adding_ms(bench.inputs.album(LEARNT)) / (PhotoMeaning.objects.count() - before)

    bench.row(f"Adding and learning each of {LEARNT} photos", "page, API", learning_ms, models, at_most=2)
    # New words each time, since the last few are remembered.
    searches = (f"a red bus in {'very ' * (n % 8)}{'long ' * (n // 8 % 8)}street" for n in count())
    text = Floor("the world model on the words", partial(cpu_ms, lambda: text_meanings([next(searches)]), repeats=5))
    finding_ms = partial(site.mean_ms, lambda: site.ask("GET", "photos/", params={"q": next(searches)}))
    bench.row("Finding photos by what they show", "page, API", finding_ms, text, at_most=1.5)
    cold_ms = partial(program_ms, *PROGRAM, "find", "red bus")
    bench.row("The same, with start-up", "command", cold_ms, importing_libraries(), at_most=3)


def _run_models(photo: Path) -> None:
    pixels = decode(photo.read_bytes()).pixels
    describe(pixels)
    photo_meaning(pixels)
