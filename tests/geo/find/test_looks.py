import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image, ImageDraw

from geo.find.filters import PhotoFilter
from search.engine.meanings import current_world_model, packed, photo_meaning
from search.models import Photo, PhotoMeaning
from search.vision.features.siglip import from_bytes, to_bytes
from search.vision.ranking.fits import fits


def learn(name, picture, **fields):
    photo = Photo.objects.create(name=name, width=4, height=3, **{"public": True} | fields)
    vector = packed(photo_meaning(np.asarray(picture.convert("RGB"))))
    PhotoMeaning.objects.create(photo=photo, model=current_world_model().name, vector=vector)


def found(words, **more):
    page = PhotoFilter(**{"public_only": True, "words": words} | more).page(0, 10)
    return [(photo.name, photo.pk in page.by_looks) for photo in page.photos]


def test_words_find_what_photos_show_after_those_that_say_so(world_model, town, visitor):
    disc = Image.new("RGB", (320, 240), "white")
    ImageDraw.Draw(disc).ellipse((100, 60, 220, 180), "red")
    learn("1", disc, date="1910")
    learn("2", Image.open(town / "reference/heron-library-1.jpg"), title="Red Circle Club")
    assert found("red circle") == [("2", False), ("1", True)]
    reply = visitor.get("/api/v1/photos/?q=red+circle").json()
    assert reply["by_looks"] == [reply["results"][1]["id"]]
    assert found("red circle", looks=False) == [("2", False)]
    assert (found("red circle 1910"), found("red circle 1911")) == ([("1", True)], [])
    assert [found(words) for words in ("asdfgh", "nyplhoy", "penguin", "1920", "?")] == [[]] * 5

    learn("3", disc, public=False)
    assert len(found("red circle")) == 2
    with CaptureQueriesContext(connection) as asked:
        assert found("red circle", public_only=False)[1:] == [("1", True), ("3", True)]
    assert not any("vector" in query["sql"] for query in asked)


@pytest.mark.parametrize("count", [0, 1, 33])
def test_fits_agree_with_the_plain_product(count):
    rng = np.random.default_rng(0)
    rows, text = to_bytes(rng.normal(size=(count, 37)).astype(np.float32)), rng.normal(size=37).astype(np.float32)
    np.testing.assert_allclose(fits(rows, text), from_bytes(rows) @ text, atol=1e-4)
