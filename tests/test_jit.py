"""Whole functions under ferry.jit, against the interpreter."""

import dataclasses
import math
import os
import pickle
import signal
import sys
import threading
import tracemalloc
from typing import NamedTuple

import numpy as np
import pytest
from conftest import run
from jit_checks import agrees, assert_same, random

import ferry

GAIN = 2


def counted(work):
    before = ferry.stats()
    work()
    return ferry.stats()._make(now - then for now, then in zip(ferry.stats(), before, strict=True))


def test_array_statements_read_before_they_write(backend):
    def relax(u, steps):
        for _ in range(steps):
            u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
        return u.sum(), u.argmax()

    agrees(relax, (random(30, 20), 3), (random(7, 90), 2))


def test_a_prange_has_private_arrays_and_reductions(backend):
    def nearest(points, centres):
        labels, counts = np.empty(len(points), np.int64), np.zeros(len(centres), np.int32)
        spread, worst, misses = 0.0, -np.inf, 0
        for i in ferry.prange(len(points)):
            distances = ((centres - points[i]) ** 2).sum(axis=1)
            labels[i] = np.argmin(distances)
            counts[labels[i]] += 1
            spread += distances[labels[i]]
            worst = max(worst, distances.max())
            if labels[i] == 0:
                continue
            misses = misses + 1
        return labels, counts, spread, worst, misses

    assert (
        counted(lambda: agrees(nearest, (random(9000, 3), random(2, 2, 3).reshape(4, 3)))).launches > 0
        or backend.id == "host"
    )


def test_an_update_is_atomic_where_its_index_needs_a_check(backend):
    def tally(x, n):
        counts, rests, largest = np.zeros(12), np.zeros(n), np.zeros(12)
        for i in ferry.prange(len(x)):
            counts[2:][i // n] += x[i]
            rests[i % n] = rests[i % n] + x[i]
            largest[i // n] = max(largest[i // n], x[i])
        return counts, rests, largest

    agrees(tally, (np.arange(1000.0), 100))


def test_a_serial_loop_is_launched_only_if_it_is_proved_independent(backend):
    def spread(a, shift):
        for i in range(1, len(a) // 2):
            a[i + shift] = np.sqrt(a[i]) + 1

    agrees(spread, (random(100), 1), (random(100), -1), (random(100), 50))
    if backend.id != "host":
        assert counted(lambda: ferry.jit(spread)(random(100), 50)).launches == 1
        assert counted(lambda: ferry.jit(spread)(random(100), 1)).launches == 0


def test_data_stays_until_the_function_returns(backend):
    @ferry.jit
    def diffuse(u, steps):
        v = u.copy()
        for _ in range(steps):
            v[1:-1] = (u[:-2] + u[2:]) / 2
            u, v = v, u
        return u

    u = random(1 << 16)
    few, many = (counted(lambda steps=steps: diffuse(u.copy(), steps)) for steps in (3, 21))
    assert many.bytes_to_device + many.bytes_to_host < few.bytes_to_device + few.bytes_to_host + u.nbytes
    np.testing.assert_array_equal(diffuse(u.copy(), 5), diffuse.py_func(u.copy(), 5))

    given = ferry.asarray(u)
    result = diffuse(given, 3)
    assert isinstance(result, ferry.Array) and result.device == backend
    assert counted(lambda: diffuse(diffuse(result, 3), 2)).bytes_to_host == 0
    expected = u.copy()
    diffuse.py_func(expected, 3)
    np.testing.assert_array_equal(given, expected)


def test_products_on_a_device(backend):
    def products(a, b):
        return (2 * a) @ b[::-1] + 1, a @ b[:, 0]

    agrees(products, (random(40, 50), random(50, 30)), (random(300, 250), random(250, 280)))
    a, b = random(300, 250), random(250, 280)
    got = ferry.jit(products)(ferry.asarray(a), ferry.asarray(b))
    assert_same(tuple(map(np.asarray, got)), products(a, b))


def test_a_streak_of_short_reductions_is_serial_work(backend):
    def substitute(lower, x):
        for i in range(len(x)):
            x[i] -= (lower[i, :i] * x[:i]).sum() / 1e4

    given = random(300, 300), random(300)
    assert (0 < counted(lambda: agrees(substitute, given)).launches < 200) == (backend.id != "host")


def test_long_sorts_and_histograms_go_to_the_library(backend):
    def ranked(a, b):
        tally, edges = np.histogram(a, 7, weights=b)
        return np.sort(a), np.argsort(b.reshape(2, -1), 1, kind="stable"), tally, edges, np.bincount(b.astype(np.int64))

    agrees(ranked, *[(random(size), np.round(random(size)[::-1])) for size in (40_000, 10)])


def test_a_temporary_that_is_used_once_is_fused():
    @ferry.jit(device="opencl")
    def energy(x, y):
        gap = x - y
        squares = gap**2
        return squares.sum()

    x, y = random(5000), np.ones(5000)
    assert counted(lambda: energy(x, y)).launches == counted(lambda: ferry.jit(np.sum, device="opencl")(x)).launches
    assert energy(x, y) == pytest.approx(energy.py_func(x, y))


def test_arguments_may_overlap():
    @ferry.jit
    def shift(to, source):
        to[1:] = source[:-1] * 2

    for overlaps in (False, True, False):
        a, expected = random(50), random(50)
        shift(a, a if overlaps else random(50))
        shift.py_func(expected, expected)
        np.testing.assert_array_equal(a, expected)


def test_a_later_call_may_break_what_the_first_suggested():
    def pick(a, b, k):
        return a[k], a[k:].sum(), (a + b)[::k], a.reshape(-1)[:k]

    calls = [(random(4, 3), random(4, 3), 1), (random(4, 3), random(1, 3), -2), (random(3, 4).T, random(4, 1), 3)]
    agrees(pick, *calls, (random(4, 3, dtype=np.int8), random(3), 1), (random(9, 3), random(3), np.int64(-4)))
    with pytest.raises(IndexError, match=r"test_jit.py:\d+: .*axis 0 of 'a'"):
        ferry.jit(pick)(random(4, 3), random(4, 3), 4)
    with pytest.raises(ValueError, match="broadcast"):
        ferry.jit(pick)(random(4, 3), random(4, 2), 1)


def test_arrays_that_a_loop_hands_on_stay_alive():
    def chain(a, steps):
        older, old, kept = None, a, a[:1]
        for k in range(steps):
            new = old + 1 if older is None else old + older
            if k == 2:
                kept = new[1:]
            older, old = old, new
        while len(kept) < 9:
            kept = np.concatenate((kept, kept * 2))
        return old, older, kept

    agrees(chain, (random(4), 7), (random(4), 0))


def test_stores_through_masks_and_indices():
    def edit(a, k):
        a[a > 5] = 1 / a[a > 5]
        a[k] += 1
        a[k[::-1] - 1] = a[k]
        a[a < 1] = np.arange((a < 1).sum())
        rows = a.reshape(2, -1)
        rows[0], rows[1] = rows[1].copy(), rows[0] * 2
        rows[:, 1:] -= rows[:, :-1]
        np.multiply(a, a, out=a)

    agrees(edit, (random(12), np.array([1, 1, 4, -2])))


def test_a_helper_that_writes_runs_in_order():
    def bump(a):
        a += 1
        return a[0]

    def mixed(a):
        waiting = a * 2
        a[0] = 7
        a[1] += bump(a)
        return waiting, a[0] + bump(a), (a + 1) * bump(a), (n := len(a)) + (n := n + 1), 0 < n < (n := n + 1)

    agrees(mixed, (random(3),))


def test_a_helpers_arrays_outlive_it_where_they_are_used():
    def last_sum(a):
        return np.cumsum(a)[-1]

    def table_of(a):
        sums = np.cumsum(a)
        return lambda k: sums[k]

    def uses(a):
        table = table_of(a)
        return last_sum(a), last_sum(a * 3), np.cumsum(a * 10)[0] + table(2)

    agrees(uses, (random(6),))


def test_each_value_is_taken_when_python_takes_it():
    def bump(a):
        a[0] += 100
        return 1.0

    def uses(a, cell):
        low, high = a[0] if a[0] < 99 else None, a[1] if a[1] < 99 else None
        low, high = high, low
        items = (x for x in a)
        a = a * 2
        twice = [np.zeros(2)] * 2
        twice[0][0] = 4
        cell += 1
        return (
            low,
            high,
            sum(items),
            twice[1],
            [a[a > k].sum() for k in (0, 9)],
            (a * 2).dot(a + bump(a)),
            a[: 0 or None],
        )

    agrees(uses, (random(6), np.array(1.0)))


def test_a_variable_may_change_its_form_along_the_way():
    def uses(rows):
        total, change, state = 0, math.sin, "low"
        for row in rows:
            total = total + row
            if change(row[0]) > 0:
                change, state = math.cos, "high"
        return total, state, change(1.0)

    agrees(uses, (random(3, 2),), (-np.ones((1, 2)),))


def test_a_recursion_is_compiled_for_each_function_that_it_is_given():
    def repeat(n, change):
        return 1.0 if n == 0 else change(repeat(n - 1, change))

    agrees(lambda n: (repeat(n, math.sin), repeat(n, math.exp)), (3,))


def test_an_exception_keeps_its_class():
    class Diverged(ValueError):
        def __init__(self, step, reason):
            super().__init__(step, reason)

    @ferry.jit
    def check(a):
        if a.max() > 1:
            raise Diverged("too large", 1)

    with pytest.raises(Diverged, match=r"test_jit.py:\d+: Diverged: too large"):
        check(random(4))


def test_a_new_array_has_numpys_order_of_axes():
    def uses(a, c):
        shifted, zeros, empty, mixed = a - a[0], np.zeros_like(a), np.empty_like(a), a + a.copy()
        ravelled = [each.ravel() for each in (shifted, shifted.T, zeros, zeros.T, mixed)]
        shifted[0, 1] = zeros[0, 1] = mixed[0, 1] = empty[...] = 99
        return ravelled, (empty, a.astype(int), np.ones((2, 3)).T, c.swapaxes(0, 1) * 2, c[::-1, :, ::2].T + 1)

    compiled = ferry.jit(uses, device="host")
    for given in ((random(3, 4).T, random(2, 3, 4)), (random(3, 4), random(4, 3, 2).T)):
        got, wanted = compiled(*given), uses(*given)
        assert_same(got, wanted)
        assert [each.strides for each in got[1]] == [each.strides for each in wanted[1]]


def test_flat_reaches_an_array_in_any_order():
    def marks(a, k):
        made = np.zeros_like(a)
        made.flat[k] = 5
        a.flat[-2] += made.flat[k]
        for i in ferry.prange(a.size):
            made.flat[i] += a.flat[i] * i
        return made, a.flat[1::5], sum(a.flat)

    agrees(marks, (random(3, 4).T, 1), (random(3, 4), 1), device="host")
    with pytest.raises(ferry.TranslationError, match="one element at a time"):
        ferry.jit(lambda a: np.add(a.flat, 1, out=a.flat), device="host")(random(3, 4).T)


def test_results_keep_their_identity():
    @ferry.jit
    def parts(a):
        made = a + 1
        return a, a[1:], made, made[::-1], {"count": len(a), "none": None}

    a = random(4)
    same, tail, made, backwards, named = parts(a)
    tail[0], backwards[0] = -1, -2
    assert same is a and (a[1], made[3], named) == (-1, -2, {"count": 4, "none": None})


def test_functions_of_numbers():
    def collatz(n, limit=1000):
        for count in range(limit):
            if n == 1:
                return count
            n = n // 2 if n % 2 == 0 else 3 * n + 1
        return None

    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    agrees(collatz, (27,), (27, 5), (np.int32(6),))
    agrees(fibonacci, (20,))
    agrees(lambda x, y: x / y if y else x > 0, (1, 2), (1, 0), (np.float32(1), 3.0))
    assert ferry.jit(collatz)(limit=200, n=27) == 111
    with pytest.raises(OverflowError):
        ferry.jit(collatz)(2**62 + 1)
    with pytest.raises(RecursionError):
        ferry.jit(fibonacci)(10**9)


def test_a_recursion_may_write_to_an_array():
    def quicksort(a, low, high):
        if low >= high:
            return
        pivot, end = a[high], low
        for k in range(low, high + 1):
            if a[k] <= pivot:
                a[k], a[end] = a[end], a[k]
                end += 1
        quicksort(a, low, end - 2)
        quicksort(a, end, high)

    agrees(quicksort, (random(99), 0, 98))


class Vector(NamedTuple):
    x: float
    y: float = 1.0

    def scaled(self, factor):
        return Vector(self.x * factor, self.y * factor)

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __lt__(self, other):
        return self.y < other.y


def test_containers_keep_their_own_meanings():
    def uses(a, rows, v):
        return a[rows], a[tuple(rows)], rows, v + Vector(1.0), v > Vector(9.0, 0.0), {"a": 1} == {"b": 1}

    agrees(uses, (random(3, 2), [0, 1], Vector(1.0, 2.0)))


def test_a_function_soon_stops_compiling_for_the_signs_of_its_numbers():
    def picks(a, i, j, k):
        return a[i:j].sum() + a[j:k].sum() + a[i] + a[k]

    calls = [(np.arange(9), *map(int, each)) for each in np.random.default_rng(0).integers(-9, 9, (200, 3))]
    assert counted(lambda: agrees(picks, *calls)).builds <= 8


@dataclasses.dataclass
class Model:
    rate: float
    mode: str

    @ferry.jit
    def step(self, x):
        return x * self.rate * GAIN if self.mode == "grow" else Vector(x).scaled(self.rate)


def test_each_call_sees_the_present_objects(monkeypatch):
    model = Model(3.0, "grow")
    assert model.step(2.0) == 12
    model.rate = 5.0
    monkeypatch.setitem(globals(), "GAIN", 10)
    assert counted(lambda: assert_same(model.step(2.0), 100.0)).builds == 0
    model.mode = "turn"
    assert_same(model.step(2.0), Vector(10.0, 5.0))
    assert pickle.loads(pickle.dumps(Model.step)) is Model.step


def test_random_numbers_are_seeded_and_the_same_on_every_device(backend):
    def walk(count):
        ends = np.random.random(count)
        for i in ferry.prange(count):
            for _ in range(3):
                ends[i] += np.random.randint(10)
        return ends, np.random.random()

    results = []
    for device, seed in ((backend, 1), ("host", 1), ("host", 2)):
        np.random.seed(seed)
        results.append(ferry.jit(walk, device=device)(2000))
    np.testing.assert_equal(results[0], results[1])
    assert len({*results[0][0], *results[2][0]}) == 4000


def test_a_dependent_prange_runs_in_order_unless_a_device_was_named():
    def running(a):
        for i in ferry.prange(1, len(a)):
            a[i] += a[i - 1]

    agrees(running, (random(200_000),), device="host")
    with pytest.raises(ferry.ArgumentError, match="iterations depend"):
        ferry.jit(running, device="opencl")(random(9))


def test_temporaries_are_freed():
    script = """import ferry, numpy as np
@ferry.jit
def churn(a, steps):
    for k in range(steps):
        a = np.concatenate((a[k % 7 :], a[:9])) * 1.0
    return a
for _ in range(300):
    churn(np.ones(1 << 17), 10)
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10)"""
    assert int(run(sys.executable, "-c", script).stdout) < 250


def test_a_call_keeps_no_argument_alive():
    compiled = ferry.jit(lambda a, options: (a * options["gain"]).sum())
    tracemalloc.start()
    compiled(np.ones(1 << 20), {"gain": 2, "unused": np.ones(1 << 20)})
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 4 << 20


def test_ctrl_c_stops_it(request):
    @ferry.jit
    def spin(flag):
        while True:
            flag[0] = 1

    def interrupt():
        while not flag[0]:
            pass
        os.kill(os.getpid(), signal.SIGINT)

    # A job in the background starts with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    flag = np.zeros(1)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        spin(flag)


def test_a_second_process_compiles_nothing():
    script = "import ferry; print(ferry.jit(lambda n: sum(range(n)))(5), ferry.stats().builds)"
    assert [run(sys.executable, "-c", script).stdout for _ in range(2)] == ["10 1\n", "10 0\n"]


def test_linalg_and_fft_go_to_the_library(backend):
    def smooth(a, b):
        x = np.linalg.solve(a + a.T, b)
        for _ in range(2):
            x = np.fft.irfft(np.fft.rfft(x) * np.linalg.det(a), len(x))
        return x, np.linalg.lstsq(a[:, :2], x)[1]

    a, b = np.random.default_rng(0).random((6, 6)), np.arange(6.0)
    compiled = ferry.jit(smooth, device=backend)
    for given in ((a, b), (ferry.asarray(a), ferry.asarray(b))):
        for got, wanted in zip(compiled(*given), smooth(a, b), strict=True):
            np.testing.assert_allclose(np.asarray(got), wanted, 1e-10, 1e-14)
    with pytest.raises(np.linalg.LinAlgError, match="ingular"):
        compiled(np.ones((6, 6)), b)
