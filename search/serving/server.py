"""Granian, with a background worker beside it."""

import os
import signal
import socket
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from search.jobs.supervisor import keep_working
from search.serving.addresses import Listener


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
    if hasattr(signal, "SIGHUP"):
        # Granian reloads on this signal, and so would outlive a closed terminal.
        on_hangup = (
            signal.SIG_IGN if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else server.signal_handler_interrupt
        )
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
