"""The same program on PostgreSQL and Redis, both started here for the purpose."""

import json

import httpx
import psycopg
import redis

from tests.programs import wait_for
from tests.servers import Redis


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


def test_site_answers_while_redis_is_down_and_work_begins_when_it_is_back(cli):
    with Redis.running() as server:
        server.process.kill()
        server.process.wait()
        cli.env |= {"REDIS_URL": f"redis+socket://{server.socket}", "VISEARCH_WORKERS": "1"}
        site = cli.serve()
        wait_for(lambda: "Cannot connect to redis" in site.log.read_text())
        assert httpx.get(site.url, trust_env=False, timeout=60).status_code == 200
        assert cli.sql("SELECT kind, state FROM search_job") == [("refresh", "queued")]
        server.start()
        wait_for(lambda: cli.sql("SELECT state FROM search_job") == [("done",)])
        assert (site.poll(), "Traceback" in site.log.read_text()) == (None, False)
