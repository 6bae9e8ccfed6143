"""Scene maps (Avrithis et al. 2010): all the photos of one view, aligned to its centre and merged like one photo."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, eye_array
from scipy.spatial import KDTree

from search.vision.features.codes import pack_signs, unpack_signs
from search.vision.features.description import Description
from search.vision.indexing.vocabulary import Vocabulary
from search.vision.matching.neighbours import nearest
from search.vision.scenes.alignment import project
from search.vision.scenes.kvq import cover

RADIUS = 0.03  # in the centre's longer sides
MARGIN = 0.5  # beyond the centre's frame; further out, a homography is guesswork
MOST_FEATURES = 6000


def scene_map(
    photos: Sequence[Description], from_centre: Sequence[NDArray[np.float64]], vocabulary: Vocabulary
) -> Description:
    """The first photo is the centre, and each has a (3, 3) homography from it. The map keeps the centre's patches."""
    centre = photos[0]
    frames = np.concatenate([project(p.frames, np.linalg.pinv(h)) for p, h in zip(photos, from_centre, strict=True)])
    near = ((frames[:, :2] > -MARGIN) & (frames[:, :2] < np.add(centre.extent, MARGIN))).all(axis=1)
    frames, codes = frames[near], np.concatenate([photo.sift for photo in photos])[near]
    leaders, clusters = merge_features(frames[:, :2], nearest(codes, vocabulary.centres, 1)[0][:, 0])
    leaders, clusters = leaders[:MOST_FEATURES], clusters[:MOST_FEATURES]
    signs = unpack_signs(codes)
    vector = np.sum([photo.vector for photo in photos if photo.model == centre.model], axis=0)
    return replace(
        centre,
        frames=frames[leaders],
        sift=pack_signs(clusters @ signs + signs[leaders] / 2),  # each bit by majority; the leader settles a tie
        vector=vector / max(float(np.linalg.norm(vector)), 1e-9),
    )


def merge_features(points: NDArray[np.float32], words: NDArray[np.int32]) -> tuple[NDArray[np.int64], csr_array]:
    """Spatial KVQ of each word's (N, 2) points: (K,) centres and their (K, N) clusters, largest first. N may be 0."""
    # Words lie on planes further apart than the radius, so one cover serves them all.
    pairs = KDTree(np.column_stack([points, words * (2 * RADIUS)])).query_pairs(RADIUS, output_type="ndarray")
    close = coo_array((np.ones(len(pairs), np.float32), pairs.T), shape=(len(points), len(points)))
    reach = csr_array(close + close.T + eye_array(len(points), dtype=np.float32))
    sizes = np.diff(reach.indptr)
    shared = np.flatnonzero(sizes > 1)
    leaders = np.concatenate([shared[cover(reach[shared][:, shared])], np.flatnonzero(sizes == 1)])
    return leaders, reach[leaders]
