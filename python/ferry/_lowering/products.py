"""Products of vectors and matrices."""

import ast
import functools
from typing import Any

import numpy as np

from ferry._dtypes import DTYPES
from ferry._lowering import nodes
from ferry._lowering.arrays import BOOL, as_array, common_shape, elementwise, fill, is_costly, stored, stretched
from ferry._lowering.code import Code
from ferry._lowering.reductions import fold_named, reduced
from ferry._lowering.registry import lowers
from ferry._lowering.results import Given, Rebuild, give
from ferry._lowering.values import Array, Index, Kind, Lazy, Refusal, Scalar, Sequence, Value, View, scattered
from ferry._lowering.wholes import Whole, product

# Below so many products, a call into the interpreter costs more than BLAS saves.
_LEAST_FOR_BLAS = 1 << 15
# An operand that is NumPy's is copied for a device's BLAS, which only a large product of matrices repays.
_LEAST_FOR_A_DEVICES_BLAS = 1 << 24


def _multiply(operands: Rebuild, result: Rebuild, has_matrices: bool, items: list[Any]) -> bool:
    """The items are the number of products, the result's buffer, and then all three arrays."""
    work, (code, address, memory), *arrays = items
    given = Given(iter(arrays), [])
    if DTYPES[code].kind not in "fc":
        return False
    if memory is None:
        a, b = operands(given)
        with np.errstate(all="ignore"):
            np.matmul(a, b, out=result(given))
        return True
    if not has_matrices or work < _LEAST_FOR_A_DEVICES_BLAS:
        return False
    a, b = operands(given)
    memory.store(address, (a @ b).astype(DTYPES[code])._elements)
    return True


def _by_loops(
    code: Code, a: Array, b: Array, batch: tuple[Whole, ...], kind: Kind, out: View | None = None
) -> Array | Scalar:
    """The terms have the axes (batch..., row, k, column), in which order a CPU should visit them."""
    rows, columns = a.shape[-2:-1], b.shape[-1:] if len(b.shape) > 1 else ()
    k = len(batch) + len(rows)
    a = stretched(code, a, batch + a.shape[-2:])
    b = stretched(code, b, batch + b.shape[-2:])

    def term(index: Index) -> ast.expr:
        return nodes.binary(a.element(index[: k + 1]), ast.Mult, b.element(index[: len(batch)] + index[k:]))

    terms = Lazy((*batch, *rows, a.shape[-1], *columns), kind, term, scattered(a, b), a.cost + b.cost)
    return reduced(code, fold_named("any" if kind.is_bool else "sum", kind, kind), terms, [k], out=out)


@lowers("numpy.matmul")
def matmul(code: Code, left: Value, right: Value) -> Value:
    a, b = as_array(code, left), as_array(code, right)
    if not a.shape or not b.shape:
        raise Refusal("`@` takes no single number; use `*`")
    message = "the inner sizes of a matrix product differ; transpose an operand"
    code.require_equal(a.shape[-1], b.shape[-2:][0], message)
    # An operand is used once for each row or column of the other.
    native = code.has_cheap_memory
    a = stored(code, a) if len(b.shape) > 1 and (native or is_costly(a)) else a
    b = stored(code, b) if len(a.shape) > 1 and (native or is_costly(b)) else b
    kind = BOOL if a.kind.is_bool and b.kind.is_bool else Kind.of(nodes.binary(a.kind.node, ast.Mult, b.kind.node))
    batch = common_shape(code, [a.shape[:-2], b.shape[:-2]])
    shape = batch + a.shape[-2:-1] + (b.shape[-1:] if len(b.shape) > 1 else ())
    work = product(shape) * a.shape[-1]
    if not (
        shape
        and isinstance(a, View)
        and isinstance(b, View)
        and native
        and (work.constant or _LEAST_FOR_BLAS) >= _LEAST_FOR_BLAS
    ):
        return _by_loops(code, a, b, batch, kind)
    made, has_run = code.allocate(shape, kind), code.fresh("has_run")
    code.emit(nodes.assign(has_run, nodes.literal(False)))
    with code.when(nodes.compare(work.node(), ast.GtE, nodes.literal(_LEAST_FOR_BLAS))):
        wide = [stretched(code, each, batch + each.shape[-2:]) if len(each.shape) > 2 else each for each in (a, b)]
        for each in (work.node(), nodes.name(made.buffer.variable)):
            code.emit(nodes.primitive("give", each))
        rebuilds = give(code, Sequence(list(wide))), give(code, made)
        code.library_calls.append(functools.partial(_multiply, *rebuilds, min(len(a.shape), len(b.shape)) > 1))
        code.emit(nodes.assign(has_run, nodes.primitive("call_library", len(code.library_calls) - 1)))
    with code.when(nodes.negation(nodes.name(has_run))):
        result = as_array(code, _by_loops(code, a, b, batch, kind, made))
        if result is not made:
            fill(code, made, result)
    return made


@lowers("numpy.dot", ".dot")
def _dot(code: Code, a: Value, b: Value) -> Value:
    if isinstance(a, Scalar) or isinstance(b, Scalar):
        return elementwise(code, lambda x, y: nodes.binary(x, ast.Mult, y), [a, b])
    right = as_array(code, b)
    left = as_array(code, a)
    if len(right.shape) > 2 and len(left.shape) > 1:
        raise Refusal("np.dot of these ranks is not compiled; use `@`, which treats the leading axes as a batch")
    return matmul(code, left, right)
