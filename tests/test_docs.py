"""Runs the manual's code.

A word after a block's language says what it is: `kernel` source, `refused` lines, a step of a `tutorial`, a program
that is `dumped`, or the end of the name of the dump's file that it quotes. A tutorial's `text` is what it prints.
"""

import json
import re
import sys

import pytest
from conftest import BUILD, FERRY, PROGRAMS, ROOT, run

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.glob("*.md"))]
ON_DEVICE = {"FERRY_DEVICE": "opencl", "FERRY_ZERO_COPY": 0}
PYTHON_NAMES = """
import ferry, numpy as np
n = 256
tab, a, b, c = np.ones((4, n), np.float32)
source = "kernel void vadd(global int* a, global int* b, global int* c) { *c = *a + *b; }"
open("kernels.cl", "w").write(source)
"""


def blocks(language, pages=PAGES):
    return [code for page in pages for code in re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())]


def test_the_readmes_program(tmp_path):
    (tmp_path / "app.cpp").write_text(blocks("cpp")[0])
    run(FERRY, "c++", "-O2", "app.cpp", "-o", "app", cwd=tmp_path)
    assert run(tmp_path / "app", **ON_DEVICE).stdout == "178.5\n"


def test_cpp(tmp_path):
    examples = [re.sub("#include.*", "", code) for code in blocks("cpp")[1:]]
    classes = "".join(f"struct example{k} : manual {{ void run() {{\n{code}}} }};\n" for k, code in enumerate(examples))
    calls = "".join(f"example{k}().run();" for k in range(len(examples)))
    main = f'int main() {{ MPI_Init(0, 0); {calls} ferry::synchronize(); MPI_Finalize(); std::puts("done"); }}'
    (tmp_path / "app.cpp").write_text(f'#include "manual.hpp"\n{classes}{main}')
    run(FERRY, "c++", "-I", PROGRAMS, "app.cpp", "-o", "app", cwd=tmp_path)
    alone = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self", "OMPI_MCA_ess_singleton_isolated": 1}
    assert run(tmp_path / "app", cwd=ROOT / "examples" / "kernels", **ON_DEVICE, **alone).stdout.endswith("done\n")


def test_refused_lines(tmp_path):
    lines = [line for code in blocks("cpp refused") for line in code.splitlines()]
    loops = "".join(
        f"ferry::parallel_for(ferry::extent{{9, 9}}, [&](int r, int c) {{ {line}\n}});"
        if "extent" in line
        else f"ferry::parallel_for(0, 9, [&](int i) {{ {line}\n}});"
        for line in lines
    )
    names = (
        "std::span<int> a, std::span<int> b, std::span<int> m, std::span<int> row_sum, int n, int sum, int best, int t"
    )
    (tmp_path / "app.cpp").write_text(f"#include <ferry/ferry.hpp>\nvoid f({names}) {{ {loops} }}")
    assert run(FERRY, "c++", "-c", "app.cpp", cwd=tmp_path, check=False).stderr.count("error: ferry:") == len(lines) > 0


def test_kernels(tmp_path):
    for code, (file, name) in zip(
        blocks("cpp kernel"),
        [("k.clcpp", "reverse<int, 8>"), ("k.cu", "blend<float>"), ("k.cpp", "scale<float>")],
        strict=True,
    ):
        (tmp_path / file).write_text(code)
        assert "data" in run(FERRY, "run", file, "-k", name, "--size", "8", cwd=tmp_path, **ON_DEVICE).stdout


@pytest.mark.parametrize("page", [page for page in PAGES if blocks("python", [page])], ids=lambda page: page.name)
def test_python(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join([PYTHON_NAMES, *blocks("python", [page]), "print('done')"]))
    assert run(sys.executable, "page.py", cwd=tmp_path, **ON_DEVICE).stdout.endswith("done\n")


def tutorial(language):
    """Its steps, and what they print."""
    page = [DOCS / f"{language}-tutorial.md"]
    return blocks(f"{language} tutorial", page), "".join(blocks("text", page))


def test_the_cpp_tutorial(tmp_path):
    (program, *steps), printed = tutorial("cpp")
    (tmp_path / "app.cpp").write_text(program.removesuffix("}\n") + "".join(steps) + "}\n")
    run(FERRY, "c++", "app.cpp", "-o", "app", cwd=tmp_path)
    assert run(tmp_path / "app", **ON_DEVICE).stdout == printed


def test_the_python_tutorial(tmp_path):
    steps, printed = tutorial("python")
    (tmp_path / "app.py").write_text("\n".join(steps))
    assert run(sys.executable, "app.py", cwd=tmp_path, **ON_DEVICE).stdout == printed


def test_the_octave_tutorial(tmp_path):
    steps, printed = tutorial("octave")
    package = BUILD / "octave" / "ocl"  # as it is before it is packed, since test_octave.py tests the installation
    load = f'addpath ("{package}/inst"); source ("{package}/PKG_ADD");'
    (tmp_path / "app.m").write_text("".join(steps).replace("pkg load ocl", load))
    assert run("octave-cli", "--norc", "--no-history", "app.m", cwd=tmp_path, **ON_DEVICE).stdout == printed


def is_part_of(part, whole):
    """Whether the JSON `whole` is `part` with more keys."""
    if isinstance(part, dict):
        return all(is_part_of(value, whole[key]) for key, value in part.items())
    if isinstance(part, list):
        return len(part) == len(whole) and all(map(is_part_of, part, whole))
    return part == whole


def essence(code):
    """Without indentation, and the marks and numbers that differ between versions of LLVM."""
    return re.sub(r"(?m)^ +|, !dbg !\d+| (inbounds|nuw|nsw)\b|(?<=%)\d+", "", code)


def test_the_dump_of_one_lambda(tmp_path):
    page = DOCS / "lambda-to-kernel.md"
    (tmp_path / "scale.cpp").write_text(blocks("cpp dumped", [page])[0])
    run(FERRY, "c++", "-O2", "scale.cpp", "-o", "scale", cwd=tmp_path, FERRY_DUMP="dump")
    trace = run(tmp_path / "scale", cwd=tmp_path, FERRY_DUMP="dump", FERRY_TRACE=1, **ON_DEVICE).stderr
    varying = r"(?<=build), \d+ bytes|[\d.]+ ms"
    assert re.sub(varying, "", trace) == re.sub(varying, "", blocks("console", [page])[0])

    excerpts = re.findall(r"(?ms)^```(?:llvm|json|c) (\S+)\n(.*?)^```", page.read_text())
    assert excerpts
    for ending, excerpt in excerpts:
        (file,) = (tmp_path / "dump").rglob(f"*{ending}")
        if file.suffix == ".json":
            assert is_part_of(json.loads(excerpt), json.loads(file.read_text()))
        else:
            for stretch in essence(excerpt).split("...\n"):
                assert stretch in essence(file.read_text()), file.name


@pytest.mark.parametrize(
    ("language", "present", "absent"),
    [
        (
            "cpp",
            [
                "void parallel_for(Begin begin,",
                "`ferry::nd::sqrt`",
                "  bool is_gpu() const noexcept;",
                "FERRY_LOCAL(...)",
            ],
            ["`ferry::detail", "state_", "for_each_index"],
        ),
        ("python", ["`ferry.jit`", "Program.from_file(path, ", "`ferry.linalg.solve`", "`ocl.Compiler`"], [" at 0x"]),
        ("octave", ["A = gpuArray (X)", "A = ocl_uint8 (X)", "`conv2`", "`interp1`"], ["@class@"]),
    ],
    ids=["cpp", "python", "octave"],
)
def test_the_reference(language, present, absent):
    page = run(sys.executable, ROOT / "scripts" / "reference.py", language).stdout
    assert [each for each in present if each not in page] == []
    assert [each for each in absent if each in page] == []


def test_the_picture_of_real_programs_is_of_the_table():
    drawn = run(sys.executable, ROOT / "benchmarks" / "plot_programs.py", "-").stdout
    assert drawn == (DOCS / "programs.svg").read_text(), "run benchmarks/plot_programs.py"


def test_links_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / (file or page.name)
            assert target.exists(), page
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
                assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], page
