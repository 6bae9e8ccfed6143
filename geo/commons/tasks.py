"""The job that imports an area from Wikimedia Commons."""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.utils import timezone

from geo.common.bounds import Bounds
from geo.common.names import MAX_QUERY
from geo.commons.fetching import LONGEST_WAIT_S, TAKEN, Fetcher, State, stored_path
from geo.commons.places import DEFAULT_CAP, MAX_CAP, search_boxes
from geo.models import CommonsArea, CommonsFile
from geo.places.web.client import ServiceBusy, ServiceDown, ServiceError, require_online
from geo.places.web.contact import ADVICE, contact, save_contact
from search.common.errors import UnreadableInput
from search.common.progress import Progress
from search.formats.metadata import Metadata
from search.formats.text import tidy
from search.jobs import Batches, Later, Step, count, enqueue, note, request_refresh
from search.models import Job, JobNote, Source

KIND = "commons"
INDEXED_TOGETHER = 8
MOST_WAITS = 20  # in a row, with nothing gained
RETRIES_S = (5, 30)  # for a service that fails once the import is under way


def start_import(bounds: Bounds, *, name: str = "", cap: int = DEFAULT_CAP, contact: str | None = None) -> Job:
    """Importing the same area again carries on in the same source, until that has had `cap` photos in all."""
    require_online("Wikimedia Commons")
    if not 1 <= cap <= MAX_CAP:
        raise UnreadableInput(f"The cap must be from 1 to {MAX_CAP:,} photos.")
    search_boxes(bounds)
    if contact is not None:
        give_contact(contact)
    name = tidy(name)[:MAX_QUERY] or "{:.4f}, {:.4f}".format(*bounds.centre)
    key = ",".join(str(float(side)) for side in bounds)
    with transaction.atomic():
        if not (area := CommonsArea.objects.filter(bounds=key).first()):
            source = Source.objects.create(name=f"{name} (Wikimedia Commons)", kind=Source.Kind.COMMONS, public=True)
            area = CommonsArea.objects.create(source=source, bounds=key)
        return enqueue(KIND, title=f"Import {area.source.name}", source=area.source, params={"cap": cap})


def give_contact(address: str) -> None:
    """What was refused to the old contact, or to none, is asked for again at once."""
    before = contact()
    save_contact(address)
    if contact() != before:
        CommonsFile.objects.exclude(refused_until=None).update(refused_until=None)
        Job.objects.unfinished().filter(source__kind=Source.Kind.COMMONS).update(due_at=timezone.now())


def _prepare(job: Job, progress: Progress) -> None:
    """Files that an earlier run passed over get another chance, and a finished listing is made afresh."""
    area = CommonsArea.objects.get(source=job.source)
    area.files.filter(state__in=(State.PASSED, State.KNOWN)).update(state=State.LISTED)
    if not area.boxes and not area.finer_boxes:
        area.boxes = search_boxes(Bounds(*map(float, area.bounds.split(","))))
        area.save(update_fields=["boxes"])


def fetch(
    job: Job, progress: Progress, fetcher: Callable[..., Fetcher] = Fetcher, longest_wait_s: float = LONGEST_WAIT_S
) -> None:
    """Waits for Commons where that is worthwhile. Why it gave up is left in the job's `stopped`."""

    def on_failure(file: str, cause: str) -> None:
        note(job, JobNote.Level.FAILED, file, cause)
        count(job, "failed", 1)

    def on_arrival(file: CommonsFile) -> None:
        try:
            count(job, _ingest(job, file.pk))
        except UnreadableInput as error:
            on_failure(stored_path(file).name, str(error))
        if job.counts.get("added", 0) % INDEXED_TOGETHER == 0:
            _index()

    area = CommonsArea.objects.get(source=job.source)
    before = _gains(area)
    try:
        fetcher(area, job.params["cap"], progress, on_failure, on_arrival).run()
    except ServiceError as error:
        if _gains(area) != before:
            job.params |= {"waits": 0, "retries": 0, "under_way": True}
        wait_s = _wait_after(error, job.params, longest_wait_s)
        if wait_s is None:
            job.params["stopped"] = str(error)  # reported last, so that what has arrived is still imported
        job.save(update_fields=["params"])
        if wait_s is not None:
            _index()
            if ADVICE in str(error) and not job.notes.filter(file="").exists():
                note(job, JobNote.Level.WARNING, "", f"Wikimedia is making this import wait. {ADVICE}")
            progress("Waiting for Wikimedia Commons", job.done, job.total)
            raise Later(wait_s) from error


def _gains(area: CommonsArea) -> tuple[int, int]:
    return len(area.boxes), area.files.filter(state__in=TAKEN).count() + area.files.count()


def _wait_after(error: ServiceError, tries: dict[str, Any], longest_wait_s: float) -> float | None:
    """Counts the attempt in `tries`. None means give up."""
    if isinstance(error, ServiceBusy):
        tries["waits"] = tries.get("waits", 0) + 1
        return error.seconds if error.seconds <= longest_wait_s and tries["waits"] <= MOST_WAITS else None
    if isinstance(error, ServiceDown) and tries.get("under_way") and tries["retries"] < len(RETRIES_S):
        tries["retries"] += 1
        return float(RETRIES_S[tries["retries"] - 1])
    return None


def _downloaded(job: Job, progress: Progress) -> list[tuple[str, int]]:
    files = CommonsFile.objects.filter(area__source=job.source, state=State.DOWNLOADED).select_related("area__source")
    return [(stored_path(file).name, file.pk) for file in files.defer("metadata")]


def _ingest(job: Job, file_id: int) -> str:
    from search.collection.ingest import ingest_file

    file = CommonsFile.objects.select_related("area__source").get(pk=file_id)
    row = CommonsFile.objects.filter(pk=file_id)
    try:
        outcome = ingest_file(file.area.source, stored_path(file), Metadata.from_json(file.metadata))
    except UnreadableInput:
        row.update(state=State.PASSED)
        stored_path(file).unlink(missing_ok=True)
        raise
    row.update(state=State.IMPORTED)
    return outcome


def _index() -> None:
    from search.engine.indexing import index_new_photos

    index_new_photos()


def make_searchable() -> None:
    _index()
    request_refresh()


def _finish(job: Job, progress: Progress) -> None:
    make_searchable()
    files = CommonsFile.objects.filter(area__source=job.source)
    if known := files.filter(state=State.KNOWN).count():
        count(job, "duplicate", known)
    if kept := files.filter(state__in=TAKEN).count() - job.counts.get("added", 0):
        count(job, "unchanged", kept)
    if stopped := job.params.get("stopped"):
        raise ServiceError(f"{stopped} Nothing is lost: import the same area again to carry on.")
    if not files.exists():
        note(job, JobNote.Level.WARNING, "", "Wikimedia Commons has no geotagged photos in this area.")


READ_LEFT_OVER = Batches("Reading photos", _downloaded, _ingest, after_batch=_index)  # those that a dead worker left
STEPS: list[Step | Batches] = [
    Step("Listing photos", _prepare),
    Step("Listing photos", fetch),
    READ_LEFT_OVER,
    Step("Indexing", _finish),
]
