"""The line in which one web process's queries wait, so that its memory and its delays are bounded."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from weakref import WeakValueDictionary

from search.serving.allowances import Refusal
from search.timing import stage

RETRY_S = 2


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
