"""Subscripts of arrays: integers, slices, masks, and arrays of indices."""

import ast
from collections.abc import Callable
from dataclasses import replace

from ferry._lowering import nodes
from ferry._lowering.arrays import (
    as_array,
    assign,
    common_shape,
    converted,
    elementwise,
    length_of,
    require_writable,
    stored,
    stretched,
    unwrapped,
)
from ferry._lowering.code import Code
from ferry._lowering.outside import constant
from ferry._lowering.values import (
    Array,
    FixedList,
    Flat,
    Index,
    Kind,
    Known,
    Lazy,
    Maybe,
    Records,
    Refusal,
    Scalar,
    Selection,
    Sequence,
    Slice,
    Span,
    Value,
    View,
    element_of,
    is_none,
    scattered,
)
from ferry._lowering.wholes import ONE, ZERO, Whole

EVERYTHING = Slice(Known(None), Known(None), Known(None))
_MASK_MISMATCH = "a mask has another shape than its array; make them equal"
_COMMUTATIVE = (ast.Add, ast.Mult, ast.BitAnd, ast.BitOr, ast.BitXor)


def _axis_name(array: Array, axis: int) -> str:
    name = f"'{array.name}'" if isinstance(array, View) and array.name else "an array"
    return name if len(array.shape) == 1 else f"axis {axis} of {name}"


def _proved_index(code: Code, at: Scalar, size: Whole) -> Whole | None:
    if at.whole is not None and code.facts.proves(at.whole, size - 1 - at.whole):
        return at.whole
    if at.whole is not None and code.facts.proves(-at.whole - 1, at.whole + size):
        return at.whole + size
    return None


def checked_index(code: Code, at: Scalar, size: Whole, of: str) -> Whole:
    if (proved := _proved_index(code, at, size)) is not None:
        return proved
    return code.whole(nodes.primitive("checked_index", at.node, size.node(), of), ZERO, size - 1)


def _element(code: Code, view: View, index: list[Scalar]) -> ast.expr:
    """It adds no statement, so that `a[k] += x` stays one, which the compiler can make atomic."""
    known, checked = view.offset, []
    for axis, (at, size, stride) in enumerate(zip(index, view.shape, view.strides, strict=True)):
        if (proved := _proved_index(code, at, size)) is not None:
            known += proved * stride
            continue
        inside = nodes.primitive("checked_index", at.node, size.node(), _axis_name(view, axis))
        checked.append(inside if stride == 1 else nodes.Unchecked(inside, ast.Mult(), stride.node()))
    place = checked.pop(0) if checked and known == 0 else known.node()
    for each in checked:
        place = nodes.Unchecked(place, ast.Add(), each)
    return view.at(place)


def _end_of_slice(code: Code, given: Value, default: Whole, size: Whole, low: Whole) -> Whole:
    """It counts from the end if it is negative, and is clamped to [low, low + size]."""
    if isinstance(given, Maybe):
        made = code.fresh("n")
        code.emit(nodes.assign(made, default.node()))
        with code.when(nodes.name(given.flag)):
            code.emit(nodes.assign(made, _end_of_slice(code, given.value, default, size, low).node()))
        return code.whole(nodes.name(made), low, low + size)
    if is_none(given):
        return default
    at, high, proves = code.whole_of(given, "an end of a slice"), low + size, code.facts.proves
    if proves(at):
        if proves(high - at):
            return at
        return code.whole(nodes.call("min", at.node(), high.node()), low, high)
    if proves(-at - 1, at + size - low):
        return at + size
    forwards, backwards = nodes.call("min", at.node(), high.node()), nodes.call("max", (at + size).node(), low.node())
    return code.whole(ast.IfExp(nodes.compare(at.node(), ast.Lt, ZERO.node()), backwards, forwards), low, high)


def _sliced(code: Code, part: Slice, size: Whole) -> tuple[Whole, Whole, Whole]:
    """As (first, step, count)."""
    step = ONE if is_none(part.step) else code.whole_of(part.step, "the step of a slice")
    if step == 0:
        raise Refusal("the step of a slice is zero; give it another")
    if code.facts.proves(step - 1):
        low, first, stop = ZERO, ZERO, size
    elif code.facts.proves(-step - 1):
        low, first, stop = -ONE, size - 1, -ONE
    else:
        code.require(nodes.compare(step.node(), ast.NotEq, ZERO.node()), "ValueError", "the step of a slice is zero")
        low = -code.whole(nodes.call("int", nodes.compare(step.node(), ast.Lt, ZERO.node())), ZERO, ONE)
        first, stop = -low * (size - 1), size + low * (size + 1)
    first, stop = (_end_of_slice(code, part.start, first, size, low), _end_of_slice(code, part.stop, stop, size, low))
    count = length_of(code, Span(first, stop, step))
    if step.constant is None or abs(step.constant) > 1 << 16:
        # A step that leaves the array at once may be too large for a stride.
        step = code.whole(ast.IfExp(nodes.compare(count.node(), ast.Gt, ONE.node()), step.node(), ONE.node()))
    return first, step, count


def _entries(code: Code, index: Value) -> list[Value]:
    def entry(value: Value) -> Value:
        if isinstance(value, View) and not value.shape:
            value = unwrapped(value)
        if isinstance(value, Scalar) and value.is_bool:
            raise Refusal(
                "one bool as an index adds an axis in NumPy, which is not compiled; write int(...) for 0 or 1"
            )
        if isinstance(value, Known) and isinstance(value.value, slice):
            return Slice(*map(constant, (value.value.start, value.value.stop, value.value.step)))
        return as_array(code, value) if isinstance(value, Sequence | FixedList | Selection | Span) else value

    return [
        entry(each) for each in (index.items if isinstance(index, Sequence) and index.type is not list else [index])
    ]


def _is_mask(value: Value) -> bool:
    return isinstance(value, Array) and value.kind.is_bool


def positions_in(code: Code, mask: Array) -> list[Value]:
    """As np.nonzero."""
    kind = Kind.named("int64")

    def along(axis: int) -> Value:
        return as_array(code, Selection(Lazy(mask.shape, kind, lambda index: index[axis].node()), mask))

    return [along(axis) for axis in range(len(mask.shape))]


def _expanded(code: Code, array: Array, entries: list[Value]) -> list[Value]:
    """With an entry for each axis, and no ellipsis or mask."""
    dots = [each for each in entries if isinstance(each, Known) and each.value is Ellipsis]
    used = sum(len(e.shape) if isinstance(e, Array) and _is_mask(e) else not is_none(e) for e in entries) - len(dots)
    if used > len(array.shape) or len(dots) > 1:
        raise Refusal(f"this has {used} indices for {len(array.shape)} axes; give an array one index for each axis")
    made: list[Value] = []
    for each in entries if dots else [*entries, Known(Ellipsis)]:
        if isinstance(each, Array) and _is_mask(each):
            axis = sum(not is_none(earlier) for earlier in made)
            for own, size in zip(each.shape, array.shape[axis:], strict=False):
                _require_same_size(code, own, size)
            made += positions_in(code, each)
        else:
            is_dots = isinstance(each, Known) and each.value is Ellipsis
            made += [EVERYTHING] * (len(array.shape) - used) if is_dots else [each]
    return made


def _require_same_size(code: Code, a: Whole, b: Whole) -> None:
    if not code.facts.are_equal(a, b):
        code.require(nodes.compare(a.node(), ast.Eq, b.node()), "IndexError", _MASK_MISMATCH)


def _basic(code: Code, array: Array, entries: list[Value]) -> tuple[Array, list[int]]:
    """Applies all but the arrays of indices. It also gives the axes that are left for those."""
    shape: list[Whole] = []
    maps: list[tuple[Whole, Whole, int]] = []  # for each of the array's axes: first + step * index[k]
    left = []
    for each in entries:
        size = ONE if is_none(each) else array.shape[len(maps)]
        if isinstance(each, Scalar):
            maps.append((checked_index(code, each, size, _axis_name(array, len(maps))), ZERO, 0))
            continue
        if isinstance(each, Slice):
            first, step, size = _sliced(code, each, size)
            maps.append((first, step, len(shape)))
        elif isinstance(each, Array):
            maps.append((ZERO, ONE, len(shape)))
            left.append(len(shape))
        elif not is_none(each):
            raise Refusal(f"an index cannot be {each.described}; use an integer, a slice or an array")
        shape.append(size)
    made = array.remapped(tuple(shape), lambda index: [a if b == 0 else a + b * index[k] for a, b, k in maps])
    return made, left


def _gathered(
    code: Code, array: Array, entries: list[Value]
) -> tuple[tuple[Whole, ...], Callable[[Index], ast.expr], list[Array]]:
    """As (shape, element, what it reads), for a subscript with arrays of indices."""
    part, axes = _basic(code, array, entries)
    indices = [each for each in entries if isinstance(each, Array)]
    for each in indices:
        code.emit(Kind.of(each.kind.node, "index").node)
    common = common_shape(code, [each.shape for each in indices])
    indices = [stretched(code, each, common) for each in indices]
    # As in NumPy, their axes stay in place if the indices that are no slices stand together, and else come first.
    advanced = [k for k, each in enumerate(entries) if isinstance(each, Array | Scalar)]
    first = axes[0] if advanced[-1] - advanced[0] == len(advanced) - 1 else 0
    others = [size for axis, size in enumerate(part.shape) if axis not in axes]

    def element(index: Index) -> ast.expr:
        chosen, own = index[first : first + len(common)], index[:first] + index[first + len(common) :]
        for axis, each in zip(axes, indices, strict=True):
            own.insert(
                axis, checked_index(code, Scalar(each.element(chosen)), part.shape[axis], _axis_name(part, axis))
            )
        return part.element(own)

    return (*others[:first], *common, *others[first:]), element, [part, *indices]


def _whole_mask(code: Code, array: Array, entries: list[Value]) -> Array | None:
    mask = entries[0] if len(entries) == 1 else None
    if not isinstance(mask, Array) or not _is_mask(mask) or len(mask.shape) != len(array.shape):
        return None
    for own, size in zip(mask.shape, array.shape, strict=True):
        _require_same_size(code, own, size)
    return mask


def _is_one_element(array: Array, entries: list[Value]) -> bool:
    return len(entries) == len(array.shape) and all(isinstance(each, Scalar) for each in entries)


def field_of(records: Records, name: str) -> View:
    if name not in records.names:
        raise Refusal(f"there is no field {name!r}; use one of {', '.join(records.names)}")
    return records.field(name)


def subscript(code: Code, whole: Array | Selection | Records, index: Value) -> Value:
    if isinstance(whole, Records):
        if isinstance(index, Known) and isinstance(index.value, str):
            field = field_of(whole, index.value)
            return field if field.shape else Scalar(field.element([]))
        return _records(code, whole, index)
    array, entries = as_array(code, whole), _entries(code, index)
    if isinstance(array, View) and _is_one_element(array, entries):
        return element_of(array, _element(code, array, [each for each in entries if isinstance(each, Scalar)]))
    if (mask := _whole_mask(code, array, entries)) is not None:
        return Selection(array, mask)
    entries = _expanded(code, array, entries)
    if any(isinstance(each, Array) for each in entries):
        shape, element, read = _gathered(code, array, entries)
        return Lazy(shape, array.kind, element, scattered(*read), array.cost + 1)
    part = _basic(code, array, entries)[0]
    return unwrapped(part)


def _records(code: Code, records: Records, index: Value) -> Records:
    entries = _entries(code, index)
    if not all(isinstance(each, Scalar | Slice) for each in entries):
        raise Refusal("records take only integers and slices here; choose a field first, as in a['x'][chosen]")
    entries = [Scalar.of(code.whole_of(each, "an index")) if isinstance(each, Scalar) else each for each in entries]
    entries = [Slice(*(_as_whole(code, end) for end in e.parts())) if isinstance(e, Slice) else e for e in entries]

    def field(name: str) -> View:
        whole = records.field(name)
        part = _basic(code, whole, _expanded(code, whole, entries))[0]
        assert isinstance(part, View)
        return part

    return replace(records, field=field)


def _as_whole(code: Code, end: Value) -> Value:
    return end if is_none(end) else Scalar.of(code.whole_of(end, "an end of a slice"))


def store(code: Code, whole: Value, index: Value, value: Value, op: type[ast.operator] | None = None) -> None:
    """`whole[index] = value`, or with `op` its augmented form."""
    if isinstance(whole, Records):
        if isinstance(index, Known) and isinstance(index.value, str):
            return store(code, field_of(whole, index.value), Sequence([]), value, op)
        return _store_records(code, _records(code, whole, index), value)
    if isinstance(whole, Flat) and whole.of is not None and isinstance(index, Scalar):
        places = code.unravelled(checked_index(code, index, whole.shape[0], _axis_name(whole, 0)), whole.of.shape)
        return store(code, whole.of, Sequence([*map(Scalar.of, places)]), value, op)
    array, entries = require_writable(code, whole), _entries(code, index)
    if _is_one_element(array, entries) and isinstance(value, Scalar):
        return _store_element(code, array, [each for each in entries if isinstance(each, Scalar)], value.node, op)
    mask = _whole_mask(code, array, entries)
    if mask is not None and (isinstance(value, Scalar) or (isinstance(value, Selection) and value.mask is mask)):
        return assign(code, array, value.array if isinstance(value, Selection) else value, op, mask)
    entries = _expanded(code, array, entries)
    if not any(isinstance(each, Array) for each in entries):
        return assign(code, _basic(code, array, entries)[0], value, op)
    return _scatter(code, array, entries, value, op)


def _as_augmented(place: ast.expr, value: ast.expr) -> tuple[type[ast.operator] | None, ast.expr]:
    """`a[k] = a[k] + x` as `a[k] += x`, which stays an update whichever type x has in an iteration."""
    if isinstance(value, ast.BinOp):
        if ast.dump(value.left) == ast.dump(place):
            return type(value.op), value.right
        if isinstance(value.op, _COMMUTATIVE) and ast.dump(value.right) == ast.dump(place):
            return type(value.op), value.left
    return None, value


def _store_element(code: Code, view: View, index: list[Scalar], value: ast.expr, op: type[ast.operator] | None) -> None:
    """NumPy tests that a number fits a signed element. An update can be atomic only if that test follows the store."""
    place = _element(code, view, index)
    if op is None and code.scope.may_share and ast.dump(place) in ast.dump(value):
        # The compiler would not see that two copies of an index's checks lead to one element.
        steady = view.at(code.keep(vars(place)["slice"]))
        op, value = _as_augmented(steady, nodes.replaced(value, place, steady))
        place = steady
    if op is not None:
        # Ferry's own functions, such as np.add.at, wrap as NumPy's do.
        is_own = code.frames[-1].file is None
        overflow: nodes.Overflow = "wraps" if is_own else "raises_later" if code.scope.may_share else "raises"
        return code.emit(nodes.update(place, op, value, overflow=overflow))
    is_update = view.buffer.variable in (getattr(each, "id", "") for each in ast.walk(value))
    if not (is_update and code.scope.may_share and (view.dtype is None or view.dtype.kind == "i")):
        return code.emit(nodes.assign(place, value))
    new = code.keep(value)
    code.emit(nodes.assign(place, view.kind.cast(new)))
    code.keep(nodes.primitive("as_stored", new, view.kind.node))


def _store_records(code: Code, records: Records, value: Value) -> None:
    if isinstance(value, Records) and len(value.names) == len(records.names):
        parts = [subscript(code, value, Known(name)) for name in value.names]
    else:
        parts = value.items if isinstance(value, Sequence) else [value] * len(records.names)
    if len(parts) != len(records.names):
        raise Refusal(f"a record of {len(records.names)} fields cannot be given {value.described}; give one for each")
    parts = [Scalar(code.keep(each.node)) if isinstance(each, Scalar) else each for each in parts]
    for name, part in zip(records.names, parts, strict=True):
        store(code, records, Known(name), part)


def _scatter(code: Code, array: View, entries: list[Value], value: Value, op: type[ast.operator] | None) -> None:
    """It runs in order, since the last of several stores to one place wins."""

    def apart(each: Array) -> Array:
        may_clash = any(
            view.buffer.varies
            or array.buffer.varies
            or view.buffer == array.buffer
            or not code.outside.assume_apart(view.buffer.slots, array.buffer.slots)
            for view, _ in each.reads()
        )
        return stored(code, converted(each, each.kind)) if may_clash else each

    shape, element, read = _gathered(
        code, array, [apart(each) if isinstance(each, Array) else each for each in entries]
    )
    if op is not None:
        old = Lazy(shape, array.kind, element, scattered(*read))
        value = elementwise(code, lambda a, b: nodes.binary(a, op, b), [old, value])
        code.emit(nodes.primitive("fits_in_place", array.kind.node, as_array(code, value).kind.node))
    source = stretched(code, apart(as_array(code, value)), shape)

    def body(index: Index) -> None:
        new = code.keep(source.element(index))
        code.emit(nodes.assign(element(index), new if isinstance(value, Scalar) else array.kind.cast(new)))

    code.nest(shape, body)


def rows_of(records: Records) -> Array:
    """Something with the shape of a structured array."""
    if records.plain_field is None:
        raise Refusal("this structured array has no field of single numbers; use one of its fields")
    return records.field(records.plain_field)
