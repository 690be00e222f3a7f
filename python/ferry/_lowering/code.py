"""Collects the statements of the lowered functions."""

import ast
import contextlib
import enum
import functools
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from ferry._captures import Call
from ferry._lowering import nodes
from ferry._lowering.outside import Outside
from ferry._lowering.values import Buffer, Index, Kind, Known, Refusal, Scalar, Value, View, buffers_in
from ferry._lowering.wholes import ONE, ZERO, Facts, Whole, product, row_major
from ferry._plans import Caution
from ferry._translation.source import Source, error_at
from ferry._translation.trees import FunctionNode
from ferry._translation.world import Form, Meaning
from ferry.errors import TranslationError

if TYPE_CHECKING:
    from ferry._lowering.frames import Frame
    from ferry._lowering.random import Stream

# Writes the host's code for a part of a loop, from that part's shape and the map from its indices to the loop's.
Part: TypeAlias = Callable[[tuple[Whole, ...], Callable[[Index], Index]], ast.expr | None]

USUAL_TRIPS = 16
_LEAST_WORK_TO_OFFER = 1024


class Needs(enum.IntEnum):
    """What a launch needs, as in python/bindings/native_function.hpp."""

    NOTHING = 0  # its iterations are independent, and give the same bits wherever they run
    THREADS = 1  # the same, but for a reduction's grouping
    WIDE_PARTS = 2  # as the first, but each of the host's threads should get one long run
    TEST = 3  # it is a user's parallel loop, whose updates may have to be atomic
    PROOF = 4  # it is a serial loop, unless its iterations are proved independent


@dataclass
class Lowered:
    """One function, as python/bindings/definitions.hpp reads it."""

    tree: ast.FunctionDef
    file: str
    others: list["Lowered"]
    is_exported = False
    prefix = ""
    rewrite = None
    types: dict[str, str] = field(default_factory=dict)
    compute = staticmethod(Source.compute)

    @property
    def name(self) -> str:
        return self.tree.name

    def look_up(self, path: list[str]) -> Meaning:
        if len(path) > 1:
            return Form.ABSENT, None
        if path[0].startswith("@"):
            slot, _, member = path[0][1:].partition(".")
            return Form.CAPTURED, (int(slot), member)
        return (Form.FUNCTION, self.others[int(path[0][1:])]) if path[0].startswith("&") else (Form.BUILTIN, path[0])

    def error(self, message: str, file: str, line: int, column: int, end_column: int) -> TranslationError:
        return error_at(TranslationError, message, file, line, column, end_column)


@dataclass
class Scope:
    """The state of one lowered function."""

    is_native: bool
    may_launch: bool
    may_allocate: bool = True
    is_in_nest: bool = False  # so what is emitted computes one element
    may_share: bool = False  # in a user's parallel loop, whose iterations may update one element
    offered_loops: int = 0  # of the user's, round this place
    statements: list[ast.stmt] = field(default_factory=list)
    carried: list[str] = field(default_factory=list)  # the buffers that loops round this place take from trip to trip
    trips: list[Whole] = field(default_factory=list)  # of those loops
    work: list[Whole] = field(default_factory=list)  # the products of those, for each loop so far


def _dropped(result: object) -> None:
    """Only a reduction's body gives anything."""


class Code:
    def __init__(self, call: Call, caution: Caution) -> None:
        self.facts = Facts(not caution.numbers_may_vary)
        self.outside = Outside(call, self.facts, caution.arrays_may_overlap)
        self.scope = Scope(False, False)
        self.functions: list[Lowered] = []
        self.frames: list[Frame] = []
        self.stream: Stream | None = None
        self.held: list[Value] = []  # by the statements that are under way
        self.library_calls: list[Callable[..., bool]] = []
        self.recursive: list[tuple[object, ast.expr]] = []
        self.lists: set[str] = set()  # the variables that hold them
        self._objects: list[Known] = []
        self.trees: dict[object, FunctionNode] = {}
        self._writes: list[int] = []  # for each store of the user's, when its target came into being
        self.file = ""
        self.place: ast.stmt | ast.expr = ast.Pass(lineno=1, col_offset=0)
        self.calls = itertools.count(1)
        self._numbers = itertools.count()
        self._steady: set[str] = set()

    def fresh(self, stem: str = "t") -> str:
        """The translator does not check that such a variable has a value."""
        return f"{stem}#g{next(self._numbers)}"

    def label(self) -> str:
        return f"ferry_label{next(self._numbers)}"

    def number_of(self, given: Known) -> int:
        if not any(each.is_the_same_as(given) for each in self._objects):
            self._objects.append(given)
        return next(k for k, each in enumerate(self._objects) if each.is_the_same_as(given))

    def note_write(self, variable: str) -> None:
        """A buffer that varies may be of any age, and so gets no name."""
        born = re.search(r"#g?(\d+)", variable)
        self._writes.append(int(born[1]) if born else -1)

    def watch(self) -> Callable[[], bool]:
        """The result tells whether something has been written since that could be read before."""
        first, now = len(self._writes), next(self._numbers)
        return lambda: any(born < now for born in self._writes[first:])

    def poll(self, steps: Whole) -> None:
        if self.scope.is_native and not self.scope.is_in_nest:
            self.emit(nodes.primitive("poll", steps.node()))

    def locate(self, node: Any) -> Any:
        ast.copy_location(node, self.place).file = self.file
        return node

    def emit(self, statement: ast.stmt | ast.expr) -> None:
        self.scope.statements.append(self.locate(ast.Expr(statement) if isinstance(statement, ast.expr) else statement))

    @contextlib.contextmanager
    def into(self, statements: list[ast.stmt] | None = None) -> Iterator[list[ast.stmt]]:
        outer, self.scope.statements = self.scope.statements, [] if statements is None else statements
        try:
            yield self.scope.statements
        finally:
            self.scope.statements = outer

    @contextlib.contextmanager
    def when(self, test: ast.expr) -> Iterator[list[ast.stmt]]:
        """It gives the statements of the `else`."""
        otherwise: list[ast.stmt] = []
        with self.into() as body:
            yield otherwise
        self.emit(ast.If(test, body, otherwise))

    def gap(self) -> list[ast.stmt]:
        """A place for statements that are known only later."""
        body: list[ast.stmt] = []
        self.emit(nodes.block(body, ""))
        return body

    def keep(self, node: ast.expr, stem: str = "t") -> ast.expr:
        """Its present value, in code that may be repeated."""
        if isinstance(node, ast.Constant) or (isinstance(node, ast.Name) and self.is_steady(node.id)):
            return node
        variable = self.steady(stem)
        self.emit(nodes.assign(variable, node))
        return nodes.name(variable)

    def steady(self, stem: str) -> str:
        """A variable that is assigned in one place."""
        variable = self.fresh(stem)
        self._steady.add(variable)
        return variable

    def is_steady(self, variable: str) -> bool:
        return variable.startswith("@") or variable in self._steady

    def whole(
        self, node: ast.expr, low: Whole | None = None, high: Whole | None = None, purpose: str = "a size"
    ) -> Whole:
        variable = self.steady("n")
        self.emit(nodes.assign(variable, nodes.primitive("index", node, purpose)))
        return self.facts.bound(variable, low, high)

    def whole_of(self, value: Value, purpose: str) -> Whole:
        if not isinstance(value, Scalar):
            raise Refusal(f"{purpose} must be an integer, and this is {value.described}; use an integer")
        known = value.whole
        # A polynomial is computed with no check for overflow.
        if known is not None and (known.is_plain_variable or self.facts.proves(known + 2**47, -known + 2**47)):
            return known
        return self.whole(value.node, purpose=purpose)

    def require(self, test: ast.expr, exception: str, message: str) -> None:
        self.emit(nodes.primitive("require", test, exception, message))

    def require_equal(self, a: Whole, b: Whole, message: str) -> None:
        if not self.facts.are_equal(a, b):
            self.require(nodes.compare(a.node(), ast.Eq, b.node()), "ValueError", message)

    def require_non_negative(self, given: Whole, message: str) -> None:
        if not self.facts.proves(given):
            self.require(nodes.compare(given.node(), ast.GtE, nodes.literal(0)), "ValueError", message)

    def at_least_zero(self, given: Whole, high: Whole | None = None) -> Whole:
        if self.facts.proves(given):
            return given
        return (
            ZERO if given.constant is not None else self.whole(nodes.call("max", given.node(), ZERO.node()), ZERO, high)
        )

    def divided(self, given: Whole, divisor: Whole) -> Whole:
        """The dividend is not negative, and the divisor is positive."""
        if divisor == 1:
            return given
        if given.constant is not None and divisor.constant is not None:
            return Whole(given.constant // divisor.constant)
        return self.whole(nodes.Unchecked(given.node(), ast.Div(), divisor.node()), ZERO, given)

    def unravelled(self, flat: Whole, shape: tuple[Whole, ...]) -> Index:
        index: Index = []
        for size in reversed(shape[1:]):
            quotient = self.divided(flat, size)
            index.append(self.whole(nodes.Unchecked(flat.node(), ast.Mod(), size.node()), ZERO, size - 1))
            flat = quotient
        return [flat, *reversed(index)] if shape else []

    def allocate(self, shape: tuple[Whole, ...], kind: Kind) -> View:
        if not self.scope.may_allocate:
            raise Refusal("a recursive function cannot make an array here; pass it one, or write a loop")
        kept = self.scope.carried
        if self.scope.is_native:
            live = (*self.held, *(value for frame in self.frames for value in frame.names.values()))
            kept = [each for each in buffers_in(live, set()) if not each.startswith("@")]
        shape = tuple(size if len(size.terms) <= 2 else self.whole(size.node(), size, size) for size in shape)
        variable = self.steady("array")
        roots = map(nodes.name, dict.fromkeys(kept))
        sizes = [size.node() for size in shape] or [ONE.node()]
        count = functools.reduce(lambda a, b: nodes.binary(a, ast.Mult, b), sizes)
        self.emit(nodes.assign(variable, nodes.primitive("allocate", kind.node, count, *roots)))
        made = View(Buffer(variable), shape, row_major(shape), dtype=kind.dtype)
        self.held.append(made)
        return made

    @contextlib.contextmanager
    def repeated(self, trips: Whole) -> Iterator[None]:
        """Counts the work of a loop's body."""
        scope = self.scope
        scope.trips.append(trips)
        scope.work.append(product(scope.trips))
        try:
            yield
        finally:
            scope.trips.pop()

    def nest(self, shape: tuple[Whole, ...], body: Callable[[Index], None], simd: bool | str = False) -> None:
        """Serial loops. With `simd` the innermost one's trips are independent, except for a sum of that name."""
        scope = self.scope
        if scope.trips and product(shape).constant is None:
            self.poll(product(shape))
        outer, scope.may_launch, scope.is_in_nest = (scope.may_launch, scope.is_in_nest), False, True
        self._nest(shape, [], body, simd)
        scope.may_launch, scope.is_in_nest = outer

    def _nest(self, shape: tuple[Whole, ...], index: Index, body: Callable[[Index], None], simd: bool | str) -> None:
        if len(index) == len(shape):
            return body(index)
        size = shape[len(index)]
        if size == 1:
            return self._nest(shape, [*index, ZERO], body, simd)
        counter = self.steady("counter")
        with self.into() as statements, self.repeated(size):
            self._nest(shape, [*index, self.facts.bound(counter, ZERO, size - 1)], body, simd)
        is_simd = bool(simd) and not any(isinstance(node, nodes.For) for each in statements for node in ast.walk(each))
        total = simd if is_simd and isinstance(simd, str) else None
        self.emit(nodes.count(counter, [size.node()], statements, is_simd, total))
        return None

    def function(
        self, title: str, parameters: list[str], write: Callable[[], ast.expr | None], scope: Scope | None = None
    ) -> tuple[Lowered, Scope]:
        outer, self.scope = self.scope, scope or Scope(False, False)
        try:
            if (result := write()) is not None:
                self.emit(ast.Return(result))
            tree = self.locate(nodes.function(title, parameters, nodes.without_idle_blocks(self.scope.statements)))
            return Lowered(tree, self.file, self.functions), self.scope
        finally:
            self.scope = outer

    def refer_to(self, function: Lowered) -> ast.expr:
        self.functions.append(function)
        return nodes.name(f"&{len(self.functions) - 1}")

    @property
    def has_cheap_memory(self) -> bool:
        """Whether this runs on the host, once for a whole array. A kernel should rather compute again than store."""
        return self.scope.is_native and self.scope.may_allocate and not self.scope.is_in_nest

    def is_worth_offering(self, work: Whole) -> bool:
        return self.scope.may_launch and (work.constant is None or work.constant >= _LEAST_WORK_TO_OFFER)

    def launch(
        self,
        shape: tuple[Whole, ...],
        body: Callable[[Index], ast.expr | None],
        needs: Needs,
        combine: Lowered | None = None,
        on_host: Part | None = None,
        cost: Whole = ONE,
    ) -> ast.expr:
        """Offers a loop to the runtime. It gives whether that has run it, and for a reduction also the total."""
        axes = [axis for axis, size in enumerate(shape) if size != 1] or [0]
        groups = [axes[:-2], *([axis] for axis in axes[-2:])] if len(axes) > 2 else [[axis] for axis in axes]
        counts = [product(shape[axis] for axis in group) for group in groups]

        def index_at(flats: Index) -> Index:
            index = [ZERO] * len(shape)
            for group, flat in zip(groups, flats, strict=True):
                for axis, at in zip(group, self.unravelled(flat, tuple(shape[k] for k in group)), strict=True):
                    index[axis] = at
            return index

        indices = [self.steady("index") for _ in groups]
        flats = [self.facts.bound(each, ZERO, count - 1) for each, count in zip(indices, counts, strict=True)]
        scope = Scope(False, False, may_share=needs is Needs.TEST)
        kernel = self.function("kernel", indices, lambda: body(index_at(flats)), scope)[0]
        ends = [self.steady("first"), self.steady("count")]
        first = self.facts.bound(ends[0], ZERO, counts[0] - 1)
        own_shape = (self.facts.bound(ends[1], ONE, counts[0] - first), *counts[1:])

        def write_part() -> ast.expr | None:
            def whole_index(index: Index) -> Index:
                return index_at([index[0] + first, *index[1:]])

            if on_host is not None:
                return on_host(own_shape, whole_index)
            self.nest(own_shape, lambda index: _dropped(body(whole_index(index))), simd=True)
            return None

        part = self.function("part", ends, write_part, Scope(True, False))[0]
        further = list(dict.fromkeys(nodes.free_variables(kernel.tree) + nodes.free_variables(part.tree)))
        if lists := self.lists.intersection(further):
            raise Refusal(f"a parallel loop cannot share the list '{min(lists).partition('#')[0]}'; make it an array")
        for each in (kernel, part):
            each.tree.args.args += map(ast.arg, further)
        own = {*indices, *nodes.variables_in(scope.statements, ast.Store)}
        inner = [self.facts.highest(each, own) or Whole(USUAL_TRIPS) for each in dict.fromkeys(scope.work)]
        # The host's own code has no atomics.
        has_atomics = any(nodes.is_primitive(each, "atomic") for each in ast.walk(kernel.tree))
        return nodes.primitive(
            "launch",
            self.refer_to(kernel),
            self.refer_to(combine) if combine else nodes.literal(None),
            nodes.call("float", (product(shape) * sum(inner, cost if cost.constant else ONE)).node()),
            int(needs),
            nodes.literal(None) if has_atomics else self.refer_to(part),
            len(counts),
            *(count.node() for count in counts),
            *map(nodes.name, further),
        )

    @contextlib.contextmanager
    def unless_launched(
        self, shape: tuple[Whole, ...], body: Callable[[Index], None], cost: Whole, on_host: Part | None = None
    ) -> Iterator[None]:
        """What is emitted inside runs only if the runtime has not run the loop."""
        if shape and self.is_worth_offering(product(shape) * cost):
            needs = Needs.NOTHING if on_host is None else Needs.WIDE_PARTS
            with self.when(nodes.negation(self.launch(shape, body, needs, on_host=on_host, cost=cost))):
                yield
        else:
            yield

    def each(self, shape: tuple[Whole, ...], body: Callable[[Index], None], cost: Whole = ONE) -> None:
        """A loop whose iterations are independent."""
        with self.unless_launched(shape, body, cost):
            self.nest(shape, body, simd=True)
