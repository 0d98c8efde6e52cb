"""Sixteen floats that kernels treat as one value: one of LLVM's portable vectors.

They have ``+``, ``-``, ``*``, min and max. ``&``, ``|`` and ``^`` act on their bits, and ``<`` sets
all of a lane's bits or none. Arrays must be contiguous, with elements of 32 bits, which are moved
as they are. A row is ``LANES`` consecutive elements, and its number is not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import float32, int64, types, void
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, overload, register_model

LANES = 16

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)
_BITS = ir.VectorType(_INT, LANES)
_step: Callable[[Callable[..., Any]], Any] = intrinsic


class _Lanes(types.Type):
    pass


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, _VECTOR)


_lanes = _Lanes("Lanes")


def aligned_rows(count: int) -> np.ndarray:
    """Empty rows, each of which fills one cache line."""
    room = np.empty((count + 1) * LANES, np.float32)
    start = -room.ctypes.data // room.itemsize % LANES
    return room[start : start + count * LANES].reshape(count, LANES)


def _address(context: Any, builder: Any, kind: types.Array, array: Any, row: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


@_step
def load(_context: Any, array: Any, row: Any) -> Any:
    """A row of an array."""

    def write(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _lanes(array, int64), write


@_step
def store(_context: Any, array: Any, row: Any, lanes: Any) -> Any:
    """Write a row of an array."""

    def write(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return void(array, int64, _lanes), write


@_step
def spread(_context: Any, value: Any) -> Any:
    """One number in every lane."""

    def write(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), values[0], _INT(0))
        return builder.shuffle_vector(first, first, _BITS(None))

    return _lanes(float32), write


@_step
def pick(_context: Any, lanes: Any, order: Any) -> Any:
    """``lanes[order]``, by the lowest four bits in each lane of ``order``."""

    def write(context: Any, builder: Any, _: Any, values: Any) -> Any:
        numbers, picked = builder.bitcast(values[1], _BITS), _VECTOR(None)
        features = context.codegen().magic_tuple()[2]  # LLVM does not find these by itself.
        if "+avx512f" in features:
            return _permuted(builder, "avx512.permvar.sf.512", values[0], numbers)
        if "+avx2" in features:
            return _picked_by_halves(builder, values[0], numbers)
        numbers = builder.and_(numbers, _BITS(LANES - 1))
        for lane in map(_INT, range(LANES)):
            value = builder.extract_element(values[0], builder.extract_element(numbers, lane))
            picked = builder.insert_element(picked, value, lane)
        return picked

    return _lanes(_lanes, _lanes), write


def _permuted(builder: Any, instruction: str, vector: Any, numbers: Any) -> Any:
    kind = ir.FunctionType(vector.type, [vector.type, numbers.type])
    permute = get_or_insert_function(builder.module, kind, f"llvm.x86.{instruction}")
    return builder.call(permute, [vector, numbers])


def _picked_by_halves(builder: Any, vector: Any, numbers: Any) -> Any:
    def halves(whole: Any) -> list[Any]:
        places = (ir.VectorType(_INT, 8)(list(range(start, start + 8))) for start in (0, 8))
        return [builder.shuffle_vector(whole, whole, own) for own in places]

    def from_half(source: Any) -> Any:
        pieces = [_permuted(builder, "avx2.permps", source, own) for own in halves(numbers)]
        return builder.shuffle_vector(*pieces, _BITS(list(range(LANES))))

    low, high = map(from_half, halves(vector))
    is_high = builder.icmp_signed("<", builder.shl(numbers, _BITS(28)), _BITS(0))
    return builder.select(is_high, high, low)


def _define(function: Callable[..., Any], write: Callable[[Any, Any, Any], Any]) -> None:
    @_step
    def step(_context: Any, a: Any, b: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda _context, builder, _, values: write(builder, *values)

    @overload(function)
    def choose(a, b):  # type: ignore[no-untyped-def]  # numba compares the annotations too.
        return (lambda a, b: step(a, b)) if a == b == _lanes else None


def _if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _on_bits(operation: Callable[..., Any]) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, *pair: builder.bitcast(
        operation(builder, *(builder.bitcast(lanes, _BITS) for lanes in pair)), _VECTOR
    )


def _less(builder: Any, a: Any, b: Any) -> Any:
    return builder.bitcast(_if_less(builder, a, b, _BITS(-1), _BITS(0)), _VECTOR)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.and_, _on_bits(ir.IRBuilder.and_))
_define(operator.or_, _on_bits(ir.IRBuilder.or_))
_define(operator.xor, _on_bits(ir.IRBuilder.xor))
_define(operator.lt, _less)
_define(min, lambda builder, a, b: _if_less(builder, a, b, a, b))
_define(max, lambda builder, a, b: _if_less(builder, b, a, a, b))
