"""A PostgreSQL and a Redis of our own, each on a socket in a temporary folder."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest
import redis

from tests.programs import wait_for


def program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return shutil.which(name) or (debian[-1] if debian else pytest.skip(f"{name} is not installed"))


class Server:
    """`process` is the server itself, and after that has ended `start` starts another on the same data."""

    user = None

    def __init__(self, folder):
        self.folder = folder

    @classmethod
    @contextmanager
    def running(cls):
        with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
            server = cls(Path(folder))
            server.start()
            try:
                yield server
            finally:
                server.process.send_signal(server.stop_signal)
                server.process.wait()

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(self.command(), user=self.user, cwd=self.folder, stdout=log, stderr=log)
        wait_for(lambda: self.answers() or self.process.poll() is not None)
        assert self.process.poll() is None, (self.folder / "log").read_text()


class PostgreSQL(Server):
    user = "nobody" if os.getuid() == 0 else None  # it refuses to run as root
    stop_signal = signal.SIGQUIT

    def __init__(self, folder):
        super().__init__(folder)
        if self.user:
            shutil.chown(folder, self.user)
        command = [program("initdb"), "data", "-U", "visearch", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(command, user=self.user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    def command(self):
        return [program("postgres"), "-D", "data", "-k", self.folder, "-c", "listen_addresses=", "-c", "fsync=off"]

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
            return True

    def url(self, name):
        return f"postgresql://visearch@/{name}?host={self.folder}"

    def new_database(self):
        name = f"db_{uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as database:
            database.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Server):
    stop_signal = signal.SIGTERM

    @property
    def socket(self):
        return self.folder / "redis.sock"

    def command(self):
        return [program("redis-server"), "--port", "0", "--unixsocket", self.socket, "--save", ""]

    def answers(self):
        with suppress(redis.ConnectionError), redis.Redis(unix_socket_path=str(self.socket), retry=None) as client:
            return client.ping()


@pytest.fixture(scope="session")
def postgresql_server():
    with PostgreSQL.running() as server:
        yield server


@pytest.fixture
def postgresql(postgresql_server):
    """The address of an empty database."""
    return postgresql_server.new_database()


@pytest.fixture
def redis_socket():
    with Redis.running() as server:
        yield server.socket
