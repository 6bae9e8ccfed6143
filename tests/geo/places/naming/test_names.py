import csv
import itertools

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from geo.common.bounds import DEGREE_M
from geo.places.gazetteer.entries import Entry
from geo.places.gazetteer.loading import load_file
from geo.places.gazetteer.store import save_entries
from geo.places.naming.names import name_place
from geo.places.naming.voting import Witness
from search.common.geometry import Position

pytestmark = pytest.mark.django_db

HERE = Position(45.0, 9.0)
PIECES = ["of", "in", "Red", "Tower", "St", "'s", "12", "Kirche", *"(),-塔\u0301²   "]


def entry(title, metres=30, **fields):
    origin = {} if "geonames_id" in fields else {"wiki": "en"}
    return Entry(title, HERE.latitude + metres / DEGREE_M, HERE.longitude, **origin | fields)


def naming(*captions, position=HERE):
    """A string is a title by a photographer of its own."""
    witnesses = [Witness(title=c, author=str(n)) if isinstance(c, str) else c for n, c in enumerate(captions)]
    return name_place(witnesses, position)


def names(*captions, **options):
    return [landmark.name for landmark in naming(*captions, **options).landmarks]


def article(*captions):
    return naming(*captions).landmarks[0].wikipedia


@pytest.mark.parametrize(
    ("title", "caption"),
    [
        ("Sacré-Cœur", "sacre coeur at dusk"),
        ("Eiffel Tower", "La tour Eiffel"),
        ("Milan Cathedral", "Duomo di Milano"),
        ("Charles Bridge", "Pont Charles, Prague"),
        ("Brandenburg Gate", "Brandenburger Tor bei Nacht"),
        ("Schönbrunn Palace", "Schloss Schoenbrunn"),
        ("Pantheon", "Panteón, Roma, 2022"),
        ("St. Mark's Basilica", "Saint Marks basilica"),
        ("Ashmolean Museum", "Outside the Ashmolean"),
        ("Palace of Versailles", "PalaceOfVersaillesAtNight"),
        ("Kremlin", "Московский Kremlin"),
        ("Ermitazh", "Эрмитаж зимой"),
        ("東京タワー", "夜の東京タワーと月"),
        ("Sagrada Família", Witness(tags=("spain", "sagradafamilia"))),
        ("Bridge of Sighs", Witness(tags=("bridgeofsighsvenice",))),
    ],
)
def test_a_caption_finds_its_entry_past_a_nearer_one(title, caption):
    save_entries([entry(title, 90), entry("Corner Bakery", 5)])
    [landmark] = naming(caption).landmarks
    assert (landmark.name, landmark.wikipedia) == (title, entry(title).wikipedia_url)


def test_one_photographer_counts_once():
    save_entries([entry("Red Tower"), entry("Blue Gate")])
    prolific = [Witness(title=f"Red Tower {number}", author="One") for number in range(6)]
    assert names(*prolific, "Blue Gate", "The Blue Gate")[0] == "Blue Gate"


@pytest.mark.parametrize(
    "caption",
    [
        *("IMG_2041", "DSC01234.JPG", "P1010023", "2019-05-04 12.30.11"),
        *("Marlow", "Marlow at night", "Holiday in Marlow", "Italy", Witness(tags=("marlow", "me", "nikon"))),
        *("Marlow Folk Festival", "Siege of Marlow", "List of mills in Marlow"),
    ],
)
def test_file_names_lists_events_and_the_towns_name_are_no_landmarks(caption):
    others = ["Marlow Castle", "Marlow Folk Festival", "Siege of Marlow", "List of mills in Marlow"]
    save_entries([entry("Marlow", 10, kind="city"), *map(entry, others)])
    assert names(caption, caption) == []


def test_the_towns_name_does_not_name_what_goes_by_it():
    station, hotel = entry("Marlow", geonames_id=1, kind="S.RSTN"), entry("Marlow", 900, geonames_id=2, kind="S.HTL")
    college = entry("University of Marlow", geonames_id=3, kind="S.UNIV", aliases="Marlow")
    save_entries([entry("Marlow", 500, geonames_id=4, kind="P.PPL"), station, hotel, college])
    assert names("Marlow") == []


def test_a_town_with_no_type_is_known_by_what_is_named_after_it():
    save_entries([entry("Marlow", 10), entry("Park End, Marlow", 900), entry("Marlow Canal", 1500)])
    assert names("Marlow") == []
    assert naming("Marlow").suggested_tags == ["Marlow"]


def test_far_out_of_town_its_name_means_the_one_sight_that_bears_it():
    save_entries([entry("Marlow", 5000, kind="city"), entry("Marlow Dam", 60)])
    assert names("Marlow 2019") == ["Marlow Dam"]
    save_entries([entry("Corner Bakery", 400)])
    assert names("Marlow 2019") == []


def test_a_sight_with_no_type_is_not_taken_for_a_town_by_its_parts():
    parts = ["Louvre Pyramid", "Louvre Colonnade", "Salon Carré (Louvre)", "School of the Louvre"]
    save_entries([entry("Louvre", 120), *(entry(part, 60) for part in parts)])
    assert article("The Louvre Museum") == "https://en.wikipedia.org/wiki/Louvre"


def test_with_no_text_entries_are_only_offered_as_nearby():
    save_entries([entry("Blue Gate", 200), entry("Red Tower", 20), entry("Far Mill", 4000), entry("1848 riots")])
    found = naming(Witness(), Witness(title="Red Tower", hint=True))
    assert (found.landmarks, found.articles) == ([], [])
    assert [(place.name, place.distance_m) for place in found.nearby] == [("Red Tower", 20), ("Blue Gate", 200)]


def test_photos_from_the_same_spot_settle_a_vague_title():
    save_entries([entry("Marlow Cathedral"), entry("Marlow", 400, kind="city")])
    hints = [Witness(title="Marlow Cathedral", author=author, hint=True) for author in "ab"]
    assert names("stained glass, Marlow", *hints) == ["Marlow Cathedral"]


@pytest.mark.parametrize(
    ("caption", "name"),
    [
        ("Radcliffe Camera, Oxford - Oct 2006", "Radcliffe Camera"),
        ("West front of Heron Library at night (2)", "Heron Library"),
        ("Marlow Castle Courtyard", "Marlow Castle"),
        ("Château de Brèze from the air", "Château de Brèze"),
    ],
)
def test_with_no_entry_the_name_comes_from_the_title_unlinked(caption, name):
    save_entries([entry("Radcliffe Square"), entry("Marlow Castle railway station"), entry("Marlow", 300, kind="city")])
    [landmark] = naming(caption).landmarks
    assert (landmark.name, landmark.wikipedia, landmark.geonames_id) == (name, None, None)


def test_a_longer_name_beats_the_name_inside_it():
    save_entries([entry("Marina Bay", 40, kind="waterbody"), entry("Marina Bay Sands", 200)])
    assert names("Marina Bay Sands")[0] == "Marina Bay Sands"


def test_the_viewpoint_is_not_the_subject():
    save_entries([entry("Red Tower", 250), entry("Blue Bridge", 100)])
    assert names("Red Tower from Blue Bridge")[0] == "Red Tower"


def test_a_common_name_is_not_linked_to_its_namesake_in_the_next_village():
    save_entries([entry("St Mary's Church, Upton", 4000)])
    assert article("St Mary's Church") is None


def test_a_stop_named_after_a_sight_does_not_take_its_place():
    save_entries([entry("Colosseo (Rome Metro)", 10), entry("Colosseum", 120, kind="landmark")])
    assert names("Colosseo") == ["Colosseum"]


def test_what_only_echoes_the_subject_or_the_town_is_neither_a_tag_nor_reading():
    town = [
        entry("Marlow", 300, kind="city"),
        entry("Marlow (UK Parliament constituency)"),
        entry("Weir (Marlow ward)"),
    ]
    station = entry("Marlow Spa railway station", 400, geonames_id=1, kind="S.RSTN", aliases="Marlow Spa")
    save_entries(
        [entry("Rotunda", kind="landmark"), entry("Rotunda Square", 60), entry("Blue Gate", 90), station, *town]
    )
    found = naming("The Rotunda in Marlow Spa", "Rotunda, Weir, Marlow", "Rotunda", "The Rotunda and the Blue Gate")
    assert found.suggested_tags == ["Rotunda", "Blue Gate", "Marlow"]
    assert [each.name for each in found.articles + found.geonames] == ["Rotunda", "Blue Gate"]
    assert "Marlow Spa railway station" in naming("Rotunda", "Rotunda from Marlow Spa station").suggested_tags


def test_sources_and_languages_merge_into_one_landmark(settings):
    place = entry("Torre Rossa", 50, geonames_id=7, kind="S.TOWR", aliases="Red Tower,Roter Turm")
    save_entries([entry("Red Tower", extract="A tower."), place, entry("Torre Rossa", wiki="it")])
    found = naming("Roter Turm")
    assert [(one.name, one.geonames_id) for one in found.landmarks] == [("Red Tower", 7)]
    assert [(one.extract, one.distance_m, one.licence) for one in found.articles] == [("A tower.", 30, "CC BY-SA 4.0")]
    assert [one.url for one in found.geonames] == ["https://www.geonames.org/7"]
    settings.VISEARCH_LANGUAGE = "it"
    assert article("Torre Rossa") == "https://it.wikipedia.org/wiki/Torre_Rossa"


def test_frequent_tags_count_photographers_and_merge_spellings():
    prolific = [Witness(tags=("me",), author="a")] * 5
    others = [Witness(tags=(tag,), author=tag) for tag in ("Park Güell", "parkguell")]
    assert naming(*prolific, *others, position=None).tags == ["Park Güell", "me"]


@settings(derandomize=True, max_examples=80, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_any_name_is_made_of_words_that_the_title_holds(pieces):
    title = "".join(pieces)
    for name in names(title, position=None):
        assert all(word in title for word in name.split() if word.isascii())


def test_real_titles_name_the_sights_of_a_real_city(shared_data):
    load_file(shared_data / "gazetteer/wikipedia/enwiki_london.tsv.gz")
    with (shared_data / "landmarks/reference.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for sight in ("Tower of London", "Westminster Abbey", "St Paul's Cathedral"):
        spot = next((row["latitude"], row["longitude"]) for row in rows if sight in row["title"])
        titles = [row["title"] for row in rows if (row["latitude"], row["longitude"]) == spot]
        for three in itertools.combinations(titles, 3):
            assert names(*three, position=Position(*map(float, spot)))[0] == sight


@pytest.mark.parametrize(
    "title", ["Unidentified building", "Untitled", "[Unknown Church]", "Untitled 12", "Ohne Titel"]
)
def test_a_placeholder_is_never_a_name(title):
    assert names(title, title, title, Witness(tags=(title,))) == []


def test_what_a_placeholder_leaves_may_be_a_name():
    save_entries([entry("Town Hall"), entry("Tomb of the Unknown Soldier")])
    assert names("Unidentified man outside the Town Hall") == ["Town Hall"]
    assert names("Tomb of the Unknown Soldier") == ["Tomb of the Unknown Soldier"]
