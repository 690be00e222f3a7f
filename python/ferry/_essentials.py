"""The names of `ferry` that are loaded with it."""

from ferry._array import Array
from ferry._atomics import (
    atomic_add,
    atomic_and,
    atomic_compare_exchange,
    atomic_exchange,
    atomic_max,
    atomic_min,
    atomic_or,
    atomic_sub,
    atomic_xor,
)
from ferry._core import Device
from ferry._devices import Guards, device, device_scope, devices, guards, set_guards, stats, synchronize
from ferry._jit import jit, prange
from ferry._loops import parallel_for, parallel_reduce
from ferry._program import Kernel, Program, analyze, grid, local_memory
from ferry._resident import resident
from ferry.errors import (
    ArgumentError,
    BuildError,
    DeviceError,
    DownloadWarning,
    Error,
    KernelError,
    OutOfMemoryError,
    OutOfRangeError,
    TranslationError,
)

__all__ = [
    "ArgumentError", "Array", "BuildError", "Device", "DeviceError", "DownloadWarning", "Error", "Guards", "Kernel",
    "KernelError", "OutOfMemoryError", "OutOfRangeError", "Program", "TranslationError", "analyze", "atomic_add",
    "atomic_and", "atomic_compare_exchange", "atomic_exchange", "atomic_max", "atomic_min", "atomic_or", "atomic_sub",
    "atomic_xor", "device", "device_scope", "devices", "grid", "guards", "jit", "local_memory", "parallel_for",
    "parallel_reduce", "prange", "resident", "set_guards", "stats", "synchronize",
]  # fmt: skip
