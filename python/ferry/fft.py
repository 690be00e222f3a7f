"""Discrete Fourier transforms, under the names of `numpy.fft` and the array API."""

import math
import operator
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ferry import _core
from ferry._array import Array, ArrayLike, elements_of
from ferry._creation import asarray
from ferry._devices import DeviceLike
from ferry._devices import device as find_device
from ferry._elementwise import conj
from ferry._joining import roll
from ferry.errors import ArgumentError, OutOfRangeError

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift", "ihfft", "irfft",
    "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
Numbers: TypeAlias = Sequence[int] | None
_Kind: TypeAlias = Literal["complex", "real"]


def _transform(a: ArrayLike, s: Numbers, axes: Numbers, norm: Norm, kind: _Kind, is_backward: bool) -> Array:
    """A length of -1 keeps the input's size."""
    if norm not in (None, "backward", "ortho", "forward"):
        raise ArgumentError(f"fft: the norm is {norm!r}; give 'backward', 'ortho' or 'forward'")
    x = elements_of(a)
    rank = len(x.shape)
    along = [*(range(-(rank if s is None else len(s)), 0) if axes is None else map(operator.index, axes))]
    if not all(-rank <= axis < rank for axis in along):
        raise OutOfRangeError(f"fft: the shape {x.shape} lacks one of the axes {along}; name those that it has")
    if s is not None and len(s) != len(along):
        raise ArgumentError(f"fft: {len(s)} lengths were given for {len(along)} axes; give one for each")
    lengths = [x.shape[axis] if s is None or s[k] == -1 else operator.index(s[k]) for k, axis in enumerate(along)]
    if kind == "complex":
        made = _core.fft(x, along, is_backward, lengths)
    elif is_backward:
        if s is None and lengths:
            lengths[-1] = 2 * (lengths[-1] - 1)
        made = _core.inverse_real_fft(x, along, lengths)
    else:
        made = _core.real_fft(x, along, lengths)
    result = Array(made, True)
    if norm == "ortho":
        result = result * (1 / math.sqrt(math.prod(lengths)))
    elif (norm == "forward") != is_backward:
        result = result * (1 / math.prod(lengths))
    # NumPy's result has the order of the input, so `ravel` gives a view of it.
    flags = Array(x).flags
    return result if rank < 2 else asarray(result, order="F" if flags["F"] and not flags["C"] else "C")


def _line(a: ArrayLike, n: int | None, axis: int, norm: Norm, kind: _Kind, is_backward: bool) -> Array:
    if n is not None and n < 1:
        raise ArgumentError(f"fft: a transform of {n} points has no meaning; give a length of 1 or more")
    return _transform(a, None if n is None else [n], [axis], norm, kind, is_backward)


def _opposite(norm: Norm) -> Norm:
    return "forward" if norm in (None, "backward") else "backward" if norm == "forward" else norm


def fft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None) -> Array:
    """The transform along one axis, which is first cut to `n` elements or padded with zeros."""
    return _line(a, n, axis, norm, "complex", False)


def ifft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None) -> Array:
    """The inverse of `fft`."""
    return _line(a, n, axis, norm, "complex", True)


def rfft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None) -> Array:
    """The transform of reals, without the negative frequencies."""
    return _line(a, n, axis, norm, "real", False)


def irfft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None) -> Array:
    """The inverse of `rfft`. It gives `n` reals, by default an even number."""
    return _line(a, n, axis, norm, "real", True)


def hfft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None) -> Array:
    """The real spectrum of a signal with Hermitian symmetry, from its first half."""
    return irfft(conj(a), n, axis, _opposite(norm))


def ihfft(a: ArrayLike, n: int | None = None, axis: int = -1, norm: Norm = None) -> Array:
    """The inverse of `hfft`."""
    return conj(rfft(a, n, axis, _opposite(norm)))


def fftn(a: ArrayLike, s: Numbers = None, axes: Numbers = None, norm: Norm = None) -> Array:
    """The transform over these axes, or over all. They are first cut or padded to the lengths `s`."""
    return _transform(a, s, axes, norm, "complex", False)


def ifftn(a: ArrayLike, s: Numbers = None, axes: Numbers = None, norm: Norm = None) -> Array:
    """The inverse of `fftn`."""
    return _transform(a, s, axes, norm, "complex", True)


def rfftn(a: ArrayLike, s: Numbers = None, axes: Numbers = None, norm: Norm = None) -> Array:
    """`fftn` of reals, without the negative frequencies of the last axis."""
    return _transform(a, s, axes, norm, "real", False)


def irfftn(a: ArrayLike, s: Numbers = None, axes: Numbers = None, norm: Norm = None) -> Array:
    """The inverse of `rfftn`."""
    return _transform(a, s, axes, norm, "real", True)


def fft2(a: ArrayLike, s: Numbers = None, axes: Numbers = (-2, -1), norm: Norm = None) -> Array:
    """`fftn` over the last two axes."""
    return fftn(a, s, axes, norm)


def ifft2(a: ArrayLike, s: Numbers = None, axes: Numbers = (-2, -1), norm: Norm = None) -> Array:
    """The inverse of `fft2`."""
    return ifftn(a, s, axes, norm)


def rfft2(a: ArrayLike, s: Numbers = None, axes: Numbers = (-2, -1), norm: Norm = None) -> Array:
    """`rfftn` over the last two axes."""
    return rfftn(a, s, axes, norm)


def irfft2(a: ArrayLike, s: Numbers = None, axes: Numbers = (-2, -1), norm: Norm = None) -> Array:
    """The inverse of `rfft2`."""
    return irfftn(a, s, axes, norm)


def _steps(n: int, count: int, device: DeviceLike) -> Array:
    if operator.index(n) < 1:
        raise ArgumentError(f"fftfreq: a window of {n} samples has no frequencies; give 1 or more")
    return Array(_core.iota((count,), find_device(device)), True)


def fftfreq(n: int, d: float = 1.0, device: DeviceLike = None, *, dtype: DTypeLike | None = None) -> Array:
    """The frequency of each element of `fft`, for `n` samples that lie `d` apart."""
    steps = (_steps(n, n, device) + n // 2) % n - n // 2
    return steps.astype(np.float64 if dtype is None else dtype) * float(1 / (n * d))


def rfftfreq(n: int, d: float = 1.0, device: DeviceLike = None, *, dtype: DTypeLike | None = None) -> Array:
    """The frequency of each element of `rfft`, for `n` samples that lie `d` apart."""
    return _steps(n, n // 2 + 1, device).astype(np.float64 if dtype is None else dtype) * float(1 / (n * d))


def _shifted(x: ArrayLike, axes: int | Numbers, sign: int) -> Array:
    given = Array(elements_of(x))
    along = [*range(given.ndim)] if axes is None else [*axes] if isinstance(axes, Sequence) else [axes]
    return roll(given, [sign * (given.shape[axis] // 2) for axis in along], axis=along)


def fftshift(x: ArrayLike, axes: int | Numbers = None) -> Array:
    """Moves the frequency zero to the middle of these axes, or of all."""
    return _shifted(x, axes, 1)


def ifftshift(x: ArrayLike, axes: int | Numbers = None) -> Array:
    """The inverse of `fftshift`."""
    return _shifted(x, axes, -1)
