import io
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.management import CommandError, call_command
from django.db import connection
from rest_framework.test import APIClient

from geo.models import Decision
from search.common.errors import UnreadableInput
from search.ops.accounts import create_api_token, invite, remove_curator


def test_removed_curator_loses_every_way_in_and_keeps_their_place_in_the_history(curator, visitor):
    leaving, browser, script = User.objects.create_user("leaving"), APIClient(), APIClient()
    browser.force_login(leaving)
    script.credentials(HTTP_AUTHORIZATION=f"Bearer {create_api_token(leaving)[1]}")
    invitation = invite(leaving)[1]
    Decision.objects.create(curator=leaving, username="leaving", summary="Moved a.jpg")
    assert [client.get("/api/v1/curators/").status_code for client in (browser, script)] == [200, 200]

    assert curator.delete(f"/api/v1/curators/{leaving.pk}/").status_code == 204
    assert Session.objects.count() == 1
    assert [client.get("/api/v1/curators/").status_code for client in (browser, script, curator)] == [403, 403, 200]
    assert visitor.get(f"/invitations/{invitation}/").status_code == 403
    assert "leaving" in curator.get("/review/history/").text


def test_last_curator_stays(curator, curator_user):
    User.objects.create_user("other")
    call_command("curators", remove="other", stdout=io.StringIO())
    response = curator.delete(f"/api/v1/curators/{curator_user.pk}/")
    assert (response.status_code, "last curator" in response.text) == (400, True)
    with pytest.raises(CommandError, match="last curator"):
        call_command("curators", remove="curator")
    call_command("curators", stdout=(listed := io.StringIO()))
    assert listed.getvalue() == "curator\n"


def test_last_two_curators_cannot_both_be_removed_at_once(transactional_db):
    together = Barrier(2)

    def remove(user):
        together.wait()
        try:
            return remove_curator(user)
        except UnreadableInput:
            return "refused"
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        outcomes = set(pool.map(remove, [User.objects.create_user(name) for name in "ab"]))
    assert (outcomes, User.objects.count()) == ({None, "refused"}, 1)
