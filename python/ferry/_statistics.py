"""Means, spreads, quantiles and correlations."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ferry import _core
from ferry._arguments import Axes, Out, Type, axes_of, choice_of, delivered
from ferry._array import PLAIN_NUMBERS, Array, ArrayLike, as_array, as_arrays, elements_of
from ferry._dtypes import result_type
from ferry._elementwise import abs, isnan, maximum, sqrt, square
from ferry._folds import mask_of
from ferry._joining import concatenate
from ferry._manipulation import atleast_2d, broadcast_to, squeeze, transpose
from ferry._reductions import named, sum
from ferry.errors import ArgumentError

__all__ = [
    "average", "corrcoef", "cov", "mean", "median", "nanmean", "nanmedian", "nanpercentile", "nanquantile", "nanstd",
    "nanvar", "percentile", "quantile", "std", "var",
]  # fmt: skip

# In the order of ferry::nd::quantile_method.
METHODS = (
    *("inverted_cdf", "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf", "hazen", "weibull"),
    *("linear", "median_unbiased", "normal_unbiased", "lower", "higher", "midpoint", "nearest"),
)


def _counted(name: str, x: Array, where: Any) -> Array:
    """Which elements take part."""
    mask = Array(mask_of(name, where, x))
    return mask & ~isnan(x) if name.startswith("nan") else mask


def _mean(name: str, doc: str) -> Callable[..., Array]:
    def apply(
        a: ArrayLike,
        axis: Axes = None,
        dtype: Type = None,
        out: Out = None,
        keepdims: bool = False,
        *,
        where: Any = True,
    ) -> Array:
        x = as_array(a) if dtype is None else as_array(a).astype(dtype)
        if where is True:
            result = Array(_core.mean(x._elements, axes_of(x, axis), bool(keepdims), name.startswith("nan")), True)
        else:
            mask, working = _counted(name, x, where), result_type(x, 1.0)
            result = sum(x, axis, working, None, keepdims, where=mask) / sum(mask, axis, None, None, keepdims).astype(
                np.finfo(working).dtype
            )
        return delivered(name, result if dtype is None else result.astype(dtype), out, "unsafe")

    return named(apply, name, doc)


def _spread(name: str, doc: str) -> Callable[..., Array]:
    def apply(
        a: ArrayLike,
        axis: Axes = None,
        dtype: Type = None,
        out: Out = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: Any = True,
        mean: "ArrayLike | None" = None,
        correction: float | None = None,
    ) -> Array:
        if correction is not None and ddof:
            raise ArgumentError(f"{name}: `ddof` and `correction` mean the same; give one")
        x, lost = as_array(a), float(ddof if correction is None else correction)
        if dtype is not None:
            x = x.astype(result_type(dtype, 1j) if x.dtype.kind == "c" else dtype)
        if where is True and mean is None:
            result = Array(
                _core.variance(x._elements, axes_of(x, axis), lost, bool(keepdims), name.startswith("nan")), True
            )
        else:
            mask = _counted(name, x, where)
            squares = square(abs(x - (x.mean(axis, keepdims=True, where=mask) if mean is None else mean))) * 1.0
            count = sum(mask, axis, keepdims=keepdims).astype(squares.dtype)
            result = sum(squares, axis, keepdims=keepdims, where=mask) / maximum(count - lost, 0)
        result = sqrt(result) if name.endswith("std") else result
        return delivered(name, result if dtype is None else result.astype(dtype), out, "unsafe")

    return named(apply, name, doc)


def _median(name: str, doc: str) -> Callable[..., Array]:
    def apply(
        a: ArrayLike, axis: Axes = None, out: Out = None, overwrite_input: bool = False, keepdims: bool = False
    ) -> Array:
        x = as_array(a)
        result = _core.median(x._elements, axes_of(x, axis), bool(keepdims), name.startswith("nan"))
        return delivered(name, Array(result, True), out, "unsafe")

    return named(apply, name, doc)


def _quantile(name: str, whole: int, doc: str) -> Callable[..., Array]:
    def apply(
        a: ArrayLike,
        q: ArrayLike,
        axis: Axes = None,
        out: Out = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
    ) -> Array:
        x, shares, how = as_array(a), np.asarray(q) / whole, choice_of(name, method, METHODS)
        if not np.all((shares >= 0) & (shares <= 1)):
            raise ArgumentError(f"{name}: a `q` is not from 0 to {whole}; give one that is")
        picks = method in ("inverted_cdf", "closest_observation", "lower", "higher", "nearest")
        if type(q) not in PLAIN_NUMBERS and not picks:
            x = x.astype(result_type(x, shares))
        found = _core.quantile(
            x._elements, shares.ravel().tolist(), axes_of(x, axis), how, bool(keepdims), name.startswith("nan")
        )
        return delivered(name, Array(found.reshape((*shares.shape, *found.shape[1:])), True), out, "unsafe")

    return named(apply, name, doc)


mean = _mean("mean", "The mean along the axes, or else of all.")
nanmean = _mean("nanmean", "As `mean`, with NaNs left out.")
var = _spread("var", "The variance along the axes. It divides by the count less `ddof`, or less `correction`.")
std = _spread("std", "The square root of `var`.")
nanvar = _spread("nanvar", "As `var`, with NaNs left out.")
nanstd = _spread("nanstd", "As `std`, with NaNs left out.")
median = _median("median", "The median along the axes, or else of all.")
nanmedian = _median("nanmedian", "As `median`, with NaNs left out.")
quantile = _quantile("quantile", 1, "The quantiles q, from 0 to 1, by any of NumPy's methods. Their axes come first.")
percentile = _quantile("percentile", 100, "As `quantile`, with q from 0 to 100.")
nanquantile = _quantile("nanquantile", 1, "As `quantile`, with NaNs left out.")
nanpercentile = _quantile("nanpercentile", 100, "As `percentile`, with NaNs left out.")


def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: "ArrayLike | None" = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean, and with `returned` the sum of the weights. They have the shape of `a`, or of its axes."""
    x, given = as_arrays(a, True if weights is None else weights)
    axes = axes_of(x, axis)
    if weights is not None and given.shape != x.shape:
        if axis is None or given.shape != tuple(x.shape[each] for each in axes):
            raise ArgumentError(f"average: the weights {given.shape} do not fit the shape {x.shape}; name their axes")
        given = transpose(given, np.argsort(axes).tolist()).reshape(
            [size if k in axes else 1 for k, size in enumerate(x.shape)]
        )
    working = result_type(x, given, np.float64 if x.dtype.kind in "biu" else 1.0)
    if weights is None:
        result = mean(x, axis, keepdims=keepdims)
    elif (sum(given, axes, working) == 0).any():
        raise ZeroDivisionError("average: the weights sum to zero; give others")
    else:
        result = Array(_core.weighted_mean(x.astype(working)._elements, given._elements, axes, bool(keepdims)), True)
    return (result, sum(broadcast_to(given, x.shape), axes, working, keepdims=keepdims)) if returned else result


def _variables(name: str, m: ArrayLike, y: "ArrayLike | None", rowvar: bool, dtype: Type) -> Array:
    """A matrix with a row for each variable."""
    given = as_arrays(*([m] if y is None else [m, y]))
    if max(each.ndim for each in given) > 2:
        raise ArgumentError(f"{name}: the data has more than two axes; give a vector or a matrix")
    rows = [atleast_2d(each) if rowvar or each.ndim < 2 else each.T for each in given]
    joined: Array = rows[0] if y is None else concatenate(rows)
    return joined.astype(result_type(joined, np.float64) if dtype is None else dtype)


def cov(
    m: ArrayLike,
    y: "ArrayLike | None" = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: "ArrayLike | None" = None,
    aweights: "ArrayLike | None" = None,
    *,
    dtype: Type = None,
) -> Array:
    """The covariance matrix of the rows of m and y, or without `rowvar` of their columns."""
    x = _variables("cov", m, y, rowvar, dtype)
    frequencies, weights = (None if each is None else elements_of(each, x.device) for each in (fweights, aweights))
    if any(each is not None and (Array(each) < 0).any() for each in (frequencies, weights)):
        raise ArgumentError("cov: a weight is negative; give zero or more")
    return squeeze(Array(_core.covariance(x._elements, int(not bias) if ddof is None else ddof, frequencies, weights)))


def corrcoef(x: ArrayLike, y: "ArrayLike | None" = None, rowvar: bool = True, *, dtype: Type = None) -> Array:
    """Pearson's correlation coefficients, of the variables that `cov` takes."""
    return squeeze(Array(_core.correlation_coefficients(_variables("corrcoef", x, y, rowvar, dtype)._elements)))
