"""The arguments that many of NumPy's functions share: shapes, axes, `order` and `out`."""

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from ferry._array import Array, check_cast
from ferry.errors import ArgumentError, LayoutError

Shape: TypeAlias = int | Sequence[int]
Axes: TypeAlias = int | Sequence[int] | None
Type: TypeAlias = DTypeLike | None
# A Ferry array, or one of NumPy's. A ufunc also takes a tuple of one.
Out: TypeAlias = Any


def as_shape(shape: Any) -> list[int]:
    if type(shape) is int:
        return [shape]
    if isinstance(shape, Array):
        shape = shape.tolist()
    return [operator.index(size) for size in (shape if type(shape) is tuple or np.iterable(shape) else (shape,))]


def axes_of(x: Array, axis: Axes) -> tuple[int, ...]:
    """The axes that `axis` names, counted from zero and in the order given. None stands for all."""
    rank = x._elements.ndim
    if axis is None:
        return tuple(range(rank))
    if type(axis) is int and -rank <= axis < rank:
        return (axis % rank,)
    return normalize_axis_tuple(as_shape(axis), rank)


def axis_of(x: Array, axis: int) -> int:
    return axes_of(x, operator.index(axis))[0]


def along(x: Array, axis: int | None) -> tuple[Array, int]:
    """For a function that works along one axis, where None stands for all the elements in a row."""
    return (x.reshape(-1), 0) if axis is None else (x, axis_of(x, axis))


def choice_of(function: str, given: Any, choices: Sequence[str]) -> int:
    if not isinstance(given, str) or given not in choices:
        raise ArgumentError(f"{function}: {given!r} is not one of Ferry's choices; give one of {', '.join(choices)}")
    return choices.index(given)


def wants_columns(function: str, order: str | None, x: Array | None = None) -> bool:
    """Whether `order` asks for column-major order. "A" and "K" follow x."""
    if order == "C":
        return False
    choice_of(function, order := (order or "K").upper(), ("C", "F", "A", "K"))
    if x is None or order in "CF":
        return order == "F"
    return x._is_by_columns and (order == "K" or (x.flags.f_contiguous and not x.flags.c_contiguous))


def reads_by_columns(function: str, order: str | None, x: Array) -> bool:
    """As `wants_columns`, where the order decides the result's values. Ferry's layouts are not always NumPy's."""
    if order in ("A", "a", "K", "k") and sum(size > 1 for size in x.shape) > 1:
        raise LayoutError(f"{function}: the order {order!r} depends on the layout in memory; give 'C' or 'F'")
    return wants_columns(function, order or "C", x)


def target_of(function: str, out: Out) -> Any:
    target = out[0] if isinstance(out, tuple) and len(out) == 1 else out
    if not isinstance(target, Array | np.ndarray | None) or (isinstance(target, Array) and target._is_scalar):
        raise ArgumentError(f"{function}: this {type(target).__name__} cannot be written to; give an array")
    return target


def delivered(function: str, result: Array, out: Out, casting: str = "same_kind") -> Array:
    """Returns the result, or stores it in `out` and returns that. The store uses it up, so no one else may hold it."""
    target = None if out is None else target_of(function, out)
    if target is None:
        return result
    if target.shape != result.shape:
        raise ArgumentError(
            f"{function}: the result has the shape {result.shape}, and `out` {target.shape}; match them"
        )
    check_cast(function, result.dtype, target.dtype, casting)
    if isinstance(target, Array):
        target._absorb(result._elements)
    else:
        target[...] = np.asarray(result)
    return target  # type: ignore[no-any-return]
