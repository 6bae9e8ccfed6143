import time
from collections import Counter

import pytest
from django.utils import timezone

from geo.common.bounds import Bounds
from geo.commons.tasks import start_import
from geo.models import CommonsFile
from search.collection.removal import remove_photos
from search.common.errors import UnreadableInput
from search.models import IndexEntry, Job, Photo, Source
from tests.stand_in.server import Reply, StandIn

pytestmark = pytest.mark.django_db

AREA = Bounds(2.0, 48.0, 2.02, 48.02)
FACTS = {
    "Artist": '<a href="//example.org">Ann &amp; Bo</a>',
    "LicenseShortName": "CC BY 4.0",
    "LicenseUrl": "https://creativecommons.org/licenses/by/4.0",
}


@pytest.fixture
def upload(services, town):
    photos = iter(sorted(town.glob("reference/*.jpg")))

    def upload(count, **details):
        return [
            services.commons.add(
                f"File:Mill {len(services.commons.pages)}.jpg",
                48.01,
                2.01,
                **{"photo": next(photos), "extmetadata": FACTS} | details,
            )
            for _ in range(count)
        ]

    return upload


@pytest.fixture
def run_import(run_jobs):
    def run_import(area=AREA, **options):
        job = start_import(area, name="Milltown", **options)
        run_jobs()
        job.refresh_from_db()
        return job

    return run_import


def test_photos_arrive_public_with_their_credit(upload, run_import):
    upload(2)
    job = run_import()
    assert (job.state, job.counts) == ("done", {"added": 2})
    photo = Photo.objects.get(name="Mill 0.jpg")
    assert (photo.public, photo.position, photo.title) == (True, (48.01, 2.01), "Mill 0")
    assert (photo.author, photo.licence, photo.extra["licence_url"]) == ("Ann & Bo", "CC BY 4.0", FACTS["LicenseUrl"])
    assert photo.source_url == "https://commons.wikimedia.org/wiki/File:Mill_0.jpg"


def test_continuations_are_followed(services, upload, run_import):
    services.commons.ceilings["imageinfo"] = 1
    upload(3)
    assert run_import().counts == {"added": 3}


def test_the_cap_holds_across_runs_and_nothing_is_downloaded_twice(services, upload, run_import):
    upload(4)
    for cap in (2, 2, 3):
        run_import(cap=cap)
        assert Photo.objects.count() == len(services.asked_of("media")) == cap
    assert Source.objects.count() == 1


def test_an_overlapping_area_skips_what_the_collection_has(services, upload, run_import):
    upload(1)
    run_import()
    upload(2)
    Photo.objects.create(width=1, height=1, source_url="https://commons.wikimedia.org/wiki/File:Mill_1.jpg")
    assert run_import(AREA._replace(east=2.03)).counts == {"added": 1, "duplicate": 2}
    assert len(services.asked_of("media")) == 2


def test_a_removed_photo_stays_removed(upload, run_import):
    upload(1)
    run_import()
    remove_photos([Photo.objects.get().pk])
    run_import()
    assert not Photo.objects.exists()


def test_full_boxes_are_split_and_a_small_cap_covers_the_area(services, town, run_import):
    photo = town / "reference/heron-library-1.jpg"
    for number in range(520):
        corner = 0.015 if number >= 500 else 0.005  # the first reply holds only the crowded corner
        title = f"File:{number}.{'ogg' if 10 < number < 500 else 'jpg'}"
        services.commons.add(title, 48 + corner + number * 1e-8, 2 + corner, photo=photo, extmetadata=FACTS)
    run_import(cap=4)
    taken = CommonsFile.objects.filter(state="imported").values_list("longitude", flat=True)
    assert Counter(round(longitude, 3) for longitude in taken) == {2.005: 2, 2.015: 2}


def test_a_bad_file_is_named_and_the_rest_import(upload, run_import, tmp_path):
    (tmp_path / "page.html").write_text("<html>")
    upload(1, photo=None)
    upload(1, photo=tmp_path / "page.html")
    upload(1, extmetadata={})
    upload(1)
    job = run_import()
    assert (job.state, job.counts) == ("done", {"added": 1, "failed": 3})
    causes = dict(job.notes.values_list("file", "cause"))
    assert "404" in causes["Mill 0.jpg"]
    assert "no licence" in causes["Mill 2.jpg"]


def test_no_other_host_is_downloaded_from_directly_or_by_redirect(services, upload, run_import):
    with StandIn() as other:
        upload(1, thumburl=f"{other.url}/media/1/a.jpg")
        upload(1)
        services.scripted["media"].append(Reply(302, headers={"Location": f"{other.url}/media/1/b.jpg"}))
        job = run_import()
    assert other.asked == []
    assert ["media hosts" in note.cause for note in job.notes.all()] == [True, True]


def test_a_redirect_within_the_media_host_is_followed(services, upload, run_import):
    upload(1)
    services.scripted["media"].append(Reply(301, headers={"Location": "/media/1/moved.jpg"}))
    assert run_import().counts == {"added": 1}


def test_a_rate_limit_frees_the_worker_and_the_job_resumes(services, upload, run_import, run_jobs):
    upload(3)
    services.scripted["media"].extend([None, None, Reply(429, b"Slow down", {"Retry-After": "1"})])
    job = run_import()
    assert not job.finished
    time.sleep(max((job.due_at - timezone.now()).total_seconds(), 0) + 0.01)
    run_jobs()
    assert Job.objects.get(pk=job.pk).counts == {"added": 3}
    assert len(services.asked_of("media")) == 4


def test_a_long_refusal_keeps_what_arrived(services, upload, run_import):
    upload(12)
    services.scripted["media"].extend([None, None, *[Reply(429, b"Slow down", {"Retry-After": "7200"})] * 10])
    job = run_import()
    assert (job.state, Photo.objects.count()) == ("failed", 2)
    assert "limiting requests" in job.error
    assert len(services.asked_of("media")) == 8
    run_import()
    assert len(services.asked_of("media")) == 8


def test_a_narrow_file_comes_at_the_next_width_down_and_never_as_the_original(services, upload, run_import):
    for width in (1281, 1280, 961, 960, 400, 100):
        upload(1, width=width)
    job = run_import()
    names = [path.rpartition("/")[2] for path in sorted(asked.path for asked in services.asked_of("media"))]
    assert names == ["1280px.jpg", "960px.jpg", "960px.jpg", "500px.jpg", "330px.jpg"]
    assert job.counts == {"added": 5, "failed": 1}
    assert "only 100 pixels wide" in job.notes.get().cause


def test_a_file_that_cannot_be_scaled_stops_no_other_and_is_left_alone_for_its_hour(services, upload, run_import):
    upload(1, scalable=False)
    upload(3)
    job = run_import()
    assert (job.state, job.counts) == ("done", {"added": 3, "failed": 1})
    assert job.notes.get().file == "Mill 0.jpg"
    assert run_import().state == "done"
    assert len(services.asked_of("media")) == 4


def test_a_refused_file_goes_to_the_back_even_after_its_wait(services, upload, run_import):
    upload(1, scalable=False)
    upload(2)
    run_import(cap=1)
    CommonsFile.objects.exclude(refused_until=None).update(refused_until=timezone.now())
    run_import(cap=2)
    assert [asked.path.split("/")[2] for asked in services.asked_of("media")] == ["1", "2", "3"]


def test_photos_are_searchable_while_the_import_waits(services, upload, run_import):
    upload(3)
    services.scripted["media"].extend([None, None, Reply(429, b"Slow down", {"Retry-After": "600"})])
    assert not run_import().finished
    assert IndexEntry.objects.exclude(segment=None).count() == 2


def test_a_missing_contact_is_named_and_giving_one_ends_the_wait(services, upload, run_import, settings):
    settings.VISEARCH_CONTACT = ""
    upload(8)
    waiting = run_import(cap=2)
    assert not waiting.finished
    assert "no contact" in waiting.notes.get().cause
    job = run_import(cap=2, contact="ann@example.org")
    assert (job.state, Photo.objects.count()) == ("done", 2)
    assert services.asked[-1].agent.endswith("(ann@example.org)")


def test_after_a_failure_the_same_import_carries_on(services, upload, run_import):
    upload(2)
    services.scripted["commons"].extend([None, Reply(403, b"Blocked")])
    assert "refused (HTTP 403)" in run_import().error
    assert run_import().counts == {"added": 2}


def test_an_unreachable_service_fails_the_job_at_once(run_import):
    assert "Wikimedia Commons cannot be reached" in run_import().error


def test_an_empty_area_says_so(services, run_import):
    assert "no geotagged photos" in run_import().notes.get().cause


@pytest.mark.parametrize(
    ("area", "cap", "message"),
    [(Bounds(0, 40, 5, 45), 5, "limit is 5,000 km²"), (Bounds(2, 48, 2, 48.1), 5, "too small"), (AREA, 0, "cap")],
)
def test_a_bad_order_is_refused_before_anything_is_made(area, cap, message):
    with pytest.raises(UnreadableInput, match=message):
        start_import(area, cap=cap)
    assert not Source.objects.exists()
