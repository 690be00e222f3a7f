"""Functions that make an array from the elements of others: joins, repeats and padding."""

import math
from typing import Any

import numpy as np

from ferry import _core
from ferry._arguments import Axes, Out, Shape, Type, along, as_shape, axis_of, choice_of, delivered
from ferry._array import PLAIN_NUMBERS, Array, ArrayLike, as_array, as_arrays, check_cast, device_among, operand_of
from ferry._creation import array, asarray, ones, zeros
from ferry._dtypes import result_type
from ferry._manipulation import atleast_1d, atleast_2d, atleast_3d, broadcast_to, expand_dims, moveaxis, part_along
from ferry._ranges import arange, line_of
from ferry.errors import ArgumentError, OutOfRangeError

__all__ = [
    "append", "block", "c_", "column_stack", "concat", "concatenate", "delete", "dstack", "hstack", "insert", "pad",
    "r_", "repeat", "resize", "roll", "stack", "tile", "trim_zeros", "vstack",
]  # fmt: skip


def concatenate(
    arrays: Any, /, axis: int | None = 0, out: Out = None, *, dtype: Type = None, casting: str = "same_kind"
) -> Array:
    """Joins the arrays along an axis that they have. With None, they are first made flat."""
    parts = [x.reshape(-1) if axis is None else x for x in as_arrays(*arrays)]
    if dtype is not None:
        for x in parts:
            check_cast("concatenate", x.dtype, np.dtype(dtype), casting)
        parts = [x.astype(dtype) for x in parts]
    return delivered("concatenate", Array(_core.concatenate([x._elements for x in parts], axis or 0)), out, casting)


concat = concatenate


def stack(arrays: Any, axis: int = 0, out: Out = None, *, dtype: Type = None, casting: str = "same_kind") -> Array:
    """Joins arrays of one shape along a new axis."""
    return concatenate([expand_dims(x, axis) for x in as_arrays(*arrays)], axis, out, dtype=dtype, casting=casting)


def hstack(tup: Any, *, dtype: Type = None, casting: str = "same_kind") -> Array:
    """Joins matrices side by side, or vectors end to end."""
    parts = [atleast_1d(x) for x in as_arrays(*tup)]
    return concatenate(parts, int(bool(parts) and parts[0].ndim > 1), dtype=dtype, casting=casting)


def vstack(tup: Any, *, dtype: Type = None, casting: str = "same_kind") -> Array:
    """Joins matrices one below the other. A vector is a row."""
    return concatenate([atleast_2d(x) for x in as_arrays(*tup)], dtype=dtype, casting=casting)


def dstack(tup: Any) -> Array:
    """Joins arrays along the third axis."""
    return concatenate([atleast_3d(x) for x in as_arrays(*tup)], 2)


def column_stack(tup: Any) -> Array:
    """Joins matrices side by side. A vector is a column."""
    return concatenate([x.reshape(x.size, 1) if x.ndim < 2 else x for x in as_arrays(*tup)], 1)


def block(arrays: Any) -> Array:
    """Joins nested lists of arrays: the innermost along the last axis, the next along the one before it, and so on."""
    home = device_among(arrays)

    def joined(part: Any) -> tuple[Array, int]:
        if not isinstance(part, list):
            return as_array(part, home), 0
        inner = [joined(each) for each in part]
        if len({depth for _, depth in inner}) != 1:
            raise ArgumentError("block: a list is empty, or the lists differ in depth; nest them alike")
        depth = inner[0][1] + 1
        rank = max(depth, *(x.ndim for x, _ in inner))
        return concatenate([array(x, copy=None, ndmin=rank) for x, _ in inner], -depth), depth

    return array(joined(arrays)[0])


class _Joiner:
    def __init__(self, makes_columns: bool, doc: str) -> None:
        self._makes_columns, self.__doc__ = makes_columns, doc

    def __getitem__(self, key: Any) -> Array:
        given = [
            line_of(part) if isinstance(part, slice) else part for part in (key if isinstance(key, tuple) else (key,))
        ]
        arrays = as_arrays(*given)
        dtype = result_type(
            *(each if type(each) in PLAIN_NUMBERS else x for each, x in zip(given, arrays, strict=True))
        )
        parts = [atleast_1d(x).astype(dtype) for x in arrays]
        return column_stack(parts) if self._makes_columns else concatenate(parts)


r_ = _Joiner(False, "`r_[a, 0, 1:4]` joins arrays, numbers and ranges along the first axis.")
c_ = _Joiner(True, "`c_[a, b]` joins arrays side by side. A vector is a column.")


def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """The array and then the values, both made flat unless an axis is named."""
    return concatenate([arr, values], axis)


def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> Array:
    """A copy without the indices, the slice or the mask along the axis."""
    x, axis = along(as_array(arr), axis)
    stays = ones(x.shape[axis], bool, device=x.device)
    stays[list(obj) if isinstance(obj, tuple) else obj] = False
    return x[(*[slice(None)] * axis, stays)]


def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> Array:
    """A copy with the values put before those indices along the axis."""
    x, axis = along(as_array(arr), axis)
    length, added = x.shape[axis], asarray(values, x.dtype, device=x.device)
    places = arange(length, device=x.device)[obj] if isinstance(obj, slice) else as_array(obj, x.device)
    if places.ndim > 1 or (places.size and places.dtype.kind not in "iu"):
        raise ArgumentError("insert: the places must be integers along at most one axis; for a mask, use flatnonzero")
    if ((places < -length) | (places > length)).any():
        raise OutOfRangeError(f"insert: a place is outside axis {axis}, whose size is {length}")
    if places.size == 1:
        added = array(added, copy=None, ndmin=x.ndim)
        added = added if places.ndim else moveaxis(added, 0, axis)
        added = broadcast_to(added, (*x.shape[:axis], added.shape[axis], *x.shape[axis + 1 :]))
        return concatenate(
            [part_along(x, axis, None, int(places)), added, part_along(x, axis, int(places), None)], axis
        )
    added = broadcast_to(added, (*x.shape[:axis], places.size, *x.shape[axis + 1 :]))
    # The sort is stable, so each new element comes before the old one whose place it names.
    keys = concatenate([places.astype(int) + (places < 0) * length, arange(length, device=x.device)])
    result: Array = concatenate([added, x], axis).take(keys.argsort(), axis)
    return result


def roll(a: ArrayLike, shift: Shape, axis: Axes = None) -> Array:
    """Shifts the elements along the axes, and brings those that leave at one end back in at the other."""
    x = as_array(a)
    if axis is None:
        return roll(x.reshape(-1), shift, 0).reshape(x.shape)
    x = array(x)
    for count, each in np.broadcast(as_shape(shift), as_shape(axis)):
        cut = -int(count) % max(x.shape[axis_of(x, each)], 1)
        x = concatenate([part_along(x, each, cut, None), part_along(x, each, None, cut)], int(each))
    return x


def tile(A: ArrayLike, reps: Shape) -> Array:
    """Repeats the whole array along each axis."""
    x, counts = as_array(A), as_shape(reps)
    rank = max(x.ndim, len(counts))
    pairs = list(zip([1] * (rank - len(counts)) + counts, [*[1] * (rank - x.ndim), *x.shape], strict=True))
    spread = x.reshape([each for _, size in pairs for each in (1, size)])
    return broadcast_to(spread, [each for pair in pairs for each in pair]).copy().reshape([*map(math.prod, pairs)])


def resize(a: ArrayLike, new_shape: Shape) -> Array:
    """A new array that is filled by repeating the elements in row-major order."""
    x, sizes = as_array(a).reshape(-1), as_shape(new_shape)
    if not x.size or min(sizes, default=1) <= 0:
        return zeros(sizes, x.dtype, device=x.device)
    return tile(x, -(-math.prod(sizes) // x.size))[: math.prod(sizes)].reshape(sizes)


def repeat(a: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> Array:
    """Repeats each element along the axis, by one count or by a count for each."""
    x, axis = along(as_array(a, device_among(repeats)), axis)
    if isinstance(repeats, int | np.integer) and repeats >= 0:
        before, after = x.shape[:axis], x.shape[axis + 1 :]
        spread = broadcast_to(expand_dims(x, axis + 1), (*before, x.shape[axis], int(repeats), *after))
        return spread.copy().reshape((*before, x.shape[axis] * int(repeats), *after))
    given = as_array(repeats, x.device)
    if given.ndim and given.size and given.dtype.kind not in "biu":
        raise ArgumentError(f"repeat: the counts are {given.dtype}; give integers")
    counts = broadcast_to(given.astype(np.int64), (x.shape[axis],))
    if (counts < 0).any():
        raise ArgumentError("repeat: a count is negative; give zero or more")
    ends = counts.cumsum()
    result: Array = x.take(ends.searchsorted(arange(ends[-1] if ends.size else 0, device=x.device), "right"), axis)
    return result


def pad(array: ArrayLike, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Array:
    """Adds elements before and after each axis. The modes are constant, edge, reflect, symmetric, wrap and empty."""
    x = as_array(array)
    how = choice_of("pad", mode, ("constant", "edge", "reflect", "symmetric", "wrap", "empty")) % 5
    widths = np.asarray(pad_width)
    if widths.dtype.kind not in "iu":
        raise ArgumentError(f"pad: the widths are {widths.dtype}; give integers")
    before, after = np.broadcast_to(widths, (x.ndim, 2)).T.tolist()
    if not np.ndim(constant_values):
        return Array(_core.pad(x._elements, before, after, how, operand_of(constant_values, x)))
    made = Array(_core.pad(x._elements, before, after, how, False))
    # A later axis wins in the corners.
    for axis, (first, last) in enumerate(np.broadcast_to(np.asarray(constant_values), (x.ndim, 2))):
        part_along(made, axis, None, before[axis])[...] = first
        part_along(made, axis, before[axis] + x.shape[axis], None)[...] = last
    return made


def trim_zeros(filt: ArrayLike, trim: str = "fb") -> Array:
    """A view of a vector without its zeros at the front ("f"), at the back ("b") or at both."""
    x = as_array(filt)
    choice_of("trim_zeros", trim := trim.lower(), ("fb", "bf", "f", "b"))
    if x.ndim != 1:
        raise ArgumentError(f"trim_zeros: the shape {x.shape} is no vector's; give it one axis")
    (places,) = x.nonzero()
    return x[places[0] if "f" in trim else None : places[-1] + 1 if "b" in trim else None] if places.size else x[:0]
