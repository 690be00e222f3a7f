import re
import shutil

import numpy as np
import pytest
from conftest import FERRY, KERNELS, ROOT, run

EXAMPLES = ROOT / "examples" / "kernels"
SORT = "mergesort<32, 2, int, float>"

HELPERS = """
struct range { float low, high; };
template <class T, int Shift> T shifted(T x) { return x + Shift; }
range widen(range given, float* half, const float* by) { *half = *by / 2; return {given.low - *by, given.high + *by}; }
void swap_ends(float* data, int count) { float first = data[0]; data[0] = data[count - 1]; data[count - 1] = first; }
"""


def outputs(folder, source, kernel, *flags):
    saved = folder / kernel
    run(FERRY, "run", source, "-k", kernel, "--save", saved, *flags)
    return {file.stem: np.load(file) for file in saved.iterdir()}


def test_a_template_becomes_opencl_c_with_a_readable_name(tmp_path):
    run(FERRY, "translate", EXAMPLES / "merge_sort.clcpp", "-k", SORT, "-o", tmp_path / "sort.cl")
    text = (tmp_path / "sort.cl").read_text()
    assert "__kernel void mergesort_32_2_int_float(__global int* keys, __global float* values)" in text
    assert "for (int k = 0; k < 2; ++k) {" in text
    assert "near_keys[at] = keys[first + at];" in text
    assert not re.search(r"goto|FERRY_|ferry_|uchar", text)
    keys = np.random.default_rng(1).integers(-9, 9, 64, np.int32)
    np.save(tmp_path / "keys.npy", keys)
    np.save(tmp_path / "order.npy", np.arange(64, dtype=np.float32))
    given = ["--size", "32", "--group", "32", f"keys={tmp_path}/keys.npy", f"values={tmp_path}/order.npy"]
    got = outputs(tmp_path, tmp_path / "sort.cl", "mergesort_32_2_int_float", *given)
    assert np.array_equal(got["values"], np.argsort(keys, kind="stable"))


@pytest.mark.parametrize(
    ("file", "kernel", "name", "flags", "sizes"),
    [
        ("templates.clcpp", "mirror<int, 16>", "mirror_int_16", [], []),
        ("templates.clcpp", "demo::mixed<int, 5>", "demo_mixed_int_5", [], []),
        ("templates.clcpp", "values", "values", [], []),
        ("templates.clcpp", "indices", "indices", ["--offset", "5", "--group", "8", "--count", "out=320"], []),
        ("plain.cpp", "plain::drift", "plain_drift", ["heavier=1"], []),
        ("plain.cpp", "plain::median<float>", "plain_median_float", ["in=0.5"], ["in_size=32", "out_size=32"]),
    ],
)
def test_a_translation_does_what_its_source_does(tmp_path, file, kernel, name, flags, sizes):
    run(FERRY, "translate", KERNELS / file, "-o", tmp_path / "all.cl")
    wanted = outputs(tmp_path / "source", KERNELS / file, kernel, "--size", "32", *flags)
    got = outputs(tmp_path, tmp_path / "all.cl", name, "--size", "32", *flags, *sizes)
    assert wanted
    assert {key: value.tobytes() for key, value in got.items()} == {key: v.tobytes() for key, v in wanted.items()}


def test_opencl_c_gives_the_same_on_the_host_and_through_both_translations(tmp_path):
    source = KERNELS / "flow.cl"
    run(FERRY, "translate", source, "--to", "cuda", "-o", tmp_path / "there.cu")
    run(FERRY, "translate", tmp_path / "there.cu", "-o", tmp_path / "back.cl")

    def result(file, device):
        got = outputs(tmp_path / device / file.name, file, "flow", "--size", "128", "n=12", "--device", device)
        return [got["out"].tolist(), got["items"]["at"].tolist(), got["items"]["pair"].tolist()]

    wanted = result(source, "opencl")
    assert result(source, "host") == wanted
    assert result(tmp_path / "back.cl", "opencl") == wanted


def test_members_are_read_whole_and_lanes_are_stored_alone(tmp_path):
    (tmp_path / "k.cu").write_text("""struct sizes { long a, b, c; };
      __global__ void k(float4* out, sizes given) { out[threadIdx.x].y = given.b; }""")
    assert "((__global float*)&out[(uint)get_local_id(0)])[1] = (float)given.b;" in (
        run(FERRY, "translate", tmp_path / "k.cu").stdout
    )


def test_a_helper_deduces_no_address_space(tmp_path):
    (tmp_path / "swap.h").write_text("template <class T> void swap(T& a, T& b) { T kept = a; a = b; b = kept; }")
    (tmp_path / "k.CLCPP").write_text("""#include "swap.h"
      template <class T> void turn(T* pair) { T one = 1; pair[0] = one; swap(pair[0], pair[1]); }
      template <class T> kernel void k(global T* data) { turn(data); }""")
    got = outputs(tmp_path, tmp_path / "k.CLCPP", "k<int>", "--size", "1", "data=5", "--device", "host")
    assert got["data"].tolist() == [5, 1]


def test_helpers_alone_serve_a_kernel_written_by_hand(tmp_path):
    (tmp_path / "helpers.cpp").write_text(HELPERS)
    names = ["-k", "shifted<float, -3>", "-k", "widen", "--function", "swap_ends", "--global", "data"]
    text = run(FERRY, "translate", tmp_path / "helpers.cpp", *names).stdout
    assert "__kernel" not in text
    (tmp_path / "k.cl").write_text(f"""{text}
      kernel void k(global float* out) {{
        float by = 4, part;
        range wide = widen((range){{1, 2}}, &part, &by);
        vstore4((float4)(shifted_float_minus3(10), wide.low, wide.high, part), 0, out);
        swap_ends(out, 4);
      }}""")
    assert outputs(tmp_path, tmp_path / "k.cl", "k", "--size", "1", "--count", "out=4")["out"].tolist() == [2, -3, 6, 7]


@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")
@pytest.mark.parametrize(
    ("file", "flags", "declaration"),
    [
        ("templates.clcpp", [], "void mirror_int_16(int* data, ulong first_size, ulong second_size)"),
        ("plain.cpp", [], "void plain_median_float(const float* in, ulong in_size, float* out, ulong out_size)"),
        (
            "plain.cpp",
            ["-k", "plain::total<int>", "--local", "scratch"],
            "(const int* in, ulong scratch_size, int* sum)",
        ),
        (
            "blocks.cu",
            [],
            "void smooth(const float3* in, float4* out, int n, const float* weights, int bias, uint* calls)",
        ),
        ("plain.cpp", ["-k", "plain::median_of<double>"], "__device__ double plain_median_of_double("),
    ],
)
def test_nvcc_takes_the_cuda(tmp_path, file, flags, declaration):
    run(FERRY, "translate", KERNELS / file, "--to", "cuda", *flags, "-o", tmp_path / "k.cu")
    assert declaration in (tmp_path / "k.cu").read_text()
    run("nvcc", "-ptx", tmp_path / "k.cu", "-o", tmp_path / "k.ptx")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([EXAMPLES / "rsqrt.clcpp"], "has only templates; name an instance, as in -k 'rsqrt<float>'"),
        ([KERNELS / "flow.cl", "--function", "flow"], "translates only kernels"),
        ([KERNELS / "plain.cpp", "-k", "plain::square", "--local", "dat"], "no function has a parameter 'dat'"),
        ([EXAMPLES / "merge_sort.clcpp", "-k", "mergesort<3, 1, int, int>"], "a block's size is a power of two"),
    ],
)
def test_bad_requests(arguments, message):
    done = run(FERRY, "translate", *arguments, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
