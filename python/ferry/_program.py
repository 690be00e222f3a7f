"""Kernel source: OpenCL C, C++ for OpenCL, CUDA C++ or plain C++."""

import operator
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ferry import _core
from ferry._array import Array
from ferry._devices import DeviceLike, optional_device
from ferry._dtypes import CODES
from ferry._masks import require_unmasked
from ferry._overlaps import require_apart
from ferry._views import Part
from ferry.errors import ArgumentError

Sizes: TypeAlias = int | Sequence[int]

LANGUAGES = ["opencl_c", "opencl_cpp", "cpp", "cuda_cpp", "llvm_ir"]


class grid(NamedTuple):
    """In OpenCL's order: the first dimension runs fastest. Without a group, one is chosen."""

    items: Sizes
    group: Sizes = ()
    offset: Sizes = ()


def local_memory(count: int, dtype: DTypeLike | None = None) -> _core.LocalMemory:
    """Elements that the items of a group share; bytes, without a dtype."""
    if count < 0:
        raise ArgumentError(f"local memory cannot have {count} elements; ask for zero or more")
    element = np.dtype(np.uint8 if dtype is None else dtype)
    return _core.LocalMemory(count, element.itemsize, None if dtype is None else CODES.get(element))


def _guess_language(text: str, options: str) -> str:
    code = re.sub(r"//[^\n]*|/\*.*?\*/", "", text, flags=re.DOTALL)
    if re.search(r"^define .*@", code, re.MULTILINE):
        return "llvm_ir"
    if re.search(r"\b__(global|device)__\b", code):
        return "cuda_cpp"
    if re.search(r"\b(std|ferry)::", code):
        return "cpp"
    if re.search(r"\btemplate\s*<|\b(class|namespace)\s+\w+\s*[{:]", code) or "clc++" in options.lower():
        return "opencl_cpp" if re.search(r"\b(__)?kernel\b", code) else "cpp"
    return "opencl_c"


def read_source(source: str | os.PathLike[str], language: str | None, options: str) -> _core.KernelSource:
    """A string is the text itself."""
    if language is None and isinstance(source, str):
        language = _guess_language(source, options)
    if language is not None and language not in LANGUAGES:
        raise ArgumentError(f"'{language}' is no language of Ferry's; choose from {', '.join(LANGUAGES)}")
    text, path = (source, None) if isinstance(source, str) else (None, os.fspath(source))
    return _core.read_source(text, path, None if language is None else LANGUAGES.index(language), options)


def _as_sizes(sizes: Any) -> list[int]:
    return [operator.index(size) for size in (sizes if np.iterable(sizes) else () if sizes is None else (sizes,))]


def _for_core(value: Any) -> object:
    """A NumPy array that is not dense and row-major is passed as a copy."""
    if isinstance(value, Array):
        return value._elements if value.ndim else np.asarray(value)
    if isinstance(value, np.ndarray):
        require_unmasked(value)
        if value.dtype.hasobject or not value.dtype.isnative:
            raise ArgumentError(f"a kernel cannot take an array of {value.dtype}; convert it with astype")
        if value.flags.c_contiguous and value.flags.aligned:
            return value
        copy = value.copy()
        copy.flags.writeable = value.flags.writeable
        return copy
    if isinstance(value, int | float | np.generic | bytes | bytearray | _core.LocalMemory | _core.Untyped):
        return value
    raise ArgumentError(f"a kernel cannot take a {type(value).__name__}; pass a number, an array or ferry.local_memory")


class Kernel:
    """One kernel of a `Program`. Call it with its size or its `grid`, and then its arguments."""

    def __init__(self, source: _core.KernelSource, name: str) -> None:
        self._kernel = _core.Kernel(source, name)
        self.name = name
        self.parameters: list[dict[str, str]] = self._kernel.signature["parameters"]
        self._outputs = [(k, each["name"]) for k, each in enumerate(self.parameters) if each["role"].endswith("output")]

    def __call__(self, size: grid | Sizes, /, *arguments: object, device: DeviceLike = None) -> None:
        """NumPy arrays are up to date on return. Work on Ferry's arrays alone is queued, unless it is checked."""
        if len(self._outputs) > 1 and len(arguments) == len(self.parameters):
            require_apart([(name, arguments[k]) for k, name in self._outputs])
        passed = [_for_core(each) for each in arguments]
        sizes = [_as_sizes(each) for each in (size if isinstance(size, grid) else grid(size))]
        self._kernel.launch(sizes, passed, optional_device(device))
        for given, used, parameter in zip(arguments, passed, self.parameters, strict=True):
            if used is given or not parameter["role"].endswith("output"):
                continue
            if isinstance(used, np.ndarray) and isinstance(given, np.ndarray | Array):
                given[...] = used
            elif isinstance(used, _core.Array) and isinstance(given, Part):
                given[...] = Array(used)


class Program:
    """Source that compiles. Its kernels are its attributes. Without `language`, the text or the extension decides."""

    def __init__(self, source: str | os.PathLike[str], options: str = "", language: str | None = None) -> None:
        self._kernels: dict[str, Kernel] = {}
        self._source = read_source(source, language, options)
        self.kernel_names, self.log = self._source.check()

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], options: str = "", language: str | None = None) -> "Program":
        return cls(Path(path), options, language)

    def kernel(self, name: str) -> Kernel:
        """A template is instantiated by naming it, as in `rsqrt<double, 4>`."""
        if name not in self._kernels:
            self._kernels[name] = Kernel(self._source, name)
        return self._kernels[name]

    __getitem__ = kernel

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self.kernel(name)
        except ArgumentError as unknown:
            raise AttributeError(str(unknown)) from None


def analyze(
    source: str | os.PathLike[str], kernel: str | None = None, options: str = "", language: str | None = None
) -> dict[str, list[dict[str, Any]]]:
    """The role of each parameter: {"kernels": [{"name", "parameters": [{"name", "type", "role", ...}]}]}."""
    return {"kernels": read_source(source, language, options).analyze([] if kernel is None else [kernel])}
