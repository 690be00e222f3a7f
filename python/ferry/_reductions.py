"""Sums, extremes and running totals along axes. `where` leaves elements out, and `initial` joins each result."""

from collections.abc import Callable
from typing import Any

from ferry import _core
from ferry._arguments import Axes, Out, Type, axes_of, axis_of, delivered
from ferry._array import Array, ArrayLike, as_array
from ferry._creation import full
from ferry._elementwise import isnan, subtract
from ferry._folds import Fold, reduced, scanned
from ferry._joining import concatenate
from ferry.errors import ArgumentError

__all__ = [
    "all", "amax", "amin", "any", "argmax", "argmin", "count_nonzero", "cumprod", "cumsum", "cumulative_prod",
    "cumulative_sum", "max", "min", "nanargmax", "nanargmin", "nancumprod", "nancumsum", "nanmax", "nanmin", "nanprod",
    "nansum", "prod", "ptp", "sum",
]  # fmt: skip

Function = Callable[..., Array]


def named(function: Function, name: str, doc: str) -> Function:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


def _total(name: str, how: Fold, doc: str) -> Function:
    skips_nans = name.startswith("nan")

    def apply(
        a: ArrayLike,
        axis: Axes = None,
        dtype: Type = None,
        out: Out = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Array:
        return reduced(name, how, a, axis, dtype, out, keepdims, initial, where, skips_nans)

    return named(apply, name, doc)


def _extreme(name: str, how: Fold, doc: str) -> Function:
    def apply(
        a: ArrayLike, axis: Axes = None, out: Out = None, keepdims: bool = False, initial: Any = None, where: Any = True
    ) -> Array:
        return reduced(name, how, a, axis, None, out, keepdims, initial, where)

    return named(apply, name, doc)


def _place(name: str, how: Fold, doc: str) -> Function:
    def apply(a: ArrayLike, axis: int | None = None, out: Out = None, *, keepdims: bool = False) -> Array:
        x = as_array(a)
        axes = axes_of(x, axis)
        places = Array(_core.arg_reduce(how, x._elements, axes, bool(keepdims)), True)
        if how in (Fold.FMIN, Fold.FMAX) and x.dtype.kind == "f" and any(all(isnan(x), axes)):
            raise ArgumentError(f"{name}: a line holds only NaNs; replace them first, as nan_to_num does")
        return delivered(name, places, out)

    return named(apply, name, doc)


def _running(name: str, how: Fold, doc: str) -> Function:
    def apply(a: ArrayLike, axis: int | None = None, dtype: Type = None, out: Out = None) -> Array:
        return scanned(name, how, a, axis, dtype, out, name.startswith("nan"))

    return named(apply, name, doc)


def _cumulative(name: str, how: Fold, doc: str) -> Function:
    def apply(
        x: ArrayLike, /, *, axis: int | None = None, dtype: Type = None, out: Out = None, include_initial: bool = False
    ) -> Array:
        given = as_array(x)
        if axis is None and given.ndim > 1:
            raise ArgumentError(f"{name}: a running total of the shape {given.shape} needs an axis; name one")
        result = scanned(name, how, given, axis, dtype, None)
        if include_initial:
            sizes = [1 if each == axis_of(result, axis or 0) else size for each, size in enumerate(result.shape)]
            result = concatenate(
                [full(sizes, how == Fold.PRODUCT, result.dtype, device=result.device), result], axis or 0
            )
        return delivered(name, result, out, "unsafe")

    return named(apply, name, doc)


sum = _total("sum", Fold.SUM, "The sum along the axes, or else of all. Integers are summed in 64 bits.")
prod = _total("prod", Fold.PRODUCT, "The product along the axes, or else of all. Integers are multiplied in 64 bits.")
nansum = _total("nansum", Fold.SUM, "As `sum`, with NaNs left out.")
nanprod = _total("nanprod", Fold.PRODUCT, "As `prod`, with NaNs left out.")
min = amin = _extreme("min", Fold.MIN, "The smallest element along the axes, or else of all. A NaN wins.")
max = amax = _extreme("max", Fold.MAX, "The largest element along the axes, or else of all. A NaN wins.")
nanmin = _extreme("nanmin", Fold.FMIN, "As `min`, with NaNs left out.")
nanmax = _extreme("nanmax", Fold.FMAX, "As `max`, with NaNs left out.")
argmin = _place("argmin", Fold.MIN, "The index of the first smallest element along the axis, or else among all.")
argmax = _place("argmax", Fold.MAX, "The index of the first largest element along the axis, or else among all.")
nanargmin = _place("nanargmin", Fold.FMIN, "As `argmin`, with NaNs left out.")
nanargmax = _place("nanargmax", Fold.FMAX, "As `argmax`, with NaNs left out.")
cumsum = _running("cumsum", Fold.SUM, "The running sums along the axis, or else of all the elements in a row.")
cumprod = _running(
    "cumprod", Fold.PRODUCT, "The running products along the axis, or else of all the elements in a row."
)
nancumsum = _running("nancumsum", Fold.SUM, "As `cumsum`, with NaNs as zeros.")
nancumprod = _running("nancumprod", Fold.PRODUCT, "As `cumprod`, with NaNs as ones.")
cumulative_sum = _cumulative("cumulative_sum", Fold.SUM, "The running sums. `include_initial` puts a zero first.")
cumulative_prod = _cumulative(
    "cumulative_prod", Fold.PRODUCT, "The running products. `include_initial` puts a one first."
)


def any(a: ArrayLike, axis: Axes = None, out: Out = None, keepdims: bool = False, *, where: Any = True) -> Array:
    """Whether some element along the axes is not zero."""
    return reduced("any", Fold.ANY, a, axis, None, out, keepdims, None, where)


def all(a: ArrayLike, axis: Axes = None, out: Out = None, keepdims: bool = False, *, where: Any = True) -> Array:
    """Whether no element along the axes is zero."""
    return reduced("all", Fold.ALL, a, axis, None, out, keepdims, None, where)


def count_nonzero(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements along the axes are not zero."""
    return sum(as_array(a).astype(bool), axis, keepdims=keepdims)


def ptp(a: ArrayLike, axis: Axes = None, out: Out = None, keepdims: bool = False) -> Array:
    """The largest element less the smallest, along the axes."""
    x = as_array(a)
    return subtract(max(x, axis, keepdims=keepdims), min(x, axis, keepdims=keepdims), out)
