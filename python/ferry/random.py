"""Random arrays from Philox: the same stream on every device, and the same as C++'s."""

import math
import secrets

import numpy as np
from numpy.typing import DTypeLike

from ferry import _core, _devices
from ferry._array import Array
from ferry._creation import Shape, as_shape
from ferry._devices import DeviceLike
from ferry.errors import ArgumentError

__all__ = ["philox"]


class philox:
    """One of 2^64 streams for each seed. Without a seed, the system gives one."""

    def __init__(self, seed: int | None = None, stream: int = 0) -> None:
        seed = secrets.randbits(64) if seed is None else seed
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
        drawn = self._draw(True, shape, dtype, device)
        return drawn if (mean, deviation) == (0, 1) else drawn * deviation + mean
