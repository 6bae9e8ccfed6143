"""A real server, used as a browser or a script would use it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx
from django.contrib.auth.models import User
from django.test import Client

from benchmarks.everything.bench import Bench, Floor
from benchmarks.everything.inputs import SMALL
from benchmarks.processes import Metered, serving
from geo.review.decisions import latest_decision
from search.models import Job

SHORTEST_MS = 600  # another process's CPU time comes in steps of 10 ms


@dataclass
class Site:
    bench: Bench
    server: Metered
    client: httpx.Client

    def ask(self, method: str, address: str, *, curator: bool = False, **options: Any) -> httpx.Response:
        """An address that starts with a slash is a page's, and any other is the API's."""
        headers = {"X-CSRFToken": self.client.cookies.get("csrftoken") or "", **options.pop("headers", {})}
        headers |= {"Authorization": f"Bearer {self.bench.token}"} if curator else {}
        reply = self.client.request(method, self.client.base_url.join(address), headers=headers, **options)
        return reply if reply.is_redirect else reply.raise_for_status()

    def send(self, address: str, photo: Path, **options: Any) -> Any:
        return self.ask("POST", address, files={"photo": (photo.name, photo.read_bytes())}, **options).json()

    def once_ms(self, action: Callable[[], object]) -> float:
        """The server's CPU time, including the background work that the action sets going."""
        began = self.server.cpu_ms()
        action()
        self.settle()
        return self.server.cpu_ms() - began

    def mean_ms(self, action: Callable[[], object]) -> float:
        """The server's CPU time, after a first time that is not counted."""
        action()
        began, times = self.server.cpu_ms(), 0
        while (spent := self.server.cpu_ms() - began) < SHORTEST_MS:
            action()
            times += 1
        return spent / times

    def each_ms(self, action: Callable[[Path], object], files: list[Path]) -> float:
        return self.mean_ms(lambda: [action(file) for file in files]) / len(files)

    def locate_ms(self, files: list[Path]) -> float:
        return self.each_ms(lambda file: self.send("locate/", file), files)

    def result_ms(self, files: list[Path], **options: Any) -> float:
        """Asking on the Locate page, and loading the result."""
        return self.each_ms(lambda file: self.ask("GET", self.send("/", file, **options)["url"]), files)

    def get_ms(self, *addresses: str, **options: Any) -> float:
        return self.mean_ms(lambda: [self.ask("GET", address, **options) for address in addresses])

    def decide(self, address: str, **fields: object) -> None:
        self.ask("POST", f"review/{address}/", curator=True, json={"seen": latest_decision(), **fields})

    def decide_and_undo(self, address: str, **fields: object) -> None:
        self.decide(address, **fields)
        self.decide(f"decisions/{latest_decision()}/undo")

    def sign_in(self) -> None:
        """The curators' pages take a session, and no token."""
        browser = Client()
        browser.force_login(User.objects.get())
        for name, cookie in browser.cookies.items():
            self.client.cookies.set(name, cookie.value)

    @cached_property
    def query(self) -> Floor:
        return Floor("a 640 px query", lambda: self.locate_ms(self.bench.inputs.scenes(SMALL)))

    def settle(self) -> None:
        while Job.objects.unfinished().exists():
            self.server.cpu_ms()  # so that a process that ends meanwhile is counted
            time.sleep(0.1)
        if failed := Job.objects.filter(state=Job.State.FAILED).first():
            cause = failed.error
            failed.delete()
            raise RuntimeError(cause)


@contextmanager
def running_site(bench: Bench, **variables: str) -> Iterator[Site]:
    """Idle, with its first refresh behind it."""
    with serving(**variables) as (server, client):
        site = Site(bench, server, client)
        site.ask("GET", "/")  # for the cookie that forms need
        if variables.get("VISEARCH_WORKERS") != "0":
            site.settle()
        yield site
