"""Descriptors learnt so that matching features share a word (Philbin et al. 2010), with no labels but geometry's.

One is a linear projection. The other adds a hidden layer to it, since a network that starts from nothing never catches
up with RootSIFT. Its loss draws positives inside a margin and pushes near negatives beyond it. Random pairs are pushed
beyond a wider one, without which the space would fold up, and unlike features share a word.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from search.lab.retrieval.expansion import Links
from search.lab.retrieval.interfaces import Described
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

# The network and its training.
HIDDEN = 256
FIRST_DISTANCE, MARGIN, WIDE_MARGIN = 8.0, 10.0, 14.0  # the first is the median between positives, before training
BATCH = 128  # pairs of each kind
EPOCHS, MOST_STEPS = 10, 4000
RATE = 0.0003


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


class Network(NamedTuple):
    linear: Floats  # (D, DIMENSIONS)
    first: Floats  # (D, H)
    bias: Floats  # (H,)
    second: Floats  # (H, DIMENSIONS)

    def forward(self, inputs: Floats) -> tuple[Floats, Floats]:
        """(N, D) give the hidden layer (N, H) and the descriptors (N, DIMENSIONS)."""
        hidden = np.tanh(inputs @ self.first + self.bias)
        return hidden, inputs @ self.linear + hidden @ self.second


def margin_loss(network: Network, pairs: Floats, margins: Floats, signs: Floats) -> tuple[float, Network]:
    """The mean logistic loss of (N, 2, D) pairs, and its gradient. A sign is 1 for a positive and -1 for a negative."""
    inputs = pairs.reshape(-1, pairs.shape[2])
    hidden, outputs = network.forward(inputs)
    differences = outputs[::2] - outputs[1::2]
    distances = np.sqrt((differences**2).sum(axis=1) + 1e-6)
    excess = signs * (distances - margins)
    by_difference = differences * (expit(excess) * signs / distances / len(pairs))[:, None]
    by_output = np.stack([by_difference, -by_difference], axis=1).reshape(outputs.shape)
    by_sum = by_output @ network.second.T * (1 - hidden**2)
    gradient = Network(inputs.T @ by_output, inputs.T @ by_sum, by_sum.sum(axis=0), hidden.T @ by_output)
    return float(np.logaddexp(0, excess).mean()), gradient


def learn_network(examples: Examples) -> Embedding:
    """Trains it by Adam, at a rate that falls to nothing. There are at least two examples of each kind."""
    generator = np.random.default_rng(0)
    mean, network = examples.positives.mean(axis=(0, 1)), _untrained(examples, generator)
    means, squares = ([np.zeros_like(weights) for weights in network] for _ in range(2))
    margins, signs = np.repeat(np.array([[MARGIN, MARGIN, WIDE_MARGIN], [1, -1, -1]], np.float32), BATCH, axis=1)
    steps = min(EPOCHS * len(examples.positives) // BATCH + 1, MOST_STEPS)

    def embed(descriptors: Floats) -> Floats:
        return network.forward((descriptors - mean) / SPREAD)[1]

    for step in range(1, steps + 1):
        positives, near = (kind[generator.integers(len(kind), size=BATCH)] for kind in examples)
        # Most random pairs are far apart already and teach nothing, so each is the closest of a batch.
        here, there = embed(positives[:, 0]), embed(near[:, 1])
        closest = ((there**2).sum(axis=1) - 2 * here @ there.T).argmin(axis=1)
        unrelated = np.stack([positives[:, 0], near[closest, 1]], axis=1)
        pairs = (np.concatenate([positives, near, unrelated]) - mean) / SPREAD
        rate = RATE * (1 - step / (steps + 1)) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        gradients = margin_loss(network, pairs, margins, signs)[1]
        for weights, gradient, average, square in zip(network, gradients, means, squares, strict=True):
            average += 0.1 * (gradient - average)
            square += 0.001 * (gradient**2 - square)
            weights -= rate * average / (np.sqrt(square) + 1e-8)
    return embed


def _untrained(examples: Examples, generator: np.random.Generator) -> Network:
    here, there = examples.positives.swapaxes(0, 1)
    linear = learn_linear(examples)(np.eye(here.shape[1], dtype=np.float32))
    distance = float(np.median(np.linalg.norm((here - there) @ linear, axis=1))) / SPREAD
    first, bias = (
        generator.standard_normal(shape, np.float32) / HIDDEN**0.5 for shape in ((len(linear), HIDDEN), HIDDEN)
    )
    return Network(linear * (FIRST_DISTANCE / (distance or 1)), first, bias, np.zeros((HIDDEN, DIMENSIONS), np.float32))
