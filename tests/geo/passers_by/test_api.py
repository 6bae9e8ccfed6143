from base64 import b64decode
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import ExifTags, Image, ImageCms
from rest_framework.test import APIClient

from search.collection import set_public
from search.engine.previews import preview_path
from search.models import Photo
from tests.pictures import mask_file

FILLS, DOWNLOAD = "/api/v1/passers-by/", "/api/v1/passers-by/download/"
SHAPE, BOX = (480, 640), (300, 250, 330, 330)
PART = np.s_[250:330, 300:330]
MASK = mask_file(SHAPE, BOX)


def saved(image, kind="PNG", **options):
    encoded = BytesIO()
    image.save(encoded, kind, **options)
    return encoded.getvalue()


@pytest.fixture
def clear(town):
    return Image.open(town / "queries/query-2.jpg")


@pytest.fixture
def spoilt(clear):
    spoilt = clear.copy()
    spoilt.paste("magenta", BOX)
    return spoilt


def post(client, url, photo=None, mask=MASK, **fields):
    files = {"photo": photo, "mask": mask}
    return client.post(url, fields | {name: SimpleUploadedFile("me.png", data) for name, data in files.items() if data})


def keep(client, photo):
    return client.post("/", {"photo": SimpleUploadedFile("mine.png", photo)}).json()["url"].split("/")[-2]


def opened(response):
    assert response.status_code == 200, response.json()
    return Image.open(BytesIO(response.getvalue()))


def error(picture, truth, part=PART):
    return np.abs(np.asarray(picture)[part].astype(float) - np.asarray(truth)[part]).mean()


def test_the_download_shows_what_was_hidden_and_changes_nothing_else(collection, visitor, clear, spoilt):
    response = post(visitor, DOWNLOAD, saved(spoilt))
    picture = opened(response)
    assert error(picture, clear) < 10
    picture.paste("magenta", BOX)
    np.testing.assert_array_equal(picture, spoilt)
    assert response["Content-Disposition"] == 'attachment; filename="me-cleared.png"'


def test_a_download_is_the_candidate_that_was_shown(collection, visitor, spoilt):
    reply = post(visitor, FILLS, saved(spoilt)).json()
    assert (reply["height"], reply["width"]) == SHAPE
    assert [(part["outcome"], part["explanation"]) for part in reply["parts"]] == [("filled", None)]
    previews = [Image.open(BytesIO(b64decode(each["preview_url"].split(",")[1]))) for each in reply["candidates"]]
    last = opened(post(visitor, DOWNLOAD, saved(spoilt), candidate=reply["candidates"][-1]["id"]))
    assert error(last, previews[-1]) < min(error(last, other) for other in previews[:-1])
    lenders = [source for each in reply["candidates"] for source in each["sources"]]
    assert {(source["title"], source["original_url"]) for source in lenders} == {("Heron Library", None)}
    assert post(visitor, DOWNLOAD, saved(spoilt), candidate="1-999").status_code == 409


@pytest.mark.parametrize("file_type", ["png", "jpeg"])
def test_a_download_has_the_credits_and_colour_profile_but_no_position(collection, visitor, spoilt, file_type):
    Photo.objects.update(author="Zoë <b>&\x01", licence="CC BY 4.0", source_url="https://example.org/?a&b")
    exif, profile = Image.Exif(), ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (51, 0, 0), 3: "E", 4: (1, 0, 0)}
    picture = opened(post(visitor, DOWNLOAD, saved(spoilt, exif=exif, icc_profile=profile), file_type=file_type))
    text = "".join(ElementTree.fromstring(picture.info["xmp"]).itertext())
    assert "“Heron Library” by Zoë <b>&, CC BY 4.0, https://example.org/?a&b" in text
    assert (picture.format.lower(), picture.info["icc_profile"], dict(picture.getexif())) == (file_type, profile, {})


@pytest.mark.parametrize(("zoom", "size"), [(3, (1920, 1440)), (7, (4096, 3072))])
def test_a_large_photo_stored_on_its_side_comes_back_upright_and_large(collection, visitor, clear, spoilt, zoom, size):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    stored = spoilt.transpose(Image.Transpose.ROTATE_90).resize((480 * zoom, 640 * zoom), Image.Resampling.NEAREST)
    picture = opened(post(visitor, DOWNLOAD, saved(stored, "JPEG", exif=exif, quality=92), file_type="jpeg"))
    assert picture.size == size
    assert error(picture.resize(clear.size, Image.Resampling.BOX), clear) < 12


def test_private_photos_fill_a_curators_photo_and_nobody_elses(collection, curator, visitor, spoilt):
    query = keep(visitor, saved(spoilt))
    set_public(collection, False)
    assert post(curator, FILLS, saved(spoilt)).json()["candidates"]
    for client, fields in ((visitor, {"query": query}), (APIClient(), {"photo": saved(spoilt)})):
        reply = post(client, FILLS, **fields).json()
        assert (reply["candidates"], [part["outcome"] for part in reply["parts"]]) == ([], ["no_photos"])
        refusal = post(client, DOWNLOAD, **fields)
        assert (refusal.status_code, "No other photo" in refusal.text) == (409, True)


def test_a_kept_query_is_for_its_visitor_alone(collection, curator, visitor, spoilt):
    query, another = keep(visitor, saved(spoilt)), APIClient()
    keep(another, saved(spoilt))
    page = f"/results/{query}/passers-by/"
    assert page in visitor.get(f"/results/{query}/").text
    assert visitor.get(page).status_code == 200
    assert post(visitor, FILLS, query=query).json()["candidates"]
    for stranger in (curator, another, APIClient()):
        replies = stranger.get(page), post(stranger, FILLS, query=query), post(stranger, DOWNLOAD, query=query)
        assert [reply.status_code for reply in replies] == [404] * 3


def test_a_photo_of_the_collection_keeps_its_own_credit(collection, visitor):
    photo = Photo.objects.get(name="heron-library-3.jpg")
    Photo.objects.filter(pk=photo.pk).update(author="Its author")
    query = visitor.post(f"/photos/{photo.pk}/search/").url.split("/")[-2]
    picture = opened(post(visitor, DOWNLOAD, mask=mask_file(SHAPE, (260, 250, 380, 400)), query=query))
    assert "Original photo: “Heron Library” by Its author" in picture.info["xmp"].decode()


def test_a_source_whose_preview_is_lost_is_passed_over(collection, visitor, spoilt):
    lost = post(visitor, FILLS, saved(spoilt)).json()["candidates"][0]["sources"][0]["id"]
    preview_path(lost).unlink()
    sources = post(visitor, FILLS, saved(spoilt)).json()["candidates"][0]["sources"]
    assert lost not in [source["id"] for source in sources]


def test_a_place_that_the_collection_lacks_is_not_filled(collection, visitor, town):
    reply = post(visitor, FILLS, max((town / "queries").iterdir()).read_bytes()).json()
    assert reply["candidates"] == []
    assert reply["parts"][0]["explanation"]


def frame(inset):
    left, top, right, bottom = inset, inset, 640 - inset, 480 - inset
    return (left, top, right, top + 2), (left, top, left + 2, bottom), (right - 2, top, right, bottom)


@pytest.mark.parametrize(
    ("mask", "cause"),
    [
        (None, "No file was submitted"),
        (b"not a picture", "The mask cannot be read"),
        (MASK[:200], "The mask cannot be read"),
        (MASK + bytes(10**7), "the limit is 10 MB"),
        (mask_file(SHAPE), "Nothing is painted"),
        (mask_file(SHAPE[::-1], BOX), "480 × 640 pixels and the upright photo is 640 × 480"),
        (mask_file(SHAPE, (0, 0, 320, 480)), "50% of the photo is painted"),
        (saved(Image.new("RGBA", (640, 480))), "white or transparent"),
        (mask_file(SHAPE, *((x, 9, x + 4, 13) for x in range(0, 520, 40))), "13 separate parts"),
        (mask_file(SHAPE, *frame(10), *frame(40)), "Several strokes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_mask_is_refused_with_its_cause(visitor, clear, mask, cause):
    response = post(visitor, FILLS, saved(clear, "JPEG"), mask)
    assert response.status_code == 400
    assert cause in str(response.json())


def test_a_request_needs_one_readable_photo(visitor, clear):
    query = "00000000-0000-4000-8000-000000000000"
    replies = post(visitor, FILLS), post(visitor, FILLS, saved(clear), query=query), post(visitor, FILLS, b"text")
    assert [reply.status_code for reply in replies] == [400] * 3
    assert ["either a photo or a query" in reply.text for reply in replies] == [True, True, False]
