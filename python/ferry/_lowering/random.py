"""Random numbers, from Philox.

A draw is a function of a key, a stream and the count of that stream's earlier draws. A parallel loop or an array of
draws takes a new key from the stream round it, and each of its iterations or elements is a stream. So no result depends
on the order in which they run.
"""

import ast
import contextlib
import functools
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ferry._captures import Call
from ferry._lowering import calls, distributions, nodes
from ferry._lowering.arrays import CALL_COST, FLOAT64, INT64, as_array, common_shape, stretched
from ferry._lowering.code import Code
from ferry._lowering.registry import LOWERINGS, kind_of, lowers, shape_of
from ferry._lowering.values import NONE, Index, Kind, Known, Lazy, Refusal, Scalar, Sequence, Value, is_none, node_of
from ferry._lowering.wholes import Whole, dot, row_major

_UINT64 = Kind.named(np.uint64)


def _first_key(call: Call, source: Any) -> np.uint64:
    """The interpreter's generator gives it, so seeding that seeds compiled code too. A call draws it once."""
    if "key" not in call[-1]:
        bits = source.getrandbits(64) if source is random else int.from_bytes(source.bytes(8), "little")
        call[-1]["key"] = np.uint64(bits)
    key: np.uint64 = call[-1]["key"]
    return key


class Seed:
    """A key that is drawn here, if any later code turns out to need it."""

    def __init__(self, code: Code) -> None:
        self._code, self._outer, self._statements = code, code.stream, code.gap()
        self._key: ast.expr | None = None

    def key(self, source: Known) -> ast.expr:
        code = self._code
        if self._key is None and self._outer is None:
            if source.found is None:
                found = code.outside.step(code.outside.call, "{1}({0}, {2})", _first_key, source.value, name="the seed")
            else:
                found = code.outside.step(source.found, "{1}(call, {0})", _first_key, name="the seed")
            self._key = node_of(code.outside.capture(found))
        if self._key is None:
            assert self._outer is not None
            with code.into(self._statements):
                self._key = code.keep(node_of(self._outer.draw(source).parts()[0]))
        return self._key


class Stream:
    def __init__(self, code: Code, seed: Seed, number: ast.expr) -> None:
        self._code, self._seed, self._number, self._statements = code, seed, number, code.gap()
        self._state: list[str] = []

    def _start(self, source: Known) -> list[str]:
        code = self._code
        if not self._state:
            values = self._seed.key(source), self._number, nodes.literal(0)
            self._state = [code.fresh(each) for each in ("key", "stream", "draws")]
            with code.into(self._statements):
                self._set(values)
        return self._state

    def _set(self, values: tuple[ast.expr, ...]) -> None:
        for variable, value in zip(self._state, values, strict=True):
            self._code.emit(nodes.assign(variable, _UINT64.cast(value)))

    def reseed(self, source: Known, seed: ast.expr) -> None:
        self._start(source)
        self._set((seed, nodes.literal(0), nodes.literal(0)))

    def draw(self, source: Known) -> Value:
        """Two words of 64 bits."""
        code, state = self._code, self._start(source)
        given: list[Value] = [Scalar(code.keep(nodes.name(each))) for each in state]
        code.emit(nodes.update(state[2], ast.Add, nodes.literal(1)))
        return calls.call(code, Known(distributions.philox), given, {})


@contextlib.contextmanager
def stream(code: Code, seed: Seed | None, number: ast.expr) -> Iterator[None]:
    outer, code.stream = code.stream, None if seed is None else Stream(code, seed, number)
    try:
        yield
    finally:
        code.stream = outer


def _stream_of(code: Code) -> Stream:
    if code.stream is None:
        raise Refusal(
            "random numbers cannot be drawn in a recursion or a reduction's `op`; draw them before, and pass them"
        )
    return code.stream


@lowers("ferry.draw")
def _draw(code: Code, source: Value) -> Value:
    assert isinstance(source, Known)
    return _stream_of(code).draw(source)


def _sample(
    code: Code, source: Value, function: Callable[..., Any], kind: Kind, size: Value, parameters: list[Value]
) -> Value:
    assert isinstance(source, Known)
    _stream_of(code)
    if is_none(size) and all(isinstance(each, Scalar | Known) for each in parameters):
        return calls.call(code, Known(function), [source, *parameters], {})
    arrays = [as_array(code, each) for each in parameters if not isinstance(each, Known)]
    shape = common_shape(code, [each.shape for each in arrays]) if is_none(size) else shape_of(code, size)
    wide = iter([stretched(code, each, shape) for each in arrays])
    given = [each if isinstance(each, Known) else next(wide) for each in parameters]
    seed = Seed(code)
    seed.key(source)

    def element(index: Index) -> ast.expr:
        own = [each if isinstance(each, Known) else Scalar(each.element(index)) for each in given]
        with stream(code, seed, dot(index, row_major(shape)).node()):
            return kind.cast(node_of(calls.call(code, Known(function), [source, *own], {})))

    reads = [read for each in given if not isinstance(each, Known) for read in each.reads()]
    return Lazy(shape, kind, element, reads, Whole(8 * CALL_COST))


def _numpys(
    function: Callable[..., Any],
    names: tuple[str, ...],
    kind: Kind,
    code: Code,
    source: Value,
    /,
    *given: Value,
    **named: Value,
) -> Value:
    """Its parameters are `names`, and then `size`."""
    unknown = named.keys() - {*names[len(given) :], "size", "dtype"}
    if len(given) > len(names) + 1 or unknown:
        raise Refusal(f"this is compiled only for the parameters ({', '.join([*names, 'size'])}); use those")
    values = dict(zip([*names, "size"], given, strict=False)) | named
    wanted = kind_of(values.get("dtype"), kind)
    if function is distributions.uniform_01 and wanted.dtype == np.float32:
        function = distributions.uniform_01_single
    defaults = dict(zip(reversed(names), map(_default, reversed(function.__defaults__ or ())), strict=False))
    if missing := [name for name in names if name not in values and name not in defaults]:
        raise Refusal(f"this needs a value for '{missing[0]}'; pass one")
    made = _sample(
        code, source, function, wanted, values.get("size", NONE), [(defaults | values)[name] for name in names]
    )
    return Scalar(wanted.cast(made.node)) if isinstance(made, Scalar) and "dtype" in values else made


def _default(value: Any) -> Value:
    return NONE if value is None else Scalar.of(value)


def _seeding(code: Code, source: Value, seed: Value, /) -> Value:
    assert isinstance(source, Known)
    _stream_of(code).reseed(source, node_of(seed))
    return NONE


def _by_sizes(function: Callable[..., Any], code: Code, source: Value, /, *sizes: Value) -> Value:
    return _sample(code, source, function, FLOAT64, Sequence(list(sizes)) if sizes else NONE, [])


def _calling(function: Callable[..., Any], code: Code, source: Value, /, *given: Value, **named: Value) -> Value:
    return calls.call(code, Known(function), [source, *given], named)


def _register(module: Any, prefix: str, name: str, lowering: Callable[..., Value]) -> None:
    LOWERINGS[f"{prefix}.{name}"] = lambda code, *given, **named: lowering(code, Known(module), *given, **named)


for _names, _function in distributions.NUMPYS.items():
    _parameters = _function.__code__.co_varnames[1 : _function.__code__.co_argcount]
    _kind = INT64 if _function.__annotations__["return"] is int else FLOAT64
    for _name in _names.split():
        LOWERINGS[f"Generator.{_name}"] = functools.partial(_numpys, _function, _parameters, _kind)
        _register(np.random, "numpy.random", _name, LOWERINGS[f"Generator.{_name}"])
for _name, _function in distributions.ON_ARRAYS.items():
    LOWERINGS[f"Generator.{_name}"] = functools.partial(_calling, _function)
    _register(np.random, "numpy.random", _name, LOWERINGS[f"Generator.{_name}"])
for _name, _function in distributions.PYTHONS.items():
    _register(random, "random", _name, functools.partial(_calling, _function))
_register(np.random, "numpy.random", "rand", functools.partial(_by_sizes, distributions.uniform_01))
_register(np.random, "numpy.random", "randn", functools.partial(_by_sizes, distributions.standard_normal))
_register(np.random, "numpy.random", "seed", _seeding)
_register(random, "random", "seed", _seeding)
