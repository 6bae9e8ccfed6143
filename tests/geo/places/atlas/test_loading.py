import csv
import gzip

import pytest

from geo.models import AtlasPlace
from geo.places.atlas.sights import USUAL_FAME, Sight, read_sights, save_sights
from geo.places.atlas.store import save_places
from geo.places.atlas.towns import packaged_places
from geo.places.gazetteer.lookup import entries_around
from search.common.errors import UnreadableInput
from search.common.geometry import Position, distance_m

SIGHTS = (
    "name\tlatitude\tlongitude\tsitelinks\tkind\twikipedia\timage\n"
    "Tour Eiffel\t48.8583\t2.29448\t189\ttower\tEiffel Tower\tTour Eiffel.jpg\n"
    '"Old" Belém Tower\t38.69139\t-9.21583\t\t\t\t\n'
    "Paris\t48.8567\t2.3522\t300\tattraction\t\t\n"
    "Nowhere\t95\t2\t1\t\t\t\n"
)


@pytest.fixture(scope="module")
def packaged():
    return packaged_places()


def test_towns_lie_in_regions_and_countries_that_hold_them(packaged):
    best = {(place.kind, place.name): place for place in reversed(packaged)}
    florence = best["town", "Florence"]
    assert (florence.label, florence.region) == ("Florence, Italy", "Tuscany")
    for area in best["region", "Tuscany"], best["country", "Italy"]:
        assert distance_m(area.position, florence.position) < area.radius_m < 750_000
    assert len({place.key for place in packaged}) == len(packaged) > 30_000
    assert csv.field_size_limit() < 10**6


def test_only_the_best_known_of_a_name_claims_its_article(packaged):
    assert [place.country for place in packaged if place.article == "Oxford"] == ["United Kingdom"]


def test_sights_get_their_town_and_feed_the_gazetteer_once(db, packaged, tmp_path):
    save_places([place for place in packaged if place.country in ("France", "Portugal")])
    path = tmp_path / "sights.tsv.gz"
    path.write_bytes(gzip.compress(SIGHTS.encode()))
    save_sights(read_sights(path)[0])
    first = list(AtlasPlace.objects.filter(kind="sight").order_by("pk"))
    read, loaded = read_sights(path)
    assert save_sights(read) == 2
    eiffel, belem = sights = list(AtlasPlace.objects.filter(kind="sight").order_by("pk"))
    assert sights == first
    assert loaded.left_out == 1
    assert loaded.problems[0].startswith("Row 5: the latitude")
    assert (eiffel.label, eiffel.image) == ("Tour Eiffel, Paris, France", "Tour Eiffel.jpg")
    assert eiffel.wikipedia_url == "https://en.wikipedia.org/wiki/Eiffel_Tower"
    assert (belem.label, belem.fame) == ('"Old" Belém Tower, Lisbon, Portugal', USUAL_FAME)
    nearest, other, *_ = entries_around(Position(48.8583, 2.29448))
    assert (nearest.title, nearest.wiki, nearest.aliases) == ("Eiffel Tower", "en", "Tour Eiffel")
    assert other.title != nearest.title


def test_a_sights_town_and_country_agree_beside_a_border(db, packaged):
    save_places([place for place in packaged if place.name in ("Rome", "Vatican City")])
    save_sights([Sight("Mausoleum of Augustus", Position(41.9061, 12.4764))])
    assert AtlasPlace.objects.get(kind="sight").label == "Mausoleum of Augustus, Rome, Italy"


@pytest.mark.parametrize(("text", "cause"), [("", "headed “name”"), ("name,kind\nA,tower\n", "Each needs")])
def test_a_table_without_sights_is_refused(tmp_path, text, cause):
    (tmp_path / "sights.csv").write_text(text)
    with pytest.raises(UnreadableInput, match=cause):
        read_sights(tmp_path / "sights.csv")
