"""Each function that compiled code knows, against the interpreter's."""

import math

import numpy as np
import pytest
from conftest import load

import ferry

HEAD = "import cmath, math, operator\nimport numpy as np\n"
PARAMETERS = "m, c, v, s, k, z, x, n"
COMPLEX_FUNCTIONS = "exp log log2 log10 sqrt sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh"

EXPRESSIONS = {
    "reductions": """
        m.sum(); np.sum(c, axis=(0, 2)); c.sum(1, keepdims=True); k.sum(0); (k > 3).sum(); s.sum(); m.prod(1); z.sum()
        m.min(); np.max(c, 0); np.amax(c, axis=-1); m.argmin(); np.argmax(c, 1); m.argmax(axis=0); (k > 1).any(0)
        np.all(m > 0); m.mean(); k.mean(1); s.mean(); np.var(m, 0); z.std(); np.std(c, (0, 1), ddof=1); np.ptp(m, 1)
        np.cumsum(k); m.cumprod(axis=0); np.add.reduce(m); np.count_nonzero(k % 2); np.average(m, 1, v); m[m > 1].sum()
        m[m > 1].mean(); m[m > 1].max(); np.nansum(np.log(m - 1)); np.nanmean(np.log(m - 1)); np.max(np.log(m - 1))
        np.argmin(np.log(m - 1)); np.median(m); np.median(k, 0); np.cov(m); np.trace(m); m[:0].sum(0)
        np.average((k * 20).astype(np.uint8), None, (k * 20).astype(np.uint8))""",
    "creation": """
        np.zeros((n, 2)); np.ones(n, np.int8); np.full((2, n), x); np.full(n, 7); np.full_like(k, 3); np.ones_like(s)
        np.zeros_like(m, bool); np.arange(n); np.arange(1, n, 0.5); np.arange(n, -3, -2); np.linspace(0, x, n)
        np.linspace(1, 2, 4, endpoint=False, dtype=np.float32); np.eye(n, 4, 1); np.identity(2, int); np.diag(v, -1)
        np.diag(m); np.triu(m, 1); np.tril(k); np.array([1, n]); np.array([[x, 1], [2, 3]]); np.array([v, 2 * v])
        np.array([j * x for j in range(n)]); np.array([row * 2 for row in m]); m.astype(np.int32); (-m).astype("int8")
        np.linspace(-1, -n, 4, dtype=np.int64); np.linspace(np.uint8(200), np.uint8(n), 3)
        np.mgrid[0:n, 1:3]; np.ogrid[0:n, 1:3][1]; np.meshgrid(v, m[:, 0])[1]; np.asarray(k, float); s.dtype.type(x)""",
    "rearranging": """
        m.T; c.transpose(1, 2, 0); np.swapaxes(c, 0, 2); np.moveaxis(c, 0, -1); np.flip(m); np.flip(c, 1); np.fliplr(m)
        c.reshape(-1, 2); m.T.reshape(2, -1); m.T.ravel(); (m + 1).flatten(); np.expand_dims(v, 1); m[:1].squeeze()
        np.broadcast_to(v, (2, 4)); np.concatenate((m, k), 1); np.stack((v, v + 1), 1); np.hstack((v, x)); np.roll(v, n)
        np.vstack([m, v]); np.column_stack((v, v)); np.append(m, 1); np.roll(m, -1, 1); np.repeat(m, 2, 0)
        np.tile(v, 2); np.repeat(v, n); np.tile(k, (2, 1, 2)); np.diff(m, axis=0); np.take(m, k % 3, 0); m.diagonal(1)
        m.flat[n]""",
    "indexing": """
        m[1]; m[:, -1]; m[::-1, 1::2]; m[n:]; m[-n:n]; v[n:0:-1]; v[:: n - 6]; v[100:]; c[..., 1]; c[0, None, :, 1:]
        m[k % 3]; m[[0, 2], [1, -1]]; c[:, [0, 2], 1]; c[[0, 1], :, [1, 2]]; c[1, :, [1, 2]]; m[m > 1]; m[v[:3] > 1]
        m[:, v > 1]; (m + v)[1:, ::2]; np.where(m > 1)[1]; np.flatnonzero(k % 2); m[m > 1][1:]; len(m[m > 1])""",
    "elements": """
        m + v; k / 0; k // 2 % 3; s * x; s * v; k * s[0]; -k ** 2; m ** 0.5; m ** -3; 2 ** k; ~(k > 2) & (m < 1); abs(z)
        np.where(m > 1, m, 0); np.where(k > 3, 1, x); np.clip(k, 2, 5); m.clip(max=1); np.round(m * 100, -1); k.round(1)
        np.exp(s); np.arctan2(m, v); np.maximum(m, v); np.float32(m); np.sinc(v - v[0]); np.deg2rad(s); np.angle(z)
        np.heaviside(m - 1, 0.5); np.nan_to_num(np.log(s - 1)); np.isclose(m, 1, atol=0.2); np.ldexp(v, k[0] - 3)
        np.add.outer(v, k[0]); np.allclose(m, m + 1e-9); np.array_equal(m, k); z.real; z.conj() * z; np.isnan(z)
        np.isclose(k.astype(np.uint8), np.uint8(4), 0.0, 1.0); np.round(k + np.int64(2**60)) - 2**60
        np.polyval(v, m); np.divmod(k, 3)[1]; np.float_power(k, -1)""",
    "products": """
        m @ v; v[:3] @ m; m @ m.T; k @ k.T; c @ m.T; np.dot(v, v); m.dot(x); np.vdot(z, z); np.inner(m, m); s @ s
        np.outer(v, k); np.cross(m[:, :3], v[1:]); np.linalg.norm(m); np.linalg.norm(z); np.linalg.norm(k, axis=1)
        np.linalg.norm(v, 1); np.linalg.norm(m, np.inf, 0); np.convolve(v, m[0, :2]); np.convolve(v[:3], v, "same")""",
    "libraries": """
        np.linalg.solve(m @ m.T, v[:3]); np.linalg.solve(c[..., 1:], k); np.linalg.inv(k[:, 1:]); np.linalg.pinv(m)
        np.linalg.det(np.diag(s)); np.linalg.slogdet(c[..., 1:]).logabsdet; np.linalg.cholesky(m @ m.T, upper=True)
        np.linalg.qr(m).R; np.linalg.qr(m.T, "complete")[0]; np.linalg.svd(m)[2]; np.linalg.svd(c, False).Vh
        np.linalg.svd(k, compute_uv=False); np.linalg.eigh(m @ m.T)[1]; np.linalg.eigvals(z.reshape(2, 3)[:, 1:])
        np.linalg.lstsq(m.T, v)[1]; np.linalg.lstsq(m, k, rcond=None)[1]; np.linalg.lstsq(m, k)[0]; np.linalg.norm(m, 2)
        np.linalg.matrix_rank(m); np.linalg.matrix_power(k[:, 1:], n); np.fft.fft(s); np.fft.ifft(k, n, 0)
        np.fft.rfft(v, n); np.fft.irfft(z); np.fft.rfftn(c); np.fft.ifft2(c, norm="ortho"); np.fft.fftfreq(n, x)""",
    "order": """
        np.sort(m); np.sort(k, 0); np.sort(np.log(m - 1), None); np.argsort(m, 0)
        np.argsort(k.ravel() % 3, kind="stable")
        np.searchsorted(np.sort(v), m); np.searchsorted((1, 2, 2, 5), k, side="right"); np.interp(m, np.sort(v), v)
        np.interp(x, [0, 4], [1, 2]); np.bincount(k.ravel()); np.bincount(k[0], v, 12); np.histogram(c, n)[0]
        np.histogram(m, 3, (0, 2), weights=m)[0]; np.histogram(m, [0, 0.7, 0.8, 3])[0]; np.histogram(c)[1]
        np.histogram(m, [-np.inf, 1.0, np.inf])[0]""",
    "edges": """
        np.arange(0.5, n, 1.5, int); np.arange(-3, x, 0.5, np.int8); np.arange(2**24, 2**24 + n, dtype=np.float32)
        np.arange(n, 0, -1, np.uint8); np.arange(300, n, dtype=np.uint8); np.polyval(v[:0], np.log(m - 1))
        np.polyval(v[:1], m / 0); round(x, 80 * n); round(x, -80 * n); round(x * 1e-311, 311) * 1e300 * 1e11
        np.round(m, 80 * n); np.cov(m[:1])[()]; np.histogram(v[:0], n)[1]; np.histogram(k[:0])[0]
        np.arange(0, x, np.inf); np.arange(n - 3, dtype=bool); np.interp([0.5, 1.5], [0, 1, 2], [np.inf, np.inf, x])""",
    "integers": """
        np.fmod(k - np.int64(2**60), n) * 1; np.fmod(k - 4, -3); np.fmod(m * 9, n); np.fmod(s * 9, n); np.fmod(-n, 3)
        np.fmax(k + np.int64(2**60), n) - 2**60; np.fmin(k, n); np.fmax(np.log(m - 1), n); np.reciprocal(2 * k - 3)
        np.reciprocal(s * 2); np.gcd(k, 6); np.maximum(k.astype(np.uint8), n) * 100; np.minimum(n, k); np.clip(k, 1, n)
        np.where(k > 3, n, k); np.clip(k.astype(np.uint8), -1, 300); k.clip(n); np.maximum(s * 2, n)
        k[k > 1].clip(0, n)""",
    "python": """
        sum(a * b for a, b in zip(v, s)); sum(j for j in range(n) if j % 2); sum([a * j for a in v for j in range(n)])
        max(v); min(m[:, 0], key=lambda a: -a); max((a, j) for j, a in enumerate(v)); max(v[:0], default=x); sum(m)
        any(a > 9 for a in v); all([a > 0 for a in v]); min((n, 2), (n, 1)); divmod(n, -2); tuple(reversed(v))[0]
        round(x, 1); round(2.675, 2); round(0.015, 2); round(1250, -2); round(v[0], 3); round(x * 1000, -3); 2 ** -n
        math.fsum(v); math.prod(k[0]); math.dist(v, s); math.hypot(1, x, n); math.factorial(n); math.comb(40, n)
        math.isqrt(10**18 - n); math.modf(-x); math.ldexp(x, n); math.isclose(x, 2.25); k[0, :1].item(); float("1e3")
        isinstance(n, int); isinstance(x, (int, np.floating)); isinstance(m, np.ndarray); n in (1, 5); m.shape[::-1]
        sum(map(abs, z)); sum(i * j for i, j in np.ndindex(m.shape)); np.finfo(s.dtype).eps; np.iinfo(np.int8).max""",
    "complex": "; ".join(f"np.{name}(z); np.{name}(z.astype(np.complex64))" for name in COMPLEX_FUNCTIONS.split())
    + "; z ** 5; z ** x; z ** -n; 2 ** z; cmath.sqrt(-x); cmath.log(z[0], 2); cmath.polar(z[1]); cmath.rect(x, n)",
}


def arguments():
    draw = np.random.default_rng(3).random
    z = np.array([1.5 - 0.5j, -2 + 0j, complex(-2, -0.0), 0.3j, 0.6 + 0.8j, -30 + 4j])
    k = (draw((3, 4)) * 9).astype(np.int32)
    return draw((3, 4)) + 0.5, draw((2, 3, 4)), draw(4) + 0.5, (draw(4) + 0.5).astype(np.float32), k, z, 2.25, 5


@pytest.mark.parametrize("group", EXPRESSIONS)
def test_functions_agree_with_the_interpreter(tmp_path, group):
    texts = [each.strip() for line in EXPRESSIONS[group].strip().splitlines() for each in line.split(";")]
    lines = "".join(f"        {each},\n" for each in texts)
    function = load(tmp_path / "app.py", f"{HEAD}def all_of({PARAMETERS}):\n    return (\n{lines}    )\n").all_of
    with np.errstate(all="ignore"):
        expected = function(*arguments())
    for text, got, wanted in zip(texts, ferry.jit(function, device="host")(*arguments()), expected, strict=True):
        assert (type(got), np.shape(got), np.asarray(got).dtype) == (
            type(wanted),
            np.shape(wanted),
            np.asarray(wanted).dtype,
        ), text
        is_single = np.asarray(wanted).dtype in (np.float32, np.complex64)
        np.testing.assert_allclose(got, wanted, 2e-6 if is_single else 1e-13, 1e-15, err_msg=text)


def test_distributions_have_their_moments():
    generator = np.random.default_rng(1)

    @ferry.jit(device="host")
    def draw(n):
        return (
            np.random.random(n),
            np.random.randn(n),
            generator.normal(2, 3, n),
            np.random.uniform(-1, 3, size=n),
            np.random.exponential(2, n),
            np.random.randint(-3, 4, n),
            np.random.gamma(0.5, 2, n),
            np.random.beta(2, 6, n),
            np.random.beta(0.001, 0.003, n),
            np.random.binomial(1000, 0.3, n),
            np.random.poisson(3, n),
            np.random.poisson(500, n),
            np.random.choice(np.array([1.0, 3.0]), n),
            np.random.permutation(n) / n,
        )

    count = 40_000
    means = 0.5, 0, 2, 1, 2, 0, 1, 0.25, 0.25, 300, 3, 500, 2, 0.5
    variances = 1 / 12, 1, 9, 16 / 12, 4, 4, 2, 1 / 48, 0.187, 210, 3, 500, 1, 1 / 12
    np.random.seed(2)
    for sample, mean, variance in zip(draw(count), means, variances, strict=True):
        assert abs(sample.mean() - mean) < 5 * math.sqrt(variance / count)
        assert sample.var() == pytest.approx(variance, rel=0.08)
        assert abs(np.corrcoef(sample[1:], sample[:-1])[0, 1]) < 0.03
