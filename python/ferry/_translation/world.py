"""What the names mean that a function does not bind."""

import array
import ast
import builtins
import enum
import math
import operator
from collections.abc import Callable
from types import MethodType
from typing import Any, TypeAlias

import numpy as np

from ferry._array import Array
from ferry._translation.source import Getter, Source, attribute_of, is_python_function, item_of
from ferry.errors import TranslationError


class Form(enum.IntEnum):
    """As transpile::outside::form."""

    ABSENT = 0
    CONSTANT = 1
    BUILTIN = 2
    FUNCTION = 3
    OVERLOADED = 4
    CAPTURED = 5
    TUPLE = 6
    DICT = 7
    VERBATIM = 8
    UNUSABLE = 9


Meaning: TypeAlias = tuple[Form, object]

ABSENT = (Form.ABSENT, None)
NUMBERS = (bool, int, float, complex, np.bool_, np.number)
ARRAYS = (np.ndarray, Array, array.array, bytearray, memoryview)
LONGEST_SEQUENCE = 4096
KNOWN_BUILTINS = {
    *("abs", "all", "any", "bool", "chr", "complex", "dict", "divmod", "enumerate", "float", "int", "len", "list"),
    *("max", "min", "ord", "pow", "print", "range", "reversed", "round", "sorted", "str", "sum", "tuple", "zip"),
}


def builtin_name(value: object) -> str | None:
    name = getattr(value, "__name__", None)
    if not isinstance(name, str) or not callable(value):
        return None
    if name in KNOWN_BUILTINS and getattr(builtins, name) is value:
        return name
    if str(getattr(value, "__module__", "")).startswith("ferry."):
        return f"ferry.{name}" if name.startswith("atomic_") else None if name == "<lambda>" else f"numpy.{name}"
    return next((f"{each.__name__}.{name}" for each in (math, np, operator) if vars(each).get(name) is value), None)


def identity_of(value: Any) -> object:
    """What must stay the same for a translation to hold."""
    if is_python_function(value):
        return isinstance(value, MethodType), value.__code__
    if isinstance(value, tuple | list | dict):
        return type(value), len(value)
    return (type(value), repr(value)) if value is None or isinstance(value, (*NUMBERS, str)) else id(value)


class World:
    """The outside of one translation, in which numbers are constants."""

    error_type: type[TranslationError] = TranslationError
    rewrite: Callable[[ast.AST, str], str] | None = None

    def __init__(self, call: object) -> None:
        self.call = call
        self._assumed: list[tuple[Getter, object, object]] = []
        self._sources: dict[object, Source] = {}

    def still_holds(self, call: object) -> bool:
        try:
            for getter, value, identity in self._assumed:
                now = getter(call)
                if (now is not value or isinstance(now, list | dict)) and identity_of(now) != identity:
                    return False
        except (AttributeError, LookupError, TypeError, ValueError):
            return False
        return True

    def assume(self, getter: Getter) -> Any:
        value = getter(self.call)
        # A function or a container could keep large arrays alive.
        kept = None if is_python_function(value) or isinstance(value, tuple | list | dict) else value
        self._assumed.append((getter, self if kept is None else kept, identity_of(value)))
        return value

    def source_for(self, getter: Getter, key: object) -> Source:
        if key not in self._sources:
            self._sources[key] = Source(self, getter)
        return self._sources[key]

    def meaning_of(self, source: Source, path: list[str], getter: Getter | None) -> Meaning:
        if getter is None:
            return ABSENT
        try:
            for name in path[1:]:
                whole = getter(self.call)
                if isinstance(whole, (*NUMBERS, *ARRAYS, str, list, dict)) or name in dir(tuple):
                    return ABSENT
                getter = attribute_of(getter, name)
            getter(self.call)
        except (AttributeError, ValueError):  # the last is from a variable that has no value yet
            return ABSENT
        return self.describe(source, ".".join(path).lstrip("="), getter)

    def describe(self, source: Source, name: str, getter: Getter) -> Meaning:
        value = self.assume(getter)
        if isinstance(value, enum.IntEnum | np.generic):
            value = int(value) if isinstance(value, int) else value.item()
        if value is None or isinstance(value, (*NUMBERS, str)):
            return Form.CONSTANT, value
        if builtin := builtin_name(value):
            return Form.BUILTIN, builtin
        if is_python_function(value):
            return Form.FUNCTION, self.source_for(getter, value)
        if not isinstance(value, tuple | list | dict):
            return Form.UNUSABLE, f"a {type(value).__name__}"
        if len(value) > LONGEST_SEQUENCE or name.count("[") > 8:
            return Form.UNUSABLE, f"a {type(value).__name__} that is too large"
        keys = value.keys() if isinstance(value, dict) else range(len(value))
        parts = [self.describe(source, f"{name}[{key!r}]", item_of(getter, key)) for key in keys]
        if isinstance(value, dict):
            return Form.DICT, [
                each for key, part in zip(keys, parts, strict=True) for each in ((Form.CONSTANT, key), part)
            ]
        return Form.TUPLE, parts
