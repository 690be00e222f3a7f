"""Sums, extremes and their kin, over some or all of an array's axes."""

import ast
import functools
from collections.abc import Callable
from dataclasses import dataclass

from ferry._lowering import nodes
from ferry._lowering.arrays import BOOL, INT64, as_array, elementwise
from ferry._lowering.code import Code, Lowered, Needs
from ferry._lowering.registry import LOWERINGS, axes_of, flag_of, kind_of, lowers
from ferry._lowering.values import Array, Index, Kind, Lazy, Refusal, Scalar, Selection, Value, View, is_none, scattered
from ferry._lowering.wholes import ONE, ZERO, Whole, dot, product, row_major

Parts = list[ast.expr]


@dataclass
class Fold:
    """It folds values of several parts. The result is the last part."""

    name: str
    kind: Kind  # of the first part
    combine: Callable[[Parts, Parts], Parts]
    identity: ast.expr | None = None
    has_place: bool = False

    def lifted(self, element: ast.expr, place: Whole) -> Parts:
        return [self.kind.cast(element), *([INT64.cast(place.node())] if self.has_place else [])]

    @property
    def result(self) -> Kind:
        return INT64 if self.has_place else self.kind


def _with_operator(op: type[ast.operator]) -> Callable[[Parts, Parts], Parts]:
    return lambda a, b: [nodes.binary(a[0], op, b[0])]


def _first_extreme(op: type[ast.cmpop], a: Parts, b: Parts) -> Parts:
    """As in NumPy, the first NaN beats all."""
    is_first_nan = nodes.both(nodes.compare(b[0], ast.NotEq, b[0]), nodes.compare(a[0], ast.Eq, a[0]))
    wins = nodes.either(nodes.compare(b[0], op, a[0]), is_first_nan)
    return [ast.IfExp(wins, y, x) for x, y in zip(a, b, strict=True)]


def fold_named(name: str, elements: Kind, wanted: Value | None = None) -> Fold:
    if name in ("sum", "prod"):
        kind = kind_of(wanted, Kind.of(elements.node, "summed"))
        op = ast.Add if name == "sum" else ast.Mult
        return Fold(name, kind, _with_operator(op), kind.cast(nodes.literal(int(name == "prod"))))
    if name in ("any", "all"):
        return Fold(
            name,
            BOOL,
            _with_operator(ast.BitOr if name == "any" else ast.BitAnd),
            BOOL.cast(nodes.literal(name == "all")),
        )
    if name in ("min", "max"):
        return Fold(name, elements, lambda a, b: [nodes.call(f"numpy.{name}imum", a[0], b[0])])
    return Fold(
        name, elements, functools.partial(_first_extreme, ast.Lt if name == "argmin" else ast.Gt), has_place=True
    )


def _in_order(code: Code, fold: Fold, shape: tuple[Whole, ...], lifted: Callable[[Index], Parts]) -> Parts:
    """A serial loop. A sum may still be added in any order, as NumPy's is."""
    totals = [code.fresh("total") for _ in range(1 + fold.has_place)]
    so_far: Parts = [nodes.name(each) for each in totals]
    # The function's own loop may be very long, and a float32 total would then stop growing.
    kind = Kind.of(fold.kind.node, "widest") if fold.name == "sum" and code.scope.is_native else fold.kind
    start = [kind.cast(fold.identity)] if fold.identity else lifted([ZERO] * len(shape))
    for total, part in zip(totals, start, strict=True):
        code.emit(nodes.assign(total, part))

    def step(index: Index) -> None:
        new = [code.keep(each) for each in lifted(index)]
        if fold.name == "sum":
            return code.emit(nodes.update(totals[0], ast.Add, new[0], is_reordered=True))
        for total, part in zip(totals, [code.keep(each) for each in fold.combine(so_far, new)], strict=True):
            code.emit(nodes.assign(total, part))
        return None

    code.nest(shape, step, simd=totals[0] if fold.name == "sum" else False)
    return [fold.kind.cast(so_far[0]), *so_far[1:]]


def _lifting(fold: Fold, shape: tuple[Whole, ...], element: Callable[[Index], ast.expr]) -> Callable[[Index], Parts]:
    return lambda index: fold.lifted(element(index), dot(index, row_major(shape)))


def combiner(code: Code, count: int, combine: Callable[[Parts, Parts], Parts]) -> Lowered:
    """The function of two values that a launch folds with."""
    operands = [code.fresh("left"), code.fresh("right")]

    def parts(operand: str) -> Parts:
        return (
            [nodes.subscript(nodes.name(operand), nodes.literal(k)) for k in range(count)]
            if count > 1
            else [nodes.name(operand)]
        )

    return code.function("combine", operands, lambda: packed(combine(*map(parts, operands))))[0]


def packed(parts: Parts) -> ast.expr:
    return ast.Tuple(parts, ast.Load()) if len(parts) > 1 else parts[0]


def launch_fold(
    code: Code,
    shape: tuple[Whole, ...],
    body: Callable[[Index], Parts],
    on_host: Callable[[tuple[Whole, ...], Callable[[Index], Index]], Parts],
    count: int,
    combine: Callable[[Parts, Parts], Parts],
    needs: Needs,
    cost: Whole = ONE,
) -> tuple[ast.expr, Parts]:
    """As (whether it ran, the total)."""
    has_run, total = code.fresh("has_run"), code.fresh("total")
    launch = code.launch(
        shape,
        lambda index: packed(body(index)),
        needs,
        combiner(code, count, combine),
        lambda own, whole_index: packed(on_host(own, whole_index)),
        cost,
    )
    code.emit(nodes.assign(ast.Tuple([nodes.target(has_run), nodes.target(total)], ast.Store()), launch))
    parts = [nodes.subscript(nodes.name(total), nodes.literal(k)) for k in range(count)]
    return nodes.name(has_run), parts if count > 1 else [nodes.name(total)]


def _whole_fold(code: Code, fold: Fold, array: Array) -> ast.expr:
    shape, lifted = array.shape, _lifting(fold, array.shape, array.element)
    if not shape or not code.is_worth_offering(product(shape) * array.cost):
        return code.keep(_in_order(code, fold, shape, lifted)[-1])

    def on_host(own: tuple[Whole, ...], whole_index: Callable[[Index], Index]) -> Parts:
        return _in_order(code, fold, own, lambda index: lifted(whole_index(index)))

    result = code.steady("total")
    has_run, total = launch_fold(
        code, shape, lifted, on_host, 1 + fold.has_place, fold.combine, Needs.THREADS, array.cost
    )
    with code.when(has_run) as otherwise:
        code.emit(nodes.assign(result, fold.result.cast(total[-1])))
    with code.into(otherwise):
        code.emit(nodes.assign(result, _in_order(code, fold, shape, lifted)[-1]))
    return nodes.name(result)


def reduced(
    code: Code, fold: Fold, array: Array, axes: list[int], keepdims: bool = False, out: View | None = None
) -> Array | Scalar:
    """It may put the result in `out`, which nothing reads."""
    inner = tuple(size for axis, size in enumerate(array.shape) if axis in axes)
    kept = [axis for axis in range(len(array.shape)) if axis not in axes]
    if fold.identity is None:
        for size in inner:
            code.require_non_negative(size - 1, f"an empty array has no {fold.name}; test its size first")
    if not kept:
        total = _whole_fold(code, fold, array)
        return (
            Lazy((ONE,) * len(inner), fold.result, lambda index: total)
            if keepdims and inner
            else Scalar(total, is_bool=fold.result.is_bool)
        )

    def whole_index(outer: Index, own: Index) -> Index:
        places = dict(zip(kept, outer, strict=True)) | dict(zip(sorted(axes), own, strict=True))
        return [places[axis] for axis in range(len(array.shape))]

    made: Array = Lazy(
        tuple(array.shape[axis] for axis in kept),
        fold.result,
        lambda outer: _in_order(
            code, fold, inner, _lifting(fold, inner, lambda own: array.element(whole_index(outer, own)))
        )[-1],
        scattered(array),
        product(inner) * array.cost + 8,
    )
    if code.has_cheap_memory and axes and array.shape[kept[-1]] != 1 and kept[-1] > max(axes) and not fold.has_place:
        out = out or code.allocate(made.shape, fold.result)
        _by_rows(code, fold, inner, lambda outer, own: array.element(whole_index(outer, own)), made, out)
        made = out
    if not keepdims:
        return made
    shape = tuple(ONE if axis in axes else size for axis, size in enumerate(array.shape))
    return made.remapped(shape, lambda index: [index[axis] for axis in kept])


def _by_rows(
    code: Code,
    fold: Fold,
    inner: tuple[Whole, ...],
    element: Callable[[Index, Index], ast.expr],
    by_elements: Array,
    made: View,
) -> None:
    """Where the last axis is kept, a CPU does better to fold whole rows into the result."""

    def store(outer: Index) -> None:
        code.emit(nodes.assign(made.element(outer), by_elements.element(outer)))

    def on_host(shape: tuple[Whole, ...], whole_index: Callable[[Index], Index]) -> None:
        def row(leading: Index) -> None:
            def start(last: Index) -> None:
                outer = whole_index(leading + last)
                first = fold.identity or fold.kind.cast(element(outer, [ZERO] * len(inner)))
                code.emit(nodes.assign(made.element(outer), first))

            def step(index: Index) -> None:
                outer = whole_index(leading + index[-1:])
                new, place = code.keep(fold.kind.cast(element(outer, index[:-1]))), made.element(outer)
                code.emit(nodes.assign(place, fold.combine([place], [new])[0]))

            code.nest(shape[-1:], start, simd=True)
            code.nest((*inner, shape[-1]), step, simd=True)

        code.nest(shape[:-1], row)

    with code.unless_launched(made.shape, store, by_elements.cost, on_host):
        on_host(made.shape, lambda index: index)


def _reduction(
    name: str,
    code: Code,
    a: Value,
    axis: Value | None = None,
    dtype: Value | None = None,
    *,
    keepdims: Value | None = None,
) -> Value:
    if not is_none(dtype) and name not in ("sum", "prod"):
        raise Refusal(f"{name} takes no dtype or `out` here; assign its result")
    if isinstance(a, Selection) and name in ("sum", "prod", "any", "all") and is_none(axis) and keepdims is None:
        chosen, fold = a, fold_named(name, a.array.kind, dtype)
        return reduced(code, fold, _or_identity(code, chosen, fold), list(range(len(chosen.mask.shape))))
    array = as_array(code, a)
    axes = axes_of(code, axis, len(array.shape))
    return reduced(code, fold_named(name, array.kind, dtype), array, axes, flag_of(code, keepdims, "keepdims"))


def _along_first_axis(name: str, code: Code, array: Value, axis: Value | None = None) -> Value:
    return _reduction(name, code, array, axis or Scalar.of(0))


def _or_identity(code: Code, chosen: Selection, fold: Fold) -> Array:
    def element(index: Index) -> ast.expr:
        assert fold.identity is not None
        if isinstance(chosen.array, View):
            # A load cannot fail, and a choice with no branch can be vectorised.
            loaded = code.keep(fold.kind.cast(chosen.array.element(index)))
            return ast.IfExp(chosen.mask.element(index), loaded, fold.identity)
        result = code.fresh()
        code.emit(nodes.assign(result, fold.identity))
        with code.when(chosen.mask.element(index)):
            code.emit(nodes.assign(result, fold.kind.cast(chosen.array.element(index))))
        return nodes.name(result)

    return Lazy(
        chosen.mask.shape, fold.kind, element, chosen.array.reads() + chosen.mask.reads(), chosen.array.cost + 1
    )


@lowers("numpy.mean", ".mean")
def _mean(
    code: Code, a: Value, axis: Value | None = None, dtype: Value | None = None, *, keepdims: Value | None = None
) -> Value:
    if isinstance(a, Selection) and is_none(axis) and keepdims is None:
        elements, count = a.array.kind, _reduction("sum", code, a.mask)
    else:
        a = as_array(code, a)
        elements, count = a.kind, Scalar.of(product(a.shape[k] for k in axes_of(code, axis, len(a.shape))))
    kind = kind_of(dtype, Kind.of(elements.node, "floating"))
    total = _reduction("sum", code, a, axis, kind, keepdims=keepdims)
    return elementwise(
        code, lambda x, n: kind.cast(nodes.binary(x, ast.Div, nodes.call("float", n))), [total, count], kind
    )


def _scan(name: str, code: Code, a: Value, axis: Value | None = None, dtype: Value | None = None) -> Value:
    array = as_array(code, a if not is_none(axis) else LOWERINGS["numpy.ravel"](code, a))
    (along,) = axes_of(code, axis, len(array.shape))
    fold = fold_named(name, array.kind, dtype)
    made = code.allocate(array.shape, fold.kind)

    def line(outer: Index) -> None:
        total = code.fresh("total")
        assert fold.identity is not None
        code.emit(nodes.assign(total, fold.identity))

        def step(own: Index) -> None:
            index = [*outer[:along], *own, *outer[along:]]
            code.emit(nodes.assign(total, fold.combine([nodes.name(total)], [fold.kind.cast(array.element(index))])[0]))
            code.emit(nodes.assign(made.element(index), nodes.name(total)))

        code.nest((array.shape[along],), step)

    code.each(array.shape[:along] + array.shape[along + 1 :], line, array.shape[along])
    return made


for _name in ("sum", "prod", "any", "all", "min", "max", "argmin", "argmax"):
    LOWERINGS[f"numpy.{_name}"] = LOWERINGS[f".{_name}"] = functools.partial(_reduction, _name)
for _name in ("min", "max"):
    LOWERINGS[f"numpy.a{_name}"] = LOWERINGS[f"numpy.{_name}"]
for _ufunc, _name in {"add": "sum", "multiply": "prod", "minimum": "min", "maximum": "max"}.items():
    LOWERINGS[f"numpy.{_ufunc}.reduce"] = functools.partial(_along_first_axis, _name)
for _name in ("sum", "prod"):
    LOWERINGS[f"numpy.cum{_name}"] = LOWERINGS[f".cum{_name}"] = functools.partial(_scan, _name)
