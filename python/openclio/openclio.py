"""The function and the command of the original `openclio` package, on top of `ferry.analyze`."""

import argparse
import csv
import os
import re
import sys
from pathlib import Path
from typing import Any, Literal, NamedTuple, overload

from tabulate import tabulate

import ferry

_INTEGER_BITS = {"bool": 8, "void": 8, "char": 8, "short": 16, "int": 32, "long": 64}


class Argument(NamedTuple):
    name: str
    type: str
    role: str


def _in_llvm(name: str) -> str:
    """An OpenCL type as LLVM spelled it while pointers had types."""
    name = re.sub(r"\b(__)?(const|volatile|global|local|constant|private|generic|restrict)\b", "", name).strip()
    if name.endswith("*"):
        return _in_llvm(name[:-1]) + "*"
    if found := re.fullmatch(r"(.*?)\s*\[(\d+)\](.*)", name):
        return f"[{found[2]} x {_in_llvm(found[1] + found[3])}]"
    if found := re.fullmatch(r"(.+) __attribute__\(\(ext_vector_type\((\d+)\)\)\)", name):
        return f"<{found[2]} x {_in_llvm(found[1])}>"
    if found := re.fullmatch(r"(?:u|unsigned |signed )?(bool|void|char|short|int|long|half|float|double)(\d*)", name):
        lane = f"i{_INTEGER_BITS[found[1]]}" if found[1] in _INTEGER_BITS else found[1]
        return f"<{found[2]} x {lane}>" if found[2] else lane
    return "%" + name.replace(" ", ".") if name.startswith(("struct ", "union ")) else f"%struct.{name}"


def _spelling(parameter: dict[str, Any], is_ir: bool) -> str:
    written, element = parameter["type"], parameter["element"]
    if found := re.fullmatch(r"(image\w+|sampler|pipe)(?:_t)?", written.removesuffix("_t")):
        access = (
            ""
            if written == "sampler_t"
            else {"input": "_ro", "unused": "_ro", "output": "_wo"}.get(parameter["role"], "_rw")
        )
        return f"%opencl.{found[1]}{access}_t*"
    if is_ir:
        is_llvms = re.match(r"[%<\[{]|(i\d+|half|float|double|ptr)\b", written)
        return written if is_llvms and (written != "ptr" or not element) else _in_llvm(element or written)
    spelled = _in_llvm(element)
    if written.endswith("*") or spelled.startswith("%"):  # a struct is passed by its address
        return spelled + "*"
    return "i1" if element == "bool" else spelled


def _arguments(kernel: str, source: str, filename: str | os.PathLike[str] | None) -> list[Argument]:
    def analyze(text: str | Path, language: str, options: str = "") -> list[Argument]:
        try:
            (found,) = ferry.analyze(text, kernel, options, language)["kernels"]
        except ferry.ArgumentError as unknown:
            if f"'{kernel}'" not in str(unknown):
                raise
            raise NameError(str(unknown)) from None
        return [
            Argument(each["name"] or str(position), _spelling(each, language == "llvm_ir"), each["role"])
            for position, each in enumerate(found["parameters"])
        ]

    try:
        if filename is None or (source and source.strip()):
            return analyze(source, "llvm_ir")
    except ferry.BuildError as unread:
        if filename is None:
            raise ValueError(f"the source is not LLVM IR; for OpenCL C, pass `filename` too\n{unread.log}") from None
        if re.search(r"^define .*@", source, re.MULTILINE):
            raise
    return analyze(Path(filename), "opencl_c", "-cl-std=CL2.0")


@overload
def argsIOrole(
    kernelname: str, source: str, filename: str | os.PathLike[str] | None = None, arglist: Literal[False] = False
) -> dict[str, str]: ...
@overload
def argsIOrole(
    kernelname: str, source: str, filename: str | os.PathLike[str] | None = None, *, arglist: Literal[True]
) -> tuple[dict[str, str], list[str]]: ...
def argsIOrole(
    kernelname: str, source: str, filename: str | os.PathLike[str] | None = None, arglist: bool = False
) -> Any:
    """Maps each argument, as in 'float* %dst', to 'input', 'output', 'input/output' or 'unused'.

    `source` is LLVM IR. If it is not, the OpenCL C in the file `filename` is read in its place.
    """
    roles = {f"{each.type} %{each.name}": each.role for each in _arguments(kernelname, source, filename)}
    return (roles, list(roles)) if arglist else roles


def run() -> None:
    parser = argparse.ArgumentParser(
        prog="openclio", description="Says which arguments of a kernel are inputs and outputs."
    )
    parser.add_argument("-f", "--file", required=True, help="OpenCL C, or LLVM IR as text")
    parser.add_argument("-k", "--kernel", required=True, help="any function in the file")
    parser.add_argument("--tablefmt", default="fancy_grid", help="one of tabulate's formats (default: %(default)s)")
    parser.add_argument("--csv", action="store_true", help="print CSV in place of a table")
    flags = parser.parse_args()
    if not os.path.isfile(flags.file):
        parser.error(f"there is no file {flags.file}")
    source = Path(flags.file).read_text(encoding="utf-8-sig", errors="replace")
    no, yes = (0, 1) if flags.csv else ("", "X")
    rows = [
        [position, name, type, yes if role.startswith("input") else no, yes if role.endswith("output") else no]
        for position, (name, type, role) in enumerate(_arguments(flags.kernel, source, flags.file), 1)
    ]
    headers = ["Position", "Name", "Type", "Input", "Output"]
    print(f"I/O role of the arguments of OpenCL kernel {flags.file}:{flags.kernel}", file=sys.stderr)
    if flags.csv:
        csv.writer(sys.stdout, lineterminator="\n").writerows([headers, *rows, []])
    else:
        print(tabulate(rows, headers, flags.tablefmt, stralign="center", disable_numparse=[1] if rows else False))
