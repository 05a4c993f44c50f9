"""Membership for whole columns in one call: exact, or by a Bloom filter.

>>> import bloomline
>>> bloomline.isin([3, 4, None], [1, 2, 3])
array([ True, False, False])
>>> f = bloomline.Filter.from_keys(["ash", "elm"], fpr=1e-6)
>>> f.contains(["elm", "oak", None])
array([ True, False, False])
"""

from bloomline._core import (
    Filter,
    GrowingFilter,
    Set,
    __version__,
    available_threads,
    duplicated,
    isin,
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
    "Set",
    "__version__",
    "available_threads",
    "duplicated",
    "isin",
    "release_scratch_memory",
    "set_simd_target",
    "simd_target",
    "simd_targets",
]
