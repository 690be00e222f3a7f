"""Lowers calls. A Python function is inlined, unless it recurses."""

import ast
import builtins
import dataclasses
import functools
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from ferry._lowering import expressions, fusion, nodes, operators, statements
from ferry._lowering.arrays import as_array, converted, unwrapped
from ferry._lowering.code import Code, Scope
from ferry._lowering.frames import Frame, settled
from ferry._lowering.liveness import Liveness, assigned_in, own_nodes
from ferry._lowering.outside import constant, is_known_by_name, own_method, require_plain_container
from ferry._lowering.registry import DEFINITIONS, LOWERINGS, as_numpys, name_of
from ferry._lowering.values import (
    NONE,
    Array,
    Builtin,
    Closure,
    FixedList,
    Kind,
    Known,
    OneOf,
    Partial,
    Refusal,
    Scalar,
    Sequence,
    Value,
    View,
    node_of,
    within,
)
from ferry._lowering.wholes import ONE
from ferry._translation import trees
from ferry._translation.trees import FunctionNode
from ferry._ufunc import ufunc

Keywords = dict[str, Value]

DEEPEST_CALLS = 200
MOST_CALLS = 20_000  # each is inlined
_MOST_RECURSIVE_FORMS = 10
# These take the items of a comprehension one by one, so it need not have a known length.
_CONSUMERS = ("sum", "min", "max", "any", "all", "numpy.array", "math.fsum", "math.prod")
_FROM_THE_INTERPRETER = "call it outside the function, and pass its result"


@dataclasses.dataclass
class Definition:
    node: FunctionNode
    file: str | None
    outer: Callable[[str], Value]
    default: Callable[[str], Value | None]
    identity: object

    @property
    def title(self) -> str:
        return getattr(self.node, "name", "<lambda>")


@functools.lru_cache(maxsize=1024)
def _analysed(node: FunctionNode) -> tuple[list[ast.stmt], frozenset[str], Liveness]:
    given = node.body
    body: list[ast.stmt] = given if isinstance(given, list) else [ast.copy_location(ast.Return(given), given)]
    return body, assigned_in(body), Liveness(body)


def _defaults_of(node: FunctionNode) -> dict[str, ast.expr]:
    given = node.args
    last = [*given.posonlyargs, *given.args][::-1]
    pairs = [*zip(last, given.defaults[::-1], strict=False), *zip(given.kwonlyargs, given.kw_defaults, strict=True)]
    return {parameter.arg: default for parameter, default in pairs if default is not None}


def closure(frame: Frame, node: FunctionNode) -> Value:
    defaults = {name: settled(frame.code, expressions.expression(frame, e)) for name, e in _defaults_of(node).items()}
    return Closure(node, frame, defaults)


def _default_key(function: FunctionType, name: str) -> tuple[str, object] | None:
    code = function.__code__
    positional = code.co_varnames[: code.co_argcount]
    if name in positional and len(positional) - positional.index(name) <= len(function.__defaults__ or ()):
        return "__defaults__", positional.index(name) - len(positional)
    return ("__kwdefaults__", name) if name in (function.__kwdefaults__ or ()) else None


@functools.cache
def _ferrys_own(function: FunctionType) -> Definition:
    def outer(name: str) -> Value:
        return constant(function.__globals__[name] if name in function.__globals__ else getattr(builtins, name))

    def default(name: str) -> Value | None:
        key = _default_key(function, name)
        return key and constant(getattr(function, key[0])[key[1]])

    return Definition(trees.tree_of(function), None, outer, default, function)


def definition_of(code: Code, callee: Value) -> Definition | None:
    if isinstance(callee, Closure):
        return Definition(callee.node, callee.frame.file, callee.frame.look_up, callee.defaults.get, callee.node)
    if not isinstance(callee, Known) or not isinstance(callee.value, FunctionType):
        return None
    function, found, outside = callee.value, callee.found, code.outside
    if found is None:
        return _ferrys_own(function) if function.__module__.startswith(__package__) else None

    def default(name: str) -> Value | None:
        key = _default_key(function, name)
        return key and outside.value_of(outside.item(outside.attribute(found, key[0]), key[1], name))

    if function.__code__ not in code.trees:
        code.trees[function.__code__] = trees.tree_of(function)
    node = code.trees[function.__code__]
    return Definition(
        node, trees.file_of(node, function), functools.partial(outside.free_name, found), default, function
    )


def _bound(definition: Definition, given: list[Value], keywords: Keywords) -> Keywords:
    own, title = definition.node.args, definition.title
    positional = [each.arg for each in (*own.posonlyargs, *own.args)]
    if len(given) > len(positional) and own.vararg is None:
        raise Refusal(
            f"{title} takes {len(positional)} arguments, and would be called with {len(given)}; "
            "give it a parameter for each"
        )
    bound = dict(zip(positional, given, strict=False))
    if own.vararg is not None:
        bound[own.vararg.arg] = Sequence(given[len(positional) :])
    named = [each.arg for each in (*own.args, *own.kwonlyargs)]
    rest: Keywords = {}
    for name, value in keywords.items():
        if name in bound or (name not in named and own.kwarg is None):
            raise Refusal(f"{title} has no parameter left for '{name}'; name one of its own")
        (bound if name in named else rest)[name] = value
    if own.kwarg is not None:
        bound[own.kwarg.arg] = Sequence(list(rest.values()), dict, tuple(rest))
    for name in (*positional, *named):
        if name not in bound:
            if (default := definition.default(name)) is None:
                raise Refusal(f"{title} takes {len(positional)} arguments, and needs a value for '{name}'; pass one")
            bound[name] = default
    return bound


def _form_of(value: Value) -> object:
    """A call with other forms than those under way is no recursion: it is settled as it is inlined."""
    return [
        (
            type(part),
            len(part.shape)
            if isinstance(part, Array)
            else repr(part.value)
            if isinstance(part, Known)
            else len(part.parts()),
        )
        for part in within(value)
    ]


def inline(
    code: Code, definition: Definition, bound: Keywords, on_return: Callable[[Value], None] | None = None
) -> Value:
    if isinstance(definition.node, ast.AsyncFunctionDef):
        raise expressions.refuse_syntax(definition.node)
    body, assigned, liveness = _analysed(definition.node)
    frame = Frame(code, definition.file, {*bound, *assigned}, definition.outer, liveness)
    frame.function, frame.on_return = (definition.identity, [_form_of(each) for each in bound.values()]), on_return
    if on_return is None and any(each.function == frame.function for each in code.frames):
        return _recurse(code, definition, bound)
    if len(code.frames) == DEEPEST_CALLS:
        raise Refusal(f"calls are nested over {DEEPEST_CALLS} deep here; write a loop")
    if next(code.calls) > MOST_CALLS:
        raise Refusal(f"the helpers here make over {MOST_CALLS} calls, each of which is compiled apart; use a loop")
    code.frames.append(frame)
    try:
        with code.into() as inlined:
            for name, value in bound.items():
                _pass(frame, name, value, name not in assigned and name not in liveness.always, body)
            statements.block(frame, body)
            if frame.is_reachable:
                statements.give_back(frame, NONE)
        code.scope.statements += (
            [code.locate(nodes.block(inlined, frame.returns.label))] if frame.returns.edges else inlined
        )
        if frame.returns.edges:
            frame.merge(frame.returns.edges, {statements.RESULT, *liveness.always})
    finally:
        code.frames.pop()
    result = frame.result or frame.names.get(statements.RESULT, NONE)
    code.held.append(result)
    return result


def _pass(frame: Frame, name: str, value: Value, is_unchanged: bool, body: list[ast.stmt]) -> None:
    is_at_hand = isinstance(value, Scalar) and isinstance(value.node, ast.Name | ast.Constant)
    has_name = isinstance(value, FixedList) and not isinstance(value.node, ast.BinOp)
    if (
        has_name
        or (is_unchanged and (is_at_hand or isinstance(value, Known)))
        or fusion.may_wait(frame, name, value, body)
    ):
        frame.names[name] = value
    else:
        frame.bind(name, value)


def _recurse(code: Code, definition: Definition, bound: Keywords) -> Value:
    if not code.scope.is_native:
        raise Refusal("a parallel loop cannot recurse; write a loop")
    numbers = {name: value for name, value in bound.items() if isinstance(value, Scalar)}
    others = [settled(code, value) for name, value in bound.items() if name not in numbers]
    views = [part for value in others for part in within(value) if isinstance(part, View)]
    places = [(view.buffer, view.offset, view.shape, view.strides) for view in views]
    wholes = [whole for view in views for whole in (view.offset, *view.shape, *view.strides)]
    used = {*(view.buffer.variable for view in views), *(each for whole in wholes for each in whole.variables)}
    shared = sorted(each for each in used if "#" in each)
    if any(isinstance(part, Scalar | FixedList | Closure) for value in others for part in within(value)):
        raise Refusal("a recursive function takes only numbers and arrays; pass a tuple's items one by one")
    forms = [_form_of(each) for each in bound.values()]
    callee = next((node for key, node in code.recursive if key == (definition.identity, forms, places)), None)
    if callee is None and not code.scope.may_allocate and len(code.recursive) > _MOST_RECURSIVE_FORMS:
        raise Refusal("a recursion must hand on its arrays as they are; pass the whole array, and the ends as numbers")
    if callee is None:
        callee = nodes.name(f"&{len(code.functions)}")
        code.recursive.append(((definition.identity, forms, places), callee))
        steady = dict(zip((name for name in bound if name not in numbers), others, strict=True))
        _define_recursive(code, definition, bound | steady, shared)
    made = ast.Call(callee, [*(each.node for each in numbers.values()), *map(nodes.name, shared)], [])
    code.note_write("")
    body = _analysed(definition.node)[0]
    if any(isinstance(each, ast.Return) and each.value is not None for each in own_nodes(body)):
        return Scalar(code.keep(made))
    code.emit(made)
    return NONE


def _define_recursive(code: Code, definition: Definition, bound: Keywords, shared: list[str]) -> None:
    parameters = {name: code.fresh(name) for name, value in bound.items() if isinstance(value, Scalar)}
    number, stream = len(code.functions), code.stream
    code.functions.append(code.function("pending", [], lambda: None)[0])

    def write() -> None:
        code.poll(ONE)
        own = bound | {name: Scalar(nodes.name(variable)) for name, variable in parameters.items()}
        inline(code, definition, own, lambda value: code.emit(ast.Return(None if value is NONE else node_of(value))))

    code.stream = None
    title = definition.title if definition.title.isidentifier() else "recursive"
    code.functions[number] = code.function(title, [*parameters.values(), *shared], write, Scope(True, False, False))[0]
    code.stream = stream
    if free := nodes.free_variables(code.functions[number].tree):
        name = free[0].partition("#")[0]
        raise Refusal(f"a recursive function cannot read '{name}' from the function round it; pass it as an argument")


def _construct(code: Code, kind: Known, given: list[Value], keywords: Keywords) -> Value:
    """A named tuple or a dataclass."""
    require_plain_container(kind.value, "__new__", "__init__", "__post_init__")
    fields = dataclasses.fields(kind.value) if dataclasses.is_dataclass(kind.value) else ()
    if any(each.default_factory is not dataclasses.MISSING or not each.init for each in fields):
        raise Refusal(f"{kind.value.__name__} computes some of its fields; make the object before the call")
    try:
        bound = inspect.signature(kind.value).bind(*given, **keywords)
    except TypeError as wrong:
        raise Refusal(f"{kind.value.__name__}: {wrong}; give a value for each field") from None
    bound.apply_defaults()
    return Sequence(
        [constant(each) for each in bound.arguments.values()], kind.value, tuple(bound.arguments), kind.found
    )


def _builtin(code: Code, name: str, function: Any, given: list[Value], keywords: Keywords) -> Value:
    function = as_numpys(function)
    owner = getattr(function, "__self__", None)
    if isinstance(owner, np.ufunc) and function.__name__ == "outer":
        name, given = "ufunc.outer", [Known(owner), *given]
    if name in DEFINITIONS:
        definition = _ferrys_own(DEFINITIONS[name])
        try:
            bound = _bound(definition, given, keywords)
        except Refusal:
            raise _wrong_arguments(name, DEFINITIONS[name], 0) from None
        return inline(code, definition, bound)
    lowering = LOWERINGS.get(name)
    is_number_type = isinstance(function, type) and issubclass(function, np.number | np.bool_)
    if lowering is None and (
        is_number_type or (isinstance(function, np.ufunc | ufunc) and getattr(function, "signature", None) is None)
    ):
        lowering = functools.partial(operators.ufunc, name, getattr(function, "nin", 1))
    if lowering is None and name.startswith("math."):
        return Scalar(nodes.call(name, *map(node_of, given)))
    if lowering is None:
        raise Refusal(f"{name} is not compiled; {_FROM_THE_INTERPRETER}")
    try:
        inspect.signature(lowering).bind(code, *given, **keywords)
    except TypeError:
        raise _wrong_arguments(name, lowering, 1) from None
    return lowering(code, *given, **keywords)


def _wrong_arguments(name: str, function: Callable[..., Any], first: int) -> Refusal:
    listed = ", ".join(list(inspect.signature(function).parameters)[first:])
    return Refusal(
        f"{name.lstrip('.')} is compiled only for the parameters ({listed}); use those, or {_FROM_THE_INTERPRETER}"
    )


def call(code: Code, callee: Value, given: list[Value], keywords: Keywords) -> Value:
    if isinstance(callee, Partial):
        return call(code, callee.function, callee.arguments + given, callee.keywords | keywords)
    if isinstance(callee, OneOf):
        steady = [settled(code, each) for each in given]
        named = {name: settled(code, each) for name, each in keywords.items()}
        return expressions.by_option(code.frames[-1], callee, lambda each: call(code, each, steady, named))
    if definition := definition_of(code, callee):
        return inline(code, definition, _bound(definition, given, keywords))
    given = [expressions.present(code, each) for each in given]
    if isinstance(callee, Builtin):
        return _builtin(code, callee.name, None, given, keywords)
    if isinstance(callee, Kind) and len(given) == 1:
        return unwrapped(converted(as_array(code, given[0]), callee))
    if not isinstance(callee, Known) or not callable(callee.value):
        raise Refusal(f"{callee.described} cannot be called; call a function")
    function = callee.value
    if isinstance(function, type) and (dataclasses.is_dataclass(function) or hasattr(function, "_fields")):
        return _construct(code, callee, given, keywords)
    method = inspect.getattr_static(type(function), "__call__", None)
    if callee.found is not None and isinstance(method, FunctionType) and not is_known_by_name(method):
        own = code.outside.value_of(code.outside.step(callee.found, "type({0}).__call__"))
        return call(code, own, [callee, *given], keywords)
    return _builtin(code, name_of(function), function, given, keywords)


def special_method(code: Code, name: str, owner: Value, *others: Value) -> Value | None:
    """What an operator gives for an object of the user's class, if that defines it."""
    if isinstance(owner, Sequence) and owner.found_type is not None and own_method(owner.type, name):
        kind = owner.found_type
    elif isinstance(owner, Known) and owner.found is not None and own_method(type(owner.value), name):
        kind = code.outside.step(owner.found, "type({0})")
    else:
        return None
    return call(code, code.outside.value_of(code.outside.attribute(kind, name)), [owner, *others], {})


def enter(
    code: Code, callee: Value, given: list[Value], keywords: Keywords, on_return: Callable[[Value], None]
) -> None:
    """The outermost call, each of whose `return`s may give another form of value."""
    if isinstance(callee, Partial):
        return enter(code, callee.function, callee.arguments + given, callee.keywords | keywords, on_return)
    if definition := definition_of(code, callee):
        inline(code, definition, _bound(definition, given, keywords), on_return)
        return None
    return on_return(call(code, callee, given, keywords))


def call_node(frame: Frame, node: ast.Call) -> Value:
    callees: list[Value] = []

    def argument(_: Frame, each: ast.expr) -> Value:
        if each is node.func:
            callees[:] = [expressions.operand(frame, each)]
            return callees[0]
        if isinstance(each, ast.ListComp) and isinstance(callees[0], Known) and name_of(callees[0].value) in _CONSUMERS:
            return expressions.generator(frame, each)
        return expressions.expression(frame, each)

    callee, *values = expressions.operands(frame, [node.func, *node.args, *(e.value for e in node.keywords)], argument)
    count = len(values) - len(node.keywords)
    keywords: Keywords = {}
    for keyword, value in zip(node.keywords, values[count:], strict=True):
        if keyword.arg is not None:
            keywords[keyword.arg] = value
        elif isinstance(value, Sequence) and value.type is dict:
            keywords.update(zip(value.fields, value.items, strict=True))
        elif isinstance(value, Known) and isinstance(value.value, dict) and value.found is not None:
            frame.code.outside.expect(value.found, "len({0}) == {1}", len(value.value))
            keywords.update({name: expressions.subscript(frame, value, Known(name)) for name in value.value})
        else:
            raise Refusal(f"`**` takes a dict, and this is {value.described}; give it one")
    return call(frame.code, callee, values[:count], keywords)
