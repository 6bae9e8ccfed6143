"""Measures camera positions on a walk of geotagged photos, leaving each query out of the model in turn.

A query is left out by making it private and asking as a visitor. The model is then built anew without it, and laid on
the map by the other photos' geotags; only their features and pairwise matches are kept from one model to the next.
The model is always that of the largest landmark, which takes in the photos around it. The reference has them all.
"""

from argparse import ArgumentParser
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import TYPE_CHECKING

import django
import numpy as np

from benchmarks.plots import plot
from benchmarks.processes import use_home
from search.common.geometry import distance_m

if TYPE_CHECKING:
    from geo.landmarks.reconstruction.showing import Viewpoint
    from geo.landmarks.reconstruction.tasks import Workings
    from geo.locate.answer import Camera
    from geo.models import Landmark
    from search.models import Photo


@dataclass(frozen=True)
class Trial:
    photo: "Photo"
    camera: "Camera | None"
    pose_ms: float


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.pose", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask with only every Nth photo")
    parser.add_argument("--plot", action="store_true")
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="visearch-pose-") as home:
        use_home(Path(home))
        measure(arguments.folder.resolve(), arguments.every, draw=arguments.plot)


def measure(folder: Path, every: int, *, draw: bool) -> None:
    django.setup()
    from django.core.management import call_command

    from geo.landmarks.reconstruction.showing import model_of, viewpoints
    from geo.landmarks.reconstruction.tasks import Workings
    from geo.models import Landmark
    from search.collection import add_paths
    from search.jobs.running import work
    from search.models import Photo

    call_command("migrate", verbosity=0)
    add_paths([folder], public=True)
    work()
    landmarks = list(Landmark.objects.visible(True))
    print("Photos of each landmark:", *(landmark.photo_count for landmark in landmarks))

    workings, start = Workings(), process_time()
    build_only(landmarks[0], workings)
    whole = model_of(landmarks[0].pk, public_only=True)
    if not whole or not whole.placement:
        raise SystemExit("The whole walk gave no model on the map.")
    reference = {each.photo.pk: each for each in viewpoints(whole)}
    from_gps = [distance_m(each.position, each.photo.position) for each in reference.values() if each.photo.position]
    print(
        f"The whole walk: {len(reference)} cameras and {len(whole.model.points):,} points in "
        f"{process_time() - start:.0f} s; a median of {np.median(from_gps):.1f} m from their geotags\n"
    )

    trials = [leave_out(photo, workings) for photo in list(Photo.objects.order_by("name"))[::every]]
    away_m, radius_m, turned = errors(trials, reference)
    print("| Registered | Median distance | Worst | Inside `radius_m` | Median heading error | Worst | CPU time |")
    print("|---" * 7 + "|")
    print(
        f"| {np.isfinite(away_m).sum()} of {len(trials)} | {np.nanmedian(away_m):.2f} m | {np.nanmax(away_m):.1f} m "
        f"| {(away_m <= radius_m).sum()} | {np.nanmedian(turned):.1f}° | {np.nanmax(turned):.1f}° "
        f"| {np.median([trial.pose_ms for trial in trials]):.0f} ms |"
    )
    if draw:
        draw_errors(trials, reference)


def build_only(landmark: "Landmark", workings: "Workings") -> None:
    """Makes the visitors' model of this landmark the only model."""
    from geo.landmarks.reconstruction.tasks import build_model
    from geo.models import Reconstruction
    from search.common.progress import no_progress
    from search.models import Job

    Reconstruction.objects.all().delete()
    build_model(Job.objects.create(kind="benchmark", state=Job.State.DONE), landmark, True, workings, no_progress)


def leave_out(photo: "Photo", workings: "Workings") -> Trial:
    from geo.locate.camera import find_camera
    from geo.locate.locating import locate_decoded
    from geo.models import Landmark
    from search.engine.searching import search
    from search.formats.decode import decode

    set_public(photo, False)
    build_only(Landmark.objects.visible(True)[0], workings)
    decoded = decode(photo.files.get().path.read_bytes())
    answer = locate_decoded(decoded, name=photo.name, public_only=True)
    found = search(decoded.pixels, top=20, public_only=True)
    start = process_time()
    find_camera(found, decoded, answer.location, public_only=True)
    trial = Trial(photo, answer.camera, 1000 * (process_time() - start))
    set_public(photo, True)
    return trial


def set_public(photo: "Photo", public: bool) -> None:
    from geo.landmarks.clusters.refreshing import refresh_clusters
    from search.models import Photo, Revision

    Photo.objects.filter(pk=photo.pk).update(public=public)
    refresh_clusters()
    Revision.bump()


def errors(trials: list[Trial], reference: dict[int, "Viewpoint"]) -> np.ndarray:
    """Rows of distance, claimed radius and heading error. NaN for a photo that is missing from either model."""
    table = np.full((len(trials), 3), np.nan)
    for row, trial in zip(table, trials, strict=True):
        if (camera := trial.camera) and (true := reference.get(trial.photo.pk)):
            away_m = distance_m((camera.latitude, camera.longitude), true.position)
            row[:] = away_m, camera.radius_m, abs((camera.heading - true.heading + 180) % 360 - 180)
    return table.T


def draw_errors(trials: list[Trial], reference: dict[int, "Viewpoint"]) -> None:
    names = [Path(trial.photo.name).stem for trial in trials]
    places = [reference.get(trial.photo.pk) for trial in trials]
    from_gps = [
        distance_m(each.position, each.photo.position or np.full(2, np.nan)) if each else np.nan for each in places
    ]
    with plot("pose", size=(7, 2.8)) as axes:
        axes.plot(names, errors(trials, reference)[0], "o", label="Its camera, found without it")
        axes.plot(names, from_gps, "x", color="grey", label="Its own GPS")
        axes.axhline(2, color="grey", linestyle="--", linewidth=1, label="2 m, for scale")
        axes.set(xlabel="Photo left out", ylabel="From the full model (m)")
        axes.set_ylim(bottom=0)
        axes.tick_params(axis="x", labelsize=7)
        axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))


if __name__ == "__main__":
    main()
