"""Programs that know nothing of Ferry, built with --offload."""

import os
import re
import shutil

import pytest
from conftest import BUILD, CLANG, CLANGXX, FERRY, PROGRAMS, ROOT, fake, line_of, run

SOURCES = PROGRAMS / "offload"
HEAT = ROOT / "examples" / "openmp" / "heat.c"
THREADS = {"OMP_NUM_THREADS": 3, "KMP_BLOCKTIME": 0}
COPYING = {"FERRY_DEVICE": "opencl", "FERRY_ZERO_COPY": 0}
OCLGRIND = ["oclgrind", "--data-races", "--num-threads", "1", "--global-mem-size", "2097152"]


def build(folder, *arguments):
    """The program, and what the compiler said."""
    driver = "cc" if any(str(each).endswith(".c") for each in arguments) else "c++"
    done = run(FERRY, driver, "--offload", "-Wall", "-Werror", *arguments, "-o", folder / "app", "-lm")
    assert "internal error" not in done.stderr
    return folder / "app", done.stderr


def lines_marked(source, mark):
    return {number for number, line in enumerate(source.read_text().splitlines(), 1) if re.search(mark, line)}


def lines_traced(trace, source, event):
    return {int(line) for line in re.findall(rf"(?m)^ferry: {event}, .*{source.name}:(\d+)$", trace)}


def check_places(program, source, device="oclgrind", skipped=()):
    """Oclgrind starts a kernel in a fraction of PoCL's time, and sees races."""
    under = OCLGRIND if device == "oclgrind" else []
    done = run(*under, program, FERRY_DEVICE=device, FERRY_ZERO_COPY=0, FERRY_TRACE=1, **THREADS)
    assert not re.search("Invalid |[Dd]ata race", done.stderr)
    assert lines_traced(done.stderr, source, r"(?!host)\S+ launch") == lines_marked(source, "// on device") - {*skipped}
    left = lines_traced(done.stderr, source, "host as written")
    assert lines_marked(source, "on host$") <= left
    assert not left & lines_marked(source, "on device$")


@pytest.fixture(scope="module")
def heat(tmp_path_factory):
    return build(tmp_path_factory.mktemp("heat"), "-fopenmp", "-O2", HEAT)[0]


@pytest.fixture(scope="module")
def plain_result(tmp_path_factory):
    program = tmp_path_factory.mktemp("plain") / "heat"
    run(CLANG, "-O2", HEAT, "-o", program, "-lm")
    return run(program, "200").stdout


@pytest.mark.parametrize("flags", [["-O2", "-g"], ["-O0"]], ids=" ".join)
def test_openmp_loops(tmp_path, flags):
    source = SOURCES / "loops.cpp"
    program, remarks = build(
        tmp_path, "-fopenmp", "-Wno-openmp-mapping", "-Wno-pass-failed", *flags, source, SOURCES / "helpers.cpp"
    )
    check_places(program, source)
    run(program, FERRY_DEVICE="host", **THREADS)
    run(program, **THREADS)
    stays = r":\d+: remark: ferry: the loop stays on the host: "
    assert re.search(rf"loops.cpp:{line_of(source, 'parallel for ordered')}{stays}this `ordered` clause", remarks)
    assert re.search(
        rf"helpers.cpp:{line_of(SOURCES / 'helpers.cpp', 'getenv')}{stays}'getenv' has no visible", remarks
    )
    assert re.findall(r"(\d+):\d+: remark: ferry: the loop is not offered: with `simd` alone", remarks) == [
        str(line_of(source, "a[i] += i;") - 1)
    ]
    assert "ferry::" not in remarks


@pytest.mark.parametrize(
    "flags", [["-O1"], ["-O2", "-flto"], ["-save-temps=obj"], ["-fopenmp-version=45"]], ids=" ".join
)
def test_openmp_in_c(tmp_path, flags):
    check_places(build(tmp_path, "-fopenmp", *flags, SOURCES / "arrays.c")[0], SOURCES / "arrays.c")


def test_openmp_on_each_back_end(tmp_path, device):
    check_places(build(tmp_path, "-fopenmp", SOURCES / "arrays.c")[0], SOURCES / "arrays.c", device)


def test_parallel_algorithms(tmp_path):
    source = SOURCES / "policies.cpp"
    program, remarks = build(tmp_path, "-Wno-deprecated-declarations", source)
    check_places(program, source)
    run(program)
    assert re.search(rf"policies.cpp:{line_of(source, 'ALL(names), names[0]')}:3: remark: ", remarks)
    assert not re.search("(?m)^remark", remarks)


def test_parallel_algorithms_in_cpp17(tmp_path):
    source = SOURCES / "policies.cpp"
    program, _ = build(tmp_path, "-std=c++17", "-Wno-deprecated-declarations", "-Wno-unused", source)
    text = source.read_text()
    parts = [[text.count("\n", 0, end) + 1 for end in each.span()] for each in re.finditer("(?s)#if .*?#endif", text)]
    check_places(program, source, skipped=[line for part in parts for line in range(*part)])


def test_a_programs_macros_may_have_names_that_ferry_uses(tmp_path):
    (tmp_path / "app.cpp").write_text("#define Out 2\n#include <execution>\nstatic_assert(Out + B == 3);\n")
    run(FERRY, "c++", "--offload", "-DB", "-fsyntax-only", tmp_path / "app.cpp")


def test_without_the_flag_no_loop_is_offered(tmp_path):
    run(FERRY, "cc", "-fopenmp", HEAT, "-o", tmp_path / "app", "-lm")
    assert run(tmp_path / "app", "40", FERRY_TRACE=1, **COPYING).stderr == ""


def test_a_bodys_limits_can_be_set(tmp_path):
    (tmp_path / "app.c").write_text(
        "#include <stdlib.h>\nint a[9];\nint main() {\n#pragma omp parallel for\n"
        "for (int i = 0; i < 9; ++i) { int* own = calloc(i + 1, 4); own[a[i]] = 1; a[i] = *own; free(own); }\n}"
    )
    for size in (4096, 8192):
        build(tmp_path, "-fopenmp", f"-DFERRY_SCRATCH_BYTES={size}", tmp_path / "app.c")
        assert f" {size} bytes".encode() in (tmp_path / "app").read_bytes()


def test_auto_opens_a_gpu_only_when_it_may_pay(heat):
    small = run(heat, "20", FERRY_TRACE=1, LD_DEBUG="files", OMP_NUM_THREADS=1, **fake("gpu")).stderr
    assert "too short to pay for opening a GPU" in small
    assert "libpocl" not in small
    assert re.search(r"opencl:0 launch", run(heat, "1200", FERRY_TRACE=1, **fake("gpu")).stderr)


@pytest.mark.skipif(any(map(os.path.exists, ["/dev/nvidiactl", "/dev/dri", "/dev/dxg"])), reason="there is a GPU")
def test_auto_loads_no_driver_for_a_short_program_without_a_gpu(heat):
    said = run(heat, "400", FERRY_TRACE=1, LD_DEBUG="files", OMP_NUM_THREADS=1).stderr
    assert "the system shows no GPU" in said
    assert "libpocl" not in said


def test_large_arrays_open_a_gpu_ahead_and_temporaries_stay_there(tmp_path):
    program, _ = build(tmp_path, "-fopenmp", "-O2", "-rdynamic", SOURCES / "temporaries.c")
    assert "opencl:0 opened ahead" in run(program, "100", "0", FERRY_TRACE=1, **fake("gpu")).stderr
    assert "libpocl" not in run(program, "20", "0", LD_DEBUG="files", **fake("gpu")).stderr
    assert "libpocl" not in run(program, "100", "0", LD_DEBUG="files", FERRY_DEVICE="host").stderr

    done = run(program, "1", "3", FERRY_TRACE=1, **COPYING, **THREADS)
    assert done.stdout == run(program, "1", "3", FERRY_DEVICE="host").stdout
    last_step = done.stderr.partition("step 2")[2]
    assert " launch" in last_step
    assert " upload" not in last_step


def test_a_child_does_not_wait_for_the_thread_that_opens_its_parents_gpu(tmp_path):
    program, _ = build(tmp_path, "-fopenmp", "-rdynamic", SOURCES / "early_fork.c")
    for device in ("auto", "host"):
        assert run(program, FERRY_DEVICE=device, **fake("gpu")).stdout == "999\n"


def test_fast_math_alone_allows_approximations(tmp_path):
    (tmp_path / "app.c").write_text(
        "#include <math.h>\nfloat a[9] = {4}; double b[9] = {9};\nint main() {\n#pragma omp parallel for\n"
        "for (int i = 0; i < 9; ++i) { a[i] = sqrtf(a[i]) / (i + 4); b[i] = sqrt(b[i]) / (i + 3); }\n"
        "return fabsf(a[0] - 0.5F) > 1e-6F || b[0] != 1; }"
    )
    for flag, count in (("-ffp-contract=fast", 0), ("-ffast-math", 2)):
        program, _ = build(tmp_path, "-fopenmp", "-O2", flag, tmp_path / "app.c")
        assert len(set(re.findall(rb"ferry_approximate_\w+", program.read_bytes()))) == count
    run(program, **COPYING)


def test_a_missing_device_is_an_error(heat):
    done = run(heat, "20", check=False, FERRY_DEVICE="no such device")
    assert done.returncode == 1
    assert done.stderr.startswith("ferry: no device matches 'no such device'")


def test_the_report_as_a_table(heat, plain_result):
    done = run(heat, "200", FERRY_REPORT=1, **COPYING)
    assert done.stdout == plain_result
    assert done.stderr.startswith("ferry: Devices ran 194 calls in ")
    line = line_of(HEAT, "collapse(2)")
    assert re.search(rf"(?m)heat.c:{line} +opencl:0 +97 +[\d.]+ m?s +[\d.]+ kB +0 B$", done.stderr)
    assert "serial code" not in done.stderr
    on_host = run(heat, "200", FERRY_REPORT=1, FERRY_DEVICE="host").stderr
    assert re.search(rf"(?m)heat.c:{line} +host +97 .* the host was asked for$", on_host)


def test_the_report_as_a_page_names_a_serial_loop(tmp_path, plain_result):
    source = tmp_path / "é <b>&.c"
    shutil.copy(HEAT, source)
    program, _ = build(tmp_path, "-fopenmp", "-O2", "-DSERIAL_TEST", source)
    done = run(program, "200", cwd=tmp_path, FERRY_REPORT="my report.html", **COPYING)
    assert (done.stdout, done.stderr) == (plain_result, "")
    page = (tmp_path / "my report.html").read_text(encoding="utf-8")
    assert re.search(rf"é &#60;b&#62;&#38;.c:{line_of(HEAT, 'fmax')}: serial code here fetched .*, 96 times", page)
    assert len(re.findall(r'<i style="left', page.split("<b>Kernels")[1].split("</div>")[0])) == 97


@pytest.mark.parametrize("setting", ["report.txt", "no folder/report.html"])
def test_a_bad_report_is_refused_before_any_work(heat, tmp_path, setting):
    done = run(heat, "20", check=False, cwd=tmp_path, FERRY_REPORT=setting)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("ferry: FERRY_REPORT") and setting in done.stderr


CMAKE_LINES = """cmake_minimum_required(VERSION 3.20)
project(heat C CXX)
find_package(OpenMP REQUIRED COMPONENTS C)
add_executable(heat heat.c)
target_link_libraries(heat OpenMP::OpenMP_C m)
"""
MESON_LINES = """project('heat', 'c')
executable('heat', 'heat.c', dependencies: [dependency('openmp'), meson.get_compiler('c').find_library('m')])
"""
CMAKE = "cmake -GNinja -S . -B out -DCMAKE_RUNTIME_OUTPUT_DIRECTORY=.. {} && ninja -C out"
RECIPES = {
    "make": ({"Makefile": "CFLAGS = -fopenmp\nLDLIBS = -lm\nheat:\n"}, 'make CC="ferry cc --offload"'),
    "cmake": ({"CMakeLists.txt": CMAKE_LINES}, 'CC="ferry-cc --offload" ' + CMAKE.format("")),
    "ferry_target": (
        {"CMakeLists.txt": CMAKE_LINES + "find_package(ferry)\nferry_target(heat OFFLOAD)\n"},
        f"CC={CLANG} CXX={CLANGXX} " + CMAKE.format('-DCMAKE_PREFIX_PATH="$PREFIX"'),
    ),
    "meson": ({"meson.build": MESON_LINES}, 'CC="ferry-cc --offload" meson setup out && ninja -C out && mv out/heat .'),
    "mpicc": ({}, 'OMPI_CC="ferry-cc --offload" mpicc -fopenmp heat.c -o heat -lm'),
}


@pytest.mark.parametrize("system", RECIPES)
def test_build_systems_need_only_the_compiler(tmp_path, system):
    files, command = RECIPES[system]
    shutil.copy(HEAT, tmp_path)
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    path = os.pathsep.join([str(BUILD / "bin"), str(ROOT / ".venv" / "bin"), os.environ["PATH"]])
    run("sh", "-c", command, cwd=tmp_path, PATH=path, PREFIX=BUILD)
    assert "Devices ran 194 calls" in run(tmp_path / "heat", "200", FERRY_REPORT=1, **COPYING).stderr
