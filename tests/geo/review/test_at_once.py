"""Two curators decide at the same moment, on the real server and PostgreSQL."""

import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import psycopg
import pytest

from tests.accounts import PASSWORD
from tests.programs import Cli, wait_for

WAITING = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"


@pytest.fixture(scope="module")
def database(postgresql_server):
    return postgresql_server.new_database()


@pytest.fixture(scope="module")
def curators(database, town, tmp_path_factory):
    """Ann and Bob, each with a client of the API. No worker runs, so only they change anything."""
    program = Cli(tmp_path_factory.mktemp("site"))
    program.env |= {"DATABASE_URL": database, "VISEARCH_WORKERS": "1"}
    added = program("add", "--public", *town.glob("reference/[jt]*-[123].jpg"))
    assert added.returncode == 0, added.stderr
    program.env["VISEARCH_WORKERS"] = "0"
    server = program.serve()
    options = {"base_url": f"{server.url}api/v1/", "trust_env": False, "timeout": 240}
    with httpx.Client(**options) as ann, httpx.Client(**options) as bob:
        sign_up(ann, server.setup_url, "ann")
        sign_up(bob, f"{server.url}invitations/{ann.post('invitations/').json()['token']}/", "bob")
        yield ann, bob
    program.stop_all()
    assert "Traceback" not in server.log.read_text()


def sign_up(client, url, username):
    token = re.search(r'"csrfmiddlewaretoken" value="(\w+)"', client.get(url).text)[1]
    reply = client.post(url, data={"username": username, "password": PASSWORD, "csrfmiddlewaretoken": token})
    assert reply.status_code == 302
    client.headers["X-CSRFToken"] = client.cookies["csrftoken"]


@pytest.fixture
def at_once(curators, database):
    """Sends a (path, body) for each. Both are held inside their transactions, so neither has seen the other's."""

    def at_once(*decisions):
        seen = curators[0].get("review/queue/").json()["seen"]
        with ThreadPoolExecutor() as threads, psycopg.connect(database, autocommit=True) as watcher:
            with psycopg.connect(database) as gate:
                gate.execute("LOCK TABLE geo_decision IN EXCLUSIVE MODE")  # it can be read, but not written
                sent = [
                    threads.submit(client.post, f"review/{path}/", json={"seen": seen, **body})
                    for client, (path, body) in zip(curators, decisions, strict=True)
                ]
                wait_for(lambda: watcher.execute(WAITING).fetchone()[0] >= 2 or any(each.done() for each in sent))
            return [each.result() for each in sent]

    return at_once


@pytest.fixture
def read(curators):
    return lambda path: curators[0].get(path).json()


def winner(replies):
    """The one decision that was made. The other curator is told by whom."""
    won, lost = sorted(replies, key=lambda reply: reply.status_code)
    assert (won.status_code, lost.status_code) == (201, 409), (won.text, lost.text)
    assert lost.json()["detail"].startswith(won.json()["curator"])
    return won.json()


def test_one_item_is_decided_once(at_once, read):
    item = read("review/queue/?kind=landmark")["items"][0]
    decision = winner(at_once((f"queue/{item['id']}/accept", {}), (f"queue/{item['id']}/reject", {})))
    assert read(f"review/landmarks/{item['landmark']}/")["hidden"] == (decision["curator"] == "bob")
    winner(at_once(*[(f"decisions/{decision['id']}/undo", {})] * 2))
    assert item["id"] in [each["id"] for each in read("review/queue/")["items"]]


def test_two_landmarks_are_not_merged_into_each_other(at_once, read, curators):
    one, other = (each["id"] for each in read("landmarks/"))
    merges = [(f"landmarks/{kept}/merge", {"other_id": gone}) for kept, gone in ((one, other), (other, one))]
    decision = winner(at_once(*merges))
    kept = one if decision["curator"] == "ann" else other
    assert [(each["id"], each["photo_count"]) for each in read("landmarks/")] == [(kept, 6)]
    assert curators[0].post(f"review/decisions/{decision['id']}/undo/").status_code == 201


@pytest.mark.parametrize("overlap", [True, False])
def test_photos_are_changed_by_both_unless_they_share_one(at_once, read, overlap):
    ids = [photo["id"] for photo in read("photos/")["results"]]
    chosen = {f"ann {overlap}": ids[:3], f"bob {overlap}": ids[3 - overlap :]}
    replies = at_once(*(("photos/tag", {"photo_ids": photos, "add": [tag]}) for tag, photos in chosen.items()))
    made = [winner(replies)] if overlap else [reply.json() for reply in replies]
    photos = read("photos/")["results"]
    for tag, wanted in chosen.items():
        stands = any(tag.startswith(decision["curator"]) for decision in made)
        assert [photo["id"] for photo in photos if tag in photo["tags"]] == wanted * stands
