"""Finds a function's syntax tree."""

import ast
import contextlib
import dis
import functools
import inspect
import linecache
import os
import re
import sys
import time
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, TypeAlias, cast

from ferry.errors import TranslationError

FunctionNode: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

DEEPEST_NESTING = 500
_STARTED = time.time()
_OPTIONS = r"^(\s*(-[nrpvl]\s*\w+|-[tcqo]+\b|--[\w-]+))*\s*"  # of %time and %timeit


def lines_in(file: str, names: dict[str, Any] | None = None) -> list[str]:
    lines = linecache.getlines(file, names)
    if not lines and file == "<string>" and "-c" in sys.orig_argv[:-1]:
        return sys.orig_argv[sys.orig_argv.index("-c") + 1].splitlines(keepends=True)
    return lines


@functools.lru_cache(maxsize=32)
def _functions_in(text: str) -> list[FunctionNode]:
    try:
        return [node for node in ast.walk(ast.parse(text)) if isinstance(node, FunctionNode)]
    except SyntaxError:
        return []


def _matches(node: FunctionNode, code: CodeType) -> bool:
    if not isinstance(node, ast.Lambda):
        first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
        return node.name == code.co_name and first == code.co_firstlineno
    if code.co_name != "<lambda>" or node.lineno != code.co_firstlineno:
        return False
    start, end = (node.body.lineno, node.body.col_offset), (node.body.end_lineno or 0, node.body.end_col_offset or 0)
    return all(
        start <= (line or 0, column) and (end_line or 0, end_column) <= end
        for line, end_line, column, end_column in code.co_positions()
        if column is not None and end_column
    )


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)


def _fingerprint(code: CodeType) -> object:
    """What a function does. A method of an imported module is called with other instructions than any other."""
    listed = [each for each in dis.get_instructions(code) if each.opname not in ("PUSH_NULL", "EXTENDED_ARG")]

    def operand(step: dis.Instruction) -> object:
        if step.opcode in dis.hasjrel:
            return sum(each.offset < step.argval for each in listed)
        return _fingerprint(step.argval) if isinstance(step.argval, CodeType) else repr(step.argval)

    return code.co_varnames, [(each.opname.replace("_METHOD", "_ATTR"), operand(each)) for each in listed]


def _by_bytecode(nodes: list[FunctionNode], code: CodeType) -> list[FunctionNode]:
    """Those that compile to this code."""
    found = []
    for node in nodes:
        scope = ast.parse(f"def scope({', '.join(code.co_freevars)}): return 0")
        inner = cast(ast.FunctionDef, scope.body[0]).body
        if isinstance(node, ast.Lambda):
            cast(ast.Return, inner[0]).value = node
        else:
            inner[0] = node
            if node.name not in code.co_freevars:
                inner.insert(0, ast.Global([node.name], lineno=1, col_offset=0))
        made = next(each for each in compile(scope, code.co_filename, "exec").co_consts if isinstance(each, CodeType))
        own = [each for each in made.co_consts if isinstance(each, CodeType)][-1]  # its defaults' come first
        if _fingerprint(own) == _fingerprint(code):
            found.append(node)
    return found


def _timed_texts() -> Iterator[str]:
    """IPython keeps a cell's source, in which the code under %time is a string. The latest come first."""
    for name, entry in reversed(list(linecache.cache.items())):
        text = "".join(entry[2]) if len(entry) == 4 and entry[1] is None else ""
        if "_magic(" not in text or name.startswith("<timed "):
            continue
        with contextlib.suppress(SyntaxError):
            for node in ast.walk(ast.parse(text)):
                if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in (
                    "run_line_magic",
                    "run_cell_magic",
                ):
                    given = (each.value for each in node.args[1:] if isinstance(each, ast.Constant))
                    yield from (re.sub(_OPTIONS, "", each) for each in given if isinstance(each, str))


def _under_a_magic(code: CodeType) -> list[FunctionNode]:
    if not code.co_filename.startswith(("<timed ", "<magic-")):
        return []
    for text in _timed_texts():
        named = [node for node in _functions_in(text) if getattr(node, "name", "<lambda>") == code.co_name]
        if found := _by_bytecode(named, code):
            file = f"<timed {abs(hash(text)):x}>"
            linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file
            vars(found[0])["file"] = file
            return found[:1]
    return []


def file_of(tree: FunctionNode, function: FunctionType) -> str:
    """In which `lines_in` finds its text."""
    file: str = vars(tree).get("file", function.__code__.co_filename)
    return file


def _was_edited(code: CodeType, text: str) -> bool:
    """Whether the file has changed since the function was made from it."""
    if not os.path.isfile(code.co_filename) or os.path.getmtime(code.co_filename) < _STARTED:
        return False
    return code not in _nested_code(compile(text, code.co_filename, "exec", dont_inherit=True))


def depth_of(tree: ast.AST) -> int:
    depth, level = 0, [tree]
    while level:
        depth, level = depth + 1, [child for node in level for child in ast.iter_child_nodes(node)]
    return depth


def tree_of(function: FunctionType) -> FunctionNode:
    code = function.__code__
    linecache.checkcache(code.co_filename)
    text = "".join(lines_in(code.co_filename, function.__globals__))
    place = f"{code.co_filename}:{code.co_firstlineno}"
    if not text and sys.version_info >= (3, 13):
        with contextlib.suppress(OSError):
            text = "".join(inspect.findsource(function)[0])  # the prompt keeps its inputs apart from files
    found = [node for node in _functions_in(text) if _matches(node, code)] or _under_a_magic(code)
    if not found:
        raise TranslationError(
            f"{place}: the source of {code.co_name} cannot be found; define it in a file, a notebook or IPython"
        )
    if _was_edited(code, text):
        raise TranslationError(f"{place}: the file has changed since {code.co_name} was defined; load it again")
    if len(found) > 1 and isinstance(found[0], ast.Lambda) and not any(end for *_, end in code.co_positions()):
        found = _by_bytecode(found, code)  # PYTHONNODEBUGRANGES has taken the columns, or the body is a constant
        if not found:
            raise TranslationError(f"{place}: this line has several lambdas that cannot be told apart; use `def`")
    if depth_of(found[-1]) > DEEPEST_NESTING:
        raise TranslationError(f"{place}: {code.co_name} is nested over {DEEPEST_NESTING} deep; split it up")
    return found[-1]  # of lambdas in one another, the innermost that holds all the code
