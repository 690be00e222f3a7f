"""Linear algebra, under the names of `numpy.linalg` and the array API. Leading axes make a stack of matrices."""

import math
import operator
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ferry import _core
from ferry._array import Array, ArrayLike, as_array, as_arrays, elements_of
from ferry._creation import asarray
from ferry._elementwise import conj
from ferry._manipulation import matrix_transpose
from ferry._products import matmul, tensordot, vecdot
from ferry._reductions import sum as total
from ferry.errors import ArgumentError, LinAlgError

__all__ = [
    "LinAlgError", "cholesky", "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals", "eigvalsh", "inv", "lstsq",
    "lu", "matmul", "matrix_norm", "matrix_power", "matrix_rank", "matrix_transpose", "multi_dot", "norm", "outer",
    "pinv", "qr", "slogdet", "solve", "svd", "svdvals", "tensordot", "trace", "vecdot", "vector_norm",
]  # fmt: skip

Order = float | Literal["fro", "f", "nuc"]
# In the order of nd::matrix_norm_kind.
MATRIX_NORMS = ("fro", "nuc", 1, -1, math.inf, -math.inf, 2, -2)


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class LUResult(NamedTuple):
    P: Array
    L: Array
    U: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def _result(elements: _core.Array) -> Array:
    """In row-major order, as NumPy's are, so that `ravel` and `reshape` give views."""
    made = Array(elements, True)
    return made if made.ndim < 2 else asarray(made, order="C")


def _epsilon(x: Array) -> float:
    return float(np.finfo(x.dtype if x.dtype.kind in "fc" else np.float64).eps)


def _reads_upper(triangle: str) -> bool:
    if triangle.upper() not in ("L", "U"):
        raise ArgumentError(f"UPLO is {triangle!r}; give 'L' or 'U'")
    return triangle.upper() == "U"


def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """The x of `a @ x == b`. A `b` with one axis is a vector, and any other a stack of matrices."""
    a, b = as_arrays(a, b)
    if b.ndim == 1:
        return solve(a, b[:, None])[..., 0]
    return _result(_core.solve(a._elements, b._elements))


def inv(a: ArrayLike) -> Array:
    """The inverse. Raises LinAlgError if the matrix is singular."""
    return _result(_core.inverse(elements_of(a)))


def det(a: ArrayLike) -> Array:
    """The determinant."""
    return _result(_core.determinant(elements_of(a)))


def slogdet(a: ArrayLike) -> SlogdetResult:
    """The determinant's sign, and the logarithm of its magnitude."""
    return SlogdetResult(*map(_result, _core.signed_log_determinant(elements_of(a))))


def lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None = None) -> tuple[Array, Array, int, Array]:
    """The shortest x that brings `a @ x` closest to b, the sums of squared residuals, a's rank and singular values."""
    a, b = as_arrays(a, b)
    if a.ndim != 2 or b.ndim not in (1, 2) or len(a) != len(b):
        raise LinAlgError(
            f"lstsq: the shapes are {a.shape} and {b.shape}; give a matrix, and a row of b for each of its"
        )
    dtype = np.result_type(*(each.dtype if each.dtype.kind in "fc" else np.float64 for each in (a, b)))
    # NumPy computes in doubles. Its cutoff, times a single's epsilon, would drop good columns of a tall matrix.
    working = np.promote_types(dtype, np.float64) if a.device.has_fp64 else dtype
    a, sides = a.astype(working), (b[:, None] if b.ndim == 1 else b).astype(working)
    epsilon = _epsilon(a)
    usual = epsilon * (max if a.device.has_fp64 else min)(a.shape)
    cutoff = usual if rcond is None else rcond if 0 < rcond < 1 else epsilon / 2
    x, rank, values = map(_result, _core.least_squares(a._elements, sides._elements, cutoff))
    has_residuals = int(rank) == a.shape[1] < a.shape[0]
    residuals = (abs(sides - a @ x) ** 2).sum(axis=0) if has_residuals else values[:0].copy()
    real = np.finfo(dtype).dtype
    return (x[:, 0] if b.ndim == 1 else x).astype(dtype), residuals.astype(real), int(rank), values.astype(real)


def pinv(
    a: ArrayLike, rcond: "ArrayLike | None" = None, hermitian: bool = False, *, rtol: "ArrayLike | None" = 1e-15
) -> Array:
    """The pseudo-inverse. Singular values up to `rcond` or `rtol` times the largest count as zero.

    With `rtol=None` that factor is the dtype's epsilon times the longer side.
    """
    a = as_array(a)
    cutoff = rtol if rcond is None else rcond
    if cutoff is None:
        cutoff = _epsilon(a) * max(a.shape[-2:], default=1)
    return _result(_core.pseudo_inverse(_whole(a, hermitian)._elements, elements_of(cutoff, a.device)))


def _whole(a: Array, hermitian: bool) -> Array:
    """NumPy reads only the lower triangle of a matrix that is said to be Hermitian."""
    if not hermitian:
        return a
    below = _result(_core.lower_triangle(a._elements, -1))
    return _result(_core.lower_triangle(a._elements, 0)) + _result(conj(below.mT)._elements)


def matrix_power(a: ArrayLike, n: int) -> Array:
    """A square matrix to a whole power."""
    return _result(_core.matrix_power(elements_of(a), operator.index(n)))


def matrix_rank(
    A: ArrayLike, tol: "ArrayLike | None" = None, hermitian: bool = False, *, rtol: "ArrayLike | None" = None
) -> Array:
    """How many singular values are over `tol`, or over `rtol` times the largest."""
    if tol is not None and rtol is not None:
        raise ArgumentError("matrix_rank: both tol and rtol are given; give one")
    a = as_array(A)
    if a.ndim < 2:
        return total((a != 0).any())
    values = svdvals(_whole(a, hermitian))
    factor = tol if tol is not None else rtol if rtol is not None else _epsilon(a) * max(a.shape[-2:])
    limit = as_arrays(values, factor)[1][..., None]
    return total(values > (values[..., :1] * limit if tol is None else limit), axis=-1)


def lu(a: ArrayLike, *, p_indices: bool = False) -> LUResult:
    """The factors of `a == P @ L @ U`, as SciPy has them. With `p_indices`, `a == L[P] @ U` instead."""
    lower, upper, rows = map(_result, _core.lu(elements_of(a)))
    if p_indices:
        return LUResult(_result(_core.arg_sort(rows._elements, -1, False)[1]), lower, upper)
    numbers = _result(_core.iota((rows.shape[-1], 1), rows.device))
    return LUResult((rows[..., None, :] == numbers).astype(np.finfo(lower.dtype).dtype), lower, upper)


def cholesky(a: ArrayLike, /, *, upper: bool = False) -> Array:
    """The triangular L of `a == L @ L.conj().mT`, or its conjugate transpose. It reads only that triangle of a."""
    a = as_array(a)
    if upper and a.ndim > 1:
        return _result(cholesky(a.mT).mT._elements)
    return _result(_core.cholesky(a._elements))


def qr(a: ArrayLike, mode: Literal["reduced", "complete", "r"] = "reduced") -> Any:
    """The factors of `a == Q @ R`, where Q has orthonormal columns and R is upper triangular."""
    if mode not in ("reduced", "complete", "r"):
        raise ArgumentError(f"qr: the mode is {mode!r}; give 'reduced', 'complete' or 'r'")
    found = QRResult(*map(_result, _core.qr(elements_of(a), mode == "complete")))
    return found.R if mode == "r" else found


def svd(a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any:
    """The factors of `a == U * S @ Vh`, with the singular values S in descending order."""
    whole = _whole(as_array(a), hermitian)
    return SVDResult(*map(_result, _core.svd(whole._elements, bool(full_matrices)))) if compute_uv else svdvals(whole)


def svdvals(x: ArrayLike, /) -> Array:
    """The singular values, in descending order."""
    return _result(_core.singular_values(elements_of(x)))


def eigh(a: ArrayLike, UPLO: str = "L") -> EigResult:
    """The ascending eigenvalues of a Hermitian matrix, and its eigenvectors as columns. It reads one triangle."""
    return EigResult(*map(_result, _core.hermitian_eigen(elements_of(a), _reads_upper(UPLO))))


def eigvalsh(a: ArrayLike, UPLO: str = "L") -> Array:
    """The ascending eigenvalues of a Hermitian matrix. It reads one triangle."""
    return _result(_core.hermitian_eigenvalues(elements_of(a), _reads_upper(UPLO)))


def _real_if_possible(a: Array, results: list[_core.Array]) -> list[Array]:
    """The first result has the eigenvalues."""
    if a.dtype.kind != "c" and not _result(_core.unary(_core.operation("imag"), results[0])).any():
        results = [_core.unary(_core.operation("real"), each) for each in results]
    return [*map(_result, results)]


def eig(a: ArrayLike) -> EigResult:
    """The eigenvalues, and the eigenvectors as columns. They are real if a and all its eigenvalues are."""
    a = as_array(a)
    return EigResult(*_real_if_possible(a, _core.eigen(a._elements)))


def eigvals(a: ArrayLike) -> Array:
    """The eigenvalues. They are real if a and all of them are."""
    a = as_array(a)
    return _real_if_possible(a, [_core.eigenvalues(a._elements)])[0]


def vector_norm(
    x: ArrayLike, /, *, axis: int | Sequence[int] | None = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """The p-norm over these axes, or over all."""
    elements = elements_of(x)
    axes = range(len(elements.shape)) if axis is None else axis if isinstance(axis, Sequence) else [axis]
    if isinstance(ord, str):
        raise ArgumentError(f"norm: the order {ord!r} is for matrices; give a number for a vector")
    return _result(_core.vector_norm(elements, float(ord), axes, bool(keepdims)))


def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: Order = "fro") -> Array:
    """A norm over the last two axes: "fro", "nuc", 1, 2, inf, or the negative of one of those numbers."""
    if ord not in (*MATRIX_NORMS, "f"):
        raise ArgumentError(f"norm: a matrix has no norm of the order {ord!r}; give one of {MATRIX_NORMS}")
    found = _result(_core.matrix_norm(elements_of(x), 0 if ord == "f" else MATRIX_NORMS.index(ord)))
    return found[..., None, None] if keepdims else found


def norm(x: ArrayLike, ord: Any = None, axis: int | Sequence[int] | None = None, keepdims: bool = False) -> Array:
    """A vector's norm over one axis, or a matrix's over two. With no order and no axis, the 2-norm of all elements."""
    x = as_array(x)
    axes = [*range(x.ndim)] if axis is None else [*axis] if isinstance(axis, Sequence) else [axis]
    if len(axes) == 1 or (ord is None and (axis is None or len(axes) == 2)):
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
    if len(axes) != 2:
        raise ArgumentError(f"norm: it would be over {len(axes)} axes; name one for a vector, or two for a matrix")
    others = [each for each in range(x.ndim) if each not in axes and each - x.ndim not in axes]
    found = matrix_norm(Array(x._elements.permute([*others, *axes])), ord=ord)
    return found.reshape([size if each in others else 1 for each, size in enumerate(x.shape)]) if keepdims else found


def cond(x: ArrayLike, p: "Order | None" = None) -> Array:
    """The condition number in that norm, by default the 2-norm. It is infinite for a singular matrix."""
    x = as_array(x)
    if x.ndim > 1 and 0 in x.shape[-2:]:
        raise LinAlgError("cond: the matrix is empty; give one with elements")
    if p is None or p in (2, -2):
        values = svdvals(x)
        ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
        return _result(_core.where((ratio != ratio)._elements, math.inf, ratio._elements))
    is_singular = slogdet(x).sign == 0
    identity = _core.diagonal_matrix(_core.full(x.shape[-1:], 1, x._elements.type, x.device), 0, -1, -1)
    regular = _result(_core.where(is_singular[..., None, None]._elements, identity, x._elements))
    product = matrix_norm(regular, ord=p) * matrix_norm(inv(regular), ord=p)
    return _result(_core.where(is_singular._elements, math.inf, product._elements))


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """A view of a diagonal of the last two axes."""
    return Array(_core.diagonal(elements_of(x), offset, -2, -1))


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum of a diagonal of the last two axes."""
    return total(diagonal(x, offset=offset), axis=-1, dtype=dtype)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The outer product of two vectors."""
    a, b = as_arrays(x1, x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ArgumentError(f"outer: the shapes are {a.shape} and {b.shape}; give two vectors, or use ferry.outer")
    return _result(_core.outer(a._elements, b._elements))


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross product, along an axis of size 3."""
    a, b = as_arrays(x1, x2)
    return _result(_core.cross(a._elements, b._elements, axis))


def multi_dot(arrays: Sequence[ArrayLike]) -> Array:
    """The product of a chain of matrices, grouped so that it takes the fewest multiplications."""
    chain = as_arrays(*arrays)
    if len(chain) < 2 or any(each.ndim != 2 for each in chain[1:-1]) or not {chain[0].ndim, chain[-1].ndim} <= {1, 2}:
        raise LinAlgError("multi_dot: give two or more matrices, of which the first and the last may be vectors")
    sizes = [math.prod(chain[0].shape[:-1]), *(len(each) for each in chain[1:]), math.prod(chain[-1].shape[1:])]
    # For each run of matrices: the least cost of its product, and where that splits it.
    best = {(first, first + 1): (0, first) for first in range(len(chain))}
    for length in range(2, len(chain) + 1):
        for first, end in enumerate(range(length, len(chain) + 1)):
            best[first, end] = min(
                (best[first, cut][0] + best[cut, end][0] + sizes[first] * sizes[cut] * sizes[end], cut)
                for cut in range(first + 1, end)
            )

    def product(first: int, end: int) -> Array:
        cut = best[first, end][1]
        return chain[first] if end == first + 1 else product(first, cut) @ product(cut, end)

    return product(0, len(chain))
