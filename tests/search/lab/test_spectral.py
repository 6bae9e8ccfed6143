import numpy as np
import pytest

from search.lab.matchers import pair_by_svd, spectral_matches


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (5, 1), (20, 30), (30, 20)])
def test_pairs_agree_with_the_recipe_step_by_step(rng, shape):
    proximity = rng.random(shape, np.float32)
    left, _, right = np.linalg.svd(proximity.astype(float))
    pairing = left @ np.eye(*shape) @ right
    greatest = (pairing == pairing.max(axis=0)) & (pairing == pairing.max(axis=1, keepdims=True))

    assert pair_by_svd(proximity).tolist() == np.where(greatest.any(axis=1), greatest.argmax(axis=1), -1).tolist()


def test_a_row_of_like_windows_is_paired_in_order_though_each_is_nearer_its_neighbour(features, random_codes):
    frames = np.float32([[0.15 * window, 0.3, 0.01] for window in range(5)])
    codes = random_codes(1).repeat(5, axis=0)

    partners, _ = spectral_matches(features(frames, codes), features(frames + np.float32([0.1, 0, 0]), codes))

    assert partners.tolist() == [0, 1, 2, 3, 4]


def test_likeness_pairs_features_that_have_moved_past_each_other(features, random_frames, random_codes, rng):
    codes, order = random_codes(80), rng.permutation(60)
    photo = features(random_frames(70), np.vstack([codes[order], random_codes(10)]))

    partners, _ = spectral_matches(features(random_frames(80), codes), photo)

    assert partners.tolist() == [*np.argsort(order), *[-1] * 20]
