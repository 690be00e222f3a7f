"""Compares a function under ferry.jit with the interpreter."""

import copy

import numpy as np

import ferry


def random(*shape, dtype=np.float64):
    return (np.random.default_rng(len(shape)).random(shape) * 10).astype(dtype)


def assert_same(got, wanted):
    assert type(got) is type(wanted)
    if isinstance(wanted, tuple | list):
        for each, other in zip(got, wanted, strict=True):
            assert_same(each, other)
    elif isinstance(wanted, np.ndarray | np.inexact | float):
        np.testing.assert_allclose(
            got, wanted, rtol=1e-5 if np.result_type(wanted) == np.float32 else 1e-11, strict=True
        )
    else:
        assert got == wanted


def agrees(function, *calls, **options):
    """In its results and in what it does to its arguments, for each tuple of those."""
    compiled = ferry.jit(function, **options)
    for given in calls:
        ours, theirs = copy.deepcopy(given), copy.deepcopy(given)
        assert_same((compiled(*ours), ours), (function(*theirs), theirs))
