import gzip
import io
import json
import zipfile

import pytest
from django.core.management import CommandError, call_command

from geo.models import Place
from geo.places.gazetteer import frames
from geo.places.gazetteer.loading import load_file
from search.common.errors import UnreadableInput

pytestmark = pytest.mark.django_db

TABLE = 'title\tlatitude\tlongitude\ttype\nCafé "Zero"\t51.4779\t0\tlandmark\nNA\t-33.5\t-70.25\t\n'
PLACES = [('Café "Zero"', 51.4779, 0.0, "en", "landmark"), ("NA", -33.5, -70.25, "en", "")]


def dump_row(name="Heron Library", latitude=54.74, place_id=71):
    cells = [place_id, name, name, "Reiherbibliothek", latitude, -2.39, "S", "LIBR", "GB", *[""] * 9, "2020-01-01"]
    return "\t".join(map(str, cells)) + "\n"


def zipped(**members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(f"{name}.txt", text)
    return packed.getvalue()


@pytest.fixture
def load(tmp_path):
    def load(content, name="places.txt", **options):
        (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_file(path, **options)

    return load


def stored(*fields):
    fields = fields or ("title", "latitude", "longitude", "wiki", "kind")
    return list(Place.objects.order_by("title").values_list(*fields))


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        gzip.compress(TABLE.encode()),
        TABLE.encode("utf-16"),
        TABLE.replace("\n", "\r\n").encode("cp1252"),
        "My places\n\n" + TABLE.replace("\nNA", "\n\t\t\t\n\nNA"),
        TABLE + TABLE,
        TABLE.replace("é", "e\u0301"),
        TABLE.replace("é ", "é\xa0"),
        TABLE.replace('Café "Zero"', '"Café ""Zero"""'),
        '\ufeffType;Lat;Lng;Title\nlandmark;51,4779;0;"Café ""Zero"""\n;33,5 S;-70,25; NA \n',
    ],
)
def test_a_table_gives_the_same_places_however_it_was_saved(load, content):
    assert load(content).left_out == 0
    assert stored() == PLACES


@pytest.mark.parametrize("pack", [str.encode, lambda text: zipped(readme="About", GB=text)])
def test_a_geonames_dump_keeps_its_ids_kinds_and_other_names(load, pack):
    load(pack(dump_row()))
    assert stored("title", "geonames_id", "kind", "aliases", "wiki") == [
        ("Heron Library", 71, "S.LIBR", "Reiherbibliothek", "")
    ]


def test_an_underscore_is_a_space_however_far_down_it_first_comes(load):
    load("title\tlat\tlon\n" + "Oxford\t51.75\t-1.25\n" * 2000 + "Radcliffe_Camera\t51.753\t-1.254\n")
    assert stored("title") == [("Oxford",), ("Radcliffe Camera",)]


def test_loading_twice_does_not_double(load):
    many = "title\tlat\tlon\n" + "".join(f"Place {n}\t{n / 50}\t{n / 7}\n" for n in range(1, 251))
    for content in (many, dump_row()) * 2:
        load(content)
    assert Place.objects.count() == 251


def test_a_newer_dump_moves_and_renames_a_place(load):
    load(dump_row())
    load(dump_row("Egret Library", latitude=55.5))
    assert stored("title", "latitude") == [("Egret Library", 55.5)]


def test_a_poorer_table_erases_no_type_or_extract(load):
    load(TABLE)
    Place.objects.update(extract="Text")
    load(TABLE.replace("landmark", ""))
    assert stored("kind", "extract")[0] == ("landmark", "Text")


def test_a_file_larger_than_a_block_is_read_whole_with_true_row_numbers(load, monkeypatch):
    monkeypatch.setattr(frames, "CELLS_AT_ONCE", 20)
    rows = [dump_row(f"Église {n}", place_id=n, latitude="north" if n == 17 else 54) for n in range(1, 21)]
    loaded = load("".join(rows))
    assert (loaded.count, loaded.problems) == (19, ["Row 17: “north” is not a number of degrees."])


def test_alternate_names_join_their_place_but_links_and_postcodes_do_not(load):
    load(dump_row())
    for _ in range(2):
        load("1\t71\tfr\tBibliothèque du Héron\t\t\t\t\n2\t71\tpost\tCA9\t\t\t\t\n3\t99\t\tElsewhere\t\t\t\t\n")
    assert stored("aliases") == [("Reiherbibliothek,Bibliothèque du Héron",)]


def test_the_language_comes_from_a_column_the_option_or_the_file_name(load):
    load("title\tlat\tlon\tlanguage\nA\t1\t1\tja\nB\t1\t1\t\nBad\t1\t1\texample.org/\n", language="sv")
    load("title\tlat\tlon\nC\t1\t1\n", "frwiki_paris.tsv")
    assert stored("title", "wiki") == [("A", "ja"), ("B", "sv"), ("C", "fr")]


def test_a_list_pages_tags_are_places_without_an_article(load):
    load("title\tlat\tlon\ttag_name\tpage_tags\nMills of Kent\t1\t1\tBlack Mill\t40\nMills of Kent\t2\t2\t\t40\n")
    assert stored("title", "wiki") == [("Black Mill", "")]


def test_a_wikidata_label_is_another_name_or_the_only_one(load):
    load("title\tlat\tlon\tlabel\nVictor Monument\t1\t1\tAltare\n\t2\t2\tGorge\n\t3\t3\tQ42\n")
    assert stored("title", "wiki", "aliases") == [("Gorge", "", ""), ("Victor Monument", "en", "Altare")]


def test_a_projected_map_layer_gives_a_point_inside_each_shape(load):
    square = [[222_600, 0], [222_678, 0], [222_678, 80], [222_600, 80], [222_600, 0]]
    shape = {
        "type": "Feature",
        "properties": {"Name": "Fort"},
        "geometry": {"type": "Polygon", "coordinates": [square]},
    }
    mercator = {"type": "name", "properties": {"name": "EPSG:3857"}}
    load(json.dumps({"type": "FeatureCollection", "crs": mercator, "features": [shape]}), "listed.geojson")
    assert stored() == [("Fort", pytest.approx(0.00036, abs=1e-5), pytest.approx(2, abs=1e-4), "", "")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no usable places"),
        ("title\tlatitude\tlongitude\n", "no usable places"),
        ("title\tlatitude\tlongitude\tsize\tpage_tags\n", "no usable places"),
        ("title\tlatitude\tlongitude\nTokyo\t139.7\t35.7\n", "may be swapped"),
        (b"\xff\xd8\xff\xe0" + bytes(range(256)), "not text"),
        ("Dear Sir,\nThank you.\n", "neither a GeoNames dump"),
        ("FR\t75001\tParis\tIDF\t11\tParis\t75\tParis\t751\t48.8\t2.3\t5\n", "postal codes"),
        ("S.MUS\tmuseum\ta building\n", "feature codes"),
        ("file,latitude,longitude,title\na.jpg,1,2,Tower\n", "visearch add"),
        ("title,latitude,latitude,longitude\nA,1,2,3\n", "Two columns"),
        (gzip.compress(TABLE.encode())[:-12], "cut off"),
        (zipped(one=TABLE, two=TABLE), "2 text tables"),
    ],
)
def test_a_wrong_file_is_explained_and_changes_nothing(load, content, message):
    load(TABLE)
    with pytest.raises(UnreadableInput, match=message):
        load(content)
    assert stored() == PLACES


def test_a_guessed_encoding_is_reported_and_another_can_be_given(tmp_path, capsys):
    (path := tmp_path / "places.csv").write_bytes("name,lat,lon\nKarlův most,50,14\nPříbram,49,14\n".encode("cp1250"))
    call_command("gazetteer", "load", str(path))
    assert "Windows-1250. That gives “Karlův most, Příbram”" in capsys.readouterr().err
    call_command("gazetteer", "load", str(path), "--encoding", "cp1252")
    assert (capsys.readouterr().err, Place.objects.filter(title="Pøíbram").count()) == ("", 1)


def test_the_command_loads_the_good_files_and_fails_for_the_rest(tmp_path, capsys):
    (tmp_path / "good.tsv").write_text(TABLE, encoding="utf-8")
    with pytest.raises(CommandError, match="1 of 2"):
        call_command("gazetteer", "load", str(tmp_path / "absent.tsv"), str(tmp_path / "good.tsv"))
    printed = capsys.readouterr()
    assert "absent.tsv: No such file" in printed.err
    assert printed.out == "good.tsv: 2 Wikipedia geotags.\n"


@pytest.mark.parametrize(("name", "count"), [("geonames/SG.txt.gz", 1911), ("geonames/oxford.txt", 154)])
def test_real_dumps_load_whole(shared_data, name, count):
    assert load_file(shared_data / "gazetteer" / name).count == Place.objects.count() == count


def test_a_spreadsheets_total_is_no_place_but_a_place_may_be_called_so(load):
    loaded = load("title,latitude,longitude\nTotal,1,2\nMill,3,4\nTotal,4,6\n,,\n")
    assert stored("title", "latitude") == [("Mill", 3), ("Total", 1)]
    assert loaded.problems == ["Row 4: it is a spreadsheet's total."]
