"""Generated array programs give the same under `ferry.jit`, in a loop's body, and in the interpreter with NumPy.

FERRY_GENERATED_FUNCTIONS=N tries N functions in each test, for a longer search.

Every value is a whole number of modest size, so sums are exact in any order and results must be equal.
"""

import os

import numpy as np
from conftest import load
from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st

import ferry

COUNT = int(os.environ.get("FERRY_GENERATED_FUNCTIONS", "0"))
DTYPES = [np.float64, np.int64]

# `{v}` stands for a vector of n, `{w}` for one of n - 1, `{m}` for a matrix of r by n, `{s}` for a number, `{i}` for
# an index of a vector, `{k}` for a mask of one, `{c}` for a condition, and `{b}` for a block. Capitals can be written.
LEAVES = {
    "v": ["x", "y", "u", "v", "x[::-1]", "u[::-1]", "A[0]", "B[-1]", "A[j % r]"],
    "w": ["x[1:]", "x[:-1]", "u[1:]", "v[:-1]", "y[:0:-1]", "A[0, 1:]", "B[-1, :-1]"],
    "m": ["A", "B", "A[::-1]", "B[:, ::-1]"],
    "s": ["s", "x[0]", "u[-1]", "A[-1, 0]", "2", "j", "v[j % n]"],
    "i": ["0", "-1", "j % n", "n // 2", "-1 - j % n"],
    "k": ["(x > 2)", "(u < y)", "(v % 2 == 0)"],
    "c": ["s > 3", "j % 2", "x[0] < u[-1]"],
    "V": ["x", "y", "u", "v", "u[::-1]", "A[0]", "B[j % r]"],
    "W": ["x[1:]", "x[:-1]", "u[1:]", "v[:-1]", "v[-2::-1]", "A[-1, 1:]"],
    "M": ["A", "B", "A[::-1]", "B[:, ::-1]"],
}
BRANCHES = {
    "v": [
        *("({v} + {v})", "({v} - {s})", "({v} * {v} % 7)", "{v}[::-1]", "np.where({k}, {v}, {s})", "abs({v})"),
        *("np.maximum({v}, {v})", "{m}.sum(axis=0)", "{m}.max(axis=0)", "{m}[-1]", "{v}[order]", "np.cumsum({v})"),
        *("({v} if {c} else {v})", "({m}[:, 0] @ {m})", "{v}.copy()", "({v} + {v}[:1])", "bumped({v}, {s})"),
        *("np.concatenate(({w}, {v}[:1]))", "np.full(n, {s}, x.dtype)"),
    ],
    "w": ["{v}[1:]", "{v}[:-1]", "({w} + {w})", "({w} - {s})", "{m}[0, 1:]"],
    "m": [
        *("({m} + {v})", "({m} - {m})", "({m} * {s} % 5)", "({m}[:, :1] + {v})", "{m}.T.T", "{m}[:, order]"),
        *("({m} - {m}.min(axis=1, keepdims=True))", "({m} + ({m} @ {v})[:, None])", "np.where({k}, {m}, {v})"),
        "{m}.ravel()[::-1].reshape(r, n).copy()",
    ],
    "s": [
        *("{v}.sum()", "{w}.sum()", "{m}.max()", "{v}[{i}]", "({v} @ {v} % 11)", "{v}[{k}].sum()", "({s} + {s})"),
        *("{v}[j - 2 : j + 1].sum()", "{v}[::2].min()", "{v}[{v}.argmax()]", "last_of({v})", "bump({V})"),
        *("sum(p - q for p, q in zip({v}, {v}))", "sum(x[x > e].sum() for e in (1, 4))"),
    ],
    "k": ["({v} > {s})", "({k} & {k})", "(~{k})", "({v} != {v})"],
    "c": ["{s} > {s}", "{k}.any()", "({c} and {c})", "not {k}.all()"],
}
STATEMENTS = [
    *("{V}[:] = {v} % 9", "{V}[:] = {V}", "{W}[:] = {W}", "{W}[:] += {w} % 9", "{M}[:] = {m} % 9", "{M}[:] -= {v} % 9"),
    *("u = {v} % 9", "v = {V}", "u, v = v, u", "u, v = {v} % 9, u", "B = {m} % 9", "B = {M}", "u += {v} % 9"),
    *("x -= {V}", "A += {M}", "s = {s} % 9", "j = (j + 1) % 5", "{V}[{i}] = {s} % 9", "{V}[{i}] += {s} % 9"),
    *("{V}[{k}] = {s} % 9", "mask = {k}\n{V}[mask] += {v}[mask] % 9", "{V}[order] = {v} % 9", "{M}[:, {i}] = {s} % 9"),
    *("t = {v}\nv = (t + {v}) % 9", "t = {v}\n{V}[{i}] = 8\nu = t % 9", "t = {w}\n{W}[:] = t % 9"),
    *("{V}[j:] = {s} % 9", "np.subtract({v} % 9, {V}, out={V})", "{V}[0], {V}[-1] = {s} % 9, {s} % 9"),
]
COMPOUNDS = [
    *("if {c}:{b}", "if {c}:{b}\nelse:{b}", "for j in range(3):{b}", "for _ in range(j % 3):{b}"),
    *("for v in B[:2]:{b}", "for _ in range(2):{b}\n    if {c}:\n        break\n    u = u[::-1]"),
    *("for q in range(n):\n    {V}[q] = ({V}[q] + {V}[q - 1]) % 9", "for q in range(r):\n    {M}[q] += {v} % 9"),
    *("for q in prange(r):\n    A[q] = (A[q, ::-1] + q) % 9", "for q in prange(n):\n    s += {V}[q] % 3"),
]
MODULE = """
import numpy as np
from ferry import prange

def bump(a):
    a[0] = (a[0] + 1) % 9
    return a[-1]

def bumped(a, by):
    made = a.copy()
    made[-1] += by
    return made

def last_of(a):
    sums = np.cumsum(a)
    return sums[-1]

def whole(A, x, y, order, j):
    r, n = A.shape
    B, u, v, s = A + 1, x + y, y, x[0]{block}
    return B, u, v, s

def row(i, As, xs, ys, order, results):
    B, u, v, s = whole(As[i], xs[i], ys[i], order, i)
    results[i] = B.sum(axis=0) + 3 * u + 5 * v + s
"""


def expanded(random, template, depth, nesting):
    def part(name):
        if name == "b":
            return block(random, nesting - 1, random.randint(1, 2))
        is_leaf = depth == 0 or name not in BRANCHES or random.random() < 0.4
        return expanded(random, random.choice((LEAVES if is_leaf else BRANCHES)[name]), depth - 1, nesting)

    first, *rest = template.split("{")
    return first + "".join(part(piece[0]) + piece[2:] for piece in rest)


def block(random, nesting, length):
    templates = random.choices(STATEMENTS + COMPOUNDS * nesting, k=length)
    return "".join("\n" + expanded(random, each, 2, nesting) for each in templates).replace("\n", "\n    ")


def generated(folder, random):
    text = MODULE.format(block=block(random, 2, random.randint(3, 5)))
    note(text)
    return load(folder / f"generated{random.getrandbits(64)}.py", text)


def numbers(dtype, *shape):
    return np.random.default_rng(shape).integers(0, 9, shape).astype(dtype)


def order_of(n):
    return np.random.default_rng(n).integers(-n, n, n)


def for_whole(dtype, r, n, layout):
    matrix, x, y = numbers(dtype, r, n), numbers(dtype, n), numbers(dtype, n + 1)[1:]
    if layout == "strided":
        matrix, x = np.asfortranarray(matrix), numbers(dtype, 2 * n)[::-2]
    elif layout == "overlapping":
        x, y = matrix[-1], matrix[-1, ::-1]
    return matrix, x, y, order_of(n), r


def for_rows(dtype, rows, r, n):
    vectors = numbers(dtype, 2, rows, n)
    return numbers(dtype, rows, r, n), vectors[0], vectors[1], order_of(n), np.zeros((rows, n), dtype)


def assert_equal(made, wanted):
    for a, b in zip(made, wanted, strict=True):
        np.testing.assert_array_equal(a, b, strict=np.ndim(b) > 0)


def search(check, backend, count_on_host):
    """Hypothesis draws only seeds, since each near copy or attempt at shrinking would cost a compilation."""
    count = COUNT or (count_on_host if backend.id == "host" else 1)  # a device builds a kernel for each statement
    seeded = given(random=st.randoms(use_true_random=True))(check)
    settings(max_examples=count, phases=[Phase.generate])(seeded)()


def check_whole(folder, random):
    function, dtype = generated(folder, random).whole, random.choice(DTYPES)
    compiled = ferry.jit(function)
    shape = random.choice([(5, 7), (1, 1), (2, 2), (1, 6), (3, 9000)])
    for call in ((3, 4, "plain"), (*shape, random.choice(["plain", "strided", "overlapping"]))):
        note((dtype, call))
        arguments, own = for_whole(dtype, *call), for_whole(dtype, *call)
        assert_equal((*compiled(*arguments), *arguments), (*function(*own), *own))


def check_rows(folder, random):
    body, dtype = generated(folder, random).row, random.choice(DTYPES)
    for shape in ((5, 3, 4), random.choice([(9, 2, 5), (2, 1, 1), (70, 3, 2)])):
        note((dtype, shape))
        arguments, own = for_rows(dtype, *shape), for_rows(dtype, *shape)
        ferry.parallel_for(shape[0], body, *arguments)
        for i in range(shape[0]):
            body(i, *own)
        assert_equal(arguments, own)


def test_a_whole_function_agrees_with_numpy(tmp_path, backend):
    search(lambda random: check_whole(tmp_path, random), backend, 6)


def test_a_body_over_rows_agrees_with_numpy(tmp_path, backend):
    search(lambda random: check_rows(tmp_path, random), backend, 6)
