"""A holiday's photos, placed together, and written out in each format."""

import io
import json
from functools import partial
from pathlib import Path

import geopandas

from benchmarks.everything.bench import Bench, Floor, cpu_ms
from benchmarks.everything.site import Site, running_site
from benchmarks.processes import program_ms
from geo.evaluation.running import PROGRAM

SMALL_ALBUM, LARGE_ALBUM = 20, 500
BATCH = 20  # in one request
SAMPLED = 20


def measure(bench: Bench) -> None:
    with running_site(bench) as site:
        for size in (SMALL_ALBUM, bench.count(LARGE_ALBUM)):
            files = bench.inputs.album(size)
            singly = Floor("a query for each", partial(singly_ms, site, files))
            album = site.ask("POST", "albums/").json()
            what = f"Placing {size} photos"
            bench.row(
                what, "page, API", partial(site.once_ms, partial(upload, site, album, files)), singly, at_most=1.5
            )
        _measure_kept(bench, site, album, files)
    command = *PROGRAM, "locate", files[0].parent, "--copies", bench.work / "copies", "--format", "geojson"
    bench.row(f"{what}, and writing copies", "command", partial(program_ms, *command), singly, at_most=1.5)


def _measure_kept(bench: Bench, site: Site, album: dict, files: list[Path]) -> None:
    def get(address: str = "") -> bytes:
        return site.ask("GET", f"albums/{album['id']}/{address}", headers={"X-Album-Key": album["key"]}).content

    def decide() -> None:
        for action in ("accept", "undo"):
            post(action)

    def post(action: str) -> None:
        site.ask("POST", f"albums/{album['id']}/{action}/", headers={"X-Album-Key": album["key"]})

    def geopandas_ms() -> float:
        frame = geopandas.GeoDataFrame.from_features(json.loads(get("export/geojson/")), crs="EPSG:4326")
        return cpu_ms(lambda: frame.to_file(io.BytesIO(), driver="GPKG", layer="photos"), repeats=3)

    def exiftool_ms() -> float:
        position = "-GPSLatitude=51.5", "-GPSLatitudeRef=N", "-GPSLongitude=0.1", "-GPSLongitudeRef=W"
        return program_ms("exiftool", "-q", *position, "-o", f"{bench.work}/exiftool/", files[0].parent)

    opening = Floor("opening the album", partial(site.mean_ms, get))
    bench.row(f"Opening the album of {len(files)}", "page, API", lambda: opening.ms, site.query, at_most=2)
    bench.row("Accepting all, and undoing that", "page, API", partial(site.mean_ms, decide), opening, at_most=5)
    post("accept")
    peers = dict.fromkeys(("csv", "geojson", "kml", "gpkg"), opening.plus(Floor("GeoPandas' GeoPackage", geopandas_ms)))
    peers |= dict.fromkeys(("sidecars", "copies"), Floor("ExifTool writing GPS to copies", exiftool_ms))
    for kind, peer in peers.items():
        download_ms = partial(site.mean_ms, partial(get, f"export/{kind}/"))
        bench.row(f"Downloading it as {kind}", "page, API", download_ms, peer, at_most=1.25)


def singly_ms(site: Site, files: list[Path]) -> float:
    """Going by an even sample of them."""
    sample = files[:: max(len(files) // SAMPLED, 1)]
    site.send("locate/", sample[0])
    return site.once_ms(lambda: [site.send("locate/", file) for file in sample]) * len(files) / len(sample)


def upload(site: Site, album: dict, files: list[Path]) -> None:
    for start in range(0, len(files), BATCH):
        batch = [("files", (file.name, file.read_bytes())) for file in files[start : start + BATCH]]
        site.ask("POST", f"albums/{album['id']}/photos/", headers={"X-Album-Key": album["key"]}, files=batch)
