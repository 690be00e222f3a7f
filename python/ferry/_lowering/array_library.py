"""NumPy's functions of arrays, in the Python that Ferry compiles. The interpreter never runs these."""

import math
from typing import Any

import numpy as np

from ferry._lowering.registry import WRITERS, defines
from ferry._lowering.values import Builtin

as_element: Any = Builtin("ferry.as_element")
as_plain: Any = Builtin("ferry.as_plain")
by_library: Any = Builtin("ferry.by_library")
for_each_element: Any = Builtin("ferry.for_each_element")
indices_along: Any = Builtin("ferry.indices_along")
joined_kind: Any = Builtin("ferry.joined_kind")
kind_by_rule: Any = Builtin("ferry.kind_by_rule")
refuse: Any = Builtin("ferry.refuse")
squared_size: Any = Builtin("ferry.squared_size")

WRITERS.update(("numpy.copyto", "numpy.fill_diagonal", "numpy.add.at", ".fill", ".sort"))


@defines("numpy.shape")
def _shape(a: Any) -> Any:
    return np.asarray(a).shape


@defines("numpy.size")
def _size(a: Any, axis: int | None = None) -> Any:
    return np.asarray(a).size if axis is None else a.shape[axis]


@defines("numpy.ndim")
def _ndim(a: Any) -> Any:
    return np.asarray(a).ndim


@defines(".item")
def _item(a: Any) -> Any:
    if a.size != 1:
        raise ValueError("only an array of one element has an item")
    return as_plain(a.ravel()[0])


@defines(".fill")
def _fill(a: Any, value: Any) -> None:
    a[...] = value


@defines("numpy.copyto")
def _copyto(dst: Any, src: Any) -> None:
    dst[...] = src


@defines("numpy.fill_diagonal")
def _fill_diagonal(a: Any, val: Any) -> None:
    rows, columns = a.shape
    values = np.ravel(np.array(val))
    for k in range(min(rows, columns)):
        a[k, k] = values[k % len(values)]


@defines("numpy.add.at")
def _add_at(a: Any, indices: Any, b: Any, /) -> None:
    values = np.broadcast_to(np.array(b), indices.shape + a.shape[1:])
    for k in np.ndindex(indices.shape):
        a[indices[k]] += values[k]


# Ranges and grids


@defines("numpy.arange")
def _arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    first, end = (0, start) if stop is None else (start, stop)
    if step == 0:
        raise ZeroDivisionError("the step of arange is zero")
    if isinstance(first + end + step, (int, np.integer)):
        count = -((int(first) - int(end)) // int(step))
    else:
        count = max(math.ceil((end - first) / step), int(math.isinf(step) and (end - first) * step > 0))
    kind = joined_kind(np.int64(0), first, end, step) if dtype is None else dtype
    # NumPy converts the first two elements, and continues with their difference.
    a, b = as_element(first if count > 0 else 0, kind), as_element(first + step if count > 1 else 0, kind)
    return (a + indices_along(max(count, 0), 0).astype(kind) * (b * 1 - a)).astype(kind)


@defines("numpy.linspace")
def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, *, dtype: Any = None) -> Any:
    k, gaps = indices_along(num, 0), max(num - 1 if endpoint else num, 1)
    values = np.where(indices_along(num, 0) == gaps, stop, k * ((stop * 1.0 - start) / gaps) + start)
    if dtype is None:
        return values.astype(np.result_type(start, stop, 1.0))
    # NumPy rounds down to an integer type, where a cast would round toward zero.
    is_whole = isinstance(values.astype(dtype).dtype.type(0), np.integer)
    return np.where(is_whole, np.floor(values.real), values).astype(dtype)


def _along(values: Any, axis: int, rank: int) -> Any:
    return values.reshape((1,) * axis + (len(values),) + (1,) * (rank - 1 - axis))


@defines("numpy.meshgrid")
def _meshgrid(*xi: Any, indexing: str = "xy") -> Any:
    if indexing not in ("xy", "ij"):
        refuse("there is no such indexing; use 'xy' or 'ij'")
    places = (1, 0, *range(2, len(xi))) if indexing == "xy" and len(xi) > 1 else tuple(range(len(xi)))
    shape = tuple([len(xi[k]) for k in places])
    return tuple([np.broadcast_to(_along(x, k, len(xi)), shape).copy() for x, k in zip(xi, places, strict=True)])


def _grid_line(start: Any, stop: Any, step: Any) -> Any:
    if isinstance(step, complex):
        refuse("a grid's step must be real here; use np.linspace and np.meshgrid")
    return np.arange(0 if start is None else start, stop, 1 if step is None else step)


@defines("numpy.mgrid")
def _mgrid(ends: Any, is_open: bool, has_axes: bool) -> Any:
    lines = tuple([_grid_line(*each) for each in ends])
    if not has_axes:
        return lines[0]
    if is_open:
        return tuple([_along(line, k, len(lines)) for k, line in enumerate(lines)])
    return np.stack(np.meshgrid(*lines, indexing="ij"))


@defines("numpy.eye")
def _eye(N: int, M: int | None = None, k: int = 0, dtype: Any = float) -> Any:
    shape = N, N if M is None else M
    return (indices_along(shape, 1) - indices_along(shape, 0) == k).astype(dtype)


@defines("numpy.identity")
def _identity(n: int, dtype: Any = float) -> Any:
    return np.eye(n, dtype=dtype)


@defines("numpy.triu")
def _triu(m: Any, k: int = 0) -> Any:
    shape = m.shape[-2:] if m.ndim > 1 else m.shape * 2
    return np.where(indices_along(shape, 1) - indices_along(shape, 0) >= k, m, m.dtype.type(0))


@defines("numpy.tril")
def _tril(m: Any, k: int = 0) -> Any:
    shape = m.shape[-2:] if m.ndim > 1 else m.shape * 2
    return np.where(indices_along(shape, 1) - indices_along(shape, 0) <= k, m, m.dtype.type(0))


@defines("numpy.diag")
def _diag(v: Any, k: int = 0) -> Any:
    if v.ndim > 1:
        return np.diagonal(v, k)
    made = np.zeros((len(v) + abs(k),) * 2, v.dtype)
    for at in range(len(v)):
        made[at + max(-k, 0), at + max(k, 0)] = v[at]
    return made


# Joining and rearranging


@defines("numpy.stack")
def _stack(arrays: Any, axis: int = 0) -> Any:
    return np.concatenate([np.expand_dims(each, axis) for each in arrays], axis)


@defines("numpy.atleast_1d")
def _atleast_1d(a: Any, /) -> Any:
    return np.asarray(a) if np.ndim(a) > 0 else np.expand_dims(a, 0)


@defines("numpy.atleast_2d")
def _atleast_2d(a: Any, /) -> Any:
    return np.asarray(a) if np.ndim(a) > 1 else np.atleast_1d(a)[None]


@defines("numpy.hstack")
def _hstack(tup: Any) -> Any:
    joined_kind(*tup)  # which tests the types of single numbers
    return np.concatenate([np.atleast_1d(each) for each in tup], 1 if np.ndim(tup[0]) > 1 else 0)


@defines("numpy.vstack")
def _vstack(tup: Any) -> Any:
    return np.concatenate([np.atleast_2d(each) for each in tup])


@defines("numpy.column_stack")
def _column_stack(tup: Any) -> Any:
    return np.concatenate([each if each.ndim > 1 else each[:, None] for each in tup], 1)


@defines("numpy.append")
def _append(arr: Any, values: Any, axis: int | None = None) -> Any:
    return np.concatenate((arr, values), axis)


@defines("numpy.take", ".take")
def _take(a: Any, indices: Any, axis: int | None = None) -> Any:
    return (
        a.ravel()[indices] if axis is None else a[(slice(None),) * (axis + a.ndim if axis < 0 else axis) + (indices,)]
    )


@defines("numpy.repeat", ".repeat")
def _repeat(a: Any, repeats: int, axis: int | None = None) -> Any:
    if np.ndim(repeats) > 0:
        refuse("np.repeat takes one count here; write a loop")
    if axis is None:
        return np.repeat(np.ravel(a), repeats, 0)
    return np.take(a, indices_along(a.shape[axis] * repeats, 0) // max(repeats, 1), axis)


@defines("numpy.tile")
def _tile(A: Any, reps: Any) -> Any:
    counts = tuple(reps) if isinstance(reps, (tuple, list)) else (reps,)
    shape = (1,) * (len(counts) - A.ndim) + A.shape
    counts = (1,) * (A.ndim - len(counts)) + counts
    apart = A.reshape(tuple([size for own in shape for size in (1, own)]))
    wide = np.broadcast_to(apart, tuple([size for pair in zip(counts, shape, strict=True) for size in pair]))
    return wide.copy().reshape(tuple([count * own for count, own in zip(counts, shape, strict=True)]))


@defines("numpy.roll")
def _roll(a: Any, shift: int, axis: int | None = None) -> Any:
    if axis is None:
        return np.roll(a.ravel(), shift, 0).reshape(a.shape)
    size = a.shape[axis]
    k = indices_along(size, 0) - shift % max(size, 1)
    return np.take(a, k, axis)


@defines("numpy.flipud")
def _flipud(m: Any) -> Any:
    return m[::-1]


@defines("numpy.fliplr")
def _fliplr(m: Any) -> Any:
    return m[:, ::-1]


@defines("numpy.diff")
def _diff(a: Any, *, axis: int = -1) -> Any:
    before = (slice(None),) * (axis + a.ndim if axis < 0 else axis)
    return a[(*before, slice(1, None))] - a[(*before, slice(None, -1))]


# Statistics


def _count(a: Any, axis: Any) -> Any:
    if axis is None:
        return a.size
    return math.prod([a.shape[k] for k in axis]) if isinstance(axis, tuple) else a.shape[axis]


@defines("numpy.var", ".var")
def _var(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    gaps = a - np.mean(a, axis, keepdims=True)
    return np.sum(squared_size(gaps), axis, keepdims=keepdims) / float(max(_count(a, axis) - ddof, 0))


@defines("numpy.std", ".std")
def _std(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return np.sqrt(np.var(a, axis, ddof=ddof, keepdims=keepdims))


@defines("numpy.average")
def _average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return np.mean(a, axis)
    # The factor 1.0 turns integers into reals, whose products do not wrap.
    if weights.ndim < a.ndim:
        return np.sum(np.moveaxis(a, axis, -1) * 1.0 * weights, -1) / np.sum(weights)
    return np.sum(a * 1.0 * weights, axis) / np.sum(weights, axis)


@defines("numpy.ptp")
def _ptp(a: Any, axis: Any = None) -> Any:
    return np.max(a, axis) - np.min(a, axis)


@defines("numpy.count_nonzero")
def _count_nonzero(a: Any, axis: Any = None) -> Any:
    return np.sum(a != 0, axis)


@defines("numpy.flatnonzero")
def _flatnonzero(a: Any) -> Any:
    return np.nonzero(np.ravel(a))[0]


@defines("numpy.nansum")
def _nansum(a: Any, axis: Any = None) -> Any:
    return np.sum(np.where(np.isnan(a), 0, a), axis)


@defines("numpy.nanmean")
def _nanmean(a: Any, axis: Any = None) -> Any:
    total = np.nansum(a, axis)
    return (total / np.sum(~np.isnan(a), axis)).astype(kind_by_rule(a, "floating"))


@defines("numpy.allclose")
def _allclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> bool:
    return bool(np.all(np.isclose(a, b, rtol, atol)))


@defines("numpy.array_equal")
def _array_equal(a1: Any, a2: Any) -> bool:
    return bool(a1.shape == a2.shape and np.all(a1 == a2))


@defines("numpy.cov")
def _cov(m: Any, *, rowvar: bool = True) -> Any:
    rows = m * np.float64(1) if m.ndim == 1 or rowvar else m.T * np.float64(1)
    gaps = rows - np.mean(rows, -1, keepdims=True)
    return np.squeeze(gaps @ np.conj(gaps).T / float(gaps.shape[-1] - 1))


@defines("numpy.bincount")
def _bincount(x: Any, weights: Any = None, minlength: int = 0) -> Any:
    if len(x) > 0 and x.min() < 0:
        raise ValueError("bincount takes no negative number")
    counts = np.zeros(
        max(int(x.max()) + 1 if len(x) > 0 else 0, minlength), np.int64 if weights is None else np.float64
    )
    if not by_library("bincount", counts, x, weights, len(counts)):
        for k in range(len(x)):
            counts[x[k]] += 1 if weights is None else weights[k]
    return counts


def _extent(values: Any) -> Any:
    return (values.min(), values.max()) if len(values) > 0 else (values.dtype.type(0), values.dtype.type(1))


@defines("numpy.histogram")
def _histogram(a: Any, bins: Any = 10, range: Any = None, *, weights: Any = None) -> Any:
    values = np.ravel(a)
    if isinstance(bins, (np.ndarray, tuple, list)):
        edges = np.array(bins)
        if np.any(edges[:-1] > edges[1:]):
            raise ValueError("the edges of a histogram must not decrease")
    else:
        low, high = _extent(values) if range is None else range
        if not (np.isfinite(low) and np.isfinite(high) and low <= high and bins > 0):
            raise ValueError("a histogram needs a finite range and at least one bin")
        margin = 0.5 if low == high else 0.0
        edges = np.linspace(low - margin, high + margin, bins + 1, dtype=kind_by_rule(a, "floating"))
    last = len(edges) - 2
    counts = np.zeros(last + 1, np.int64 if weights is None else weights.dtype)
    shares = None if weights is None else np.ravel(weights)
    if by_library("histogram", counts, values, edges, shares):
        return counts, edges
    scale = (last + 1) / (edges[-1] - edges[0])
    for k, x in enumerate(values):
        if edges[0] <= x <= edges[-1]:
            # The guess is right for even bins, unless rounding has moved it. An infinite edge makes it NaN.
            guess = (x - edges[0]) * scale
            at = int(guess) if 0 <= guess < last else last
            if not edges[at] <= x < edges[at + 1]:
                at = min(_place_in(x, edges, True) - 1, last)
            counts[at] += 1 if shares is None else shares[k]
    return counts, edges


# Sorting and searching


def _is_before(a: Any, b: Any) -> Any:
    """NaNs come last."""
    return a < b or (b != b and a == a)


def _place_in(x: Any, table: Any, from_right: bool) -> int:
    low, high = 0, len(table)
    while low < high:
        middle = (low + high) >> 1
        if not _is_before(x, table[middle]) if from_right else _is_before(table[middle], x):
            low = middle + 1
        else:
            high = middle
    return low


@defines("numpy.searchsorted", ".searchsorted")
def _searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    if side not in ("left", "right"):
        refuse("there is no such side; use 'left' or 'right'")
    if side == "right":
        return for_each_element(lambda x, table: _place_in(x, table, True), np.int64, v, np.asarray(a))
    return for_each_element(lambda x, table: _place_in(x, table, False), np.int64, v, np.asarray(a))


def _interpolated(x: Any, xp: Any, fp: Any, left: Any, right: Any) -> Any:
    if x != x:
        return x
    if x < xp[0] or x > xp[-1]:
        return left if x < xp[0] else right
    k = _place_in(x, xp, True) - 1
    if x == xp[k]:
        return fp[k]
    slope = (fp[k + 1] * np.float64(1) - fp[k]) / (np.float64(xp[k + 1]) - xp[k])
    value = slope * (np.float64(x) - xp[k]) + fp[k]
    if value != value:  # beside an infinity, the other end may give a number
        value = slope * (np.float64(x) - xp[k + 1]) + fp[k + 1]
    return fp[k] if value != value and fp[k] == fp[k + 1] else value


@defines("numpy.interp")
def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    places, values = np.asarray(xp), np.asarray(fp)
    if len(places) != len(values) or len(places) == 0:
        raise ValueError("interp needs as many values as places, and at least one")
    ends = values[0] if left is None else left, values[-1] if right is None else right
    return for_each_element(_interpolated, np.result_type(values, np.float64), x, places, values, *ends)


def _heap_sort(order: Any, keys: Any) -> None:
    """It needs no recursion and no further memory. With keys it sorts their places, and equal ones keep their order."""

    def is_before(a: Any, b: Any) -> Any:
        if keys is None:
            return _is_before(a, b)
        return _is_before(keys[a], keys[b]) or (a < b and not _is_before(keys[b], keys[a]))

    start, end = len(order) // 2, len(order)
    while end > 1:
        if start > 0:
            start -= 1
        else:
            end -= 1
            order[0], order[end] = order[end], order[0]
        hole, moved = start, order[start]
        while 2 * hole + 1 < end:
            child = 2 * hole + 1
            child += child + 1 < end and bool(is_before(order[child], order[child + 1]))
            if not is_before(moved, order[child]):
                break
            order[hole], hole = order[child], child
        order[hole] = moved


@defines(".sort")
def _sort_in_place(a: Any, axis: int = -1) -> None:
    lines = np.moveaxis(a, axis, -1)
    for k in np.ndindex(lines.shape[:-1]):
        _heap_sort(lines[k], None)


@defines("numpy.sort")
def _sort(a: Any, axis: int | None = -1) -> Any:
    given, along = (a.ravel(), -1) if axis is None else (a, axis)
    made = np.empty(given.shape, given.dtype)
    if not by_library("sort", made, given, along):
        made[...] = given
        made.sort(along)
    return made


@defines("numpy.argsort", ".argsort")
def _argsort(a: Any, axis: int = -1, kind: str | None = None) -> Any:
    order = np.empty(a.shape, np.int64)
    if by_library("argsort", order, a, axis):
        return order
    order[...] = indices_along(a.shape, axis)
    lines, keys = np.moveaxis(order, axis, -1), np.moveaxis(a, axis, -1)
    for k in np.ndindex(keys.shape[:-1]):
        _heap_sort(lines[k], keys[k])
    return order


@defines("numpy.median")
def _median(a: Any, axis: int | None = None) -> Any:
    lines = np.sort(a, None) if axis is None else np.sort(np.moveaxis(a, axis, -1))
    size = lines.shape[-1]
    middle = np.mean(lines[..., (size - 1) // 2 : size // 2 + 1], -1)
    return np.where(np.isnan(lines[..., -1]), lines[..., -1], middle)


# Products


@defines("numpy.outer")
def _outer(a: Any, b: Any) -> Any:
    return np.ravel(a)[:, None] * np.ravel(b)


@defines("numpy.inner")
def _inner(a: Any, b: Any, /) -> Any:
    return np.dot(a, b if np.ndim(b) < 2 else b.T)


@defines("numpy.vdot")
def _vdot(a: Any, b: Any, /) -> Any:
    return np.conj(np.ravel(a)) @ np.ravel(b)


@defines("numpy.trace", ".trace")
def _trace(a: Any, offset: int = 0) -> Any:
    return np.diagonal(a, offset).sum()


@defines("numpy.cross", "numpy.linalg.cross")
def _cross(a: Any, b: Any) -> Any:
    u, v = np.asarray(a), np.asarray(b)
    if u.shape[-1] != 3 or v.shape[-1] != 3:
        raise ValueError("a cross product takes vectors of three elements")
    return np.stack([u[..., j] * v[..., k] - u[..., k] * v[..., j] for j, k in ((1, 2), (2, 0), (0, 1))], -1)


@defines("numpy.linalg.norm")
def _norm(x: Any, ord: Any = None, axis: int | None = None, keepdims: bool = False) -> Any:
    return _norm_by_order(x, ord, axis, keepdims) if ord is not None and ord != "fro" else _length(x, axis, keepdims)


def _length(x: Any, axis: Any, keepdims: bool) -> Any:
    return np.sqrt(np.sum(squared_size(np.asarray(x) * 1.0), axis, keepdims=keepdims))


def _norm_by_order(x: Any, order: Any, axis: Any, keepdims: bool) -> Any:
    if isinstance(axis, tuple) or (axis is None and np.ndim(x) > 1 and (keepdims or np.ndim(x) > 2)):
        refuse("this form of a matrix's norm is not compiled; call np.linalg.matrix_norm on the last two axes")
    if axis is None and np.ndim(x) == 2:
        return np.linalg.matrix_norm(x, ord=order)
    sizes = abs(np.asarray(x) * 1.0)
    if order == np.inf:
        return np.max(sizes, axis, keepdims=keepdims)
    if order == -np.inf:
        return np.min(sizes, axis, keepdims=keepdims)
    if order == 0:
        return np.sum(sizes != 0, axis, sizes.dtype, keepdims=keepdims)
    return np.sum(sizes ** float(order), axis, keepdims=keepdims) ** (1 / float(order))


@defines("numpy.fft.fftfreq")
def _fftfreq(n: int, d: float = 1.0) -> Any:
    return ((np.arange(n) + n // 2) % n - n // 2) * (1.0 / (n * d))


@defines("numpy.fft.rfftfreq")
def _rfftfreq(n: int, d: float = 1.0) -> Any:
    return np.arange(n // 2 + 1) * (1.0 / (n * d))


@defines("numpy.polyval")
def _polyval(p: Any, x: Any) -> Any:
    coefficients = np.asarray(p)
    value = np.where(False, np.asarray(x).astype(np.result_type(coefficients, x)), 0)
    for each in coefficients:
        value = value * x + each
    return value


@defines("numpy.convolve")
def _convolve(a: Any, v: Any, mode: str = "full") -> Any:
    if mode not in ("full", "same", "valid"):
        refuse("there is no such mode; use 'full', 'same' or 'valid'")
    long, short = max(len(a), len(v)), min(len(a), len(v))
    if short == 0:
        raise ValueError("convolve takes no empty array")
    first = 0 if mode == "full" else (short - 1) // 2 if mode == "same" else short - 1
    made = np.empty(
        long + short - 1 if mode == "full" else long if mode == "same" else long - short + 1, np.result_type(a, v)
    )
    for k in range(len(made)):
        low, high = max(k + first - len(v) + 1, 0), min(k + first + 1, len(a))
        made[k] = a[low:high] @ v[k + first - high + 1 : k + first - low + 1][::-1]
    return made


@defines("ufunc.outer")
def _ufunc_outer(function: Any, a: Any, b: Any, /) -> Any:
    return function(a[(..., *(None,) * b.ndim)], b)
