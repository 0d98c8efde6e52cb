"""Steps for kernels that numba would not vectorise by itself.

They are written in LLVM's portable vectors, so each processor gets the best instructions it has.
Arrays must be contiguous. Positions count elements from an array's start, and are not checked.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import int64, types, uint64, void
from numba.core import cgutils
from numba.extending import intrinsic

WORD = 64
"""Elements that :func:`unequal` takes at once, and bytes in a row of a table."""

TABLES = 16
"""Tables that :func:`add_rows` reads. With 16 rows each, they fill half of a first-level cache."""

TILE = 256
"""Templates that :func:`differing_in_tile` takes at once. At 512 bits they fill 16 KB."""

_AT_ONCE = 32  # Words whose sums stay in registers.
_EVERY_HALF_BYTE = 0x1111111111111111

_step: Callable[[Callable[..., Any]], Any] = intrinsic


class _Memory:
    """An array argument, to be read and written in vectors."""

    def __init__(self, context: Any, builder: Any, kind: types.Array, array: Any) -> None:
        self._builder = builder
        self._data = context.make_array(kind)(context, builder, array).data
        self.element = context.get_data_type(kind.dtype)

    def load(self, position: Any, count: int) -> Any:
        kind = ir.VectorType(self.element, count)
        return self._builder.load(self._address(position, kind), align=1)

    def store(self, position: Any, vector: Any) -> None:
        self._builder.store(vector, self._address(position, vector.type), align=1)

    def prefetch(self, position: Any) -> None:
        address, number = self._address(position, ir.IntType(8)), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        call = self._builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        self._builder.call(call, [address, number(0), number(2), number(1)])

    def _address(self, position: Any, kind: Any) -> Any:
        return self._builder.bitcast(self._builder.gep(self._data, [position]), kind.as_pointer())


def _code(signature: Any, write: Callable[..., Any]) -> tuple[Any, Callable[..., Any]]:
    """What numba expects of an intrinsic, from ``write(builder, *arguments)``."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        arguments = (
            _Memory(context, builder, kind, value) if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, values, strict=True)
        )
        return write(builder, *arguments)

    return signature, generate


@_step
def popcount(_context: Any, word: Any) -> Any:
    """The number of set bits."""
    return _code(word(word), lambda builder, value: builder.ctpop(value))


@_step
def eight_bytes(_context: Any, octets: Any, position: Any) -> Any:
    """The word at any position in an array of bytes."""

    def write(builder: Any, memory: _Memory, at: Any) -> Any:
        return builder.bitcast(memory.load(at, 8), ir.IntType(64))

    return _code(uint64(octets, int64), write)


@_step
def unequal(_context: Any, a: Any, i: Any, b: Any, j: Any) -> Any:
    """A word whose bit k is set if ``a[i + k] != b[j + k]``, for integers of one type."""

    def write(builder: Any, left: _Memory, here: Any, right: _Memory, there: Any) -> Any:
        flags = builder.icmp_unsigned("!=", left.load(here, WORD), right.load(there, WORD))
        return builder.bitcast(flags, ir.IntType(WORD))

    return _code(uint64(a, int64, b, int64), write)


@_step
def add_rows(_context: Any, tables: Any, codes: Any, i: Any, sums: Any, j: Any) -> Any:
    """Add the rows ``tables[t, codes[i + t] / 8]`` to ``2 * WORD`` of the ``sums``, from ``j`` on.

    ``tables`` has shape (TABLES, 16, WORD). A row holds a number up to 4 in each half byte: the low
    halves go to the first sums, the high ones to the rest. Codes come times 8, so that an x86
    address needs no instruction of its own.
    """

    def write(builder: Any, rows: _Memory, chosen: _Memory, at: Any, out: _Memory, to: Any) -> None:
        number, picked = at.type, []
        for t in range(TABLES):
            code = builder.bitcast(chosen.load(builder.add(at, number(t)), 1), chosen.element)
            offset = builder.mul(builder.zext(code, number), number(WORD // 8))
            picked.append(rows.load(builder.add(offset, number(t * 16 * WORD)), WORD))
        threes = [reduce(builder.add, picked[t : t + 3]) for t in range(0, TABLES, 3)]
        four = picked[0].type([4] * WORD)
        high = reduce(builder.add, [builder.lshr(three, four) for three in threes])
        low = builder.sub(reduce(builder.add, threes), builder.shl(high, four))
        for place, half in ((to, low), (builder.add(to, number(WORD)), high)):
            before = out.load(place, WORD)
            out.store(place, builder.add(before, builder.zext(half, before.type)))

    return _code(void(tables, codes, int64, sums, int64), write)


@_step
def first_largest(_context: Any, values: Any, position: Any, unrolled: Any) -> Any:
    """Which is the first largest of ``len(unrolled)`` floats, from ``position`` on."""
    count = len(unrolled)

    def write(builder: Any, memory: _Memory, at: Any, _: Any) -> Any:
        largest = given = memory.load(at, count)
        for step in range((count - 1).bit_length()):
            order = [(k + 2**step) % count for k in range(count)]
            turned = builder.shuffle_vector(
                largest, largest, ir.VectorType(ir.IntType(32), count)(order)
            )
            largest = builder.select(builder.fcmp_ordered(">", turned, largest), turned, largest)
        flags = builder.bitcast(builder.fcmp_unordered("==", given, largest), ir.IntType(count))
        first = builder.cttz(builder.or_(flags, flags.type(1 << count - 1)), ir.IntType(1)(1))
        return (builder.zext if count < 64 else builder.trunc)(first, at.type)

    return _code(int64(values, int64, unrolled), write)


@_step
def prefetch(_context: Any, array: Any, position: Any) -> Any:
    """Ask for a position to be brought into the cache. It may lie outside the array."""
    return _code(void(array, int64), lambda _, memory, at: memory.prefetch(at))


@_step
def differing_in_line(_context: Any, a: Any, i: Any, b: Any, j: Any, bits: Any) -> Any:
    """The symbols of 1 or 4 ``bits`` that differ in ``WORD`` bytes of two arrays of bytes."""

    def write(builder: Any, left: _Memory, here: Any, right: _Memory, there: Any, size: Any) -> Any:
        octets = builder.xor(left.load(here, WORD), right.load(there, WORD))
        counts = _differing(builder, builder.bitcast(octets, ir.VectorType(size.type, 8)), size)
        return _reduced(builder, "add", counts)

    return _code(int64(a, int64, b, int64, int64), write)


@_step
def differing_in_tile(
    _context: Any, tile: Any, probes: Any, i: Any, words: Any, bits: Any, out: Any
) -> Any:
    """Count the symbols of 1 or 4 ``bits`` in which each template of a tile differs from a probe.

    ``tile`` has shape (words, TILE), and the probe's words start at ``probes[i]``. The counts go
    to the 32-bit ``out``, and the least of them is returned.
    """

    def write(
        builder: Any, rows: _Memory, own: _Memory, at: Any, count: Any, size: Any, found: _Memory
    ) -> Any:
        number, first = at.type, ir.VectorType(ir.IntType(32), _AT_ONCE)(None)
        zeros = ir.VectorType(number, _AT_ONCE)(None)
        sums = cgutils.alloca_once(builder, zeros.type)
        for left in range(0, TILE, _AT_ONCE):
            builder.store(zeros, sums)
            with cgutils.for_range(builder, count) as loop:
                word = own.load(builder.add(at, loop.index), 1)
                place = builder.add(builder.mul(loop.index, number(TILE)), number(left))
                both = rows.load(place, _AT_ONCE), builder.shuffle_vector(word, word, first)
                counts = _differing(builder, builder.xor(*both), size)
                builder.store(builder.add(builder.load(sums), counts), sums)
            found.store(number(left), builder.trunc(builder.load(sums), first.type))
        return builder.zext(_reduced(builder, "umin", found.load(number(0), TILE)), number)

    return _code(int64(tile, probes, int64, int64, int64, out), write)


def _differing(builder: Any, xor: Any, bits: Any) -> Any:
    """For each word of an XOR, the number of symbols that are not zero."""
    kind, marks = xor.type, cgutils.alloca_once_value(builder, xor)
    with builder.if_then(builder.icmp_unsigned("!=", bits, bits.type(1))):
        pairs = builder.or_(xor, builder.lshr(xor, kind([1] * kind.count)))
        fours = builder.or_(pairs, builder.lshr(pairs, kind([2] * kind.count)))
        builder.store(builder.and_(fours, kind([_EVERY_HALF_BYTE] * kind.count)), marks)
    return _on_vector(builder, "ctpop", kind, builder.load(marks))


def _reduced(builder: Any, operation: str, vector: Any) -> Any:
    return _on_vector(builder, f"vector.reduce.{operation}", vector.type.element, vector)


def _on_vector(builder: Any, name: str, result: Any, vector: Any) -> Any:
    kind = ir.FunctionType(result, [vector.type])
    full = f"llvm.{name}.v{vector.type.count}{vector.type.element}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, full), [vector])
