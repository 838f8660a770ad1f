"""Eight doubles as one value, for kernels.

Numba vectorises long loops well, but an 8 x 8 matrix is all loop preamble. These few operations give the small products
exact control of the registers. LLVM splits the vector to suit any processor. There are no bounds checks: rows must be
padded, as `padded_zeros` does.
"""

import ctypes
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from sbl_experiments.support.numba_private import element_pointer

WIDTH = 8
_IR_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


def padded(length: int) -> int:
    """The next multiple of the vector's width."""
    return -(-length // WIDTH) * WIDTH


def padded_zeros(*shape: int, dtype: type = float) -> np.ndarray:
    """Zeros whose last axis is padded to a multiple of `WIDTH` and whose rows start on cache lines."""
    shape = (*shape[:-1], padded(shape[-1]))
    raw = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, raw, -ctypes.addressof(ctypes.c_char.from_buffer(raw.data)) % 64)


def pad_rows(array: np.ndarray) -> np.ndarray:
    """A copy of `array` laid out as by `padded_zeros`."""
    copy = padded_zeros(*array.shape, dtype=array.dtype.type)
    copy[..., : array.shape[-1]] = array
    return copy


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__("float64x8")


_VECTOR = _Vector()


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _IR_VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(element_pointer(context, builder, signature, arguments), _IR_VECTOR.as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), order))


def _on_values(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, arguments: emit(builder, *arguments)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The 8 real or 4 complex numbers from `array[index]` on."""
    return _VECTOR(array, index), lambda context, builder, *call: builder.load(
        _address(context, builder, *call), align=8
    )


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the vector from `array[index]` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, index, vector), emit


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """Eight copies of a number."""

    def emit(builder: Any, value: Any) -> Any:
        first = builder.insert_element(ir.Constant(_IR_VECTOR, ir.Undefined), value, ir.IntType(32)(0))
        return _shuffle(builder, first, [0] * WIDTH)

    return _VECTOR(types.float64), _on_values(emit)


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, entry by entry."""

    def emit(builder: Any, a: Any, b: Any, c: Any) -> Any:
        return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

    return _VECTOR(a, b, c), _on_values(emit)


@intrinsic
def times_j(typing: Any, vector: Any) -> Any:
    """Four complex numbers, each multiplied by j."""

    def emit(builder: Any, vector: Any) -> Any:
        swapped = _shuffle(builder, vector, [lane ^ 1 for lane in range(WIDTH)])
        return builder.fmul(swapped, ir.Constant(_IR_VECTOR, [-1.0, 1.0] * (WIDTH // 2)))

    return _VECTOR(vector), _on_values(emit)


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _reduce(builder: Any, vector: Any, combine: Callable[[Any, Any, Any], Any]) -> Any:
    for distance in (4, 2, 1):
        vector = combine(builder, vector, _shuffle(builder, vector, [lane ^ distance for lane in range(WIDTH)]))
    return builder.extract_element(vector, ir.IntType(32)(0))


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Any:
    """The greater of a and b, entry by entry."""
    return _VECTOR(a, b), _on_values(_greater)


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the eight entries."""
    return types.float64(vector), _on_values(lambda builder, vector: _reduce(builder, vector, ir.IRBuilder.fadd))


@intrinsic
def largest(typing: Any, vector: Any) -> Any:
    """The greatest of the eight entries."""
    return types.float64(vector), _on_values(lambda builder, vector: _reduce(builder, vector, _greater))
