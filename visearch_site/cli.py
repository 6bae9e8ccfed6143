"""The `visearch` program, which is also `python manage.py`."""

import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import ManagementUtility, get_commands, load_command_class

from search.outages import DISK_FULL, is_disk_full, is_outage
from visearch_site import __version__
from visearch_site.home import prepare_home

_OWN_APPS = ("search", "geo", "frontend")
_WITHOUT_HOME = {"evaluate"}
_WITHOUT_MIGRATING = ("migrate", "makemigrations", "showmigrations", "squashmigrations", "sqlmigrate", "restore")


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "visearch_site.settings"
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")  # the matrices are small, so more threads would only spin
    try:
        _run(sys.argv[1:])
    except ImproperlyConfigured as error:
        sys.exit(f"visearch: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except Exception as error:
        if not is_outage(error):
            raise
        sys.exit(f"visearch: {DISK_FULL if is_disk_full(error) else 'The database cannot be reached.'} ({error})")


def _run(arguments: list[str]) -> None:
    if arguments in ([], ["--help"], ["-h"], ["help"]):
        print(_overview())
    elif arguments in (["--version"], ["version"]):
        print(__version__)
    else:
        django.setup()
        if arguments[0] in get_commands().keys() - _WITHOUT_HOME and not {"--help", "-h"} & set(arguments):
            prepare_home(migrate=arguments[0] not in _WITHOUT_MIGRATING)
        ManagementUtility(["visearch", *arguments]).execute()


def _overview() -> str:
    django.setup()
    own = {name: app for name, app in sorted(get_commands().items()) if app in _OWN_APPS}
    lines = [
        f"  {name:<16}{load_command_class(app, name).help.partition('. ')[0].rstrip('.')}" for name, app in own.items()
    ]
    return "\n".join(
        [
            "usage: visearch COMMAND [options]\n",
            "Finds where a photo was taken, from a collection of photos whose places are known.\n",
            *lines,
            "\nRun `visearch COMMAND --help` for a command's options.",
        ]
    )
