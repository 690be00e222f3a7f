"""The order in which NumPy lays out a new array's axes. It decides whether `ravel` and `reshape` give a view."""

from collections.abc import Iterable

from ferry._lowering.values import Array, strides_for, strides_in_numpy
from ferry._lowering.wholes import ZERO, Facts, Whole


def _is_longer(facts: Facts, a: Whole, b: Whole) -> bool:
    """Whether the stride `a` is known to be the longer one, whatever their signs."""
    if a.constant in (1, -1) or b.constant in (1, -1):
        return a.constant not in (1, -1)
    return a != b and any(facts.proves(size - b, size + b) for size in (a, -a))


def order_of(facts: Facts, arrays: Iterable[Array]) -> list[int]:
    """The axes of what is computed from these, outermost first. Two change places only if all that have both agree."""
    given = [(each.shape, strides_in_numpy(each)) for each in arrays if each.shape]
    rank = max((len(shape) for shape, _ in given), default=0)

    def votes(earlier: int, later: int) -> list[bool]:
        made = []
        for shape, strides in given:
            i, j = earlier - rank, later - rank
            if -i > len(shape) or any(shape[k] == 1 or strides[k] == ZERO for k in (i, j)):
                continue
            swaps = _is_longer(facts, strides[j], strides[i])
            if not swaps or not any(facts.are_equal(shape[k], 1) or facts.are_equal(strides[k], 0) for k in (i, j)):
                made.append(swaps)
        return made

    order: list[int] = []
    for axis in reversed(range(rank)):
        place = 0
        for k, later in enumerate(order):
            verdicts = votes(axis, later)
            if not all(verdicts):
                break
            place = k + 1 if verdicts else place
        order.insert(place, axis)
    return order


def strides_like(facts: Facts, arrays: Iterable[Array]) -> tuple[Whole, ...]:
    """Of a new array that is computed from these."""
    return strides_for(order_of(facts, arrays))
