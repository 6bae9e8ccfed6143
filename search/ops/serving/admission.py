"""Holds each request to its view's policy, and says what a refusal looks like."""

import logging
import math
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize
from weakref import WeakValueDictionary

from django.conf import settings
from django.db import DatabaseError
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.template.defaultfilters import pluralize
from django.template.loader import render_to_string

from search.common.outages import is_disk_full, is_outage
from search.common.timing import stage
from search.ops.accounts import find_api_token
from search.ops.serving.allowances import Allowance, Refusal, client_address
from search.web.policies import Policy, declared_bytes, policy_of

RETRY_S = 2
logger = logging.getLogger(__name__)
Handler = Callable[[HttpRequest], HttpResponse]
HOUR_S = 3600
GUESSES = Allowance("There have been too many wrong passwords or links from your network.", 10, HOUR_S / 4)
# More than one address can spend, so that it takes several to keep a curator out.
ACCOUNT_GUESSES = Allowance("There have been too many wrong passwords for this account.", 100, HOUR_S)
OFFERS = Allowance("A lot of albums or contributions have come from your network.", 120, HOUR_S)


class Line:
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
        """Never waits: raises Refusal if there is none."""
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
        """Paid for first and refunded if right, so that guesses made side by side all count."""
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
