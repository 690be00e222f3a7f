"""The functions that the lowering knows by name, such as `numpy.sum`, `len`, or `.sum` for a method of arrays."""

import builtins
import functools
import importlib
import random
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ferry._lowering.code import Code
from ferry._lowering.values import Kind, Known, Refusal, Scalar, Sequence, Value, is_none
from ferry._lowering.wholes import Whole
from ferry._ufunc import ufunc

Function = TypeVar("Function", bound=Callable[..., Any])

# These take the Code, and values for their arguments.
LOWERINGS: dict[str, Callable[..., Value]] = {}
# These are plain Python, and are inlined like a user's helper.
DEFINITIONS: dict[str, Callable[..., Any]] = {}
# These may write to an argument.
WRITERS: set[str] = set()


def _registering(table: dict[str, Any], names: tuple[str, ...]) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        table.update(dict.fromkeys(names, function))
        return function

    return register


def lowers(*names: str) -> Callable[[Function], Function]:
    return _registering(LOWERINGS, names)


def defines(*names: str) -> Callable[[Function], Function]:
    return _registering(DEFINITIONS, names)


@functools.cache
def _names_by_identity() -> dict[int, str]:
    modules = ["operator", "cmath", "math", "numpy.linalg", "numpy", "builtins"]
    return {
        id(value): f"{module}.{value.__name__}".removeprefix("builtins.")
        for module in modules
        for name, value in vars(importlib.import_module(module)).items()
        if callable(value) and hasattr(value, "__name__") and not name.startswith("_")
    }


def as_numpys(function: Any) -> Any:
    """One of Ferry's ufuncs, or a method of one, is compiled as NumPy's of that name."""
    if isinstance(owner := getattr(function, "__self__", None), ufunc):
        return getattr(as_numpys(owner), function.__name__, function)
    return getattr(np, function.__name__, function) if isinstance(function, ufunc) else function


def name_of(function: Any) -> str:
    """As its users call it."""
    function = as_numpys(function)
    if known := _names_by_identity().get(id(function)):
        return known
    name, module = getattr(function, "__name__", type(function).__name__), getattr(function, "__module__", None) or ""
    owner = getattr(function, "__self__", None)
    if isinstance(owner, np.ufunc):
        return f"numpy.{owner.__name__}.{name}"
    if isinstance(function, ufunc) and not hasattr(np, name):
        return f"numpy.{name}"
    if isinstance(owner, random.Random):
        return f"random.{name}" if getattr(random, name, None) == function else f"Random.{name}"
    if isinstance(owner, np.random.RandomState):
        return f"numpy.random.{name}" if getattr(np.random, name, None) == function else f"RandomState.{name}"
    package = module.partition(".")[0]
    if package in ("ferry", "numba") and (name == "prange" or name.startswith("atomic_")):
        return f"ferry.{name}"
    if module in ("ferry.linalg", "ferry.fft"):
        return f"numpy.{module.partition('.')[2]}.{name}"
    if package == "ferry" and (hasattr(np, name) or name == "astype"):
        return name_of(getattr(np, name))
    return f"{'.'.join(each for each in module.split('.')[:2] if not each.startswith('_'))}.{name}".lstrip(".")


def integer_of(code: Code, value: Value, purpose: str) -> int:
    """For a number that decides what code is written."""
    known = code.facts.pinned(value.whole) if isinstance(value, Scalar) and value.whole is not None else None
    if known is None:
        raise Refusal(f"{purpose} must be known before the code runs; use a literal, an argument or a size of one")
    return known


def flag_of(code: Code, value: Value | None, purpose: str) -> bool:
    if is_none(value):
        return False
    if isinstance(value, Scalar) and value.constant is None and value.whole is not None:
        return bool(integer_of(code, value, purpose))
    if not isinstance(value, Scalar) or value.constant is None:
        raise Refusal(f"{purpose} must be known before the code runs; write True or False")
    return bool(value.constant)


def axis_of(code: Code, value: Value | int, rank: int) -> int:
    axis = value if isinstance(value, int) else integer_of(code, value, "an axis")
    if not -rank <= axis < rank:
        raise Refusal(f"there is no axis {axis} among {rank}; use one from 0 to {rank - 1}")
    return axis % rank


def axes_of(code: Code, value: Value | None, rank: int) -> list[int]:
    if value is None or is_none(value):
        return list(range(rank))
    axes = [axis_of(code, each, rank) for each in (value.items if isinstance(value, Sequence) else [value])]
    if len(set(axes)) < len(axes):
        raise Refusal("an axis is given twice; give each once")
    return axes


def shape_of(code: Code, value: Value) -> tuple[Whole, ...]:
    shape = tuple(code.whole_of(each, "a size") for each in (value.items if isinstance(value, Sequence) else [value]))
    made = []
    for size in shape:
        if not code.facts.proves(size):
            code.require_non_negative(size, "a size is negative; make it zero or more")
            size = code.whole(size.node(), Whole(0), size)
        made.append(size)
    return tuple(made)


def kind_of(value: Value | None, default: Kind) -> Kind:
    if value is None or is_none(value):
        return default
    if isinstance(value, Kind):
        return value
    if isinstance(value, Known) and type(value.value).__module__.startswith("numba.core.types"):
        value = Known(str(value.value))
    if isinstance(value, Known) and isinstance(value.value, str | type | np.dtype):
        try:
            dtype = np.dtype(value.value)
        except TypeError:
            dtype = np.dtype(builtins.object)
        if dtype.kind in "biufc" and dtype.name not in ("float16", "float128", "complex256"):
            return Kind.named(dtype)
    raise Refusal("this is no dtype that compiled code has; use a bool or a number of 8 to 64 bits, such as np.float32")
