"""Adding sources and changing them. The photos themselves are read by a job."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.conf import settings

from search.collection.effective import update_photos
from search.collection.store import SOURCES
from search.common.errors import UnreadableInput
from search.formats.catalogues import CATALOGUE_SUFFIXES
from search.formats.columns import Chosen, checked_choices
from search.formats.encodings import checked_encoding
from search.formats.files import failure, printable_name, printable_path
from search.jobs import enqueue, request_refresh
from search.models import Job, Source, changing_collection, collection_lock
from search.models.fields import path_to_text
from search.models.jobs import IMPORT

SAMPLE_NAME = "Sample town (synthetic)"


def source_folder(source: Source) -> Path:
    """Where the files of an upload, the sample or a download are kept. It is deleted with the source."""
    return SOURCES.path(source.pk)


def add_paths(
    paths: Iterable[Path], *, public: bool, encoding: str | None = None, columns: Chosen | None = None
) -> list[Job]:
    """Queue folders, CSVs and single photos. If any path is bad, raises UnreadableInput and queues nothing.

    A source that is already there is scanned again; `public` can make it public, but never private.
    `columns` says what a catalogue's columns mean, for this scan and later ones.
    """
    checked = list(dict.fromkeys(map(checked_path, paths)))
    loose: dict[Path, list[Path]] = defaultdict(list)
    jobs = []
    with collection_lock():
        for path in checked:
            if (kind := kind_of(path)) == Source.Kind.FILES:
                loose[path.parent].append(path)
            else:
                jobs.append(_add_source(kind, path, public, encoding, columns))
        return jobs + [_add_files(folder, files, public) for folder, files in loose.items()]


def canonical_path(path: Path) -> Path:
    """The one spelling under which a path is stored. A file keeps its own name even if it is a link."""
    path = Path(os.path.expanduser(path))
    return Path(os.path.realpath(path)) if os.path.isdir(path) else Path(os.path.realpath(path.parent), path.name)


def add_sample() -> Job:
    with collection_lock():
        defaults = {"name": SAMPLE_NAME, "public": True}
        return rescan(Source.objects.get_or_create(kind=Source.Kind.SAMPLE, defaults=defaults)[0])


def rescan(source: Source, params: dict[str, Any] | None = None) -> Job:
    if source.kind == Source.Kind.COMMONS:
        raise UnreadableInput("Downloaded photos have no folder to scan. Import the area again instead.")
    if source.kind == Source.Kind.CONTRIBUTED:
        raise UnreadableInput("Contributed photos come through the review queue, and have no folder to scan.")
    return enqueue(IMPORT, title=source.name, source=source, params=params)


def set_public(source: Source, public: bool) -> None:
    with changing_collection():
        source.public = public
        if Source.objects.filter(pk=source.pk).exclude(public=public).update(public=public):
            update_photos(source.files.values_list("photo", flat=True))
            request_refresh()


def set_encoding(source: Source, encoding: str | None) -> None:
    """Remembers a CSV's encoding for every scan. None changes nothing, and "" goes back to guessing."""
    if encoding is not None and source.kind == Source.Kind.MANIFEST:
        source.encoding = checked_encoding(encoding)
        source.save(update_fields=["encoding"])


def checked_path(path: Path) -> Path:
    try:
        (path := canonical_path(path)).stat()
    except (OSError, ValueError) as error:
        known = isinstance(error, FileNotFoundError) and Source.objects.filter(path=path).first()
        advice = f" {moving_advice(known)}" if known else ""
        raise UnreadableInput(f"{printable_path(path)}: {failure(error)}{advice}") from error
    if path == settings.VISEARCH_HOME:
        raise UnreadableInput(f"{printable_path(path)} is visearch's own data folder.")
    return path


def kind_of(path: Path) -> Source.Kind:
    if path.is_dir():
        return Source.Kind.FOLDER
    return Source.Kind.MANIFEST if path.suffix.lower() in CATALOGUE_SUFFIXES else Source.Kind.FILES


def default_name(kind: str, path: Path) -> str:
    name = printable_name(path) or printable_path(path)
    if kind == Source.Kind.MANIFEST:
        return f"{printable_name(path.parent)}/{name}"
    return f"Single files in {name}" if kind == Source.Kind.FILES else name


def moving_advice(source: Source | None = None) -> str:
    """The sentence that ends every message about a missing folder or CSV."""
    command = f"visearch sources --move {source.pk if source else 'ID'} NEW_PATH"
    return f"If the folder or CSV has moved, press “Change location” on the Collection page, or run `{command}`."


def _add_source(kind: str, path: Path, public: bool, encoding: str | None, columns: Chosen | None) -> Job:
    name = default_name(kind, path)
    source, _ = Source.objects.get_or_create(kind=kind, path=path, defaults={"name": name, "public": public})
    if public and not source.public:
        set_public(source, True)
    set_encoding(source, encoding)
    if columns is not None and kind == Source.Kind.MANIFEST:
        source.layout = checked_choices(columns)
        source.save(update_fields=["layout"])
    return rescan(source)


def _add_files(folder: Path, files: list[Path], public: bool) -> Job:
    """Public and private files have a source each, so that publishing one file never publishes its neighbours."""
    wanted = {"kind": Source.Kind.FILES, "path": folder, "public": public}
    name = default_name(Source.Kind.FILES, folder)
    source = Source.objects.filter(**wanted).first() or Source.objects.create(name=name, **wanted)
    # Naming a removed photo outright brings it back.
    named = set(files)
    for removed in source.files.filter(photo=None):
        if removed.path in named:
            removed.delete()
    return rescan(source, {"files": [path_to_text(file) for file in files]})


def is_being_added(*, public_only: bool) -> bool:
    """Whether photos that this audience may search are on their way in."""
    jobs = Job.objects.unfinished()
    return (jobs.filter(source__public=True) if public_only else jobs.filter(source__isnull=False)).exists()
