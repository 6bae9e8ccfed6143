"""A self-contained HTML page: each set's figures, curves and worst mistakes."""

import base64
import io
import math
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from django.template.loader import render_to_string

from geo.evaluation.figures import WANTED_PRECISION, Result, confidence_sweep
from geo.evaluation.outcomes import RIGHT_M, CalibrationBin, Outcome, calibration, interpolated_precision
from geo.evaluation.sets import PhotoSet, read_pixels
from search.common.geometry import Box, distance_m
from search.formats.decode import encode_jpeg
from search.formats.files import printable_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MISTAKES_SHOWN = 12
PICTURE_SIDE = 320


@dataclass(frozen=True)
class Mistake:
    outcome: Outcome
    other: Path
    caption: str


def write_report(path: Path, results: list[Result], photo_count: int) -> None:
    context = {"sections": [_section(result) for result in results], "photo_count": photo_count}
    path.write_text(render_to_string("geo/evaluation_report.html", context), encoding="utf-8")


def confident_mistakes(outcomes: list[Outcome]) -> list[Mistake]:
    """Wrong places, surest first, each with the photo that ranked first."""
    wrong = sorted((o for o in outcomes if o.position and not o.right and o.ranking), key=lambda o: -o.confidence)
    return [Mistake(outcome, outcome.ranking[0], _verdict(outcome)) for outcome in wrong[:MISTAKES_SHOWN]]


def misses(photo_set: PhotoSet, outcomes: list[Outcome]) -> list[Mistake]:
    """Covered queries left without a place, worst guess first, each with the reference taken nearest to it."""
    placed = {path: position for path, position in photo_set.references.items() if position}
    missed = sorted((o for o in outcomes if o.query.covered and not o.position), key=lambda o: -o.guess_error_m)
    mistakes = []
    for outcome in missed[:MISTAKES_SHOWN]:
        if placed and outcome.query.position:
            distances = distance_m(outcome.query.position, list(placed.values()))
            caption = f"Unknown; this reference is {distances.min():,.0f} m away"
            mistakes.append(Mistake(outcome, list(placed)[distances.argmin()], caption))
    return mistakes


def wrong_guesses(outcomes: list[Outcome]) -> list[Mistake]:
    """Covered queries whose best guess is wrong, furthest first, each with the photo that ranked first."""
    wrong = (o for o in outcomes if o.query.covered and o.best_guess and o.guess_error_m > RIGHT_M)
    worst = sorted(wrong, key=lambda o: -o.guess_error_m)[:MISTAKES_SHOWN]
    return [Mistake(outcome, outcome.ranking[0], f"{outcome.guess_error_m:,.0f} m out") for outcome in worst]


def poor_rankings(outcomes: list[Outcome]) -> list[Mistake]:
    """Lowest average precision first, each with its first wrong photo."""
    mistakes = []
    for outcome in sorted(outcomes, key=lambda o: o.medium_precision or 0):
        precision, query = outcome.medium_precision, outcome.query
        listed = query.easy | query.hard | query.junk
        wrong = next((path for path in outcome.ranking if path not in listed), None)
        if wrong and precision is not None and precision < 1:
            caption = f"Average precision {100 * precision:.1f}; wrong at rank {outcome.ranking.index(wrong) + 1}"
            mistakes.append(Mistake(outcome, wrong, caption))
    return mistakes[:MISTAKES_SHOWN]


def _verdict(outcome: Outcome) -> str:
    error = f"{outcome.error_m:,.0f} m out" if math.isfinite(outcome.error_m) else "not in the collection"
    return f"{'Located' if outcome.located else 'Likely'} with confidence {outcome.confidence:.2f}; {error}"


def _section(result: Result) -> dict[str, object]:
    photo_set, outcomes = result.photo_set, result.outcomes
    if photo_set.is_retrieval:
        plots = [_ranking_curve]
        groups = {"Worst rankings, with the first wrong photo": poor_rankings(outcomes)}
    elif result.method:
        plots, groups = [], {"Worst guesses, with the first photo found": wrong_guesses(outcomes)}
    elif not photo_set.source:
        plots, groups = [_guesses_plot], {}
    else:
        plots = [_location_curve, _calibration_plot]
        groups = {
            "Surest wrong answers, with the first photo found": confident_mistakes(outcomes),
            "Misses, with the nearest reference": misses(photo_set, outcomes),
        }
    drawn = [plot(outcomes) for plot in plots if find_spec("matplotlib")]
    return {
        "name": result.title,
        "figures": result.figures.values(),
        "plots": [{"title": axes.get_title(), "data": _svg(axes)} for axes in drawn],
        "lacks_plots": plots and not drawn,
        "groups": [(title, [_pair(mistake) for mistake in mistakes]) for title, mistakes in groups.items()],
    }


def _pair(mistake: Mistake) -> dict[str, object]:
    query = mistake.outcome.query
    return {"caption": mistake.caption, "photos": [_picture(query.path, query.box), _picture(mistake.other, None)]}


def _picture(path: Path, box: Box | None) -> dict[str, str]:
    pixels = read_pixels(path, box, max_side=PICTURE_SIDE)
    return {"name": printable_name(path), "data": base64.b64encode(encode_jpeg(pixels, max_side=PICTURE_SIDE)).decode()}


def _ranking_curve(outcomes: list[Outcome]) -> "Axes":
    axes = _axes("Precision and recall", "Recall", "Interpolated precision, medium, mean over queries")
    recalls = np.linspace(0, 1, 51)
    curves = [
        interpolated_precision(outcome.ranking, positives, outcome.query.junk, recalls)
        for outcome in outcomes
        if (positives := outcome.query.easy | outcome.query.hard)
    ]
    if curves:
        axes.plot(recalls, np.mean(curves, axis=0))
    return axes


def _location_curve(outcomes: list[Outcome]) -> "Axes":
    axes = _axes("Precision and recall", "Covered queries placed rightly", f"Answers within {RIGHT_M} m")
    curve = confidence_sweep(outcomes)
    covered = max(sum(outcome.query.covered for outcome in outcomes), 1)
    axes.plot(curve.right_and_covered / covered, curve.right / curve.accepted, label="As the threshold falls")
    axes.axhline(WANTED_PRECISION, color="grey", linestyle=":", label=f"{WANTED_PRECISION:.0%} precision")
    if located := [outcome for outcome in outcomes if outcome.located]:
        recall = sum(outcome.right and outcome.query.covered for outcome in located) / covered
        axes.plot(recall, np.mean([outcome.right for outcome in located]), "o", label="Default threshold")
    axes.legend(loc="lower left")
    return axes


def _calibration_plot(outcomes: list[Outcome]) -> "Axes":
    answered = [outcome for outcome in outcomes if outcome.position]
    bands = calibration([outcome.confidence for outcome in answered], [outcome.right for outcome in answered])
    return _bands_plot(bands, f"Answers within {RIGHT_M} m")


def _guesses_plot(outcomes: list[Outcome]) -> "Axes":
    judged = [(o.guess.confidence, o.guess_is_right) for o in outcomes if o.guess and o.query.position]
    bands = calibration([confidence for confidence, _ in judged], [right for _, right in judged])
    return _bands_plot(bands, "First guesses within their radius")


def _bands_plot(bands: list[CalibrationBin], up: str) -> "Axes":
    axes = _axes("Calibration", "Stated confidence", up)
    points = [(band.confidence, band.right / band.total) for band in bands]
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    axes.plot([x for x, _ in points], [y for _, y in points], "o-")
    for band, point in zip(bands, points, strict=True):
        offset = 0, -14 if point[1] > 0.5 else 8
        axes.annotate(f"{band.right}/{band.total}", point, offset, textcoords="offset points", ha="center", size=8)
    return axes


def _axes(title: str, across: str, up: str) -> "Axes":
    from matplotlib.figure import Figure

    axes = Figure(figsize=(5.2, 4.2), layout="constrained").subplots()
    axes.set(title=title, xlabel=across, ylabel=up, xlim=(0, 1.03), ylim=(0, 1.03))
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.grid(alpha=0.25)
    return axes


def _svg(axes: "Axes") -> str:
    drawing = io.BytesIO()
    axes.figure.canvas.print_figure(drawing, format="svg")
    return base64.b64encode(drawing.getvalue()).decode()
