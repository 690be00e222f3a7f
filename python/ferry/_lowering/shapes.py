"""NumPy's functions that give other views of an array's elements."""

from dataclasses import replace

from ferry._lowering import nodes
from ferry._lowering.arrays import as_array, converted, is_row_major, stored, stretched, unwrapped
from ferry._lowering.code import Code
from ferry._lowering.registry import axes_of, axis_of, lowers, shape_of
from ferry._lowering.values import Array, Flat, Index, Lazy, Refusal, Scalar, Sequence, Value, View, is_none, scattered
from ferry._lowering.wholes import ONE, ZERO, Whole, product, row_major

_MAY_BE_A_COPY = "this may be a copy of a strided view, where a store would be lost; call .copy() first"
_FLAT_IS_STRIDED = "this is .flat of an array that is not row-major; store one element at a time, as in a.flat[k] = x"


def read_only(array: Array, reason: str) -> Array:
    assert isinstance(array, View | Lazy)
    return replace(array, why_read_only=reason)


def _permuted(array: Array, axes: list[int]) -> Value:
    shape = tuple(array.shape[axis] for axis in axes)
    return unwrapped(array.remapped(shape, lambda index: [index[axes.index(axis)] for axis in range(len(axes))]))


@lowers("numpy.transpose", ".transpose")
def transpose(code: Code, a: Value, *given: Value, axes: Value | None = None) -> Value:
    array = as_array(code, a)
    axes = axes or (given[0] if len(given) == 1 else Sequence(list(given)) if given else None)
    order = axes_of(code, axes, len(array.shape))
    if len(order) != len(array.shape):
        raise Refusal(f"a transpose of {len(array.shape)} axes was given {len(order)}; name each once")
    return _permuted(array, order[::-1] if is_none(axes) else order)


@lowers("numpy.swapaxes", ".swapaxes")
def _swapaxes(code: Code, a: Value, axis1: Value, axis2: Value) -> Value:
    array = as_array(code, a)
    x, y = (axis_of(code, each, len(array.shape)) for each in (axis1, axis2))
    return _permuted(array, [y if axis == x else x if axis == y else axis for axis in range(len(array.shape))])


@lowers("numpy.moveaxis")
def _moveaxis(code: Code, a: Value, source: Value, destination: Value) -> Value:
    array = as_array(code, a)
    moved, to = (axis_of(code, each, len(array.shape)) for each in (source, destination))
    order = [axis for axis in range(len(array.shape)) if axis != moved]
    return _permuted(array, [*order[:to], moved, *order[to:]])


@lowers("numpy.flip")
def _flip(code: Code, m: Value, axis: Value | None = None) -> Value:
    array = as_array(code, m)
    axes, shape = axes_of(code, axis, len(array.shape)), array.shape
    return unwrapped(
        array.remapped(shape, lambda index: [shape[k] - 1 - at if k in axes else at for k, at in enumerate(index)])
    )


@lowers("numpy.expand_dims")
def _expand_dims(code: Code, a: Value, axis: Value) -> Value:
    array = as_array(code, a)
    new = axis_of(code, axis, len(array.shape) + 1)
    return array.remapped((*array.shape[:new], ONE, *array.shape[new:]), lambda index: index[:new] + index[new + 1 :])


@lowers("numpy.squeeze", ".squeeze")
def _squeeze(code: Code, a: Value, axis: Value | None = None) -> Value:
    array = as_array(code, a)
    axes = axes_of(code, axis, len(array.shape))
    if is_none(axis):
        if not all(code.facts.are_equal(size, 1) or code.facts.are_unequal(size, 1) for size in array.shape):
            raise Refusal("which sizes are 1 is known only as the code runs; name the axis")
        axes = [k for k in axes if code.facts.are_equal(array.shape[k], 1)]
    for k in axes:
        code.require_equal(array.shape[k], ONE, "an axis that is squeezed out is longer than 1")
    kept = [k for k in range(len(array.shape)) if k not in axes]
    return unwrapped(
        _onto_axes(array, tuple(array.shape[k] for k in kept), dict(zip(kept, range(len(kept)), strict=True)))
    )


def _onto_axes(array: Array, shape: tuple[Whole, ...], new_axes: dict[int, int]) -> Array:
    """Its other axes have one element."""

    def own_index(index: Index) -> Index:
        return [index[new_axes[k]] if k in new_axes else ZERO for k in range(len(array.shape))]

    return array.remapped(shape, own_index)


@lowers("numpy.broadcast_to")
def _broadcast_to(code: Code, array: Value, shape: Value) -> Value:
    return read_only(
        stretched(code, as_array(code, array), shape_of(code, shape)), "a broadcast view is read-only; copy it"
    )


@lowers("numpy.diagonal", ".diagonal")
def _diagonal(code: Code, a: Value, offset: Value | None = None) -> Value:
    array = as_array(code, a)
    if len(array.shape) != 2:
        raise Refusal("a diagonal is compiled only for two axes; index the others first")
    shift = ZERO if offset is None else code.whole_of(offset, "an offset")
    column = code.at_least_zero(shift)
    row = column - shift
    down, across = array.shape[0] - row, array.shape[1] - column
    size = down if code.facts.proves(across - down) else code.whole(nodes.call("min", down.node(), across.node()))
    made = array.remapped((code.at_least_zero(size),), lambda index: [index[0] + row, index[0] + column])
    return read_only(made, "a diagonal is read-only; use np.fill_diagonal, or a loop")


def _sizes(code: Code, given: list[Value], count: Whole) -> tuple[Whole, ...]:
    """One may be -1."""
    free = [
        k
        for k, each in enumerate(given)
        if isinstance(each, Scalar) and each.whole is not None and code.facts.are_equal(each.whole, -1)
    ]
    sizes = list(shape_of(code, Sequence([Scalar.of(1) if k in free[:1] else each for k, each in enumerate(given)])))
    message = "an array cannot take a shape with another number of elements"
    if free:
        code.require_non_negative(product(sizes) - 1, message)
        sizes[free[0]] = code.divided(count, product(sizes))
    code.require_equal(product(sizes), count, message)
    return tuple(sizes)


@lowers("numpy.reshape", ".reshape")
def _reshape(code: Code, a: Value, *given: Value, shape: Value | None = None) -> Value:
    array = as_array(code, a)
    wanted = [shape] if shape else list(given)
    sizes = _sizes(
        code, wanted[0].items if len(wanted) == 1 and isinstance(wanted[0], Sequence) else wanted, product(array.shape)
    )
    old, new = ([k for k, size in enumerate(each) if size != 1] for each in (array.shape, sizes))
    if len(old) == len(new) and all(
        code.facts.are_equal(array.shape[j], sizes[k]) for j, k in zip(old, new, strict=True)
    ):
        return unwrapped(_onto_axes(array, sizes, dict(zip(old, new, strict=True))))
    view = stored(code, array)
    if len(old) == 1:
        strides = tuple(each * view.strides[old[0]] for each in row_major(sizes))
        return unwrapped(replace(view, shape=sizes, strides=strides, base=None))
    if not is_row_major(code, view):
        view = stored(code, converted(view, view.kind))
        view.why_read_only = _MAY_BE_A_COPY
    return unwrapped(replace(view, shape=sizes, strides=row_major(sizes), base=None))


def _as_copy(array: Array) -> Array:
    """For a function that gives a view if the strides allow, which may be known only as the code runs."""
    made = converted(array, array.kind)
    if isinstance(array, View) and not all(each.is_captured for each in array.shape + array.strides):
        made.why_read_only = _MAY_BE_A_COPY
    return made


@lowers("numpy.ravel", ".ravel")
def _ravel(code: Code, a: Value) -> Value:
    array = as_array(code, a)
    if isinstance(array, View) and not is_row_major(code, array):
        array = _as_copy(array)
    return _reshape(code, array, Scalar.of(product(array.shape)))


@lowers(".flat")
def _flat(code: Code, a: Value) -> Value:
    """Unlike `ravel`, it is never a copy."""
    if not isinstance(a, View) or len(a.shape) < 2 or is_row_major(code, a):
        return _ravel(code, a)
    made = Flat((product(a.shape),), a.kind, lambda index: a.element(code.unravelled(index[0], a.shape)), scattered(a))
    made.of, made.why_read_only = a, _FLAT_IS_STRIDED
    return made


@lowers(".flatten")
def _flatten(code: Code, a: Value) -> Value:
    array = as_array(code, a)
    return _reshape(code, converted(array, array.kind), Scalar.of(product(array.shape)))


@lowers("numpy.ascontiguousarray")
def _ascontiguousarray(code: Code, a: Value) -> Value:
    array = as_array(code, a)
    return array if isinstance(array, View) and is_row_major(code, array) else _as_copy(array)
