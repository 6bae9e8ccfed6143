import resource
from contextlib import contextmanager

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from search.common.outages import WAITING_FOR_ROOM
from search.engine.parts import write_part
from search.jobs import Batches, Step
from search.jobs.claims import MAX_CRASHES
from search.models import IndexPart, Job
from tests.pictures import picture


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("in_batches", [False, True])
def test_work_waits_for_room_however_often_it_tries(start, run_jobs, home, in_batches):
    room = 1000

    def write(*_):
        with files_limited_to(room):
            write_part(IndexPart.Kind.SEGMENT, np.zeros(10_000), 0)

    job = start(Batches("Writing", lambda *_: [("a", 1)], write) if in_batches else Step("", write))
    for _ in range(MAX_CRASHES + 1):
        run_jobs()
        job.refresh_from_db()
        assert (job.finished, job.stage, list(home.glob("index/*"))) == (False, WAITING_FOR_ROOM, [])
        Job.objects.update(due_at=timezone.now())
    room = 100_000
    run_jobs()
    job.refresh_from_db()
    assert (job.state, job.notes.count(), len(list(home.glob("index/*")))) == ("done", 0, 1)


def test_upload_with_no_room_is_refused_and_leaves_no_file(curator, home, caplog):
    caplog.set_level("CRITICAL")
    with files_limited_to(1000):
        reply = curator.post("/api/v1/sources/upload/", {"files": SimpleUploadedFile("a.jpg", picture(1))})
    assert (reply.status_code, "disk is full" in reply.json()["detail"]) == (503, True)
    assert not list(home.rglob("*.jpg"))
