"""One process of the worker, as `search.jobs.supervisor` starts it."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable

import django


def _stop_with_supervisor(hand_back: Callable[[], None]) -> None:
    """Standard input closes however that ends. A task need not finish: all that it has done is in the database."""
    os.read(sys.stdin.fileno(), 1)
    try:
        hand_back()
    finally:
        os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # some terminals would stop it for logging from the background
    gc.disable()  # the libraries are here to stay, so searching them for garbage is wasted, now and later
    django.setup()
    from search.jobs.claims import hand_back

    threading.Thread(target=_stop_with_supervisor, args=[hand_back], daemon=True).start()
    from search.jobs.tasks import run_worker

    gc.freeze()
    gc.enable()
    run_worker(polling_s=float(sys.argv[1]))
