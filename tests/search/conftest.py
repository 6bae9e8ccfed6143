import pytest

from search.importing import add_paths
from search.jobs import enqueue
from search.jobs.kinds import listed


@pytest.fixture
def add(db, run_jobs):
    """Import one path and give its finished job."""

    def add(path, *, public=False):
        [job] = add_paths([path], public=public)
        run_jobs()
        job.refresh_from_db()
        return job

    return add


@pytest.fixture
def start(db, monkeypatch):
    """Queue a job of these steps."""

    def start(*steps, source=None):
        monkeypatch.setitem(listed("JOBS"), "trial", steps)
        return enqueue("trial", title="Trial", source=source)

    return start
