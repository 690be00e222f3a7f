"""Python's built-in functions, `operator`, and Ferry's atomics."""

import ast
import functools
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from ferry._lowering import calls, creation, expressions, indexing, loops, nodes, operators
from ferry._lowering.arrays import CALL_COST, as_array, converted, elementwise, require_writable, stored, unwrapped
from ferry._lowering.code import Code
from ferry._lowering.frames import settled
from ferry._lowering.outside import constant
from ferry._lowering.registry import LOWERINGS, WRITERS, kind_of, lowers
from ferry._lowering.values import (
    NONE,
    Array,
    Builtin,
    Column,
    FixedList,
    Generator,
    Index,
    Items,
    Kind,
    Known,
    Lazy,
    Partial,
    Records,
    Refusal,
    Scalar,
    Selection,
    Sequence,
    Slice,
    Span,
    Value,
    View,
    is_none,
    node_of,
    scattered,
)
from ferry._lowering.wholes import ONE, ZERO, Whole

_PLAIN_TYPES: dict[str, Any] = {
    "plain_bool": bool,
    "plain_int64": int,
    "plain_uint64": int,
    "plain_float64": float,
    "plain_complex128": complex,
}
_NUMPY_TYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64 complex64 complex128"


def _items(code: Code, value: Value) -> Items:
    return loops.items_of(code.frames[-1], value)


@lowers("len")
def _len(code: Code, value: Value, /) -> Value:
    if isinstance(value, Selection):
        return Scalar(nodes.call("int", node_of(LOWERINGS["numpy.sum"](code, value.mask))))
    if isinstance(value, Known) and hasattr(value.value, "__len__"):
        return (
            constant(len(value.value))
            if value.found is None
            else code.outside.value_of(code.outside.step(value.found, "len({0})"))
        )
    if isinstance(value, Array) and value.shape:
        return Scalar.of(value.shape[0])
    if isinstance(value, Sequence):
        return Scalar.of(len(value.items))
    if not isinstance(value, Column | FixedList | Records | Span):
        raise Refusal(f"{value.described} has no length; give len an array, a tuple or a list")
    return Scalar.of(_items(code, value).count)


def _range(
    is_parallel: bool, code: Code, first: Value, stop: Value | None = None, step: Value | None = None, /
) -> Value:
    ends = [code.whole_of(each, "a bound of range") for each in (first, stop, step) if each is not None]
    span = Span(ends[0] if ends[1:] else ZERO, ends[:2][-1], ends[2] if ends[2:] else ONE, is_parallel)
    if span.step == 0:
        raise Refusal("the step of range is zero; give it another")
    if not code.facts.are_unequal(span.step, 0):
        code.require(
            nodes.compare(span.step.node(), ast.NotEq, ZERO.node()),
            "ValueError",
            "the step of range is zero; give it another",
        )
    return span


LOWERINGS["range"] = functools.partial(_range, False)
LOWERINGS["ferry.prange"] = functools.partial(_range, True)


@lowers("zip")
def _zip(code: Code, first: Value, /, *others: Value, strict: Value | None = None) -> Value:
    sources = [_items(code, each) for each in (first, *others)]
    count = sources[0].count
    for each in sources[1:]:
        if strict is not None and operators.truth(code, strict).constant:
            code.require_equal(count, each.count, "the arguments of zip have different lengths")
        elif code.facts.proves(count - each.count):
            count = each.count
        elif not code.facts.proves(each.count - count):
            count = code.whole(nodes.call("min", count.node(), each.count.node()), ZERO, count)
    return Items(count, lambda k: Sequence([each.item(k) for each in sources]), list(sources))


@lowers("enumerate")
def _enumerate(code: Code, iterable: Value, start: Value | None = None) -> Value:
    source, first = _items(code, iterable), ZERO if start is None else code.whole_of(start, "the start")
    return Items(source.count, lambda k: Sequence([Scalar.of(first + k), source.item(k)]), [source])


@lowers("reversed")
def _reversed(code: Code, sequence: Value, /) -> Value:
    source = _items(code, sequence)
    return Items(source.count, lambda k: source.item(source.count - 1 - k), [source])


@lowers("map")
def _map(code: Code, function: Value, /, *iterables: Value) -> Value:
    source = _items(code, _zip(code, *iterables))
    return Items(source.count, lambda k: calls.call(code, function, source.item(k).parts(), {}), [source])


def _ordered_product(code: Code, shape: list[Whole]) -> Items:
    total = functools.reduce(Whole.__mul__, shape, ONE)
    return Items(total, lambda k: Sequence([Scalar.of(each) for each in code.unravelled(k, tuple(shape))]))


@lowers("numpy.ndindex")
def _ndindex(code: Code, *shape: Value) -> Value:
    sizes = shape[0].items if len(shape) == 1 and isinstance(shape[0], Sequence) else shape
    return _ordered_product(code, [code.at_least_zero(code.whole_of(each, "a size")) for each in sizes])


@lowers("numpy.ndenumerate")
def _ndenumerate(code: Code, arr: Value) -> Value:
    array = stored(code, arr)
    indices = _ordered_product(code, list(array.shape))
    return Items(
        indices.count, lambda k: Sequence([at := indices.item(k), indexing.subscript(code, array, at)]), [array]
    )


@lowers("tuple")
def _tuple(code: Code, iterable: Value = Sequence([]), /) -> Value:  # noqa: B008
    return Sequence(list(loops.unrolled(code, iterable)))


@lowers("list", ".tolist")
def _list(code: Code, iterable: Value = Sequence([]), /) -> Value:  # noqa: B008
    return Sequence(list(loops.unrolled(code, iterable)), list)


@lowers("slice")
def _slice(code: Code, first: Value, stop: Value | None = None, step: Value = NONE, /) -> Value:
    return Slice(NONE, first, step) if stop is None else Slice(first, stop, step)


@lowers("functools.partial")
def _partial(code: Code, function: Value, /, *given: Value, **named: Value) -> Value:
    return Partial(function, [settled(code, each) for each in given], {k: settled(code, v) for k, v in named.items()})


@lowers("dict.get")
def _get(code: Code, whole: Value, key: Value, default: Value = NONE, /) -> Value:
    has_key = operators.compare(code, ast.In, key, whole)
    return expressions.subscript(code.frames[-1], whole, key) if getattr(has_key, "constant", None) else default


@lowers("dict.keys")
def _keys(code: Code, whole: Value, /) -> Value:
    if isinstance(whole, Known) and whole.found is not None:
        code.outside.expect(whole.found, "tuple({0}) == {1}", tuple(whole.value))
    return Sequence([constant(each) for each in (whole.value if isinstance(whole, Known) else vars(whole)["fields"])])


@lowers("dict.values")
def _values(code: Code, whole: Value, /) -> Value:
    return Sequence([expressions.subscript(code.frames[-1], whole, key) for key in _keys(code, whole).parts()])


@lowers("dict.items")
def _pairs(code: Code, whole: Value, /) -> Value:
    return Sequence(
        [Sequence(list(each)) for each in zip(_keys(code, whole).parts(), _values(code, whole).parts(), strict=True)]
    )


@lowers("dict._replace")
def _replace(code: Code, whole: Value, /, **changes: Value) -> Value:
    assert isinstance(whole, Sequence)
    if unknown := changes.keys() - set(whole.fields):
        raise Refusal(f"there is no field '{min(unknown)}'; use one of {', '.join(whole.fields)}")
    return whole.with_items([changes.get(name, each) for name, each in zip(whole.fields, whole.items, strict=True)])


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
    return Scalar(nodes.primitive("has_type", value.node, " ".join(names)))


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
LOWERINGS[".flat"] = lambda code, a: LOWERINGS["numpy.ravel"](code, a)


@lowers("numpy.where")
def _where(code: Code, condition: Value, x: Value | None = None, y: Value | None = None, /) -> Value:
    if x is None or y is None:
        return _nonzero(code, condition)
    return operators.ufunc("numpy.where", 3, code, condition, x, y)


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


def _from_items(code: Code, items: Value, dtype: Value = NONE) -> Value:
    source = _items(code, items)
    # This never runs. It only gives the items' type and shape.
    with code.when(nodes.literal(False)):
        example = as_array(code, source.item(code.whole(ZERO.node())))
    if not all(size.is_captured for size in example.shape):
        raise Refusal(
            "the shape of these rows is known only as the code runs; make the array with np.empty, and fill it"
        )
    made = code.allocate((source.count, *example.shape), kind_of(dtype, example.kind))
    code.nest((source.count,), lambda index: indexing.store(code, made, Scalar.of(index[0]), source.item(index[0])))
    return made


@lowers("numpy.array", "numpy.fromiter")
def _array(code: Code, a: Value, dtype: Value = NONE) -> Value:
    if isinstance(a, Generator) and (len(a.node.generators) > 1 or a.node.generators[0].ifs):
        a = _list(code, a)
    return _from_items(code, a, dtype) if isinstance(a, Generator | Items) else creation.copy(code, a, dtype)
