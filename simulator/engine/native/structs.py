"""C structures and arrays that Python and the kernels share.

A `Struct` is a ctypes structure declared by annotations. A `Row` is an array in one of its fields,
and a `Lookup` is a constant array. A kernel holds each as a bare pointer: there is no reference
counting and no negative indexing, and every integer is read as an int64. The indices in a user's
bot are checked. The engine's own are checked only with `NUMBA_BOUNDSCHECK=1`.

The first part of this file declares these types. The rest teaches Numba to compile them.
"""

import ctypes
import inspect
import operator
import zlib
from collections.abc import Callable, Iterable
from typing import Any, Protocol, Self, TypeVar

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.imputils import lower_constant, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    typeof_impl,
    unbox,
)
from numpy.typing import NDArray

from simulator.engine.native.checks import in_engine, is_checked, raise_unless
from simulator.engine.native.primitives import I8, I64, INT, Emit, primitive

Item = TypeVar("Item")
BYTES = I8.as_pointer()


class Row(Protocol[Item]):
    """An array of fixed length in compiled code. Indices start at 0, and may not be negative.

    A structure declares one as `Annotated[Row[int], c_int16 * 8]`, or with a `POINTER`.
    """

    def __getitem__(self, index: int, /) -> Item: ...
    def __setitem__(self, index: int, value: Item, /) -> None: ...


class Struct(ctypes.Structure):
    """The base of the classes under `@struct`.

    In a kernel, calling such a class gives a zeroed instance that lives until the kernel returns.
    """

    @classmethod
    def allocate(cls) -> Self:
        """Return a zeroed instance, whose pages take no memory until they are touched."""
        return cls.from_buffer(np.zeros(ctypes.sizeof(cls), np.uint8).data)

    def packed(self) -> bytes:
        """Return its memory compressed: the positions of the nonzero words, then those words."""
        words = self._words()
        places = np.flatnonzero(words != 0)
        return zlib.compress(np.append(np.diff(places, prepend=0), words[places]).data, 1)

    @classmethod
    def unpacked(cls, packed: bytes) -> Self:
        """Return a new instance from the result of `packed`."""
        steps, words = np.frombuffer(zlib.decompress(packed), np.int64).reshape(2, -1)
        (instance := cls.allocate())._words()[steps.cumsum()] = words
        return instance

    def _words(self) -> NDArray[np.int64]:
        return np.frombuffer(memoryview(self), np.int64)


Declared = TypeVar("Declared", bound=type[Struct])
_PLAIN: dict[Any, Any] = {int: ctypes.c_int64, bool: ctypes.c_bool, float: ctypes.c_double}


def _zeroed(builder: Any, size: int) -> Any:
    memory = builder.bitcast(cgutils.alloca_once(builder, I64, size=-(-size // 8)), BYTES)
    cgutils.memset(builder, memory, I64(size), 0)
    return memory


def _construct(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    declared = signature.return_type.declared
    if not in_engine(context.fndesc.modname):  # the api's functions cannot work on a blank one
        raise TypingError(f"a bot cannot make its own {declared.__name__}")
    return _zeroed(builder, ctypes.sizeof(declared))


def _c_type(hint: Any) -> Any:
    return hint.__metadata__[0] if hasattr(hint, "__metadata__") else _PLAIN.get(hint, hint)


def struct(cls: Declared) -> Declared:
    """Lay out a `Struct` from its annotations, and let kernels make instances of it."""
    cls._fields_ = [(name, _c_type(hint)) for name, hint in inspect.get_annotations(cls).items()]
    type_callable(cls)(lambda context: lambda: StructType(cls))
    lower_builtin(cls)(_construct)
    return cls


class Lookup(tuple[int, ...]):
    """A constant table of integers, which compiled code indexes as a `Row`.

    Make it outside any function. Its values must fit the NumPy `dtype`.
    """

    dtype: np.dtype[Any]

    def __new__(cls, values: Iterable[int], dtype: Any = np.int32) -> Self:
        table = super().__new__(cls, map(int, values))
        table.dtype = np.dtype(dtype)
        return table

    def __setitem__(self, index: int, value: int) -> None:
        raise TypeError("a Lookup is constant")


class StructType(types.Type):  # type: ignore[misc]
    def __init__(self, declared: type[Struct]) -> None:
        self.declared = declared
        super().__init__(f"{declared.__module__}.{declared.__qualname__}")


class RowType(types.Type):  # type: ignore[misc]
    def __init__(self, item: Any, stride: int, length: int | None, constant: bool = False) -> None:
        self.item, self.stride, self.length, self.constant = item, stride, length, constant
        super().__init__(f"{'Lookup' if constant else 'Row'}[{item}, {length}]")


@register_model(StructType)
@register_model(RowType)
class _Pointer(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, BYTES)


def _stored_type(c_type: Any) -> Any:
    if issubclass(c_type, Struct):
        return StructType(c_type)
    if hasattr(c_type, "numba_type"):
        return c_type.numba_type
    if issubclass(c_type, ctypes.Array | ctypes._Pointer):
        item = c_type._type_
        return RowType(_stored_type(item), ctypes.sizeof(item), getattr(c_type, "_length_", None))
    return from_dtype(np.dtype(c_type))


def _widened(stored: Any) -> Any:
    return INT if isinstance(stored, types.Integer) else stored


def _read(context: Any, builder: Any, stored: Any, address: Any) -> Any:
    if isinstance(stored, RowType) and stored.length is None:
        return builder.load(builder.bitcast(address, BYTES.as_pointer()))
    if isinstance(stored, StructType | RowType):
        return address
    pointer = builder.bitcast(address, context.get_data_type(stored).as_pointer())
    return context.cast(
        builder, context.unpack_value(builder, stored, pointer, 1), stored, _widened(stored)
    )


def _write(context: Any, builder: Any, stored: Any, address: Any, value: Any, given: Any) -> None:
    pointer = builder.bitcast(address, context.get_data_type(stored).as_pointer())
    context.pack_value(builder, stored, context.cast(builder, value, given, stored), pointer, 1)


def items_at(context: Any, builder: Any, row: RowType, start: Any, index: Any, count: Any) -> Any:
    """Emit the address of `row[index]`. Where checks are on, `count` items must fit from there."""
    if (is_checked(context) or context.enable_boundscheck) and row.length is not None:
        length = I64(row.length)
        fits = builder.icmp_unsigned("<=", count, length)
        within = builder.and_(fits, builder.icmp_unsigned("<=", index, builder.sub(length, count)))
        raise_unless(context, builder, within, _index_error(context.fndesc.qualname, row))
    return builder.gep(start, [builder.mul(index, I64(row.stride))], inbounds=True)


def _index_error(function: str, row: RowType) -> IndexError:
    what = "an api.Lookup" if row.constant else "a row such as api.notes, scratch or workspace"
    return IndexError(f"{function} indexed {what} outside its {row.length} items")


def _field(builder: Any, owner: StructType, start: Any, name: str) -> tuple[Any, Any]:
    offset = getattr(owner.declared, name).offset
    return _field_type(owner, name), builder.gep(start, [I64(offset)], inbounds=True)


def _field_type(owner: StructType, name: str) -> Any:
    c_type = {field[0]: field[1] for field in owner.declared._fields_}.get(name)
    return c_type and _stored_type(c_type)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, owner: StructType, name: str) -> Any:
        return _widened(_field_type(owner, name))


def _get_field(context: Any, builder: Any, owner: StructType, start: Any, name: str) -> Any:
    return _read(context, builder, *_field(builder, owner, start, name))


def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    owner, given = signature.args
    _write(context, builder, *_field(builder, owner, values[0], name), values[1], given)


class _Items(AbstractTemplate):  # type: ignore[misc]
    def generic(self, arguments: Any, keywords: Any) -> Any:
        row, index, *value = arguments
        if not (isinstance(row, RowType) and isinstance(index, types.Integer | types.Boolean)):
            return None
        if value and row.constant:
            raise TypingError("a Lookup is constant")
        item = _widened(row.item)
        return types.void(row, INT, item) if value else item(row, INT)


def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    row = signature.args[0]
    address = items_at(context, builder, row, values[0], values[1], I64(1))
    return _read(context, builder, row.item, address)


def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    row, _, given = signature.args
    address = items_at(context, builder, row, values[0], values[1], I64(1))
    _write(context, builder, row.item, address, values[2], given)
    return context.get_dummy_value()


def _embed_lookup(context: Any, builder: Any, row: RowType, table: Lookup) -> Any:
    data = bytearray(np.array(table, table.dtype).tobytes())
    constant = cgutils.global_constant(builder, "lookup", ir.ArrayType(I8, len(data))(data))
    constant.align, constant.unnamed_addr = 64, True
    return builder.bitcast(constant, BYTES)


def _unbox_struct(declared: StructType, instance: Any, c: Any) -> Any:
    buffer = cgutils.alloca_once(c.builder, c.pyapi.py_buffer_t)
    failed = cgutils.is_not_null(c.builder, c.pyapi.get_buffer(instance, buffer))
    start = c.builder.load(c.builder.bitcast(buffer, BYTES.as_pointer()))
    return NativeValue(start, is_error=failed, cleanup=lambda: c.pyapi.release_buffer(buffer))


def _copy_items(typing: Any, target: Any, at: Any, source: Any, start: Any, count: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        to = items_at(context, builder, target, values[0], values[1], values[4])
        origin = items_at(context, builder, source, values[2], values[3], values[4])
        cgutils.raw_memcpy(builder, to, origin, values[4], target.stride)

    return (
        (types.void(target, INT, source, INT, INT), lower) if target.item == source.item else None
    )


def _copy_struct(typing: Any, target: Any, source: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        cgutils.raw_memcpy(builder, *values, I64(ctypes.sizeof(target.declared)), 1)

    return (types.void(target, source), lower) if target == source else None


def _clear(typing: Any, target: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        whole = isinstance(target, StructType)
        size = ctypes.sizeof(target.declared) if whole else target.length * target.stride
        cgutils.memset(builder, values[0], I64(size), 0)

    return types.void(target), lower


def at_address(declared: type[Item]) -> Callable[[int], Item]:
    """Return a primitive that turns an address into a structure of the given class.

    It lets a structure refer to another by an integer. One with a `POINTER` cannot be pickled.
    """
    return primitive(StructType(declared)(INT), lambda b, address: b.inttoptr(address, BYTES))  # type: ignore[arg-type,no-any-return]


def _address(typing: Any, given: Any) -> Any:
    return INT(given), lambda context, builder, signature, values: builder.ptrtoint(values[0], I64)


#: `address(structure)` returns its address as an integer. `at_address` does the reverse.
address: Emit = intrinsic(_address)
SCRATCH = RowType(INT, 8, 64)
scratch: Callable[[], Row[int]] = primitive(SCRATCH(), lambda b: _zeroed(b, 8 * 64))
scratch.__doc__ = """`scratch()`: return a new row of 64 integers, all 0.

The row lives only until the calling function returns, so that cannot return a row.
"""
#: `copy_items(target, at, source, start, count)` copies between two rows of the same item type.
copy_items: Emit = intrinsic(_copy_items)
#: `copy_struct(target, source)` copies a whole structure.
copy_struct: Emit = intrinsic(_copy_struct)
#: `clear(target)` zeroes a structure or a row.
clear: Emit = intrinsic(_clear)

typeof_impl.register(Struct, lambda instance, _: StructType(type(instance)))
typeof_impl.register(
    Lookup, lambda t, _: RowType(from_dtype(t.dtype), t.dtype.itemsize, len(t), True)
)
unbox(StructType)(_unbox_struct)
lower_constant(RowType)(_embed_lookup)
lower_getattr_generic(StructType)(_get_field)
lower_setattr_generic(StructType)(_set_field)
infer_global(operator.getitem)(type("GetItem", (_Items,), {}))
infer_global(operator.setitem)(type("SetItem", (_Items,), {}))
lower_builtin(operator.getitem, RowType, types.Integer)(_get_item)
lower_builtin(operator.setitem, RowType, types.Integer, types.Any)(_set_item)
