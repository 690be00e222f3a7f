"""Reductions and scans with NumPy's options, for the functions and for the methods of ufuncs."""

import enum
from typing import Any

import numpy as np

from ferry import _core
from ferry._arguments import Axes, Out, Type, along, axes_of, delivered
from ferry._array import Array, ArrayLike, as_array, elements_of
from ferry._dtypes import code_of
from ferry.errors import ArgumentError


class Fold(enum.IntEnum):
    """The numbers must match those of the core's ferry::nd::fold."""

    SUM = 0
    PRODUCT = 1
    MIN = 2
    MAX = 3
    FMIN = 4
    FMAX = 5
    ANY = 6
    ALL = 7


OPERATIONS = [
    _core.operation(name)
    for name in ("add", "multiply", "minimum", "maximum", "fmin", "fmax", "logical_or", "logical_and")
]
_IS_NAN = _core.operation("isnan")
IDENTITIES = {Fold.SUM: False, Fold.PRODUCT: True, Fold.ANY: False, Fold.ALL: True}
TOTALS = {
    code_of(each): code_of("u8" if each[0] == "u" else "i8") for each in ("?", "i1", "i2", "i4", "u1", "u2", "u4")
}


def terms_of(how: Fold, x: Array, dtype: Type, out: Out, skips_nans: bool) -> _core.Array:
    """The elements, in the type in which they are folded. Sums and products of integers have 64 bits."""
    elements = x._elements
    if dtype is not None:
        if skips_nans and x.dtype.kind in "fc" and np.dtype(dtype).kind != x.dtype.kind:
            # The cast could turn a NaN into a number, which the core would then not skip.
            elements = _core.where(_core.unary(_IS_NAN, elements), IDENTITIES[how], elements)
        return elements.cast(code_of(dtype))
    if how > Fold.PRODUCT:
        return elements
    if (wider := getattr(out[0] if isinstance(out, tuple) else out, "dtype", None)) is not None:
        elements = elements.cast(code_of(np.promote_types(x.dtype, wider)))
    return elements.cast(TOTALS[elements.type]) if elements.type in TOTALS else elements


def mask_of(function: str, where: Any, x: Array) -> _core.Array:
    mask = Array(elements_of(where, x.device))
    if mask.dtype != bool:
        raise ArgumentError(f"{function}: `where` is {mask.dtype}; give bools")
    return mask._elements.broadcast_to(x.shape)


def reduced(
    function: str,
    how: Fold,
    a: ArrayLike,
    axis: Axes,
    dtype: Type,
    out: Out,
    keepdims: bool,
    initial: Any = None,
    where: Any = True,
    skips_nans: bool = False,
) -> Array:
    x = as_array(a)
    axes, terms = axes_of(x, axis), terms_of(how, x, dtype, out, skips_nans)
    start = None if initial is None else Array(elements_of(initial, x.device))._elements.cast(terms.type)
    filler = IDENTITIES.get(how, start)
    if where is not True:
        if filler is None:
            raise ArgumentError(f"{function}: `where` may leave no element to choose from; give `initial` too")
        terms = _core.where(mask_of(function, where, x), terms, filler)
    if start is not None and not x.size:
        terms = start.broadcast_to([1 if each in axes else size for each, size in enumerate(x.shape)])
        start = None
    result = (_core.nan_reduce if skips_nans else _core.reduce)(how, terms, axes, bool(keepdims))
    if start is not None:
        result = _core.binary(OPERATIONS[how], start, result)
    return Array(result, True) if out is None else delivered(function, Array(result), out, "unsafe")


def scanned(
    function: str, how: Fold, a: ArrayLike, axis: int | None, dtype: Type, out: Out, skips_nans: bool = False
) -> Array:
    x = as_array(a)
    x, axis = along(x if x.ndim else x.reshape(1), axis)
    result = (_core.nan_scan if skips_nans else _core.scan)(how, terms_of(how, x, dtype, out, skips_nans), axis)
    return delivered(function, Array(result), out, "unsafe")
