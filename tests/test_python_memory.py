import mmap
import os
import signal
import socket
import sys

import numpy as np
import pytest
from conftest import run

import ferry


def moved_by(work):
    before = ferry.stats()
    work()
    return tuple(now - then for now, then in zip(ferry.stats()[:2], before, strict=False))


def test_resident_arrays_move_once(backend):
    count = 40_000

    def smooth(i, source, target):
        target[i] = source[i - 1] + source[i + 1]

    def steps(u, v, loop):
        for _ in range(9):
            loop(u, v)
            u, v = v, u

    ours = [np.arange(count), np.arange(count)]
    wanted = [np.arange(count), np.arange(count)]
    steps(*wanted, lambda u, v: [smooth(i, u, v) for i in range(1, count - 1)])

    def work():
        with ferry.resident(*ours):
            steps(*ours, lambda u, v: ferry.parallel_for(1, count - 1, smooth, u, v))

    # The ends of an array share pages with other data, and so travel at each step.
    assert max(moved_by(work)) <= 2 * ours[0].nbytes + 9 * 4 * mmap.PAGESIZE
    np.testing.assert_array_equal(ours, wanted)


def test_files_and_sockets_see_resident_arrays(backend, tmp_path):
    values = np.arange(20_000)
    wanted = values.copy()
    path = tmp_path / "values.npy"

    def add(i):
        values[i] += 1

    def step():
        ferry.parallel_for(0, values.size, add)
        wanted[:] += 1

    with ferry.resident(values):
        step()
        np.save(path, values)
        np.testing.assert_array_equal(np.load(path), wanted)
        with path.open("w+b", buffering=0) as file:
            for write in (file.write, lambda data: os.pwritev(file.fileno(), [data[:9], data[9:]], 0)):
                step()
                assert write(values) == values.nbytes
                assert path.read_bytes() == wanted.tobytes()
            ferry.parallel_for(0, values.size, add)
            file.seek(0)
            assert file.readinto(values) == values.nbytes
        step()
        sender, receiver = socket.socketpair()
        with sender, receiver:
            sender.sendall(values[:4000])
            assert receiver.recv_into(values[8000:12000], flags=socket.MSG_WAITALL) == 32_000
        wanted[8000:12000] = wanted[:4000]
        step()
    np.testing.assert_array_equal(values, wanted)


def test_ferrys_functions_and_kernels_see_resident_arrays(device):
    values = np.ma.masked_equal(np.zeros((200, 100)) + np.eye(200, 100) * 7, 7)
    plain = values.data
    program = ferry.Program("template <class T> kernel void add(global T* a) { a[get_global_id(0)] += 10; }")

    def add(r, c):
        plain[r, c] += 1

    with ferry.device_scope(device), ferry.resident(values):
        ferry.parallel_for(plain.shape, add)
        assert float(ferry.sum(plain)) == 20_700
        ferry.parallel_for(plain.shape, add)
        program["add<double>"](200, plain[:, 0])
        assert values.sum() == 2 * 19_900 + 10 * 199


def test_fetch_and_push(backend):
    values = np.ones((3, 2), np.int32)

    def double(r, c):
        values[r, c] *= 2

    with ferry.resident(values) as keep:
        ferry.parallel_for(values.shape, double)
        keep.fetch(values[1])
        values[1] += 1
        keep.push(values[1])
        ferry.parallel_for(values.shape, double)
        with pytest.raises(ferry.ArgumentError, match="contiguous"):
            keep.fetch(values[:, 0])
    assert values.tolist() == [[4, 4], [6, 6], [4, 4]]


def test_a_sure_overrun_changes_nothing(backend):
    values = np.zeros(10)

    def fill(i):
        values[i] = 1

    with pytest.raises(IndexError, match="values"):
        ferry.parallel_for(0, 11, fill)
    assert not values.any()


def test_print(backend, capfd):
    values = np.array([0.5, -2.25], np.float32)
    ferry.parallel_for(0, 2, lambda i: print('at "%d"', i, values[i], i > 0))
    assert sorted(capfd.readouterr().out.splitlines()) == ['at "%d" 0 0.5 False', 'at "%d" 1 -2.25 True']


STREAMED = """
import operator, ferry, numpy as np
for order in "CF":
    u = np.arange(400 * 300.0).reshape((400, 300), order=order)
    v = np.zeros_like(u)
    def average(r, c):
        v[r + 1, c + 1] = u[r, c + 1] + u[r + 2, c + 1] + u[r + 1, c] + u[r + 1, c + 2]
    ferry.parallel_for((398, 298), average)
    assert (v[1:-1, 1:-1] == u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]).all() and not v[0].any()
flat = np.arange(200_000)
assert ferry.parallel_reduce(0, flat.size, 0, operator.add, lambda i: flat[i]) == flat.sum()
keys = flat[::-1].copy()
def scatter(i):
    flat[keys[i]] = 0
try:
    ferry.parallel_for(0, flat.size, scatter)
except MemoryError as error:
    print(error)
"""


def test_arrays_larger_than_the_limit_stream(device, tmp_path):
    script = tmp_path / "streamed.py"
    script.write_text(STREAMED)
    done = run(sys.executable, script, FERRY_DEVICE=device, FERRY_ZERO_COPY=0, FERRY_MEMORY_LIMIT="200K")
    assert "'flat'" in done.stdout
    assert "streamed.py:14 comes from 'keys'" in done.stdout


HANDLED = """
import ctypes, faulthandler, signal, subprocess
import numpy as np
import ferry

values = np.zeros(100_000)
def add(i):
    values[i] += 1
with ferry.resident(values):
    for change in (faulthandler.enable, faulthandler.disable, lambda: signal.signal(signal.SIGSEGV, signal.SIG_DFL)):
        ferry.parallel_for(0, values.size, add)
        change()
        print(values.min(), flush=True)
    ferry.parallel_for(0, values.size, add)
    faulthandler.enable()
    subprocess.run(["true"])  # its child of vfork resets every handler
    ctypes.string_at(8)
"""


MASKED = """
import signal, sys, threading
import numpy as np
import ferry

values = np.zeros(100_000)
def add(i):
    values[i] += 1
def block():
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
if sys.argv[1] == "first":
    block()
with ferry.resident(values):
    ferry.parallel_for(0, values.size, add)
    reader = threading.Thread(target=lambda: (block(), print(values.min())))
    reader.start()
    reader.join()
"""


@pytest.mark.parametrize("when", ["first", "later"])
def test_a_thread_that_blocks_every_signal_reads_data_that_is_away(when, tmp_path):
    script = tmp_path / "masked.py"
    script.write_text(MASKED)
    assert run(sys.executable, script, when, FERRY_DEVICE="opencl", FERRY_ZERO_COPY=0).stdout == "1.0\n"


MASKED_EARLIER = """
import os, signal, threading
import numpy as np
import ferry

values = np.zeros((3, 100_000))
def add(i):
    values[:, i] += 1
blocked, go = threading.Barrier(3), threading.Event()
def read(row, wait):
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    blocked.wait()
    wait()
    print(values[row].min())
# The second hides its mask while it waits.
waits = go.wait, lambda: signal.sigwait(signal.valid_signals())
readers = [threading.Thread(target=read, args=each) for each in enumerate(waits)]
for each in readers:
    each.start()
blocked.wait()
with ferry.resident(values):
    ferry.parallel_for(0, values.shape[1], add)
    print(ferry.stats().bytes_to_host < values[0].nbytes)
    go.set()
    readers[0].join()
    signal.pthread_kill(readers[1].ident, signal.SIGUSR1)
    readers[1].join()
os.setuid(os.getuid())  # which needs glibc's own handler in each thread
"""


def test_threads_that_blocked_every_signal_before_the_first_loop_read_data_that_is_away(tmp_path):
    script = tmp_path / "masked.py"
    script.write_text(MASKED_EARLIER)
    assert run(sys.executable, script, FERRY_DEVICE="opencl", FERRY_ZERO_COPY=0).stdout == "True\n1.0\n1.0\n"


def test_handlers_that_change_while_data_is_away_get_only_real_crashes(device, tmp_path):
    script = tmp_path / "handled.py"
    script.write_text(HANDLED)
    done = run(sys.executable, script, check=False, FERRY_DEVICE=device, FERRY_ZERO_COPY=0)
    assert done.stdout.split() == ["1.0", "2.0", "3.0"]
    assert done.returncode == -signal.SIGSEGV
    assert done.stderr.count("Fatal Python error: Segmentation fault") == 1
