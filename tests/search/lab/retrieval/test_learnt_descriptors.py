import numpy as np
import pytest
from scipy.spatial.distance import cdist

from search.lab.retrieval.learnt_descriptors import (
    SPREAD,
    Examples,
    Network,
    learn_linear,
    learn_network,
    margin_loss,
    mine_examples,
)
from tests.search.lab.bags import photo_of


def test_the_gradient_agrees_with_finite_differences(rng):
    network = Network(*(rng.normal(size=shape) for shape in ((5, 3), (5, 4), 4, (4, 3))))
    batch = rng.normal(size=(9, 2, 5)), rng.uniform(1, 3, 9), rng.choice([-1.0, 1.0], 9)
    loss, gradients = margin_loss(network, *batch)
    for weights, gradient in zip(network, gradients, strict=True):
        for at in np.ndindex(weights.shape):
            weights[at] += 1e-7
            assert (margin_loss(network, *batch)[0] - loss) / 1e-7 == pytest.approx(gradient[at], abs=1e-5)
            weights[at] -= 1e-7


@pytest.mark.parametrize("learn", [learn_linear, learn_network])
def test_a_learnt_descriptor_ignores_what_varies_between_matches(learn, rng):
    pairs = rng.normal(0, SPREAD, (2, 2200, 2, 128)).astype(np.float32)
    pairs[0, :, 1, :24] = pairs[0, :, 0, :24]
    embed, (here, there) = learn(Examples(*pairs[:, 200:])), pairs[0, :200].swapaxes(0, 1)
    raw, learnt = (np.mean(cdist(f(here), f(there)).argmin(axis=1) == range(200)) for f in (np.asarray, embed))
    assert raw < 0.5
    assert learnt > 0.9


def test_training_parts_positives_from_near_negatives_better_than_the_linear_descriptor(rng):
    """The negatives differ more in eight numbers. The linear descriptor sees no negatives, so cannot know."""
    pairs = np.repeat(rng.normal(0, SPREAD, (2, 2000, 1, 128)), 2, axis=2).astype(np.float32)
    pairs[:, :, 1, 8:] += rng.normal(0, SPREAD / 4, (2, 2000, 120))
    pairs[:, :, 1, :8] += rng.normal(0, SPREAD / 4, (2, 2000, 8)) * [[[1]], [[3]]]

    def lead(embed):
        positive, negative = (np.linalg.norm(embed(kind[:, 0]) - embed(kind[:, 1]), axis=1).mean() for kind in pairs)
        return negative / positive

    assert lead(learn_network(Examples(*pairs))) > 1.05 * lead(learn_linear(Examples(*pairs)))


def test_examples_are_matches_parted_by_whether_they_fit_the_alignment(rng, random_frames):
    frames, descriptors = random_frames(40), rng.normal(size=(40, 128)).astype(np.float32)
    moved = frames * np.float32(0.8) + np.array([0.1, 0.1, 0], np.float32)
    moved[30:, :2] = (moved[30:, :2] + rng.uniform(0.2, 0.8, (10, 2))) % 1
    examples = mine_examples([photo_of(frames, descriptors), photo_of(moved, descriptors)], [{1: None}, {}])
    assert [sorted(kind[:, 1, 0]) for kind in examples] == [sorted(descriptors[:30, 0]), sorted(descriptors[30:, 0])]
