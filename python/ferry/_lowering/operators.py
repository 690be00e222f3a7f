"""Python's operators, and the functions that apply to each element."""

import ast
import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ferry._lowering import calls, nodes
from ferry._lowering.arrays import BOOL, CALL_COST, as_array, assign, elementwise
from ferry._lowering.code import Code
from ferry._lowering.frames import settled
from ferry._lowering.products import matmul
from ferry._lowering.registry import LOWERINGS, integer_of
from ferry._lowering.values import (
    Array,
    Column,
    FixedList,
    Kind,
    Known,
    Maybe,
    OneOf,
    Records,
    Refusal,
    Scalar,
    Selection,
    Sequence,
    Span,
    Value,
    View,
    is_none,
    node_of,
)

LONGEST_LIST = 4096
_ON_WHOLES: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
}
_RELATIONS: dict[type[ast.cmpop], Callable[[Any, Any], Any]] = {
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le},
    **{ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Is: operator.is_, ast.IsNot: operator.is_not},
}
OPERATOR_NAMES: dict[type[Any], str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
    **{ast.Pow: "pow", ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor", ast.LShift: "lshift"},
    **{ast.RShift: "rshift", ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"},
    **{ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert", ast.Not: "not_", ast.MatMult: "matmul"},
}
_BITWISE = (ast.BitAnd, ast.BitOr, ast.BitXor)
_CONNECTIVES = dict(zip(("logical_and", "logical_or", "logical_xor"), _BITWISE, strict=True))
_TESTS = "equal not_equal less less_equal greater greater_equal isnan isinf isfinite signbit bool"
_CHEAP = (
    "add subtract multiply negative positive absolute minimum maximum where real imag conjugate square sign "
    "clip clip_below clip_above"
)


def is_array(value: Value) -> bool:
    return isinstance(value, Array | Selection | Column)


def _is_bool(value: Value) -> bool:
    if isinstance(value, Scalar):
        return value.is_bool
    array = value.array if isinstance(value, Selection) else value
    return isinstance(array, Array) and array.kind.is_bool


def truth(code: Code, value: Value) -> Scalar:
    if isinstance(value, Scalar):
        return value
    if isinstance(value, Sequence) and (own := calls.special_method(code, "__bool__", value)) is not None:
        return truth(code, own)
    if isinstance(value, View) and not value.shape:
        return Scalar(value.element([]))
    if isinstance(value, OneOf):
        return _for_each_option(code, value, lambda each: truth(code, each))
    if isinstance(value, Maybe):
        return Scalar(nodes.both(nodes.name(value.flag), truth(code, value.value).node))
    if is_array(value) or isinstance(value, Records):
        raise Refusal("an array is neither true nor false; test an element or its size, or use .any() or .all()")
    if isinstance(value, Known):
        if value.found is not None:
            code.outside.expect(value.found, "bool({0}) is {1}", bool(value.value))
        return Scalar.of(bool(value.value))
    if isinstance(value, Span):
        raise Refusal("a range is neither true nor false here; test its len()")
    return Scalar.of(bool(value.items) if isinstance(value, Sequence) else True)


def _for_each_option(code: Code, value: OneOf, test: Callable[[Known], Scalar]) -> Scalar:
    def is_chosen(option: Known) -> Scalar:
        return Scalar(nodes.compare(nodes.name(value.variable), ast.Eq, nodes.literal(code.number_of(option))))

    return _joined([_joined([is_chosen(each), test(each)], True) for each in value.options], False)


def _repeated(code: Code, items: Sequence, times: Value) -> Value:
    count = max(integer_of(code, times, "the length of a list"), 0)
    if count * len(items.items) > LONGEST_LIST:
        raise Refusal(f"this has over {LONGEST_LIST} elements; use np.zeros or np.full")
    first = items.items[0] if items.items else None
    if items.type is list and count > 1 and isinstance(first, Sequence) and first.type is list:
        # All rows are one list, which the translator must know.
        lengths = (count * len(items.items), len(first.items))
        return FixedList(nodes.binary(node_of(items), ast.Mult, nodes.literal(count)), lengths)
    return items.with_items([settled(code, each) for each in items.items] * count)


def _starts_negative(node: ast.expr) -> bool:
    return (
        _starts_negative(node.left) if isinstance(node, ast.BinOp) else isinstance(getattr(node, "op", None), ast.USub)
    )


def _root(x: ast.expr) -> ast.expr:
    """As `x ** 0.5`, which makes a double of any integer."""
    return nodes.call("numpy.sqrt", Kind.of(nodes.binary(x, ast.Mult, nodes.literal(1.0))).cast(x))


def binary(code: Code, op: type[ast.operator], a: Value, b: Value) -> Value:
    name = OPERATOR_NAMES[op].rstrip("_")
    if own := calls.special_method(code, f"__{name}__", a, b) or calls.special_method(code, f"__r{name}__", b, a):
        return own
    if op is ast.MatMult:
        return matmul(code, a, b)
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        if op is ast.Pow and b.constant is None and _starts_negative(b.node):
            # `2 ** -k` is a float. Other powers stay integers, which may be masks or sizes.
            base, exponent = code.keep(a.node), code.keep(b.node)
            as_real = nodes.binary(nodes.binary(base, ast.Mult, nodes.literal(1.0)), op, exponent)
            return Scalar(
                ast.IfExp(nodes.compare(exponent, ast.Lt, nodes.literal(0)), as_real, nodes.binary(base, op, exponent))
            )
        if op is ast.Div:
            return Scalar(nodes.quotient(a.node, b.node))
        is_bool = op in _BITWISE and a.is_bool and b.is_bool
        return Scalar(nodes.binary(a.node, op, b.node), _whole_result(op, a, b), is_bool)
    if not is_array(a) and not is_array(b):
        if op is ast.Add and isinstance(a, Sequence) and isinstance(b, Sequence) and dict not in (a.type, b.type):
            return Sequence(a.items + b.items, list if a.type is list else tuple)
        items, times = (a, b) if isinstance(a, Sequence) else (b, a)
        if op is ast.Mult and isinstance(items, Sequence) and not items.fields:
            return _repeated(code, items, times)
        raise Refusal(f"this operator does not take {a.described} and {b.described}; use numbers or arrays")
    if op is ast.Pow and isinstance(b, Scalar) and b.constant == 0.5:
        return elementwise(code, _root, [a], cost=4)
    if op is ast.Pow and isinstance(b, Scalar) and type(b.constant) is int and b.constant == 2:
        # NumPy does the same, which gives a mask another dtype than its other powers have.
        return elementwise(code, lambda x: nodes.call("numpy.square", x), [a])
    if op is ast.Sub and _is_bool(a) and _is_bool(b):
        raise Refusal("masks cannot be subtracted; use `^`, or `a & ~b`")
    is_logical = op in (*_BITWISE, ast.Add, ast.Mult) and _is_bool(a) and _is_bool(b)
    cost = CALL_COST if op is ast.Pow and getattr(b, "constant", None) not in (2, 3, 4) else 1
    return elementwise(code, lambda x, y: _on_elements(op, x, y), [a, b], BOOL if is_logical else None, cost)


def _on_elements(op: type[ast.operator], x: ast.expr, y: ast.expr) -> ast.expr:
    if op is not ast.Div:
        return nodes.binary(x, op, y)
    # Arrays of integers that are divided by zero give infinities, as floats do.
    return nodes.primitive("true_divide", x, y)


def _whole_result(op: type[ast.operator], a: Scalar, b: Scalar) -> Any:
    if a.whole is None or b.whole is None:
        return None
    made = _ON_WHOLES[op](a.whole, b.whole) if op in _ON_WHOLES else None
    x, y = a.whole.constant, b.whole.constant
    if op in (ast.FloorDiv, ast.Mod) and x is not None and y:
        made = Scalar.of(x // y if op is ast.FloorDiv else x % y).whole
    return made if made is not None and made.is_simple else None


def unary(code: Code, op: type[ast.unaryop], a: Value) -> Value:
    if op is ast.Not:
        test = truth(code, a)
        return (
            Scalar(nodes.negation(test.node), is_bool=True) if test.constant is None else Scalar.of(not test.constant)
        )
    if own := calls.special_method(code, f"__{OPERATOR_NAMES[op]}__", a):
        return own
    if isinstance(a, Scalar):
        if op is ast.USub and type(a.constant) is float:
            return Scalar.of(-a.constant)
        return Scalar(ast.UnaryOp(op(), a.node), -a.whole if op is ast.USub and a.whole is not None else None)
    if not is_array(a):
        raise Refusal(f"this operator does not take {a.described}; give it a number or an array")
    if op is ast.USub and _is_bool(a):
        raise Refusal("a mask has no negative; use `~`")
    return elementwise(code, lambda x: ast.UnaryOp(op(), x), [a], BOOL if _is_bool(a) else None)


def _joined(tests: list[Scalar], is_and: bool) -> Scalar:
    if any(each.constant is not None and bool(each.constant) != is_and for each in tests):
        return Scalar.of(not is_and)
    left = [each.node for each in tests if each.constant is None]
    return Scalar((nodes.both if is_and else nodes.either)(*left), is_bool=True) if left else Scalar.of(is_and)


def _test(code: Code, op: type[ast.cmpop], a: Value, b: Value) -> Scalar:
    return truth(code, compare(code, op, a, b))


def _steady(code: Code, value: Value) -> Value:
    return value.at(code.keep(value.node)) if isinstance(value, Scalar) else value


def _compare_sequences(code: Code, op: type[ast.cmpop], a: Sequence, b: Sequence) -> Scalar:
    """The first pair that differs decides."""
    kinds = [tuple if issubclass(each.type, tuple) else each.type for each in (a, b)]
    if kinds[0] is not kinds[1] or (a.type is dict and set(a.fields) != set(b.fields)):
        if op not in (ast.Eq, ast.NotEq):
            raise Refusal(f"{a.described} and {b.described} have no order; compare two of one kind")
        return Scalar.of(op is ast.NotEq)
    if a.type is dict:
        b = a.with_items([b.items[b.fields.index(key)] for key in a.fields])
    pairs = [(_steady(code, x), _steady(code, y)) for x, y in zip(a.items, b.items, strict=False)]
    made = Scalar.of(_RELATIONS[op](len(a.items), len(b.items)))
    if op in (ast.Eq, ast.NotEq):
        return _joined([made, *(_test(code, op, x, y) for x, y in pairs)], op is ast.Eq)
    for x, y in reversed(pairs):
        made = Scalar(ast.IfExp(_test(code, ast.Eq, x, y).node, made.node, _test(code, op, x, y).node))
    return made


def _contains(code: Code, item: Value, whole: Value) -> Scalar:
    if isinstance(whole, Known) and isinstance(item, Known) and isinstance(whole.value, str | dict):
        if whole.found is not None:
            code.outside.expect(whole.found, "({1} in {0}) is {2}", item.value, item.value in whole.value)
        return Scalar.of(item.value in whole.value)
    if isinstance(whole, FixedList):
        return Scalar(nodes.compare(node_of(item), ast.In, whole.node))
    if isinstance(whole, Array | Span) and isinstance(item, Scalar):
        found = LOWERINGS["numpy.any"](code, compare(code, ast.Eq, as_array(code, whole), item))
        return Scalar(nodes.call("bool", node_of(found)), is_bool=True)
    if not isinstance(whole, Sequence):
        raise Refusal(f"`in` cannot search {whole.described} here; use a tuple, a list or an array")
    item = _steady(code, item)
    among = [Known(key) for key in whole.fields] if whole.type is dict else whole.items
    return _joined([_test(code, ast.Eq, item, each) for each in among], False)


def _static(value: Value) -> Any:
    if isinstance(value, Kind):
        if value.dtype is None:
            raise Refusal("the dtype of a computed array cannot be tested here; test an argument's")
        return value.dtype
    if isinstance(value, Known) and value.found is not None and not isinstance(value.value, type):
        raise Refusal(f"{value.described} cannot be compared here; compare it before the call, and pass the answer")
    return value.value if isinstance(value, Known) else value


def _own_comparison(code: Code, op: type[ast.cmpop], a: Value, b: Value) -> Value | None:
    if op not in OPERATOR_NAMES:
        return None
    name = OPERATOR_NAMES[op]
    mirrored = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}.get(name, name)
    own = calls.special_method(code, f"__{name}__", a, b)
    # Two tuples can always be compared, so Python never asks the right one.
    if own is None and not all(isinstance(each, Sequence) and issubclass(each.type, tuple) for each in (a, b)):
        own = calls.special_method(code, f"__{mirrored}__", b, a)
    if own is None and op is ast.NotEq and (equal := _own_comparison(code, ast.Eq, a, b)):
        return unary(code, ast.Not, equal)
    return own


def compare(code: Code, op: type[ast.cmpop], a: Value, b: Value) -> Value:
    if op in (ast.In, ast.NotIn):
        found = _contains(code, a, b)
        return found if op is ast.In else unary(code, ast.Not, found)
    if own := _own_comparison(code, op, a, b):
        return own
    is_equality, is_negated = op in (ast.Eq, ast.NotEq, ast.Is, ast.IsNot), op in (ast.NotEq, ast.IsNot)
    if is_equality and (is_none(a) or is_none(b)):
        other = b if is_none(a) else a
        if is_array(other) and op in (ast.Eq, ast.NotEq):
            raise Refusal("this compares each element with None; use `is None`")
        if isinstance(other, Maybe):
            return Scalar(nodes.name(other.flag) if is_negated else nodes.negation(nodes.name(other.flag)))
        return Scalar.of(is_none(other) != is_negated)
    if isinstance(a, OneOf):
        return _for_each_option(code, a, lambda each: _test(code, op, each, b))
    if isinstance(b, OneOf):
        return _for_each_option(code, b, lambda each: _test(code, op, a, each))
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        if {type(a.constant), type(b.constant)} <= {bool, int, float} and op not in (ast.Is, ast.IsNot):
            return Scalar.of(_RELATIONS[op](a.constant, b.constant))
        return Scalar(nodes.compare(a.node, op, b.node), is_bool=True)
    if op not in (ast.Is, ast.IsNot):
        if is_array(a) or is_array(b):
            return elementwise(code, lambda x, y: nodes.compare(x, op, y), [a, b], BOOL)
        if isinstance(a, Sequence) and isinstance(b, Sequence):
            return _compare_sequences(code, op, a, b)
    if isinstance(a, Known | Kind) and isinstance(b, Known | Kind):
        return Scalar.of(bool(_RELATIONS[op](_static(a), _static(b))))
    if (
        is_equality
        and {type(a), type(b)} == {Known, Scalar}
        and isinstance(_static(a if isinstance(a, Known) else b), str)
    ):
        return Scalar.of(is_negated)
    raise Refusal(f"{a.described} cannot be compared with {b.described} here; compare numbers")


def _connected(op: type[ast.operator], a: ast.expr, b: ast.expr) -> ast.expr:
    """With no branch, which data would make hard to predict."""
    return nodes.binary(BOOL.cast(a), op, BOOL.cast(b))


def _may_be_whole(value: Value) -> bool:
    if isinstance(value, Scalar):
        return not isinstance(value.constant, float)
    dtype = value.kind.dtype if isinstance(value, Array) else None
    return dtype is None or dtype.kind in "biu"


def _also_for_integers(short: str, *given: ast.expr) -> ast.expr:
    """The translator has these for reals only."""
    x, y = given[0], given[-1]
    both = nodes.call("numpy.add", x, y)
    # Bools are divided in the type in which they are squared.
    kind = Kind.of(nodes.call("numpy.square", both) if short in ("fmod", "reciprocal") else both)
    if short == "fmod":
        rest, zero = nodes.binary(x, ast.Mod, y), nodes.literal(0)
        differ = nodes.compare(nodes.compare(x, ast.Lt, zero), ast.NotEq, nodes.compare(y, ast.Lt, zero))
        exact: ast.expr = ast.IfExp(nodes.both(rest, differ), nodes.binary(rest, ast.Sub, y), rest)
    else:
        exact = nodes.call({"fmax": "numpy.maximum", "fmin": "numpy.minimum"}.get(short, f"numpy.{short}"), *given)
    is_whole = nodes.has_type(kind.node, "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64")
    return ast.IfExp(is_whole, kind.cast(exact), kind.cast(nodes.call(f"numpy.{short}", *given)))


@functools.cache
def _where_wraps() -> bool:
    """Whether this NumPy's `where` wraps one of Python's integers that does not fit, where its ufuncs raise."""
    try:
        np.where(True, 256, np.uint8(0))
    except OverflowError:
        return False
    return True


def ufunc(name: str, inputs: int, code: Code, *given: Value, out: Value | None = None) -> Value:
    """One of NumPy's functions that the translator has for single numbers."""
    operands, outputs = list(given[:inputs]), [each for each in (*given[inputs:], out) if not is_none(each)]
    if len(operands) < inputs or len(outputs) > 1:
        raise Refusal(f"{name} takes {inputs} operands and at most one `out`; give it those")
    short = name.removeprefix("numpy.")
    is_bitwise = short.startswith("bitwise_") or short == "invert"
    gives_bool = (
        short in _TESTS.split() or short.startswith("logical_") or (is_bitwise and all(map(_is_bool, operands)))
    )
    gives_bool |= short == "where" and all(map(_is_bool, operands[1:]))
    kind = BOOL if gives_bool else Kind.named(short) if short in np.sctypeDict else None
    compute = functools.partial(_on_elements, ast.Div) if short == "divide" else functools.partial(nodes.call, name)
    if short in _CONNECTIVES:
        compute = functools.partial(_connected, _CONNECTIVES[short])
    if short in ("fmax", "fmin", "fmod", "gcd", "reciprocal") and all(map(_may_be_whole, operands)):
        compute = functools.partial(_also_for_integers, short)
    if short == "where" and _where_wraps():
        compute = functools.partial(nodes.call, "numpy.wrapping_where")
    result = elementwise(code, compute, operands, kind, 1 if kind or short in _CHEAP.split() else CALL_COST)
    if not outputs or outputs[0] is None:
        return result
    target = outputs[0]
    if isinstance(target, Array) and isinstance(result, Array):
        code.emit(nodes.primitive("fits_in_place", target.kind.node, result.kind.node))
    assign(code, target, result)
    return target
