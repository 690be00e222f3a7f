"""A program's first call on a GPU has its other kernels built on spare cores."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest
from conftest import FERRY, PROGRAMS, fake, line_of, run

SOURCE = PROGRAMS / "prebuild.cpp"
ON_GPU = {"FERRY_DEVICE": "opencl", "FERRY_TRACE": 1, **fake("gpu own-cores no-fp64")}

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="no spare core")


@pytest.fixture(scope="session")
def program(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The executable, with the same code as a library beside it."""
    folder = tmp_path_factory.mktemp("prebuild")
    run(FERRY, "c++", "-fPIC", "-c", SOURCE, "-o", "app.o", cwd=folder)
    run(FERRY, "c++", "app.o", "-o", "app", cwd=folder)
    run(FERRY, "c++", "-shared", "app.o", "-o", "app.so", cwd=folder)
    return folder / "app"


def builds_in(trace: str) -> Counter[str]:
    return Counter(re.findall(r" (build|build ahead|load from cache|load ahead), ", trace))


def test_later_calls_find_their_kernels_ready_and_get_their_own_errors(program: Path) -> None:
    steps = [program, "first", "wait", "count", "others", "count"]
    refusal = rf".*prebuild\.cpp:{line_of(SOURCE, '0.7')}: the body computes in double.*"
    cold = run(*steps, **ON_GPU)
    assert re.fullmatch(f"builds 1\n45\n{refusal}\nbuilds 3\n", cold.stdout)
    assert builds_in(cold.stderr) == {"build": 1, "build ahead": 2}
    warm = run(*steps, **ON_GPU)
    assert re.fullmatch(f"builds 0\n45\n{refusal}\nbuilds 0\n", warm.stdout)
    assert builds_in(warm.stderr) == {"load from cache": 1, "load ahead": 2}


def test_a_call_and_the_spare_cores_do_not_both_build_a_kernel(program: Path) -> None:
    done = run(program, "first", "others", **ON_GPU)
    assert done.stdout.startswith("45\n")
    assert builds_in(done.stderr).total() == 3


def test_opencl_builds_ahead_on_one_thread(program: Path) -> None:
    done = run(program, "first", "threads", "wait", **ON_GPU | fake("gpu own-cores eight-cores"), POCL_KERNEL_CACHE=0)
    assert int(done.stdout) <= 1
    assert builds_in(done.stderr)["build ahead"] == 3


def test_a_program_may_fork_unload_and_end_meanwhile(program: Path) -> None:
    assert run(program, "first", "fork", **ON_GPU).stdout == "child 7\n"
    assert run(program, program.with_suffix(".so"), "wait", **ON_GPU).stdout == "unloaded\n"


def test_nothing_is_built_ahead_without_a_spare_core(program: Path) -> None:
    on_cpu = run(program, "first", "wait", FERRY_DEVICE="opencl", FERRY_TRACE=1)
    on_one_core = run("taskset", "-c", str(min(os.sched_getaffinity(0))), program, "first", "wait", **ON_GPU)
    assert builds_in(on_cpu.stderr) == builds_in(on_one_core.stderr) == {"build": 1}
