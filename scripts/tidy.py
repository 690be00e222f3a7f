"""Runs clang-tidy on each target's files as one unit. Usage: tidy.py [TARGET...]

Most of its time goes to the library headers, and so they are read once for a target and not once for a file.
In return, two files of one target must not define the same local name.

It is version 22, which runs no checks on system headers, and so is several times as fast as the compiler's own.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
OPENMP_HEADERS = str(BUILD / "lib" / "ferry" / "clang" / "include")

Unit = tuple[tuple[str, ...], list[str]]


def sources_of(compiled: str) -> list[str]:
    """The files that a unity batch includes, or else the file itself."""
    if Path(compiled).parent.name != "Unity":
        return [compiled]
    return re.findall(r'(?m)^#include "(.+)"', Path(compiled).read_text(encoding="utf-8"))


def loose_flags(source: Path) -> tuple[str, ...]:
    """For a file that no target builds."""
    flags = ("-std=c++20", f"-I{BUILD / 'include'}", f"-I{ROOT / 'src'}")
    offloading = ("-fopenmp", "-DFERRY_PLUGIN", f"-I{BUILD / 'include' / 'ferry' / 'offload'}")
    return flags + offloading if source.parent.name == "offload" else flags


def units(targets: list[str]) -> list[Unit]:
    """The flags and the files of each."""
    command = ["git", "ls-files", "-z", "-co", "--exclude-standard", "*.cpp"]
    listed = subprocess.check_output(command, cwd=ROOT, text=True)
    left = {str(ROOT / name) for name in listed.split("\0") if name}
    found: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text(encoding="utf-8")):
        # Only the compiler that wrote a precompiled header can read it. Its source is included too.
        words = shlex.split(re.sub(r'-Xclang -include-pch -Xclang (".*?"|\S+)', "", entry["command"]))
        flags, output = tuple(words[1 : words.index("-o")]), words[words.index("-o") + 1]
        target = re.split(r"CMakeFiles/|\.dir/", output)[1]
        for name in sources_of(entry["file"]):
            if name in left:
                left.remove(name)
                found.setdefault((target, flags), []).append(name)
    if unknown := set(targets) - {target for target, _ in found}:
        sys.exit(f"no target with sources of its own is named {', '.join(sorted(unknown))}")
    chosen = [(flags, files) for (target, flags), files in found.items() if not targets or target in targets]
    # The tests compile these themselves. One needs cuda.h, and is built wherever that is installed.
    loose = [name for name in sorted(left) if not targets and not name.endswith("cuda_api_test.cpp")]
    return chosen + [(loose_flags(Path(name)), [name]) for name in loose]


def check(unit: Unit) -> bool:
    flags, (*others, last) = unit
    included = [word for name in others for word in ("-Xclang", "-include", "-Xclang", name)]
    command = ["clang-tidy-22", "--quiet", last, "--", *flags, *included, "-idirafter", OPENMP_HEADERS]
    done = subprocess.run(command, cwd=BUILD, capture_output=True, text=True)
    print(done.stdout + (done.stderr if done.returncode else ""), end="", flush=True)
    return done.returncode == 0


if __name__ == "__main__":
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(check, sorted(units(sys.argv[1:]), key=lambda unit: -len(unit[1]))))
    sys.exit(0 if all(results) else 1)
