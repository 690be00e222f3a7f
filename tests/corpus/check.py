"""The body of scripts/check-corpus. Fails if Ferry refuses a file that Clang accepts, or misses an access."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from simulate import position_of

BUILD = Path(__file__).parents[2] / "build"
CLANG_VERSION = (BUILD.parent / "cmake" / "clang-version").read_text().strip()
CORPUS = BUILD / "corpus"
SIMULATING = {"OCLGRIND_PLUGINS": str(BUILD / "lib" / "libaccess_log.so"), "LD_LIBRARY_PATH": "/usr/lib/oclgrind"}
WORDS = {"read": "input", "write": "output"}


def run(*command, **variables):
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", env=os.environ | variables)


def standard_of(file):
    for standard in ("-cl-std=CL1.2", "-cl-std=CL2.0"):
        if run(f"clang-{CLANG_VERSION}", "--target=spir64", "-fsyntax-only", standard, file).returncode == 0:
            return standard
    return None


def check(file, cache):
    tally = Counter(files=1)
    standard = standard_of(file)
    if standard is None:
        return tally
    tally["files that Clang accepts"] = 1
    answer = run(BUILD / "bin" / "ferry", "analyze", "--json", file, FERRY_CACHE_DIR=cache)
    if answer.returncode != 0:
        print(f"{file}: no answer\n{answer.stderr[:500]}")
        return tally + Counter(faults=1)
    kernels = {kernel["name"]: kernel["parameters"] for kernel in json.loads(answer.stdout)["kernels"]}
    tally["kernels"] = len(kernels)

    log = run(sys.executable, Path(__file__).with_name("simulate.py"), file, standard, *kernels, **SIMULATING).stdout
    for part in log.split("\nKERNEL ")[1:]:
        name = part.split()[0]
        if "\nRAN" not in part:
            continue
        tally["kernels that ran"] += 1
        parameters = kernels[name]
        tally["accesses that Ferry reports in those"] += sum(
            word in each["role"]
            for each in parameters
            for word in WORDS.values()
            if each["space"] or "image" in each["type"]
        )
        for action, size in re.findall(r"^ACCESS (\w+) (\d+)$", part, re.MULTILINE):
            if not 0 < position_of(int(size)) <= len(parameters):
                continue
            parameter = parameters[position_of(int(size)) - 1]
            tally["accesses that Oclgrind sees"] += 1
            if WORDS[action] not in parameter["role"]:
                print(f"{file}: {name} does {action} {parameter['name']}, which is called {parameter['role']}")
                tally["faults"] += 1
    return tally


def main():
    files = [Path(name) for name in sys.argv[1:]] or sorted((CORPUS / "files").rglob("*.cl"))
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(os.cpu_count()) as pool:
        tally = sum(pool.map(lambda file: check(file, cache), files), Counter())
    for name, count in {**tally, "faults": tally["faults"]}.items():
        print(f"{count:6} {name}")
    return 1 if tally["faults"] or not tally["accesses that Oclgrind sees"] else 0


if __name__ == "__main__":
    sys.exit(main())
