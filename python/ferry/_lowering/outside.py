"""The objects that a function reaches outside itself, and how to find them again in a later call."""

import array
import enum
import functools
import inspect
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType, MethodType, ModuleType
from typing import Any, TypeAlias

import numpy as np

from ferry import _captures, _core
from ferry._array import Array
from ferry._captures import Call
from ferry._lowering import nodes
from ferry._lowering.values import (
    Buffer,
    Column,
    Found,
    Known,
    Partial,
    Records,
    Refusal,
    Scalar,
    Sequence,
    Value,
    View,
)
from ferry._lowering.wholes import ONE, ZERO, Facts, Whole
from ferry._views import Part

# A call's captured values, or None if the call needs another translation.
Reader: TypeAlias = Callable[[Call], list[Any] | None]

LONGEST_SEQUENCE = 64
_NUMBERS = (bool, int, float, complex)
_LIBRARIES = ("builtins", "cmath", "ferry", "math", "numba", "numpy", "operator", "random")


@dataclass
class Signature:
    """What the translation assumes of the captured values, for python/bindings/captures.hpp."""

    names: list[str]
    non_negative: list[list[tuple[float, list[tuple[int, int]]]]]
    apart: list[tuple[int, int]]


def is_library(value: object) -> bool:
    """Whether it is a module whose attributes are taken never to change."""
    return isinstance(value, ModuleType) and value.__name__.partition(".")[0] in _LIBRARIES


def constant(value: Any) -> Value:
    """An object that is the same in every call."""
    if isinstance(value, Value):
        return value
    if isinstance(value, np.bool_ | np.number):
        return Scalar(nodes.call(f"numpy.{value.dtype.name}", nodes.literal(value.item())))
    if isinstance(value, _NUMBERS):
        return Scalar.of(value.value if isinstance(value, enum.Enum) else value)
    return Sequence([constant(each) for each in value]) if type(value) is tuple else Known(value)


def own_method(kind: type, name: str) -> FunctionType | None:
    """One that the user wrote, and not one that a dataclass or a named tuple was given."""
    method = inspect.getattr_static(kind, name, None)
    method = getattr(method, "__func__", method)
    is_written = isinstance(method, FunctionType) and inspect.unwrap(method).__code__.co_filename != "<string>"
    return method if is_written and not is_known_by_name(method) and method.__module__ != "collections" else None


def require_plain_container(kind: type, *others: str) -> None:
    for name in ("__iter__", "__len__", "__contains__", "__getattr__", *others):
        if own_method(kind, name):
            raise Refusal(f"{kind.__name__} has its own {name}, which is not compiled; use a plain tuple or dataclass")


def _is_a(value: object, module: str, name: str) -> bool:
    """A module that the program has not imported has made no objects."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _unusable(found: Found, dtype: object) -> Refusal:
    return Refusal(
        f"'{found.name}' holds {dtype}, which compiled code does not have; convert it with astype to a bool, an "
        "integer, float32, float64 or a complex number"
    )


class Outside:
    """Writes a function that follows the same paths through a later call, and tests what the translation assumed.

    No text of the user's goes into that function: names and keys reach it as constants.
    """

    def __init__(self, call: Call, facts: Facts, may_overlap: bool) -> None:
        self.call = Found(call, "call", "")
        self.values: list[Any] = []
        self._facts = facts
        self._may_overlap = may_overlap
        self._lines: dict[str, None] = {}
        self._constants: dict[str, Any] = {}
        self._found: dict[str, Found] = {}
        self._described: dict[str, Value] = {}
        self._captured: list[tuple[str, str]] = []
        self._fields: dict[str, tuple[int, int]] = {}
        self.apart: dict[tuple[int, int], None] = {}

    def _constant(self, value: object) -> str:
        for name, known in self._constants.items():
            if known is value or (type(known) is type(value) and type(value) in (str, int) and known == value):
                return name
        self._constants[f"c{len(self._constants)}"] = value
        return f"c{len(self._constants) - 1}"

    def step(self, start: Found, form: str, *constants: object, name: str | None = None) -> Found:
        """`form` is an expression, with {0} for the start and {1} and so on for the constants."""
        text = form.format(start.variable, *map(self._constant, constants))
        if text not in self._found:
            value = eval(text, self._constants | {"call": self.call.value, start.variable: start.value})
            self._found[text] = Found(value, f"v{len(self._found)}", start.name if name is None else name)
            self._lines[f"{self._found[text].variable} = {text}"] = None
        return self._found[text]

    def expect(self, found: Found, form: str, *constants: object) -> None:
        self._lines[f"if not ({form.format(found.variable, *map(self._constant, constants))}): return None"] = None

    def attribute(self, found: Found, name: str) -> Found:
        return self.step(found, "getattr({0}, {1})", name, name=f"{found.name}.{name}")

    def item(self, found: Found, key: object, name: str | None = None) -> Found:
        return self.step(found, "{0}[{1}]", key, name=name or f"{found.name}[{key!r}]")

    def free_name(self, function: Found, name: str) -> Value:
        code: Any = function.value.__code__
        if name in code.co_freevars:
            number = code.co_freevars.index(name)
            try:
                return self.value_of(self.step(function, "{0}.__closure__[{1}].cell_contents", number, name=name))
            except ValueError:
                raise Refusal(f"'{name}' has no value yet; assign it before the call") from None
        names = self.step(function, "{0}.__globals__")
        if name in names.value:
            return self.value_of(self.item(names, name, name))
        if name not in function.value.__builtins__:
            raise Refusal(f"'{name}' is not defined; define it before the call")
        self.expect(names, "{1} not in {0}", name)
        return constant(function.value.__builtins__[name])

    def assume_apart(self, a: frozenset[int], b: frozenset[int]) -> bool:
        """Whether different slots of the two sets may be taken not to overlap."""
        pairs = [(min(x, y), max(x, y)) for x in a for y in b if x != y]
        if not self._may_overlap:
            self.apart.update(dict.fromkeys(pairs))
        return not (pairs and self._may_overlap)

    def value_of(self, found: Found) -> Value:
        if found.variable not in self._described:
            self._described[found.variable] = self._describe(found)
        return self._described[found.variable]

    def _describe(self, found: Found) -> Value:
        value = found.value
        # No slot holds a large integer. An infinity that is known needs no double beside the floats that replace it.
        if (type(value) is int and not -(2**63) <= value < 2**64) or (type(value) is float and math.isinf(value)):
            self.expect(found, "type({0}) is {1} and {0} == {2}", type(value), value)
            return constant(value)
        self.expect(found, "type({0}) is {1}", type(value))
        if isinstance(value, np.timedelta64 | np.datetime64):
            raise _unusable(found, value.dtype)
        if type(value) in _NUMBERS or isinstance(value, np.bool_ | np.number):
            return self.capture(found)
        if isinstance(value, _NUMBERS):
            return self.capture(self.step(found, "{1}({0})", next(k for k in _NUMBERS if isinstance(value, k))))
        if isinstance(value, np.ndarray | np.void | Array | array.array | bytearray | bytes | memoryview):
            return self._array(found)
        if _is_a(value, "pandas", "Series"):
            if not _captures.is_numbered(value):
                raise Refusal(f"'{found.name}' has an index of labels; pass its .to_numpy()")
            self.expect(found, "{1}({0})", _captures.is_numbered)
            view = self.value_of(self.step(found, "{0}.to_numpy()"))
            assert isinstance(view, View)
            return Column(view)
        if isinstance(value, tuple | list):
            if len(value) > (LONGEST_SEQUENCE if isinstance(value, list) else 4096) or found.name.count("[") > 8:
                raise Refusal(f"'{found.name}' is a long {type(value).__name__}; pass np.array({found.name})")
            self.expect(found, "len({0}) == {1}", len(value))
            items = [self.value_of(self.item(found, k)) for k in range(len(value))]
            require_plain_container(type(value))
            if hasattr(value, "_fields"):
                return Sequence(items, type(value), value._fields, self.step(found, "type({0})"))
            return Sequence(items, list, is_outside=True) if isinstance(value, list) else Sequence(items)
        if isinstance(value, str | np.dtype | range | slice):
            self.expect(found, "{0} == {1}", value)
            return Known(value)
        return self._object(found)

    def _object(self, found: Found) -> Value:
        value = found.value
        if isinstance(value, FunctionType) and not is_known_by_name(value):
            self.expect(found, "{0}.__code__ is {1}", value.__code__)
            return Known(value, found)
        if (
            isinstance(value, MethodType)
            and isinstance(value.__func__, FunctionType)
            and not is_known_by_name(value.__func__)
        ):
            function, own = (self.value_of(self.step(found, form)) for form in ("{0}.__func__", "{0}.__self__"))
            return Partial(function, [own])
        if isinstance(value, functools.partial):
            given, named = self.value_of(self.step(found, "{0}.args")), self.step(found, "{0}.keywords")
            self.expect(named, "len({0}) == {1}", len(value.keywords))
            keywords = {name: self.value_of(self.item(named, name, name)) for name in value.keywords}
            return Partial(self.value_of(self.step(found, "{0}.func")), given.parts(), keywords)
        if callable(value) and isinstance(getattr(value, "py_func", None), FunctionType):
            return self.value_of(self.step(found, "{0}.py_func"))
        if _is_a(value, "numba.np.ufunc.dufunc", "DUFunc"):
            return self.value_of(self.step(found, "{0}._dispatcher.py_func"))
        is_routine = callable(value) and hasattr(value, "__name__")
        if value is None or isinstance(value, enum.Enum) or is_library(value) or is_routine:
            # A built-in method is made anew each time that it is looked up.
            self.expect(found, "{0} == {1}" if is_routine else "{0} is {1}", value)
            return Known(value, found if isinstance(value, type) and not is_known_by_name(value) else None)
        return Known(value, found)

    def _array(self, found: Found) -> Value:
        if isinstance(found.value, Part):
            found = self.step(found, "{1}(call, {0})", _captures.part_for_call)
        value = found.value
        if isinstance(value, np.ndarray | np.void) and value.dtype.names:
            self.expect(found, "{0}.dtype == {1} and {0}.ndim == {2}", value.dtype, value.ndim)
            if value.ndim == 0:
                items = [self.value_of(self.item(found, name)) for name in value.dtype.names]
                return Sequence(items, dict, value.dtype.names)
            plain = (name for name in value.dtype.names if value.dtype[name].kind in "biufc")
            return Records(value.dtype.names, functools.partial(self._field, found), next(plain, None))
        if isinstance(value, np.ndarray) and (value.dtype.kind not in "biufc" or value.dtype.char in "egG"):
            raise _unusable(found, value.dtype)
        # A store to an array with no axes must reach it.
        if type(value) in (np.ndarray, Array) and value.ndim == 0 and not getattr(value, "_is_scalar", False):
            self.expect(found, "{0}.ndim == 0")
            line = self.value_of(self.step(found, "{0}.reshape(1)"))
            assert isinstance(line, View)
            return line.remapped((), lambda index: [ZERO])
        if type(value) is not np.ndarray:
            return self.capture(self.step(found, "{1}({0})", _captures.for_core))
        if not _captures.is_usable_in_place(value):
            self.expect(found, "not {1}({0})", _captures.is_usable_in_place)
            found = self.step(found, "{1}(call, {0})", _captures.copy_for_call)
        return self.capture(found)

    def _field(self, records: Found, name: str) -> View:
        made = self.value_of(self.item(records, name))
        if not isinstance(made, View):
            raise Refusal(f"the field '{name}' holds records; pass {records.name}[{name!r}] by itself")
        return made

    def capture(self, found: Found) -> Scalar | View:
        described = _core.describe_capture(found.value)
        if described is None:
            raise _unusable(found, getattr(found.value, "dtype", "such elements"))
        dtype, shape, strides, unit_axis = described
        slot = len(self.values)
        self.values.append(found.value)
        self._captured.append((found.variable, found.name))

        def whole(field: str, number: int, value: int) -> Whole:
            self._facts.captured[f"@{slot}{field}"] = value
            self._fields[f"@{slot}{field}"] = slot, number
            return Whole(f"@{slot}{field}")

        if not shape:
            is_whole = dtype == "int64" or type(found.value) is bool
            field = "" if type(found.value) is int else ".value"  # which is the same as a plain integer
            return Scalar(
                nodes.name(f"@{slot}"), whole(field, 0, int(found.value)) if is_whole else None, dtype == "bool"
            )
        return View(
            Buffer(f"@{slot}", frozenset({slot})),
            tuple(whole(f".size{k}", k, size) for k, size in enumerate(shape)),
            tuple(ONE if k == unit_axis else whole(f".stride{k}", len(shape) + k, s) for k, s in enumerate(strides)),
            dtype=np.dtype(dtype),
            name=found.name,
        )

    def let_go(self) -> None:
        """A lowering is full of cycles, which would keep the call's arrays until the next garbage collection."""
        for each in (self.call, *self._found.values(), *self._described.values()):
            if isinstance(each, Found) or (isinstance(each, Known) and each.found is not None):
                each.value = None
        self.values = []

    def signature(self) -> Signature:
        return Signature(
            [name for _, name in self._captured],
            [
                [(float(times), [self._fields[each] for each in factors]) for factors, times in whole.terms.items()]
                for whole in self._facts.non_negative
            ],
            list(self.apart),
        )

    def reader(self) -> Reader:
        lines = "".join(f"  {line}\n" for line in self._lines)
        values = ", ".join(variable for variable, _ in self._captured)
        text = f"def read(call):\n try:\n{lines}  return [{values}]\n except MISSING:\n  return None\n"
        names: dict[str, Any] = self._constants | {"MISSING": (AttributeError, LookupError)}
        exec(compile(text, "<ferry>", "exec"), names)
        read: Reader = names.pop("read")
        return read


def is_known_by_name(value: object) -> bool:
    """Whether it is a function or a class that the lowering knows by its name, and not by its source."""
    module = str(getattr(value, "__module__", ""))
    return module.partition(".")[0] in _LIBRARIES and module != "ferry._draws"
