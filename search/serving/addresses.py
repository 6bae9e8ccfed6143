"""Where the server listens, and the addresses by which it can be reached."""

import socket
import ssl
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import NamedTuple

import psutil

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
        """For a browser on this machine."""
        if not self.address.is_unspecified:
            return self.address
        return ip_address("127.0.0.1" if self.address.version == 4 else "::1")

    @property
    def network_addresses(self) -> list[Address]:
        """For other devices, the likeliest first."""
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
