"""Sizes, strides and indices as polynomials, and proofs about them."""

import ast
import functools
import math
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from ferry._lowering import nodes

Monomial: TypeAlias = tuple[str, ...]


class Whole:
    """An integer, as a polynomial in variables that keep their values for as long as it is used."""

    __slots__ = ("terms",)

    def __init__(self, given: int | str | Mapping[Monomial, int]) -> None:
        terms = {(): given} if isinstance(given, int) else {(given,): 1} if isinstance(given, str) else given
        self.terms: dict[Monomial, int] = {factors: times for factors, times in terms.items() if times}

    def __add__(self, other: "Whole | int") -> "Whole":
        terms = dict(self.terms)
        for factors, times in _whole(other).terms.items():
            terms[factors] = terms.get(factors, 0) + times
        return Whole(terms)

    def __mul__(self, other: "Whole | int") -> "Whole":
        terms: dict[Monomial, int] = {}
        for left, a in self.terms.items():
            for right, b in _whole(other).terms.items():
                factors = tuple(sorted(left + right))
                terms[factors] = terms.get(factors, 0) + a * b
        return Whole(terms)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "Whole":
        return self * -1

    def __sub__(self, other: "Whole | int") -> "Whole":
        return self + -other

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Whole | int) and self.terms == _whole(other).terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    @property
    def constant(self) -> int | None:
        return None if any(self.terms) else self.terms.get((), 0)

    @property
    def variables(self) -> set[str]:
        return {each for factors in self.terms for each in factors}

    @property
    def is_plain_variable(self) -> bool:
        return list(self.terms.values()) == [1] and len(next(iter(self.terms))) == 1

    @property
    def is_captured(self) -> bool:
        """Whether the call's own values settle it."""
        return all(each.startswith("@") for each in self.variables)

    @property
    def is_simple(self) -> bool:
        """Whether it is small enough to carry round, and its constants fit a machine's word with room to spare."""
        return len(self.terms) <= 16 and all(len(f) <= 6 and abs(times) < 2**48 for f, times in self.terms.items())

    def node(self) -> ast.expr:
        made: ast.expr | None = None
        for factors, times in sorted(self.terms.items(), key=lambda term: (term[1] < 0, not term[0], term[0])):
            shown = times if made is None else abs(times)
            parts = [nodes.literal(shown)] if shown != 1 or not factors else []
            term = functools.reduce(lambda a, b: nodes.Unchecked(a, ast.Mult(), b), [*parts, *map(nodes.name, factors)])
            made = term if made is None else nodes.Unchecked(made, ast.Add() if times > 0 else ast.Sub(), term)
        return made or nodes.literal(0)


def _whole(given: Whole | int) -> Whole:
    return given if isinstance(given, Whole) else Whole(given)


ZERO, ONE = Whole(0), Whole(1)


def product(factors: Iterable[Whole]) -> Whole:
    return functools.reduce(Whole.__mul__, factors, ONE)


def row_major(shape: Iterable[Whole]) -> tuple[Whole, ...]:
    sizes = list(shape)
    return tuple(product(sizes[axis + 1 :]) for axis in range(len(sizes)))


def dot(a: Iterable[Whole], b: Iterable[Whole]) -> Whole:
    return sum((x * y for x, y in zip(a, b, strict=True)), ZERO)


class Facts:
    """Proves inequalities. What a proof takes from this call's values, later calls must also satisfy."""

    def __init__(self, trusts_numbers: bool) -> None:
        """Without `trusts_numbers`, proofs use only the sizes and strides of arrays."""
        self._trusts_numbers = trusts_numbers
        self.captured: dict[str, int] = {}
        self.non_negative: dict[Whole, None] = {}
        self._bounds: dict[str, tuple[int, Whole | None, Whole | None]] = {}

    def bound(self, variable: str, low: Whole | None, high: Whole | None) -> Whole:
        """The bounds may use only earlier variables."""
        self._bounds[variable] = len(self._bounds), low, high
        return Whole(variable)

    def value_of(self, captured: Whole) -> int:
        return sum(times * math.prod(self.captured[each] for each in f) for f, times in captured.terms.items())

    def proves(self, *non_negative: Whole) -> bool:
        needed: list[Whole] = []
        if not all(self._holds(each, needed) for each in non_negative):
            return False
        self.non_negative.update(dict.fromkeys(needed))
        return True

    def are_equal(self, a: Whole, b: Whole | int) -> bool:
        return a == b or self.proves(a - b, -(a - b))

    def are_unequal(self, a: Whole, b: Whole | int) -> bool:
        return self.proves(a - b - 1) or self.proves(-(a - b) - 1)

    def pinned(self, given: Whole) -> int | None:
        """Its value in this call, if that is settled. Another value then costs another translation."""
        if not given.is_captured:
            return None
        value = self.value_of(given)
        if given.constant is None:
            self.non_negative.update(dict.fromkeys((given - value, -(given - value))))
        return value

    def highest(self, given: Whole, inner: Iterable[str]) -> Whole | None:
        """A guess at its largest value, without the `inner` variables."""
        while left := given.variables.intersection(inner):
            variable, slope, rest = self._split(given, left)
            _, low, high = self._bounds.get(variable, (0, None, None))
            end = low if all(times < 0 for times in slope.terms.values()) else high
            if end is None:
                return None
            given = slope * end + rest
        return given

    def _split(self, given: Whole, among: set[str]) -> tuple[str, Whole, Whole]:
        """As (the latest variable, its factor, the rest)."""
        variable = max(among, key=lambda each: (self._bounds.get(each, (-1,))[0], each))
        slope = {
            f[: f.index(variable)] + f[f.index(variable) + 1 :]: t for f, t in given.terms.items() if variable in f
        }
        return variable, Whole(slope), Whole({f: times for f, times in given.terms.items() if variable not in f})

    def _holds(self, given: Whole, needed: list[Whole]) -> bool:
        while free := {each for each in given.variables if not each.startswith("@")}:
            variable, slope, rest = self._split(given, free)
            _, low, high = self._bounds.get(variable, (0, None, None))
            if variable in slope.variables:
                return False
            end = low if self._holds(slope, needed) else high if self._holds(-slope, needed) else None
            if end is None:
                return False
            given = slope * end + rest
        if any(times < 0 or not all(".size" in each for each in f) for f, times in given.terms.items()):
            is_trusted = self._trusts_numbers or all(".size" in each or ".stride" in each for each in given.variables)
            if not is_trusted or not given.is_simple or self.value_of(given) < 0:
                return False
            needed.append(given)
        return True
