"""The ufuncs. In a loop's body they work on single numbers."""

import functools
import math
from typing import Any

import numpy as np

from ferry import _core
from ferry._arguments import Out
from ferry._array import Array, ArrayLike, combiner
from ferry._dtypes import code_of
from ferry._folds import Fold
from ferry._ufunc import Binary, Unary
from ferry.errors import ArgumentError

__all__ = [
    "abs", "absolute", "acos", "acosh", "add", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh",
    "asin", "asinh", "atan", "atan2", "atanh", "bitwise_and", "bitwise_invert", "bitwise_left_shift", "bitwise_not",
    "bitwise_or", "bitwise_right_shift", "bitwise_xor", "cbrt", "ceil", "conj", "conjugate", "copysign", "cos", "cosh",
    "deg2rad", "degrees", "divide", "equal", "erf", "erfc", "exp", "exp2", "expm1", "fabs", "float_power", "floor",
    "floor_divide", "fmax", "fmin", "fmod", "greater", "greater_equal", "heaviside", "hypot", "imag", "invert",
    "isfinite", "isinf", "isnan", "left_shift", "less", "less_equal", "log", "log1p", "log2", "log10", "logaddexp",
    "logaddexp2", "logical_and", "logical_not", "logical_or", "logical_xor", "maximum", "minimum", "mod", "multiply",
    "negative", "nextafter", "not_equal", "positive", "pow", "power", "rad2deg", "radians", "real", "reciprocal",
    "remainder", "right_shift", "rint", "sign", "signbit", "sin", "sinh", "sqrt", "square", "subtract", "tan", "tanh",
    "true_divide", "trunc",
]  # fmt: skip


def _unary(name: str, doc: str, in_core: str | None = None) -> Unary:
    return Unary(name, doc, functools.partial(_core.unary, _core.operation(in_core or name)))


class _Part(Unary):
    def __init__(self, name: str, doc: str) -> None:
        super().__init__(name, doc, functools.partial(_core.unary, _core.operation(name)))

    def __call__(self, x: ArrayLike, /, out: Out = None, **options: Any) -> Array:
        is_view = isinstance(x, Array) and out is None and not options
        return getattr(x, self.__name__) if is_view else super().__call__(x, out, **options)


def _binary(name: str, doc: str, in_core: str | None = None, fold: Fold | None = None, identity: Any = None) -> Binary:
    return Binary(name, doc, combiner(in_core or name), fold, identity)


abs = _unary("abs", "The magnitude.")
acos = _unary("acos", "The inverse cosine.")
acosh = _unary("acosh", "The inverse hyperbolic cosine.")
asin = _unary("asin", "The inverse sine.")
asinh = _unary("asinh", "The inverse hyperbolic sine.")
atan = _unary("atan", "The inverse tangent.")
atanh = _unary("atanh", "The inverse hyperbolic tangent.")
bitwise_invert = _unary("bitwise_invert", "Each bit flipped.", "bit_not")
cbrt = _unary("cbrt", "The real cube root.")
ceil = _unary("ceil", "The least whole number that is not below x.")
conj = _unary("conj", "The complex conjugate.")
cos = _unary("cos", "The cosine, of radians.")
cosh = _unary("cosh", "The hyperbolic cosine.")
erf = _unary("erf", "The error function.")
erfc = _unary("erfc", "1 - erf(x), accurate also for large x.")
exp = _unary("exp", "e to the power x.")
exp2 = _unary("exp2", "2 to the power x.")
expm1 = _unary("expm1", "exp(x) - 1, accurate also near zero.")
floor = _unary("floor", "The greatest whole number that is not above x.")
imag = _Part("imag", "A view of the imaginary parts.")
isfinite = _unary("isfinite", "Whether x is neither infinite nor NaN.")
isinf = _unary("isinf", "Whether x is infinite.")
isnan = _unary("isnan", "Whether x is NaN.")
log = _unary("log", "The natural logarithm.")
log1p = _unary("log1p", "log(1 + x), accurate also near zero.")
log2 = _unary("log2", "The logarithm to the base 2.")
log10 = _unary("log10", "The logarithm to the base 10.")
logical_not = _unary("logical_not", "Whether x is zero.")
negative = _unary("negative", "-x.")
real = _Part("real", "A view of the real parts.")
sign = _unary("sign", "x / abs(x), or zero for zero.")
signbit = _unary("signbit", "Whether the sign bit is set, as it is for -0.0.")
sin = _unary("sin", "The sine, of radians.")
sinh = _unary("sinh", "The hyperbolic sine.")
sqrt = _unary("sqrt", "The square root.")
square = _unary("square", "x * x.")
tan = _unary("tan", "The tangent, of radians.")
tanh = _unary("tanh", "The hyperbolic tangent.")
trunc = _unary("trunc", "The nearest whole number toward zero.")

add = _binary("add", "x1 + x2.", fold=Fold.SUM, identity=0)
atan2 = _binary("atan2", "The angle of the point (x2, x1), from -pi to pi.")
bitwise_and = _binary("bitwise_and", "x1 & x2.", "bit_and", identity=-1)
bitwise_left_shift = _binary("bitwise_left_shift", "x1 << x2.", "shift_left")
bitwise_or = _binary("bitwise_or", "x1 | x2.", "bit_or", identity=0)
bitwise_right_shift = _binary("bitwise_right_shift", "x1 >> x2.", "shift_right")
bitwise_xor = _binary("bitwise_xor", "x1 ^ x2.", "bit_xor", identity=0)
copysign = _binary("copysign", "The magnitude of x1 with the sign of x2.")
divide = _binary("divide", "x1 / x2.")
equal = _binary("equal", "x1 == x2.")
floor_divide = _binary("floor_divide", "x1 // x2.")
fmax = _binary("fmax", "The larger of the two. A NaN loses to a number.", fold=Fold.FMAX)
fmin = _binary("fmin", "The smaller of the two. A NaN loses to a number.", fold=Fold.FMIN)
fmod = _binary("fmod", "The remainder that has the sign of x1.")
greater = _binary("greater", "x1 > x2.")
greater_equal = _binary("greater_equal", "x1 >= x2.")
hypot = _binary("hypot", "sqrt(x1**2 + x2**2), with no overflow on the way.", identity=0)
less = _binary("less", "x1 < x2.")
less_equal = _binary("less_equal", "x1 <= x2.")
logaddexp = _binary("logaddexp", "log(exp(x1) + exp(x2)), with no overflow on the way.", identity=-math.inf)
logical_and = _binary("logical_and", "Whether neither is zero.", fold=Fold.ALL, identity=True)
logical_or = _binary("logical_or", "Whether either is not zero.", fold=Fold.ANY, identity=False)
logical_xor = _binary("logical_xor", "Whether exactly one is not zero.", identity=False)
maximum = _binary("maximum", "The larger of the two, or NaN if either is.", fold=Fold.MAX)
minimum = _binary("minimum", "The smaller of the two, or NaN if either is.", fold=Fold.MIN)
multiply = _binary("multiply", "x1 * x2.", fold=Fold.PRODUCT, identity=1)
nextafter = _binary("nextafter", "The number that follows x1 in the direction of x2.")
not_equal = _binary("not_equal", "x1 != x2.")
pow = _binary("pow", "x1 ** x2.")
remainder = _binary("remainder", "x1 % x2, which has the sign of x2.", "mod")
subtract = _binary("subtract", "x1 - x2.")


def _inexact(x: _core.Array) -> Array:
    given = Array(x)
    return given if given.dtype.kind in "fc" else given.astype(float)


def _real(name: str, x: _core.Array) -> Array:
    if Array(x).dtype.kind == "c":
        raise ArgumentError(f"{name}: it does not take {Array(x).dtype}; use the real part, or abs")
    return _inexact(x)


def _wrapped(x: "_core.Operand") -> Any:
    return Array(x) if isinstance(x, _core.Array) else x


def _float_power(x1: "_core.Operand", x2: "_core.Operand") -> _core.Array:
    wide = (
        each.cast(code_of(np.promote_types(Array(each).dtype, float))) if isinstance(each, _core.Array) else each * 1.0
        for each in (x1, x2)
    )
    return pow._compute(*wide)


def _heaviside(x1: "_core.Operand", x2: "_core.Operand") -> _core.Array:
    x = _real("heaviside", add._compute(x1, x2))
    step = maximum(sign(_wrapped(x1)), 0).astype(x.dtype)
    return _core.where(equal._compute(x1, 0), x2, step._elements).cast(x._elements.type)


def _logaddexp2(x1: "_core.Operand", x2: "_core.Operand") -> _core.Array:
    larger, smaller = _inexact(maximum._compute(x1, x2)), _inexact(minimum._compute(x1, x2))
    # The difference of equal infinities is NaN.
    gap = Array(_core.where((larger == smaller)._elements, 0.0, (smaller - larger)._elements))
    return (larger + log1p(exp2(gap)) / math.log(2))._elements


_QUOTIENT, _RINT = _core.operation("quotient"), _core.operation("rint")

deg2rad = Unary("deg2rad", "Degrees as radians.", lambda x: (_real("deg2rad", x) * (math.pi / 180))._elements)
fabs = Unary("fabs", "The magnitude, as a real.", lambda x: abs(_real("fabs", x))._elements)
positive = Unary("positive", "+x, which is a copy.", _core.Array.copy)
rad2deg = Unary("rad2deg", "Radians as degrees.", lambda x: (_real("rad2deg", x) * (180 / math.pi))._elements)
reciprocal = Unary("reciprocal", "1 / x, in the type of x.", functools.partial(_core.binary, _QUOTIENT, 1))
rint = Unary(
    "rint", "The nearest whole number. Halves go to the even one.", lambda x: _core.unary(_RINT, _inexact(x)._elements)
)
float_power = Binary("float_power", "x1 ** x2, in at least float64.", _float_power)
heaviside = Binary("heaviside", "0 where x1 is negative, 1 where it is positive, and x2 where it is zero.", _heaviside)
logaddexp2 = Binary("logaddexp2", "log2(2**x1 + 2**x2), with no overflow on the way.", _logaddexp2, identity=-math.inf)

# NumPy's other names for the same functions.
absolute, conjugate, degrees, radians = abs, conj, rad2deg, deg2rad
arccos, arccosh, arcsin, arcsinh, arctan, arctan2, arctanh = acos, acosh, asin, asinh, atan, atan2, atanh
bitwise_not, invert, left_shift, right_shift = bitwise_invert, bitwise_invert, bitwise_left_shift, bitwise_right_shift
mod, power, true_divide = remainder, pow, divide
