"""How well an album places photos that have lost their metadata.

    python -m benchmarks.album FOLDER [--run 5]

FOLDER holds one walk, in order of name, with GPS in every photo. Each run of consecutive photos in turn is stripped of
all metadata, every file is renamed at random, and the album is placed with an empty collection.
"""

import argparse
import random
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from search.common.geometry import distance_m
from search.common.progress import no_progress


@dataclass(frozen=True)
class Run:
    first: str
    errors_m: list[float]  # infinite for a photo that was not placed
    radii_m: list[float]


def stripped(jpeg: bytes) -> bytes:
    """Without any application segment or comment, and with the same pixels."""
    kept, at = [jpeg[:2]], 2
    while (marker := jpeg[at + 1]) != 0xDA:
        end = at + 2 + int.from_bytes(jpeg[at + 2 : at + 4])
        kept += [] if 0xE0 <= marker <= 0xEF or marker == 0xFE else [jpeg[at:end]]
        at = end
    return b"".join([*kept, jpeg[at:]])


def measure(folder: Path, length: int = 5) -> list[Run]:
    """Every file is stripped and studied once; for each run, the photos outside it get their GPS back."""
    from geo.albums.folder import place_files
    from geo.albums.placing import place_album
    from geo.albums.shots import shot_from
    from search.formats.decode import decode

    walk = sorted(folder.glob("*.jpg"))
    shuffled = random.Random(0).sample(walk, len(walk))
    truth = [shot_from(decode(path.read_bytes(), max_side=64).metadata, name="").own for path in shuffled]
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, f"{random.Random(key).getrandbits(48):012x}.jpg") for key in range(len(walk))]
        for original, copy in zip(shuffled, files, strict=True):
            copy.write_bytes(stripped(original.read_bytes()))
        bare = place_files(files, progress=no_progress, warn=print).photos
    if any(photo.placement or photo.shot.taken for photo in bare):
        raise RuntimeError("The stripped photos still say where or when they were taken.")

    runs = []
    for start in range(len(walk) - length + 1):
        hidden = [shuffled.index(path) for path in walk[start : start + length]]
        shots = {each.id: replace(each.shot, own=None if each.id in hidden else truth[each.id]) for each in bare}
        found = {photo.id: photo.placement for photo in place_album(shots).photos}
        errors_m = [
            float(distance_m(found[key].position, truth[key].position)) if found[key] else np.inf for key in hidden
        ]
        runs.append(Run(walk[start].name, errors_m, [found[key].radius_m if found[key] else 0 for key in hidden]))
    return runs


def main() -> None:
    from django.core.management import call_command

    from benchmarks.in_memory import set_up_engine

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--run", type=int, default=5, help="photos in a run")
    arguments = parser.parse_args()
    set_up_engine()
    call_command("migrate", verbosity=0)
    began = time.process_time()
    runs = measure(arguments.folder, arguments.run)
    for run in runs:
        print(f"From {run.first}: median {np.median(run.errors_m):4.1f} m; each", *(f"{m:.0f}" for m in run.errors_m))
    errors_m, radii_m = np.array([run.errors_m for run in runs]), np.array([run.radii_m for run in runs])
    print(f"Placed: {np.isfinite(errors_m).sum()} of {errors_m.size}")
    print(f"Error: median {np.median(errors_m):.1f} m, worst {errors_m.max():.1f} m")
    print(f"Runs with a median under 10 m: {(np.median(errors_m, axis=1) < 10).sum()} of {len(runs)}")
    print(
        f"Radius: median {np.median(radii_m):.0f} m; it holds the true position for {(errors_m <= radii_m).mean():.0%}"
    )
    print(f"CPU time: {time.process_time() - began:.1f} s")


if __name__ == "__main__":
    main()
