"""Real Celery workers, started by the real program."""

import os
import signal

import pytest

from search.jobs.claims import is_running
from tests.pictures import write_picture
from tests.programs import descendants, wait_for

PHOTOS = 40


@pytest.fixture
def folder(tmp_path):
    for seed in range(PHOTOS):
        write_picture(tmp_path / f"{seed}.jpg", seed, gps=(50, 1))
    return tmp_path


def busy_pid(cli):
    held = "SELECT worker FROM search_jobitem WHERE token IS NOT NULL AND EXISTS (SELECT 1 FROM search_photo)"
    return int(wait_for(lambda: cli.sql(held))[0][0].partition("@")[0])


def test_import_survives_the_killing_of_a_process_and_of_the_whole_worker(cli, folder):
    adding = cli.start("add", folder)
    os.kill(first := busy_pid(cli), signal.SIGKILL)
    second = wait_for(lambda: (pid := busy_pid(cli)) != first and is_running(pid) and pid)
    processes = descendants(adding)
    assert second in processes
    for pid in processes:
        os.kill(pid, signal.SIGKILL)
    assert adding.wait() == 0, adding.log.read_text()
    assert f"{PHOTOS} added." in adding.log.read_text()
    assert cli.sql("SELECT count(*) FROM search_photo") == [(PHOTOS,)]
    assert not any(map(is_running, processes))


def test_killed_command_leaves_no_process_and_the_next_one_finishes_its_work(cli, folder):
    adding = cli.start("add", folder)
    busy_pid(cli)
    processes = descendants(adding)
    adding.kill()
    wait_for(lambda: not any(map(is_running, processes)))
    assert cli.sql("SELECT count(*) FROM search_jobitem WHERE token IS NOT NULL OR crashes > 0") == [(0,)]
    result = cli("refresh")
    assert result.returncode == 0, result.stderr
    assert f"Photos in the collection: {PHOTOS}\n" in result.stdout


def test_commands_started_together_on_a_new_home_all_succeed(cli, folder):
    files = sorted(folder.iterdir())
    commands = [cli.start("add", *paths) for paths in ([folder], files[:10], [*files[5:15], "--public"])]
    assert [command.wait() for command in commands] == [0, 0, 0], [command.log.read_text() for command in commands]
    assert cli.sql("SELECT count(*), sum(public) FROM search_photo") == [(PHOTOS, 10)]


def test_broker_that_cannot_be_reached_is_an_error_not_a_wait(cli, folder, tmp_path_factory):
    cli.env["REDIS_URL"] = f"redis+socket://{tmp_path_factory.mktemp('redis')}/absent.sock"
    result = cli("add", folder)
    assert (result.returncode, "absent.sock" in result.stderr, "Traceback" in result.stderr) == (1, True, False)
