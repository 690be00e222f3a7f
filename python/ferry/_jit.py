"""Whole functions, compiled."""

import functools
import sys
from collections.abc import Callable
from types import MethodType
from typing import Any, Generic, ParamSpec, SupportsIndex, TypeVar, overload

from ferry import _core, _plans
from ferry._captures import Call
from ferry._devices import DeviceLike, optional_device
from ferry._late import importing
from ferry.errors import ArgumentError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# Numba's, which say nothing that Ferry does not do anyway.
_ACCEPTED = ("boundscheck", "cache", "error_model", "inline", "nogil", "nopython", "parallel")


class _Plan(_plans.Plan):
    def __init__(self, fastmath: bool, call: Call, caution: _plans.Caution) -> None:
        with importing:  # late, since decorating should cost nothing
            from ferry._lowering.programs import lower_function

        made, self._result_of, library = lower_function(call, caution)
        super().__init__(made)
        self._native = _core.Native(made.signature, made.values, made.functions[0], library, fastmath)
        self._gives_ferry_arrays = any(isinstance(each, _core.Array) for each in made.values)

    def run(self, call: Call, values: list[Any], device: _core.Device | None) -> tuple[Any] | None:
        items = self._native.run(values, device, self._gives_ferry_arrays)
        return None if items is None else (self._result_of(items, values, call),)


class Compiled(Generic[Parameters, Result]):
    """What `ferry.jit` makes. `py_func` is the function as it was written."""

    def __init__(self, function: Callable[Parameters, Result], device: DeviceLike, fastmath: bool) -> None:
        self.py_func = getattr(function, "py_func", function)
        functools.update_wrapper(self, self.py_func, updated=())
        self._device, self._fastmath = device, fastmath
        self._plans = _plans.Plans(functools.partial(_Plan, fastmath))

    def __call__(self, /, *arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        device = None if self._device is None else optional_device(self._device)
        result: Result = self._plans.run((self.py_func, arguments, keywords, {}), device)[0]
        return result

    def __get__(self, owner: object, kind: type | None = None) -> Callable[..., Result]:
        return self if owner is None else MethodType(self, owner)

    def __reduce__(self) -> Any:
        """A decorated function is found by its name, which now means this object."""
        name: str = vars(self).get("__qualname__", "")
        module: Any = sys.modules.get(self.__module__)
        is_named = functools.reduce(lambda whole, part: getattr(whole, part, None), name.split("."), module) is self
        return name if is_named else (Compiled, (self.py_func, self._device, self._fastmath))

    def __repr__(self) -> str:
        return f"ferry.jit({self.py_func!r})"


@overload
def jit(
    function: Callable[Parameters, Result], /, *, device: DeviceLike = None, fastmath: bool = False, **others: object
) -> Compiled[Parameters, Result]: ...
@overload
def jit(
    *, device: DeviceLike = None, fastmath: bool = False, **others: object
) -> Callable[[Callable[Parameters, Result]], Compiled[Parameters, Result]]: ...
def jit(function: Any = None, /, *, device: DeviceLike = None, fastmath: bool = False, **others: object) -> Any:
    """Compiles a function when it is first called, and again for other types.

    Its array statements and `prange` loops run in parallel, on the device where that pays. NumPy's arrays in give
    NumPy's out, and Ferry's give Ferry's. With `fastmath`, floating operations may be fused and reordered.
    """
    if unknown := sorted(others.keys() - set(_ACCEPTED)):
        raise ArgumentError(f"jit has no option '{unknown[0]}'; it takes device, fastmath, {', '.join(_ACCEPTED)}")
    if function is None:
        return functools.partial(jit, device=device, fastmath=fastmath)
    if not callable(function) or type(function).__module__.startswith("numba.core.typ"):
        raise ArgumentError("jit takes its types from each call, and no signature; write `@ferry.jit`")
    return Compiled(function, device, bool(fastmath))


def prange(*bounds: SupportsIndex) -> range:
    """Under `jit`, a `range` whose iterations may run side by side. Elsewhere it is `range`."""
    return range(*bounds)
