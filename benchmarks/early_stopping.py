"""What accuracy is lost if a fitted linear map stands in for DINOv2's last layer.

usage: python -m benchmarks.early_stopping SET FOLDER

The map is fitted to the photos in FOLDER. Only the patches change: the global vector still takes every layer, which
flatters stopping early. The figure is the last of `benchmarks.stages`.
"""

import dataclasses
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.in_memory import DescribedSet, query_pixels, reference_pixels, set_up_engine
from benchmarks.stages import figure, stages
from geo.evaluation.sets import read_set
from search.formats.decode import decode
from search.vision.features.codes import shipped_projection
from search.vision.features.description import PATCH_BITS, Description
from search.vision.features.siglip import unit
from search.vision.features.stages import Stage

FITTED_PHOTOS, RIDGE = 100, 0.03


class WatchedLayer:
    """Keeps the patches that last went in and came out."""

    def __init__(self, layer: Stage) -> None:
        self.layer = layer

    def run(self, outputs: None, inputs: dict[str, Any]) -> Any:
        advanced, patches = self.layer.run(outputs, inputs), inputs["tokens"][0, 1:]
        self.before = np.pad(unit(patches - patches.mean(axis=1, keepdims=True)), ((0, 0), (0, 1)), constant_values=1)
        self.after = unit(advanced[0][0, 1:])
        return advanced


def main() -> None:
    os.environ["VISEARCH_THREADS"] = "1"  # so that a photo goes through the layer whole
    set_up_engine()
    from search.engine.describing import current_dino, describe

    photo_set, layers = read_set(Path(sys.argv[1])), current_dino()._layers
    last = layers[-1] = WatchedLayer(layers[-1])
    examples = []
    for path in sorted(Path(sys.argv[2]).iterdir())[:FITTED_PHOTOS]:
        describe(decode(path.read_bytes()).pixels)
        examples.append((last.before, last.after))
    before, after = map(np.concatenate, zip(*examples, strict=True))
    shortcut = np.linalg.solve(before.T @ before + RIDGE * np.eye(before.shape[1]), before.T @ after).astype(np.float32)

    def both_ways(pixels: NDArray[np.uint8]) -> tuple[Description, Description]:
        whole = describe(pixels)
        patches = shipped_projection(whole.model, PATCH_BITS).encode(unit(last.before @ shortcut))
        return whole, dataclasses.replace(whole, patches=patches)

    references, queries = ([*map(both_ways, each(photo_set))] for each in (reference_pixels, query_pixels))
    for k, label in enumerate(("Every layer", "One layer early")):
        described = DescribedSet(photo_set, [each[k] for each in references], [each[k] for each in queries])
        *_, (_, whole_engine) = stages(described)
        print(f"{label}: {figure(described, whole_engine)}", flush=True)


if __name__ == "__main__":
    main()
