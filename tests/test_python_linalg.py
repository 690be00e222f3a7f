"""ferry.linalg and ferry.fft against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ferry

INEXACT = [np.float64, np.complex64, np.float32, np.complex128]


@pytest.fixture(params=INEXACT, ids=lambda each: each.__name__)
def dtype(request, backend):
    if backend.id.startswith("opencl") and request.param in INEXACT[2:]:
        pytest.skip("the host runs the same code, and each kernel is slow to build here")
    return request.param


def drawn(shape, dtype, seed=0):
    real, imaginary = np.random.default_rng(seed).normal(size=(2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def adjoint(a):
    return np.conj(np.swapaxes(a, -1, -2))


def expect_close(got, wanted):
    if isinstance(wanted, tuple):
        for pair in zip(got, wanted, strict=True):
            expect_close(*pair)
        return
    got, wanted = np.asarray(got), np.asarray(wanted)
    assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
    tolerance = 2000 * np.finfo(wanted.dtype).eps if wanted.dtype.kind in "fc" else 0
    assert_allclose(got, wanted, tolerance, tolerance * np.abs(wanted[np.isfinite(wanted)]).max(initial=0))


def expect_as_numpy(name, *arrays, module="linalg", **options):
    got = getattr(getattr(ferry, module), name)(*map(ferry.asarray, arrays), **options)
    expect_close(got, getattr(getattr(np, module), name)(*arrays, **options))


@pytest.mark.parametrize("shape", [(4, 4), (3, 4, 4), (0, 0), (0, 2, 2)], ids=str)
def test_square_matrices(dtype, shape):
    a = drawn(shape, dtype) + 3 * np.eye(shape[-1], dtype=dtype)[::-1]
    for name in ("inv", "det", "slogdet"):
        expect_as_numpy(name, a)
    expect_as_numpy("solve", a, drawn((shape[-1], 2), dtype, 1))
    expect_as_numpy("solve", a, drawn(shape[-1:], dtype, 2))
    for power in (0, 5, -2):
        expect_as_numpy("matrix_power", a, n=power)


@pytest.mark.parametrize("shape", [(4, 4), (3, 4, 4), (0, 0)], ids=str)
def test_hermitian_matrices_are_read_from_one_triangle(dtype, shape):
    a = drawn(shape, dtype)
    a = a @ adjoint(a) + np.eye(shape[-1], dtype=dtype)
    junk = np.triu(np.full(shape, np.nan, dtype), 1)
    expect_close(ferry.linalg.cholesky(ferry.asarray(a + junk)), np.linalg.cholesky(a))
    expect_close(ferry.linalg.cholesky(ferry.asarray(a + adjoint(junk)), upper=True), np.linalg.cholesky(a, upper=True))
    expect_close(ferry.linalg.eigvalsh(ferry.asarray(a + junk)), np.linalg.eigvalsh(a))
    values, vectors = map(np.asarray, ferry.linalg.eigh(ferry.asarray(a + adjoint(junk)), "U"))
    expect_close(vectors * values[..., None, :] @ adjoint(vectors), a)


@pytest.mark.parametrize("shape", [(5, 3), (3, 5), (2, 5, 3), (3, 0), (0, 3)], ids=str)
def test_factors_multiply_to_the_matrix(dtype, shape):
    a, least = drawn(shape, dtype), min(shape[-2:])
    p, lower, upper = map(np.asarray, ferry.linalg.lu(ferry.asarray(a)))
    expect_close(p @ np.tril(lower) @ np.triu(upper), a)
    assert (np.diagonal(lower, 0, -2, -1) == 1).all()
    for is_complete in (False, True):
        expect_as_numpy("qr", a, mode="complete" if is_complete else "reduced")
        u, values, vh = map(np.asarray, ferry.linalg.svd(ferry.asarray(a), is_complete))
        assert [u.shape, values.shape, vh.shape] == [each.shape for each in np.linalg.svd(a, is_complete)]
        expect_close(u[..., :least] * values[..., None, :] @ vh[..., :least, :], a)
        for columns in (u, adjoint(vh)):
            assert_allclose(adjoint(columns) @ columns - np.eye(columns.shape[-1]), 0, atol=1e-5)
    for name in ("svdvals", "pinv"):
        expect_as_numpy(name, a)


def test_least_squares_and_rank(dtype):
    full = drawn((6, 3), dtype)
    for a in (full, full.T, full[:, [0, 1, 0]]):
        b = drawn((len(a), 2), dtype, 1)
        x, residuals, rank, values = ferry.linalg.lstsq(ferry.asarray(a), ferry.asarray(b), 1e-5)
        wanted = np.linalg.lstsq(a, b, 1e-5)
        expect_close((x, residuals, values), (wanted[0], wanted[1], wanted[3]))
        assert rank == wanted[2] == ferry.linalg.matrix_rank(ferry.asarray(a))


def test_a_very_tall_matrix(dtype):
    a = drawn((2, 1100, 3), dtype)
    u, values, vh = map(np.asarray, ferry.linalg.svd(ferry.asarray(a), full_matrices=False))
    expect_close((values, u * values[:, None] @ vh), (np.linalg.svdvals(a), a))
    expect_close(adjoint(u) @ u, np.stack([np.eye(3, dtype=dtype)] * 2))
    expect_as_numpy("svdvals", adjoint(a))


def test_a_fit_of_many_singles_keeps_its_rank(backend):
    x = np.linspace(0, 100, 10**6, dtype="f")
    a, b = np.stack([x, np.ones_like(x)], 1), 2 * x + 50
    fit, _, rank, values = ferry.linalg.lstsq(ferry.asarray(a), ferry.asarray(b))
    wanted = np.linalg.lstsq(a, b)
    expect_close((fit, values), (wanted[0], wanted[3]))
    assert rank == 2


@pytest.mark.parametrize(
    "work",
    [np.linalg.inv, np.fft.fft2, np.fft.irfft2, lambda a: np.fft.ifft(a, axis=0), lambda a: np.linalg.qr(a).Q * 2],
)
def test_a_write_through_ravel_reaches_a_result(backend, work):
    a = drawn((4, 4), np.float64)
    got, wanted = work(ferry.asarray(a)), work(a)
    got.ravel()[1] = wanted.ravel()[1] = 9
    expect_close(got, wanted)


def test_general_eigenvalues(dtype):
    for a in (drawn((2, 5, 5), dtype), np.triu(drawn((5, 5), dtype))):
        values, vectors = map(np.asarray, ferry.linalg.eig(ferry.asarray(a)))
        wanted = np.linalg.eigvals(a)  # From NumPy 2.5 on, these are always complex.
        kind = wanted.dtype if wanted.imag.any() else a.dtype
        assert values.dtype == kind == ferry.linalg.eigvals(ferry.asarray(a)).dtype
        expect_close(vectors * values[..., None, :], a @ vectors)
        assert_allclose(np.linalg.norm(vectors, axis=-2), 1, 1e-5)


def test_products_with_a_long_vector_or_a_stack(backend):
    a, b = drawn((1500, 1500), np.float32), drawn((3, 50, 1, 90), np.float32)
    x = ferry.asarray(a)
    for product in (lambda m: m @ m[0], lambda m: m[:, 1] @ m, lambda m: m.T[:, 2:] @ m[3, :1:-1]):
        expect_close(product(x), product(a))
    expect_close(ferry.asarray(b) @ x[:90, :70], b @ a[:90, :70])


def test_views_are_read_and_left_alone(backend):
    whole = drawn((9, 9), np.float64)
    x = ferry.asarray(whole)
    expect_close(ferry.linalg.solve(x[::-2, ::2].T, x[2:7, 1]), np.linalg.solve(whole[::-2, ::2].T, whole[2:7, 1]))
    expect_close(ferry.fft.fft(x[1:, ::-1]), np.fft.fft(whole[1:, ::-1]))
    assert (np.asarray(x) == whole).all()


@ferry.device_scope("host")
def test_norms_products_and_integers():
    a, b = drawn((3, 4, 4), np.float64), np.array([[2, 1], [7, 4]])
    for order in (None, "fro", "nuc", 1, -2, np.inf):
        expect_as_numpy("norm", a, ord=order, axis=(2, 0), keepdims=True)
        expect_as_numpy("cond", a, p=order)
    expect_as_numpy("norm", a, ord=3, axis=1)
    expect_as_numpy("cond", np.ones((2, 2)), p=1)
    for name in ("inv", "det", "trace", "diagonal", "norm"):
        expect_as_numpy(name, b)
    chain = [a[0, 0], a[1], a[2, :, :2], a[0, :2]]
    expect_close(ferry.linalg.multi_dot([*map(ferry.asarray, chain)]), np.linalg.multi_dot(chain))


@ferry.device_scope("host")
def test_a_determinant_is_right_where_part_of_its_product_is_out_of_range():
    for large in (1e200, 1e-160, 1e-200):
        assert_allclose(float(ferry.linalg.det(np.diag([large, large, -1 / large, 1 / large]))), -1, 1e-12)
    assert ferry.linalg.det(np.ones((3, 3))) == 0
    assert ferry.linalg.det(np.eye(3) * -1e200) == -np.inf


@pytest.mark.parametrize(
    ("name", "matrix", "message"),
    [
        ("inv", [np.eye(2), np.ones((2, 2))], "matrix 1 of the stack is singular"),
        ("inv", np.ones((2, 3)), "2 by 3; give a square one"),
        ("det", np.ones(3), "is no matrix"),
        ("cholesky", -np.eye(2), "not positive definite"),
        *((name, np.full((3, 3), np.nan), "an infinity or a NaN") for name in ("svd", "eig", "eigh")),
    ],
)
def test_bad_matrices_raise_numpys_error(backend, name, matrix, message):
    with pytest.raises(np.linalg.LinAlgError, match=message):
        getattr(ferry.linalg, name)(ferry.asarray(np.array(matrix)))


def test_transforms_of_any_length(backend, dtype):
    """Among them are primes for each of the libraries' ways, and two arrays that share a plan."""
    for seed, length in enumerate((1, 12, 12, 37) if backend.id != "host" else (1, 2, 12, 12, 7 * 31, 37, 4096)):
        expect_as_numpy("fft", drawn((5, length), dtype, seed), module="fft")
    expect_as_numpy("ifft", drawn((5, 12), dtype), module="fft")
    expect_as_numpy("fft2", drawn((6, 4), dtype), module="fft")
    expect_as_numpy("fft", drawn((0, 4), dtype), module="fft")


@pytest.mark.parametrize("norm", [None, "ortho", "forward"])
@ferry.device_scope("host")
def test_axes_lengths_and_norms_of_transforms(norm):
    real, spectrum = drawn((4, 5, 6), np.float64), drawn((4, 5, 6), np.complex128)
    for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
        for n, axis in ((None, -1), (3, 0), (8, 1), (1, 2)):
            expect_as_numpy(
                name, real if name in ("rfft", "ihfft") else spectrum, module="fft", n=n, axis=axis, norm=norm
            )
    for name in ("fftn", "ifftn", "rfftn", "irfftn"):
        for s, axes in ((None, None), ((7, 3), (2, 0))):
            expect_as_numpy(name, real if name == "rfftn" else spectrum, module="fft", s=s, axes=axes, norm=norm)


@ferry.device_scope("host")
def test_frequencies_and_bad_transforms():
    for n in (1, 4, 5):
        expect_close(ferry.fft.fftfreq(n, 0.1), np.fft.fftfreq(n, 0.1))
        expect_close(ferry.fft.rfftfreq(n, 0.1), np.fft.rfftfreq(n, 0.1))
    for name in ("fftshift", "ifftshift"):
        expect_as_numpy(name, drawn((3, 4), np.float64), module="fft")
    with pytest.raises(ValueError, match="0 points"):
        ferry.fft.fft(ferry.zeros(0))
    with pytest.raises(IndexError, match="lacks one of the axes"):
        ferry.fft.fft2(ferry.zeros(3))
    with pytest.raises(TypeError, match="use the complex one"):
        ferry.fft.rfft(ferry.asarray([1j]))
