"""The result page for kinds of answer that the sample town does not give."""

import json
import re
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import strip_tags
from PIL import Image

from geo.locate.answer import Answer, Location, Outline, Reason, Role, Similar, Status
from geo.models import Query
from geo.places.naming.references import LandmarkName, Reference
from search.common.geometry import Position
from search.models import Photo, Revision

HERE = Location(latitude=51.4779, longitude=0, radius_m=30, confidence=0.6)


@pytest.fixture
def page_for(visitor):
    encoded = BytesIO()
    Image.new("RGB", (64, 48)).save(encoded, "JPEG")
    url = visitor.post("/", {"photo": SimpleUploadedFile("mine.jpg", encoded.getvalue())}).json()["url"]

    def show(status, **fields):
        Query.objects.update(
            answer=Answer(file="mine.jpg", status=status, **fields).stored(), revision=Revision.current()
        )
        return visitor.get(url).text

    return show


def words_of(page):
    return " ".join(strip_tags(re.sub(r"<script.*?</script>", "", page, flags=re.DOTALL)).split())


def test_a_close_call_is_labelled_a_guess_and_lists_the_runner_up(page_for):
    other = Location(latitude=51.4879, longitude=0, radius_m=50, confidence=0.3, name="The pier")
    page = page_for(Status.LIKELY, location=HERE, runners_up=[other], title="The observatory")
    assert "<h1>Probably The observatory</h1>" in page
    assert "It could also be: The pier (30%, 1.1 km away) London, United Kingdom" in words_of(page)


@pytest.mark.parametrize(
    ("status", "position", "headline"),
    [
        (Status.LOCATED, (55.698, 13.195), "Lund, Sweden"),
        (Status.LIKELY, (55.698, 13.195), "Probably in Lund, Sweden"),
        (Status.LOCATED, (-40, -120), "Far from any town"),
    ],
)
def test_a_street_with_no_name_is_headed_with_its_town_and_opens_in_maps(page_for, status, position, headline):
    place = replace(HERE, latitude=position[0], longitude=position[1])
    outlines = [Outline(landmark_id=pk, name="", wikipedia=None, points=[]) for pk in (1, 2)]
    page = page_for(status, location=place, outlines=outlines)
    assert page.count("More photos of this scene") == 1
    assert f"<h1>{headline}</h1>" in page
    assert f"?mlat={position[0]:.5f}&amp;mlon={position[1]:.5f}" in page
    assert "landmark" not in words_of(page)


@pytest.mark.parametrize("reason", [Reason.NO_MATCH, Reason.SEVERAL_PLACES, Reason.TOO_LITTLE_DETAIL])
def test_advice_fits_the_search_and_the_page(reason):
    answer = Answer(file="a.jpg", status=Status.UNKNOWN, reason=reason)
    assert not re.search("narrow|region|part of", answer.advice(can_narrow=False).lower())
    assert replace(answer, boxed=True).advice() == "Try a larger part, or the whole photo."
    assert ("Widen" in replace(answer, hinted=True).advice()) == (reason == Reason.NO_MATCH)


def test_a_landmark_is_the_headline_and_its_article_is_credited(page_for):
    article = Reference(
        name="Royal Observatory",
        url="https://en.wikipedia.org/wiki/Royal_Observatory",
        extract="On a hill.",
        position=Position(51.4778, 0),
        distance_m=11,
        credit="Wikipedia",
        licence="CC BY-SA 4.0",
        licence_url="https://creativecommons.org/licenses/by-sa/4.0/",
    )
    names = [LandmarkName(name=article.name)]
    photo = Photo.objects.create(name="b.jpg", width=4, height=3, public=True)
    match = Similar(photo=photo, score=0.9, inliers=40, verified=True, role=Role.SUPPORTS, via=None)
    reading = {"articles": [article], "geonames": [replace(article, credit="GeoNames")]}
    page = page_for(Status.LOCATED, location=HERE, title="My trip", landmarks=names, similar=[match], **reading)
    assert "<h1>Royal Observatory</h1>" in page
    assert "Royal Observatory London, United Kingdom" in words_of(page)
    assert page.index(f'id="similar-{photo.pk}"') < page.index("Read about it")
    assert words_of(page).count("On a hill.") == 1
    assert f'href="{article.url}"' in page
    assert f">{article.licence}</a>" in page


def test_a_recognised_scene_without_a_place_has_its_title_and_no_map(page_for):
    page = page_for(Status.UNKNOWN, recognised=True, title="A poster", reason=Reason.MATCHES_HAVE_NO_POSITION)
    assert "<h1>A poster</h1>" in page
    assert "<p>The scene is recognised, but none of its photos has a position.</p>" in page
    assert "map-frame" not in page


def test_a_similar_of_similar_shows_the_photo_that_led_to_it(page_for):
    photo = Photo.objects.create(pk=2, name="b.jpg", width=4, height=3, public=True)
    reached = Similar(photo=photo, score=0.5, inliers=0, verified=False, role=Role.LOOKALIKE, via=7)
    page = page_for(Status.LOCATED, location=HERE, similar=[reached])
    (group,) = re.findall(r'id="similar-of-similar".*?</section>', page, re.DOTALL)
    assert 'id="similar-2"' in group
    assert "/photos/7/thumbnail/" in group


def test_a_stored_answer_comes_back_whole_unless_one_of_its_photos_may_not_be_seen(db):
    photo = Photo.objects.create(name="private.jpg", width=4, height=3)
    match = Similar(photo=photo, score=np.float64(0.9), inliers=40, verified=True, role=Role.SUPPORTS, via=None)
    answer = Answer(file="a.jpg", status=Status.LOCATED, location=HERE, best_guess=HERE.position, similar=[match])
    stored = json.loads(json.dumps(answer.stored()))
    assert Answer.from_stored(stored, public_only=False) == answer
    assert Answer.from_stored(stored, public_only=True) is None
