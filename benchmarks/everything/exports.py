"""The collection as CSV and GeoJSON, beside pandas and GeoPandas writing the same rows from the same database."""

import sys
from dataclasses import replace
from functools import partial

from django.db import connection

from benchmarks.everything.bench import Bench, Floor
from benchmarks.everything.rows import LARGE, add_photos
from benchmarks.everything.site import running_site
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
_AS_GEOJSON = """
import geopandas
print(geopandas.GeoDataFrame(table, geometry=geopandas.points_from_xy(table.longitude, table.latitude)).to_json())
"""
PEERS = {"csv": ("pandas", _READ + "print(table.to_csv())"), "geojson": ("GeoPandas", _READ + _AS_GEOJSON)}


def measure(bench: Bench) -> None:
    # With no worker, which would take these rows for photos that it must describe.
    with running_site(replace(bench, token=curator_token()), VISEARCH_WORKERS="0") as site:
        for size in (FEW, bench.count(LARGE)):
            add_photos(size - Photo.objects.count())
            for kind, (label, code) in PEERS.items():
                peer = Floor(label, partial(program_ms, sys.executable, "-c", code, connection.settings_dict["NAME"]))
                what, download = f"{size:,} rows as {kind}", partial(site.ask, "GET", f"export/{kind}/", curator=True)
                bench.row(what, "command", partial(program_ms, *PROGRAM, "export", "--format", kind), peer, at_most=1.5)
                bench.row(what, "page, API", partial(site.mean_ms, download), peer, at_most=1.5)
