"""Photos that visitors offer. They wait apart from the collection until a curator accepts them."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from xxhash import xxh3_128_hexdigest

from geo.locate.answer import Answer
from geo.locate.verdict import is_at
from geo.models import Contribution, Decision, Proposal
from geo.review.decisions import Conflict, Draft, Subject
from geo.review.proposals import MOST_MATCHES, match, place
from search.collection.removal import KEPT_DAYS
from search.collection.store import ORIGINAL, PICTURE, Store
from search.common.errors import UnreadableInput
from search.engine.previews import encode_preview
from search.formats.decode import decode
from search.formats.metadata import Metadata
from search.models import PhotoFile, Source, changing_collection

SOURCE_NAME = "Contributed by visitors"
LICENCE, LICENCE_URL = "CC BY 4.0", "https://creativecommons.org/licenses/by/4.0/"
MOST_WAITING = 500
MOST_BYTES = 2_000_000_000  # so that visitors cannot fill the disk
VALUE = 3.0


def _expired() -> Q:
    """An accepted photo's copy here goes as soon as the photo has been deleted for good."""
    held = PhotoFile.objects.filter(Q(photo__isnull=False) | Q(binned__isnull=False), bytes_digest=OuterRef("digest"))
    return Q(~Exists(held), accepted=True) | Q(decided_at__lt=timezone.now() - timedelta(days=KEPT_DAYS))


OFFERED = Store("contributions", Contribution.objects.all(), _expired)


def contribute(data: bytes, *, name: str, title: str, author: str) -> Contribution:
    """Raises UnreadableInput for a bad photo, and Conflict if it cannot be taken."""
    from geo.locate.locating import locate_decoded

    _check_room(digest := xxh3_128_hexdigest(data), len(data))
    decoded = decode(data)
    # Only curators see this answer.
    details = _details(locate_decoded(decoded, name=name, public_only=False), decoded.metadata)
    with changing_collection():
        _check_room(digest, len(data))
        contribution = Contribution.objects.create(
            name=name, digest=digest, size_bytes=len(data), title=title, author=author
        )
        Proposal.objects.create(
            kind=Proposal.Kind.CONTRIBUTION,
            question=f"contribution {contribution.pk}",
            value=VALUE + ("latitude" in details) / 2,
            contribution=contribution,
            details=details,
        )
        OFFERED.write(OFFERED.path(contribution.pk, ORIGINAL), [data], durable=True)
        OFFERED.write(OFFERED.path(contribution.pk, PICTURE), [encode_preview(decoded.pixels)])
    return contribution


def withdraw(contribution: Contribution) -> None:
    with changing_collection():
        if not OFFERED.discard(pk=contribution.pk, decided_at=None):
            raise Conflict("A curator has already decided about this photo.")


def admit(draft: Draft, contribution: Contribution) -> int:
    """Imports a copy into the contributors' source, which starts private like any upload. Gives the photo's id."""
    from search.collection.ingest import IncomingFile
    from search.collection.uploads import store_upload

    if PhotoFile.objects.filter(bytes_digest=contribution.digest, photo__isnull=False).exists():
        raise Conflict("The collection has this very file already. Reject the contribution.")
    wanted = {"kind": Source.Kind.CONTRIBUTED}
    source = Source.objects.filter(**wanted).first() or Source.objects.create(name=SOURCE_NAME, **wanted)
    with OFFERED.path(contribution.pk, ORIGINAL).open("rb") as file:
        path = store_upload(source, UploadedFile(file, contribution.name))
    credit = Metadata(
        title=contribution.title, author=contribution.author, licence=LICENCE, extra={"licence_url": LICENCE_URL}
    )
    try:
        _, photo = IncomingFile(source, path, (), credit).save()
        if photo is None:
            raise Conflict("A curator removed this picture from the collection earlier. Undo that instead.")
    except (Conflict, UnreadableInput):
        path.unlink()
        raise
    Contribution.objects.filter(pk=contribution.pk).update(accepted=True)
    draft.touch(Subject.PHOTO, {photo.pk: None})
    return photo.pk


def private_source() -> Source | None:
    """The contributors' source, with its `photo_count`, if it holds photos that visitors cannot search."""
    sources = Source.objects.filter(kind=Source.Kind.CONTRIBUTED, public=False)
    return next((source for source in sources.with_photo_counts() if source.photo_count), None)


def has_just_accepted(user: User) -> bool:
    """Whether this curator's latest decision brought a photo in."""
    latest = Decision.objects.filter(curator=user).order_by("pk").last()
    if latest is None or latest.undoes_id:
        return False
    return latest.changes.filter(subject=Subject.PHOTO, before__isnull=True).exists()


def _check_room(digest: str, size_bytes: int) -> None:
    if Contribution.objects.filter(digest=digest).exists():
        raise Conflict("This photo has been offered already.")
    waiting = Contribution.objects.filter(decided_at=None).count()
    if waiting >= MOST_WAITING or size_bytes > OFFERED.free_bytes(MOST_BYTES, decided_at=None):
        raise Conflict("Too many photos are waiting for the curators. Please try another day.")


def _details(answer: Answer, metadata: Metadata) -> dict[str, Any]:
    """The photo's own position is proposed if it has one, and otherwise an estimate that a verified match bears out."""
    matches = [match(each.photo.pk, each.inliers, each.verified) for each in answer.similar[:MOST_MATCHES]]
    details: dict[str, Any] = {"matches": matches}
    if answer.location and any(each.verified and is_at(each.photo, answer.location) for each in answer.similar):
        details |= place(answer.location)
    if metadata.position:
        details = {"matches": matches, **metadata.position._asdict(), "origin": metadata.position_source}
    return details
