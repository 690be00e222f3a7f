"""What the array API standard lets a program ask about Ferry's devices and dtypes."""

from typing import Any

import numpy as np

from ferry import _devices
from ferry._core import Device
from ferry._dtypes import DTYPES, DType


class NamespaceInfo:
    """What the standard's `__array_namespace_info__` gives."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device:
        return _devices.device()

    def devices(self) -> list[Device]:
        return _devices.devices()

    def default_dtypes(self, *, device: _devices.DeviceLike = None) -> dict[str, DType]:
        kinds = {"real floating": "float64", "complex floating": "complex128", "integral": "int64", "indexing": "int64"}
        return {kind: np.dtype(name) for kind, name in kinds.items()}

    def dtypes(self, *, device: _devices.DeviceLike = None, kind: Any = None) -> dict[str, DType]:
        lacking = () if _devices.device(device).has_fp64 else ("float64", "complex128")
        return {
            each.name: each for each in DTYPES if each.name not in lacking and (kind is None or np.isdtype(each, kind))
        }
