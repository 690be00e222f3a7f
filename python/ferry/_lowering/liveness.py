"""Which of a function's variables may still be read, at each of its statements."""

import ast
from collections.abc import Iterable, Iterator

Names = frozenset[str]
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_COMPREHENSIONS = (ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp)


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Without what is inside other scopes."""
    for node in nodes:
        yield node
        if not isinstance(node, _SCOPES + _COMPREHENSIONS):
            yield from own_nodes(ast.iter_child_nodes(node))


def assigned_in(nodes: Iterable[ast.AST]) -> Names:
    return frozenset(
        node.id if isinstance(node, ast.Name) else node.name
        for node in own_nodes(nodes)
        if isinstance(node, ast.FunctionDef) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    )


def reads_in(node: ast.AST) -> list[str]:
    found = []
    for each in ast.walk(node):
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load):
            found.append(each.id)
        elif isinstance(each, ast.AugAssign) and isinstance(each.target, ast.Name):
            found.append(each.target.id)
    return found


class Liveness:
    def __init__(self, body: list[ast.stmt]) -> None:
        self.after: dict[ast.stmt, Names] = {}
        self.at_head: dict[ast.stmt, Names] = {}  # of a loop, before its test or its next item
        self.in_body: dict[ast.stmt, Names] = {}  # of a loop, at the start
        # An inner function may be called at any time, and a generator that has a name may run at any time.
        holders = (each for each in own_nodes(body) if isinstance(each, ast.Assign | ast.Return | ast.For))
        stored = (each.iter if isinstance(each, ast.For) else each.value for each in holders)
        later = (
            *(n for n in own_nodes(body) if isinstance(n, _SCOPES)),
            *(n for n in stored if isinstance(n, ast.GeneratorExp)),
        )
        self.always = frozenset(name for each in later for name in reads_in(each))
        self._block(body, self.always, (self.always, self.always))

    def _block(self, body: list[ast.stmt], live: Names, jumps: tuple[Names, Names]) -> Names:
        for each in reversed(body):
            self.after[each] = live
            live = self._statement(each, live, jumps) | self.always
        return live

    def _statement(self, node: ast.stmt, live: Names, jumps: tuple[Names, Names]) -> Names:
        if isinstance(node, ast.Break | ast.Continue):
            return jumps[isinstance(node, ast.Continue)]
        if isinstance(node, ast.If):
            return self._block(node.body, live, jumps).union(self._block(node.orelse, live, jumps), reads_in(node.test))
        if isinstance(node, ast.With):
            return self._block(node.body, live, jumps)
        if isinstance(node, ast.For | ast.While):
            return self._loop(node, live, jumps)
        if isinstance(node, ast.Return | ast.Raise):
            return frozenset(reads_in(node))
        targets: list[ast.expr] = node.targets if isinstance(node, ast.Assign) else []
        if isinstance(node, ast.AnnAssign) and node.value:
            targets = [node.target]
        return (live - assigned_in(targets)).union(reads_in(node))

    def _loop(self, node: ast.For | ast.While, live: Names, jumps: tuple[Names, Names]) -> Names:
        is_for = isinstance(node, ast.For)
        targets = [node.target] if isinstance(node, ast.For) else []
        head = self._block(node.orelse, live, jumps).union(reads_in(node.target if is_for else node.test))  # type: ignore[union-attr]
        # What an earlier visit found still holds. Starting with it keeps a deep nest from taking exponential time.
        head |= self.at_head.get(node, frozenset())
        while True:
            self.in_body[node] = self._block(node.body, head, (live, head))
            grown = head | (self.in_body[node] - assigned_in(targets))
            if grown == head:
                break
            head = grown
        self.at_head[node] = head
        return head.union(reads_in(node.iter)) if isinstance(node, ast.For) else head
