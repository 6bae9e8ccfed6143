"""What one audience is told and shown of a landmark's model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from geo.landmarks.reconstruction.placing import PlacedModel, model_of
from geo.landmarks.reconstruction.requesting import TOO_FEW_PHOTOS, jobs_of, obstacle
from search.common.geometry import Position
from search.models import Job, Photo
from search.vision.structure.model import field_of_view_deg, heading_deg

MOST_POINTS_SHOWN = 15_000

NOT_BUILT = "No 3D model of this landmark has been built."
NOT_PLACED = (
    "It is not placed on the map, and gives searches no camera position: "
    "its photos’ geotags are too few, too close together or at odds with it."
)


@dataclass(frozen=True, kw_only=True)
class Standing:
    placed: PlacedModel | None
    explanation: str | None  # of why there is no model, or why it is not on the map
    can_build: bool
    job: Job | None  # that is building it, for curators


@dataclass(frozen=True, kw_only=True)
class Viewpoint:
    photo: Photo
    centre: list[float]
    axes: list[list[float]]
    focal: float
    extent: list[float]
    field_of_view: float
    position: Position | None
    heading: float | None


def standing_of(landmark_id: int, photo_count: int, *, public_only: bool) -> Standing:
    """Of a landmark that this audience may see, with as many photos as it sees."""
    placed, cause = model_of(landmark_id, public_only=public_only), obstacle(photo_count)
    last = None if public_only else jobs_of(landmark_id).last()
    if placed:
        explanation = None if placed.placement else NOT_PLACED
    elif public_only:
        explanation = cause if cause == TOO_FEW_PHOTOS else NOT_BUILT
    else:
        explanation = cause or (last and last.error) or NOT_BUILT
    job = last if last and not last.finished else None
    return Standing(placed=placed, explanation=explanation, can_build=not (public_only or cause), job=job)


def viewpoints(placed: PlacedModel) -> list[Viewpoint]:
    model, placement = placed.model, placed.placement
    return [
        Viewpoint(
            photo=photo,
            centre=centre.round(3).tolist(),
            axes=axes.round(5).tolist(),
            focal=round(focal, 4),
            extent=extent.round(4).tolist(),
            field_of_view=round(field_of_view_deg(axes, focal, extent), 1),
            position=placement.position(centre) if placement else None,
            heading=round(heading_deg(axes), 1) % 360 if placement else None,
        )
        for photo, centre, axes, focal, extent in zip(
            placed.photos, model.centres, model.axes, model.focals, model.extents, strict=True
        )
    ]


def points_shown(placed: PlacedModel) -> list[list[Any]]:
    """Rows of x, y, z, red, green and blue, for the points that most cameras saw."""
    points, colours = placed.model.points[:MOST_POINTS_SHOWN], placed.model.colours[:MOST_POINTS_SHOWN]
    return [[*point, *colour] for point, colour in zip(np.round(points, 3).tolist(), colours.tolist(), strict=True)]
