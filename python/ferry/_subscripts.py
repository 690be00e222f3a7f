"""NumPy's rules for `x[...]`, as the core's views, gathers and scatters."""

import operator
from typing import Any

from ferry import _core
from ferry._dtypes import code_of
from ferry.errors import OutOfRangeError

BOOL, INT64 = code_of(bool), code_of("int64")


def _axes_used(part: Any) -> int:
    if isinstance(part, _core.Array) and part.type == BOOL:
        return len(part.shape)
    return 0 if part is None or part is Ellipsis else 1


def _with_new_axis(x: _core.Array, axis: int) -> _core.Array:
    return x.reshape((*x.shape[:axis], 1, *x.shape[axis:]))


def _resolve(x: _core.Array, parts: list[Any]) -> tuple[_core.Array, list[_core.Array], int]:
    """A view, the arrays that index consecutive axes of it, and the first of those axes."""
    spare = len(x.shape) - sum(map(_axes_used, parts))
    if spare < 0 or sum(part is Ellipsis for part in parts) > 1:
        raise OutOfRangeError(f"there are too many indices for the shape {x.shape}; give at most one for each axis")
    has_arrays = any(isinstance(part, _core.Array) for part in parts)
    indices: dict[int, _core.Array] = {}
    positions = []
    axis = 0
    for position, part in enumerate(parts):
        if part is Ellipsis:
            axis += spare
        elif part is None:
            x, axis = _with_new_axis(x, axis), axis + 1
        elif isinstance(part, slice):
            chosen = range(x.shape[axis])[part]
            x, axis = x.slice(axis, chosen.start, len(chosen), chosen.step if len(chosen) > 1 else 1), axis + 1
        elif not has_arrays:
            x = x.at(axis, _as_integer(part))
        else:
            if not isinstance(part, _core.Array):
                part = _core.full((), _as_integer(part), INT64, x.device)
            if part.type == BOOL and not part.shape:
                x, part = _with_new_axis(x, axis), part.reshape((1,))
            if part.type == BOOL and part.shape != x.shape[axis : axis + len(part.shape)]:
                raise OutOfRangeError(
                    f"the mask {part.shape} does not fit the shape {x.shape} from axis {axis}; match them"
                )
            positions.append(position)
            for index in _core.nonzero(part) if part.type == BOOL else [part]:
                indices[axis], axis = index, axis + 1
    if positions and positions[-1] - positions[0] >= len(positions):
        # Indices that are not side by side put their shape first.
        return (
            x.permute([*indices, *(each for each in range(len(x.shape)) if each not in indices)]),
            [*indices.values()],
            0,
        )
    return x, [*indices.values()], min(indices, default=0)


def _as_integer(part: Any) -> int:
    if not hasattr(part, "__index__") or abs(operator.index(part)) >= 2**63:
        raise OutOfRangeError(f"{part!r} is no index; use an integer, a slice, or an array of integers or bools")
    return operator.index(part)


def read(x: _core.Array, parts: list[Any]) -> _core.Array:
    view, indices, axis = _resolve(x, parts)
    if indices:
        return _core.gather(view, indices, axis)
    if view.shape or any(part is Ellipsis for part in parts):
        return view
    return _core.concatenate([view.reshape((1,))], 0).reshape(())  # one element is a value, so that swaps work


def write(x: _core.Array, parts: list[Any], value: "_core.Operand") -> None:
    is_single = not isinstance(value, _core.Array) or not value.shape
    if is_single and len(parts) == 1 and getattr(parts[0], "type", None) == BOOL and parts[0].shape == x.shape:
        x.assign(_core.where(parts[0], _as_array(value, x), x))
        return
    view, indices, axis = _resolve(x, parts)
    while (
        isinstance(value, _core.Array)
        and len(value.shape) > (0 if indices else len(view.shape))
        and value.shape[0] == 1
    ):
        value = value.at(0, 0)
    if indices:
        _core.scatter(view, indices, _as_array(value, x), axis)
    else:
        view.assign(value)


def _as_array(value: "_core.Operand", like: _core.Array) -> _core.Array:
    if isinstance(value, _core.Array):
        return value.cast(like.type)
    made = _core.full((), 0, like.type, like.device)
    made.assign(value)
    return made
