import datetime
import os
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import (
    Any,
    ClassVar,
    Literal,
    NoReturn,
    Protocol,
    Self,
    SupportsIndex,
    TypeAlias,
    final,
    overload,
)
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Buffer

class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...

class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...

class _Array(Protocol):
    def __array__(self) -> NDArray[Any]: ...

class _DuckDBResult(Protocol):
    def to_arrow_reader(self) -> Any: ...

_Time: TypeAlias = datetime.date | datetime.time | datetime.timedelta
_Key: TypeAlias = int | float | Decimal | str | bytes | bytearray | UUID | _Time | np.generic | None
_Keys: TypeAlias = _Array | _ArrowArray | _ArrowStream | _DuckDBResult | Iterable[Any]
_Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
_Count: TypeAlias = SupportsIndex | float
_KeyKind: TypeAlias = Literal[
    "none",
    "bytes",
    "integers",
    "floats",
    "large floats",
    "timestamps",
    "zoned timestamps",
    "durations",
    "times of day",
    "uuids",
    "hex",
    "compound",
]
_TypeName: TypeAlias = Literal["uuid", "hex", "auto"] | None
_KeyType: TypeAlias = _TypeName | Sequence[_TypeName]

__version__: str
HALF_REFUSAL: str

def available_threads() -> int: ...
def release_scratch_memory() -> None: ...
def simd_targets() -> list[str]: ...
def simd_target() -> str: ...
def set_simd_target(name: str) -> None: ...

# The classes whose names start with an underscore only group the members that others share.

class _Typed:
    @property
    def key_kind(self) -> _KeyKind: ...
    @property
    def column_types(self) -> tuple[str, ...]: ...
    @property
    def key_type(self) -> _TypeName | tuple[_TypeName, ...]: ...
    @property
    def ignore_case(self) -> bool: ...
    @property
    def trim(self) -> bool: ...

class _Estimated(_Typed):
    @property
    def fpr(self) -> float: ...
    @property
    def seed(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    @property
    def estimated_count(self) -> int: ...
    @property
    def estimated_fpr(self) -> float: ...
    @property
    def saturated(self) -> bool: ...

class _Described(_Estimated):
    @property
    def capacity(self) -> int: ...
    @property
    def line_count(self) -> int: ...
    @property
    def lines_per_key(self) -> int: ...

class _Holder:
    @overload
    def contains(self, keys: _Key, *, threads: int | None = None) -> bool: ...
    @overload
    def contains(self, keys: _Keys, *, threads: int | None = None) -> NDArray[np.bool_]: ...
    def count(self, keys: _Key | _Keys, *, threads: int | None = None) -> int: ...
    def indices(self, keys: _Key | _Keys, *, threads: int | None = None) -> NDArray[np.int64]: ...
    def __contains__(self, key: object, /) -> bool: ...
    def __eq__(self, other: object, /) -> bool: ...
    __hash__: ClassVar[None]  # type: ignore[assignment]
    def clear(self) -> None: ...
    def copy(self) -> Self: ...
    def __copy__(self) -> Self: ...
    def __deepcopy__(self, memo: object, /) -> Self: ...
    def save(self, path: _Path) -> None: ...
    @classmethod
    def load(cls, path: _Path) -> Self: ...
    def to_bytes(self) -> bytes: ...
    def __bytes__(self) -> bytes: ...
    @classmethod
    def from_bytes(cls, data: Buffer) -> Self: ...

class _HostFilter(_Holder):
    def add(
        self, keys: _Key | _Keys, *, threads: int | None = None, allow_overfill: bool = False
    ) -> None: ...
    @overload
    def add_new(
        self, keys: _Key, *, threads: int | None = None, allow_overfill: bool = False
    ) -> bool: ...
    @overload
    def add_new(
        self, keys: _Keys, *, threads: int | None = None, allow_overfill: bool = False
    ) -> NDArray[np.bool_]: ...
    def check_fill(self) -> None: ...
    @classmethod
    def map(cls, path: _Path) -> Self: ...
    @property
    def read_only(self) -> bool: ...

@final
class Filter(_HostFilter, _Described):
    def __init__(
        self,
        capacity: _Count | None = None,
        fpr: float | None = None,
        *,
        max_bytes: _Count | None = None,
        seed: SupportsIndex = 0,
        ignore_case: bool = False,
        trim: bool = False,
        key_type: _KeyType = None,
    ) -> None: ...
    @staticmethod
    def from_keys(
        keys: _Key | _Keys,
        fpr: float = 0.01,
        *,
        seed: SupportsIndex = 0,
        ignore_case: bool = False,
        trim: bool = False,
        key_type: _KeyType = None,
        threads: int | None = None,
    ) -> Filter: ...
    @staticmethod
    def like(
        other: Filter,
        *,
        ignore_case: bool | None = None,
        trim: bool | None = None,
        key_type: _KeyType = None,
    ) -> Filter: ...
    def unite(
        self, other: Filter, *, threads: int | None = None, allow_overfill: bool = False
    ) -> None: ...
    def intersect(self, other: Filter, *, threads: int | None = None) -> None: ...
    def __or__(self, other: Filter, /) -> Filter: ...
    def __and__(self, other: Filter, /) -> Filter: ...
    def __ior__(self, other: Filter, /) -> Filter: ...
    def __iand__(self, other: Filter, /) -> Filter: ...

@final
class GrowingFilter(_HostFilter, _Estimated):
    def __init__(
        self,
        fpr: float = 0.01,
        *,
        max_bytes: _Count | None = None,
        seed: SupportsIndex = 0,
        ignore_case: bool = False,
        trim: bool = False,
        key_type: _KeyType = None,
    ) -> None: ...
    @property
    def max_bytes(self) -> int | None: ...
    def unite(self, other: object) -> NoReturn: ...
    def intersect(self, other: object) -> NoReturn: ...

@final
class Set(_Holder, _Typed):
    def __init__(
        self,
        keys: _Key | _Keys = None,
        *,
        ignore_case: bool = False,
        trim: bool = False,
        key_type: _KeyType = None,
        threads: int | None = None,
    ) -> None: ...
    def add(self, keys: _Key | _Keys, *, threads: int | None = None) -> None: ...
    @overload
    def add_new(self, keys: _Key, *, threads: int | None = None) -> bool: ...
    @overload
    def add_new(self, keys: _Keys, *, threads: int | None = None) -> NDArray[np.bool_]: ...
    def __len__(self) -> int: ...
    @property
    def nbytes(self) -> int: ...

@overload
def isin(
    queries: _Key,
    keys: _Key | _Keys | Set,
    *,
    invert: bool = False,
    ignore_case: bool = False,
    trim: bool = False,
    key_type: _KeyType = None,
    threads: int | None = None,
) -> bool: ...
@overload
def isin(
    queries: _Keys,
    keys: _Key | _Keys | Set,
    *,
    invert: bool = False,
    ignore_case: bool = False,
    trim: bool = False,
    key_type: _KeyType = None,
    threads: int | None = None,
) -> NDArray[np.bool_]: ...
@overload
def duplicated(
    keys: _Key,
    *,
    ignore_case: bool = False,
    trim: bool = False,
    key_type: _KeyType = None,
    threads: int | None = None,
) -> bool: ...
@overload
def duplicated(
    keys: _Keys,
    *,
    ignore_case: bool = False,
    trim: bool = False,
    key_type: _KeyType = None,
    threads: int | None = None,
) -> NDArray[np.bool_]: ...

# What follows exists only in a build with CUDA. bloomline/cuda.py is its public face.

def cuda_available(device: int) -> bool: ...

class DeviceFilter(_Described):
    def __init__(
        self,
        capacity: Filter | _Count | None,
        fpr: float | None,
        max_bytes: _Count | None,
        seed: SupportsIndex,
        ignore_case: bool,
        trim: bool,
        key_type: _KeyType,
        device: int,
    ) -> None: ...
    def __contains__(self, key: object) -> bool: ...
    def _add_host(self, keys: object, threads: int | None, allow_overfill: bool) -> None: ...
    def _contains_host(self, keys: object, threads: int | None) -> Any: ...
    def _count_host(self, keys: object, threads: int | None) -> int: ...
    def _indices_host(self, keys: object, threads: int | None) -> NDArray[np.int64]: ...
    def _add_device(self, keys: object, stream: int, allow_overfill: bool) -> None: ...
    def _contains_device(self, keys: object, hits: object, stream: int) -> None: ...
    def _count_device(self, keys: object, stream: int) -> int: ...
    def unite(self, other: DeviceFilter, *, allow_overfill: bool = False) -> None: ...
    def intersect(self, other: DeviceFilter) -> None: ...
    def clear(self) -> None: ...
    def synchronize(self) -> None: ...
    def to_filter(self) -> Filter: ...
    @property
    def device(self) -> int: ...
