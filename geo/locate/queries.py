"""Searches made on the pages: kept apart from the collection, for one visitor, for a few hours."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from geo.locate.answer import Answer
from geo.models import Query
from geo.places.atlas.stated import stated_hint
from search.collection import source_folder
from search.collection.store import ORIGINAL, PICTURE, Store
from search.common.geometry import Area, Box
from search.common.timing import stage
from search.engine.previews import encode_preview, preview_path
from search.formats.decode import Decoded, decode
from search.models import Photo, Revision, Source

LIFETIME_HOURS = 6
LIFETIME = timedelta(hours=LIFETIME_HOURS)
MOST_PER_OWNER = 24
MOST_BYTES = 2_000_000_000  # of all visitors together, so that they cannot fill the disk
TOP = 24
OWNER_KEY = "query_owner"  # not the session's own key, which changes on signing in
SEARCHES = Store("queries", Query.objects.all())

_decode = stage("decode")(decode)


def own_queries(request: HttpRequest) -> QuerySet[Query]:
    queries = Query.objects.filter(owner=request.session.get(OWNER_KEY, ""), expires__gt=timezone.now())
    public = (Q(photo=None) | Q(photo__public=True)) & (Q(sample=None) | Q(sample__public=True))
    return queries if request.user.is_authenticated else queries.filter(public)


def ask(data: bytes, *, name: str, region: Box | None, hint: Area | None, owner: str, public_only: bool) -> Query:
    """Locate an uploaded photo and keep it. If it cannot be read, nothing is kept."""
    decoded = _decode(data)
    query = Query(name=name, width=decoded.width, height=decoded.height, region=region, size_bytes=len(data))
    query.hint = hint
    _work_out(query, _decode(data, box=query.box) if region else decoded, public_only)
    SEARCHES.write(SEARCHES.path(query.pk, ORIGINAL), [data])
    SEARCHES.write(picture_path(query), [encode_preview(decoded.pixels)])
    return _keep(query, owner)


def ask_with(
    photo: Photo, *, region: Box | None = None, hint: Area | None = None, owner: str, public_only: bool
) -> Query:
    """Search with one of the collection's photos, leaving that photo out."""
    query = Query(name=photo.name, photo=photo, region=region)
    query.hint = hint or stated_hint(photo, public_only=public_only)
    return _ask_in_place(query, owner, public_only)


def ask_sample(sample: Source, name: str, *, owner: str, public_only: bool) -> Query:
    return _ask_in_place(Query(name=name, sample=sample), owner, public_only)


def sample_folder(sample: Source) -> Path:
    """Photos of the sample town that are not in the collection."""
    return source_folder(sample) / "queries"


def refine(query: Query, *, region: Box | None, hint: Area | None, public_only: bool) -> None:
    query.region, query.hint = region, hint
    _answer_again(query, public_only)


def current_answer(query: Query, *, public_only: bool) -> Answer:
    """The kept answer, or a fresh one if the collection or the visitor's rights have changed."""
    is_current = (query.revision, query.public_only) == (Revision.current(), public_only)
    kept = Answer.from_stored(query.answer, public_only=public_only) if is_current else None
    return kept or _answer_again(query, public_only)


def read_data(query: Query) -> bytes:
    """The file as it was sent. It holds the visitor's EXIF, so it is never served."""
    return (_borrowed_path(query) or SEARCHES.path(query.pk, ORIGINAL)).read_bytes()


def picture_path(query: Query) -> Path:
    """A JPEG with no metadata."""
    return _borrowed_path(query) or SEARCHES.path(query.pk, PICTURE)


def purge_expired() -> None:
    """What a crash left is erased too, not set aside: a search is promised a short life."""
    SEARCHES.purge()
    for path in SEARCHES.leftovers():
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > LIFETIME.total_seconds():
                path.unlink()


def _borrowed_path(query: Query) -> Path | None:
    """A file that the collection already has is not copied, so removing it there leaves no trace here."""
    if query.sample is not None:
        return sample_folder(query.sample) / query.name
    return preview_path(query.photo_id) if query.photo_id else None


def _ask_in_place(query: Query, owner: str, public_only: bool) -> Query:
    decoded = _decode(read_data(query))
    query.width, query.height = decoded.width, decoded.height
    _work_out(query, _decode(read_data(query), box=query.box) if query.region else decoded, public_only)
    return _keep(query, owner)


def _work_out(query: Query, decoded: Decoded, public_only: bool) -> Answer:
    from geo.locate.locating import locate_decoded

    # The revision is read first, so that a change made meanwhile leaves the answer marked as stale.
    query.revision, query.public_only = Revision.current(), public_only
    answer = locate_decoded(
        decoded,
        name=query.name,
        top=TOP,
        hint=query.hint,
        public_only=public_only,
        exclude=query.photo_id,
        outlines=True,
        drawn=False,
    )
    query.answer = answer.stored()
    return answer


def _answer_again(query: Query, public_only: bool) -> Answer:
    answer = _work_out(query, _decode(read_data(query), box=query.box), public_only)
    # Not save(), which would bring back a query that was deleted meanwhile.
    changed = ("region", "hint_fields", "answer", "revision", "public_only")
    Query.objects.filter(pk=query.pk).update(**{name: getattr(query, name) for name in changed})
    return answer


def _keep(query: Query, owner: str) -> Query:
    query.owner, query.expires = owner, timezone.now() + LIFETIME
    query.save(force_insert=True)
    SEARCHES.discard(pk__in=Query.objects.filter(owner=owner).values("pk")[MOST_PER_OWNER:])
    SEARCHES.discard(pk__in=list(_crowded_out(query)))
    return query


def _crowded_out(newest: Query) -> Iterator[Any]:
    """Each time the oldest of whoever holds most, so that large uploads cost their sender first."""
    held: Counter[str] = Counter({newest.owner: newest.size_bytes})
    stored = defaultdict(list)
    earlier = Query.objects.filter(size_bytes__gt=0).exclude(pk=newest.pk)
    for pk, owner, size in earlier.values_list("pk", "owner", "size_bytes"):
        held[owner] += size
        stored[owner].append((pk, size))
    while held.total() > MOST_BYTES and (owners := [owner for owner in stored if stored[owner]]):
        owner = max(reversed(owners), key=held.__getitem__)
        pk, size = stored[owner].pop()
        held[owner] -= size
        yield pk
