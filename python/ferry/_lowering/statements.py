"""Lowers a user's statements, apart from loops."""

import ast
import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ferry import errors
from ferry._lowering import calls, expressions, fusion, indexing, loops, nodes, operators
from ferry._lowering.arrays import assign as assign_array
from ferry._lowering.frames import Frame, settled
from ferry._lowering.values import (
    NONE,
    Array,
    FixedList,
    Known,
    Records,
    Refusal,
    Scalar,
    Selection,
    Sequence,
    Unusable,
    Value,
    View,
    node_of,
)

RESULT = "result#"


def block(frame: Frame, body: list[ast.stmt]) -> None:
    code = frame.code
    for k, node in enumerate(body):
        if not frame.is_reachable:
            return
        held, frame.masks, frame.statement = len(code.held), {}, node
        with expressions.at(frame, node):
            if isinstance(node, ast.Assign):
                _assignment(frame, node.targets, node.value, body[k + 1 :])
            else:
                _BY_KIND.get(type(node), _unknown)(frame, node)
        del code.held[held:]
        frame.keep_only(frame.liveness.after[node] | frame.liveness.always)


def branch(
    frame: Frame, test: Scalar, first: Callable[[], None], second: Callable[[], None], live: Iterable[str]
) -> None:
    code = frame.code
    if test.constant is not None:
        return first() if test.constant else second()
    start, edges = frame.names, []
    sides: list[list[ast.stmt]] = [[], []]
    frame.nesting += 1
    for statements, side in zip(sides, (first, second), strict=True):
        frame.names, frame.is_reachable = dict(start), True
        with code.into(statements):
            side()
            edges += frame.edge()
    frame.nesting -= 1
    code.emit(ast.If(test.node, *sides))
    return frame.merge(edges, live)


def _as_extreme(frame: Frame, node: ast.If) -> tuple[str, ast.Subscript, ast.expr] | None:
    """`if x > a[k]: a[k] = x` as ("max", a[k], x), for a signed `a`. Its test that x fits must leave the branch."""
    match node:
        case ast.If(
            ast.Compare(left, [ast.Gt() | ast.GtE() | ast.Lt() | ast.LtE() as op], [right]),
            [ast.Assign([ast.Subscript() as target], value)],
            [],
        ) if not any(isinstance(each, ast.Call | ast.NamedExpr) for each in ast.walk(node)):
            sides, wanted = [*map(ast.unparse, (left, right))], [*map(ast.unparse, (value, target))]
        case _:
            return None
    if wanted not in (sides, sides[::-1]):
        return None
    holder = _holder_of(frame, target)
    if not isinstance(holder, View) or holder.dtype is None or holder.dtype.kind != "i":
        return None
    return "max" if isinstance(op, ast.Gt | ast.GtE) == (wanted == sides) else "min", target, value


def _if(frame: Frame, node: ast.If) -> None:
    if frame.code.scope.may_share and (extreme := _as_extreme(frame, node)):
        name, target, value = extreme
        old, rival = expressions.operands(frame, [target, value])
        if isinstance(old, Scalar) and isinstance(rival, Scalar):
            return assign(frame, target, Scalar(nodes.call(name, old.node, rival.node)))
    first, second = (functools.partial(block, frame, body) for body in (node.body, node.orelse))
    branch(frame, expressions.condition(frame, node.test), first, second, frame.liveness.after[node])


def _unpacked(frame: Frame, targets: list[ast.expr], value: Value) -> list[Value]:
    code, count = frame.code, len(targets)
    stars = [k for k, each in enumerate(targets) if isinstance(each, ast.Starred)]
    if isinstance(value, Scalar):
        # Only the translator knows the result of a recursion.
        parts = [code.steady("t") for _ in targets]
        code.emit(nodes.assign(ast.Tuple([nodes.target(each) for each in parts], ast.Store()), value.node))
        return [Scalar(nodes.name(each)) for each in parts]
    items = loops.unrolled(code, value, None if stars else count)
    if stars and len(items) >= count - 1:
        end = len(items) - (count - 1 - stars[0])
        items = [*items[: stars[0]], Sequence(items[stars[0] : end], list), *items[end:]]
    if len(items) != count:
        raise Refusal(f"{value.described} cannot be unpacked into {count} names; give as many values")
    return [settled(code, each) for each in items]


def _store(frame: Frame, whole: Value, index: Value, value: Value, op: type[ast.operator] | None = None) -> None:
    code = frame.code
    if isinstance(whole, Array | Selection | Records):
        return indexing.store(code, whole, index, value, op)
    if not isinstance(whole, FixedList | Scalar):
        raise Refusal("this cannot be changed in compiled code; store into an array, or a list of the function's own")
    place = nodes.subscript(whole.node, node_of(index))
    code.note_write(whole.node.id if isinstance(whole.node, ast.Name) else "")
    if op is ast.Div:
        return code.emit(nodes.assign(place, nodes.quotient(place, node_of(value))))
    return code.emit(nodes.update(place, op, node_of(value)) if op else nodes.assign(place, node_of(value)))


def _place_steps(frame: Frame, target: ast.Subscript | ast.Attribute) -> list[Callable[[], Value]]:
    def whole() -> Value:
        value = expressions.not_none(frame.code, expressions.expression(frame, target.value))
        if isinstance(target, ast.Attribute) and not isinstance(value, Records):
            cure = (
                "write `a = a.reshape(...)`" if target.attr == "shape" else "store into an array, or return the value"
            )
            raise Refusal(f"an attribute cannot be assigned to in compiled code; {cure}")
        return value

    if isinstance(target, ast.Attribute):
        return [whole, lambda: Known(target.attr)]
    return [whole, lambda: expressions.index_of(frame, target.slice)]


def assign(frame: Frame, target: ast.expr, value: Value) -> None:
    with expressions.at(frame, target):
        if isinstance(target, ast.Name):
            frame.bind(target.id, value)
        elif isinstance(target, ast.Starred):
            assign(frame, target.value, value)
        elif isinstance(target, ast.Tuple | ast.List):
            parts = _unpacked(frame, target.elts, expressions.present(frame.code, value))
            for each, part in zip(target.elts, parts, strict=True):
                assign(frame, each, part)
        elif isinstance(target, ast.Subscript | ast.Attribute):
            whole, index = expressions.in_order(frame, _place_steps(frame, target))
            _store(frame, whole, index, expressions.present(frame.code, value))


def _assignment(frame: Frame, targets: list[ast.expr], given: ast.expr, later: list[ast.stmt]) -> None:
    first = targets[0]
    if len(targets) == 1 and isinstance(first, ast.Subscript | ast.Attribute):
        value, whole, index = expressions.in_order(
            frame, [lambda: expressions.operand(frame, given), *_place_steps(frame, first)]
        )
        with expressions.at(frame, first):
            return _store(frame, whole, index, value)
    value = expressions.expression(frame, given)
    if len(targets) == 1 and isinstance(first, ast.Name) and fusion.may_wait(frame, first.id, value, later):
        frame.names[first.id] = value
        return None
    if len(targets) > 1:
        value = settled(frame.code, value)
    for each in targets:
        assign(frame, each, value)
        if isinstance(each, ast.Name) and isinstance(frame.names[each.id], FixedList):
            value = frame.names[each.id]
    return None


def _in_place(frame: Frame, op: type[ast.operator], target: View, value: Value) -> None:
    if op is ast.MatMult:
        assign_array(frame.code, target, operators.binary(frame.code, op, target, value))
    else:
        assign_array(frame.code, target, value, op)


def _holder_of(frame: Frame, target: ast.Subscript | ast.Attribute) -> Value:
    """Only to look at: it leaves no code."""
    code = frame.code
    held, names = len(code.held), dict(frame.names)
    with code.into():
        holder = expressions.operand(frame, target.value)
    del code.held[held:]
    frame.names, frame.masks = names, {}
    return holder


def _array_member(frame: Frame, target: ast.Subscript | ast.Attribute) -> View | None:
    """The array that an object, a dict or a list holds there."""
    member = expressions.expression(frame, target) if isinstance(_holder_of(frame, target), Known | Sequence) else None
    return member if isinstance(member, View) else None


def _augmented(frame: Frame, node: ast.AugAssign) -> None:
    code, target, op = frame.code, node.target, type(node.op)

    def given() -> Value:
        return expressions.operand(frame, node.value)

    if isinstance(target, ast.Name):
        old, value = expressions.in_order(frame, [lambda: expressions.not_none(code, frame.look_up(target.id)), given])
        if isinstance(old, View):
            return _in_place(frame, op, old, value)
        return frame.bind(target.id, operators.binary(code, op, old, value))
    assert isinstance(target, ast.Subscript | ast.Attribute)
    if (member := _array_member(frame, target)) is not None:
        return _in_place(frame, op, member, given())
    whole, index = expressions.in_order(frame, _place_steps(frame, target))
    statements, held, names = code.scope.statements, len(code.held), dict(frame.names)
    start, has_written = len(statements), code.watch()
    value = given()
    if not has_written() and op is not ast.MatMult:
        return _store(frame, whole, index, value, op)
    # Python reads the element before the operand runs.
    del statements[start:], code.held[held:]
    frame.names, frame.masks, index = names, {}, settled(code, index)
    old = settled(code, expressions.subscript(frame, whole, index))
    if isinstance(old, View):
        _in_place(frame, op, old, given())
    return _store(frame, whole, index, old if isinstance(old, View) else operators.binary(code, op, old, given()))


def _return(frame: Frame, node: ast.Return) -> None:
    give_back(frame, expressions.expression(frame, node.value) if node.value else NONE)


def _read_now(frame: Frame, value: Value) -> Value:
    """The function's arrays may be gone by the time that its caller uses an element."""
    if isinstance(value, Sequence):
        return value.with_items([_read_now(frame, each) for each in value.items])
    reads_memory = isinstance(value, Scalar) and any(isinstance(each, ast.Subscript) for each in ast.walk(value.node))
    return settled(frame.code, value) if reads_memory else value


def give_back(frame: Frame, value: Value) -> None:
    if frame.on_return is not None:
        frame.on_return(value)
        frame.is_reachable = False
    elif frame.nesting == 0 and not frame.returns.edges:
        frame.result, frame.is_reachable = _read_now(frame, value), False
    else:
        frame.bind(RESULT, value)
        frame.jump(frame.returns)


def _text_of(node: ast.expr | None) -> str:
    """An f-string is shown as it was written."""
    if node is None or isinstance(node, ast.Constant):
        return "" if node is None else str(node.value)
    return ast.unparse(node)


def _fail(frame: Frame, exception: str, message: str) -> None:
    frame.code.emit(ast.Raise(nodes.call(exception, nodes.literal(message)), None))
    frame.is_reachable = False


def _raise(frame: Frame, node: ast.Raise) -> None:
    raised = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
    message = _text_of(next(iter(node.exc.args), None)) if isinstance(node.exc, ast.Call) else ""
    kind = expressions.expression(frame, raised) if raised is not None else Known(RuntimeError)
    if not isinstance(kind, Known) or not isinstance(kind.value, type) or not issubclass(kind.value, Exception):
        raise Refusal(f"this raises {kind.described}; name the class, as in `raise ValueError(...)`")
    errors.note_raised(frame.code.file, frame.code.place.lineno, kind.value)
    _fail(frame, kind.value.__name__, message)


def _assert(frame: Frame, node: ast.Assert) -> None:
    test = expressions.condition(frame, node.test)
    if test.constant is not None and not test.constant:
        _fail(frame, "AssertionError", _text_of(node.msg))
    elif test.constant is None:
        frame.code.emit(ast.Assert(test.node, nodes.literal(_text_of(node.msg))))


def _annotated(frame: Frame, node: ast.AnnAssign) -> None:
    if node.value is not None:
        _assignment(frame, [node.target], node.value, [])


def _expression(frame: Frame, node: ast.Expr) -> None:
    value = expressions.expression(frame, node.value)
    if isinstance(value, Scalar) and not isinstance(value.node, ast.Name | ast.Constant):
        frame.code.emit(value.node)


def _outer_names(frame: Frame, node: ast.Global | ast.Nonlocal) -> None:
    if frame.own.intersection(node.names):
        raise Refusal(
            "compiled code cannot assign to a variable outside its function; use ferry.parallel_reduce, return the "
            "value, or store it in an array"
        )


def _function(frame: Frame, node: ast.FunctionDef) -> None:
    for each in node.decorator_list:
        decorator = expressions.expression(frame, each.func if isinstance(each, ast.Call) else each)
        if getattr(getattr(decorator, "value", None), "__name__", "") not in ("jit", "njit"):
            raise Refusal("an inner function is compiled with the code round it, and takes no decorator; remove it")
    frame.bind(node.name, calls.closure(frame, node))


def _delete(frame: Frame, node: ast.Delete) -> None:
    for each in node.targets:
        if not isinstance(each, ast.Name):
            raise expressions.refuse_syntax(node)
        frame.names[each.id] = Unusable(f"'{each.id}' has been deleted; assign it again first")


def _with(frame: Frame, node: ast.With) -> None:
    """Compiled code gives none of NumPy's warnings, so there are none to turn off."""
    for each in node.items:
        given = each.context_expr
        opens = expressions.expression(frame, given.func) if isinstance(given, ast.Call) else None
        if getattr(opens, "value", None) is not np.errstate or "raise" in ast.unparse(given):
            raise expressions.refuse_syntax(node)
    block(frame, node.body)


def _unknown(frame: Frame, node: ast.stmt) -> None:
    raise expressions.refuse_syntax(node)


_BY_KIND: dict[type[ast.stmt], Callable[[Frame, Any], None]] = {
    ast.AnnAssign: _annotated,
    ast.Assert: _assert,
    ast.AugAssign: _augmented,
    ast.Break: lambda frame, node: frame.jump(frame.loops[-1][0]),
    ast.Continue: lambda frame, node: frame.jump(frame.loops[-1][1]),
    ast.Delete: _delete,
    ast.Expr: _expression,
    ast.For: lambda frame, node: loops.loop(frame, node),
    ast.FunctionDef: _function,
    ast.Global: _outer_names,
    ast.If: _if,
    ast.Nonlocal: _outer_names,
    ast.Pass: lambda frame, node: None,
    ast.Raise: _raise,
    ast.Return: _return,
    ast.With: _with,
    ast.While: lambda frame, node: loops.loop(frame, node),
}
