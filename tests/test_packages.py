import re
import shlex
import shutil
import sys

import pytest
from conftest import BUILD, CLANGXX, FERRY, KERNELS, PROGRAMS, ROOT, run

ON_DEVICE = {"FERRY_DEVICE": "opencl", "FERRY_ZERO_COPY": 0}
BUILT = "4 9 16 \nbuilds 1 launches 1\n"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return shutil.move(folder / "first", folder / "moved")


def test_the_command_uses_only_its_own_installation(prefix, tmp_path):
    ferry = prefix / "bin" / "ferry"
    run(ferry, "c++", PROGRAMS / "scenarios.cpp", "-o", tmp_path / "app")
    assert run(tmp_path / "app", "count", **ON_DEVICE).stdout == BUILT
    assert "alone" in run(ferry, "analyze", KERNELS / "plain.cpp").stdout
    for program, library in ((ferry, "libferry-private.so"), (tmp_path / "app", "libferry.so.1")):
        assert f"{library} => {prefix}/" in run("ldd", program).stdout
    assert all(each.resolve().is_relative_to(prefix) for each in prefix.rglob("*"))


def test_pkg_config(prefix, tmp_path):
    def ask(*options):
        return shlex.split(run("pkgconf", *options, "ferry", PKG_CONFIG_PATH=prefix / "lib" / "pkgconfig").stdout)

    flags = ask("--variable=plugin_flags") + ask("--cflags", "--libs")
    run(CLANGXX, PROGRAMS / "scenarios.cpp", *flags, "-o", tmp_path / "app")
    assert run(tmp_path / "app", "count", **ON_DEVICE).stdout == BUILT


def configure_project(folder, prefix, compiler):
    (folder / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.25)
project(app CXX)
find_package(ferry 0.2 REQUIRED)
add_executable(app "{PROGRAMS / "scenarios.cpp"}")
ferry_target(app)
target_link_libraries(app m)
""")
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}"]
    return run("cmake", "-GNinja", "-S", folder, "-B", folder / "build", *options, check=False)


def test_ferry_target(prefix, tmp_path):
    assert configure_project(tmp_path, prefix, CLANGXX).returncode == 0
    run("cmake", "--build", tmp_path / "build")
    assert run(tmp_path / "build" / "app", "count", **ON_DEVICE).stdout == BUILT


def test_ferry_target_stops_under_another_compiler(tmp_path):
    done = configure_project(tmp_path, BUILD, "g++")
    assert done.returncode == 1
    assert f"-DCMAKE_CXX_COMPILER={CLANGXX}" in done.stderr


def test_the_library_exports_only_public_names():
    symbols = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", BUILD / "lib" / "libferry.so").stdout
    others = [name for name in symbols.split() if not re.match("_Z(Z|T[ISV])?NK?[RO]?5ferry|FERRY_", name)]
    # The plugin writes calls of these into programs.
    openmp = [f"openmp_{name}" for name in ("end", "is_wanted", "join", "offer", "offer_in_team")]
    assert sorted(others) == sorted(
        f"ferry_{name}@@FERRY_1" for name in [*openmp, "expect_offers", "register_loops", "unregister_loops"]
    )
    assert re.findall(r"_ZNK?5ferry(?:7runtime|6source|6module|10algorithms)\S*", symbols) == []


@pytest.mark.parametrize(
    ("binary", "which", "headers"),
    [
        ("lib/libferry.so", "--defined-only", ["include"]),
        ("octave/ocl/inst/__ocl__.oct", "--undefined-only", ["include", "src/array", "src/program", "src/runtime"]),
    ],
)
def test_gcc_passes_no_narrow_enumeration_to_the_library(binary, which, headers):
    """GCC leaves junk in the rest of such an argument's register, and Clang counts on zeros there."""
    text = "".join(path.read_text() for folder in headers for path in (ROOT / folder).rglob("*.hpp"))
    narrow = set(re.findall(r"enum class (\w+) : (?:std::u?int(?:8|16)_t|bool|char)", text))
    symbols = run("nm", "--dynamic", "--demangle", which, BUILD / binary).stdout
    passed = set(re.findall(r"[( ]ferry::(?:\w+::)*(\w+)(?=[,)])", symbols))
    assert "dtype" in passed
    assert passed & narrow == set()


def test_a_machine_without_the_opencl_loader_runs_on_the_host(tmp_path):
    (tmp_path / "libOpenCL.so.1").write_text("This hides the real one, and cannot be loaded.")
    listed = run(FERRY, "devices", LD_LIBRARY_PATH=tmp_path).stdout
    assert "host" in listed
    assert "ocl-icd-libopencl1" in listed


def test_python_needs_no_c_compiler(tmp_path):
    (tmp_path / "app.py").write_text("""import math, numpy as np, ferry
@ferry.jit
def total(a, n):
    found = 0.0
    for i in range(n):
        found += math.exp(a[i])
    return found
a = np.linspace(0, 1, 1000)
assert math.isclose(total(a, 1000), np.exp(a).sum())
assert np.allclose(np.asarray(ferry.sin(ferry.asarray(a)) * 2), np.sin(a) * 2)
try:
    total(a, 1001)
except IndexError:
    print("checked")
""")
    alone = {"PATH": "", "FERRY_DEVICE": "host", "FERRY_INTERPRET": 0, "FERRY_CACHE_DIR": tmp_path / "cache"}
    assert run(sys.executable, tmp_path / "app.py", **alone).stdout == "checked\n"


def test_a_program_with_another_format_says_to_rebuild(scenarios, tmp_path):
    old = shutil.copy(scenarios, tmp_path / "old")
    old.write_bytes(re.sub(rb'"format":\d', b'"format":2', scenarios.read_bytes()))
    assert re.match("build_error: .*format 2.*rebuild the program", run(old, "try", **ON_DEVICE).stdout)
