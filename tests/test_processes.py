import json
import os
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import FERRY, PROGRAMS, fake, line_of, run

SOURCE = PROGRAMS / "scenarios.cpp"
BUILT = "4 9 16 \nbuilds 1 launches 1\n"
CACHED = "4 9 16 \nbuilds 0 launches 1\n"


def test_a_damaged_cache_entry_is_rebuilt(scenarios, device, cache):
    assert run(scenarios, "count", FERRY_DEVICE=device).stdout == BUILT
    (entry,) = cache.iterdir()
    whole = entry.read_bytes()
    middle = len(whole) // 2
    for damaged in (whole[:middle], b"", whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]):
        entry.write_bytes(damaged)
        assert run(scenarios, "count", FERRY_DEVICE=device).stdout == BUILT
        assert run(scenarios, "count", FERRY_DEVICE=device).stdout == CACHED


def test_processes_that_race_for_one_entry(scenarios, device, cache, tmp_path):
    def count(_):
        return run(scenarios, "count", FERRY_DEVICE=device, POCL_CACHE_DIR=tmp_path / "pocl").stdout

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(count, range(6))) == [CACHED] * 5 + [BUILT]
    assert count(6) == CACHED
    assert len(list(cache.iterdir())) == 1


def test_a_cache_that_cannot_be_written_costs_only_a_build(scenarios, device):
    assert run(scenarios, "count", FERRY_DEVICE=device, FERRY_CACHE_DIR="/dev/null/cache").stdout == BUILT


def test_a_full_disk_leaves_no_part_of_an_entry(scenarios, cache):
    assert run(scenarios, "count", FERRY_DEVICE="opencl", **fake("full-disk")).stdout == BUILT
    assert list(cache.iterdir()) == []


def test_the_cache_is_private(scenarios, device, cache):
    run(scenarios, "count", FERRY_DEVICE=device)
    (entry,) = cache.iterdir()
    assert (cache.stat().st_mode & 0o777, entry.stat().st_mode & 0o777) == (0o700, 0o600)
    entry.chmod(0o666)
    assert run(scenarios, "count", FERRY_DEVICE=device).stdout == BUILT
    assert run(scenarios, "count", FERRY_DEVICE=device).stdout == CACHED
    if os.geteuid() == 0:
        os.chown(entry, 1, 1)
        assert run(scenarios, "count", FERRY_DEVICE=device).stdout == BUILT


def test_the_cache_drops_what_was_used_longest_ago(scenarios, cache):
    run(scenarios, "count", FERRY_DEVICE="opencl")
    (used,) = cache.iterdir()
    size = used.stat().st_size
    os.utime(used, (0, 0))
    for age in range(40):
        stale = cache / f"{age:0{len(used.stem)}x}.kernel"
        stale.write_bytes(bytes(size))
        os.utime(stale, (1000 - age, 1000 - age))
    run(scenarios, "count", "locale", FERRY_DEVICE="opencl", FERRY_CACHE_SIZE=8 * size)
    assert sum(each.stat().st_size for each in cache.iterdir()) <= 8 * size
    assert used.exists()
    assert (cache / f"{0:0{len(used.stem)}x}.kernel").exists()


def test_without_a_driver_auto_runs_on_the_host(scenarios, tmp_path):
    nothing = {"OCL_ICD_VENDORS": tmp_path, "CUDA_VISIBLE_DEVICES": ""}
    assert run(scenarios, "count", **nothing).stdout == "4 9 16 \nbuilds 0 launches 0\n"
    assert re.match("device_error: .*pocl-opencl-icd", run(scenarios, "try", FERRY_DEVICE="opencl", **nothing).stdout)


def test_the_locale_does_not_change_the_source(scenarios, device):
    assert run(scenarios, "locale", FERRY_DEVICE=device, DECIMAL_COMMA=1).stdout == "1234.75 2469.25 \nbuilds 1\n"
    assert run(scenarios, "locale", FERRY_DEVICE=device).stdout == "1234.75 2469.25 \nbuilds 0\n"


@pytest.mark.parametrize("zero_copy", [0, 1])
def test_exit_with_a_global_vector_and_queued_work(scenarios, device, zero_copy, tmp_path):
    cold = {"POCL_CACHE_DIR": tmp_path / "pocl"}
    assert run(scenarios, "exit", FERRY_DEVICE=device, FERRY_ZERO_COPY=zero_copy, **cold).stderr == ""


def test_a_handler_may_exit_while_loops_are_queued(scenarios, device):
    assert run(scenarios, "interrupt", FERRY_DEVICE=device, FERRY_ZERO_COPY=0).returncode == 0


def test_protected_pages_leave_the_program_its_mappings(scenarios):
    total, mappings = map(int, run(scenarios, "many", FERRY_DEVICE="opencl", FERRY_ZERO_COPY=0).stdout.split())
    assert total == 6000 * 8
    assert mappings < int(Path("/proc/sys/vm/max_map_count").read_text()) * 7 / 8


def test_exit_with_a_global_vector_in_a_shared_library(device, tmp_path):
    library = tmp_path / "scenarios.so"
    run(FERRY, "c++", "-shared", "-fPIC", SOURCE, "-o", library)
    script = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).run_scenario(b'exit')"
    for chosen in (device, "host"):
        assert run(sys.executable, "-c", script, library, FERRY_DEVICE=chosen).stderr == ""


def test_a_forked_child_keeps_the_host_and_refuses_a_named_device(scenarios, device):
    lines = run(scenarios, "fork", FERRY_DEVICE=device).stdout.splitlines()
    assert re.match(f"device_error: {device}:0 .*fork", lines[1])
    assert lines[2:] == ["13 36", "child 0", "4 9 16 "]


def test_a_forked_child_runs_auto_on_the_host(scenarios):
    assert run(scenarios, "fork", **fake("gpu clock")).stdout == "4 9 16 \n4 9 16 \nno error\n13 36\nchild 0\n4 9 16 \n"


def test_a_child_works_although_another_thread_computed(scenarios):
    assert run(scenarios, "busy fork", FERRY_DEVICE="host").stdout == "0 children failed\n"


def test_a_fork_handler_may_wait_for_a_thread_that_computes(scenarios):
    assert run(scenarios, "locked fork", FERRY_DEVICE="host").stdout == "13 36\n13 36\nchild 6\n"


def test_a_child_of_python_works_although_another_thread_computed():
    script = """
import ferry, os, signal, threading, time
def busy():
    while True: float(ferry.sum(ferry.sin(ferry.ones(100_000))))
threading.Thread(target=busy, daemon=True).start()
for pause in range(8):
    time.sleep(pause / 200)
    if (child := os.fork()) == 0:
        signal.alarm(60)
        os._exit(int(ferry.sum(ferry.ones(3, device="host") * 2)))
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), end="", flush=True)
os._exit(0)
"""
    assert run(sys.executable, "-W", "ignore", "-c", script).stdout == "6" * 8


@pytest.mark.parametrize("lazy", [0, 1])
def test_a_driver_leaves_the_program_its_signal_actions(scenarios, device, lazy):
    done = run(scenarios, "signals", FERRY_DEVICE=device, FERRY_LAZY=lazy)
    assert done.stdout == "the kernel went on\nsame actions\ntrapped\n"


@pytest.mark.parametrize("first", ["count", "kernel trap"])
def test_the_programs_own_division_by_zero_ends_it(scenarios, first):
    assert run(scenarios, first, "own trap", check=False, FERRY_DEVICE="opencl").returncode == -signal.SIGFPE


# Without its handler of SIGFPE, PoCL has LLVM install the others at the first build.
@pytest.mark.parametrize("variables", [{}, {"POCL_SIGFPE_HANDLER": 0}])
def test_python_keeps_its_handlers(variables, tmp_path):
    script = """
import ferry, numpy, os, signal
for number in (signal.SIGUSR1, signal.SIGTERM, signal.SIGFPE): signal.signal(number, lambda n, _: print(n, end=" "))
ferry.Program("kernel void divide(global int* y) { y[0] = 1000 / y[1]; }").divide(1, numpy.zeros(2, numpy.int32))
for number in (signal.SIGUSR1, signal.SIGTERM, signal.SIGFPE) * 2: signal.raise_signal(number)
"""
    done = run(sys.executable, "-c", script, FERRY_DEVICE="opencl", POCL_CACHE_DIR=tmp_path / "pocl", **variables)
    assert done.stdout == "10 15 8 " * 2


def test_an_error_that_no_call_threw_fails_the_exit(scenarios, device):
    done = run(scenarios, "unseen", check=False, FERRY_DEVICE=device, FERRY_ZERO_COPY=0)
    assert (done.returncode, done.stdout) == (1, "main ends\n")
    assert re.fullmatch(r"ferry: the program ended before .*scenarios\.cpp:\d+: .*\n", done.stderr)


def test_only_the_double_loop_is_refused_without_fp64(scenarios):
    lines = run(scenarios, "fp64", FERRY_DEVICE="opencl", **fake("no-fp64")).stdout.splitlines()
    assert lines[0] == lines[-1] == "1.5 2.5 "
    assert re.match(rf"build_error: .*scenarios\.cpp:{line_of(SOURCE, 'needs fp64')}: .*fp64.*0\.7f", lines[1])


def test_auto_leaves_a_gpu_only_what_it_can_run(scenarios):
    done = run(scenarios, "fp64", FERRY_TRACE=1, CUDA_VISIBLE_DEVICES="", **fake("gpu clock no-fp64"))
    assert done.stdout == "1.5 2.5 \nno error\n1.05 1.75 \n"
    assert "ferry: host by auto, the GPU has no fp64" in done.stderr


def test_auto_runs_on_the_host_what_a_gpus_driver_cannot_build(scenarios, tmp_path):
    broken = {"FERRY_CACHE_DIR": tmp_path, "CUDA_VISIBLE_DEVICES": "", **fake("gpu clock bad-build")}
    done = run(scenarios, "auto", FERRY_TRACE=1, **broken)
    assert done.stdout == "200 2 82 \n"
    assert re.search("host by auto, .*the OpenCL compiler failed", done.stderr)


def test_auto_moves_a_vector_only_for_a_streak_of_small_awaited_loops(scenarios):
    done = run(scenarios, "tiny", FERRY_ZERO_COPY=0, CUDA_VISIBLE_DEVICES="", **fake("gpu clock"))
    queued, shared_with_the_gpu, awaited = (line.split() for line in done.stdout.splitlines())
    assert queued == shared_with_the_gpu == ["0", "0", "300"]
    assert int(awaited[1]) >= 400
    assert awaited[2] == "300"


def test_auto_invests_in_a_run_of_cheap_loops_unless_the_host_takes_all_back(scenarios):
    done = run(scenarios, "cheap", FERRY_ZERO_COPY=0, CUDA_VISIBLE_DEVICES="", **fake("gpu clock"))
    glanced_at, read_whole = ([int(word) for word in line.split()] for line in done.stdout.splitlines())
    assert glanced_at == [39, 1, 0]
    assert max(read_whole) <= 6  # It tries the GPU once more, and then waits longer.


def test_auto_places_by_cost_and_says_why(scenarios):
    limited = {"FERRY_ZERO_COPY": 0, "FERRY_MEMORY_LIMIT": "2M", "CUDA_VISIBLE_DEVICES": ""}
    done = run(scenarios, "auto", FERRY_TRACE=1, **limited, **fake("gpu clock"))
    assert done.stdout == "200 2 82 \n"
    choices = re.findall(r"(\S+) by auto(.*)", done.stderr)
    assert [place for place, _ in choices] == ["host", "opencl:0", "opencl:0", "opencl:0", "host", "host"]
    assert re.search(r"the host takes .* ms guessed; opencl:0 takes .* moves 800 bytes", choices[0][1])
    assert "with data to bring" in choices[1][1]
    assert "no room" in choices[4][1]
    assert re.search(r"opencl:0 stream, \d+ chunks", done.stderr)
    assert "by auto" not in run(scenarios, "auto", FERRY_TRACE=1, FERRY_DEVICE="opencl", **fake("gpu clock")).stderr


def check_out_of_memory(output, cause):
    lines = output.splitlines()
    assert re.match(f"out_of_memory: .*'large'.*{cause}", lines[0])
    assert lines[1:] == ["1 2 ", "no error", "7 3 "]


def test_the_memory_limit_leaves_data_as_it_was(scenarios, device):
    done = run(scenarios, "fail", FERRY_DEVICE=device, FERRY_ZERO_COPY=0, FERRY_MEMORY_LIMIT="1M")
    check_out_of_memory(done.stdout, "FERRY_MEMORY_LIMIT is 1048576")


@pytest.mark.parametrize("zero_copy", [0, 1])
def test_freed_memory_counts_as_free(scenarios, device, zero_copy):
    done = run(scenarios, "reuse", FERRY_DEVICE=device, FERRY_ZERO_COPY=zero_copy, FERRY_MEMORY_LIMIT="1M")
    assert re.match("out_of_memory: .* 600000 are in use", done.stdout)


def test_a_failed_allocation_leaves_data_as_it_was(scenarios):
    done = run(scenarios, "fail", FERRY_DEVICE="opencl", FERRY_ZERO_COPY=0, **fake("no-memory"))
    check_out_of_memory(done.stdout, "OpenCL ran out of memory")


def test_a_failed_build_gives_the_log_and_leaves_data_as_it_was(scenarios):
    output = run(scenarios, "fail", FERRY_DEVICE="opencl", **fake("bad-build")).stdout
    assert re.match(r"build_error: .*scenarios\.cpp:\d+", output)
    assert re.search("^log: .*the fake compiler objects", output, re.MULTILINE)
    assert output.endswith("\n1 2 \n")


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("FERRY_DEVICE", "abacus", "device_error: no device matches 'abacus'; choose one of .*host"),
        ("FERRY_MEMORY_LIMIT", "lots", "argument_error: FERRY_MEMORY_LIMIT is 'lots'.*64M"),
        ("FERRY_MEMORY_LIMIT", "-1G", "argument_error: FERRY_MEMORY_LIMIT"),
        ("FERRY_ZERO_COPY", "no", "argument_error: FERRY_ZERO_COPY is 'no'.*0 or 1"),
        ("FERRY_CHECK", "on", "argument_error: FERRY_CHECK is 'on'.*0 or 1"),
        ("FERRY_TIMEOUT", "5s", "argument_error: FERRY_TIMEOUT is '5s'.*seconds"),
        ("FERRY_TIMEOUT", "nan", "argument_error: FERRY_TIMEOUT"),
        ("FERRY_CHUNK_SIZE", "0", "argument_error: FERRY_CHUNK_SIZE is '0'.*64M"),
        ("FERRY_TRACE", "yes", r"argument_error: FERRY_TRACE is 'yes'.*\.json"),
        ("FERRY_TRACE", "/dev/null/t.json", "argument_error: FERRY_TRACE: cannot write"),
    ],
)
def test_a_bad_setting_names_the_cure(scenarios, name, value, expected):
    assert re.match(expected, run(scenarios, "try", **{name: value}).stdout)


def test_trace_lines(scenarios, device):
    done = run(scenarios, "count", FERRY_DEVICE=device, FERRY_ZERO_COPY=0, FERRY_TRACE=1)
    place = rf"[\d.]+ ms, .*scenarios\.cpp:{line_of(SOURCE, 'values[i] *= values.at(i)')}"
    events = [r"build, \d+ bytes", "upload values, 12 bytes", "launch, 3 iterations", "download values, 12 bytes"]
    assert re.fullmatch("".join(f"ferry: {device}:0 {event}, {place}\n" for event in events), done.stderr)


def test_chrome_trace(scenarios, device, tmp_path):
    run(scenarios, "count", FERRY_DEVICE=device, FERRY_ZERO_COPY=0, FERRY_TRACE=tmp_path / "a b.json")
    events = json.loads((tmp_path / "a b.json").read_text())["traceEvents"]
    assert [event["name"] for event in events] == ["build", "upload values", "launch", "download values"]
    assert events[1]["args"]["bytes"] == 12
    assert all(event["ph"] == "X" and event["dur"] > 0 for event in events)


def test_a_pointer_that_is_shifted_onto_another_array_is_never_taken_for_it(scenarios):
    lines = run(scenarios, "shifted", FERRY_DEVICE="opencl", FERRY_ZERO_COPY=0).stdout.splitlines()
    assert ["shift the index" in line for line in lines] == [True, True]
    assert run(scenarios, "shifted", FERRY_DEVICE="host").stdout == "7\n7\n"


@pytest.mark.parametrize("name", ["shifted", "unshifted"])
def test_only_a_real_shift_costs_checks(scenarios, name):
    trace = run(scenarios, name, FERRY_DEVICE="opencl", FERRY_TRACE=1).stderr
    assert ("has shifted a pointer" in trace) == (name == "shifted")
