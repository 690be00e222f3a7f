"""Runs the manual's code. A word after a block's language says what it is: `kernel` source, or `refused` lines."""

import re
import sys

import pytest
from conftest import FERRY, PROGRAMS, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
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
        blocks("cpp kernel"), [("k.clcpp", "reverse<int, 8>"), ("k.cpp", "scale<float>")], strict=True
    ):
        (tmp_path / file).write_text(code)
        assert "data" in run(FERRY, "run", file, "-k", name, "--size", "8", cwd=tmp_path, **ON_DEVICE).stdout


@pytest.mark.parametrize("page", [page for page in PAGES if blocks("python", [page])], ids=lambda page: page.name)
def test_python(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join([PYTHON_NAMES, *blocks("python", [page]), "print('done')"]))
    assert run(sys.executable, "page.py", cwd=tmp_path, **ON_DEVICE).stdout.endswith("done\n")


def test_links_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / (file or page.name)
            assert target.exists(), page
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
                assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], page
