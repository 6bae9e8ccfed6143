import cv2
import numpy as np
import pytest

from search.lab.detectors.medial import MedialParams, _part_moments, _saddles, _unions, find_medial


def test_saddles_agree_with_looking_at_every_pair_of_pixels(rng):
    parts = np.pad(rng.integers(0, 12, (9, 11), np.int32), 1)
    height = rng.random(parts.shape, np.float32)
    plain = {}
    for here in np.ndindex(parts.shape[0] - 1, parts.shape[1] - 1):
        for there in (here[0] + 1, here[1]), (here[0], here[1] + 1):
            pair = tuple(sorted((parts[here], parts[there])))
            plain[pair] = max(plain.get(pair, 0), min(height[here], height[there]))

    pairs, gaps = _saddles(parts, height)

    assert sorted(zip(map(tuple, pairs), gaps, strict=True)) == sorted(
        (pair, gap) for pair, gap in plain.items() if pair[0] != pair[1]
    )


@pytest.mark.parametrize("seed", range(4))
def test_fragmentation_agrees_with_summing_each_union_afresh(seed):
    rng = np.random.default_rng(seed)
    parts = np.pad(rng.permutation(42).astype(np.int32).reshape(6, 7).repeat(2, axis=1), 1)
    pairs, gaps = _saddles(parts, rng.random(parts.shape, np.float32))
    labels, plain = np.arange(42), []
    for pair in pairs:
        first, second = labels[pair]
        if first != second:
            for members in (labels == label for label in (first, second) if label != labels[0]):
                area = members[parts].sum()
                plain.append((area, (gaps[members[pairs].sum(axis=1) == 1] ** 2).sum() / area))
            labels[labels == first] = second

    moments, fragmentation = _unions(_part_moments(parts), pairs, gaps)

    np.testing.assert_allclose(np.column_stack([moments[:, 0], fragmentation]), plain, rtol=1e-5)


def test_the_better_a_ring_is_closed_the_sooner_it_comes():
    grey = np.full((200, 600), 220, np.uint8)
    for x, gap_degrees in (100, 40), (300, 0), (500, 200):
        cv2.ellipse(grey, (x, 100), (40, 40), 0, gap_degrees, 360, 30, 3, cv2.LINE_AA)

    found = find_medial(grey, MedialParams())

    discs = found.centres[(found.radii > 30) & (found.radii < 42)]
    assert list(dict.fromkeys(discs[:, 0].round(-2))) == [300, 100, 500]
