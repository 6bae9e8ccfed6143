"""Giving the collection's photos and titles their meanings, in a job that gives way to imports and refreshes."""

import re
from collections.abc import Callable, Iterable, Iterator

from django.db.models import Exists, OuterRef, QuerySet

from search.common.chunks import in_chunks
from search.common.progress import Progress
from search.engine.meanings import current_world_model, model_state, packed, photo_meaning, text_meanings
from search.engine.previews import preview_pixels
from search.formats.text import without_placeholders
from search.jobs import Batches, Step, enqueue, request_refresh
from search.jobs.bookmarks import pending
from search.models import Job, Photo, PhotoMeaning, TextMeaning, changing_collection
from search.models.jobs import MEANINGS

LEARNT = "learnt"
_NO_WORD = re.compile(r"\S*\d\S*|\.jpe?g$|\b(?:img|dsc|image|photo|untitled)\b|[^\w\s,'’]", re.IGNORECASE)


def unread_photos() -> QuerySet[Photo]:
    read = PhotoMeaning.objects.filter(pk=OuterRef("pk"), model=current_world_model().name, title=OuterRef("title"))
    return Photo.objects.filter(~Exists(read), entry__segment__isnull=False)


def request_meanings(job: Job, progress: Progress) -> None:
    """Only where the world has been installed: the model alone may be another data folder's."""
    under_way = Job.objects.unfinished().filter(kind=MEANINGS).exists()
    if not under_way and TextMeaning.objects.exists() and pending("meanings", unread_photos()) and model_state().ready:
        enqueue(MEANINGS, title="Learn what the photos show")


def _plan(job: Job, progress: Progress) -> Iterator[tuple[str, int]]:
    for chunk in in_chunks(pending("meanings", unread_photos())):
        yield from Photo.objects.filter(pk__in=chunk).order_by("pk").values_list("name", "pk")


def _read(job: Job, photo_id: int) -> Callable[[], str | None] | None:
    photo, model = Photo.objects.filter(pk=photo_id), current_world_model().name
    if (title := photo.values_list("title", flat=True).first()) is None or not model_state().ready:
        return None
    vector = PhotoMeaning.objects.filter(pk=photo_id, model=model).values_list("vector", flat=True).first()
    if vector is None and (meaning := photo_meaning(preview_pixels(photo_id))) is not None:
        vector = packed(meaning)
    words = words_of(without_placeholders(title))
    values = {"model": model, "vector": vector, "title": title}
    values["title_vector"] = packed(text_meanings([words])[0]) if words else b""

    @changing_collection()
    def save() -> str | None:
        if vector is None or not photo.exists():
            return None
        PhotoMeaning.objects.update_or_create(photo_id=photo_id, defaults=values)
        return LEARNT

    return save


def words_of(title: str) -> str:
    """Without the dates and serial numbers, which say nothing of the subject."""
    return " ".join(_NO_WORD.sub(" ", title.replace("_", " ")).split()).strip(" ,")


def _finish(job: Job, progress: Progress) -> None:
    if job.counts.get(LEARNT):
        request_refresh()  # which can now propose names


def learning_steps(plan: Callable[[Job, Progress], Iterable[tuple[str, int]]]) -> list[Step | Batches]:
    """`plan` gives each photo's name and id."""
    return [Batches("Learning what the photos show", plan, _read), Step("Finishing", _finish)]


STEPS = learning_steps(_plan)
