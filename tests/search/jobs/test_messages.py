"""Jobs carried by their messages alone, through the real SQLite broker."""

import sqlite3
from contextlib import closing, suppress

import pytest
from django.db import transaction

from search.jobs import Batches, Step, enqueue, request_refresh
from search.jobs.broker import app, connected, queue_length
from search.jobs.kinds import listed
from search.jobs.queueing import sweep
from search.jobs.running import take_turn
from search.models import Job, Source

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def deliver():
    """Call it to act on waiting messages, as a worker would. Gives their tasks' names."""

    def deliver(most=1000, act=take_turn):
        names = []
        with connected() as connection:
            channel = connection.default_channel
            while len(names) < most and (message := channel.basic_get(app.conf.task_default_queue, no_ack=True)):
                names.append(message.headers["task"])
                act(*message.decode()[0])
        return names

    deliver(act=lambda *_: None)
    return deliver


def spelling(seen):
    return Batches("Working", lambda job, _: [(x, x) for x in job.source.name], lambda job, x: seen.append(x), 1)


def test_refresh_runs_as_named_tasks_that_the_worker_knows(deliver):
    import search.jobs.tasks  # noqa: F401

    request_refresh()
    names = deliver()
    assert Job.objects.get().state == "done"
    assert [name for name in names if name in ("index", "link", "cluster")] == ["index", "link", "cluster"]
    assert {*names, "reconstruct", *listed("JOBS")} <= set(app.tasks)


@pytest.mark.parametrize(("brief_s", "turns"), [(60, ["trial", "named"]), (0, ["trial", "trial", "named", "trial"])])
def test_steps_share_a_turn_while_it_is_brief_unless_they_have_a_name(deliver, start, monkeypatch, brief_s, turns):
    monkeypatch.setattr("search.jobs.running._BRIEF_TURN_S", brief_s)
    seen = []
    start(*(Step("Working", lambda job, _: seen.append(job.step), task) for task in ("", "", "named")))
    assert (deliver(), seen, Job.objects.get().state) == (turns, [0, 1, 2], "done")


def test_message_is_sent_only_once_the_job_is_committed(deliver):
    with suppress(ZeroDivisionError), transaction.atomic():
        request_refresh()
        raise ZeroDivisionError
    with transaction.atomic():
        request_refresh()
        assert queue_length() == 0
    assert queue_length() == 1


def test_small_job_overtakes_a_large_one_however_often_that_was_sent(deliver, start):
    seen = []
    start(spelling(seen), source=Source.objects.create(name="a" * 30))
    deliver(2)
    for _ in range(25):
        sweep()
    assert queue_length() == 20
    small = start(spelling(seen), source=Source.objects.create(name="b"))
    deliver()
    assert (seen.count("a"), seen.count("b"), Job.objects.get(pk=small.pk).state) == (30, 1, "done")
    assert seen.index("b") <= 3


def test_next_batch_is_offered_while_the_first_is_in_hand(deliver, start):
    waiting = []
    start(Batches("Working", lambda *_: [("a", 1), ("b", 2)], lambda *_: waiting.append(queue_length()), 1))
    deliver()
    assert waiting == [1, 0]


def test_job_that_waited_for_another_follows_it_with_no_sweep(deliver, start):
    start(Step("Working", lambda *_: None))
    enqueue("trial", title="Second", params={"n": 2})
    deliver()
    assert list(Job.objects.values_list("state", flat=True)) == ["done", "done"]


def test_sweep_makes_up_for_a_lost_message_and_purges_delivered_ones(deliver, start, settings):
    start(Step("Working", lambda *_: None))
    assert deliver(act=lambda *_: None) == ["trial"]
    sweep()
    deliver()
    assert Job.objects.get().state == "done"
    sweep()
    with closing(sqlite3.connect(settings.VISEARCH_BROKER_FILE)) as broker:
        assert broker.execute("SELECT count(*) FROM kombu_message").fetchone() == (0,)
