"""NumPy's distributions, drawn on a device. The numbers are not NumPy's own."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

import ferry
from ferry import _draws
from ferry._arguments import Out, Shape, as_shape, delivered
from ferry._array import PLAIN_NUMBERS, Array, ArrayLike, as_array, device_among
from ferry._devices import DeviceLike
from ferry._philox import philox
from ferry.errors import ArgumentError

Size = Shape | None


def _require(function: str, holds: Any, problem: str) -> None:
    if not (holds if isinstance(holds, bool) else holds.all()):
        raise ArgumentError(f"{function}: {problem}")


class Generator:
    """Draws arrays as numpy.random.Generator does. Parameters may be arrays, and `size` is by default their shape."""

    def __init__(self, stream: philox, device: DeviceLike = None) -> None:
        self._stream, self._device = stream, device

    def _prepared(self, size: Size, *parameters: Any) -> tuple[Any, ...]:
        """The shape and the device of the result, and then the parameters as plain numbers or arrays."""
        home = device_among(*parameters) or self._device
        plain = (each.item() if isinstance(each, np.generic) else each for each in parameters)
        given = [each if type(each) in PLAIN_NUMBERS else as_array(each, home) for each in plain]
        shapes = [getattr(each, "shape", ()) for each in given]
        shape = np.broadcast_shapes(*shapes) if size is None else tuple(as_shape(size))
        if min(shape, default=0) < 0 or np.broadcast_shapes(shape, *shapes) != shape:
            raise ArgumentError(f"the size {shape} is negative, or does not hold the parameters; give one that does")
        return shape, home, *given

    def _standard(self, is_normal: bool, size: Size, dtype: DTypeLike, out: Out, home: DeviceLike = None) -> Array:
        shape = getattr(out, "shape", ()) if size is None else size
        draw = self._stream.normal if is_normal else self._stream.uniform
        drawn = draw(shape, dtype=dtype, device=getattr(out, "device", home or self._device))
        return delivered("random", Array(drawn._elements, True), out)

    def _looped(self, body: Any, dtype: DTypeLike, shape: Shape, home: DeviceLike, *parameters: Any) -> Array:
        made = ferry.empty(math.prod(as_shape(shape)), dtype, device=home)
        lines = (ferry.broadcast_to(as_array(each, made.device), shape).reshape(-1) for each in parameters)
        source = np.random.default_rng(int(self._stream.integers((), 0, 2**64, dtype=np.uint64, device="host")))
        ferry.parallel_for(0, made.size, body, source, made, *lines, device=made.device)
        return Array(made._elements.reshape(as_shape(shape)), True)

    def random(self, size: Size = None, dtype: DTypeLike = np.float64, out: Out = None) -> Array:
        """Uniform in [0, 1)."""
        return self._standard(False, size, dtype, out)

    def standard_normal(self, size: Size = None, dtype: DTypeLike = np.float64, out: Out = None) -> Array:
        """Normal, with mean 0 and deviation 1."""
        return self._standard(True, size, dtype, out)

    def standard_exponential(self, size: Size = None, dtype: DTypeLike = np.float64) -> Array:
        """Exponential, with mean 1."""
        return -ferry.log1p(-self.random(size, dtype))

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Size = None) -> Array:
        """Uniform in [low, high)."""
        shape, home, low, high = self._prepared(size, low, high)
        return self._standard(False, shape, float, None, home) * (high * 1.0 - low) + low  # type: ignore[no-any-return]

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Size = None) -> Array:
        """Normal, with the mean `loc` and the deviation `scale`."""
        shape, home, loc, scale = self._prepared(size, loc, scale)
        _require("normal", scale >= 0, "a scale is negative; give zero or more")
        return self._standard(True, shape, float, None, home) * scale + loc  # type: ignore[no-any-return]

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Size = None) -> Array:
        """The exponential function of a normal draw."""
        return ferry.exp(self.normal(mean, sigma, size))

    def exponential(self, scale: Any = 1.0, size: Size = None) -> Array:
        """Exponential, with the mean `scale`."""
        shape, home, scale = self._prepared(size, scale)
        _require("exponential", scale >= 0, "a scale is negative; give zero or more")
        return ferry.log1p(-self._standard(False, shape, float, None, home)) * -1.0 * scale  # type: ignore[no-any-return]

    def gamma(self, shape: Any, scale: Any = 1.0, size: Size = None) -> Array:
        """Gamma, with the mean `shape * scale`."""
        sizes, home, shape, scale = self._prepared(size, shape, scale)
        _require("gamma", (shape >= 0) & (scale >= 0), "a shape or a scale is negative; give zero or more")
        return self._looped(_draws.gamma, float, sizes, home, shape * 1.0) * scale  # type: ignore[no-any-return]

    def chisquare(self, df: Any, size: Size = None) -> Array:
        """Chi-square, with `df` degrees of freedom."""
        shape, _, df = self._prepared(size, df)
        _require("chisquare", df > 0, "the degrees of freedom are not positive; give more than zero")
        return self.gamma(df / 2, 2.0, shape)

    def beta(self, a: Any, b: Any, size: Size = None) -> Array:
        """Beta, with the mean a / (a + b)."""
        shape, home, a, b = self._prepared(size, a, b)
        _require("beta", (a > 0) & (b > 0), "a parameter is not positive; give more than zero")
        return self._looped(_draws.beta, float, shape, home, a * 1.0, b * 1.0)

    def binomial(self, n: Any, p: Any, size: Size = None) -> Array:
        """The successes in n trials, each with the probability p."""
        shape, home, n, p = self._prepared(size, n, p)
        _require("binomial", (n >= 0) & (p >= 0) & (p <= 1), "it needs n >= 0, and p from 0 to 1; give those")
        return self._looped(_draws.binomial, np.int64, shape, home, as_array(n, home).astype(np.int64), p * 1.0)

    def poisson(self, lam: Any = 1.0, size: Size = None) -> Array:
        """Poisson, with the mean `lam`."""
        shape, home, lam = self._prepared(size, lam)
        _require("poisson", (lam >= 0) & (lam < 2.0**62), "a mean is negative or too large; give one from 0 to 2^62")
        return self._looped(_draws.poisson, np.int64, shape, home, lam * 1.0)

    def multivariate_normal(self, mean: ArrayLike, cov: ArrayLike, size: Size = None) -> Array:
        """Normal vectors with that mean and covariance, along a last axis after those of `size`."""
        centre = as_array(mean, getattr(cov, "device", None) if isinstance(cov, Array) else self._device)
        matrix = as_array(cov, centre.device)
        _require(
            "multivariate_normal",
            centre.ndim == 1 and matrix.shape == centre.shape * 2,
            "the shapes differ; give a vector and a square matrix",
        )
        values, vectors = ferry.linalg.eigh(matrix)
        is_valid = (values >= -1e-6 * abs(values).max(initial=0)).all() & ferry.allclose(matrix, matrix.T)
        _require("multivariate_normal", is_valid, "the covariance is not symmetric and semidefinite; give one that is")
        drawn = self._standard(True, [*as_shape(() if size is None else size), centre.size], float, None, centre.device)
        return drawn * ferry.sqrt(ferry.maximum(values, 0)) @ vectors.T + centre

    def integers(
        self, low: int, high: int | None = None, size: Size = None, dtype: DTypeLike = np.int64, endpoint: bool = False
    ) -> Array:
        """Integers in [low, high), or in [0, low) with one bound. `endpoint` includes the upper bound."""
        if np.ndim(low) or np.ndim(high):  # type: ignore[arg-type]
            raise ArgumentError("integers: Ferry takes one number for each bound; draw for each pair apart")
        first, end = (0, int(low)) if high is None else (int(low), int(high))
        drawn = self._stream.integers(
            () if size is None else size, first, end + endpoint, dtype=dtype, device=self._device
        )
        return Array(drawn._elements, True)

    def permutation(self, x: ArrayLike, axis: int = 0) -> Array:
        """A copy that is shuffled along the axis. An integer n stands for arange(n)."""
        if not np.ndim(x):
            return self._stream.permutation(x, device=self._device)  # type: ignore[arg-type]
        given = as_array(x, self._device)
        return ferry.take(given, self._stream.permutation(given.shape[axis], device=given.device), axis)

    def shuffle(self, x: Array, axis: int = 0) -> None:
        """Shuffles a Ferry array in place along the axis."""
        _require("shuffle", isinstance(x, Array) and x.ndim > 0, "it needs a Ferry array with axes; use permutation")
        x[...] = self.permutation(x, axis)

    def choice(
        self, a: ArrayLike, size: Size = None, replace: bool = True, p: "ArrayLike | None" = None, axis: int = 0
    ) -> Array:
        """A sample along the axis, with the probabilities p or else equal ones. An integer n stands for arange(n)."""
        home = device_among(a, p) or self._device
        pool = as_array(a, home) if np.ndim(a) else None
        length = as_shape(a)[0] if pool is None else pool.shape[axis]
        shape = as_shape(() if size is None else size)
        count = math.prod(shape)
        _require("choice", count <= length or (replace and length > 0), f"{length} elements are too few; sample fewer")
        if p is not None:
            places = self._weighted(as_array(p, home), length, count, replace)
        elif replace:
            places = self._stream.integers(count, 0, max(length, 1), device=home)
        else:
            places = self._stream.permutation(length, device=home)[:count]
        places = Array(places._elements.reshape(shape), True)
        return places if pool is None else ferry.take(pool, places, axis)

    def _weighted(self, p: Array, length: int, count: int, replace: bool) -> Array:
        tolerance, p = math.sqrt(np.finfo(ferry.result_type(p, 1.0)).eps), p.astype(float)
        is_valid = p.shape == (length,) and (p >= 0).all() & (abs(p.sum() - 1) <= tolerance)
        _require("choice", is_valid, f"p must be {length} probabilities that sum to 1; give those")
        if replace:
            totals = ferry.cumsum(p)
            return ferry.searchsorted(totals / totals[-1], self._stream.uniform(count, device=p.device), "right")
        _require("choice", ferry.count_nonzero(p) >= count, "too few probabilities are not zero; sample fewer")
        # Each element waits for an exponential time at its own rate, and the first to come are the sample.
        return ferry.argsort(-ferry.log1p(-self._stream.uniform(length, device=p.device)) / p)[:count]
