"""Integers that outgrow 64 bits, and variables of several types, against the interpreter."""

import math
import operator
from functools import partial

import numpy as np
import pytest
from conftest import load, outcome

import ferry
import ocl

MASK, WORD_MASK, MODULUS, GOLDEN, HUGE = 2**64 - 1, 2**32 - 1, 2**32, 0x9E3779B97F4A7C15, 10**30
SINGLES = np.array([0.1, 3.5, -2.25, 90.7], np.float32)
BYTES = np.array([3, 200, 10, 255], np.uint8)
WORDS = np.array([2**32 - 1, 7, 2**31, 12345], np.uint32)


def large_constants(n: int):
    big = 10**23
    return 6.02 * big * n + n / 2**64 + HUGE // 10**28


def sentinel(n: int):
    best = HUGE
    for k in range(n % 4):
        best = min(best, n - k)
    return -1 if best == HUGE else best


def masked_hashes(n: int):
    h = fnv = lcg = square = n
    mask = WORD_MASK
    for k in range(40):
        h = (h * 1000003 * 1000003 + k) & mask
        square = (square * square + 3) & (MODULUS - 1)
        fnv ^= k
        fnv *= 0x100000001B3
        fnv %= 2**64
        lcg = lcg * 6364136223846793005 + 1442695040888963407
    return h ^ square ^ (fnv >> 20) ^ ((lcg >> 33) & 0x7FFFFFFF) ^ (lcg**5 % MODULUS)


def rotated(x, count):
    return (x << count) | (x >> (64 - count))


def split_mix(x):
    x = (x + GOLDEN) & MASK
    x = ((x ^ (x >> 30)) * 0xBF58476D1CE4E5B9) & MASK
    return x ^ (x >> 31)


def hashes_across_calls(n: int):
    x = rotated(split_mix(n * GOLDEN), 23) & MASK
    signed = x - (1 << 64) if x >= 1 << 63 else x
    return signed >> 12


def late_float(n: int):
    x = 2**53 + 1 + 2 * (n % 100)
    parity = x % 2
    if n > 5:
        x = x * 0.5
    return (2**53 + 1, 0.5)[n % 2] % 2 + parity + 2 * (x % 2) + 4 * (x == 2.0**53)


def untaken_branch(i):
    best = 1e300 if i else 0.3
    if SINGLES[i] < 0:
        best = SINGLES[i]
    return best * 0.1


def widened_by_float(i):
    x = SINGLES[i]
    x = float(x)
    return (x + 1e-9) - x


def byte_or_literal(i):
    return max(BYTES[i], 10) + 250


def wraps_as_numpy(i):
    h = 0
    for k in range(i):
        h = h * 31 + WORDS[k]
    return h - 1


def sum_that_may_be_empty(i):
    total, cells = 0.0, [0] * 4
    for k in range(i):
        total += SINGLES[k]
        cells[k] += BYTES[k]
    return float(total + 0.1) + float(cells[1] + 100)


def math_gives_doubles(i):
    x = SINGLES[i]
    wide = float(np.multiply(i, 0.1) * x) + math.radians(x) + complex(x, 1).real * 0.1
    return wide + math.sqrt(abs(x)) + math.floor(math.exp(x + 100) / 1e80)


def positive_part(x):
    return x if x > 0 else 0


def fill(cells, x):
    cells[0] = x


def mixed_across_calls(i):
    cells = [0.5, 0.25]
    fill(cells, SINGLES[i])
    first, second = positive_part(SINGLES[i]), positive_part(BYTES[i])
    return float(first + 0.1) + float(cells[0] * 0.1) + float(cells[1] * 0.1) + float(second * 2)


def rows_of_their_own(i):
    rows, same = [[0.0] * 2 for _ in range(2)], [[1, 2]] * 2
    rows[0][0] = i
    return rows[1][0] + rows[0][0] + same[i % 2][1]


def native(function):
    c99 = ocl.Compiler()
    c99.define()(function)
    return getattr(c99.compile(), function.__name__)


def all_plain(n: int):
    return large_constants(n), sentinel(n), masked_hashes(n), hashes_across_calls(n), late_float(n)


def test_plain_integers_are_exact(backend):
    given = np.array([0, 3, 6, -(2**63), 2**63 - 1, -77777777777])
    out = np.zeros((len(given), 5))

    def body(i):
        out[i, 0], out[i, 1], out[i, 2], out[i, 3], out[i, 4] = all_plain(int(given[i]))

    ferry.parallel_for(len(given), body)
    assert out.tolist() == [[float(each) for each in all_plain(n)] for n in given.tolist()]


def test_plain_integers_are_exact_in_c():
    compiled = native(all_plain)
    for n in (0, 3, 6, -(2**63), 2**63 - 1, -77777777777):
        assert compiled(n) == all_plain(n)


def test_each_assignment_has_its_own_type(backend):
    def body(i, out):
        out[i, 0], out[i, 1], out[i, 2] = untaken_branch(i), widened_by_float(i), byte_or_literal(i)
        out[i, 3], out[i, 4], out[i, 5] = wraps_as_numpy(i), sum_that_may_be_empty(i), math_gives_doubles(i)
        out[i, 6], out[i, 7] = mixed_across_calls(i), rows_of_their_own(i)

    got, wanted = np.zeros((2, 4, 8))
    ferry.parallel_for(4, body, got)
    with np.errstate(over="ignore"):
        for i in range(4):
            body(i, wanted)
    assert got.tolist() == wanted.tolist()


def beside_unsigned(which, a, c):
    if which < 2:
        return a - c if which else c - a
    if which < 4:
        return a * c if which == 2 else a ^ c
    if which < 6:
        return c // a if which == 4 else c % a
    return c << a if which == 6 else c**a


def test_an_unsigned_operand_may_give_a_negative_result(backend):
    def body(i, out, words, longs, which):
        result = beside_unsigned(which, int(words[i]), int(longs[i]))
        out[i, 0], out[i, 1] = result < 0, result % 1000003

    pairs = [(a, c) for a in (1, 5, 2**63, 2**64 - 1) for c in (0, 1, -1, -7, 2**63 - 1, -(2**63))]
    for which in range(8):
        for a, c in pairs[: None if which < 6 else 12]:
            got, wanted = np.zeros((2, 1, 2), np.int64)
            given = np.array([a], np.uint64), np.array([c]), which
            exact = beside_unsigned(which, a, c)
            if -(2**63) <= exact < 2 ** (64 if which < 6 else 63):
                ferry.parallel_for(1, body, got, *given)
                body(0, wanted, *given)
                assert got.tolist() == wanted.tolist(), (which, a, c)
            else:
                with pytest.raises(OverflowError):
                    ferry.parallel_for(1, body, got, *given)


def test_a_sum_of_unsigned_differences(backend):
    times = np.array([2**64 - 1, 2**64 - 9, 2**64 - 4], np.uint64)
    assert ferry.parallel_reduce(0, 2, 0, operator.add, lambda i: int(times[i + 1]) - int(times[i])) == -3


def failing(which: int, n: int):
    """Each way stays inside 64 bits up to some n."""
    if which == 0:
        product = 1
        for k in range(1, n + 1):
            product *= k
        return product
    if which == 1:
        return 3**n
    if which == 2:
        return 5 << n
    if which == 3:
        return -n
    if which == 4:
        return n // -1
    if which == 5:
        return int(n * 1.5)
    if which == 6:
        return (n * n) % 1000003
    if which == 7:
        return abs(n)
    if n > 0:
        late = n
    return late


EDGES = [(0, 20, 21), (1, 39, 40), (2, 60, 61), (3, 1 - 2**63, -(2**63)), (4, 1 - 2**63, -(2**63))]
EDGES += [(5, 2**62, 2**63 - 1), (6, 3037000499, 3037000500), (7, 1 - 2**63, -(2**63)), (8, 1, 0)]


@pytest.mark.parametrize("target", ["c99", "kernel", "host", "opencl"])
def test_what_does_not_fit_raises(target):
    if target == "c99":
        call = native(failing)
    elif target == "kernel":
        device = ocl.Device("opencl")

        @device.compiler.define_kernel(out="global:ptr_long")
        def kernel(out, which: int, n: int):
            out[0] = failing(which, n)

        program, out = device.compile(), device.buffer(size=8)

        def call(which, n):
            program.kernel(device.queue, [1], None, out, which, n)
            return device.retrieve(out, dtype=np.int64)[0]
    else:

        def call(*given):
            cells = np.array(given)
            return ferry.parallel_reduce(
                0, 1, -math.inf, max, lambda i: failing(int(cells[0]), int(cells[1])), device=target
            )

    for which, last, past in EDGES:
        assert call(which, last) == failing(which, last)
        with pytest.raises(UnboundLocalError if which == 8 else OverflowError, match=r"test_python_numbers.py:\d+"):
            call(which, past)


@pytest.mark.parametrize("stored", [np.uint8, np.int16])
@pytest.mark.parametrize("values", [[5, -1, 2**40 + 5], [5.5, -1.5, 70000.0]])
def test_a_store_converts_as_numpys(stored, values):
    def body(i, out, given):
        out[0] = given[i]

    for i in range(3):
        got, wanted = np.zeros((2, 1), stored)
        failure = outcome(body, i, wanted, np.array(values))
        assert outcome(ferry.parallel_for, i, i + 1, body, got, np.array(values)) == failure
        assert failure or got == wanted


def updates(i, a, keys, x, way):
    if way == "own":
        a[i] += x
    elif way == "own, written out":
        a[i] = x * 1 + a[i]
    elif way == "own, in a view":
        a.reshape(-1, 1)[i][0] *= x
    elif way == "shared":
        a[keys[i]] += x
    elif way == "shared bits":
        a[keys[i]] |= x * 2
    elif way == "shared, written out":
        a[keys[i]] = a[keys[i]] - -x
    elif way == "shared product":
        a[keys[i]] *= x
    elif way == "shared, with a float":
        a[keys[i]] += x + 0.5


@pytest.mark.parametrize(
    "way",
    [
        "own",
        "own, written out",
        "own, in a view",
        "shared",
        "shared bits",
        "shared, written out",
        "shared product",
        "shared, with a float",
    ],
)
def test_an_update_must_fit_its_element(backend, way):
    def in_order(*given):
        for i in range(2):
            updates(i, *given)

    def in_parallel(*given):
        for i in ferry.prange(2):
            updates(i, *given)

    for x in (np.int64(3), np.int64(126)):
        wanted = np.full(2, 2, np.int8)
        failure = outcome(in_order, wanted, np.zeros(2, int), x, way)
        for compiled in (ferry.jit(in_order), ferry.jit(in_parallel), partial(ferry.parallel_for, 2, updates)):
            got = np.full(2, 2, np.int8)
            assert outcome(compiled, got, np.zeros(2, int), x, way) == failure
            assert failure or got.tolist() == wanted.tolist()


@pytest.mark.parametrize("term", [np.int32(2), np.int64(2), 2])
def test_a_tested_update_is_still_atomic(backend, term):
    def tally(counts, keys):
        for i in ferry.prange(len(keys)):
            counts[keys[i]] += term
            counts[2] += term

    counts = np.zeros(3, np.int32)
    ferry.jit(tally)(counts, np.arange(400_000) % 2)
    assert counts.tolist() == [400_000, 400_000, 800_000]


def test_a_tested_update_through_a_variable_is_not_lost(backend):
    counts, keys, weights = np.zeros(2, np.int32), np.arange(400_000) % 2, np.ones(400_000, np.int64)

    def tally(i):
        total = counts[keys[i]] + weights[i]
        counts[keys[i]] = total

    ferry.parallel_for(len(keys), tally)
    assert counts.tolist() == [200_000, 200_000]


def test_complex_functions_at_the_limits(backend):
    def body(i, out, far, steep):
        z, w = far[i], steep[i]
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = np.log(z), np.sqrt(z), np.arcsin(z), np.arccos(z)
        out[i, 4], out[i, 5], out[i, 6] = np.arccosh(z), np.arctanh(z), np.arctan(z)
        out[i, 7], out[i, 8], out[i, 9] = np.exp(w), np.sinh(w), np.cosh(w)

    far = np.array([1.7e308 - 1.7e308j, -1e200 + 3j, 1e160j, complex(np.inf, 1), 1 + 1e-200j, 5e-324 + 5e-324j])
    steep = np.resize([710 + 0.8j, -710.6 + 0.8j], len(far))
    got, wanted = np.zeros((2, len(far), 10), complex)
    ferry.parallel_for(len(far), body, got, far, steep)
    with np.errstate(all="ignore"):
        for i in range(len(far)):
            body(i, wanted, far, steep)
    np.testing.assert_allclose(got.view(float), wanted.view(float), rtol=1e-13, atol=1e-300)


def test_a_written_out_update_may_have_an_operand_of_two_types(backend):
    def tally(counts, keys, x):
        for i in ferry.prange(len(keys)):
            counts[keys[i]] = (x if i % 4 else 1) + counts[keys[i]]

    counts = np.zeros(2, np.int32)
    ferry.jit(tally)(counts, np.arange(2_000_000) % 2, np.float64(2))
    assert counts.tolist() == [1_500_000, 2_000_000]


def test_a_guarded_store_of_a_wider_number_is_atomic(backend):
    def extremes(low, high, keys, x):
        for i in ferry.prange(len(keys)):
            if x[i] > high[keys[i]]:
                high[keys[i]] = x[i]
            if low[keys[i]] >= -x[i]:
                low[keys[i]] = -x[i]

    rising = np.arange(200_000)
    keys, x, wanted = np.tile(rising // 50, 2), np.concatenate([rising + 7, rising]), rising[::50] + 56
    compiled = ferry.jit(extremes)
    for _ in range(50):
        low, high = np.zeros((2, len(wanted)), np.int32)
        compiled(low, high, keys, x)
        np.testing.assert_array_equal([-low, high], [wanted, wanted])
    with pytest.raises(OverflowError):
        compiled(low, high, keys, x << 32)


def test_a_shared_quotient_is_atomic(backend):
    def shrink(a, keys, divisors):
        for i in ferry.prange(len(keys)):
            a[keys[i]] //= divisors[i]

    divisors = np.ones(2_000_000, np.int64)
    divisors[::50_000] = 2
    a = np.array([2**50])
    ferry.jit(shrink)(a, np.zeros(len(divisors), int), divisors)
    assert a.tolist() == [2**10]


def test_ranges_decide_at_each_call():
    def body(i, out, scale, modulus):
        out[i] = (i + 1) * scale * scale % modulus

    out = np.zeros(3, np.int64)
    for scale, modulus in [(5, 7), (2**30, 7), (2**40 + 1, 2**32), (3, 2**40)]:
        ferry.parallel_for(3, body, out, scale, modulus, device="host")
        assert out.tolist() == [(i + 1) * scale * scale % modulus for i in range(3)]
    with pytest.raises(OverflowError):
        ferry.parallel_for(3, body, out, 2**40 + 1, 7, device="host")
    with pytest.raises(OverflowError):
        ferry.parallel_for(3, body, out, 2**70, 7, device="host")


def test_a_total_of_plain_integers_does_not_wrap(backend):
    def cube(i):
        return i**3

    assert ferry.parallel_reduce(0, 70000, 0, operator.add, cube) == sum(map(cube, range(70000)))
    with pytest.raises(OverflowError):
        ferry.parallel_reduce(0, 100000, 0, operator.add, cube)
    with pytest.raises(OverflowError):
        ferry.parallel_reduce(1, 22, 1, operator.mul, lambda i: i)
    large = np.full(4, 2**62 + 1)
    assert ferry.parallel_reduce(0, 4, 0, operator.add, lambda i: large[i]) == large.sum()


@pytest.mark.parametrize(
    "line",
    [
        "a[0] = a[i / 2]",
        "k = (i + 1) / 2; a[2 * k] = 1",
        "i /= 1; a[i:] = 1",
        "t = [i, 2]; t[0] /= 2; a[t[0]] = 1",
        "a[0] = (1, 2)[i / 2]",
        "for k in range(len(a) / 2): a[k] = 1",
        "a[0] = np.ones(len(a) / 2).sum()",
    ],
)
def test_a_quotient_is_no_integer(tmp_path, line):
    body = load(tmp_path / "app.py", f"import numpy as np\ndef body(i, a):\n    {line}\n").body
    with pytest.raises((IndexError, TypeError)):
        body(1, np.ones(4))
    for compiled in (lambda a: ferry.jit(body)(1, a), lambda a: ferry.parallel_for(1, 2, body, a)):
        with pytest.raises(ferry.TranslationError, match=r"app.py:3: .* must be an integer.*//"):
            compiled(np.ones(4))


def test_a_quotient_inside_an_index_is_exact():
    def pick(a, i):
        return a[int(i / 2 * 2)], a[(i / 2 > 1) + 0], a[2 if i / 4 else 0], a[round(i / 2)]

    assert ferry.jit(pick)(np.arange(4), 3) == pick(np.arange(4), 3)


@pytest.mark.parametrize(
    ("line", "cure"),
    [("t = [[0.0] * 2] * 2; t[0][0] = a[i]", "for _ in range"), ("t = u = [0.0] * 2; t[0] = a[i]", "one name")],
)
def test_a_list_with_two_names_is_refused(tmp_path, line, cure):
    module = load(tmp_path / "app.py", f"def body(i, a):\n    {line}\n")
    with pytest.raises(ferry.TranslationError, match=cure):
        ferry.parallel_for(2, module.body, np.ones(2))
