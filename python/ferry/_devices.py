"""Choosing devices, waiting for them, and the process's totals and guards."""

import copyreg
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

from ferry import _core
from ferry._core import Device

DeviceLike: TypeAlias = Device | str | None


class Statistics(NamedTuple):
    """Totals for the process."""

    bytes_to_device: int
    bytes_to_host: int
    bytes_between_devices: int
    launches: int
    builds: int


def device(selector: DeviceLike = None) -> Device:
    """The device that `auto`, `host`, `opencl[:N]`, `cuda[:N]` or part of a name selects; else the default."""
    if selector is None:
        return Device()
    return selector if isinstance(selector, Device) else Device(selector)


copyreg.pickle(Device, lambda own: (device, ("auto" if own.is_automatic else own.id,)))


def optional_device(selector: DeviceLike) -> Device | None:
    return None if selector is None else device(selector)


def devices() -> list[Device]:
    """Every device, the host included."""
    return _core.devices()


@contextmanager
def device_scope(selector: Device | str) -> Iterator[Device]:
    """Sets this thread's default device."""
    scope, chosen = _core.Scope(), device(selector)
    scope.enter(chosen)
    try:
        yield chosen
    finally:
        scope.leave()


def synchronize(device: DeviceLike = None) -> None:
    """Waits for queued work, and raises what it failed with. An array that is still pending is not computed."""
    _core.synchronize(optional_device(device))


def stats() -> Statistics:
    """What the process has moved, launched and built so far."""
    return Statistics(*_core.stats())


class Guards(NamedTuple):
    """What protects the process from a faulty kernel. FERRY_CHECK and FERRY_TIMEOUT give the first values."""

    check: bool
    timeout: float


def guards() -> Guards:
    """The guards that are in force."""
    return Guards(*_core.guards())


def set_guards(check: bool = False, timeout: float = 0) -> None:
    """With `check`, an overrun raises. After `timeout` seconds, unless it is 0, so does a loop that has not ended."""
    _core.set_guards(bool(check), timeout)
