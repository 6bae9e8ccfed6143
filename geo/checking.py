"""Checks of the files that albums and contributions keep."""

from collections.abc import Iterator

from django.db import transaction

from geo.albums.files import DERIVED, derived_path, original_path
from geo.albums.keeping import queue_album
from geo.models import AlbumPhoto, Contribution
from geo.review.contributions import OFFERED
from search.collection.store import ORIGINAL, PICTURE
from search.common.progress import Progress
from search.common.storage import is_intact
from search.engine.previews import encode_preview
from search.formats.decode import decode
from search.jobs import is_mending
from search.models import Job
from search.ops.checking.checks import REFRESH, RESTORE, Finding, Problem, Severity, are_features, is_picture

SENT = Problem(Severity.ERROR, "Visitors' photos missing or damaged", RESTORE)
SHOWN = Problem(Severity.WARNING, "Previews or features of visitors' photos missing or damaged", REFRESH)
_LOCATED = (AlbumPhoto.State.MATCHING, AlbumPhoto.State.DONE)


def check_visitors_photos(deep: bool, progress: Progress) -> Iterator[Finding]:
    progress("Checking albums and contributions", 0, 0)
    for photo in AlbumPhoto.objects.filter(state__in=_LOCATED).only("album", "folder", "name").iterator():
        subject = f"album {photo.album_id}, photo {photo.pk}"
        if not is_picture(original_path(photo), deep):
            yield Finding(SENT, subject)
        elif not _has_derived(photo, deep):
            yield Finding(SHOWN, subject)
    for offer in Contribution.objects.all():
        if not is_intact(OFFERED.path(offer.pk, ORIGINAL), offer.size_bytes, offer.digest if deep else None):
            yield Finding(SENT, f"contribution {offer.pk}")
        elif not is_picture(OFFERED.path(offer.pk, PICTURE), deep):
            yield Finding(SHOWN, f"contribution {offer.pk}")


def mend_visitors_photos(job: Job, progress: Progress) -> None:
    if not is_mending(job):
        return
    for photo in list(AlbumPhoto.objects.filter(state__in=_LOCATED).only("album", "folder", "name")):
        if not _has_derived(photo, deep=True) and is_picture(original_path(photo), deep=True):
            with transaction.atomic():
                AlbumPhoto.objects.filter(pk=photo.pk).update(state=AlbumPhoto.State.WAITING)
                queue_album(photo.album_id)
    for offer in Contribution.objects.all():
        original, picture = OFFERED.path(offer.pk, ORIGINAL), OFFERED.path(offer.pk, PICTURE)
        if not is_picture(picture, deep=True) and is_intact(original, offer.size_bytes, offer.digest):
            OFFERED.write(picture, [encode_preview(decode(original.read_bytes()).pixels)])


def _has_derived(photo: AlbumPhoto, deep: bool) -> bool:
    paths = {kind: derived_path(photo, kind) for kind in DERIVED}
    features = paths.pop("features")
    described = features.exists() and (not deep or are_features(features.read_bytes()))
    return described and all(is_picture(path, deep) for path in paths.values())
