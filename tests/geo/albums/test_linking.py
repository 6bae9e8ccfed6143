import cv2
import numpy as np
import pytest

from geo.albums.studying import find_links
from search.engine.describing import describe, find_keypoints
from search.formats.decode import decode
from search.vision.features.extraction import extract


def stamped(pixels):
    pixels[-70:] = 0
    cv2.putText(
        pixels, "(c) Sunny Tours 2024-06-01", (20, len(pixels) - 20), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (255,) * 3, 2
    )
    return pixels


@pytest.mark.parametrize("sift_only", [False, True])
def test_views_of_one_building_are_linked_and_a_shared_watermark_links_nothing(town, sift_only):
    names = [
        f"{building}-{view}" for building in ("heron-library", "juniper-theatre", "twinspire-abbey") for view in (1, 2)
    ]
    pixels = [stamped(decode((town / f"reference/{name}.jpg").read_bytes()).pixels) for name in names]
    described = {
        10 + k: extract(each, find_keypoints(each)) if sift_only else describe(each)
        for k, each in enumerate([*pixels, np.zeros_like(pixels[0])])
    }
    links = {key: set(others) for key, others in find_links(described, described)}
    assert links == {10: {11}, 11: {10}, 12: {13}, 13: {12}, 14: {15}, 15: {14}, 16: set()}
