"""Answers as the `locate` command prints them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from geo.common.output import csv_lines, geojson_lines, padded, table_line, to_json
from geo.guess.guesses import WORTH_SAYING, headline
from geo.locate.answer import EXPLANATIONS, TURNS, Answer, Camera, Location, Similar
from geo.locate.serializers import AnswerSerializer
from search.common.geometry import Position
from search.formats.cells import join_tags
from search.formats.files import printable_name, printable_path
from search.formats.text import visible

Answers = Iterable[tuple[Path, Answer]]

_COLUMNS = (
    *("file", "path", "status", "recognised", "latitude", "longitude", "radius_m", "confidence"),
    *("landmark", "wikipedia", "title", "tags", "best_guess_latitude", "best_guess_longitude"),
    *("exif_latitude", "exif_longitude", "reason", "error", "similar"),
    *("guess", "guess_kind", "guess_radius_m", "guess_confidence"),
    *("town", "country"),
)
_WIDEST_NAME = 48


def as_jsonl(answers: Answers) -> Iterator[str]:
    for path, answer in answers:
        yield to_json({**AnswerSerializer(answer).data, "path": printable_path(path)}) + "\n"


def as_csv(answers: Answers) -> Iterator[str]:
    return csv_lines(_COLUMNS, (_cells(path, answer) for path, answer in answers))


def as_geojson(answers: Answers) -> Iterator[str]:
    return geojson_lines(
        (_position(answer.location), dict(zip(_COLUMNS, _cells(path, answer), strict=True))) for path, answer in answers
    )


def as_table(answers: Answers, files: Sequence[Path], *, similar: int) -> Iterator[str]:
    """A line for each photo, then one for each of its first `similar` photos. Widths are fixed so that it streams."""
    label = printable_name if len({path.name for path in files}) == len(set(files)) else printable_path
    width = min(max(cell_len(text) for text in ("Photo", *map(label, files))), _WIDEST_NAME)

    def line(name: str, status: str, position: str, radius: str, confidence: str, what: str) -> str:
        cells = f"{status:<7}", f"{position:<21}", f"{radius:>7}", f"{confidence:>10}"
        return table_line(padded(name, width), *cells, what)

    yield line("Photo", "Status", "Position", "Radius", "Confidence", "What it shows")
    for path, answer in answers:
        found = line(label(path), answer.status, *_place_words(answer.location), _summary(answer))
        yield found + "".join(map(_similar_line, answer.similar[:similar]))


def _cells(path: Path, answer: Answer) -> list[Any]:
    place, landmark = answer.location, next(iter(answer.landmarks), None)
    guess, address = next(iter(answer.guesses), None), place.address if place else None
    return [
        *(answer.file, printable_path(path), answer.status, answer.recognised),
        *((place.latitude, place.longitude, place.radius_m, place.confidence) if place else (None,) * 4),
        *((landmark.name, landmark.wikipedia) if landmark else (None, None)),
        *(answer.title, join_tags(answer.tags)),
        *(answer.best_guess or (None, None)),
        *(answer.exif_location or (None, None)),
        *(answer.reason, answer.error, join_tags([similar.photo.name for similar in answer.similar])),
        *((guess.name, guess.kind, guess.radius_m, guess.confidence) if guess else (None,) * 4),
        *((address.town, address.country) if address else (None, None)),
    ]


def _position(place: Location | None) -> Position | None:
    return Position(place.latitude, place.longitude) if place else None


def _place_words(place: Location | None) -> tuple[str, str, str]:
    if place is None:
        return "", "", ""
    radius = f"{place.radius_m:.0f} m" if place.radius_m < 10_000 else f"{place.radius_m / 1000:.0f} km"
    return f"{place.latitude:.5f}, {place.longitude:.5f}", radius, f"{place.confidence:.0%}"


def _summary(answer: Answer) -> str:
    town = address.text if answer.location and (address := answer.location.address) else None
    remarks = (answer.error, answer.reason and EXPLANATIONS[answer.reason], answer.turned and TURNS[answer.turned])
    camera = _camera_words(answer.camera) if answer.camera else None
    return " — ".join(filter(None, (answer.name, town, *remarks, camera, _guess_words(answer))))


def _guess_words(answer: Answer) -> str | None:
    if answer.location or not answer.guesses:
        return None
    confidence = answer.guesses[0].confidence
    return headline(answer.guesses) + (f" (a guess, {confidence:.0%})" if confidence >= WORTH_SAYING else "")


def _camera_words(camera: Camera) -> str:
    return f"camera at {camera.latitude:.5f}, {camera.longitude:.5f}, facing {round(camera.heading) % 360}°"


def _similar_line(similar: Similar) -> str:
    evidence = f"{similar.inliers} points" if similar.verified else "look-alike"
    words = f"{similar.photo.name}  {similar.photo.title}".rstrip()
    return f"    {similar.score:.2f}  {evidence:>11}  {visible(words)}\n"
