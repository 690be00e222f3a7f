"""Runs generated programs natively and through Ferry, and counts the verdicts.

Devices get copies, with what Ferry says is not read poisoned, and only what it says is written comes back. So a wrong
role or footprint shows as a wrong result. Bodies run a second time in chunks, each with its own footprint.
Nests run under each schedule that applies to them, and some of them in chunks too. Linked programs have two
files, and data that holds pointers. OpenMP programs are compared with their own builds by Clang alone.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import bodies
import from_csmith
import linked
import nests
import openmp

HERE = Path(__file__).resolve().parent
CLANG_VERSION = (HERE.parents[1] / "cmake" / "clang-version").read_text().strip()
FERRY = Path(os.environ.get("FERRY_BUILD_DIR", HERE.parent.parent / "build")) / "bin" / "ferry"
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
# The race detector clears every buffer after each launch, and a small device leaves few idle in the pool.
OCLGRIND = ["oclgrind", "--check-api", "--data-races", "--global-mem-size", "2097152", "--num-threads", "1"]
OCLGRIND_REPORT = re.compile(r"Invalid |[Dd]ata race|divergence|OCLGRIND|Oclgrind - ")
# With more room, uploads would use several threads, which Oclgrind does not survive. The status is SIGVTALRM's.
TOO_MUCH = re.compile(r"has no room|bytes of parameters|status -26")
MOST_SCHEDULES = 12


@dataclass
class Kind:
    generate: Callable
    headers: tuple = ("harness.hpp", "csmith.h")
    flags: tuple = ()
    device: str = "opencl"
    seconds: int = 300  # for a batch
    share_in_chunks: float = 0
    chunk_size: str = "512"
    schedules: bool = False
    has_second_file: bool = False
    has_plain_build: bool = False


# A nest that allows it is fused on a host that can fuse, and then every schedule must fuse alike.
FUSING = ("-mfma",) if " fma " in Path("/proc/cpuinfo").read_text() else ()
KINDS = {
    "bodies": Kind(bodies.generate, share_in_chunks=1),
    "csmith": Kind(from_csmith.generate),
    "linked": Kind(
        linked.generate,
        headers=("linked_harness.hpp",),
        flags=("-s",),
        seconds=3600,
        share_in_chunks=0.1,
        has_second_file=True,
        device="oclgrind",  # PoCL takes several times as long
    ),
    "nests": Kind(
        nests.generate,
        headers=("nest_harness.hpp",),
        flags=("-s", *FUSING),
        device="oclgrind",  # PoCL takes a second to build each schedule
        seconds=3600,
        share_in_chunks=0.04,
        chunk_size="4K",
        schedules=True,
    ),
    "openmp": Kind(
        openmp.generate,
        headers=("openmp_harness.hpp",),
        flags=("-fopenmp", "--offload"),
        device="oclgrind",
        has_plain_build=True,
    ),
}


def build_plainly(folder, cases, listed):
    (folder / "plain.cpp").write_text(f"{cases}std::vector<generated_case> plain_cases() {{ return {{{listed}}}; }}\n")
    command = [f"clang++-{CLANG_VERSION}", "-std=c++20", "-fopenmp", *FLAGS, f"-I{HERE}", "-c", "plain.cpp"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def build(kind, folder, names):
    """Returns the verdicts of the cases that do not compile, and takes those out of `names`."""
    verdicts = {}
    while names:
        includes = "".join(f'namespace {name} {{\n#include "{name}.inc"\n}}\n' for name in names)
        listed = ", ".join(f'{{"{name}", {name}::run}}' for name in names)
        headers = "".join(f'#include "{header}"\n' for header in kind.headers)
        main = f"int main(int, char** given) {{ return run_cases({{{listed}}}, given); }}\n"
        sources = {"main.cpp": f"#define IS_FIRST_FILE\n{headers}{includes}{main}"}
        if kind.has_second_file:
            sources["second.cpp"] = f"#define IS_SECOND_FILE\n{headers}{includes}"
        for name, text in sources.items():
            (folder / name).write_text(text)
        command = [FERRY, "c++", *FLAGS, *kind.flags, f"-I{HERE}", *sources, "-o", "cases"]
        done = build_plainly(folder, f"{headers}namespace {{\n{includes}}}\n", listed) if kind.has_plain_build else None
        if done is None or done.returncode == 0:
            done = subprocess.run(
                command + ["plain.o"] * kind.has_plain_build, cwd=folder, capture_output=True, text=True
            )
        # An offered loop hides a fault of the compiler's behind a remark.
        if done.returncode == 0 and "internal error" in done.stderr:
            raise RuntimeError(done.stderr)
        if done.returncode == 0:
            break
        errors = dict(re.findall(r"(?m)^(?:\./)?(\w+)\.inc:[\d:]+ error: (.*)", done.stderr)[::-1])
        if not errors and "harness.hpp:" in done.stderr:
            raise RuntimeError(done.stderr)
        if not errors and len(names) == 1:
            errors = {names[0]: None}
        if not errors:  # find out whose fault it is
            alone = [build(kind, folder, [name]) for name in names]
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


def run_from(first, folder, names, given, variables):
    """Yields each case's name, verdict and number of kernels built, until the program ends or Oclgrind objects."""
    kind = KINDS[given.kind]
    variables = {"FERRY_DEVICE": given.device} | variables
    command = ["timeout", str(kind.seconds), *OCLGRIND * (variables["FERRY_DEVICE"] == "oclgrind"), folder / "cases"]
    # Only an empty cache lets the program count its schedules.
    with tempfile.TemporaryDirectory() as cache:
        environment = {"FERRY_ZERO_COPY": "0"} | ({"FERRY_SCHEDULE": "each"} if kind.schedules else {}) | os.environ
        environment |= {"FERRY_CACHE_DIR": cache, "POCL_CACHE_DIR": f"{cache}/pocl"}
        environment["POCL_WORK_GROUP_SPECIALIZATION"] = "0"  # or PoCL compiles each kernel twice
        environment["KMP_BLOCKTIME"] = "0"  # or more threads than cores spin at each barrier
        with subprocess.Popen(
            [*command, str(first), str(given.calls)],
            env=environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as program:
            said = ""
            for line in program.stdout:
                name, *fields = line.rstrip("\n").split("\t")
                if name not in names:
                    said += line
                    continue
                builds = int(fields[1]) if kind.schedules else 0
                if report := OCLGRIND_REPORT.search(said):
                    program.terminate()  # Oclgrind falls silent after many reports, so the next case needs a new one.
                    start = said.rfind("\n", 0, report.start()) + 1
                    yield name, f"REPORTED, and {fields[0]}: {' '.join(said[start : start + 600].split())}", builds
                    return
                yield name, fields[0], builds
                if fields[0].startswith("FAILED"):
                    return  # The program stops here, and how it ends says nothing of the next case.
                first, said = first + 1, ""
            if program.wait() != 0 and first < len(names):
                yield names[first], f"FAILED: status {program.returncode} {said[-300:]!r}", 0


def execute(folder, names, given, first=0, **variables):
    """Returns the verdicts of the cases from `first` on, and how many kernels each built."""
    verdicts, builds = {}, {}
    while first + len(verdicts) < len(names):
        for name, verdict, count in run_from(first + len(verdicts), folder, names, given, variables):
            verdicts[name], builds[name] = verdict, count
    return verdicts, builds


def verdict_on_opencl(folder, names, given, name):
    """For a case that is too much for Oclgrind."""
    first = names.index(name)
    with closing(run_from(first, folder, names, given, {"FERRY_DEVICE": "opencl"})) as verdicts:
        return next(verdicts)[1]


def prepare(folder, seeds, given):
    """Returns the names of the cases in the folder's program, and the verdicts of those that are left out."""
    record = folder / "cases.json"
    if given.only == "run":
        return json.loads(record.read_text())
    kind = KINDS[given.kind]
    folder.mkdir(parents=True, exist_ok=True)
    names = [f"{given.kind}{seed}" for seed in seeds]
    for name, seed in zip(names, seeds, strict=True):
        (folder / f"{name}.inc").write_text(kind.generate(seed))
    verdicts = build(kind, folder, names)
    record.write_text(json.dumps([names, verdicts]))
    return names, verdicts


def run_batch(seeds, given):
    kind = KINDS[given.kind]
    with tempfile.TemporaryDirectory() as temporary:
        folder = given.keep / f"{given.kind}{seeds[0]}" if given.keep else Path(temporary)
        names, verdicts = prepare(folder, seeds, given)
        if given.only == "build":
            ran, builds = dict.fromkeys(names, "built"), {}
        else:
            ran, builds = execute(folder, names, given)
            too_large = [name for name in ran if given.device == "oclgrind" and TOO_MUCH.search(ran[name])]
            ran |= {name: verdict_on_opencl(folder, names, given, name) for name in too_large}
            first = len(names) - round(len(names) * given.chunks)
            # Chunks are launched from several threads, which Oclgrind does not survive.
            device = "opencl" if given.device == "oclgrind" else given.device
            in_chunks, _ = execute(folder, names, given, first, FERRY_CHUNK_SIZE=kind.chunk_size, FERRY_DEVICE=device)
            ran |= {name: f"{each} in chunks" for name, each in in_chunks.items() if ran[name] == "same" != each}
        verdicts |= ran
    for name, verdict in verdicts.items():
        if verdict[0].isupper():
            print(name, verdict, flush=True)
    return list(verdicts.values()), list(builds.values())


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=1, help="seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--batch", type=int, default=50, help="cases in one program")
    parser.add_argument("--calls", type=int, default=MOST_SCHEDULES, help="of each nest")
    parser.add_argument("--chunks", type=float, help="the share of cases that also run in chunks")
    parser.add_argument(
        "--device",
        default=os.environ.get("FERRY_DEVICE"),
        help="as in FERRY_DEVICE, or `oclgrind` for its race detector; each kind has its own default",
    )
    parser.add_argument("--keep", type=lambda path: Path(path).resolve(), help="a folder for the sources and programs")
    parser.add_argument(
        "--only", choices=["build", "run"], help="build into --keep, or run what is there, which needs no compiler"
    )
    given = parser.parse_args()
    if given.only and not given.keep:
        parser.error("--only needs --keep")
    given.device = given.device or KINDS[given.kind].device
    if given.chunks is None:
        given.chunks = KINDS[given.kind].share_in_chunks
    return given


def main():
    given = parse_arguments()
    seeds = range(given.first, given.first + given.count)
    batches = [seeds[start : start + given.batch] for start in range(0, len(seeds), given.batch)]
    with ThreadPoolExecutor(given.jobs) as pool:
        results = list(pool.map(lambda some: run_batch(some, given), batches))
    counts = Counter(verdict for verdicts, _ in results for verdict in verdicts)
    for verdict, count in counts.most_common():
        print(f"{count:6} {verdict}")
    if KINDS[given.kind].schedules and given.only != "build":
        builds = [count for _, some in results for count in some]
        print(f"{sum(builds):6} schedules in all; {sum(count > 1 for count in builds)} nests had more than one")
    return any(verdict[0].isupper() for verdict in counts)


if __name__ == "__main__":
    sys.exit(main())
