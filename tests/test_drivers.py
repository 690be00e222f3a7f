"""Which drivers and libraries Ferry finds, and what it says of those that it does not use."""

import json
import shutil
import sys

import numpy as np
import pytest
from conftest import BUILD, CLANG, FAKES, FERRY, fake, fake_cuda, run

import ferry


def install_nvrtc(folder, release):
    """The stand-in claims the version in its name."""
    folder.mkdir(parents=True, exist_ok=True)
    name = f"libnvrtc.so.{'11.2' if release == 11 else release}"
    return str(shutil.copy(FAKES / "toolkit" / "lib" / "libnvrtc.so.13", folder / name))


def listing(**variables):
    return json.loads(run(FERRY, "devices", "--json", **variables).stdout)


def files_of(name, listed):
    return [each.get("path") for each in listed["libraries"] if each["name"] == name]


@pytest.mark.parametrize(
    ("variable", "folder"),
    [
        ("CUDA_HOME", "lib64"),
        ("CONDA_PREFIX", "lib"),
        ("CONDA_PREFIX", "lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib"),
        ("VIRTUAL_ENV", "lib/python3.13/site-packages/nvidia/cuda_nvrtc/lib"),
        ("PYTHONPATH", "nvidia/cuda_nvrtc/lib"),
    ],
)
def test_nvidias_libraries_are_found_where_users_install_them(tmp_path, variable, folder):
    """With a driver of CUDA 11, which the machine's own toolkit does not suit."""
    nvrtc = install_nvrtc(tmp_path / folder, 11)
    cublas = str(shutil.copy(nvrtc, tmp_path / folder / "libcublas.so.11"))
    shutil.copy(nvrtc, tmp_path / folder / "libcublas.so.13")
    listed = listing(**fake_cuda(version=11080, has_nvrtc=False) | {variable: tmp_path})
    assert (listed["auto"], files_of("NVRTC", listed), files_of("cuBLAS", listed)) == ("cuda:0", [nvrtc], [cublas])


def test_a_wheel_is_found_beside_the_program(tmp_path):
    nvrtc = install_nvrtc(tmp_path / "lib/python3.11/site-packages/nvidia/cuda_nvrtc/lib", 11)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "ferry").symlink_to(FERRY)
    assert nvrtc in run(tmp_path / "bin" / "ferry", "devices", **fake_cuda(version=11080, has_nvrtc=False)).stdout


@pytest.mark.parametrize(
    ("gpus", "driver", "chosen"),
    [("90", 13000, [13]), ("90", 12020, [12]), ("90 61", 13000, [13, 12]), ("35", 11040, [11])],
)
def test_each_gpu_gets_an_nvrtc_that_suits_it_and_the_driver(tmp_path, gpus, driver, chosen):
    files = {release: install_nvrtc(tmp_path / "lib", release) for release in (11, 12, 13)}
    listed = listing(**fake_cuda(gpus=gpus, version=driver) | {"CUDA_HOME": tmp_path})
    assert files_of("NVRTC", listed) == [files[release] for release in chosen]


def test_a_gpu_that_nothing_serves_is_listed_and_passed_over(scenarios):
    old = fake_cuda(gpus="30")
    (gpu,) = listing(**old)["unusable"]
    assert gpu["id"] == "cuda:0"
    assert "no longer compiles for sm_30" in gpu["problem"]
    assert "cuda:0    Stand-in 30 is not used: NVRTC 13.8" in run(FERRY, "devices", **old).stdout
    assert run(scenarios, "auto", **old).stdout == "200 2 82 \n"
    for selector in ("cuda", "cuda:0", "stand-in"):
        assert "cuda:0 (Stand-in 30) cannot be used" in run(scenarios, "try", FERRY_DEVICE=selector, **old).stdout


def test_the_next_gpu_keeps_its_number():
    assert listing(**fake_cuda(gpus="30 90"))["auto"] == "cuda:1"


def test_an_old_driver_is_named_with_the_wheel_that_suits_it():
    (gpu,) = listing(**fake_cuda(gpus="120", version=11040))["unusable"]
    assert "too new for the driver, which has CUDA 11.4" in gpu["problem"]
    assert "pip install nvidia-cuda-nvrtc-cu11" in gpu["problem"]


def test_auto_runs_on_the_host_what_the_driver_rejects(scenarios):
    done = run(
        scenarios,
        "auto",
        FERRY_TRACE=1,
        **fake_cuda("bad-module") | {"LD_PRELOAD": BUILD / "lib" / "libfake_opencl.so", "FAKE_OPENCL": "clock"},
    )
    assert done.stdout == "200 2 82 \n"
    assert "loading a kernel" in done.stderr
    assert "build_error" in run(scenarios, "try", FERRY_DEVICE="cuda", **fake_cuda("bad-module")).stdout


def test_a_library_that_does_not_load_is_named_with_the_reason(tmp_path):
    (tmp_path / "libclblast.so.1").write_text("not a library")
    text = run(FERRY, "devices", LD_LIBRARY_PATH=tmp_path).stdout
    assert "CLBlast   none: CLBlast was not found, so products of matrices on OpenCL are slow; install" in text
    assert f"{tmp_path}/libclblast.so.1: file too short" in text


def test_an_opencl_driver_that_does_not_load_is_named_with_the_reason(tmp_path):
    (tmp_path / "gone.icd").write_text("libgone.so.1\n")
    note = listing(OCL_ICD_VENDORS=tmp_path)["notes"]["opencl"]
    assert f"the driver of {tmp_path}/gone.icd does not load (libgone.so.1: cannot open" in note


def test_a_driver_that_needs_a_newer_tbb_is_named_with_the_cure(tmp_path):
    """Like Intel's CPU runtime, it has its own libtbb.so.12 beside it, with a function that the system's lacks."""
    own, driver = tmp_path / "libtbb.so.12", tmp_path / "libdriver.so"
    (tmp_path / "tbb.c").write_text("void _ZN3tbb5laterEv(void) {}")
    (tmp_path / "driver.c").write_text("void _ZN3tbb5laterEv(void); void start(void) { _ZN3tbb5laterEv(); }")
    (tmp_path / "driver.icd").write_text(f"{driver}\n")
    run(CLANG, "-shared", "-fPIC", tmp_path / "tbb.c", "-Wl,-soname,libtbb.so.12", "-o", own)
    run(CLANG, "-shared", "-fPIC", tmp_path / "driver.c", own, "-Wl,-z,now,-rpath,$ORIGIN", "-o", driver)

    def note():
        return listing(OCL_ICD_VENDORS=tmp_path)["notes"]["opencl"]

    assert f"needs a newer oneTBB than this process has loaded, so run with LD_PRELOAD={own};" in note()
    own.unlink()
    assert "so set LD_PRELOAD to the libtbb.so.12 that came with the driver" in note()
    (tmp_path / "driver.icd").write_text("/gone/tbb/libdriver.so\n")
    assert "so install it again" in note()


def test_llvmpipe_is_used_only_if_allowed():
    assert "65,535 trips" in listing(**fake("llvmpipe"))["unusable"][0]["problem"]
    assert listing(FERRY_LLVMPIPE=1, **fake("llvmpipe"))["unusable"] == []


def test_auto_computes_doubles_for_a_gpu_that_has_none():
    script = """if True:
        import ferry, numpy as np
        a = np.array([3.0, 1.0, 2.0])
        x, ints = ferry.asarray(a), ferry.asarray(np.arange(5000, dtype=np.int32))
        assert x.device.id == "opencl:0"
        assert np.array_equal(x * 2, a * 2) and np.array_equal(ferry.sort(x), np.sort(a))
        assert np.array_equal(ferry.cumsum(x), np.cumsum(a)) and float(x @ x) == 14
        assert float(ints.mean()) == 2499.5 and int((ints + 1).max()) == 5000
        square = np.arange(10000.0).reshape(100, 100)
        assert np.array_equal(ferry.asarray(square) @ ferry.asarray(square), square @ square)
        assert np.allclose(ferry.fft.fft(x), np.fft.fft(a))
        try:
            print(ferry.asarray(a, device="opencl") * 2)
        except ferry.BuildError as refused:
            print(refused)
    """
    assert "has no fp64" in run(sys.executable, "-c", script, CUDA_VISIBLE_DEVICES="", **fake("gpu no-fp64")).stdout


@pytest.mark.parametrize("standard", ["CL1.2", "CL3.0"])
def test_opencl_c_takes_its_fallback_for_what_it_cannot_use(standard):
    source = """
        kernel void rotate_bits(global uint* x) {
        #if defined(cl_amd_media_ops)
          x[0] = amd_bitalign(x[0], x[0], 8u);
        #elif defined(cl_intel_subgroups)
          x[0] = intel_sub_group_shuffle(rotate(x[0], 24u), 0);
        #elif defined(__opencl_c_kernel_clock_scope_device) || defined(cl_khr_kernel_clock)
          x[0] = 0;
        #else
          x[0] = x[0] >> 8 | x[0] << 24;
        #endif
        }"""
    x = np.array([0x11223344], np.uint32)
    with ferry.device_scope("opencl"):
        ferry.Program(source, options=f"-cl-std={standard}").kernel("rotate_bits")((1,), x)
    assert x[0] == 0x44112233
