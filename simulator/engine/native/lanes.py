"""Vectors of 32 int16, which compile to the SIMD instructions of whatever CPU runs them.

A `Lanes` value holds the 32 numbers, and each position in it is a *lane*. Operators work lane by
lane, and an integer operand stands for that integer in every lane. A comparison gives a *mask*,
which is -1 in the lanes where it holds and 0 in the rest. So `mask & value` keeps a value where the
mask holds, and `count -= mask` adds one there.

The functions that kernels call are listed at the end of this file.
"""

import ctypes
import operator
from collections.abc import Callable, Sequence
from itertools import product
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from simulator.engine.native.checks import contract_error, is_checked, raise_unless
from simulator.engine.native.primitives import (
    I16,
    I32,
    I64,
    INT,
    Emit,
    call_llvm,
    define,
    placeholder,
    primitive,
)
from simulator.engine.native.structs import Row, items_at

WIDTH = 32
HALF = WIDTH // 2
LOWEST = -(2**15)  # the lowest value that a lane can hold
_VECTOR = ir.VectorType(I16, WIDTH)
_ZEROS = _VECTOR([0] * WIDTH)


class Lanes:
    """A vector of 32 int16, each in its own *lane*. It exists only in compiled code.

    The operators `+ - * & | ^ ~`, and shifts by 0 to 15, work lane by lane. An integer operand
    stands for that integer in every lane. A comparison gives a *mask*: -1 in the lanes where it
    holds, and 0 in the rest.
    """

    if TYPE_CHECKING:

        def _operator(self, other: "Lanes | int") -> "Lanes": ...
        def __neg__(self) -> "Lanes": ...
        def __invert__(self) -> "Lanes": ...
        def __eq__(self, other: "Lanes | int") -> "Lanes": ...  # type: ignore[override]
        def __ne__(self, other: "Lanes | int") -> "Lanes": ...  # type: ignore[override]

        __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _operator
        __and__ = __rand__ = __or__ = __ror__ = __xor__ = __lshift__ = __rshift__ = _operator
        __lt__ = __le__ = __gt__ = __ge__ = _operator


Operand: TypeAlias = Lanes | int


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(LanesType)
class _Vector(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


LANES = LanesType()


class _Stored(ctypes.Array[ctypes.c_int16]):
    _type_, _length_, numba_type = ctypes.c_int16, WIDTH, LANES


#: The annotation for a field of a structure that holds lanes.
StoredLanes = Annotated[Lanes, _Stored]


def _spread(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_ZEROS, builder.trunc(value, I16), I32(0))
    return builder.shuffle_vector(first, _ZEROS, ir.VectorType(I32, WIDTH)([0] * WIDTH))


def _lane_by_lane(function: Any, arity: int, emit: Emit) -> Any:
    """Define `function` for every mix of lanes and integers that includes lanes."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_spread(builder, value) for value in values))

    mixes = (mix for mix in product((LANES, INT), repeat=arity) if LANES in mix)
    define(function, [LANES(*mix) for mix in mixes], lower)
    return function


def _comparison(sign: str) -> Emit:
    return lambda builder, x, y: builder.sext(builder.icmp_signed(sign, x, y), _VECTOR)


def _llvm(name: str) -> Emit:
    return lambda builder, *values: call_llvm(builder, f"llvm.{name}.v32i16", _VECTOR, *values)


def _holds(builder: Any, mask: Any) -> Any:
    return builder.icmp_signed("<", mask, _ZEROS)


def _reduction(name: str) -> Any:
    def emit(builder: Any, lanes: Any) -> Any:
        return builder.sext(
            call_llvm(builder, f"llvm.vector.reduce.{name}.v32i16", I16, lanes), I64
        )

    return primitive(INT(LANES), emit)


def _lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if is_checked(context):
        within = builder.icmp_unsigned("<", values[1], I64(WIDTH))
        raise_unless(context, builder, within, contract_error("lane", str(lane.__doc__)))
    return builder.sext(builder.extract_element(*values), I64)


def _with_four(builder: Any, lanes: Any, group: Any, packed: Any) -> Any:
    groups = builder.bitcast(lanes, ir.VectorType(I64, WIDTH // 4))
    return builder.bitcast(builder.insert_element(groups, packed, group), _VECTOR)


def _best_of_four(builder: Any, lanes: Any) -> Any:
    for flip in (1, 2):
        partners = ir.VectorType(I32, WIDTH)([i ^ flip for i in range(WIDTH)])
        lanes = _llvm("smax")(builder, lanes, builder.shuffle_vector(lanes, lanes, partners))
    return lanes


def _running_totals(builder: Any, lanes: Any) -> Any:
    for step in (1, 2, 4, 8, 16):
        earlier = ir.VectorType(I32, WIDTH)([*[WIDTH] * step, *range(WIDTH - step)])
        lanes = builder.add(lanes, builder.shuffle_vector(lanes, _ZEROS, earlier))
    return lanes


def permutation(order: Sequence[int]) -> Callable[[Lanes], Lanes]:
    """Return a primitive that picks the lanes with these indices, in order, and pads with zeros."""
    picks = ir.VectorType(I32, WIDTH)([*order, *[WIDTH] * (WIDTH - len(order))])
    rearranged: Callable[[Lanes], Lanes] = primitive(
        LANES(LANES), lambda builder, lanes: builder.shuffle_vector(lanes, _ZEROS, picks)
    )
    return rearranged


def _four_at(typing: Any, row: Any, start: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = items_at(context, builder, row, values[0], values[1], I64(4))
        return builder.load(builder.bitcast(address, I64.as_pointer()), align=2)

    return (INT(row, INT), lower) if row.item == types.int16 else None


def _look_up(typing: Any, row: Any, start: Any, indices: Any, otherwise: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = items_at(context, builder, row, values[0], values[1], I64(HALF))
        pointer = builder.bitcast(address, ir.VectorType(I16, HALF).as_pointer())
        items, found = builder.load(pointer, align=2), _ZEROS
        places = builder.sub(values[2], _spread(builder, values[1]))
        for at in map(I32, range(WIDTH)):  # LLVM reduces this loop to a shuffle or two
            item = builder.extract_element(items, builder.extract_element(places, at))
            found = builder.insert_element(found, item, at)
        within = builder.icmp_unsigned("<", places, _spread(builder, I64(HALF)))
        return builder.select(within, found, values[3])

    return (LANES(row, INT, LANES, LANES), lower) if row.item == types.int16 else None


def _half_bits(builder: Any, mask: Any) -> Any:
    half = builder.shuffle_vector(mask, _ZEROS, ir.VectorType(I32, HALF)(list(range(HALF))))
    return builder.zext(builder.bitcast(builder.icmp_signed("<", half, half.type(None)), I16), I64)


def _mask_of(builder: Any, bits: Any) -> Any:
    flags = builder.bitcast(builder.trunc(bits, I32), ir.VectorType(ir.IntType(1), WIDTH))
    return builder.sext(flags, _VECTOR)


def _vector_at(context: Any, builder: Any, row: Any, values: Any) -> Any:
    address = items_at(context, builder, row, values[0], values[1], I64(WIDTH))
    return builder.bitcast(address, _VECTOR.as_pointer())


def _load(typing: Any, row: Any, start: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_vector_at(context, builder, row, values), align=2)

    return (LANES(row, INT), lower) if row.item == types.int16 else None


def _store(typing: Any, row: Any, start: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _vector_at(context, builder, row, values), align=2)

    return (types.void(row, INT, LANES), lower) if row.item == types.int16 else None


for _name, _instruction in {
    "add": "add",
    "sub": "sub",
    "mul": "mul",
    "xor": "xor",
    "and": "and_",
    "or": "or_",
    "lshift": "shl",
    "rshift": "ashr",
}.items():
    for _spelling in (f"__{_name}__", f"__i{_name}__"):
        _lane_by_lane(getattr(operator, _spelling), 2, getattr(ir.IRBuilder, _instruction))
for _name, _sign in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _lane_by_lane(getattr(operator, _name), 2, _comparison(_sign))
_lane_by_lane(operator.neg, 1, lambda builder, x: builder.sub(_ZEROS, x))
_lane_by_lane(operator.invert, 1, lambda builder, x: builder.not_(x))

maximum: Callable[[Operand, Operand], Lanes] = _lane_by_lane(placeholder(), 2, _llvm("smax"))
maximum.__doc__ = "`maximum(a, b)`: return the higher value in each lane. One may be an int16."
minimum: Callable[[Operand, Operand], Lanes] = _lane_by_lane(placeholder(), 2, _llvm("smin"))
minimum.__doc__ = "`minimum(a, b)`: return the lower value in each lane. One may be an int16."
where: Callable[[Lanes, Operand, Operand], Lanes] = _lane_by_lane(
    placeholder(), 3, lambda builder, mask, yes, no: builder.select(_holds(builder, mask), yes, no)
)
where.__doc__ = "`where(mask, yes, no)`: return `yes` where the mask is negative, else `no`."
spread: Callable[[Operand], Lanes] = _lane_by_lane(
    primitive(LANES(INT), _spread), 1, lambda _, x: x
)
spread.__doc__ = "`spread(value)`: return an int16 in every lane. Lanes are returned unchanged."
numbered: Callable[[], Lanes] = primitive(LANES(), lambda builder: _VECTOR(list(range(WIDTH))))
numbered.__doc__ = "`numbered()`: return lanes that hold their own indices, 0 to 31."
bits_of: Callable[[Lanes], int] = primitive(
    INT(LANES), lambda b, mask: b.zext(b.bitcast(_holds(b, mask), I32), I64)
)
bits_of.__doc__ = "`bits_of(mask)`: return an integer whose bit i is set if lane i is negative."
#: `mask_of(bits)` is the inverse of `bits_of`.
mask_of: Callable[[int], Lanes] = primitive(LANES(INT), _mask_of)
#: `half_bits_of(mask)` is `bits_of` for the first 16 lanes, which most CPUs do in half the time.
half_bits_of: Callable[[Lanes], int] = primitive(INT(LANES), _half_bits)
lane: Callable[[Lanes, int], int] = placeholder()
define(lane, [INT(LANES, INT)], _lane)
lane.__doc__ = "`lane(lanes, index)`: return the value in the lane with this index, 0 to 31."
highest: Callable[[Lanes], int] = _reduction("smax")
highest.__doc__ = "`highest(lanes)`: return the highest of the 32 values."
total: Callable[[Lanes], int] = _reduction("add")
total.__doc__ = "`total(lanes)`: return the sum of the 32 values. It overflows as an int16 does."
#: `running_totals(lanes)` gives each lane the sum of the lanes up to and including it.
running_totals: Callable[[Lanes], Lanes] = primitive(LANES(LANES), _running_totals)
#: `with_four(lanes, group, packed)` puts the four int16 in `packed` into lanes 4 × group onwards.
with_four: Callable[[Lanes, int, int], Lanes] = primitive(LANES(LANES, INT, INT), _with_four)
best_of_four: Callable[[Lanes], Lanes] = primitive(LANES(LANES), _best_of_four)
best_of_four.__doc__ = """`best_of_four(lanes)`: give each lane the highest value in its group.

The groups are lanes 0 to 3, 4 to 7 and so on. In `faces_of`, each group holds one tile's faces.
"""
#: `four_at(row, start)` reads four int16 from a row, packed into one integer for `with_four`.
four_at: Callable[[Row[int], int], int] = intrinsic(_four_at)
#: `look_up(row, start, indices, otherwise)` gives `row[index]` in each lane whose index is among
#: the 16 from `start` on, and `otherwise` in the rest.
look_up: Callable[[Row[int], int, Lanes, Lanes], Lanes] = intrinsic(_look_up)
#: `load(row, start)` reads 32 items from a row of int16.
load: Callable[[Row[int], int], Lanes] = intrinsic(_load)
#: `store(row, start, lanes)` writes 32 items to a row of int16.
store: Callable[[Row[int], int, Lanes], None] = intrinsic(_store)
