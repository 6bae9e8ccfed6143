import json
import shutil

import pytest
from django.core.management import call_command
from huggingface_hub import constants

from geo.evaluation.measuring import measure
from geo.evaluation.sets import read_set
from geo.guess.guessing import is_ready
from geo.guess.learning import learn_atlas
from geo.locate import guessing, locating
from geo.models import AtlasPlace
from search.common.progress import no_progress
from search.engine import building
from search.engine.building import Published, graph_path, prepare
from search.engine.meanings import current_world_model
from search.models import TextMeaning

SIGHTS = {"Mount Everest": (27.99, 86.93, 230), "Town hall": (50.0, 10.0, 100), "Sahara": (23.0, 12.0, 90)}


@pytest.fixture
def atlas(world_model):
    for name, (latitude, longitude, fame) in SIGHTS.items():
        AtlasPlace.objects.create(
            key=name, kind="sight", name=name, latitude=latitude, longitude=longitude, radius_m=1000, fame=fame
        )


def test_the_atlas_is_learnt_a_part_at_a_time_the_best_known_first(atlas):
    assert not is_ready()
    assert learn_atlas(1) == (1, 3)
    assert (TextMeaning.objects.get().text, is_ready()) == ("Mount Everest", True)
    assert [learn_atlas(5), learn_atlas(5)] == [(3, 3), (3, 3)]


def test_with_no_collection_the_command_guesses_and_gives_no_location(atlas, town, capsys):
    learn_atlas(3)
    call_command("locate", str(town / "queries" / "query-2.jpg"), "--format=jsonl")
    printed = capsys.readouterr()
    answer = json.loads(printed.out)
    assert (answer["status"], answer["location"], printed.err) == ("unknown", None, "")
    assert answer["best_guess"] == {"latitude": 50.0, "longitude": 10.0}
    first = answer["guesses"][0]
    assert set(first) == {"name", "kind", "latitude", "longitude", "radius_m", "confidence", "wikipedia"}
    assert (first["name"], first["kind"]) == ("Town hall", "sight")


def test_the_model_does_not_run_for_a_located_photo(collection, atlas, town, monkeypatch):
    learn_atlas(1)
    monkeypatch.delattr(guessing, "photo_meaning")
    answer = locating.locate((town / "queries" / "query-2.jpg").read_bytes(), name="", public_only=True)
    assert (answer.status, answer.guesses) == ("located", [])


def test_a_set_with_no_references_is_judged_by_its_guesses(atlas, town, tmp_path):
    learn_atlas(3)
    shutil.copy(town / "queries" / "query-2.jpg", tmp_path)
    (tmp_path / "queries.csv").write_text("file,latitude,longitude,covered\nquery-2.jpg,50.1,10,0\n")
    figures = measure(read_set(tmp_path), no_progress).figures
    assert [figures[key].count for key in ("within_1km", "within_25km", "sure_guesses_right")] == [0, 1, 0]


def test_a_download_that_is_not_to_be_kept_leaves_only_what_was_built(world_model, settings, tmp_path, monkeypatch):
    settings.VISEARCH_MODEL_CACHE, settings.VISEARCH_WEIGHTS = tmp_path / "cache", None
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    real = current_world_model()
    [(small_file, sha256)] = real.other_files
    monkeypatch.setattr(building, "WEIGHTS_FILE", small_file)
    model = Published(repository=real.repository, revision=real.revision, sha256=sha256, keep_download=False)

    assert prepare(model, lambda target, weights: shutil.copy(weights, target), no_progress) == ""

    assert [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size] == [graph_path(model)]
