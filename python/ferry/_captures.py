"""Makes a call's arrays fit for compiled code."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ferry._array import Array
from ferry._masks import require_unmasked
from ferry._views import Part
from ferry.errors import ArgumentError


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


def copy_for_call(call: tuple[Any, ...], array: NDArray[Any]) -> NDArray[Any]:
    """A call's last item is a dict for what it needs only once. Two names for one array share a copy."""
    key = array.__array_interface__["data"][0], array.shape, array.strides, array.dtype
    if key not in call[-1]:
        copy = array.astype(array.dtype.newbyteorder("="), "C")
        copy.flags.writeable = array.flags.writeable
        call[-1][key] = array, copy, copy.copy()
    made: NDArray[Any] = call[-1][key][1]
    return made


def part_for_call(call: tuple[Any, ...], part: Part) -> Array:
    """The real or imaginary parts of a complex array go as a copy too."""
    made: Array = call[-1].setdefault(id(part), [part, Array(part._elements), Array(part._elements)])[1]
    return made


def _copies(call: tuple[Any, ...]) -> list[tuple[NDArray[Any], ...]]:
    return [each for each in call[-1].values() if isinstance(each, tuple)]


def original_of(call: tuple[Any, ...], captured: object) -> object:
    return next((array for array, copy, _ in _copies(call) if copy is captured), captured)


def write_back(call: tuple[Any, ...]) -> None:
    """Stores the elements of each copy that have changed."""
    for part, new, before in (
        each for each in call[-1].values() if isinstance(each, list) and isinstance(each[0], Part)
    ):
        if (differs := (new != before) & ((new == new) | (before == before))).any():
            part[differs] = new[differs]
    copies = _copies(call)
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
