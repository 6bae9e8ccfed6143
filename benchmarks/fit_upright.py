"""Fits the linear test of whether a photo is upright, for the model that VISEARCH_QUALITY chooses.

usage: python -m benchmarks.fit_upright FOLDER SET SET...

It first prints how the test does on each set when fitted to the others, then writes the fit to all into FOLDER.
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.in_memory import set_up_engine
from geo.evaluation.sets import read_set
from search.formats.decode import decode
from search.vision.features.dino import Dino
from search.vision.turns import SURELY_UPRIGHT

PHOTOS = 170  # of each set
PATCHES = 252
RIDGE = 0.3


def examples(folder: Path, dino: Dino) -> NDArray[np.float32]:
    """(N, 2, D + 1): each photo upright and turned, with a constant term."""
    paths = list(read_set(folder).references)
    pairs = []
    for k, path in enumerate(paths[:: max(len(paths) // PHOTOS, 1)]):
        pixels = decode(path.read_bytes()).pixels
        both = pixels, np.ascontiguousarray(np.rot90(pixels, 1 + k % 3))
        pairs.append([np.append(dino(each, PATCHES)[0], 1) for each in both])
    return np.array(pairs)


def fit(sets: list[NDArray[np.float32]]) -> NDArray[np.float64]:
    pairs = np.concatenate(sets)
    terms, labels = np.concatenate(pairs), np.tile([1, -1], len(pairs))
    return np.linalg.solve(terms.T @ terms + RIDGE * np.eye(terms.shape[1]), terms.T @ labels)


def main() -> None:
    set_up_engine()
    from search.engine.describing import current_dino

    folder, *folders = map(Path, sys.argv[1:])
    dino = current_dino()
    sets = {each.name: examples(each, dino) for each in folders}
    for name, held_out in sets.items():
        passed = (held_out @ fit([pairs for other, pairs in sets.items() if other != name]) > SURELY_UPRIGHT).sum(
            axis=0
        )
        print(f"{name}: of {len(held_out)} photos, {passed[0]} pass as upright, and {passed[1]} when turned")
    np.save(folder / f"{dino.name}-upright.npy", fit(list(sets.values())).astype(np.float16))


if __name__ == "__main__":
    main()
