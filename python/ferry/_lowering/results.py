"""Hands values from a native function to the interpreter."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ferry import _captures, _core
from ferry._array import Array as FerryArray
from ferry._captures import Call
from ferry._dtypes import DTYPES
from ferry._lowering import nodes
from ferry._lowering.arrays import stored_as_in_numpy
from ferry._lowering.code import Code
from ferry._lowering.values import (
    Array,
    FixedList,
    Kind,
    Known,
    Maybe,
    OneOf,
    Refusal,
    Scalar,
    Selection,
    Sequence,
    Value,
    View,
)


@dataclass(slots=True)
class Given:
    """What one call has handed over, as python/bindings/native_call.cpp describes it."""

    items: Iterator[Any]
    captured: list[Any]
    call: Call = ((), (), {})
    arrays: dict[object, Any] | None = None


Rebuild: TypeAlias = Callable[[Given], Any]


class _Memory:
    """NumPy keeps it as an array's base, and so keeps the owner."""

    def __init__(self, owner: object, interface: dict[str, Any]) -> None:
        self.owner, self.__array_interface__ = owner, interface


def _number(given: Given) -> Any:
    item = next(given.items)
    return DTYPES[item[0]].type(item[1]) if type(item) is tuple else item


def _array(given: Given, rank: int, is_read_only: bool, slot: int | None) -> Any:
    code, address, owner = next(given.items)
    owner = slot if slot is not None and type(owner) is int else owner  # several arguments may start at one address
    offset, *sizes = map(int, itertools.islice(given.items, 1 + 2 * rank))
    key = (code, address, offset, *sizes)
    given.arrays = given.arrays or {}
    if key not in given.arrays:
        given.arrays[key] = _view(given, DTYPES[code], address, owner, offset, sizes[:rank], sizes[rank:], is_read_only)
    return given.arrays[key]


def _view(
    given: Given,
    dtype: Any,
    address: int,
    owner: Any,
    offset: int,
    shape: list[int],
    strides: list[int],
    is_read_only: bool,
) -> Any:
    size = dtype.itemsize
    if type(owner) is bytearray:
        made = np.ndarray(shape, dtype, owner, 0 if 0 in shape else offset * size, [each * size for each in strides])
        if is_read_only:
            made.flags.writeable = False
        return made
    if type(owner) is _core.NativeMemory:
        owner, shift = owner.borrow(DTYPES.index(dtype), address)
        offset += shift
    if type(owner) is int:
        owner = given.captured[owner]
        original = _captures.original_of(given.call, owner)
        if offset == 0 and _core.describe_capture(owner)[1:3] == (shape, strides):  # type: ignore[index]
            wrappers = (each for each in given.call[1] if type(each) is FerryArray and each._elements is owner)
            return next(wrappers, FerryArray(owner)) if isinstance(owner, _core.Array) else original
        is_read_only |= original is not owner  # a store to the call's own copy would be lost
        is_read_only |= not isinstance(owner, _core.Array) and memoryview(owner).readonly
    if isinstance(owner, _core.Array):
        return FerryArray(owner.restrided(shape, strides, offset))
    interface = {
        "version": 3,
        "typestr": dtype.str,
        "data": (address + offset * size, is_read_only),
        "shape": tuple(shape),
        "strides": tuple(stride * size for stride in strides),
    }
    return np.asarray(_Memory(owner, interface))


def in_memory(code: Code, value: Value) -> Value:
    if isinstance(value, Sequence):
        return value.with_items([in_memory(code, each) for each in value.items])
    return stored_as_in_numpy(code, value) if isinstance(value, Array | Selection) else value


def give(code: Code, value: Value) -> Rebuild:
    return _give(code, in_memory(code, value))


def _give(code: Code, value: Value) -> Rebuild:
    if isinstance(value, Scalar):
        code.emit(nodes.primitive("give", value.node))
        return _number
    if isinstance(value, View):
        for node in (
            nodes.name(value.buffer.variable),
            *(w.node() for w in (value.offset, *value.shape, *value.strides)),
        ):
            code.emit(nodes.primitive("give", node))
        rank, is_read_only = len(value.shape), "read-only" in value.why_read_only
        slot = None if value.buffer.varies else next(iter(value.buffer.slots), None)
        return lambda given: _array(given, rank, is_read_only, slot)
    if isinstance(value, FixedList):
        value = Sequence([value.item(nodes.literal(k)) for k in range(value.lengths[0])], list)
    if isinstance(value, Sequence):
        parts, kind, fields = [_give(code, each) for each in value.items], value.type, value.fields
        if kind is dict:
            return lambda given: {name: part(given) for name, part in zip(fields, parts, strict=True)}
        if fields:
            return lambda given: kind(**{name: part(given) for name, part in zip(fields, parts, strict=True)})
        return lambda given: kind([part(given) for part in parts])
    if isinstance(value, Maybe):
        code.emit(nodes.primitive("give", nodes.name(value.flag)))
        with code.when(nodes.name(value.flag)):
            present = _give(code, value.value)
        return lambda given: present(given) if _number(given) else None
    if isinstance(value, OneOf):
        code.emit(nodes.primitive("give", nodes.name(value.variable)))
        options = {code.number_of(each): _give(code, each) for each in value.options}
        return lambda given: options[_number(given)](given)
    if isinstance(value, Kind):
        code.emit(nodes.primitive("give", value.node))
        return lambda given: _number(given).dtype
    if isinstance(value, Known) and (value.found is None or isinstance(value.value, type)):
        constant = value.value
        return lambda given: constant
    raise Refusal(f"a compiled function cannot return {value.described}; return numbers, arrays or a tuple of them")
