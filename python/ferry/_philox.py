"""Random arrays from Philox: the same stream on every device, and the same as C++'s."""

import math
import operator
import os

import numpy as np
from numpy.typing import DTypeLike

from ferry import _core, _devices
from ferry._arguments import Shape, as_shape
from ferry._array import Array
from ferry._devices import DeviceLike
from ferry._dtypes import code_of
from ferry.errors import ArgumentError


class philox:
    """One of 2^64 streams for each seed. Without a seed, the system gives one."""

    def __init__(self, seed: int | None = None, stream: int = 0) -> None:
        seed = int.from_bytes(os.urandom(8)) if seed is None else seed
        if not (0 <= seed < 2**64 and 0 <= stream < 2**64):
            raise ArgumentError(f"philox: {seed} and {stream} are not both from 0 to 2^64 - 1; give two that are")
        self._stream = _core.Philox(seed, stream)

    def _draw(self, is_normal: bool, shape: Shape, dtype: DTypeLike, device: DeviceLike) -> Array:
        sizes = as_shape(shape)
        if np.dtype(dtype) not in (np.float32, np.float64) or min(sizes, default=0) < 0:
            raise ArgumentError(f"philox draws float32 or float64, in sizes of zero or more; not {dtype} in {shape}")
        count, is_double = math.prod(sizes), np.dtype(dtype) == np.float64
        return Array(self._stream.draw(is_normal, is_double, count, _devices.device(device)).reshape(sizes))

    def uniform(
        self, shape: Shape, *, low: float = 0, high: float = 1, dtype: DTypeLike = np.float64, device: DeviceLike = None
    ) -> Array:
        """Uniform in [low, high)."""
        drawn = self._draw(False, shape, dtype, device)
        return drawn if (low, high) == (0, 1) else drawn * (high - low) + low

    def normal(
        self,
        shape: Shape,
        *,
        mean: float = 0,
        deviation: float = 1,
        dtype: DTypeLike = np.float64,
        device: DeviceLike = None,
    ) -> Array:
        """Normal, with that mean and standard deviation."""
        drawn = self._draw(True, shape, dtype, device)
        return drawn if (mean, deviation) == (0, 1) else drawn * deviation + mean

    def integers(
        self, shape: Shape, low: int, high: int, *, dtype: DTypeLike = np.int64, device: DeviceLike = None
    ) -> Array:
        """Integers in [low, high), each equally likely."""
        kind, low, high = np.dtype(dtype), operator.index(low), operator.index(high)
        least, most = (np.iinfo(kind.name).min, np.iinfo(kind.name).max) if kind.kind in "iu" else (0, 1)
        if kind.kind not in "biu" or not least <= low < high <= most + 1:
            raise ArgumentError(f"integers: [{low}, {high}) is empty, or no range of {kind} integers; give one that is")
        home = _devices.device(device)
        return Array(_core.random_integers(self._stream, as_shape(shape), low, high - 1, code_of(kind), home))

    def permutation(self, count: int, *, device: DeviceLike = None) -> Array:
        """The integers from 0 to count - 1, in a random order."""
        return Array(_core.random_permutation(self._stream, operator.index(count), _devices.device(device)))
