"""DLPack's flags and kinds of device, with NumPy as the other side."""

import ctypes
import sys

import numpy as np
import pytest
from conftest import fake_cuda, run

import ferry

READ_ONLY, IS_COPIED = 1, 2


def flags_of(capsule):
    """They follow the version and two pointers in DLManagedTensorVersioned."""
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return ctypes.c_uint64.from_address(pointer(capsule, b"dltensor_versioned") + 24).value


class Elsewhere:
    """A NumPy array that claims to be on another kind of device."""

    def __init__(self, array, kind):
        self.array, self.kind, self.asked = array, kind, {}

    def __dlpack_device__(self):
        return self.kind, 0

    def __dlpack__(self, **options):
        self.asked = options
        return self.array.__dlpack__(**options)


def test_a_copy_says_that_it_is_one():
    x = ferry.arange(4, device="host")
    assert flags_of(x.__dlpack__(max_version=(1, 0))) == 0
    assert flags_of(x.__dlpack__(max_version=(1, 0), copy=True)) == IS_COPIED
    assert flags_of(x.to_device("opencl").__dlpack__(max_version=(1, 0))) == IS_COPIED | READ_ONLY


def test_a_broadcast_cannot_be_written_through():
    row = ferry.arange(3, device="host")
    wide = ferry.broadcast_to(row, (2, 3))
    assert not np.from_dlpack(wide).flags.writeable
    copied = np.from_dlpack(wide, copy=True)
    copied[0, 0] = 7
    assert (copied.tolist(), row.tolist()) == ([[7, 1, 2], [0, 1, 2]], [0, 1, 2])
    with pytest.raises(BufferError, match="read-only"):
        wide.__dlpack__(copy=False)


def test_pinned_memory_is_shared_as_the_hosts():
    a = np.zeros(3)
    ferry.from_dlpack(Elsewhere(a, 3), copy=False)[1] = 5
    assert a.tolist() == [0, 5, 0]


def test_another_devices_producer_is_asked_for_a_copy_on_the_host():
    on_rocm = Elsewhere(np.arange(3), 10)
    assert ferry.from_dlpack(on_rocm, copy=True).tolist() == [0, 1, 2]
    assert (on_rocm.asked["dl_device"], on_rocm.asked["copy"], on_rocm.asked["max_version"][0]) == ((1, 0), True, 1)
    with pytest.raises(BufferError, match="device type 10"):
        ferry.from_dlpack(on_rocm, copy=False)


def test_managed_memory_is_shared_on_cuda_unless_it_is_read_only():
    script = """if True:
        import ctypes, ferry, numpy as np
        a = np.zeros(64, np.int32)
        start = ctypes.c_void_p(a.ctypes.data)
        ctypes.CDLL("libcuda.so.1").fake_map(start, start, ctypes.c_size_t(a.nbytes))

        class Managed:
            def __dlpack_device__(self): return 13, 0
            def __dlpack__(self, stream, **options): return a.__dlpack__(**options)

        for is_writable in (True, False):
            a.flags.writeable = is_writable
            x = ferry.from_dlpack(Managed())
            x += 1
            print(x.device.id, int(x[0]), a[0])
    """
    assert run(sys.executable, "-c", script, **fake_cuda()).stdout == "cuda:0 1 1\ncuda:0 2 1\n"
