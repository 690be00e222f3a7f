"""Times `ferry analyze`, with an empty cache, beside Clang making IR. Usage: analyze_time.py [FILE...]"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
CLANG_VERSION = (ROOT / "cmake" / "clang-version").read_text().strip()
FILES = [ROOT / "tests" / "kernels" / name for name in ("roles.cl", "plain.cpp")]
RUNS = 9


def milliseconds(*command: str | Path) -> float:
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=os.environ | {"FERRY_CACHE_DIR": cache})
        return 1000 * (time.perf_counter() - start)


def compare(file: Path) -> tuple[float, float]:
    flags: list[str | Path] = ["-std=c++20", "-I", ROOT / "include"] if file.suffix == ".cpp" else []
    ferry: list[str | Path] = [ROOT / "build" / "bin" / "ferry", "analyze", file]
    clang: list[str | Path] = [f"clang-{CLANG_VERSION}", "-O1", "-S", "-emit-llvm", *flags, file, "-o", "-"]
    pairs = [(milliseconds(*ferry), milliseconds(*clang)) for _ in range(RUNS)]
    ours, theirs = (statistics.median(times) for times in zip(*pairs, strict=True))
    return ours, theirs


def main() -> None:
    for file in [Path(name) for name in sys.argv[1:]] or FILES:
        ours, theirs = compare(file)
        print(f"analyzing {file.name}: {ours:.0f} ms, peer {theirs:.0f} ms, ratio {ours / theirs:.3f}")


if __name__ == "__main__":
    main()
