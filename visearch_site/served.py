"""The application as `visearch serve` runs it, in a process of its own."""

import atexit
import ctypes
import multiprocessing
import os
import resource
import threading
import time

import django
from django.db import connection
from django.urls import get_resolver

from visearch_site.home import prepare_home

_WANTED_DESCRIPTORS = 10_240  # the most that macOS allows
_TRIM_EVERY_S = 10


def _descriptors() -> int:
    """Each connection takes one, and the usual limit is lower than the system allows."""
    limit, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _WANTED_DESCRIPTORS if most == resource.RLIM_INFINITY else min(most, _WANTED_DESCRIPTORS)
    if 0 <= limit < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
    return wanted


def _start() -> object:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "visearch_site.settings")
    prepare_home()
    django.setup(set_prefix=False)
    from search.ops.serving.gateway import Gateway
    from search.ops.serving.monitoring import warming_up

    gateway = Gateway(most_arriving=min(_descriptors() // 8, 256))
    get_resolver().check()  # loads the views, here rather than in two threads at once
    warming_up.set()
    threading.Thread(target=_warm_up, args=[warming_up], daemon=True).start()  # pages need not wait for the model
    return gateway


def _warm_up(warming_up: threading.Event) -> None:
    from geo.places.atlas.addresses import settlements
    from search.engine.searching import warm_up

    try:
        warm_up()
        settlements()
    finally:
        warming_up.clear()
        connection.close()


def _return_free_memory() -> None:
    """Unasked, glibc gives back only the end of a heap, and many threads leave gaps all through it."""
    while trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        time.sleep(_TRIM_EVERY_S)
        trim(ctypes.c_size_t(0))


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


# Python's own ending kills any of Granian's threads that is still busy, and Rust then reports a panic.
atexit.register(os._exit, 0)
threading.Thread(target=_die_with_parent, daemon=True).start()
threading.Thread(target=_return_free_memory, daemon=True).start()
application = _start()
