"""A Bloom filter that takes whole columns in one call.

>>> import bloomline
>>> f = bloomline.Filter.from_keys(["ash", "elm"], fpr=1e-6)
>>> f.contains(["elm", "oak", None])
array([ True, False, False])
"""

from bloomline._core import (
    Filter,
    GrowingFilter,
    __version__,
    available_threads,
    release_scratch_memory,
    set_simd_target,
    simd_target,
    simd_targets,
)
from bloomline._errors import Error, FormatError, KeyKindError, OverfillError

__all__ = [
    "Error",
    "Filter",
    "FormatError",
    "GrowingFilter",
    "KeyKindError",
    "OverfillError",
    "__version__",
    "available_threads",
    "release_scratch_memory",
    "set_simd_target",
    "simd_target",
    "simd_targets",
]
