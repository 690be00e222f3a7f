"""Random arrays from Philox, with the names and the parameters of numpy.random.

A seed gives the same numbers on every device, up to rounding. They are not the numbers that NumPy gives for it.
"""

import operator
import os
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ferry._array import Array
from ferry._devices import DeviceLike
from ferry._generator import Generator, Size
from ferry._philox import philox

__all__ = [
    "Generator", "RandomState", "beta", "binomial", "chisquare", "choice", "default_rng", "exponential", "gamma",
    "lognormal", "multivariate_normal", "normal", "permutation", "philox", "poisson", "rand", "randint", "randn",
    "random", "random_sample", "seed", "shuffle", "standard_exponential", "standard_normal", "uniform",
]  # fmt: skip


def default_rng(seed: Any = None, *, device: DeviceLike = None) -> Generator:
    """A generator whose arrays are on that device. The seed may also be several integers, or a `philox`."""
    if isinstance(seed, Generator):
        return seed
    if isinstance(seed, philox):
        return Generator(seed, device)
    if seed is None or (isinstance(seed, int | np.integer) and seed < 2**64):
        return Generator(philox(None if seed is None else operator.index(seed)), device)
    mixed = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    return Generator(philox(*mixed.generate_state(2, np.uint64).tolist()), device)


class RandomState(Generator):
    """A generator that also has NumPy's older names. The functions of this module are the methods of one."""

    def __init__(self, seed: Any = None, *, device: DeviceLike = None) -> None:
        super().__init__(default_rng(seed)._stream, device)
        self._is_seeded = seed is not None

    def seed(self, seed: Any = None) -> None:
        """Starts anew, from the seed or else from the system's."""
        self._stream, self._is_seeded = default_rng(seed)._stream, seed is not None

    def rand(self, *shape: int) -> Array:
        """Uniform in [0, 1), with the sizes given one by one."""
        return self.random(shape)

    def randn(self, *shape: int) -> Array:
        """Standard normal, with the sizes given one by one."""
        return self.standard_normal(shape)

    def randint(self, low: int, high: int | None = None, size: Size = None, dtype: DTypeLike = np.int64) -> Array:
        """Integers in [low, high), or in [0, low) with one bound."""
        return self.integers(low, high, size, dtype)

    random_sample = Generator.random


_shared = RandomState()
# Workers that were given no seed should not all draw the same numbers.
os.register_at_fork(after_in_child=lambda: None if _shared._is_seeded else _shared.seed())

seed, rand, randn, randint = _shared.seed, _shared.rand, _shared.randn, _shared.randint
random = random_sample = _shared.random
standard_normal, standard_exponential = _shared.standard_normal, _shared.standard_exponential
uniform, normal, lognormal, exponential = _shared.uniform, _shared.normal, _shared.lognormal, _shared.exponential
gamma, chisquare, beta, binomial = _shared.gamma, _shared.chisquare, _shared.beta, _shared.binomial
poisson, multivariate_normal = _shared.poisson, _shared.multivariate_normal
permutation, shuffle, choice = _shared.permutation, _shared.shuffle, _shared.choice
