"""DINOv2's published weights as ONNX graphs."""

from collections.abc import Collection
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import numpy as np

from search.vision.features.dino import POSITIONS_SIDE
from search.vision.features.graphs import Affine, Graph, Layer, Weights, attention_inputs, layer_stages


def build_graph(weights: Weights, *, int8: bool, float_layers: Collection[int] = ()) -> bytes:
    """The stages that `Dino` runs, as a zip file."""

    def finish(graph: Graph, x: str) -> Any:
        return graph.add("LayerNormalization", x, *Affine.named(weights, "layernorm"), epsilon=1e-6)

    layers = [_layer(weights, f"encoder.layer.{n}") for n in range(sum(key.endswith("norm1.bias") for key in weights))]
    graph = Graph()
    embedded = attention_inputs(graph, _embed(graph, weights), layers[0], int8=int8)
    stages = [graph.serialise(["patches", "rows", "columns"], embedded)]
    stages += layer_stages(layers, finish, int8=int8, float_layers=float_layers)

    packed = BytesIO()
    with ZipFile(packed, "w") as archive:
        for number, stage in enumerate(stages):
            archive.writestr(f"{number}.onnx", stage)
    return packed.getvalue()


def _embed(graph: Graph, weights: Weights) -> Any:
    """From `patches` (1, R * C, 588) to tokens (1, 1 + R * C, D), the global one first.

    The inputs `rows` (R, 37) and `columns` (C, 37) are the weights that resize the learnt positions.
    """
    projection = weights["embeddings.patch_embeddings.projection.weight"].transpose(0, 2, 3, 1)
    width = len(projection)
    bias = weights["embeddings.patch_embeddings.projection.bias"]
    patches = graph.linear("patches", Affine(projection.reshape(width, -1), bias), int8=False)

    learnt = weights["embeddings.position_embeddings"]
    # Two products resize the learnt positions many times faster than ONNX's own cubic Resize.
    by_row = graph.add("MatMul", "rows", learnt[0, 1:].reshape(POSITIONS_SIDE, -1))
    by_row = graph.add("Reshape", by_row, np.array([-1, POSITIONS_SIDE, width], np.int64))
    positions = graph.add("Reshape", graph.add("MatMul", "columns", by_row), np.array([1, -1, width], np.int64))
    patches = graph.add("Add", patches, positions)
    return graph.add("Concat", weights["embeddings.cls_token"] + learnt[:, :1], patches, axis=1)


def _layer(weights: Weights, prefix: str) -> Layer:
    def named(*names: str) -> Affine:
        return Affine.named(weights, *(f"{prefix}.{name}" for name in names))

    def scaled(layer: Affine, scale: str) -> Affine:
        gain = weights[f"{prefix}.{scale}.lambda1"]
        return Affine(layer.weight * gain[:, None], layer.bias * gain)

    return Layer(
        attention_norm=named("norm1"),
        attention_inputs=named(*(f"attention.attention.{part}" for part in ("query", "key", "value"))),
        attention_output=scaled(named("attention.output.dense"), "layer_scale1"),
        mlp_norm=named("norm2"),
        mlp_input=named("mlp.fc1"),
        mlp_output=scaled(named("mlp.fc2"), "layer_scale2"),
        activation="Gelu",
    )
