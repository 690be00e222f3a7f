"""Functions that make arrays from other data, or fill them with one value."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ferry import _core, _devices
from ferry._arguments import Shape, Type, as_shape, wants_columns
from ferry._array import PLAIN_NUMBERS, Array, ArrayLike, as_array, elements_of
from ferry._devices import DeviceLike
from ferry._dtypes import code_of
from ferry._masks import require_unmasked
from ferry._protocols import (
    DLPACK_CPU,
    DLPACK_CUDA,
    DLPACK_CUDA_MANAGED,
    DLPACK_CUDA_PINNED,
    DLPACK_READ_ONLY,
    DLPACK_ROCM_PINNED,
)
from ferry.errors import ArgumentError

__all__ = [
    "array", "asanyarray", "asarray", "ascontiguousarray", "asfortranarray", "astype", "copy", "empty", "empty_like",
    "evaluate", "from_dlpack", "fromiter", "full", "full_like", "ndarray", "ones", "ones_like", "zeros", "zeros_like",
]  # fmt: skip


def _dense_copy(x: Array, by_columns: bool) -> Array:
    source = x._elements.transpose() if by_columns else x._elements
    made = _core.full(source.shape, 0, source.type, source.device)
    made.assign(source)
    return Array(made.transpose() if by_columns else made)


def asarray(
    obj: ArrayLike,
    /,
    dtype: Type = None,
    order: str | None = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = None,
) -> Array:
    """A Ferry array is itself, if it has the dtype, the order and the device. Host data is copied to the device."""
    if not isinstance(obj, Array):
        if copy is False or hasattr(obj, "__cuda_array_interface__"):
            return asarray(from_dlpack(obj, device=device, copy=copy), dtype, order, copy=copy)
        made = Array(elements_of(obj, device, dtype))
        return made if order is None else asarray(made, order=order)
    made = obj if dtype is None or obj.dtype == dtype else obj.astype(dtype)
    made = made if device is None or obj.device == _devices.device(device) else made.to_device(device)
    if order is not None:
        by_columns = wants_columns("asarray", order, obj)
        if order.upper() in "CF" and not made.flags["F" if by_columns else "C"]:
            made = _dense_copy(made, by_columns)
        elif order.upper() in "CF" and copy and made is obj:
            return _dense_copy(made, by_columns)
    if copy is False and made is not obj:
        raise ArgumentError("asarray: another dtype, order or device needs a copy; allow one")
    # A scalar becomes an array, which can be changed in place.
    return Array(made._elements.copy()) if (copy and made is obj) or (made._is_scalar and copy is None) else made


asanyarray = asarray


def array(
    object: ArrayLike,
    dtype: Type = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    device: DeviceLike = None,
) -> Array:
    """As `asarray`, but a copy by default, with at least `ndmin` axes."""
    made = asarray(object, dtype, order, device=device, copy=copy)
    return made if made.ndim >= ndmin else made[(None,) * (ndmin - made.ndim)]


def ascontiguousarray(a: ArrayLike, dtype: Type = None) -> Array:
    """In row-major order, with at least one axis. It is a copy only if need be."""
    return array(a, dtype, copy=None, order="C", ndmin=1)


def asfortranarray(a: ArrayLike, dtype: Type = None) -> Array:
    """In column-major order, with at least one axis. It is a copy only if need be."""
    return array(a, dtype, copy=None, order="F", ndmin=1)


def copy(a: ArrayLike, order: str = "K", subok: bool = False) -> Array:
    """An independent array. It costs nothing until one of the two is written."""
    x = as_array(a)
    return _dense_copy(x, wants_columns("copy", order, x))


def _capsule_of(x: Any, stream: int | None, **options: Any) -> Any:
    try:
        return x.__dlpack__(stream=stream, max_version=(1, 0), **options)
    except TypeError:  # a producer from before DLPack 1.0
        return x.__dlpack__(stream=stream)


def _from_cuda(x: Any, number: int, device: DeviceLike, copy: bool | None) -> Array:
    home = _devices.device(f"cuda:{number}")
    capsule = _capsule_of(x, home.native_queue, copy=False if copy is False else None)
    is_read_only = _core.add_dlpack_flags(capsule, 0) & DLPACK_READ_ONLY != 0
    if is_read_only and copy is False:
        raise BufferError("from_dlpack: read-only memory cannot be shared; allow a copy")
    return asarray(Array(_core.borrow(capsule, home)), device=device, copy=is_read_only or copy)


def _copy_on_host(x: Any, kind: int, copy: bool | None) -> np.ndarray[Any, Any]:
    """The producer makes it, since Ferry cannot reach its device."""
    problem = f"Ferry cannot import from DLPack's device type {kind}; copy it to the host first"
    if copy is False:
        raise BufferError(problem)
    try:
        return np.from_dlpack(x, device="cpu", copy=copy)
    except (TypeError, RuntimeError) as refused:
        raise BufferError(problem) from refused


def from_dlpack(x: Any, /, *, device: DeviceLike = None, copy: bool | None = None) -> Array:
    """The memory is shared where it lies, unless a copy or another device is asked for, or it is read-only."""
    if isinstance(x, Array):
        return asarray(x, device=device, copy=copy)
    require_unmasked(x)
    if not hasattr(x, "__dlpack_device__"):
        raise ArgumentError(f"a {type(x).__name__} cannot share its memory; allow a copy, with asarray")
    kind, number = x.__dlpack_device__()
    if kind in (DLPACK_CUDA, DLPACK_CUDA_MANAGED):
        return _from_cuda(x, number, device, copy)
    is_on_host = kind in (DLPACK_CPU, DLPACK_CUDA_PINNED, DLPACK_ROCM_PINNED)
    host = np.from_dlpack(x) if is_on_host else _copy_on_host(x, kind, copy)
    may_share = not copy and host.flags.writeable and host.flags.aligned
    home = _devices.device("host" if may_share and device is None else device)
    if may_share and home.id == "host":
        return Array(_core.borrow(host, home))
    if copy is False:
        raise BufferError("from_dlpack: only writable memory on the host can be shared there; allow a copy")
    return Array(elements_of(host, home))


def astype(x: Array, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike = None) -> Array:
    """The elements as another type, or on another device. Without `copy`, it is x if neither changes."""
    made = asarray(x, dtype=dtype, device=device, copy=copy or None)
    return Array(made._elements, True) if isinstance(x, Array) and x._is_scalar else made


def full(
    shape: Shape, fill_value: ArrayLike, dtype: Type = None, order: str = "C", *, device: DeviceLike = None
) -> Array:
    """Filled with a number, or with an array that broadcasts to the shape."""
    sizes, by_columns = as_shape(shape), wants_columns("full", order)
    if type(fill_value) in PLAIN_NUMBERS:
        value = np.asarray(fill_value, dtype)
        made = _core.full(
            sizes[::-1] if by_columns else sizes, value.item(), code_of(value.dtype), _devices.device(device)
        )
        return Array(made.transpose() if by_columns else made)
    values = asarray(fill_value, dtype, device=device)
    return _dense_copy(Array(values._elements.broadcast_to(sizes)), by_columns)


def zeros(shape: Shape, dtype: Type = None, order: str = "C", *, device: DeviceLike = None) -> Array:
    """Filled with zeros, which are float64 by default."""
    return full(shape, 0.0, dtype, order, device=device)


def ones(shape: Shape, dtype: Type = None, order: str = "C", *, device: DeviceLike = None) -> Array:
    """Filled with ones, which are float64 by default."""
    return full(shape, 1.0, dtype, order, device=device)


def empty(shape: Shape, dtype: Type = None, order: str = "C", *, device: DeviceLike = None) -> Array:
    """An array to be filled. It holds zeros."""
    return full(shape, 0.0, dtype, order, device=device)


def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: Type = None,
    order: str = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """As `full`, with the shape, dtype, order and device of `a` unless others are named."""
    like = as_array(a, device)
    order = "F" if wants_columns("full_like", order, like) else "C"
    sizes = like.shape if shape is None else shape
    return full(sizes, fill_value, like.dtype if dtype is None else dtype, order, device=device or like.device)


def _filled_like(name: str, value: int) -> Callable[..., Array]:
    def make(
        a: ArrayLike,
        dtype: Type = None,
        order: str = "K",
        subok: bool = True,
        shape: Shape | None = None,
        *,
        device: DeviceLike = None,
    ) -> Array:
        return full_like(a, value, dtype, order, subok, shape, device=device)

    make.__name__ = make.__qualname__ = f"{name}_like"
    make.__doc__ = f"As `{name}`, with the shape, dtype, order and device of `a` unless others are named."
    return make


zeros_like = _filled_like("zeros", 0)
ones_like = _filled_like("ones", 1)
empty_like = _filled_like("empty", 0)


class _EveryArray(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, Array)


class ndarray(Array, metaclass=_EveryArray):
    """NumPy's name for `Array`, for `isinstance` and annotations. Calling it is calling `empty`."""

    __slots__ = ()

    def __new__(cls, shape: Shape, dtype: Type = None, *, order: str | None = None) -> Any:
        return empty(shape, dtype, order or "C")


def fromiter(iter: Any, dtype: DTypeLike, count: int = -1, *, device: DeviceLike = None) -> Array:
    """The numbers that an iterable gives, or the first `count` of them."""
    return asarray(np.fromiter(iter, dtype, count), device=device)


def evaluate(*arrays: Array) -> None:
    """Queues what is pending. Arrays of one shape share a kernel."""
    _core.evaluate([x._elements for x in arrays])
