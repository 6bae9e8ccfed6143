"""Keeps Schemathesis inside the temporary folder, and gets some of its requests past the first check."""

import atexit
import os
import random
from collections import Counter
from pathlib import Path
from typing import Any

import schemathesis

TOWN, TOKEN = Path(os.environ["FUZZ_TOWN"]), os.environ["FUZZ_TOKEN"]
ALBUM, ALBUM_KEY = os.environ["FUZZ_ALBUM"].split()
PHOTO = (TOWN / "queries" / "query-1.jpg").read_bytes()
KEPT = {"/api/v1/sources/{id}/", "/api/v1/tokens/{id}/"}  # number 1 of each is what the other requests need

chance = random.Random(0)
statuses: Counter[int] = Counter()
atexit.register(lambda: print(f"Replies by status: {dict(sorted(statuses.items()))}"))


@schemathesis.check
def no_fault(context: Any, response: Any, case: Any) -> None:
    """A 503 is how the API says that it, or a service behind it, is busy."""
    statuses[response.status_code] += 1
    if response.status_code >= 500 and response.status_code != 503:
        raise AssertionError(f"The server answered {response.status_code}.")


@schemathesis.hook
def before_call(context: Any, case: Any, kwargs: dict[str, Any]) -> None:
    route, parameters, deleting = case.operation.path, case.path_parameters or {}, case.method.upper() == "DELETE"
    # A new address each time, so that throttling hides nothing.
    headers = {"X-Forwarded-For": f"2001:db8:{chance.getrandbits(16):x}::1"}
    if TOKEN:
        headers["Authorization"] = f"Bearer {TOKEN}"
    if "/albums/{id}/" in route:
        if not (deleting and route.endswith("/albums/{id}/")):
            parameters["id"], headers["X-Album-Key"] = ALBUM, ALBUM_KEY
    elif isinstance(parameters.get("id"), int):
        if deleting and route in KEPT:
            parameters["id"] += parameters["id"] == 1
        elif chance.random() < 0.7:
            parameters["id"] = chance.randint(1, 6)
    if case.headers is None:
        case.headers = {}
    case.headers.update(headers)
    _confine(case)
    if isinstance(case.body, dict) and chance.random() < 0.5:
        for field, real in (("photo", PHOTO), ("files", [PHOTO])):
            if field in case.body:
                case.body[field] = real


def _confine(case: Any) -> None:
    """Whatever path is made up, the server is sent one name inside the town's folder."""
    if case.operation.path == "/api/v1/sources/" and case.method.upper() == "POST" and not isinstance(case.body, dict):
        case.body, case.media_type = {}, "application/json"
    if isinstance(case.body, dict) and "path" in case.body:
        made_up = "x" + str(case.body["path"]).replace("/", "")
        case.body["path"] = str(TOWN / chance.choice(["queries", "queries.csv", made_up, made_up]))
