"""NumPy's functions that make arrays."""

import ast
import functools
from dataclasses import replace

from ferry._lowering import nodes
from ferry._lowering.arrays import (
    FLOAT64,
    INT64,
    allocate_like,
    as_array,
    as_element,
    converted,
    fill,
    joined_kind,
    may_vary_in_type,
    require_planned_type,
    stored,
    stretched,
    unwrapped,
)
from ferry._lowering.code import Code
from ferry._lowering.registry import LOWERINGS, axis_of, kind_of, lowers, shape_of
from ferry._lowering.values import (
    Array,
    Column,
    FixedList,
    Index,
    Kind,
    Lazy,
    Refusal,
    Scalar,
    Selection,
    Sequence,
    Value,
    is_none,
    node_of,
    strides_in_numpy,
)
from ferry._lowering.wholes import ZERO, Whole


def _as_given(code: Code, a: Value, dtype: Value | None) -> Array:
    """For a function whose result has the type of `a`, unless it is given another."""
    array = as_array(code, a, None if is_none(dtype) else kind_of(dtype, FLOAT64))
    if is_none(dtype) and may_vary_in_type(a) and code.frames[-1].file is not None:
        require_planned_type(code, [array.element([])])
    return array


def _filled(code: Code, shape: tuple[Whole, ...], kind: Kind, value: Value | None) -> Value:
    if not shape:
        raise Refusal("an array with no axes is not compiled; use a number")
    if value is None:
        return code.allocate(shape, kind)
    if isinstance(value, Scalar) and not isinstance(value.constant, float | bool):
        # One of Python's integers must fit. Other numbers are cast.
        number = code.keep(value.node)
        with code.when(nodes.has_type(number, "plain_int64 plain_uint64")):
            code.keep(node_of(as_element(Scalar(number), kind)))
    return converted(stretched(code, as_array(code, value, kind), shape), kind)


def _new(
    value: Value | None, code: Code, shape: Value, dtype: Value | None = None, order: Value | None = None
) -> Value:
    sizes, kind = shape_of(code, shape), kind_of(dtype, FLOAT64)
    if getattr(order, "value", "C") != "F":
        return _filled(code, sizes, kind, value)
    return stored(code, _filled(code, sizes[::-1], kind, value)).remapped(sizes, lambda index: index[::-1])


def _like(
    value: Value | None, code: Code, a: Value, dtype: Value | None = None, *, shape: Value | None = None
) -> Value:
    model = as_array(code, a)
    sizes = model.shape if shape is None or is_none(shape) else shape_of(code, shape)
    kind = kind_of(dtype, model.kind)
    if len(sizes) < 2 or not is_none(shape) or code.frames[-1].file is None:
        return _filled(code, sizes, kind, value)
    if value is None:
        return allocate_like(code, model, kind)
    made = as_array(code, _filled(code, sizes, kind, value))
    assert isinstance(made, Lazy)
    return replace(made, layout=functools.partial(strides_in_numpy, model))


for _name, _value in (("empty", None), ("zeros", Scalar.of(0)), ("ones", Scalar.of(1))):
    LOWERINGS[f"numpy.{_name}"] = functools.partial(_new, _value)
    LOWERINGS[f"numpy.{_name}_like"] = functools.partial(_like, _value)
LOWERINGS["numpy.ndarray"] = LOWERINGS["numpy.empty"]


@lowers("numpy.full")
def _full(code: Code, shape: Value, fill_value: Value, dtype: Value | None = None) -> Value:
    value = _as_given(code, fill_value, dtype)
    return _filled(code, shape_of(code, shape), kind_of(dtype, value.kind), value if value.shape else fill_value)


@lowers("numpy.full_like")
def _full_like(code: Code, a: Value, fill_value: Value, dtype: Value | None = None) -> Value:
    return _like(fill_value, code, a, dtype)


@lowers("numpy.astype", ".astype", "numpy.copy")
def copy(code: Code, a: Value, dtype: Value | None = None) -> Value:
    if isinstance(a, Selection):
        return Selection(converted(a.array, kind_of(dtype, a.array.kind)), a.mask)
    array = _as_given(code, a, dtype)
    if isinstance(a, Sequence):
        return array
    return unwrapped(converted(array, kind_of(dtype, array.kind), keeps_order=True))


@lowers(".copy")
def _row_major_copy(code: Code, a: Value) -> Value:
    made = copy(code, a)
    return replace(made, layout=None) if isinstance(made, Lazy) else made


@lowers("numpy.asarray", "numpy.asanyarray")
def _asarray(code: Code, a: Value, dtype: Value | None = None) -> Value:
    array = _as_given(code, a := a.view if isinstance(a, Column) else a, dtype)
    kind = kind_of(dtype, array.kind)
    if is_none(dtype) or (array.kind.dtype is not None and kind.dtype is not None and kind.dtype == array.kind.dtype):
        return unwrapped(array)
    made = converted(array, kind, keeps_order=True)
    if isinstance(a, Array) and not isinstance(a, Lazy) and (kind.dtype is None or array.kind.dtype is None):
        made.why_read_only = "np.asarray may or may not have copied this; use np.array for a copy of your own"
    return unwrapped(made)


@lowers("ferry.indices_along")
def _indices_along(code: Code, shape: Value, axis: Value) -> Value:
    sizes = shape_of(code, shape)
    along = axis_of(code, axis, len(sizes))
    return Lazy(sizes, INT64, lambda index: INT64.cast(index[along].node()))


@lowers("numpy.concatenate")
def _concatenate(code: Code, arrays: Value, axis: Value | None = None) -> Value:
    if not isinstance(arrays, Sequence) or not arrays.items:
        raise Refusal(f"this joins {arrays.described}; give it a tuple of arrays")
    flat = axis is not None and is_none(axis)
    given: list[Value] = [each if isinstance(each, Scalar) else as_array(code, each) for each in arrays.items]
    parts = [as_array(code, LOWERINGS["numpy.ravel"](code, each) if flat else each) for each in given]
    first = parts[0].shape
    if not first or any(len(each.shape) != len(first) for each in parts):
        raise Refusal("the arrays have different numbers of axes, or none; give them as many")
    along = axis_of(code, 0 if axis is None or flat else axis, len(first))
    total = sum((each.shape[along] for each in parts), ZERO)
    made = code.allocate((*first[:along], total, *first[along + 1 :]), joined_kind(code, given))
    start = ZERO

    def shifted(by: Whole, index: Index) -> Index:
        return [*index[:along], index[along] + by, *index[along + 1 :]]

    for part in parts:
        for k, (a, b) in enumerate(zip(part.shape, first, strict=True)):
            if k != along:
                code.require_equal(a, b, "arrays that are joined differ along another axis; make those sizes equal")
        fill(code, made.remapped(part.shape, functools.partial(shifted, start)), part)
        start += part.shape[along]
    return made


@lowers("ferry.kind_by_rule")
def _kind_by_rule(code: Code, a: Value, rule: Value) -> Value:
    return Kind.of(as_array(code, a).kind.node, getattr(rule, "value", ""))


@lowers("ferry.joined_kind")
def _joined_kind(code: Code, *given: Value) -> Value:
    return joined_kind(code, list(given))


@lowers("numpy.result_type")
def _result_type(code: Code, *given: Value) -> Value:
    def example(value: Value) -> ast.expr:
        if isinstance(value, Scalar):
            return code.keep(value.node)
        if isinstance(value, Array | Selection | Sequence | FixedList):
            return as_array(code, value.array if isinstance(value, Selection) else value).kind.node
        return kind_of(value, FLOAT64).node

    return Kind.of(functools.reduce(lambda a, b: nodes.binary(a, ast.Add, b), map(example, given)))
