"""How much one client may do in a while."""

import time
from dataclasses import dataclass
from ipaddress import IPv6Address, IPv6Network, ip_address

from django.conf import settings
from django.db.models import F
from django.db.models.functions import Greatest
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from search.models import Spending

_KEPT_S = 60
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
