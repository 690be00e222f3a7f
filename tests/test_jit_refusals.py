"""What ferry.jit refuses, and what it then says."""

import numpy as np
import pytest
from conftest import load
from jit_checks import random

import ferry


@pytest.mark.parametrize(
    ("lines", "marked", "cure"),
    [
        (
            "return np.linalg.tensorinv(a)",
            "np.linalg.tensorinv(a)",
            "numpy.linalg.tensorinv is not compiled; call it outside",
        ),
        ("return a.sum(where=a > 0)", "a.sum(where=a > 0)", "only for the parameters"),
        ("found = []; found.append(a[0])", "found.append", "make an array with np.empty"),
        ("b = a.astype(int); b += 0.5", "b += 0.5", "use astype"),
        ("b = a if a[0] else a[None]; return b", "a if a[0] else a[None]", "axes on one path"),
        ("return np.convolve(a, a, 'f')", "np.convolve(a, a, 'f')", "use 'full'"),
        ("last[0] = 1", "last[0]", "store into an array"),
        ("return 1 if a > 0 else 0", "a > 0", r"\.any\(\)"),
        ("np.broadcast_to(a, (2, 3))[0] = 1", "np.broadcast_to(a, (2, 3))[0]", "read-only"),
        ("for i in prange(3): a[i] = last = last + 1", "for i in prange(3): a[i] = last = last + 1", "use range"),
    ],
)
def test_a_refusal_has_a_caret_and_a_cure(tmp_path, lines, marked, cure):
    text = f"import numpy as np\nfrom ferry import prange\ndef f(a, last=0):\n    {lines}\n"
    with pytest.raises(ferry.TranslationError, match=f"app é.py:4: .*{cure}") as refused:
        ferry.jit(load(tmp_path / "app é.py", text).f)(np.ones(3), [0] if "last[" in lines else 0)
    _, line, carets = str(refused.value).splitlines()
    assert line[carets.index("^") : len(carets)] == marked


def test_only_the_real_max_is_a_fold():
    def maximum(x, y):
        return x + y

    @ferry.jit
    def total(a):
        s = 0.0
        for i in ferry.prange(len(a)):
            s = maximum(s, a[i])
        return s

    with pytest.raises(ferry.TranslationError, match="'s' goes from one iteration"):
        total(random(3))


def test_options():
    assert ferry.jit(parallel=True, cache=True, nogil=True, fastmath=True)(abs)(-2) == 2
    with pytest.raises(ferry.ArgumentError, match="no option 'paralel'"):
        ferry.jit(paralel=True)
    with pytest.raises(ferry.TranslationError, match="timedelta64"):
        ferry.jit(lambda x: x + 1)(np.timedelta64(1, "s"))
    with pytest.raises(ferry.ArgumentError, match="no signature"):
        ferry.jit("float64(float64)")
    assert ferry.prange(1, 7, 2) == range(1, 7, 2)
