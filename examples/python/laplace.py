"""The potential round two opposite charges, by Jacobi's method. Usage: laplace.py [PICTURE.ppm]"""

import sys
from pathlib import Path

import numpy as np

import ferry

SIDE, STEPS = 200, 4000


def relax(r: int, c: int, new: ferry.Array, old: ferry.Array, charge: ferry.Array) -> None:
    r, c = r + 1, c + 1  # the edge stays at zero
    new[r, c] = (old[r - 1, c] + old[r + 1, c] + old[r, c - 1] + old[r, c + 1] + charge[r, c]) / 4


def main(picture: str = "laplace.ppm") -> None:
    old, new, charge = (ferry.zeros((SIDE, SIDE), dtype=ferry.float32) for _ in range(3))
    charge[SIDE // 2, SIDE // 3], charge[SIDE // 2, -SIDE // 3] = 1, -1
    for _ in range(STEPS):
        ferry.parallel_for((SIDE - 2, SIDE - 2), relax, new, old, charge)
        old, new = new, old

    level = ferry.tanh(8 * old)
    colours = ferry.stack([1 + ferry.minimum(level, 0), 1 - abs(level), 1 - ferry.maximum(level, 0)], axis=-1)
    Path(picture).write_bytes(f"P6 {SIDE} {SIDE} 255\n".encode() + np.asarray(255 * colours, np.uint8).tobytes())
    print(f"peak {ferry.max(old):.2f} on {old.device.name}; saved {picture}")


if __name__ == "__main__":
    main(*sys.argv[1:])
