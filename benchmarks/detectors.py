"""Prints the repeatability and matching score of every detector on Mikolajczyk's sequences, as Markdown tables.

usage: python -m benchmarks.detectors FOLDER [--plot]

FOLDER holds a folder for each sequence, with img1 to img6 and the homographies H1to2p to H1to6p. The time is that of
finding and describing, each in its own way. For the matching score all regions are described anew in the same way,
turned to their dominant gradient. Times are CPU time; set OPENBLAS_NUM_THREADS=1.
"""

import argparse
import time
from collections.abc import Callable, Iterable
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.plots import plot
from benchmarks.repeatability import View, score
from search.lab.detectors.affine import Ellipses, describe_ellipses, outlines, unrepeated
from search.lab.detectors.named import DETECTORS, find_mser
from search.vision.features.description import Detector, Regions

MEDIAL, MSER, EDGES = (DETECTORS[name].label for name in ("medial", "mser", "edges"))
OPENCV_SIFT, NESTED_MSER = "OpenCV's SIFT", "MSER with its nested repeats"
ASTRAY = np.array([[1, 0, 60], [0, 1, 45], [0, 0, 1]])  # a wrong homography leaves only what repeats by chance


class Run(NamedTuple):
    """One detector on one sequence."""

    scores: NDArray[np.float64]  # (5, 2): repeatability and matching score of views 2 to 6
    chance: float  # repeatability
    regions: float  # in a view
    repeats: float  # per cent of the regions that coincide with another in their own view
    radius_px: float  # median
    cpu_ms: float


def opencv_sift(pixels: NDArray[np.uint8]) -> Regions:
    sift = cv2.SIFT.create(1000, enable_precise_upscale=True)
    points, descriptors = sift.detectAndCompute(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), None)
    frames = np.array([(point.pt[0] + 0.5, point.pt[1] + 0.5, point.size / 2) for point in points], np.float32)
    once = np.unique(frames, axis=0, return_index=True)[1]  # a point comes once for each of its orientations
    return Regions(frames[once] / max(pixels.shape), np.asarray(descriptors, np.float32)[once])


def nested_mser(pixels: NDArray[np.uint8]) -> Regions:
    grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    return describe_ellipses(grey, find_mser(grey), upright=True)


def look(detect: Detector, pixels: NDArray[np.uint8]) -> tuple[View, float]:
    """And the CPU time in milliseconds."""
    start = time.process_time()
    regions = detect(pixels)
    cpu_ms = 1000 * (time.process_time() - start)
    grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    found = outlines(regions, max(grey.shape))
    return View(
        (grey.shape[1], grey.shape[0]), found, describe_ellipses(grey, found, upright=False).descriptors
    ), cpu_ms


def judge(views: list[View], homographies: list[NDArray[np.float64]], cpu_ms: float) -> Run:
    def scores(error: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.array(
            [score(views[0], view, true @ error) for view, true in zip(views[1:], homographies, strict=True)]
        )

    found = [view.ellipses for view in views]
    return Run(
        scores=scores(np.eye(3)),
        chance=scores(ASTRAY)[:, 0].mean(),
        regions=float(np.mean([len(each.centres) for each in found])),
        repeats=float(np.mean([repeats(each) for each in found])),
        radius_px=float(np.median(np.concatenate([each.radii for each in found]))),
        cpu_ms=cpu_ms,
    )


def repeats(found: Ellipses) -> float:
    count = len(found.centres)
    return 100 * (1 - len(unrepeated(found.centres, found.axes, found.radii, count)) / count)


def measure(sequence: Path) -> dict[str, Run]:
    photos = [
        np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), np.uint8) for path in sorted(sequence.glob("img*"))
    ]
    homographies = [np.loadtxt(path) for path in sorted(sequence.glob("H1to*"))]
    detectors = dict(DETECTORS.values()) | {OPENCV_SIFT: opencv_sift, NESTED_MSER: nested_mser}
    views, runs = {}, {}
    for label, detect in detectors.items():
        detect(photos[0][:200, :200])  # loads the kernels
        seen = [look(detect, photo) for photo in photos]
        views[label] = [view for view, _ in seen]
        runs[label] = judge(views[label], homographies, float(np.mean([cpu_ms for _, cpu_ms in seen])))
    for label in (EDGES, MEDIAL):
        cut = [view.first(len(peer.descriptors)) for view, peer in zip(views[label], views[MSER], strict=True)]
        runs[as_many(label)] = judge(cut, homographies, runs[label].cpu_ms)
    return runs


def as_many(label: str) -> str:
    return f"{label}, cut to MSER's number"


def report(results: dict[str, dict[str, Run]]) -> None:
    def row(cells: Iterable[str]) -> None:
        print(f"| {' | '.join(cells)} |")

    def mean(label: str, figure: Callable[[Run], float]) -> float:
        return float(np.mean([figure(runs[label]) for runs in results.values()]))

    extras = {"Regions": "regions", "Repeats, %": "repeats", "By chance, %": "chance", "Radius, px": "radius_px"}
    extras["CPU ms"] = "cpu_ms"
    print("Repeatability / matching score, per cent, mean over views 2 to 6\n")
    row(["Detector", *results, *extras])
    row(["---"] * (1 + len(results) + len(extras)))
    for label in next(iter(results.values())):
        scores = ["{:.1f} / {:.0f}".format(*runs[label].scores.mean(axis=0)) for runs in results.values()]
        row([label, *scores, *(f"{mean(label, attrgetter(field)):.0f}" for field in extras.values())])
    print()
    for ours, peer in ((MEDIAL, MSER), (as_many(MEDIAL), MSER), (MEDIAL, NESTED_MSER)):
        wins = [name for name, runs in results.items() if (runs[ours].scores - runs[peer].scores)[:, 0].mean() >= 0]
        print(f"{ours}: at least as repeatable as {peer} on {len(wins)} ({', '.join(wins)}); the target is 3")
    ratio = mean(MEDIAL, attrgetter("cpu_ms")) / mean(OPENCV_SIFT, attrgetter("cpu_ms"))
    print(f"{MEDIAL}: {ratio:.2f} times the time of {OPENCV_SIFT}; the target is at most 2")


def draw(results: dict[str, dict[str, Run]]) -> None:
    with plot("detectors", columns=len(results), rows=2, size=(9, 4.4)) as axes:
        for column, (name, runs) in zip(axes.T, results.items(), strict=True):
            column[0].set_title(name)
            column[1].set_xlabel("View")
            for measured, panel in enumerate(column):
                for label in (MEDIAL, EDGES, MSER, OPENCV_SIFT):
                    panel.plot(range(2, 7), runs[label].scores[:, measured], label=label)
                panel.set(ylim=(0, 95), xticks=range(2, 7), yticks=range(0, 95, 30))
                panel.label_outer()
        axes[0, 0].set_ylabel("Repeatability, %")
        axes[1, 0].set_ylabel("Matching score, %")
        axes[0, 0].figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plot", action="store_true", help="draw docs/plots/detectors.svg")
    arguments = parser.parse_args()
    sequences = sorted(path.parent for path in arguments.folder.glob("*/H1to2p"))
    if not sequences:
        parser.error(f"no folder in {arguments.folder} holds a homography named H1to2p")
    cv2.setNumThreads(1)
    results = {sequence.name: measure(sequence) for sequence in sequences}
    report(results)
    if arguments.plot:
        draw(results)


if __name__ == "__main__":
    main()
