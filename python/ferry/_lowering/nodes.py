"""Makes the nodes of a lowered tree, which src/transpile/syntax.hpp describes.

A variable's name has a `#`, a captured value's starts with `@`, and another lowered function's with `&`. Any other
name is a built-in function's, such as `numpy.sqrt`.
"""

import ast
import collections
import copy
from typing import Any, Literal


class Unchecked(ast.BinOp):
    pass


class Primitive(ast.expr):
    _fields = ("name", "args")


class Block(ast.stmt):
    _fields = ("body", "label")
    body: list[ast.stmt]


class Leave(ast.stmt):
    _fields = ("label",)


class For(ast.stmt):
    _fields = ("target", "iter", "body", "is_simd", "sum")


Overflow = Literal["raises", "raises_later", "wraps"]


class AugAssign(ast.stmt):
    _fields = ("target", "op", "value", "is_reordered", "overflow")


def _made(kind: Any, *fields: object) -> Any:
    return kind(*fields)


def name(text: str) -> ast.Name:
    return ast.Name(text, ast.Load())


def target(text: str) -> ast.Name:
    return ast.Name(text, ast.Store())


def literal(value: Any) -> ast.expr:
    return ast.Constant(value)


def call(function: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(name(function), list(arguments), [])


def binary(left: ast.expr, op: type[ast.operator], right: ast.expr) -> ast.expr:
    return ast.BinOp(left, op(), right)


def quotient(left: ast.expr, right: ast.expr) -> ast.expr:
    """For `ocl`, the translator truncates a bare `/` where an integer is needed. The factor makes it a true float."""
    return binary(binary(left, ast.Div, right), ast.Mult, literal(1.0))


def compare(left: ast.expr, op: type[ast.cmpop], right: ast.expr) -> ast.expr:
    return ast.Compare(left, [op()], [right])


def negation(operand: ast.expr) -> ast.expr:
    return ast.UnaryOp(ast.Not(), operand)


def both(*operands: ast.expr) -> ast.expr:
    return operands[0] if len(operands) == 1 else ast.BoolOp(ast.And(), list(operands))


def either(*operands: ast.expr) -> ast.expr:
    return operands[0] if len(operands) == 1 else ast.BoolOp(ast.Or(), list(operands))


def subscript(whole: ast.expr, index: ast.expr) -> ast.expr:
    return ast.Subscript(whole, index, ast.Load())


def primitive(which: str, *arguments: ast.expr | str | int) -> ast.expr:
    """src/transpile/c/primitives.hpp lists them."""
    made: ast.expr = _made(
        Primitive, which, [each if isinstance(each, ast.AST) else literal(each) for each in arguments]
    )
    return made


def has_type(number: ast.expr, names: str) -> ast.expr:
    return primitive("has_type", number, names)


def assign(to: str | ast.expr, value: ast.expr) -> ast.stmt:
    made: ast.stmt = _made(ast.Assign, [target(to) if isinstance(to, str) else to], value)
    return made


def update(
    to: str | ast.expr,
    op: type[ast.operator],
    value: ast.expr,
    is_reordered: bool = False,
    overflow: Overflow = "raises",
) -> ast.stmt:
    place = target(to) if isinstance(to, str) else to
    made: ast.stmt = _made(AugAssign, place, op(), value, is_reordered or None, overflow)
    return made


def block(body: list[ast.stmt], label: str) -> ast.stmt:
    """The body may still grow."""
    made: ast.stmt = _made(Block, body, label)
    return made


def leave(label: str) -> ast.stmt:
    made: ast.stmt = _made(Leave, label)
    return made


def count(
    counter: str, bounds: list[ast.expr], body: list[ast.stmt], is_simd: bool = False, total: str | None = None
) -> ast.stmt:
    fields = target(counter), call("range", *bounds), body, is_simd or None, name(total) if total else None
    made: ast.stmt = _made(For, *fields)
    return made


def function(title: str, parameters: list[str], body: list[ast.stmt]) -> ast.FunctionDef:
    listed = ast.arguments([], [ast.arg(each) for each in parameters], None, [], [], None, [])
    made: ast.FunctionDef = _made(ast.FunctionDef, title, listed, body, [])
    return made


def replaced(node: Any, old: ast.expr, new: ast.expr) -> Any:
    """A copy, since other statements may share the nodes."""
    if isinstance(node, list):
        return [replaced(each, old, new) for each in node]
    if not isinstance(node, ast.expr):
        return node
    if type(node) is type(old) and ast.dump(node) == ast.dump(old):
        return new
    made = copy.copy(node)
    for field, value in ast.iter_fields(node):
        setattr(made, field, replaced(value, old, new))
    return made


def variables_in(statements: list[ast.stmt], context: type[ast.expr_context]) -> list[str]:
    found = (node for each in statements for node in ast.walk(each) if isinstance(node, ast.Name))
    return list(dict.fromkeys(node.id for node in found if "#" in node.id and isinstance(node.ctx, context)))


def without_idle_blocks(statements: list[ast.stmt]) -> list[ast.stmt]:
    """A block that nothing leaves, or only its last statement, gives way to its body."""
    leaves = collections.Counter(
        vars(node)["label"] for each in statements for node in ast.walk(each) if isinstance(node, Leave)
    )

    def flat(body: list[ast.stmt]) -> list[ast.stmt]:
        made = []
        for each in body:
            own = vars(each)
            for field in {"body", "orelse"} & own.keys():
                own[field] = flat(own[field])
            if isinstance(each, Block) and each.body and vars(each.body[-1]).get("label") == own["label"]:
                each.body.pop()
                leaves[own["label"]] -= 1
            made += each.body if isinstance(each, Block) and not leaves[own["label"]] else [each]
        return made

    return flat(statements)


def free_variables(defined: ast.FunctionDef) -> list[str]:
    own = {*(each.arg for each in defined.args.args), *variables_in(defined.body, ast.Store)}
    return [each for each in variables_in(defined.body, ast.Load) if each not in own]


def is_primitive(node: ast.AST, which: str) -> bool:
    return isinstance(node, Primitive) and vars(node)["name"] == which
