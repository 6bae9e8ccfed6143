import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from search.models import Invitation

PASSWORD = "another long pass phrase"


@pytest.fixture
def invitation(curator):
    return curator.post("/api/v1/invitations/", {"name": "for the archive"}).json()


def accept(client, token, username="second", password=PASSWORD):
    return client.post("/api/v1/invitations/accept/", {"token": token, "username": username, "password": password})


def test_an_invitation_makes_one_curator(invitation, visitor):
    assert [accept(visitor, invitation["token"], name).status_code for name in ("second", "third")] == [201, 403]
    assert visitor.login(username="second", password=PASSWORD)
    assert visitor.get("/api/v1/review/queue/").status_code == 200


def test_a_taken_name_or_a_weak_password_does_not_use_it_up(invitation, visitor):
    assert accept(visitor, invitation["token"], "curator").status_code == 400
    assert accept(visitor, invitation["token"], password="1234").status_code == 400
    assert accept(visitor, invitation["token"]).status_code == 201


@pytest.mark.parametrize("end", ["withdrawn", "expired"])
def test_an_ended_invitation_lets_nobody_in(invitation, visitor, curator, end):
    assert visitor.get(f"/invitations/{invitation['token']}/").status_code == 200
    if end == "withdrawn":
        curator.delete(f"/api/v1/invitations/{invitation['id']}/")
    else:
        Invitation.objects.update(expires=timezone.now())
    assert visitor.get(f"/invitations/{invitation['token']}/").status_code == 403
    assert (accept(visitor, invitation["token"]).status_code, User.objects.count()) == (403, 1)


def test_the_secret_is_neither_stored_nor_listed(invitation, curator):
    assert invitation["token"] not in str(Invitation.objects.values()) + curator.get("/api/v1/invitations/").text
