"""The same program on PostgreSQL and Redis, both started here for the purpose."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
import redis

from tests.programs import wait_for


def program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return shutil.which(name) or (debian[-1] if debian else pytest.skip(f"{name} is not installed"))


@pytest.fixture
def sockets():
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        yield Path(folder)


@pytest.fixture
def postgresql(sockets):
    initdb, pg_ctl, data = program("initdb"), program("pg_ctl"), sockets / "data"
    user = "nobody" if os.getuid() == 0 else None  # it refuses to run as root
    if user:
        shutil.chown(sockets, user)

    def run(*command):
        subprocess.run(command, user=user, cwd=sockets, check=True, stdout=subprocess.DEVNULL)

    run(initdb, "-D", data, "-U", "visearch", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
    run(pg_ctl, "-D", data, "-o", f"-k {sockets} -c listen_addresses= -c fsync=off", "-l", data / "log", "start")
    yield f"postgresql://visearch@/postgres?host={sockets}"
    run(pg_ctl, "-D", data, "-m", "immediate", "stop")


@pytest.fixture
def redis_socket(sockets):
    path = sockets / "redis.sock"
    command = [program("redis-server"), "--port", "0", "--unixsocket", path, "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        wait_for(path.exists)
        yield path
        server.terminate()


def test_separate_worker_imports_through_redis_into_postgresql(cli, town, postgresql, redis_socket):
    cli.env |= {"DATABASE_URL": postgresql, "REDIS_URL": f"redis+socket://{redis_socket}", "VISEARCH_WORKERS": "0"}
    worker = cli.start("worker", "--processes", "2")
    added = cli("add", town / "reference.csv", town / "reference", "--public")
    assert added.returncode == 0, added.stderr
    located = cli("locate", town / "queries" / "query-1.jpg", "--format", "jsonl")
    assert json.loads(located.stdout)["status"] == "located"
    with psycopg.connect(postgresql) as database:
        counts = database.execute("SELECT count(*), count(DISTINCT photo_id) FROM search_photofile").fetchone()
    assert counts == (72, 36)
    assert redis.Redis(unix_socket_path=str(redis_socket)).info("commandstats")["cmdstat_lpush"]["calls"] > 0
    assert not list(cli.home.glob("*.sqlite3"))

    removed = cli("remove", town / "reference.csv", town / "reference")
    assert (removed.returncode, "Photos removed: 36" in removed.stdout) == (0, True), removed.stderr
    worker.terminate()
    assert worker.wait() == 0
    assert "Traceback" not in worker.log.read_text()
