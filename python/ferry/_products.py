"""Products of vectors, matrices and tensors, and the diagonals and triangles of matrices."""

import math
import operator
import string
from typing import Any

import numpy as np

from ferry import _core
from ferry._arguments import Out, Type, axes_of, delivered
from ferry._array import Array, ArrayLike, as_array, as_arrays, check_cast
from ferry._creation import asarray
from ferry._elementwise import conj, multiply, pow
from ferry._joining import resize
from ferry._manipulation import broadcast_to, moveaxis, transpose
from ferry._ranges import arange
from ferry._reductions import sum
from ferry.errors import ArgumentError

__all__ = [
    "cross", "diag", "diagflat", "diagonal", "dot", "einsum", "fill_diagonal", "inner", "kron", "matmul", "matvec",
    "outer", "tensordot", "trace", "tril", "triu", "vander", "vdot", "vecdot", "vecmat",
]  # fmt: skip


def _operands(function: str, given: Any, dtype: Type, casting: str) -> list[Array]:
    arrays = as_arrays(*given)
    if dtype is None:
        return arrays
    for x in arrays:
        check_cast(function, x.dtype, np.dtype(dtype), casting)
    return [x.astype(dtype) for x in arrays]


def matmul(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, dtype: Type = None, casting: str = "same_kind"
) -> Array:
    """x1 @ x2. Leading axes broadcast, and a vector is a row on the left and a column on the right."""
    left, right = _operands("matmul", (x1, x2), dtype, casting)
    return delivered("matmul", left @ right, out, casting)


def dot(a: ArrayLike, b: ArrayLike, out: Out = None) -> Array:
    """Sums products over the last axis of a and the last but one of b, or its only one. A number multiplies."""
    left, right = as_arrays(a, b)
    if not left.ndim or not right.ndim:
        return multiply(left, right, out)
    return delivered("dot", left @ right if right.ndim <= 2 else tensordot(left, right, (-1, -2)), out)


def inner(a: ArrayLike, b: ArrayLike, /) -> Array:
    """Sums products over the last axes of both."""
    left, right = as_arrays(a, b)
    return tensordot(left, right, (-1, -1)) if left.ndim and right.ndim else left * right


def vdot(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The sum of conj(a) * b, with both made flat."""
    return vecdot(*(x.reshape(-1) for x in as_arrays(a, b)))


def vecdot(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, axis: int = -1, dtype: Type = None) -> Array:
    """The sums of conj(x1) * x2 along the axis. The other axes broadcast."""
    left, right = (moveaxis(x, axis, -1) for x in _operands("vecdot", (x1, x2), dtype, "same_kind"))
    if left.shape[-1] != right.shape[-1]:
        raise ArgumentError(f"vecdot: the vectors have {left.shape[-1]} and {right.shape[-1]} elements; match them")
    products = conj(left) * right
    return delivered("vecdot", sum(products, -1, products.dtype), out)


def matvec(x1: ArrayLike, x2: ArrayLike, /, out: Out = None) -> Array:
    """Each matrix of x1 times each vector of x2."""
    matrices, vectors = as_arrays(x1, x2)
    return delivered("matvec", (matrices @ vectors[..., None])[..., 0], out)


def vecmat(x1: ArrayLike, x2: ArrayLike, /, out: Out = None) -> Array:
    """Each vector of x1, conjugated, times each matrix of x2."""
    vectors, matrices = as_arrays(x1, x2)
    return delivered("vecmat", (conj(vectors)[..., None, :] @ matrices)[..., 0, :], out)


def tensordot(a: ArrayLike, b: ArrayLike, axes: Any = 2) -> Array:
    """Sums products over that many last axes of a and first axes of b, or over two lists of axes."""
    x1, x2 = as_arrays(a, b)
    named: Any = axes if np.iterable(axes) else (range(-axes, 0), range(axes))
    first, second = axes_of(x1, named[0]), axes_of(x2, named[1])
    shared = [x1.shape[axis] for axis in first]
    if shared != [x2.shape[axis] for axis in second]:
        raise ArgumentError(f"tensordot: the shapes {x1.shape} and {x2.shape} differ along the axes {axes}; match them")
    left = transpose(x1, [*(axis for axis in range(x1.ndim) if axis not in first), *first])
    right = transpose(x2, [*second, *(axis for axis in range(x2.ndim) if axis not in second)])
    rows, columns, depth = left.shape[: x1.ndim - len(first)], right.shape[len(second) :], math.prod(shared)
    product = left.reshape(math.prod(rows), depth) @ right.reshape(depth, math.prod(columns))
    return Array(product._elements.reshape((*rows, *columns)), True)


def _letters(axes: Any) -> str:
    letters = string.ascii_uppercase + string.ascii_lowercase
    if not all(each is Ellipsis or 0 <= operator.index(each) < len(letters) for each in axes):
        raise ArgumentError(f"einsum: {axes} are not all names of axes; use the numbers from 0 to 51")
    return "".join("..." if each is Ellipsis else letters[each] for each in axes)


def einsum(
    *operands: Any, out: Out = None, dtype: Type = None, order: str = "K", casting: str = "safe", optimize: Any = False
) -> Array:
    """Einstein's summation, as in einsum("ij,jk->ik", a, b). The cheapest pair always goes first."""
    if operands and isinstance(operands[0], str):
        subscripts, *given = operands
    else:
        pairs = len(operands) // 2
        given, subscripts = list(operands[: 2 * pairs : 2]), ",".join(map(_letters, operands[1::2]))
        subscripts += f"->{_letters(operands[-1])}" if len(operands) % 2 else ""
    arrays = _operands("einsum", given, dtype, casting)
    elements = [x._elements.copy() if x._is_scalar else x._elements for x in arrays]
    found = _core.einsum(subscripts, elements)
    is_view = found.shares_elements_with(elements[0])
    if is_view and found.ndim and type(arrays[0]) is not Array:
        result = arrays[0]._like(_core.einsum(subscripts, [arrays[0]._viewed()]))
    else:
        result = Array(found.copy() if is_view and not found.ndim else found, True)
    return delivered(
        "einsum", result if order == "K" or not result.ndim else asarray(result, order=order), out, casting
    )


def outer(a: ArrayLike, b: ArrayLike, out: Out = None) -> Array:
    """The matrix of each element of a times each of b, with both made flat."""
    return delivered("outer", Array(_core.outer(*(x.reshape(-1)._elements for x in as_arrays(a, b)))), out)


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a block for each element of a, which is that element times b."""
    return Array(_core.kronecker(*(x._elements for x in as_arrays(a, b))), True)


def cross(
    a: ArrayLike, b: ArrayLike, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Array:
    """The cross products of vectors of three elements. `axis` names their axis in both and in the result."""
    if axis is not None:
        axisa = axisb = axisc = axis
    left, right = as_arrays(a, b)
    product = _core.cross(moveaxis(left, axisa, -1)._elements, moveaxis(right, axisb, -1)._elements, -1)
    return moveaxis(Array(product), -1, axisc)


def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A view of the diagonal that is `offset` above the main one. It becomes the last axis."""
    x = as_array(a)
    return x._like(_core.diagonal(x._viewed(), offset, axis1, axis2))


def trace(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Type = None, out: Out = None) -> Array:
    """The sum of a `diagonal`."""

    return sum(diagonal(a, offset, axis1, axis2), -1, dtype, out)


def diag(v: ArrayLike, k: int = 0) -> Array:
    """A matrix with the vector on its diagonal k; or, of a matrix, that diagonal."""
    x = as_array(v)
    if x.ndim not in (1, 2):
        raise ArgumentError(f"diag: it does not take the shape {x.shape}; give a vector or a matrix")
    return diagonal(x, k) if x.ndim == 2 else Array(_core.diagonal_matrix(x._elements, k, -1, -1))


def diagflat(v: ArrayLike, k: int = 0) -> Array:
    """A matrix with all the elements on its diagonal k."""
    return diag(as_array(v).reshape(-1), k)


def fill_diagonal(a: Array, val: ArrayLike, wrap: bool = False) -> None:
    """Writes the values, repeated as needed, to the main diagonal. With `wrap`, it starts again in a tall matrix."""
    if not isinstance(a, Array) or a.ndim < 2 or (a.ndim > 2 and len(set(a.shape)) > 1):
        raise ArgumentError("fill_diagonal: it writes to a Ferry matrix, or to an array with equal sides; give one")
    if wrap and a.ndim == 2:
        a.flat[:: a.shape[1] + 1] = val
        return
    while a.ndim > 1:
        a = diagonal(a)
    if np.size(val):
        a[...] = resize(asarray(val, a.dtype, device=a.device), a.shape) if np.ndim(val) else val


def _as_matrices(m: ArrayLike) -> _core.Array:
    x = as_array(m)
    return (broadcast_to(x, x.shape * 2) if x.ndim == 1 else x)._elements


def tril(m: ArrayLike, k: int = 0) -> Array:
    """A copy with zeros above diagonal k."""
    return Array(_core.lower_triangle(_as_matrices(m), k))


def triu(m: ArrayLike, k: int = 0) -> Array:
    """A copy with zeros below diagonal k."""
    return Array(_core.upper_triangle(_as_matrices(m), k))


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:
    """The matrix whose columns are N powers of a vector, from the highest unless `increasing`."""
    given = as_array(x)
    if given.ndim != 1:
        raise ArgumentError(f"vander: the shape {given.shape} is no vector's; give it one axis")
    powers = arange(given.size if N is None else N, device=given.device)
    return pow(given[:, None], powers if increasing else powers[::-1])
