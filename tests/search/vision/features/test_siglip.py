"""siglip_reference.npz holds what Hugging Face Transformers gives, in full precision."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from search.engine.building import graph_path
from search.engine.meanings import current_world_model
from search.vision.features.siglip import PhotoTower, TextTower, from_bytes, to_bytes

REFERENCE = np.load(Path(__file__).with_name("siglip_reference.npz"))
TEXTS = REFERENCE["texts"].tolist()


@pytest.fixture(scope="module")
def archive(built_world_model):
    with ZipFile(graph_path(current_world_model())) as opened:
        yield opened


@pytest.fixture(scope="module")
def text_tower(archive):
    return TextTower(archive)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_photos_vector_is_that_of_the_reference_implementation(archive, threads):
    y, x = np.mgrid[:300, :400]
    channels = [127 + 120 * np.sin(x / 23 + y / 41), (x // 50 + y // 60) % 2 * 200 + 20, x * y % 251]
    assert PhotoTower(archive, threads=threads)(np.dstack(channels).astype(np.uint8)) @ REFERENCE["photo_vector"] > 0.99


def test_texts_are_cut_into_the_reference_tokens_whatever_their_case(text_tower):
    np.testing.assert_array_equal(text_tower.token_ids([text.upper() for text in TEXTS]), REFERENCE["token_ids"])


def test_a_texts_vector_is_that_of_the_reference_implementation_by_either_route(text_tower, monkeypatch):
    assert (text_tower(TEXTS) * REFERENCE["text_vectors"]).sum(axis=1).min() > 0.98
    monkeypatch.setattr(text_tower, "_has_short_cut", False)
    assert (text_tower(TEXTS) * REFERENCE["text_vectors"]).sum(axis=1).min() > 0.99


def test_empty_overlong_and_broken_texts_keep_their_places(text_tower):
    vectors = text_tower(["", "tower " * 500, TEXTS[0], "\ud800<pad>\0"])
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert (vectors @ REFERENCE["text_vectors"][0]).argmax() == 2
    assert text_tower([]).shape == (0, 768)


def test_eight_bits_keep_a_vector_within_half_a_step():
    vectors = np.random.default_rng(3).normal(size=(4, 33)).astype(np.float32) * np.float32([[0], [1e-4], [1], [1e4]])
    steps = np.abs(vectors).max(axis=1, keepdims=True) / 127
    assert (np.abs(from_bytes(to_bytes(vectors)) - vectors) <= steps * 0.501).all()


def test_the_model_and_an_atlas_of_70000_names_fit_in_600_mb(archive):
    assert Path(archive.filename).stat().st_size + 70_000 * 1024 < 600e6
