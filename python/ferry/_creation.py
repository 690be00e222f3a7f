"""The standard's functions that make arrays."""

import math
import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ferry import _core, _devices
from ferry._array import DLPACK_CPU, DLPACK_CUDA, Array, ArrayLike, elements_of
from ferry._devices import DeviceLike
from ferry._dtypes import code_of
from ferry._elementwise import where
from ferry.errors import ArgumentError

Shape: TypeAlias = int | Sequence[int]
Type: TypeAlias = DTypeLike | None


def as_shape(shape: Any) -> list[int]:
    return [operator.index(size) for size in (shape if np.iterable(shape) else (shape,))]


def asarray(obj: ArrayLike, /, *, dtype: Type = None, device: DeviceLike = None, copy: bool | None = None) -> Array:
    """Host data is copied, to `device` or the default one."""
    if isinstance(obj, Array):
        made = obj if dtype is None or obj.dtype == dtype else obj.astype(dtype)
        made = made if device is None or obj.device == _devices.device(device) else made.to_device(device)
        if copy is False and made is not obj:
            raise ArgumentError("asarray: another dtype or device needs a copy; allow one")
        return obj.copy() if copy and made is obj else made
    if copy is False or hasattr(obj, "__cuda_array_interface__"):
        return asarray(from_dlpack(obj, device=device, copy=copy), dtype=dtype, copy=copy)
    return Array(elements_of(obj, device, dtype))


def from_dlpack(x: Any, /, *, device: DeviceLike = None, copy: bool | None = None) -> Array:
    """CUDA's memory is shared. The host's is shared if the array is to be on the host, as `copy=False` asks."""
    if isinstance(x, Array):
        return asarray(x, device=device, copy=copy)
    if not hasattr(x, "__dlpack_device__"):
        raise ArgumentError(f"a {type(x).__name__} cannot share its memory; allow a copy, with asarray")
    kind, number = x.__dlpack_device__()
    if kind == DLPACK_CUDA:
        home = _devices.device(f"cuda:{number}")
        return asarray(Array(_core.borrow(x.__dlpack__(stream=home.native_queue), home)), device=device, copy=copy)
    if kind != DLPACK_CPU:
        raise BufferError(f"Ferry cannot import from DLPack's device type {kind}; copy it to the host first")
    host = np.from_dlpack(x)
    home = _devices.device("host" if copy is False and device is None else device)
    if not copy and home.id == "host" and host.flags.writeable and host.flags.aligned:
        return Array(_core.borrow(host, home))
    if copy is False:
        raise BufferError("from_dlpack: only writable memory on the host can be shared there; allow a copy")
    return Array(elements_of(host, home))


def astype(x: Array, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike = None) -> Array:
    return asarray(x, dtype=dtype, device=device, copy=copy or None)


def full(shape: Shape, fill_value: complex, *, dtype: Type = None, device: DeviceLike = None) -> Array:
    value = np.asarray(fill_value, dtype)
    return Array(_core.full(as_shape(shape), value.item(), code_of(value.dtype), _devices.device(device)))


def zeros(shape: Shape, *, dtype: Type = None, device: DeviceLike = None) -> Array:
    return full(shape, 0.0, dtype=dtype, device=device)


def ones(shape: Shape, *, dtype: Type = None, device: DeviceLike = None) -> Array:
    return full(shape, 1.0, dtype=dtype, device=device)


def full_like(x: Array, /, fill_value: complex, *, dtype: Type = None, device: DeviceLike = None) -> Array:
    like = asarray(x)
    return full(like.shape, fill_value, dtype=like.dtype if dtype is None else dtype, device=device or like.device)


def zeros_like(x: Array, /, *, dtype: Type = None, device: DeviceLike = None) -> Array:
    return full_like(x, 0, dtype=dtype, device=device)


def ones_like(x: Array, /, *, dtype: Type = None, device: DeviceLike = None) -> Array:
    return full_like(x, 1, dtype=dtype, device=device)


empty, empty_like = zeros, zeros_like


def iota(count: int, device: DeviceLike) -> Array:
    return Array(_core.iota((count,), _devices.device(device)))


def arange(
    start: float, /, stop: float | None = None, step: float = 1, *, dtype: Type = None, device: DeviceLike = None
) -> Array:
    if stop is None:
        start, stop = 0, start
    if step == 0:
        raise ArgumentError("arange: the step is zero; give it another")
    are_whole = all(isinstance(each, int | np.integer) for each in (start, stop, step))
    count = max(int(-((start - stop) // step)) if are_whole else math.ceil((stop - start) / step), 0)
    if are_whole:
        return asarray(iota(count, device) * int(step) + int(start), dtype=dtype)
    return asarray(_steps(count, float(start), float(step), dtype, device), dtype=dtype)


def _steps(count: int, start: complex, step: complex, dtype: Type, device: DeviceLike) -> Array:
    is_single = dtype is not None and np.dtype(dtype) == np.float32 and not _devices.device(device).has_fp64
    return iota(count, device).astype(np.float32 if is_single else np.float64) * step + start


def linspace(
    start: complex, stop: complex, /, num: int, *, dtype: Type = None, device: DeviceLike = None, endpoint: bool = True
) -> Array:
    values = _steps(num, start, (stop - start) / max(num - endpoint, 1), dtype, device)
    return asarray(where(iota(num, device) == num - 1, stop, values) if endpoint and num > 1 else values, dtype=dtype)


def _above_diagonal(rows: int, columns: int, device: DeviceLike) -> Array:
    return iota(columns, device) - iota(rows, device)[:, None]


def eye(
    n_rows: int, n_cols: int | None = None, /, *, k: int = 0, dtype: Type = None, device: DeviceLike = None
) -> Array:
    return (_above_diagonal(n_rows, n_rows if n_cols is None else n_cols, device) == k).astype(np.dtype(dtype))


def tril(x: Array, /, *, k: int = 0) -> Array:
    return where(_above_diagonal(x.shape[-2], x.shape[-1], x.device) <= k, x, False)


def triu(x: Array, /, *, k: int = 0) -> Array:
    return where(_above_diagonal(x.shape[-2], x.shape[-1], x.device) >= k, x, False)


def meshgrid(*arrays: Array, indexing: str = "xy") -> list[Array]:
    if indexing not in ("xy", "ij"):
        raise ArgumentError(f"meshgrid: '{indexing}' is no indexing; give 'xy' or 'ij'")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    shape = [arrays[number].size for number in axes]
    lines = (
        x.reshape([-1 if each == axis else 1 for each in range(len(axes))])
        for x, axis in zip(arrays, axes, strict=True)
    )
    return [Array(line._elements.broadcast_to(shape).copy()) for line in lines]


def evaluate(*arrays: Array) -> None:
    """Queues what is pending. Arrays of one shape share a kernel."""
    _core.evaluate([x._elements for x in arrays])
