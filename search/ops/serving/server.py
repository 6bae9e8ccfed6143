"""Granian, with a background worker beside it: where it listens, and the addresses by which it can be reached."""

import os
import signal
import socket
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.resources import files
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
from django.conf import settings
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from search.jobs.supervisor import keep_working

Address = IPv4Address | IPv6Address
_VIRTUAL_INTERFACES = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "tun", "utun", "tailscale", "wg")


class Tls(NamedTuple):
    certificate: Path
    key: Path


@dataclass(frozen=True)
class Listener:
    host: str  # as the user gave it
    address: Address
    port: int
    tls: Tls | None = None

    @property
    def own_address(self) -> Address:
        """The address for a browser on this machine."""
        if not self.address.is_unspecified:
            return self.address
        return ip_address("127.0.0.1" if self.address.version == 4 else "::1")

    @property
    def network_addresses(self) -> list[Address]:
        """The addresses for other devices, the likeliest first."""
        if not self.address.is_unspecified:
            return [] if self.address.is_loopback else [self.address]
        interfaces = sorted(psutil.net_if_addrs().items(), key=lambda item: item[0].startswith(_VIRTUAL_INTERFACES))
        families = {socket.AF_INET, _family(self.address)}
        found = [
            ip_address(entry.address) for _, entries in interfaces for entry in entries if entry.family in families
        ]
        return [address for address in found if not (address.is_loopback or address.is_link_local)]

    @property
    def host_names(self) -> list[str]:
        """For ALLOWED_HOSTS. Naming them keeps a web page elsewhere from reaching the server by DNS rebinding."""
        names = [self.host, *map(_in_url, [self.address, *self.network_addresses])]
        machine = socket.gethostname()
        return names if self.address.is_loopback else [*names, machine, f"{machine.partition('.')[0]}.local"]

    def url(self, address: Address) -> str:
        return f"{'https' if self.tls else 'http'}://{_in_url(address)}:{self.port}/"


def check_tls(certificate: Path, key: Path) -> Tls:
    """Raises OSError unless they are PEM files that belong together, and the key needs no password."""
    ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    return Tls(certificate.absolute(), key.absolute())


def check_listener(host: str, port: int, tls: Tls | None = None) -> Listener:
    """Raises OSError if the address cannot be used. Port 0 picks a free one."""
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    address = min((ip_address(entry[4][0]) for entry in found), key=lambda address: address.version)
    # The server itself would silently share a port with another copy of it.
    with socket.create_server((str(address), port), family=_family(address)) as trial:
        return Listener(host, address, trial.getsockname()[1], tls)


def _family(address: Address) -> socket.AddressFamily:
    return socket.AF_INET if address.version == 4 else socket.AF_INET6


def _in_url(address: Address) -> str:
    return str(address) if address.version == 4 else f"[{address}]"


def serve(listener: Listener, on_ready: Callable[[], None]) -> None:
    """Returns when told to stop by a signal. Raises WorkerError if the worker cannot be kept running."""
    os.environ["VISEARCH_ALLOWED_HOSTS"] = ",".join([*settings.ALLOWED_HOSTS, *listener.host_names])
    if listener.tls:
        os.environ["VISEARCH_SECURE_COOKIES"] = "1"
    certificate, key = listener.tls or (None, None)
    site = Path(str(files("visearch_site")))  # given bare names, Granian imports from the folder that it is started in
    server = Granian(
        f"{site / 'served.py'}:application",
        address=str(listener.address),
        port=listener.port,
        ssl_cert=certificate,
        ssl_key=key,
        interface=Interfaces.ASGINL,
        workers=settings.VISEARCH_WEB_PROCESSES,
        websockets=False,
        log_level=LogLevels.error,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        working_dir=site.parent,
    )
    stop = threading.Event()
    # Granian reloads on this signal, and so would outlive a closed terminal.
    on_hangup = signal.SIG_IGN if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else server.signal_handler_interrupt
    server.on_startup(lambda: signal.signal(signal.SIGHUP, on_hangup))
    with TemporaryDirectory(prefix="visearch-metrics-") as metrics, ThreadPoolExecutor() as threads:
        if settings.VISEARCH_METRICS_TOKEN:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics
        working = threads.submit(keep_working, stop)
        working.add_done_callback(server.signal_handler_interrupt)
        threading.Thread(target=_announce, args=(listener, stop, on_ready), daemon=True).start()
        try:
            server.serve()
        finally:
            stop.set()
        working.result()


def _announce(listener: Listener, stop: threading.Event, on_ready: Callable[[], None]) -> None:
    while not stop.wait(0.05):
        try:
            socket.create_connection((str(listener.own_address), listener.port), timeout=1).close()
        except OSError:
            continue
        on_ready()
        return
