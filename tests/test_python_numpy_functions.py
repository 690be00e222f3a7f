"""NumPy's functions, by NumPy's names and by Ferry's, against NumPy itself."""

import ast
import pickle
import re
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from conftest import run

import ferry

pytestmark = pytest.mark.filterwarnings(
    "ignore::RuntimeWarning", "ignore::DeprecationWarning", "error::ferry.DownloadWarning"
)
TEXT = (Path(__file__).parent / "numpy_calls.txt").read_text()
TOPICS = {name: lines.splitlines() for name, lines in re.findall(r"(?m)^\[(\w+)\]\n((?:.+\n)+)", TEXT)}
SHAPES = {"a": (3, 4), "b": (3, 4), "t": (2, 3, 4), "q": (3, 3), "v": (6,), "w": (3,)}


def inputs(dtype):
    """Quarters, with repeats."""
    made = {}
    for seed, (name, shape) in enumerate(SHAPES.items()):
        real, imaginary = np.random.default_rng(seed).integers(-12, 12, (2, *shape))
        made[name] = {"f": real / 4, "c": (real + 1j * imaginary) / 4, "i": real}[np.dtype(dtype).kind].astype(dtype)
    holes = np.isin(np.arange(12).reshape(3, 4), (1, 6))
    return made | {"m": made["b"].real > -1, "k": np.array([0, 2, 1, 2, 2, 0]), "n": np.where(holes, np.nan, made["a"])}


def outcome(statements, values, functions, arrays, is_strided=False):
    """The last statement's value and every input, with `functions` for np, and the inputs made by `arrays`."""
    names = {
        name: arrays.asarray(np.repeat(value, 2, -1))[..., ::2] if is_strided else arrays.asarray(value, copy=True)
        for name, value in values.items()
    }
    scope = names | {"np": functions, "xp": arrays}
    *first, last = statements.split("; ")
    exec("\n".join(first), scope)
    return [eval(last, scope), *names.values()]


def expect_same(got, wanted, note):
    if isinstance(wanted, tuple | list):
        assert len(got) == len(wanted), note
        for number, pair in enumerate(zip(got, wanted, strict=True)):
            expect_same(*pair, f"{note} [{number}]")
    elif isinstance(wanted, np.ndarray) or isinstance(got, ferry.Array):
        assert isinstance(got, ferry.Array), note
        got, wanted = np.asarray(got), np.asarray(wanted)
        assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype), note
        tolerance = 200 * np.finfo(wanted.dtype).eps if wanted.dtype.kind in "fc" else 0
        np.testing.assert_allclose(got, wanted, tolerance, tolerance, err_msg=note)
    else:
        assert got == wanted, note


def compare(statements, values, is_strided=False):
    wanted = outcome(statements, values, np, np, is_strided)
    expect_same(outcome(statements, values, np, ferry, is_strided), wanted, statements)
    if "like=" not in statements and "np.real" not in statements:
        expect_same(outcome(statements, values, ferry, ferry, is_strided), wanted, statements)


def programs(topic):
    """A line that is only a tuple gives one for each of its parts."""
    for line in TOPICS[topic]:
        is_tuple = "; " not in line and isinstance(tree := ast.parse(line, mode="eval").body, ast.Tuple)
        yield from map(ast.unparse, tree.elts) if is_tuple else [line]


def numpy_takes(statements, values):
    try:
        outcome(statements, values, np, np)
    except (ValueError, TypeError, IndexError, ZeroDivisionError):
        return False
    return True


@pytest.mark.parametrize("topic", TOPICS)
def test_functions_agree_with_numpy(topic):
    with ferry.device_scope("host"):
        for statements in programs(topic):
            compare(statements, inputs(float))


@pytest.mark.parametrize("topic", TOPICS)
def test_strided_complex_inputs(topic):
    values, compared = inputs(complex), 0
    with ferry.device_scope("host"):
        for statements in (each for each in programs(topic) if numpy_takes(each, values)):
            try:
                compare(statements, values, is_strided=True)
                compared += 1
            except (ferry.ArgumentError, ferry.DownloadWarning) as refusal:
                assert re.search("complex128( has no order)?; (use the real part|give float)", str(refusal)), statements
    assert compared


@pytest.mark.parametrize("topic", TOPICS)
def test_empty_inputs(topic):
    values = {name: each if name in "qw" else each[:0] for name, each in inputs(float).items()}
    # An empty array's strides mean nothing, and NumPy's sums of no weights are integers.
    taken = [each for each in programs(topic) if numpy_takes(each, values) and not re.search(r"strides|t\(k, v", each)]
    assert taken
    with ferry.device_scope("host"):
        for statements in taken:
            compare(statements, values)


def test_host_data_goes_to_the_arrays_device():
    with ferry.device_scope("host"):
        x = ferry.asarray([1.0, 2], device="opencl")
        for made in (np.hstack([[0.0], x]), np.add([1, 2], x), np.zeros(2, like=x), np.where([True, False], 0, x)):
            assert made.device == x.device


@pytest.mark.parametrize(
    "statement",
    [
        "np.split(v, 4)",
        "np.max(a, where=m)",
        "np.sum(a, 2)",
        "np.sum(a, 0, out=w)",
        "np.add(k, 0.5, out=k)",
        "np.add.at(w, [3], 1)",
        "np.choose(k, [v, v])",
        "np.bincount(k - 1)",
        "np.histogram(n)",
        "np.percentile(a, 101)",
        "np.nanargmax(n[:1, 1])",
        "np.unravel_index(k, (2,))",
        "np.insert(v, 7, 0)",
        "np.copyto(k, v)",
        "a.imag[0] = 1",
        "a.T.shape = 12",
        "a[0, 0, 0]",
        "a[2**70]",
        "a[0.5]",
        "a[::0]",
        "hash(a)",
    ],
)
def test_what_numpy_refuses_is_refused(statement):
    for functions, arrays in ((np, np), (np, ferry), (ferry, ferry)):
        with ferry.device_scope("host"), pytest.raises((ValueError, TypeError, IndexError, AttributeError)):
            outcome(f"{statement}; a", inputs(float), functions, arrays)


def test_what_ferry_lacks_runs_on_copies_and_warns_once(monkeypatch):
    monkeypatch.setattr(ferry._numpy_functions, "_warned", set())
    values = np.array([6, 9, 4])
    x, y = ferry.asarray(values), ferry.asarray(values)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            assert np.polyder(x).tolist() == [12, 9]
            assert np.pad(x, 1, "maximum").tolist() == [9, 6, 9, 4, 9]
            assert np.pad(x, 1, "reflect", reflect_type="odd").tolist() == [3, 6, 9, 4, -1]
            assert np.gcd(x, 6, out=y) is y
            np.floor_divide.at(y, [0, 0], 2)
            assert np.array2string(x) == "[6 9 4]"
    assert y.tolist() == [1, 3, 2]
    named = ["numpy.polyder", "numpy.pad", "numpy.gcd", "numpy.floor_divide.at"]
    assert [(str(each.message).split()[0], each.filename) for each in caught] == [(name, __file__) for name in named]
    with pytest.raises(AttributeError, match=r"numpy\.polyder works on copies"):
        ferry.polyder(x)


def test_every_public_name_has_a_docstring():
    modules = [ferry, *(each for each in map(ferry.__getattr__, ferry.__all__) if hasattr(each, "__all__"))]
    found = {f"{module.__name__}.{name}": getattr(module, name) for module in modules for name in module.__all__}
    for kind in (ferry.Array, ferry.random.RandomState, ferry.random.philox, type(ferry.add)):
        members = {name: getattr(kind, name) for name in dir(kind) if not name.startswith("_")}
        found |= {f"{kind.__name__}.{name}": member for name, member in members.items()}
    is_ours = {name: value is not getattr(np, name.rpartition(".")[2], ...) for name, value in found.items()}
    assert len(found) > 500
    assert [name for name, value in found.items() if is_ours[name] and not value.__doc__] == []


@pytest.mark.parametrize("shape", [(2000,), (40, 5, 30), (2, 3), ()])
def test_printing_shows_what_numpy_shows(shape):
    values = np.random.default_rng(0).normal(size=shape).T
    x = ferry.asarray(values, device="host")
    assert str(x) == str(values)
    assert np.array2string(values, separator=", ", prefix="ferry.asarray(") in repr(x)


def test_printing_fetches_only_what_it_shows():
    code = "import ferry; repr(ferry.arange(10**6)); print(ferry.stats().bytes_to_host)"
    assert 0 < int(run(sys.executable, "-c", code, FERRY_DEVICE="opencl", FERRY_ZERO_COPY=0).stdout) < 1000


def test_pickles_keep_their_device():
    x = ferry.asarray([1.0, 2], device="opencl")
    with ferry.device_scope("host"):
        loaded, device, function = pickle.loads(pickle.dumps((x, x.device, ferry.add)))
        assert (loaded.tolist(), loaded.device, device, function) == ([1, 2], x.device, x.device, ferry.add)
        with pytest.warns(UserWarning, match="opencl:9, which is not here"):
            loaded = pickle.loads(pickle.dumps(x).replace(b"opencl:0", b"opencl:9"))
        assert (loaded.tolist(), loaded.device.id) == ([1, 2], "host")
        # As release 0.1 wrote them: a call of asarray.
        assert pickle.loads(b"cferry._creation\nasarray\n((I1\nI2\nltR.").tolist() == [1, 2]


def test_compiled_code_takes_ferrys_names_and_the_parts_of_complex_arrays():
    @ferry.jit
    def scale(x):
        x *= ferry.dot(x, x) + ferry.add.reduce(ferry.power(x, 2)) + ferry.zeros_like(x).sum()

    z = ferry.asarray([1 + 5j, 2 + 6j], device="host")
    scale(z.real)
    ferry.Program("kernel void negate(global double* a) { a[get_global_id(0)] *= -1; }").negate(2, z.imag)
    assert z.tolist() == [10 - 5j, 20 - 6j]


@pytest.mark.parametrize(
    "call",
    [
        "random(size)",
        "uniform(-1, [2, 5], size)",
        "normal(3, 2, size)",
        "lognormal(0, 0.3, size)",
        "exponential(2, size)",
        "integers(-3, 4, size, np.int8, True)",
        "gamma(2.5, 2, size)",
        "beta(2, [1, 5], size)",
        "binomial([4, 900], 0.3, size)",
        "poisson([3, 80], size)",
        "choice([1, 5, 7], size, p=[0.2, 0, 0.8])",
        "multivariate_normal([1, 2], [[2, 1], [1, 3]], size[0])",
    ],
)
def test_distributions_are_numpys(call):
    size = (20_000, 2)
    with ferry.device_scope("host"):
        got, again, wanted = (
            np.asarray(eval(f"rng.{call}", {"rng": xp.random.default_rng(1), "size": size, "np": np}))
            for xp in (ferry, ferry, np)
        )
    assert (got.shape, got.dtype, got.tolist()) == (wanted.shape, wanted.dtype, again.tolist())
    # The two empirical distributions differ by 0.02 with a probability of about 0.001.
    for ours, theirs in zip(np.sort(got, 0).T, np.sort(wanted, 0).T, strict=True):
        assert abs(ours.searchsorted(theirs, "right") - theirs.searchsorted(theirs, "right")).max() < 0.02 * size[0]


@pytest.mark.filterwarnings("ignore:you are shuffling")
@ferry.device_scope("host")
def test_numpys_shuffle_loses_no_row():
    rows = np.arange(40).reshape(20, 2)
    x = ferry.asarray(rows)
    with pytest.raises(ferry.ArgumentError, match=r"use ferry\.random\.shuffle"):
        np.random.default_rng(1).shuffle(x)
    with pytest.raises(ferry.ArgumentError, match=r"use ferry\.random\.shuffle"):
        np.random.shuffle(x)
    x[0] = x[1]
    assert x.tolist() == [rows[1].tolist(), *rows[1:].tolist()]


def test_samples_and_seeds():
    with ferry.device_scope("host"):
        ferry.random.seed(3)
        x = ferry.arange(50)
        ferry.random.shuffle(x)
        assert sorted(x.tolist()) == list(range(50)) != x.tolist()
        assert sorted(ferry.random.choice(4, 2, False, [0.5, 0, 0, 0.5]).tolist()) == [0, 3]
        ferry.random.seed(3)
        assert (
            ferry.random.permutation(50).tolist() == ferry.random.RandomState(3).permutation(50).tolist() == x.tolist()
        )
        assert (ferry.random.rand(2, 3).shape, ferry.random.randn().shape) == ((2, 3), ())
        for call in ("randint(3, 3)", "randint(300, dtype='u1')", "normal(0, -1)", "choice(2, 3, False)", "rand(-1)"):
            with pytest.raises(ferry.ArgumentError):
                eval(call, vars(ferry.random))


def test_a_loop_can_negate_the_zeros_of_a_part():
    def negate(i, x):
        x[i] = -x[i]

    z = ferry.asarray([1 + 0j, 2 + 3j])
    ferry.parallel_for(2, negate, z.imag)
    assert np.signbit(np.asarray(z).imag).all()
