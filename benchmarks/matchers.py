"""Measures every matcher against true homographies, and Hough pyramid matching against fast spatial matching.

DATA holds the folders `affine` and `oxford`. Times are CPU time; set OPENBLAS_NUM_THREADS=1.
"""

from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import cycle
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.plots import plot
from geo.evaluation.outcomes import average_precision
from geo.evaluation.sets import read_set
from search.common.geometry import Box
from search.formats.decode import decode
from search.lab.matchers import FIRST_TOLERANCE, MATCHERS, WEAK_INLIERS, hypothesis_support, verify_by_fast_spatial
from search.vision.features.description import Description
from search.vision.features.extraction import describe_by_sift
from search.vision.features.sift import SiftParams
from search.vision.matching.hough import hough_pyramid
from search.vision.matching.keypoints import Matcher
from search.vision.matching.neighbours import nearest
from search.vision.matching.ransac import project
from search.vision.parameters import MATCHING

SIFT = SiftParams(max_features=1000, side_px=880)
RIGHT_PX = 5  # the true homographies are themselves a pixel or two out
QUERIES, RELATED, UNRELATED = 20, 4, 16  # oxford queries, and the photos that each is paired with
NEIGHBOURS = 8  # of each feature, from which the closest matches are taken
COUNTS = (100, 200, 500, 1000, 2000, 4000)
SCORERS: dict[str, Callable[..., Any]] = {
    "Hough pyramid": lambda a, b, a_ids, b_ids: hough_pyramid(a, b, a_ids, b_ids).sum(),
    "Fast spatial": lambda a, b, a_ids, b_ids: np.count_nonzero(verify_by_fast_spatial(a, b, a_ids, b_ids).inliers),
    "Fast spatial, unrefined": lambda a, b, *_: hypothesis_support(a, b, FIRST_TOLERANCE * MATCHING.max_error).max(),
}


class View(NamedTuple):
    description: Description
    side_px: int


class Outcome(NamedTuple):
    tentative: int
    right_tentative: int
    inliers: int
    right_inliers: int
    error_px: float  # the mean, over the part of the first view that the second shows; infinite without a match
    milliseconds: float


class Shortlist(NamedTuple):
    query: Description
    photos: list[Description]  # the related ones first
    related: int


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.matchers", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--plot", action="store_true", help="redraw the plots in docs/plots/")
    arguments = parser.parse_args()
    shortlists = oxford_shortlists(arguments.data / "oxford")
    report_accuracy(sorted(path.parent for path in arguments.data.glob("affine/*/H1to2p")), shortlists, arguments.plot)
    report_speed(shortlists, arguments.plot)


@cache
def view(path: Path, box: Box | None = None) -> View:
    decoded = decode(path.read_bytes(), box=box)
    return View(describe_by_sift(decoded.pixels, SIFT), max(decoded.width, decoded.height))


def oxford_shortlists(folder: Path) -> list[Shortlist]:
    photo_set, rng = read_set(folder), np.random.default_rng(0)

    def some(paths: Iterable[Any], count: int) -> list[Any]:
        listed = list(paths)
        return [listed[index] for index in rng.permutation(len(listed))[:count]]

    pool, shortlists = some(photo_set.references, 4 * UNRELATED), []
    for query in some((query for query in photo_set.queries if query.easy), QUERIES):
        related = some(sorted(query.easy), RELATED)
        unrelated = some((path for path in pool if path not in query.easy | query.hard | query.junk), UNRELATED)
        photos = [view(path).description for path in related + unrelated]
        shortlists.append(Shortlist(view(query.path, query.box).description, photos, len(related)))
    return shortlists


def judge(matcher: Matcher, first: View, second: View, truth: NDArray[np.float64]) -> Outcome:
    start = process_time()
    match = matcher(first.description, second.description)
    milliseconds = 1000 * (process_time() - start)
    here = first.description.frames[match.query_ids] * first.side_px
    there = second.description.frames[match.photo_ids, :2] * second.side_px
    right = np.linalg.norm(project(truth, here - 0.5) + 0.5 - there, axis=1) < RIGHT_PX
    grid = (np.indices((20, 20)).reshape(2, -1).T + 0.5) / 20 * first.description.extent
    expected = (project(truth, grid * first.side_px - 0.5) + 0.5) / second.side_px
    shown = ((expected > 0) & (expected < second.description.extent)).all(axis=1)
    error = np.linalg.norm(project(match.homography, grid) - expected, axis=1)[shown].mean() * second.side_px
    inliers = int(match.inliers.sum())
    error_px = float(error) if inliers >= WEAK_INLIERS else np.inf
    return Outcome(len(right), int(right.sum()), inliers, int(right[match.inliers].sum()), error_px, milliseconds)


def report_accuracy(scenes: list[Path], shortlists: list[Shortlist], draw: bool) -> None:
    pairs = [
        (view(scene / "img1.jpg"), view(scene / f"img{number}.jpg"), np.loadtxt(scene / f"H1to{number}p"))
        for scene in scenes
        for number in range(2, 7)
    ]
    names = [scene.name for scene in scenes]
    related = np.concatenate([np.arange(len(photos)) < count for _, photos, count in shortlists])
    accuracy, verdicts, right_inliers = [], [], {}
    for label, matcher, strong in MATCHERS.values():
        judge(matcher, *pairs[0])  # loads the kernels
        outcomes = Outcome(*np.array([judge(matcher, *pair) for pair in pairs]).T)
        errors = np.reshape(outcomes.error_px, (len(scenes), -1))
        right_inliers[label] = np.reshape(outcomes.right_inliers, errors.shape)
        accuracy.append(
            [
                label,
                f"{np.sum(outcomes.right_tentative) / np.sum(outcomes.tentative):.0%}",
                f"{np.sum(outcomes.right_inliers) / np.sum(outcomes.inliers):.0%}",
                f"{np.mean(outcomes.right_inliers):.0f}",
                *map(str, (errors < RIGHT_PX).sum(axis=1)),
                f"{np.median(errors[np.isfinite(errors)]):.1f} px",
                f"{np.mean(outcomes.milliseconds):.2f} ms",
            ]
        )
        inliers = np.array([matcher(query, photo).inliers.sum() for query, photos, _ in shortlists for photo in photos])
        kinds = inliers[related], inliers[~related]
        verdicts.append([label, *(f"{sum(kind >= WEAK_INLIERS)} ({sum(kind >= strong)})" for kind in kinds)])
    columns = ["Tentative right", "Inliers right", "Right inliers a pair", *names, "Median error", "Time"]
    print_table(["Matcher", *columns], accuracy)
    print_table(["Match (strongly)", f"Of {sum(related)} related pairs", f"Of {sum(~related)} unrelated"], verdicts)
    if draw:
        with plot("matchers", columns=len(scenes), size=(9, 3)) as panels:
            for row, (name, axes) in enumerate(zip(names, panels, strict=True)):
                for (label, counts), marker in zip(right_inliers.items(), cycle("osx+^v")):
                    axes.plot(range(2, 7), counts[row], marker=marker, linewidth=1, label=None if row else label)
                axes.set(title=name, xlabel="View, against the first", xticks=range(2, 7), ylim=(0, None))
                axes.locator_params("y", nbins=4)
            panels[0].set_ylabel("Right inliers")
            panels[0].figure.legend(loc="outside lower center", ncols=3)


def closest_matches(query: Description, photo: Description, count: int) -> tuple[NDArray[Any], ...]:
    """Frames and ids of both ends. A feature may be in several matches, as it is with shared visual words."""
    indices, distances = nearest(query.sift, photo.sift, NEIGHBOURS)
    closest = np.sort(np.argsort(distances, axis=None, kind="stable")[:count])
    query_ids, photo_ids = (closest // NEIGHBOURS).astype(np.int32), indices.ravel()[closest]
    return query.frames[query_ids], photo.frames[photo_ids], query_ids, photo_ids


def report_speed(shortlists: list[Shortlist], draw: bool) -> None:
    usable = [shortlist for shortlist in shortlists if len(shortlist.query.sift) * NEIGHBOURS >= max(COUNTS)]
    microseconds, precision = np.zeros((2, len(COUNTS), len(SCORERS)))
    for row, count in enumerate(COUNTS):
        lists = [[closest_matches(query, photo, count) for photo in photos] for query, photos, _ in usable]
        for column, scorer in enumerate(SCORERS.values()):
            seconds = []
            for _ in range(3):
                start = process_time()
                scores = [[scorer(*matches) for matches in pairs] for pairs in lists]
                seconds.append(process_time() - start)
            microseconds[row, column] = 1e6 * min(seconds) / sum(map(len, lists))
            precision[row, column] = np.mean(
                [_precision(scored, shortlist.related) for scored, shortlist in zip(scores, usable, strict=True)]
            )
    print(f"{sum(map(len, lists))} pairs. Time a pair, how many times Hough's that is, and mAP of the re-ranking:\n")
    print_table(
        ["Tentative matches", *SCORERS],
        [
            [f"{count:,}", *(f"{t:,.0f} µs, {t / times[0]:.1f}×, {p:.0%}" for t, p in zip(times, shares, strict=True))]
            for count, times, shares in zip(COUNTS, microseconds, precision, strict=True)
        ],
    )
    if draw:
        with plot("hough-against-fast-spatial", columns=2) as (timing, lead):
            timing.loglog(COUNTS, microseconds, marker="o", label=list(SCORERS))
            timing.set(ylabel="Microseconds a pair")
            timing.legend()
            for column in range(1, len(SCORERS)):
                lead.semilogx(COUNTS, microseconds[:, column] / microseconds[:, 0], marker="o", color=f"C{column}")
            lead.axhline(10, color="black", linestyle="--", linewidth=1, label="The talk’s claim")
            lead.set(ylabel="Photos that Hough re-ranks in the time of one", ylim=(0, None))
            lead.legend()
            for axes in (timing, lead):
                axes.set(xlabel="Tentative matches", xticks=COUNTS, xticklabels=[f"{count:,}" for count in COUNTS])
                axes.minorticks_off()


def _precision(scores: list[float], related: int) -> float:
    worst_first = np.argsort(scores, kind="stable")  # so that a tie goes against the related photo
    return float(average_precision(worst_first[::-1].tolist(), set(range(related)), set()))


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(*(f"| {' | '.join(cells)} |" for cells in (headings, ["---"] * len(headings), *rows)), sep="\n", end="\n\n")


if __name__ == "__main__":
    main()
