"""Arrays as sets. Values come back ascending, with NaNs last."""

import math
from typing import Any, NamedTuple

from ferry import _core
from ferry._arguments import axis_of
from ferry._array import Array, ArrayLike, as_array, as_arrays, elements_of
from ferry._manipulation import moveaxis

__all__ = [
    "intersect1d", "isin", "setdiff1d", "setxor1d", "union1d", "unique", "unique_all", "unique_counts",
    "unique_inverse", "unique_values",
]  # fmt: skip

NANS_DIFFER, NANS_ARE_EQUAL = (False, False, False), (True, False, False)


class UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or slices along an axis; and on request their first places, the inverse and the counts."""
    x, wanted = as_array(ar), (return_index, return_inverse, return_counts)
    if axis is None or (x.ndim == 1 and axis_of(x, axis) == 0):
        rules = NANS_ARE_EQUAL if equal_nan else NANS_DIFFER
        if not any(wanted):
            return Array(_core.unique(x._elements, rules))
        values, *others = map(Array, _core.unique_all(x._elements, rules))
    else:
        slices = moveaxis(x, axis, 0)
        rows = slices.reshape(len(slices), math.prod(slices.shape[1:]))
        values, *others = map(Array, _core.unique_rows(rows._elements, NANS_DIFFER))
        values = moveaxis(values.reshape(len(values), *slices.shape[1:]), 0, axis)
    return (values, *(each for each, asked in zip(others, wanted, strict=True) if asked)) if any(wanted) else values


def unique_values(x: ArrayLike, /) -> Array:
    """The distinct elements. Each NaN is distinct."""
    return Array(_core.unique(elements_of(x), NANS_DIFFER))


def unique_all(x: ArrayLike, /) -> UniqueAll:
    """The distinct elements, their first places, the place among them of each element of x, and their counts."""
    return UniqueAll(*map(Array, _core.unique_all(elements_of(x), NANS_DIFFER)))


def unique_counts(x: ArrayLike, /) -> UniqueCounts:
    """The distinct elements, and how often each occurs."""
    values, _, _, counts = unique_all(x)
    return UniqueCounts(values, counts)


def unique_inverse(x: ArrayLike, /) -> UniqueInverse:
    """The distinct elements, and the place among them of each element of x."""
    values, _, inverse, _ = unique_all(x)
    return UniqueInverse(values, inverse)


def isin(
    element: ArrayLike, test_elements: ArrayLike, assume_unique: bool = False, invert: bool = False, *, kind: Any = None
) -> Array:
    """Whether each element is among the test elements, or with `invert` is not."""
    x, members = as_arrays(element, test_elements)
    found = Array(_core.is_member(x._elements, members._elements, NANS_DIFFER))
    return ~found if invert else found


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    """The distinct elements that either has."""
    a, b = as_arrays(ar1, ar2)
    return Array(_core.set_union(a._elements, b._elements, NANS_ARE_EQUAL)[0])


def intersect1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False) -> Any:
    """The distinct elements that both have, and on request their first places in each."""
    a, b = as_arrays(ar1, ar2)
    found = tuple(map(Array, _core.set_intersection(a._elements, b._elements, NANS_DIFFER)))
    return found if return_indices else found[0]


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The distinct elements that only the first has. With `assume_unique`, they keep their order."""
    a, b = as_arrays(ar1, ar2)
    values: Array = a.reshape(-1) if assume_unique else unique(a)
    return values[isin(values, b, invert=True)]


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The distinct elements that exactly one has."""
    # Each set keeps one NaN, which equals none of the other's.
    a, b = ((x if assume_unique else unique(x))._elements for x in as_arrays(ar1, ar2))
    return Array(_core.set_symmetric_difference(a, b, NANS_DIFFER)[0])
