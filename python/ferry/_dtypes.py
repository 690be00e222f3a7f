"""Ferry's dtypes are NumPy's."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ferry.errors import ArgumentError

__all__ = ["can_cast", "finfo", "iinfo", "iscomplexobj", "isdtype", "isrealobj", "result_type"]

DType: TypeAlias = np.dtype[Any]

# In the order of ferry::dtype.
DTYPES: list[DType] = [
    np.dtype(code) for code in ("?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8", "c8", "c16")
]
CODES = {each: code for code, each in enumerate(DTYPES)}


def code_of(dtype: DTypeLike) -> int:
    found = CODES.get(np.dtype(dtype))
    if found is None:
        raise ArgumentError(
            f"Ferry has no arrays of {np.dtype(dtype)}; convert to one of {', '.join(map(str, DTYPES))}"
        )
    return found


def _plain(value: Any) -> Any:
    return value.dtype if hasattr(value, "_elements") else value


def can_cast(from_: Any, to: DTypeLike, casting: Any = "safe") -> bool:
    """Whether the casting rule lets one type become the other."""
    return np.can_cast(_plain(from_), to, casting)


def finfo(type: Any, /) -> Any:
    """The limits of a real or complex type."""
    return np.finfo(_plain(type))


def iinfo(type: Any, /) -> Any:
    """The limits of an integer type."""
    return np.iinfo(_plain(type))


def isdtype(dtype: DTypeLike, kind: Any) -> bool:
    """Whether the type is of a kind, such as "real floating", or of one in a tuple."""
    return np.isdtype(np.dtype(dtype), kind)


def result_type(*arrays_and_dtypes: Any) -> DType:
    """The type in which these arrays, types and numbers meet."""
    return np.result_type(*map(_plain, arrays_and_dtypes))


def iscomplexobj(x: Any) -> bool:
    """Whether the type of the elements is complex."""
    return bool(x.dtype.kind == "c") if hasattr(x, "_elements") else np.iscomplexobj(x)


def isrealobj(x: Any) -> bool:
    """Whether the type of the elements is not complex."""
    return not iscomplexobj(x)
