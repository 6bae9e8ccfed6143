"""Fits the fixed projections in search/vision/features/projections/ from the references of some sets.

usage: python -m benchmarks.fit_projections FOLDER SET...

It writes those for SIFT and for the model that VISEARCH_QUALITY chooses into FOLDER. Stored codes depend on the
shipped files, so replacing one needs a new feature format and every photo described again.
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.in_memory import reference_pixels, set_up_engine
from geo.evaluation.sets import read_set
from search.vision.features.sift import SiftParams, extract_sift

SAMPLES_PER_PHOTO = 30
DIRECTIONS = {"sift": 96, "dinov2-small": 352, "dinov2-base": 320}


def save_projection(folder: Path, name: str, samples: NDArray[np.float32], *, whiten: bool) -> None:
    variances, axes = np.linalg.eigh(np.cov(samples.T))
    basis = (axes / np.sqrt(variances) if whiten else axes)[:, ::-1][:, : DIRECTIONS[name]]
    np.savez(folder / f"{name}.npz", mean=samples.mean(axis=0).astype(np.float16), basis=basis.astype(np.float16))


def main() -> None:
    set_up_engine()
    from search.engine.describing import current_dino

    folder, *sets = map(Path, sys.argv[1:])
    dino, generator = current_dino(), np.random.default_rng(0)
    sift, patches = [], []
    for photo_set in map(read_set, sets):
        for pixels in reference_pixels(photo_set):
            vector, tokens = dino(pixels, 320)
            patches.append(generator.permutation(tokens.reshape(-1, len(vector)))[:SAMPLES_PER_PHOTO])
            sift.append(generator.permutation(extract_sift(pixels, SiftParams())[1])[:SAMPLES_PER_PHOTO])
    save_projection(folder, "sift", np.concatenate(sift), whiten=False)
    save_projection(folder, dino.name, np.concatenate(patches), whiten=True)


if __name__ == "__main__":
    main()
