"""Element-wise work on whole arrays: broadcasting, storing, and assignment."""

import ast
import functools
from collections.abc import Callable

from ferry._lowering import nodes
from ferry._lowering.code import Code
from ferry._lowering.layouts import order_of, strides_like
from ferry._lowering.values import (
    Array,
    Column,
    FixedList,
    Index,
    Kind,
    Lazy,
    Read,
    Refusal,
    Scalar,
    Selection,
    Sequence,
    Span,
    Value,
    View,
    element_of,
    node_of,
    strides_in_numpy,
    within,
)
from ferry._lowering.wholes import ONE, ZERO, Whole, row_major

BOOL, INT64, FLOAT64 = Kind.named("bool"), Kind.named("int64"), Kind.named("float64")
CALL_COST = 8  # of a function such as exp, in additions
_MISMATCH = "the shapes of two arrays cannot be broadcast together; make them equal"
_OTHER_TYPE = "this dtype depends on the path that a number took; give the number one type, as with 0.0 or float(x)"
# Each of these, with those after it, is a class of types. The widths of floats matter only to rounding.
_WIDER_TYPES = (
    "int8 uint8",
    "int16 uint16",
    "int32 uint32",
    "int64 uint64 plain_int64 plain_uint64",
    "float32 float64 plain_float64",
    "complex64 complex128 plain_complex128",
)


def may_vary_in_type(value: Value) -> bool:
    """Whether it may be a number whose type depends on the path taken."""
    if not isinstance(value, Scalar) or value.whole is not None or isinstance(value.node, ast.Constant):
        return False
    return not getattr(value.node, "id", "").startswith("@")


def require_planned_type(code: Code, numbers: list[ast.expr]) -> None:
    """An array's dtype is fixed as the code is compiled, so these numbers must give the same one as it runs."""
    actual = [code.keep(each) for each in numbers]
    planned = [code.keep(Kind.of(each).node) for each in actual]

    def agree(names: str) -> ast.expr:
        a, b = (nodes.either(*(nodes.has_type(each, names) for each in side)) for side in (actual, planned))
        return nodes.compare(a, ast.Eq, b)

    classes = (" ".join(_WIDER_TYPES[k:]) for k in range(len(_WIDER_TYPES)))
    code.require(nodes.both(*map(agree, classes)), "TypeError", _OTHER_TYPE)


def is_row_major(code: Code, view: View) -> bool:
    pairs = zip(view.shape, view.strides, row_major(view.shape), strict=True)
    return all(size == 1 or code.facts.are_equal(a, b) or code.facts.are_equal(size, 1) for size, a, b in pairs)


def length_of(code: Code, span: Span) -> Whole:
    step, distance = span.step.constant, span.stop - span.start
    # A polynomial is computed with no check for overflow.
    is_from_zero = step == 1 and span.start == 0
    if not is_from_zero and not code.facts.proves(distance + 2**47, -distance + 2**47):
        return code.whole(_far_count_node(span), ZERO)
    if step is None:
        return code.whole(_count_node(span), ZERO)
    distance *= 1 if step > 0 else -1
    return code.divided(code.at_least_zero(distance + (abs(step) - 1)), Whole(abs(step)))


def _count_node(span: Span) -> ast.expr:
    backwards = nodes.binary((span.start - span.stop).node(), ast.FloorDiv, span.step.node())
    return nodes.call("max", ast.UnaryOp(ast.USub(), backwards), ZERO.node())


def _far_count_node(span: Span) -> ast.expr:
    """The ends may be too far apart for an int64, but not for a uint64."""

    def count(low: Whole, high: Whole, stride: Whole) -> ast.expr:
        if stride == 1:
            return nodes.binary(nodes.call("max", high.node(), low.node()), ast.Sub, low.node())
        gap, divisor = (Kind.named("uint64").cast(each.node()) for each in (high - low - 1, stride))
        steps = nodes.primitive("index", nodes.binary(gap, ast.FloorDiv, divisor), "a size")
        is_ahead = nodes.compare(low.node(), ast.Lt, high.node())
        return ast.IfExp(is_ahead, nodes.binary(steps, ast.Add, ONE.node()), ZERO.node())

    forwards, backwards = count(span.start, span.stop, span.step), count(span.stop, span.start, -span.step)
    if span.step.constant is not None:
        return forwards if span.step.constant > 0 else backwards
    return ast.IfExp(nodes.compare(span.step.node(), ast.Gt, ZERO.node()), forwards, backwards)


def _require_exact(code: Code, number: ast.expr) -> None:
    """It may be an integer that is about to become a float, since it is one on another path."""
    is_whole, is_planned_whole = (nodes.has_type(each, _WIDER_TYPES[3]) for each in (number, Kind.of(number).node))
    size = nodes.call("abs", nodes.binary(number, ast.Mult, nodes.literal(1.0)))
    is_small = nodes.compare(size, ast.Lt, nodes.literal(2.0**53))
    code.require(nodes.either(nodes.negation(is_whole), is_planned_whole, is_small), "TypeError", _OTHER_TYPE)


def _as_operand(code: Code, value: Value) -> Array:
    """A number keeps the type that it has as the code runs."""
    if not isinstance(value, Scalar):
        return as_array(code, value)
    node = code.keep(value.node)
    return Lazy((), BOOL if value.is_bool else Kind.of(node), lambda index: node)


def as_array(code: Code, value: Value, kind: Kind | None = None) -> Array:
    """The items of a list or a tuple are converted to `kind`, if there is one."""
    if isinstance(value, Array):
        return value
    if isinstance(value, Scalar):
        made = _as_operand(code, value)
        if kind is None and may_vary_in_type(value):
            _require_exact(code, made.element([]))
        return made
    if isinstance(value, Selection):
        return _compacted(code, value)
    if isinstance(value, Span):
        start, step = value.start, value.step
        return Lazy((length_of(code, value),), INT64, lambda index: INT64.cast((start + index[0] * step).node()))
    if isinstance(value, Column):
        raise Refusal("pandas has its own rules for whole columns, such as skipping NaNs; take its .to_numpy()")
    if not _is_nested(value):
        raise Refusal(f"this is {value.described}, where an array is needed; use an array")
    value = _with_steady_leaves(code, value)
    if kind is None:
        kind = joined_kind(code, [each for each in within(value) if not isinstance(each, Sequence)])
    rows = [as_array(code, as_element(each, kind), kind) for each in value.parts()]
    if len({len(row.shape) for row in rows}) > 1:
        raise Refusal("the rows of an array have different numbers of axes; give them one shape")
    made = code.allocate((Whole(len(rows)), *(rows[0].shape if rows else ())), kind)
    for k, row in enumerate(rows):
        for a, b in zip(row.shape, rows[0].shape, strict=True):
            code.require_equal(a, b, "the rows of an array have different lengths; make them equal")
        fill(code, made.remapped(row.shape, functools.partial(lambda first, rest: [first, *rest], Whole(k))), row)
    return made


def _is_nested(value: Value) -> bool:
    return isinstance(value, FixedList) or (isinstance(value, Sequence) and value.type is not dict)


def _with_steady_leaves(code: Code, value: Value) -> Value:
    """As tuples of numbers and arrays."""
    if isinstance(value, FixedList):
        value = Sequence([value.item(nodes.literal(k)) for k in range(value.lengths[0])])
    if _is_nested(value):
        return Sequence([_with_steady_leaves(code, each) for each in value.parts()])
    return value.at(code.keep(value.node)) if isinstance(value, Scalar) else as_array(code, value)


def as_element(value: Value, kind: Kind) -> Value:
    """Unlike an array, a number that does not fit is an error."""
    if isinstance(value, Scalar) and not isinstance(value.constant, bool):
        return Scalar(nodes.primitive("as_stored", value.node, kind.node))
    return value


def joined_kind(code: Code, parts: list[Value]) -> Kind:
    """Of an array that is made of these numbers and arrays."""
    kinds = [_as_operand(code, each).kind for each in parts]
    if any(map(may_vary_in_type, parts)):
        require_planned_type(code, [getattr(a, "node", b.node) for a, b in zip(parts, kinds, strict=True)])
    distinct = list({str(each.dtype) if each.dtype else ast.dump(each.node): each for each in kinds}.values())
    if len(distinct) < 2:
        return distinct[0] if distinct else FLOAT64
    return Kind.of(functools.reduce(lambda a, b: nodes.binary(a, ast.Add, b), (each.node for each in distinct)))


def unwrapped(array: Array) -> Array | Scalar:
    """A result with no axes is a number."""
    return array if array.shape else element_of(array, array.kind.cast(array.element([])))


def stored(code: Code, value: Value) -> View:
    array = as_array(code, value)
    if isinstance(array, View):
        return array
    return _copied(code, array, code.allocate(array.shape, array.kind))


def stored_as_in_numpy(code: Code, value: Value) -> View:
    """For an array whose layout the user may see. Ferry's own are row-major."""
    array = as_array(code, value)
    if isinstance(array, View):
        return array
    return _copied(code, array, allocate_like(code, array, array.kind))


def _copied(code: Code, array: Array, into: View) -> View:
    fill(code, into, array)
    into.why_read_only = array.why_read_only if isinstance(array, Lazy) else ""
    return into


def allocate_like(code: Code, model: Array, kind: Kind) -> View:
    order = order_of(code.facts, [model])
    if order == sorted(order):
        return code.allocate(model.shape, kind)
    made = code.allocate(tuple(model.shape[axis] for axis in order), kind)
    shape = tuple(made.shape[order.index(axis)] for axis in range(len(order)))
    return made.remapped(shape, lambda index: [index[axis] for axis in order])


def _compacted(code: Code, chosen: Selection) -> View:
    count, mask = code.fresh("count"), chosen.mask
    code.emit(nodes.assign(count, ZERO.node()))
    code.nest(mask.shape, lambda index: code.emit(nodes.update(count, ast.Add, nodes.call("int", mask.element(index)))))
    made = code.allocate((code.whole(nodes.name(count), ZERO),), chosen.array.kind)
    code.emit(nodes.assign(count, ZERO.node()))

    def append(index: Index) -> None:
        with code.when(mask.element(index)):
            code.emit(nodes.assign(made.at(nodes.name(count)), made.kind.cast(chosen.array.element(index))))
            code.emit(nodes.update(count, ast.Add, ONE.node()))

    code.nest(mask.shape, append)
    return made


def is_costly(array: Array) -> bool:
    """Whether an element is worth storing rather than computing again."""
    return array.cost.constant is None or array.cost.constant >= CALL_COST


def stretched(code: Code, array: Array, shape: tuple[Whole, ...]) -> Array:
    """Broadcasts it to that shape."""
    extra = len(array.shape) - len(shape)
    for size in array.shape[: max(extra, 0)]:
        code.require_equal(size, ONE, _MISMATCH)
    steps: list[Whole] = []
    for own, size in zip(reversed(array.shape), reversed(shape), strict=False):
        if code.facts.are_equal(own, size):
            steps.append(ONE)
        elif code.facts.are_equal(own, 1):
            steps.append(ZERO)
        else:
            is_long = nodes.compare(own.node(), ast.NotEq, ONE.node())
            code.require(
                nodes.either(nodes.compare(own.node(), ast.Eq, size.node()), nodes.negation(is_long)),
                "ValueError",
                _MISMATCH,
            )
            steps.append(ONE if code.facts.proves(own - 2) else code.whole(nodes.call("int", is_long), ZERO, ONE))
    steps.reverse()
    if is_costly(array) and (ZERO in steps or any(size != 1 for size in shape[: max(-extra, 0)])):
        array = stored(code, array)
    first = len(shape) - len(steps)
    return array.remapped(
        shape, lambda index: [ZERO] * extra + [a * b for a, b in zip(index[first:], steps, strict=True)]
    )


def common_shape(code: Code, shapes: list[tuple[Whole, ...]]) -> tuple[Whole, ...]:
    def common(a: Whole, b: Whole) -> Whole:
        if b == 1 or code.facts.are_equal(a, b) or code.facts.proves(a - 2) or code.facts.are_equal(b, 1):
            return a
        if code.facts.are_equal(a, 1) or code.facts.proves(b - 2):
            return b
        return code.whole(ast.IfExp(nodes.compare(a.node(), ast.Eq, ONE.node()), b.node(), a.node()), ZERO)

    rank = max(map(len, shapes))
    padded = [(ONE,) * (rank - len(shape)) + shape for shape in shapes]
    return tuple(functools.reduce(common, sizes) for sizes in zip(*padded, strict=True))


def elementwise(
    code: Code, compute: Callable[..., ast.expr], operands: list[Value], kind: Kind | None = None, cost: int = 1
) -> Value:
    """Without a kind, `compute` must add no statements."""
    if all(isinstance(each, Scalar) for each in operands):
        return Scalar(compute(*map(node_of, operands)), is_bool=kind is BOOL)
    chosen = [each for each in operands if isinstance(each, Selection)]
    if chosen and all(isinstance(each, Scalar) or getattr(each, "mask", None) is chosen[0].mask for each in operands):
        inner = [each.array if isinstance(each, Selection) else each for each in operands]
        return Selection(as_array(code, elementwise(code, compute, inner, kind, cost)), chosen[0].mask)
    arrays = [_as_operand(code, each) for each in operands]
    if kind is None:
        # A plain number takes the type of the array that it meets, so it stands for itself.
        examples = [
            a.element([]) if isinstance(v, Scalar) else a.kind.node for v, a in zip(operands, arrays, strict=True)
        ]
        kind = Kind.of(compute(*examples))
        if any(map(may_vary_in_type, operands)):
            ones = [
                example if isinstance(v, Scalar) else a.kind.cast(ONE.node())
                for v, a, example in zip(operands, arrays, examples, strict=True)
            ]
            require_planned_type(code, [compute(*ones)])
    shape = common_shape(code, [each.shape for each in arrays])
    layout = functools.cache(functools.partial(strides_like, code.facts, arrays))
    arrays = [stretched(code, each, shape) for each in arrays]
    return unwrapped(
        Lazy(
            shape,
            kind,
            lambda index: compute(*(each.element(index) for each in arrays)),
            [read for each in arrays for read in each.reads()],
            sum((each.cost - 1 for each in arrays), Whole(cost + 1)),
            layout=layout,
        )
    )


def converted(array: Array, kind: Kind, keeps_order: bool = False) -> Lazy:
    made = Lazy(array.shape, kind, lambda index: kind.cast(array.element(index)), array.reads(), array.cost)
    made.layout = functools.partial(strides_in_numpy, array) if keeps_order else None
    return made


def _in_memory_order(code: Code, target: View, body: Callable[[Index], None], cost: Whole) -> None:
    if len(target.shape) > 1 and target.strides[0] == 1 and target.strides[-1] != 1:
        code.each(target.shape[::-1], lambda index: body(index[::-1]), cost)
    else:
        code.each(target.shape, body, cost)


def fill(
    code: Code, target: View, source: Array, op: type[ast.operator] | None = None, mask: Array | None = None
) -> None:
    """They have one shape, and no element is read after it is written."""

    def store(index: Index) -> None:
        value, place = source.element(index), target.element(index)
        if op is not None:
            code.emit(nodes.update(place, op, value, overflow="wraps"))
        else:
            code.emit(nodes.assign(place, target.kind.cast(value)))

    def store_if_chosen(index: Index) -> None:
        assert mask is not None
        with code.when(mask.element(index)):
            store(index)

    _in_memory_order(code, target, store if mask is None else store_if_chosen, source.cost)


def _are_apart(code: Code, a: View, b: View) -> bool:
    """Whether two views of one base lie on different sides along some axis."""
    if a.base is None or b.base is None or a.base[0] is not b.base[0]:
        return False
    ends = [
        [base[1]([ZERO] * len(view.shape)), base[1]([size - 1 for size in view.shape])]
        for view, base in ((a, a.base), (b, b.base))
    ]
    return any(
        code.facts.proves(*((x[axis] - y[axis]) * sign - 1 for x in ends[0] for y in ends[1]))
        for axis in range(len(ends[0][0]))
        for sign in (1, -1)
    )


def _clash(code: Code, target: View, read: Read) -> bool | ast.expr:
    """Whether a store to the target may change what another element reads, or else the test for that."""
    view, is_aligned = read
    a, b = target.buffer, view.buffer
    if a.variable != b.variable and not code.outside.assume_apart(a.slots, b.slots):
        return True
    if a.variable != b.variable and not a.varies and not b.varies:
        return False
    if is_aligned and (target.offset, target.strides) == (view.offset, view.strides):
        return False
    if a.variable == b.variable:
        return not _are_apart(code, target, view)
    return nodes.primitive("are_one_buffer", nodes.name(a.variable), nodes.name(b.variable))


def require_writable(code: Code, target: Value) -> View:
    """The caller is about to write to it."""
    reason = getattr(target, "why_read_only", "")
    if reason or not isinstance(target, View):
        raise Refusal(reason or f"this is {target.described} that has no name, so a store would be lost; name it first")
    code.note_write("" if target.buffer.varies else target.buffer.variable)
    return target


def assign(
    code: Code, into: Value, value: Value, op: type[ast.operator] | None = None, mask: Array | None = None
) -> None:
    """As NumPy does, it reads the whole value before it writes."""
    target = require_writable(code, into)
    source = _as_operand(code, value) if op else as_array(code, as_element(value, target.kind), target.kind)
    if op is not None:
        example = source.element([]) if isinstance(value, Scalar) else source.kind.node
        result = Kind.of(nodes.binary(target.kind.node, op, example))
        code.emit(nodes.primitive("fits_in_place", target.kind.node, result.node))
    wide = stretched(code, source, target.shape)
    if mask is not None and any(_clash(code, target, read) for read in mask.reads()):
        mask = stored(code, converted(mask, BOOL))
    clashes = [each for read in wide.reads() if (each := _clash(code, target, read))]

    def through_a_copy() -> None:
        copy = code.allocate(source.shape, source.kind)
        fill(code, copy, source, mask=mask if source.shape == target.shape else None)
        fill(code, target, stretched(code, copy, target.shape), op, mask)

    tests = list({ast.dump(each): each for each in clashes if isinstance(each, ast.expr)}.values())
    if True in clashes:
        through_a_copy()
    elif tests:
        with code.when(nodes.either(*tests)) as otherwise:
            through_a_copy()
        with code.into(otherwise):
            fill(code, target, wide, op, mask)
    else:
        fill(code, target, wide, op, mask)
