"""Kills the processes of a working installation at random, then checks that nothing was lost or done twice.

    python -m benchmarks.kills --kills 100 [--seed 1] [--sqlite]

It starts its own web server, worker, PostgreSQL and Redis in a temporary folder, and kills only those.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import httpx
import psutil
from PIL import ExifTags, Image

from tests.programs import Cli, wait_for
from tests.servers import PostgreSQL, Redis, Server
from visearch_site.home import prepare_home

STAGES = {
    "import": ["Reading photos", "Making photos searchable"],
    "merging": ["Building the index", "Learning visual words", "Indexing"],
    "clustering": ["Matching photos with one another", "Finding landmarks", "Naming landmarks"],
}
PATIENCE_S = 150  # longer than a claim's lease
MOST_DELAY_S = 0.04
PHOTOS_AT_ONCE = 2


class Installation:
    def __init__(self, cli: Cli, servers: dict[str, Server]) -> None:
        self.servers, self.cli = servers, cli
        cli.env["VISEARCH_WORKERS"] = "0"  # so that the web server runs none of its own
        self.worker = self.cli.start("worker", "--processes", "2")
        self.web = self.cli.serve()

    @property
    def victims(self) -> list[str]:
        return ["web server", "worker", "one process of the worker", *self.servers]

    def kill(self, victim: str, busy_pid: int) -> None:
        """Then starts it again, as a service manager would. The worker replaces its own processes."""
        if victim == "web server":
            _kill_family(self.web)
            self.web = self.cli.serve()
        elif victim == "worker":
            _kill_family(self.worker)
            self.worker = self.cli.start("worker", "--processes", "2")
        elif server := self.servers.get(victim):
            _kill_family(server.process)
            server.start()
        else:
            _kill([child for child in psutil.Process(self.worker.pid).children(True) if child.pid == busy_pid])


def _kill_family(process: Any) -> None:
    parent = psutil.Process(process.pid)
    _kill([parent, *parent.children(recursive=True)])
    process.wait()


def _kill(processes: list[psutil.Process]) -> None:
    from search.jobs.claims import is_running

    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(lambda: not any(is_running(process.pid) for process in processes))


class Curator:
    """Uses the API, and remembers what the server said it had accepted."""

    def __init__(self, site: Installation, town: Path, seed: int) -> None:
        from django.contrib.auth.models import User

        from search.ops.accounts import create_api_token

        token = create_api_token(User.objects.create_user("curator"))[1]
        self._client = httpx.Client(headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False)
        self._site, self._random, self._sent = site, random.Random(seed), 0
        self._views = sorted(town.glob("reference/*.jpg"))[:12]
        self.photos: list[str] = []
        self.tags: dict[str, int] = {}

    def upload(self) -> None:
        files = [self._new_photo() for _ in range(PHOTOS_AT_ONCE)]
        if self._post("sources/upload/", files=[("files", file) for file in files], data={"public": "true"}):
            self.photos += [name for name, _ in files]

    def tag(self, photo_id: int, seen: int) -> None:
        self._sent += 1
        tag = f"tag{self._sent}x"
        if self._post("review/photos/tag/", json={"photo_ids": [photo_id], "add": [tag], "seen": seen}):
            self.tags[tag] = photo_id

    def _post(self, path: str, **body: Any) -> bool:
        try:
            response = self._client.post(f"{self._site.web.url}api/v1/{path}", **body)
        except httpx.TransportError:
            return False
        if response.is_client_error:
            raise RuntimeError(f"{path} was refused: {response.text}")
        return response.is_success

    def _new_photo(self) -> tuple[str, bytes]:
        """One of the town's views, cropped differently. Each two dozen are a degree further east."""
        self._sent += 1
        exif, encoded = Image.Exif(), BytesIO()
        exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (50, 0, self._random.random()), 3: "E", 4: (self._sent // 24, 0, 0)}
        exif[ExifTags.Base.ImageDescription] = f"View {self._sent}"
        with Image.open(self._random.choice(self._views)) as view:
            left, top = self._random.randrange(60), self._random.randrange(60)
            view.crop((left, top, *view.size)).reduce(2).save(encoded, "JPEG", exif=exif)
        return f"{self._sent}.jpg", encoded.getvalue()


def wait_for_stage(phase: str, since: Any, curator: Curator, faults: set[str]) -> int:
    """Keeps the worker supplied until it is at that work, having taken it up after `since`. Gives the process's id."""
    from django.db.models import Q

    from search.jobs.claims import MAX_CRASHES
    from search.models import Job, JobItem

    # Work that its worker dies on MAX_CRASHES times running is set aside on purpose, so it is let off the last one.
    held = Q(heartbeat_at__gt=since, crashes__lt=MAX_CRASHES - 1)
    steps = Job.objects.filter(held, stage__in=STAGES[phase]).values_list("worker", flat=True)
    items = JobItem.objects.filter(held, job__stage__in=STAGES[phase]).values_list("worker", flat=True)
    spared = [model.objects.filter(crashes__gte=MAX_CRASHES - 1) for model in (Job, JobItem)]

    def busy_worker() -> str | None:
        if not Job.objects.unfinished().exists():
            faults.update(failed_work())
            curator.upload()
        return None if any(rows.exists() for rows in spared) else steps.first() or items.first()

    return int(wait_for(busy_worker, PATIENCE_S).partition("@")[0])


def failed_work() -> list[str]:
    from search.models import Job, JobNote

    jobs = [f"{job.title} failed: {job.error}" for job in Job.objects.filter(state=Job.State.FAILED)]
    return jobs + [f"failed: {note}" for note in JobNote.objects.filter(level=JobNote.Level.FAILED)]


def audit(accepted: list[str], tags: dict[str, int]) -> list[str]:
    from geo.models import Decision, Landmark
    from search.engine.snapshot import current_snapshot
    from search.models import IndexEntry, Photo
    from search.ops.checking.checks import find_problems

    photos, snapshot = Photo.objects.in_bulk(), current_snapshot()
    rows = snapshot.catalogue.ids.tolist() if snapshot else []
    indexed = Counter(photos[pk].name if pk in photos else f"removed photo {pk}" for pk in rows)
    names = {*accepted, *indexed, *(photo.name for photo in photos.values())}
    faults = [f"{name} is indexed {indexed[name]} times" for name in names if indexed[name] != 1]
    for tag, photo_id in tags.items():
        if tag not in photos[photo_id].tags or Decision.objects.filter(summary__endswith=tag).count() != 1:
            faults.append(f"the decision to add {tag} is lost or doubled")
    faults += [f"{entry} was never matched" for entry in IndexEntry.objects.filter(linked=False)]
    faults += [f"{problem.what}: {subjects}" for problem, subjects in find_problems(deep=True).items()]
    print(f"Accepted: {len(accepted)} photos and {len(tags)} decisions.", end=" ")
    print(f"In the collection: {len(photos)} photos and {Landmark.objects.count()} landmarks.")
    return faults + failed_work()


def run(site: Installation, curator: Curator, kills: int, seed: int) -> set[str]:
    from django.db import connection
    from django.utils import timezone

    from geo.review.decisions import latest_decision
    from search.models import Job, Photo

    chance, faults, since, started = random.Random(seed), set[str](), timezone.now(), time.monotonic()
    for number in range(1, kills + 1):
        victim, phase = chance.choice(site.victims), chance.choice(list(STAGES))
        uploads, which, delay_s = chance.random() < 0.3, chance.random(), chance.uniform(0, MOST_DELAY_S)
        ids, seen = list(Photo.objects.order_by("pk").values_list("pk", flat=True)), latest_decision()
        pid = wait_for_stage(phase, since, curator, faults)
        with ThreadPoolExecutor(1) as thread:  # a request is under way at every kill
            request = (curator.upload,) if uploads or not ids else (curator.tag, ids[int(which * len(ids))], seen)
            reply = thread.submit(*request)
            time.sleep(delay_s)
            since = timezone.now()
            site.kill(victim, pid)
            reply.result()
        connection.close()
        print(f"{number:4}  {time.monotonic() - started:4.0f} s  {victim}, during {phase}", flush=True)
    wait_for(lambda: not Job.objects.unfinished().exists(), PATIENCE_S)
    return faults | set(audit(curator.photos, curator.tags))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=100, metavar="N")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sqlite", action="store_true", help="with no PostgreSQL and no Redis")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        servers: dict[str, Any] = {}
        os.environ.update(DATABASE_URL="", REDIS_URL="", VISEARCH_HOME=str(folder / "home"), TMPDIR=str(folder))
        os.environ.update(VISEARCH_AUTO_GAZETTEER="0", DJANGO_SETTINGS_MODULE="visearch_site.settings")
        if not options.sqlite:
            servers = {kind.__name__: stack.enter_context(kind.running()) for kind in (PostgreSQL, Redis)}
            os.environ["DATABASE_URL"] = servers["PostgreSQL"].new_database()
            os.environ["REDIS_URL"] = f"redis+socket://{servers['Redis'].socket}"
        prepare_home()
        from search.models import Job
        from search.sample.town import render_town

        render_town(folder / "town")
        stack.callback((cli := Cli(folder)).stop_all)
        site = Installation(cli, servers)
        try:
            faults = run(site, Curator(site, folder / "town", options.seed), options.kills, options.seed)
        except AssertionError:
            faults = {f"work hangs: {list(Job.objects.unfinished().values('title', 'stage', 'worker'))}"}
        if faults:
            sys.exit("\n".join([site.worker.log.read_text()[-4000:], *sorted(faults)]))
        print(f"After {options.kills} kills nothing is lost, nothing is doubled and no job hangs.")


if __name__ == "__main__":
    main()
