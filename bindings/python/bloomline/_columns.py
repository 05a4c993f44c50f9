"""Columns and tables of NumPy, pandas and Polars, in the few forms that the extension reads."""

import bisect
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Python objects are turned into values this many rows at a time, so that the values stay in cache.
_OBJECT_ROWS = 1 << 13
# About a second of work. Ctrl-C acts between pieces.
_MOST_ROWS = 1 << 26
# With this many more categories than rows, picking out the used ones is faster than reading all.
_SPARE_CATEGORIES = 256


class Column(NamedTuple):
    """A NumPy array, with the facts about its keys that its dtype does not record.

    A column without such facts is passed as a bare array, or as an object with an Arrow interface.
    input.cc reads the fields by position.
    """

    data: NDArray[Any]
    bitmap: NDArray[np.uint8] | None = None
    """A bit for each element that is not null."""
    is_zoned: bool = False
    """Whether its `datetime64` values are instants, in UTC."""
    is_text: bool = False
    """Whether its objects are from a column whose type is text."""
    categories: object = None
    """For a categorical, the column of values. `data` then holds positions in it."""


Piece = list[object]
"""Some rows of a table, as columns of one length. None of them has several Arrow arrays."""


def _bitmap(is_null: NDArray[np.bool_] | np.bool_) -> NDArray[np.uint8] | None:
    if not np.count_nonzero(is_null):
        return None
    bits = np.packbits(is_null, bitorder="little")
    return np.invert(bits, out=bits)


class _Chunks:
    """A column in chunks, from which rows that lie in one chunk can be taken quickly."""

    def __init__(self, chunks: list[Any]) -> None:
        self._chunks = chunks
        self.starts = [0, *itertools.accumulate(map(len, chunks))]

    def __getitem__(self, rows: slice) -> Any:
        number = bisect.bisect_right(self.starts, rows.start) - 1
        start = self.starts[number]
        return self._chunks[number][rows.start - start : rows.stop - start]


def _pieces(
    size: int, is_converted: bool, piece: Callable[[slice], Piece], chunked: Iterable[_Chunks] = ()
) -> Iterator[Piece]:
    step = _OBJECT_ROWS if is_converted else _MOST_ROWS
    cuts = (start for column in chunked for start in column.starts)
    for start, stop in itertools.pairwise(sorted({*range(0, size, step), *cuts, size})):
        yield piece(slice(start, stop))


def numpy_column(keys: Any) -> object:
    """An array without fields, which may be masked."""
    if isinstance(keys, np.ma.MaskedArray):
        return Column(keys.data, _bitmap(keys.mask))
    return keys


def _fields(records: Any) -> Iterator[object]:
    for name in records.dtype.names:
        field = records[name]
        if field.ndim > 1:
            raise TypeError(
                f"the field {name!r} holds arrays, which are not keys; select the other fields, "
                "as with keys[['a', 'b']]"
            )
        yield from _fields(field) if field.dtype.names else [numpy_column(field)]


def record_pieces(records: Any) -> Iterator[Piece]:
    """A structured array, in which each field is a column."""
    if records.ndim == 1 or records.flags.c_contiguous:
        rows, is_copied = records.reshape(-1), records.dtype.hasobject
    else:
        rows, is_copied = records.flat, True
    return _pieces(records.size, is_copied, lambda part: list(_fields(rows[part])))


def pandas_values(series: Any) -> Any:
    """The array behind a Series or an Index: a NumPy array, or an extension array."""
    return series.values if isinstance(series.dtype, np.dtype) else series.array


def pandas_column(pandas: Any, values: Any) -> object:
    """The column for an array that `pandas_values` gave."""
    if isinstance(values, np.ndarray):
        return values
    if isinstance(values, pandas.Categorical):
        return coded(pandas, values.codes, values.categories)
    if isinstance(values, pandas.arrays.ArrowExtensionArray):
        return values.__arrow_array__()
    dtype = values.dtype
    if hasattr(values, "_mask"):  # Nullable numbers. Every public way to the two arrays copies.
        return Column(values._data, _bitmap(values._mask))
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return Column(values.asi8.view(dtype.base), is_zoned=True)
    if isinstance(dtype, pandas.StringDtype):
        return Column(np.asarray(values), is_text=True)
    if isinstance(dtype, pandas.SparseDtype) and dtype.subtype.kind in "iubf":
        return _dense(pandas, values)
    return np.asarray(values)


def _dense(pandas: Any, sparse: Any) -> object:
    """A sparse array made dense. pandas would widen a float32, and round integers beside NaN."""
    stored = sparse.dtype.subtype
    if stored.kind == "f" or not pandas.isna(sparse.fill_value):
        return np.asarray(sparse, stored)
    dense = np.ma.array(np.zeros(len(sparse), stored), mask=True)
    dense[sparse.sp_index.indices] = sparse.sp_values
    return numpy_column(dense)


def coded(pandas: Any, codes: NDArray[Any], categories: Any) -> Column:
    """The column whose rows pick from an Index. A negative code is a null."""
    bitmap = _bitmap(codes < 0)
    if len(categories) > len(codes) + _SPARE_CATEGORIES:
        categories, codes = categories.take(codes), np.arange(len(codes))
    if isinstance(categories, pandas.MultiIndex):
        categories = categories.to_flat_index()
    values: Any = pandas_column(pandas, pandas_values(categories))
    if getattr(values, "num_chunks", 1) != 1:
        values = values.combine_chunks()
    return Column(codes, bitmap, False, False, values)


def codes_for_duplicated(pandas: Any, values: Any) -> Column | None:
    """A categorical's codes, which have the same nulls and repeats as its values, or None.

    The result is None unless the categories are surely distinct keys. Python objects may not be:
    "a" and b"a" are two categories, but one key.
    """
    if not isinstance(values, pandas.Categorical):
        return None
    codes, categories = values.codes, values.categories
    if categories.dtype.kind not in "iuMm" and not isinstance(categories.dtype, pandas.StringDtype):
        return None
    numbers = np.arange(len(categories)) if len(categories) <= len(codes) else None
    return Column(codes, _bitmap(codes < 0), False, False, numbers)


def _is_converted(pandas: Any, values: Any) -> bool:
    """Whether reading the column takes memory for each row."""
    if isinstance(values, pandas.arrays.ArrowExtensionArray | pandas.Categorical):
        return False
    return values.dtype.kind == "O" or isinstance(values.dtype, pandas.SparseDtype)


def pandas_pieces(pandas: Any, arrays: list[Any]) -> Iterator[Piece]:
    """The arrays behind the columns of a frame."""
    chunked = {
        number: _Chunks(values.__arrow_array__().chunks)
        for number, values in enumerate(arrays)
        if isinstance(values, pandas.arrays.ArrowExtensionArray)
    }

    def piece(rows: slice) -> Piece:
        return [
            chunked[number][rows] if number in chunked else pandas_column(pandas, values[rows])
            for number, values in enumerate(arrays)
        ]

    is_converted = any(_is_converted(pandas, values) for values in arrays)
    return _pieces(len(arrays[0]), is_converted, piece, chunked.values())


def multi_index_pieces(pandas: Any, index: Any) -> Iterator[Piece]:
    """A MultiIndex, in which each level is a column."""
    levels = list(zip(index.codes, index.levels, strict=True))
    return _pieces(
        len(index), False, lambda rows: [coded(pandas, codes[rows], of) for codes, of in levels]
    )


def polars_pieces(polars: Any, columns: list[Any]) -> Iterator[Piece]:
    """Polars columns, which may differ in their chunks or hold Python objects."""
    chunked = [_Chunks(series.get_chunks()) for series in columns]

    def column(series: Any) -> object:
        if series.dtype != polars.Object:
            return series
        return np.fromiter(series.to_list(), object, len(series))

    is_converted = any(series.dtype == polars.Object for series in columns)
    return _pieces(
        len(columns[0]), is_converted, lambda rows: [column(of[rows]) for of in chunked], chunked
    )
