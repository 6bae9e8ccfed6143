"""What `visearch locate --album --check` does between placing the album and placing it again."""

from collections.abc import Callable, Sequence
from pathlib import Path

from geo.albums.placing import Trip
from geo.locate.batch import map_files
from geo.models import AtlasPlace
from geo.trips.proposing import Sighting, propose, unsure_photos
from geo.world.command import run_check
from search.common.geometry import Area
from search.common.progress import Progress
from search.engine.meanings import Meanings, photo_meaning
from search.formats.decode import decode, read_photo_bytes


def check_trip(
    trip: Trip, files: Sequence[Path], progress: Progress, *, hint: Area | None, warn: Callable[[str], None]
) -> bool:
    """The trip's ids index `files`. Gives whether any photo came."""
    if not (times := unsure_photos(trip)):
        return False
    meanings = map_files(_meaning, [files[key] for key in times], progress)
    pairs = zip(times.values(), meanings, strict=True)
    stops, shares = propose([Sighting(taken, meaning) for taken, meaning in pairs if meaning is not None], hint=hint)
    places = AtlasPlace.objects.in_bulk([pk for pk, _ in stops])
    if stops:
        warn(f"The trip seems to have stopped at: {'; '.join(places[pk].label for pk, _ in stops)}.")
    if not shares:
        warn("There is no guess at a sight to check. Say where the trip went with --near and --radius.")
    return bool(shares and run_check(shares, progress, warn))


def _meaning(path: Path) -> Meanings | None:
    return photo_meaning(decode(read_photo_bytes(path)).pixels)
