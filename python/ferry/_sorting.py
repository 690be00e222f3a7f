"""Sorts and searches. Every sort is stable, and puts NaNs last."""

from typing import Any

from ferry import _core
from ferry._arguments import along, as_shape, choice_of
from ferry._array import Array, ArrayLike, as_array, as_arrays
from ferry._creation import copy
from ferry._elementwise import imag, real
from ferry._indexing import take_along_axis
from ferry.errors import ArgumentError

__all__ = ["argpartition", "argsort", "lexsort", "partition", "searchsorted", "sort"]


def _check(function: str, kind: str | None, order: None) -> None:
    if kind is not None:
        choice_of(function, kind, ("quicksort", "mergesort", "heapsort", "stable", "introselect"))
    if order is not None:
        raise ArgumentError(f"{function}: Ferry's arrays have no fields; leave out `order`, or use lexsort")


def _order_by(keys: list[Array], axis: int, descending: bool = False) -> Array:
    """The last key decides first. A complex one counts as its real part, and then its imaginary part."""
    first, *others = (part for key in keys for part in ((imag(key), real(key)) if key.dtype.kind == "c" else (key,)))
    places = Array(_core.arg_sort(first._elements, axis, descending)[1])
    for key in others:
        moves = _core.arg_sort(take_along_axis(key, places, axis)._elements, axis, descending)[1]
        places = take_along_axis(places, Array(moves), axis)
    return places.copy()


def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = True,
    descending: bool = False,
) -> Array:
    """A sorted copy. Complex numbers go by their real parts, and then by their imaginary ones."""
    _check("sort", kind, order)
    x, axis = along(as_array(a), axis)
    if x.dtype.kind == "c":
        ordered = take_along_axis(x, _order_by([x], axis, descending), axis)
    else:
        ordered = Array(_core.sort(x._elements, axis, descending))
    return copy(ordered, "F" if x._is_by_columns else "C")  # in the order of x, as NumPy's is


def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = True,
    descending: bool = False,
) -> Array:
    """The indices that sort each line along the axis."""
    _check("argsort", kind, order)
    x = as_array(a)
    x, axis = along(x, axis if x.ndim else None)
    return _order_by([x], axis, descending)


def lexsort(keys: Any, axis: int = -1) -> Array:
    """The indices that sort by the last key, then by the one before it, and so on."""
    given = as_arrays(*keys)
    if len({key.shape for key in given}) != 1:
        raise ArgumentError("lexsort: there are no keys, or they differ in shape; give some of one shape")
    return _order_by(given, axis)


def _for_partition(function: str, a: ArrayLike, kth: Any, axis: int | None) -> tuple[Array, int]:
    x, axis = along(as_array(a), axis)
    if x.size and not all(-x.shape[axis] <= each < x.shape[axis] for each in as_shape(kth)):
        raise ArgumentError(
            f"{function}: {kth} is outside axis {axis}, whose size is {x.shape[axis]}; name a place in it"
        )
    return x, axis


def partition(a: ArrayLike, kth: Any, axis: int | None = -1, kind: str = "introselect", order: None = None) -> Array:
    """A copy with element `kth` where a sort puts it, and none larger before it. Ferry sorts the whole line."""
    return sort(*_for_partition("partition", a, kth, axis), kind, order)


def argpartition(a: ArrayLike, kth: Any, axis: int | None = -1, kind: str = "introselect", order: None = None) -> Array:
    """The indices that `partition` each line."""
    return argsort(*_for_partition("argpartition", a, kth, axis), kind, order)


def searchsorted(a: ArrayLike, v: ArrayLike, side: str = "left", sorter: "ArrayLike | None" = None) -> Array:
    """For each value, the first place in a sorted vector where it could go; or the last, from the "right"."""
    from_right = bool(choice_of("searchsorted", side, ("left", "right")))
    table, values = as_arrays(a, v)
    ordered = table if sorter is None else table[sorter]
    return Array(_core.search_sorted(ordered._elements, values._elements, from_right), True)
