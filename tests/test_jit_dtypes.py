"""The dtypes of what ferry.jit computes, and numbers at their limits."""

import numpy as np
import pytest
from conftest import load
from jit_checks import agrees, assert_same, random

import ferry


def test_a_prange_folds_in_the_type_of_its_variable():
    def folds(a):
        real, wide, has_nine, all_small = 0.0, np.int64(0), False, True
        for i in ferry.prange(len(a)):
            real += a[i]
            wide -= a[i]
            all_small = all_small and bool(a[i] < 9)
            if a[i] == 9:
                has_nine = True
        return real, wide, has_nine, bool(all_small)

    agrees(folds, (random(300_000, dtype=np.uint8),), (np.ones(300_000, np.uint8),))


def on_two_paths(tmp_path, expression):
    text = f"import numpy as np\ndef f(a, flag):\n    s = a[0] if flag else 0.5\n    return {expression}\n"
    return load(tmp_path / "app.py", text).f


@pytest.mark.parametrize(
    "expression",
    [
        "a * s",
        "np.where(a > 3, s, 0)",
        "np.full(2, s)",
        "np.array([[s, 1], [2, 3]])",
        "np.array([s for _ in a])",
        "np.append(a, s)",
        "np.arange(s, s + 2)",
        "np.hstack((a, s))",
        "a.astype(np.uint8) + (1 if flag else a[1])",
    ],
)
def test_an_array_never_gets_the_dtype_of_another_path(tmp_path, expression):
    function, a = on_two_paths(tmp_path, expression), np.array([13, 3])
    compiled = ferry.jit(function)
    assert_same(compiled(a, False), function(a, False))
    with pytest.raises(TypeError, match=r"app.py:4: .*give the number one type"):
        compiled(a, True)


def test_a_number_of_two_types_serves_where_the_dtype_is_the_same(tmp_path):
    same = "a / s, a * 1.0 * s, a > s, np.array([[s, 1], [0.5, 2]]), np.append(a * 1.0, a[1] if flag else 0.5)"
    given = "np.full(2, s, int), np.array([s, 0.5], int), np.array([s for _ in a], int), np.arange(s, 0, dtype=float)"
    own = "np.round(s), np.round(s, 1), np.round(s, -1), np.clip(s, 0, None), np.hstack((a * 1.0, s % 7))"
    function, a = on_two_paths(tmp_path, f"{same}, {given}, {own}"), np.array([2**53 + 1, 3])
    compiled = ferry.jit(function)
    for flag in (False, True):
        for got, wanted in zip(compiled(a, flag), function(a, flag), strict=True):
            assert (got.dtype, got.tolist()) == (wanted.dtype, wanted.tolist())


@pytest.mark.parametrize("expression", ["np.array([1, s], np.int8)", "np.full_like(a, int(s), np.uint8)"])
def test_a_number_must_fit_a_new_array(tmp_path, expression):
    function = on_two_paths(tmp_path, expression)
    for each in (function, ferry.jit(function)):
        with pytest.raises(OverflowError):
            each(np.array([300]), True)


def test_a_result_that_its_dtype_cannot_hold_is_an_error():
    with pytest.raises(ValueError, match="give it a complex matrix"):
        ferry.jit(lambda a: np.linalg.eigvals(a), device="host")(np.array([[0.0, 1], [-1, 0]]))
    with pytest.raises(ValueError, match="give it a matrix of floats"):
        ferry.jit(lambda a: np.linalg.matrix_power(a, -1), device="host")(np.array([[2, 1], [1, 3]]))


def assert_each_agrees(tmp_path, parameters, expressions, calls):
    """All are compiled as one function, whose first argument picks one, so that each may raise on its own."""
    texts = [each.strip() for line in expressions.strip().splitlines() for each in line.split(";")]
    branches = "".join(f"    r{k} = ({text}) if which == {k} else None\n" for k, text in enumerate(texts))
    results = ", ".join(f"r{k}" for k in range(len(texts)))
    source = f"import numpy as np\ndef f(which, {parameters}):\n{branches}    return {results}\n"
    function = load(tmp_path / "app.py", source).f
    compiled = ferry.jit(function, device="host")

    def seen(call, k, given):
        try:
            with np.errstate(all="ignore"):
                result = np.asarray(call(np.int32(k), *given)[k])
        except OverflowError:
            return "OverflowError"
        return result.dtype, result.tolist()

    for given in calls:
        for k, text in enumerate(texts):
            assert seen(compiled, k, given) == seen(function, k, given), (text, given)


def test_a_choice_keeps_the_type_of_numpys_operand(tmp_path):
    expressions = """
        np.maximum(u[0], n); np.minimum(n, u[0]); np.maximum(u[0], n) * 100; np.maximum(u, n); np.fmin(u[0], n)
        np.where(n > 0, n, u[0]); np.where(n > 0, u[0], n); np.where(u > 9, n, u); np.maximum(w, n)
        np.clip(u[0], n, 250); np.clip(u[0], -1, n); np.clip(u[0], n, None); np.clip(u[0], None, n); np.clip(u, n, 999)
        np.clip(n, u[0], u[1]); np.clip(u, n, np.int8(9)); np.clip(u[0], 280.0, 300); np.clip(u[0], -(10**30), 10**30)
        np.clip(w, n, 2**64); np.clip(u > 9, n, 500); np.maximum(w, np.int64(n)); np.where(n > 0, w, np.int8(-1))
        np.maximum(u[0], 2**70); np.where(n < 999, 2**70, u[0]); np.maximum(np.float32(n), 2**70)
        np.maximum(u[0], 300); np.minimum(n, True)"""
    u, w = np.uint8([7, 200]), np.uint64(2**63 + 5)
    assert_each_agrees(tmp_path, "u, w, n", expressions, [(u, w, n) for n in (-200, -1, 100, 300)])


def test_bools_are_divided_shifted_and_raised_as_int8(tmp_path):
    expressions = """
        m[0] // t; m[0] % t; m[0] << t; m[0] >> t; m[0] ** t; (m[0] << t) * 100; m[0] // True; True ** m[0]; m[0] ** 2
        m // t; m % t; m << m; m >> t; m ** m; m ** 2; m ** 3; m // 1; np.square(m); np.square(t); np.conj(m)
        np.fmod(m, t); np.reciprocal(t); np.divmod(m, t)[0]; divmod(m[0], t)[1]; np.power(True, True)
        bool(t) << bool(t); m[0] / t * np.float32(1); np.fmax(m, t)"""
    assert_each_agrees(tmp_path, "m, t", expressions, [(np.array([k, not k]), np.True_) for k in (True, False)])


def test_a_function_of_16_bit_integers_gives_float32(tmp_path):
    expressions = """
        np.sqrt(s); np.sqrt(s[0]); np.sqrt(s.astype(np.uint16)); np.copysign(s, n); np.copysign(s, np.int8(-1))
        np.copysign(s, -1.0); np.copysign(s, np.int32(n)); np.sqrt(s * np.int32(1)); s ** 0.5; s / s; np.rint(s)"""
    assert_each_agrees(tmp_path, "s, n", expressions, [(np.int16([2, 7]), -3)])


def test_a_range_may_step_past_64_bits():
    def walk(start, stop, step):
        seen, total = np.zeros(len(range(start, stop, step)), np.int64), 0
        for i in ferry.prange(start, stop, step):
            seen[(i % 7) % len(seen)] += 1
        for i in range(start, stop, step):
            total += i % 1000
        for i in range(2**63 - 6, max(stop, 2**63 - 6), 4):
            total += i % 10
        for i in range(0, 2**63 - 1, 2**62 + 1):
            total += i % 10
        lengths = len(range(start, stop, 2**40)), len(range(min(start, stop), max(start, stop), -1))
        return seen, total, lengths, np.array(range(start, stop, step), np.int64)

    top = 2**63 - 1
    spans = (0, top, 2**62 + 1), (-top, top, top), (top, -top - 1, -top - 1), (top - 9, top, 7), (top, -top, 3)
    agrees(walk, *spans, device="host")
