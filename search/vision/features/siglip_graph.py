"""SigLIP 2's published weights as the archive that its two towers read."""

from collections.abc import Iterable, Sequence
from math import isqrt
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import ArrayLike
from safetensors import safe_open

from search.vision.features.graphs import Affine, EvenGraph, Graph, Layer, Weights, attention_inputs, layer_stages
from search.vision.features.siglip import TABLE_PAGE, TextTower, to_bytes

TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"
# Any short texts would do.
TYPICAL_TEXTS = (
    *("paris", "mount fuji", "table mountain", "a red bus", "two dogs on a beach", "st mary's church, warwick"),
    *("museo del prado", "great mosque of kairouan", "a photo taken in peru", "brooklyn bridge", "schloss pillnitz"),
    *("yosemite national park", "nairobi, kenya", "wat arun", "a street market at night", "wembley stadium"),
)


def write_photo_tower(archive: ZipFile, source: Path, *, int8: bool) -> None:
    weights = _read(source, "vision_model.")
    layers, positions = _layers(weights), weights["embeddings.position_embedding.weight"]
    weight, bias = Affine.named(weights, "embeddings.patch_embedding")
    graph = EvenGraph()
    x = graph.linear("inputs", Affine(weight.transpose(0, 2, 3, 1).reshape(len(bias), -1), bias), int8=False)
    first = graph.serialise(["inputs"], attention_inputs(graph, graph.add("Add", x, positions), layers[0], int8=int8))
    rest = layer_stages(layers, lambda graph, x: x, int8=int8, kind=EvenGraph)
    _write_stages(archive, "photo", [first, *rest, _pooling(weights, int8)])
    _write_array(archive, "photo/patches_a_side", isqrt(len(positions)))


def write_text_tower(archive: ZipFile, source: Path, tokeniser: Path, *, int8: bool, working: Sequence[int]) -> None:
    """`working` are the padding positions that a short text needs, in order. With none, it takes no short cut."""

    def finish(graph: Graph, x: str) -> Any:
        norm, head = Affine.named(weights, "final_layer_norm"), Affine.named(weights, "head")
        return graph.normed_linear(x, norm, head, int8=False)

    weights = _read(source, "text_model.")
    layers, graph = _layers(weights), Graph()
    first = graph.serialise(["inputs"], attention_inputs(graph, "inputs", layers[0], int8=False))
    _write_stages(archive, "text", [first, *layer_stages(layers, finish, int8=int8, float_layers=[0])])
    _write_array(archive, "text/positions", weights["embeddings.position_embedding.weight"])
    archive.writestr("text/tokeniser", tokeniser.read_bytes())
    with safe_open(source, "np") as file:
        table = file.get_slice(TOKEN_TABLE)
        for page, start in enumerate(range(0, table.get_shape()[0], TABLE_PAGE)):
            _write_array(archive, f"table/{page}", to_bytes(table[start : start + TABLE_PAGE]))
    if working:
        _write_array(archive, "text/typical", TextTower(archive).typical_keys_and_values(TYPICAL_TEXTS))
        _write_array(archive, "text/working", working)


def _read(source: Path, prefix: str) -> Weights:
    with safe_open(source, "np") as file:
        names = [name for name in list(file.keys()) if name.startswith(prefix) and name != TOKEN_TABLE]
        return {name.removeprefix(prefix): file.get_tensor(name) for name in names}


def _layers(weights: Weights) -> list[Layer]:
    def layer(number: int) -> Layer:
        def named(*names: str) -> Affine:
            return Affine.named(weights, *(f"encoder.layers.{number}.{name}" for name in names))

        return Layer(
            attention_norm=named("layer_norm1"),
            attention_inputs=named("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
            attention_output=named("self_attn.out_proj"),
            mlp_norm=named("layer_norm2"),
            mlp_input=named("mlp.fc1"),
            mlp_output=named("mlp.fc2"),
            activation="FastGelu",
        )

    return [layer(number) for number in range(sum(name.endswith("layer_norm1.bias") for name in weights))]


def _pooling(weights: Weights, int8: bool) -> bytes:
    """One learnt query attends to all the patches."""
    weight, bias = weights["head.attention.in_proj_weight"], weights["head.attention.in_proj_bias"]
    width, graph = weight.shape[1], EvenGraph()
    query = weights["head.probe"] @ weight[:width].T + bias[:width]
    norm = Affine.named(weights, "post_layernorm")
    joined = graph.normed_linear("inputs", norm, Affine(weight[width:], bias[width:]), int8=int8)
    x = graph.attend(query, *graph.add("Split", joined, outputs=2, axis=2, num_outputs=2), width=width)
    x = graph.linear(x, Affine.named(weights, "head.attention.out_proj"), int8=False)
    norm, widen, narrow = (Affine.named(weights, f"head.{name}") for name in ("layernorm", "mlp.fc1", "mlp.fc2"))
    hidden = graph.add("FastGelu", graph.normed_linear(x, norm, widen, int8=False), domain="com.microsoft")
    return graph.serialise(["inputs"], [graph.add("Add", x, graph.linear(hidden, narrow, int8=False))])


def _write_stages(archive: ZipFile, tower: str, stages: Iterable[bytes]) -> None:
    for number, stage in enumerate(stages):
        archive.writestr(f"{tower}/{number}.onnx", stage)


def _write_array(archive: ZipFile, name: str, array: ArrayLike) -> None:
    with archive.open(f"{name}.npy", "w") as member:
        np.save(member, array)
