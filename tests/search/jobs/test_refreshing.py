import pytest

from search.engine.weights import fetch_weights, outdated_photos, weights_state
from search.jobs import request_refresh
from search.models import Job, Photo
from search.ops.checking.tasks import refresh_if_due
from tests.pictures import write_picture


def test_photos_added_without_the_weights_catch_up_when_they_arrive(add, run_jobs, settings, tmp_path):
    real = settings.VISEARCH_MODEL_CACHE, settings.VISEARCH_WEIGHTS
    settings.VISEARCH_MODEL_CACHE = settings.VISEARCH_WEIGHTS = tmp_path / "empty"
    assert add(write_picture(tmp_path / "a.jpg", 1)).state == "done"
    assert not weights_state().ready

    settings.VISEARCH_MODEL_CACHE, settings.VISEARCH_WEIGHTS = real
    if not (weights := fetch_weights()).ready:
        pytest.skip(weights.message)
    assert list(outdated_photos()) == [Photo.objects.get()]
    job = request_refresh()
    run_jobs()
    job.refresh_from_db()
    assert (job.state, job.counts["described again"], outdated_photos().count()) == ("done", 1, 0)


def test_routine_refresh_is_queued_only_when_none_is_recent(db, run_jobs):
    refresh_if_due()
    run_jobs()
    refresh_if_due()
    assert list(Job.objects.values_list("kind", "state")) == [("refresh", "done")]
