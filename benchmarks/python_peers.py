"""Python loops, functions, arrays and `ocl` beside Ferry's C++, Numba and CuPy. Usage: python_peers.py [DEVICE...]

Numba is needed, and for a GPU CuPy and benchmark_python_peer too.
"""

import ctypes
import functools
import importlib
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import ferry
import ocl

Work = Callable[[], object]
LIBRARIES = Path(os.environ.get("FERRY_BUILD_DIR", Path(__file__).parent.parent / "build")) / "lib"
COUNT, SIDE, OPTIONS = 2**28, 2**14, 2**26


def compare(name: str, ours: Work, peer: Work, wait: Work = lambda: None, runs: int = 10) -> None:
    """As harness::compare."""
    times: tuple[list[float], list[float]] = ([], [])
    for _ in range(5):
        for work, own in zip((ours, peer), times, strict=True):
            for run in range(runs + 1):
                start = time.perf_counter()
                work()
                ferry.synchronize() if work is ours else wait()
                own.extend([1000 * (time.perf_counter() - start)] * (run > 0))
    first, second = map(statistics.median, times)
    print(f"{ferry.device().id:9} {name:36} {first:9.3f} ms, peer {second:9.3f} ms, ratio {first / second:.3f}")


def require_close(ours: Any, theirs: Any) -> None:
    if not np.allclose(ours, theirs, 1e-3, 1e-3):
        raise RuntimeError("Ferry's result differs from the peer's")


def triad(i: int, x: Any, y: Any, z: Any) -> None:
    z[i] = x[i] + 0.7 * y[i]


def stencil(r: int, c: int, old: Any, new: Any) -> None:
    new[r + 1, c + 1] = 0.25 * (old[r, c + 1] + old[r + 2, c + 1] + old[r + 1, c] + old[r + 1, c + 2])


def price(i: int, spots: Any, strikes: Any, years: Any, calls: Any, puts: Any) -> None:
    spread = 0.3 * np.sqrt(years[i])  # math.sqrt would give a double, unlike the peers'
    high = (math.log(spots[i] / strikes[i]) + 0.065 * years[i]) / spread
    present = strikes[i] * math.exp(-0.02 * years[i])
    call = 0.5 * (spots[i] * math.erfc(-0.70710678 * high) - present * math.erfc(-0.70710678 * (high - spread)))
    puts[i] = call - spots[i] + present
    calls[i] = call


def numba_kernels(cuda: Any) -> list[Any]:
    """With float32 literals, or Numba would compute in double."""
    f = np.float32

    def triad(x: Any, y: Any, z: Any) -> None:
        i = cuda.grid(1)
        if i < z.size:
            z[i] = x[i] + f(0.7) * y[i]

    def stencil(old: Any, new: Any) -> None:
        c, r = cuda.grid(2)
        if r < SIDE - 2 and c < SIDE - 2:
            new[r + 1, c + 1] = f(0.25) * (old[r, c + 1] + old[r + 2, c + 1] + old[r + 1, c] + old[r + 1, c + 2])

    def price(spots: Any, strikes: Any, years: Any, calls: Any, puts: Any) -> None:
        i = cuda.grid(1)
        if i < calls.size:
            spread = f(0.3) * math.sqrt(years[i])
            high = (math.log(spots[i] / strikes[i]) + f(0.065) * years[i]) / spread
            present = strikes[i] * math.exp(f(-0.02) * years[i])
            down = f(-0.70710678)
            call = f(0.5) * (spots[i] * math.erfc(down * high) - present * math.erfc(down * (high - spread)))
            puts[i] = call - spots[i] + present
            calls[i] = call

    return [cuda.jit(each) for each in (triad, stencil, price)]


def on_gpu() -> None:
    vars(np).setdefault("row_stack", np.vstack)  # which Numba's CUDA target still imports
    cuda, cupy = importlib.import_module("numba.cuda"), importlib.import_module("cupy")
    in_cpp = ctypes.CDLL(str(LIBRARIES / "libbenchmark_python_peer.so"))
    numba_triad, numba_stencil, numba_price = numba_kernels(cuda)

    def twins(shape: Any, count: int) -> tuple[list[ferry.Array], list[Any]]:
        ours = [ferry.random.philox(seed).uniform(shape, low=1, high=2, dtype=ferry.float32) for seed in range(count)]
        return ours, [cupy.asarray(np.asarray(each)) for each in ours]

    for name, body, sizes, shape, count, kernel in [
        ("triad", triad, (COUNT,), COUNT, 3, numba_triad[COUNT // 256, 256]),
        ("stencil", stencil, (SIDE - 2, SIDE - 2), (SIDE, SIDE), 2, numba_stencil[(SIDE // 32, SIDE // 8), (32, 8)]),
        ("price", price, (OPTIONS,), OPTIONS, 5, numba_price[OPTIONS // 256, 256]),
    ]:
        ours, theirs = twins(shape, count)
        in_python = functools.partial(ferry.parallel_for, sizes, body, *ours, fastmath=True)  # the peers fuse too
        in_cpp.choose(ferry.device().id.encode())
        compare(f"{name} (C++)", in_python, getattr(in_cpp, name), in_cpp.synchronize)
        compare(
            f"{name} (Numba)", in_python, functools.partial(kernel, *map(cuda.as_cuda_array, theirs)), cuda.synchronize
        )
        require_close(np.asarray(ours[-1]).ravel()[::997], theirs[-1].ravel()[::997].get())
        in_cpp.release()

    small, theirs = twins(256, 3)
    tiny, on_device = numba_triad[1, 256], [cuda.to_device(each.get()) for each in theirs]
    compare(
        "1,000 launches (Numba)",
        lambda: [ferry.parallel_for(0, 256, triad, *small, fastmath=True) for _ in range(1000)],
        lambda: [tiny(*on_device) for _ in range(1000)],
        cuda.synchronize,
    )

    (x, y), (p, q) = twins(COUNT, 2)
    wait = cupy.cuda.runtime.deviceSynchronize
    compare("x + 0.7*y (CuPy)", lambda: ferry.evaluate(x + 0.7 * y), lambda: p + 0.7 * q, wait)
    compare("sum((x-y)**2) (CuPy)", lambda: float(ferry.sum((x - y) ** 2)), lambda: float(cupy.sum((p - q) ** 2)))
    require_close(float(ferry.sum((x - y) ** 2)), float(cupy.sum((p - q) ** 2)))


def longest_collatz(limit: int) -> int:
    longest = 0
    for start in range(1, limit):
        n, steps = start, 0
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            steps += 1
        longest = max(longest, steps)
    return longest


def integral(steps: int) -> float:
    total = 0.0
    for k in range(steps):
        x = (k + 0.5) / steps
        total += math.sqrt(1 - x * x)
    return total / steps


def product(a: Any, b: Any, c: Any, n: int) -> float:
    for i in range(n):
        for k in range(n):
            factor = a[i * n + k]
            for j in range(n):
                c[i * n + j] += factor * b[k * n + j]
    return float(a[0])


def on_cpu() -> None:
    njit = importlib.import_module("numba").njit
    matrices = list(np.random.default_rng(1).random((3, 400 * 400)))
    pointers = dict.fromkeys("abc", "ptr_double")
    cases: list[Any] = [
        (longest_collatz, {}, [200_000]),
        (integral, {}, [20_000_000]),
        (product, pointers, [*matrices, 400]),
    ]
    for function, types, arguments in cases:
        start = time.perf_counter()
        c99 = ocl.Compiler()
        c99.define(**types)(function)
        ours = functools.partial(getattr(c99.compile(includes=[f"/* {start} */"]), function.__name__), *arguments)
        result, middle = ours(), time.perf_counter()
        theirs = functools.partial(njit(function), *arguments)
        require_close(result, theirs())
        print(f"first result, uncached: {middle - start:.3f} s, peer {time.perf_counter() - middle:.3f} s")
        compare(f"{function.__name__} (Numba)", ours, theirs, runs=3)


def relax(grid: Any, other: Any, steps: int) -> float:
    for _ in range(steps):
        other[1:-1, 1:-1] = 0.25 * (grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:])
        grid, other = other, grid
    return float(grid.sum())


def substitute(lower: Any, b: Any) -> float:
    x = b.copy()
    for i in range(len(b)):
        x[i] = (b[i] - (lower[i, :i] * x[:i]).sum() / len(b)) / (1 + lower[i, i])
    return float(x.sum())


def scaled_gap(x: float, y: float) -> float:
    return 2 * x - y


def whole_functions(is_gpu: bool) -> None:
    """The peer is the same source: under CuPy on a GPU, and else under Numba."""
    draw = np.random.default_rng(1).random
    side = 4000 if is_gpu else 1000
    cases: list[Any] = [
        (relax, [draw((side, side)), draw((side, side)), 50]),
        (substitute, [draw((2000, 2000)), draw(2000)]),
    ]
    for function, given in cases:

        def copied(convert: Callable[[Any], Any], given: list[Any] = given) -> list[Any]:
            return [convert(each) if isinstance(each, np.ndarray) else each for each in given]

        ours = functools.partial(ferry.jit(function), *copied(ferry.asarray if is_gpu else np.copy))
        if is_gpu:
            peers = {"CuPy": functools.partial(function, *copied(importlib.import_module("cupy").asarray))}
        else:
            njit = importlib.import_module("numba").njit
            forms = {"Numba": njit(function), "parallel Numba": njit(function, parallel=True)}
            peers = {name: functools.partial(form, *copied(np.copy)) for name, form in forms.items()}
        result = ours()
        for name, peer in peers.items():
            require_close(result, peer())
            compare(f"jit: {function.__name__} ({name})", ours, peer, runs=3)
    if not is_gpu:
        small, theirs = ferry.jit(scaled_gap), importlib.import_module("numba").njit(scaled_gap)
        compare(
            "1,000 small calls (Numba)",
            lambda: [small(1.0, 2.0) for _ in range(1000)],
            lambda: [theirs(1.0, 2.0) for _ in range(1000)],
        )


def library_calls(is_gpu: bool) -> None:
    """The peer is CuPy on a GPU, and else NumPy."""
    peer = importlib.import_module("cupy" if is_gpu else "numpy")
    wait = peer.cuda.Device().synchronize if is_gpu else lambda: None
    draw = np.random.default_rng(1).random
    side = 4096 if is_gpu else 512
    cases: list[tuple[str, str, list[Any]]] = [
        ("linalg", "solve", [draw((2 * side, 2 * side)), draw((2 * side, 8))]),
        ("linalg", "solve", [draw((16 * side, 8, 8)) + 8 * np.eye(8), draw((16 * side, 8, 1))]),
        ("linalg", "svd", [draw((side // 2, side // 2))]),
        ("fft", "fft", [draw(4 * side * side) + 0j]),
        ("fft", "fft2", [draw((2 * side, 2 * side)) + 0j]),
        ("fft", "rfft", [draw((2 * side, 2 * side))]),
    ]
    for module, name, given in cases:
        ours, theirs = (
            functools.partial(getattr(getattr(each, module), name), *map(each.asarray, given)) for each in (ferry, peer)
        )
        # Only the singular values are unique.
        mine, other = (work()[1] if name == "svd" else work() for work in (ours, theirs))
        require_close(np.asarray(mine), other.get() if is_gpu else other)
        compare(f"{name} of {given[0].shape} ({peer.__name__})", ours, theirs, wait, runs=2)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["host"]:
        with ferry.device_scope(name) as chosen:
            on_gpu() if chosen.is_gpu else on_cpu()
            whole_functions(chosen.is_gpu)
            library_calls(chosen.is_gpu)
