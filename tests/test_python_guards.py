import sys

import numpy as np
import pytest
from conftest import run

import ferry

FOLLOW = """kernel void follow(global const int* next, global int* steps) {
  for (int at = get_global_id(0); at >= 0; at = next[at]) steps[get_global_id(0)] = at;
}"""


@pytest.fixture
def guards():
    ferry.set_guards(check=True, timeout=0.05)
    yield ferry.guards()
    ferry.set_guards()


def test_an_endless_loop_raises(backend, guards):
    ends = np.zeros(3, np.int64)

    def body(i, following):
        at = i
        while following[at] >= 0:
            at = following[at]
        ends[i] = at

    with pytest.raises(ferry.KernelError, match=r"test_python_guards.py:\d+: .*timeout of 0.05 s"):
        ferry.parallel_for(3, body, np.array([1, 0, -1]))
    ferry.set_guards(timeout=600)
    ferry.parallel_for(3, body, np.array([1, 2, -1]))
    assert (ends.tolist(), guards) == ([2, 2, 2], (True, 0.05))


def test_kernel_source(guards):
    follow, steps = ferry.Program(FOLLOW).follow, np.zeros(2, np.int32)
    with pytest.raises(ferry.KernelError, match="<source>:2: the body went to element 9 of 'next'"):
        follow((2,), np.int32([9, -1]), steps)
    with pytest.raises(ferry.KernelError, match="timeout"):
        follow((2,), np.int32([1, 0]), steps)
    ferry.set_guards(timeout=600)
    follow((2,), np.int32([1, -1]), steps)
    assert steps.tolist() == [1, 1]


def test_the_environment_gives_the_first_values():
    done = run(sys.executable, "-c", "import ferry; print(*ferry.guards())", FERRY_CHECK=1, FERRY_TIMEOUT=2.5)
    assert done.stdout == "True 2.5\n"
