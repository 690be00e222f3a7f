"""Turns Python functions into C99, OpenCL C or JavaScript, and runs the first two."""

from ocl._compiler import Compiler
from ocl._device import Device
from ocl._handlers import C99Handler, JavaScriptHandler

__all__ = ["C99Handler", "Compiler", "Device", "JavaScriptHandler"]
