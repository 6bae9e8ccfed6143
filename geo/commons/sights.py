"""The job that fetches a few photos of each of some sights, into one public source."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.db import transaction

from geo.commons import tasks
from geo.commons.choosing import photos_of
from geo.commons.fetching import TAKEN, Fetcher, State
from geo.guess.guessing import is_ready
from geo.models import AtlasPlace, CommonsArea, CommonsFile
from geo.places.web import mediawiki
from geo.places.web.client import Lane, ServiceError
from search.common.progress import Progress
from search.engine.photo_meanings import learning_steps, unread_photos
from search.jobs import Batches, Step, enqueue
from search.models import Job, Source

KIND = "check"
SOURCE_NAME = "Checked guesses (Wikimedia Commons)"
LONGEST_WAIT_S = 130  # someone is waiting at a page


def sights_source() -> Source | None:
    return Source.objects.filter(commons_area__bounds=CommonsArea.OF_CHECKS).first()


@transaction.atomic
def fetch_photos(shares: Mapping[int, int], *, title: str, **params: Any) -> Job:
    """So many photos of each sight, by its id, beyond those that were fetched before."""
    if not (source := sights_source()):
        source = Source.objects.create(name=SOURCE_NAME, kind=Source.Kind.COMMONS, public=True)
        CommonsArea.objects.create(source=source, bounds=CommonsArea.OF_CHECKS)
    had = _taken()
    quotas = [[sight, had[sight] + share] for sight, share in shares.items()]
    return enqueue(KIND, title=title, source=source, params={"quotas": quotas, "cap": sum(shares.values()), **params})


def _taken() -> Counter[int | None]:
    return Counter(CommonsFile.objects.filter(state__in=TAKEN).exclude(sight=None).values_list("sight", flat=True))


@dataclass
class SightFetcher(Fetcher):
    quotas: dict[int, int] = field(default_factory=dict)  # how many photos each sight is to have in all

    def run(self) -> None:
        sights = AtlasPlace.objects.in_bulk(self.quotas)
        for done, sight in enumerate(sights.values()):
            self.progress("Choosing photos", done, len(sights))
            if not self.area.files.filter(sight=sight).exists():
                self.add_files(photos_of(mediawiki.commons(Lane.IMPORT), sight), sight=sight)
        while queue := self._next():
            self._take(queue)

    def _next(self) -> list[CommonsFile]:
        """A file that fails or is refused gives way to the one after it."""
        listed = self.area.files.filter(sight__in=self.quotas, state=State.LISTED, refused_until=None)
        lacking, queue = self._lacking(), []
        for file in self._unknown(list(listed.order_by("pk"))):
            if lacking[file.sight_id] > 0:
                lacking[file.sight_id] -= 1
                queue.append(file)
        return queue

    def _lacking(self) -> Counter[int | None]:
        return Counter[int | None](self.quotas) - _taken()

    def _wanted(self) -> int:
        return min(self._lacking().total(), self.cap)


def _prepare(job: Job, progress: Progress) -> None:
    """Files that an earlier check could not get have another chance."""
    files = CommonsFile.objects.filter(sight__in=dict(job.params["quotas"]))
    files.filter(state__in=(State.PASSED, State.KNOWN)).update(state=State.LISTED)
    files.filter(refused_until__lt=job.created_at).update(refused_until=None)


def _fetch(job: Job, progress: Progress) -> None:
    tasks.fetch(job, progress, partial(SightFetcher, quotas=dict(job.params["quotas"])), LONGEST_WAIT_S)


def _unlearnt(job: Job, progress: Progress) -> list[tuple[str, int]]:
    """These are learnt at once, since a guess that no photo matches is weighed by how they look."""
    photos = unread_photos().filter(files__source=job.source).distinct()
    return list(photos.values_list("name", "pk")) if is_ready() else []


def _report(job: Job, progress: Progress) -> None:
    if stopped := job.params.get("stopped"):
        raise ServiceError(stopped)
    if job.counts.get("failed") and not job.counts.get("added"):
        raise ServiceError(f"No photo could be fetched. {job.notes.exclude(file='').latest('pk').cause}")


STEPS: list[Step | Batches] = [
    Step("Choosing photos", _prepare),
    Step("Choosing photos", _fetch),
    tasks.READ_LEFT_OVER,
    Step("Indexing", lambda job, progress: tasks.make_searchable()),
    *learning_steps(_unlearnt),
]
REPORT = Step("Indexing", _report)  # last, so that the photos which did arrive are used
