import threading
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.http import HttpResponse, StreamingHttpResponse
from django.test import Client
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from search.models import Spending
from search.ops.accounts import create_api_token
from search.ops.serving import admission
from search.web.policies import DOWNLOAD, LIGHT, PHOTO_SEARCH, SEARCH, SECRET_LINK, admit, policy_of

RIGHT = {"username": "curator", "password": "a long pass phrase"}
WRONG = RIGHT | {"password": "a guess"}


def sign_in(account, **request):
    return Client().post("/sign-in/", account, **request)


def test_ten_wrong_passwords_stop_that_address_for_a_while_and_no_other(curator_user):
    assert [sign_in(WRONG).status_code for _ in range(11)] == [200] * 10 + [429]
    refused = sign_in(RIGHT, HTTP_ACCEPT="text/html", HTTP_X_FORWARDED_FOR="192.0.2.9")
    assert (refused.status_code, "too many wrong passwords" in refused.text) == (429, True)
    assert sign_in(RIGHT, REMOTE_ADDR="192.0.2.9").status_code == 302
    Spending.objects.update(repaid_at=F("repaid_at") - int(refused["Retry-After"]))
    assert sign_in(RIGHT).status_code == 302


def test_right_passwords_are_never_throttled(curator_user):
    assert {sign_in(RIGHT).status_code for _ in range(12)} == {302}


def test_an_account_is_guarded_against_many_addresses(curator_user):
    admission.ACCOUNT_GUESSES.spend("curator", 100)
    assert sign_in(WRONG | {"username": " ｃurator"}, REMOTE_ADDR="192.0.2.9").status_code == 429
    assert sign_in(WRONG | {"username": "another"}, REMOTE_ADDR="192.0.2.9").status_code == 200


def test_guessed_links_share_the_allowance(visitor):
    guesses = [
        lambda: visitor.get("/setup/guess/"),
        lambda: visitor.get("/invitations/guess/"),
        lambda: visitor.post("/api/v1/invitations/accept/", {"token": "guess", **RIGHT}),
    ]
    assert [guess().status_code for guess in guesses * 4] == [403] * 10 + [429] * 2


def test_guesses_made_side_by_side_all_count(transactional_db):
    with ThreadPoolExecutor(6) as threads:
        statuses = list(threads.map(lambda _: Client().get("/setup/guess/").status_code, range(18)))
    assert sorted(statuses) == [403] * 10 + [429] * 8


def test_uploads_are_throttled_for_visitors_alone(visitor, curator, curator_user, settings):
    settings.VISEARCH_UPLOAD_MB = 1
    album = visitor.post("/api/v1/albums/").json()

    def upload(client, **headers):
        files = {"files": SimpleUploadedFile("a.jpg", bytes(600_000))}
        return client.post(f"/api/v1/albums/{album['id']}/photos/", files, HTTP_X_ALBUM_KEY=album["key"], **headers)

    assert [upload(visitor).status_code for _ in range(2)] == [202, 429]
    assert upload(visitor, HTTP_AUTHORIZATION="Bearer wrong").status_code == 429
    assert upload(visitor, HTTP_AUTHORIZATION=f"Bearer {create_api_token(curator_user)[1]}").status_code == 202
    assert upload(curator).status_code == 202


entered, leave = threading.Semaphore(0), threading.Event()


@csrf_exempt
def undeclared(request):
    if "slow" in request.GET:
        entered.release()
        leave.wait(60)
    return HttpResponse()


@admit(get=DOWNLOAD)
def download(request):
    return StreamingHttpResponse([b"a", b"b"])


class Urls:
    urlpatterns = [path("new/", undeclared), path("download/", download)]


@pytest.mark.urls.with_args(Urls)
def test_a_view_that_declares_nothing_takes_small_bodies_and_makes_visitors_wait(
    transactional_db, settings, curator_user
):
    settings.VISEARCH_QUEUE, settings.VISEARCH_QUERIES_AT_ONCE = 2, 2
    client = Client()
    assert client.post("/new/", CONTENT_LENGTH="3000001").status_code == 413

    def start(address):
        future = threads.submit(client.post, "/new/?slow", REMOTE_ADDR=address)
        assert entered.acquire(timeout=60)
        return future

    with ThreadPoolExecutor() as threads:
        try:
            slow = [start("192.0.2.1")]
            assert client.post("/new/", REMOTE_ADDR="192.0.2.1").status_code == 429
            assert [client.post("/new/", REMOTE_ADDR="192.0.2.2").status_code for _ in range(3)] == [200] * 3
            slow.append(start("192.0.2.2"))
            refused = client.delete("/new/", REMOTE_ADDR="192.0.2.3")
            assert (refused.status_code, refused["Retry-After"]) == (503, "2")
            assert refused.json()["error"].endswith("Please try again in 2 seconds.")
            assert client.get("/new/").status_code == 200
            token = create_api_token(curator_user)[1]
            assert client.post("/new/", HTTP_AUTHORIZATION=f"Bearer {token}").status_code == 200
        finally:
            leave.set()
        assert [future.result().status_code for future in slow] == [200, 200]
    assert client.post("/new/", REMOTE_ADDR="192.0.2.1").status_code == 200


@pytest.mark.urls.with_args(Urls)
def test_a_download_keeps_its_place_until_it_ends(visitor, settings):
    settings.VISEARCH_QUEUE = 2
    first = visitor.get("/download/")
    assert visitor.get("/download/").status_code == 429
    assert first.getvalue() == visitor.get("/download/").getvalue() == b"ab"


@pytest.mark.parametrize(
    ("method", "url", "policy"),
    [
        ("GET", "/", LIGHT),
        ("POST", "/", PHOTO_SEARCH),
        ("HEAD", f"/results/{UUID(int=1)}/", SEARCH),
        ("POST", "/api/v1/passers-by/download/", PHOTO_SEARCH),
        ("POST", "/api/v1/invitations/accept/", SECRET_LINK),
        ("PUT", "/setup/guess/", SECRET_LINK),
    ],
)
def test_a_policy_is_found_on_a_function_a_base_class_or_an_action(rf, method, url, policy):
    assert policy_of(rf.generic(method, url)) is policy
