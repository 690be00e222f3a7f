import os
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import BUILD, ROOT, fake, run

CLASSES = ["double", "single", "double_complex", "single_complex"]
CLASSES += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder of the installed package, and a command that lacks only its code."""
    home = tmp_path_factory.mktemp("octave") / "mes paquets"
    home.mkdir()
    (package,) = (BUILD / "octave").glob("ocl-*.tar.gz")
    start = f'pkg ("prefix", "{home}", "{home}"); pkg ("local_list", "{home}/list");'
    command = ["octave-cli", "--no-init-file", "--no-history", "--path", ROOT / "tests" / "octave", "--eval"]
    run(*command, f'{start} pkg ("install", "-local", "{package}");')
    return home, lambda code, *options: [command[0], *options, *command[1:], f"{start} pkg load ocl; {code}"]


@pytest.fixture(scope="module")
def octave(installed):
    """Runs code with the package installed and loaded."""
    home, command = installed

    def evaluate(code, device="opencl", **variables):
        variables = {"FERRY_DEVICE": device, "FERRY_CACHE_DIR": BUILD / "tests" / "cache"} | variables
        return run(*command(code), cwd=home, **variables)

    return evaluate


def test_every_function_of_every_class(octave):
    def check(kind):
        # Interpreted, every shape is cheap. One shape is enough to build each function's kernels for the class.
        shapes = "{[2, 3], [1, 3], [2, 1, 2], [1, 1], [0, 0], [0, 3]}"
        interpreted = octave(f'check_functions ("{kind}", {shapes})', "host")
        compiled = octave(f'check_functions ("{kind}", {{[2, 3]}}, 1:2)', "host", FERRY_INTERPRET=0)
        return interpreted.stdout + compiled.stdout

    with ThreadPoolExecutor(2) as pool:
        assert not any(pool.map(check, CLASSES))


def test_every_function_on_a_device(octave, device):
    code = 'check_functions ("single", {[2, 3], [0, 3]}, 1:3)'
    assert octave(code, device, FERRY_ZERO_COPY=0, FERRY_INTERPRET=0).stdout == ""


@pytest.mark.parametrize("check", ["check_linear_algebra", "check_signals", "check_statistics", "check_gpu_array"])
def test_what_programs_for_gpu_arrays_use(octave, check):
    assert octave(check, "host").stdout == ""


@pytest.mark.parametrize("check", ["check_indexing", "check_rules", "check_domains", "check_forms", "check_complex"])
def test_matrices(octave, backend, check):
    # Each case builds kernels, which takes PoCL long. The host runs them all.
    every = os.environ.get("CHECK_EVERY", 5 if backend.id.startswith("opencl") else 1)
    assert octave(check, backend.id, FERRY_ZERO_COPY=0, CHECK_EVERY=every).stdout == ""


def test_integers_and_masks_have_the_hosts_values(octave):
    with ThreadPoolExecutor(2) as pool:
        assert not any(
            pool.map(lambda seeds: octave(f"check_classes ({seeds})", "host").stdout, ["1:60", "[61:120, 1288, 1767]"])
        )


def test_integers_and_masks_on_a_device(octave, device):
    assert octave("check_classes (121:135)", device, FERRY_ZERO_COPY=0, FERRY_INTERPRET=0).stdout == ""


def test_integers_and_masks_on_a_device_without_doubles(octave):
    code = "U = ocl_uint8 ([200, 101]); disp (gather (U / 2 + 170)); disp (gather (sum (U > 100) / 4));"
    code += "try, gather (0.3 * U); catch failure, disp (failure.message); end"
    halves, count, refusal = octave(code, **fake("no-fp64")).stdout.splitlines()
    assert (halves.split(), float(count)) == (["255", "221"], 0.5)
    assert "double" in refusal


def test_complex_powers_on_a_device_without_doubles(octave):
    code = "A = ocl_single ([-4, 0.5]); assert (gather ([sqrt(A), (-4) .^ A]), single ([2i, 0.5^0.5, 1/256, 2i]), 1e-6)"
    octave(code, **fake("no-fp64"))


def test_saved_matrices(octave):
    done = octave("check_saving", "host")
    assert (done.stdout, done.stderr) == ("", "")


def test_matrices_where_the_contexts_device_is_not_the_default(octave):
    assert octave("check_rules", "auto").stdout == ""


@pytest.mark.parametrize("zero_copy", [0, 1])
def test_programs(octave, zero_copy):
    assert octave("check_programs", FERRY_ZERO_COPY=zero_copy).stdout == ""


def test_template_kernels(octave, device):
    assert octave("check_templates", device).stdout == ""


def test_a_bad_index_in_a_kernel_is_an_error(octave, device):
    source = "kernel void k (global int* y, global const int* at) { y[*at] = 7; }"
    code = f'p = ocl_program ("{source}", "-cl-std=CLC++");'
    code += 'poke = @(at) gather (p ("k", 1, {2; "int32"}, ocl_int32 (at)));'
    code += """for at = [2, -1, 2e9], expect_error (@() poke (at), "of 'y'"); end; disp (poke (1)')"""
    assert octave(code, device).stdout.split() == ["0", "7"]


def test_ctrl_c_stops_an_endless_kernel(installed, device):
    home, command = installed
    source = "kernel void k (global volatile int* y, int n) { while (*y != n) *y += 2; }"
    code = f'p = ocl_program ("{source}", "-cl-std=CLC++"); count = @(n) gather (p ("k", 1, {{1; "int32"}}, n));'
    code += 'disp (count (4)); fflush (stdout); try, count (3); end; disp ("went on");'
    environment = os.environ | {"FERRY_DEVICE": device, "FERRY_CACHE_DIR": str(BUILD / "tests" / "cache")}
    options = ["--quiet", "--interactive", "--no-line-editing"]
    with subprocess.Popen(
        command("PS1 ('');", "--persist", *options),
        cwd=home,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as session:
        try:
            session.stdin.write(code + "\n")
            session.stdin.flush()
            assert session.stdout.readline() == "4\n"
            time.sleep(0.3)  # so that the kernel has started
            session.send_signal(signal.SIGINT)
            assert session.communicate("disp (count (6))\n", timeout=60)[0].split() == ["6"]
        finally:
            session.kill()


def test_contexts(octave):
    assert "all passed" in octave("check_context", "auto").stdout


def test_a_chain_is_one_kernel(octave):
    code = "[a, b, c] = deal (gpuArray ([3, 5]), gpuArray ([4, 12]), gpuArray (1:2));"
    code += "disp (gather (sqrt (a.^2 + b.^2) .* c + 1))"
    done = octave(code, FERRY_TRACE=1, FERRY_INTERPRET=0)
    assert (done.stdout.split(), done.stderr.count(" launch")) == (["6", "27"], 1)


def test_what_is_known_of_the_values_spares_their_check(octave):
    code = "[a, u] = deal (gpuArray ([-3, 5; 4, 12]), rand (2, 'gpuArray')); p = abs (a) + 1; gather (u);"
    code += "s = sum (p(:, 1:2)); d = p * p'; sqrt (d); !d; fputs (stderr, 'begin');"
    code += "log (p ./ u) + sqrt (a .* a) + acos (cos (a)) + max (a, 0) .^ 0.3 + a .^ (2:3) + sqrt (-2 * log (u));"
    code += "log (exp (a) ./ s) + sqrt (d) + sqrt (1 - u .^ 2) + log1p (a > 0); (a & d) | !(u + 1) | xor (a, 0);"
    done = octave(code, FERRY_TRACE=1, FERRY_INTERPRET=0)
    assert " launch" not in done.stderr.partition("begin")[2]


def test_complex_arithmetic_on_finite_numbers_is_one_kernel(octave):
    code = "[z, t] = deal (gpuArray ([1i, 2 + 1i]), gpuArray ([0, 0])); y = (z .* z + 1) .^ 2 .* exp (1i * t) / 2;"
    done = octave(f"{code} printf ('%g ', abs (y .* conj (y) + y .^ 3 * 0))", FERRY_TRACE=1, FERRY_INTERPRET=0)
    assert (done.stdout.split(), done.stderr.count(" launch")) == (["0", "256"], 1)


def test_a_chain_that_saturates_is_one_kernel(octave):
    code = "[a, b] = deal (ocl_uint8 ([30, 250]), ocl_uint8 ([4, 120])); disp (gather (0.3 * a + b * 2 - (a > 99)))"
    done = octave(code, FERRY_TRACE=1, FERRY_INTERPRET=0)
    assert (done.stdout.split(), done.stderr.count(" launch")) == (["17", "254"], 1)


def test_arrayfun_agrees_with_the_hosts(octave):
    assert octave("check_arrayfun (true)", "host").stdout == ""


def test_arrayfun_on_a_device(octave, device):
    assert octave("check_arrayfun (false)", device, FERRY_ZERO_COPY=0).stdout == ""


def test_arrayfun_is_one_kernel_for_all_sizes_and_captured_values(octave, tmp_path):
    (code,) = re.findall(r"(?s)```octave\n(.*?)```", (ROOT / "docs" / "octave-arrayfun.md").read_text())
    code = code.replace("0.01", "0.1")  # a long launch has a variant of its own, in which each item looks for Ctrl-C
    code += "for n = 2:4, arrayfun (@escape, gpuArray (1:n), (1:n)', n); end;"
    code += "for n = 2:4, A = gpuArray (1:n); arrayfun (@(k) A(k) * n, A); end"
    done = octave(code, "host", FERRY_TRACE=1, FERRY_DUMP=tmp_path)
    assert (done.stderr.count(" launch"), len(list(tmp_path.glob("*.c")))) == (7, 2)


def test_the_host_serves_unless_a_device_was_asked_for(octave, tmp_path):
    code = "try, disp (gather (sum (oclArray ([2, 4, 6])))); catch failure, disp (failure.message); end"
    assert octave(code, "auto").stdout == "12\n"
    for broken in ({"OCL_ICD_VENDORS": tmp_path}, fake("no-context")):
        assert octave(code, "auto", **broken).stdout == "12\n"
        assert octave(code, "opencl", **broken).stdout.startswith("ocl: ")


def test_clearing_unloading_and_leaving_with_live_matrices(octave):
    done = octave(
        "A = ocl_ones (9) + 1; clear all; B = ocl_ones (9) + 1; pkg unload ocl;"
        "disp (double (B(1) + 1)); pkg load ocl; C = sum (B);"
    )
    assert (done.stdout, done.stderr) == ("3\n", "")


def test_each_function_has_help(octave):
    names = [path.stem for path in (BUILD / "octave" / "ocl" / "inst").glob("*.m")]
    texts = octave("".join(f'disp (strtok (help ("{name}"), "\\n"));' for name in names)).stdout.splitlines()
    assert [name for name, text in zip(names, texts, strict=True) if f"{name} (" not in text] == []
    assert len(names) > 20


def test_the_manuals_example(octave):
    (code,) = re.findall(r"(?s)```octave\npkg install.*?\n(.*?)```", (ROOT / "docs" / "octave.md").read_text())
    assert octave(f"{code} disp (isequal (gather (B), 2 * gather (A)))").stdout == "1\n"


def test_the_demo_saves_its_picture(octave, tmp_path):
    octave(f'addpath ("{ROOT}/examples/octave"); mandelbrot ("{tmp_path}/set.png", 64)', "host")
    assert (tmp_path / "set.png").read_bytes().startswith(b"\x89PNG")
