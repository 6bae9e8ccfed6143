import numpy as np
import pytest

from search.lab.matchers import ratio_matches


@pytest.mark.parametrize("count", [2, 33, 100])
def test_partners_agree_with_sorting_every_distance(features, random_frames, random_codes, count):
    stored, codes = random_codes(count), random_codes(count)
    codes[::2] = (stored ^ (random_codes(count) & random_codes(count)))[::2]
    bits = np.bitwise_count(codes[:, None] ^ stored).sum(axis=2)
    best, second = np.sort(bits)[:, :2].T

    partners, nearest = ratio_matches(features(random_frames(count), codes), features(random_frames(count), stored))

    assert partners.tolist() == np.where(best < 0.8 * second, bits.argmin(axis=1), -1).tolist()
    assert nearest.tolist() == best.tolist()
    assert 0 < (partners >= 0).sum() < count


def test_a_feature_with_two_equally_good_partners_gets_neither(features, random_frames, random_codes):
    codes = random_codes(3)
    photo = features(random_frames(4), codes[[0, 1, 2, 2]])
    assert ratio_matches(features(random_frames(3), codes), photo).partners.tolist() == [0, 1, -1]
