"""The distances from one binary code to a block of others, as vector instructions.

Few x86 processors can count the bits of a vector. For the rest, what LLVM makes of a plain loop is several times slower
than adding the words up first and counting by the byte (Muła et al. 2018), which numba has no way to say.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

LANES = 16  # codes in a block
Words = NDArray[np.uint32]

_WORD = ir.IntType(32)
_WORDS, _BYTES = ir.VectorType(_WORD, LANES), ir.VectorType(ir.IntType(8), 4 * LANES)


def _count_bits(builder: Any, vector: Any) -> Any:
    name = f"llvm.ctpop.v{vector.type.count}{vector.type.element}"
    function = builder.module.declare_intrinsic(name, fnty=ir.FunctionType(vector.type, [vector.type]))
    return builder.call(function, [vector])


def _count_directly(builder: Any, words: list[Any]) -> Any:
    return reduce(builder.add, [_count_bits(builder, word) for word in words])


def _count_by_byte(builder: Any, words: list[Any]) -> Any:
    """For at most 31 words, so that no byte's count overflows."""
    counts, power = [], 0
    while words:
        carries = []
        while len(words) >= 3:  # three words have as many bits as their sum and twice their carry
            a, b, c, *words = words
            words.append(builder.xor(builder.xor(a, b), c))
            carries.append(builder.or_(builder.and_(a, b), builder.and_(builder.or_(a, b), c)))
        for word in words:
            by_byte = builder.bitcast(_count_bits(builder, builder.bitcast(word, _BYTES)), _WORDS)
            counts.append(builder.shl(by_byte, _WORDS([power] * LANES)))
        words, power = carries, power + 1
    total = reduce(builder.add, counts)
    for bits, mask in (8, 0x00FF00FF), (16, 0xFFFF):
        halves = total, builder.lshr(total, _WORDS([bits] * LANES))
        total = builder.add(*(builder.and_(half, _WORDS([mask] * LANES)) for half in halves))
    return total


def _counts_vectors(context: Any) -> bool:
    machine, _, features = context.codegen().magic_tuple()
    return not machine.startswith("x86") or "+avx512vpopcntdq" in features


def _block_distances(_typing_context: Any, code: Any, blocks: Any, out: Any, block: Any, width: Any) -> Any:
    if not isinstance(width, types.IntegerLiteral) or any(array.layout != "C" for array in (code, blocks, out)):
        return None

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        def item(kind: Any, array: Any, of: Any, index: Any) -> Any:
            start = context.make_array(kind)(context, builder, array).data
            return builder.gep(builder.bitcast(start, of.as_pointer()), [index])

        number, differing = args[3].type, []
        first = builder.mul(args[3], number(width.literal_value))
        for w in range(width.literal_value):
            own = builder.insert_element(_WORDS(None), builder.load(item(code, args[0], _WORD, number(w))), _WORD(0))
            theirs = builder.load(item(blocks, args[1], _WORDS, builder.add(first, number(w))), align=4)
            differing.append(builder.xor(builder.shuffle_vector(own, own, _WORDS(None)), theirs))
        count = _count_directly if _counts_vectors(context) else _count_by_byte
        builder.store(count(builder, differing), item(out, args[2], _WORDS, args[3]), align=4)

    return types.none(code, blocks, out, types.intp, width), generate


# Inside a kernel: from `code` (W,) to one `block` of `blocks` (B, W, LANES), into that block of `out` (B * LANES,).
# The `width` W must be a constant.
block_distances = cast(
    Callable[[Words, Words, NDArray[np.int32], int, int], None], intrinsic(prefer_literal=True)(_block_distances)
)
