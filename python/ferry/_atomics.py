"""Updates of one element that other iterations may update too. Each returns what the element held.

In a loop's body they are atomic. These definitions let the same body run in the interpreter.
"""

from collections.abc import Callable
from typing import Any


def _replace(array: Any, index: Any, update: Callable[[Any], Any]) -> Any:
    old = array[index]
    array[index] = update(old)
    return old


def atomic_add(array: Any, index: Any, value: Any) -> Any:
    """Adds the value to array[index], as one step, and gives the old element."""
    return _replace(array, index, lambda old: old + value)


def atomic_sub(array: Any, index: Any, value: Any) -> Any:
    """Subtracts the value from array[index], as one step, and gives the old element."""
    return _replace(array, index, lambda old: old - value)


def atomic_min(array: Any, index: Any, value: Any) -> Any:
    """Keeps the smaller of the value and array[index], as one step, and gives the old element."""
    return _replace(array, index, lambda old: min(old, value))


def atomic_max(array: Any, index: Any, value: Any) -> Any:
    """Keeps the larger of the value and array[index], as one step, and gives the old element."""
    return _replace(array, index, lambda old: max(old, value))


def atomic_and(array: Any, index: Any, value: Any) -> Any:
    """Keeps only the value's bits in array[index], as one step, and gives the old element."""
    return _replace(array, index, lambda old: old & value)


def atomic_or(array: Any, index: Any, value: Any) -> Any:
    """Sets the value's bits in array[index], as one step, and gives the old element."""
    return _replace(array, index, lambda old: old | value)


def atomic_xor(array: Any, index: Any, value: Any) -> Any:
    """Flips the value's bits in array[index], as one step, and gives the old element."""
    return _replace(array, index, lambda old: old ^ value)


def atomic_exchange(array: Any, index: Any, value: Any) -> Any:
    """Stores the value in array[index], as one step, and gives the old element."""
    return _replace(array, index, lambda old: value)


def atomic_compare_exchange(array: Any, index: Any, expected: Any, value: Any) -> Any:
    """Stores the value if array[index] is as expected, as one step, and gives the old element."""
    return _replace(array, index, lambda old: value if old == expected else old)
