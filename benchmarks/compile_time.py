"""Times compiling a file of ten loops, with the plugin and with plain Clang."""

import statistics
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
CLANG_VERSION = (ROOT / "cmake" / "clang-version").read_text().strip()
WITH_PLUGIN: list[str | Path] = [ROOT / "build" / "bin" / "ferry", "c++"]
PLAIN: list[str | Path] = [f"clang++-{CLANG_VERSION}", "-std=c++20", "-isystem", ROOT / "include"]
RUNS = 9


def milliseconds(compiler: list[str | Path], level: str) -> float:
    start = time.perf_counter()
    subprocess.run([*compiler, level, "-c", ROOT / "benchmarks" / "ten_loops.cpp", "-o", "/dev/null"], check=True)
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    for level in ("-O0", "-O2"):
        pairs = [(milliseconds(WITH_PLUGIN, level), milliseconds(PLAIN, level)) for _ in range(RUNS)]
        ours, theirs = (statistics.median(times) for times in zip(*pairs, strict=True))
        print(f"compiling ten loops at {level}: {ours:.0f} ms, peer {theirs:.0f} ms, ratio {ours / theirs:.3f}")


if __name__ == "__main__":
    main()
