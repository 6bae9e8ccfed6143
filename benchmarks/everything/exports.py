"""The collection in each format, beside pandas and GeoPandas writing the same rows from the same database."""

import sys
from dataclasses import replace
from functools import partial

from django.db import connection

from benchmarks.everything.bench import Bench, Floor
from benchmarks.everything.inputs import SMALL
from benchmarks.everything.rows import LARGE, add_photos
from benchmarks.everything.site import Site, running_site
from benchmarks.processes import curator_token, program_ms
from geo.evaluation.running import PROGRAM
from search.models import Photo

FEW = 1000
_READ = """
import sqlite3, sys, pandas
table = pandas.read_sql(
    "SELECT path, latitude, longitude, heading, taken, title, tags, author, licence, source_url, position_source "
    "FROM search_photo JOIN search_photofile ON photo_id = search_photo.id", sqlite3.connect(sys.argv[1])
)
"""
_FRAME = """
import geopandas, io
frame = geopandas.GeoDataFrame(table, geometry=geopandas.points_from_xy(table.longitude, table.latitude), crs=4326)
"""
PEERS = {
    "csv": ("pandas", _READ + "print(table.to_csv())"),
    "geojson": ("GeoPandas", _READ + _FRAME + "print(frame.to_json())"),
    "gpkg": ("GeoPandas", _READ + _FRAME + "frame.to_file(io.BytesIO(), driver='GPKG')"),
    "kml": ("GeoPandas", _READ + _FRAME + "frame.to_file(io.BytesIO(), driver='KML')"),
    "xlsx": ("pandas", _READ + "import io; table.to_excel(io.BytesIO(), engine='xlsxwriter')"),
}
_GEODATAFRAME = "import visearch; visearch.open().geodataframe()"


def measure(bench: Bench) -> None:
    # With no worker, which would take these rows for photos that it must describe.
    with running_site(replace(bench, token=curator_token()), VISEARCH_WORKERS="0") as site:
        add_photos(FEW)
        _measure_tables(bench, site)
        _measure_sidecars(bench, site)
        filtered = partial(site.get_ms, "export/csv/", params={"q": "7.jpg"}, curator=True)
        few = Floor(f"{FEW:,} photos", partial(float, filtered()))
        add_photos(bench.count(LARGE) - FEW)
        _measure_tables(bench, site)
        bench.row(f"A search's few rows, out of {Photo.objects.count():,}", "page, API", filtered, few, at_most=2)


def _measure_tables(bench: Bench, site: Site) -> None:
    rows = f"{Photo.objects.count():,} rows"
    for kind, (label, code) in PEERS.items():
        peer, what = _peer(label, code), f"{rows} as {kind}"
        bench.row(what, "command", partial(program_ms, *PROGRAM, "export", "--format", kind), peer, at_most=1.5)
        bench.row(what, "page, API", partial(site.get_ms, f"export/{kind}/", curator=True), peer, at_most=1.5)
    frame_ms = partial(program_ms, sys.executable, "-c", _GEODATAFRAME)
    bench.row(f"{rows} as a GeoDataFrame", "Python", frame_ms, _peer("GeoPandas", _READ + _FRAME), at_most=2)


def _measure_sidecars(bench: Bench, site: Site) -> None:
    def exiftool_ms() -> float:
        scene = bench.inputs.scenes(SMALL)[0]
        (folder := bench.work / "photos").mkdir()
        for number in range(FEW):
            (folder / f"{number}.jpg").symlink_to(scene)
        tags = "-XMP:Title=Hall at dusk", "-XMP:Subject=hall", "-XMP:GPSLatitude=51.5", "-XMP:GPSLongitude=0.1"
        return program_ms("exiftool", "-q", *tags, "-o", f"{bench.work}/sidecars/%f.xmp", folder)

    what, exiftool = f"{FEW:,} rows as xmp", Floor("ExifTool writing sidecars", exiftool_ms)
    bench.row(what, "command", partial(program_ms, *PROGRAM, "export", "--format", "xmp"), exiftool, at_most=1)
    bench.row(what, "page, API", partial(site.get_ms, "export/xmp/", curator=True), exiftool, at_most=1)


def _peer(label: str, code: str) -> Floor:
    return Floor(label, partial(program_ms, sys.executable, "-c", code, connection.settings_dict["NAME"]))
