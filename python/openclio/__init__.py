"""Says which arguments of an OpenCL kernel are inputs, and which are outputs."""

from openclio.openclio import argsIOrole

__all__ = ["argsIOrole"]
