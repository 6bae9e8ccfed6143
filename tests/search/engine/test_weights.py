import os
import shutil
from pathlib import Path

import pytest
from huggingface_hub import constants, hf_hub_download

from geo.locate.answer import Status
from geo.locate.locating import locate
from search.collection import add_paths
from search.engine.building import graph_path
from search.engine.describing import load_descriptions
from search.engine.weights import SMALL, fetch_weights, outdated_photos, weights_state
from search.jobs import request_refresh
from search.models import Photo
from search.ops.checking.checks import MODEL, find_problems
from tests.programs import wait_for


@pytest.fixture
def weights_folder(settings, tmp_path):
    """The folder that the user names, as yet empty, on a machine that has built no model."""
    settings.VISEARCH_MODEL_CACHE, settings.VISEARCH_WEIGHTS = tmp_path / "cache", tmp_path / "weights"
    settings.VISEARCH_WEIGHTS.mkdir()
    return settings.VISEARCH_WEIGHTS


def download():
    try:
        return hf_hub_download(SMALL.repository, "model.safetensors", revision=SMALL.revision)
    except OSError:
        pytest.skip("the model's weights cannot be fetched")


@pytest.fixture
def published():
    return download()


@pytest.fixture
def graph(settings, tmp_path, published):
    """A built model that may be damaged."""
    assert fetch_weights().ready
    built, settings.VISEARCH_MODEL_CACHE = graph_path(SMALL), tmp_path
    return Path(shutil.copy(built, tmp_path))


def descriptions():
    return load_descriptions(list(Photo.objects.values_list("pk", flat=True))).values()


def answer_to(town, number):
    return locate((town / "queries" / f"query-{number}.jpg").read_bytes(), name="", public_only=False)


def test_it_works_by_sift_alone_and_catches_up_when_the_weights_arrive(db, town, run_jobs, weights_folder, published):
    add_paths([town / "reference.csv"], public=True)
    run_jobs()
    assert "has no model.safetensors" in weights_state().message
    assert {photo.model for photo in descriptions()} == {""}
    assert (answer_to(town, 2).status, answer_to(town, 8).status) == (Status.LOCATED, Status.UNKNOWN)

    (weights_folder / "model.safetensors").symlink_to(published)
    assert fetch_weights().ready
    assert answer_to(town, 2).status == Status.LOCATED
    request_refresh()
    run_jobs()

    assert {photo.model for photo in descriptions()} == {SMALL.name}
    assert answer_to(town, 2).status == Status.LOCATED


def test_a_collection_stays_whole_and_searchable_when_the_weights_are_lost(collection, town, weights_folder):
    assert not outdated_photos().exists()
    assert answer_to(town, 2).status == Status.LOCATED


def test_other_weights_are_refused_by_name(weights_folder):
    (weights_folder / "model.safetensors").write_bytes(b"something else")
    state = fetch_weights()
    assert not state.ready
    assert "is not that of facebook/dinov2-small" in state.message


def test_another_quality_describes_the_collection_again(db, town, run_jobs, settings, published):
    add_paths(sorted((town / "reference").glob("heron-library-[12].jpg")), public=True)
    run_jobs()
    settings.VISEARCH_QUALITY = "fine"
    assert answer_to(town, 2).recognised

    request_refresh()
    run_jobs()

    assert [len(photo.patches) > 500 for photo in descriptions()] == [True, True]
    assert answer_to(town, 2).recognised


@pytest.mark.parametrize("mender", ["search", "refresh", "probe"])
def test_a_truncated_model_is_noticed_and_built_again(collection, graph, town, run_jobs, visitor, mender):
    os.truncate(graph, graph.stat().st_size // 2)
    assert find_problems(deep=False) == {MODEL: [str(graph)]}
    if mender == "search":
        assert answer_to(town, 2).status == Status.LOCATED
    elif mender == "refresh":
        request_refresh()
        run_jobs()
    else:
        assert visitor.get("/ready").status_code == 503
        wait_for(lambda: visitor.get("/ready").status_code == 200)
    assert weights_state().ready


def test_one_wrong_bit_that_cannot_be_mended_leaves_matching_by_sift(collection, graph, town, settings, tmp_path):
    settings.VISEARCH_WEIGHTS = tmp_path
    data = bytearray(graph.read_bytes())
    data[len(data) // 2] ^= 1
    graph.write_bytes(data)
    assert weights_state().damaged
    assert answer_to(town, 2).status == Status.LOCATED
    assert "has no model.safetensors" in weights_state().message


def test_a_damaged_download_is_fetched_again_at_the_pinned_revision(settings, tmp_path, monkeypatch):
    settings.VISEARCH_MODEL_CACHE, settings.VISEARCH_WEIGHTS = tmp_path / "cache", None
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    downloaded = Path(download())
    assert downloaded.resolve().is_relative_to(tmp_path)
    os.truncate(downloaded, 1000)
    assert fetch_weights().ready
