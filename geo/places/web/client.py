"""The one way out to Wikimedia and GeoNames: identified, rate-limited, bounded, and shut when offline."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from django.conf import settings

from geo.places.web.allowance import hold_off, line, take_turn
from geo.places.web.contact import ADVICE, contact
from search.common.errors import UnreadableInput
from search.formats.bounded import load_json

if TYPE_CHECKING:
    import httpx

MAX_REPLY_BYTES = 30_000_000
MAX_REPLY_S = 120
DEFAULT_WAIT_S = 30
MAX_WAIT_S = 86_400


class ServiceError(UnreadableInput):
    """An outside service refused a request. The message is for users."""


class ServiceDown(ServiceError):
    """It cannot be reached or is failing, so any other request would fare no better just now."""


class ServiceBusy(ServiceError):
    def __init__(self, name: str, seconds: float, advice: str = "") -> None:
        super().__init__(f"{name} is limiting requests. Try again in {seconds + 0.5:.0f} seconds. {advice}".strip())
        self.seconds = seconds


class Lane(StrEnum):
    """Who is asking. Each has one request in flight at most, which makes the three that Wikimedia allows."""

    PERSON = "person"
    IMPORT = "import"
    GAZETTEER = "gazetteer"


# Background work leaves some of the allowance for someone who is waiting at a page.
_SHARES = {Lane.PERSON: 1.0, Lane.IMPORT: 0.8, Lane.GAZETTEER: 0.4}


@dataclass(frozen=True, kw_only=True)
class Service:
    name: str
    url: str
    allowance: str  # services with the same one are counted together
    per_minute: int | None
    lane: Lane
    patience_s: float = 0  # a longer wait raises ServiceBusy
    timeout_s: float = 30  # of silence
    wants_contact: bool = False
    refuses_single_files: bool = False  # so a 429 closes nothing: it is the caller's to judge

    @property
    def advice(self) -> str:
        return ADVICE if self.wants_contact and not contact() else ""


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


def get_json(service: Service, params: Mapping[str, str | int | float]) -> tuple[dict[str, Any], Reply]:
    """The body whatever the status, since services explain their refusals there."""
    with line(service.lane):
        reply = get(service, service.url, params)
    try:
        body = load_json(reply.body)
    except ValueError:
        body = None
    if not isinstance(body, dict):
        check_status(service, reply)
        if reply.body.lstrip().startswith(b"{"):
            raise ServiceDown(f"{service.name} broke off its answer.")
        raise ServiceDown(f"{service.name} did not answer in JSON. Is a proxy or a sign-in page in the way?")
    return body, reply


def get(service: Service, url: str, params: Mapping[str, str | int | float] | None = None) -> Reply:
    """Redirects are not followed."""
    require_online(service.name)
    per_minute = service.per_minute and max(1, int(service.per_minute * _SHARES[service.lane]))
    give_up_at = time.monotonic() + service.patience_s
    while True:
        if not (wait_s := take_turn(service.allowance, per_minute)):
            reply = _send(service, url, params)
            too_many = reply.status == 429 and not service.refuses_single_files
            if not too_many and not (reply.status == 503 and "retry-after" in reply.headers):
                return reply
            hold_off(service.allowance, wait_s := retry_after(reply))
        if time.monotonic() + wait_s > give_up_at:
            raise ServiceBusy(service.name, wait_s, service.advice)
        time.sleep(wait_s)


def require_online(name: str) -> None:
    if settings.VISEARCH_OFFLINE:
        raise ServiceError(f"{name} is not contacted, because VISEARCH_OFFLINE is set.")


def check_status(service: Service, reply: Reply) -> None:
    if reply.status >= 500:
        raise ServiceDown(f"{service.name} is failing (HTTP {reply.status}). Try again later.")
    if reply.status != 200:
        advice = service.advice if reply.status == 403 else ""
        raise ServiceError(f"{service.name} refused (HTTP {reply.status}). {advice}".strip())


def retry_after(reply: Reply) -> int:
    seconds = reply.headers.get("retry-after", "").strip()
    return min(max(int(seconds), 1), MAX_WAIT_S) if seconds.isdecimal() else DEFAULT_WAIT_S


def back_off(service: Service, seconds: float) -> NoReturn:
    hold_off(service.allowance, seconds)
    raise ServiceBusy(service.name, seconds, service.advice)


def _send(service: Service, url: str, params: Mapping[str, str | int | float] | None) -> Reply:
    import httpx

    name, timeout = service.name, httpx.Timeout(service.timeout_s, connect=5)
    agent = f"visearch/{settings.VISEARCH_VERSION} ({contact() or 'self-hosted photo locator'})"
    headers = {b"User-Agent": agent.encode()}
    give_up_at = time.monotonic() + MAX_REPLY_S
    try:
        with _client().stream("GET", url, params=params, headers=headers, timeout=timeout) as response:
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise ServiceError(f"{name} sent more than the limit of {MAX_REPLY_BYTES // 10**6} MB.")
                if time.monotonic() > give_up_at:
                    raise ServiceDown(f"{name} took more than {MAX_REPLY_S} seconds to answer.")
            return Reply(response.status_code, response.headers, bytes(body))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = str(error).rstrip(".") or type(error).__name__
        raise ServiceDown(f"{name} cannot be reached ({cause}). Check the connection and try again.") from error


@cache
def _client() -> "httpx.Client":
    import httpx

    return httpx.Client(mounts={"all://127.0.0.1": None})  # no proxy to here
