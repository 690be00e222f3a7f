import csv
import json

import pytest
from conftest import CLANG, FERRY, KERNELS, line_of, run

ROLES = KERNELS / "roles.cl"
MEANINGS = {"in": "input", "out": "output", "both": "input/output", "none": "unused"}

OLD_IR = """
%struct.pt = type { float, float }
define spir_kernel void @move(%struct.pt addrspace(1)* nocapture %to, <4 x float> addrspace(2)* %from,
                              %struct.pt* byval %by, i32 %n) {
  %v = load <4 x float>, <4 x float> addrspace(2)* %from
  %x = extractelement <4 x float> %v, i32 %n
  %p = bitcast %struct.pt addrspace(1)* %to to float addrspace(1)*
  call void @put(float addrspace(1)* %p, float %x)
  ret void
}
define void @put(float addrspace(1)* %p, float %x) {
  store float %x, float addrspace(1)* %p
  ret void
}
"""


def analyze(*arguments):
    kernels = json.loads(run(FERRY, "analyze", "--json", *arguments).stdout)["kernels"]
    return {kernel["name"]: kernel["parameters"] for kernel in kernels}


def roles(parameters):
    return [(each["name"], each["type"], each["role"]) for each in parameters]


def check_roles(kernels):
    assert len(kernels) == ROLES.read_text().count("kernel void")
    for name, parameters in kernels.items():
        found = {each["name"]: each["role"] for each in parameters}
        assert found == {each: MEANINGS[each.split("_")[0]] for each in found}, name


@pytest.mark.parametrize("language", ["opencl_c", "opencl_cpp"])
def test_roles_in_source(language):
    check_roles(analyze(ROLES, "-x", language))


@pytest.mark.parametrize(
    "flags", [["-O0"], ["-O0", "--target=spir64"], ["-O0", "-g", "-cl-std=CL2.0", "--target=spir"]]
)
def test_roles_in_llvm_ir(flags, tmp_path):
    run(CLANG, "-S", "-emit-llvm", "-fno-discard-value-names", *flags, ROLES, "-o", tmp_path / "roles.ll")
    kernels = analyze(tmp_path / "roles.ll")
    check_roles(kernels)
    assert [each["type"] for each in kernels["structs"]] == ["pair*", "pair*", "pair"]


def test_old_ir_keeps_its_pointer_types(tmp_path):
    (tmp_path / "old.ll").write_text(OLD_IR, encoding="utf-8-sig", newline="\r\n")
    assert roles(analyze(tmp_path / "old.ll")["move"]) == [
        ("to", "%struct.pt*", "output"),
        ("from", "<4 x float>*", "input"),
        ("by", "%struct.pt*", "input"),
        ("n", "i32", "input"),
    ]


def test_plain_cpp_templates_and_helpers():
    kernels = analyze(KERNELS / "plain.cpp", "-k", "plain::total<long>", "-k", "plain::median_of<float>")
    assert roles(kernels["plain::total<long>"]) == [
        ("in", "long*", "input"),
        ("scratch", "std::span<long>", "input/output"),
        ("sum", "long&", "input/output"),
    ]
    line = line_of(KERNELS / "plain.cpp", "std::atomic_ref(sum)")
    assert kernels["plain::total<long>"][2]["first_write"] == {"file": str(KERNELS / "plain.cpp"), "line": line}
    done = run(FERRY, "analyze", KERNELS / "plain.cpp")
    assert "plain::median<float>\n" in done.stdout
    assert "plain::total is a template" in done.stderr


def test_a_call_out_of_sight_counts_as_both(tmp_path):
    (tmp_path / "k.cl").write_text("void far(global int*); kernel void k(global int* a, global int* b) { far(a); }")
    assert [each["role"] for each in analyze(tmp_path / "k.cl")["k"]] == ["input/output", "unused"]


def test_the_table_and_csv_show_the_first_lines():
    read, write = str(line_of(ROLES, "put(to, *from)")), str(line_of(ROLES, "*to = value"))
    table = run(FERRY, "analyze", ROLES, "-k", "pass_on").stdout.splitlines()
    assert [line.split() for line in table[2:]] == [
        ["1", "to", "int*", "global", "output", write],
        ["2", "from", "int*", "global", "input", read],
    ]
    assert table[1].index("first write") == table[2].rindex(write)
    rows = list(csv.DictReader(run(FERRY, "analyze", ROLES, "-k", "helpers", "--csv").stdout.splitlines()))
    assert [(row["first_read"], row["first_write"]) for row in rows[:3]] == [("", write), (read, ""), ("", "")]
    text = run(FERRY, "analyze", KERNELS / "templates.clcpp", "-k", "scale<int, 2>", "--csv").stdout
    assert next(csv.DictReader(text.splitlines()))["kernel"] == "scale<int, 2>"


def test_macros_includes_and_a_file_as_people_save_it(tmp_path):
    folder = tmp_path / "-mes noyaux é"
    folder.mkdir()
    (folder / "body.h").write_text("#ifdef WRITE\n*a = WRITE;\n#endif\n", encoding="utf-8-sig", newline="\r\n")
    source = tmp_path / "née k.cl"
    source.write_text("kernel void k(global int* a) {\n#include <body.h>\n}", encoding="utf-8-sig", newline="\r\n")
    assert analyze(source, "-I", folder)["k"][0]["role"] == "unused"
    written = analyze(f"-I{folder}", "-DWRITE=(1, 2)", source)["k"][0]["first_write"]
    assert written == {"file": str(folder / "body.h"), "line": 2}


@pytest.mark.parametrize(
    ("name", "text", "flags", "message"),
    [
        ("k.cl", "\nkernel void k() { x; }", [], "k.cl:2:19: error: use of undeclared identifier 'x'"),
        ("k.cpp", "\nvoid k() { x; }", ["-k", "k"], "k.cpp:2:12: error: use of undeclared identifier 'x'"),
        ("k.clcpp", "kernel void k() {", [], "expected '}'"),
        ("k.ll", "\ndefine void @k(", [], "k.ll:2:16: error"),
        ("k.cl", "kernel void a() {} kernel void b() {}", ["-k", "c"], "has no kernel 'c'; it has a, b"),
        ("k.cpp", "void a(int) {} void a(float) {}", ["-k", "a"], "several functions are named 'a'"),
        ("k.cl", "#pragma clang __debug crash", [], "the compiler crashed"),
        ("k.cl", '#include "/dev/zero"', [], "cannot open file '/dev/zero'"),
        ("k.txt", "", [], "does not tell its language"),
    ],
)
def test_bad_input_gives_a_message_and_status_1(name, text, flags, message, tmp_path):
    (tmp_path / name).write_text(text)
    done = run(FERRY, "analyze", tmp_path / name, *flags, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
    assert "ferry_" not in done.stderr


def test_limits_of_size_and_time(tmp_path):
    assert "limit of 16 MiB" in run(FERRY, "analyze", "-x", "opencl_c", "/dev/zero", check=False).stderr
    doubling = "".join(f"#define M{k + 1} M{k} M{k}\n" for k in range(60))
    (tmp_path / "slow.cl").write_text(f"#define M0\n{doubling}M60")
    done = run(FERRY, "analyze", tmp_path / "slow.cl", check=False, FERRY_COMPILE_TIMEOUT=1)
    assert done.returncode == 1
    assert "limit of 1 s" in done.stderr


def test_results_are_cached_and_a_missing_compiler_is_named(tmp_path):
    assert ["compile" in run(FERRY, "analyze", ROLES, FERRY_TRACE=1).stderr for _ in range(2)] == [True, False]
    assert "set FERRY_COMPILER" in run(FERRY, "analyze", ROLES, check=False, FERRY_COMPILER=tmp_path / "no").stderr


def test_wrong_usage_gives_status_2():
    assert run(FERRY, "analyze", check=False).returncode == 2
    assert run(FERRY, "analyze", ROLES, "--csv", "--json", check=False).returncode == 2
