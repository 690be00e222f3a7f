import math
import operator
import os
import pickle
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import load, run

import ferry

RATE = 3


def random(*shape, dtype=np.float32):
    return (np.random.default_rng(1).random(shape) * 100).astype(dtype)


def expect_as_serial(shape, body, *arrays):
    copies = [np.copy(each) for each in arrays]
    ferry.parallel_for(shape, body, *arrays)
    with np.errstate(over="ignore"):
        for index in np.ndindex(shape):
            body(*index, *copies)
    for got, wanted in zip(arrays, copies, strict=True):
        np.testing.assert_array_equal(got, wanted)


def moved(work):
    before = ferry.stats()
    work()
    return ferry.stats().bytes_to_device - before.bytes_to_device, ferry.stats().bytes_to_host - before.bytes_to_host


def test_literals_and_plain_numbers_do_not_widen_float32(backend):
    gain = 1.1

    def body(i, tab):
        total = 0.0
        for k in range(3):
            total += tab[i] * 0.7 + gain * k
        tab[i] = total / 3

    expect_as_serial((255,), body, random(255))


def test_integers_follow_numpy(backend):
    def body(i, words, small):
        words[i] = (words[i] * 1664525 + 1013904223) >> 7
        small[i] = small[i] * 3 // -7 + (i % 5) ** 2 + (small[i] < i * 100)

    expect_as_serial((50,), body, random(50, dtype=np.uint32) << 20, random(50, dtype=np.int8))


def test_bools_follow_numpy(backend):
    def body(i, x, out):
        low, odd = x[i] < 50, x[i] % 2 > 1
        out[i, 0], out[i, 1], out[i, 2] = ~low, low + odd, ~np.isnan(x[i]) & ~(low * odd)
        out[i, 3], out[i, 4] = bool(low) + bool(odd), (i < 5) + (i < 9) + low

    expect_as_serial((20,), body, random(20), np.zeros((20, 5), np.int64))


def test_uint64_meets_signed_integers(backend):
    def body(i, large, signed, out):
        a, b = large[i], signed[i]
        out[i, 0] = (a < b) + 2 * (a >= b) + 4 * (b < a) + 8 * (a == b) + 16 * (b != a) + 32 * (a > i - 1)
        out[i, 1] = a + b

    expect_as_serial((3,), body, np.array([2**64 - 1, 1, 7], np.uint64), np.array([-1, -5, 7]), np.zeros((3, 2)))


def test_elementwise_functions_take_single_numbers(backend):
    def body(i, x, k, z, out):
        a, n = x[i] - 50, k[i] - 50
        results = (
            np.divide(a, 4) + np.floor_divide(n, 7) + np.negative(a) + np.positive(n),
            np.sign(a) + np.sign(n) * 2 + np.signbit(a) * 4 + np.round(a),
            np.logical_and(a > 0, n) + 2 * np.logical_or(0, a < 0) + 4 * np.logical_xor(n % 2, a) + np.logical_not(a),
            np.less(a, n) + 2 * np.greater_equal(a, 3) + 4 * np.not_equal(n, 1),
            np.left_shift(n, 2) + np.right_shift(n, 1) + np.invert(n) + operator.pow(3, 35) % 10,
            np.real(z[i]) + 3 * np.imag(np.conj(z[i])) + np.reciprocal(a) + np.float32(0.1),
            np.round(np.logaddexp(a, 1.5) * 1000),
        )
        for column in range(7):
            out[i, column] = results[column]

    expect_as_serial((9,), body, random(9, dtype=float), random(9, dtype=int), random(9) * (1 + 2j), np.zeros((9, 7)))


def test_an_argument_may_change_its_kind():
    def body(i, out, given):
        out[i] = given[1]

    for given in (np.array([1, 2]), (3, 4)):
        out = np.zeros(2, int)
        ferry.parallel_for(2, body, out, given)
        assert out.tolist() == [given[1]] * 2


def test_a_refusal_shows_its_line_once():
    def body(i, out):
        out[i] = np.fft.fft(out)[0]

    with pytest.raises(ferry.TranslationError, match=r"numpy\.fft\.fft cannot run in a kernel") as refused:
        ferry.parallel_for(2, body, np.zeros(2))
    assert (str(refused.value).count("out[i]"), refused.value.lineno) == (1, body.__code__.co_firstlineno + 1)


def test_a_failure_can_go_to_another_process():
    a = np.zeros(2)
    with pytest.raises(IndexError) as failed:
        ferry.parallel_reduce(0, 3, 0.0, max, lambda i: a[i])
    copy = pickle.loads(pickle.dumps(failed.value))
    assert (type(copy), copy.args) == (failed.type, failed.value.args)


def test_a_variable_holds_all_its_literals(backend):
    def body(i, small, out):
        least, mark = 1_000_000, -1
        if i % 2:
            least, mark = min(small[i], 1000), small[i]
        out[i] = int(least) + int(mark)

    expect_as_serial((6,), body, random(6, dtype=np.uint8), np.zeros(6, np.int64))


def test_views_of_any_order(backend):
    def body(r, c, new, old):
        rows, columns = old.shape
        new[r, c] = old[r - 1, c] + old[r][(c + 1) % columns] + old[min(r + 1, rows - 1), -1]

    whole = random(12, 14)
    wanted = whole.copy()
    expect_as_serial((6, 5), body, whole[::-2, 1::3], np.asfortranarray(random(6, 5)))
    wanted[::-2, 1::3] = whole[::-2, 1::3]
    assert np.array_equal(whole, wanted)
    expect_as_serial((2, 3, 4), lambda i, j, k, a: ferry.atomic_add(a, (i, j, k), i * j - k), np.zeros((2, 3, 4)))


def test_helpers_tuples_lists_and_complex_numbers(backend):
    weights, settings = (0.25, 0.5, 0.25), SimpleNamespace(limit=20, size=4)

    def escape(c, limit=5):
        z = 0j
        for count in range(limit):
            z = z * z + c
            if abs(z) > 2:
                return count, z.real
        return limit, 0.0

    def body(i, out):
        seen = [0] * settings.size
        for k, weight in enumerate(weights):
            count, last = escape(complex(i / 16 - 2, weight), limit=settings.limit)
            seen[(count + k) % len(seen)] += math.floor(last) + count
        out[i] = max(seen) + weights[i % 3]

    expect_as_serial((40,), body, np.zeros(40))


def test_only_what_is_needed_travels(backend):
    source, result, unused = random(1000), np.zeros(1000, np.float32), random(1000)

    def body(i):
        result[i] = source[i - 1] + source[i + 1] + len(unused)

    copies = backend.is_gpu or (backend.id != "host" and os.environ.get("FERRY_ZERO_COPY") == "0")
    assert moved(lambda: ferry.parallel_for(100, 200, body)) == ((408, 400) if copies else (0, 0))
    assert np.array_equal(result[100:200], source[99:199] + source[101:201] + 1000)
    assert not result[200:].any()


def test_ferry_arrays_stay_on_the_device(backend):
    x = ferry.arange(12.0).reshape(3, 4)
    before, column, lazy = x * 1, x[:, 1], x[:, ::2].copy()

    def body(r):
        column[r] = lazy[r, 1] * 10

    assert moved(lambda: ferry.parallel_for(3, body)) == (0, 0)
    assert x[:, 1].tolist() == [20, 60, 100]
    assert before[:, 1].tolist() == [1, 5, 9]


def test_each_call_sees_the_present_values(backend, monkeypatch):
    class Scaler:
        def __init__(self, data, change):
            self.data, self.change = data, change

        def body(self, i):
            self.data[i] = self.change(self.data[i]) * RATE

    def apply(data, change):
        ferry.parallel_for(0, 1, Scaler(data, change).body)
        return data.tolist()

    def adding(count):
        return lambda x: x + count

    assert apply(np.array([7]), adding(0)) == [21]
    monkeypatch.setitem(globals(), "RATE", 8)
    builds = ferry.stats().builds
    assert apply(np.array([6]), adding(1)) == [56]
    assert ferry.stats().builds == builds
    assert apply(np.array([0.5]), adding(1)) == [12]
    assert apply(np.array([-7]), abs) == [56]


def test_reductions(backend):
    tab = random(5000, dtype=np.uint8)
    assert ferry.parallel_reduce(0, 5000, 1, operator.add, lambda i: tab[i]) == 1 + tab.sum()
    assert ferry.parallel_reduce(0, 5000, 0, max, lambda i, a: a[i] / 8, tab) == tab.max() / 8
    assert ferry.parallel_reduce(5, 5, 42, operator.add, lambda i: i) == 42
    first_least = ferry.parallel_reduce(
        0, 5000, (math.inf, -1), lambda a, b: b if b[0] < a[0] else a, lambda i: (tab[i], i)
    )
    assert first_least == (tab.min(), tab.argmin())


def test_reductions_over_a_shape(backend):
    cube = random(7 * 9 * 11, dtype=np.uint8).reshape(7, 9, 11)
    assert ferry.parallel_reduce(cube.shape, 1, operator.add, lambda z, y, x: cube[z, y, x]) == 1 + cube.sum()
    plane = cube[3]
    first_least = ferry.parallel_reduce(
        (9, 11), (9, -1, -1), lambda a, b: b if b[0] < a[0] else a, lambda y, x, a: (a[y, x] % 5, y, x), plane
    )
    assert first_least == ((plane % 5).min(), *np.unravel_index((plane % 5).argmin(), plane.shape))
    assert ferry.parallel_reduce(4, 0, max, lambda i: i) == 3
    assert ferry.parallel_reduce((4, 0), 42, operator.add, lambda y, x: y + x) == 42
    with pytest.raises(ferry.ArgumentError, match="1 to 3 dimensions"):
        ferry.parallel_reduce((2, 2, 2, 2), 0, operator.add, lambda a, b, c, d: a)


def test_atomics(backend):
    def body(i, keys, counts, extremes):
        ferry.atomic_add(counts, keys[i] % 7, 1)
        ferry.atomic_xor(counts, 7, i)
        ferry.atomic_max(extremes, 0, keys[i])
        ferry.atomic_compare_exchange(counts, 8, 0, 5)

    expect_as_serial((3000,), body, random(3000, dtype=np.int32), np.zeros(9, np.int32), np.zeros(1))


def test_failures_raise_what_python_would(backend):
    a, places = np.ones((3, 4), np.int16), np.array([0, -4, 4])

    def body(i, divisor):
        a[i, places[i]] = (40000 if i < 0 else 1) // divisor

    ferry.parallel_for(2, body, 1)
    with pytest.raises(IndexError, match=r"test_python_loops.py:\d+: .*axis 1 of 'a'"):
        ferry.parallel_for(3, body, 1)
    with pytest.raises(ZeroDivisionError):
        ferry.parallel_for(2, body, 0)
    with pytest.raises(OverflowError, match="int16"):
        ferry.parallel_for(-1, 0, lambda i: body(i - 2, 1))
    a.flags.writeable = False
    with pytest.raises(ValueError, match="'a', which is read-only"):
        ferry.parallel_for(2, body, 1)


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("a[i] = len({i, 1})", "cannot express a set"),
        ("a[i] = missing", "'missing' is not defined"),
        ("a[i] = body(i)", "cannot recurse"),
        ("plain[i] = 1", "store into an array"),
        ("a[i, 0] = 1", "one index for each axis"),
    ],
)
def test_a_refusal_has_the_line_and_the_cure(tmp_path, line, cure):
    module = load(tmp_path / "app.py", f"import numpy\na, plain = numpy.ones(9), [1, 2]\ndef body(i):\n    {line}\n")
    with pytest.raises(ferry.TranslationError, match=f"app.py:4: .*{cure}"):
        ferry.parallel_for(1, 9, module.body)
    assert module.a.tolist() == [1] * 9


def test_a_dependence_raises_before_any_write(backend):
    def shift(i, a):
        a[i, 0] = a[i - 1, 0] + 1

    def add_row_above(i, a):
        for j in range(a.shape[1]):
            a[i, j] += a[i - 1, j]

    for body in (shift, add_row_above):
        a = np.ones((50, 20))
        with pytest.raises(ferry.ArgumentError, match=r"iterations depend .*test_python_loops.py:\d+"):
            ferry.parallel_for(1, len(a), body, a)
        assert (a == 1).all()
        ferry.parallel_for(1, 2, body, a)
        assert a[1, 0] == 2


def test_updates_of_a_shared_element_are_not_lost(backend):
    def body(i, weights, forces, total):
        for j in range(i + 1, len(forces)):
            forces[i] += 1
            forces[j] -= max(weights[j], 2)
        total[0] += i

    expect_as_serial((400,), body, np.arange(400, dtype=np.int32) % 5, np.zeros(400), np.zeros(1, np.int64))


def test_extremes_of_a_shared_element_may_have_any_type(backend):
    def body(i, keys, x, small, wide):
        small[keys[i]] = max(small[keys[i]], x[i] if i % 3 else -(2**40))
        wide[keys[i]] = min(i * (i % 7 - 3), wide[keys[i]])

    keys = np.arange(5000) % 3
    expect_as_serial((5000,), body, keys, random(5000), np.zeros(3, np.int16), np.zeros(3, np.float32))


def test_a_mask_is_not_ignored():
    def total(readings):
        return ferry.parallel_reduce(0, 3, 0.0, operator.add, lambda i: readings[i])

    assert total(np.ma.array([1.0, 2.0, 3.0])) == 6
    with pytest.raises(ferry.ArgumentError, match="filled"):
        total(np.ma.masked_equal([1.0, -999.0, 3.0], -999.0))


def test_only_fastmath_may_fuse(backend):
    a = np.full(8, 1 + 2.0**-30)

    def body(i, out):
        out[i] = a[i] * a[i] - 1

    exact, fast = np.zeros((2, 8))
    ferry.parallel_for(8, body, exact)
    ferry.parallel_for(8, body, fast, fastmath=True)
    assert exact.tolist() == [2.0**-29] * 8
    assert fast.tolist() == [2.0**-29 + 2.0**-60] * 8 or (backend.id == "host" and fast.tolist() == exact.tolist())
    assert ferry.parallel_reduce(0, 8, 0.0, operator.add, lambda i: a[i] * a[i] - 1, fastmath=True) == fast.sum()


def test_lambdas_of_one_line_without_columns():
    text = """import ferry, math, operator
def main(k):
    bodies = lambda i: i, lambda i: i * k, lambda i: (lambda: 0, 1) and 0, lambda i: 1 if i else math.floor(2.5)
    print(*(ferry.parallel_reduce(0, 4, 0, operator.add, bodies[n]) for n in (0, 1, 3)))
main(5)"""
    assert run(sys.executable, "-c", text, PYTHONNODEBUGRANGES=1).stdout == "6 30 5\n"


def test_source_that_is_gone_or_has_changed_is_refused(tmp_path):
    with pytest.raises(ferry.TranslationError, match="define it in a file"):
        ferry.parallel_for(1, eval("lambda i: i"))
    module = load(tmp_path / "app.py", "def body(i, a):\n    a[i] += 1\n")
    (tmp_path / "app.py").write_text("def body(i, a):\n    a[i] -= 1\n")
    with pytest.raises(ferry.TranslationError, match="has changed"):
        ferry.parallel_for(1, module.body, np.ones(1))


def test_in_ipython_and_from_the_command_line():
    start = "import ferry, operator\n"
    sums = "print(*(ferry.parallel_reduce(0, 4, 0, operator.add, f) for f in (lambda i: i, lambda i: i * i)))"
    assert run(sys.executable, "-c", start + sums).stdout == "6 14\n"
    cells = f"import IPython\nfor cell in {[start, sums]}: IPython.InteractiveShell.instance().run_cell(cell)"
    assert run(sys.executable, "-c", cells).stdout == "6 14\n"


def test_other_threads_run_during_a_loop():
    flags = np.zeros(2, np.int32)

    def wait_for_the_other(i):
        ferry.atomic_exchange(flags, 0, 1)
        while ferry.atomic_add(flags, 1, 0) == 0:
            pass

    waiter = threading.Thread(target=lambda: ferry.parallel_for(1, wait_for_the_other, device="host"))
    waiter.start()
    while not flags[0] and waiter.is_alive():
        time.sleep(0.01)
    flags[1] = 1
    waiter.join()
    assert flags.tolist() == [1, 1]
