import pytest

from search.importing import add_paths


@pytest.fixture
def add(db, run_jobs):
    """Import one path and give its finished job."""

    def add(path, *, public=False):
        [job] = add_paths([path], public=public)
        run_jobs()
        job.refresh_from_db()
        return job

    return add
