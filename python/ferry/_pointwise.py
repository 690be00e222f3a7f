"""NumPy's element-wise functions that are no ufuncs, and its comparisons of whole arrays."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ferry import _core
from ferry._arguments import Out, delivered
from ferry._array import PLAIN_NUMBERS, Array, ArrayLike, as_array, as_arrays, device_among, elements_of, operand_of
from ferry._dtypes import result_type
from ferry._elementwise import (
    abs,
    copysign,
    floor_divide,
    imag,
    isfinite,
    isinf,
    isnan,
    maximum,
    minimum,
    positive,
    real,
    remainder,
    rint,
    sin,
    trunc,
)
from ferry._ufunc import Binary
from ferry.errors import ArgumentError

__all__ = [
    "allclose", "angle", "around", "array_equal", "array_equiv", "clip", "divmod", "fix", "isclose", "iscomplex",
    "isneginf", "isposinf", "isreal", "modf", "nan_to_num", "round", "select", "sinc", "where",
]  # fmt: skip

_ANGLE = _core.operation("angle")
_complex = Binary("complex", "Joins two parts.", lambda *parts: _core.binary(_core.operation("complex"), *parts))


def where(condition: ArrayLike, x1: Any = None, x2: Any = None, /) -> Any:
    """x1 where the condition holds, and x2 elsewhere. With only the condition, it is `nonzero`."""
    if x1 is None and x2 is None:
        return as_array(condition).nonzero()
    if x1 is None or x2 is None:
        raise ArgumentError("where: it was given one of its two choices; give both, or neither")
    test = condition if isinstance(condition, Array) else as_array(condition, device_among(x1, x2))
    return Array(_core.where(test._elements, operand_of(x1, test), operand_of(x2, test)))


def select(condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0) -> Array:
    """For each element, the choice of the first condition that holds, or else the default."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ArgumentError(f"select: there are {len(condlist)} conditions and {len(choicelist)} choices; pair them")
    home = device_among(*condlist, *choicelist, default)
    choices = [each if type(each) in PLAIN_NUMBERS else as_array(each, home) for each in (*choicelist, default)]
    result: Array = as_array(choices[-1], home).astype(result_type(*choices))
    for k in reversed(range(len(condlist))):
        result = where(as_array(condlist[k], home), choices[k], result)
    return result


def clip(
    a: ArrayLike, min: Any = None, max: Any = None, out: Out = None, *, a_min: Any = None, a_max: Any = None
) -> Array:
    """The elements, raised to the lower bound and then lowered to the upper one. None is no bound."""
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    x = as_array(a, device_among(low, high, out))
    if x.dtype.kind in "iu":
        # A plain bound beyond the dtype's range clips nothing.
        limits = np.iinfo(x.dtype)
        low = None if type(low) is int and low < limits.min else low
        high = None if type(high) is int and high > limits.max else high
    low, high = (
        each if each is None or type(each) in PLAIN_NUMBERS else as_array(each, x.device) for each in (low, high)
    )
    x = Array(x.astype(result_type(x, *(each for each in (low, high) if each is not None)))._elements, True)
    x = x if low is None else maximum(x, low)
    return delivered("clip", x if high is None else minimum(x, high), out)


def round(a: ArrayLike, decimals: int = 0, out: Out = None) -> Array:
    """To that many decimals, which may be negative. Halves go to the even neighbour."""
    x, scale = as_array(a), 10.0 ** math.fabs(decimals) if math.fabs(decimals) <= 308 else math.inf
    if x.dtype.kind == "c" and decimals:
        result = _complex(round(real(x), decimals), round(imag(x), decimals))
    elif decimals < 0:
        result = (rint(x / scale) * scale).astype(x.dtype)
    elif x.dtype.kind in "biu":
        result = positive(x)
    else:
        result = rint(x * scale) / scale if decimals else rint(x)
    return delivered("round", result, out)


around = round


def fix(x: ArrayLike, out: Out = None) -> Array:
    """The nearest whole number toward zero."""
    return trunc(x, out)


def divmod(x1: ArrayLike, x2: ArrayLike, /) -> tuple[Array, Array]:
    """x1 // x2 and x1 % x2."""
    return floor_divide(x1, x2), remainder(x1, x2)


def modf(x: ArrayLike, /) -> tuple[Array, Array]:
    """The fractional and the whole parts, both with the sign of x."""
    given = as_array(x) * 1.0
    whole = trunc(given)
    return copysign(where(isinf(given), 0, given - whole), given), whole


def angle(z: ArrayLike, deg: bool = False) -> Array:
    """The argument of complex numbers, from -pi to pi or in degrees."""
    radians = Array(_core.unary(_ANGLE, elements_of(z)), True)
    return radians * (180 / math.pi) if deg else radians


def sinc(x: ArrayLike) -> Array:
    """sin(pi x) / (pi x), which is 1 at zero."""
    turned = as_array(x) * math.pi
    return positive(where(turned == 0, 1, sin(turned) / turned))


def nan_to_num(x: ArrayLike, copy: bool = True, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Array:
    """Replaces NaNs, and infinities by the largest finite numbers unless others are named. Without `copy`, in place."""
    given = as_array(x)
    result = positive(given)
    if given.dtype.kind == "c":
        result = _complex(*(nan_to_num(part(given), True, nan, posinf, neginf) for part in (real, imag)))
    elif given.dtype.kind == "f":
        limits = np.finfo(given.dtype)
        result = where(given == math.inf, limits.max if posinf is None else posinf, where(isnan(given), nan, given))
        result = positive(where(given == -math.inf, limits.min if neginf is None else neginf, result)).astype(
            given.dtype
        )
    return delivered("nan_to_num", result, None if copy or given._is_scalar else x)


def _infinite(name: str, x: ArrayLike, value: float, out: Out) -> Array:
    given = as_array(x)
    if given.dtype.kind == "c":
        raise ArgumentError(f"{name}: {given.dtype} has no sign; use the real part")
    return delivered(name, given == value, out)


def isposinf(x: ArrayLike, out: Out = None) -> Array:
    """Whether each element is positive infinity."""
    return _infinite("isposinf", x, math.inf, out)


def isneginf(x: ArrayLike, out: Out = None) -> Array:
    """Whether each element is negative infinity."""
    return _infinite("isneginf", x, -math.inf, out)


def isreal(x: ArrayLike) -> Array:
    """Whether each element's imaginary part is zero."""
    return imag(x) == 0


def iscomplex(x: ArrayLike) -> Array:
    """Whether each element's imaginary part is not zero."""
    return imag(x) != 0


def isclose(a: ArrayLike, b: ArrayLike, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Array:
    """Whether abs(a - b) <= atol + rtol * abs(b), for each element. Equal infinities are close."""
    x, y = as_arrays(a, b)
    if type(a) in PLAIN_NUMBERS:
        x = x.astype(result_type(y, a, 1.0))
    y = y.astype(result_type(x, b, 1.0) if type(b) in PLAIN_NUMBERS else result_type(y, 1.0))
    close: Array = ((abs(x - y) <= abs(y) * rtol + atol) & isfinite(y)) | (x == y)
    return close | (isnan(x) & isnan(y)) if equal_nan else close


def allclose(a: ArrayLike, b: ArrayLike, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds for every element."""
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether the two have the same shape and the same elements."""
    x, y = as_arrays(a1, a2)
    return x.shape == y.shape and bool(((x == y) | (isnan(x) & isnan(y)) if equal_nan else x == y).all())


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    """Whether the two broadcast to the same elements."""
    x, y = as_arrays(a1, a2)
    fits = all(1 in pair or pair[0] == pair[1] for pair in zip(x.shape[::-1], y.shape[::-1], strict=False))
    return fits and bool((x == y).all())
