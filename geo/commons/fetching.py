"""Listing an area's photos and downloading them. Each request's result is saved, so it can stop at any point."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from geo.common.bounds import DEGREE_M, Bounds
from geo.commons.details import FILES_PER_REQUEST, describe_files, file_name, read_details
from geo.commons.media import FileRefused, download, media_server
from geo.commons.places import list_photos
from geo.models import AtlasPlace, CommonsArea, CommonsFile
from geo.places.gazetteer.entries import wiki_title
from geo.places.web import mediawiki
from geo.places.web.allowance import line
from geo.places.web.client import Lane, ServiceBusy, ServiceError, back_off
from search.collection import source_folder
from search.common.errors import UnreadableInput
from search.common.geometry import Position
from search.common.progress import Progress
from search.common.storage import write_atomically
from search.models import Photo

SPOT_M = 100
CHOICE = 4  # photos listed for each one taken
DOWNLOADS_AT_ONCE = 2
BYTES_PER_SECOND = 25e6 / 8  # Wikimedia's limits for automated downloads
MOST_FAILURES_IN_A_ROW = 10
MOST_REFUSALS_IN_A_ROW = 6  # beyond this it is the server that refuses, not the files
LONGEST_WAIT_S = 900
MAX_NAME_BYTES = 200
State = CommonsFile.State
TAKEN = (State.DOWNLOADED, State.IMPORTED)


def in_order_of_use(files: Sequence[CommonsFile]) -> list[CommonsFile]:
    """The listed ones of `files`, so that any cap covers the area and still gives busy spots more.

    A spot's share grows as the square root of its photos. Those already taken count against it.
    """
    spots = defaultdict(list)
    for file in sorted(files, key=lambda file: (file.state == CommonsFile.State.LISTED, file.pk)):
        row = round(file.latitude * DEGREE_M / SPOT_M)
        level = math.cos(math.radians(row * SPOT_M / DEGREE_M))
        spots[row, round(file.longitude * level * DEGREE_M / SPOT_M)].append(file)
    turns = [((turn + 0.5) / math.sqrt(len(spot)), file) for spot in spots.values() for turn, file in enumerate(spot)]
    turns.sort(key=lambda pair: (pair[0], pair[1].pk))
    return [file for _, file in turns if file.state == CommonsFile.State.LISTED]


def stored_path(file: CommonsFile) -> Path:
    """The photo takes its name from this."""
    stem, _, suffix = re.sub(r'[\\/:*?"<>|]', "_", file_name(file.title)).rpartition(".")
    short = stem.encode()[:MAX_NAME_BYTES].decode(errors="ignore").lstrip(".") or "photo"
    return source_folder(file.area.source) / str(file.page_id) / f"{short}.{suffix}"


def _queue(files: list[CommonsFile]) -> list[CommonsFile]:
    """Files that have been refused go to the back, and only once their wait is over."""
    ready = [file for file in in_order_of_use(files) if _wait_s(file) <= 0]
    return sorted(ready, key=lambda file: file.refused_until is not None)


def _wait_s(file: CommonsFile) -> float:
    return (file.refused_until - timezone.now()).total_seconds() if file.refused_until else 0


@dataclass
class Fetcher:
    area: CommonsArea
    cap: int  # of all the area's photos, whenever they were taken
    progress: Progress
    on_failure: Callable[[str, str], None]  # a file's name, and the cause
    on_arrival: Callable[[CommonsFile], None]
    failures_in_a_row: int = 0
    refusals_in_a_row: list[float] = field(default_factory=list)  # the wait that each asked for

    def run(self) -> None:
        """Raises ServiceError if Commons cannot go on."""
        area = self.area
        while self._wanted():
            usable = area.files.filter(state__in=(State.LISTED, *TAKEN))
            if area.boxes:
                self._list_box()
            elif area.finer_boxes and usable.count() < CHOICE * self.cap:
                area.boxes, area.finer_boxes = area.finer_boxes, []
            elif queue := self._unknown(_queue(list(usable.defer("metadata")))):
                self._take(queue)
            elif area.finer_boxes:
                area.boxes, area.finer_boxes = area.finer_boxes, []
            else:
                self._wait_for_refused()
                return

    def _wait_for_refused(self) -> None:
        """Only refused files are left. Those that would take long are left for the next import."""
        waits = {file: _wait_s(file) for file in self.area.files.filter(state=State.LISTED).defer("metadata")}
        server = media_server()
        for file, wait_s in waits.items():
            if wait_s > LONGEST_WAIT_S:
                self._pass(file, FileRefused(server.name, wait_s, server.advice))
        if waits and (soonest := min(waits.values())) <= LONGEST_WAIT_S:
            raise ServiceBusy(server.name, max(soonest, 0), server.advice)

    def _wanted(self) -> int:
        return max(self.cap - self.area.files.filter(state__in=TAKEN).count(), 0)

    def _list_box(self) -> None:
        area = self.area
        self.progress("Listing photos", area.files.count(), 0)
        hits, finer = list_photos(mediawiki.commons(Lane.IMPORT), Bounds(*area.boxes[0]))
        area.boxes, area.finer_boxes = area.boxes[1:], area.finer_boxes + finer
        with transaction.atomic():
            self.add_files(hits)
            area.save(update_fields=["boxes", "finer_boxes"])

    def add_files(self, hits: list[mediawiki.Hit], sight: AtlasPlace | None = None) -> None:
        files = [
            CommonsFile(area=self.area, sight=sight, page_id=hit.page_id, title=hit.title, **hit.position._asdict())
            for hit in hits
        ]
        CommonsFile.objects.bulk_create(files, ignore_conflicts=True)

    def _unknown(self, files: list[CommonsFile]) -> list[CommonsFile]:
        """Sets aside those that another area has taken, or that a photo from any source gives as its page."""
        elsewhere = CommonsFile.objects.filter(state__in=TAKEN).exclude(area=self.area)
        page_ids = set(elsewhere.values_list("page_id", flat=True))
        pages = Photo.objects.filter(source_url__contains="/wiki/File:").values_list("source_url", flat=True)
        titles = set(map(wiki_title, pages))
        for file in files:
            if file.page_id in page_ids or file.title in titles:
                file.state = State.KNOWN
        CommonsFile.objects.bulk_update([file for file in files if file.state == State.KNOWN], ["state"], 300)
        return [file for file in files if file.state == State.LISTED]

    def _take(self, queue: list[CommonsFile]) -> None:
        while queue and (wanted := self._wanted()):
            size = min(wanted, FILES_PER_REQUEST)
            done, total = self.cap - wanted, self.cap - wanted + min(wanted, len(queue))
            batch, queue = queue[:size], queue[size:]
            pages = describe_files(mediawiki.commons(Lane.IMPORT), [file.page_id for file in batch])
            for start in range(0, len(batch), DOWNLOADS_AT_ONCE):
                self.progress("Downloading", done + start, total)
                self._download(batch[start : start + DOWNLOADS_AT_ONCE], pages)

    def _download(self, files: Sequence[CommonsFile], pages: dict[int, mediawiki.Page]) -> None:
        def fetch(file: CommonsFile, path: Path) -> int:
            details = read_details(pages.get(file.page_id, {}), Position(file.latitude, file.longitude))
            write_atomically(path, [photo := download(details.url)])
            file.metadata = details.metadata.to_json()
            return len(photo)

        with line("media"), ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool:
            started = time.monotonic()
            results = [pool.submit(fetch, file, stored_path(file)) for file in files]
            size = sum(result.result() for result in results if not result.exception())
            time.sleep(max(started + size / BYTES_PER_SECOND - time.monotonic(), 0))
        outcomes = [(file, result.exception()) for file, result in zip(files, results, strict=True)]
        for file, error in sorted(outcomes, key=lambda outcome: outcome[1] is not None):
            self._record(file, error)
        if len(self.refusals_in_a_row) >= MOST_REFUSALS_IN_A_ROW:
            back_off(media_server(), min(self.refusals_in_a_row))

    def _record(self, file: CommonsFile, error: BaseException | None) -> None:
        if error is None:
            file.state, self.failures_in_a_row, self.refusals_in_a_row = State.DOWNLOADED, 0, []
            file.save(update_fields=["state", "metadata"])
            self.on_arrival(file)
        elif isinstance(error, FileRefused):
            self.refusals_in_a_row.append(error.seconds)
            if file.refused_until:  # it has had its second chance
                self._pass(file, error)
            file.refused_until = timezone.now() + timedelta(seconds=error.seconds)
            file.save(update_fields=["refused_until"])
        elif isinstance(error, ServiceBusy) or not isinstance(error, UnreadableInput):
            raise error
        else:
            # A photo that cannot be scaled may give a server error, so it takes a run of them to blame the service.
            self._pass(file, error)
            self.failures_in_a_row += isinstance(error, ServiceError)
            if self.failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
                raise ServiceError(f"{MOST_FAILURES_IN_A_ROW} downloads in a row failed. The last: {error}") from error

    def _pass(self, file: CommonsFile, error: UnreadableInput) -> None:
        file.state = State.PASSED
        file.save(update_fields=["state"])
        self.on_failure(file_name(file.title), str(error))
