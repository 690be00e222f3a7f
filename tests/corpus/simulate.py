"""Runs kernels under Oclgrind, with arguments made from what it says of them and nothing from Ferry.

Usage: simulate.py FILE OPTIONS KERNEL...
Each argument has a size of its own, by which access_log.cpp tells them apart.
"""

import ctypes
import os
import re
import signal
import sys
from ctypes import byref, c_char_p, c_size_t, c_uint, c_ulong, c_void_p
from pathlib import Path

import numpy as np

SECONDS = 5
SMALLEST = 1 << 16
STEP = 1 << 11
SCALARS = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "long": "i8", "ulong": "u8"}
SCALARS |= {"half": "f2", "float": "f4", "double": "f8"}
ADDRESS_QUALIFIER, TYPE_NAME, LOCAL, REQUIRED_GROUP = 0x1196, 0x1198, 0x119C, 0x11B1
READ_WRITE_COPY, RGBA, FLOAT = 1 | 32, 0x10B5, 0x10DE
IMAGES = {"image2d_t": 0x10F1, "image3d_t": 0x10F2, "image2d_array_t": 0x10F3, "image1d_t": 0x10F4}


def position_of(size):
    return (size - SMALLEST) // STEP if size > SMALLEST and size % STEP == 0 else 0


class Simulator:
    def __init__(self):
        self.library = ctypes.CDLL("liboclgrind-rt.so")
        platform, self.device = c_void_p(), c_void_p()
        self.library.clGetPlatformIDs(1, byref(platform), None)
        self.library.clGetDeviceIDs(platform, c_ulong(0xFFFFFFFF), 1, byref(self.device), None)
        self.context = self.create("Context", None, 1, byref(self.device), None, None)

    def create(self, kind, *arguments):
        function = getattr(self.library, "clCreate" + kind)
        function.restype = c_void_p
        return c_void_p(function(*arguments, None))

    def build(self, file, options):
        program = self.create("ProgramWithSource", self.context, 1, byref(c_char_p(file.read_bytes())), None)
        flags = f"{options} -I {file.parent} -cl-kernel-arg-info".encode()
        return program if self.library.clBuildProgram(program, 0, None, flags, None, None) == 0 else None

    def set(self, kernel, position, size, value):
        return self.library.clSetKernelArg(kernel, position, c_size_t(size), value) == 0

    def make_argument(self, kernel, position, random, fixed):
        name, space = ctypes.create_string_buffer(256), c_uint()
        self.library.clGetKernelArgInfo(kernel, position, TYPE_NAME, c_size_t(256), name, None)
        self.library.clGetKernelArgInfo(kernel, position, ADDRESS_QUALIFIER, c_size_t(4), byref(space), None)
        kind = name.value.decode()
        size = SMALLEST + STEP * (position + 1)
        dtype = np.dtype(SCALARS.get(re.sub(r"\d*\**$", "", kind), "f4" if kind in IMAGES else "i4"))
        values = random.uniform(0.1, 4, size // dtype.itemsize).astype(dtype)
        data = values.ctypes.data_as(c_void_p)
        if space.value == LOCAL:
            return self.set(kernel, position, size, None)
        if kind in IMAGES:
            rows = 1 if kind == "image1d_t" else 8
            layers = 2 if kind in ("image3d_t", "image2d_array_t") else 1
            description = (c_size_t * 9)(IMAGES[kind], size // 16 // rows // layers, rows, layers, layers)
            made = self.create(
                "Image", self.context, c_ulong(READ_WRITE_COPY), (c_uint * 2)(RGBA, FLOAT), description, data
            )
        elif kind == "sampler_t":
            made = self.create("Sampler", self.context, 0, 0x1131, 0x1140)
        elif kind.endswith("*"):
            made = self.create("Buffer", self.context, c_ulong(READ_WRITE_COPY), c_size_t(size), data)
        else:
            if fixed is not None:
                values[:] = fixed
            return any(self.set(kernel, position, size, data) for size in range(1, 1024))
        return self.set(kernel, position, 8, byref(made))

    def run(self, program, name):
        kernel, count, group = self.create("Kernel", program, name.encode()), c_uint(), (c_size_t * 3)()
        self.library.clGetKernelInfo(kernel, 0x1191, c_size_t(4), byref(count), None)
        self.library.clGetKernelWorkGroupInfo(kernel, self.device, REQUIRED_GROUP, c_size_t(24), group, None)
        group = group if group[0] else (c_size_t * 3)(4, 4, 1)
        queue = self.create("CommandQueue", self.context, self.device, c_ulong(0))
        random = np.random.default_rng(1)
        # Several values for the scalars, so that more branches are taken.
        for fixed in (4, None, 1, 0, 16):
            if not all(self.make_argument(kernel, k, random, fixed) for k in range(count.value)):
                return
            if self.library.clEnqueueNDRangeKernel(queue, kernel, 3, None, group, group, 0, None, None) == 0:
                print("\nRAN", flush=True)
                self.library.clFinish(queue)


def main():
    simulator = Simulator()
    program = simulator.build(Path(sys.argv[1]), sys.argv[2])
    for name in sys.argv[3:] if program else []:
        print(f"\nKERNEL {name}", flush=True)
        if os.fork() == 0:
            signal.alarm(SECONDS)
            simulator.run(program, name)
            os._exit(0)
        os.wait()


if __name__ == "__main__":
    main()
