"""Small lowerings of NumPy, `cmath` and `math`, and those that the definitions in `*_library.py` are built from."""

import ast
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ferry._lowering import calls, indexing, nodes, operators
from ferry._lowering.arrays import CALL_COST, as_array, as_element, converted, elementwise, unwrapped
from ferry._lowering.code import Code
from ferry._lowering.frames import settled
from ferry._lowering.registry import LOWERINGS, kind_of, lowers
from ferry._lowering.values import (
    Array,
    Index,
    Kind,
    Known,
    Lazy,
    Refusal,
    Scalar,
    Sequence,
    Value,
    View,
    node_of,
    scattered,
)


def _of_complex(name: str, code: Code, z: Value, /) -> Value:
    test = nodes.call(f"math.{name}", nodes.call("complex", node_of(z)))
    return Scalar(test)


for _name in "acos acosh asin asinh atan atanh cos cosh exp log10 sin sinh sqrt tan tanh isnan isinf isfinite".split():  # noqa: SIM905
    LOWERINGS[f"cmath.{_name}"] = functools.partial(_of_complex, _name)


def _part(name: str, code: Code, val: Value) -> Value:
    if name == "real" and isinstance(val, View) and val.dtype is not None and val.dtype.kind != "c":
        return val
    made = elementwise(code, lambda each: nodes.call(f"numpy.{name}", each), [val])
    if isinstance(made, Lazy) and isinstance(val, View):
        made.why_read_only = f"the {name} part of an array cannot be written in compiled code; store whole numbers"
    return made


for _name in ("real", "imag"):
    LOWERINGS[f"numpy.{_name}"] = LOWERINGS[f".{_name}"] = functools.partial(_part, _name)
for _name in ("conj", "conjugate"):
    LOWERINGS[f".{_name}"] = lambda code, a: elementwise(code, lambda each: nodes.call("math.conjugate", each), [a])
LOWERINGS[".T"] = lambda code, a: LOWERINGS["numpy.transpose"](code, a)


@lowers("numpy.where")
def _where(code: Code, condition: Value, x: Value | None = None, y: Value | None = None, /) -> Value:
    if x is None or y is None:
        return _nonzero(code, condition)
    return operators.ufunc("numpy.where", 3, code, condition, x, y)


for _name, _inputs in {"clip": 3, "clip_above": 2, "clip_below": 2}.items():
    LOWERINGS[f"ferry.{_name}"] = functools.partial(operators.ufunc, f"numpy.{_name}", _inputs)


@lowers("numpy.nonzero", ".nonzero")
def _nonzero(code: Code, a: Value) -> Value:
    return Sequence(indexing.positions_in(code, converted(as_array(code, a), Kind.named(bool))))


def _describe_type(function: Callable[[Any], Any], code: Code, dtype: Value, /) -> Value:
    known = (dtype.kind if isinstance(dtype, Array) else kind_of(dtype, Kind.named(float))).dtype
    if known is None:
        raise Refusal("the dtype of a computed array is not known here; use an argument's")
    try:
        return Known(function(known))
    except ValueError:
        raise Refusal(f"np.{function.__name__} does not describe {known}; use the other of finfo and iinfo") from None


for _function in (np.finfo, np.iinfo, np.dtype):
    LOWERINGS[f"numpy.{_function.__name__}"] = functools.partial(_describe_type, _function)


@lowers("math.hypot")
def _hypot(code: Code, *coordinates: Value) -> Value:
    given = [node_of(each) for each in coordinates] + [nodes.literal(0.0)] * (2 - len(coordinates))
    return Scalar(functools.reduce(lambda a, b: nodes.call("math.hypot", a, b), given))


@lowers("ferry.present")
def _present(code: Code, value: Value) -> Value:
    """As for any built-in function, its caller has made sure that it is not None."""
    return value


@lowers("ferry.as_element")
def _as_element(code: Code, x: Value, dtype: Value) -> Value:
    return as_element(x, kind_of(dtype, Kind.named(float)))


@lowers("ferry.cast_like")
def _cast_like(code: Code, x: Value, model: Value) -> Value:
    """Unlike a dtype, the number `model` may have a type that depends on the path taken."""
    return Scalar(nodes.primitive("cast", node_of(x), node_of(model)))


@lowers("ferry.as_plain")
def _as_plain(code: Code, x: Value) -> Value:
    return Scalar(nodes.primitive("as_plain", node_of(x)))


@lowers("ferry.squared_size")
def _squared_size(code: Code, x: Value) -> Value:
    return elementwise(code, lambda each: nodes.primitive("squared_size", each), [x])


@lowers("ferry.refuse")
def _refuse(code: Code, message: Value) -> Value:
    raise Refusal(getattr(message, "value", ""))


@lowers("ferry.for_each_element")
def _for_each_element(code: Code, function: Value, dtype: Value, x: Value, *shared: Value) -> Value:
    """`function(element, *shared)`, which only reads."""
    array, kind = as_array(code, x), kind_of(dtype, Kind.named(float))
    given = [settled(code, each) for each in shared]

    def element(index: Index) -> ast.expr:
        return kind.cast(node_of(calls.call(code, function, [Scalar(array.element(index)), *given], {})))

    tables = [each for each in given if isinstance(each, Array)]
    return unwrapped(Lazy(array.shape, kind, element, array.reads() + scattered(*tables), array.cost + 4 * CALL_COST))
