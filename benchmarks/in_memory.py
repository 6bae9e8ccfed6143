"""A set of photos described and indexed in memory, for scripts that study the engine's parts."""

import dataclasses
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import django
import numpy as np
from numpy.typing import NDArray

from geo.evaluation.sets import PhotoSet
from search.common.geometry import distance_m
from search.formats.decode import decode
from search.vision.features.description import Description
from search.vision.ranking.catalogue import Catalogue
from search.vision.ranking.confusers import PhotoConfusers
from search.vision.ranking.lookalikes import far_lookalikes

NOWHERE = (np.nan, np.nan)


def set_up_engine() -> None:
    """Fetch the model without touching the user's data folder."""
    os.environ.update(VISEARCH_HOME=tempfile.mkdtemp(), DJANGO_SETTINGS_MODULE="visearch_site.settings")
    django.setup()
    from search.engine.weights import fetch_weights

    if not (state := fetch_weights()).ready:
        raise SystemExit(state.message)


def reference_pixels(photo_set: PhotoSet) -> Iterator[NDArray[np.uint8]]:
    return (decode(path.read_bytes()).pixels for path in photo_set.references)


def query_pixels(photo_set: PhotoSet) -> Iterator[NDArray[np.uint8]]:
    return (decode(query.path.read_bytes(), box=query.box).pixels for query in photo_set.queries)


@dataclass(frozen=True)
class DescribedSet:
    photo_set: PhotoSet
    references: list[Description]
    queries: list[Description]

    @classmethod
    def of(cls, photo_set: PhotoSet) -> "DescribedSet":
        from search.engine.describing import describe

        references, queries = reference_pixels(photo_set), query_pixels(photo_set)
        return cls(photo_set, [describe(pixels) for pixels in references], [describe(pixels) for pixels in queries])

    @cached_property
    def plain_catalogue(self) -> Catalogue:
        """Without confusers."""
        positions = [position or NOWHERE for position in self.photo_set.references.values()]
        return Catalogue.of(self.references, np.array(positions))

    @cached_property
    def catalogue(self) -> Catalogue:
        examples = far_lookalikes(self.plain_catalogue, self.everything)
        confusers = PhotoConfusers.learn(examples, self.references[0].model)
        return dataclasses.replace(self.plain_catalogue, confusers=confusers)

    @cached_property
    def everything(self) -> NDArray[np.bool_]:
        return np.ones(len(self.references), np.bool_)

    @cached_property
    def errors_m(self) -> NDArray[np.float64]:
        """(Q, R) from each query to each reference."""
        truth = np.array([query.position or NOWHERE for query in self.photo_set.queries])
        return distance_m(truth[:, None], self.plain_catalogue.positions[None])


def blend(first: NDArray[np.float32], second: NDArray[np.float32], rng: np.random.Generator) -> NDArray[np.float32]:
    """Made-up global vectors, each from two real ones."""
    blended = 2 * first + second + 0.04 * rng.standard_normal(first.shape, np.float32)
    return blended / np.linalg.norm(blended, axis=-1, keepdims=True)


def without_model(photo: Description) -> Description:
    return dataclasses.replace(photo, model="", vector=photo.vector[:0], grid=(0, 0), patches=photo.patches[:0])
