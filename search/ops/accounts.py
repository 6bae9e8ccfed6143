"""Curators: the first one, invitations, removal, lost passwords and API tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.contrib.sessions.models import Session
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from search.common.errors import UnreadableInput
from search.models import ApiToken, Invitation, collection_lock

INVITATION_DAYS = 7


def setup_token() -> str | None:
    """The secret in the first-run link, or None once there is a curator."""
    return None if User.objects.exists() else salted_hmac("first-run", "", algorithm="sha256").hexdigest()[:32]


def is_setup_token(token: str) -> bool:
    return (expected := setup_token()) is not None and constant_time_compare(token, expected)


def create_first_curator(token: str, username: str, password: str) -> User:
    """Raises PermissionDenied for a wrong or used token, and ValidationError for a bad name or a weak password."""
    with collection_lock():
        if not is_setup_token(token):
            raise PermissionDenied("This link is wrong or has been used.")
        return _enrol(User(username=username, is_staff=True, is_superuser=True), password)


def invite(inviter: User, name: str = "") -> tuple[Invitation, str]:
    """The record, and the secret for its link, which cannot be shown again."""
    Invitation.objects.filter(expires__lte=timezone.now()).delete()
    secret, expires = secrets.token_urlsafe(32), timezone.now() + timedelta(days=INVITATION_DAYS)
    return Invitation.objects.create(inviter=inviter, name=name, digest=_digest(secret), expires=expires), secret


def open_invitations() -> QuerySet[Invitation]:
    waiting = Invitation.objects.filter(expires__gt=timezone.now(), inviter__is_active=True)
    return waiting.select_related("inviter").order_by("pk")


def find_invitation(token: str) -> Invitation:
    if (invitation := open_invitations().filter(digest=_digest(token)).first()) is None:
        raise PermissionDenied("This invitation is wrong, has expired, or has been used or withdrawn.")
    return invitation


def accept_invitation(token: str, username: str, password: str) -> User:
    """Raises as create_first_curator does."""
    with collection_lock():
        find_invitation(token).delete()
        return _enrol(User(username=username), password)


def curators() -> QuerySet[User]:
    return User.objects.filter(is_active=True).order_by("username")


def remove_curator(user: User) -> None:
    """Deletes the account with its sessions, tokens and invitations. Their decisions stay, under their name."""
    with collection_lock():  # or the last two could remove each other
        if not curators().exclude(pk=user.pk).exists():
            raise UnreadableInput(f"{user.username} is the last curator. Invite another before removing this one.")
        for session in Session.objects.filter(expire_date__gt=timezone.now()):
            if session.get_decoded().get(SESSION_KEY) == str(user.pk):
                session.delete()
        User.objects.filter(pk=user.pk).delete()


def _enrol(user: User, password: str) -> User:
    user.full_clean(exclude=["password"])
    set_password(user, password)
    return user


def set_password(user: User, password: str) -> None:
    """Sets the password, which ends the user's sessions. Raises ValidationError for a weak password."""
    validate_password(password, user)
    user.set_password(password)
    user.save(force_update=user.pk is not None)  # a plain save would bring back one who was removed meanwhile


def create_api_token(user: User, name: str = "") -> tuple[ApiToken, str]:
    """The record, and the secret, which cannot be shown again."""
    secret = secrets.token_urlsafe(32)
    return ApiToken.objects.create(user=user, name=name, digest=_digest(secret)), secret


def find_api_token(secret: str) -> ApiToken | None:
    return ApiToken.objects.select_related("user").filter(digest=_digest(secret), user__is_active=True).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
