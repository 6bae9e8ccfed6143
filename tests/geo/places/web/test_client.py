import json
import time

import pytest

from geo.common.bounds import Bounds
from geo.places.web import mediawiki
from geo.places.web.allowance import hold_off, take_turn
from geo.places.web.client import Lane, ServiceBusy, ServiceDown, ServiceError
from tests.stand_in.server import Reply

BOX = Bounds(2.0, 48.0, 2.01, 48.01)


def search(lane=Lane.PERSON, **options):
    return mediawiki.geosearch(mediawiki.wikipedia(lane, **options), BOX)


def test_without_a_contact_the_eleventh_request_in_a_minute_is_held_back(services, settings):
    settings.VISEARCH_CONTACT = ""
    for _ in range(10):
        search()
    with pytest.raises(ServiceBusy, match=r"Try again in \d+ seconds.*no contact"):
        mediawiki.geosearch(mediawiki.commons(Lane.PERSON), BOX)
    assert len(services.asked) == 10


def test_background_work_leaves_allowance_for_a_person(services, settings):
    settings.VISEARCH_CONTACT = ""
    for _ in range(8):
        search(Lane.IMPORT)
    with pytest.raises(ServiceBusy):
        search(Lane.IMPORT)
    assert search().hits == []


def test_the_user_agent_gives_the_contact(services):
    search()
    assert services.asked[0].agent.endswith("(curator@example.org)")


def test_a_short_retry_after_is_waited_out(services):
    services.wikipedia.add("Mill", 48.005, 2.005)
    services.scripted["wikipedia"].append(Reply(429, b"Slow down", {"Retry-After": "1"}))
    assert [hit.title for hit in search(patience_s=3).hits] == ["Mill"]


@pytest.mark.parametrize(
    "refusal",
    [
        Reply(429, b"Slow down", {"Retry-After": "40"}),
        Reply(503, b"", {"Retry-After": "40"}),
        Reply(200, {"error": {"code": "maxlag", "info": "Lagged"}}, {"Retry-After": "40"}),
    ],
)
def test_nothing_more_is_sent_until_retry_after(services, refusal):
    services.scripted["wikipedia"].append(refusal)
    for _ in range(2):
        with pytest.raises(ServiceBusy) as busy:
            search(Lane.IMPORT)
        assert 20 < busy.value.seconds <= 40
    assert [asked.params["maxlag"] for asked in services.asked] == ["5"]


@pytest.mark.parametrize(
    ("reply", "failure", "message"),
    [
        (Reply(200, {"error": {"code": "bad", "info": "No such thing"}}), ServiceError, "No such thing"),
        (Reply(200, {"errors": [{"code": "bad", "text": "No such thing"}]}), ServiceError, "No such thing"),
        (Reply(200, b"<html>Sign in to the hotel's network"), ServiceDown, "did not answer in JSON"),
        (Reply(502, {"httpCode": 502, "httpReason": "Bad gateway"}), ServiceDown, "HTTP 502"),
        (Reply(403, b"Forbidden"), ServiceError, "HTTP 403"),
        (Reply(200, b'{"query": {', {"Content-Length": 500}), ServiceDown, "cannot be reached"),
    ],
)
def test_a_failure_is_named(services, reply, failure, message):
    services.scripted["wikipedia"].append(reply)
    with pytest.raises(failure, match=message):
        search()


def test_a_wait_does_not_grow_when_the_clock_is_set_back(services, monkeypatch):
    hold_off("wikimedia", 40)
    earlier = time.time() - 7200
    monkeypatch.setattr(time, "time", lambda: earlier)
    assert take_turn("wikimedia", 10) == pytest.approx(40, abs=1)
    earlier += 41
    assert take_turn("wikimedia", 10) == 0


def test_an_unreachable_service_is_named():
    with pytest.raises(ServiceDown, match="Wikipedia cannot be reached"):
        search()


def test_offline_sends_nothing(services, settings):
    settings.VISEARCH_OFFLINE = True
    with pytest.raises(ServiceError, match="VISEARCH_OFFLINE"):
        search()
    assert services.asked == []


def test_a_recorded_batch_in_three_parts_is_merged(services, shared_data):
    parts = [
        json.loads(path.read_text()) for path in sorted(shared_data.glob("gazetteer/responses/commons_continue_*"))
    ]
    for part in parts:  # they were recorded with pages keyed by id
        part["query"]["pages"] = list(part["query"]["pages"].values())
        services.scripted["commons"].append(Reply(body=part))
    pages = mediawiki.pages(mediawiki.commons(Lane.PERSON), {"prop": "imageinfo"})
    assert len(services.asked) == 3
    assert parts[1]["continue"].items() <= services.asked[2].params.items()
    assert pages.keys() == {page["title"] for page in parts[0]["query"]["pages"]}
    assert all("imageinfo" in page for page in pages.values())
