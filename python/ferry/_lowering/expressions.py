"""Lowers a user's expressions."""

import ast
import contextlib
import enum
import functools
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

import numpy as np

from ferry._lowering import calls, indexing, loops, nodes, operators
from ferry._lowering.arrays import as_array, unwrapped
from ferry._lowering.code import Code
from ferry._lowering.frames import Frame, settled
from ferry._lowering.liveness import reads_in
from ferry._lowering.outside import constant
from ferry._lowering.registry import DEFINITIONS, LOWERINGS, integer_of
from ferry._lowering.values import (
    NONE,
    Array,
    Builtin,
    Column,
    FixedList,
    Generator,
    Items,
    Kind,
    Known,
    Maybe,
    OneOf,
    Partial,
    Records,
    Refusal,
    Scalar,
    Selection,
    Sequence,
    Slice,
    Span,
    Unusable,
    Value,
    View,
    is_none,
    node_of,
)
from ferry._lowering.wholes import Whole, product
from ferry._translation.source import error_at
from ferry.errors import TranslationError

_SYNTAX = {
    **{"AsyncFunctionDef": "`async def`", "Await": "`await`", "ClassDef": "a class", "Delete": "`del`"},
    **{"DictComp": "a dict comprehension", "Import": "`import`", "ImportFrom": "`import`", "JoinedStr": "an f-string"},
    **{"Match": "`match`", "Set": "a set", "SetComp": "a set", "Starred": "unpacking with `*` here", "Try": "`try`"},
    **{"With": "`with`", "Yield": "`yield`", "YieldFrom": "`yield`"},
}


def refuse_syntax(node: ast.AST) -> Refusal:
    kind = type(node).__name__
    return Refusal(
        f"compiled code cannot express {_SYNTAX.get(kind, f'this syntax ({kind})')}; "
        "use numbers, arrays, `if` and loops, or do this outside the function"
    )


@contextlib.contextmanager
def at(frame: Frame, node: ast.expr | ast.stmt) -> Iterator[None]:
    """Code and errors get this place, unless it is in Ferry's own source."""
    code = frame.code
    outer = code.file, code.place
    if frame.file is not None:
        code.file, code.place = frame.file, node
    try:
        yield
    except Refusal as refusal:
        if frame.file is None:
            raise
        end = node.end_col_offset or 0 if node.end_lineno == node.lineno else 0
        raise error_at(TranslationError, str(refusal), frame.file, node.lineno, node.col_offset, end) from None
    finally:
        code.file, code.place = outer


def expression(frame: Frame, node: ast.expr) -> Value:
    with at(frame, node):
        value = _BY_KIND.get(type(node), _unknown)(frame, node)
        if isinstance(value, Unusable):
            raise Refusal(value.reason)
        if isinstance(value, Scalar) and not hasattr(value.node, "lineno"):
            own = nodes.name(value.node.id) if isinstance(value.node, ast.Name) else value.node
            return value.at(frame.code.locate(own))
        return value


def present(code: Code, value: Value) -> Value:
    """For a use that reads it. An array with no axes is then a number."""
    value = not_none(code, value)
    return unwrapped(value) if isinstance(value, View) else value


def not_none(code: Code, value: Value) -> Value:
    """For a use that None would not survive."""
    if not isinstance(value, Maybe):
        return value
    code.require(nodes.name(value.flag), "TypeError", "this is None; test for that first")
    return value.value


def operand(frame: Frame, node: ast.expr) -> Value:
    value = expression(frame, node)
    with at(frame, node):
        return present(frame.code, value)


def in_order(frame: Frame, steps: list[Callable[[], Value]]) -> list[Value]:
    """An operand is read as late as may be, unless a later one writes to something."""
    code = frame.code
    statements, held, names = code.scope.statements, len(code.held), dict(frame.names)
    start = len(statements)
    values = [step() for step in steps[:1]]
    has_written = code.watch()
    values += [step() for step in steps[1:]]
    if has_written():
        del statements[start:], code.held[held:]
        frame.names, frame.masks = names, {}
        values = [settled(code, step()) for step in steps]
    return values


def operands(frame: Frame, given: list[ast.expr], lower: Callable[[Frame, ast.expr], Value] = operand) -> list[Value]:
    """Those with a star are spread."""
    steps = [functools.partial(lower, frame, each.value if isinstance(each, ast.Starred) else each) for each in given]
    made: list[Value] = []
    for node, value in zip(given, in_order(frame, list(steps)), strict=True):
        made += loops.unrolled(frame.code, value) if isinstance(node, ast.Starred) else [value]
    return made


def condition(frame: Frame, node: ast.expr) -> Scalar:
    if isinstance(node, ast.BoolOp):
        made = _short_circuit(frame, isinstance(node.op, ast.And), node.values, condition)
    else:
        made = expression(frame, node)
    with at(frame, node):
        return operators.truth(frame.code, made)


def choose(frame: Frame, test: Scalar, first: Callable[[], Value], second: Callable[[], Value]) -> Value:
    code = frame.code
    if test.constant is not None:
        return first() if test.constant else second()
    start, sides = frame.names, []
    for side in (first, second):
        frame.names = dict(start)
        with code.into() as statements:
            sides.append((statements, side(), frame.names))
    (before_a, a, _), (before_b, b, _) = sides
    if isinstance(a, Scalar) and isinstance(b, Scalar) and not before_a and not before_b:
        return Scalar(ast.IfExp(test.node, a.node, b.node), is_bool=a.is_bool and b.is_bool)
    name, edges = code.fresh("choice"), []
    for statements, value, frame.names in sides:
        with code.into(statements):
            frame.bind(name, value)
            edges += frame.edge()
    code.emit(ast.If(test.node, before_a, before_b))
    frame.merge(edges)
    code.held.append(frame.names[name])
    return frame.names.pop(name)


def by_option(frame: Frame, value: OneOf, apply: Callable[[Known], Value]) -> Value:
    first, *others = value.options
    if not others:
        return apply(first)
    test = Scalar(nodes.compare(nodes.name(value.variable), ast.Eq, nodes.literal(frame.code.number_of(first))))
    return choose(frame, test, lambda: apply(first), lambda: by_option(frame, OneOf(value.variable, others), apply))


def _short_circuit(frame: Frame, is_and: bool, given: list[Any], lower: Callable[[Frame, Any], Value]) -> Value:
    code = frame.code
    first = lower(frame, given[0])
    if len(given) == 1:
        return first
    test = operators.truth(code, first)
    if test.constant is not None:
        return _short_circuit(frame, is_and, given[1:], lower) if bool(test.constant) == is_and else first
    names, held = dict(frame.names), len(code.held)
    with code.into() as statements:
        rest = _short_circuit(frame, is_and, given[1:], lower)
    if isinstance(first, Scalar) and isinstance(rest, Scalar) and not statements:
        return Scalar(
            (nodes.both if is_and else nodes.either)(first.node, rest.node), is_bool=first.is_bool and rest.is_bool
        )
    later_names, frame.names = frame.names, names
    del code.held[held:]
    kept = settled(code, first)

    def go_on() -> Value:
        code.scope.statements += statements
        frame.names = later_names
        return rest

    def stop() -> Value:
        return kept.value if isinstance(kept, Maybe) and not is_and else kept

    return choose(frame, operators.truth(code, kept), *((go_on, stop) if is_and else (stop, go_on)))


def _comparison(frame: Frame, node: ast.Compare) -> Value:
    code = frame.code
    latest: list[Value] = []

    def link(_: Frame, k: int) -> Value:
        op = type(node.ops[k])
        lower = expression if op in (ast.Is, ast.IsNot) else operand
        if k == 0:
            right = node.comparators[0]
            if isinstance(right, ast.Set) and op in (ast.In, ast.NotIn):
                right = ast.copy_location(ast.Tuple(right.elts, ast.Load()), right)
            latest[:] = operands(frame, [node.left, right], lower)
        else:
            latest[:] = latest[1], lower(frame, node.comparators[k])
        are_simple = all(isinstance(each, ast.Name | ast.Constant) for each in node.comparators[k : k + 2])
        if k + 1 < len(node.ops) and not are_simple:
            latest[:] = (settled(code, each) for each in latest)
        return operators.compare(code, op, *latest)

    return _short_circuit(frame, True, list(range(len(node.ops))), link)


def _named_expression(frame: Frame, node: ast.NamedExpr) -> Value:
    name = node.target.id
    if name not in frame.own:
        raise Refusal("`:=` cannot assign to a variable outside a comprehension here; write a loop")
    frame.bind(name, expression(frame, node.value))
    frame.code.note_write(frame.variable(name))
    return frame.look_up(name)


def index_of(frame: Frame, node: ast.expr) -> Value:
    """A mask that one statement spells twice is one mask, as in `a[a > 0] = 1 / a[a > 0]`."""
    if not isinstance(node, ast.Compare | ast.UnaryOp | ast.BinOp) or any(
        isinstance(n, ast.Call) for n in ast.walk(node)
    ):
        return operand(frame, node)
    key = id(frame.code.scope.statements), ast.dump(node)
    value = frame.masks.get(key) or operand(frame, node)
    if isinstance(value, Array):
        frame.masks[key] = value
    return value


def _key_of(code: Code, index: Value) -> Any:
    if isinstance(index, Known) and index.found is None:
        return index.value
    if isinstance(index, Sequence):
        return tuple(_key_of(code, each) for each in index.items)
    return integer_of(code, index, "a key")


def _item(frame: Frame, whole: Sequence, index: Value) -> Value:
    code, items = frame.code, whole.items
    if whole.type is dict:
        if (key := _key_of(code, index)) not in whole.fields:
            raise Refusal(f"there is no key {key!r}; use one of {', '.join(map(repr, whole.fields))}")
        return items[whole.fields.index(key)]
    if isinstance(index, Slice):
        ends = (None if is_none(each) else integer_of(code, each, "a slice of a tuple") for each in index.parts())
        return Sequence(items[slice(*ends)], list if whole.type is list else tuple)
    if not isinstance(index, Scalar):
        raise Refusal(f"{whole.described} cannot be indexed with {index.described}; use an integer")
    known = index.whole.constant if index.whole is not None else None
    if known is not None or not items:
        if known is None or not -len(items) <= known < len(items):
            raise Refusal(f"index {known} is outside {whole.described}; use one from 0 to {len(items) - 1}")
        return items[known]
    if all(isinstance(each, Scalar) for each in items):
        return Scalar(nodes.subscript(node_of(Sequence(items)), index.node))
    place = Scalar.of(indexing.checked_index(code, index, Whole(len(items)), whole.described))
    rows = [each for each in items if isinstance(each, Sequence)]
    if len(rows) == len(items) and len({(len(each.items), each.fields) for each in rows}) == 1:
        return rows[0].with_items(
            [_item(frame, Sequence(list(column)), place) for column in zip(*(r.items for r in rows), strict=True)]
        )

    def from_(k: int) -> Value:
        if k == len(items) - 1:
            return items[k]
        return choose(
            frame, Scalar(nodes.compare(place.node, ast.Eq, nodes.literal(k))), lambda: items[k], lambda: from_(k + 1)
        )

    return from_(0)


def subscript(frame: Frame, whole: Value, index: Value) -> Value:
    code = frame.code
    if isinstance(index, OneOf):
        return by_option(frame, index, lambda each: subscript(frame, whole, each))
    if isinstance(whole, OneOf):
        return by_option(frame, whole, lambda each: subscript(frame, each, index))
    if isinstance(whole, Column) and isinstance(index, Scalar):
        whole = whole.view
    if isinstance(whole, Array | Selection | Records):
        return indexing.subscript(code, whole, index)
    if isinstance(whole, Sequence):
        return calls.special_method(code, "__getitem__", whole, index) or _item(frame, whole, index)
    if isinstance(whole, FixedList) and isinstance(index, Slice):
        return _item(frame, Sequence(loops.unrolled(code, whole), list), index)
    if isinstance(whole, FixedList):
        return whole.item(node_of(index))
    if isinstance(whole, Scalar):
        return Scalar(nodes.subscript(whole.node, node_of(index)))
    if isinstance(whole, Span) and isinstance(index, Scalar):
        items = loops.items_of(frame, whole)
        return items.item(indexing.checked_index(code, index, items.count, "a range"))
    if isinstance(whole, Known) and (whole.value is np.mgrid or whole.value is np.ogrid):
        parts = index.items if isinstance(index, Sequence) else [index]
        if not all(isinstance(each, Slice) for each in parts):
            raise Refusal("a grid takes slices; write np.mgrid[0:n, 0:m]")
        ends = Sequence([Sequence(each.parts()) for each in parts])
        return calls.call(
            code,
            Builtin("numpy.mgrid"),
            [ends, Scalar.of(whole.value is np.ogrid), Scalar.of(isinstance(index, Sequence))],
            {},
        )
    if isinstance(whole, Known) and hasattr(type(whole.value), "__getitem__"):
        key = _key_of(code, index)
        try:
            return (
                constant(whole.value[key])
                if whole.found is None
                else code.outside.value_of(code.outside.item(whole.found, key))
            )
        except LookupError:
            raise Refusal(f"there is no key {key!r}; add it before the call") from None
    raise Refusal(f"this indexes {whole.described}; index an array, a tuple or a list")


def _array_attribute(code: Code, whole: Value, name: str) -> Value:
    if name in ("real", "imag", "T", "flat"):
        return calls.call(code, Builtin(f".{name}"), [whole], {})
    if f".{name}" in LOWERINGS or f".{name}" in DEFINITIONS:
        return Partial(Builtin(f".{name}"), [whole])
    if isinstance(whole, Selection) and name in ("dtype", "ndim", "size"):
        if name == "size":
            return calls.call(code, Builtin("len"), [whole], {})
        return whole.array.kind if name == "dtype" else Scalar.of(1)
    if name == "itemsize" and isinstance(whole, Array):
        return attribute(code, whole.kind, name)
    if name not in ("shape", "size", "ndim", "dtype"):
        raise Refusal(f"{whole.described} has no '{name}' in compiled code; compute it outside the function")
    array = as_array(code, whole)
    if name == "shape":
        return Sequence([Scalar.of(size) for size in array.shape])
    return array.kind if name == "dtype" else Scalar.of(product(array.shape) if name == "size" else len(array.shape))


def _member(code: Code, whole: Sequence, name: str) -> Value:
    if whole.type is not dict and name in whole.fields:
        return whole.items[whole.fields.index(name)]
    if (whole.type is dict and f"dict.{name}" in LOWERINGS) or (whole.fields and name == "_replace"):
        return Partial(Builtin(f"dict.{name}"), [whole])
    member = getattr(whole.type, name, None)
    if whole.found_type is not None and isinstance(member, FunctionType | property):
        found = code.outside.attribute(whole.found_type, name)
        if isinstance(member, property):
            return calls.call(code, code.outside.value_of(code.outside.attribute(found, "fget")), [whole], {})
        return Partial(code.outside.value_of(found), [whole])
    if name in ("append", "extend", "insert", "pop"):
        raise Refusal("a list cannot grow or shrink in compiled code; make an array with np.empty, and keep a count")
    raise Refusal(f"{whole.described} has no '{name}' in compiled code; compute it outside the function")


def attribute(code: Code, whole: Value, name: str) -> Value:
    if isinstance(whole, OneOf):
        return by_option(code.frames[-1], whole, lambda each: attribute(code, each, name))
    if isinstance(whole, Column) and name in ("values", "iloc", "iat", "to_numpy", "shape", "size", "ndim", "dtype"):
        if name == "to_numpy":
            return Partial(Builtin("numpy.asarray"), [whole.view])
        return whole.view if name in ("values", "iloc", "iat") else attribute(code, whole.view, name)
    if isinstance(whole, Column):
        whole = as_array(code, whole)
    if isinstance(whole, Array | Selection | Scalar):
        return _array_attribute(code, whole, name)
    if isinstance(whole, Records):
        if name in whole.names or name not in ("shape", "size", "ndim"):
            return indexing.subscript(code, whole, Known(name))
        return _array_attribute(code, indexing.rows_of(whole), name)
    if isinstance(whole, Sequence | FixedList):
        return _member(code, whole if isinstance(whole, Sequence) else Sequence([NONE] * whole.lengths[0], list), name)
    if isinstance(whole, Kind) and name == "type":
        return whole
    if isinstance(whole, Kind) and whole.dtype is not None:
        whole = Known(whole.dtype)
    if not isinstance(whole, Known):
        raise Refusal(f"{whole.described} has no '{name}' in compiled code; compute it outside the function")
    value = whole.value
    if isinstance(value, dict) and f"dict.{name}" in LOWERINGS:
        return Partial(Builtin(f"dict.{name}"), [whole])
    if isinstance(value, np.random.Generator):
        return Partial(Builtin(f"Generator.{name}"), [whole])
    if not hasattr(value, name):
        raise Refusal(f"{whole.described} has no attribute '{name}'; give it one before the call")
    if whole.found is None or isinstance(value, enum.EnumType):
        return constant(getattr(value, name))
    return code.outside.value_of(code.outside.attribute(whole.found, name))


def _dict(frame: Frame, node: ast.Dict) -> Value:
    keys = [each for each in node.keys if each is not None]
    if len(keys) < len(node.keys):
        raise refuse_syntax(ast.Starred(node, ast.Load()))
    values = operands(frame, node.values, expression)
    entries = dict(zip((_key_of(frame.code, operand(frame, each)) for each in keys), values, strict=True))
    return Sequence(list(entries.values()), dict, tuple(entries))


def _slice(frame: Frame, node: ast.Slice) -> Value:
    ends = [each or ast.copy_location(ast.Constant(None), node) for each in (node.lower, node.upper, node.step)]
    return Slice(
        *(each if isinstance(each, Maybe) else present(frame.code, each) for each in operands(frame, ends, expression))
    )


def _name(frame: Frame, node: ast.Name) -> Value:
    value, statement = frame.look_up(node.id), frame.statement
    if isinstance(value, Generator | Items) and frame.file is not None and statement is not None:
        is_read_later = node.id in frame.liveness.after[statement] and not isinstance(statement, ast.Return)
        if is_read_later or reads_in(statement).count(node.id) > 1:
            raise Refusal(
                f"'{node.id}' is used up here, and may be read again; make it a list, or spell it out each time"
            )
    if isinstance(value, Known) and isinstance(value.value, range):
        return calls.call(
            frame.code, Builtin("range"), [constant(getattr(value.value, e)) for e in ("start", "stop", "step")], {}
        )
    return value


def generator(frame: Frame, node: ast.GeneratorExp | ast.ListComp) -> Generator:
    return Generator(node, frame, settled(frame.code, operand(frame, node.generators[0].iter)))


def _subscript(frame: Frame, node: ast.Subscript) -> Value:
    return subscript(frame, *in_order(frame, [lambda: operand(frame, node.value), lambda: index_of(frame, node.slice)]))


def _unary(frame: Frame, node: ast.UnaryOp) -> Value:
    lower = condition if isinstance(node.op, ast.Not) else operand
    return operators.unary(frame.code, type(node.op), lower(frame, node.operand))


def _unknown(frame: Frame, node: ast.expr) -> Value:
    raise refuse_syntax(node)


_BY_KIND: dict[type[ast.expr], Callable[[Frame, Any], Value]] = {
    ast.Attribute: lambda frame, node: attribute(frame.code, operand(frame, node.value), node.attr),
    ast.BinOp: lambda frame, node: operators.binary(
        frame.code, type(node.op), *operands(frame, [node.left, node.right])
    ),
    ast.BoolOp: lambda frame, node: _short_circuit(frame, isinstance(node.op, ast.And), node.values, expression),
    ast.Call: lambda frame, node: calls.call_node(frame, node),
    ast.Compare: _comparison,
    ast.Constant: lambda frame, node: constant(node.value),
    ast.Dict: _dict,
    ast.GeneratorExp: generator,
    ast.IfExp: lambda frame, node: choose(
        frame, condition(frame, node.test), lambda: expression(frame, node.body), lambda: expression(frame, node.orelse)
    ),
    ast.Lambda: lambda frame, node: calls.closure(frame, node),
    ast.List: lambda frame, node: Sequence(operands(frame, node.elts, expression), list),
    ast.ListComp: lambda frame, node: Sequence(loops.unrolled(frame.code, generator(frame, node)), list),
    ast.Name: _name,
    ast.NamedExpr: _named_expression,
    ast.Slice: _slice,
    ast.Subscript: _subscript,
    ast.Tuple: lambda frame, node: Sequence(operands(frame, node.elts, expression)),
    ast.UnaryOp: _unary,
}
