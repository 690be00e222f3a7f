"""Times building and linking a project of 50 files, with Ferry and with plain Clang. Its loops call into all files."""

import subprocess
import tempfile
import time
from pathlib import Path

from compile_time import PLAIN, ROOT, WITH_PLUGIN

PARTS = 45
LOOP_FILES = 4
LIBRARY: list[str | Path] = ["-L", ROOT / "build" / "lib", "-lferry"]

HEADER = """#pragma once
#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct model {
  virtual ~model() = default;
  virtual double at(double x) const = 0;
};
using models = std::vector<std::unique_ptr<model>>;
"""

PART = """#include <sstream>
#include "project.hpp"

namespace {
struct table_model : model {
  std::vector<double> knots;
  double at(double x) const override {
    const auto above = std::lower_bound(knots.begin(), knots.end(), x);
    return above == knots.end() ? NUMBER : *above - x;
  }
};
}  // namespace

double scale_NUMBER = 1.0 / (NUMBER + 1);
double helper_NUMBER(double x) { return std::sqrt(x * x + NUMBER) * scale_NUMBER; }

void read_NUMBER(const std::string& text, models& all) {
  std::map<std::string, double> fields;
  std::istringstream lines(text);
  for (std::string name; lines >> name;) lines >> fields[name];
  auto made = std::make_unique<table_model>();
  for (const auto& [name, value] : fields) made->knots.push_back(value);
  std::sort(made->knots.begin(), made->knots.end());
  all.push_back(std::move(made));
}
"""

LOOPS = """#include <ferry/ferry.hpp>
#include "project.hpp"

double step_NUMBER(const models& all, std::vector<double>& x) {
  const int n = static_cast<int>(x.size());
  ferry::parallel_for(0, n, [&](int i) { x[i] = HELPERS; });
  ferry::parallel_for(0, n, [&](int i) { x[i] += all[i % all.size()]->at(x[i]); });
  return ferry::parallel_reduce(0, n, 0.0, std::plus<>{}, [&](int i) { return x[i]; });
}
"""


def write_project(folder: Path) -> list[str]:
    """Returns the names of the source files."""
    files = {f"part{k}.cpp": PART.replace("NUMBER", str(k)) for k in range(PARTS)}
    declared, calls = "", ""
    for k in range(PARTS):
        declared += f"double helper_{k}(double);\nvoid read_{k}(const std::string&, models&);\n"
        calls += f'read_{k}("a 1 b 2", all);\n'
    for k in range(LOOP_FILES):
        helpers = " + ".join(f"helper_{each}(x[i])" for each in range(k, PARTS, LOOP_FILES))
        files[f"loops{k}.cpp"] = LOOPS.replace("NUMBER", str(k)).replace("HELPERS", helpers)
        declared += f"double step_{k}(const models&, std::vector<double>&);\n"
        calls += f"step_{k}(all, x);\n"
    files["main.cpp"] = f'#include "project.hpp"\nint main() {{\nmodels all;\nstd::vector<double> x(99);\n{calls}}}\n'
    for name, text in (files | {"project.hpp": HEADER + declared}).items():
        (folder / name).write_text(text)
    return list(files)


def seconds(command: list[str | Path], folder: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        sources = write_project(Path(folder))
        for level in ("-O0", "-O2"):
            # The two take turns file by file, so that a change in the machine's speed falls on both.
            ours = theirs = 0.0
            for name in sources:
                ours += seconds([*WITH_PLUGIN, level, "-c", name, "-o", f"{name}.ours.o"], folder)
                theirs += seconds([*PLAIN, level, "-c", name, "-o", f"{name}.theirs.o"], folder)
            link = seconds([*WITH_PLUGIN, *(f"{name}.ours.o" for name in sources)], folder)
            ours += link
            theirs += seconds([PLAIN[0], *(f"{name}.theirs.o" for name in sources), *LIBRARY], folder)
            print(
                f"building {len(sources)} files at {level}: {ours:.1f} s, of which the link {link:.1f} s, "
                f"peer {theirs:.1f} s, ratio {ours / theirs:.3f}"
            )


if __name__ == "__main__":
    main()
