"""The actions behind `visearch evaluate`. Each loads only the libraries that it needs."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import IO

from geo.evaluation.figures import Result
from geo.evaluation.sets import PhotoSet
from search.common.errors import UnreadableInput
from search.common.progress import Progress
from search.formats.files import failure, printable_path

MARKER = "made-by-evaluate"
PROGRAM = (sys.executable, "-m", "visearch_site")


@dataclass(frozen=True)
class ScratchHome:
    folder: Path

    @property
    def environment(self) -> dict[str, str]:
        """The user's settings, less their database and queue, with a worker even if they run their own."""
        theirs = ("DATABASE_URL", "REDIS_URL", "VISEARCH_WORKERS")
        return {k: v for k, v in os.environ.items() if k not in theirs} | {"VISEARCH_HOME": str(self.folder)}

    def run(self, *arguments: str | Path, stdout: IO[str] | None = None) -> None:
        """Run a visearch command. Raises CalledProcessError if it fails, having said why itself."""
        subprocess.run([*PROGRAM, *arguments], env=self.environment, stdout=stdout, check=True)


@contextmanager
def scratch_home(keep_in: Path | None) -> Iterator[ScratchHome]:
    """A temporary home, or one kept in a folder that is new, empty, or was made here before."""
    if keep_in is None:
        with TemporaryDirectory(prefix="visearch-evaluate-") as folder:
            yield ScratchHome(Path(folder))
        return
    try:
        keep_in.mkdir(parents=True, exist_ok=True)
        if not (keep_in / MARKER).exists() and any(keep_in.iterdir()):
            raise UnreadableInput(f"{printable_path(keep_in)} holds other files. Name a new or empty folder.")
        (keep_in / MARKER).touch()
    except OSError as error:
        raise UnreadableInput(f"{printable_path(keep_in)}: {failure(error)}") from error
    yield ScratchHome(keep_in.resolve())


@dataclass(frozen=True, kw_only=True)
class Summary:
    results: list[Result]
    photos: int
    weights: bool  # whether the model took part
    report: Path

    def as_json(self) -> str:
        sets = [
            {"folder": printable_path(result.photo_set.folder)}
            | ({"method": result.method} if result.method else {})
            | {"figures": {key: asdict(figure) for key, figure in result.figures.items()}}
            for result in self.results
        ]
        summary = {"photos": self.photos, "weights": self.weights, "report": printable_path(self.report), "sets": sets}
        return json.dumps(summary, indent=2)

    def as_text(self) -> str:
        lines = []
        for result in self.results:
            lines.append(f"{result.title}: {len(result.outcomes):,} queries in a collection of {self.photos:,} photos")
            lines += [f"  {figure.label:<56}{figure}" for figure in result.figures.values()]
        return "\n".join([*lines, f"Report: {printable_path(self.report)}"])


def check_report(report: Path | None) -> None:
    if report and (report.is_dir() or not os.access(report.absolute().parent, os.W_OK)):
        raise UnreadableInput(f"The report cannot be written to {printable_path(report)}.")


def evaluate_in_scratch_home(
    sets: list[PhotoSet],
    gazetteer: list[Path] | None,
    keep_in: Path | None,
    report: Path | None,
    *,
    as_json: bool,
    world: bool = False,
    sights: Path | None = None,
) -> None:
    """Index the sets with the product's own commands. A process in that home then prints their figures."""
    with scratch_home(keep_in) as home:
        if gazetteer:
            home.run("gazetteer", "load", *(path.absolute() for path in gazetteer), stdout=sys.stderr)
        if world or sights:
            home.run("world", "install", *([f"--sights={sights.absolute()}"] if sights else []), stdout=sys.stderr)
        if sources := [photo_set.source for photo_set in sets if photo_set.source]:
            home.run("add", *sources, stdout=sys.stderr)
        home.run("refresh", stdout=sys.stderr)
        options = [*([f"--report={report}"] if report else []), *(["--json"] if as_json else [])]
        home.run("evaluate", *(photo_set.folder for photo_set in sets), "--inside-home", *options)


def evaluate_collection(sets: list[PhotoSet], report: Path | None, progress: Progress) -> Summary:
    from geo.evaluation.measuring import measure
    from geo.guess.guessing import is_ready
    from search.engine.weights import weights_state
    from search.models import Photo

    if not is_ready() and not any(photo_set.source for photo_set in sets) and not Photo.objects.exists():
        raise UnreadableInput("A set with no references can only be guessed. Add --world, or --sights FILE.")
    results, weights = [measure(photo_set, progress) for photo_set in sets], weights_state()
    if not weights.ready:
        print(f"These figures are for SIFT alone. {weights.message}", file=sys.stderr)
    return _reported(results, Photo.objects.count(), report, weights=weights.ready)


def evaluate_methods(sets: list[PhotoSet], names: list[str], report: Path | None, progress: Progress) -> Summary:
    from geo.evaluation.methods import measure_methods

    if not all(photo_set.source for photo_set in sets):
        raise UnreadableInput("A method needs a set with references.")
    photos = len({path for photo_set in sets for path in photo_set.references})
    return _reported(measure_methods(sets, names, progress), photos, report, weights=False)


def _reported(results: list[Result], photos: int, report: Path | None, *, weights: bool) -> Summary:
    from geo.evaluation.report import write_report

    report = (report or Path(mkdtemp(prefix="visearch-report-")) / "evaluation.html").absolute()
    write_report(report, results, photos)
    return Summary(results=results, photos=photos, weights=weights, report=report)
