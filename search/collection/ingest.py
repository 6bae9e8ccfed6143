"""Reading one file into the collection: telling which photo it is, or is a copy of, and saving it."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from django.db.models import BooleanField, ExpressionWrapper, Q
from xxhash import xxh3_128_hexdigest

from search.collection.changes import file_stamp, notes_digest
from search.collection.effective import effective_values, name_rank, update_photos
from search.collection.pictures import (
    copies_of,
    look_the_same,
    picture_of,
    remember_removal,
    save_sketches,
    stored_picture,
)
from search.collection.removal import drop_files
from search.engine.describing import describe, save_description
from search.engine.previews import encode_preview, save_preview, stored_thumbnail_path
from search.engine.weights import current_quality
from search.formats.decode import Decoded, decode, read_photo_bytes
from search.formats.files import file_status
from search.formats.metadata import Metadata
from search.formats.sidecars import read_sidecars
from search.models import BinnedPhoto, Photo, PhotoFile, Picture, Revision, Source, changing_collection
from search.models.photos import photo_copied
from search.vision.features.description import Description

_COPIES_CHECKED = 8  # so that a thousand copies of one file cost no more each than a few


class Original(NamedTuple):
    photo_id: int
    corrections: dict[str, Any]


class Recognition(NamedTuple):
    outcome: str
    earlier: PhotoFile | None = None  # the row that shows which photo this is
    original: Original | None = None  # the photo whose decisions a new one takes over


def ingest_file(source: Source, path: Path, metadata: Metadata | None = None) -> str:
    """Import one file now, with `metadata` over its own. Gives the outcome; raises UnreadableInput."""
    incoming = IncomingFile(source, path, (), metadata)
    outcome, _ = incoming.save()
    if incoming.displaced:
        drop_files(PhotoFile.objects.filter(pk=incoming.displaced.pk, photo__isnull=False))
    return outcome


class IncomingFile:
    """Does the slow work when made, outside any transaction, and only as much of it as this file needs."""

    def __init__(
        self, source: Source, path: Path, sidecars: Sequence[Path], row: Metadata | None, *, wanted: bool = False
    ) -> None:
        """A file that is `wanted` was asked for by itself, which brings a removed picture back."""
        self._wanted = wanted
        self.warnings: list[str] = []
        self.displaced: PhotoFile | None = None  # the picture that used to be at this path
        status = file_status(path)  # before reading, so that a change made meanwhile shows on the next scan
        self._file = PhotoFile(source=source, path=path, size=status.st_size, mtime_ns=status.st_mtime_ns)
        self._file.notes_digest = notes_digest(sidecars, row)
        notes = read_sidecars(sidecars, on_problem=self.warnings.append)
        self._file.notes = (row.over(notes) if row else notes).to_json()
        self._previous = self._row_at_path()
        self._file.bytes_digest, self._picture, self._file.embedded = self._contents()
        self._file.pixels_digest = self._picture.pk
        outcome, earlier, _original = self._recognise()
        if outcome == "added" or self._changes_pixels_of(earlier):
            _ = self._described

    @changing_collection()
    def save(self) -> tuple[str, Photo | None]:
        """Gives the outcome, and the photo unless that was removed."""
        # Meanwhile a curator may have changed things, or another worker saved the same bytes.
        self._file.source.refresh_from_db(fields=["public"])
        self._previous = self._previous and self._row_at_path()
        outcome, earlier, original = self._recognise()
        if self._picture.sketch:
            save_sketches([self._picture])
        return self._store(outcome, earlier, original)

    def _store(self, outcome: str, earlier: PhotoFile | None, original: Original | None) -> tuple[str, Photo | None]:
        file = self._file
        if self._previous and self._previous != earlier:
            self.displaced = self._previous
            PhotoFile.objects.filter(pk=self._previous.pk).update(missing=True)
        if outcome == "added":
            return outcome, self._create_photo(original)
        if earlier is None:
            self._leave_out()
            return outcome, None
        file.photo_id, file.binned_id = earlier.photo_id, earlier.binned_id
        if self._changes_pixels_of(earlier):
            self._replace_pixels()
        if earlier == self._previous:
            file.pk = earlier.pk
        elif outcome == "moved":
            earlier.delete()
        if file.photo is None:
            outcome = "removed"
            if file.binned_id is None:
                file.embedded = file.notes = {}
        file.save()
        Revision.bump([file.photo_id])  # one more source may hold it
        if outcome == "removed" and file.binned_id is None:
            remember_removal(PhotoFile.objects.filter(pk=file.pk))
        if file.photo and not (outcome == "duplicate" and _adds_nothing(file, earlier, file.photo)):
            update_photos([file.photo_id])
        return outcome, file.photo

    def _row_at_path(self) -> PhotoFile | None:
        return PhotoFile.objects.filter(source=self._file.source, path=self._file.path, missing=False).first()

    def _contents(self) -> tuple[str, Picture, dict[str, Any]]:
        """The digest of the bytes, the picture and the embedded metadata."""
        same = self._previous
        if same is None or (same.size, same.mtime_ns) != (self._file.size, self._file.mtime_ns):
            digest = xxh3_128_hexdigest(self._data)
            same = PhotoFile.objects.filter(bytes_digest=digest, photo__isnull=False).first()
            if same is None:
                return digest, picture_of(self._decoded), self._decoded.metadata.to_json()
        return same.bytes_digest, stored_picture(same.pixels_digest), same.embedded

    def _recognise(self) -> Recognition:
        return recognise(self._file, self._picture, self._previous, wanted=self._wanted)

    def _changes_pixels_of(self, earlier: PhotoFile | None) -> bool:
        return bool(earlier and (earlier.photo_id or earlier.binned_id) and earlier.pixels_digest != self._picture.pk)

    def _create_photo(self, original: Original | None) -> Photo:
        corrections: Any = original.corrections if original else {}
        values = self._size | effective_values([self._file], corrections)
        self._file.photo = photo = Photo.objects.create(corrections=corrections, **values)
        self._file.save(force_insert=True)
        self._save_pixels(photo.pk)
        if self._wanted:
            Picture.objects.filter(pk=self._picture.pk).update(removed=False)
        if original:
            photo_copied.send(Photo, original_id=original.photo_id, copy_id=photo.pk)
            Picture.objects.filter(former_photo_id=original.photo_id).update(former_photo_id=None, corrections={})
        return photo

    def _replace_pixels(self) -> None:
        """The change may be small, but meant: a number plate blurred."""
        if photo_id := self._file.photo_id:
            Photo.objects.filter(pk=photo_id).update(**self._size)
            self._save_pixels(photo_id)
        elif photo_id := self._file.binned_id:
            description, preview = self._described
            stored = {"features": description.to_bytes(), "model": description.model, "quality": current_quality().name}
            BinnedPhoto.objects.filter(pk=photo_id).update(**self._size, **stored)
            save_preview(photo_id, preview)
        if photo_id:
            stored_thumbnail_path(photo_id).unlink(missing_ok=True)

    def _save_pixels(self, photo_id: int) -> None:
        description, preview = self._described
        save_description(photo_id, description)
        save_preview(photo_id, preview)

    def _leave_out(self) -> None:
        """Without a row it is read at every scan, which is as it should be while the removal may yet be undone."""
        if any(copy.removed for copy in copies_of(self._picture)):
            self._file.embedded = self._file.notes = {}
            self._file.save()
            remember_removal(PhotoFile.objects.filter(pk=self._file.pk))

    @property
    def _size(self) -> dict[str, int]:
        return {"width": self._decoded.width, "height": self._decoded.height}

    @cached_property
    def _data(self) -> bytes:
        return read_photo_bytes(self._file.path)

    @cached_property
    def _decoded(self) -> Decoded:
        return decode(self._data)

    @cached_property
    def _described(self) -> tuple[Description, bytes]:
        return describe(self._decoded.pixels), encode_preview(self._decoded.pixels)


def _adds_nothing(copy: PhotoFile, twin: PhotoFile, photo: Photo) -> bool:
    same = (copy.source_id, copy.notes) == (twin.source_id, twin.notes)
    return same and name_rank(copy.path) >= name_rank(Path(photo.name))


def recognise(file: PhotoFile, picture: Picture, previous: PhotoFile | None, *, wanted: bool) -> Recognition:
    """`previous` is the row at the same path. A file that is `wanted` comes in even if its picture was removed.

    One picture in two files is two photos, as each may be meant: one may have a face blurred, or another geotag.
    It is one photo when the bytes are equal, or when one file has taken the other's place.
    """
    if previous and previous.pixels_digest == file.pixels_digest:
        same = (previous.embedded, previous.notes) == (file.embedded, file.notes)
        return Recognition("unchanged" if same else "updated", previous)
    known = PhotoFile.objects.filter(photo__isnull=False) if wanted else PhotoFile.objects.all()
    alike = known.filter(pixels_digest=file.pixels_digest)
    copies = copies_of(picture)
    if not (previous or copies or alike.exists()):  # nearly every file, so it is spared the queries below
        return Recognition("added")
    same_bytes = ExpressionWrapper(Q(bytes_digest=file.bytes_digest), BooleanField())
    here = alike.filter(source=file.source).order_by("-missing", same_bytes.desc(), "pk")[:_COPIES_CHECKED]
    if moved := next((row for row in here if not _still_there(row)), None):
        return Recognition("moved", moved)
    if previous and _is_saved_again(picture, previous) and _is_only_path(previous):
        return Recognition("updated", previous)
    twins = alike.filter(bytes_digest=file.bytes_digest)
    twin = next((row for row in here if row.bytes_digest == file.bytes_digest), None)
    if twin := twin or twins.filter(photo__isnull=False).first() or twins.filter(binned__isnull=False).first():
        return Recognition("duplicate", twin)

    holders = known.select_related("photo").order_by("-missing", "pk")
    rows = [row for copy in copies for row in holders.filter(pixels_digest=copy.pk)[:_COPIES_CHECKED]]
    for row in rows:
        if row.source_id == file.source_id and not _still_there(row) and _is_only_path(row):
            return Recognition("moved", row)
    if not wanted and _was_removed(file, copies, rows):
        return Recognition("removed")
    originals = [Original(row.photo.pk, row.photo.corrections) for row in rows if row.photo]
    originals += [Original(copy.former_photo_id, copy.corrections) for copy in copies if copy.former_photo_id]
    return Recognition("added", original=max(originals, key=lambda each: bool(each.corrections), default=None))


def _was_removed(file: PhotoFile, copies: list[Picture], rows: list[PhotoFile]) -> bool:
    """Where one copy was removed and another kept, the more alike decides. A private one excuses no public file."""
    kept = {row.pixels_digest for row in rows if row.photo and (row.photo.public or not file.source.public)}
    left_out = {row.pixels_digest for row in rows if not row.photo}
    for copy in copies:
        if copy.pk in kept:
            return False
        if (copy.removed or copy.pk in left_out) and (kept or not copy.spare or copy.pk == file.pixels_digest):
            return True
    return False


def _is_saved_again(picture: Picture, previous: PhotoFile) -> bool:
    before = stored_picture(previous.pixels_digest)
    if not before.sketch:  # nothing to compare with; to publish a removed photo again is the worse mistake
        return previous.photo_id is None
    return look_the_same(picture, before)


def _is_only_path(file: PhotoFile) -> bool:
    """Whether its photo has no other path. If it has, new pixels might be private yet be shown for a public file."""
    holder = file.photo or file.binned
    return holder is None or not holder.files.exclude(path=file.path).exists()


def _still_there(file: PhotoFile) -> bool:
    return not file.missing and file_stamp(file.path) == (file.size, file.mtime_ns)
