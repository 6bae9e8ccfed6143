"""Runs a transformer that has been cut into one ONNX graph for each layer.

Given threads, the tokens go through each layer in two halves, which exchange only their keys and values. That keeps two
cores busier than ONNX Runtime's own threads do, which divide every operator.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from search.vision.threads import together

STAGE_INPUTS = ("tokens", "queries", "keys", "values", "other_keys", "other_values")

Stage: TypeAlias = onnxruntime.InferenceSession
Tokens = list[NDArray[np.float32]]  # themselves, and their queries, keys and values, each (B, N, D)


def load_stages(graphs: Iterable[bytes], *, threads: int) -> list[Stage]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = max(threads // 2, 1)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_cpu_mem_arena = False  # or each stage would keep its own working memory, cold by its next turn
    return [Stage(graph, options, providers=["CPUExecutionProvider"]) for graph in graphs]


def encode(layers: Sequence[Stage], embedded: Tokens, *, in_halves: bool) -> NDArray[np.float32]:
    """(N, D): what the layers make of one photo's tokens."""
    middle = embedded[0].shape[1] // (2 if in_halves else 1)
    first, second = [part[:, :middle] for part in embedded], [part[:, middle:] for part in embedded]
    for layer in layers:
        first, second = together(partial(advance, layer, first, second[2:]), partial(advance, layer, second, first[2:]))
    return np.concatenate([first[0][0], second[0][0]])


def advance(layer: Stage, tokens: Tokens, others: Sequence[NDArray[np.float32]]) -> Tokens:
    """`others` are the keys and values of the tokens that these attend to besides one another."""
    if not tokens[0].size:
        return tokens
    advanced: Tokens = layer.run(None, dict(zip(STAGE_INPUTS, [*tokens, *others], strict=True)))
    return advanced
