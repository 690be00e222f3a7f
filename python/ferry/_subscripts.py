"""NumPy's rules for an `x[...]` that holds arrays, as the core's gathers and scatters. The bindings do the rest."""

import opcode
import operator
from types import FrameType
from typing import Any

from ferry import _core
from ferry._dtypes import code_of
from ferry.errors import ArgumentError, OutOfRangeError

BOOL, INT64 = code_of(bool), code_of("int64")
STORE_SUBSCR = opcode.opmap["STORE_SUBSCR"]


def _axes_used(part: Any) -> int:
    if isinstance(part, _core.Array) and part.type == BOOL:
        return part.ndim
    return 0 if part is None or part is Ellipsis else 1


def _view(x: _core.Array, parts: list[Any]) -> _core.Array:
    view = x.view(tuple(parts))
    assert view is not None
    return view


def resolve(x: _core.Array, parts: list[Any]) -> tuple[_core.Array, list[_core.Array], int]:
    """A view, the arrays that index consecutive axes of it, and the first of those axes."""
    if not any(isinstance(part, _core.Array) for part in parts):
        return _view(x, parts), [], 0
    spare = x.ndim - sum(map(_axes_used, parts))
    basic: list[Any] = []
    chosen: dict[int, _core.Array] = {}  # by the first of the view's axes that each indexes
    positions = []
    axis = 0
    for position, part in enumerate(parts):
        if part is None or part is Ellipsis or isinstance(part, slice):
            basic.append(part)
            axis += spare if part is Ellipsis else 1
            continue
        # A mask with no axes chooses from a new one.
        spanned: list[Any] = [slice(None)] * _axes_used(part) or [None]
        chosen[axis] = part if isinstance(part, _core.Array) else _core.full((), part, INT64, x.device)
        positions.append(position)
        basic += spanned
        axis += len(spanned)
    view = _view(x, basic)
    (first, only), *others_chosen = chosen.items()
    if not others_chosen and only.ndim > 0:  # the core is quicker with a mask than with its indices
        return view, [only], first
    indices: dict[int, _core.Array] = {}
    for axis, part in chosen.items():
        if part.type == BOOL and part.shape != view.shape[axis : axis + part.ndim]:
            raise OutOfRangeError(
                f"the mask {part.shape} does not fit the shape {view.shape} from axis {axis}; match them"
            )
        indices.update(
            enumerate(_core.nonzero(part.reshape(part.shape or (1,))) if part.type == BOOL else [part], axis)
        )
    if positions[-1] - positions[0] >= len(positions):
        # Indices that are not side by side put their shape first.
        others = (each for each in range(view.ndim) if each not in indices)
        return view.permute([*indices, *others]), [*indices.values()], 0
    return view, [*indices.values()], min(indices)


def as_integer(part: Any) -> int:
    if not hasattr(part, "__index__") or abs(operator.index(part)) >= 2**63:
        raise OutOfRangeError(f"{part!r} is no index; use an integer, a slice, or an array of integers or bools")
    return int(operator.index(part))


def read(x: _core.Array, parts: list[Any]) -> _core.Array:
    found = x.read(tuple(parts))
    return _core.gather(*resolve(x, parts)) if found is None else found


def write(x: _core.Array, parts: list[Any], value: "_core.Operand") -> None:
    is_single = not isinstance(value, _core.Array) or not value.ndim
    if is_single and len(parts) == 1 and getattr(parts[0], "type", None) == BOOL and parts[0].shape == x.shape:
        x.absorb(_core.where(parts[0], _as_array(value, x), x))
        return
    view, indices, axis = resolve(x, parts)
    if indices:
        _core.scatter(view, indices, _as_array(trimmed(value, 0), x), axis)
    else:
        view.assign(trimmed(value, view.ndim))


def refuse_foreign_shuffle(caller: FrameType) -> None:
    """For a store to a row. NumPy's `shuffle` has no hook, and swaps rows as views, which would lose one of each pair.

    It is compiled, so the nearest frame is in the middle of a call, and not of an assignment.
    """
    code = caller.f_code
    if "shuffle" in code.co_names and code.co_code[caller.f_lasti] != STORE_SUBSCR:
        raise ArgumentError("NumPy's shuffle would repeat rows of a Ferry array; use ferry.random.shuffle")


def trimmed(value: "_core.Operand", rank: int) -> "_core.Operand":
    """An assigned value may have extra leading axes of size 1."""
    while isinstance(value, _core.Array) and value.ndim > rank and value.shape[0] == 1:
        value = value.at(0, 0)
    return value


def _as_array(value: "_core.Operand", like: _core.Array) -> _core.Array:
    if isinstance(value, _core.Array):
        return value.cast(like.type)
    made = _core.full((), 0, like.type, like.device)
    made.assign(value)
    return made
