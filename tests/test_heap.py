"""Which programs get the heap, and that it steps aside for any other allocator."""

import re
import shlex
import sys

import pytest
from conftest import BUILD, CLANGXX, FERRY, PROGRAMS, ROOT, run

HEAP = "libferry-heap.so.1"
PROBE = PROGRAMS / "heap_probe.cpp"
INCLUDES = [f"-I{ROOT / 'src'}", f"-I{ROOT / 'include'}"]
ACTIVE = "active object segment\n"
ASIDE = "aside unknown segment\n"


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    """The probe, and the runtime's part that it calls."""
    folder = tmp_path_factory.mktemp("probe")
    sources = [PROBE, ROOT / "src" / "support" / "os" / "allocations.cpp"]
    run(CLANGXX, "-std=c++20", "-fPIC", "-c", *INCLUDES, *sources, cwd=folder)
    return [folder / "heap_probe.o", folder / "allocations.o"]


def needed(path):
    return re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", path).stdout)


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_the_heap_comes_first(objects, tmp_path, linker):
    run(FERRY, "c++", f"-fuse-ld={linker}", "-Wl,--as-needed", "-lc", *objects, "-o", tmp_path / "app")
    assert needed(tmp_path / "app")[0] == HEAP
    assert run(tmp_path / "app").stdout == ACTIVE


def test_pkg_config_gives_it_to_any_compiler(objects, tmp_path):
    flags = shlex.split(run("pkgconf", "--libs", "ferry", PKG_CONFIG_PATH=BUILD / "lib" / "pkgconfig").stdout)
    run("g++", "-Wl,--as-needed", *objects, *flags, "-o", tmp_path / "app")
    assert run(tmp_path / "app").stdout == ACTIVE


def test_cmake_gives_it_to_executables_through_their_libraries(tmp_path):
    (tmp_path / "loops.cpp").write_text("int loops() { return 0; }")
    (tmp_path / "main.cpp").write_text("int loops(); int main() { return loops(); }")
    (tmp_path / "CMakeLists.txt").write_text("""cmake_minimum_required(VERSION 3.25)
project(app CXX)
find_package(ferry REQUIRED)
add_library(main OBJECT main.cpp)
foreach(kind OBJECT STATIC SHARED)
  add_library(loops_${kind} ${kind} loops.cpp)
  ferry_target(loops_${kind})
  add_executable(${kind})
  target_link_libraries(${kind} PRIVATE main m loops_${kind})
endforeach()
""")
    build = tmp_path / "build folder"
    run("cmake", "-GNinja", "-S", tmp_path, "-B", build, f"-DCMAKE_PREFIX_PATH={BUILD}", CXX=CLANGXX)
    run("cmake", "--build", build)
    for kind in ("OBJECT", "STATIC", "SHARED"):
        assert needed(build / kind)[0] == HEAP
        run(build / kind)
    assert HEAP not in needed(build / "libloops_SHARED.so")


def test_a_library_does_not_get_it_and_is_not_harmed_by_it(objects, tmp_path):
    run(FERRY, "c++", "-shared", *objects, "-o", tmp_path / "plain.so")
    assert HEAP not in needed(tmp_path / "plain.so")
    run(FERRY, "c++", "-shared", *objects, "-lferry-heap", "-o", tmp_path / "linked.so")
    script = "import ctypes, sys; ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL).probe()"
    assert run(sys.executable, "-c", script, tmp_path / "linked.so").stdout == ASIDE


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-fno-pic -no-pie", ACTIVE),
        ("-DOWN_NEW", "active replaced object segment\n"),
        ("-DOWN_MALLOC", "aside replaced unknown segment\n"),
        ("-fsanitize=address", "aside object segment\n"),
        ("-fsanitize=thread", "aside object segment\n"),
    ],
)
def test_a_program_keeps_what_it_replaces(objects, tmp_path, flags, expected):
    run(FERRY, "c++", *flags.split(), *INCLUDES, PROBE, objects[1], "-o", tmp_path / "app")
    assert run(tmp_path / "app").stdout == expected


def test_another_allocator_wins_in_either_order(objects, tmp_path):
    run(FERRY, "c++", *objects, "-o", tmp_path / "app")
    assert run(tmp_path / "app", LD_PRELOAD="libtbbmalloc_proxy.so.2").stdout == ASIDE
    run(FERRY, "c++", *objects, "-ltbbmalloc_proxy", "-o", tmp_path / "linked")
    assert run(tmp_path / "linked").stdout == ASIDE
