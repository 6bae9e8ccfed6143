"""Files that no row accounts for, as a crash leaves them. Only names that visearch itself gives out are considered."""

import logging
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from search.collection.removal import REMOVAL
from search.collection.store import SOURCES
from search.common.chunks import id_list
from search.common.storage import is_old_draft
from search.engine.previews import delete_previews, preview_path
from search.jobs import count
from search.jobs.kinds import listed
from search.models import BinnedPhoto, Job, Photo, Source, collection_lock

logger = logging.getLogger(__name__)

SET_ASIDE = "set-aside"
_PREVIEW_FOLDERS = ("previews", "thumbnails")
_PREVIEW = re.compile(r"([1-9][0-9]*)\.jpg")


@collection_lock()  # files are written under it, in the transaction that adds their rows
def find_orphans() -> list[Path]:
    return [path for finder in listed("ORPHAN_FINDERS") for path in finder()]


def sweep_orphans(job: Job) -> None:
    """Only what is surely derived is deleted. The rest may be someone's only copy, if the database is an old one."""
    home = settings.VISEARCH_HOME
    aside = home / SET_ASIDE / f"{timezone.now():%Y-%m-%d-%H%M%S}-{job.pk}"
    with collection_lock():
        for path in find_orphans():
            name = path.relative_to(home)
            if is_old_draft(path) or name.parts[0] in _PREVIEW_FOLDERS:
                path.unlink(missing_ok=True)
                count(job, "orphaned files deleted")
                continue
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):  # its owner was just deleting it
                shutil.move(path, aside / name)
                count(job, f"unknown files or folders moved to {SET_ASIDE}/ in the data folder")
                logger.warning("The database knows nothing of %s, so it was moved to %s.", name, aside)


def sweep_previews_of(photo_ids: set[int]) -> None:
    """Of those that have gone, in case their removal was cut short. An id is never used twice, so it needs no lock."""
    ids = id_list(photo_ids)
    kept = Photo.objects.filter(pk__in=ids).values_list("pk").union(BinnedPhoto.objects.filter(pk__in=ids).values("pk"))
    delete_previews(photo_ids.difference(pk for (pk,) in kept))


def orphaned_previews() -> Iterator[Path]:
    """Previews and thumbnails of photos that have gone, and old drafts of either."""
    known = {pk for model in (Photo, BinnedPhoto) for pk in model.objects.values_list("pk", flat=True)}
    for kind in _PREVIEW_FOLDERS:
        for folder in Path(settings.VISEARCH_HOME, kind).glob("*/"):
            for name in os.listdir(folder):
                if not (match := _PREVIEW.fullmatch(name)):
                    yield from filter(is_old_draft, [folder / name])
                elif (pk := int(match[1])) not in known and folder.name == preview_path(pk).parent.name:
                    yield folder / name


def orphaned_source_files() -> Iterator[Path]:
    folders = list(SOURCES.path().glob("*/"))
    places = dict(Source.objects.values_list("pk", "path"))
    known = {str(pk) for pk, place in places.items() if place is None}  # the others keep no files here
    known |= {str(job.params["id"]) for job in Job.objects.filter(kind=REMOVAL).unfinished()}
    for folder in folders:
        if folder.name in known:
            yield from filter(is_old_draft, folder.rglob(".*.part"))
        elif folder.name.isdecimal() and not any(place and place.is_relative_to(folder) for place in places.values()):
            yield folder
