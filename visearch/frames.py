"""Photos and answers as GeoDataFrames of points in WGS 84."""

import json
from collections.abc import Iterable, Sequence

from geopandas import GeoDataFrame
from pandas import DataFrame, to_datetime

from geo.common.geofiles import WGS_84, with_points
from geo.find.records import KEYS, Record


def answers_frame(geojson: Iterable[str]) -> GeoDataFrame:
    return GeoDataFrame.from_features(json.loads("".join(geojson)), crs=WGS_84)


def photos_frame(found: Sequence[Record]) -> GeoDataFrame:
    own = [key for key in KEYS if key != "extra"]
    extras = list(dict.fromkeys(name for record in found for name in record["extra"]))
    columns = [*own]
    for name in extras:  # GIS formats ignore case
        while name.casefold() in {"geometry", *map(str.casefold, columns)}:
            name = f"extra_{name}"
        columns.append(name)
    rows = [[*map(record.get, own), *map(record["extra"].get, extras)] for record in found]
    table = DataFrame(rows, columns=columns).astype({"latitude": float, "longitude": float, "year": "Int64"})
    table["taken"] = to_datetime(table["taken"], utc=True)
    return with_points(table, table["latitude"], table["longitude"])
