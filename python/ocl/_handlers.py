"""A handler names the target language, and holds the settings and hooks of its translation."""

import ast
import re
from collections.abc import Callable, Mapping
from typing import Any

from ferry._translation.trees import FunctionNode
from ocl._translation import Translation


class Handler:
    """A subclass may define `is_<Node>(self, node)` to give the code of such expressions or statements.

    The inherited hook gives the usual code, and `self.t(child)` that of a child.
    """

    target: str | None = None
    special_functions: dict[str, Callable[[list[str]], str]] = {}  # noqa: RUF012  (a subclass may set its own)
    substitutions: dict[str, str] = {}  # noqa: RUF012

    def __init__(self) -> None:
        self.constants: dict[str, Any] = {}
        self.special_functions = dict(self.special_functions)
        self.substitutions = dict(self.substitutions)
        self._code: dict[ast.AST, str] = {}

    def make_type(self, name: str) -> str:
        """`local:const:ptr_int` gives `__local const int*`."""
        found = re.fullmatch(r"(?:(global|local|constant|private):)?(const:)?((?:ptr_)*)(.*)", name, re.DOTALL)
        assert found is not None
        space, const, pointers, base = found.groups()
        return f"{f'__{space} ' if space else ''}{'const ' if const else ''}{base}{'*' * pointers.count('ptr_')}"

    def make_types(self, types: Mapping[str, str]) -> dict[str, str]:
        return {name: self.make_type(given) for name, given in types.items()}

    def type_string(self, given: object) -> str:
        """As the translator reads it."""
        name = {int: "long", float: "double", bool: "bool"}.get(given, given)  # type: ignore[call-overload]
        return re.sub(r"^__(\w+) ", r"\1:", self.make_type(str(name)))

    def convert(self, tree: ast.AST, types: Mapping[str, str], prefix: str = "") -> str:
        """The source for one function's syntax tree."""
        function = next(node for node in ast.walk(tree) if isinstance(node, FunctionNode))
        return Translation(self, {"": {"ast": function, "types": types, "prefix": prefix}}).text

    def t(self, node: ast.AST, *_: object) -> str:
        return self._code[node] if node in self._code else ast.unparse(node)

    def _rewrite(self, node: ast.AST, code: str) -> str:
        name = node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None
        if isinstance(node, ast.Call) and name in self.special_functions:
            code = self.special_functions[name]([self.t(argument) for argument in node.args])
        self._code[node] = code
        self._code[node] = getattr(self, f"is_{type(node).__name__}")(node)
        return self._code[node]

    def rewriter(self) -> Callable[[ast.AST, str], str] | None:
        has_hooks = any(getattr(self, name) != self.t for name in dir(self) if name.startswith("is_"))
        self._code = {}
        return self._rewrite if has_hooks or self.special_functions else None


for _kind in (*ast.expr.__subclasses__(), *ast.stmt.__subclasses__()):
    setattr(Handler, f"is_{_kind.__name__}", Handler.t)


class C99Handler(Handler):
    """Gives OpenCL C if a function is a kernel or names an address space."""


class JavaScriptHandler(Handler):
    target = "javascript"
