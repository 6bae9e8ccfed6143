import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import get_resolver

from frontend import admission
from search.accounts import create_api_token
from search.models import Spending
from tests.pictures import picture

RIGHT = {"username": "curator", "password": "a long pass phrase"}
WRONG = RIGHT | {"password": "a guess"}


def sign_in(account, **request):
    return Client().post("/sign-in/", account, **request)


def test_every_listed_name_is_a_url():
    groups = [value for value in vars(admission).values() if isinstance(value, set)]
    assert set().union(*groups) - set(get_resolver().reverse_dict) == set()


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


class SlowUpload(BytesIO):
    def __init__(self, body, arrived):
        super().__init__(body)
        self.begun, self.arrived = threading.Event(), arrived

    def read(self, size=-1):
        self.begun.set()
        self.arrived.wait()
        return super().read(size)


@pytest.mark.django_db(transaction=True)
def test_slow_uploads_hold_places_but_no_turn_and_a_full_line_refuses(settings):
    settings.VISEARCH_QUEUE, settings.VISEARCH_QUERIES_AT_ONCE = 2, 1
    client, arrived = Client(), threading.Event()
    body = encode_multipart(BOUNDARY, {"photo": SimpleUploadedFile("a.jpg", picture(1))})

    def locate(address, **extra):
        return client.generic("POST", "/api/v1/locate/", body, MULTIPART_CONTENT, REMOTE_ADDR=address, **extra)

    def start(address):
        upload = SlowUpload(body, arrived)
        future = threads.submit(locate, address, **{"wsgi.input": upload})
        assert upload.begun.wait(60)
        return future

    with ThreadPoolExecutor() as threads:
        try:
            slow = [start("192.0.2.1")]
            assert locate("192.0.2.1").status_code == 429
            assert [locate("192.0.2.2").status_code for _ in range(3)] == [200] * 3
            slow.append(start("192.0.2.2"))
            refused = locate("192.0.2.3")
            assert (refused.status_code, refused["Retry-After"]) == (503, "2")
            assert refused.json()["error"].endswith("Please try again in 2 seconds.")
            assert client.get("/explore/").status_code == 200
        finally:
            arrived.set()
        assert [future.result().status_code for future in as_completed(slow)] == [200, 200]
    assert locate("192.0.2.1").status_code == 200
