"""The name under which the original package defines `argsIOrole`."""

from openclio.openclio import argsIOrole

__all__ = ["argsIOrole"]
