from dataclasses import replace

import psutil
import pytest
from PIL import Image

from geo.evaluation.methods import PHOTO_BYTES, Trial, measure_methods
from geo.evaluation.sets import SetQuery, read_set
from search.common.errors import UnreadableInput
from search.common.progress import no_progress
from search.lab.detectors.named import DEFAULT_DETECTOR
from search.lab.retrieval.methods import METHODS


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    path = tmp_path_factory.mktemp("blank") / "blank.png"
    Image.new("RGB", (64, 48)).save(path)
    return path


@pytest.fixture(scope="module")
def squares(town, blank):
    """Two of the town's squares and a query of each. A blank photo is the last reference and the last query."""
    whole = read_set(town)
    references = {path: at for path, at in whole.references.items() if path.name.startswith(("twinspire", "weavers"))}
    return replace(whole, references=references | {blank: None}, queries=[*whole.queries[2:4], SetQuery(path=blank)])


@pytest.fixture(scope="module")
def trial(squares):
    return Trial([squares], DEFAULT_DETECTOR, no_progress)


@pytest.mark.parametrize("name", METHODS)
def test_a_method_finds_each_square_and_nothing_for_a_blank_photo(name, trial, squares):
    if METHODS[name].detector == DEFAULT_DETECTOR:
        (result,) = trial.measure(name)
    else:
        (result,) = measure_methods([squares], [name], no_progress)
    *found, nothing = result.outcomes
    assert [outcome.ranking[0].name.split("-")[0] for outcome in found] == ["twinspire", "weavers"]
    assert [outcome.best_guess for outcome in found] == [squares.references[outcome.ranking[0]] for outcome in found]
    assert (nothing.ranking, nothing.best_guess) == ([], None)


def test_every_method_that_learns_no_descriptor_works_with_one_reference(squares):
    path = next(iter(squares.references))
    alone = replace(squares, references={path: None}, queries=[SetQuery(path=path)])
    names = [name for name, each in METHODS.items() if each.detector == DEFAULT_DETECTOR and not each.words.learn]
    names.remove("fmh-small")  # under so few words none is unique, so there is no origin
    assert [result.outcomes[0].ranking for result in measure_methods([alone], names, no_progress)] == [[path]] * len(
        names
    )
    with pytest.raises(UnreadableInput, match="too few references match"):
        measure_methods([alone], ["learnt"], no_progress)


def test_references_without_features_are_refused(squares, blank):
    with pytest.raises(UnreadableInput, match="no reference has a feature"):
        measure_methods([replace(squares, references={blank: None})], ["bow"], no_progress)


def test_a_set_too_large_for_memory_is_refused_before_any_photo_is_read(squares, tmp_path):
    absent = (tmp_path / f"{k}.jpg" for k in range(psutil.virtual_memory().total // PHOTO_BYTES + 1))
    with pytest.raises(UnreadableInput, match="GB of memory"):
        measure_methods([replace(squares, references=dict.fromkeys(absent))], ["bow"], no_progress)


def test_a_damaged_reference_is_named(squares, tmp_path):
    (tmp_path / "torn.jpg").write_text("not a photo")
    with pytest.raises(UnreadableInput, match=r"torn\.jpg: "):
        measure_methods([replace(squares, references={tmp_path / "torn.jpg": None})], ["bow"], no_progress)
