"""What other libraries ask of an array: NumPy's protocols, the array API's, DLPack, pickle and printing."""

import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

import ferry
from ferry import _core, _numpy_functions
from ferry._devices import device
from ferry.errors import ArgumentError, DeviceError

if TYPE_CHECKING:
    from ferry._array import Array

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12")
DLPACK_CPU, DLPACK_CUDA, DLPACK_CUDA_PINNED, DLPACK_ROCM_PINNED, DLPACK_CUDA_MANAGED = 1, 2, 3, 11, 13
DLPACK_READ_ONLY, DLPACK_IS_COPIED = 1, 2


def unpickled(values: NDArray[Any], selector: str | None, is_scalar: bool) -> "Array":
    """Pickles name this function, so it must stay here."""
    try:
        home = device(selector)
    except DeviceError:
        home = device()
        warnings.warn(f"a pickled array was on {selector}, which is not here; it goes to {home}", stacklevel=2)
    made = ferry.asarray(values, device=home)
    made._is_result = is_scalar
    return made


def _as_text(x: "Array", **style: Any) -> str:
    """Of a long axis, only the two ends are fetched. One more element between them stands for what NumPy leaves out."""
    options = np.get_printoptions()
    if x.size <= options["threshold"]:
        return np.array2string(np.asarray(x), **style)
    edge, elements = max(options["edgeitems"], 1), x._elements
    split: list[tuple[int, int]] = []
    for size, stride in zip(x.shape, elements.strides, strict=True):
        split += [(2, (size - edge) * stride), (edge, stride)] if size > 2 * edge else [(size, stride)]
    corners = ferry.Array(elements.restrided([size for size, _ in split], [stride for _, stride in split], 0))
    shown = np.asarray(corners).reshape([min(size, 2 * edge) for size in x.shape])
    for axis, size in enumerate(x.shape):
        if size > 2 * edge:
            shown = shown.take([*range(edge + 1), *range(edge, 2 * edge)], axis)
    return np.array2string(shown, threshold=0, **style)


class Protocols:
    __slots__ = ()

    def __array__(self: Any, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArgumentError("NumPy gets a copy of a Ferry array; to share the host's memory, use numpy.from_dlpack")
        by_columns = self._is_by_columns
        source = self.T if by_columns else self
        host = np.empty(source.shape, self.dtype)
        source._elements.read_into(host)
        return np.asarray(host.T if by_columns else host, dtype)

    def __array_ufunc__(self, function: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _numpy_functions.call_ufunc(function, method, inputs, options)

    def __array_function__(
        self: Any, function: Callable[..., Any], types: Sequence[type], arguments: tuple[Any, ...], options: Any
    ) -> Any:
        return _numpy_functions.call(self, function, types, arguments, options)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ArgumentError(
                f"Ferry does not follow version {api_version} of the standard; ask for {API_VERSIONS[-1]}"
            )
        return ferry

    def __dlpack_device__(self: Any) -> tuple[int, int]:
        backend, _, number = self.device.id.partition(":")
        return (DLPACK_CUDA, int(number)) if backend == "cuda" else (DLPACK_CPU, 0)

    def __dlpack__(
        self: Any,
        /,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Queued work is finished first, so any stream may use the memory. OpenCL's goes as a read-only copy."""
        kind, number = self.__dlpack_device__() if dl_device is None else map(int, dl_device)
        if kind not in (DLPACK_CPU, DLPACK_CUDA):
            raise BufferError(f"Ferry cannot export to DLPack's device type {kind}; ask for the CPU")
        target = device("host" if kind == DLPACK_CPU else f"cuda:{number}")
        if copy is False and target != self.device:
            raise BufferError(f"an array on {self.device} reaches {target} only as a copy; allow one")
        has_flags = max_version is not None and max_version[0] >= 1
        if not copy and target != self.device and kind == DLPACK_CPU == self.__dlpack_device__()[0]:
            # The consumer takes this for the array's own memory, so it must not write to it.
            if not has_flags:
                raise BufferError(f"an array on {self.device} cannot share its memory; export its to_device('host')")
            capsule = np.asarray(self).__dlpack__(max_version=max_version)
            _core.add_dlpack_flags(capsule, DLPACK_READ_ONLY | DLPACK_IS_COPIED)
            return capsule
        # A write to one element of a broadcast would change many, and an old consumer cannot be told so.
        repeats = not self.flags.writeable
        if repeats and not has_flags and copy is False:
            raise BufferError("a broadcast is read-only, which needs DLPack 1.0; allow a copy")
        is_copied = bool(copy) or target != self.device or (repeats and not has_flags)
        shared = self.to_device(target) if is_copied else self
        if not shared.flags.writeable and is_copied:
            shared = shared.copy(order="C")
        capsule = _core.share(shared._elements, kind, number).__dlpack__(max_version=max_version)
        _core.add_dlpack_flags(capsule, DLPACK_IS_COPIED if is_copied else DLPACK_READ_ONLY if repeats else 0)
        return capsule

    def __reduce__(self: Any) -> tuple[Any, ...]:
        # An array whose device was not chosen goes wherever the loading program puts its own.
        return unpickled, (np.asarray(self), None if self.device.is_automatic else self.device.id, self._is_scalar)

    def __repr__(self: Any) -> str:
        try:
            values = _as_text(self, separator=", ", prefix="ferry.asarray(")
        except Exception as failure:  # debuggers and multiprocessing call repr while they report another error
            return f"<ferry.Array of {self.dtype} with the shape {self.shape} on {self.device}, unreadable: {failure}>"
        return f"ferry.asarray({values}, dtype=ferry.{self.dtype}, device='{self.device}')"

    def __str__(self: Any) -> str:
        return _as_text(self) if self.ndim else str(np.asarray(self))

    def __format__(self: Any, style: str) -> str:
        return format(self.item(), style) if style else str(self)
