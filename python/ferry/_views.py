"""Views that the core's layouts cannot describe: one part of complex numbers, and the elements in a row."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ferry
from ferry import _core
from ferry._array import Array, ArrayLike
from ferry.errors import ArgumentError, OutOfRangeError

REAL, IMAG, COMPLEX = (_core.operation(name) for name in ("real", "imag", "complex"))


class Part(Array):
    """The real or the imaginary parts of a complex array. Each read computes them, and each write joins them again.

    So `_elements` is a new value each time, and code that writes to it must assign it back.
    """

    __slots__ = ("_is_imaginary", "_whole")

    def __init__(self, whole: _core.Array, is_imaginary: bool) -> None:
        self._whole, self._is_imaginary, self._is_result = whole, is_imaginary, False

    @property
    def _elements(self) -> _core.Array:  # type: ignore[override]
        return _core.unary(IMAG if self._is_imaginary else REAL, self._whole)

    def _viewed(self) -> _core.Array:
        return self._whole

    def _like(self, view: _core.Array) -> Array:
        return Part(view, self._is_imaginary)

    def _absorb(self, result: _core.Array) -> None:
        parts = [result.cast(self._elements.type), Part(self._whole, not self._is_imaginary)._elements]
        self._whole.absorb(_core.binary(COMPLEX, *(parts[::-1] if self._is_imaginary else parts)))

    def __getitem__(self, key: Any) -> Array:
        return part_of(Array(self._whole)[key], self._is_imaginary)

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        view = self._whole.view(key)
        target = self if view is None else self._like(view)
        changed = Array(target._elements)
        changed[key if view is None else ...] = value
        target._absorb(changed._elements)

    def __dlpack__(self, /, *, copy: bool | None = None, **options: Any) -> Any:
        if copy is False:
            raise BufferError("a part of complex numbers is exported only as a copy; allow one")
        return Array(self._elements).__dlpack__(copy=copy, **options)


def part_of(x: Array, is_imaginary: bool) -> Array:
    if x.dtype.kind == "c":
        part = Part(x._elements, is_imaginary)
        return Array(part._elements, True) if x._is_scalar else part
    # The zeros repeat one element, so that a write to them is refused.
    return x._like(_core.full((), 0, x._elements.type, x.device).broadcast_to(x.shape)) if is_imaginary else x


class Flat:
    """What `x.flat` gives."""

    def __init__(self, x: Array) -> None:
        self._x = x

    def _places(self, key: Any) -> Any:
        x = self._x
        if isinstance(key, int | np.integer):
            if not -x.size <= key < x.size:
                raise OutOfRangeError(f"index {key} is outside the {x.size} elements")
            return tuple(map(int, np.unravel_index(operator.index(key) % x.size, x.shape)))
        return ferry.unravel_index(ferry.arange(x.size, device=x.device)[key], x.shape) if x.ndim else ...

    def __len__(self) -> int:
        return self._x.size

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self._x.ravel().__array__(dtype, copy)  # type: ignore[no-any-return]

    def __getitem__(self, key: Any) -> Array:
        return self._x[self._places(key)] if isinstance(key, int | np.integer) else self._x.reshape(-1)[key].copy()

    def __setitem__(self, key: Any, values: ArrayLike) -> None:
        """The values repeat until there are enough."""
        x = self._x
        target, places = (x.reshape(-1), key) if x.flags.c_contiguous else (x, self._places(key))
        if np.ndim(values) and not isinstance(key, int | np.integer):
            if not np.size(values):
                return
            values = ferry.resize(ferry.asarray(values, x.dtype, device=x.device), target[places].shape)
        target[places] = values


class Flags:
    """What `x.flags` gives. An item such as `flags["C_CONTIGUOUS"]` is the attribute of that name."""

    def __init__(self, c_contiguous: bool, f_contiguous: bool, writeable: bool) -> None:
        vars(self).update(c_contiguous=c_contiguous, f_contiguous=f_contiguous, writeable=writeable)

    c_contiguous: bool
    f_contiguous: bool
    writeable: bool

    def __setattr__(self, name: str, value: object) -> None:
        raise ArgumentError("the flags of a Ferry array cannot be set; make a copy in the order that you need")

    def __getitem__(self, name: str) -> bool:
        return bool(vars(self)[{"C": "c_contiguous", "F": "f_contiguous", "W": "writeable"}.get(name, name.lower())])

    def __repr__(self) -> str:
        return "\n".join(f"  {name.upper()} : {value}" for name, value in vars(self).items())


def flags_of(x: Array) -> Flags:
    steps = [(size, stride) for size, stride in zip(x.shape, x.strides, strict=True) if size > 1 and x.size]

    def is_dense(fastest_first: list[tuple[int, int]]) -> bool:
        expected = x.itemsize
        for size, stride in fastest_first:
            if stride != expected:
                return False
            expected *= size
        return True

    return Flags(is_dense(steps[::-1]), is_dense(steps), all(stride for _, stride in steps))
