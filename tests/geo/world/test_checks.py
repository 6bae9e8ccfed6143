import json

import pytest

from geo.commons.sights import sights_source
from geo.guess.guesses import Guess
from geo.guess.guessing import guess_from
from geo.guess.titles import suggest_places
from geo.world.checks import MOST_PHOTOS, MOST_SIGHTS, PHOTOS_PER_CHECK, shares_of, start_check
from search.collection.sources import set_public
from search.engine.meanings import unpacked
from search.jobs.claims import ready_jobs
from search.jobs.running import take_turn
from search.models import Job, Photo, PhotoMeaning
from tests.stand_in.fixtures import stock
from tests.stand_in.server import Reply
from tests.worlds import give_small_world


@pytest.fixture
def send(small_world, town):
    def send(client, path, **fields):
        with (town / "queries/query-1.jpg").open("rb") as photo:
            return client.post(path, {"photo": photo, **fields})

    return send


def test_a_check_turns_a_guess_into_a_located_answer_with_credit(send, curator, visitor, run_jobs, services):
    before = send(curator, "/api/v1/locate/").json()
    assert (before["status"], bool(before["guesses"])) == ("unknown", True)
    check = send(curator, "/api/v1/checks/").json()
    assert "Amber Town Hall" in check["places"]
    run_jobs()
    check = visitor.get(f"/api/v1/checks/{check['id']}/").json()
    assert (check["state"], check["added"]) == ("done", Photo.objects.count())
    after = send(visitor, "/api/v1/locate/").json()
    assert (after["status"], after["guesses"], after["landmarks"][0]["name"]) == ("located", [], "Amber Town Hall")
    assert all(after["similar"][0][name] for name in ("verified", "author", "licence", "source_url"))
    assert "query-1" not in json.dumps(services.asked)


def sights(*chances, first_id=0):
    where = {"name": "", "kind": "sight", "latitude": 0, "longitude": 0, "radius_m": 1000, "wikipedia": ""}
    return [Guess(**where, confidence=chance, place_id=pk) for pk, chance in enumerate(chances, first_id)]


def test_photos_are_shared_out_by_the_sights_chances():
    assert list(shares_of([sights(0.9, *[0.001] * 11)]).values()) == [14, *[2] * 11]
    assert list(shares_of([sights(*[0] * 12)]).values()) == [3] * 12
    assert shares_of([sights(0.3)]) == {0: PHOTOS_PER_CHECK}
    assert shares_of([sights()]) == {}
    many = shares_of(sights(*[0.01] * 12, first_id=12 * at) for at in range(50))
    assert (len(many), sum(many.values()) <= MOST_PHOTOS) == (MOST_SIGHTS, True)


@pytest.fixture
def fetched(small_world):
    """A sight, and the meaning of the one photo that a check has fetched of it. No later job has run."""
    sight = small_world["Amber Town Hall"]
    check = start_check({sight.pk: 1}, about="test", curator=True)
    while job := ready_jobs().filter(pk=check.pk).first():
        take_turn(job.pk, job.turn_at)
    return sight, unpacked([PhotoMeaning.objects.get().vector])


def test_a_fetched_photo_speaks_for_its_sight_only_to_those_who_may_see_it(fetched):
    sight, meaning = fetched

    def chance(**options):
        return next(each.confidence for each in guess_from(meaning, **options).candidates if each.place_id == sight.pk)

    alone = chance(exclude=Photo.objects.get().pk)
    assert chance() > alone
    set_public(sights_source(), False)
    assert chance(public_only=False) > chance(public_only=True) == alone


def test_the_titles_of_fetched_photos_do_not_echo_the_guess(fetched):
    assert PhotoMeaning.objects.get().title_vector
    assert suggest_places(fetched[1][0], public_only=False) == []


def test_the_result_page_offers_the_check_and_then_tells_its_outcome(send, curator, run_jobs, services):
    result = send(curator, "/").json()["url"]
    page = curator.get(result).text
    assert "Check this guess" in page
    assert "Wikimedia learns the places, never your photo" in page
    stocked, services.commons.pages = services.commons.pages, []
    for expected in ("The check could not confirm it", "Checked against"):
        assert curator.post(f"{result}check/").json()["state"] == "queued"
        run_jobs()
        assert expected in curator.get(result).text
        services.commons.pages = stocked


def test_the_guide_offers_the_check_and_then_tells_its_outcome(send, curator, visitor, run_jobs, services):
    assert "Check this guess" in send(curator, "/guide/").json()["html"]
    assert "Check this guess" not in send(visitor, "/guide/").json()["html"]
    services.commons.pages = []
    check = send(curator, "/api/v1/checks/").json()["id"]
    run_jobs()
    assert "The check could not confirm it" in send(curator, "/guide/", check=check).json()["html"]


def test_the_page_says_why_a_check_failed(send, curator, run_jobs, services):
    result = send(curator, "/").json()["url"]
    services.scripted["commons"].append(Reply(500))
    curator.post(f"{result}check/")
    run_jobs()
    assert "Wikimedia Commons is failing" in curator.get(result).text


def test_visitors_check_only_within_the_budget_that_a_setting_gives(send, visitor, settings):
    result = send(visitor, "/").json()["url"]
    assert "Check this guess" not in visitor.get(result).text
    assert [visitor.post(f"{result}check/").status_code, send(visitor, "/api/v1/checks/").status_code] == [403, 403]
    settings.VISEARCH_VISITOR_CHECKS = 2
    assert "Check this guess" in visitor.get(result).text
    assert [visitor.post(f"{result}check/").status_code for _ in range(2)] == [200, 200]  # one check, pressed twice
    assert send(visitor, "/api/v1/checks/").status_code == 202
    assert "used up" in send(visitor, "/api/v1/checks/").json()["detail"]
    settings.VISEARCH_VISITOR_CHECKS = 9
    set_public(sights_source(), False)
    assert send(visitor, "/api/v1/checks/").status_code == 403


def test_a_contact_is_asked_for_once_and_only_of_a_curator(send, curator, visitor, settings):
    settings.VISEARCH_CONTACT, settings.VISEARCH_VISITOR_CHECKS = "", 5
    assert send(visitor, "/api/v1/checks/", contact="visitor@example.org").status_code == 403
    assert "contact" in send(curator, "/api/v1/checks/").json()["detail"]
    assert not Job.objects.exists()
    assert send(curator, "/api/v1/checks/", contact="ann@example.org").status_code == 202
    assert send(visitor, "/api/v1/checks/").status_code == 202


def test_nothing_is_checked_offline(send, curator, settings):
    settings.VISEARCH_OFFLINE = True
    assert "Check this guess" not in curator.get(send(curator, "/").json()["url"]).text
    assert "VISEARCH_OFFLINE" in send(curator, "/api/v1/checks/").json()["detail"]


def test_the_command_checks_before_it_answers(built_world_model, services, cli, town):
    cli.env |= services.environment | {"VISEARCH_WORKERS": "1"}
    stock(services, town)
    arguments = "locate", "--check", "--format", "jsonl", town / "queries/query-1.jpg"
    assert "visearch world install" in cli(*arguments).stderr
    give_small_world(cli, town)
    checked = cli(*arguments)
    assert (checked.returncode, json.loads(checked.stdout)["status"]) == (0, "located")
    assert "Amber Town Hall" in checked.stderr
