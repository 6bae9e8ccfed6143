"""Running the real `visearch` program, with a data folder of its own."""

import os
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

MANAGE = Path(__file__).resolve().parents[1] / "manage.py"


def wait_for(condition, seconds=240):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


class Cli:
    def __init__(self, folder):
        self.home = folder / "home"
        self.env = os.environ | {"VISEARCH_HOME": str(self.home), "VISEARCH_WORKERS": "2"}
        self._folder = folder
        self._started = []

    def __call__(self, *arguments, stdin=""):
        return subprocess.run(
            self._command(arguments),
            env=self.env,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )

    def start(self, *arguments):
        """In the background. `.log` is the file that gets its output."""
        log = self._folder / f"output-{len(self._started)}.txt"
        with log.open("wb") as output:
            process = subprocess.Popen(self._command(arguments), env=self.env, stdout=output, stderr=output)
        process.log = log
        self._started.append(process)
        return process

    def serve(self, *arguments):
        """A listening server, with its `.url` and, if there is no curator yet, its `.setup_url`."""
        server = self.start("serve", "--port", "0", *arguments)
        wait_for(lambda: "Ctrl-C" in server.log.read_text() or server.poll() is not None)
        assert server.poll() is None, server.log.read_text()
        links = re.findall(r"https?://\S+", server.log.read_text())
        server.url, server.setup_url = links[0], next((link for link in links if "/setup/" in link), None)
        return server

    def sql(self, query):
        """Rows of the default database; none until it has its tables."""
        address = f"file:{self.home / 'visearch.sqlite3'}?mode=rw"
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(address, uri=True)) as database:
            return database.execute(query).fetchall()
        return []

    def stop_all(self):
        for process in self._started:
            process.terminate()
            process.wait()

    @staticmethod
    def _command(arguments):
        return [sys.executable, str(MANAGE), *map(str, arguments)]


def descendants(process):
    return [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
