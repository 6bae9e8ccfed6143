import re

import pytest
from django.contrib.auth.models import User
from django.template.loader import render_to_string
from django.test import Client

from frontend.templatetags.pages import confidence, metres
from search.models import Job, JobNote, Photo, Source
from search.ops.accounts import setup_token

PASSWORD = "a long pass phrase"


def add_photo(**fields):
    return Photo.objects.create(name="a.jpg", width=4, height=3, latitude=51.4779, longitude=0, **fields)


@pytest.mark.parametrize("url", ["/collection/", "/jobs/", "/jobs/1/"])
@pytest.mark.parametrize("headers", [{}, {"X-Part": "live"}])
def test_curators_pages_ask_a_visitor_to_sign_in(visitor, url, headers):
    assert visitor.get(url, headers=headers).url == f"/sign-in/?next={url}"


def test_the_setup_link_works_once(visitor):
    url = f"/setup/{setup_token()}/"
    assert (
        visitor.post(url, {"username": "first", "password": PASSWORD}, follow=True).wsgi_request.path == "/collection/"
    )
    assert Client().post(url, {"username": "second", "password": PASSWORD}).status_code == 403
    assert User.objects.get().username == "first"


def test_a_wrong_setup_link_is_refused_and_the_right_one_is_never_shown(visitor):
    assert visitor.get("/setup/guess/").status_code == 403
    assert setup_token() not in visitor.get("/sign-in/").text


def test_a_dead_link_says_why_it_is_refused(visitor):
    assert "has expired, or has been used or withdrawn" in visitor.get("/invitations/guess/").text


def test_an_unknown_host_name_gets_a_page_that_names_the_setting(visitor):
    response = visitor.get("/", headers={"Host": "photos.example.org"})
    assert (response.status_code, "VISEARCH_ALLOWED_HOSTS" in response.text) == (400, True)


def test_a_photos_page_is_under_the_explore_tab(visitor):
    page = visitor.get(f"/photos/{add_photo(public=True).pk}/").text
    assert re.findall(r'href="([^"]*)" aria-current', page) == ["/explore/"]


def test_explore_says_when_there_is_nothing_to_see(visitor, curator):
    add_photo()
    assert "No photos are public" in visitor.get("/explore/").text
    assert "The collection is empty" not in curator.get("/explore/").text


def test_a_weak_password_is_refused_with_the_cause(visitor):
    assert "too short" in visitor.post(f"/setup/{setup_token()}/", {"username": "first", "password": "abc"}).text
    assert not User.objects.exists()


def test_a_private_photo_has_no_page_for_a_visitor(visitor, curator):
    url = f"/photos/{add_photo().pk}/"
    assert visitor.get(url).status_code == 404
    assert "51.47790, 0.00000" in curator.get(url).text


def test_a_visitor_sees_no_original_and_no_extra_columns(visitor, curator):
    url = f"/photos/{add_photo(public=True, extra={'donor': 'the archive'}).pk}/"
    for secret in ("/original/", "the archive"):
        assert secret in curator.get(url).text
        assert secret not in visitor.get(url).text


def test_users_text_stays_text(visitor):
    markup = "<b>x</b>"
    photo = add_photo(public=True, title=markup, author=markup, tags=[markup], source_url="javascript:alert(1)")
    page = visitor.get(f"/photos/{photo.pk}/").text
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert markup not in page
    assert "javascript:" not in page


def test_the_policy_allows_only_this_site_and_the_tile_host(visitor, settings):
    settings.VISEARCH_TILE_URL = "https://{s}.tiles.example/{z}/{x}/{y}.png"
    policy = visitor.get("/")["Content-Security-Policy"]
    assert policy.startswith("default-src 'self'; img-src 'self' blob: data: https://*.tiles.example;")
    assert "unsafe" not in policy


def test_offline_pages_neither_name_nor_allow_a_tile_host(visitor, settings):
    settings.VISEARCH_OFFLINE = True
    response = visitor.get("/explore/")
    assert "openstreetmap" not in response.text + response["Content-Security-Policy"]
    assert "Offline" in response.text


def test_missing_weights_are_announced_with_the_remedy_for_curators(visitor, curator, settings, tmp_path):
    settings.VISEARCH_MODEL_CACHE = tmp_path
    assert "model is missing" in visitor.get("/").text
    assert "SIFT alone" in curator.get("/").text


def test_every_failed_file_can_be_read_with_its_cause(curator):
    job = Job.objects.create(kind="import", title="Holiday")
    JobNote.objects.create(job=job, level="duplicate", file="copy.jpg", cause="Seen before.")
    JobNote.objects.bulk_create(JobNote(job=job, level="failed", file=f"{n}.jpg", cause="Cut off.") for n in range(250))
    listing = curator.get("/jobs/").text
    assert "Cut off." in listing
    assert "See all 251" in listing
    pages = "".join(curator.get(f"/jobs/{job.pk}/", {"page": page}).text for page in (1, 2))
    assert len(set(re.findall(r"\w+\.jpg", pages))) == 251


@pytest.mark.parametrize("url", ["/collection/", "/jobs/"])
def test_queries_do_not_grow_with_sources_and_jobs(curator, url, django_assert_max_num_queries):
    for number in range(15):
        source = Source.objects.create(name=f"Source {number}", kind="upload")
        Job.objects.create(kind="import", title=source.name, source=source).notes.create(level="failed", cause="Empty.")
    with django_assert_max_num_queries(12):
        assert "Source 14" in curator.get(url).text


def test_a_stale_form_gets_a_page_that_says_so(db):
    response = Client(enforce_csrf_checks=True).post("/sign-in/")
    assert response.status_code == 403
    assert "gone stale" in response.text


def test_the_server_error_page_needs_no_request_or_database():
    assert "Something went wrong" in render_to_string("500.html")


@pytest.mark.parametrize(("length", "text"), [(0.2, "0 m"), (999.4, "999 m"), (999.6, "1.0 km"), (1.2e6, "1,200 km")])
def test_lengths_change_unit(length, text):
    assert metres(length).split() == text.split()


def test_confidence_is_never_rounded_up_to_certainty():
    assert confidence(0.998) == "99%"
