"""The exceptions for which Python has no equivalent."""

import numpy as np
from numpy.typing import NDArray


class Error(Exception):
    """The base of Bloomline's own exceptions."""

    __module__ = "bloomline"


class KeyKindError(Error, TypeError):
    """The keys could silently fail to match the ones that the filter holds."""

    __module__ = "bloomline"


class FormatError(Error, ValueError):
    """The bytes are not a filter, are damaged, or come from a newer release."""

    __module__ = "bloomline"


class DeviceError(Error, RuntimeError):
    """There is no CUDA support, driver or usable card, or a CUDA call failed."""

    __module__ = "bloomline.cuda"


class OverfillError(Error):
    """The error rate is now over twice the one asked for. The call finished, and kept every key."""

    __module__ = "bloomline"

    needed_capacity: int
    """A capacity that would hold the keys added so far; a lower bound if `saturated`."""
    saturated: bool
    """Whether too few bits are left clear to tell how many keys there are."""
    is_new: NDArray[np.bool_] | bool | None = None
    """What `add_new` would have returned, if that was the call."""
