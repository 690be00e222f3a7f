"""A kernel gets a view as a copy, and writing that back would undo what it wrote to those elements by another name."""

import itertools
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ferry._array import Array
from ferry.errors import ArgumentError


def _is_copied(value: Array | NDArray[Any]) -> bool:
    if isinstance(value, Array):
        return type(value) is not Array or not value.ndim or not value._elements.place_for_writing()[1]
    return not (value.flags.c_contiguous and value.flags.aligned)


def at_its_addresses(value: Array | NDArray[Any]) -> NDArray[Any]:
    """Only for comparing addresses, since the values may be on a device."""
    if not isinstance(value, Array):
        return value
    whole = Array(value._viewed())  # of which `value` may be the real or the imaginary parts
    skipped = value.itemsize if getattr(value, "_is_imaginary", False) else 0
    interface = {
        "version": 3,
        "data": (whole._elements.place_for_writing()[0] + skipped, True),
        "typestr": value.dtype.str,
        "shape": value.shape,
        "strides": value.strides,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


def require_apart(written: Sequence[tuple[str, object]]) -> None:
    """Takes the name and the argument of each parameter that a kernel writes."""
    arrays = [(name, each, _is_copied(each)) for name, each in written if isinstance(each, (Array, np.ndarray))]
    for (first, a, copies_a), (second, b, copies_b) in itertools.combinations(arrays, 2):
        may_clash = (copies_a or copies_b) and a.size and b.size
        if may_clash and np.shares_memory(at_its_addresses(a), at_its_addresses(b)):
            raise ArgumentError(
                f"the kernel writes '{first}' and '{second}', which share elements, and a view goes as a copy; "
                "pass the whole array and an offset"
            )
