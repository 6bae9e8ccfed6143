"""A kept album's rows, placed. Placements are worked out afresh each time, so they follow every decision."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

import numpy as np

from geo.albums.clocks import Correction, Given
from geo.albums.files import track_path
from geo.albums.placing import Trip, place_album
from geo.albums.shots import Placement, Shot, shot_from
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
    shots = {photo.pk: _shot(photo, album) for photo in photos if photo.state not in PENDING}
    corrections = {
        device: Correction(datetime.fromisoformat(said["reading"]), datetime.fromisoformat(said["really"]))
        for device, said in album.corrections.items()
    }
    return place_album(shots, load_track(album), Given(offset_s=album.clock_offset_s, corrections=corrections))


def _shot(photo: AlbumPhoto, album: Album) -> Shot:
    seen = Placement.from_json(photo.seen) if photo.seen else None
    decision = dict(photo.decision or {})
    # An upgrade is no change of facts, so what was accepted before it stands until the album next changes.
    pinned = decision.pop("upgraded_at", None) == album.version
    chosen = Placement.from_json(decision) if decision else None
    rejected = photo.decision == {}
    # Whoever rejects a recognised place, or moves the photo well away from it, rejects its name too.
    misnamed = seen and (rejected or (chosen and not chosen.agrees_with(seen)))
    return shot_from(
        Metadata.from_json(photo.metadata),
        name=visible(photo.name),
        seen=seen,
        landmark="" if misnamed else photo.landmark,
        wikipedia="" if misnamed else photo.wikipedia,
        links={int(key): inliers for key, inliers in photo.links.items()},
        chosen=chosen,
        pinned=pinned,
        rejected=rejected,
        error=photo.error,
    )
