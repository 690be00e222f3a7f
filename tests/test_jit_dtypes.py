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
    function, a = on_two_paths(tmp_path, expression), np.array([2**53 + 1, 3])
    compiled = ferry.jit(function)
    assert_same(compiled(a, False), function(a, False))
    with pytest.raises(TypeError, match=r"app.py:4: .*give the number one type"):
        compiled(a, True)


def test_a_number_of_two_types_serves_where_the_dtype_is_the_same(tmp_path):
    same = "a / s, a * 1.0 * s, a > s, np.array([[s, 1], [0.5, 2]]), np.append(a * 1.0, a[1] if flag else 0.5)"
    given = "np.full(2, s, int), np.array([s, 0.5], int), np.array([s for _ in a], int), np.arange(s, 0, dtype=float)"
    function, a = on_two_paths(tmp_path, f"{same}, {given}"), np.array([2**53 + 1, 3])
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
