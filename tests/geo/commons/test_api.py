import numpy as np
import pytest
from django.core.management import CommandError, call_command

from search.models import Photo
from tests.stand_in.server import Reply

BBOX = "2,48,2.02,48.02"


def scatter(services, count):
    for number, (north, east) in enumerate(np.random.default_rng(2).uniform(0, 0.02, (count, 2))):
        services.commons.add(f"File:{number}.jpg", 48 + north, 2 + east, primary=bool(number % 2))


def test_a_curator_finds_a_place_and_imports_it(stocked_services, curator, run_jobs):
    name = stocked_services.wikipedia.pages[0].title
    place = curator.get("/api/v1/commons/places/", {"q": name.lower()}).json()[0]
    bbox = ",".join(map(str, place["bbox"]))
    assert curator.get("/api/v1/commons/count/", {"bbox": bbox}).json()["photos"] >= 4
    reply = curator.post("/api/v1/commons/import/", {"bbox": bbox, "name": place["name"], "cap": 2}, format="json")
    assert reply.status_code == 202
    run_jobs()
    assert curator.get(f"/api/v1/jobs/{reply.json()['id']}/").json()["state"] == "done"
    assert Photo.objects.count() == 2


def test_the_place_of_that_very_name_comes_first(services, curator):
    for title in ("Marlow Castle", "Marlow"):
        services.wikipedia.add(title, 48, 2)
    found = curator.get("/api/v1/commons/places/", {"q": "marlow"}).json()
    assert [place["name"] for place in found] == ["Marlow", "Marlow Castle"]


@pytest.mark.parametrize(("count", "complete"), [(0, True), (700, True), (4000, False)])
def test_a_count_is_exact_or_says_that_there_are_more(services, curator, count, complete):
    scatter(services, count)
    counted = curator.get("/api/v1/commons/count/", {"bbox": BBOX}).json()
    assert counted["complete"] is complete
    assert counted["photos"] == count if complete else 2000 <= counted["photos"] < count


def test_a_full_reply_that_lost_a_deleted_page_is_not_taken_for_everything(services, curator):
    scatter(services, 700)
    services.commons.pages[0].deleted = True
    assert curator.get("/api/v1/commons/count/", {"bbox": BBOX}).json() == {"photos": 699, "complete": True}


def test_a_search_that_timed_out_is_made_again_in_parts(services, curator):
    scatter(services, 40)
    services.commons.slow_above_m2 = 2e6
    assert curator.get("/api/v1/commons/count/", {"bbox": BBOX}).json() == {"photos": 40, "complete": True}
    services.commons.slow_above_m2 = 0
    assert "timing out" in curator.get("/api/v1/commons/count/", {"bbox": BBOX}).json()["detail"]


def test_the_form_asks_for_a_contact_and_remembers_it(services, curator, settings):
    settings.VISEARCH_CONTACT = ""
    for contact, status in [("https://example.org/ann", 202), ("ann", 400), ("a@b\r\nX: y", 400)]:
        assert curator.post("/api/v1/commons/import/", {"bbox": BBOX, "contact": contact}).status_code == status
    assert curator.post("/api/v1/commons/import/", {"bbox": BBOX}, format="json").status_code == 202
    assert 'value="https://example.org/ann"' in curator.get("/collection/commons/").text


def test_visitors_cause_no_request(services, visitor):
    replies = [
        visitor.get("/api/v1/commons/places/", {"q": "Marlow"}),
        visitor.get("/api/v1/commons/count/", {"bbox": BBOX}),
        visitor.post("/api/v1/commons/import/", {"bbox": BBOX}),
    ]
    assert {reply.status_code for reply in replies} <= {401, 403}
    assert services.asked == []


def test_a_rate_limit_is_passed_on(services, curator):
    services.scripted["commons"].append(Reply(429, b"Slow down", {"Retry-After": "40"}))
    reply = curator.get("/api/v1/commons/count/", {"bbox": BBOX})
    assert (reply.status_code, reply["Retry-After"]) == (429, "40")


@pytest.mark.parametrize(("bbox", "status", "message"), [(BBOX, 503, "cannot be reached"), ("0,0,9,9", 400, "limit")])
def test_a_failure_is_explained(curator, bbox, status, message):
    reply = curator.get("/api/v1/commons/count/", {"bbox": bbox})
    assert reply.status_code == status
    assert message in reply.json()["detail"]


def test_the_command_counts_around_a_name_or_coordinates(services, capsys):
    scatter(services, 30)
    services.wikipedia.add("Marlow", 48.01, 2.01)
    for place in ("Marlow", "48.01,2.01", "-48.01,2.01"):
        call_command("commons", "count", place, "--radius", "2000")
    assert capsys.readouterr().out.splitlines()[1::2] == ["Photos: 30.", "Photos: 30.", "Photos: 0."]
    with pytest.raises(CommandError, match="no place of that name"):
        call_command("commons", "count", "Nowhere")


def test_the_command_imports_a_place_and_adding_looks_nothing_up(stocked_services, cli):
    cli.env.update(stocked_services.environment)
    done = cli("commons", "import", stocked_services.wikipedia.pages[0].title, "--cap", "2")
    assert "Photos in the collection: 2" in done.stdout, done.stderr
    stocked_services.asked.clear()
    assert cli("refresh").returncode == 0
    assert stocked_services.asked == []
