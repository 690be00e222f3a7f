"""What compiling costs as a body grows, and how soon one past the limits is refused under a cap of 2 GiB."""

import os
import resource
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).parent.parent
CLANG_VERSION = (ROOT / "cmake" / "clang-version").read_text().strip()
WITH_PLUGIN: list[str | Path] = [ROOT / "build" / "bin" / "ferry", "c++"]
PLAIN: list[str | Path] = [f"clang++-{CLANG_VERSION}", "-std=c++20", "-isystem", ROOT / "include"]
CAP = 2 << 30


def loop(body: str, helpers: str = "") -> str:
    return f"""#include <ferry/parallel_for.hpp>
        #include <span>
        {helpers}
        void run(std::span<const float> in, std::span<float> out) {{
          ferry::parallel_for(0, 1000, [&](int i) {{ float x = 0; {body} out[i] = x; }});
        }}"""


def doubling(levels: int) -> str:
    """Each helper calls the one before it twice, so the inlined body has 2**levels steps."""
    helpers = "".join(f"float f{k + 1}(float x) {{ return f{k}(f{k}(x)); }}\n" for k in range(levels))
    return loop(f"x = f{levels}(in[i]);", "float f0(float x) { return x * x + 1; }\n" + helpers)


def chain(depth: int) -> str:
    helpers = "".join(f"float f{k + 1}(float x) {{ return f{k}(x) + 1; }}\n" for k in range(depth))
    return loop(f"x = f{depth}(in[i]);", "float f0(float x) { return x; }\n" + helpers)


STEPS: dict[str, Callable[[int], str]] = {
    "accesses": lambda k: f"x = x * in[i + {k}] + {k};",
    "branches": lambda k: f"if (in[i + {k}] > x) x += in[i + {k + 1}];",
    "loops": lambda k: f"for (int j = 0; j < i; ++j) x += in[j + {k}];",
}
PAST_LIMITS = {
    "2**40 inlined steps": doubling(40),
    "calls 5,000 deep": chain(5000),
    "loops 200 deep": loop(
        "".join(f"for (int j{k} = 0; j{k} < i; ++j{k}) " for k in range(200)) + "x += in[j0 + j199];"
    ),
    "a local array of 4 GB": loop("float own[1'000'000'000]; own[i] = 1; x = own[int(in[i])];"),
}


def compile_once(compiler: list[str | Path], source: str) -> tuple[float, float, str]:
    """Seconds of processor time, MiB at the peak, and the first error. Unoptimised, so the growth is the plugin's."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as file, tempfile.TemporaryFile("w+") as log:
        file.write(source)
        file.flush()
        child = subprocess.Popen(["timeout", "120", *compiler, "-O0", "-c", file.name, "-o", os.devnull], stderr=log)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        log.seek(0)
        errors = [line.partition("error: ")[2] for line in log if "error: " in line]
    outcome = errors[0].strip() if errors else f"status {child.returncode}"
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, outcome


def main() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    for name, step in STEPS.items():
        for count in (20, 200, 2000):
            source = loop("\n".join(map(step, range(count))))
            (seconds, memory, outcome), (plain_seconds, plain_memory, _) = (
                compile_once(each, source) for each in (WITH_PLUGIN, PLAIN)
            )
            print(
                f"{count} {name}: {seconds:.1f} s, ratio {seconds / plain_seconds:.2f};",
                f"{memory:.0f} MiB, ratio {memory / plain_memory:.2f}; {outcome}",
                flush=True,
            )
    for name, source in PAST_LIMITS.items():
        seconds, memory, outcome = compile_once(WITH_PLUGIN, source)
        print(f"{name}: {seconds:.1f} s, {memory:.0f} MiB; {outcome}", flush=True)


if __name__ == "__main__":
    main()
