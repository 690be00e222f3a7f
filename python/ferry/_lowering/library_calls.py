"""`linalg`, `fft`, long sorts and histograms. Compiled code makes room for the results, and a library fills them."""

import ast
import functools
import importlib
import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ferry._dtypes import DTYPES
from ferry._lowering import nodes
from ferry._lowering.arrays import INT64, as_array, common_shape
from ferry._lowering.code import Code
from ferry._lowering.registry import LOWERINGS, WRITERS, axes_of, axis_of, flag_of, lowers, shape_of
from ferry._lowering.results import Given, Rebuild, give, in_memory
from ferry._lowering.values import Array, Kind, Known, Refusal, Scalar, Sequence, Value, View, is_none, node_of
from ferry._lowering.wholes import ONE, ZERO, Whole, product

Shape: TypeAlias = tuple[Whole, ...]
# The shape and the dtype of each result.
Results: TypeAlias = list[tuple[Shape, Kind]]


def _lstsq(library: Any, *given: Any, **options: Any) -> tuple[Any, ...]:
    """There may be no residuals, so their number is a result too."""
    x, residuals, rank, values = library.lstsq(*given, **options)
    return x, residuals if len(residuals) else np.float32(0), rank, values, len(residuals)


def _answer(name: str, count: int, operands: Rebuild, results: Rebuild, items: list[Any]) -> bool:
    """The items are the buffer of each result, the operands, and the results. NumPy serves the host."""
    buffers, given = items[:count], Given(iter(items[count:]), [])
    memory = buffers[0][2]
    module, _, function = name.removeprefix("numpy.").partition(".")
    library = importlib.import_module(f"{'numpy' if memory is None else 'ferry'}.{module}")
    arguments, options = operands(given)
    call = functools.partial(_lstsq, library) if function == "lstsq" else getattr(library, function)
    with np.errstate(all="ignore"):
        found: Any = call(*arguments, **options)
    for (code, address, _), value, room in zip(buffers, found if count > 1 else [found], results(given), strict=True):
        is_narrowed = np.iscomplexobj(value) and DTYPES[code].kind != "c"  # From NumPy 2.5 on, `eig` is always complex.
        if is_narrowed and value.imag.any():
            raise ValueError(f"{name}: these eigenvalues are complex; give it a complex matrix, such as a + 0j")
        if np.result_type(value).kind == "f" and DTYPES[code].kind not in "fc":
            raise ValueError(f"{name}: the result is no integer; give it a matrix of floats, such as a * 1.0")
        room[...] = value.real if is_narrowed else value
        if memory is not None:
            memory.store(address, room._elements)
    return True


def _called(code: Code, name: str, given: list[Value], keywords: dict[str, Value], results: Results) -> list[Value]:
    if not code.has_cheap_memory:
        raise Refusal(
            f"{name} cannot run in a kernel; call it outside the parallel loop, on a stack of all the operands"
        )
    made = [code.allocate(shape or (ONE,), kind) for shape, kind in results]
    # Whatever is stored must come before the first value that is handed over.
    operands = in_memory(code, Sequence([Sequence(given), Sequence([*keywords.values()], dict, tuple(keywords))]))
    for each in made:
        code.emit(nodes.primitive("give", nodes.name(each.buffer.variable)))
    rebuilds = give(code, operands), give(code, Sequence(list(made)))
    code.library_calls.append(functools.partial(_answer, name, len(made), *rebuilds))
    code.emit(nodes.assign(code.fresh("has_run"), nodes.primitive("call_library", len(code.library_calls) - 1)))
    return [
        each if shape else Scalar(code.keep(each.element([ZERO])))
        for each, (shape, _) in zip(made, results, strict=True)
    ]


# Below so many elements, a call into the interpreter costs more than the library saves.
_LEAST_FOR_A_LIBRARY = 1 << 15
# What a library may do in place of compiled code. Each is given NumPy or Ferry first.
_SHORTCUTS: dict[str, Callable[..., Any]] = {
    "sort": lambda library, a, axis: library.sort(a, axis),
    "argsort": lambda library, a, axis: library.argsort(a, axis, kind="stable"),
    "bincount": lambda library, x, weights, length: library.bincount(x, weights, length),
    "histogram": lambda library, a, edges, weights: library.histogram(a, edges, weights=weights)[0],
}


def _take_shortcut(name: str, operands: Rebuild, result: Rebuild, items: list[Any]) -> bool:
    """The items are the result's buffer, the operands, and the result."""
    (code, address, memory), *rest = items
    if memory is None and "sort" not in name:  # compiled code counts faster than NumPy
        return False
    given = Given(iter(rest), [])
    found = _SHORTCUTS[name](np if memory is None else importlib.import_module("ferry"), *operands(given))
    if memory is None:
        result(given)[...] = found
    else:
        memory.store(address, found.astype(DTYPES[code])._elements)
    return True


WRITERS.add("ferry.by_library")


@lowers("ferry.by_library")
def _offer_shortcut(code: Code, name: Value, made: Value, *given: Value) -> Value:
    """Whether a library has filled `made`, which is a new array. It is asked only if the first operand is long."""
    assert isinstance(name, Known) and isinstance(made, View)
    size = product(as_array(code, given[0]).shape)
    if not code.has_cheap_memory or (size.constant is not None and size.constant < _LEAST_FOR_A_LIBRARY):
        return Scalar(nodes.literal(False), is_bool=True)
    has_run = code.fresh("has_run")
    code.emit(nodes.assign(has_run, nodes.literal(False)))
    with code.when(nodes.compare(size.node(), ast.GtE, nodes.literal(_LEAST_FOR_A_LIBRARY))):
        operands = in_memory(code, Sequence(list(given)))
        code.emit(nodes.primitive("give", nodes.name(made.buffer.variable)))
        code.library_calls.append(functools.partial(_take_shortcut, name.value, give(code, operands), give(code, made)))
        code.emit(nodes.assign(has_run, nodes.primitive("call_library", len(code.library_calls) - 1)))
    return Scalar(nodes.name(has_run), is_bool=True)


def _as_numpy_gives(code: Code, name: str, found: list[Value]) -> Value:
    if name == "numpy.linalg.lstsq":
        *found, count = found
        assert isinstance(found[1], View)
        found[1] = found[1].remapped((code.whole(node_of(count), ZERO, found[1].shape[0]),), lambda index: index)
        return Sequence(found)
    if len(found) == 1:
        return found[0]
    named = type(getattr(np.linalg, name.rpartition(".")[2])(np.eye(1)))
    return Sequence(found, named, named._fields)


def _by_library(*names: str) -> Callable[[Callable[..., Results]], Callable[..., Results]]:
    """For a function that gives the Results, and has the parameters that are compiled. Its first is an array."""

    def register(results_of: Callable[..., Results]) -> Callable[..., Results]:
        def lower(name: str, code: Code, /, *given: Value, **keywords: Value) -> Value:
            bound = inspect.signature(results_of).bind(code, *given, **keywords)
            for each in {"a", "b"}.intersection(bound.arguments):
                bound.arguments[each] = as_array(code, bound.arguments[each])
            results = results_of(*bound.args, **bound.kwargs)
            return _as_numpy_gives(code, name, _called(code, name, [*bound.args[1:]], bound.kwargs, results))

        for name in names:
            LOWERINGS[f"numpy.{name}"] = functools.wraps(results_of)(functools.partial(lower, f"numpy.{name}"))
        return results_of

    return register


def _inexact(*arrays: Array) -> Kind:
    kinds = [Kind.of(each.kind.node, "floating").node for each in arrays]
    return Kind.of(functools.reduce(lambda a, b: nodes.binary(a, ast.Add, b), kinds))


def _real(*arrays: Array) -> Kind:
    return Kind.of(nodes.call("abs", _inexact(*arrays).node))


def _complex(a: Array) -> Kind:
    return Kind.of(nodes.binary(_inexact(a).node, ast.Add, Kind.named(np.complex64).node))


def _sizes(a: Array) -> tuple[Shape, Whole, Whole]:
    """The stack, the rows and the columns."""
    if len(a.shape) < 2:
        raise Refusal("this is no matrix; give it at least two axes")
    return a.shape[:-2], a.shape[-2], a.shape[-1]


def _least(code: Code, a: Array) -> Whole:
    _, rows, columns = _sizes(a)
    return rows if rows == columns else code.whole(nodes.call("min", rows.node(), columns.node()), ZERO, rows)


@_by_library("linalg.inv", "linalg.cholesky")
def _same_shape(code: Code, a: Array, **options: Value) -> Results:
    return [(a.shape, _inexact(a))]


@_by_library("linalg.matrix_power")
def _matrix_power(code: Code, a: Array, n: Value) -> Results:
    return [(a.shape, a.kind)]


@_by_library("linalg.pinv")
def _pinv(code: Code, a: Array, rcond: Value | None = None, **options: Value) -> Results:
    stack, rows, columns = _sizes(a)
    return [((*stack, columns, rows), _inexact(a))]


@_by_library("linalg.solve")
def _solve(code: Code, a: Array, b: Array) -> Results:
    return [(common_shape(code, [_sizes(a)[0], b.shape[:-2]]) + b.shape[-2:], _inexact(a, b))]


@_by_library("linalg.lstsq")
def _least_squares(code: Code, a: Array, b: Array, rcond: Value | None = None) -> Results:
    real, sides = _real(a, b), b.shape[1:]
    solution = (_sizes(a)[2], *sides), _inexact(a, b)
    return [solution, (sides or (ONE,), real), ((), Kind.named(np.int32)), ((_least(code, a),), real), ((), INT64)]


@_by_library("linalg.det")
def _det(code: Code, a: Array) -> Results:
    return [(_sizes(a)[0], _inexact(a))]


@_by_library("linalg.slogdet")
def _slogdet(code: Code, a: Array) -> Results:
    return [*_det(code, a), (_sizes(a)[0], _real(a))]


@_by_library("linalg.cond")
def _cond(code: Code, a: Array, p: Value | None = None) -> Results:
    return [(_sizes(a)[0], _real(a))]


@_by_library("linalg.matrix_norm")
def _matrix_norm(code: Code, a: Array, *, ord: Value | None = None) -> Results:
    return _cond(code, a)


@_by_library("linalg.matrix_rank")
def _matrix_rank(code: Code, a: Array, tol: Value | None = None, **options: Value) -> Results:
    return [(a.shape[:-2], INT64)]


@_by_library("linalg.eigvalsh")
def _eigvalsh(code: Code, a: Array, UPLO: Value | None = None) -> Results:
    return [(a.shape[:-1], _real(a))]


@_by_library("linalg.eigh")
def _eigh(code: Code, a: Array, UPLO: Value | None = None) -> Results:
    return _eigvalsh(code, a) + _same_shape(code, a)


@_by_library("linalg.eigvals")
def _eigvals(code: Code, a: Array) -> Results:
    return [(a.shape[:-1], _inexact(a))]


@_by_library("linalg.eig")
def _eig(code: Code, a: Array) -> Results:
    return _eigvals(code, a) + _same_shape(code, a)


@_by_library("linalg.qr")
def _qr(code: Code, a: Array, mode: Value | None = None) -> Results:
    wanted = "reduced" if mode is None else mode.value if isinstance(mode, Known) else None
    if wanted not in ("reduced", "complete", "r"):
        raise Refusal("this mode of qr is not compiled; write 'reduced', 'complete' or 'r'")
    stack, rows, columns = _sizes(a)
    inner = rows if wanted == "complete" else _least(code, a)
    factors = [((*stack, rows, inner), _inexact(a)), ((*stack, inner, columns), _inexact(a))]
    return factors[1:] if wanted == "r" else factors


@_by_library("linalg.svdvals")
def _svdvals(code: Code, a: Array) -> Results:
    return [((*_sizes(a)[0], _least(code, a)), _real(a))]


@_by_library("linalg.svd")
def _svd(
    code: Code, a: Array, full_matrices: Value | None = None, compute_uv: Value | None = None, **options: Value
) -> Results:
    (values,) = _svdvals(code, a)
    if compute_uv is not None and not flag_of(code, compute_uv, "compute_uv"):
        return [values]
    stack, rows, columns = _sizes(a)
    is_full = full_matrices is None or flag_of(code, full_matrices, "full_matrices")
    left, right = (rows, columns) if is_full else (values[0][-1],) * 2
    return [((*stack, rows, left), _inexact(a)), values, ((*stack, right, columns), _inexact(a))]


def _transformed(code: Code, name: str, a: Array, axes: list[int], lengths: Value | None) -> Results:
    shape = list(a.shape)
    gives_reals = name.startswith(("irfft", "hfft"))
    if lengths is not None and not is_none(lengths):
        sizes = shape_of(code, lengths)
        if len(sizes) != len(axes):
            raise Refusal(f"{len(sizes)} lengths are given for {len(axes)} axes; give one for each")
        for axis, size in zip(axes, sizes, strict=True):
            shape[axis] = size
    elif gives_reals:
        shape[axes[-1]] = code.at_least_zero(2 * (shape[axes[-1]] - 1))
    if name.startswith(("rfft", "ihfft")):
        half = nodes.binary(shape[axes[-1]].node(), ast.FloorDiv, nodes.literal(2))
        shape[axes[-1]] = code.whole(half, ZERO, shape[axes[-1]]) + 1
    return [(tuple(shape), _real(a) if gives_reals else _complex(a))]


def _register_transforms(name: str) -> None:
    @_by_library(f"fft.{name}")
    def along_one(
        code: Code, a: Array, n: Value | None = None, axis: Value | None = None, norm: Value | None = None
    ) -> Results:
        return _transformed(code, name, a, [axis_of(code, axis or -1, len(a.shape))], n)

    def along_many(
        usual: int | None,
        code: Code,
        a: Array,
        s: Value | None = None,
        axes: Value | None = None,
        norm: Value | None = None,
    ) -> Results:
        along = axes_of(code, axes, len(a.shape))
        if axes is None and usual is not None:
            along = along[-usual:]
        elif is_none(axes) and isinstance(s, Sequence):
            along = along[-len(s.items) :]
        return _transformed(code, name, a, along, s)

    if "hfft" not in name:
        _by_library(f"fft.{name}2")(functools.partial(along_many, 2))
        _by_library(f"fft.{name}n")(functools.partial(along_many, None))


for _name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    _register_transforms(_name)
