"""Counts by bin."""

import math
import operator
from typing import Any

import numpy as np

from ferry import _core
from ferry._array import Array, ArrayLike, as_array, as_arrays, elements_of
from ferry._dtypes import code_of, result_type
from ferry._joining import stack
from ferry._pointwise import where
from ferry._signal import diff
from ferry._sorting import searchsorted
from ferry.errors import ArgumentError

__all__ = ["bincount", "digitize", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]


def bincount(x: ArrayLike, /, weights: "ArrayLike | None" = None, minlength: int = 0) -> Array:
    """How often each integer from zero occurs, or the sum of its weights."""
    numbers, given = as_arrays(x, True if weights is None else weights)
    if numbers.ndim != 1 or (numbers.size and numbers.dtype.kind not in "biu") or given.dtype.kind == "c":
        raise ArgumentError("bincount: it counts a vector of integers, with real weights; give those")
    numbers = numbers.astype(np.int64)
    low, high = stack([numbers.min(), numbers.max()]).tolist() if numbers.size else (0, -1)
    if low < 0 or minlength < 0:
        raise ArgumentError("bincount: a number or `minlength` is negative; give zero or more")
    shares = None if weights is None else given.astype(float)._elements
    return Array(_core.bin_count(numbers._elements, max(high + 1, minlength), shares))


def _limits(name: str, x: Array, range: Any) -> tuple[float, float]:
    if range is None:
        range = stack([x.min(), x.max()]).tolist() if x.size else (0, 1)
    low, high = map(float, range)
    if not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise ArgumentError(f"{name}: the range from {low} to {high} is not finite and ascending; give one that is")
    return (low - 0.5, high + 0.5) if low == high else (low, high)


def _edges(name: str, x: Array, bins: Any, range: Any, dtype: Any) -> tuple[Array, tuple[float, float] | None]:
    """The edges, and their ends if the bins are equal."""
    if isinstance(bins, str):
        raise ArgumentError(f"{name}: Ferry has no rule '{bins}' for the bins; give their number or their edges")
    if np.ndim(bins):
        edges = as_array(bins, x.device)
        if edges.ndim != 1 or (edges[:-1] > edges[1:]).any():
            raise ArgumentError(f"{name}: the edges are no ascending vector; give one")
        return edges, None
    if operator.index(bins) < 1:
        raise ArgumentError(f"{name}: it cannot make {bins} bins; ask for one or more")
    limits = _limits(name, x, range)
    return Array(_core.equal_bin_edges(*limits, operator.index(bins), code_of(dtype), x.device)), limits


def histogram_bin_edges(a: ArrayLike, bins: Any = 10, range: Any = None, weights: Any = None) -> Array:
    """The edges that `histogram` would use."""
    x, _ = as_arrays(a, 0 if isinstance(bins, str) else bins)
    return _edges("histogram_bin_edges", x, bins, range, result_type(x, 1.0))[0]


def histogram(
    a: ArrayLike, bins: Any = 10, range: Any = None, density: bool | None = None, weights: "ArrayLike | None" = None
) -> tuple[Array, Array]:
    """The counts and the edges. `bins` is their number, or the edges. Only the last bin has its upper edge."""
    x, *_ = as_arrays(a, *(each for each in (bins, weights) if isinstance(each, Array)))
    edges, limits = _edges("histogram", x, bins, range, result_type(x, 1.0))
    shares = None if weights is None else elements_of(weights, x.device)
    if limits is None:
        counts = Array(_core.histogram(x._elements, edges._elements, shares))
    else:
        counts = Array(_core.equal_histogram(x._elements, *limits, edges.size - 1, shares))
    return counts / diff(edges).astype(float) / counts.sum() if density else counts, edges


def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: "ArrayLike | None" = None
) -> tuple[Array, list[Array]]:
    """The counts and each axis's edges, for a matrix with a row for each point or a list of coordinates."""
    is_matrix = getattr(sample, "ndim", 0) == 2
    points = as_array(sample).T if is_matrix else as_array(sample)
    points = points[None] if points.ndim == 1 else points
    all_bins = list(bins) if np.iterable(bins) else [bins] * len(points)
    ranges = [None] * len(points) if range is None else range
    if points.ndim != 2 or not len(points) == len(all_bins) == len(ranges):
        raise ArgumentError(f"histogramdd: the points have {len(points)} coordinates; give bins and a range for each")
    edges, cells, sizes = [], as_array(0, points.device), []
    for x, some, limits in zip(points, all_bins, ranges, strict=True):
        edges.append(_edges("histogramdd", x, some, limits, result_type(x, 1.0) if limits is None else float)[0])
        sizes.append(edges[-1].size - 1)
        numbers = Array(_core.bin_numbers(x._elements, edges[-1]._elements))
        cells = where((cells < 0) | (numbers < 0), -1, cells * sizes[-1] + numbers)
    shares = None if weights is None else as_array(weights, points.device).astype(float)._elements
    counts = Array(_core.bin_count(cells._elements, math.prod(sizes), shares)).astype(float).reshape(sizes)
    if density:
        counts = counts / counts.sum()
        for axis, each in enumerate(edges):
            counts = counts / diff(each)[(..., *[None] * (len(edges) - 1 - axis))]
    return counts, edges


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: "ArrayLike | None" = None,
) -> tuple[Array, Array, Array]:
    """The counts of the points (x, y), and the edges along each axis."""
    are_shared_edges = np.iterable(bins) and operator.length_hint(bins) > 2
    counts, edges = histogramdd(as_arrays(x, y), [bins, bins] if are_shared_edges else bins, range, density, weights)
    return counts, edges[0], edges[1]


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The number of each element's bin, for edges that ascend or descend. With `right`, a bin has its upper edge."""
    values, edges = as_arrays(x, bins)
    side = "left" if right else "right"
    if edges.ndim == 1 and not (edges[:-1] > edges[1:]).any():
        return searchsorted(edges, values, side)
    if edges.ndim == 1 and not (edges[:-1] < edges[1:]).any():
        return edges.size - searchsorted(edges[::-1], values, side)
    raise ArgumentError("digitize: the edges are no vector that ascends or descends; sort them")
