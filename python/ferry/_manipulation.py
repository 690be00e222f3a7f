"""Functions that give another view of an array, and questions about its shape and memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ferry._arguments import Axes, Shape, as_shape, axes_of, axis_of, reads_by_columns
from ferry._array import Array, ArrayLike, as_array, as_arrays
from ferry._overlaps import at_its_addresses
from ferry.errors import ArgumentError

__all__ = [
    "array_split", "atleast_1d", "atleast_2d", "atleast_3d", "broadcast_arrays", "broadcast_to", "dsplit",
    "expand_dims", "flip", "fliplr", "flipud", "hsplit", "matrix_transpose", "may_share_memory", "moveaxis", "ndim",
    "permute_dims", "ravel", "reshape", "rollaxis", "rot90", "shape", "shares_memory", "size", "split", "squeeze",
    "swapaxes", "transpose", "unstack", "vsplit",
]  # fmt: skip


def shape(a: ArrayLike) -> tuple[int, ...]:
    """The size of each axis."""
    return a.shape if isinstance(a, Array) else np.shape(a)


def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return len(shape(a))


def size(a: ArrayLike, axis: Any = None) -> int:
    """The number of elements, in all or along an axis."""
    return np.size(np.broadcast_to(0, shape(a)), axis)


def shares_memory(a: Any, b: Any, /, max_work: Any = None) -> bool:
    """Whether the two have an element in common."""
    return np.shares_memory(at_its_addresses(a), at_its_addresses(b))


def may_share_memory(a: Any, b: Any, /, max_work: Any = None) -> bool:
    """Whether the bounds of the two overlap."""
    return np.may_share_memory(at_its_addresses(a), at_its_addresses(b))


def broadcast_to(array: ArrayLike, shape: Shape, subok: bool = False) -> Array:
    """A view that repeats the elements to fill the shape. It cannot be written to."""
    x = as_array(array)
    return x._like(x._viewed().broadcast_to(as_shape(shape)))


def broadcast_arrays(*arrays: ArrayLike, subok: bool = False) -> tuple[Array, ...]:
    """Views of the arrays, in the shape to which they all broadcast."""
    given = as_arrays(*arrays)
    sizes = np.broadcast_shapes(*(x.shape for x in given))
    return tuple(broadcast_to(x, sizes) for x in given)


def reshape(a: ArrayLike, /, shape: Shape, order: str = "C", *, copy: bool | None = None) -> Array:
    """The same elements in another shape, in which one size may be -1. It is a view where strides can describe it."""
    x, sizes = as_array(a), as_shape(shape)
    if reads_by_columns("reshape", order, x):
        return reshape(x.T, sizes[::-1], copy=copy).T
    given = x._viewed()
    made = given.reshape(sizes)
    if copy is False and not made.shares_elements_with(given):
        raise ArgumentError(f"reshape: this view cannot take the shape {shape} without a copy; allow one")
    return x._like(made).copy() if copy else x._like(made)


def ravel(a: ArrayLike, order: str = "C") -> Array:
    """The elements along one axis. It is a view if they lie side by side in that order."""
    x = as_array(a)
    if reads_by_columns("ravel", order, x):
        x = x.T
    return reshape(x if x.flags.c_contiguous else x.copy(), -1)


def transpose(a: ArrayLike, axes: Axes = None) -> Array:
    """A view with the axes in that order, or else reversed."""
    x = as_array(a)
    return x.T if axes is None else x._like(x._viewed().permute(as_shape(axes)))


permute_dims = transpose


def matrix_transpose(x: ArrayLike, /) -> Array:
    """A view with the last two axes swapped."""
    return as_array(x).mT


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    """A view with two axes swapped."""
    x = as_array(a)
    axes, first, second = list(range(x.ndim)), axis_of(x, axis1), axis_of(x, axis2)
    axes[first], axes[second] = second, first
    return transpose(x, axes)


def moveaxis(a: ArrayLike, source: Shape, destination: Shape) -> Array:
    """A view with some axes moved, and the others in their order."""
    x = as_array(a)
    moved = dict(zip(axes_of(x, destination), axes_of(x, source), strict=True))
    others = (axis for axis in range(x.ndim) if axis not in moved.values())
    return transpose(x, [moved[axis] if axis in moved else next(others) for axis in range(x.ndim)])


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> Array:
    """A view with the axis moved to just before the one at `start`."""
    x = as_array(a)
    axis, start = axis_of(x, axis), x.ndim if start == x.ndim else axis_of(x, start)
    return moveaxis(x, axis, start - (axis < start))


def expand_dims(a: ArrayLike, axis: Shape = 0) -> Array:
    """A view with new axes of size 1 at those places of the result."""
    x, added = as_array(a), as_shape(axis)
    rank, sizes = x.ndim + len(added), iter(x.shape)
    places = normalize_axis_tuple(added, rank)
    return reshape(x, [1 if each in places else next(sizes) for each in range(rank)])


def squeeze(a: ArrayLike, axis: Axes = None) -> Array:
    """A view without those axes, or else without all that have size 1."""
    x = as_array(a)
    axes = [each for each in range(x.ndim) if x.shape[each] == 1] if axis is None else axes_of(x, axis)
    if any(x.shape[each] != 1 for each in axes):
        raise ArgumentError(f"squeeze: in the shape {x.shape}, axis {axis} is not of size 1; name one that is")
    return reshape(x, [size for each, size in enumerate(x.shape) if each not in axes])


def _at_least(arrays: Sequence[ArrayLike], keys: Sequence[Any]) -> Any:
    """`keys` has the subscript for each rank that is too low."""
    made = tuple(x[keys[x.ndim]] if x.ndim < len(keys) else x for x in as_arrays(*arrays))
    return made[0] if len(made) == 1 else made


def atleast_1d(*arrays: ArrayLike) -> Any:
    """A view of each with at least one axis."""
    return _at_least(arrays, [None])


def atleast_2d(*arrays: ArrayLike) -> Any:
    """A view of each with at least two axes. A vector becomes a row."""
    return _at_least(arrays, [(None, None), None])


def atleast_3d(*arrays: ArrayLike) -> Any:
    """A view of each with at least three axes. A vector gets the shape (1, n, 1), and a matrix (m, n, 1)."""
    return _at_least(arrays, [(None, None, None), (None, ..., None), (..., None)])


def flip(m: ArrayLike, axis: Axes = None) -> Array:
    """A view that is reversed along those axes, or else along all."""
    x = as_array(m)
    axes = axes_of(x, axis)
    return x[(*(slice(None, None, -1 if each in axes else 1) for each in range(x.ndim)), ...)]


def flipud(m: ArrayLike) -> Array:
    """A view with the rows in reverse order."""
    return flip(m, 0)


def fliplr(m: ArrayLike) -> Array:
    """A view with the columns in reverse order."""
    return flip(m, 1)


def rot90(m: ArrayLike, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """A view that is turned k quarters, from the first of the axes toward the second."""
    x = as_array(m)
    first, second = axes_of(x, axes)
    flipped = flip(x, [(), (second,), (first, second), (first,)][k % 4])
    return swapaxes(flipped, first, second) if k % 2 else flipped


def part_along(x: Array, axis: int, start: int | None, stop: int | None) -> Array:
    return x[(*[slice(None)] * axis_of(x, axis), slice(start, stop))]


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A view for each index along the axis."""
    return tuple(moveaxis(x, axis, 0))


def array_split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """Views of the parts between those indices; or of that many parts, of which the first may be one longer."""
    x = as_array(ary)
    cuts = as_shape(indices_or_sections)
    if not ndim(indices_or_sections):
        if cuts[0] < 1:
            raise ArgumentError(f"array_split: it cannot make {cuts[0]} parts; ask for one or more")
        length, longer = divmod(x.shape[axis_of(x, axis)], cuts[0])
        cuts = [k * length + min(k, longer) for k in range(1, cuts[0])]
    return [part_along(x, axis, *ends) for ends in zip([None, *cuts], [*cuts, None], strict=True)]


def split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """As `array_split`, but a number of parts must divide the axis."""
    parts = array_split(ary, indices_or_sections, axis)
    if not ndim(indices_or_sections) and parts[0].shape[axis] != parts[-1].shape[axis]:
        raise ArgumentError(f"split: the shape {shape(ary)} has no {len(parts)} equal parts; use array_split")
    return parts


def hsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    """`split` between columns."""
    return split(ary, indices_or_sections, int(ndim(ary) > 1))


def vsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    """`split` between rows."""
    return split(ary, indices_or_sections, 0)


def dsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    """`split` along the third axis."""
    return split(ary, indices_or_sections, 2)
