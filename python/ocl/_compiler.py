"""Collects the functions that a program defines, and has them translated or compiled together."""

from collections.abc import Callable, Iterable, Mapping
from types import FunctionType, ModuleType
from typing import Any, TypeVar

from ferry._translation import trees
from ferry.errors import ArgumentError
from ocl._handlers import C99Handler, Handler
from ocl._native import compile_module
from ocl._translation import Translation

Decorated = TypeVar("Decorated", bound=Callable[..., Any])


class Compiler:
    def __init__(self, handler: Handler | None = None) -> None:
        self.handler = C99Handler() if handler is None else handler
        self.functions: dict[str, dict[str, Any]] = {}
        self.target: str | None = None

    def define(self, _prefix: str = "", name: str | None = None, **types: Any) -> Callable[[Decorated], Decorated]:
        """Registers a function, and leaves it as it is. Keywords give the types of its parameters."""
        if callable(_prefix):
            raise ArgumentError("define was used without its parentheses; write @compiler.define()")

        def register(function: Decorated) -> Decorated:
            if not isinstance(function, FunctionType):
                raise ArgumentError(f"define takes a Python function, not a {type(function).__name__}; write one")
            tree = trees.tree_of(function)
            entry = {"func": function, "prefix": _prefix, "ast": tree, "types": types, "code": None}
            self.functions[name or function.__name__] = entry
            return function

        return register

    def define_kernel(self, name: str | None = None, **types: Any) -> Callable[[Decorated], Decorated]:
        return self.define("kernel", name, **types)

    def convert(
        self, headers: bool = False, constants: Mapping[str, Any] | None = None, call: str | bool = False
    ) -> str:
        """Stand-alone source. `headers` puts prototypes first, `constants` stay set, and `call` appends a call."""
        self.handler.constants.update(constants or {})
        made = Translation(self.handler, self.functions, self.target, with_prototypes=headers)
        for function in made.functions:
            self.functions[function.key]["code"] = function.code
        if not call:
            return made.text
        symbols = {each.name: each.symbol for each in made.functions}
        if not isinstance(call, str) or not all(part.isidentifier() for part in call.split(".")):
            raise ArgumentError(f"call={call!r} names no function; give the name of one")
        return f"{made.text}\n{symbols.get(call, call)}();\n"

    def compile(self, constants: Mapping[str, Any] | None = None, includes: Iterable[str] | None = None) -> ModuleType:
        """A module of native functions. `includes` are whole lines of C."""
        if not isinstance(self.handler, C99Handler):
            raise NotImplementedError("only C99 can be compiled; use convert(), or a C99Handler")
        self.handler.constants.update(constants or {})
        return compile_module(self.handler, dict(self.functions), as_lines(includes))


def as_lines(includes: Iterable[str] | None) -> str:
    return "".join(f"{line}\n" for line in ([includes] if isinstance(includes, str) else includes or ()))
