"""The camera of a query, from the model of a landmark that it matched."""

from collections import Counter
from itertools import islice

import numpy as np

from geo.landmarks.reconstruction.showing import PlacedModel, model_of
from geo.locate.answer import Camera, Location
from geo.models import Landmark, Reconstruction
from search.common.geometry import distance_m
from search.common.timing import stage
from search.engine.evidence import in_whole_photo
from search.engine.searching import Found
from search.formats.decode import Decoded
from search.vision.features.codes import Codes
from search.vision.features.extraction import describe_by_sift
from search.vision.structure.model import Floats
from search.vision.structure.registration import QUERY_SIFT, register
from search.vision.turns import Turn, turn_pixels

MOST_TRIED = 2
MAX_DISAGREEMENT_M = 300  # beyond the radius of the answer's location
DEVIATIONS = 2  # standard ones, in the errors that are reported


@stage("pose")
def find_camera(found: Found, decoded: Decoded, location: Location | None, *, public_only: bool) -> Camera | None:
    inliers = {each.photo_id: each.inliers for each in found.ranking if each.verified}
    if not location or not inliers or not (models := _placed_models(inliers, public_only)):
        return None
    keypoints, codes, extent = _features(decoded, found.turn)
    for landmark_id, placed in models.items():
        if placed.placement and (pose := register(placed.model, keypoints, codes, decoded.focal)):
            fit, position = placed.placement.fit, placed.placement.position(pose.centre)
            if distance_m(position, location.position) <= location.radius_m + MAX_DISAGREEMENT_M:
                heading, field_of_view = pose.facing(extent)
                return Camera(
                    latitude=position.latitude,
                    longitude=position.longitude,
                    radius_m=round(DEVIATIONS * float(np.hypot(fit.error_at_m(pose.centre), pose.spread)), 1),
                    heading=round(heading, 1) % 360,
                    heading_error=round(DEVIATIONS * fit.heading_error_deg, 1),
                    field_of_view=round(field_of_view, 1),
                    inliers=pose.inliers,
                    landmark_id=landmark_id,
                )
    return None


def _placed_models(inliers: dict[int, int], public_only: bool) -> dict[int, PlacedModel]:
    """By landmark, the one whose photos matched best first."""
    members = Landmark.photos.through.objects.filter(photo__in=inliers, landmark__reconstructions__built=True)
    around = Reconstruction.photos.through.objects.filter(
        photo__in=inliers, reconstruction__built=True, reconstruction__merge=None
    )
    ties = members.values_list("landmark", "photo").union(around.values_list("reconstruction__landmark", "photo"))
    votes: Counter[int] = Counter()
    for landmark_id, photo_id in sorted(ties):
        votes[landmark_id] += inliers[photo_id]
    models = ((pk, model_of(pk, public_only=public_only)) for pk, _ in votes.most_common())
    return dict(islice(((pk, placed) for pk, placed in models if placed and placed.placement), MOST_TRIED))


def _features(decoded: Decoded, turn: Turn | None) -> tuple[Floats, Codes, Floats]:
    """Keypoints from the middle of the whole photo, whatever the box and the turn, with that photo's extent."""
    pixels = turn_pixels(decoded.pixels, turn)
    described = describe_by_sift(pixels, QUERY_SIFT)
    extent = np.array([decoded.width, decoded.height]) / max(decoded.width, decoded.height)
    keypoints = (in_whole_photo(described.frames[:, :2] / described.extent, decoded, turn) - 0.5) * extent
    return keypoints * (-1 if turn == Turn.MIRRORED else 1, 1), described.sift, extent
