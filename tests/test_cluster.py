import json
import re
import sys

import numpy as np
import pytest
from conftest import BUILD, FERRY, ROOT, fake, run

SUITE = BUILD / "bin" / "cluster_suite"


def on_ranks(count, *command, **variables):
    local_only = ["--mca", "btl", "self,vader", "--mca", "pml", "ob1", "--mca", "oob_tcp_if_include", "lo"]
    options = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--timeout", "250", *local_only]
    return run("mpirun", *options, "-n", str(count), *command, **variables)


@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
def test_the_suite_on_the_host(ranks):
    large = [] if ranks == 2 else ["--gtest_filter=-*.Large*"]
    assert on_ranks(ranks, SUITE, "--gtest_brief=1", *large, FERRY_DEVICE="host").stdout.count("PASSED") == ranks


def test_the_suite_on_a_device(device):
    for ranks, zero_copy in [(2, 0), (1, 0), (3, 0), (5, 0), (3, 1)]:
        done = on_ranks(ranks, SUITE, "--gtest_filter=-*.Large*", FERRY_DEVICE=device, FERRY_ZERO_COPY=zero_copy)
        assert done.stdout.count("PASSED") == ranks


def test_the_example_builds_with_no_flags_and_agrees_with_numpy(tmp_path):
    run(FERRY, "c++", "-O1", ROOT / "examples" / "cluster_heat.cpp", "-o", tmp_path / "heat")
    rows, columns = np.ogrid[:65, :65]
    u = np.where((abs(rows - 32) < 8) & (abs(columns - 21) < 8), 400, 20).astype(np.float32)
    for _ in range(40):
        u[1:-1, 1:-1] = 0.2 * (u[1:-1, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1])
    assert on_ranks(3, tmp_path / "heat", "65", "40", FERRY_DEVICE="host").stdout.startswith(f"{(u > 30).sum()} cells")


def test_a_rank_holds_only_its_share_and_halos():
    heat = [BUILD / "bin" / "cluster_heat", "1000", "2"]
    limited = {"FERRY_DEVICE": "opencl", "FERRY_ZERO_COPY": 0, "FERRY_MEMORY_LIMIT": 2 * 252 * 4000 + 20_000}
    assert "cells" in on_ranks(4, *heat, **limited).stdout
    done = on_ranks(3, *heat, check=False, **limited)
    assert len(re.findall(r"no room .*\(on rank 0\)", done.stderr)) == 3


def test_ranks_of_a_node_take_different_gpus():
    two = {"POCL_DEVICES": "pthread basic", "CUDA_VISIBLE_DEVICES": "", "FERRY_TRACE": 1, **fake("gpu")}
    done = on_ranks(2, BUILD / "bin" / "cluster_heat", "8", "1", **two)
    assert set(re.findall(r"ferry: (\S+) launch", done.stderr)) == {"opencl:0", "opencl:1"}


def test_each_rank_has_its_own_trace(tmp_path):
    on_ranks(2, BUILD / "bin" / "cluster_heat", "8", "1", FERRY_DEVICE="opencl", FERRY_TRACE=tmp_path / "heat.json")
    events = [json.loads((tmp_path / name).read_text())["traceEvents"] for name in ("heat.json", "heat.1.json")]
    assert len({event["pid"] for each in events for event in each}) == 2


def test_a_program_without_mpi_links_none(scenarios):
    assert "libmpi" not in run("ldd", scenarios).stdout


def test_the_variable_names_a_group(scenarios, device):
    done = run(scenarios, "count", "vector", FERRY_DEVICE=f"{device}, host", FERRY_TRACE=1)
    assert re.fullmatch(r"4 9 16 \n.*\n13 36\n", done.stdout)
    assert {f"{device}:0 launch, 2", "host run, 1"} <= set(re.findall(r"ferry: (\S+ \w+, \d+) iterations", done.stderr))
    assert "no device matches 'abacus'" in run(scenarios, "try", FERRY_DEVICE="host,abacus").stdout


def test_a_member_without_room_stops_all_before_they_write(scenarios):
    done = run(scenarios, "fail", FERRY_DEVICE="host,opencl", FERRY_ZERO_COPY=0, **fake("no-memory"))
    assert re.match("out_of_memory: .*\n1 2 \n", done.stdout)


def test_python_loops_use_a_group(device, tmp_path):
    script = tmp_path / "sums.py"
    script.write_text("import ferry\nprint(ferry.parallel_reduce(0, 1001, 7, lambda a, b: a + b, lambda i: i))")
    assert run(sys.executable, script, FERRY_DEVICE=f"host,{device}").stdout == "500507\n"
