"""Keeps a function's translations, and finds the one that fits a call."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from ferry import _captures, _core
from ferry._captures import Call
from ferry._translation.source import error_at
from ferry.errors import ArgumentError, BuildError, TranslationError

if TYPE_CHECKING:
    from ferry._lowering.programs import Program

_MOST_PLANS = 64
_PLANS_BEFORE_CAUTION = 6
# The runtime's messages suggest cures for C++, which are reworded for Python.
_CURES = {
    "ferry::parallel_reduce": "ferry.parallel_reduce",
    "std::atomic_ref": "ferry.atomic_add",
    "declare it inside the body": "make it inside the loop",
    "a slice of a vector": "a row of an array",
}


class Caution(NamedTuple):
    """What a translation must not assume, since calls have broken it."""

    arrays_may_overlap: bool
    numbers_may_vary: bool


class Plan:
    """One translation. It holds none of a call's arrays."""

    def __init__(self, lowered: "Program") -> None:
        self.read = lowered.read
        self.assumes_arrays_apart = bool(lowered.signature.apart)

    def run(self, call: Call, values: list[Any], device: _core.Device | None) -> Any:
        """Gives None, and does nothing, if the values do not fit this translation."""
        raise NotImplementedError


class Plans:
    """The translations of one function, in the order in which they are tried. Threads may share it without a lock,
    since the list is replaced and never changed.
    """

    def __init__(self, make: Callable[[Call, Caution], Plan]) -> None:
        self._make = make
        self._plans: list[Plan] = []

    def run(self, call: Call, device: _core.Device | None) -> Any:
        """Runs the first plan that fits, or else makes one. The call's scratch must be empty."""
        try:
            for plan in self._plans:
                if (values := plan.read(call)) is not None and (result := plan.run(call, values, device)) is not None:
                    return result
            return self._run_anew(call, device)
        except BuildError as failed:
            raise _in_pythons_words(failed) from None
        except ArgumentError as failed:
            failed.args = (_with_pythons_cures(str(failed)),)
            raise
        finally:
            if call[-1]:
                _captures.write_back(call)

    def _run_anew(self, call: Call, device: _core.Device | None) -> Any:
        for may_overlap in (False, True):
            plan = self._make(call, Caution(may_overlap, len(self._plans) >= _PLANS_BEFORE_CAUTION))
            # One that allows overlaps fits more calls and is slower, so it is tried last.
            others = self._plans[: _MOST_PLANS - 1]
            self._plans = [*others, plan] if may_overlap else [plan, *others]
            if (values := plan.read(call)) is not None and (result := plan.run(call, values, device)) is not None:
                return result
            if not plan.assumes_arrays_apart:
                break
        name = getattr(call[0], "__name__", "the function")
        raise ArgumentError(f"what {name} uses changes each time it is read; assign it to a variable first")


def _in_pythons_words(failed: BuildError) -> BuildError:
    """Turns a refusal by the C++ analysis, which knows only the line, into a TranslationError that quotes it."""
    found = re.match(r"(.+?):(\d+): (.*)", str(failed), re.DOTALL)
    if found is None or isinstance(failed, TranslationError):
        return failed
    return error_at(TranslationError, _with_pythons_cures(found[3]), found[1], int(found[2]), 0, 0)


def _with_pythons_cures(message: str) -> str:
    for cpp, python in _CURES.items():
        message = message.replace(cpp, python)
    return message
