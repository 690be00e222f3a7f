import re
from pathlib import Path

import pytest
from conftest import BUILD, CLANGXX, FERRY, PROGRAMS, ROOT, run

SCENARIOS = PROGRAMS / "scenarios.cpp"
LINK = [f"-I{ROOT / 'include'}", f"-L{BUILD / 'lib'}", "-lferry", f"-Wl,-rpath,{BUILD / 'lib'}"]
ON_DEVICE = {"FERRY_DEVICE": "opencl", "FERRY_ZERO_COPY": 0}


@pytest.mark.parametrize(
    "flags",
    [
        "-O0 -g -D_GLIBCXX_ASSERTIONS",
        "-O1 -D_GLIBCXX_DEBUG",
        "-O3 -march=native -ffast-math",
        "-O2 -flto -fuse-ld=lld",
        "-O1 -save-temps -std=c++23",
        "-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all",
        "-O1 --coverage -fprofile-instr-generate -fcoverage-mapping",
        "-O2 -D_FORTIFY_SOURCE=2 -fstack-protector-all -fvisibility=hidden -Wall -Wextra -Werror",
    ],
)
def test_loops_reach_the_device_with_clangs_flags(tmp_path, flags):
    run(FERRY, "c++", *flags.split(), SCENARIOS, "-o", "app", cwd=tmp_path)
    done = run(tmp_path / "app", "count", "vector", cwd=tmp_path, ASAN_OPTIONS="detect_leaks=0", **ON_DEVICE)
    assert done.stdout == "4 9 16 \nbuilds 1 launches 1\n13 36\n"


@pytest.mark.parametrize("flags", ["-O2", "-O0 -march=native"])
def test_a_device_fuses_just_what_the_host_does(tmp_path, flags):
    run(FERRY, "c++", *flags.split(), PROGRAMS / "contraction.cpp", "-o", tmp_path / "app")
    assert run(tmp_path / "app", **ON_DEVICE).stdout == "0 of 1000 differ\n"


@pytest.mark.skipif(" fma " not in Path("/proc/cpuinfo").read_text(), reason="this processor has no fma")
def test_a_device_fuses_across_statements_if_the_host_may(tmp_path):
    run(FERRY, "c++", "-march=native", "-ffp-contract=fast", PROGRAMS / "contraction.cpp", "-o", tmp_path / "app")
    assert run(tmp_path / "app", "across", **ON_DEVICE).stdout == "0 of 1000 differ\n"


def test_a_file_as_people_save_it(tmp_path):
    source = tmp_path / "mes données" / "été, 1.cpp"
    source.parent.mkdir()
    text = """#include <cstdio>
#include <ferry/ferry.hpp>
int main() {
  int température[2] = {1, 2}, kernel = 1, local = 2, half = 3;
  ferry::parallel_for(0, 2, [&](int global) { température[global] *= kernel + local + half; });
  std::printf("%d", température[1]);
}"""
    source.write_text(text, encoding="utf-8-sig", newline="\r\n")
    run(FERRY, "c++", source, "-o", tmp_path / "app")
    done = run(tmp_path / "app", FERRY_TRACE=1, **ON_DEVICE)
    assert done.stdout == "12"
    assert re.search(r"upload température, 8 bytes, .*été, 1\.cpp:5", done.stderr)


def test_plain_gcc_runs_on_the_host_and_refuses_a_device(tmp_path):
    app = tmp_path / "app"
    run("g++", "-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Werror", SCENARIOS, *LINK, "-o", app)
    assert run(app, "count", "vector").stdout == "4 9 16 \nbuilds 0 launches 0\n13 36\n"
    assert re.match(r"build_error: .*scenarios\.cpp:\d+: opencl:0 .*`ferry c\+\+`", run(app, "try", **ON_DEVICE).stdout)


def test_plain_gcc_reaches_a_device_with_functors_and_expressions(tmp_path):
    app = tmp_path / "app"
    run("g++", "-std=c++20", "-Wall", "-Wextra", "-Werror", PROGRAMS / "without_plugin.cpp", *LINK, "-o", app)
    assert re.match(r"90\n157.5 6627e8d5 1\nferry::count_if: opencl:0 .*`ferry c\+\+`", run(app, **ON_DEVICE).stdout)
    without_compiler = {"FERRY_DEVICE": "host", "FERRY_CC": "no-cc"}
    assert re.match(r"90\n.*FERRY_CC.*no-cc", run(app, FERRY_INTERPRET=0, **without_compiler).stdout)
    assert run(app, FERRY_DEVICE="host").stdout == "90\n157.5 6627e8d5 0\n2\n"
    with_own_compiler = {"FERRY_DEVICE": "host", "PATH": "", "FERRY_INTERPRET": 0, "FERRY_CACHE_DIR": tmp_path}
    assert re.fullmatch(r"90\n157.5 6627e8d5 \d\n2\n", run(app, **with_own_compiler).stdout)


LIBCXX = "-D_LIBCPP_VERSION=190107"  # stands in for -stdlib=libc++, whose packages replace other versions of it
REFUSAL = "ferry: libferry is built with libstdc++, and cannot serve a program that uses libc++; remove -stdlib=libc++"


@pytest.mark.parametrize(
    ("compiler", "text"),
    [
        ([FERRY, "c++"], "#include <ferry/parallel_for.hpp>"),
        ([FERRY, "c++", "--offload"], "#include <ferry/device.hpp>"),
        (
            [FERRY, "c++", "--offload", "-fopenmp"],
            "void f(int* p) {\n#pragma omp for\nfor (int i = 0; i < 9; ++i) p[i] = i; }",
        ),
        ([CLANGXX, "-std=c++20", LINK[0]], "#include <ferry/device.hpp>\n#include <ferry/stats.hpp>"),
    ],
)
def test_libcxx_is_one_error_with_the_cure(tmp_path, compiler, text):
    (tmp_path / "app.cpp").write_text(text)
    done = run(*compiler, LIBCXX, "-c", "app.cpp", check=False, cwd=tmp_path)
    errors = [line for line in done.stderr.splitlines() if "error: " in line]
    assert done.returncode == 1
    assert len(errors) == 1
    assert REFUSAL in errors[0]


def test_each_header_that_needs_the_library_refuses_libcxx():
    headers = [each for each in (ROOT / "include").rglob("*.hpp") if each.parent.name != "detail"]
    rules = (
        run("g++", "-std=c++20", LINK[0], "-nostdinc", "-M", "-MG", *headers).stdout.replace("\\\n", "").splitlines()
    )
    unguarded = {rule.partition(".o:")[0] for rule in rules if "standard_library.hpp" not in rule}
    assert unguarded == {"box", "counting", "extent", "item", "placement"}  # These work without the library.


def test_link_order_does_not_decide_whether_a_loop_reaches_the_device(tmp_path):
    shared = "#include <ferry/ferry.hpp>\nstruct fill { int* p; void operator()(int i) const { p[i] = 7; } };\n"
    (tmp_path / "plain.cpp").write_text(shared + "void plain(int* p) { ferry::parallel_for(0, 2, fill{p}); }")
    (tmp_path / "main.cpp").write_text(
        shared + "int main() { int p[2]; ferry::parallel_for(0, 2, fill{p}); return p[1] + ferry::stats().launches; }"
    )
    run("g++", "-std=c++20", LINK[0], "-c", "plain.cpp", cwd=tmp_path)
    assert run(FERRY, "c++", "-c", "main.cpp", cwd=tmp_path).stderr == ""
    assert run(FERRY, "c++", "plain.o", "main.o", "-o", "app", cwd=tmp_path).stderr == ""
    assert run(tmp_path / "app", check=False, **ON_DEVICE).returncode == 8
