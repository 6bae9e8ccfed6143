import socket
import subprocess
import sys
from dataclasses import replace
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from search.common.errors import UnreadableInput
from search.jobs import Batches, Later, Step, request_refresh
from search.jobs.claims import LEASE, MAX_CRASHES, claim, ready_jobs, release_abandoned
from search.models import Job, JobItem, Source
from tests.programs import wait_for

pytestmark = pytest.mark.django_db


class Killed(BaseException):
    """Leaves a claim behind, as a killed worker does."""


def each_of(letters, work, size=8):
    return Batches("Working", lambda job, progress: [(letter, letter) for letter in letters], work, size)


def expire_claims():
    for model in (Job, JobItem):
        model.objects.filter(token__isnull=False).update(heartbeat_at=timezone.now() - 2 * LEASE)
    release_abandoned()


def run_through_crashes(run_jobs):
    for _ in range(MAX_CRASHES):
        with pytest.raises(Killed):
            run_jobs()
        expire_claims()
    run_jobs()


def test_steps_run_in_order_and_outcomes_are_counted(start, run_jobs):
    seen = []
    job = start(each_of("abc", lambda job, x: seen.append(x) or "seen", 2), Step("End", lambda *_: seen.append("end")))
    run_jobs()
    job.refresh_from_db()
    assert (seen, job.state, job.summary) == (["a", "b", "c", "end"], "done", "3 seen")


def test_item_that_raises_is_named_and_the_rest_go_on(start, run_jobs):
    job = start(each_of("102", lambda job, digit: "good" if 1 / int(digit) else None))
    run_jobs()
    job.refresh_from_db()
    assert (job.state, job.counts) == ("done", {"good": 2, "failed": 1})
    assert str(job.notes.get()) == "0: ZeroDivisionError: division by zero"


def test_save_that_raises_is_rolled_back(start, run_jobs):
    def save():
        Source.objects.create(name="half-saved")
        raise OSError("Stale file handle")

    job = start(each_of("a", lambda job, letter: save))
    run_jobs()
    assert not Source.objects.exists()
    assert "Stale file handle" in job.notes.get().cause


def test_results_saved_together_are_each_saved_once_and_only_the_bad_ones_fail(start, run_jobs):
    def work(job, letter):
        def save():
            Source.objects.create(name=letter)
            if letter == "x":
                raise OSError("Stale file handle")
            return "saved"

        if letter == "y":
            raise UnreadableInput("It is cut off.")
        return save

    job = start(replace(each_of("abxcydefghijklmn", work), gather_s=60))
    run_jobs()
    job.refresh_from_db()
    assert "".join(Source.objects.order_by("pk").values_list("name", flat=True)) == "abcdefghijklmn"
    assert (job.counts, job.done) == ({"saved": 14, "failed": 2}, 16)
    assert sorted(map(str, job.notes.all())) == ["x: OSError: Stale file handle", "y: It is cut off."]


def test_step_that_raises_fails_the_job_with_its_cause(start, run_jobs):
    def refuse(job, progress):
        raise UnreadableInput("The table has no header.")

    job = start(Step("Reading", refuse), Step("Never", lambda *_: pytest.fail("ran on")))
    run_jobs()
    job.refresh_from_db()
    assert (job.state, job.error, job.finished) == ("failed", "The table has no header.", True)


def test_item_that_kills_workers_is_set_aside_and_its_neighbours_are_done_once(start, run_jobs):
    seen = []

    def work(job, letter):
        if letter == "x":
            raise Killed
        seen.append(letter)

    job = start(each_of("abxcdefg", work))
    run_through_crashes(run_jobs)
    job.refresh_from_db()
    assert (job.state, "".join(seen)) == ("done", "abcdefg")
    assert str(job.notes.get()).startswith("x: It was set aside")


def test_step_that_keeps_killing_workers_fails_the_job(start, run_jobs):
    def die(job, progress):
        raise Killed

    job = start(Step("Dying", die))
    run_through_crashes(run_jobs)
    job.refresh_from_db()
    assert (job.state, "worker died" in job.error) == ("failed", True)


def test_worker_that_has_been_replaced_saves_nothing(start, run_jobs):
    def work(job, letter):
        expire_claims()
        claim(JobItem.objects.all())
        return lambda: Source.objects.create(name="stale").name

    start(each_of("a", work))
    run_jobs()
    assert (Source.objects.count(), JobItem.objects.count()) == (0, 1)


def test_claim_is_kept_while_its_worker_lives_and_freed_as_soon_as_it_is_dead(start):
    start()
    assert claim(Job.objects.all())
    release_abandoned()
    assert claim(Job.objects.all()) is None
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    Job.objects.update(worker=f"{ended.pid}@{socket.gethostname()}")
    release_abandoned()
    assert claim(Job.objects.all())


def test_postponed_step_runs_again_only_when_due(start, run_jobs):
    calls = []

    def ask(job, progress):
        calls.append(job.pk)
        if len(calls) == 1:
            raise Later(3600)

    job = start(Step("Asking", ask))
    run_jobs()
    assert (len(calls), Job.objects.unfinished().count()) == (1, 1)
    Job.objects.update(due_at=timezone.now())
    run_jobs()
    job.refresh_from_db()
    assert (len(calls), job.state) == (2, "done")


def test_small_job_does_not_wait_for_a_large_one(start, run_jobs):
    seen = []
    plan = Batches("Working", lambda job, _: [(x, x) for x in job.source.name], lambda job, x: seen.append(x), 1)
    for letters in ("aaaaaa", "b"):
        start(plan, source=Source.objects.create(name=letters))
    run_jobs()
    assert seen.index("b") < 3


def test_waiting_job_is_reused_and_a_running_one_is_followed():
    first = request_refresh()
    assert request_refresh() == first
    claim(Job.objects.all(), state="running")
    assert request_refresh() != first
    assert not ready_jobs().exists()


@pytest.mark.django_db(transaction=True)
def test_long_step_keeps_its_claim_by_heartbeat(start, run_jobs, monkeypatch):
    monkeypatch.setattr("search.jobs.claims.HEARTBEAT_S", 0.01)

    def linger(job, progress):
        Job.objects.update(heartbeat_at=(long_ago := timezone.now() - 2 * LEASE))
        wait_for(Job.objects.filter(heartbeat_at__gt=long_ago).exists, seconds=30)
        release_abandoned()
        assert Job.objects.get().token == job.token

    job = start(Step("Lingering", linger))
    run_jobs()
    job.refresh_from_db()
    assert (job.state, job.error) == ("done", "")


def test_job_left_unfinished_by_the_last_release_runs_whatever_its_steps_were(start, run_jobs):
    seen = []
    job = start(Step("New", lambda *_: seen.append("new")), each_of("ab", lambda job, x: seen.append(x)))
    JobItem.objects.create(job=job, name="Of a step that has another number now", payload="b")
    claim(Job.objects.all(), state="running", step=1)
    import_module("search.migrations.0002_job_turns").restart_unfinished_jobs(apps, None)
    run_jobs()
    assert (seen, Job.objects.get().state) == (["new", "a", "b"], "done")
