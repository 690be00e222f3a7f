"""Makes a call's arrays fit for compiled code."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ferry._array import Array
from ferry._masks import require_unmasked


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


def write_back(call: tuple[Any, ...]) -> None:
    """Stores the elements of each copy that have changed."""
    for each in call[-1].values():
        if isinstance(each, tuple):
            array, copy, before = each
            bits = f"V{copy.itemsize}"
            if (changed := copy.view(bits) != before.view(bits)).any():
                np.copyto(array, copy, where=changed)
