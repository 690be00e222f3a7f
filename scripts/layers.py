"""Refuses an include that runs upward, so that each folder of src depends only on those below it.

Usage: layers.py [FOLDER], where FOLDER stands for src.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src"

# Each stack is listed from the bottom up. A folder may include from itself and from those before it in its stack.
STACKS = [
    "module support backends runtime/devices runtime/memory runtime/kernels runtime/dependences runtime/nests "
    "runtime/call runtime/transfers runtime/launch recorder loops algorithms offload array mpi program translated cli",
    "module compiler/ir compiler/stdlib compiler/flatten compiler/lower compiler/analysis compiler/emit "
    "compiler/schedule compiler plugin link",
    "module compiler frontend/clang frontend/translate frontend/opencl_c frontend/cuda frontend/cpp "
    "frontend/llvm_ir frontend",
    "module compiler frontend/clang frontend/host frontend",
    "module support/os heap",
    "transpile translated",
    "transpile/typed transpile/code transpile/c",
]
LAYERS = {layer for stack in STACKS for layer in stack.split()}


def layers_of(path: str) -> list[str]:
    """The layers that hold a file, innermost first."""
    return [str(folder) for folder in Path(path).parents if str(folder) in LAYERS]


def may_include(user: str, used: str) -> bool:
    """Some stack must hold both files, and each that does must agree."""
    verdicts = []
    for stack in (each.split() for each in STACKS):
        own, other = (next((stack.index(n) for n in layers_of(path) if n in stack), None) for path in (user, used))
        if own is not None and other is not None:
            verdicts.append(other <= own)
    return bool(verdicts) and all(verdicts)


def faults(source: Path) -> Iterator[str]:
    for path in sorted(source.rglob("*.[ch]pp")):
        user = str(path.relative_to(source))
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            found = re.match(r'#include "(.+)"', line)
            if found and not may_include(user, found[1]):
                yield f"src/{user}:{number}: {found[1]} is not below this file; move what both need to a lower folder"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]) if sys.argv[1:] else SOURCE)) or None)
