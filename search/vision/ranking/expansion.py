"""Average query expansion (Chum et al. 2007): what verified photos show of the query's own region joins the query."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from search.vision.catalogue import Hits
from search.vision.features.description import Description
from search.vision.matching.ransac import project
from search.vision.parameters import EXPANDING


def expand(query: Description, hits: Hits) -> Description:
    """The query with the features of its best matches that project back inside it, and their mean global vector.

    The inverted file sums the features under each word, which is where they are averaged. The result is for the
    index only: its patches are no longer a grid.
    """
    frames, sift, patches, vector = [query.frames], [query.sift], [query.patches], query.vector
    for k in np.flatnonzero(hits.verified)[: EXPANDING.photos]:
        photo, match = hits.photos[k], hits.matches[k]
        back = np.linalg.inv(match.homography)
        inside = _lands_inside(back, photo.frames, query)
        inliers = np.isin(inside, match.photo_ids[match.inliers])
        chosen = np.concatenate([inside[inliers], inside[~inliers]])[: EXPANDING.keypoints_each]
        frames.append(np.column_stack([project(back, photo.frames[chosen]), photo.frames[chosen, 2]]))
        sift.append(photo.sift[chosen])
        if query.model and photo.model == query.model:
            inside = _lands_inside(back, photo.patch_centres(), query)
            patches.append(photo.patches[inside[:: len(inside) // EXPANDING.patches_each + 1]])
            vector = vector + photo.vector
    return dataclasses.replace(
        query,
        frames=np.concatenate(frames),
        sift=np.concatenate(sift),
        patches=np.concatenate(patches),
        vector=vector / max(np.linalg.norm(vector), np.float32(1e-6)),
    )


def _lands_inside(back: NDArray[np.float64], points: NDArray[np.float32], query: Description) -> NDArray[np.intp]:
    landed = project(back, points)
    return np.flatnonzero(((landed > 0) & (landed < query.extent)).all(axis=1))
