import asyncio
import json
import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from geo.albums.keeping import create_album
from search.ops.serving.gateway import Gateway
from tests.pictures import picture

pytestmark = pytest.mark.django_db(transaction=True)

LOCATE = "/api/v1/locate/"
FORM = encode_multipart(BOUNDARY, {"photo": SimpleUploadedFile("a.jpg", picture(1))})


def browser(gateway, address="192.0.2.1"):
    transport = httpx.ASGITransport(gateway, client=(address, 1))
    return httpx.AsyncClient(transport=transport, base_url="http://localhost")


def post(client, body, url=LOCATE, **headers):
    headers = {"Content-Type": MULTIPART_CONTENT} | {name.replace("_", "-"): text for name, text in headers.items()}
    return asyncio.create_task(client.post(url, content=body, headers=headers))


async def stalled():
    yield FORM[:10]
    await asyncio.Event().wait()


async def slowly(pause_s, pieces=8):
    for start in range(0, len(FORM), size := len(FORM) // pieces):
        yield FORM[start : start + size]
        await asyncio.sleep(pause_s)


async def never_read():
    pytest.fail("the body was waited for")
    yield


def test_a_stalled_body_times_out_while_a_slow_one_arrives(monkeypatch):
    monkeypatch.setattr("search.ops.serving.gateway.PATIENCE_S", 1.0)

    async def visit():
        client = browser(Gateway(most_arriving=8))
        return await asyncio.gather(post(client, stalled()), post(client, slowly(0.2)))

    stopped, slow = asyncio.run(visit())
    assert (stopped.status_code, slow.status_code) == (408, 200)
    assert "stopped arriving" in stopped.json()["error"]


def test_a_crowd_of_stalled_bodies_pushes_out_only_its_own():
    async def visit():
        gateway = Gateway(most_arriving=4)
        phone, crowd = browser(gateway, "192.0.2.2"), browser(gateway)
        slow = [post(phone, slowly(0.05)), post(crowd, slowly(0.05))]
        await asyncio.sleep(0.02)
        waiting = [post(crowd, stalled()) for _ in range(50)]
        statuses = [reply.status_code for reply in await asyncio.gather(*slow)]
        return statuses, [task.result().status_code for task in waiting if task.done()]

    assert asyncio.run(visit()) == ([200, 200], [503] * 48)


def test_what_will_be_refused_is_not_waited_for(settings):
    settings.VISEARCH_ALBUM_MB = 1
    album, key = create_album("", by_curator=False)
    photos = f"/api/v1/albums/{album.pk}/photos/"

    async def endless():
        while True:
            yield bytes(2**16)

    async def visit():
        client = browser(Gateway(most_arriving=8))
        return await asyncio.gather(
            post(client, never_read(), Content_Length="260000000"),
            post(client, never_read(), "/api/v1/albums/", Content_Length="4000000"),
            post(client, never_read(), photos, Content_Length="2000000", X_Album_Key=key),
            post(client, never_read(), photos, Content_Length="500000", X_Album_Key="wrong"),
            post(client, endless(), "/api/v1/albums/"),
        )

    assert [reply.status_code for reply in asyncio.run(visit())] == [413, 413, 413, 404, 413]


def test_files_downloads_and_cookies_sent_apart_pass_through(curator):
    cookies = [("Cookie", "other=1"), ("Cookie", f"visearch_session={curator.session.session_key}")]

    async def visit():
        client = browser(Gateway(most_arriving=8))
        urls = "/static/leaflet/leaflet.js", "/api/v1/export/geojson/", "/"
        return [await client.get(url, headers=cookies) for url in urls]

    script, export, page = asyncio.run(visit())
    assert len(script.content) == int(script.headers["Content-Length"]) > 100_000
    assert json.loads(export.content)["type"] == "FeatureCollection"
    assert "csrftoken" in page.cookies


def test_the_real_server_answers_beside_many_stalled_bodies(cli):
    cli.env["VISEARCH_WORKERS"] = "0"
    server = cli.serve()
    address = urlsplit(server.url)
    head = "POST / HTTP/1.1\r\nHost: localhost\r\nCookie: csrftoken={}\r\n"
    head += "Content-Length: 999\r\nContent-Type: {}\r\n\r\na"
    with ExitStack() as held, httpx.Client(base_url=server.url, trust_env=False, timeout=120) as web:
        assert web.get("health").status_code == 200
        for kind in ["application/x-www-form-urlencoded", MULTIPART_CONTENT] * 60:
            connection = held.enter_context(socket.create_connection((address.hostname, address.port)))
            connection.sendall(head.format("a" * 32, kind).encode())
        assert [web.get(url).status_code for url in ("health", "", "explore/")] == [200] * 3
        assert web.post(LOCATE, files={"photo": picture(1)}).json()["status"] == "unknown"
    assert "Traceback" not in server.log.read_text()
