"""Lowers `for` and `while`, and what they loop over."""

import ast
import functools
from collections.abc import Callable

from ferry._lowering import expressions, indexing, nodes, parallel, statements
from ferry._lowering.arrays import length_of
from ferry._lowering.code import USUAL_TRIPS, Code
from ferry._lowering.frames import Exit, Frame, Join, settled, unknown
from ferry._lowering.liveness import Liveness, assigned_in
from ferry._lowering.operators import LONGEST_LIST
from ferry._lowering.values import (
    Array,
    Column,
    FixedList,
    Generator,
    Items,
    Known,
    Records,
    Refusal,
    Scalar,
    Sequence,
    Span,
    Unusable,
    Value,
    View,
    within,
)
from ferry._lowering.wholes import ONE, ZERO, Whole

Loop = ast.For | ast.While


def items_of(frame: Frame, value: Value) -> Items:
    code = frame.code
    if isinstance(value, Items):
        return value
    if isinstance(value, Span):
        return Items(length_of(code, value), lambda k: Scalar.of(value.start + k * value.step))
    if isinstance(value, FixedList):
        return Items(Whole(value.lengths[0]), lambda k: value.item(k.node()))
    if isinstance(value, Generator) and len(value.node.generators) == 1 and not value.node.generators[0].ifs:
        own, (clause,) = _frame_of(value), value.node.generators
        source = items_of(frame, value.source)

        def item(k: Whole) -> Value:
            statements.assign(own, clause.target, source.item(k))
            return settled(code, expressions.expression(own, value.node.elt))

        return Items(source.count, item, [source])
    whole = settled(code, value.view if isinstance(value, Column) else value)
    if isinstance(whole, Sequence):
        whole = Sequence([Known(key) for key in whole.fields]) if whole.type is dict else whole
        count = Whole(len(whole.items))
    elif isinstance(whole, Array | Records):
        count = (indexing.rows_of(whole) if isinstance(whole, Records) else whole).shape[0]
    else:
        raise Refusal(f"compiled code cannot loop over {value.described} here; loop over range(n), an array or a tuple")
    return Items(count, lambda k: expressions.subscript(frame, whole, Scalar.of(k)), [whole])


def _frame_of(generator: Generator) -> Frame:
    outer, own = generator.frame, assigned_in(each.target for each in generator.node.generators)
    return Frame(outer.code, outer.file, own, outer.look_up, Liveness([]))


def unrolled(code: Code, value: Value, expected: int | None = None) -> list[Value]:
    """Its items, one by one. With `expected`, their count may be known only as the code runs."""
    if isinstance(value, Sequence) and value.type is not dict:
        return value.items
    if isinstance(value, Generator):
        return _generated(_frame_of(value), value, 0)
    items = items_of(code.frames[-1], value)
    count = code.facts.pinned(items.count) if expected is None or items.count.constant is not None else expected
    if count is None or count > LONGEST_LIST:
        raise Refusal(
            f"the length of a list or a tuple must be known before the code runs, and be at most {LONGEST_LIST}; "
            "use np.array([...]), or sum(...) of a generator"
        )
    code.require_equal(items.count, Whole(count), f"this does not have {count} items to unpack")
    return [items.item(Whole(k)) for k in range(count)]


def _generated(own: Frame, generator: Generator, depth: int) -> list[Value]:
    clauses, made = generator.node.generators, []
    if depth == len(clauses):
        return [settled(own.code, expressions.expression(own, generator.node.elt))]
    clause = clauses[depth]
    for item in unrolled(own.code, expressions.operand(own, clause.iter) if depth else generator.source):
        if isinstance(clause.target, ast.Name) and isinstance(item, Scalar) and item.constant is not None:
            own.names[clause.target.id], own.masks = item, {}
        else:
            statements.assign(own, clause.target, item)
        tests = [expressions.condition(own, each).constant for each in clause.ifs]
        if None in tests:
            raise Refusal(
                "the length of this list depends on data; use a mask, as in a[a > 0], or sum(...) of a generator"
            )
        if all(tests):
            made += _generated(own, generator, depth + 1)
    return made


class _BecomesAnArray(Refusal):
    """A variable is a number before a loop and an array after its first trip."""


class _State:
    """What lowering a loop's body changes, for starting again."""

    def __init__(self, frame: Frame, exits: list[Exit]) -> None:
        self._frame, self._exits = frame, [*exits, frame.returns]
        self._counts, self._held = [len(each.edges) for each in self._exits], len(frame.code.held)
        self._rest = dict(frame.names), frame.nesting, frame.code.scope.carried

    def restore(self) -> None:
        frame = self._frame
        for each, count in zip(self._exits, self._counts, strict=True):
            del each.edges[count:]
        del frame.code.held[self._held :]
        names, frame.nesting, frame.code.scope.carried = self._rest
        frame.names, frame.is_reachable = dict(names), True


def _repeat(frame: Frame, node: Loop, trips: Whole, trip: Callable[[], None], exits: list[Exit]) -> list[ast.stmt]:
    """Gives the body. The frame is left as at the loop's head.

    It first takes each variable to keep its form from trip to trip, and starts again wherever that turns out wrong.
    """
    code, join, entry = frame.code, Join(frame), frame.edge()[0]
    carried = sorted(frame.liveness.at_head[node] & assigned_in([node]))
    head = {name: unknown(value) if name in carried else value for name, value in entry.names.items()}
    head = {name: value for name, value in head.items() if name in frame.liveness.at_head[node]}
    state, outer = _State(frame, exits), code.scope.carried
    is_settled = False
    while not is_settled:
        state.restore()
        frame.names, code.scope.carried = dict(head), outer + join.buffers
        frame.nesting += 1
        with code.into() as body, code.repeated(trips):
            trip()
            back = frame.edge()
        is_settled = True
        for name in carried if back else ():
            before = head.get(name)
            after = (
                join.unify(frame.variable(name), before, back[0].names.get(name)) if name in back[0].names else before
            )
            if isinstance(after, Unusable) and isinstance(before, Scalar) and isinstance(back[0].names[name], View):
                raise _BecomesAnArray(f"'{name}' starts as a number and becomes an array; start it with np.zeros")
            if after is not None and after is not before:
                head[name] = unknown(after)
                is_settled &= before is None and isinstance(after, Scalar)
    frame.nesting -= 1
    for edge in (entry, *back):
        join.move(edge, head)
    frame.names, frame.is_reachable, code.scope.carried = head, True, outer
    return body


def _summed_in(place: ast.expr) -> list[str]:
    """The variables that an element's place has as they are."""
    if isinstance(place, nodes.Unchecked):
        return _summed_in(place.left) + _summed_in(place.right)
    return [place.id] if isinstance(place, ast.Name) else []


def count(frame: Frame, node: ast.For, span: Span, on_item: Callable[[Whole], None], exits: list[Exit]) -> None:
    code, counter = frame.code, frame.code.steady("counter")
    if code.facts.proves(span.step - 1):
        index, trips = code.facts.bound(counter, span.start, span.stop - 1), span.stop - span.start
    elif code.facts.proves(-span.step - 1):
        index, trips = code.facts.bound(counter, span.stop + 1, span.start), span.start - span.stop
    else:
        index, trips = code.facts.bound(counter, None, None), Whole(USUAL_TRIPS)
    if span.step.constant not in (1, -1) and trips.constant is None:
        trips = Whole(USUAL_TRIPS)
    state = _State(frame, exits)
    try:
        body = _repeat(frame, node, trips, lambda: on_item(index), exits)
    except _BecomesAnArray as changed:
        # In `total = 0` and then `total += row`, the first trip differs from the rest.
        if span.step.constant is None or not code.facts.proves((span.stop - span.start) * span.step - 1):
            raise Refusal(str(changed)) from None
        state.restore()
        on_item(span.start)
        if frame.is_reachable:
            count(frame, node, Span(span.start + span.step, span.stop, span.step), on_item, exits)
        return
    # A loop that only walks through arrays ends soon, and a test for Ctrl-C in it would keep it from being vectorised.
    parts = [part for each in body for part in ast.walk(each)]
    walks_an_array = any(isinstance(each, ast.Subscript) and counter in _summed_in(each.slice) for each in parts)
    if not walks_an_array or any(isinstance(each, nodes.For | ast.While) for each in parts):
        if trips.constant is None or trips.constant > USUAL_TRIPS:
            with code.into() as polls:
                code.poll(ONE)
            body[:0] = polls
    elif code.scope.trips and trips.constant is None:
        code.poll(trips)
    code.emit(nodes.count(counter, [span.start.node(), span.stop.node(), span.step.node()], body))


def _iterate(frame: Frame, node: ast.For, over: Value, on_item: Callable[[Value], None], exits: list[Exit]) -> None:
    code = frame.code
    if isinstance(over, Generator):
        return _generate(frame, node, over, _frame_of(over), 0, on_item, exits)
    if isinstance(over, Span):
        return count(frame, node, over, lambda index: on_item(Scalar.of(index)), exits)
    items = items_of(frame, over)
    code.held.append(items)
    tuples = [each for each in within(items) if isinstance(each, Sequence)]
    if items.count.constant is None or (items.count != 0 and all(_holds_numbers_alike(each) for each in tuples)):
        return count(frame, node, Span(ZERO, items.count, ONE), lambda index: on_item(items.item(index)), exits)
    # Each item may have another form, as the functions or arrays in a tuple do.
    for k in range(items.count.constant):
        if frame.is_reachable:
            on_item(items.item(Whole(k)))
    return None


def _holds_numbers_alike(items: Sequence) -> bool:
    """A short one is unrolled too, so that what is known of its items stays known."""
    forms = {tuple((type(part), len(part.parts())) for part in within(each)) for each in items.items}
    return len(items.items) > 8 and len(forms) == 1 and all(kind in (Scalar, Sequence) for kind, _ in forms.pop())


def _generate(
    frame: Frame,
    node: ast.For,
    generator: Generator,
    own: Frame,
    depth: int,
    on_item: Callable[[Value], None],
    exits: list[Exit],
) -> None:
    clauses = generator.node.generators
    if depth == len(clauses):
        return on_item(expressions.expression(own, generator.node.elt))
    clause = clauses[depth]

    def filtered(tests: list[ast.expr]) -> None:
        if not tests:
            return _generate(frame, node, generator, own, depth + 1, on_item, exits)
        rest = functools.partial(filtered, tests[1:])
        return statements.branch(
            frame, expressions.condition(own, tests[0]), rest, lambda: None, frame.liveness.at_head[node]
        )

    def step(item: Value) -> None:
        statements.assign(own, clause.target, item)
        frame.code.held += own.names.values()
        filtered(clause.ifs)

    return _iterate(frame, node, expressions.operand(own, clause.iter) if depth else generator.source, step, exits)


def _with_exit(frame: Frame, to: Exit, write: Callable[[], None], live: frozenset[str]) -> None:
    frame.nesting += 1
    with frame.code.into() as body:
        write()
        edges = frame.edge()
    frame.nesting -= 1
    frame.code.emit(nodes.block(body, to.label))
    frame.merge(to.edges + edges, live)


def trip(frame: Frame, node: Loop, broken: Exit, item: Value | None) -> None:
    """The body, once."""
    if isinstance(node, ast.For) and item is not None:
        statements.assign(frame, node.target, item)
    continued = Exit(frame.code.label())
    frame.loops.append((broken, continued))
    _with_exit(frame, continued, lambda: statements.block(frame, node.body), frame.liveness.at_head[node])
    frame.loops.pop()


def _while(frame: Frame, node: ast.While, broken: Exit) -> None:
    code, ended = frame.code, Exit(frame.code.label())

    def once() -> None:
        code.poll(ONE)
        test = expressions.condition(frame, node.test)
        statements.branch(frame, test, lambda: None, lambda: frame.jump(ended), list(frame.names))
        if frame.is_reachable:
            trip(frame, node, broken, None)

    def write() -> None:
        code.emit(ast.While(nodes.literal(True), _repeat(frame, node, Whole(USUAL_TRIPS), once, [broken, ended]), []))
        frame.is_reachable = False

    _with_exit(frame, ended, write, frame.liveness.at_head[node] | assigned_in([node.test]))


def loop(frame: Frame, node: Loop) -> None:
    broken = Exit(frame.code.label())

    def write() -> None:
        if isinstance(node, ast.While):
            _while(frame, node, broken)
        else:
            over = expressions.operand(frame, node.iter)
            if isinstance(over, FixedList) and getattr(node.iter, "id", None) in assigned_in([node]):
                over = Sequence(unrolled(frame.code, over))
            if not (isinstance(over, Span) and parallel.offer(frame, node, over)):
                _iterate(frame, node, over, functools.partial(trip, frame, node, broken), [broken])
        statements.block(frame, node.orelse)

    _with_exit(frame, broken, write, frame.liveness.after[node])
