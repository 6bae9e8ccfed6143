"""Descriptors learnt so that matching features share a word (Philbin et al. 2010), with no labels but geometry's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from search.lab.retrieval.interfaces import Described
from search.lab.retrieval.scene_maps import Links
from search.lab.retrieval.words import Embedding, Floats
from search.vision.matching.keypoints import match_keypoints
from search.vision.parameters import MATCHING
from search.vision.scenes.outline import carry_frames

PARTNERS = 6  # of each photo
MATCHES_EACH = 40  # so that a few near-copies do not decide everything
WRONG_ERRORS = 5  # a match this many times the inliers' tolerance out is no near miss
DIMENSIONS = 64
RIDGE = 0.01
SPREAD = 0.05  # of each number in a RootSIFT descriptor, roughly


class Examples(NamedTuple):
    """Pairs of descriptors, each (N, 2, 128). N may be 0."""

    positives: Floats  # nearest neighbours that agree with their photos' alignment
    near_negatives: Floats  # nearest neighbours that do not


def mine_examples(photos: Sequence[Described], links: Links) -> Examples:
    generator = np.random.default_rng(0)
    none = np.empty((0, 2, photos[0].descriptors.shape[1]), np.float32)
    positives, negatives = [none], [none]
    for a, others in zip(photos, links, strict=True):
        for b in (photos[row] for row in generator.permutation(list(others))[:PARTNERS]):
            match = match_keypoints(a.description, b.description)
            landed = carry_frames(a.description.frames[match.query_ids], match.homography)
            errors = np.linalg.norm((landed - b.description.frames[match.photo_ids])[:, :2], axis=1)
            pairs = np.stack([a.descriptors[match.query_ids], b.descriptors[match.photo_ids]], axis=1)
            positives.append(generator.permutation(pairs[match.inliers])[:MATCHES_EACH])
            negatives.append(generator.permutation(pairs[errors > WRONG_ERRORS * MATCHING.max_error])[:MATCHES_EACH])
    return Examples(np.concatenate(positives), np.concatenate(negatives))


def learn_linear(examples: Examples) -> Embedding:
    """A projection under which matched features lie close. There are at least two positives."""
    here, there = examples.positives.swapaxes(0, 1) / np.float32(SPREAD)
    matrix = matched_directions(here, there, DIMENSIONS).astype(np.float32)
    return lambda descriptors: descriptors @ matrix


def matched_directions(here: NDArray[np.float32], there: NDArray[np.float32], count: int) -> NDArray[np.float64]:
    """(D, count), from (N, D) features and their matches, whose numbers spread by about 1.

    Keeps the directions in which features differ most from one another and least from their matches.
    """
    differences = here - there
    noise = differences.T @ differences / len(differences) + RIDGE * np.eye(here.shape[1])
    whiten = np.linalg.inv(np.linalg.cholesky(noise)).T
    spreads, axes = np.linalg.eigh(whiten.T @ np.cov(here.T) @ whiten)
    return np.asarray(whiten @ axes[:, -count:] / spreads[-count:] ** 0.25)
