"""Which kernels array code builds, and that the interpreter changes no result."""

import sys
import textwrap

import pytest
from conftest import run

HEAD = "import ferry\nimport numpy as np\n"


def output_of(text, **environment):
    return run(sys.executable, "-c", HEAD + textwrap.dedent(text), **environment).stdout


def test_a_loop_that_tests_each_step_builds_few_kernels():
    text = """
        x, wanted = ferry.asarray(np.linspace(0, 1, 100)), np.linspace(0, 1, 100)
        for _ in range(30):
            new, new_wanted = ferry.cos(x), np.cos(wanted)
            np.testing.assert_allclose(float(abs(new - x).max()), abs(new_wanted - wanted).max(), 1e-9)
            x, wanted = new * 1, new_wanted
        print(ferry.stats().builds)"""
    assert 0 < int(output_of(text, FERRY_DEVICE="host", FERRY_INTERPRET="0")) <= 6


@pytest.mark.parametrize("result", ["total", "total.sum()"])
def test_an_expression_still_fits_a_kernel_once_its_parts_are_stored(result):
    text = f"""
        def parts_and_total(x):
            parts = [x]
            for _ in range(59):
                parts.append(-parts[-1])
            total = sum(parts[1:], parts[0]) + x
            return parts, total
        a = np.arange(24.0).reshape(2, 3, 4)
        parts, total = parts_and_total(ferry.asarray(a))
        for part in parts:
            ferry.evaluate(part)
        got = np.asarray({result})
        _, total = parts_and_total(a)
        print(np.array_equal(got, {result}))"""
    assert output_of(text, FERRY_DEVICE="opencl", FERRY_INTERPRET="0").split() == ["True"]


@pytest.mark.parametrize("step", ["u[1:-1] += 1", "u = u + 1", "u[5, 5] += 1"])
def test_small_results_do_not_keep_large_arrays(step):
    text = f"""
        import resource
        def history(u):
            kept = []
            for _ in range(50):
                {step}
                kept += [u[5].copy(), u[5, 5], u[5, ::50] * 2, u[[5, 6], 5]]
            return kept
        peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        wanted, before = history(np.ones((2000, 1000))), peak()
        got = history(ferry.ones((2000, 1000)))
        print(peak() - before, all(np.array_equal(np.asarray(a), b) for a, b in zip(got, wanted)))"""
    megabytes, is_right = output_of(text, FERRY_DEVICE="host").split()
    assert is_right == "True"
    assert int(megabytes) < 200  # an array for each step would take 800


@pytest.mark.parametrize("selector", ["host", "opencl"])
def test_small_operations_build_nothing_until_they_are_hot(selector):
    text = """
        a = np.arange(600.0).reshape(20, 30)
        x = ferry.asarray(a)
        for work in (lambda m: np.sin(m).sum(), lambda m: m.max(0), lambda m: m.cumsum(), lambda m: m[m % 7 > 3]):
            np.testing.assert_allclose(np.asarray(work(x)), work(a), 1e-12)
        print(ferry.stats().builds)
        y = ferry.asarray(np.zeros(60000))
        for _ in range(300):
            y += 1
            ferry.evaluate(y)
        print(ferry.stats().builds, float(y[-1]))"""
    assert output_of(text, FERRY_DEVICE=selector, FERRY_ZERO_COPY="1").split() == ["0", "1", "300.0"]


def test_the_interpreter_gives_the_bits_of_the_kernel():
    text = """
        reals = np.array([0, -0.0, 1, -1, 0.3, -2.5, 7, 1e-40, 3e38, np.inf, -np.inf, np.nan])
        wholes = np.array([0, 1, -1, 2, -7, 8, 31, 64, 127, -128, 2**31, -(2**63)])
        for values, names in (
            (reals, "add divide floor_divide remainder power arctan2 maximum logaddexp less"),
            (wholes, "subtract multiply floor_divide remainder left_shift right_shift bitwise_xor greater_equal"),
        ):
            for dtype in ("f4", "f8") if values is reals else ("i1", "u2", "i4", "i8", "u8"):
                a, b = (ferry.asarray(each.astype(dtype)) for each in np.meshgrid(values, values))
                results = [getattr(ferry, name)(a, b) for name in names.split()] + [a.astype("f4"), a.astype(bool)]
                ferry.evaluate(*results)
                for each in map(np.asarray, results):
                    print(dtype, each.tolist())
        print(ferry.stats().builds > 0)"""
    interpreted, compiled = (output_of(text, FERRY_DEVICE="host", FERRY_INTERPRET=on).splitlines() for on in "10")
    assert interpreted[:-1] == compiled[:-1]
    assert (interpreted[-1], compiled[-1]) == ("False", "True")
