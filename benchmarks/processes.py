"""CPU time of a command and of every process that it starts."""

import os
import resource
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from geo.evaluation.running import PROGRAM, ScratchHome

SAMPLE_S = 0.05  # a process's last moments go uncounted, up to this long


def use_home(folder: Path) -> Path:
    """From now on this process and its commands work there, at the default quality, on one thread."""
    environment = ScratchHome(folder).environment
    os.environ.clear()
    os.environ.update(environment, VISEARCH_WORKERS="1", VISEARCH_THREADS="1", VISEARCH_QUALITY="")
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # for Python processes that are not the command
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program does not compile its source at each start
    os.environ["DJANGO_SETTINGS_MODULE"] = "visearch_site.settings"
    return folder


class Metered:
    def __init__(self, *arguments: str | os.PathLike[str], **variables: str) -> None:
        self.process = subprocess.Popen([*PROGRAM, *arguments], env=os.environ | variables, stdout=subprocess.DEVNULL)
        self._root = psutil.Process(self.process.pid)
        self._seconds = {self._root: 0.0}

    def cpu_ms(self) -> float:
        """So far. Processes that have ended or lost their parent still count, if an earlier call saw them."""
        with suppress(psutil.NoSuchProcess):
            self._seconds = dict.fromkeys(self._root.children(recursive=True), 0.0) | self._seconds
        for process in self._seconds:
            with suppress(psutil.NoSuchProcess):
                times = process.cpu_times()
                self._seconds[process] = times.user + times.system
        return 1000 * sum(self._seconds.values())


def program_ms(*command: str | os.PathLike[str], **variables: str) -> float:
    """Run any program to its end. Exact, but only for one that waits for its children, which a worker does not."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, env=os.environ | variables, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def cpu_ms_of(*arguments: str | os.PathLike[str], **variables: str) -> float:
    """Run a visearch command to its end."""
    with running(*arguments, **variables) as command:
        while command.process.poll() is None:
            command.cpu_ms()
            time.sleep(SAMPLE_S)
    if command.process.returncode:
        raise subprocess.CalledProcessError(command.process.returncode, command.process.args)
    return command.cpu_ms()


@contextmanager
def running(*arguments: str | os.PathLike[str], **variables: str) -> Iterator[Metered]:
    command = Metered(*arguments, **variables)
    try:
        yield command
    finally:
        command.process.terminate()
        command.process.wait()


@contextmanager
def serving(**variables: str) -> Iterator[tuple[Metered, httpx.Client]]:
    """A server on loopback that is ready for queries, and a client of its API."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = f"http://127.0.0.1:{port}"
    with (
        running("serve", "--port", str(port), **variables) as server,
        httpx.Client(base_url=f"{site}/api/v1/", timeout=300, trust_env=False) as client,
    ):
        while server.process.poll() is None:
            with suppress(httpx.ConnectError):
                if client.get(f"{site}/ready").is_success:
                    break
            time.sleep(0.2)
        else:
            raise RuntimeError("visearch serve stopped before it answered.")
        yield server, client


def curator_token() -> str:
    """Creates the first curator of the home in use."""
    code = (
        "import secrets; from search.ops.accounts import *;"
        "print(create_api_token(create_first_curator(setup_token(), 'curator', secrets.token_urlsafe()))[1])"
    )
    return subprocess.check_output([*PROGRAM, "shell", "-v", "0", "-c", code], text=True).strip()


def private_bytes(process: psutil.Process) -> int:
    """Without mapped files: the index and the database are the system's page cache, shared by every process."""
    memory = process.memory_info()
    return memory.rss - memory.shared
