"""The `visearch` program, which is also `python manage.py`."""

import atexit
import gc
import os
import sys

from visearch_site import __version__

# Written out, since asking the commands would start Django. A test keeps it in step with them.
_OVERVIEW = """\
usage: visearch COMMAND [options]

Finds where a photo was taken, from a collection of photos whose places are known.

  add             Add photos, folders or catalogues to the collection
  backup          Copy the database and the data folder to a new folder
  check           Look for missing, damaged and orphaned files
  commons         Find, count and import a place's photos on Wikimedia Commons
  curators        List the curators, or remove one
  edit            Change a photo's title, date or tags, or undo that
  evaluate        Measure accuracy on photo sets whose answers are known
  export          Write the collection, or a filter of it, to standard output
  find            Find photos by words, years, source, area or a picture
  gazetteer       Load or fetch the place names that landmarks are named by
  locate          Say where photos were taken
  password        Reset a curator's lost password
  reconstruct     Build landmarks in 3D
  refresh         Bring the index, landmarks and previews up to date
  remove          Take photos or whole sources out of the collection
  restore         Restore a backup into a new data folder
  serve           Run the web site and its background worker
  sources         List the collection's sources, or make one public or private
  token           Print a new API token for a curator
  worker          Run background jobs until stopped
  world           Install the model and the atlas that guess a photo from anywhere

Start with `visearch serve`. Run `visearch COMMAND --help` for a command's options."""
_WITHOUT_HOME = {"evaluate"}
_WITHOUT_MIGRATING = ("migrate", "makemigrations", "showmigrations", "squashmigrations", "sqlmigrate", "restore")
_DEFAULTS = {
    # The matrices are small, so more threads would only spin.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # For the processes that this one starts. glibc would keep a query's freed memory for each thread, yet hand a
    # large photo's back to the system, and getting that again costs a third as much as decoding it.
    "MALLOC_ARENA_MAX": "2",
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}


def main() -> None:
    arguments = sys.argv[1:]
    try:
        if arguments in ([], ["--help"], ["-h"], ["help"]):
            print(_OVERVIEW)
        elif arguments in (["--version"], ["version"]):
            print(__version__)
        else:
            _run(arguments)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)


def _run(arguments: list[str]) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "visearch_site.settings"
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    atexit.register(gc.freeze)  # or Python would spend a fifth of a second taking the libraries apart

    import django
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import ManagementUtility, get_commands

    from search.common.outages import DISK_FULL, is_disk_full, is_outage
    from visearch_site.home import prepare_home

    try:
        django.setup()
        os.environ.setdefault("OPENCV_FOR_THREADS_NUM", str(settings.VISEARCH_THREADS))  # or it would take every core
        if arguments[0] in get_commands().keys() - _WITHOUT_HOME and not {"--help", "-h"} & set(arguments):
            prepare_home(migrate=arguments[0] not in _WITHOUT_MIGRATING)
        ManagementUtility(["visearch", *arguments]).execute()
    except ImproperlyConfigured as error:
        sys.exit(f"visearch: {error}")
    except Exception as error:
        if not is_outage(error):
            raise
        sys.exit(f"visearch: {DISK_FULL if is_disk_full(error) else 'The database cannot be reached.'} ({error})")
