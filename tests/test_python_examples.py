import re
import sys

import nbclient
import nbformat
from conftest import ROOT, in_node, run


def example(name, folder):
    return run(sys.executable, ROOT / "examples" / "python" / name, cwd=folder).stdout


def test_factorial(tmp_path):
    assert "2432902008176640000 in C, and 2432902008176640000" in example("factorial.py", tmp_path)


def test_black_scholes(tmp_path):
    assert "within 0.0000 " in example("black_scholes.py", tmp_path)


def test_laplace(tmp_path):
    example("laplace.py", tmp_path)
    pixels = (tmp_path / "laplace.ppm").read_bytes().partition(b"\n")[2]
    assert [list(pixels[3 * (100 * 200 + column) :][:3]) for column in (0, 66, 133)] == [
        [255] * 3,
        [255, 0, 0],
        [0, 0, 255],
    ]


def test_page(tmp_path):
    example("page.py", tmp_path)
    script = re.search(r"<script>(.*)</script>", (tmp_path / "factors.html").read_text(), re.DOTALL)[1]
    browser = 'var part = {value: "360", addEventListener() {}}, document = {querySelector: () => part};'
    assert in_node(browser + script, [("() => part.textContent", [])]) == ["2 * 2 * 2 * 3 * 3 * 5"]


def test_the_notebook_in_a_jupyter_kernel(tmp_path, monkeypatch):
    for name in ("JUPYTER_RUNTIME_DIR", "IPYTHONDIR", "MPLCONFIGDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    notebook = nbformat.read(ROOT / "examples" / "python" / "whole_functions.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=200).execute()
    outputs = [each for cell in notebook.cells for each in cell.get("outputs", [])]
    assert sum("image/png" in each.get("data", {}) for each in outputs) == 2
