"""NumPy's functions that read files or tabulate windows. They run on the host, and their arrays go to a device."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import save, savetxt, savez, savez_compressed

from ferry._creation import asarray
from ferry._devices import DeviceLike

__all__ = [
    "bartlett", "blackman", "fromfile", "genfromtxt", "hamming", "hanning", "kaiser", "load", "loadtxt", "save",
    "savetxt", "savez", "savez_compressed",
]  # fmt: skip


def _uploading(name: str) -> Callable[..., Any]:
    def make(*arguments: Any, device: DeviceLike = None, **options: Any) -> Any:
        made = getattr(np, name)(*arguments, **options)
        if isinstance(made, np.lib.npyio.NpzFile):
            with made:
                return {key: asarray(each, device=device) for key, each in made.items()}
        return asarray(made, device=device)

    make.__name__ = make.__qualname__ = name
    make.__doc__ = f"What `numpy.{name}` gives for the same arguments, copied to `device`."
    return make


load, loadtxt, genfromtxt, fromfile = map(_uploading, ("load", "loadtxt", "genfromtxt", "fromfile"))
bartlett, blackman, hamming, hanning, kaiser = map(_uploading, ("bartlett", "blackman", "hamming", "hanning", "kaiser"))
