"""Fits the scenery probe and the commonplace patches and vectors, for the model that VISEARCH_QUALITY chooses.

usage: python -m benchmarks.fit_scenery FOLDER PHOTOS SET...

The labels come from scenery_clusters.npz: 180 k-means clusters of DINOv2-small's patches, each model-labelled from
seven of its crops as fixed, moving, sky, ground or mixed. No position or match of any set is used. The commonplace
vectors leave out sets of named landmarks, whose sights are anything but commonplace. It takes PHOTOS of each set (200
for the small model, 70 for the base one) and writes into FOLDER, which is search/vision/features/commonplace.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2
from scipy.optimize import minimize
from scipy.special import log_softmax

from benchmarks.in_memory import set_up_engine
from search.formats.decode import decode
from search.vision.features.codes import Codes, shipped_projection, unpack_signs
from search.vision.features.description import PATCH_BITS
from search.vision.features.scenery import KINDS
from search.vision.indexing.vocabulary import Vocabulary

PATCHES = 320
STRIDE = 3  # neighbouring patches teach the probe little more
RIDGE = 100.0
COMMON_PATCHES = 1024
COMMON_VECTORS = 48


class Example(NamedTuple):
    vector: NDArray[np.float32]
    patches: Codes
    kinds: NDArray[np.intp]  # (P,), into KINDS; -1 for a mixed cluster


def label(small_tokens: NDArray[np.float32]) -> NDArray[np.intp]:
    with np.load(Path(__file__).with_name("scenery_clusters.npz")) as clusters:
        kinds = np.array([KINDS.index(kind) if kind in KINDS else -1 for kind in clusters["kinds"]])
        return kinds[(small_tokens @ clusters["centres"].astype(np.float32).T).argmax(axis=1)]


def examples(folder: Path, count: int) -> Iterator[Example]:
    from search.engine.building import graph_path
    from search.engine.describing import current_dino
    from search.engine.weights import SMALL
    from search.vision.features.dino import Dino

    dino, small = current_dino(), Dino(SMALL.name, graph_path(SMALL), threads=1)
    paths = sorted(folder.glob("reference/*")) or sorted(folder.glob("queries/*"))
    for path in paths[:: max(len(paths) // count, 1)][:count]:
        pixels = decode(path.read_bytes()).pixels
        vector, tokens = dino(pixels, PATCHES)
        small_tokens = tokens if dino.name == small.name else small(pixels, PATCHES)[1]
        codes = shipped_projection(dino.name, PATCH_BITS).encode(tokens.reshape(-1, len(vector)))
        yield Example(vector, codes, label(small_tokens.reshape(len(codes), -1)))


def fit_probe(photos: list[Example]) -> NDArray[np.float32]:
    """(bits + 1, kinds) of multinomial logistic regression, the bias last."""
    terms, kinds = _table(photos)
    truth = np.eye(len(KINDS), dtype=np.float32)[kinds]

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        probe = flat.reshape(-1, len(KINDS)).astype(np.float32)
        chances = log_softmax(terms @ probe, axis=1)
        value = RIDGE * flat @ flat - (chances * truth).sum(dtype=float)
        return value, (terms.T @ (np.exp(chances) - truth)).ravel() + 2 * RIDGE * flat

    start = np.zeros(terms.shape[1] * len(KINDS))
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 40}).x
    return fitted.reshape(-1, len(KINDS)).astype(np.float32)


def _table(photos: list[Example]) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    codes, kinds = (np.concatenate(column)[::STRIDE] for column in list(zip(*photos, strict=True))[1:])
    return np.pad(unpack_signs(codes[kinds >= 0]), ((0, 0), (0, 1)), constant_values=1), kinds[kinds >= 0]


def save(path: Path, sets: dict[Path, list[Example]]) -> None:
    photos = [photo for each in sets.values() for photo in each]
    terms, kinds = _table(photos[::2])
    agree = ((terms @ fit_probe(photos[1::2])).argmax(axis=1) == 0) == (kinds == 0)
    print(f"On photos left out, the probe agrees with the labels about {agree.mean():.1%} of patches.")
    fixed = np.concatenate([photo.patches[photo.kinds == 0] for photo in photos])[::2].copy()
    unnamed = [photo.vector for each in sets if not (each / "articles.csv").exists() for photo in sets[each]]
    vectors, _ = kmeans2(np.array(unnamed), COMMON_VECTORS, minit="++", rng=0)
    np.savez(
        path,
        probe=fit_probe(photos).astype(np.float16),
        patches=Vocabulary.train(fixed, COMMON_PATCHES).centres,
        vectors=vectors.astype(np.float16),  # not of unit length, so a product is the mean similarity to a cluster
    )


def main() -> None:
    set_up_engine()
    from search.engine.weights import current_quality

    folder, count, sets = Path(sys.argv[1]), int(sys.argv[2]), map(Path, sys.argv[3:])
    save(folder / f"{current_quality().model.name}.npz", {each: list(examples(each, count)) for each in sets})


if __name__ == "__main__":
    main()
