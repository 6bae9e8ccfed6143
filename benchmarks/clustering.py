"""Times clustering from nothing on some sample towns and on ten times as many, on one thread."""

import csv
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import django
from django.db.models import Model
from PIL import Image

from benchmarks.processes import cpu_ms_of, use_home
from search.sample.town import shoot_town

GROWTH, ALLOWED = 10, 12
REPEATS = 3
SPACING_DEG = 0.012  # of latitude: near enough for neighbouring towns to share geo clusters


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.clustering", description=__doc__)
    parser.add_argument("--towns", type=int, default=2, metavar="N", help="of 36 photos, in the smaller collection")
    towns = parser.parse_args().towns
    if towns < 1:
        parser.error("--towns must be 1 or more")
    with TemporaryDirectory(prefix="visearch-benchmark-") as work:
        use_home(Path(work, "home"))
        print("| Photos | Views | Landmarks | From nothing | Nothing changed |\n|---|---|---|---|---|", flush=True)
        times = []
        for seeds in (range(towns), range(towns, GROWTH * towns)):
            cpu_ms_of("add", _write_towns(Path(work), seeds))
            django.setup()
            times.append(_time_clustering())
    ratio = times[1] / times[0]
    verdict = "met" if ratio <= ALLOWED else "**missed**"
    print(f"\n{GROWTH} times the photos took {ratio:.1f} times the CPU time. Target, at most {ALLOWED}: {verdict}.")


def _write_towns(folder: Path, seeds: range) -> Path:
    """Each seed gives other buildings."""
    table = folder / f"from-{seeds.start}.csv"
    with table.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["file", "latitude", "longitude"])
        for seed in seeds:
            for shot in (shot for shot in shoot_town(seed) if not shot.is_query):
                name, tag = f"{seed}-{Path(shot.file).name}", shot.geotag
                Image.fromarray(shot.pixels).save(folder / name, quality=90)
                writer.writerow([name, *((tag.latitude - seed * SPACING_DEG, tag.longitude) if tag else ("", ""))])
    return table


def _time_clustering() -> float:
    """The best of a few runs, since the first also loads the index."""
    from geo.landmarks.clusters.refreshing import refresh_clusters
    from geo.models import CentreSearch, GeoCluster, Landmark, ViewCluster
    from search.models import Photo

    def seconds(*forgotten: type[Model]) -> float:
        for model in forgotten:
            model._default_manager.all().delete()
        start = process_time()
        refresh_clusters()
        return process_time() - start

    whole = min(seconds(CentreSearch, GeoCluster, Landmark) for _ in range(REPEATS))
    counts = " | ".join(f"{model.objects.count():,}" for model in (Photo, ViewCluster, Landmark))
    print(f"| {counts} | {whole:.2f} s | {seconds():.3f} s |", flush=True)
    return whole


if __name__ == "__main__":
    main()
