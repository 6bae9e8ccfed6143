"""Pointing a source at the new place of its folder or CSV. Its photos keep their ids, and so every decision."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from django.db.models import TextField, Value
from django.db.models.functions import Cast, Concat, Left, Substr

from search.collection.pictures import look_the_same, picture_of, stored_picture
from search.collection.sources import checked_path, default_name, kind_of, rescan
from search.common.errors import UnreadableInput
from search.formats.decode import decode, read_photo_bytes
from search.formats.files import file_status, printable_path
from search.formats.manifest import read_manifest
from search.models import Job, PhotoFile, Source, changing_collection
from search.models.fields import path_to_text

_MOST_COMPARED = 20


def move_source(source: Source, path: Path) -> Job:
    """Gives the rescan that follows. Raises UnreadableInput, and changes nothing, if its photos are not there."""
    if (old := source.path) is None:
        raise UnreadableInput(f"“{source.name}” is kept in visearch's own data folder, and moves with that.")
    path = checked_path(path)
    is_csv = source.kind == Source.Kind.MANIFEST
    if kind_of(path) != (Source.Kind.MANIFEST if is_csv else Source.Kind.FOLDER):
        raise UnreadableInput(f"{printable_path(path)} is not a {'catalogue' if is_csv else 'folder'}.")
    # The wrong place would drop all of the source's photos, and might publish others.
    if source.files.exists() and not _any_is_same(_expected_files(source, old, path)):
        raise UnreadableInput(
            f"None of the photos of “{source.name}” is in its place under {printable_path(path)}. "
            "If they have been rearranged too, add that as a new source before you remove this one: your work follows."
        )
    with changing_collection():
        rivals = Source.objects.filter(kind=source.kind, path=path).exclude(pk=source.pk)
        if source.kind != Source.Kind.FILES and (rival := rivals.first()):
            raise UnreadableInput(
                f"{printable_path(path)} is source {rival.pk} already. Remove either: photos that both hold stay."
            )
        source.refresh_from_db()
        source.jobs.unfinished().delete()  # they would look in the old place
        if not is_csv:  # a CSV says itself where its photos are, and the rescan knows them again
            _rewrite_paths(source, source.path or old, path)
        if source.name == default_name(source.kind, old):
            source.name = default_name(source.kind, path)
        source.path, source.scanned_at = path, None
        source.save(update_fields=["name", "path", "scanned_at"])
        return rescan(source)


def _expected_files(source: Source, old: Path, new: Path) -> Iterable[tuple[PhotoFile, Path]]:
    files = source.files.only("path", "size", "pixels_digest")
    if source.kind == Source.Kind.MANIFEST:
        listed = {row.path.name: row.path for row in read_manifest(new, source.encoding, source.layout).rows}
        return ((file, listed[file.path.name]) for file in files if file.path.name in listed)
    return ((file, new / file.path.relative_to(old)) for file in files if file.path.is_relative_to(old))


def _any_is_same(expected: Iterable[tuple[PhotoFile, Path]]) -> bool:
    compared = 0
    for file, path in expected:
        with suppress(UnreadableInput):
            if file_status(path).st_size == file.size:
                return True
            if (compared := compared + 1) <= _MOST_COMPARED:
                picture = picture_of(decode(read_photo_bytes(path)))
                if look_the_same(picture, stored_picture(file.pixels_digest)):
                    return True
    return False


def _rewrite_paths(source: Source, old: Path, new: Path) -> None:
    """By way of a mark that no stored path holds, or a folder moved into itself could give two rows one path."""
    before, after = (os.path.join(path_to_text(folder), "") for folder in (old, new))
    text = Cast("path", TextField())
    for start, replacement in ((before, "?"), ("?", after)):
        files = source.files.alias(start=Left(text, len(start))).filter(start=start)
        files.update(path=Concat(Value(replacement), Substr(text, len(start) + 1), output_field=TextField()))
