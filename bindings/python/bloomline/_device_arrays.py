"""CuPy and PyTorch arrays on a GPU.

Work goes on the library's current stream, and answers come from its allocator, just as for one of
its own operations. So an array may be dropped while the device still reads it.

`add` and `contains` wait for the device only if they may have an error to raise. That is so for an
add past the capacity, and where floats meet integers: a float such as 2.0**60 is refused there,
since it may be a rounded id, and only the device can see whether there is one.
"""

import contextlib
import dataclasses
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

from bloomline import _core

_DLPACK_CUDA = 2
_DLPACK_CUDA_MANAGED = 13
_DLPACK_LEGACY_STREAM = 1  # CUDA's stream 0, a number that DLPack forbids.


@dataclasses.dataclass
class DeviceArray:
    keys: Any
    """Contiguous, and of a type that the kernels read."""
    stream: int
    new_mask: Callable[[], Any]
    flatnonzero: Callable[[Any], Any]

    def export(self, array: Any) -> object:
        return array.__dlpack__(stream=self.stream or _DLPACK_LEGACY_STREAM)


def is_on_device(keys: Any) -> bool:
    # Arrow arrays have this method too, but it raises for most types.
    if not hasattr(type(keys), "__dlpack_device__") or hasattr(type(keys), "__arrow_c_array__"):
        return False
    return keys.__dlpack_device__()[0] in (_DLPACK_CUDA, _DLPACK_CUDA_MANAGED)


def size_and_device(keys: Any) -> tuple[int, int]:
    return math.prod(keys.shape), keys.__dlpack_device__()[1]


@contextlib.contextmanager
def opened(keys: Any) -> Iterator[DeviceArray]:
    """The array, with its device made current."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(keys, torch.Tensor):
        with torch.cuda.device(keys.device):
            yield _from_torch(torch, keys)
    elif cupy and isinstance(keys, cupy.ndarray):
        with keys.device:
            yield _from_cupy(cupy, keys)
    else:
        raise TypeError(
            f"device keys must be a CuPy or PyTorch array, not {type(keys).__name__}; "
            "cupy.from_dlpack and torch.from_dlpack convert without a copy"
        )


def _from_torch(torch: Any, keys: Any) -> DeviceArray:
    keys = keys.detach().resolve_neg()
    if keys.dtype == torch.bool:
        keys = keys.to(torch.uint8)
    elif keys.is_floating_point() and keys.element_size() < 4:
        raise TypeError(_core.HALF_REFUSAL)
    return DeviceArray(
        keys.contiguous(),
        torch.cuda.current_stream().cuda_stream,
        lambda: torch.empty(keys.shape, dtype=torch.bool, device=keys.device),
        lambda mask: mask.flatten().nonzero().flatten(),
    )


def _from_cupy(cupy: Any, keys: Any) -> DeviceArray:
    if keys.dtype.name in ("float16", "bfloat16"):
        raise TypeError(_core.HALF_REFUSAL)
    dtype = "uint8" if keys.dtype.name == "bool" else keys.dtype
    return DeviceArray(
        cupy.ascontiguousarray(keys, dtype),
        cupy.cuda.get_current_stream().ptr,
        lambda: cupy.empty(keys.shape, bool),
        cupy.flatnonzero,
    )
