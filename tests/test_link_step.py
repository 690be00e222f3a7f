"""Loops that call into other files, which the link step finishes."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from conftest import BUILD, CLANG, CLANG_VERSION, CLANGXX, FERRY, PROGRAMS, run

FOLDER = PROGRAMS / "other_files"
CPP = [FOLDER / name for name in ("main.cpp", "helpers.cpp", "more.cpp", "device.cpp")]
HELPERS = ["helpers.o", "more.o", "device.o", "grid.o"]
EXPECTED = "statics 22 224 26\nstatics 33 336 39\nobjects 1000 1008 1018\ndevice 1 2 3\nbins 1000000 1000000 1000000\n"
ON_DEVICE = {"FERRY_DEVICE": "opencl", "FERRY_ZERO_COPY": 0}
LOOP = "#include <ferry/parallel_for.hpp>\n#include <cstdio>\n"


def compile_all(folder: Path, *flags: str) -> None:
    run(FERRY, "c++", *flags, "-c", *CPP, cwd=folder)
    run(FERRY, "cc", *flags, "-c", FOLDER / "grid.c", cwd=folder)


def output_on_host(app: Path) -> str:
    """The host's call binds the module's addresses too, and needs no kernel to be built."""
    return run(app, FERRY_DEVICE="host", cwd=app.parent, ASAN_OPTIONS="detect_leaks=0").stdout


def modules_of(program: Path) -> list[dict[str, object]]:
    run("objcopy", "-O", "binary", "--only-section=ferry_modules", program, program.with_suffix(".modules"))
    return [json.loads(text) for text in program.with_suffix(".modules").read_text().split("\0") if text]


@pytest.fixture(scope="module")
def objects(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("with space")
    compile_all(folder, "-O2", "-fPIC", "-ffunction-sections", "-fdata-sections")
    return folder


@pytest.fixture
def work(objects: Path, tmp_path: Path) -> Path:
    return Path(shutil.copytree(objects, tmp_path / "my files"))


def test_helpers_and_statics_of_an_archive(work: Path, device: str) -> None:
    # This member has a name that is taken, and a definition that would win if the linker chose it.
    (work / "other").mkdir()
    (work / "other" / "more.cpp").write_text("int shifted(int) { return 0; }")
    run(FERRY, "c++", "-c", "more.cpp", cwd=work / "other")
    run("ar", "qcs", "libhelpers.a", *HELPERS, "other/more.o", cwd=work)
    assert run(FERRY, "c++", "main.o", "-L.", "-lhelpers", "-o", "app", cwd=work).stderr == ""
    assert run(work / "app", FERRY_DEVICE=device, FERRY_ZERO_COPY=0).stdout == EXPECTED
    assert output_on_host(work / "app") == EXPECTED
    assert ".ferry.unit" in run("readelf", "--sections", work / "more.o").stdout
    assert ".ferry.unit" not in run("readelf", "--sections", work / "app").stdout
    assert [each["atomic_host_code"] >= 0 for each in modules_of(work / "app")].count(True) == 1  # type: ignore[operator]


@pytest.mark.parametrize(
    "flags", ["-fuse-ld=lld -Wl,--gc-sections", "-fuse-ld=gold -s", "--ld-path=ld.bfd -no-pie -Wl,--gc-sections"]
)
def test_linkers_with_a_thin_archive_a_partial_link_and_a_response_file(work: Path, flags: str) -> None:
    run(FERRY, "c++", "-r", "main.o", "helpers.o", "-o", "both.o", cwd=work)
    run("ar", "rcsT", "thin one.a", *HELPERS[1:], cwd=work)
    (work / "words").write_text(f'"{work}/both.o" "thin one.a"')
    run(FERRY, "c++", *flags.split(), "-Wl,@words", "-o", "app", cwd=work)
    assert output_on_host(work / "app") == EXPECTED


@pytest.mark.parametrize("flags", ["-O0 -g -save-temps -fsanitize=address,undefined", "-O2 -flto=thin -fuse-ld=lld"])
def test_flags_when_one_command_compiles_and_links(tmp_path: Path, flags: str) -> None:
    run(FERRY, "cc", *flags.split(), "-c", FOLDER / "grid.c", cwd=tmp_path)
    run(FERRY, "c++", *flags.split(), *CPP, "grid.o", "-o", "app", cwd=tmp_path)
    assert run(tmp_path / "app", ASAN_OPTIONS="detect_leaks=0", **ON_DEVICE).stdout == EXPECTED


def test_a_shared_library_finishes_its_own_loops(work: Path) -> None:
    run(FERRY, "c++", "-shared", "main.o", *HELPERS, "-o", "liball.so", cwd=work)
    run(CLANGXX, work / "liball.so", "-o", "app", cwd=work)
    assert output_on_host(work / "app") == EXPECTED
    assert ".ferry." not in run("nm", "--dynamic", work / "liball.so").stdout.replace("ferry.built.", "")


def test_another_link_needs_the_link_step(work: Path) -> None:
    def ask(*options: str) -> list[str]:
        return shlex.split(run("pkgconf", *options, "ferry", PKG_CONFIG_PATH=BUILD / "lib" / "pkgconfig").stdout)

    command = [CLANGXX, "main.o", *HELPERS, *ask("--libs"), "-o", "app"]
    for more in ([], ["-shared"]):
        done = run(*command, *more, cwd=work, check=False)
        assert done.returncode == 1
        assert "link with ferry c++ or ferry_target() or pkg-config link_flags" in done.stderr
    run(*command, *ask("--variable=link_flags"), cwd=work)
    assert output_on_host(work / "app") == EXPECTED


def test_a_body_that_ferry_never_saw_is_an_error_at_the_call(work: Path) -> None:
    run("g++", "-c", FOLDER / "more.cpp", cwd=work)
    for output in ("app", "/dev/null"):
        done = run(FERRY, "c++", "main.o", *HELPERS, "-o", output, cwd=work, check=False)
        assert done.returncode == 1
        assert re.findall(
            r"(\w+\.cpp):\d+:\d+: error: ferry: '(\w+)\(int\)' (has no visible body|is weak)", done.stderr
        ) == [
            ("helpers.cpp", "shifted", "has no visible body"),
            ("main.cpp", "chosen", "is weak"),
        ]
        assert re.search(r"build its file with Ferry.*\n  in 'scaled', called at .*main\.cpp:\d+", done.stderr)
    assert not (work / "app").exists()


def test_an_object_that_lost_its_bitcode_is_an_error(work: Path) -> None:
    run("objcopy", "--remove-section=.ferry.unit", "main.o", cwd=work)
    done = run(FERRY, "c++", "main.o", *HELPERS, "-o", "app", cwd=work, check=False)
    assert "has lost the section .ferry.unit" in done.stderr
    assert not (work / "app").exists()


@pytest.fixture
def polynomial(tmp_path: Path) -> Path:
    shared = "inline float step(float x, float y) { return x * y + 0.3f; }\n"
    (tmp_path / "helper.cpp").write_text(shared + "float curve(float x) { return step(step(x, x), x); }\n")
    (tmp_path / "main.cpp").write_text(f"""{LOOP}float curve(float x);
int main() {{
  static float y[1000];
  ferry::parallel_for(0, 1000, [](int i) {{ y[i] = curve(i * 0.37f + 0.1f); }});
  for (float each : y) std::printf("%a\\n", each);
}}
""")
    return tmp_path


def test_a_helper_gives_the_same_module_from_any_file(polynomial: Path) -> None:
    (polynomial / "one.cpp").write_text('#include "main.cpp"\n#include "helper.cpp"\n')
    run(FERRY, "c++", "-O2", "main.cpp", "helper.cpp", "-o", "apart", cwd=polynomial)
    run(FERRY, "c++", "-O2", "one.cpp", "-o", "together", cwd=polynomial)
    (apart,), (together,) = modules_of(polynomial / "apart"), modules_of(polynomial / "together")
    assert apart | {"sites": []} == together | {"sites": []}


@pytest.mark.skipif(" fma " not in Path("/proc/cpuinfo").read_text(), reason="this processor has no fma")
@pytest.mark.parametrize("fusing", ["main.cpp", "helper.cpp"])
def test_each_file_rounds_by_its_own_flags(polynomial: Path, fusing: str) -> None:
    for name in ("main.cpp", "helper.cpp"):
        run(FERRY, "c++", "-O2", *(["-mfma"] if name == fusing else []), "-c", name, cwd=polynomial)
    run(FERRY, "c++", "main.o", "helper.o", "-o", "app", cwd=polynomial)
    assert run(polynomial / "app", **ON_DEVICE).stdout == output_on_host(polynomial / "app")


def test_cmake_with_c_files_in_a_static_library(tmp_path: Path) -> None:
    sources = " ".join(f'"{each}"' for each in [*CPP, FOLDER / "grid.c"])
    (tmp_path / "empty.cpp").write_text("")
    (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.25)
project(app C CXX)
find_package(ferry REQUIRED)
add_library(loops STATIC {sources})
ferry_target(loops)
add_executable(app empty.cpp)
target_link_libraries(app loops)
""")
    options = [f"-DCMAKE_PREFIX_PATH={BUILD}", f"-DCMAKE_C_COMPILER={CLANG}", f"-DCMAKE_CXX_COMPILER={CLANGXX}"]
    run("cmake", "-GNinja", "-S", tmp_path, "-B", tmp_path / "build", *options)
    run("cmake", "--build", tmp_path / "build")
    assert output_on_host(tmp_path / "build" / "app") == EXPECTED


def test_the_one_word_forms_serve_make_and_cmake(work: Path) -> None:
    compilers = {"CC": BUILD / "bin" / "ferry-cc", "CXX": BUILD / "bin" / "ferry-c++"}
    (work / "grid.o").unlink()
    (work / "Makefile").write_text(f"VPATH = {FOLDER}\napp: main.o {' '.join(HELPERS)}\n\t$(CXX) $^ -o $@\n")
    run("make", cwd=work, **compilers)
    assert output_on_host(work / "app") == EXPECTED
    assert "clang version 19" in run(compilers["CC"], "-v").stderr

    (work / "CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.25)\nproject(app C CXX)\n")
    assert (
        run("cmake", "-GNinja", "-S", work, "-B", work / "build", **compilers).stdout.count(f"is Clang {CLANG_VERSION}")
        == 2
    )
