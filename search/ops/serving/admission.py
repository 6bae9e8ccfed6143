"""Holds each request to its view's policy: how much one client may do, whose turn it is, and how to refuse."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from ipaddress import IPv6Address, IPv6Network, ip_address
from typing import Any
from unicodedata import normalize
from weakref import WeakValueDictionary

from django.conf import settings
from django.db import DatabaseError
from django.db.models import F
from django.db.models.functions import Greatest
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.template.defaultfilters import pluralize
from django.template.loader import render_to_string
from django.utils.crypto import salted_hmac

from search.common.outages import is_disk_full, is_outage
from search.common.timing import stage
from search.models import Spending
from search.ops.accounts import find_api_token
from search.web.policies import Policy, declared_bytes, policy_of

logger = logging.getLogger(__name__)
Handler = Callable[[HttpRequest], HttpResponse]

RETRY_S = 2  # when the line of queries is full
HOUR_S = 3600

_KEPT_S = 60  # a client's row outlasts its debt by this much
_SET_BACK_S = 10  # spending that lies further ahead than this was done before the clock was set back
_MARGIN_S = 0.5  # parallel requests read the clock at different moments


class Refusal(Exception):
    """A request that may succeed later. The message is for users."""

    def __init__(self, cause: str, *, wait_s: float, status: int = 429) -> None:
        super().__init__(cause)
        self.wait_s, self.status = wait_s, status


@dataclass(frozen=True)
class Allowance:
    """`amount` may be spent at once, and comes back evenly over `period_s`."""

    cause: str
    amount: int
    period_s: float

    def spend(self, client: str, amount: int = 1) -> None:
        """Raises Refusal, having spent nothing. One conditional UPDATE decides, so parallel requests gain nothing."""
        now, cost_s, key = time.time(), self._cost_s(amount), self._key(client)
        Spending.objects.filter(repaid_at__lt=now - _KEPT_S).delete()
        Spending.objects.bulk_create([Spending(key=key, repaid_at=now)], ignore_conflicts=True)
        row, limit = Spending.objects.filter(key=key), now + self.period_s - cost_s + _MARGIN_S
        row.filter(spent_at__gt=now + _SET_BACK_S).update(repaid_at=F("repaid_at") - F("spent_at") + now, spent_at=now)
        if not row.filter(repaid_at__lte=limit).update(repaid_at=Greatest("repaid_at", now) + cost_s, spent_at=now):
            repaid_at = row.values_list("repaid_at", flat=True).first() or limit
            raise Refusal(self.cause, wait_s=repaid_at - limit)

    def refund(self, client: str, amount: int = 1) -> None:
        Spending.objects.filter(key=self._key(client)).update(repaid_at=F("repaid_at") - self._cost_s(amount))

    def _cost_s(self, amount: int) -> float:
        return self.period_s * min(amount / self.amount, 1)

    def _key(self, client: str) -> str:
        return salted_hmac(self.cause, client, algorithm="sha256").hexdigest()


def client_address(request: HttpRequest) -> str:
    """Only what the site's own proxies added to X-Forwarded-For is believed. An IPv6 client is its whole /64."""
    hops = [*request.headers.get("X-Forwarded-For", "").split(","), request.META.get("REMOTE_ADDR", "")]
    for hop in (hops[max(len(hops) - 1 - settings.VISEARCH_PROXIES, 0)], hops[-1]):
        try:
            address = ip_address(hop.strip())
        except ValueError:
            continue
        if isinstance(address, IPv6Address):
            return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
        return str(address)
    return "unknown"


GUESSES = Allowance("There have been too many wrong passwords or links from your network.", 10, HOUR_S / 4)
# More than one address can spend, so that it takes several to keep a curator out.
ACCOUNT_GUESSES = Allowance("There have been too many wrong passwords for this account.", 100, HOUR_S)
OFFERS = Allowance("A lot of albums or contributions have come from your network.", 120, HOUR_S)


class Line:
    """The queue of heavy requests: `places` may be in it, of which `at_once` run."""

    def __init__(self, *, places: int, at_once: int) -> None:
        self._places = places
        self._share = max(places // 2, 1)  # of one client, so that there is room for others
        self._clients: Counter[str] = Counter()
        self._counting = threading.Lock()
        self._turns = threading.Semaphore(at_once)
        self._at_once = at_once
        self._own_turns: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()

    @contextmanager
    def place(self, client: str) -> Iterator[None]:
        """Holds a place in the line. It never waits: it raises Refusal if there is none."""
        with self._counting:
            if self._clients.total() >= self._places:
                raise Refusal("A lot of people are searching just now.", wait_s=RETRY_S, status=503)
            if self._clients[client] >= self._share:
                raise Refusal("Many searches from your network are under way already.", wait_s=RETRY_S)
            self._clients[client] += 1
        try:
            yield
        finally:
            with self._counting:
                self._clients -= Counter([client])

    @contextmanager
    def turn(self, client: str) -> Iterator[None]:
        """A client's requests queue among themselves first, so that another client's need not wait for them all."""
        with self._counting:
            own_turns = self._own_turns.setdefault(client, threading.Semaphore(self._at_once))
        with ExitStack() as held:
            with stage("wait"):
                held.enter_context(own_turns)
                held.enter_context(self._turns)
            yield


class Admission:
    def __init__(self, get_response: Handler) -> None:
        self._respond = get_response
        self._line = Line(places=settings.VISEARCH_QUEUE, at_once=settings.VISEARCH_QUERIES_AT_ONCE)

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        policy = policy_of(request)
        if declared_bytes(request) > policy.max_bytes:
            return error_reply(f"The upload is too large; the limit is {policy.max_bytes // 10**6} MB.", 413)
        try:
            return self._admit(request, policy, client_address(request))
        except Refusal as refusal:
            return _refuse(request, refusal)
        except DatabaseError as error:  # allowances are kept there
            if response := self.process_exception(request, error):
                return response
            raise

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not is_outage(error):
            return None
        cause = "The server's disk is full." if is_disk_full(error) else "The server cannot reach its database."
        logger.warning("%s (%s)", cause, error)
        return _refuse(request, Refusal(cause, wait_s=60, status=503))

    def _admit(self, request: HttpRequest, policy: Policy, client: str) -> HttpResponseBase:
        if policy.guessed_right:
            clients = {GUESSES: client}
            if policy.account_field:  # as the form reads it
                clients[ACCOUNT_GUESSES] = normalize("NFKC", request.POST.get(policy.account_field, "").strip())
            return self._guess(request, clients, policy.guessed_right)
        needs = policy.needs if policy.curators_wait or not _is_curator(request) else "nothing"
        with ExitStack() as held:
            if needs != "nothing":
                held.enter_context(self._line.place(client))
            if (policy.is_offer or policy.is_upload) and not _is_curator(request):
                _charge_visitor(request, policy, client)
            if needs == "turn":
                held.enter_context(self._line.turn(client))
            response: HttpResponseBase = self._respond(request)
            if needs == "place" and isinstance(response, StreamingHttpResponse) and is_made_as_sent(response):
                response.streaming_content = _Holding(iter(response), held.pop_all().close)
            return response

    def _guess(
        self, request: HttpRequest, clients: dict[Allowance, str], is_right: Callable[[int], bool]
    ) -> HttpResponse:
        """Tries a password or link. It is charged first and refunded if right, so that parallel guesses all count."""
        with ExitStack() as refunds:
            for allowance, client in clients.items():
                allowance.spend(client)
                refunds.callback(allowance.refund, client)
            response = self._respond(request)
            if not is_right(response.status_code):
                refunds.pop_all()
                logger.warning("A wrong password or link came from %s", clients[GUESSES])
            return response


@dataclass
class _Holding:
    """Keeps a download's place until Django closes the response."""

    chunks: Iterator[bytes]
    close: Callable[[], None]

    def __iter__(self) -> Iterator[bytes]:
        return self.chunks


def is_made_as_sent(response: HttpResponseBase) -> bool:
    return response.streaming and not isinstance(response, FileResponse)


def error_reply(cause: str, status: int, **options: Any) -> HttpResponse:
    """Reads both as the API's usual error and as an answer with the status "error"."""
    return JsonResponse({"detail": cause, "status": "error", "error": cause}, status=status, **options)


def _is_curator(request: HttpRequest) -> bool:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return request.user.is_authenticated or (scheme.lower() == "bearer" and find_api_token(secret.strip()) is not None)


def _charge_visitor(request: HttpRequest, policy: Policy, client: str) -> None:
    if policy.is_offer:
        OFFERS.spend(client)
    if policy.is_upload:
        uploads = Allowance("A lot has been uploaded from your network.", settings.VISEARCH_UPLOAD_MB * 10**6, HOUR_S)
        uploads.spend(client, declared_bytes(request))


def _refuse(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    seconds = max(math.ceil(refusal.wait_s), 1)
    number, unit = (seconds, "second") if seconds < 60 else (math.ceil(seconds / 60), "minute")
    cause = f"{refusal} Please try again in {number} {unit}{pluralize(number)}."
    headers = {"Retry-After": str(seconds), "Cache-Control": "no-store"}
    if "text/html" not in request.headers.get("Accept", ""):
        return error_reply(cause, refusal.status, headers=headers)
    if request.method == "GET":
        headers["Refresh"] = str(seconds)
    page = render_to_string("refused.html", {"status": refusal.status, "cause": cause})
    return HttpResponse(page, status=refusal.status, headers=headers)
