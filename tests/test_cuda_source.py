"""CUDA C++ on every back end, against NumPy."""

import sys

import numpy as np
import pytest
from conftest import CLANG, FERRY, KERNELS, fake_cuda, line_of, run

import ferry

SOURCE = KERNELS / "blocks.cu"
RANDOM = np.random.default_rng(1)


@pytest.fixture(scope="module")
def program():
    return ferry.Program.from_file(SOURCE)


def one_block(items):
    return ferry.grid(items, items)


def test_kernels_are_listed_and_host_code_is_not(program):
    assert program.kernel_names == ["block_maxima", "smooth", "numbers", "lanes", "parted", "in_step"]
    assert "'cufft.h' was not found" in program.log
    assert [(each["name"], each["type"], each["role"]) for each in program.smooth.parameters] == [
        ("in", "float3*", "input"),
        ("out", "float4*", "output"),
        ("n", "int", "input"),
        ("weights", "float(&)[3]", "input"),
        ("bias", "int", "input"),
        ("calls", "unsigned int&", "input/output"),
        ("near", "float*", "input/output"),
    ]


def test_a_template_with_shared_memory(program, backend):
    given, got = RANDOM.random(100), np.zeros(4)
    program["block_maxima<double, 32>"](ferry.grid(128, 32), given, got, 100)
    assert np.array_equal(got, np.pad(given, (0, 28)).reshape(4, 32).max(1))


def test_variables_become_arguments_and_threads_may_leave_early(program, backend):
    points, weights = RANDOM.integers(9, size=(21, 3)).astype("f4"), np.float32([1, 10, 100])
    got, calls = np.zeros((21, 4), "f4"), np.uint32([990])
    program.smooth(ferry.grid(24, 8), points, got, 21, weights, 7, calls, ferry.local_memory(8, "f4"))
    assert got.tolist() == [[points[i & ~1] @ weights, (-1) ** i, 7, 3] for i in range(21)]
    assert calls == (990 + 21) % 1001
    with pytest.raises(ferry.KernelError, match="bias >= 0"):
        program.smooth(ferry.grid(24, 8), points, got, 21, weights, -1, calls, ferry.local_memory(8, "f4"))


def test_maths_and_atomics(program, backend):
    x = np.float32(RANDOM.integers(1, 200, 40) / 100)
    reals, integers, total, wide = np.zeros((40, 7), "f4"), np.zeros(4, "i4"), np.zeros(1), np.zeros(1, "u8")
    program.numbers(one_block(40), x, reals, integers, total, wide)
    wanted = [x**-0.5, np.exp(x), np.sin(x), np.cos(x), np.sin(np.pi * x), np.cos(np.pi * x), np.clip(x, 0, 1)]
    assert np.allclose(reals.T, wanted, rtol=1e-5, atol=1e-5)
    whole = [round(100 * each) for each in x.tolist()]
    counts = sum(k.bit_count() + 32 - k.bit_length() + (k & -k).bit_length() for k in whole)
    mirrored = np.bitwise_xor.reduce([int(f"{k:032b}"[::-1], 2) for k in whole])
    assert integers.view("u4").tolist() == [counts, max(whole), mirrored, np.sum(x > 1)]
    assert (total, wide) == (sum(whole), 40 << 40)


def check_lanes(kernel):
    given, got = RANDOM.integers(1 << 60, size=64), np.zeros((64, 6), "i8")
    kernel(one_block(64), given, got)
    i = np.arange(64)
    sources = [i & ~7 | 3, np.where(i % 16 >= 2, i - 2, i), np.where(i % 32 < 27, i + 5, i), i ^ 9]
    votes = ((given & 1) << i % 32).reshape(2, 32).sum(1)
    assert np.array_equal(got.T, [*given[sources], votes[i // 32], 1 + i // 32])


def test_shuffles_and_votes(program, backend):
    check_lanes(program.lanes)


def test_warps_that_part_ways(program, backend):
    given, got, total = RANDOM.integers(99, size=96, dtype="i4"), np.zeros(96, "i4"), np.zeros(1, "i4")
    program.parted(one_block(96), given, got, total)
    i = np.arange(96)
    assert np.array_equal(got, given[np.where(i % 32 < 16, i ^ 1, i)][i ^ 16])
    assert total == given.sum()


def test_a_warp_keeps_in_step_round_volatile_memory(program, backend):
    given = RANDOM.integers(99, size=32, dtype="i4")
    got = given.copy()
    program.in_step(one_block(32), got)
    assert np.array_equal(got, given.cumsum())


ARITHMETIC = """template <int Bits>
__device__ unsigned low_bits() { return (1u << Bits) - 1; }
template <class Real>
__device__ void cast_to_each(Real x, long* out) {
  out[0] = int(x), out[1] = unsigned(x), out[2] = long(x), out[3] = (unsigned long)x;
  out[4] = (signed char)x, out[5] = (unsigned char)x, out[6] = short(x), out[7] = (unsigned short)x;
}
__global__ void casts(const double* x, long* out) {
  cast_to_each(float(x[threadIdx.x]), out + 16 * threadIdx.x);
  cast_to_each(x[threadIdx.x], out + 16 * threadIdx.x + 8);
}
__global__ void shifts(const int* counts, int negative, long* all) {
  const int n = counts[threadIdx.x];
  long* out = all + 8 * threadIdx.x;
  out[0] = 3u << n, out[1] = unsigned(negative) >> n, out[2] = negative >> n;
  out[3] = 3ul << n, out[4] = (unsigned long)negative >> n, out[5] = long(negative) >> n;
  out[6] = low_bits<32>(), out[7] = unsigned(-5.f);
}
__global__ void scan(volatile int* sums) {
  for (int step = 1; step < 32; step *= 2) sums[threadIdx.x + 16] += sums[threadIdx.x + 16 - step];
}
__global__ void publish(volatile int* data, int* out) {
  data[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = data[31 - threadIdx.x];
}
"""


def wrapped(value, kind):
    return int(np.uint64(value % 2**64).astype(kind).astype("i8"))


def cast_as_ptx(x, kind):
    wide = np.iinfo(kind if kind[1] == "8" else kind[0] + "4")
    if np.isnan(x):
        return wrapped(0 if wide.bits == 32 and x.itemsize == 4 else 1 << (wide.bits - 1), kind)
    return wrapped(int(min(max(float(x), wide.min), wide.max)), kind)


@pytest.mark.parametrize("translated", [False, True])
def test_casts_saturate_and_shifts_empty_as_in_ptx(tmp_path, backend, translated):
    (tmp_path / "k.cu").write_text(ARITHMETIC)
    text = (
        run(FERRY, "translate", tmp_path / "k.cu", "-k", "casts", "-k", "shifts").stdout if translated else ARITHMETIC
    )
    program = ferry.Program(text)
    x = np.array([0.9, 5.5, 300, 7e4, 2.0**31, 3e9, 2.0**32, 2.0**63, 1e19, 2.0**64, np.inf, np.nan])
    x = np.concatenate([x, -x])
    got = np.zeros((len(x), 16), "i8")
    program.casts(one_block(len(x)), x, got)
    kinds = ["i4", "u4", "i8", "u8", "i1", "u1", "i2", "u2"]
    assert got.tolist() == [[cast_as_ptx(real, k) for real in (np.float32(each), each) for k in kinds] for each in x]

    counts = np.int32([0, 1, 31, 32, 33, 63, 64, 200, -1])
    got = np.zeros((len(counts), 8), "i8")
    program.shifts(one_block(len(counts)), counts, -9, got)
    for row, n in zip(got.tolist(), (counts % 256).tolist(), strict=True):
        assert row[:3] == [wrapped(3 << n, "u4"), (2**32 - 9) >> n, -9 >> n]
        assert row[3:] == [wrapped(3 << n, "i8"), wrapped((2**64 - 9) >> n, "i8"), -9 >> n, 2**32 - 1, 0]


def test_a_warp_keeps_in_step_round_volatile_global_memory(tmp_path, backend):
    given = np.pad(RANDOM.integers(99, size=32, dtype="i4"), (16, 0))
    got = given.copy()
    ferry.Program(ARITHMETIC).scan(one_block(32), got)
    assert np.array_equal(got, given.cumsum())
    (tmp_path / "k.cu").write_text(ARITHMETIC)
    assert "keep in step" in run(FERRY, "translate", tmp_path / "k.cu", "-k", "scan", check=False).stderr
    ferry.Program(run(FERRY, "translate", tmp_path / "k.cu", "-k", "publish").stdout).publish(one_block(32), given, got)
    assert got[:32].tolist() == list(range(31, -1, -1))


LOCKS = """__global__ void spin(int* lock, volatile int* sum) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  *sum = *sum + 1;
  __threadfence();
  atomicExch(lock, 0);
}
__global__ void retry(int* lock, volatile int* sum) {
  for (bool done = false; !done;) {
    if (atomicCAS(lock, 0, 1) != 0) continue;
    *sum = *sum + 1;
    __threadfence();
    atomicExch(lock, 0);
    done = true;
  }
}
__global__ void shared(int*, int* sum) {
  __shared__ volatile int count;
  __shared__ int lock;
  if (threadIdx.x == 0) count = lock = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) {}
  count = count + 1;
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(sum, count);
}
__global__ void flag(int*, int* sum) {
  __shared__ int value;
  if (threadIdx.x == 0) value = 0;
  __syncthreads();
  if (threadIdx.x == 63) atomicExch(&value, 64);
  if (threadIdx.x != 0) return;
  while (atomicAdd(&value, 0) == 0) {}
  atomicAdd(sum, value);
}
"""


@pytest.mark.parametrize("name", ["spin", "retry", "shared", "flag"])
def test_a_thread_that_spins_lets_the_others_run(backend, name):
    total = np.zeros(1, "i4")
    ferry.Program(LOCKS)[name](ferry.grid(128, 64), np.zeros(1, "i4"), total)
    assert total == 128


def test_a_loop_that_spins_is_not_translated_to_opencl(tmp_path):
    source = tmp_path / "k.cu"
    source.write_text(LOCKS)
    refused = run(FERRY, "translate", source, "-k", "flag", check=False).stderr
    assert f"k.cu:{line_of(source, 'atomicAdd(&value, 0)')}: error: this loop waits for another thread" in refused


def test_lanes_that_branch_past_a_volatile_store_wait_for_it(backend):
    source = """__global__ void scan(int* data) {
      __shared__ volatile int s[32];
      const int t = threadIdx.x;
      s[t] = data[t];
      for (int d = 1; d < 32; d *= 2) if ((t + 1) % (2 * d) == 0) s[t] += s[t - d];
      for (int d = 8; d > 0; d /= 2) if ((t + 1) % (2 * d) == d && t >= 2 * d) s[t] += s[t - d];
      data[31 - t] = s[31 - t];
    }"""
    given = RANDOM.integers(99, size=32, dtype="i4")
    got = given.copy()
    ferry.Program(source).scan(one_block(32), got)
    assert np.array_equal(got, given.cumsum())


def test_constant_shifts_outside_the_bodies_of_functions(backend):
    source = """const unsigned all = (1u << 32) - 1;
    template <int Bits> struct masks {
      unsigned given, preset = (1u << Bits) - 1;
      __device__ masks() : given((1u << Bits) - 1) {}
    };
    struct plain {
      unsigned preset = (1u << 32) - 1;
      friend __device__ unsigned of(plain) { return (1u << 32) - 1; }
    };
    template <int Bits> __device__ unsigned passed(unsigned mask = (1u << Bits) - 1) { return mask; }
    __global__ void k(unsigned* out) {
      plain p;
      out[0] = all, out[1] = masks<32>().given, out[2] = masks<32>().preset;
      out[3] = p.preset, out[4] = of(p), out[5] = passed<32>();
    }"""
    got = np.zeros(6, "u4")
    ferry.Program(source).k(one_block(1), got)
    assert got.tolist() == [2**32 - 1] * 6


def test_a_translation_imitates_warps_where_barriers_can():
    with ferry.device_scope("opencl"):
        check_lanes(ferry.Program(run(FERRY, "translate", SOURCE, "-k", "lanes").stdout).lanes)
    refused = run(FERRY, "translate", SOURCE, "-k", "parted", check=False).stderr
    assert f"blocks.cu:{line_of(SOURCE, '0xffff, own')}: error: OpenCL C has no warps" in refused
    assert "keep in step" in run(FERRY, "translate", SOURCE, "-k", "in_step", check=False).stderr


UNSET = """__device__ int from_first(int value) { return __shfl_sync(~0u, value, 0); }
__device__ int count(int* total, bool counts) {
  if (counts) return atomicAdd(total, 1);
}
__global__ void reserve(int* totals, int* places) {
  int start;
  if (threadIdx.x == 0) start = atomicAdd(totals, 32);
  places[threadIdx.x] = from_first(start) + threadIdx.x;
  count(totals + 1, threadIdx.x < 5);
}
"""


@pytest.mark.parametrize("translated", [False, True])
def test_values_that_some_lanes_leave_unset_keep_their_conditions(tmp_path, backend, translated):
    (tmp_path / "k.cu").write_text(UNSET)
    # A translation to CUDA keeps the warp's calls, as a build for NVIDIA's GPUs does.
    text = run(FERRY, "translate", tmp_path / "k.cu", "--to", "cuda").stdout if translated else UNSET
    totals, places = np.int32([100, 0]), np.zeros(32, "i4")
    ferry.Program(text).reserve(one_block(32), totals, places)
    assert totals.tolist() == [132, 5]
    assert places.tolist() == list(range(100, 132))


LACKING = """texture<float, 2> picture;
float on_host(float x) { return x; }
__global__ void assembly(int* a) { asm volatile("mov.u32 %0, %%laneid;" : "=r"(*a) : "l"(a)); }
__global__ void fetches(int* a) { *a = tex2D(picture, 1.0f, 2.0f); }
__global__ void calls(int* a) { *a = on_host(*a); }
__global__ void good(int* a) { a[blockIdx.x * blockDim.x + threadIdx.x] = 1 / *a + 5; }
"""


def test_what_is_lacking_is_refused_at_its_line_and_spares_other_kernels(tmp_path):
    (tmp_path / "é k.CU").write_text(LACKING, encoding="utf-8-sig", newline="\r\n")
    program = ferry.Program.from_file(tmp_path / "é k.CU")
    data = np.zeros(1, "i4")
    for kernel, message in [
        ("assembly", ":3: error: inline PTX"),
        ("fetches", ":4: error: Ferry has no textures"),
        ("calls", ":5: error: 'on_host.*mark it __device__"),
    ]:
        with pytest.raises(ferry.BuildError, match=message):
            program[kernel](1, data, device="host")
    program.good(1, data, device="host")  # A division by zero does not end the process.
    with pytest.raises(ferry.ArgumentError, match="would write element 7 of 'a'"):
        program.good(8, data, device="host")
    with pytest.raises(ferry.ArgumentError, match="grids have no offset"):
        program.good(ferry.grid(1, 1, 1), data, device="host")
    with pytest.raises(ferry.BuildError, match=r"(?s)no dynamic parallelism.*<source>:2:"):
        ferry.Program("__global__ void inner() {}\n__global__ void outer() { inner<<<1, 1>>>(); }")


def test_nvrtc_is_given_a_kernels_launch_bounds(tmp_path):
    (tmp_path / "k.cu").write_text("__global__ void __launch_bounds__(64, 3) fill(int* a) { a[threadIdx.x] = 7; }")
    launch = "ferry.Program.from_file('k.cu').fill(ferry.grid(64, 64), numpy.zeros(64, 'i4'))"
    settings = {"FERRY_DEVICE": "cuda", "FERRY_DUMP": tmp_path / "dump"} | fake_cuda("idle")
    run(sys.executable, "-c", "import ferry, numpy; " + launch, cwd=tmp_path, **settings)
    (text,) = (tmp_path / "dump").glob("*.cu")
    assert "run_groups" in text.read_text()
    expanded = run(CLANG, "-E", "-x", "c++", "-D__CUDACC_RTC__", text).stdout
    assert "__launch_bounds__(64, 3) void run_groups" in expanded
    assert "void __launch_bounds__(64, 3) fill(" in run(FERRY, "translate", tmp_path / "k.cu", "--to", "cuda").stdout
