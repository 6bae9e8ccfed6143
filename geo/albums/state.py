"""A kept album's rows, placed. Placements are worked out afresh each time, so they follow every decision."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from geo.albums.files import track_path
from geo.albums.placing import Trip, place_album
from geo.albums.shots import Placement, Shot, own_placement
from geo.models import Album, AlbumPhoto
from search.formats.metadata import Metadata
from search.formats.text import visible
from search.formats.tracks import Track

PENDING = (AlbumPhoto.State.WAITING, AlbumPhoto.State.LOCATING)


def load_track(album: Album) -> Track | None:
    with suppress(FileNotFoundError):
        return np.asarray(np.load(track_path(album.pk))) if album.track_names else None
    return None


def trip_of(album: Album, photos: Iterable[AlbumPhoto]) -> Trip:
    """Photos that have not been read yet are left out."""
    shots = {photo.pk: _shot(photo) for photo in photos if photo.state not in PENDING}
    return place_album(shots, load_track(album), album.clock_offset_s)


def _shot(photo: AlbumPhoto) -> Shot:
    metadata = Metadata.from_json(photo.metadata)
    seen = Placement.from_json(photo.seen) if photo.seen else None
    chosen = Placement.from_json(photo.decision) if photo.decision else None
    rejected = photo.decision == {}
    # Whoever rejects a recognised place, or moves the photo well away from it, rejects its name too.
    misnamed = seen and (rejected or (chosen and not chosen.agrees_with(seen)))
    return Shot(
        name=visible(photo.name),
        taken=metadata.taken,
        own=own_placement(metadata),
        seen=seen,
        landmark="" if misnamed else photo.landmark,
        wikipedia="" if misnamed else photo.wikipedia,
        links={int(key): inliers for key, inliers in photo.links.items()},
        chosen=chosen,
        rejected=rejected,
        error=photo.error,
    )
