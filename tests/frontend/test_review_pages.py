import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from geo.models import Landmark
from search.models import Photo
from search.models.revision import forget_changes

PAGES = ["/review/", "/review/photos/", "/review/hidden/", "/review/history/", "/review/access/"]


@pytest.fixture
def pages(collection):
    return [*PAGES, f"/review/landmarks/{Landmark.objects.order_by('pk').first().pk}/"]


def test_visitors_are_sent_to_sign_in(pages, visitor):
    assert {visitor.get(page).url.split("?")[0] for page in pages} == {"/sign-in/"}


def test_more_photos_and_decisions_take_no_more_queries(pages, curator):
    def queries():
        forget_changes()
        with CaptureQueriesContext(connection) as captured:
            for page in [*pages, "/api/v1/review/photos/clusters/?bbox=-180,-85,180,85&zoom=2"]:
                assert curator.get(page).status_code == 200
        return len(captured)

    def hide(landmark):
        curator.post(f"/api/v1/review/landmarks/{landmark.pk}/hide/", {"seen": 0, "hidden": True})

    _, second, *others, _ = Landmark.objects.order_by("pk")
    hide(second)
    queries()  # a process that has read nothing yet does not ask what has changed
    before = queries()
    for landmark in others:
        hide(landmark)
    Photo.objects.bulk_create(Photo(name="a", width=4, height=3, latitude=0, longitude=20 * k) for k in range(8))
    assert queries() == before


def test_a_photos_page_says_where_its_position_came_from(collection, visitor):
    photo = Photo.objects.exclude(latitude=None).first()
    assert "From a file" in visitor.get(f"/photos/{photo.pk}/").text
