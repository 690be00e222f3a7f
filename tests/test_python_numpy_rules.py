"""Where Ferry's arrays could differ from NumPy's unnoticed: aliases, masks, rounding and special values."""

import copy
import pickle
import sys
import textwrap

import numpy as np
import pytest
from conftest import run
from numpy.testing import assert_array_equal

import ferry

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::ferry.DownloadWarning")
INPUTS = {
    "g": np.arange(6.0).reshape(2, 3),
    "s": np.float32([0.1, 2, 3]),
    "u": np.uint8([0, 5, 255]),
    "signed": np.array([-1, 2**62 + 1, -(2**63), 2**63 - 1]),
    "unsigned": np.array([2**64 - 1, 2**62, 2**63, 2**63], np.uint64),
}
MASKED = np.ma.masked_equal([1.0, -999, 3], -999)


def outcome(xp, program):
    """Every input, and the last statement's value, after the statements have run with `xp` for NumPy."""
    names = {name: xp.asarray(value, copy=True) for name, value in INPUTS.items()}
    scope = names | {"xp": xp, "np": np, "copy": copy, "pickle": pickle}
    *statements, last = program.split("; ")
    exec("\n".join(statements), scope)
    values = eval(f"[{last}]", scope)
    return [(each.dtype, each.tolist()) for each in map(np.asarray, [*values, *names.values()])]


@pytest.mark.parametrize(
    "program",
    [
        # Views
        "np.reshape(g, -1)[0] = 9; np.ravel(g)[1] = 8; np.transpose(g)[2] = 7; np.atleast_2d(s, u)[0][0] = 6; g",
        "np.split(g, [1, 1], 1)[2][1] = 9; np.moveaxis(g[::-1], 0, 1)[0, 0] = 8; np.rot90(g)[0, 1] = 7; g",
        "v = np.reshape(g.T, -1, order='F'), np.unstack(g)[1], np.flip(g), np.squeeze(g[:1]); g += 1; *v",
        "np.reshape(g.T, -1)[0] = 9; np.ravel(g[:, 0])[0] = 9; np.ravel(g[:0]), np.unstack(s), np.diag(g)",
        "np.fill_diagonal(g, 9); np.copyto(s, g[0], casting='same_kind'); np.put(u, [0], [3]); np.median(g)",
        "np.cumsum(s, out=s); np.einsum('ij->ji', g)[0] = 5; np.real(g)[1, 1] = 6; g",
        "a = g.T.copy(), xp.sort(g, axis=0), xp.zeros_like(g.T).T; for x in a: x.reshape(-1)[0] = 9; *a",
        "z = g * 1j; xp.real(z)[0] = 9; xp.imag(z)[1] += 1; xp.real(s)[0] = 4; z, xp.imag(s), xp.real(z.sum())",
        # Scalars, and arrays with no axes
        "a = [g.min(), g[0, 1], s @ s, -g.sum(), copy.copy(s[0]), u[1].astype(int)]; for b in a: b += 1; *a",
        "a = [xp.asarray(1.0), xp.zeros(()), g[0, 1, ...], xp.asarray(s[0])]; for b in a: b += 1; *a",
        "a = g.sum(); for b in (a[None], a.reshape(1), xp.reshape(a, (1,)), np.ravel(a)): b += 1; a",
        "a = [pickle.loads(pickle.dumps(x)) for x in (g.sum(), xp.asarray(1.0))]; for b in a: b += 1; *a",
        "a = u.sum(); a += 0.5; u[1] += 1.5; a",
        # Values
        "xp.clip(u, 0.5, 7), xp.clip(u, -1, 300), xp.clip(s, g[0], 5), xp.clip(u, 300, 0.5), xp.clip(s, max=1)",
        "xp.linspace(-10, 0, 4, dtype=int), xp.linspace(np.uint8(9), np.uint8(1), 3), xp.linspace(0, 5e-324, 5)",
        "xp.linspace(np.float32(0), np.float32(1), 7), xp.linspace(0, 1j, 4), xp.linspace(0.1, 0.7, 13)",
        "xp.arange(0.1, 1, 0.1), xp.arange(1, 2, 0.1, dtype=np.float32), xp.arange(np.uint8(1), np.uint8(9))",
        "xp.arange(0.5, 5, 1.5, int), xp.arange(-3, 3, 0.5, np.int8), xp.arange(2**24, 2**24 + 4, dtype=np.float32)",
        "xp.arange(5, 0, -1, np.uint8), xp.arange(2**63, 2**63 + 2, dtype=np.uint64)",
        "xp.arange(*np.float32([1, 2, 0.1])), xp.arange(0, 1, np.inf), xp.arange(2, dtype=bool)",
        "*map(xp.isnan, (xp.polyval([2], 1 / g), xp.polyval([1, 2], 1 / g), xp.round(g, 400), xp.round(g, -400)))",
        "s.ravel('K'), g[:1].T.flatten('A'), g.T.ravel('F'), np.frombuffer(g.tobytes('F'))",
        "signed == unsigned, signed != unsigned, signed < unsigned, unsigned <= signed, signed >= unsigned",
        "signed < 2**63, unsigned > -1, unsigned == 2**64, signed > -(2**63) - 1, signed / 2**70",
        "(xp.astype(g, complex) + 1j) ** 3, s.astype(complex) ** 0",
    ],
)
def test_programs_agree_with_numpy(program):
    assert outcome(ferry, program) == outcome(np, program)


@pytest.mark.parametrize(
    "statement",
    [
        "u[0] = float('nan')",
        "u[:] = [300] * 3",
        "a = u.astype(np.int8); a[1] += np.int64(123)",
        "a = u.astype(np.int8); a[:] = u.sum()",
        "signed[0] = np.float64('nan')",
        "g[0, 0] = 1j",
        "signed**-1",
        "xp.pow(2, signed)",
        "signed % 2**64",
        "g @= xp.ones((3, 1))",
        "xp.repeat(s, s)",
        "xp.arange(300, 303, dtype=np.uint8)",
        "xp.diff(s, n=-1)",
    ],
)
def test_what_numpy_refuses_is_refused(statement):
    with pytest.raises((ValueError, TypeError, OverflowError)):
        outcome(np, f"{statement}; g")
    with pytest.raises(ferry.ArgumentError):
        outcome(ferry, f"{statement}; g")


@pytest.mark.parametrize("call", ["a.ravel('K')", "np.ravel(a, 'K')", "np.reshape(a, 4, 'A')", "a.tobytes('A')"])
def test_no_value_depends_on_a_layout(call):
    with pytest.raises(ferry.ArgumentError, match="give 'C' or 'F'"):
        outcome(ferry, f"a = g[:, [0, 2]]; {call}")


def test_a_write_that_cannot_arrive_raises():
    with pytest.raises(ValueError, match="read-only"):
        outcome(ferry, "np.real_if_close(g)[0] = 5; g")


def test_masks_are_kept_or_refused():
    plain = np.arange(3.0)
    x = ferry.asarray(plain)
    for got, wanted in [(x + MASKED, plain + MASKED), (np.less(MASKED, x), plain > MASKED)]:
        assert got.tolist() == wanted.tolist()
    records = np.ma.array(np.zeros(2, "f4,f4"), mask=[(0, 0), (0, 1)])
    for use in (ferry.asarray, ferry.mean, ferry.sqrt, ferry.from_dlpack, x.__iadd__, lambda m: ferry.asarray([[m]])):
        for masked in (MASKED, records):
            with pytest.raises(ferry.ArgumentError, match=r"no masks.*\.filled"):
                use(masked)
    assert float(ferry.mean(np.ma.masked_equal(plain, -999))) == 1


def test_an_array_and_its_dlpack_alias_lose_no_write(backend):
    def add(i, first, second):
        first[i] += 1
        second[i] += 2

    theirs = np.zeros(4)
    ours = ferry.from_dlpack(theirs)
    ours[0], theirs[1] = 10, 20
    ferry.parallel_for(0, 4, add, ours, theirs)
    assert ours.tolist() == theirs.tolist() == [13, 23, 3, 3]
    if backend.id.startswith("opencl"):
        assert not np.from_dlpack(ferry.zeros(4)).flags.writeable
        assert np.from_dlpack(ferry.zeros(4), copy=True).flags.writeable


def test_a_pool_reports_an_array_that_its_worker_cannot_read(tmp_path):
    script = """
        import multiprocessing, ferry
        x = ferry.asarray([1.0], device="opencl")
        def scaled(k): return x * k
        with multiprocessing.get_context("fork").Pool(1) as pool:
            pool.map_async(scaled, [2]).get(60)"""
    failure = run(sys.executable, "-c", textwrap.dedent(script), check=False).stderr
    assert "MaybeEncodingError" in failure
    assert "<ferry.Array of float64 with the shape (1,) on opencl:0, unreadable" in failure


def test_products_are_rounded_before_they_are_added(backend):
    a, b = np.random.default_rng(0).random((2, 100), np.float32)
    x, y, minus = map(ferry.asarray, (a, b, -(a * b)))
    assert_array_equal(x * y + minus, 0)
    # Fusing either product would leave its rounding error.
    assert_array_equal(ferry.stack([x, x], axis=1)[:, None] @ ferry.stack([y, -y], axis=1)[..., None], 0)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_special_values(backend, dtype):
    if backend.id.startswith("opencl") and dtype == np.complex128:
        pytest.skip("the same formulas, and a slow build")
    limits = np.finfo(dtype)
    sizes = [0, 1e-30, 1e-10, 0.5, 1, 1 + 2**-20, 2, 25, np.log(limits.max) + 0.3, 1e17, 1e19, limits.max, np.inf]
    parts = np.array([*sizes, *np.negative(sizes), np.nan], limits.dtype)
    z = np.stack(np.meshgrid(parts, parts), axis=-1).view(dtype).ravel()
    names = "sqrt exp log sinh cosh tanh asinh acos acosh atanh"
    results = {name: getattr(ferry, name)(ferry.asarray(z)) for name in names.split()}
    ferry.evaluate(*results.values())
    for name, result in results.items():
        got, wanted = (np.asarray(each).view(limits.dtype).reshape(-1, 2) for each in (result, getattr(np, name)(z)))
        # Beside a NaN, C leaves the other part's sign open.
        sign_is_open = np.isnan(wanted).any(axis=1, keepdims=True)
        is_same = (abs(got) == abs(wanted)) & (sign_is_open | (np.signbit(got) == np.signbit(wanted)))
        scale = np.where(np.isfinite(wanted), abs(wanted), 0).max(axis=1, keepdims=True)
        is_near = (got != wanted) & (abs(got - wanted) <= 40 * limits.eps * scale + limits.tiny)
        is_right = is_same | is_near | (np.isnan(got) & np.isnan(wanted))
        assert is_right.all(), (name, z[~is_right.all(axis=1)])


def test_a_kernel_loses_no_write_to_views_that_overlap():
    source = "kernel void both(global double* p, global double* q) { p[get_global_id(0)] = q[get_global_id(0)] = 1; }"
    both = ferry.Program(source).both
    x, a = ferry.zeros((3, 3), device="host"), np.zeros((3, 3))
    for pair in [(x[:, 0], x[1]), (a[:, 0], a[0]), (x[1], np.from_dlpack(x)[1])]:
        with pytest.raises(ferry.ArgumentError, match="'p' and 'q', which share elements"):
            both(3, *pair)
    for whole in (x, a):
        both(3, whole[:, 0], whole[:, 1])
        assert whole.tolist() == [[1, 1, 0]] * 3
    with pytest.raises(ferry.ArgumentError, match="no masks"):
        both(3, MASKED, np.zeros(3))
