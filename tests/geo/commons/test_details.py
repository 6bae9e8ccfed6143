import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geo.commons.details import read_details
from geo.commons.media import checked_address
from geo.places.web.client import ServiceError
from search.common.geometry import Position
from search.formats.markup import html_to_text

SUBJECT = Position(1, 2)


def page(**facts):
    extmetadata = {name: {"value": value} for name, value in ({"LicenseShortName": "CC0"} | facts).items()}
    info = {"thumburl": "", "descriptionurl": "https://commons.wikimedia.org/wiki/File:A.jpg", "user": "Uploader"}
    return {"title": "File:Red Tower.jpg", "imageinfo": [info | {"extmetadata": extmetadata}]}


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<a href="x">Ann</a>&nbsp;<b>B</b>o', "Ann Bo"),
        ("<p>One</p><p>two<br>three</p>", "One two three"),
        ('Unknown<span style="display: none;"><span>Unknown</span> again</span> author', "Unknown author"),
        ("<style>a { color: red }</style><script>alert(1)</script>Ann", "Ann"),
        ("1 &lt; 2", "1 < 2"),
    ],
)
def test_html_becomes_what_a_browser_shows(html, text):
    assert html_to_text(html) == text


@settings(derandomize=True, max_examples=100, database=None)
@given(st.lists(st.sampled_from(["<", ">", "<![", "<!--", "</b>", "<b>", "&#", "\n", "\0", "a"])).map("".join))
def test_broken_html_still_gives_one_clean_line(html):
    assert html_to_text(html).isprintable()


def test_housekeeping_categories_are_not_tags():
    categories = "Red Tower|Self-published work|CC-BY-SA-4.0|Files by Ann|Taken with Nikon D90|Towers in Italy"
    assert read_details(page(Categories=categories), SUBJECT).metadata.tags == ("Red Tower", "Towers in Italy")


def test_gaps_are_filled_and_only_web_links_are_kept():
    metadata = read_details(page(LicenseUrl="javascript:alert(1)", DateTimeOriginal="circa 1900"), SUBJECT).metadata
    assert (metadata.title, metadata.author, metadata.taken, metadata.extra) == ("Red Tower", "Uploader", None, {})


def test_the_cameras_position_wins_over_the_subjects():
    assert read_details(page(), SUBJECT).metadata.position == SUBJECT
    assert read_details(page() | {"coordinates": [{"lat": 3, "lon": 0}]}, SUBJECT).metadata.position == (3, 0)


def test_real_replies_give_plain_credits(shared_data):
    reply = json.loads((shared_data / "gazetteer/responses/commons_extmetadata_50_files.json").read_text())
    for real in reply["query"]["pages"].values():
        real["imageinfo"][0]["thumburl"] = real["imageinfo"][0]["url"]
        metadata = read_details(real, SUBJECT).metadata
        assert metadata.author
        assert metadata.licence
        assert "</" not in metadata.author + metadata.title + metadata.extra.get("description", "")


class TestAddresses:
    """These only read addresses; nothing is sent."""

    @pytest.fixture(autouse=True)
    def real_hosts(self, settings):
        settings.VISEARCH_COMMONS_MEDIA = ["https://upload.wikimedia.org", "https://thumb.wikimedia.org"]

    @pytest.mark.parametrize("url", ["https://upload.wikimedia.org/a%20b.jpg?x=1", "https://thumb.wikimedia.org/a.jpg"])
    def test_wikimedias_are_used_as_given(self, url):
        assert checked_address(url) == url

    @pytest.mark.parametrize(
        "url",
        [
            "https://upload.wikimedia.org.example.invalid/a.jpg",
            "https://upload.wikimedia.org@example.invalid/a.jpg",
            "https://upload.wikimedia.org:8443/a.jpg",
            "http://upload.wikimedia.org/a.jpg",
            "file:///a.jpg",
            "https://[/a.jpg",
        ],
    )
    def test_others_are_refused(self, url):
        with pytest.raises(ServiceError):
            checked_address(url)
