"""Functions of sampled data: differences, integrals, convolution, interpolation and polynomials."""

import math
from typing import Any

import numpy as np

from ferry import _core
from ferry._arguments import Axes, axes_of, axis_of, choice_of
from ferry._array import Array, ArrayLike, as_array, as_arrays, check_cast, operand_of
from ferry._creation import empty_like, zeros_like
from ferry._dtypes import result_type
from ferry._elementwise import abs, conj, not_equal
from ferry._joining import concatenate
from ferry._manipulation import atleast_1d, broadcast_to, moveaxis, part_along
from ferry._pointwise import where
from ferry.errors import ArgumentError

__all__ = ["convolve", "correlate", "diff", "ediff1d", "gradient", "interp", "polyval", "trapezoid", "unwrap"]

# As ferry::nd::convolution_part.
PARTS = {"full": 0, "same": 1, "valid": 3}
SAME_ROUNDED_UP = 2


def diff(a: ArrayLike, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Array:
    """The differences of neighbours along the axis, taken n times, after values have been joined to the ends."""
    if n < 0:
        raise ArgumentError(f"diff: there is no difference of the order {n}; give zero or more")
    x = as_array(a)
    axis = axis_of(x, axis)
    if n and (prepend is not None or append is not None):
        parts = as_arrays(*(part for part in (prepend, x, append) if part is not None))
        end = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        x = concatenate([part if part.ndim else broadcast_to(part, end) for part in parts], axis)
    for _ in range(n):
        later, earlier = part_along(x, axis, 1, None), part_along(x, axis, None, -1)
        x = not_equal(later, earlier) if x.dtype == bool else later - earlier
    return x


def ediff1d(ary: ArrayLike, to_end: Any = None, to_begin: Any = None) -> Array:
    """The differences of all the elements in a row, with values joined to the ends of the result."""
    x = as_array(ary).reshape(-1)
    parts = as_arrays(*(part for part in (to_begin, x[1:] - x[:-1], to_end) if part is not None))
    return concatenate(parts, None, dtype=x.dtype)


def _slope(f: Array, spacing: Any, edge_order: int) -> Array:
    """Along the first axis, from the parabola through each point and its neighbours."""
    if len(f) <= edge_order:
        raise ArgumentError(f"gradient: an axis has {len(f)} elements; it needs at least {edge_order + 1}")
    made = empty_like(f)
    if np.ndim(spacing):
        points = as_array(spacing, f.device)
        if points.shape != f.shape[:1]:
            raise ArgumentError(f"gradient: {points.shape} coordinates do not fit an axis of {len(f)}; match them")
        steps = diff(points * 1.0)[(..., *[None] * (f.ndim - 1))]
        chords = diff(f, axis=0) / steps
        before, after = steps[:-1], steps[1:]
        made[1:-1] = (chords[:-1] * after + chords[1:] * before) / (before + after)
        first, last = (before[:1] / (before + after)[:1], after[-1:] / (before + after)[-1:])
    else:
        made[1:-1] = (f[2:] - f[:-2]) / (2.0 * spacing)
        first = last = 0.5  # type: ignore[assignment]
    # At each end: the chord, and for the second order how it bends toward the next one.
    for end, inward, share in ((0, 1, first), (-1, -1, last)):
        near = f[::inward][:3]
        gaps = steps[::inward][:2] if np.ndim(spacing) else spacing
        slopes = diff(near, axis=0) / gaps * inward
        made[end] = slopes[:1] - (slopes[1:] - slopes[:1]) * share if edge_order == 2 else slopes[:1]
    return made


def gradient(f: ArrayLike, *varargs: Any, axis: Axes = None, edge_order: int = 1) -> Any:
    """The slope along each axis, by central differences. Each may have a spacing, or a vector of coordinates."""
    x = as_array(f) * 1.0
    axes = axes_of(x, axis)
    is_shared = len(varargs) == 1 and not np.ndim(varargs[0])
    spacings = (varargs or (1.0,)) * len(axes) if is_shared or not varargs else varargs
    if len(spacings) != len(axes) or edge_order not in (1, 2):
        raise ArgumentError(f"gradient: it takes one spacing or {len(axes)}, and an edge_order of 1 or 2; give those")
    slopes = tuple(
        moveaxis(_slope(moveaxis(x, each, 0), spacing, edge_order), 0, each)
        for each, spacing in zip(axes, spacings, strict=True)
    )
    return slopes[0] if len(slopes) == 1 else slopes


def trapezoid(y: ArrayLike, x: "ArrayLike | None" = None, dx: Any = 1.0, axis: int = -1) -> Array:
    """The integral along the axis by the trapezoidal rule, for points at x or `dx` apart."""
    values, points = as_arrays(y, 0 if x is None else x)
    axis = axis_of(values, axis) - values.ndim
    if x is not None:
        dx = diff(points)[(..., *[None] * (-1 - axis))] if points.ndim == 1 else diff(points, axis=axis)
    total: Array = ((part_along(values, axis, 1, None) + part_along(values, axis, None, -1)) * dx / 2.0).sum(axis)
    return total


def unwrap(p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = 2 * math.pi) -> Array:
    """Adds whole periods, so that no step along the axis is larger than half of one, or than `discont`."""
    x = as_array(p)
    made = x.astype(result_type(x, period))
    steps, half = diff(made, axis=axis), period / 2 if made.dtype.kind == "f" else period // 2
    wrapped = (steps + half) % period - half
    if 2 * half == period:
        wrapped = where((wrapped == -half) & (steps > 0), half, wrapped)
    shifts = where(abs(steps) < (period / 2 if discont is None else discont), 0, wrapped - steps)
    part_along(made, axis, 1, None)[...] += shifts.cumsum(axis, made.dtype)
    return made


def _signals(function: str, a: ArrayLike, v: ArrayLike, mode: str) -> tuple[Array, Array, int]:
    choice_of(function, mode, tuple(PARTS))
    x, taps = atleast_1d(a, v)
    if x.ndim > 1 or taps.ndim > 1 or not x.size or not taps.size:
        raise ArgumentError(f"{function}: the shapes are {x.shape} and {taps.shape}; give two vectors with elements")
    return x, taps, PARTS[mode]


def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full") -> Array:
    """The convolution of two vectors: "full", the "same" length as the longer, or only the "valid" part."""
    x, taps, part = _signals("convolve", a, v, mode)
    longer, shorter = (x, taps) if x.size >= taps.size else (taps, x)
    return Array(_core.convolve(longer._elements, shorter._elements, part))


def correlate(a: ArrayLike, v: ArrayLike, mode: str = "valid") -> Array:
    """The sums of a[n + k] * conj(v[n]), for the shifts k that the mode of `convolve` chooses."""
    x, taps, part = _signals("correlate", a, v, mode)
    if x.size >= taps.size:
        return Array(_core.correlate(x._elements, taps._elements, part))
    return Array(_core.convolve(conj(taps)[::-1]._elements, x._elements, SAME_ROUNDED_UP if mode == "same" else part))


def interp(
    x: ArrayLike, xp: ArrayLike, fp: ArrayLike, left: Any = None, right: Any = None, period: float | None = None
) -> Array:
    """Linear interpolation of the values fp at the ascending points xp. Outside them it is `left` or `right`."""
    wanted, points, values = as_arrays(x, xp, fp)
    if points.ndim != 1 or points.shape != values.shape or not points.size or period == 0:
        raise ArgumentError(
            "interp: it needs as many points as values, at least one, and no period of zero; give those"
        )
    for each in (wanted, points):
        check_cast("interp", each.dtype, np.dtype(float))
    wanted, points, values = wanted.astype(float), points.astype(float), values.astype(result_type(values, np.float64))
    if period is not None:
        period, left, right = math.fabs(period), None, None
        wanted, order = wanted % period, (points % period).argsort()
        points, values = (points % period)[order], values[order]
        points = concatenate([points[-1:] - period, points, points[:1] + period])
        values = concatenate([values[-1:], values, values[:1]])
    below, above = (None if each is None else operand_of(each, values) for each in (left, right))
    return Array(_core.interpolate(wanted._elements, points._elements, values._elements, below, above, False), True)


def polyval(p: ArrayLike, x: ArrayLike) -> Array:
    """The polynomial with the coefficients p, from the highest power, at x."""
    coefficients, points = as_arrays(p, x)
    if coefficients.ndim == 1 and points.dtype.kind in "fc":
        # NumPy starts from 0 * x, which is NaN unless x is finite.
        coefficients = concatenate((zeros_like(coefficients, shape=1), coefficients))
    return Array(_core.evaluate_polynomial(coefficients._elements, points._elements), True)
