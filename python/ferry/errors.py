"""Ferry's exceptions. Each is also the built-in one that Python code would expect in its place."""

import builtins
import functools
import re
from typing import Any

import numpy as np


class Error(RuntimeError):
    """The base of Ferry's exceptions."""


class BuildError(Error):
    """Code could not be built. No data has changed."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message if log in message else f"{message}\n{log}")
        self.log = log


class TranslationError(BuildError):
    """A Python function has syntax or types that its target cannot express."""

    filename = ""
    lineno = 0


class ArgumentError(Error, ValueError, TypeError):
    """A call or a setting was wrong. No data has changed."""


class OutOfRangeError(ArgumentError, IndexError):
    """An index or an axis was outside its array."""


class LayoutError(ArgumentError):
    """A result would depend on how an array lies in memory, so NumPy could not compute it from a copy either."""


class LinAlgError(ArgumentError, np.linalg.LinAlgError):
    """A matrix has the wrong shape, or is singular or not positive definite, or an iteration did not converge."""


class DeviceError(Error):
    """A device is missing or failed."""


class OutOfMemoryError(Error, MemoryError):
    """A device had no room. No data has changed."""


class KernelError(Error):
    """Translated code failed as it ran. What it may write is unspecified."""


class DownloadWarning(UserWarning):
    """One of NumPy's functions worked on a copy of a Ferry array in the host's memory. Each warns once."""


_raised: dict[str, type[Exception]] = {}


def note_raised(file: str, line: int, kind: type[Exception]) -> None:
    """A kernel reports only its class's name."""
    _raised[f"{file}:{line}: {kind.__name__}"] = kind


@functools.cache
def _kernel_error_like(kind: object) -> type[KernelError]:
    if not isinstance(kind, type) or not issubclass(kind, Exception) or issubclass(KernelError, kind):
        return KernelError
    # pickle cannot find the class by its name, and the user's class may take other arguments.
    members = {"__reduce__": lambda self: (kernel_error, self.args), "__init__": Exception.__init__}
    bases = (kind,) if issubclass(kind, KernelError) else (KernelError, kind)
    return type(kind.__name__, bases, {"__module__": __name__, "__str__": Exception.__str__, **members})


def kernel_error(message: str) -> KernelError:
    """For "file:line: IndexError: ...", a KernelError that is an IndexError too."""
    named = re.search(r"(.*?:\d+: (\w+)): ", message)
    kind: Any = named and (_raised.get(named[1]) or getattr(builtins, named[2], None))
    return _kernel_error_like(kind)(message)
