import shutil

import pytest

from search.collection import add_paths
from search.collection.changes import finish_unchanged
from search.jobs import request_refresh
from search.models import IndexEntry, Job


@pytest.fixture
def folder(add, town, tmp_path):
    for path in sorted((town / "reference").glob("*.jpg"))[:2]:
        shutil.copy(path, tmp_path / f"{path.stem[-1]}.jpg")
    add(tmp_path)
    return tmp_path


def rescanned(folder):
    [job] = add_paths([folder], public=False)
    finish_unchanged([job])
    job.refresh_from_db()
    return job


def test_a_rescan_that_finds_nothing_needs_no_worker(folder):
    job = rescanned(folder)
    assert (job.state, job.counts) == (Job.State.DONE, {"unchanged": 2})
    assert job.source.scanned_at == job.finished_at


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: shutil.copy(folder / "1.jpg", folder / "3.jpg"),
        lambda folder: (folder / "1.jpg").unlink(),
        lambda folder: (folder / "1.xmp").write_text("<x:xmpmeta/>"),
        lambda folder: [path.unlink() for path in folder.iterdir()],
        lambda _: IndexEntry.objects.update(quality="fine"),
        lambda _: request_refresh(),
    ],
    ids=["new file", "deleted file", "new sidecar", "empty folder", "other quality", "unfinished job"],
)
def test_anything_else_is_left_to_the_worker(folder, change):
    change(folder)
    assert rescanned(folder).state == Job.State.QUEUED
