"""The variables of one call of a function, which is inlined, and how they merge where paths meet."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ferry._lowering import nodes
from ferry._lowering.arrays import is_row_major, stored, stored_as_in_numpy
from ferry._lowering.code import Code
from ferry._lowering.liveness import Liveness
from ferry._lowering.values import (
    Buffer,
    FixedList,
    Kind,
    Known,
    Lazy,
    Maybe,
    OneOf,
    Partial,
    Refusal,
    Scalar,
    Selection,
    Sequence,
    Slice,
    Unusable,
    Value,
    View,
    is_none,
    node_of,
)
from ferry._lowering.wholes import ZERO, Whole, row_major

Names = dict[str, Value]


class Edge(NamedTuple):
    """One of the paths that meet. Its last statements may still be added."""

    statements: list[ast.stmt]
    names: Names


@dataclass
class Exit:
    """Where a `break`, a `continue` or a `return` goes."""

    label: str
    edges: list[Edge] = field(default_factory=list)


def _copy_of(code: Code, variable: str) -> str:
    copy = code.steady("t")
    code.emit(nodes.assign(copy, nodes.name(variable)))
    return copy


def settled(code: Code, value: Value) -> Value:
    """The same value, which later statements cannot change."""
    if isinstance(value, Scalar):
        return value.at(code.keep(value.node))
    if isinstance(value, Maybe):
        with code.when(nodes.name(value.flag)):
            inner = settled(code, value.value)
        return Maybe(_copy_of(code, value.flag), inner)
    if isinstance(value, OneOf):
        return OneOf(_copy_of(code, value.variable), value.options)
    if isinstance(value, Partial):
        keywords = {name: settled(code, each) for name, each in value.keywords.items()}
        return Partial(settled(code, value.function), [settled(code, each) for each in value.arguments], keywords)
    if isinstance(value, Sequence):
        return value.with_items([settled(code, each) for each in value.items])
    if isinstance(value, Slice):
        return Slice(*(settled(code, each) for each in value.parts()))
    if not isinstance(value, Lazy | Selection):
        return value
    return stored(code, value) if code.frames and code.frames[-1].file is None else stored_as_in_numpy(code, value)


def _lengths_of(value: Value) -> tuple[int, ...] | None:
    """Of a number, which has none, or of a list that the translator can keep."""
    if isinstance(value, Scalar | FixedList):
        return getattr(value, "lengths", ())
    if not isinstance(value, Sequence) or value.type is not list or value.is_outside or not value.items:
        return None
    first, *others = map(_lengths_of, value.items)
    return None if first is None or any(each != first for each in others) else (len(value.items), *first)


class Frame:
    def __init__(
        self, code: Code, file: str | None, own: Iterable[str], outer: Callable[[str], Value], liveness: Liveness
    ) -> None:
        """Without a file, the function is one of Ferry's, and its errors are shown at its caller's line."""
        self.code = code
        self.file = file
        self.own = frozenset(own)
        self.outer = outer
        self.liveness = liveness
        self.names: Names = {}
        self.is_reachable = True
        self.nesting = 0  # of branches and loops
        self.function: object = None  # with the forms of its arguments, to find a recursion by
        self.result: Value | None = None  # of a `return` that every path comes to
        self.statement: ast.stmt | None = None
        self.masks: dict[tuple[int, str], Value] = {}  # of this statement
        self.loops: list[tuple[Exit, Exit]] = []  # for `break` and `continue`
        self.returns = Exit(code.label())
        self.on_return: Callable[[Value], None] | None = None  # in place of `returns`
        self.perhaps_unset: set[str] = set()
        self._suffix = code.fresh("").replace("g", "")

    def variable(self, name: str) -> str:
        return name + self._suffix

    def look_up(self, name: str) -> Value:
        if name not in self.own:
            return self.outer(name)
        if name not in self.names and self.nesting == 0:
            raise Refusal(f"'{name}' has no value here; assign it first")
        # A number may come round from a loop's later statement. If it has not, the translator's check raises.
        value = self.names.get(name) or Scalar(nodes.name(self.variable(name)))
        if isinstance(value, Unusable):
            raise Refusal(value.reason)
        if self.variable(name) in self.perhaps_unset and not isinstance(value, Scalar):
            self.code.emit(nodes.name(f"{self.variable(name)}_is_bound"))
        return value

    def bind(self, name: str, value: Value) -> None:
        self.names[name], self.masks = self._homed(self.variable(name), value), {}
        if not isinstance(value, Scalar):
            # The translator checks the reads of this variable, which stands for the name.
            self.code.emit(nodes.assign(f"{self.variable(name)}_is_bound", nodes.literal(True)))

    def _homed(self, variable: str, value: Value) -> Value:
        """A name's numbers are always in the same variables, so they need no moves where paths meet."""
        if isinstance(value, Scalar):
            self.code.emit(nodes.assign(variable, value.node))
            return value.at(nodes.name(variable))
        if isinstance(value, OneOf):
            self.code.emit(nodes.assign(f"{variable}_which", nodes.name(value.variable)))
            return OneOf(f"{variable}_which", value.options)
        if lengths := _lengths_of(value):
            self.code.emit(nodes.assign(variable, node_of(value)))
            self.code.lists.add(variable)
            return FixedList(nodes.name(variable), lengths)
        if isinstance(value, Maybe):
            with self.code.when(nodes.name(value.flag)):
                inner = self._homed(variable, value.value)
            self.code.emit(nodes.assign(f"{variable}_is_set", nodes.name(value.flag)))
            return Maybe(f"{variable}_is_set", inner)
        value = settled(self.code, value)
        if isinstance(value, View) and not value.name:
            value = replace(value, name=variable.partition("#")[0], base=value.base or (value, lambda index: index))
        if isinstance(value, Sequence):
            return value.with_items([self._homed(f"{variable}_{k}", each) for k, each in enumerate(value.items)])
        return value

    def keep_only(self, live: Iterable[str]) -> None:
        self.names = {name: self.names[name] for name in sorted(live) if name in self.names}

    def edge(self) -> list[Edge]:
        """The path that ends here, if there is one."""
        return [Edge(self.code.gap(), dict(self.names))] if self.is_reachable else []

    def jump(self, to: Exit) -> None:
        to.edges += self.edge()
        self.code.emit(nodes.leave(to.label))
        self.is_reachable = False

    def merge(self, edges: list[Edge], live: Iterable[str] | None = None) -> None:
        self.is_reachable = bool(edges)
        self.names = {}
        join = Join(self)
        for name in sorted({name for edge in edges for name in edge.names} if live is None else live):
            values = [edge.names.get(name) for edge in edges]
            merged = values[0] if values else None
            for each in values[1:]:
                merged = join.unify(self.variable(name), merged, each)
            if merged is not None:
                self.names[name] = merged
        for edge in edges:
            join.move(edge, self.names)


def unknown(value: Value) -> Value:
    """Without what is known of its numbers' values."""
    if isinstance(value, Scalar):
        return replace(value, whole=None)
    if isinstance(value, Maybe):
        return Maybe(value.flag, unknown(value.value))
    return value.with_items([unknown(each) for each in value.items]) if isinstance(value, Sequence) else value


class Join:
    """Finds one value for several, with variables of its own where they differ."""

    def __init__(self, frame: Frame) -> None:
        self._code = frame.code
        self._perhaps_unset_variables = frame.perhaps_unset
        self._own: set[str] = set()
        self.buffers: list[str] = []

    def unify(self, variable: str, a: Value | None, b: Value | None) -> Value | None:
        """It gives `a` itself if that stands for `b` too. None is a variable that has no value."""
        if a is b or isinstance(a, Unusable):
            return a
        if a is None or b is None or isinstance(b, Unusable):
            return b if isinstance(b, Unusable) else self._perhaps_unset(variable, a or b)
        if isinstance(a, Maybe) or isinstance(b, Maybe) or is_none(a) != is_none(b):
            x, y = (each.value if isinstance(each, Maybe) else None if is_none(each) else each for each in (a, b))
            inner = self.unify(variable, x, y)
            assert inner is not None
            if isinstance(inner, Unusable):
                return inner
            return a if isinstance(a, Maybe) and inner is x else Maybe(f"{variable}_is_set", inner)
        if isinstance(a, Scalar) and isinstance(b, Scalar):
            whole, is_bool = a.whole if a.whole == b.whole else None, a.is_bool and b.is_bool
            return a if (whole, is_bool) == (a.whole, a.is_bool) else Scalar(a.node, whole, is_bool)
        if isinstance(a, View) and isinstance(b, View) and len(a.shape) == len(b.shape):
            return self._views(variable, a, b, False)
        if isinstance(a, Sequence) and isinstance(b, Sequence) and _form(a) == _form(b):
            return self._sequence(variable, a, b.items)
        if _are_the_same(a, b):
            return a
        if isinstance(a, Known | OneOf) and isinstance(b, Known | OneOf):
            own, others = (each.options if isinstance(each, OneOf) else [each] for each in (a, b))
            added = [each for each in others if not any(each.is_the_same_as(known) for known in own)]
            return a if isinstance(a, OneOf) and not added else OneOf(f"{variable}_which", own + added)
        name = variable.partition("#")[0]
        shown = "the result" if name in ("result", "choice") else f"'{name}'"
        if isinstance(a, View) and isinstance(b, View):
            return Unusable(
                f"{shown} has {len(a.shape)} axes on one path and {len(b.shape)} on another; give it as many"
            )
        if a.described == b.described:
            return Unusable(f"{shown} is {a.described} that depends on the path taken; choose it before the call")
        return Unusable(f"{shown} is {a.described} on one path and {b.described} on another; give it one type")

    def _sequence(self, variable: str, a: Sequence, others: "list[Value] | list[None]") -> Value:
        items = [self.unify(f"{variable}_{k}", x, y) or x for k, (x, y) in enumerate(zip(a.items, others, strict=True))]
        if unusable := [each for each in items if isinstance(each, Unusable)]:
            return unusable[0]
        return a if all(x is y for x, y in zip(items, a.items, strict=True)) else a.with_items(items)

    def _perhaps_unset(self, variable: str, value: Value | None) -> Value | None:
        self._perhaps_unset_variables.add(variable)
        if isinstance(value, Scalar) and value.whole is not None:
            return unknown(value)
        if isinstance(value, Maybe):
            inner = self._perhaps_unset(variable, value.value)
            return value if inner is None or inner is value.value else Maybe(value.flag, inner)
        if isinstance(value, Sequence):
            return self._sequence(variable, value, [None] * len(value.items))
        return self._views(variable, value, value, True) if isinstance(value, View) else value

    def _variable(self, like: str) -> str:
        variable = self._code.steady(like.partition("#")[0] or "t")
        self._own.add(variable)
        return variable

    def _views(self, variable: str, a: View, b: View, may_be_unset: bool) -> View:
        facts = self._code.facts

        def whole(x: Whole, y: Whole, low: Whole | None = None) -> Whole:
            is_own = x.is_plain_variable and x.variables <= self._own
            if is_own or (x.is_captured if may_be_unset else facts.are_equal(x, y)):
                return x
            return facts.bound(self._variable(variable), low, None)

        buffer = a.buffer
        if buffer.variable not in self._own and (may_be_unset or buffer != b.buffer):
            buffer = Buffer(self._variable(variable), varies=True)
            self.buffers.append(buffer.variable)
        shape = tuple(whole(x, y, ZERO) for x, y in zip(a.shape, b.shape, strict=True))
        if a.strides == b.strides and shape == a.shape and not may_be_unset:
            strides = a.strides
        elif is_row_major(self._code, a) and is_row_major(self._code, b):
            strides = row_major(shape)
        else:
            strides = tuple(whole(x, y) for x, y in zip(a.strides, b.strides, strict=True))
        made = View(
            buffer._replace(slots=a.buffer.slots | b.buffer.slots),
            shape,
            strides,
            whole(a.offset, b.offset),
            a.dtype if a.dtype is not None and b.dtype is not None and a.dtype == b.dtype else None,
            a.name if a.name == b.name else "",
            a.why_read_only or b.why_read_only,
        )
        is_same = vars(made) | {"dtype": str(made.dtype)} == vars(replace(a, base=None)) | {"dtype": str(a.dtype)}
        return a if is_same else made

    def move(self, edge: Edge, merged: Names) -> None:
        moves: dict[str, ast.expr] = {}
        for name, value in merged.items():
            self._moves(value, edge.names.get(name), moves)
        with self._code.into(edge.statements):
            read = nodes.variables_in([ast.Expr(each) for each in moves.values()], ast.Load)
            if moves.keys() & read:
                for variable, node in moves.items():
                    moves[variable] = nodes.name(self._code.fresh())
                    self._code.emit(nodes.assign(moves[variable].id, node))  # type: ignore[attr-defined]
            for variable, node in moves.items():
                self._code.emit(nodes.assign(variable, node))

    def _moves(self, to: Value, value: Value | None, moves: dict[str, ast.expr]) -> None:
        if to is value or value is None:
            return
        if isinstance(to, Maybe):
            if not isinstance(value, Maybe):
                moves[to.flag] = nodes.literal(not is_none(value))
            self._moves(to.value, value.value if isinstance(value, Maybe) else None if is_none(value) else value, moves)
        elif isinstance(to, OneOf) and isinstance(value, Known):
            moves[to.variable] = nodes.literal(self._code.number_of(value))
        elif isinstance(to, Sequence) and isinstance(value, Sequence):
            for part, item in zip(to.items, value.items, strict=True):
                self._moves(part, item, moves)
        elif isinstance(to, View) and isinstance(value, View):
            if to.buffer.variable in self._own and to.buffer.variable != value.buffer.variable:
                moves[to.buffer.variable] = nodes.name(value.buffer.variable)
            pairs = zip((to.offset, *to.shape, *to.strides), (value.offset, *value.shape, *value.strides), strict=True)
            for place, whole in pairs:
                variable = next(iter(place.variables), "")
                if variable in self._own and place.is_plain_variable and place != whole and variable not in moves:
                    moves[variable] = whole.node()


def _form(given: Sequence) -> object:
    return given.type, given.fields, len(given.items)


def _are_the_same(a: Value, b: Value) -> bool:
    if isinstance(a, Known) and isinstance(b, Known):
        return a.is_the_same_as(b)
    if isinstance(a, Kind) and isinstance(b, Kind):
        return a.dtype is not None and b.dtype is not None and a.dtype == b.dtype
    return (
        isinstance(a, FixedList)
        and isinstance(b, FixedList)
        and (a.lengths, ast.dump(a.node)) == (b.lengths, ast.dump(b.node))
    )
