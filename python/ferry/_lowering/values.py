"""What an expression is, as far as the lowering can tell without running it."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from ferry._lowering import nodes
from ferry._lowering.wholes import ONE, ZERO, Whole, dot, row_major

if TYPE_CHECKING:
    from ferry._lowering.frames import Frame
    from ferry._translation.trees import FunctionNode

Index: TypeAlias = list[Whole]


class Refusal(Exception):
    """It has the cause and the cure. The innermost expression of the user's adds the place."""


class Value:
    described = "a value"

    def parts(self) -> "list[Value]":
        return []


@dataclass(eq=False)
class Scalar(Value):
    """A number. Its code has no effects, but may read what later statements change."""

    node: ast.expr
    whole: Whole | None = None  # the same, if it is known to be that integer
    is_bool: bool = False  # if it is known to be
    described = "a number"

    def at(self, node: ast.expr) -> "Scalar":
        """The same number in other code."""
        return replace(self, node=node)

    @staticmethod
    def of(given: Whole | complex) -> "Scalar":
        if isinstance(given, Whole):
            return Scalar(given.node(), given)
        is_small = type(given) is int and Whole(given).is_simple
        return Scalar(
            nodes.literal(given), Whole(given) if is_small and isinstance(given, int) else None, type(given) is bool
        )

    @property
    def constant(self) -> Any:
        """None unless it is known."""
        if isinstance(self.node, ast.Constant):
            return self.node.value
        return None if self.whole is None else self.whole.constant


@dataclass(eq=False)
class Found:
    """An object of this call, and the variable in which the code that reads later calls has it."""

    value: Any
    variable: str
    name: str


@dataclass(eq=False)
class Known(Value):
    """An object that is no number. Without `found`, it is the same in every call."""

    value: Any
    found: Found | None = None

    def is_the_same_as(self, other: "Known") -> bool:
        a, b = self.value, other.value
        return self.found is other.found and type(a) is type(b) and (a is b or a == b)

    @property
    def described(self) -> str:  # type: ignore[override]
        if self.value is None:
            return "None"
        if isinstance(self.value, str):
            return "a string"
        name = "function" if callable(self.value) else type(self.value).__name__
        return f"{'an' if name[0] in 'aeiouAEIO' else 'a'} {name}"


NONE = Known(None)


def is_none(value: Value | None) -> bool:
    return value is None or (isinstance(value, Known) and value.value is None)


@dataclass(eq=False)
class Sequence(Value):
    """A tuple, a list that is written out, or with `fields` a named tuple, a dataclass or a dict."""

    items: list[Value]
    type: "type[Any]" = tuple
    fields: tuple[Any, ...] = ()
    found_type: Found | None = None  # for its methods
    is_outside: bool = False  # a list of the caller's, which a store to a copy would miss

    @property
    def described(self) -> str:  # type: ignore[override]
        return f"a {self.type.__name__} of {len(self.items)}"

    def parts(self) -> list[Value]:
        return self.items

    def with_items(self, items: list[Value]) -> "Sequence":
        return replace(self, items=items)


@dataclass(eq=False)
class FixedList(Value):
    """A list of numbers, or of such lists, that may be written to."""

    node: ast.expr
    lengths: tuple[int, ...]
    described = "a list"

    def item(self, index: ast.expr) -> "Scalar | FixedList":
        made = nodes.subscript(self.node, index)
        return FixedList(made, self.lengths[1:]) if self.lengths[1:] else Scalar(made)


@dataclass(eq=False)
class Kind(Value):
    """A dtype. The translator works it out from `node`; the lowering knows it only where that is plain to see."""

    node: ast.expr
    dtype: np.dtype[Any] | None = None
    described = "a dtype"

    @staticmethod
    def named(dtype: Any) -> "Kind":
        own = np.dtype(dtype)
        return Kind(nodes.primitive("kind_of", nodes.call(f"numpy.{own.name}", nodes.literal(0)), ""), own)

    @staticmethod
    def of(example: ast.expr, rule: str = "") -> "Kind":
        return Kind(nodes.primitive("kind_of", example, rule))

    @property
    def is_bool(self) -> bool:
        return self.dtype is not None and self.dtype.kind == "b"

    def cast(self, number: ast.expr) -> ast.expr:
        return nodes.primitive("cast", number, self.node)


class Buffer(NamedTuple):
    """The memory of an array. One that `varies` is any of the captured `slots`, or memory of the function's own."""

    variable: str
    slots: frozenset[int] = frozenset()
    varies: bool = False


class Array(Value):
    shape: tuple[Whole, ...]
    kind: Kind
    described = "an array"
    cost = ONE  # of an element, roughly in operations

    def element(self, index: Index) -> ast.expr:
        """It may add statements."""
        raise NotImplementedError

    def reads(self) -> "list[Read]":
        raise NotImplementedError

    def remapped(self, shape: tuple[Whole, ...], own_index: Callable[[Index], Index]) -> "Array":
        """Another view of the same elements. The map is affine."""
        raise NotImplementedError


class Read(NamedTuple):
    """An array's use of memory. If it `is_aligned`, each element reads only the view's of the same index."""

    view: "View"
    is_aligned: bool = True


def _remapped_strides(
    strides: tuple[Whole, ...], rank: int, own_index: Callable[[Index], Index]
) -> tuple[Whole, tuple[Whole, ...]]:
    """As (the place of the first element, the new strides)."""

    def place(axis: int) -> Whole:
        return dot(own_index([ONE if each == axis else ZERO for each in range(rank)]), strides)

    first = place(-1)
    return first, tuple(place(axis) - first for axis in range(rank))


@dataclass(eq=False)
class View(Array):
    buffer: Buffer
    shape: tuple[Whole, ...]
    strides: tuple[Whole, ...]
    offset: Whole = ZERO
    dtype: np.dtype[Any] | None = None
    name: str = ""
    why_read_only: str = ""
    # The view that it was cut from, and its own indices there. Two views of one base may be seen to be apart.
    base: "tuple[View, Callable[[Index], Index]] | None" = None

    @property
    def kind(self) -> Kind:  # type: ignore[override]
        return Kind(nodes.primitive("kind_of", nodes.name(self.buffer.variable), ""), self.dtype)

    def at(self, place: ast.expr) -> ast.expr:
        return nodes.subscript(nodes.name(self.buffer.variable), place)

    def element(self, index: Index) -> ast.expr:
        return self.at((self.offset + dot(index, self.strides)).node())

    def reads(self) -> list[Read]:
        return [Read(self)]

    def remapped(self, shape: tuple[Whole, ...], own_index: Callable[[Index], Index]) -> "View":
        first, strides = _remapped_strides(self.strides, len(shape), own_index)
        base, in_base = self.base or (self, lambda index: index)
        return replace(
            self,
            shape=shape,
            strides=strides,
            offset=self.offset + first,
            base=(base, lambda index: in_base(own_index(index))),
        )


@dataclass(eq=False)
class Lazy(Array):
    """Elements that are computed where they are used. Nothing may write to what it reads before then."""

    shape: tuple[Whole, ...]
    kind: Kind
    compute: Callable[[Index], ast.expr]
    read: list[Read] = field(default_factory=list)
    cost: Whole = ONE
    why_read_only: str = ""  # if NumPy would have made a view
    # It gives the strides of NumPy's array, unless that is row-major. Few callers ask, and an answer may need proofs.
    layout: Callable[[], tuple[Whole, ...]] | None = None

    def element(self, index: Index) -> ast.expr:
        return self.compute(index)

    def reads(self) -> list[Read]:
        return self.read

    def remapped(self, shape: tuple[Whole, ...], own_index: Callable[[Index], Index]) -> "Lazy":
        read = [Read(view.remapped(shape, own_index) if aligned else view, aligned) for view, aligned in self.read]
        return replace(
            self,
            shape=shape,
            compute=lambda index: self.compute(own_index(index)),
            read=read,
            layout=lambda: _remapped_strides(strides_in_numpy(self), len(shape), own_index)[1],
        )


@dataclass(eq=False)
class Flat(Lazy):
    """`a.flat` where `a` is not row-major. A store to one of its elements reaches `a`."""

    of: View | None = field(default=None, init=False)  # `replace` drops it, since a slice of this is a copy


def strides_for(order: Iterable[int]) -> tuple[Whole, ...]:
    """For axes in that order, outermost first. The sizes are made up, since real ones may be too unknown to compare."""
    axes = list(order)
    strides = row_major(Whole(2 ** (44 // len(axes))) for _ in axes)
    return tuple(strides[axes.index(axis)] for axis in range(len(axes)))


def strides_in_numpy(array: Array) -> tuple[Whole, ...]:
    """Only their order counts."""
    if isinstance(array, View):
        return array.strides
    return array.layout() if isinstance(array, Lazy) and array.layout else strides_for(range(len(array.shape)))


def scattered(*arrays: Array) -> list[Read]:
    """The reads of an array whose elements may each use any of these arrays'."""
    return [Read(view, False) for each in arrays for view, _ in each.reads()]


@dataclass(eq=False)
class Selection(Value):
    """`array[mask]`, of one shape, for as long as nothing needs the chosen elements side by side."""

    array: Array
    mask: Array
    described = "an array"

    def parts(self) -> list[Value]:
        return [self.array, self.mask]


@dataclass(eq=False)
class Records(Value):
    """A structured array, or one of its records. Each field is a view, which has no axes for a record."""

    names: tuple[str, ...]
    field: Callable[[str], View]
    plain_field: str | None  # one that has the array's own shape
    described = "a structured array"


@dataclass(eq=False)
class Span(Value):
    """A `range`."""

    start: Whole
    stop: Whole
    step: Whole
    is_parallel: bool = False
    described = "a range"


@dataclass(eq=False)
class Items(Value):
    """What `zip`, `enumerate` and their kin give, and any other run of values that has a known length."""

    count: Whole
    item: Callable[[Whole], Value]
    sources: list[Value] = field(default_factory=list)
    described = "an iterator"

    def parts(self) -> list[Value]:
        return self.sources


@dataclass(eq=False)
class Generator(Value):
    node: ast.GeneratorExp | ast.ListComp
    frame: "Frame"
    source: Value  # of its first `for`, which Python evaluates at once
    described = "a generator"

    def parts(self) -> list[Value]:
        return [self.source]


@dataclass(eq=False)
class Slice(Value):
    start: Value
    stop: Value
    step: Value
    described = "a slice"

    def parts(self) -> list[Value]:
        return [self.start, self.stop, self.step]


@dataclass(eq=False)
class Closure(Value):
    """A function that is defined inside the code that is lowered."""

    node: "FunctionNode"
    frame: "Frame"
    defaults: dict[str, Value]
    described = "a function"

    def parts(self) -> list[Value]:
        return list(self.defaults.values())


@dataclass(eq=False)
class Partial(Value):
    """A function with its first arguments, as a method has."""

    function: Value
    arguments: list[Value]
    keywords: dict[str, Value] = field(default_factory=dict)
    described = "a function"

    def parts(self) -> list[Value]:
        return [self.function, *self.arguments, *self.keywords.values()]


@dataclass(eq=False)
class Builtin(Value):
    """A function that has a name in the registry but no object, such as a method of arrays."""

    name: str
    described = "a function"


@dataclass(eq=False)
class Maybe(Value):
    """None unless the variable `flag` is true."""

    flag: str
    value: Value

    def parts(self) -> list[Value]:
        return [self.value]


@dataclass(eq=False)
class OneOf(Value):
    """An object that depends on the path taken. `variable` holds its number, which Code.number_of gives."""

    variable: str
    options: list[Known]

    @property
    def described(self) -> str:  # type: ignore[override]
        return f"{self.options[0].described} that depends on the path taken"


@dataclass(eq=False)
class Column(Value):
    """A column of pandas. Its methods are not NumPy's, so only its elements may be used."""

    view: View
    described = "a pandas column"


@dataclass(eq=False)
class Unusable(Value):
    """A variable that must not be read."""

    reason: str


def within(value: Value) -> Iterator[Value]:
    yield value
    for part in value.parts():
        yield from within(part)


def buffers_in(values: Iterable[Value], seen: set[object]) -> Iterator[str]:
    for part in (part for value in values for part in within(value)):
        if isinstance(part, Array):
            yield from (view.buffer.variable for view, _ in part.reads())
        elif isinstance(part, Closure | Generator) and part.frame not in seen:
            seen.add(part.frame)
            yield from buffers_in(part.frame.names.values(), seen)


def element_of(array: Array, node: ast.expr) -> Scalar:
    return Scalar(node, is_bool=array.kind.is_bool)


def node_of(value: Value) -> ast.expr:
    """For the translator, which knows numbers, tuples and lists."""
    if isinstance(value, Scalar | FixedList):
        return value.node
    if isinstance(value, Sequence):
        return (ast.List if value.type is list else ast.Tuple)([node_of(each) for each in value.items], ast.Load())
    raise Refusal(f"this is {value.described}, where a number is needed; use a number")
