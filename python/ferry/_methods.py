"""The methods and attributes that NumPy's arrays have. Most call the function of the same name."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

import ferry
from ferry._devices import DeviceLike, device
from ferry._dtypes import code_of
from ferry.errors import ArgumentError

if TYPE_CHECKING:
    from ferry._array import Array
    from ferry._views import Flags, Flat


def _method(name: str) -> Callable[..., Any]:
    def apply(self: "Array", /, *arguments: Any, **options: Any) -> Any:
        return getattr(ferry, name)(self, *arguments, **options)

    apply.__name__, apply.__qualname__ = name, f"Array.{name}"
    apply.__doc__ = f"`ferry.{name}`, with this array as its first argument."
    return apply


def _unpacked(sizes: tuple[Any, ...]) -> Any:
    """Sizes and axes come one by one, or as one sequence."""
    return sizes[0] if len(sizes) == 1 else sizes


def _part(is_imaginary: bool, doc: str) -> Any:
    def get(self: "Array") -> "Array":
        from ferry._views import part_of  # late, since it needs the class of arrays

        return part_of(self, is_imaginary)

    def put(self: "Array", value: Any) -> None:
        if self._is_scalar or (is_imaginary and self.dtype.kind != "c"):
            raise ArgumentError("this part cannot be assigned; use an array, and for `imag` a complex one")
        get(self)[...] = value

    return property(get, put, doc=doc)


class NumPyMethods:
    __slots__ = ()

    real = _part(False, "A view of the real parts.")
    imag = _part(True, "A view of the imaginary parts.")

    @property
    def itemsize(self: Any) -> int:
        """The bytes of one element."""
        return int(self.dtype.itemsize)

    @property
    def nbytes(self: Any) -> int:
        """The bytes of all the elements."""
        return int(self.size * self.itemsize)

    @property
    def strides(self: Any) -> tuple[int, ...]:
        """The bytes from one element to the next, along each axis."""
        viewed = self._viewed()
        return tuple(stride * ferry.Array(viewed).itemsize for stride in viewed.strides)

    @property
    def flags(self: Any) -> "Flags":
        """Whether the array is `c_contiguous`, `f_contiguous` and `writeable`."""
        from ferry._views import flags_of

        return flags_of(self)

    @property
    def flat(self: Any) -> "Flat":
        """The elements in row-major order, to read, assign or iterate over."""
        from ferry._views import Flat

        return Flat(self)

    @flat.setter
    def flat(self: Any, values: Any) -> None:
        self.flat[:] = values

    def to_device(self: Any, target: DeviceLike, /, *, stream: object = None) -> "Array":
        """A copy on another device."""
        return ferry.Array(self._elements.to_device(device(target)), self._is_result)

    def astype(
        self: Any, dtype: DTypeLike, order: str = "K", casting: Any = "unsafe", subok: bool = True, copy: bool = True
    ) -> "Array":
        """The elements as another type. Without `copy`, it is this array if that has the type and the order."""
        if casting != "unsafe" and not np.can_cast(self.dtype, dtype, casting):
            raise ArgumentError(f"astype: {self.dtype} to {np.dtype(dtype)} is no '{casting}' cast; allow 'unsafe'")
        code = code_of(dtype)
        made: Array = (
            ferry.Array(self._elements.cast(code), self._is_result) if copy or code != self._elements.type else self
        )
        return made if order == "K" or not made.ndim else ferry.asarray(made, order=order)

    def copy(self: Any, order: str = "C") -> "Array":
        """In row-major order unless another is named, so that any reshape of it is a view."""
        return ferry.Array(ferry.copy(self, order)._elements, self._is_result)

    def view(self: Any, dtype: DTypeLike | None = None) -> "Array":
        """Another array of the same elements. Their type cannot change."""
        if dtype is not None and np.dtype(dtype) != self.dtype:
            raise ArgumentError(f"view: Ferry cannot read {self.dtype} as {np.dtype(dtype)}; convert with astype")
        made: Array = self._like(self._viewed().view(...))
        return made

    def reshape(self: Any, *shape: Any, order: str = "C", copy: bool | None = None) -> "Array":
        """`ferry.reshape`. The sizes may come one by one."""
        return ferry.reshape(self, _unpacked(shape), order, copy=copy)

    def transpose(self: Any, *axes: Any) -> "Array":
        """`ferry.transpose`. The axes may come one by one."""
        return ferry.transpose(self, _unpacked(axes) if axes else None)

    def flatten(self: Any, order: str = "C") -> "Array":
        """A copy with one axis."""
        return ferry.ravel(self, order).copy()

    def fill(self: Any, value: Any) -> None:
        """Sets every element."""
        self[...] = value

    def sort(self: Any, axis: int = -1, kind: str | None = None, order: None = None, *, stable: Any = None) -> None:
        """Sorts in place."""
        self[...] = ferry.sort(self, axis, kind, order)

    def partition(self: Any, kth: Any, axis: int = -1, kind: str = "introselect", order: None = None) -> None:
        """`ferry.partition`, in place."""
        self[...] = ferry.partition(self, kth, axis, kind, order)

    def compress(self: Any, condition: Any, axis: int | None = None, out: Any = None) -> "Array":
        """`ferry.compress` of this array."""
        return ferry.compress(condition, self, axis, out)

    def tolist(self) -> Any:
        """The elements as nested lists of Python's numbers."""
        return np.asarray(self).tolist()

    def tobytes(self: Any, order: Any = "C") -> bytes:
        """The elements' bytes."""
        return np.asarray(ferry.ravel(self, order)).tobytes()

    def tofile(self, file: Any, sep: str = "", format: str = "%s") -> None:
        """Writes the elements in row-major order, as bytes or, with `sep`, as text."""
        np.asarray(self).tofile(file, sep, format)

    sum, prod, min, max = _method("sum"), _method("prod"), _method("min"), _method("max")
    mean, var, std, trace = _method("mean"), _method("var"), _method("std"), _method("trace")
    any, all, argmin, argmax = _method("any"), _method("all"), _method("argmin"), _method("argmax")
    cumsum, cumprod, dot, clip = _method("cumsum"), _method("cumprod"), _method("dot"), _method("clip")
    conj, conjugate, round = _method("conj"), _method("conjugate"), _method("round")
    ravel, squeeze, swapaxes, diagonal = _method("ravel"), _method("squeeze"), _method("swapaxes"), _method("diagonal")
    take, put, repeat, choose = _method("take"), _method("put"), _method("repeat"), _method("choose")
    argsort, argpartition = _method("argsort"), _method("argpartition")
    nonzero, searchsorted = _method("nonzero"), _method("searchsorted")
