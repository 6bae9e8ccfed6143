import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from search.engine.weights import SMALL
from search.vision.features.dino import Dino
from search.vision.features.dino_graph import build_graph
from search.vision.threads import using_cores

# The first numbers of two unit tokens that Dinov2Model of Hugging Face Transformers gives for the pattern below.
REFERENCE_GLOBAL = [-0.0581, 0.0425, -0.0641, -0.0599, -0.0217, -0.002, -0.057, 0.0516]
REFERENCE_PATCH = [-0.0398, 0.0395, -0.0302, -0.0404, -0.0376, 0.0684, -0.019, 0.071]


@pytest.fixture(scope="module")
def graphs():
    try:
        weights = load_file(hf_hub_download(SMALL.repository, "model.safetensors"))
    except OSError:
        pytest.skip("the model's weights cannot be fetched")
    return [build_graph(weights, int8=int8, float_layers=SMALL.float_layers) for int8 in (False, True)]


@pytest.fixture(scope="module", params=[1, 2], ids=["whole", "in halves"])
def models(request, graphs):
    return [Dino(SMALL.name, graph, threads=request.param) for graph in graphs]


def test_the_graph_computes_what_the_reference_implementation_does(models):
    y, x = np.indices((112, 168))
    pattern = (np.dstack([x * 3 + y, x * y, y * 5]) % 256).astype(np.uint8)

    vector, patches = models[0](pattern, 96)

    assert patches.shape == (8, 12, 384)
    np.testing.assert_allclose(vector[:8], REFERENCE_GLOBAL, atol=2e-4)
    np.testing.assert_allclose(patches[5, 7, :8], REFERENCE_PATCH, atol=2e-4)


def test_a_second_core_changes_no_number(graphs, facade):
    model = Dino(SMALL.name, graphs[1], threads=2)
    with using_cores(2):
        shared = model(facade, 100)[1]
    np.testing.assert_array_equal(shared, model(facade, 100)[1])


def test_int8_agrees_with_float(models, facade):
    (exact_vector, exact), (vector, rounded) = (model(facade, 320) for model in models)
    assert exact_vector @ vector > 0.96
    assert (exact * rounded).sum(axis=2).mean() > 0.96


@pytest.mark.parametrize("shape", [(1, 1), (1, 1024), (1024, 2)])
def test_any_shape_costs_about_the_same_number_of_patches(models, shape):
    _, patches = models[1](np.zeros((*shape, 3), np.uint8), 64)
    assert 50 <= patches.shape[0] * patches.shape[1] <= 96
