"""Functions that read or write the elements that other arrays choose."""

from typing import Any

import numpy as np

from ferry import _core
from ferry._arguments import Out, along, choice_of, delivered
from ferry._array import PLAIN_NUMBERS, Array, ArrayLike, as_array, as_arrays, check_cast, elements_of
from ferry._creation import asarray, zeros
from ferry._dtypes import result_type
from ferry._folds import mask_of
from ferry._joining import resize, stack
from ferry._manipulation import broadcast_arrays
from ferry._ranges import indices as grid_indices
from ferry.errors import ArgumentError

__all__ = [
    "argwhere", "choose", "compress", "copyto", "extract", "flatnonzero", "nonzero", "place", "put", "put_along_axis",
    "putmask", "take", "take_along_axis",
]  # fmt: skip


def _integers(function: str, given: ArrayLike, x: Array, size: int, mode: str) -> Array:
    """`mode` says what an index outside the size means."""
    places = as_array(given, x.device)
    if places.dtype == bool or not places.size:
        places = places.astype(np.int64)
    if not choice_of(function, mode, ("raise", "wrap", "clip")) or not size or places.dtype.kind not in "iu":
        return places
    places = places.astype(np.int64)
    return places % size if mode == "wrap" else places.clip(0, size - 1)


def _written(function: str, a: Any) -> Array:
    if not isinstance(a, Array) or a._is_scalar:
        raise ArgumentError(f"{function}: it cannot write to this {type(a).__name__}; give a Ferry array")
    return a


def take(a: ArrayLike, indices: ArrayLike, axis: int | None = None, out: Out = None, mode: str = "raise") -> Array:
    """The elements at those indices along the axis. With `mode`, those outside "wrap" or "clip"."""
    x, places = as_arrays(a, indices)
    x, axis = along(x, axis)
    places = _integers("take", places, x, x.shape[axis], mode)
    return delivered("take", Array(_core.gather(x._elements, [places._elements], axis), True), out)


def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: int | None = -1) -> Array:
    """From each line along the axis, the elements that the matching line of indices names."""
    x, places = as_arrays(arr, indices)
    x, axis = along(x, axis)
    return Array(_core.take_along(x._elements, places._elements, axis))


def put(a: Array, ind: ArrayLike, v: ArrayLike, mode: str = "raise") -> None:
    """Writes the values, repeated as needed, to those places among all the elements."""
    x = _written("put", a)
    x.flat[_integers("put", ind, x, x.size, mode).reshape(-1)] = v


def put_along_axis(arr: Array, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """Writes where `take_along_axis` reads."""
    x = _written("put_along_axis", arr)
    places = as_array(indices, x.device)
    if places.ndim != (1 if axis is None else x.ndim) or places.dtype.kind not in "iu":
        raise ArgumentError(
            f"put_along_axis: the indices do not fit the shape {x.shape}; give integers with as many axes"
        )
    if axis is None:
        return put(x, places, values)
    key = list(grid_indices(x.shape, sparse=True, device=x.device))
    key[along(x, axis)[1]] = places
    x[tuple(key)] = values


def copyto(dst: Array, src: ArrayLike, casting: str = "same_kind", where: Any = True) -> None:
    """Writes the values, which broadcast, to the elements where the mask holds."""
    x = _written("copyto", dst)
    is_plain = type(src) in PLAIN_NUMBERS
    values = src if is_plain else asarray(src, device=x.device)
    check_cast("copyto", result_type(x, values) if is_plain else result_type(values), x.dtype, casting)
    if where is not True:
        values = Array(
            _core.where(mask_of("copyto", where, x), asarray(values, x.dtype, device=x.device)._elements, x._elements)
        )
    x[...] = values


def _mask_like(function: str, mask: ArrayLike, x: Array) -> Array:
    flags = asarray(mask, bool, device=x.device)
    if flags.size != x.size:
        raise ArgumentError(f"{function}: the mask has {flags.size} elements, and the array {x.size}; match them")
    return flags.reshape(x.shape)


def putmask(a: Array, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Where the mask holds, writes the value of that same place. The values repeat to fill the array."""
    x = _written("putmask", a)
    given, flags = asarray(values, x.dtype, device=x.device), _mask_like("putmask", mask, x)
    if given.size:
        copyto(x, resize(given, x.shape) if given.ndim else given, where=flags)


def place(arr: Array, mask: ArrayLike, vals: ArrayLike) -> None:
    """Writes the values one after another, repeated as needed, where the mask holds."""
    x = _written("place", arr)
    places = flatnonzero(_mask_like("place", mask, x))
    if places.size and not np.size(vals):
        raise ArgumentError("place: there are no values to write; give at least one")
    put(x, places, vals)


def choose(a: ArrayLike, choices: Any, out: Out = None, mode: str = "raise") -> Array:
    """For each element of `a`, the element at the same place of the choice that it names."""
    index, *options = broadcast_arrays(a, *choices)
    index = _integers("choose", index, index, len(options), mode)
    if ((index < 0) | (index >= len(options))).any():
        raise ArgumentError(f"choose: an index names none of the {len(options)} choices; give mode='wrap' or 'clip'")
    dtype = result_type(*(each if type(each) in PLAIN_NUMBERS else x for each, x in zip(choices, options, strict=True)))
    return delivered("choose", take_along_axis(stack(options).astype(dtype), index[None], 0)[0], out)


def compress(condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: Out = None) -> Array:
    """The slices along the axis for which a vector of conditions holds."""
    flags, x = as_arrays(condition, a)
    if flags.ndim != 1:
        raise ArgumentError(f"compress: the conditions have the shape {flags.shape}; give them one axis")
    return take(x, flatnonzero(flags), axis, out)


def extract(condition: ArrayLike, arr: ArrayLike) -> Array:
    """The elements for which the condition holds, with both made flat."""
    flags, x = as_arrays(condition, arr)
    return take(x, flatnonzero(flags))


def nonzero(a: ArrayLike) -> tuple[Array, ...]:
    """For each axis, the indices of the elements that are not zero."""
    given = elements_of(a)
    if not given.ndim:
        raise ArgumentError("nonzero: the array has no axes; reshape it to one")
    return tuple(map(Array, _core.nonzero(given)))


def flatnonzero(a: ArrayLike) -> Array:
    """The places, in row-major order, of the elements that are not zero."""
    return nonzero(as_array(a).reshape(-1))[0]


def argwhere(a: ArrayLike) -> Array:
    """A row of indices for each element that is not zero."""
    x = as_array(a)
    return stack(nonzero(x), 1) if x.ndim else zeros((int(bool(x)), 0), np.int64, device=x.device)
