from io import BytesIO

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks.old_prints import SEPIA, aged
from geo.models import Proposal
from search.collection import add_paths
from search.formats.decode import decode
from search.models import Edge, Photo


@pytest.fixture
def old(collection, curator, town, tmp_path, run_jobs):
    """A mounted sepia print with no date, which a curator has placed."""
    pixels = aged(decode((town / "queries/query-2.jpg").read_bytes()).pixels, SEPIA, np.random.default_rng(0))
    Image.fromarray(pixels).save(tmp_path / "print.jpg")
    add_paths([tmp_path / "print.jpg"], public=True)
    run_jobs()
    photo = Photo.objects.get(name="print.jpg")
    assert curator.get(f"/api/v1/photos/{photo.pk}/then-and-now/").json() == {
        "detail": "This photo has no position yet."
    }
    item = Proposal.objects.get(photo=photo, kind="position")
    assert curator.post(f"/api/v1/review/queue/{item.pk}/accept/", {"seen": 0}).status_code == 201
    return Photo.objects.filter(pk=photo.pk)


def best(client, old):
    return client.get(f"/api/v1/photos/{old.get().pk}/then-and-now/")


def picture(client, url):
    return Image.open(BytesIO(client.get(url).getvalue()))


def test_a_placed_print_is_lined_up_dated_credited_and_downloaded(old, visitor):
    old.update(date="c. 1910", year=1910, title="<b>Library</b>", author="Eugène Müller", licence="Public domain")
    Edge.objects.filter(b=old.get()).delete()  # as for a print too faded for the graph
    pair = best(visitor, old).json()
    assert (pair["then"]["date"], pair["public"], pair["now"]["original_url"]) == ("c. 1910", True, None)
    then, now = (np.float32(picture(visitor, pair[side]).convert("L")) for side in ("then_url", "now_url"))
    assert then.shape == now.shape
    edges = [np.abs(cv2.Laplacian(cv2.GaussianBlur(each, (0, 0), 2), -1)) for each in (then, now)]
    assert np.hypot(*cv2.phaseCorrelate(*edges)[0]) < 4

    assert "Then and now" in visitor.get(f"/photos/{old.get().pk}/").text
    page = visitor.get(f"/photos/{old.get().pk}/then-and-now/", follow=True)
    assert page.request["PATH_INFO"] == pair["page_url"]
    shown = ("Then: c. 1910", "Eugène Müller", pair["now"]["author"], f"http://testserver{pair['page_url']}")
    assert all(words in page.text for words in shown)
    assert "<b>" not in page.text

    assert "print-then-and-now.jpg" in visitor.get(pair["download_url"])["Content-Disposition"]
    credits = picture(visitor, pair["download_url"]).info["xmp"].decode()
    assert all(words in credits for words in ("c. 1910", "Eugène Müller, Public domain", pair["now"]["licence"]))


def test_a_pair_is_public_only_while_both_photos_are(old, visitor, curator):
    pair = best(visitor, old).json()
    links = [pair[name] for name in ("page_url", "then_url", "now_url", "download_url")]
    Photo.objects.filter(pk=pair["now"]["id"]).update(public=False)
    assert [visitor.get(link).status_code for link in links] == [404] * 4
    assert [curator.get(link).status_code for link in links] == [200] * 4
    assert f"because {pair['now']['name']} is private" in curator.get(pair["page_url"]).text
    assert best(visitor, old).json()["now"]["id"] == best(curator, old).json()["now"]["id"] != pair["now"]["id"]

    Photo.objects.exclude(pk=old.get().pk).update(public=False)
    assert "Then and now" not in visitor.get(f"/photos/{old.get().pk}/").text
    assert "No “now”" in visitor.get(f"/photos/{old.get().pk}/then-and-now/").text
    Photo.objects.update(public=True)
    old.update(public=False)
    assert [visitor.get(link).status_code for link in links] == [404] * 4


def test_now_is_later_than_then_and_of_the_same_view(old, visitor):
    then, now = old.get().pk, best(visitor, old).json()["now"]["id"]
    elsewhere = Photo.objects.get(name="twinspire-abbey-1.jpg").pk
    for ids in ((now, then), (then, then), (then, elsewhere), (then, 10**30)):
        assert visitor.get("/then-and-now/{}/{}/".format(*ids)).status_code == 404
    assert "Then and now" not in visitor.get(f"/photos/{now}/").text

    old.update(year=1910)
    Photo.objects.filter(pk=now).update(year=1950)
    assert best(visitor, old).json()["now"]["id"] != now
    assert visitor.get(f"/then-and-now/{then}/{now}/").status_code == 200
    Photo.objects.filter(pk=now).update(year=1912)
    assert visitor.get(f"/then-and-now/{then}/{now}/").status_code == 404


def test_only_curators_learn_who_placed_a_photo(old, visitor, curator):
    pages = [client.get(f"/photos/{old.get().pk}/").text for client in (curator, visitor)]
    assert ["by curator on" in page for page in pages] == [True, False]
