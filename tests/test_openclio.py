import sys
from pathlib import Path

import pytest
from conftest import CLANG, run

from openclio import argsIOrole, utils

COMMAND = Path(sys.executable).parent / "openclio"
SOURCE = """typedef struct { float x, y; } point;
void bump(global int* p) { atomic_inc(p); }
kernel void blend(global const point* in, global float4* out, global int* hits,
                  local uchar* spare, ulong n, float gain) {
  int unused_and_so_a_warning = 1 / 0;
  if (get_global_id(0) < n) out[get_global_id(0)] = (*in).x * gain;
  bump(hits);
}"""
ROLES = {
    "%struct.point* %in": "input",
    "<4 x float>* %out": "output",
    "i32* %hits": "input/output",
    "i8* %spare": "unused",
    "i64 %n": "input",
    "float %gain": "input",
}


@pytest.fixture
def kernel(tmp_path):
    path = tmp_path / "mes données.txt"
    path.write_text(SOURCE, encoding="utf-8-sig", newline="\r\n")
    return path


def test_source_and_ir_give_the_same(kernel):
    assert argsIOrole("blend", SOURCE, filename=str(kernel), arglist=True) == (ROLES, list(ROLES))
    assert argsIOrole("bump", SOURCE, kernel) == {"i32* %p": "input/output"}
    ir = run(
        CLANG, "-x", "cl", "-cl-std=CL2.0", "-emit-llvm", "-S", "-fno-discard-value-names", kernel, "-o", "-"
    ).stdout
    assert argsIOrole("blend", ir) == ROLES
    typed = "define void @f(i32 addrspace(1)* %a) {\n  store i32 1, i32 addrspace(1)* %a\n  ret void\n}"
    assert argsIOrole("f", typed) == {"i32* %a": "output"}


def test_the_command_needs_no_clang(kernel):
    done = run(COMMAND, "-f", kernel, "-k", "bump", PATH="")
    assert done.stderr == f"I/O role of the arguments of OpenCL kernel {kernel}:bump\n"
    assert done.stdout.splitlines()[1::2] == [
        "│   Position │  Name  │  Type  │  Input  │  Output  │",
        "│          1 │   p    │  i32*  │    X    │    X     │",
    ]
    lines = run(COMMAND, "--file", kernel, "--kernel", "blend", "--csv", "--tablefmt", "html").stdout.split("\n")
    assert lines[0] == "Position,Name,Type,Input,Output"
    assert lines[4:] == ["4,spare,i8*,0,0", "5,n,i64,1,0", "6,gain,float,1,0", "", ""]


def test_the_original_module_has_it_too():
    assert utils.argsIOrole is argsIOrole


def test_failures(kernel):
    with pytest.raises(ValueError, match="filename"):
        argsIOrole("blend", SOURCE)
    with pytest.raises(NameError, match="blend"):
        argsIOrole("other", SOURCE, kernel)
    assert run(COMMAND, "-f", kernel, "-k", "other", check=False).returncode == 1
    assert run(COMMAND, "-f", kernel.with_name("missing"), "-k", "blend", check=False).returncode == 2
    kernel.write_text("kernel void f() { oops; }")
    with pytest.raises(RuntimeError, match="undeclared identifier"):
        argsIOrole("f", "", kernel)
