"""Functions of numbers and of Python's own, in the Python that Ferry compiles. The interpreter never runs these."""

import math
from typing import Any

import numpy as np

from ferry._lowering.registry import defines
from ferry._lowering.values import Builtin

cast_like: Any = Builtin("ferry.cast_like")
clip: Any = Builtin("ferry.clip")
clip_above: Any = Builtin("ferry.clip_above")
clip_below: Any = Builtin("ferry.clip_below")
kind_by_rule: Any = Builtin("ferry.kind_by_rule")
present: Any = Builtin("ferry.present")


@defines("sum")
def _sum(iterable: Any, /, start: Any = 0) -> Any:
    if isinstance(iterable, np.ndarray) and iterable.ndim > 1:
        return start + iterable.sum(0, iterable.dtype)
    for item in iterable:
        start = start + item
    return start


@defines("math.fsum")
def _fsum(iterable: Any, /) -> float:
    """Neumaier's compensated sum."""
    total = lost = 0.0
    for item in iterable:
        x = float(item)
        after = total + x
        lost += (total - after) + x if abs(total) >= abs(x) else (x - after) + total
        total = after
    return total + lost if math.isfinite(total) else total


@defines("math.prod")
def _prod(iterable: Any, /, *, start: Any = 1) -> Any:
    for item in iterable:
        start = start * item
    return start


@defines("any")
def _any(iterable: Any, /) -> bool:
    for item in iterable:  # noqa: SIM110
        if item:
            return True
    return False


@defines("all")
def _all(iterable: Any, /) -> bool:
    for item in iterable:  # noqa: SIM110
        if not item:
            return False
    return True


@defines("ferry.extreme")
def _extreme(items: Any, is_max: bool, key: Any, has_default: bool, default: Any) -> Any:
    best = best_rank = None
    for item in items:
        rank = item if key is None else key(item)
        if best_rank is None or (rank > best_rank if is_max else rank < best_rank):
            best, best_rank = item, rank
    if has_default:
        return default if best is None else present(best)
    if best is None:
        raise ValueError("min and max need at least one item; test the length first, or give a default")
    return present(best)


def _halves(x: float) -> tuple[float, float]:
    """Dekker's split into two numbers of 26 bits."""
    wide = x * 134217729.0
    high = wide - (wide - x)
    return high, x - high


@defines("ferry.round")
def _round(number: Any, ndigits: int) -> Any:
    if isinstance(number, (int, np.integer)):
        unit = 10 ** max(-ndigits, 0)
        whole = int(number)
        quotient, rest = divmod(whole, unit)
        return (quotient + (2 * rest > unit or (2 * rest == unit and quotient % 2 == 1))) * unit
    if isinstance(number, np.floating):
        return np.round(number, ndigits)
    if ndigits < -308:
        return number * 0.0 if math.isfinite(number) else number
    # A second factor reaches the digits of the smallest numbers.
    scale, further = 10.0 ** min(abs(ndigits), 308), 10.0 ** max(ndigits - 308, 0)
    scaled = number * scale * further if ndigits >= 0 else number / scale
    if not abs(scaled) < 2.0**52:
        return number
    nearest = float(np.rint(scaled))
    if abs(scaled - nearest) == 0.5:
        # Python rounds the exact product, which the rounded one may hide at a tie.
        (a, b), (c, d) = _halves(number if ndigits >= 0 else scaled), _halves(scale)
        excess = (a * c - (scaled if ndigits >= 0 else number)) + a * d + b * c + b * d
        if abs(excess) > 0:
            nearest = scaled + math.copysign(0.5, excess if ndigits >= 0 else -excess)
    return nearest / further / scale if ndigits >= 0 else nearest * scale


@defines("numpy.round", "numpy.around", ".round")
def _numpy_round(a: Any, decimals: int = 0) -> Any:
    scale = 10.0 ** abs(decimals)
    up, down = (scale, 1.0) if decimals >= 0 else (1.0, scale)
    # A 64-bit integer would lose its low bits on the way through a double.
    if not isinstance(a, np.ndarray):
        is_kept = isinstance(a, (int, np.integer)) and decimals >= 0
        return cast_like(a, a) if is_kept else cast_like(np.rint(a * up / down) / up * down, a)
    rounded = np.astype(np.rint(a * up / down) / up * down, a.dtype)
    return np.where(isinstance(a.dtype.type(0), np.integer) and decimals >= 0, a, rounded)


@defines("numpy.deg2rad")
def _deg2rad(x: Any, /) -> Any:
    return np.radians(x)


@defines("numpy.rad2deg")
def _rad2deg(x: Any, /) -> Any:
    return np.degrees(x)


@defines("numpy.sinc")
def _sinc(x: Any) -> Any:
    angle = np.pi * np.where(x == 0, 1e-20, x)
    return np.sin(angle) / angle


@defines("numpy.clip", ".clip")
def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    if low is None:
        return np.copy(a) if high is None else clip_above(a, high)
    return clip_below(a, low) if high is None else clip(a, low, high)


@defines("numpy.heaviside")
def _heaviside(x1: Any, x2: Any, /) -> Any:
    return np.where(x1 == 0, x2, np.where(np.isnan(x1), x1, x1 > 0)) * 1.0


@defines("numpy.float_power")
def _float_power(x1: Any, x2: Any, /) -> Any:
    return np.power(x1 * np.float64(1), x2)


@defines("numpy.ldexp")
def _numpy_ldexp(x1: Any, x2: Any, /) -> Any:
    # Two factors reach the results for which one power of two would overflow.
    return np.astype(
        x1 * np.exp2(np.float64(x2 // 2)) * np.exp2(np.float64(x2 - x2 // 2)), kind_by_rule(x1, "floating")
    )


@defines("math.ldexp")
def _ldexp(x: float, i: int, /) -> float:
    return float(np.ldexp(float(x), i))


@defines("numpy.nan_to_num")
def _nan_to_num(x: Any, *, nan: float = 0.0) -> Any:
    own = x.dtype.type
    if isinstance(own(0), (np.integer, np.bool_)):
        return np.copy(x)
    largest = own(3.4028234663852886e38) if isinstance(own(0), np.float32) else own(1.7976931348623157e308)
    return np.where(np.isnan(x), own(nan), np.where(np.isinf(x), np.sign(x) * largest, x))


@defines("numpy.isclose")
def _isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    # The factor 1.0 turns integers into reals, whose differences and magnitudes do not wrap.
    return np.logical_or(np.logical_and(abs(a - b * 1.0) <= atol + rtol * abs(b * 1.0), np.isfinite(b)), a == b)


@defines("math.isclose", "cmath.isclose")
def _math_isclose(a: Any, b: Any, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    gap = abs(a - b)
    return bool(a == b or (math.isfinite(gap) and gap <= max(rel_tol * max(abs(a), abs(b)), abs_tol)))


@defines("math.dist")
def _dist(p: Any, q: Any, /) -> float:
    length = 0.0
    for a, b in zip(p, q, strict=True):
        length = math.hypot(length, float(a) - float(b))
    return length


@defines("math.factorial")
def _factorial(n: int, /) -> int:
    if n < 0:
        raise ValueError("a negative number has no factorial")
    return math.prod(range(2, n + 1))


@defines("math.comb")
def _comb(n: int, k: int, /) -> int:
    if n < 0 or k < 0:
        raise ValueError("comb takes no negative number")
    ways = int(k <= n)
    for step in range(min(k, n - k)):
        common = math.gcd(ways, step + 1)
        ways = ways // common * ((int(n) - step) // ((step + 1) // common))
    return ways


@defines("math.isqrt")
def _isqrt(n: int, /) -> int:
    if n < 0:
        raise ValueError("a negative number has no integer square root")
    root = min(int(math.sqrt(n)), 3037000499)
    return root - (root * root > n)


@defines("math.modf")
def _modf(x: float, /) -> tuple[float, float]:
    whole = float(np.trunc(x))
    return math.copysign(0.0 if math.isinf(x) else float(x) - whole, x), whole


@defines("numpy.angle")
def _angle(z: Any, deg: bool = False) -> Any:
    return np.arctan2(z.imag, z.real) * (180 / np.pi if deg else 1.0)


@defines("cmath.phase")
def _phase(z: complex, /) -> float:
    return math.atan2(z.imag, z.real)


@defines("cmath.polar")
def _polar(z: complex, /) -> tuple[float, float]:
    return abs(complex(z)), _phase(z)


@defines("cmath.rect")
def _rect(r: float, phi: float, /) -> complex:
    return complex(r * math.cos(phi), r * math.sin(phi))


@defines("cmath.log")
def _log(z: complex, base: complex | None = None, /) -> complex:
    return complex(np.log(complex(z)) if base is None else np.log(complex(z)) / np.log(complex(base)))


@defines("numpy.isscalar")
def _isscalar(element: Any) -> bool:
    return not isinstance(element, (np.ndarray, tuple, list))
