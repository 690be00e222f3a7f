import importlib.util
import json
import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import ferry

pytest.register_assert_rewrite("jit_checks")

ROOT = Path(__file__).parent.parent
BUILD = Path(os.environ.get("FERRY_BUILD_DIR", ROOT / "build"))
FERRY = BUILD / "bin" / "ferry"
CLANG_VERSION = (ROOT / "cmake" / "clang-version").read_text().strip()
CLANG, CLANGXX = f"clang-{CLANG_VERSION}", f"clang++-{CLANG_VERSION}"
KERNELS = ROOT / "tests" / "kernels"
FAKES = BUILD / "tests" / "fakes"
PROGRAMS = ROOT / "tests" / "programs"

os.environ.setdefault("FERRY_CACHE_DIR", str(BUILD / "tests" / "cache"))  # for this process; see run()
os.environ["FERRY_VERIFY"] = "1"  # LLVM's verifier follows each of the compiler's passes
os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")  # or PoCL compiles each kernel twice
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


def run(*command, check=True, cwd=None, **variables):
    """Runs a command with only the given FERRY_* variables, and the verifier."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("FERRY_")}
    environment = inherited | {"FERRY_VERIFY": "1"} | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, env=environment, cwd=cwd, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done


def fake(traits):
    # By name, since LD_PRELOAD cannot hold a path with a space.
    return {"LD_PRELOAD": "libfake_opencl.so", "LD_LIBRARY_PATH": BUILD / "lib", "FAKE_OPENCL": traits}


def fake_cuda(traits="", gpus=90, version=13000, has_nvrtc=True):
    """The stand-in for NVIDIA's driver, and perhaps that for its compiler."""
    variables = {"FAKE_CUDA": traits, "FAKE_CUDA_GPUS": gpus, "FAKE_CUDA_VERSION": version}
    return variables | {"LD_LIBRARY_PATH": FAKES / "driver"} | ({"CUDA_HOME": FAKES / "toolkit"} if has_nvrtc else {})


def load(path, text, **options):
    """The module with this source."""
    path.write_text(text, **{"encoding": "utf-8"} | options)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def in_node(script, calls):
    """The result of each (function, arguments), or the name of what it throws."""
    driver = f"""
        console.log(JSON.stringify({json.dumps(calls)}.map(([name, given]) => {{
            try {{ return eval(name)(...given) ?? null; }} catch (error) {{ return error.name; }}
        }})));"""
    done = subprocess.run(["node", "-"], input=script + driver, capture_output=True, encoding="utf-8", timeout=60)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (ArithmeticError, LookupError, ValueError) as error:
        return type(error).__name__


def line_of(path, text):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch, worker_id):
    """Each test starts with an empty cache, in the default place."""
    monkeypatch.setenv(
        "POCL_CACHE_DIR", str(BUILD / "tests" / f"pocl-cache-{worker_id}")
    )  # PoCL may crash if it is shared
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "caché folder"))
    return tmp_path / "caché folder" / "ferry"


@pytest.fixture(scope="session")
def scenarios(tmp_path_factory):
    program = tmp_path_factory.mktemp("scenarios") / "scenarios"
    run(FERRY, "c++", "-O1", PROGRAMS / "scenarios.cpp", "-o", program)
    return program


@pytest.fixture(params=["opencl", "cuda"])
def device(request):
    if request.param == "cuda" and "cuda:0" not in run(FERRY, "devices").stdout:
        pytest.skip("no CUDA device")
    return request.param


@pytest.fixture(params=["host", "opencl", "cuda"])
def backend(request):
    """The default device of a test that uses Ferry in this process."""
    if request.param == "cuda" and not any(each.id.startswith("cuda") for each in ferry.devices()):
        pytest.skip("no CUDA device")
    with ferry.device_scope(request.param) as chosen:
        yield chosen
