"""What is remembered of each picture, so that curators' decisions follow it from one file to another."""

from contextlib import suppress
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet
from xxhash import xxh3_128

from search.common.chunks import in_chunks
from search.common.errors import UnreadableInput
from search.common.progress import Progress
from search.engine.previews import preview_pixels
from search.formats.decode import Decoded, decode, read_photo_bytes
from search.formats.metadata import Metadata
from search.jobs import Step
from search.jobs.bookmarks import catching_up
from search.models import Job, Photo, PhotoFile, Picture, Source
from search.vision.likeness import TONE_SLACK, differences, sketch_of, tones

_MOST_COPIES = 32  # so that a thousand copies of one picture cost little more each than a few
_QUARTER_HOUR_S = 900  # time zones differ by multiples of it


def pixels_digest(decoded: Decoded) -> str:
    digest = xxh3_128(f"{decoded.width}x{decoded.height}".encode())
    digest.update(decoded.pixels.data)
    return digest.hexdigest()


def picture_of(decoded: Decoded) -> Picture:
    return _picture(pixels_digest(decoded), sketch_of(decoded.pixels), decoded.metadata.taken)


def stored_picture(digest: str) -> Picture:
    return Picture.objects.filter(pk=digest).first() or Picture(pk=digest)


def save_sketches(pictures: list[Picture]) -> None:
    columns = ["sketch", "brightness", "contrast", "middle", "second"]
    Picture.objects.bulk_create(pictures, update_conflicts=True, unique_fields=["digest"], update_fields=columns)


def look_the_same(one: Picture, other: Picture) -> bool:
    return bool(one.sketch and other.sketch and differences(bytes(one.sketch), [bytes(other.sketch)])[0] <= 1)


def copies_of(picture: Picture) -> list[Picture]:
    """The stored copies of a picture: itself first, then the most alike. One taken at another second is no copy."""
    if not (sketch := bytes(picture.sketch)):
        return list(Picture.objects.filter(pk=picture.pk))
    near = {f"{name}__range": (tone - TONE_SLACK, tone + TONE_SLACK) for name, tone in tones(sketch).items()}
    same_moment = Q() if picture.second is None else Q(second=picture.second) | Q(second=None)
    found = Picture.objects.filter(Q(pk=picture.pk) | Q(same_moment, **near))
    itself, others = ([each for each in found if (each.pk == picture.pk) == same] for same in (True, False))
    if not others:
        return itself
    apart = differences(sketch, [bytes(other.sketch) for other in others])
    return itself + [others[number] for number in apart.argsort()[:_MOST_COPIES] if apart[number] <= 1]


def remember_removal(files: QuerySet[PhotoFile]) -> None:
    """Marks these files' pictures to be left out of later imports, unless they are samples or contributions."""
    lasting = files.exclude(source__kind__in=[Source.Kind.SAMPLE, Source.Kind.CONTRIBUTED])
    for digest, public in lasting.order_by("source__public").values_list("pixels_digest", "source__public").distinct():
        picture = stored_picture(digest)
        copies = PhotoFile.objects.filter(pixels_digest__in=[copy.pk for copy in copies_of(picture)])
        kept = set(copies.filter(photo__public__in={True, public}).values_list("pixels_digest", flat=True))
        if digest not in kept:
            picture.removed, picture.spare = True, bool(kept)
            picture.save()


def remember_departure(photo: Photo, digest: str, when: datetime) -> None:
    """Keeps the corrections of a photo whose last file has gone, since it may turn up in another source."""
    Picture.objects.filter(pk=digest).update(former_photo_id=photo.pk, corrections=photo.corrections, left_at=when)


def forget_pictures(pictures: QuerySet[Picture], left_before: datetime) -> None:
    """Deletes those of them that no file holds and no decision is about."""
    held = PhotoFile.objects.filter(pixels_digest=OuterRef("pk"))
    pictures.filter(~Exists(held), removed=False, corrections={}).exclude(left_at__gt=left_before).delete()


def _sketch_earlier_photos(job: Job, progress: Progress) -> None:
    """Version 0.1.0 kept no sketches."""
    with catching_up("sketches") as news:
        _sketch(news.among(PhotoFile.objects.all(), "photo"), progress)


def _sketch(files: QuerySet[PhotoFile], progress: Progress) -> None:
    lacking = files.filter(~Exists(Picture.objects.filter(pk=OuterRef("pixels_digest"))))
    ids, done = list(lacking.values_list("pk", flat=True)), 0
    for chunk in in_chunks(ids):
        pictures: dict[str, Picture] = {}
        for file in lacking.filter(pk__in=chunk):
            progress("Noting what photos look like", done := done + 1, len(ids))
            if not pictures.get(file.pixels_digest, Picture()).sketch:
                pictures[file.pixels_digest] = _earlier_picture(file)
        Picture.objects.bulk_create(pictures.values(), ignore_conflicts=True)
        remember_removal(PhotoFile.objects.filter(pk__in=chunk, photo=None, binned=None))


def _earlier_picture(file: PhotoFile) -> Picture:
    """From the preview, or else from the file if that is as it was. Failing both, it has no sketch."""
    if photo_id := file.photo_id or file.binned_id:
        with suppress(UnreadableInput):
            taken = Metadata.from_json(file.embedded).taken
            return _picture(file.pixels_digest, sketch_of(preview_pixels(photo_id)), taken)
    with suppress(UnreadableInput):
        if (picture := picture_of(decode(read_photo_bytes(file.path)))).pk == file.pixels_digest:
            return picture
    return Picture(pk=file.pixels_digest)


def _picture(digest: str, sketch: bytes, taken: datetime | None) -> Picture:
    second = int(taken.timestamp()) % _QUARTER_HOUR_S if taken else None
    return Picture(pk=digest, sketch=sketch, second=second, **tones(sketch))


SKETCH_EARLIER_PHOTOS = Step("Noting what photos look like", _sketch_earlier_photos)
