import numpy as np
import pytest

from search.collection import add_paths
from search.formats.decode import decode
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


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def random_codes(rng):
    return lambda count, words=4: rng.integers(0, 2**64, (count, words), dtype=np.uint64)


@pytest.fixture
def random_frames(rng):
    return lambda count: rng.uniform([0, 0, 0.003], [1, 0.75, 0.02], (count, 3)).astype(np.float32)


@pytest.fixture(scope="session")
def facade(town):
    return decode((town / "queries" / "query-1.jpg").read_bytes()).pixels


@pytest.fixture
def features():
    """Makes a description from frames and codes alone."""
    from search.vision.features.description import Description

    no_model = {"model": "", "vector": np.empty(0, np.float32), "grid": (0, 0), "patches": np.empty((0, 8), np.uint64)}
    return lambda frames, sift: Description(extent=(1, 0.75), frames=frames, sift=sift, **no_model)
