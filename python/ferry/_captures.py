"""Makes a call's arrays fit for compiled code. One that it cannot use in place goes as a copy, and is written back."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

import ferry
from ferry._array import Array
from ferry._masks import require_unmasked
from ferry._views import Part
from ferry.errors import ArgumentError

# One call of a loop or of a compiled function. It is a plain tuple, since making one must cost next to nothing:
#
#     (body, further arguments, first index, counts, op or None, (init,) or (), scratch)  for a loop
#     (function, arguments, keywords, scratch)                                            for `jit`
#
# `scratch` is a dict that starts empty. It keeps what the call makes only once: copies of arrays, and its random key.
Call: TypeAlias = tuple[Any, ...]


class _ArrayCopy(NamedTuple):
    original: NDArray[Any]
    copy: NDArray[Any]
    before: NDArray[Any]  # what the copy held at first, so that only changes are written back


class _PartCopy(NamedTuple):
    original: Part
    copy: Array
    before: Array


def for_core(value: Any) -> object:
    if type(value) is Array:
        return value._elements if value._elements.shape else np.asarray(value)
    require_unmasked(value)
    return value


def is_numbered(series: Any) -> bool:
    """Whether a pandas column's labels are its positions."""
    return getattr(series.index, "start", None) == 0 and series.index.step == 1


def is_usable_in_place(array: NDArray[Any]) -> bool:
    """A field of a packed record is not aligned, and one of a padded record may step by a part of an element."""
    dtype = array.dtype
    if not (dtype.isnative and array.flags.aligned):
        return False
    return dtype.kind != "c" or not any(stride % dtype.itemsize for stride in array.strides)


def copy_for_call(call: Call, array: NDArray[Any]) -> NDArray[Any]:
    """An aligned copy in the host's byte order. Two names for one array share it."""
    key = array.__array_interface__["data"][0], array.shape, array.strides, array.dtype
    if key not in call[-1]:
        copy = array.astype(array.dtype.newbyteorder("="), "C")
        copy.flags.writeable = array.flags.writeable
        call[-1][key] = _ArrayCopy(array, copy, copy.copy())
    made: NDArray[Any] = call[-1][key].copy
    return made


def part_for_call(call: Call, part: Part) -> Array:
    """A copy of the real or the imaginary parts of a complex array, which have no memory of their own."""
    made: Array = call[-1].setdefault(id(part), _PartCopy(part, Array(part._elements), Array(part._elements))).copy
    return made


def _array_copies(call: Call) -> list[_ArrayCopy]:
    return [each for each in call[-1].values() if isinstance(each, _ArrayCopy)]


def original_of(call: Call, captured: object) -> object:
    """The user's array that `captured` is a copy of, or else `captured` itself."""
    return next((each.original for each in _array_copies(call) if each.copy is captured), captured)


def _write_back_part(part: Part, copy: Array, before: Array) -> None:
    # The signs are compared too, since -0.0 equals 0.0.
    differs = ((copy != before) & ((copy == copy) | (before == before))) | (
        ferry.signbit(copy) != ferry.signbit(before)
    )
    if differs.any():
        part[differs] = copy[differs]


def write_back(call: Call) -> None:
    """Stores the elements of each copy that have changed."""
    for each in call[-1].values():
        if isinstance(each, _PartCopy):
            _write_back_part(*each)
    copies = _array_copies(call)
    changes = [
        (array, copy, copy.view(f"V{copy.itemsize}") != old.view(f"V{old.itemsize}")) for array, copy, old in copies
    ]
    changes = [each for each in changes if each[2].any()]
    if any(other is not array and np.shares_memory(array, other) for array, *_ in changes for other, *_ in copies):
        raise ArgumentError(
            "two arrays that are unaligned or of the other byte order overlap, and one is written, so neither was "
            "changed; convert their base with astype"
        )
    for array, copy, changed in changes:
        np.copyto(array, copy, where=changed)
