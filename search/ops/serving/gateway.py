"""The ASGI application: it waits for the network on the event loop, and lends Django a thread only to work.

So a slow sender holds no thread. Django's own ASGI handler reads a body of any size for any time, and starts a thread
for every request.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from weakref import WeakValueDictionary

from django.conf import settings
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.core.handlers.base import BaseHandler
from django.core.signals import request_started
from django.db import DatabaseError, close_old_connections
from django.http import FileResponse, HttpRequest

from search.common.outages import is_disk_full
from search.ops.serving.admission import Refusal, client_address, error_reply, is_made_as_sent
from search.web.policies import FORM_OVERHEAD_BYTES, declared_bytes, policy_of

Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]
Run = Callable[..., Awaitable[Any]]  # calls a function in a thread

ROOM_BYTES = 4_000_000_000  # for all the bodies that are arriving
PATIENCE_S = 30.0  # the longest silence; a body starts with two thirds of it
SLOWEST_BYTES_PER_S = 100  # so many bytes earn another second

PAGE_THREADS = 8  # left for pages and refusals when every place in the line of queries is taken
UNREAD_S = 120.0  # a download that nobody reads for so long is ended
_IN_MEMORY_BYTES = 2**18


@dataclass(eq=False)
class _Arrival:
    client: str
    timeout: asyncio.Timeout
    weight_bytes: int


class Arrivals:
    """When there is no room, whoever holds most loses the body that is nearest to timing out."""

    def __init__(self, *, most: int) -> None:
        self._least_bytes = ROOM_BYTES // most  # so that their number is bounded too
        self._arriving: set[_Arrival] = set()

    async def receive(self, receive: Receive, body: IO[bytes], *, client: str, max_bytes: int) -> None:
        """Writes the whole body, or stops just past `max_bytes`. Raises Refusal if it does not arrive."""
        arrival = _Arrival(client, asyncio.timeout(PATIENCE_S * 2 / 3), self._least_bytes)
        try:
            async with arrival.timeout:
                self._arriving.add(arrival)
                self._make_room()
                while (message := await receive())["type"] == "http.request":
                    size = body.write(message.get("body", b""))
                    if not message.get("more_body") or body.tell() > max_bytes:
                        body.flush()
                        return
                    self._credit(arrival, size, body.tell())
            raise TimeoutError  # the sender has gone
        except TimeoutError:
            if arrival in self._arriving:
                raise Refusal("The upload stopped arriving.", wait_s=1, status=408) from None
            raise Refusal("Too many uploads are arriving at once.", wait_s=10, status=503) from None
        except OSError as error:
            cause = "The server's disk is full." if is_disk_full(error) else "The server cannot store the upload."
            raise Refusal(cause, wait_s=60, status=503) from error
        finally:
            self._arriving.discard(arrival)

    def _credit(self, arrival: _Arrival, more_bytes: int, total_bytes: int) -> None:
        if arrival in self._arriving:
            earned = (arrival.timeout.when() or 0) + more_bytes / SLOWEST_BYTES_PER_S
            arrival.timeout.reschedule(min(earned, asyncio.get_running_loop().time() + PATIENCE_S))
        if total_bytes > arrival.weight_bytes:
            arrival.weight_bytes += self._least_bytes
            self._make_room()

    def _make_room(self) -> None:
        while sum(each.weight_bytes for each in self._arriving) > ROOM_BYTES:
            held: Counter[str] = Counter()
            for each in self._arriving:
                held[each.client] += each.weight_bytes
            loser = min(self._arriving, key=lambda each: (-held[each.client], each.timeout.when()))
            self._arriving.remove(loser)
            if not loser.timeout.expired():
                loser.timeout.reschedule(0)


class Gateway:
    def __init__(self, *, most_arriving: int) -> None:
        self._django = BaseHandler()
        self._django.load_middleware()
        self._arrivals = Arrivals(most=most_arriving)
        self._shares: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        # One by one, since a reply that reads the database as it is sent must stay in its thread.
        self._threads: asyncio.LifoQueue[ThreadPoolExecutor] = asyncio.LifoQueue()
        for _ in range(settings.VISEARCH_QUEUE + PAGE_THREADS):
            self._threads.put_nowait(ThreadPoolExecutor(1))

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        with SpooledTemporaryFile(_IN_MEMORY_BYTES) as body:
            request = _request(scope, body)
            client = client_address(request)
            try:
                await self._receive(request, client, receive, body)
            except Refusal as refusal:
                headers = {"Retry-After": f"{refusal.wait_s:.0f}", "Connection": "close"}
                return await _send(error_reply(f"{refusal} Please try again.", refusal.status, headers=headers), send)
            async with self._thread(client) as run:
                response = await run(self._respond, request)
                if is_made_as_sent(response):
                    return await _send(response, send, run)
        return await _send(response, send)

    async def _receive(self, request: HttpRequest, client: str, receive: Receive, body: IO[bytes]) -> None:
        """A body that is sure to be refused is left unread, and Django says why."""
        policy, length = policy_of(request), declared_bytes(request)
        if length > policy.max_bytes or (request.method in ("GET", "HEAD") and not length):
            return
        if policy.wants_body and length > FORM_OVERHEAD_BYTES:
            async with self._thread(client) as run:
                if not await run(_ask, policy.wants_body, request):
                    return
        await self._arrivals.receive(receive, body, client=client, max_bytes=policy.max_bytes)
        if body.tell() < length:
            raise Refusal("The upload was cut off.", wait_s=1, status=400)
        request.META["CONTENT_LENGTH"] = str(body.tell())  # a chunked body declares none
        body.seek(0)

    @asynccontextmanager
    async def _thread(self, client: str) -> AsyncIterator[Run]:
        """Lends a thread. One client never has them all."""
        async with self._shares.setdefault(client, asyncio.Semaphore(settings.VISEARCH_QUEUE // 2 + PAGE_THREADS)):
            thread = await self._threads.get()
            try:
                yield partial(asyncio.get_running_loop().run_in_executor, thread)
            finally:
                self._threads.put_nowait(thread)

    def _respond(self, request: HttpRequest) -> Any:
        request_started.send(sender=type(self))
        response = self._django.get_response(request)
        if isinstance(response, FileResponse):
            close_old_connections()  # the file is read and closed in another thread
        elif not response.streaming:
            response.close()
        return response


def _request(scope: dict[str, Any], body: IO[bytes]) -> HttpRequest:
    request = ASGIRequest(scope | {"query_string": scope["query_string"].decode(errors="replace").encode()}, body)
    # HTTP/2 sends each cookie as a header of its own, and Django would join those with commas.
    request.META["HTTP_COOKIE"] = b"; ".join(v for name, v in scope["headers"] if name == b"cookie").decode("latin-1")
    return request


def _ask(wants_body: Callable[[HttpRequest], bool], request: HttpRequest) -> bool:
    try:
        return wants_body(request)
    except DatabaseError:
        return True  # Django will report it
    finally:
        close_old_connections()


async def _send(response: Any, send: Send, run: Run = asyncio.to_thread) -> None:
    cookies = [("Set-Cookie", cookie.OutputString()) for cookie in response.cookies.values()]
    headers = [(name.encode(), value.encode("latin-1")) for name, value in [*response.items(), *cookies]]
    try:
        await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
        if response.streaming:
            await _stream(iter(response), send, run)
        else:
            await send({"type": "http.response.body", "body": response.content})
    finally:
        if response.streaming:
            await run(response.close)


async def _stream(chunks: Iterator[bytes], send: Send, run: Run) -> None:
    with suppress(TimeoutError):
        while data := await run(_gather, chunks):
            for piece, _ in ASGIHandler.chunk_bytes(data):
                async with asyncio.timeout(UNREAD_S):
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
        await send({"type": "http.response.body"})


def _gather(chunks: Iterator[bytes]) -> bytes:
    """Tables come a line at a time, which is too little for each trip to a thread."""
    data = bytearray()
    while len(data) < _IN_MEMORY_BYTES and (chunk := next(chunks, None)) is not None:
        data += chunk
    return bytes(data)
