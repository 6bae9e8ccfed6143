"""The collection, as a Python program sees it. The apps' modules can be imported only once a folder is open."""

import json
import os
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from search.common.errors import UnreadableInput
from search.common.progress import no_progress
from visearch.starting import start, writing_privately

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

    from geo.locate.answer import Answer

AnyPath = str | os.PathLike[str]
TOP = 20  # similar photos in an answer


class Filters(TypedDict, total=False):
    year_from: int
    year_to: int
    source: int
    bbox: Sequence[float]  # west, south, east, north
    picture: AnyPath
    order: str  # "oldest" or "latest"
    looks: bool


@dataclass(frozen=True, kw_only=True)
class Added:
    sources: list[int]
    counts: dict[str, int]  # of files, by what became of them
    problems: list[str]


def open(folder: AnyPath | None = None) -> "Collection":
    """Opens a data folder, making or upgrading it if need be. By default it is that of the `visearch` command."""
    return Collection(start(None if folder is None else _path(folder)))


def draw_sample(folder: AnyPath) -> None:
    """Writes the synthetic sample town: `reference.csv` lists its photos, and `queries/` has others to locate."""
    from search.sample.town import render_town

    if os.path.exists(target := _path(folder)) and (not target.is_dir() or any(target.iterdir())):
        raise UnreadableInput(f"{target} is not empty, and nothing is overwritten.")
    render_town(target)


@dataclass(frozen=True)
class Collection:
    """Made by `visearch.open`. It sees what a curator sees, private photos included."""

    folder: Path

    @writing_privately()
    def add(self, *paths: AnyPath, public: bool = False, encoding: str | None = None) -> Added:
        """Adds photos, folders or catalogues, and returns when they are searchable. Again, it picks up changes."""
        from search.collection import add_paths
        from search.collection.changes import finish_unchanged
        from search.jobs import run_to_completion
        from search.jobs.queueing import without_messages
        from search.models import Job, JobNote

        with without_messages():
            imports = add_paths(map(_path, paths), public=public, encoding=encoding)
        finish_unchanged(imports)
        jobs = run_to_completion(imports)
        if failed := [f"{job.title} failed: {job.error}" for job in jobs if job.state == Job.State.FAILED]:
            raise UnreadableInput("\n".join(failed))
        own = [job for job in jobs if job in imports]
        notes = JobNote.objects.filter(job__in=own, level__in=[*JobNote.TROUBLES, JobNote.Level.GUESS])
        return Added(
            sources=[job.source_id for job in own if job.source_id],
            counts=dict(sum((Counter(job.counts) for job in own), Counter())),
            problems=[str(note) for note in notes.order_by("pk")],
        )

    @writing_privately()
    def locate(
        self, photo: AnyPath, *, box: Sequence[float] | None = None, near: Sequence[float] | None = None, top: int = TOP
    ) -> dict[str, Any]:
        """The answer, as `POST locate/` gives it. `near` is latitude, longitude and a radius in metres."""
        from geo.locate.printing import as_jsonl

        (line,) = as_jsonl(_answers([_path(photo)], box, near, top))
        answer: dict[str, Any] = json.loads(line)
        if answer["error"]:
            raise UnreadableInput(f"{answer['path']}: {answer['error']}")
        return answer

    @writing_privately()
    def locate_all(self, *paths: AnyPath, near: Sequence[float] | None = None) -> "GeoDataFrame":
        """A row for each of these photos, or each in these folders. An unreadable one has the status "error"."""
        from geo.locate.batch import gather
        from geo.locate.printing import as_geojson
        from visearch.frames import answers_frame

        if not (files := gather(map(_path, paths), _warn)):
            raise UnreadableInput("There is nothing to locate.")
        return answers_frame(as_geojson(_answers(files, None, near, TOP)))

    @writing_privately()
    def find(self, words: str = "", *, top: int | None = None, **filters: Unpack[Filters]) -> list[dict[str, Any]]:
        """The photos that have all the words and pass all the filters, best first."""
        from geo.find.options import filter_from
        from geo.find.records import records

        if unknown := filters.keys() - Filters.__annotations__:
            raise TypeError(f"There is no filter {min(unknown)!r}. Use {', '.join(Filters.__annotations__)}.")
        options: dict[str, Any] = dict.fromkeys(Filters.__annotations__) | {"looks": True, "words": [words], **filters}
        options["bbox"] = None if options["bbox"] is None else _as_typed(options["bbox"])
        options["picture"] = None if options["picture"] is None else _path(options["picture"])
        return list(records(filter_from(options), None if top is None else _checked_top(top)))

    def geodataframe(self, words: str = "", *, top: int | None = None, **filters: Unpack[Filters]) -> "GeoDataFrame":
        """What `find` finds, with a catalogue's other columns as columns, and a point for each placed photo."""
        from visearch.frames import photos_frame

        return photos_frame(self.find(words, top=top, **filters))


def _answers(
    files: Sequence[Path], box: Sequence[float] | None, near: Sequence[float] | None, top: int
) -> Iterator[tuple[Path, "Answer"]]:
    from geo.locate.batch import locate_files, prepare_weights
    from search.common.geometry import Area, Position
    from search.formats.boxes import parse_box

    region = None if box is None else parse_box(_as_typed(box))
    if near is not None and not (len(near) == 3 and abs(near[0]) <= 90 and abs(near[1]) <= 180 and near[2] > 0):
        raise UnreadableInput("Give `near` as latitude, longitude and a radius in metres, such as (51.75, -1.25, 900).")
    hint = None if near is None else Area(Position(near[0], near[1]), near[2])
    prepare_weights(no_progress, _warn)
    return locate_files(files, box=region, top=_checked_top(top), hint=hint, progress=no_progress)


def _path(path: AnyPath) -> Path:
    if path == "":  # it would mean the current folder
        raise UnreadableInput("A path is empty.")
    return Path(path).expanduser()


def _as_typed(numbers: Sequence[float]) -> str:
    """So that the commands' parsers check them."""
    return numbers if isinstance(numbers, str) else ",".join(map(str, numbers))


def _checked_top(top: int) -> int:
    if top < 1:
        raise UnreadableInput("`top` must be at least 1.")
    return top


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)
