"""What a view asks of a request before it runs. It says so with `@admit`; `Admission` and `Gateway` see to it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from django.http import HttpRequest
from django.urls import Resolver404, resolve

from search.formats.decode import MAX_BYTES

View = TypeVar("View", bound=Callable[..., Any])

MAX_REQUEST_BYTES = 300_000_000
FORM_OVERHEAD_BYTES = 100_000
MAX_PHOTO_FORM_BYTES = MAX_BYTES + FORM_OVERHEAD_BYTES


@dataclass(frozen=True, kw_only=True)
class Policy:
    max_bytes: int = 3_000_000
    # A "place" in the line of queries bounds how many run. With a "turn", only a few of those run at once.
    needs: Literal["nothing", "place", "turn"] = "turn"
    curators_wait: bool = True
    is_offer: bool = False  # a new album or contribution, of which a visitor may make only so many
    is_upload: bool = False  # the body is kept, so it counts against a visitor's megabytes
    guessed_right: Callable[[int], bool] | None = None  # for a password or a secret link; is given the reply's status
    account_field: str = ""  # names the account whose password is tried
    # False if the headers alone show that the view will refuse, so that the body is not waited for.
    wants_body: Callable[[HttpRequest], bool] | None = None


LIGHT = Policy(needs="nothing")
SEARCH = Policy()
PHOTO_SEARCH = Policy(max_bytes=MAX_PHOTO_FORM_BYTES)
DOWNLOAD = Policy(needs="place")
SECRET_LINK = Policy(needs="nothing", guessed_right=lambda status: status != 403)
_UNDECLARED_CHANGE = Policy(curators_wait=False)


def admit(**by_method: Policy) -> Callable[[View], View]:
    """For a view function, a view class or an action of a view set: `@admit(post=PHOTO_SEARCH)`, or `any=`.

    Where nothing is declared the body must be small, and a visitor who does more than read waits for a turn.
    """

    def declare(view: View) -> View:
        view.admission = by_method  # type: ignore[attr-defined]
        return view

    return declare


def policy_of(request: HttpRequest) -> Policy:
    with suppress(Resolver404):
        request.resolver_match = request.resolver_match or resolve(request.path_info)
    if request.resolver_match is None:
        return LIGHT
    view, method = request.resolver_match.func, "get" if request.method == "HEAD" else str(request.method).lower()
    view_class = getattr(view, "view_class", None) or getattr(view, "cls", None)
    action = getattr(view_class, getattr(view, "actions", {}).get(method, method), None)
    declared = (getattr(on, "admission", {}).get(key) for on in (action, view_class, view) for key in (method, "any"))
    return next(filter(None, declared), LIGHT if method in ("get", "options") else _UNDECLARED_CHANGE)


def declared_bytes(request: HttpRequest) -> int:
    length = str(request.META.get("CONTENT_LENGTH", ""))
    return int(min(float(length), 2**62)) if length.isdecimal() else 0
