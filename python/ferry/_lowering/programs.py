"""Lowers a loop's functions, or a whole function, for the objects of one call."""

import ast
import contextlib
import inspect
import os
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from ferry._captures import Call
from ferry._lowering import (  # noqa: F401
    array_library,
    calls,
    intrinsics,
    iterables,
    library_calls,
    nodes,
    number_library,
    python_functions,
    random,
    shapes,
)
from ferry._lowering.code import Code, Lowered, Scope
from ferry._lowering.frames import Frame
from ferry._lowering.liveness import Liveness
from ferry._lowering.outside import Reader, Signature
from ferry._lowering.results import Given, Rebuild, give
from ferry._lowering.values import NONE, Found, Maybe, Refusal, Scalar, Sequence, Unusable, Value, is_none, node_of
from ferry._lowering.wholes import ZERO, Whole
from ferry._plans import Caution
from ferry.errors import ArgumentError

ResultOf: TypeAlias = Callable[[list[Any], list[Any], Call], Any]

# These spread the indices of a loop with several dimensions over the numbers of streams.
_STREAM_FACTORS = (1, 0x9E3779B97F4A7C15, 0xD1B54A32D192ED03)


@dataclass
class Program:
    read: Reader
    signature: Signature
    values: list[Any]  # of the call that it was lowered for
    functions: list[Lowered | None]


_one_at_a_time = threading.RLock()


@contextlib.contextmanager
def _deep_stack() -> Iterator[None]:
    """Each level of an expression or of calls takes some ten of the interpreter's frames, whose limit threads share."""
    with _one_at_a_time:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + 8000)
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)


def _forget_other_threads() -> None:
    global _one_at_a_time
    _one_at_a_time = threading.RLock()


os.register_at_fork(after_in_child=_forget_other_threads)


@contextlib.contextmanager
def _lowering(call: Call, caution: Caution) -> Iterator[Code]:
    code = Code(call, caution)
    function = inspect.unwrap(call[0])
    if hasattr(function, "__code__"):
        code.file, code.place = (
            function.__code__.co_filename,
            ast.Pass(lineno=function.__code__.co_firstlineno, col_offset=0),
        )
    code.frames.append(Frame(code, None, (), lambda name: NONE, Liveness([])))
    try:
        with _deep_stack():
            yield code
    except Refusal as refusal:
        raise ArgumentError(f"{code.file}:{code.place.lineno}: {refusal}") from None
    except RecursionError:
        raise ArgumentError(f"{code.file}:{code.place.lineno}: the code is nested too deep; split it up") from None
    finally:
        code.outside.let_go()


def _argument(code: Code, found: Found) -> Value:
    """One that the code never reads may be anything."""
    try:
        return code.outside.value_of(found)
    except Refusal as refusal:
        return Unusable(str(refusal))


def _arguments(code: Code, skipped: int) -> tuple[Value, list[Value]]:
    """A call starts with the function and a tuple of its arguments, which follow so many others."""
    outside = code.outside
    function, given = outside.item(outside.call, 0, "the function"), outside.item(outside.call, 1)
    outside.expect(given, "len({0}) == {1}", len(given.value))
    try:
        names = list(inspect.signature(function.value).parameters)[skipped:]
    except (TypeError, ValueError):
        names = []
    names += [f"argument {k + 1}" for k in range(len(names), len(given.value))]
    return outside.value_of(function), [
        _argument(code, outside.item(given, k, names[k])) for k in range(len(given.value))
    ]


def _program(code: Code, functions: list[Lowered | None]) -> Program:
    return Program(code.outside.reader(), code.outside.signature(), code.outside.values, functions)


def _shaped_like(model: Value, node: ast.expr) -> Value:
    if not isinstance(model, Sequence):
        return Scalar(node)
    return model.with_items(
        [_shaped_like(each, nodes.subscript(node, nodes.literal(k))) for k, each in enumerate(model.items)]
    )


def _as_total(code: Code, value: Value) -> ast.expr | None:
    if isinstance(value, Maybe):
        code.require(nodes.name(value.flag), "TypeError", "the function ended without a value; add a `return`")
        value = value.value
    if isinstance(value, Sequence):
        return ast.Tuple([_as_total(code, each) or nodes.literal(None) for each in value.items], ast.Load())
    return None if is_none(value) else node_of(value)


def lower_loop(call: Call, caution: Caution) -> Program:
    """Lowers a loop's body, and for a reduction also its `op` and its `init`."""
    with _lowering(call, caution) as code:
        outside, rank = code.outside, len(call[3])
        body, further = _arguments(code, rank)
        counts = outside.item(outside.call, 3)
        first, *sizes = (
            code.whole_of(outside.capture(each), "")
            for each in (
                outside.item(outside.call, 2, "the first index"),
                *(outside.item(counts, k, "a count") for k in range(rank)),
            )
        )
        variables = [code.steady(name) for name in "ijk"[:rank]]
        starts = [first, ZERO, ZERO]
        index = [
            code.facts.bound(each, low, low + size - 1)
            for each, low, size in zip(variables, starts, sizes, strict=False)
        ]
        results: list[Value] = []

        def iterate() -> ast.expr | None:
            with random.stream(code, random.Seed(code), _stream_number(index)):
                results.append(calls.call(code, body, [*map(Scalar.of, index), *further], {}))
            return None if call[4] is None else _as_total(code, results[0])

        scope = Scope(False, False, may_share=True)
        functions: list[Lowered | None] = [code.function("body", variables, iterate, scope)[0], None, None]
        if call[4] is not None:
            op, starts_from = (
                outside.value_of(outside.item(outside.call, k, name)) for k, name in ((4, "op"), (5, "init"))
            )
            model = results[0].value if isinstance(results[0], Maybe) else results[0]
            operands = [code.fresh("left"), code.fresh("right")]
            given = [_shaped_like(model, nodes.name(each)) for each in operands]
            functions[1] = code.function("op", operands, lambda: _as_total(code, calls.call(code, op, given, {})))[0]
            if init := starts_from.parts():
                functions[2] = code.function("init", [], lambda: _as_total(code, init[0]))[0]
        return _program(code, functions)


def _stream_number(index: list[Whole]) -> ast.expr:
    words = [nodes.primitive("cast", each.node(), nodes.call("numpy.uint64", ZERO.node())) for each in reversed(index)]
    number = words[0]
    for word, factor in zip(words[1:], _STREAM_FACTORS[1:], strict=False):
        number = nodes.binary(number, ast.Add, nodes.binary(word, ast.Mult, nodes.literal(factor)))
    return number


def lower_function(call: Call, caution: Caution) -> tuple[Program, ResultOf, Callable[[int, list[Any]], bool]]:
    """Lowers a function for `jit`.

    It also gives the function that rebuilds the result from what the code has handed over, and the one that calls
    libraries for the code.
    """
    with _lowering(call, caution) as code:
        outside = code.outside
        function, given = _arguments(code, 0)
        named = outside.item(outside.call, 2)
        outside.expect(named, "len({0}) == {1}", len(call[2]))
        keywords = {name: _argument(code, outside.item(named, name, name)) for name in call[2]}
        returns: list[Rebuild] = []

        def on_return(value: Value) -> None:
            returns.append(give(code, value))
            code.emit(nodes.primitive("give", len(returns) - 1))
            code.emit(ast.Return(None))

        def write() -> None:
            with random.stream(code, random.Seed(code), ZERO.node()):
                calls.enter(code, function, given, keywords, on_return)

        def result_of(items: list[Any], captured: list[Any], later_call: Call) -> Any:
            return returns[items[-1]](Given(iter(items), captured, later_call))

        lowered, library = code.function("function", [], write, Scope(True, True))[0], code.library_calls
        return _program(code, [lowered]), result_of, lambda site, items: library[site](items)
