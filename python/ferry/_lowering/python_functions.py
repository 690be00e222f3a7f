"""Python's built-in functions of numbers, `operator`, and Ferry's atomics."""

import ast
import functools
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from ferry._lowering import calls, indexing, nodes, operators
from ferry._lowering.arrays import elementwise, require_writable
from ferry._lowering.code import Code
from ferry._lowering.frames import settled
from ferry._lowering.registry import LOWERINGS, WRITERS, lowers
from ferry._lowering.values import (
    NONE,
    Array,
    Builtin,
    FixedList,
    Known,
    Records,
    Refusal,
    Scalar,
    Selection,
    Sequence,
    Span,
    Value,
    is_none,
    node_of,
)

_PLAIN_TYPES: dict[str, Any] = {
    "plain_bool": bool,
    "plain_int64": int,
    "plain_uint64": int,
    "plain_float64": float,
    "plain_complex128": complex,
}
_NUMPY_TYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64 complex64 complex128"


def _extreme(
    name: str, code: Code, first: Value, /, *others: Value, key: Value = NONE, default: Value | None = None
) -> Value:
    given = (
        [first, *others] if others else first.items if isinstance(first, Sequence) and first.type is not dict else []
    )
    if is_none(key) and given and all(isinstance(each, Scalar) for each in given):
        return Scalar(nodes.call(name, *map(node_of, given))) if len(given) > 1 else given[0]
    items = Sequence(given) if others else first
    has_default = Scalar.of(default is not None)
    return calls.call(
        code, Builtin("ferry.extreme"), [items, Scalar.of(name == "max"), key, has_default, default or NONE], {}
    )


for _name in ("min", "max"):
    LOWERINGS[_name] = functools.partial(_extreme, _name)


def _conversion(name: str, code: Code, *given: Value) -> Value:
    if not given:
        return Scalar.of({"int": 0, "float": 0.0, "complex": 0j}.get(name, 0))
    first = given[0]
    if name == "float" and isinstance(first, Known) and isinstance(first.value, str):
        try:
            return Scalar.of(float(first.value))
        except ValueError:
            raise Refusal(f"{first.value!r} is no number; write one") from None
    whole = first.whole if name == "int" and isinstance(first, Scalar) else None
    return Scalar(nodes.call(name, *map(node_of, given)), whole)


for _name in ("int", "float", "complex"):
    LOWERINGS[_name] = functools.partial(_conversion, _name)


@lowers("bool")
def _bool(code: Code, value: Value, /) -> Value:
    test = operators.truth(code, value)
    return (
        Scalar(nodes.call("bool", test.node), is_bool=True) if test.constant is None else Scalar.of(bool(test.constant))
    )


@lowers("abs", "operator.abs")
def _abs(code: Code, x: Value, /) -> Value:
    return calls.special_method(code, "__abs__", x) or elementwise(code, lambda each: nodes.call("abs", each), [x])


@lowers("round")
def _round(code: Code, number: Value, ndigits: Value = NONE) -> Value:
    if is_none(ndigits):
        return Scalar(nodes.call("round", node_of(number)))
    return calls.call(code, Builtin("ferry.round"), [number, ndigits], {})


@lowers("divmod", "numpy.divmod")
def _divmod(code: Code, x: Value, y: Value, /) -> Value:
    x, y = settled(code, x), settled(code, y)
    return Sequence([operators.binary(code, op, x, y) for op in (ast.FloorDiv, ast.Mod)])


@lowers("print")
def _print(code: Code, *given: Value) -> Value:
    texts = [nodes.literal(str(e.value)) if isinstance(e, Known) and e.found is None else node_of(e) for e in given]
    code.emit(nodes.call("print", *texts))
    return NONE


def _class_of(value: Value) -> type:
    if isinstance(value, Array | Selection | Records):
        return np.ndarray
    if isinstance(value, Known | Sequence):
        return type(value.value) if isinstance(value, Known) else value.type
    return list if isinstance(value, FixedList) else range if isinstance(value, Span) else object


@lowers("isinstance")
def _isinstance(code: Code, value: Value, classes: Value, /) -> Value:
    given = classes.items if isinstance(classes, Sequence) else [classes]
    if not all(isinstance(each, Known) and isinstance(each.value, type) for each in given):
        raise Refusal("isinstance takes a class or a tuple of them here; name them")
    wanted = tuple(each.value for each in given if isinstance(each, Known))
    if not isinstance(value, Scalar):
        return Scalar.of(issubclass(_class_of(value), wanted))
    types = _PLAIN_TYPES | {name: np.dtype(name).type for name in _NUMPY_TYPES.split()}
    names = [name for name, kind in types.items() if issubclass(kind, wanted)]
    if len(names) in (0, len(types)) or numbers.Number in wanted:
        return Scalar.of(bool(names))
    return Scalar(nodes.has_type(value.node, " ".join(names)))


def _operator(op: Any) -> Callable[..., Value]:
    if issubclass(op, ast.unaryop):
        return lambda code, a, /: operators.unary(code, op, a)
    apply = operators.binary if issubclass(op, ast.operator) else operators.compare
    return lambda code, a, b, /: apply(code, op, a, b)


LOWERINGS.update({f"operator.{name}": _operator(op) for op, name in operators.OPERATOR_NAMES.items()})
LOWERINGS["pow"] = LOWERINGS["operator.pow"]


def _atomic(name: str, code: Code, array: Value, index: Value, value: Value, *more: Value) -> Value:
    place = indexing.subscript(code, require_writable(code, array), index)
    if (
        not isinstance(place, Scalar)
        or not isinstance(place.node, ast.Subscript)
        or len(more) != (name == "compare_exchange")
    ):
        raise Refusal(f"atomic_{name} takes an array, an index for each axis, and a value; pass those")
    return Scalar(code.keep(nodes.primitive("atomic", name, place.node, *map(node_of, (value, *more)))))


for _name in ("add", "sub", "min", "max", "and", "or", "xor", "exchange", "compare_exchange"):
    LOWERINGS[f"ferry.atomic_{_name}"] = functools.partial(_atomic, _name)
    WRITERS.add(f"ferry.atomic_{_name}")
