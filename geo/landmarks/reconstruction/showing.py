"""A stored model as one audience sees it, laid on the map by its photos' geotags as they are now."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from geo.landmarks.reconstruction.requesting import TOO_FEW_PHOTOS, jobs_of, obstacle
from geo.models import Landmark, Reconstruction
from search.collection.caching import remembered
from search.common.geometry import EARTH_RADIUS_M, Position, most_central, to_position, to_unit_vectors
from search.models import Job, Photo, PositionSource
from search.vision.structure.model import Floats, GroundFit, SceneModel, field_of_view_deg, fit_to_ground, heading_deg

MOST_POINTS_SHOWN = 15_000
NOT_BUILT = "No 3D model of this landmark has been built."
NOT_PLACED = (
    "It is not placed on the map, and gives searches no camera position: "
    "its photos’ geotags are too few, too close together or at odds with it."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Georeference:
    origin: Position
    fit: GroundFit

    def position(self, point: Floats) -> Position:
        """The latitude and longitude of a point given in metres east and north of the origin."""
        east, north, up = _ground_axes(self.origin)
        exact = to_position(EARTH_RADIUS_M * up + point[0] * east + point[1] * north)
        return Position(round(exact.latitude, 7), round(exact.longitude, 7))


@dataclass(frozen=True, kw_only=True, eq=False)
class PlacedModel:
    """With a placement, the model is in metres east, north and up from its origin. Without, it is merely upright."""

    model: SceneModel
    placement: Georeference | None
    photos: list[Photo]  # of each camera

    def to_ply(self) -> bytes:
        if not self.placement:
            return self.model.to_ply("z is up; the scale and the direction of north are unknown")
        return self.model.to_ply("metres east, north and up from {:.7f}, {:.7f}".format(*self.placement.origin))


def model_of(landmark_id: int, *, public_only: bool) -> PlacedModel | None:
    shown = Landmark.objects.visible(public_only).filter(pk=landmark_id).values("pk")
    models = Reconstruction.objects.usable(public_only).filter(landmark__in=shown, built=True)
    pk = models.values_list("pk", flat=True).first()
    return remembered(("3D model", pk, public_only), lambda: _load(pk, public_only)) if pk else None


def _load(pk: int, public_only: bool) -> PlacedModel | None:
    """None if it, or one of its photos, has gone since it was chosen."""
    if (data := Reconstruction.objects.filter(pk=pk).values_list("data", flat=True).first()) is None:
        return None
    model = SceneModel.from_bytes(data)
    photos = Photo.objects.visible(public_only).in_bulk(model.photo_ids.tolist())
    if len(photos) < len(model.photo_ids):
        return None
    return place(model, [photos[photo_id] for photo_id in model.photo_ids.tolist()])


def place(model: SceneModel, photos: list[Photo]) -> PlacedModel:
    # An estimate was copied from the photos that it matched, so it says nothing about where its own camera stood.
    tags = {row: photo.position for row, photo in enumerate(photos) if photo.position_source != PositionSource.ESTIMATE}
    if known := {row: tag for row, tag in tags.items() if tag}:
        positions = list(known.values())
        origin = positions[most_central(positions)]
        geotags = EARTH_RADIUS_M * to_unit_vectors(positions) @ _ground_axes(origin)[:2].T
        if fit := fit_to_ground(model.centres[list(known)], geotags):
            on_map = model.moved(fit.rotation, scale=fit.scale, shift=fit.shift)
            return PlacedModel(model=on_map, placement=Georeference(origin=origin, fit=fit), photos=photos)
    return PlacedModel(model=model, placement=None, photos=photos)


def _ground_axes(origin: Position) -> Floats:
    """East, north and up there, as rows in the Earth's frame."""
    up, longitude = to_unit_vectors(origin), np.radians(origin.longitude)
    east = np.array([-np.sin(longitude), np.cos(longitude), 0])
    return np.stack([east, np.cross(up, east), up])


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
    """The landmark's model, or why it has none. `photo_count` is how many of its photos this audience sees."""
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
