"""Lets an array that has a name wait for its one use, so that it needs no memory and no loop of its own."""

import ast

import numpy as np

from ferry._lowering import expressions
from ferry._lowering.frames import Frame
from ferry._lowering.liveness import assigned_in, reads_in
from ferry._lowering.outside import is_known_by_name
from ferry._lowering.registry import DEFINITIONS, LOWERINGS, WRITERS, name_of
from ferry._lowering.values import Known, Lazy, Selection, Value
from ferry.errors import TranslationError

_REPEATING = (ast.GeneratorExp, ast.ListComp, ast.Lambda, ast.NamedExpr)


def _may_write(frame: Frame, call: ast.Call) -> bool:
    if any(each.arg in ("out", None) for each in call.keywords):
        return True
    root = call.func
    while isinstance(root, ast.Attribute):
        root = root.value
    if not isinstance(root, ast.Name) or root.id in frame.own:
        method = f".{getattr(call.func, 'attr', '')}"
        is_an_arrays = not isinstance(root, ast.Name) or not isinstance(frame.names.get(root.id), Known)
        return not is_an_arrays or method in WRITERS or (method not in LOWERINGS and method not in DEFINITIONS)
    try:
        with frame.code.into():
            callee = expressions.expression(frame, call.func)
    except TranslationError:
        return True
    if not isinstance(callee, Known) or not (isinstance(callee.value, np.ufunc) or is_known_by_name(callee.value)):
        return True
    return name_of(callee.value) in WRITERS or len(call.args) > getattr(callee.value, "nin", len(call.args))


def may_wait(frame: Frame, name: str, value: Value, later: list[ast.stmt]) -> bool:
    """Whether the next statements read it once, and write to no array before then."""
    if not isinstance(value, Lazy | Selection) or name in frame.liveness.always:
        return False
    for node in later:
        if not isinstance(node, ast.Assign | ast.AugAssign | ast.Return):
            return False
        parts = list(ast.walk(node))
        if any(
            isinstance(each, _REPEATING) or (isinstance(each, ast.Call) and _may_write(frame, each)) for each in parts
        ):
            return False
        if reads := reads_in(node).count(name):
            is_dead = (
                name not in frame.liveness.after[node] or name in assigned_in([node]) or isinstance(node, ast.Return)
            )
            return reads == 1 and is_dead and node.value is not None and name in reads_in(node.value)
        if not isinstance(node, ast.Assign) or any(
            isinstance(getattr(each, "ctx", None), ast.Store) and not isinstance(each, ast.Name | ast.Tuple)
            for each in parts
        ):
            return False
    return False
