"""Waiting for requests' bodies. It happens on the event loop, so a slow sender holds no thread."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import IO, Any

from search.common.outages import is_disk_full
from search.ops.serving.allowances import Refusal

Receive = Callable[[], Awaitable[Mapping[str, Any]]]

ROOM_BYTES = 4_000_000_000
PATIENCE_S = 30.0  # the longest silence; a body starts with two thirds of it
SLOWEST_BYTES_PER_S = 100  # so many bytes earn another second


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
