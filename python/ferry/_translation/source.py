"""One function, as the translator reads it."""

import ast
import builtins
import copy
import inspect
import operator
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, TypeAlias

from ferry._translation import trees
from ferry.errors import TranslationError

if TYPE_CHECKING:
    from ferry._translation.world import Meaning, World

# Finds a value from the arguments of one call. Later calls find their values the same way.
Getter: TypeAlias = Callable[[Any], Any]

LONGEST_CONSTANT = 1 << 16  # in bits
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    **{"Add": operator.add, "Sub": operator.sub, "Mult": operator.mul, "Div": operator.truediv, "Pow": operator.pow},
    **{"FloorDiv": operator.floordiv, "Mod": operator.mod, "LShift": operator.lshift, "RShift": operator.rshift},
    **{"BitAnd": operator.and_, "BitOr": operator.or_, "BitXor": operator.xor, "Eq": operator.eq, "NotEq": operator.ne},
    **{"Lt": operator.lt, "LtE": operator.le, "Gt": operator.gt, "GtE": operator.ge},
}


def caret_line(text: str, column: int, end_column: int) -> str:
    """Columns count bytes of UTF-8."""
    start, end = (len(text.encode()[:count].decode(errors="ignore")) for count in (column, end_column))
    indent = len(text) - len(text.lstrip())
    return " " * (start - indent) + "^" * max(end - start, 1)


def error_at(
    kind: type[TranslationError], message: str, file: str, line: int, column: int, end_column: int
) -> TranslationError:
    shown, lines = f"{file}:{line}: {message}", trees.lines_in(file)
    if 0 < line <= len(lines):
        text = lines[line - 1].rstrip().replace("\t", " ")
        shown += f"\n    {text.strip()}\n    {caret_line(text, column, end_column or len(text.encode()))}"
    made = kind(shown)
    made.filename, made.lineno = file, line
    return made


class Source:
    """`find` gets the function from a call, and it may be a bound method. Without `find` there is only a tree."""

    def __init__(self, world: "World", find: Getter | None, tree: trees.FunctionNode | None = None) -> None:
        self.world = world
        self.is_exported = False
        self.prefix = ""
        self.types: dict[str, str] = {}
        self.rewrite = world.rewrite
        self.file = "<syntax tree>"
        self._getters: dict[str, Getter] = {}
        self._find = find
        if find is not None:
            function = find(world.call)
            is_method = isinstance(function, MethodType)
            self._find = (lambda call: find(call).__func__) if is_method else find
            plain: FunctionType = self._find(world.call)
            tree = trees.tree_of(plain)
            self.file = trees.file_of(tree, plain)
            self._add_defaults(plain, self._find)
        assert tree is not None
        self.tree = tree
        self.name: str = getattr(tree, "name", "<lambda>")
        if find is not None and is_method:
            self._bind(self.parameters()[0], lambda call: find(call).__self__)

    def _add_defaults(self, function: FunctionType, find: Getter) -> None:
        positional = function.__code__.co_varnames[: function.__code__.co_argcount]
        for back, name in zip(range(1, len(function.__defaults__ or ()) + 1), reversed(positional), strict=False):
            self._getters["=" + name] = item_of(lambda call: find(call).__defaults__, -back)
        for name in function.__kwdefaults__ or ():
            self._getters["=" + name] = item_of(lambda call: find(call).__kwdefaults__, name)

    def parameters(self) -> list[str]:
        given = self.tree.args
        return [each.arg for each in (*given.posonlyargs, *given.args, *given.kwonlyargs)]

    def _bind(self, parameter: str, getter: Getter) -> None:
        """Makes a parameter into a name from outside."""
        tree = self.tree = copy.copy(self.tree)
        tree.args = copy.copy(tree.args)
        for field in ("posonlyargs", "args", "kwonlyargs"):
            setattr(tree.args, field, [each for each in getattr(tree.args, field) if each.arg != parameter])
        names = (node for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
        if isinstance(tree, ast.FunctionDef) and any(node.id == parameter for node in names):
            start = ast.Assign(
                [ast.Name(parameter, ast.Store())], ast.Name("=" + parameter, ast.Load()), lineno=tree.lineno
            )
            tree.body = [start, *tree.body]
            parameter = "=" + parameter
        self._getters[parameter] = getter

    def _getter_for(self, name: str) -> Getter | None:
        find = self._find
        if name in self._getters or name.startswith("="):
            return self._getters.get(name)
        if find is None:
            return (lambda call: getattr(builtins, name)) if hasattr(builtins, name) else None
        free = find(self.world.call).__code__.co_freevars
        if name in free:
            number = free.index(name)
            return lambda call: find(call).__closure__[number].cell_contents
        if name in find(self.world.call).__globals__:
            return lambda call: find(call).__globals__[name]
        fallback = getattr(builtins, name, None)
        return None if fallback is None else lambda call: find(call).__globals__.get(name, fallback)

    def look_up(self, path: list[str]) -> "Meaning":
        return self.world.meaning_of(self, path, self._getter_for(path[0]))

    @staticmethod
    def compute(op: str, a: Any, b: Any) -> object:
        """The translator folds constants with this, so they are the interpreter's. None leaves it to the run."""
        if op in ("Pow", "LShift") and b * (a.bit_length() if op == "Pow" else 1) > LONGEST_CONSTANT:
            return None
        try:
            result = _OPERATORS[op](a, b)
        except (ArithmeticError, KeyError, ValueError):
            return None
        return None if isinstance(result, int) and result.bit_length() > LONGEST_CONSTANT else result

    def error(self, message: str, file: str, line: int, column: int, end_column: int) -> TranslationError:
        return error_at(self.world.error_type, message, file, line, column, end_column)


def item_of(getter: Getter, key: object) -> Getter:
    return lambda call: getter(call)[key]


def attribute_of(getter: Getter, name: str) -> Getter:
    return lambda call: getattr(getter(call), name)


def is_python_function(value: object) -> bool:
    return inspect.isfunction(value.__func__ if isinstance(value, MethodType) else value)
