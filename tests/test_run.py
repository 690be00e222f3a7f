import re

import numpy as np
import pytest
from conftest import BUILD, FERRY, KERNELS, ROOT, fake, line_of, run

SAXPY = """kernel void saxpy(global const float* x, global float* y, global int* rounded, float a, int n) {
  int i = get_global_id(0);
  if (i < n) rounded[i] = y[i] = a * x[i] + y[i];
}"""


@pytest.fixture
def saxpy(tmp_path):
    source = tmp_path / "sä xpy.cl"
    source.write_text(SAXPY)
    return lambda *arguments, **more: run(FERRY, "run", source, "-k", "saxpy", *arguments, cwd=tmp_path, **more)


@pytest.mark.parametrize("zero_copy", [0, 1])
def test_inputs_come_from_files_and_outputs_are_saved(saxpy, tmp_path, zero_copy):
    x = np.arange(12, dtype=np.float32).reshape(3, 4)
    np.save(tmp_path / "x é.npy", x)
    report = saxpy("--size", "12", "x=x é.npy", "y=0.5", "a=2", "--save", "out", FERRY_ZERO_COPY=zero_copy).stdout
    assert np.array_equal(np.load(tmp_path / "out" / "y.npy"), 2 * x.ravel() + 0.5)
    assert np.load(tmp_path / "out" / "rounded.npy").dtype == np.int32
    assert not (tmp_path / "out" / "x.npy").exists()
    assert "0.5, 2.5, 4.5, 6.5, ...  min 0.5  max 22.5  mean 11.5" in report
    assert re.search(r"upload +[\d.]+ ms +96 bytes\n +kernel +[\d.]+ ms.*\n +download +[\d.]+ ms +96 bytes", report)


def test_random_inputs_follow_the_seed(saxpy, tmp_path):
    def result(*more):
        saxpy("--size", "1000", "a=0", "--save", ".", *more)
        return np.load(tmp_path / "y.npy")

    first = result()
    assert 0 <= first.min() < 0.05 < 0.95 < first.max() < 1
    assert np.array_equal(first, result("x=1"))
    assert not np.array_equal(first, result("--seed", "2"))


def test_a_template_with_local_memory(device, tmp_path):
    data = np.arange(32, dtype=np.int32)
    np.save(tmp_path / "in.npy", data)
    flags = ["-k", "mirror<int, 16>", "--size", "32", "--device", device, "--save", "."]
    run(FERRY, "run", KERNELS / "templates.clcpp", *flags, "data=in.npy", cwd=tmp_path)
    assert np.array_equal(np.load(tmp_path / "data.npy"), 10101 * (data ^ 15))


def test_structs_are_numpy_records(device, tmp_path):
    particles = np.array([((1, 2, 3), 1, 5)], [("place", "f4", 3), ("kind", "i4"), ("mass", "f8")])
    np.save(tmp_path / "in.npy", particles)
    flags = ["-k", "plain::drift", "--size", "1", "all=in.npy", "by=10,20,30,0,0.5", "heavier=1", "--save", "."]
    run(FERRY, "run", KERNELS / "plain.cpp", *flags, cwd=tmp_path, FERRY_DEVICE=device)
    assert np.load(tmp_path / "all.npy") == np.array([((21, 32, 13), 1, 5.5)], particles.dtype)


RECORDS = """struct tag { short id; };
struct __attribute__((packed)) item : tag { float x; float3 at; };
union either { int whole; float real; };
kernel void items(global item* a) { a[get_global_id(0)].x += a[get_global_id(0)].id + a[get_global_id(0)].at.z; }
kernel void points(global float3* a) { a[get_global_id(0)] = a[get_global_id(0)].zyx; }
kernel void unions(global either* a) { a[get_global_id(0)].whole += 1; }"""


@pytest.fixture
def on_file(tmp_path):
    """The array after the kernel, or the message."""
    (tmp_path / "k.clcpp").write_text(RECORDS)

    def result(kernel, values):
        np.save(tmp_path / "in.npy", values)
        flags = ["-k", kernel, "--size", str(len(values)), "a=in.npy", "--save", "."]
        done = run(FERRY, "run", "k.clcpp", *flags, cwd=tmp_path, check=False)
        return done.stderr or np.load(tmp_path / "a.npy")

    return result


def test_records_are_read_by_their_fields_names(on_file):
    for dtype in (
        [("at", ">f4", 3), ("note's", "U2"), ("x", ">f4"), ("id", ">u2")],
        np.dtype([("id", "i2"), ("x", "f4"), ("at", "f4", 4)], align=True),
    ):
        items = np.zeros(2, dtype)
        items["id"], items["x"], items["at"][:, 2] = [1, 2], [10, 20], [100, 200]
        saved = on_file("items", items)
        assert saved["x"].tolist() == [111, 222]
    assert on_file("items", saved)["x"].tolist() == [212, 424]
    unnamed = np.array([(1, 10, 0, 0, 100, 0)], "i2,f4,f4,f4,f4,f4")
    assert on_file("items", unnamed)["x"].tolist() == [111]
    assert on_file("unions", np.array([(4,)], [("whole", "i4")])).view("i4").tolist() == [5]


def test_records_that_do_not_match_are_refused(on_file):
    for dtype, reason in [
        ([("id", "i2"), ("x", "i4"), ("at", "f4", 4)], "'x' is i4 where 'x' is f4"),
        ([("id", "i2"), ("y", "f4"), ("x", "f4", 4)], "'x' lies elsewhere"),
        ([("id", "i2"), ("x", "f4"), ("at", "f4", 5)], "26 bytes for its 22"),
        ([("id", "u2"), ("x", "f4"), ("at", "f4", 4)], "'id' of record 0 does not fit"),
    ]:
        items = np.zeros(1, dtype)
        items["id"] = np.array(-1).astype(items["id"].dtype)
        assert re.search(rf"{reason}.*use the dtype \[\('id'", on_file("items", items))
    assert "big-endian" in on_file("unions", np.zeros(1, [("whole", ">i4")]))


def test_rows_of_three_are_vectors_of_three(on_file):
    points = np.arange(16, dtype=np.float32).reshape(4, 4)
    assert np.array_equal(on_file("points", points[:, :3]), points[:, 2::-1])
    assert np.array_equal(on_file("points", points)[:, :3], points[:, 2::-1])
    for shape in [(12,), (4, 2)]:
        assert "give it a last axis of 3" in on_file("points", np.zeros(shape, np.float32))


def test_a_grid_of_two_dimensions_gives_rows(tmp_path):
    (tmp_path / "k.cl").write_text("""kernel void k(global int2* at, int width) {
      at[get_global_id(1) * width + get_global_id(0)] = (int2)(get_global_id(1), get_global_id(0)); }""")
    run(FERRY, "run", "k.cl", "-k", "k", "--size", "4,3", "--save", ".", cwd=tmp_path)
    assert np.array_equal(np.load(tmp_path / "at.npy"), np.indices((3, 4)).transpose(1, 2, 0))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["b=1"], 1, "saxpy has no parameter 'b'; it has x, y, rounded, a, n"),
        (["n=1.5"], 1, "parameter 'n' (int) needs numbers that fit int"),
        (["x=doubles.npy"], 1, "holds <f8, and the parameter's elements are float; save it with .astype('<f4')"),
        (["x=cut.npy"], 1, "is damaged"),
        (["x=text.npy"], 1, "is not a .npy file"),
        (["x=none.npy"], 1, "cannot read none.npy"),
        (["--count", "x=3"], 1, "would read element 7 of 'x'"),
        (["--count", "x=99999999999999999"], 1, "more than the host has"),
        (["y=y.npy", "--save", "."], 2, "would overwrite the input"),
        (["x"], 2, "write name=value"),
        (["--group", "0"], 2, "--group"),
    ],
)
def test_bad_arguments(saxpy, tmp_path, arguments, status, message):
    np.save(tmp_path / "doubles.npy", np.ones(8))
    np.save(tmp_path / "y.npy", np.ones(8, np.float32))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "y.npy").read_bytes()[:-4])
    (tmp_path / "text.npy").write_text("1 2 3")
    done = saxpy("--size", "8", *arguments, check=False)
    assert done.returncode == status
    assert message in done.stderr
    assert np.all(np.load(tmp_path / "y.npy") == 1)


# A vector in printf keeps a kernel from being guarded.
UNGUARDED = 'if (get_global_id(0) == 99) printf("%v4hld", (int4)(0));'


def test_an_array_of_an_assumed_size_is_never_overrun(tmp_path):
    (tmp_path / "k.cl").write_text(f"""
      kernel void spread(global int* y, global const int* at) {{ y[at[get_global_id(0)]] = 1; }}
      kernel void unguarded(global int* y, global const int* at) {{ y[at[get_global_id(0)]] = 1; {UNGUARDED} }}
      kernel void proved(global int* y, global const int* at) {{ y[get_global_id(0)] = *at; {UNGUARDED} }}""")

    def message(kernel, *more, at=5):
        done = run(FERRY, "run", tmp_path / "k.cl", "-k", kernel, "--size", "4", f"at={at}", *more, check=False)
        assert done.returncode == bool(done.stderr)
        return done.stderr

    assert message("spread") == ""
    assert re.search(r"element 5 of 'y', which has 4", message("spread", "--count", "y=4"))
    assert re.search(r"element 2000000000 of 'y'.*\n.*add --count y=N", message("spread", at=2_000_000_000))
    assert "give --count y=N --count at=N" in message("unguarded")
    assert message("spread", "--count", "y=6") == message("proved") == ""
    assert message("unguarded", "--count", "y=6", "--count", "at=4") == ""


def test_arrays_are_sized_by_their_footprints(tmp_path):
    (tmp_path / "k.cl").write_text("""kernel void k(global const int* in, global int* out, local int* own, int n) {
      own[2 * get_local_id(0)] = in[get_global_id(0) + n];
      out[3 * get_global_id(0)] = own[2 * get_local_id(0)]; }""")
    report = run(FERRY, "run", "k.cl", "-k", "k", "--size", "8", "in=7", "--save", ".", cwd=tmp_path).stdout
    assert re.search(r"in +int\* +input +16 ", report)
    assert np.load(tmp_path / "out.npy").tolist() == [7, 0, 0] * 7 + [7]


def test_a_kernel_that_crashes_gives_a_message(tmp_path):
    (tmp_path / "k.cl").write_text(f"kernel void wild(global long* a) {{ a[a[0] << 42] = 1; {UNGUARDED} }}")
    done = run(FERRY, "run", tmp_path / "k.cl", "-k", "wild", "--size", "1", "a=1", "--count", "a=1", check=False)
    assert done.returncode == 1
    assert re.search(r"wild crashed \(Segmentation fault\)|the device failed", done.stderr)  # on a CPU, or a GPU


def test_only_the_double_instance_is_refused_without_fp64():
    source = KERNELS / "templates.clcpp"
    command = [FERRY, "run", source, "--size", "4", "--device", "opencl", "-k"]
    run(*command, "scale<float, 1>", **fake("no-fp64"))
    refused = run(*command, "scale<double, 1>", check=False, **fake("no-fp64")).stderr
    assert re.search(rf"templates.clcpp:{line_of(source, '*= factor')}: .*no fp64", refused)


def test_opencl_c_sees_the_macros_of_its_device(tmp_path):
    (tmp_path / "k.cl").write_text("""#ifdef cl_khr_fp64
      kernel void k(global double* out) { *out = 64; }
      #else
      kernel void k(global float* out) { *out = 32; }
      #endif""")
    command = [FERRY, "run", tmp_path / "k.cl", "-k", "k", "--size", "1"]
    assert re.search(r"out +double\* .* 64\n", run(*command).stdout)
    assert re.search(r"out +float\* .* 32\n", run(*command, **fake("no-fp64")).stdout)


def test_the_examples(device):
    assert "match std::sort" in run(BUILD / "bin" / "merge_sort", FERRY_DEVICE=device).stdout
    errors = np.loadtxt(run(BUILD / "bin" / "newton_rsqrt", FERRY_DEVICE=device).stdout.splitlines()[1:])
    assert np.all(errors[:, 1] < [4e-2, 2e-3, 5e-6, 3e-7, 3e-7])
    assert np.all(errors[:, 2] < [4e-2, 2e-3, 5e-6, 4e-11, 1e-15])


def test_programs_need_no_plugin(tmp_path):
    source = ROOT / "examples" / "merge_sort.cpp"
    flags = [
        "-std=c++20",
        f'-DKERNELS="{source.parent}/kernels"',
        "-I",
        ROOT / "include",
        "-Wall",
        "-Wextra",
        "-Werror",
    ]
    run("g++", *flags, source, "-L", BUILD / "lib", "-lferry", "-o", tmp_path / "sort")
    assert "match std::sort" in run(tmp_path / "sort", LD_LIBRARY_PATH=BUILD / "lib").stdout
