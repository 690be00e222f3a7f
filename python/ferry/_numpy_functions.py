"""What NumPy's own functions do with Ferry's arrays.

Each calls Ferry's function of the same name. If there is none, or it refuses the arguments, NumPy works on copies and a
warning says so. No write is lost either way: it arrives, or it raises.
"""

import functools
import inspect
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import ferry
from ferry.errors import ArgumentError, DownloadWarning, LayoutError, OutOfRangeError

if TYPE_CHECKING:
    from ferry._array import Array

Function = Callable[..., Any]

# Their whole purpose is to put the values on the host, so they do not warn.
EXPORTS = {"save", "savez", "savez_compressed", "savetxt", "array2string", "array_repr", "array_str"}
WRITE_FIRST = {"copyto", "put", "put_along_axis", "place", "putmask", "fill_diagonal", "at"}
# NumPy's functions of these names have another name for their parameter.
ATTRIBUTES = {np.real: lambda val: val.real, np.imag: lambda val: val.imag}

_warned: set[str] = set()


@functools.cache
def _counterpart(function: Any) -> Any:
    name = function.__name__
    if function in ATTRIBUTES:
        return ATTRIBUTES[function]
    if getattr(np, name, None) is function:
        found = getattr(ferry, name, None)
        return None if found is function else found
    package, _, module = str(getattr(function, "__module__", "")).partition(".")
    is_extension = package == "numpy" and module in ("linalg", "fft")
    return getattr(getattr(ferry, module, None), name, None) if is_extension else None


def _name_of(function: Any) -> str:
    module = getattr(function, "__module__", None) or ("numpy" if hasattr(np, function.__name__) else "")
    return f"{module}.{function.__name__}".lstrip(".")


def _refusal(ours: Function, failure: TypeError, arguments: tuple[Any, ...], options: dict[str, Any]) -> str | None:
    """Why Ferry's function does not take the call, unless NumPy's would only fail in the same way."""
    if isinstance(failure, ArgumentError):
        return None if isinstance(failure, OutOfRangeError | LayoutError | np.linalg.LinAlgError) else str(failure)
    try:
        inspect.signature(ours).bind(*arguments, **options)
    except TypeError as mismatch:
        return f"Ferry's function: {mismatch}"
    return None


def _warn(name: str, reason: str) -> None:
    if name in _warned:
        return
    level, frame = 1, sys._getframe()
    while frame.f_back and str(frame.f_globals.get("__name__")).partition(".")[0] in ("ferry", "numpy"):
        level, frame = level + 1, frame.f_back
    message = f"{name} ran on a copy in the host's memory ({reason}); to say that you mean it, pass np.asarray(x)"
    warnings.warn(message, DownloadWarning, stacklevel=level)
    _warned.add(name)  # last, so that a filter that makes it an error does so each time


def _mapped(change: Function, value: Any) -> Any:
    """Changes the value, or each one in its lists and tuples. Those that stay the same are not rebuilt."""
    if not isinstance(value, list | tuple):
        return change(value)
    parts = [_mapped(change, each) for each in value]
    if all(new is old for new, old in zip(parts, value, strict=True)):
        return value
    return getattr(value, "_make", type(value))(parts)


def _on_copies(function: Function, name: str, reason: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """An output's copy is stored back. The other copies are read-only, and so is a result that is a view of one."""
    outputs: dict[int, tuple[Any, Array]] = {}

    def copied(value: Any, is_written: bool = False) -> Any:
        if not isinstance(value, ferry.Array):
            return value
        host = np.asarray(value)
        host.flags.writeable = is_written and not value._is_scalar
        if is_written:
            outputs[id(host)] = host, value
        return host

    last_name = name.rpartition(".")[2]
    given = [
        _mapped(functools.partial(copied, is_written=k == 0 and last_name in WRITE_FIRST), each)
        for k, each in enumerate(arguments)
    ]
    named = {
        key: _mapped(functools.partial(copied, is_written=key == "out"), value)
        for key, value in options.items()
        if key != "overwrite_input"
    }
    result = function(*given, **named)
    if last_name not in EXPORTS:
        _warn(name, reason)
    for host, array in outputs.values():
        array[...] = host
    return _mapped(lambda each: outputs[id(each)][1] if id(each) in outputs else each, result) if outputs else result


def _has_own_rules(value: object) -> bool:
    """Whether it is another library's array, or a subclass of NumPy's such as a masked array."""
    return hasattr(value, "__array_ufunc__") and (
        value.__array_priority__ > 0 if isinstance(value, np.ndarray) else not isinstance(value, ferry.Array)
    )


def call_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    ours = _counterpart(ufunc)
    if method != "__call__":
        ours = getattr(ours, method, None)
    written = inputs[:1] if method == "at" else options.get("out", ())
    reason: str | None
    if ours is None:
        reason = "Ferry has no such function"
    elif any(type(each) is not ferry.Array and _has_own_rules(each) for each in inputs):
        reason = "it met another kind of array"
    elif written and not all(isinstance(each, ferry.Array) for each in written):
        reason = "it writes to a NumPy array"
    else:
        try:
            return ours(*inputs, **options)
        except TypeError as failure:
            if (reason := _refusal(ours, failure, inputs, options)) is None:
                raise
    name = _name_of(ufunc) + ("" if method == "__call__" else f".{method}")
    return _on_copies(getattr(ufunc, method), name, reason, inputs, options)


def call(
    asked: "Array", function: Function, types: Sequence[Any], arguments: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    ours, on_host = _counterpart(function), getattr(function, "_implementation", function)
    reason: str | None
    if any(not issubclass(kind, ferry.Array) and kind is not np.ndarray for kind in types):
        # Asked again with copies, NumPy lets the other array answer.
        reason, on_host = "it met another kind of array", function
    elif ours is None:
        reason = "Ferry has no such function"
    elif function.__name__ in WRITE_FIRST and arguments and not isinstance(arguments[0], ferry.Array):
        reason = "it writes to a NumPy array"
    else:
        try:
            if on_host is not function:
                return ours(*arguments, **options)
            with ferry.device_scope(asked.device):  # as in np.zeros(3, like=x), where x is no argument
                return ours(*arguments, **options)
        except TypeError as failure:
            if (reason := _refusal(ours, failure, arguments, options)) is None:
                raise
    return _on_copies(on_host, _name_of(function), reason, arguments, options)
