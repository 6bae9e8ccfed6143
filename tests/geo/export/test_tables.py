import csv
import io
import json
import os
from datetime import UTC, datetime

import pytest
from django.core.management import call_command

from search.common.geometry import Position
from search.formats.dates import date_columns, partial_date
from search.formats.manifest import read_manifest
from search.formats.metadata import Metadata
from search.models import Photo, PhotoFile, Source

pytestmark = pytest.mark.django_db


def keep(path, kind="folder", **values):
    path.touch()
    source, _ = Source.objects.get_or_create(name=kind, kind=kind)
    photo = Photo.objects.create(name="a.jpg", width=4, height=3, **values)
    PhotoFile.objects.create(source=source, photo=photo, path=path)
    return photo


def exported(kind, *options):
    out = io.StringIO()
    call_command("export", "--format", kind, *options, stdout=out)
    return out.getvalue()


def rows(*options):
    return list(csv.DictReader(io.StringIO(exported("csv", *options))))


def test_the_csv_reads_back_to_the_same_values(tmp_path):
    words = {"title": '=1+1, "© 東京"', "author": "'@me", "licence": "-", "heading": 0.0}
    words |= {"taken": datetime(1968, 3, 25, 14, 5, 9, 177_000, tzinfo=UTC)}
    words |= {"extra": {"=note": "two\nlines; -1", "lat": "-12.5"}}
    paths = [tmp_path / "a, b.jpg", tmp_path / os.fsdecode(b"caf\xe9.jpg"), tmp_path / "bare.jpg"]
    keep(
        paths[0], latitude=-33.856784123, longitude=-1e-05, tags=["-x", "a;b"], source_url="https://x.org/?a,b", **words
    )
    keep(paths[1], latitude=51.4779, longitude=0.0, tags=["Paris, France"], extra={"lens": "wide"})
    keep(paths[2])
    (tmp_path / "out.csv").write_bytes(exported("csv").encode())
    manifest = read_manifest(tmp_path / "out.csv")
    assert (manifest.problems, [row.path for row in manifest.rows]) == ([], paths)
    assert [row.metadata for row in manifest.rows] == [
        Metadata(
            position=Position(-33.856784123, -1e-05),
            position_source="file",
            tags=("-x", "a;b"),
            source="https://x.org/?a,b",
            **words,
        ),
        Metadata(
            position=Position(51.4779, 0), position_source="file", tags=("Paris, France",), extra={"lens": "wide"}
        ),
        Metadata(),
    ]


def test_formulas_become_text_and_negative_numbers_stay_numbers(tmp_path):
    keep(tmp_path / "a.jpg", latitude=-1.5, longitude=-2.5, title="=1+1", tags=["@a"], extra={"+depth": "-3"})
    [row] = rows()
    assert (row["title"], row["tags"]) == ("'=1+1", "'@a")
    assert (row["latitude"], row["longitude"], row["'+depth"]) == ("-1.5", "-2.5", "-3")


def test_an_extra_column_never_hides_a_standard_one(tmp_path):
    keep(tmp_path / "a.jpg", title="Ours", extra={"title": "Theirs"})
    assert (rows()[0]["title"], rows()[0]["extra_title"]) == ("Ours", "Theirs")


def test_each_photo_comes_once_and_the_sample_and_removed_photos_not_at_all(tmp_path):
    keep(tmp_path / "sample.jpg", kind="sample", extra={"flaw": "none"})
    keep(tmp_path / "removed.jpg").delete()
    keep(tmp_path / "replaced.jpg").files.update(missing=True)
    photo = keep(tmp_path / "a.jpg")
    PhotoFile.objects.create(source=photo.files.get().source, photo=photo, path=tmp_path / "copy.jpg")
    [row] = rows()
    assert row["file"] == str(tmp_path / "a.jpg")
    assert "flaw" not in row


def test_geopandas_reads_the_geojson(tmp_path):
    import geopandas

    keep(tmp_path / "a.jpg", latitude=51.4779, longitude=0.0, title="=1+1", extra={"lens": "wide"})
    keep(tmp_path / "b.jpg")
    frame = geopandas.read_file(io.BytesIO(exported("geojson").encode()))
    assert [point and (point.x, point.y) for point in frame.geometry] == [(0, 51.4779), None]
    assert (frame.title[0], frame.lens[0]) == ("=1+1", "wide")


def test_an_empty_collection_gives_valid_files():
    first = "file,latitude,longitude,heading,taken,title,tags,author,licence,source,position_source,date,"
    assert (exported("csv").startswith(first), exported("csv").count("\n")) == (True, 1)
    assert json.loads(exported("geojson")) == {"type": "FeatureCollection", "features": []}


def test_the_number_of_queries_is_constant(tmp_path, django_assert_num_queries):
    for number in range(5):
        keep(tmp_path / f"{number}.jpg")
    with django_assert_num_queries(4):
        assert len(rows()) == 5


def test_a_date_comes_out_as_written_with_its_meaning_and_reads_back(tmp_path):
    dates = [partial_date(text) for text in ("1920s", "before 1914", "c. 1910")]
    for number, dating in enumerate(dates):
        keep(tmp_path / f"{number}.jpg", **date_columns(dating, None))
    names = "date", "date_edtf", "date_first", "date_last", "taken"
    assert [tuple(row[name] for name in names) for row in rows("--order", "oldest")] == [
        ("c. 1910", "1910~", "1910-01-01", "1910-12-31", ""),
        ("before 1914", "../1913", "", "1913-12-31", ""),
        ("1920s", "192X", "1920-01-01", "1929-12-31", ""),
    ]
    assert [row["date"] for row in rows("--from", "1915")] == ["1920s"]
    (tmp_path / "out.csv").write_text(exported("csv"))
    assert [row.metadata for row in read_manifest(tmp_path / "out.csv").rows] == [Metadata(date=one) for one in dates]


def test_gdal_reads_the_geopackage_and_the_kml_with_text_as_text(tmp_path, curator):
    import geopandas

    extra = {"Neg": "0042", "neg": "a\x01b", "fid": "x", "geometry": "round", "Landmark": "Theirs"}
    dated = date_columns(partial_date("1920s"), None)
    keep(
        tmp_path / "a.jpg", latitude=51.4779, longitude=0.0, title="<b>Tram</b>", tags=["a", "b"], extra=extra, **dated
    )
    keep(tmp_path / "b.jpg")
    (tmp_path / "out.gpkg").write_bytes(curator.get("/api/v1/export/gpkg/").getvalue())
    frame = geopandas.read_file(tmp_path / "out.gpkg", layer="photos")
    assert [point and (point.x, point.y) for point in frame.geometry] == [(0, 51.4779), None]
    assert sorted(frame.iloc[0, -6:-1]) == sorted(extra.values())
    assert (frame.crs.to_epsg(), frame.date_year[0], frame.tags[0]) == (4326, 1924, "a; b")

    (tmp_path / "out.kml").write_text(kml := exported("kml"))
    assert "<begin>1920-01-01</begin>" in kml
    marks = geopandas.read_file(tmp_path / "out.kml")
    assert (marks.Name[0], marks.geometry[0].y) == ("<b>Tram</b>", 51.4779)


@pytest.mark.parametrize("kind", ["gpkg", "kml", "xlsx", "xmp"])
def test_an_empty_collection_exports_in_every_format(curator, kind):
    assert curator.get(f"/api/v1/export/{kind}/").getvalue().startswith((b"SQLite", b"<?xml", b"PK"))
    assert curator.get(f"/api/v1/export/{kind}/", {"year_from": "then"}).status_code == 400
