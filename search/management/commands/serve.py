from argparse import ArgumentParser
from io import StringIO
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from search.formats.files import printable_path
from search.management.base import VisearchCommand
from search.ops.accounts import setup_token
from search.ops.serving.server import Listener, Tls, check_listener, check_tls


class Command(VisearchCommand):
    help = "Run the web site and its background worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets phones on your network in")
        parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 picks a free one")
        parser.add_argument("--certificate", type=Path, metavar="FILE", help="serve HTTPS with this PEM certificate")
        parser.add_argument("--key", type=Path, metavar="FILE", help="the certificate's private key")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        from search.ops.serving.server import serve

        try:
            listener = check_listener(host, port, _tls(options["certificate"], options["key"]))
        except (OSError, OverflowError, UnicodeError) as error:
            raise CommandError(
                f"Cannot listen on {host}, port {port}: {error}. Try another --port or --host."
            ) from error
        text = greeting(listener)
        serve(listener, on_ready=lambda: print(text, flush=True))


def _tls(certificate: Path | None, key: Path | None) -> Tls | None:
    if not certificate and not key:
        return None
    if not certificate or not key:
        raise CommandError("HTTPS needs both --certificate and --key.", returncode=2)
    try:
        return check_tls(certificate, key)
    except OSError as error:
        raise CommandError(
            f"Cannot use {printable_path(certificate)} and {printable_path(key)}: {error.strerror}. "
            "They must be a PEM certificate and its own key, with no password."
        ) from error


def greeting(listener: Listener) -> str:
    url = listener.url(listener.own_address)
    lines = [f"visearch is at {url}", f"Its data is in {printable_path(settings.VISEARCH_HOME)}"]
    if settings.VISEARCH_HTTPS_PROXY:
        names = settings.VISEARCH_ALLOWED_HOSTS or ["localhost"]
        url = f"https://{names[0].lstrip('.')}/"
        lines += [f"Visitors reach it through the proxy, at {url}"]
    elif others := [listener.url(address) for address in listener.network_addresses]:
        lines += ["", f"On a phone on the same network, open {' or '.join(others)}", _qr_code(others[0])]
    if token := setup_token():
        lines += ["", "Create the curator's account with this one-time link:", f"  {url}setup/{token}/"]
    return "\n".join([*lines, "", "Press Ctrl-C to stop."])


def _qr_code(url: str) -> str:
    import segno

    drawn = StringIO()
    segno.make_qr(url).terminal(drawn, compact=True, border=2)
    return drawn.getvalue().rstrip("\n")
