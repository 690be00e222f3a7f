"""Rows, local arrays and objects in a loop's body, against the interpreter."""

import dataclasses
import enum
import functools
import math
import operator
import random
import sys
import types

import numpy as np
import pytest
from conftest import load, run

import ferry


def filled(*shape):
    return np.random.default_rng(2).random(shape) + 0.5


def expect_as_serial(count, body, *arrays):
    copies = [each.copy() for each in arrays]
    ferry.parallel_for(count, body, *arrays)
    for index in range(count):
        body(index, *copies)
    for got, wanted in zip(arrays, copies, strict=True):
        for field in wanted.dtype.names or [...]:
            np.testing.assert_allclose(got[field], wanted[field], rtol=1e-12)


def test_rows_and_slices(backend):
    def body(i, points, out):
        x, y, z = gap = points[i] - points[0]
        out[i, :3] = np.cross(gap, points[1]) / (1 + np.linalg.norm(gap))
        out[i, 3:] = (x + y * z, points[: i + 1, 0] @ points[: i + 1, 1], np.interp(x, [-1, 1], points[2, :2]))
        out[i, 1:] += out[i, :-1]

    expect_as_serial(9, body, filled(9, 3), np.zeros((9, 6)))


def test_local_arrays_take_their_size_from_the_call(backend):
    def body(i, rows):
        old, state = np.zeros(rows.shape[1]), rows[i].copy()
        for _ in range(i):
            old, state = state, state[::-1] * 0.5 + old
        rows[i] = state - old

    for width in (3, 700):
        expect_as_serial(5, body, filled(5, width))


def test_a_local_array_that_is_too_large_is_an_error(backend):
    def body(i, sizes):
        own = np.ones(sizes[i], np.int8)
        own[i] = 2
        sizes[i] = own.sum()

    expect_as_serial(2, body, np.array([5, 900]))
    with pytest.raises(MemoryError, match="a row for each iteration"):
        ferry.parallel_for(2, body, np.array([5, 10**6]))


class Scheme(enum.Enum):
    EULER = "euler"
    MIDPOINT = "midpoint"


@dataclasses.dataclass
class Settings:
    scheme: Scheme
    step: float


def test_options_and_functions_are_values():
    def advance(slope, y, settings, weights=None):
        def euler(length):
            return y + length * slope(y)

        if settings.scheme is Scheme.EULER:
            return euler(settings.step)
        return (y + settings.step * slope(euler(settings.step / 2))) * (1 if weights is None else weights[0])

    def body(i, y):
        for slope in (math.sin, compiled_elsewhere, functools.partial(operator.mul, options["rate"])):
            y[i] = advance(slope, y[i], settings, y[:0:-1] if options.get("mode") == "weighted" else None)

    def halved(x):
        return x / 2

    compiled_elsewhere = ferry.jit(halved)
    for scheme in Scheme:
        settings, options = Settings(scheme, 0.1), {"rate": len(scheme.value), "mode": "plain"}
        expect_as_serial(4, body, filled(4))
    scale = functools.partial(lambda factor, i, y: ferry.atomic_add(y, i, factor), 3)
    expect_as_serial(4, scale, filled(4))


@pytest.mark.parametrize(
    "fields", [[("x", "f8"), ("v", "f8", 2), ("id", "i8")], [("id", "i1"), ("x", ">f8"), ("v", "f8", 2)]]
)
def test_records(backend, fields):
    def body(i, stars):
        star = stars[i]
        star["x"] += stars["v"][i] @ star["v"]
        stars["id"][i] = i + len(stars)

    stars = np.zeros(5, fields)
    stars["x"], stars["v"] = filled(5), filled(5, 2)
    expect_as_serial(5, body, stars)


def test_a_column_of_a_table(monkeypatch):
    class Series:
        def __init__(self, index):
            self.index = index

        def to_numpy(self):
            return np.arange(3.0)

    monkeypatch.setitem(sys.modules, "pandas", types.SimpleNamespace(Series=Series))
    assert ferry.parallel_reduce(0, 3, 0.0, operator.add, lambda i, column: column[i], Series(range(3))) == 3
    with pytest.raises(ferry.TranslationError, match="skipping NaNs"):
        ferry.jit(lambda column: column.sum())(Series(range(3)))
    with pytest.raises(ferry.TranslationError, match=r"pass its \.to_numpy"):
        ferry.parallel_reduce(0, 3, 0.0, operator.add, lambda i, column: column[i], Series(range(1, 4)))


def test_tuples_have_an_order(backend):
    v = filled(999)
    assert ferry.parallel_reduce(0, 999, (np.inf, -1), min, lambda i: (v[i], i)) == (v.min(), v.argmin())


def test_each_iteration_draws_its_own_numbers(backend):
    def body(r, c, out):
        out[r, c] = random.random() + random.randrange(4)

    draws = np.zeros((3, 40, 50))
    for out, device in zip(draws, (backend, "host", backend), strict=True):
        if not draws[1].any():
            random.seed(5)
        ferry.parallel_for(out.shape, body, out, device=device)
    assert np.array_equal(draws[0], draws[1]) and len(np.unique(draws)) == 4000
    assert draws.mean() == pytest.approx(2, abs=0.1)


def test_under_ipythons_timers():
    cells = [
        "import ferry",
        "%time print(ferry.parallel_reduce(0, 4, 0, max, lambda i: i))",
        "%%time\n@ferry.jit\ndef double(x):\n    return 2 * x",
        "%timeit -n 1 -r1 -q print(double(ferry.jit(lambda x: x + 1)(3)))",
    ]
    script = f"import IPython\nfor cell in {cells}: IPython.InteractiveShell.instance().run_cell(cell).raise_error()"
    assert [line for line in run(sys.executable, "-c", script).stdout.splitlines() if line.isdigit()] == ["3", "8"]


def test_large_bodies(tmp_path):
    chain = "".join(f"def f{k + 1}(x): return f{k}(x) + 1\n" for k in range(150))
    doubling = "".join(f"def g{k + 1}(x): return g{k}(g{k}(x))\n" for k in range(40))
    text = f"def f0(x): return {' + '.join(['x'] * 400)}\n{chain}def g0(x): return x\n{doubling}"
    module = load(tmp_path / "app.py", text)
    assert ferry.parallel_reduce(0, 3, 0, max, module.f150) == module.f150(2)
    with pytest.raises(ferry.TranslationError, match="over 20000 calls"):
        ferry.parallel_for(3, module.g40)
