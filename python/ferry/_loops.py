"""Loops whose bodies are Python functions."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, overload

import numpy as np

from ferry import _core, _plans
from ferry._captures import Call
from ferry._devices import DeviceLike, optional_device
from ferry._late import importing
from ferry.errors import ArgumentError, OutOfRangeError


class _Plan(_plans.Plan):
    def __init__(self, call: Call, caution: _plans.Caution, fastmath: bool) -> None:
        with importing:  # late, since a program of arrays alone never needs it
            from ferry._lowering.programs import lower_loop

        made = lower_loop(call, caution)
        body, combine, init = made.functions
        super().__init__(made)
        self.loop = _core.Loop(made.signature, made.values, body, call[2], call[3], combine, init, fastmath)

    def run(self, call: Call, values: list[Any], device: _core.Device | None) -> tuple[Any, bytes] | None:
        result = self.loop.run(values, call[2], call[3], device)
        return None if result is None else (self.loop, result)


_MOST_BODIES = 512  # a program that makes functions without end must not keep all their kernels
_bodies: dict[tuple[object, ...], _plans.Plans] = {}


def _run(call: Call, device: DeviceLike, fastmath: bool) -> tuple[_core.Loop, bytes]:
    body = call[0]
    if not callable(body):
        raise ArgumentError(f"a loop's body is a function, not a {type(body).__name__}; wrap it in one")
    # Equal code may have other lines. A plan keeps its body's code alive, so the id is not used again.
    key = id(getattr(body, "__code__", type(body))), len(call[3]), call[4] is None, bool(fastmath)
    if (plans := _bodies.get(key)) is None:
        for oldest in list(_bodies)[:-_MOST_BODIES]:
            _bodies.pop(oldest, None)
        plans = _bodies[key] = _plans.Plans(lambda call, caution: _Plan(call, caution, bool(fastmath)))
    result: tuple[_core.Loop, bytes] = plans.run(call, optional_device(device))
    return result


def _span(begin: SupportsIndex, end: SupportsIndex) -> tuple[int, int]:
    first, stop = operator.index(begin), operator.index(end)
    if not -(2**63) <= first < 2**63 or stop >= 2**63 or stop - first >= 2**63:
        raise OutOfRangeError(f"the range from {first} to {stop} does not fit 64 bits; split the loop")
    return first, max(stop - first, 0)


def _counts(shape: SupportsIndex | Sequence[SupportsIndex]) -> list[int]:
    counts = [_span(0, size)[1] for size in (shape if isinstance(shape, Sequence) else (shape,))]
    if not 1 <= len(counts) <= 3 or math.prod(counts) >= 2**63:
        raise ArgumentError(f"a loop has 1 to 3 dimensions and under 2^63 iterations, unlike {shape}; reshape it")
    return counts


@overload
def parallel_for(
    begin: SupportsIndex,
    end: SupportsIndex,
    body: Callable[..., object],
    /,
    *further: object,
    device: DeviceLike = None,
    fastmath: bool = False,
) -> None: ...
@overload
def parallel_for(
    shape: SupportsIndex | Sequence[SupportsIndex],
    body: Callable[..., object],
    /,
    *further: object,
    device: DeviceLike = None,
    fastmath: bool = False,
) -> None: ...
def parallel_for(extent: Any, second: Any, /, *rest: Any, device: DeviceLike = None, fastmath: bool = False) -> None:
    """Calls `body(i, *further)` for each i in range(begin, end), or `body(*index, *further)` over a shape.

    With `fastmath`, floating operations may be fused and reordered.
    """
    if not callable(second):
        if not rest:
            raise ArgumentError("parallel_for has no body; call it with (begin, end, body) or (shape, body)")
        first, count = _span(extent, second)
        _run((rest[0], rest[1:], first, (count,), None, (), {}), device, fastmath)
        return
    _run((second, rest, 0, _counts(extent), None, (), {}), device, fastmath)


def _dtype_of(passed: "_core.Passed") -> np.dtype[Any]:
    _, number, _, _, parts = passed
    return np.dtype([("", _dtype_of(part)) for part in parts], align=True) if parts else np.dtype(number)


@overload
def parallel_reduce(
    begin: SupportsIndex,
    end: SupportsIndex,
    init: Any,
    op: Callable[[Any, Any], Any],
    body: Callable[..., Any],
    /,
    *further: object,
    device: DeviceLike = None,
    fastmath: bool = False,
) -> Any: ...
@overload
def parallel_reduce(
    shape: SupportsIndex | Sequence[SupportsIndex],
    init: Any,
    op: Callable[[Any, Any], Any],
    body: Callable[..., Any],
    /,
    *further: object,
    device: DeviceLike = None,
    fastmath: bool = False,
) -> Any: ...
def parallel_reduce(*given: Any, device: DeviceLike = None, fastmath: bool = False) -> Any:
    """Folds `body(i, *further)` for each i in range(begin, end), or `body(*index, *further)` over a shape, into `init`.

    `op` must be associative. Values are numbers or tuples.
    """
    has_shape = len(given) > 2 and callable(given[2])
    if len(given) < (4 if has_shape else 5):
        raise ArgumentError("parallel_reduce takes (begin, end, init, op, body) or (shape, init, op, body); give all")
    if has_shape:
        first, counts = 0, _counts(given[0])
    else:
        first, *counts = _span(given[0], given[1])
    init, op, body, *further = given[1 if has_shape else 2 :]
    # These give one of their operands, which may have another type than the rest, as an infinity among integers has.
    picks = (op is min or op is max) and type(init) in (int, float)
    loop, result = _run((body, further, first, counts, op, () if picks else (init,), {}), device, fastmath)
    if 0 in counts:
        return init
    total = np.frombuffer(result, _dtype_of(loop.result)).item()
    return op(init, total) if picks else total
