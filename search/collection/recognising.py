"""Which photo an incoming file is, or which it is a copy of."""

from typing import Any, NamedTuple

from django.db.models import BooleanField, ExpressionWrapper, Q

from search.collection.changes import file_stamp
from search.collection.pictures import copies_of, look_the_same, stored_picture
from search.models import PhotoFile, Picture

_COPIES_CHECKED = 8  # so that a thousand copies of one file cost no more each than a few


class Original(NamedTuple):
    photo_id: int
    corrections: dict[str, Any]


class Recognition(NamedTuple):
    outcome: str
    earlier: PhotoFile | None = None  # the row that shows which photo this is
    original: Original | None = None  # the photo whose decisions a new one takes over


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
    """Otherwise its photo cannot take new pixels: they might be a private file's, and be shown for a public one."""
    holder = file.photo or file.binned
    return holder is None or not holder.files.exclude(path=file.path).exists()


def _still_there(file: PhotoFile) -> bool:
    return not file.missing and file_stamp(file.path) == (file.size, file.mtime_ns)
