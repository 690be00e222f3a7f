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

BUILD = Path(__file__).resolve().parent.parent / "build"
OPENMP_HEADERS = "/usr/lib/llvm-19/lib/clang/19/include"

Unit = tuple[tuple[str, ...], list[str]]


def units(targets: list[str]) -> list[Unit]:
    """The flags and the files of each."""
    listed = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard", "*.cpp"], text=True)
    left = {str(Path(name).resolve()) for name in listed.split("\0") if name}
    found: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        # Only the compiler that wrote a precompiled header can read it. Its source is included too.
        words = shlex.split(re.sub(r'-Xclang -include-pch -Xclang (".*?"|\S+)', "", entry["command"]))
        flags, output = tuple(words[1 : words.index("-o")]), words[words.index("-o") + 1]
        target = re.split(r"CMakeFiles/|\.dir/", output)[1]
        if entry["file"] in left:
            left.remove(entry["file"])
            found.setdefault((target, flags), []).append(entry["file"])
    chosen = [(flags, files) for (target, flags), files in found.items() if not targets or target in targets]
    # The tests compile these themselves. One needs cuda.h, and is built wherever that is installed.
    loose = [name for name in sorted(left) if not targets and not name.endswith("cuda_api_test.cpp")]
    return chosen + [(("-std=c++20", f"-I{BUILD / 'include'}"), [name]) for name in loose]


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
