"""Keeps NumPy's arrays on a device from one call to the next."""

from typing import Any, Self

from numpy.typing import NDArray

from ferry import _core


class resident:
    """In its `with` block, loops and kernels leave these NumPy arrays on the device."""

    def __init__(self, *arrays: NDArray[Any]) -> None:
        self._held = _core.Resident(arrays)

    def fetch(self, part: NDArray[Any]) -> None:
        """Brings an array, or a contiguous slice of one, to the host in one copy."""
        self._held.move(part, True)

    def push(self, part: NDArray[Any]) -> None:
        """Checks that the array is resident. Ferry sees the host's writes by itself."""
        self._held.move(part, False)

    def release(self) -> None:
        """Writes back now."""
        self._held.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
