"""Climbs the ladder of retrieval methods on a retrieval set, beside the published figures.

Times are CPU time; set OMP_NUM_THREADS=1 and OPENBLAS_NUM_THREADS=1.
"""

from argparse import ArgumentParser
from pathlib import Path
from time import process_time

import numpy as np

from benchmarks.plots import plot
from geo.evaluation.methods import Trial
from geo.evaluation.sets import read_set
from search.common.progress import no_progress
from search.lab.detectors.named import DEFAULT_DETECTOR
from search.lab.retrieval.methods import LARGE, METHODS
from search.lab.retrieval.words import ASSIGNERS

# Each method's mAP in Sivic's talk, on all of Oxford Buildings, and in Avrithis's, on European Cities 1M.
OXFORD = {"bow-small": 38.9, "bow": 61.8, "spatial": 65.3, "soft": 73.1, "learnt": 70.7, "expansion": 80.1}
OXFORD["soft-expansion"] = 82.5
CITIES = {"spatial": 64.2, "expansion-iterative": 81.3, "expansion-scene": 68.6, "scene-maps": 82.4}
RUNGS = (
    *("bow-small", "bow", "spatial", "soft", "learnt-linear", "learnt", "expansion", "soft-expansion"),
    *("hamming", "wgc", "hamming-wgc", "vlad", "fmh-small", "fmh", "fmh-spatial"),
    *("expansion-iterative", "expansion-scene", "scene-maps"),
)
SAMPLED_EACH = 100  # descriptors of a query, on which assignment is timed

Figures = dict[str, float]


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.ladder", description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--plot", action="store_true", help="redraw the plot in docs/plots/")
    arguments = parser.parse_args()
    photo_set = read_set(arguments.set)
    if not photo_set.is_retrieval:
        parser.error("this is not a retrieval set")
    trial = Trial([photo_set], DEFAULT_DETECTOR, no_progress)
    photos, descriptors = len(trial.paths), trial.corpus.descriptor_count
    print(f"{photos:,} photos, {descriptors:,} features, {1000 * trial.describing_s / photos:.0f} ms each")
    rungs = climb(trial)
    compare_assigners(trial)
    print(f"\n{process_time() / 60:.1f} minutes of CPU time in all")
    if arguments.plot:
        draw(rungs)


def measure(trial: Trial, name: str) -> Figures:
    return {key: np.nan if f.value is None else f.value for key, f in trial.measure(name)[0].figures.items()}


def climb(trial: Trial) -> dict[str, Figures]:
    print("\n| Method | `--method` | mAP, medium / hard | Query | Per photo | Oxford talk | Cities talk |")
    print("|---" * 7 + "|")
    rungs = {}
    for name in RUNGS:
        rungs[name] = measure(trial, name)
        cells = "{map_medium:.1f} / {map_hard:.1f} | {query_ms:.0f} ms | {photo_kb:.1f} kB".format(**rungs[name])
        talks = f"{OXFORD.get(name, '')} | {CITIES.get(name, '')}"
        print(f"| {METHODS[name].label} | `{name}` | {cells} | {talks} |", flush=True)
    return rungs


def compare_assigners(trial: Trial) -> None:
    centres = trial.corpus.quantised(LARGE).quantiser.centres
    print(f"\n| Assigning to {len(centres):,} words | Finds the nearest | A descriptor | mAP, medium / hard |")
    print("|---" * 4 + "|")
    generator = np.random.default_rng(0)
    sample = np.concatenate([generator.permutation(each.descriptors)[:SAMPLED_EACH] for each in trial.queries.values()])
    found = {}
    for name in ASSIGNERS:
        nearest = ASSIGNERS[name].over(centres)
        start = process_time()
        found[name] = nearest(sample, 1)[1]
        each_us = 1e6 * (process_time() - start) / len(sample)
        accuracy = "{map_medium:.1f} / {map_hard:.1f}".format(**measure(trial, name))
        print(
            f"| `{name}` | {np.mean(found[name] == found['exact']):.1%} | {each_us:.0f} µs | {accuracy} |", flush=True
        )


def draw(rungs: dict[str, Figures]) -> None:
    names = list(rungs)
    with plot("ladder", columns=3, size=(8, 5)) as (accuracy, time, memory):
        for key, label in (("map_medium", "Medium"), ("map_hard", "Hard")):
            accuracy.barh(names, [rungs[name][key] for name in names], label=label)
        for talk, label, marker in ((OXFORD, "Talk, Oxford", "kD"), (CITIES, "Talk, Cities", "kx")):
            accuracy.plot(list(talk.values()), list(talk), marker, label=label)
        accuracy.set(xlabel="mAP", xlim=(0, 100))
        accuracy.figure.legend(loc="outside upper left", ncols=4)
        for axes, key, label in ((time, "query_ms", "CPU time a query, ms"), (memory, "photo_kb", "kB for a photo")):
            axes.plot([rungs[name][key] for name in names], names, "o")
            axes.set(xlabel=label, xscale="log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.tick_params(labelleft=False)
            axes.tick_params(which="minor", labelbottom=False)
        for axes in (accuracy, time, memory):
            axes.set_ylim(len(names) - 0.4, -0.6)


if __name__ == "__main__":
    main()
