import numpy as np

from search.vision.features.codes import pack_signs, unpack_signs
from search.vision.features.description import Description
from search.vision.ranking.confusers import Confusers, PhotoConfusers
from search.vision.threads import using_cores


def test_weights_agree_with_numpy(rng, random_codes):
    direction, codes = rng.normal(0, 0.06, 256).astype(np.float32), random_codes(33)
    plain = 1 / (1 + np.exp(-2 * unpack_signs(codes) @ direction))
    np.testing.assert_allclose(Confusers(direction).weigh(codes), plain / np.sqrt(np.mean(plain**2)), rtol=1e-4)


def test_what_is_seen_at_every_place_is_weighed_down(rng, random_codes, random_frames):
    def with_road(road):
        noisy = pack_signs(unpack_signs(road) * rng.choice([1, -1], (20, road.size * 64), p=[0.9, 0.1]))
        return np.concatenate([noisy, random_codes(20, road.size)])

    roads = random_codes(1), random_codes(1, 8)
    photos = [
        Description(
            extent=(1, 1),
            frames=random_frames(40),
            sift=with_road(roads[0]),
            model="dinov2-small",
            vector=np.ones(1, np.float32),
            grid=(5, 8),
            patches=with_road(roads[1]),
        )
        for _ in range(61)
    ]

    examples = [(photo, photos[50:60]) for photo in photos[:50]]
    confusers = PhotoConfusers.learn(examples, "dinov2-small")
    with using_cores(2):
        np.testing.assert_array_equal(
            PhotoConfusers.learn(examples, "dinov2-small").patches.direction, confusers.patches.direction
        )

    for weights in (confusers.sift.weigh(photos[60].sift), confusers.weigh_patches(photos[60])):
        assert weights[:20].mean() < weights[20:].mean() / 3


def test_with_nothing_to_learn_from_every_feature_counts_alike(random_codes):
    np.testing.assert_allclose(PhotoConfusers.learn([], "").sift.weigh(random_codes(5)), 1, rtol=1e-6)
