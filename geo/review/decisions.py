"""Every decision is one transaction that records who made it, what it touched and how that stood before."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db.models import Max, QuerySet

from geo.models import Change, Decision
from search.common.chunks import in_chunks
from search.jobs import request_refresh
from search.models import changing_collection

Subject = Change.Subject


class Conflict(Exception):
    """What the curator was looking at is no longer so. The message is for them."""


class Curator(NamedTuple):
    user: User
    seen: int  # the latest decision when they read what they are deciding on


def latest_decision() -> int:
    return Decision.objects.aggregate(latest=Max("pk"))["latest"] or 0


def history() -> QuerySet[Decision]:
    return Decision.objects.select_related("undone_by").order_by("-pk")


class Draft:
    """A decision in the making. Give it a summary, and show it each thing before changing that."""

    def __init__(self, curator: Curator) -> None:
        self.curator = curator
        self.decision = Decision(curator=curator.user, username=curator.user.get_username())
        self.befores: dict[tuple[str, int], Any] = {}

    def check(self, subject: str, keys: Iterable[int]) -> None:
        """Raises Conflict if another curator has decided about any of these since this one looked."""
        unseen = Decision.objects.filter(pk__gt=self.curator.seen).exclude(curator=self.curator.user)
        if other := last_touching(unseen, subject, keys):
            raise Conflict(f"{other.username} got there first: “{other.summary}”. Look again before you decide.")

    def touch(self, subject: str, befores: Mapping[int, Any]) -> None:
        self.check(subject, befores)
        for key, before in befores.items():
            self.befores.setdefault((subject, key), before)


@contextmanager
def deciding(curator: Curator) -> Iterator[Draft]:
    with changing_collection():  # so decisions come one at a time, and outdate every kept answer
        draft = Draft(curator)
        yield draft
        draft.decision.save()
        Change.objects.bulk_create(
            Change(decision=draft.decision, subject=subject, key=key, before=before)
            for (subject, key), before in draft.befores.items()
        )
        request_refresh()


def standing_decisions() -> QuerySet[Decision]:
    return Decision.objects.filter(undoes=None, undone_by=None)


def last_touching(decisions: QuerySet[Decision], subject: str, keys: Iterable[int]) -> Decision | None:
    for chunk in in_chunks(keys):
        if found := decisions.filter(changes__subject=subject, changes__key__in=chunk).order_by("pk").last():
            return found
    return None
