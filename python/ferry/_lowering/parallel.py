"""Offers the runtime a `prange` loop, or a serial one that it may prove independent."""

import ast
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

from ferry._lowering import expressions, loops, nodes, random, statements
from ferry._lowering.arrays import length_of
from ferry._lowering.code import Code, Needs
from ferry._lowering.frames import Exit, Frame, settled
from ferry._lowering.liveness import assigned_in, own_nodes, reads_in
from ferry._lowering.reductions import Parts, launch_fold
from ferry._lowering.registry import name_of
from ferry._lowering.values import Array, FixedList, Index, Known, Refusal, Scalar, Sequence, Span, Unusable, Value
from ferry._lowering.wholes import ONE, ZERO, Whole
from ferry.errors import TranslationError

_OPERATORS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "+", ast.Mult: "*", ast.Div: "*", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"}
}
_FOLDS: dict[str, type[ast.operator]] = {"+": ast.Add, "*": ast.Mult, "&": ast.BitAnd, "|": ast.BitOr, "^": ast.BitXor}
_EXTREMES = ("min", "max", "numpy.minimum", "numpy.maximum")
# Each level that is offered is lowered once more, so a deep nest offers only its outer ones.
_MOST_SERIAL_LEVELS = 3


def _fold_in(frame: Frame, node: ast.stmt, name: str) -> str | None:
    """How a statement folds a value into the variable, which it reads only for that."""
    if isinstance(node, ast.If):
        return _extreme_in(node, name)
    is_set = isinstance(node, ast.Assign) and [getattr(each, "id", None) for each in node.targets] == [name]
    if is_set and type(flag := getattr(vars(node)["value"], "value", None)) is bool:
        return str(flag)
    if reads_in(node).count(name) != 1:
        return None
    if isinstance(node, ast.AugAssign):
        return _OPERATORS.get(type(node.op)) if getattr(node.target, "id", None) == name else None
    if not is_set:
        return None
    value = vars(node)["value"]
    if isinstance(value, ast.BoolOp) and getattr(value.values[0], "id", None) == name:
        return "and" if isinstance(value.op, ast.And) else "or"
    if isinstance(value, ast.Call) and name in (getattr(each, "id", None) for each in value.args):
        callee = expressions.expression(frame, value.func) if getattr(value.func, "id", None) not in frame.own else None
        is_known = isinstance(callee, Known) and callee.found is None and not value.keywords and len(value.args) > 1
        return extreme if is_known and (extreme := name_of(vars(callee)["value"])) in _EXTREMES else None
    fold = _OPERATORS.get(type(getattr(value, "op", None)))
    while isinstance(value, ast.BinOp) and _OPERATORS.get(type(value.op)) == fold:
        if getattr(value.right, "id", None) == name:
            return None if isinstance(value.op, ast.Sub | ast.Div) else fold
        value = value.left
    return fold if getattr(value, "id", None) == name else None


def _extreme_in(node: ast.If, name: str) -> str | None:
    """`if x > best: best = x`"""
    test, (first, *rest) = node.test, node.body
    if (
        rest
        or node.orelse
        or not isinstance(first, ast.Assign)
        or not isinstance(test, ast.Compare)
        or len(test.ops) > 1
    ):
        return None
    sides = [ast.dump(each) for each in (test.left, *test.comparators)]
    wanted = [ast.dump(first.value), ast.dump(ast.Name(name, ast.Load()))]
    if [getattr(each, "id", None) for each in first.targets] != [name] or reads_in(node).count(name) != 1:
        return None
    if wanted not in (sides, sides[::-1]) or not isinstance(test.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE):
        return None
    return "max" if isinstance(test.ops[0], ast.Gt | ast.GtE) == (sides == wanted) else "min"


def _folds_of(frame: Frame, body: list[ast.stmt], name: str) -> set[str | None]:
    """None stands for any other use."""
    found: set[str | None] = set()
    for node in body:
        if name not in reads_in(node) and name not in assigned_in([node]):
            continue
        fold = _fold_in(frame, node, name)
        if fold is None and isinstance(node, ast.If | ast.For | ast.While):
            heads = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
            is_in_head = any(name in reads_in(each) for each in heads) or name in assigned_in(heads)
            found |= _folds_of(frame, node.body + node.orelse, name) | ({None} if is_in_head else set())
        else:
            found.add(fold)
    return found


def _folded(fold: str, a: ast.expr, b: ast.expr) -> ast.expr:
    if fold in ("True", "False"):
        flag = nodes.literal(fold == "True")
        return ast.IfExp(nodes.compare(b, ast.Eq, flag), flag, a)
    if fold in ("and", "or"):
        return (nodes.both if fold == "and" else nodes.either)(a, b)
    return nodes.binary(a, _FOLDS[fold], b) if fold in _FOLDS else nodes.call(fold, a, b)


def _leaves(body: list[ast.stmt], is_inner: bool = False) -> bool:
    for node in body:
        if isinstance(node, ast.Return) or (isinstance(node, ast.Break) and not is_inner):
            return True
        if isinstance(node, ast.With) and _leaves(node.body, is_inner):
            return True
        is_loop = isinstance(node, ast.For | ast.While)
        if isinstance(node, ast.If | ast.For | ast.While) and (
            _leaves(node.body, is_inner or is_loop) or _leaves(node.orelse, is_inner)
        ):
            return True
    return False


def _changed(frame: Frame, node: ast.For) -> frozenset[str]:
    """`a += b` leaves the name of an array as it is."""
    updated = [each.target for each in own_nodes(node.body) if isinstance(each, ast.AugAssign)]
    stores = [
        each
        for each in own_nodes([node.target, *node.body])
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
    ]
    return frozenset(
        each.id for each in stores if each not in updated or not isinstance(frame.names.get(each.id), Array)
    )


def _reductions(frame: Frame, node: ast.For, changed: frozenset[str]) -> dict[str, str]:
    read_early = frame.liveness.in_body[node] - assigned_in([node.target])
    folds = {}
    for name in sorted(changed & read_early):
        before = frame.names.get(name)
        if before is None or isinstance(before, Unusable):
            continue
        fold, *others = _folds_of(frame, node.body, name) or {None}
        if fold is not None and not others and isinstance(before, Scalar) and name not in frame.liveness.always:
            folds[name] = fold
        elif name in (each for statement in node.body for each in reads_in(statement)):
            raise Refusal(
                f"'{name}' goes from one iteration of this prange to the next; use range, assign it at the start of "
                f"each iteration, or only fold into it, as in `{name} += x` or `{name} = max({name}, x)`"
            )
    return folds


def _may_be_independent(frame: Frame, node: ast.For, changed: frozenset[str]) -> bool:
    """A cheap first look, since the proof needs the loop compiled."""
    if frame.code.scope.offered_loops >= _MOST_SERIAL_LEVELS or node.orelse or _leaves(node.body):
        return False
    if changed & frame.liveness.at_head[node] or frame.file is None:
        return False
    targets = [
        each.target if isinstance(each, ast.AugAssign) else each
        for each in own_nodes(node.body)
        if isinstance(each, ast.AugAssign) or (isinstance(each, ast.Subscript) and isinstance(each.ctx, ast.Store))
    ]
    names = [{part.id for part in ast.walk(each) if isinstance(part, ast.Name)} for each in targets]
    shared = [used for used, each in zip(names, targets, strict=True) if _root_of(each) not in changed]
    return bool(shared) and all(used & assigned_in([node.target]) for used in shared)


def _root_of(target: ast.expr) -> str | None:
    return _root_of(target.value) if isinstance(target, ast.Subscript | ast.Attribute) else getattr(target, "id", None)


@dataclass
class _Outlined:
    """Lowers a loop's body into a function of its own, and leaves the frame as it was."""

    frame: Frame
    node: ast.For
    span: Span
    start: dict[str, ast.expr]  # of each variable that it folds into
    seed: random.Seed | None

    def iteration(self, index: Whole) -> None:
        with random.stream(self.frame.code, self.seed, index.node()):
            loops.trip(self.frame, self.node, Exit(""), Scalar.of(self.span.start + index * self.span.step))

    def kernel(self, index: Index) -> Parts:
        return self._apart(lambda: self.iteration(index[0]))

    def part(self, shape: tuple[Whole, ...], whole_index: Callable[[Index], Index]) -> Parts:
        first = whole_index([ZERO])[0]
        return self._apart(
            lambda: loops.count(self.frame, self.node, Span(first, first + shape[0], ONE), self.iteration, [])
        )

    def launch(self, count: Whole, needs: Needs) -> ast.expr:
        def kernel(index: Index) -> None:
            self.kernel(index)

        def part(shape: tuple[Whole, ...], whole_index: Callable[[Index], Index]) -> None:
            self.part(shape, whole_index)

        return self.frame.code.launch((count,), kernel, needs, on_host=part)

    def _apart(self, write: Callable[[], None]) -> Parts:
        frame = self.frame
        outer = frame.names, frame.loops, frame.nesting, len(frame.code.held)
        frame.names, frame.loops = dict(frame.names), []
        try:
            for name, first in self.start.items():
                frame.bind(name, Scalar(first))
            write()
            return [nodes.name(frame.variable(name)) for name in self.start]
        finally:
            frame.names, frame.loops, frame.nesting, held = outer
            frame.is_reachable = True
            del frame.code.held[held:]


def _shows_order(node: ast.AST) -> bool:
    is_output = isinstance(node, ast.Raise | ast.Assert) or getattr(node, "id", "") == "print"
    return is_output or nodes.is_primitive(node, "atomic")


def _offer_serial(frame: Frame, node: ast.For, span: Span) -> bool:
    code, known = frame.code, len(frame.code.functions)
    with code.into() as before:
        try:
            launch = _Outlined(frame, node, span, {}, None).launch(length_of(code, span), Needs.PROOF)
        except (Refusal, TranslationError):
            return False
    if any(_shows_order(part) for each in code.functions[known:] for part in ast.walk(each.tree)):
        return False
    code.scope.statements += before

    def in_order() -> None:
        loops.count(frame, node, span, lambda index: loops.trip(frame, node, Exit(""), Scalar.of(index)), [])

    code.scope.offered_loops += 1
    statements.branch(frame, Scalar(nodes.negation(launch)), in_order, lambda: None, frame.liveness.at_head[node])
    code.scope.offered_loops -= 1
    return True


def _offer_parallel(frame: Frame, node: ast.For, span: Span, changed: frozenset[str]) -> None:
    code, count = frame.code, length_of(frame.code, span)
    if _leaves(node.body):
        raise Refusal("a prange cannot be left with `break` or `return`; use range, or fold a flag as in `found |= x`")
    folds = _reductions(frame, node, changed)
    private = changed - folds.keys()
    frame.names = {name: value for name, value in frame.names.items() if name not in private}
    lists = {
        name: value
        for name, value in frame.names.items()
        if isinstance(value, FixedList) and math.prod(value.lengths) <= 32
    }
    frame.names |= {name: _frozen(code, value) for name, value in lists.items()}
    old = {name: code.keep(nodes.name(frame.variable(name))) for name in folds}
    start = {
        name: code.keep(_identity(fold, old[name], getattr(frame.names[name], "is_bool", False)))
        for name, fold in folds.items()
    }
    body = _Outlined(frame, node, span, start, random.Seed(code))

    def combine(a: Parts, b: Parts) -> Parts:
        return [_folded(fold, x, y) for fold, x, y in zip(folds.values(), a, b, strict=True)]

    if folds:
        has_run, total = launch_fold(code, (count,), body.kernel, body.part, len(folds), combine, Needs.TEST)
    else:
        has_run, total = body.launch(count, Needs.TEST), []

    def take_total() -> None:
        for name, value in zip(folds, combine(list(old.values()), total), strict=True):
            frame.bind(name, Scalar(value))

    offered, code.scope.offered_loops = code.scope.offered_loops, _MOST_SERIAL_LEVELS + 1
    in_order = functools.partial(loops.count, frame, node, Span(ZERO, count, ONE), body.iteration, [])
    statements.branch(frame, Scalar(has_run), take_total, in_order, frame.liveness.at_head[node] - private)
    code.scope.offered_loops = offered
    frame.names |= lists
    for name in private:
        frame.names[name] = Unusable(
            f"'{name}' was last assigned inside a prange, where each iteration has its own; store it in an array"
        )


def _frozen(code: Code, value: Value) -> Value:
    """A list as a tuple, whose numbers can go to a kernel one by one."""
    if not isinstance(value, FixedList):
        return settled(code, value)
    return Sequence([_frozen(code, each) for each in loops.unrolled(code, value)])


def _identity(fold: str, old: ast.expr, is_bool: bool) -> ast.expr:
    """The value before the loop serves where folding it in again changes nothing."""
    if fold == "^" or (fold == "+" and is_bool):
        return nodes.binary(old, ast.BitXor, old)
    if is_bool:
        return old
    one = nodes.binary(old, ast.Pow, nodes.literal(0))  # of the variable's own type, in which the terms are folded
    return one if fold == "*" else nodes.binary(one, ast.Sub, one) if fold == "+" else old


def offer(frame: Frame, node: ast.For, span: Span) -> bool:
    """False, with nothing written, if the loop is simply serial."""
    scope = frame.code.scope
    if not scope.may_launch or scope.offered_loops > _MOST_SERIAL_LEVELS:
        return False
    changed = _changed(frame, node)
    if span.is_parallel:
        _offer_parallel(frame, node, span, changed)
        return True
    return _may_be_independent(frame, node, changed) and _offer_serial(frame, node, span)
