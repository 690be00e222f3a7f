"""The standard's linear algebra, without its `linalg` extension."""

import math
from collections.abc import Sequence

from ferry._array import Array, ArrayLike
from ferry._creation import asarray
from ferry._elementwise import conj
from ferry._manipulation import axes_of, moveaxis, permute_dims
from ferry._reductions import sum
from ferry.errors import ArgumentError


def matmul(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    return x2.__rmatmul__(x1) if isinstance(x2, Array) else asarray(x1) @ x2


def matrix_transpose(x: Array, /) -> Array:
    return x.mT


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    left, right = moveaxis(x1, axis, -1), moveaxis(x2, axis, -1)
    if left.shape[-1] != right.shape[-1]:
        raise ArgumentError(f"vecdot: the shapes {x1.shape} and {x2.shape} differ along axis {axis}; match them")
    products = conj(left) * right
    return sum(products, axis=-1, dtype=products.dtype)


def tensordot(x1: Array, x2: Array, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2) -> Array:
    named = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    first, second = axes_of(x1, named[0]), axes_of(x2, named[1])
    shared = [x1.shape[axis] for axis in first]
    if shared != [x2.shape[axis] for axis in second]:
        raise ArgumentError(f"tensordot: the shapes {x1.shape} and {x2.shape} differ along the axes {axes}; match them")
    left = permute_dims(x1, [*(axis for axis in range(x1.ndim) if axis not in first), *first])
    right = permute_dims(x2, [*second, *(axis for axis in range(x2.ndim) if axis not in second)])
    rows, columns, depth = left.shape[: x1.ndim - len(first)], right.shape[len(second) :], math.prod(shared)
    return (left.reshape(math.prod(rows), depth) @ right.reshape(depth, math.prod(columns))).reshape((*rows, *columns))
