"""Runs Python loops, array expressions and kernel source on OpenCL, CUDA or host threads."""

import importlib as _importlib
import typing as _typing

from ferry import _late
from ferry._essentials import *  # noqa: F403

__version__ = "0.2.0"
__array_api_version__ = "2024.12"

if _typing.TYPE_CHECKING:
    from ferry import fft as fft
    from ferry import linalg as linalg
    from ferry import random as random
    from ferry._namespace import *  # noqa: F403
else:

    def _load() -> None:
        """The functions of arrays are loaded when one is first asked for, since a program of loops needs none."""
        with _late.importing:
            namespace, inspection, *_ = [
                _importlib.import_module(f"ferry.{module}")
                for module in ("_namespace", "_inspection", "fft", "linalg", "random")
            ]
        globals().update({name: value for name, value in vars(namespace).items() if not name.startswith("_")})
        globals()["__array_namespace_info__"] = inspection.NamespaceInfo
        globals()["__all__"] = sorted(name for name in globals() if not name.startswith("_"))

    def __getattr__(name: str) -> object:
        if "__all__" not in globals() and (name in ("__all__", "__array_namespace_info__") or name[0] != "_"):
            _load()
        if name in globals():
            return globals()[name]
        is_numpys = not name.startswith("_") and callable(vars(_importlib.import_module("numpy")).get(name))
        cure = f"; numpy.{name} works on copies of Ferry's arrays" if is_numpys else ""
        raise AttributeError(f"module 'ferry' has no attribute '{name}'{cure}")

    def __dir__() -> list[str]:
        _load()
        return list(globals())
