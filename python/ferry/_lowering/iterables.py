"""The functions that walk or make ranges, tuples, lists and dicts."""

import ast
import functools

from ferry._lowering import calls, creation, expressions, indexing, loops, nodes, operators
from ferry._lowering.arrays import as_array, may_vary_in_type, require_planned_type, stored
from ferry._lowering.code import Code
from ferry._lowering.frames import settled
from ferry._lowering.outside import constant
from ferry._lowering.registry import LOWERINGS, kind_of, lowers
from ferry._lowering.values import (
    NONE,
    Array,
    Column,
    FixedList,
    Generator,
    Index,
    Items,
    Known,
    Partial,
    Records,
    Refusal,
    Scalar,
    Selection,
    Sequence,
    Slice,
    Span,
    Value,
    is_none,
    node_of,
)
from ferry._lowering.wholes import ONE, ZERO, Whole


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


def _from_items(code: Code, items: Value, dtype: Value = NONE) -> Value:
    source = _items(code, items)
    # This never runs. It only gives the items' type and shape.
    with code.when(nodes.literal(False)):
        first = source.item(code.whole(ZERO.node()))
        example = as_array(code, first)
    if not all(size.is_captured for size in example.shape):
        raise Refusal(
            "the shape of these rows is known only as the code runs; make the array with np.empty, and fill it"
        )
    made = code.allocate((source.count, *example.shape), kind_of(dtype, example.kind))
    may_vary, widest = is_none(dtype) and may_vary_in_type(first), code.fresh("widest")
    code.emit(nodes.assign(widest, nodes.literal(False)))

    def store(index: Index) -> None:
        item = source.item(index[0])
        if may_vary:
            item = Scalar(code.keep(node_of(item)))
            code.emit(nodes.update(widest, ast.Add, nodes.binary(item.node, ast.Mult, nodes.literal(False))))
        indexing.store(code, made, Scalar.of(index[0]), item)

    code.nest((source.count,), store)
    if may_vary:
        with code.when(source.count.node()):
            require_planned_type(code, [nodes.name(widest)])
    return made


@lowers("numpy.array", "numpy.fromiter")
def _array(code: Code, a: Value, dtype: Value = NONE) -> Value:
    if isinstance(a, Generator) and (len(a.node.generators) > 1 or a.node.generators[0].ifs):
        a = _list(code, a)
    return _from_items(code, a, dtype) if isinstance(a, Generator | Items) else creation.copy(code, a, dtype)
