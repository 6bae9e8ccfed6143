import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from geo.find import filters
from geo.find.filters import PhotoFilter
from search.formats.dates import date_columns, partial_date
from search.models import Photo, PhotoFile, Source

PHOTOS = "/api/v1/photos/"


def add(name, when=None, **fields):
    dated = date_columns(partial_date(when), None) if when else {}
    return Photo.objects.create(name=name, width=4, height=3, **{"public": True} | dated | fields)


def found(client, q="", **more):
    reply = client.get(PHOTOS, {"q": q, **more})
    assert reply.status_code == 200, reply.content
    return [photo["name"] for photo in reply.json()["results"]]


@pytest.fixture
def archive(db):
    add("a", "c. 1910", title="Tram at Carfax", shelf_mark="PH/12/034", latitude=51.75, longitude=-1.25)
    add("b", "1910s", title="Café Großmann", tags=["tram", "snow"], shelf_mark="PH/034/12", author="Henry Taunt")
    add("c", "1925", title="Tramway works, St Paul’s", extra={"donor": "Mrs Ødegård", "box": "PH/12/0345"})
    add("d", title="東京タワーの夜景", tags=["Эрмитаж"], place="Abingdon")
    add("IMG_2041.jpg", "1850-1950", title='"near" OR (not) a:* & b')


@pytest.mark.parametrize(
    ("q", "names"),
    [
        ("tram", "a b c"),  # a title, then a tag, then the beginning of a word
        ("TRAMS", "b a"),
        ("tram in snow", "b"),
        ("taunt", "b"),
        ("cafe grossm", "b"),
        ("CAFE\u0301", "b"),
        ("pauls", "c"),
        ("paul's", "c"),
        ("odegard", "c"),
        ("PH/12/034", "a"),
        ("ph-12", "c a"),
        ("1910", "b a"),
        ("c.1910", "a"),
        ("1917", "b"),
        ("1920s", "c"),
        ("191", ""),
        ("1890", ""),
        ("東京", "d"),
        ("京東", ""),
        ("ermitazh", "d"),
        ("эрмитаж", "d"),
        ("abingdon", "d"),
        ("img_2041", "IMG_2041.jpg"),
        ('"near" OR (not', "IMG_2041.jpg"),
        ("tram OR cafe", ""),
        ("* ' \\ %", ""),
        ("donor", ""),
    ],
)
def test_words_find_the_same_photos_in_the_same_order_on_any_database(archive, curator, q, names):
    assert found(curator, q) == names.split()


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=40))
def test_any_title_is_found_by_itself(db, text):
    photo = add("a", title=f"x {text}")
    assert photo.pk in PhotoFilter(public_only=True, words=photo.title).ids()


def test_a_huge_cell_is_indexed_as_far_as_there_is_room(curator):
    add("a", extra={"notes": " ".join(f"{'long' * 9}{k}" for k in range(20_000))})
    assert found(curator, "long 5") == ["a"]


def test_a_visitor_finds_nothing_private_nor_by_a_curators_column(archive, visitor):
    assert [found(visitor, q) for q in ("PH/12/034", "odegard", "abingdon", "tram ph")] == [[]] * 4
    before = visitor.get(PHOTOS, {"q": "tram"}).json()
    add("secret", title="Tram tram", public=False)
    Photo.objects.filter(name="c").update(extra={"subject": "tram"})
    assert visitor.get(PHOTOS, {"q": "tram"}).json() == before
    assert found(visitor, "tram", state="corrected") == found(visitor, "tram") == ["a", "b", "c"]


def test_curators_find_a_photo_by_the_name_that_it_was_placed_under(archive, visitor, curator):
    Photo.objects.filter(name="d").update(corrections={"placing": {"name": "Quince Tower"}})
    assert (found(curator, "quince"), found(visitor, "quince")) == (["d"], [])
    Photo.objects.update(corrections={})
    assert found(curator, "quince") == []


def test_a_private_source_tells_a_visitor_nothing_of_a_public_photo(visitor, curator, tmp_path):
    source = Source.objects.create(name="private", kind=Source.Kind.FOLDER)
    PhotoFile.objects.create(source=source, photo=add("a"), path=tmp_path / "a")
    assert (found(visitor, source=source.pk), found(curator, source=source.pk)) == ([], ["a"])


def test_the_index_follows_every_kind_of_write(visitor):
    (photo,) = Photo.objects.bulk_create([Photo(name="a", width=4, height=3, title="first", public=True)])
    assert found(visitor, "first") == ["a"]
    photo.title = "second"
    photo.save()
    assert (found(visitor, "first"), found(visitor, "second")) == ([], ["a"])
    Photo.objects.filter(title="second").update(title="third")
    assert (found(visitor, "second"), found(visitor, "third")) == ([], ["a"])
    photo.tags = ["fourth"]
    Photo.objects.bulk_update([photo], ["tags"])
    assert found(visitor, "third fourth") == ["a"]
    photo.delete()
    assert found(visitor, "third") == []


def test_words_combine_with_years_the_view_ids_and_an_order(archive, visitor):
    a, _, c = Photo.objects.order_by("pk").values_list("pk", flat=True)[:3]
    assert found(visitor, "tram", year_from=1918) == ["b", "c"]
    assert found(visitor, "tram", year_from=1918, year_to=1920) == ["b"]
    assert found(visitor, "tram", bbox="-2,51,-1,52") == ["a"]
    assert found(visitor, "tram", ids=f"{c},{a}") == ["c", "a"]
    assert found(visitor, "tram", order="latest") == ["c", "b", "a"]
    assert found(visitor, order="oldest")[-2:] == ["c", "d"]


def test_counting_stops_but_the_pages_reach_every_photo(visitor, monkeypatch):
    monkeypatch.setattr(filters, "MOST_COUNTED", 3)
    for number in range(8):
        add(str(number), **{"title": "tram"} if number % 2 else {"tags": ["tram"]})
    pages = [visitor.get(PHOTOS, {"q": "tram", "limit": 2}).json()]
    while pages[-1]["next"]:
        pages.append(visitor.get(pages[-1]["next"]).json())
    assert "".join(photo["name"] for page in pages for photo in page["results"]) == "75316420"
    assert [(page["count"], page["count_is_exact"]) for page in pages[::3]] == [(4, False), (8, True)]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"q": "x" * 201}, "200 characters"),
        ({"q": "a\0"}, "Null"),
        ({"year_from": 1950, "year_to": 1900}, "is after the last"),
        ({"year_to": 10**20}, "A year must be"),
        ({"ids": "1,x"}, "commas"),
    ],
)
def test_a_bad_filter_is_refused_with_its_cause(visitor, bad, cause):
    reply = visitor.get(PHOTOS, bad)
    assert (reply.status_code, cause in reply.text) == (400, True)


@pytest.mark.parametrize("every", [1, 7, 40])
def test_the_newest_are_found_however_far_apart_their_ids_lie(db, every):
    ids = [1 + 500 * k for k in range(400)]  # PostgreSQL is asked block by block
    Photo.objects.bulk_create(
        Photo(pk=pk, name="a", width=4, height=3, title="" if k % every else "tram", public=bool(k % 3))
        for k, pk in enumerate(ids)
    )
    wanted = [pk for k, pk in enumerate(ids) if k % 3 and not k % every][::-1]
    for most in (1, 5, 100, None):
        assert PhotoFilter(public_only=True, words="tram").ids(most) == wanted[:most]


def test_the_map_and_its_list_show_what_is_found(archive, visitor):
    def get(path, **more):
        return visitor.get(f"/api/v1/explore/{path}/", {"q": "tram"} | more).json()

    assert [photo["name"] for photo in get("photos", everywhere=True)["photos"]] == ["a", "b", "c"]
    assert (get("photos")["count"], get("photos", bbox="-2,51,-1,52")["count"]) == (2, 1)
    assert get("count") == {"count": 3}
    assert get("extent") == {"extent": [-1.25, 51.75, -1.25, 51.75]}
    assert [get("clusters", bbox="-2,51,-1,52", zoom=9, q=q)["count"] for q in ("tram", "snow")] == [1, 0]


def test_a_picture_finds_the_photos_of_its_subject(collection, visitor, town):
    def like():
        with (town / "reference/heron-library-1.jpg").open("rb") as file:
            return visitor.post(f"{PHOTOS}like/", {"photo": file}).json()["ids"]

    names = found(visitor, ids=",".join(map(str, like())))
    assert names[0] == "heron-library-1.jpg"
    assert {name[:-6] for name in names[1:]} == {"heron-library"}
    Photo.objects.update(public=False)
    assert like() == []
