"""Functions that make evenly spaced numbers, grids and indices."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ferry import _core, _devices
from ferry._arguments import Shape, Type, as_shape, choice_of, wants_columns
from ferry._array import PLAIN_NUMBERS, Array, ArrayLike, as_array, as_arrays
from ferry._creation import asarray, zeros
from ferry._devices import DeviceLike
from ferry._dtypes import result_type
from ferry._elementwise import floor, log10, pow, sign
from ferry._manipulation import broadcast_arrays, moveaxis
from ferry._masks import require_unmasked
from ferry._pointwise import where
from ferry.errors import ArgumentError

__all__ = [
    "arange", "diag_indices", "diag_indices_from", "eye", "fromfunction", "geomspace", "identity", "indices", "ix_",
    "linspace", "logspace", "meshgrid", "mgrid", "ogrid", "ravel_multi_index", "tri", "tril_indices",
    "tril_indices_from", "triu_indices", "triu_indices_from", "unravel_index",
]  # fmt: skip


def _iota(count: int, device: DeviceLike) -> Array:
    return Array(_core.iota((count,), _devices.device(device)))


def _plain(number: Any) -> Any:
    """As a Python number, since the difference of two of NumPy's may wrap."""
    require_unmasked(number)
    return number.item() if isinstance(number, Array | np.ndarray | np.generic) else number


def arange(
    start: Any = None, stop: Any = None, step: Any = None, dtype: Type = None, *, device: DeviceLike = None
) -> Array:
    """From `start`, in steps, up to but not including `stop`. A single number is the stop."""
    if stop is None:
        start, stop = 0, start
    given = 0 if start is None else start, stop, 1 if step is None else step
    start, stop, step = (each if isinstance(each, np.floating) else _plain(each) for each in given)
    if step == 0:
        raise ArgumentError("arange: the step is zero; give it another")
    are_whole = all(isinstance(each, int) for each in (start, stop, step))
    count = max(int(-((start - stop) // step)) if are_whole else math.ceil((stop - start) / step), 0)
    count = max(count, int(math.isinf(step) and (stop - start) * step > 0))
    kind = np.dtype(np.int64 if are_whole and dtype is None else dtype)
    # NumPy converts the first two elements, and continues with their difference.
    try:
        head = np.asarray([start if count > 0 else 0, start + step if count > 1 else 0], kind)
    except OverflowError as failure:
        raise ArgumentError(f"arange: {failure}; give it a wider dtype") from None
    places = asarray(_iota(count, device), kind)
    made: Array = (places * np.diff(head).item() if count > 1 else places) + head[0].item()
    return made


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Type = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
) -> Any:
    """`num` evenly spaced numbers, and with `retstep` their spacing. The ends may be arrays."""
    num = operator.index(num)
    require_unmasked((start, stop))
    device = device or next((each.device for each in (start, stop) if isinstance(each, Array)), None)
    ends: list[Any] = [
        each if isinstance(each, (Array, *PLAIN_NUMBERS)) else np.asarray(each) for each in (start, stop)
    ]
    working = result_type(*ends, 1.0)
    if np.dtype(dtype) == np.float32 and not _devices.device(device).has_fp64:
        working = np.dtype(np.float32)
    # Ends that are on the host give their step there.
    first, last = (
        asarray(each, working, device=device) if isinstance(each, Array) else np.asarray(each, working) for each in ends
    )
    span, steps = last - first, num - bool(endpoint)
    places = _iota(num, device)[(..., *[None] * span.ndim)]
    step = span / max(steps, 1)
    counted = places.astype(np.finfo(working).dtype)
    values = (counted * step if (step != 0).all() else counted / max(steps, 1) * span) + first
    if endpoint and num > 1:
        values = where(places == num - 1, last, values)
    values = asarray(moveaxis(floor(values) if np.dtype(dtype).kind in "iu" else values, 0, axis), dtype)
    return (values, step if steps > 0 else math.nan) if retstep else values


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: Type = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
) -> Array:
    """`base` to the powers that `linspace` gives."""
    if np.ndim(base):
        raise ArgumentError("logspace: Ferry takes one base; raise each to the powers of linspace")
    return asarray(pow(base, linspace(start, stop, num, endpoint, axis=axis, device=device)), dtype)


def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: Type = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
) -> Array:
    """`num` numbers with a constant ratio."""
    ends = as_arrays(start, stop) if device is None else [asarray(each, device=device) for each in (start, stop)]
    first, last = (each.astype(result_type(*ends, np.float64)) for each in ends)
    if ((first == 0) | (last == 0)).any():
        raise ArgumentError("geomspace: no ratio leads to or from zero; give other ends")
    turn = sign(first)
    values = logspace(log10(first / turn), log10(last / turn), num, endpoint) * turn
    values[:1] = first
    if endpoint and num > 1:
        values[-1] = last
    return asarray(moveaxis(values, 0, axis), dtype)


def _above_diagonal(rows: int, columns: int | None, device: DeviceLike) -> Array:
    return _iota(rows if columns is None else columns, device) - _iota(rows, device)[:, None]


def eye(
    N: int, M: int | None = None, k: int = 0, dtype: Type = None, order: str = "C", *, device: DeviceLike = None
) -> Array:
    """A matrix of N rows and M columns, with ones on the diagonal that is k above the main one."""
    return (_above_diagonal(N, M, device) == k).astype(np.dtype(dtype), order)


def identity(n: int, dtype: Type = None, *, device: DeviceLike = None) -> Array:
    """The identity matrix."""
    return eye(n, dtype=dtype, device=device)


def tri(N: int, M: int | None = None, k: int = 0, dtype: Type = None, *, device: DeviceLike = None) -> Array:
    """A matrix with ones on diagonal k and below it."""
    return (_above_diagonal(N, M, device) <= k).astype(np.dtype(dtype))


def tril_indices(n: int, k: int = 0, m: int | None = None, *, device: DeviceLike = None) -> tuple[Array, ...]:
    """The rows and the columns of the elements on diagonal k and below it."""
    return tuple((_above_diagonal(n, m, device) <= k).nonzero())


def triu_indices(n: int, k: int = 0, m: int | None = None, *, device: DeviceLike = None) -> tuple[Array, ...]:
    """The rows and the columns of the elements on diagonal k and above it."""
    return tuple((_above_diagonal(n, m, device) >= k).nonzero())


def diag_indices(n: int, ndim: int = 2, *, device: DeviceLike = None) -> tuple[Array, ...]:
    """The indices of the main diagonal."""
    return (_iota(n, device),) * ndim


def _side_of(function: str, x: Array) -> int:
    if x.ndim < 2 or (len(set(x.shape)) > 1 if function.startswith("diag") else x.ndim > 2):
        raise ArgumentError(f"{function}: it does not take the shape {x.shape}; give a square matrix")
    return len(x)


def tril_indices_from(arr: Array, k: int = 0) -> tuple[Array, ...]:
    """`tril_indices` for this matrix."""
    return tril_indices(_side_of("tril_indices_from", arr), k, arr.shape[1], device=arr.device)


def triu_indices_from(arr: Array, k: int = 0) -> tuple[Array, ...]:
    """`triu_indices` for this matrix."""
    return triu_indices(_side_of("triu_indices_from", arr), k, arr.shape[1], device=arr.device)


def diag_indices_from(arr: Array) -> tuple[Array, ...]:
    """`diag_indices` for this array."""
    return diag_indices(_side_of("diag_indices_from", arr), arr.ndim, device=arr.device)


def _crossed(lines: Sequence[Array], axes: Sequence[int] | None = None) -> tuple[Array, ...]:
    """Each line along an axis of its own."""
    return tuple(
        line.reshape([line.size if each == axis else 1 for each in range(len(lines))])
        for line, axis in zip(lines, axes or range(len(lines)), strict=True)
    )


def _stacked(lines: Sequence[Array], dtype: Type, device: DeviceLike) -> Array:
    grid = zeros((len(lines), *(line.size for line in lines)), dtype, device=device)
    for number, line in enumerate(lines):
        grid[number] = line
    return grid


def meshgrid(*arrays: ArrayLike, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> tuple[Array, ...]:
    """Each line, repeated along the axes of the others. With "xy", the first two axes are swapped."""
    axes = list(range(len(arrays)))
    if choice_of("meshgrid", indexing, ("ij", "xy")):
        axes[:2] = axes[1::-1]
    lines = _crossed(as_arrays(*arrays), axes)
    grids = lines if sparse else broadcast_arrays(*lines)
    return tuple(each.copy() if copy else each for each in grids)


def indices(dimensions: Shape, dtype: Type = int, sparse: bool = False, *, device: DeviceLike = None) -> Any:
    """For each axis, every element's index along it. They are stacked, unless `sparse`."""
    lines = _crossed([arange(size, dtype=dtype, device=device) for size in as_shape(dimensions)])
    return lines if sparse else _stacked(lines, dtype, device)


def fromfunction(function: Callable[..., Any], shape: Shape, *, dtype: Type = float, **options: Any) -> Any:
    """The function's result for the arrays that `indices` gives."""
    return function(*indices(shape, dtype), **options)


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    """Indices that choose every combination of those given, one sequence or mask for each axis."""
    lines = as_arrays(*args)
    if any(line.ndim != 1 for line in lines):
        raise ArgumentError("ix_: each index must have one axis; use ravel")
    return _crossed(
        [each.nonzero()[0] if each.dtype == bool else each if each.size else each.astype(int) for each in lines]
    )


def line_of(part: slice) -> Array:
    """What a slice stands for in `mgrid` and `r_`. An imaginary step is a count, which includes the stop."""
    if isinstance(part.step, complex | np.complexfloating):
        line: Array = linspace(part.start or 0, part.stop, int(abs(complex(part.step))))
        return line
    return arange(part.start or 0, part.stop, part.step)


class _Grid:
    def __init__(self, is_sparse: bool, doc: str) -> None:
        self._is_sparse, self.__doc__ = is_sparse, doc

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return line_of(key)
        lines = [line_of(part) for part in key]
        dtype = result_type(*lines)
        crossed = _crossed([line.astype(dtype) for line in lines])
        return crossed if self._is_sparse else _stacked(crossed, dtype, None)


mgrid = _Grid(False, "`mgrid[0:2, 0:1:5j]` stacks a full grid for each slice. An imaginary step is a count.")
ogrid = _Grid(True, "As `mgrid`, but gives one array for each slice, and leaves the rest to broadcasting.")


def unravel_index(indices: ArrayLike, shape: Shape, order: str = "C") -> tuple[Array, ...]:
    """For places among all the elements, the index along each axis."""
    flat, sizes, step = as_array(indices), as_shape(shape), 1 if wants_columns("unravel_index", order) else -1
    if flat.dtype.kind not in "iu" or ((flat < 0) | (flat >= math.prod(sizes))).any():
        raise ArgumentError(f"unravel_index: an index is no place in the shape {shape}; give integers from zero")
    flat, found = flat.astype(np.int64), []
    for size in sizes[::step]:
        found.append(flat % size)
        flat = flat // size
    return tuple(found[::step])


def ravel_multi_index(multi_index: Any, dims: Shape, mode: Any = "raise", order: str = "C") -> Array:
    """For an index along each axis, the place among all the elements. `mode` may also be "wrap" or "clip"."""
    parts, sizes = as_arrays(*multi_index), as_shape(dims)
    modes = [mode] * len(sizes) if isinstance(mode, str) else mode
    if not len(parts) == len(sizes) == len(modes) or any(part.dtype.kind not in "biu" for part in parts):
        raise ArgumentError(f"ravel_multi_index: the shape {dims} needs {len(sizes)} arrays of integers; give those")
    flat: Any = 0
    for part, size, how in list(zip(parts, sizes, modes, strict=True))[
        :: -1 if wants_columns("ravel_multi_index", order) else 1
    ]:
        if not choice_of("ravel_multi_index", how, ("raise", "wrap", "clip")) and ((part < 0) | (part >= size)).any():
            raise ArgumentError(f"ravel_multi_index: an index is outside the shape {dims}; give mode='wrap' or 'clip'")
        index = part.astype(np.int64)
        flat = flat * size + (index % size if how == "wrap" else index.clip(0, size - 1))
    return as_array(flat)
