import copy
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as drawn

import ferry

DTYPES = [np.dtype(name) for name in ferry.__array_namespace_info__().dtypes(device="host")]
UNARY = """abs acos acosh asin asinh atan atanh bitwise_invert ceil conj cos cosh exp expm1 floor imag isfinite isinf
isnan log log1p log2 log10 logical_not negative positive real round sign signbit sin sinh sqrt square tan tanh
trunc"""
BINARY = """add atan2 bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor copysign divide equal
floor_divide greater greater_equal hypot less less_equal logaddexp logical_and logical_or logical_xor maximum minimum
multiply nextafter not_equal pow remainder subtract"""
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def sample(shape, dtype=np.float64, seed=0):
    """Quarters, with repeats."""
    real, imaginary = np.random.default_rng(seed).integers(-20, 20, (2, *shape))
    kind = np.dtype(dtype).kind
    return np.asarray(
        {"f": real / 4, "c": (real + 1j * imaginary) / 4, "b": real > 0, "u": abs(real), "i": real}[kind], dtype
    )


def expect_same(got, wanted, note=""):
    if isinstance(wanted, tuple | list):
        for pair in zip(got, wanted, strict=True):
            expect_same(*pair, note)
        return
    got, wanted = np.asarray(got), np.asarray(wanted)
    assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype), note
    tolerance = 200 * np.finfo(wanted.dtype).eps if wanted.dtype.kind in "fc" else 0
    np.testing.assert_allclose(got, wanted, tolerance, tolerance, err_msg=note)


def examples(backend):
    """Each costs builds, which are slowest on OpenCL."""
    return settings(max_examples=60 if backend.id == "host" else 8)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_elementwise_functions(backend, dtype):
    if backend.id != "host" and dtype not in (np.uint8, np.int64, np.float32, np.complex64):
        pytest.skip("the suite in C++ covers the rest")
    first, second = sample((60,), dtype, 1), sample((60,), dtype, 2)
    if dtype.kind == "c":
        first, second = first + 0.1, second + 0.1  # away from the poles
    cases = []
    for name in UNARY.split() + BINARY.split():
        given = (
            (first,)
            if name in UNARY.split()
            else (first, abs(second) if dtype.kind == "i" and name == "pow" else second)
        )
        try:
            got = getattr(ferry, name)(*map(ferry.asarray, given))
        except ferry.ArgumentError:
            assert dtype.kind in "bc" or name.startswith("bitwise")
            continue
        if dtype.kind in "biu" and got.dtype.kind == "f":
            given = [each.astype(float) for each in given]
        if (dtype.kind == "c" and name in ("ceil", "floor", "trunc")) or (
            dtype.kind == "b"
            and (name in ("positive", "round", "conj", "floor_divide", "remainder") or "shift" in name)
        ):
            continue
        cases.append((got, getattr(np, name)(*given), name))
    ferry.evaluate(*(case[0] for case in cases))
    for case in cases:
        expect_same(*case)


def test_promotion_and_broadcasting(backend):
    @examples(backend)
    @given(
        drawn.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_dims=4),
        *[st.sampled_from(DTYPES)] * 2,
        st.booleans(),
    )
    def check(shapes, first, second, by_columns):
        a, b = sample(shapes.input_shapes[0], first, 1), sample(shapes.input_shapes[1], second, 2)
        x, y = ferry.asarray(np.array(a, order="F") if by_columns else a), ferry.asarray(b)
        expect_same(ferry.where(x == y, 3, x * y) + 0.5, np.where(a == b, 3, a * b) + 0.5)

    check()


def test_subscripts(backend):
    @examples(backend)
    @given(st.data(), drawn.array_shapes(max_dims=4, max_side=4))
    def check(data, shape):
        mixed = [
            st.one_of(
                st.slices(size),
                st.integers(-size, size - 1),
                drawn.arrays(int, 3, elements=st.integers(-size, size - 1)),
            )
            for size in shape
        ]
        masks = drawn.arrays(bool, st.integers(0, len(shape)).map(lambda rank: shape[:rank]))
        key = data.draw(st.one_of(drawn.basic_indices(shape, allow_newaxis=True), st.tuples(*mixed), masks))
        a = sample(shape, np.int32)
        x = ferry.asarray(a)
        expect_same(x[key], a[key])
        x[key] = a[key] = data.draw(st.sampled_from([7, sample(a[key].shape, np.int32, 3)]))
        expect_same(x, a)

    check()


def test_work_along_axes(backend):
    names = "sum prod min max mean var std any all argmin argmax count_nonzero cumulative_sum sort argsort diff flip"

    @examples(backend)
    @given(st.data(), st.sampled_from(names.split()), drawn.array_shapes(max_side=5), st.sampled_from(DTYPES[:11]))
    def check(data, name, shape, dtype):
        a, axis = sample(shape, dtype), data.draw(st.integers(-len(shape), len(shape) - 1))
        options = {"axis": axis} | ({"stable": True} if "sort" in name else {})
        expect_same(getattr(ferry, name)(ferry.asarray(a), **options), getattr(np, name)(a, **options), name)

    check()


@pytest.mark.parametrize(
    "expression",
    [
        "arange(2, 20, 3), arange(1, 0, -0.25), linspace(0, 1, 7), eye(2, 3, k=1), tril(a), triu(a, k=1)",
        "meshgrid(a[0], a[:, 0], a[1, :2]), full_like(a, 2), ones((2, 0), dtype=int8), astype(a, int16)",
        "concat([a, a[:1]]), stack([a, a], axis=-1), unstack(a), roll(a, (1, -5), axis=(0, 1)), roll(a, 2)",
        "tile(a, (2, 1, 2)), repeat(a, asarray([1, 0, 2]), axis=0), repeat(a, 2), moveaxis(a[None], 0, 2)",
        "squeeze(expand_dims(a, axis=-1), 2), broadcast_arrays(a[0], a[:, :1]), reshape(a.T, (2, -1)), a.mT",
        "take(a, asarray([3, 0]), axis=1), take_along_axis(a, argsort(a, stable=True), axis=1), nonzero(a > 0)",
        "unique_all(round(a)), searchsorted(sort(a[0]), a, side='right'), clip(a, -1, a[0]), std(a, correction=1)",
        "a @ a.T, tensordot(a, a.T, axes=1), vecdot(a, a[0]), cumulative_prod(a, axis=1, include_initial=True)",
    ],
)
def test_the_standards_other_functions(backend, expression):
    a = sample((3, 4))
    x = ferry.asarray(a)  # first, since this loads the names
    expect_same(eval(expression, vars(ferry) | {"a": x}), eval(expression, vars(np) | {"a": a}))


def test_chains_fuse(backend):
    x, y = (ferry.asarray(sample((5000,), np.float32, seed)) for seed in (1, 2))
    before = ferry.stats().launches
    assert np.asarray(x + 0.7 * y).dtype == np.float32
    assert float(ferry.sum((x - y) ** 2)) == np.sum((np.asarray(x) - np.asarray(y)) ** 2)
    assert ferry.stats().launches - before == (0 if backend.id == "host" else 3)


def test_updates_reach_views_and_not_copies(backend):
    def update(x):
        doubled, copied, view = x * 2, copy.deepcopy(x), x[1:]
        x[1:] = x[:-1] + 1
        x[::2] *= 3
        x += x[::-1]
        x[0], x[1] = x[1], x[0]
        return doubled, copied, view, pickle.loads(pickle.dumps(x))

    expect_same(update(ferry.arange(5)), update(np.arange(5)))


def test_dlpack(backend):
    a = sample((3, 4))
    expect_same(np.from_dlpack((ferry.from_dlpack(a) + 1).T, device="cpu"), a.T + 1)
    shared = ferry.from_dlpack(a[::-1, 1], copy=False)
    shared[0] = 99
    np.from_dlpack(shared)[1] = 98
    assert a[1:, 1].tolist() == [98, 99]


def test_dlpack_with_cupy():
    cupy = pytest.importorskip("cupy")
    theirs = cupy.arange(6.0)
    ours = ferry.from_dlpack(theirs[::2])
    ours += 10
    cupy.from_dlpack(ours)[0] = -1
    assert theirs.tolist() == [-1, 1, 12, 3, 14, 5]


def test_random_streams_are_the_same_everywhere(backend):
    expect_same(ferry.random.philox(5).normal((3, 40)), ferry.random.philox(5).normal((3, 40), device="host"))
    assert ferry.random.philox(0).uniform(1, dtype=ferry.float32).item() == (0x6627E8D5 >> 8) / 2**24


def test_bad_input_changes_nothing(backend):
    x = ferry.arange(3)
    with pytest.raises(IndexError, match="index 3"):
        x[[0, 3]] = 9
    with pytest.raises(ValueError, match="do not broadcast"):
        x += ferry.arange(2)
    with pytest.raises(TypeError, match="cannot hold"):
        x += 0.5
    with pytest.raises(TypeError, match="no arrays of float16"):
        ferry.asarray(np.ones(2, np.float16))
    with pytest.raises(MemoryError):
        ferry.evaluate(ferry.ones(2**50))
    assert x.tolist() == [0, 1, 2]


def test_numpy_arrays_meet_ferry_arrays(monkeypatch):
    monkeypatch.setattr(ferry._numpy_functions, "_warned", set())
    whole, values = np.zeros(4), np.arange(2.0)
    x, part = ferry.asarray(values), whole[1:3]
    with pytest.warns(ferry.DownloadWarning, match="numpy.add.*writes to a NumPy array"):
        part += x
    assert whole.tolist() == [0, 0, 1, 0]
    for got, wanted in [(part - x * 3, part - values * 3), (np.float64(0.5) < x, values > 0.5)]:
        assert isinstance(got, ferry.Array)
        expect_same(got, wanted)
    expect_same(np.hypot(x, part), np.hypot(values, part))
    assert np.add(part, 1, out=x) is x
    expect_same(x, part + 1)


def test_folds_are_methods_too():
    values = sample((3, 4))
    x = ferry.asarray(values)
    for name in ("sum", "prod", "min", "max", "mean", "var", "std", "any", "all", "argmin", "argmax"):
        expect_same(getattr(x, name)(1, keepdims=True), getattr(values, name)(1, keepdims=True), name)
        expect_same(getattr(np, name)(x), getattr(np, name)(values), name)
    expect_same(x.std(ddof=1), values.std(ddof=1))


def test_a_mask_that_is_used_again_shows_its_changes(backend):
    results = []
    for library in (np, ferry):
        x = library.arange(12.0).reshape(3, 4)
        mask = x % 3 == 0
        x[mask] = x[mask][::-1] + 1
        library.flatnonzero(mask)[0] = 5
        first = x[mask]
        mask[0, 1] = True
        x[mask] = x[mask] * 2
        mask[2] = False
        results.append([first.tolist(), x[mask].tolist(), x.tolist()])
    assert results[0] == results[1]
