"""Random distributions, in the Python that Ferry compiles. The interpreter never runs these."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ferry._lowering.values import Builtin

draw: Any = Builtin("ferry.draw")
integers_like_numpy: Any = Builtin("Generator.integers")


def philox(key: Any, stream: Any, block: Any) -> Any:
    """Philox 4x32-10, as include/ferry/detail/philox.hpp has it."""
    a, b, c, d = np.uint32(block), np.uint32(block >> 32), np.uint32(stream), np.uint32(stream >> 32)
    low, high = np.uint32(key), np.uint32(key >> 32)
    for _ in range(10):
        first, second = np.uint64(a) * 0xD2511F53, np.uint64(c) * 0xCD9E8D57
        a, b, c, d = (
            np.uint32(second >> 32) ^ b ^ low,
            np.uint32(second),
            np.uint32(first >> 32) ^ d ^ high,
            np.uint32(first),
        )
        low, high = low + 0x9E3779B9, high + 0xBB67AE85
    return np.uint64(a) << 32 | np.uint64(b), np.uint64(c) << 32 | np.uint64(d)


def _fraction(bits: Any) -> float:
    return int(bits >> 11) * (1 / 9007199254740992.0)


def uniform_01(source: Any) -> float:
    return _fraction(draw(source)[0])


def uniform_01_single(source: Any) -> float:
    return int(draw(source)[0] >> 40) * (1 / 16777216.0)


def uniform(source: Any, low: float = 0.0, high: float = 1.0) -> float:
    return low + (high - low) * uniform_01(source)


def standard_normal(source: Any) -> float:
    """Box and Muller's transform."""
    first, second = draw(source)
    return math.sqrt(-2 * math.log(1 - _fraction(first))) * math.cos(math.tau * _fraction(second))


def normal(source: Any, loc: float = 0.0, scale: float = 1.0) -> float:
    return loc + scale * standard_normal(source)


def lognormal(source: Any, mean: float = 0.0, sigma: float = 1.0) -> float:
    return math.exp(normal(source, mean, sigma))


def exponential(source: Any, scale: float = 1.0) -> float:
    return -math.log1p(-uniform_01(source)) * scale


def standard_exponential(source: Any) -> float:
    return exponential(source)


def integers(source: Any, low: int, high: int | None = None) -> int:
    if high is None:
        return integers(source, 0, low)
    if high <= low:
        raise ValueError("there is no integer in this range; make its end larger than its start")
    count = np.uint64(np.int64(high) - np.int64(low))
    bits = draw(source)[0]
    # The last, partial run of `count` values would favour the low results.
    while bits - bits % count > -count:
        bits = draw(source)[0]
    return int(np.int64(low) + np.int64(bits % count))


def gamma(source: Any, shape: float, scale: float = 1.0) -> float:
    """Marsaglia and Tsang's method."""
    if not shape > 0:
        raise ValueError("the shape of a gamma distribution must be positive")
    d = shape + (shape < 1) - 1 / 3
    while True:
        x = standard_normal(source)
        v = (1 + x / math.sqrt(9 * d)) ** 3
        if v > 0 and math.log1p(-uniform_01(source)) < x * x / 2 + d * (1 - v + math.log(v)):
            break
    return d * v * scale * (math.pow(1 - uniform_01(source), 1 / shape) if shape < 1 else 1.0)


def beta(source: Any, a: float, b: float) -> float:
    first = gamma(source, a)
    total = first + gamma(source, b)
    if total == 0:
        # Tiny shapes make both draws underflow. One of them was then all but the whole sum, the first with this chance.
        return float(uniform_01(source) < a / (a + b))
    return first / total


def binomial(source: Any, n: int, p: float) -> int:
    """A beta variate gives the median of the trials, which halves their number."""
    if n < 0 or not 0 <= p <= 1:
        raise ValueError("a binomial distribution needs n >= 0 and 0 <= p <= 1")
    count, left, chance = 0, int(n), float(p)
    while left > 32:
        half = left // 2 + 1
        below = gamma(source, half)
        median = below / (below + gamma(source, left + 1 - half))  # as in `beta`, but these cannot underflow
        if median < chance:
            count, left, chance = count + half, left - half, (chance - median) / (1 - median)
        else:
            left, chance = half - 1, chance / median
    for _ in range(left):
        count += uniform_01(source) < chance
    return count


def poisson(source: Any, lam: float = 1.0) -> int:
    """A gamma variate gives the time of an arrival near the end, and the last few are drawn one by one."""
    if not 0 <= lam < 1e18:
        raise ValueError("the mean of a Poisson distribution must be zero or more, and under 10^18")
    count, left = 0, float(lam)
    while left > 32:
        arrivals = int(left * 0.875)
        time = gamma(source, arrivals)
        if time > left:
            return count + binomial(source, arrivals - 1, left / time)
        count, left = count + arrivals, left - time
    left -= exponential(source)
    while left > 0:
        count, left = count + 1, left - exponential(source)
    return count


def shuffle(source: Any, x: Any) -> None:
    for last in range(len(x) - 1, 0, -1):
        other = integers(source, last + 1)
        x[last], x[other] = np.copy(x[other]), np.copy(x[last])


def permutation(source: Any, x: Any) -> Any:
    made = np.copy(x) if isinstance(x, np.ndarray) else np.arange(x)
    shuffle(source, made)
    return made


def choice(source: Any, a: Any, size: Any = None) -> Any:
    if isinstance(a, (np.ndarray, tuple, list)):
        return (a if size is None else np.asarray(a))[integers_like_numpy(source, len(a), size=size)]
    return integers_like_numpy(source, a, size=size)


def _randrange(source: Any, start: int, stop: int | None = None, step: int = 1) -> int:
    if stop is None:
        return integers(source, start)
    return start + step * integers(source, len(range(start, stop, step)))


def _randint(source: Any, a: int, b: int) -> int:
    return integers(source, a, b + 1)


def _gauss(source: Any, mu: float = 0.0, sigma: float = 1.0) -> float:
    return normal(source, mu, sigma)


def _expovariate(source: Any, lambd: float = 1.0) -> float:
    return exponential(source) / lambd


NUMPYS: dict[str, Callable[..., Any]] = {
    "random random_sample": uniform_01,
    "integers randint": integers,
    **{
        each.__name__: each for each in (uniform, standard_normal, normal, lognormal, exponential, standard_exponential)
    },
    **{each.__name__: each for each in (gamma, beta, binomial, poisson)},
}
ON_ARRAYS: dict[str, Callable[..., Any]] = {"shuffle": shuffle, "permutation": permutation, "choice": choice}
PYTHONS: dict[str, Callable[..., Any]] = {
    **{"random": uniform_01, "uniform": uniform, "randrange": _randrange, "randint": _randint, "gauss": _gauss},
    **{"normalvariate": _gauss, "lognormvariate": lognormal, "expovariate": _expovariate, "gammavariate": gamma},
    **{"betavariate": beta, "shuffle": shuffle, "choice": choice},
}
