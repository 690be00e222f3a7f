"""Runs generated programs natively and through Ferry, and counts the verdicts.

Devices get copies, with what Ferry says is not read poisoned, and only what it says is written comes back. So a wrong
role or footprint shows as a wrong result. Bodies run a second time in chunks, each with its own footprint.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bodies
import from_csmith

HERE = Path(__file__).resolve().parent
FERRY = Path(os.environ.get("FERRY_BUILD_DIR", HERE.parent.parent / "build")) / "bin" / "ferry"
GENERATORS = {"bodies": bodies.generate, "csmith": from_csmith.generate}
# Ferry may refuse a program for these reasons, and for no other.
REFUSALS = ["wider than 128 bits"]
FLAGS = [
    "-w",
    "-Wno-narrowing",
    "-ffp-contract=off",
    "-fno-strict-aliasing",
    "-ferror-limit=0",
    "-I/usr/include/csmith",
]


def build(folder, names):
    """Returns the verdicts of the cases that do not compile, and takes those out of `names`."""
    verdicts = {}
    while names:
        includes = "".join(f'namespace {name} {{\n#include "{name}.inc"\n}}\n' for name in names)
        listed = ", ".join(f'{{"{name}", {name}::run}}' for name in names)
        (folder / "main.cpp").write_text(
            f'#include "harness.hpp"\n#include <csmith.h>\n{includes}'
            f"int main(int, char** given) {{ return run_cases({{{listed}}}, given[1]); }}\n"
        )
        done = subprocess.run(
            [FERRY, "c++", *FLAGS, f"-I{HERE}", "main.cpp", "-o", "cases"], cwd=folder, capture_output=True, text=True
        )
        if done.returncode == 0:
            break
        errors = dict(re.findall(r"(?m)^(?:\./)?(\w+)\.inc:[\d:]+ error: (.*)", done.stderr)[::-1])
        if not errors and "harness.hpp:" in done.stderr:
            raise RuntimeError(done.stderr)
        if not errors and len(names) == 1:
            errors = {names[0]: None}
        if not errors:  # find out whose fault it is
            alone = [build(folder, [name]) for name in names]
            errors = {name: None for found in alone for name in found}
            if not errors:
                raise RuntimeError(done.stderr)
        for name, message in errors.items():
            names.remove(name)
            if message is None:
                verdicts[name] = "FAILED: to compile, with no line of its own"
            elif message.startswith("ferry: "):
                named = [reason for reason in REFUSALS if reason in message]
                verdicts[name] = f"refused: {named[0]}" if named else f"FAILED: {message}"
            else:
                verdicts[name] = "skipped: it is not valid C++"
    return verdicts


def execute(folder, names, **variables):
    environment = {"FERRY_DEVICE": "opencl", "FERRY_ZERO_COPY": "0"} | os.environ | variables
    environment |= {"FERRY_CACHE_DIR": str(folder / "cache"), "POCL_CACHE_DIR": str(folder / "pocl")}
    environment["POCL_WORK_GROUP_SPECIALIZATION"] = "0"  # or PoCL compiles each kernel twice
    verdicts = {}
    while len(verdicts) < len(names):
        command = ["timeout", "300", folder / "cases", str(len(verdicts))]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        verdicts |= dict(line.split("\t") for line in done.stdout.splitlines())
        if done.returncode != 0 and len(verdicts) < len(names):
            verdicts[names[len(verdicts)]] = f"FAILED: status {done.returncode} {done.stderr[:200]!r}"
    return verdicts


def run_batch(kind, seeds, keep):
    with tempfile.TemporaryDirectory() as temporary:
        folder = keep / f"{kind}{seeds[0]}" if keep else Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        names = [f"{kind}{seed}" for seed in seeds]
        for name, seed in zip(names, seeds, strict=True):
            (folder / f"{name}.inc").write_text(GENERATORS[kind](seed))
        verdicts = build(folder, names) | execute(folder, names)
        if kind == "bodies":
            in_chunks = execute(folder, names, FERRY_CHUNK_SIZE="512")
            verdicts |= {
                name: f"{verdict} in chunks"
                for name, verdict in in_chunks.items()
                if verdicts[name] == "same" != verdict
            }
    for name, verdict in verdicts.items():
        if verdict[0].isupper():
            print(name, verdict, flush=True)
    return verdicts.values()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=GENERATORS)
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=1, help="seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--keep", type=lambda path: Path(path).resolve(), help="a folder for the sources and programs")
    given = parser.parse_args()
    seeds = range(given.first, given.first + given.count)
    batches = [seeds[start : start + 50] for start in range(0, len(seeds), 50)]
    with ThreadPoolExecutor(given.jobs) as pool:
        counts = Counter(
            each for batch in pool.map(lambda some: run_batch(given.kind, some, given.keep), batches) for each in batch
        )
    for verdict, count in counts.most_common():
        print(f"{count:6} {verdict}")
    return any(verdict[0].isupper() for verdict in counts)


if __name__ == "__main__":
    sys.exit(main())
