"""The collection: photos, the sources they came from, and the files that hold them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, time
from typing import TYPE_CHECKING, Any, Self, cast

from django.db import connection, models
from django.db.models import Count, F
from django.dispatch import Signal

from search.common.chunks import id_list
from search.common.geometry import Position
from search.models.fields import AnyField, PathField
from search.models.revision import Recorded, RecordedQuerySet, Revision, changing_collection
from search.models.words import WORDED_FIELDS, index_new_photo, index_words, withdraw_names

if TYPE_CHECKING:
    from django.contrib.auth.base_user import AbstractBaseUser
    from django.contrib.auth.models import AnonymousUser

# These two let decisions that are stored outside this app, such as edits of landmarks, follow a photo.
# A new photo, `copy_id`, shows the same picture as `original_id`, which may have gone. Sent in its transaction.
photo_copied = Signal()
# What would be lost with `photo_ids`? Each receiver gives counts by what they are of, such as "edited landmark".
counting_work = Signal()
# `photo_ids` are about to be deleted, with all that refers to them. Each receiver gives the ids of the other photos
# that this will matter to, so that the next refresh need look no further.
photos_leaving = Signal()


class Visible:
    """Query sets of rows with a `public` column. Everyone who is signed in is a curator."""

    def visible(self, public_only: bool) -> Self:
        return self.filter(**{"public": True} if public_only else {})  # type: ignore[attr-defined, no-any-return]

    def visible_to(self, user: "AbstractBaseUser | AnonymousUser") -> Self:
        return self.visible(public_only=not user.is_authenticated)


class SourceQuerySet(Visible, models.QuerySet["Source"]):
    def with_photo_counts(self) -> Self:
        return self.annotate(photo_count=Count("files__photo", distinct=True)).order_by("pk")


class PhotoQuerySet(Visible, RecordedQuerySet["Photo"]):
    def by_date(self, *, newest_first: bool = False) -> Self:
        """The undated come last either way."""
        keys = (F(name) for name in ("year", "date_first", "taken", "pk"))
        return self.order_by(*(key.desc(nulls_last=True) if newest_first else key.asc(nulls_last=True) for key in keys))

    @changing_collection()
    def update(self, **values: Any) -> int:
        ids = list(self.values_list("pk", flat=True)) if values.keys() & {"public", *WORDED_FIELDS} else []
        count = super().update(**values)
        _follow(ids, values)
        return count

    @changing_collection()
    def bulk_create(self, *args: Any, **options: Any) -> list["Photo"]:
        photos = super().bulk_create(*args, **options)
        index_words(photo.pk for photo in photos)
        return photos

    @changing_collection()
    def delete(self) -> tuple[int, dict[str, int]]:
        _see_off(list(self.values_list("pk", flat=True)))
        return super().delete()

    delete.queryset_only = True  # type: ignore[attr-defined]  # as in Django, there is no Photo.objects.delete()


class Source(models.Model):
    class Kind(models.TextChoices):
        FOLDER = "folder"
        MANIFEST = "manifest", "Catalogue"
        FILES = "files", "Single files"
        UPLOAD = "upload"
        SAMPLE = "sample"
        COMMONS = "commons"
        CONTRIBUTED = "contributed"

    name = models.TextField()
    kind = models.CharField(max_length=16, choices=Kind)
    public = models.BooleanField(default=False)
    path = PathField(null=True)  # the user's folder or CSV; null if the files are kept in the data folder
    encoding = models.TextField(default="")  # of a CSV that is not Unicode; empty if it is to be guessed
    layout = models.JSONField(default=dict)  # what a curator says that its columns mean, by their names
    created_at = models.DateTimeField(auto_now_add=True)
    scanned_at = models.DateTimeField(null=True)

    photo_count: int  # set by with_photo_counts()

    objects = SourceQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name


class PositionSource(models.TextChoices):
    CAMERA = "camera", "From the camera"
    FILE = "file", "From a file"
    TRACK = "track", "From a track"
    CURATOR = "curator", "Set by a curator"
    ESTIMATE = "estimate", "A confirmed estimate"  # until it is confirmed, an estimate is no photo's position


class Photo(Recorded):
    """These are the effective values. What each file says is in PhotoFile, and `corrections` wins over that."""

    name = models.TextField()
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    latitude = models.FloatField(null=True)
    longitude = models.FloatField(null=True)
    position_source = models.CharField(max_length=16, default="")
    heading = models.FloatField(null=True)
    taken = models.DateTimeField(null=True)
    date = models.TextField(default="")  # as it was written, such as "c. 1910"; empty if there is only `taken`
    # The days that `date` or else `taken` spans, and the year that stands for them. All three are set, or none.
    date_first = models.DateField(null=True)
    date_last = models.DateField(null=True)
    year = models.SmallIntegerField(null=True)
    title = models.TextField(default="")
    tags = models.JSONField(default=list)
    author = models.TextField(default="")
    licence = models.TextField(default="")
    source_url = models.TextField(default="")
    # These three are for curators only.
    shelf_mark = models.TextField(default="")
    place = models.TextField(default="")  # by name, narrowest first; it narrows a search, and is no position
    extra = models.JSONField(default=dict)
    public = models.BooleanField(default=False)
    corrections = models.JSONField(default=dict)  # search.collection.effective.Corrections

    PHOTO_COLUMNS = ("pk",)
    objects = PhotoQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["latitude", "longitude", "public"], name="photo_place"),
            models.Index(fields=["year", "date_first"], name="photo_year"),
            models.Index(fields=["date_first", "date_last"], name="photo_days"),
        ]

    def __str__(self) -> str:
        return self.name

    @changing_collection()
    def save(self, *args: Any, **options: Any) -> None:
        is_new = self.pk is None
        super().save(*args, **options)
        if is_new:
            index_new_photo(self)
        else:
            _follow([self.pk], ["public", *WORDED_FIELDS])

    @changing_collection()
    def delete(self, *args: Any, **options: Any) -> tuple[int, dict[str, int]]:
        _see_off([self.pk])
        return super().delete(*args, **options)

    @property
    def has_time(self) -> bool:
        """Midnight is how a day without a time is stored."""
        return self.taken is not None and self.taken.time() != time()

    @property
    def when(self) -> str:
        return caption_date(self.date, self.date_first)

    @property
    def placed_as(self) -> str:
        return confirmed_name(self.corrections)

    @property
    def position(self) -> Position | None:
        return None if self.latitude is None or self.longitude is None else Position(self.latitude, self.longitude)


def confirmed_name(corrections: Mapping[str, Any]) -> str:
    """The name that a curator confirmed with a photo's position, if any. It may have come from a private photo."""
    return str(corrections.get("placing", {}).get("name") or "")


def caption_date(written: str, first: date | None) -> str:
    return written or (f"{first.day} {first:%B %Y}" if first else "")


@changing_collection()
def update_each(changes: Mapping[int, Mapping[str, Any]]) -> int:
    """Gives each photo, by id, its own values. Django's `bulk_update` spends longer on SQL than the database does."""
    by_names, updated = defaultdict(list), 0
    for pk, values in changes.items():
        if values:
            by_names[tuple(values)].append(pk)
    for names, ids in by_names.items():
        fields = [cast(AnyField, Photo._meta.get_field(name)) for name in names]
        rows = [[*(each.get_db_prep_save(changes[pk][each.name], connection) for each in fields), pk] for pk in ids]
        assignments = ", ".join(f'"{each.column}" = %s' for each in fields)
        with connection.cursor() as cursor:
            cursor.executemany(f"UPDATE search_photo SET {assignments} WHERE id = %s", rows)
            updated += cursor.rowcount
        Revision.bump(ids)
        _follow(ids, names)
    return updated


def _see_off(photo_ids: list[int]) -> None:
    if photo_ids:
        withdraw_names(photo_ids)
        replies = photos_leaving.send(Photo, photo_ids=id_list(photo_ids))
        Revision.bump(pk for _, concerned in replies for pk in cast(Iterable[int], concerned))


def _follow(photo_ids: list[int], changed: Iterable[str]) -> None:
    """Brings the word index up to date with these columns."""
    if "public" in changed:
        withdraw_names(photo_ids, if_private=True)
    if WORDED_FIELDS.intersection(changed):
        index_words(photo_ids)


class BinnedPhoto(models.Model):
    """A removed photo, under its own id, with all that cannot be read again from its files. Nothing searches here."""

    id = models.BigIntegerField(primary_key=True)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    corrections = models.JSONField()
    features = models.BinaryField()
    model = models.CharField(max_length=32)
    quality = models.CharField(max_length=16)
    binned_at = models.DateTimeField(auto_now_add=True)


class PhotoFile(models.Model):
    """One path in one source. A row with no photo remembers that a curator removed it."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="files")
    photo = models.ForeignKey(Photo, models.SET_NULL, null=True, related_name="files")
    binned = models.ForeignKey(BinnedPhoto, models.SET_NULL, null=True, related_name="files")
    path = PathField()
    size = models.BigIntegerField(default=0)
    mtime_ns = models.BigIntegerField(default=0)
    notes_digest = models.CharField(max_length=32, default="")  # of its sidecars' status and its CSV row
    bytes_digest = models.CharField(max_length=32, db_index=True)
    pixels_digest = models.CharField(max_length=32)
    embedded = models.JSONField(default=dict)  # Metadata inside the file
    notes = models.JSONField(default=dict)  # Metadata from its CSV row and sidecars, which wins
    missing = models.BooleanField(default=False)  # no longer there; kept until the import ends, in case it has moved

    class Meta:
        indexes = [models.Index(fields=["pixels_digest", "source"], name="file_pixels")]
        constraints = [
            models.UniqueConstraint(
                fields=["source", "path"], condition=models.Q(missing=False), name="one_row_per_path"
            )
        ]


class Picture(models.Model):
    """What some pixels look like. It outlives their files for as long as a decision is about it."""

    digest = models.CharField(primary_key=True, max_length=32)  # PhotoFile.pixels_digest
    sketch = models.BinaryField(default=b"")  # this and the next three are from search.vision.likeness
    brightness = models.FloatField(null=True)
    contrast = models.FloatField(null=True)
    middle = models.FloatField(null=True)
    second = models.SmallIntegerField(null=True)  # within the quarter of an hour in which it was taken
    removed = models.BooleanField(default=False)
    spare = models.BooleanField(default=False)  # removed in favour of a copy, so its look-alikes are not unwanted
    # Set when its last file goes:
    former_photo_id = models.BigIntegerField(null=True, db_index=True)
    corrections = models.JSONField(default=dict)
    left_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        indexes = [models.Index(fields=["brightness", "contrast", "middle"], name="picture_tones")]
