"""Cuts a second machine's link in mid-import, then checks that nothing was lost or done twice.

    python -m benchmarks.two_hosts

It needs Linux and root. Both machines are network namespaces of its own, joined to each other and to nothing else. The
first has PostgreSQL and Redis, and the second a worker. The data folder is shared by being on the same disk, so unlike
one on NFS it stays in reach. The cut comes at the worst moment: as the worker is given the collection's lock.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import psutil

from benchmarks.kills import PATIENCE_S, audit
from tests.programs import Cli, wait_for
from tests.servers import PostgreSQL, Redis
from visearch_site.home import prepare_home

FIRST, SECOND = "192.0.2.1", "192.0.2.2"  # set aside for examples


class ListeningPostgreSQL(PostgreSQL):
    def command(self) -> list[Any]:
        (rules := self.folder / "rules").write_text(f"local all all trust\nhost all all {FIRST}/24 trust\n")
        return [*super().command(), "-c", f"listen_addresses={FIRST}", "-c", f"hba_file={rules}"]


class ListeningRedis(Redis):
    def command(self) -> list[Any]:
        return [*super().command(), "--port", "6379", "--bind", FIRST, "--protected-mode", "no"]


class SecondHost(Cli):
    """Its commands run in a namespace with its own name and network."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        super().__init__(folder)
        keeper = stack.enter_context(subprocess.Popen(["unshare", "--net", "--uts", "cat"], stdin=subprocess.PIPE))
        wait_for(lambda: psutil.Process(keeper.pid).name() == "cat")
        self._there = ["nsenter", "--target", str(keeper.pid), "--net", "--uts"]
        _run(f"ip link add first type veth peer name second netns {keeper.pid}")
        for command in (f"ip address add {FIRST}/24 dev first", "ip link set lo up", "ip link set first up"):
            _run(command)
        for command in (f"ip address add {SECOND}/24 dev second", "ip link set second up", "hostname second"):
            _run(command, self._there)
        stack.callback(self.stop_all)

    def link(self, state: str) -> None:
        _run(f"ip link set second {state}", self._there)

    def _command(self, arguments: tuple[Any, ...]) -> list[str]:
        return [*self._there, *super()._command(arguments)]


def _run(command: str, where: list[str] | None = None) -> None:
    subprocess.run([*(where or []), *command.split()], check=True)


def _is_waiting_for_a_lock(address: str) -> bool:
    from django.db import connection

    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_stat_clear_snapshot()")
        cursor.execute("SELECT 1 FROM pg_stat_activity WHERE client_addr = %s AND wait_event_type = 'Lock'", [address])
        return cursor.fetchone() is not None


def run(first: Cli, second: SecondHost, files: list[Path]) -> list[str]:
    from django.db import connection

    from search.models import Job, Photo, collection_lock

    during, afterwards = files[:-4], files[-4:]
    second.start("worker", "--processes", "1")
    adding = first.start("add", *during)
    wait_for(Photo.objects.exists)
    with collection_lock():
        wait_for(lambda: _is_waiting_for_a_lock(SECOND))
        second.link("down")
        cut_at = time.monotonic()
        print(f"The link was cut with {Photo.objects.count()} of {len(during)} photos in.", flush=True)
    helper = first.start("worker", "--processes", "1")
    connection.cursor().execute(f"SET lock_timeout = '{PATIENCE_S}s'")
    with collection_lock():
        print(f"Changes could be made again after {time.monotonic() - cut_at:.0f} s.", flush=True)
    faults = ["the import failed"] if adding.wait(2 * PATIENCE_S) else []
    print(f"The first machine finished the import after {time.monotonic() - cut_at:.0f} s.", flush=True)
    helper.terminate()
    helper.wait()
    second.link("up")
    mended_at = time.monotonic()
    faults += ["the next import failed"] if first.start("add", *afterwards).wait(2 * PATIENCE_S) else []
    print(f"With its link back, the second did the next import alone in {time.monotonic() - mended_at:.0f} s.")
    wait_for(lambda: not Job.objects.unfinished().exists(), PATIENCE_S)
    return faults + audit([file.name for file in files], {})


def main() -> None:
    if sys.argv[1:] != ["--inside"]:
        os.execvp("unshare", ["unshare", "--net", sys.executable, "-m", "benchmarks.two_hosts", "--inside"])
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (logs := folder / "second").mkdir()
        with ExitStack() as hosts:
            second = SecondHost(logs, hosts)
            database = stack.enter_context(ListeningPostgreSQL.running())
            stack.enter_context(ListeningRedis.running())
            name = database.new_database().partition("?")[0].rpartition("/")[2]
            os.environ.update(DATABASE_URL=f"postgresql://visearch@{FIRST}/{name}", REDIS_URL=f"redis://{FIRST}/0")
            os.environ.update(VISEARCH_HOME=str(folder / "home"), VISEARCH_OFFLINE="1", VISEARCH_WORKERS="0")
            os.environ.update(DJANGO_SETTINGS_MODULE="visearch_site.settings")
            prepare_home()
            from search.sample.town import render_town

            render_town(folder / "town")
            hosts.callback((first := Cli(folder)).stop_all)
            first.env = second.env = dict(os.environ)
            faults = ["it did not get to the end"]
            try:
                faults = run(first, second, sorted(folder.glob("town/reference/*.jpg")))
            finally:
                if faults:
                    print(*(log.read_text()[-3000:] for log in folder.rglob("output-*.txt")), sep="\n", file=sys.stderr)
    if faults:
        sys.exit("\n".join(faults))
    print("Nothing is lost, nothing is doubled and no job hangs.")


if __name__ == "__main__":
    main()
