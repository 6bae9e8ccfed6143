"""Starting Django inside somebody else's program, whose logging, time zone and umask stay its own."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from search.common.errors import UnreadableInput
from visearch_site.home import PRIVATE_UMASK, home_folder, prepare_home


@contextmanager
def writing_privately() -> Iterator[None]:
    before = os.umask(PRIVATE_UMASK)
    try:
        yield
    finally:
        os.umask(before)


@writing_privately()
def start(folder: Path | None) -> Path:
    """Gives the data folder. Django has one set of settings, so a process has one folder."""
    home = home_folder() if folder is None else folder.expanduser().resolve()
    if settings.configured and (taken := getattr(settings, "VISEARCH_HOME", "another Django project")) != home:
        raise RuntimeError(f"This process is already using {taken}. Open {home} in a process of its own.")
    kept = {name: os.environ.get(name) for name in ("TZ", "VISEARCH_HOME")}
    os.environ["VISEARCH_HOME"] = str(home)
    os.environ["DJANGO_SETTINGS_MODULE"] = "visearch_site.settings"  # workers inherit it
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"  # a notebook's cells run inside an event loop
    try:
        prepare_home(own_logging=False)
    except ImproperlyConfigured as error:
        raise UnreadableInput(str(error)) from error
    finally:
        for name, value in kept.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        time.tzset()
    return home
