"""The filter on an NVIDIA GPU, with the same bits and answers as `bloomline.Filter`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self, SupportsIndex

from bloomline import _core, _device_arrays
from bloomline._core import Filter, GrowingFilter
from bloomline._errors import DeviceError

__all__ = ["DeviceError", "DeviceFilter", "available"]

_BUILT = hasattr(_core, "DeviceFilter")
_CURRENT_DEVICE = -1

if TYPE_CHECKING:
    from bloomline._core import DeviceFilter as _Base
else:
    _Base = _core.DeviceFilter if _BUILT else object


def available(device: int | None = None) -> bool:
    """Whether this build has CUDA, and there is a driver and a card that its kernels run on."""
    return _BUILT and _core.cuda_available(_CURRENT_DEVICE if device is None else device)


class DeviceFilter(_Base):
    """A filter in the memory of one CUDA device.

    It takes whatever `Filter` takes. A filter of numbers also takes CuPy and PyTorch arrays on its
    device. Those are read on their library's current stream, and their answers are arrays of that
    library, on the device.
    """

    def __init__(
        self,
        capacity: Filter | _core._Count | None = None,
        fpr: float | None = None,
        *,
        max_bytes: _core._Count | None = None,
        seed: SupportsIndex = 0,
        ignore_case: bool = False,
        trim: bool = False,
        key_type: _core._KeyType = None,
        device: int | None = None,
    ) -> None:
        """A copy of a `Filter`, or an empty filter that is sized as one would be.

        `device` is an ordinal, by default the current one. Raises `DeviceError`, with the reason,
        unless `available(device)`.
        """
        if isinstance(capacity, GrowingFilter):
            raise TypeError("a filter on a GPU cannot grow; add the keys to one with a capacity")
        settings = (fpr, max_bytes, seed, ignore_case, trim, key_type)
        if isinstance(capacity, Filter) and settings != (None, None, 0, False, False, None):
            raise TypeError("a copy has the settings of its filter; give only `device`")
        if not _BUILT:
            raise DeviceError(
                "this Bloomline was built without CUDA; install it again with nvcc on the PATH, "
                "or use bloomline.Filter"
            )
        super().__init__(capacity, *settings, _CURRENT_DEVICE if device is None else device)

    @classmethod
    def from_keys(
        cls,
        keys: Any,
        fpr: float = 0.01,
        *,
        seed: SupportsIndex = 0,
        ignore_case: bool = False,
        trim: bool = False,
        key_type: _core._KeyType = None,
        threads: int | None = None,
        device: int | None = None,
    ) -> Self:
        """A filter that holds the keys. For device keys it is by default on their device."""
        settings: dict[str, Any] = {
            "seed": seed,
            "ignore_case": ignore_case,
            "trim": trim,
            "key_type": key_type,
        }
        if not _device_arrays.is_on_device(keys):
            return cls(Filter.from_keys(keys, fpr, threads=threads, **settings), device=device)
        size, keys_device = _device_arrays.size_and_device(keys)
        result = cls(size, fpr, device=keys_device if device is None else device, **settings)
        result.add(keys)
        return result

    @classmethod
    def load(cls, path: _core._Path, *, device: int | None = None) -> Self:
        """Reads a saved filter, as `Filter.load` does."""
        return cls(Filter.load(path), device=device)

    def save(self, path: _core._Path) -> None:
        """Replaces the file atomically, as `Filter.save` does."""
        self.to_filter().save(path)

    def add(self, keys: Any, *, threads: int | None = None, allow_overfill: bool = False) -> None:
        """As `Filter.add`. `threads` limits the host threads that hash host keys."""
        if not _device_arrays.is_on_device(keys):
            return self._add_host(keys, threads, allow_overfill)
        with _device_arrays.opened(keys) as array:
            return self._add_device(array.export(array.keys), array.stream, allow_overfill)

    def contains(self, keys: Any, *, threads: int | None = None) -> Any:
        """As `Filter.contains`. The mask for device keys stays on the device."""
        if not _device_arrays.is_on_device(keys):
            return self._contains_host(keys, threads)
        with _device_arrays.opened(keys) as array:
            mask = array.new_mask()
            self._contains_device(array.export(array.keys), array.export(mask), array.stream)
            return mask

    def count(self, keys: Any, *, threads: int | None = None) -> int:
        """As `Filter.count`. It waits for the stream."""
        if not _device_arrays.is_on_device(keys):
            return self._count_host(keys, threads)
        with _device_arrays.opened(keys) as array:
            return self._count_device(array.export(array.keys), array.stream)

    def indices(self, keys: Any, *, threads: int | None = None) -> Any:
        """As `Filter.indices`. The positions for device keys stay on the device."""
        if not _device_arrays.is_on_device(keys):
            return self._indices_host(keys, threads)
        with _device_arrays.opened(keys) as array:
            return array.flatnonzero(self.contains(array.keys))

    def __ior__(self, other: DeviceFilter) -> Self:
        self.unite(other)
        return self

    def __iand__(self, other: DeviceFilter) -> Self:
        self.intersect(other)
        return self

    def __reduce__(self) -> tuple[type[Self], tuple[Filter]]:
        return type(self), (self.to_filter(),)
