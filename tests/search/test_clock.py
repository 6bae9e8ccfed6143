"""What happens after the clock is set back two hours."""

import os
import time
from contextlib import contextmanager
from datetime import datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from search.collection.sources import source_folder
from search.collection.uploads import import_abandoned_uploads, start_upload, store_uploads
from search.jobs import Later, Step, request_refresh
from search.jobs.claims import LEASE, claim, follow_clock, ready_jobs, release_abandoned
from search.models import Job
from search.ops.checking.tasks import refresh_if_due
from search.ops.serving.admission import Allowance, Refusal

pytestmark = pytest.mark.django_db
BEFORE = 7200


@contextmanager
def clock_ahead(seconds):
    class Ahead(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(seconds=seconds)

    true_time = time.time
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timezone, "datetime", Ahead)
        patch.setattr(time, "time", lambda: true_time() + seconds)
        yield


def test_the_right_password_still_signs_in(curator_user):
    def sign_in(password):
        return Client().post("/sign-in/", {"username": "curator", "password": password}).status_code

    with clock_ahead(BEFORE):
        assert sign_in("a slip") == 200
    assert sign_in("a long pass phrase") == 302


def test_an_allowance_has_as_much_left_as_it_had():
    allowance = Allowance("Too many.", 10, 36_000)
    with clock_ahead(BEFORE):
        allowance.spend("someone", 7)
    allowance.spend("someone", 3)
    with pytest.raises(Refusal) as refused:
        allowance.spend("someone")
    assert refused.value.wait_s == pytest.approx(3600, abs=60)


def test_a_queued_job_runs_at_once(start, run_jobs):
    with clock_ahead(BEFORE):
        start(Step("Working", lambda *_: None))
    run_jobs()
    assert Job.objects.get().state == "done"


def test_a_postponed_job_waits_as_long_as_it_asked(start, run_jobs):
    def postpone(job, progress):
        raise Later(600)

    with clock_ahead(BEFORE):
        start(Step("Asking", postpone))
        run_jobs()
    follow_clock()
    with clock_ahead(500):
        assert not ready_jobs().exists()
    with clock_ahead(601):
        assert ready_jobs().exists()


def test_a_silent_worker_loses_its_claim_after_one_lease(start):
    with clock_ahead(BEFORE):
        start()
        claim(Job.objects.all())
    follow_clock()
    release_abandoned()
    assert not ready_jobs().exists()
    with clock_ahead(LEASE.total_seconds() + 1):
        release_abandoned()
        assert ready_jobs().exists()


def test_the_routine_refresh_goes_on(run_jobs):
    with clock_ahead(BEFORE):
        request_refresh()
        run_jobs()
    refresh_if_due()
    assert Job.objects.unfinished().count() == 1


def test_an_abandoned_upload_is_imported_after_the_usual_wait():
    store_uploads(source := start_upload("", public=False), [SimpleUploadedFile("a.jpg", b"a")])
    os.utime(source_folder(source), (time.time() + BEFORE,) * 2)
    import_abandoned_uploads()
    assert not source.jobs.exists()
    with clock_ahead(11 * 60):
        import_abandoned_uploads()
    assert source.jobs.count() == 1
