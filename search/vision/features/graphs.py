"""Builds transformers as ONNX graphs straight from their published weights, so that nobody needs PyTorch."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from scipy.linalg import hadamard

from search.vision.features.stages import STAGE_INPUTS

Weights = Mapping[str, NDArray[np.float32]]
HEAD_WIDTH = 64
RUNTIME = "com.microsoft"  # ONNX Runtime's fused operators
# Seven bits: with eight, the products overflow on processors that have AVX2 but not VNNI.
LARGEST_INT8_WEIGHT = 63
ROTATED_TOGETHER = 64


class Affine(NamedTuple):
    """A linear layer's (out, in) and (out,), or a norm's gain and offset."""

    weight: NDArray[np.float32]
    bias: NDArray[np.float32]

    @classmethod
    def named(cls, weights: Weights, *names: str) -> "Affine":
        """Several are joined, so that one product computes them all."""
        return cls(*(np.concatenate([weights[f"{name}.{part}"] for name in names]) for part in cls._fields))


class Layer(NamedTuple):
    attention_norm: Affine
    attention_inputs: Affine  # queries, keys and values
    attention_output: Affine
    mlp_norm: Affine
    mlp_input: Affine
    mlp_output: Affine
    activation: str  # an operator of ONNX Runtime


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], outputs: int = 1, **attributes: Any) -> Any:
        """Append a node, and give the name of its output, or a list of several."""
        names = [f"node{len(self.nodes)}_{index}" for index in range(outputs)]
        self.nodes.append(helper.make_node(operator, [self._name(value) for value in inputs], names, **attributes))
        return names[0] if outputs == 1 else names

    def linear(self, x: str, layer: Affine, *, int8: bool) -> Any:
        if not int8:
            return self.add("Add", self.add("MatMul", x, layer.weight.T), layer.bias)
        scale = (np.abs(layer.weight).max(axis=1) / LARGEST_INT8_WEIGHT + 1e-12).astype(np.float32)
        rounded = np.round(layer.weight.T / scale).astype(np.int8)
        return self.add("DynamicQuantizeMatMul", x, rounded, scale, "", layer.bias, domain=RUNTIME)

    def normed_linear(self, x: str, norm: Affine, layer: Affine, *, int8: bool) -> Any:
        # The norm's gain and offset go into the layer after it, which evens out what is quantised.
        plain = self.add("LayerNormalization", x, np.ones_like(norm.weight), epsilon=1e-6)
        return self.linear(plain, Affine(layer.weight * norm.weight, layer.bias + layer.weight @ norm.bias), int8=int8)

    def attend(self, queries: str | NDArray[np.float32], keys: str, values: str, *, width: int) -> Any:
        return self.add("MultiHeadAttention", queries, keys, values, num_heads=width // HEAD_WIDTH, domain=RUNTIME)

    def serialise(self, inputs: Sequence[str], outputs: Sequence[str]) -> bytes:
        def declared(names: Sequence[str]) -> list[Any]:
            return [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]

        model = helper.make_model(
            helper.make_graph(self.nodes, "stage", declared(inputs), declared(outputs), self.constants),
            opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(RUNTIME, 1)],
            ir_version=9,
        )
        return bytes(model.SerializeToString())

    def _name(self, value: str | NDArray[Any]) -> str:
        if isinstance(value, str):
            return value
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)


class EvenGraph(Graph):
    """For a model that eight bits would spoil: what is rounded is first made about equally large throughout.

    Channels are mixed by a rotation, which the weights undo (Ashkboos et al. 2024).
    """

    def linear(self, x: str, layer: Affine, *, int8: bool) -> Any:
        if not int8:
            return super().linear(x, layer, int8=False)
        weight, bias = layer
        if len(weight) < weight.shape[1]:  # after the activation, a few tokens are hundreds of times the others
            lengths = self.add("Add", self.add("ReduceL2", x, np.array([-1])), np.array([1e-6], np.float32))
            product = self._rotated(self.add("Div", x, lengths), Affine(weight, np.zeros_like(bias)))
            return self.add("Add", self.add("Mul", product, lengths), bias)
        importance = np.mean(weight**2, axis=0) ** 0.25 + np.float32(1e-6)
        return self._rotated(self.add("Mul", x, importance), Affine(weight / importance, bias))

    def _rotated(self, x: str, layer: Affine) -> Any:
        signs = np.random.default_rng(0).choice([-1, 1], (ROTATED_TOGETHER, 1))
        rotation = (hadamard(ROTATED_TOGETHER) * signs / ROTATED_TOGETHER**0.5).astype(np.float32)
        mixed = self.add("MatMul", self.add("Reshape", x, np.array([-1, ROTATED_TOGETHER])), rotation)
        weight = (layer.weight.reshape(-1, ROTATED_TOGETHER) @ rotation).reshape(layer.weight.shape)
        return super().linear(self.add("Reshape", mixed, self.add("Shape", x)), Affine(weight, layer.bias), int8=True)


def attention_inputs(graph: Graph, x: str, layer: Layer, *, int8: bool) -> list[str]:
    """The tokens, and their queries, keys and values."""
    joined = graph.normed_linear(x, layer.attention_norm, layer.attention_inputs, int8=int8)
    return [x, *graph.add("Split", joined, outputs=3, axis=2, num_outputs=3)]


def layer_stages(
    layers: Sequence[Layer],
    finish: Callable[[Graph, str], str],
    *,
    int8: bool,
    float_layers: Collection[int] = (),
    kind: type[Graph] = Graph,
) -> Iterator[bytes]:
    """A graph for each layer. The model is cut wherever tokens are about to attend to one another.

    The last projection of each of `float_layers` stays in float, for layers whose few huge activations would
    otherwise take up all eight bits.
    """
    for number, (layer, following) in enumerate(zip(layers, [*layers[1:], None], strict=True)):
        graph = kind()
        keys, values = (graph.add("Concat", name, f"other_{name}", axis=1) for name in ("keys", "values"))
        attended = graph.attend("queries", keys, values, width=len(layer.mlp_norm.bias))
        x = graph.add("Add", "tokens", graph.linear(attended, layer.attention_output, int8=int8))
        hidden = graph.normed_linear(x, layer.mlp_norm, layer.mlp_input, int8=int8)
        hidden = graph.add(layer.activation, hidden, domain=RUNTIME)
        x = graph.add("Add", x, graph.linear(hidden, layer.mlp_output, int8=int8 and number not in float_layers))
        outputs = attention_inputs(graph, x, following, int8=int8) if following else [finish(graph, x)]
        yield graph.serialise(STAGE_INPUTS, outputs)
