"""Files that no row accounts for, as a crash leaves them. Only names that visearch itself gives out are considered."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import transaction

from search.jobs.kinds import listed
from search.models import BinnedPhoto, Photo, Revision, Source

DRAFT_LIFE_S = 3600
_DRAFT = re.compile(r"\.[0-9a-f]{16}\.part")
_PREVIEW = re.compile(r"([0-9]+)\.jpg")


def find_orphans() -> list[Path]:
    with transaction.atomic():
        return _orphans()


def sweep_orphans() -> int:
    with transaction.atomic():
        orphans = _orphans()
        for path in orphans:
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
    return len(orphans)


def _orphans() -> list[Path]:
    # Files are written in the transaction that adds their rows, and that holds the turn.
    Revision.take_turn()
    return [path for finder in listed("ORPHAN_FINDERS") for path in finder()]


def orphaned_previews() -> Iterator[Path]:
    """With their thumbnails, and drafts of either."""
    known = {pk for model in (Photo, BinnedPhoto) for pk in model.objects.values_list("pk", flat=True)}
    for kind in ("previews", "thumbnails"):
        for folder in Path(settings.VISEARCH_HOME, kind).glob("*/"):
            for name in os.listdir(folder):
                if int(match[1]) not in known if (match := _PREVIEW.fullmatch(name)) else is_old_draft(folder / name):
                    yield folder / name


def orphaned_source_files() -> Iterator[Path]:
    folders = list(Path(settings.VISEARCH_HOME, "sources").glob("*/"))
    known = set(map(str, Source.objects.values_list("pk", flat=True)))
    for folder in folders:
        if folder.name in known:
            yield from filter(is_old_draft, folder.rglob(".*.part"))
        elif folder.name.isdecimal():
            yield folder


def is_old_draft(path: Path) -> bool:
    with suppress(FileNotFoundError):
        return bool(_DRAFT.fullmatch(path.name)) and time.time() - path.stat().st_mtime > DRAFT_LIFE_S
    return False
