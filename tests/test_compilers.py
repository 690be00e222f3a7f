"""The compilers of other GPUs take Ferry's kernels. scripts/check-compilers brings those that a machine lacks."""

import os
import shutil
from pathlib import Path

import pytest
from conftest import CLANG, FERRY, PROGRAMS, ROOT, fake, fake_cuda, run

# Each folder holds pip's wheel of one release.
DOWNLOADS = os.environ.get("NVRTC_WHEELS")
ARCHITECTURES = {
    11: [52, 60, 70, 75, 80, 90],
    12: [52, 61, 70, 75, 86, 90, 100, 120],
    13: [75, 80, 89, 90, 100, 120],
}
IS_THOROUGH = DOWNLOADS is not None


@pytest.fixture(scope="module")
def every_skeleton(tmp_path_factory):
    program = tmp_path_factory.mktemp("skeletons") / "every_skeleton"
    run(FERRY, "c++", "-O0", PROGRAMS / "every_skeleton.cpp", "-o", program)
    return program


@pytest.fixture(scope="module")
def opencl_kernels(every_skeleton, tmp_path_factory):
    """The texts that a GPU gets which is not NVIDIA's."""
    folder = tmp_path_factory.mktemp("kernels")
    settings = {"FERRY_DEVICE": "opencl", "FERRY_SCHEDULE": "each", "FERRY_DUMP": folder, "FERRY_CACHE_DIR": folder}
    run(every_skeleton, **settings, **fake("gpu idle"))
    kernels = sorted(folder.glob("*.cl"))
    assert len(kernels) >= 8
    return kernels


def build_for_cuda(program, architecture, **variables):
    gpu = fake_cuda("idle", gpus=architecture, has_nvrtc=False) | variables
    assert run(program, FERRY_DEVICE="cuda", FERRY_SCHEDULE="each", **gpu).stdout == "done\n"


@pytest.mark.parametrize("guards", [{}, {"FERRY_CHECK": 1, "FERRY_TIMEOUT": 100}][: 2 if IS_THOROUGH else 1])
def test_the_installed_nvrtc_on_an_old_gpu(every_skeleton, guards):
    build_for_cuda(every_skeleton, 75, PYTHONPATH=ROOT / ".venv" / "nvrtc", **guards)


@pytest.mark.skipif(not IS_THOROUGH, reason="needs the downloads of scripts/check-compilers")
@pytest.mark.parametrize(("release", "architecture"), [(r, a) for r, known in ARCHITECTURES.items() for a in known])
def test_each_nvrtc_on_each_gpu(every_skeleton, release, architecture):
    (library,) = Path(DOWNLOADS, str(release)).glob("nvidia/*/lib/libnvrtc.so.*")
    toolkit = {"CUDA_HOME": library.parent.parent}
    listed = run(FERRY, "devices", **fake_cuda(gpus=architecture, has_nvrtc=False), **toolkit).stdout
    assert f"NVRTC     {library}\n" in listed
    build_for_cuda(every_skeleton, architecture, **toolkit)


@pytest.mark.parametrize("gpu", ["gfx906", "gfx90a", "gfx1030", "gfx1100"][: 4 if IS_THOROUGH else 1])
def test_amds_compiler(opencl_kernels, gpu, tmp_path):
    """ROCm's compiler is Clang with this target. Its builtins stay as calls."""
    flags = ["--target=amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-nogpulib", "-cl-std=CL1.2", "-O2", "-w", "-c"]
    run(CLANG, *flags, *opencl_kernels, cwd=tmp_path)
    assert len(list(tmp_path.glob("*.o"))) == len(opencl_kernels)


@pytest.mark.skipif(shutil.which("ocloc") is None, reason="needs the downloads of scripts/check-compilers")
@pytest.mark.parametrize("gpu", ["skl", "tgllp", "dg2"])
def test_intels_compiler(opencl_kernels, gpu, tmp_path):
    has_fp64 = gpu == "skl"
    for kernel in opencl_kernels:
        if has_fp64 or "#define FERRY_FP64 0" in kernel.read_text():
            run("ocloc", "compile", "-file", kernel, "-device", gpu, "-options", "-cl-std=CL1.2 -w", cwd=tmp_path)
