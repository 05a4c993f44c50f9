"""Reduces the less common inputs to the few that the extension reads.

Other libraries are looked up in `sys.modules` and never imported: whoever holds one of their
objects has imported them already.
"""

import array
import codecs
import enum
import functools
import inspect
import operator
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from typing import Any, NamedTuple

import numpy as np

from bloomline import _columns, _duckdb_types

# From this size on, reading a frame's chunks one by one is faster than copying them into one.
_LARGE_CHUNK_ROWS = 10_000

# How files that are not lines start, and what to do with them.
_NOT_LINES = {
    rb"\xff\xfe|\xfe\xff": "is not UTF-8; open it as text, as with encoding='utf-16'",
    rb"\x1f\x8b\x08": "is compressed; open it with gzip.open",
    rb"\xfd7zXZ\x00": "is compressed; open it with lzma.open",
    rb"BZh[1-9]1AY&SY": "is compressed; open it with bz2.open",
    rb"\x28\xb5\x2f\xfd": "is compressed with zstd; decompress it first",
    rb"PK\x03\x04": "is a zip archive; open one of its files with zipfile.ZipFile",
    rb"PAR1\x15": "is Parquet; pass a column of pyarrow.parquet.read_table",
}


class Form(enum.IntEnum):
    """What the content of a `Source` is. input.h has the same numbers."""

    ONE_KEY = 0
    ITEMS = 1
    """An iterable of keys or of whole arrays."""
    COLUMN = 2
    """See `_columns.Column`. With an Arrow interface, it may also be a table or a stream."""
    PIECES = 3
    """An iterable of `_columns.Piece`."""


class Source(NamedTuple):
    """What to read for an input. input.cc reads the fields by position."""

    form: Form
    content: object
    is_in_memory: bool = True
    shape: tuple[int, ...] | None = None
    """The shape of the answers, or None if they are flat."""


def source(keys: Any) -> Source:
    """What to read for anything that a caller passes as keys."""
    return _reader_for(type(keys))(keys)  # type: ignore[arg-type]


def source_for_duplicated(keys: Any) -> Source:
    """The same for `duplicated` without options, which only compares the keys with each other."""
    if pandas := sys.modules.get("pandas"):
        is_column = isinstance(keys, (pandas.Series, pandas.CategoricalIndex))
        if codes := _columns.codes_for_duplicated(pandas, keys.array if is_column else keys):
            return Source(Form.COLUMN, codes)
    return source(keys)


def is_array(value: object) -> bool:
    """Whether a value is a whole array, column or table of keys."""
    if isinstance(value, np.generic) or getattr(value, "ndim", None) == 0:
        return False
    return _is_arrow(type(value)) or hasattr(type(value), "__array__")


def plain_key(value: Any) -> int | bytes | None:
    """The built-in equal of a key of another type. Raises `TypeError` if there is none."""
    pandas = sys.modules.get("pandas")
    if value is np.ma.masked or (pandas and value is pandas.NA):
        return None
    if isinstance(value, np.bool_):
        return int(value)
    if isinstance(value, np.void) and not value.dtype.names:
        return value.tobytes()
    if isinstance(value, bytearray) or (isinstance(value, memoryview) and _is_bytes(value)):
        return bytes(value)
    if hasattr(value, "__index__") and not is_array(value):
        return operator.index(value)
    raise TypeError(
        "a key is a number, str, bytes, date, time, duration, UUID or a tuple of those, "
        f"not {type(value).__name__}; {_advice(value)}"
    )


def _advice(value: Any) -> str:
    if is_array(value):
        return "for many keys, call contains() or add()"
    if hasattr(value, "key_kind"):
        return "a filter or a Set cannot list its keys, so ask it with its contains()"
    if hasattr(value, "as_py"):
        return "pass the whole Arrow array, or the scalar's as_py()"
    if hasattr(value, "collect"):
        return "pass the result of its collect()"
    if hasattr(value, "to_timestamp"):
        return (
            "pass the start of each period, with to_timestamp(), or dt.to_timestamp() for a Series"
        )
    if isinstance(value, tuple | np.void):
        return "a compound key cannot hold another, so write (a, b, c) for (a, (b, c))"
    if isinstance(value, list):
        return "for a compound key, pass tuple(key)"
    if isinstance(value, dict):
        return "for a compound key, pass tuple(key.values())"
    return "convert it on both sides, as with str(key)"


def _is_arrow(kind: type) -> bool:
    return hasattr(kind, "__arrow_c_array__") or hasattr(kind, "__arrow_c_stream__")


def _is_arrow_stream(kind: type) -> bool:
    """Tables and chunked arrays have the stream interface too, but also convert to an array."""
    is_whole = hasattr(kind, "__arrow_c_array__") or hasattr(kind, "__array__")
    return _is_arrow(kind) and not is_whole


def _is_bytes(view: memoryview) -> bool:
    return view.format == "B" and view.ndim == 1


@functools.lru_cache(maxsize=256)
def _reader_for(kind: type) -> Callable[[Any], Source]:
    """The reader for a class. It is cached, as choosing takes longer than a short query."""
    if issubclass(kind, np.ndarray):
        return _from_numpy
    if pandas := sys.modules.get("pandas"):
        for base, reader in (
            (pandas.DataFrame, _from_pandas_frame),
            (pandas.MultiIndex, _from_multi_index),
            (pandas.Series | pandas.Index, _from_pandas_series),
            (pandas.api.extensions.ExtensionArray, _from_pandas_array),
        ):
            if issubclass(kind, base):
                return functools.partial(reader, pandas)
    if polars := sys.modules.get("polars"):
        if issubclass(kind, polars.Series):
            return functools.partial(_from_polars_series, polars)
        if issubclass(kind, polars.DataFrame):
            return functools.partial(_from_polars_frame, polars)
    if hasattr(kind, "read_next_batch"):
        # Iterate in Python, since the C interface turns any exception, even Ctrl-C, into text.
        return lambda reader: Source(Form.ITEMS, (batch for batch in reader), False)
    if hasattr(kind, "to_arrow_reader") and hasattr(kind, "description"):
        return _from_duckdb
    if _is_arrow(kind):
        is_in_memory = not _is_arrow_stream(kind)
        return lambda keys: Source(Form.COLUMN, keys, is_in_memory)
    if hasattr(kind, "__array__") or issubclass(kind, array.array):
        return lambda keys: _from_numpy(np.asarray(keys))
    return _from_other


def _from_other(keys: Any) -> Source:
    if isinstance(keys, memoryview) and not _is_bytes(keys):
        return _from_numpy(np.asarray(keys))
    if hasattr(keys, "readline"):
        return Source(Form.ITEMS, _lines(keys), False)
    if isinstance(keys, bytearray | memoryview) or not isinstance(keys, Iterable):
        return Source(Form.ONE_KEY, keys)
    if isinstance(keys, Mapping) and _is_table(keys):
        raise TypeError(
            "a dict of arrays could be a table or a collection of names; pass one column, or "
            "pyarrow.table(keys) for all, or keys.keys() for the names"
        )
    return Source(Form.ITEMS, keys, _is_in_memory(keys))


def _is_in_memory(items: Iterable[Any]) -> bool:
    """Whether all keys of an iterable exist at once. If not, it must be read as a stream."""
    if not isinstance(items, Sequence | Set | Mapping | ValuesView) or isinstance(items, range):
        return False
    if not is_array(next(iter(items), None)):
        return True
    # Python code could refill one array for each item, and so could a stream among the items.
    runs_python_code = inspect.isfunction(type(items).__iter__)
    return not runs_python_code and not any(map(_is_arrow_stream, set(map(type, items))))


def _is_table(mapping: Mapping[Any, Any]) -> bool:
    name, column = next(iter(mapping.items()), (None, None))
    return isinstance(name, str) and is_array(column)


def _from_numpy(keys: Any) -> Source:
    if keys is np.ma.masked:
        return Source(Form.ONE_KEY, None)
    if isinstance(keys, np.ma.mvoid):
        return Source(Form.ONE_KEY, tuple(keys))
    if keys.dtype.names:
        return Source(Form.PIECES, _columns.record_pieces(keys), shape=keys.shape)
    return Source(Form.COLUMN, _columns.numpy_column(keys), shape=keys.shape)


def _from_pandas_array(pandas: Any, values: Any) -> Source:
    if isinstance(values, pandas.arrays.SparseArray):
        return Source(Form.PIECES, _columns.pandas_pieces(pandas, [values]))
    return Source(Form.COLUMN, _columns.pandas_column(pandas, values))


def _from_pandas_series(pandas: Any, keys: Any) -> Source:
    return _from_pandas_array(pandas, _columns.pandas_values(keys))


def _from_pandas_frame(pandas: Any, frame: Any) -> Source:
    if frame.shape[1] == 0:
        raise TypeError("the frame has no columns; to use its index as keys, pass frame.index")
    if frame.shape[1] == 1:
        return _from_pandas_series(pandas, frame.iloc[:, 0])
    arrays = [series.array for _, series in frame.items()]
    return Source(Form.PIECES, _columns.pandas_pieces(pandas, arrays))


def _from_multi_index(pandas: Any, index: Any) -> Source:
    return Source(Form.PIECES, _columns.multi_index_pieces(pandas, index))


def _from_polars_series(polars: Any, series: Any) -> Source:
    if isinstance(series.dtype, polars.Object):  # Through Arrow, they would arrive as addresses.
        return Source(Form.PIECES, _columns.polars_pieces(polars, [series]))
    return Source(Form.COLUMN, series)


def _from_polars_frame(polars: Any, frame: Any) -> Source:
    columns = frame.get_columns()
    if len(columns) == 1:
        return _from_polars_series(polars, columns[0])
    # To export a frame, Polars copies each column's chunks into one.
    cuts = {tuple(column.chunk_lengths()) for column in columns}
    has_large_chunks = any(1 < len(cut) <= frame.height // _LARGE_CHUNK_ROWS for cut in cuts)
    if polars.Object in frame.dtypes or len(cuts) > 1 or has_large_chunks:
        return Source(Form.PIECES, _columns.polars_pieces(polars, columns))
    return Source(Form.COLUMN, frame)


def _from_duckdb(result: Any) -> Source:
    for name, kind, *_ in result.description or ():
        _duckdb_types.check_column(name, kind)
    if _is_arrow(type(result)):
        return Source(Form.COLUMN, result, False)
    return source(result.to_arrow_reader())


def _lines(file: Any) -> Iterator[str | bytes | None]:
    """The lines of a file as the program reads them.

    Line ends and byte order marks are dropped, and a blank line is a null.
    """
    line = file.readline()
    for start, problem in _NOT_LINES.items():
        if isinstance(line, bytes) and re.match(start, line):
            raise ValueError(f"the file {problem}")
    if line and line[-1:] not in ("\n", b"\n"):  # Only without line feeds does a CR end a line.
        carriage_return = b"\r" if isinstance(line, bytes) else "\r"
        yield from map(_key_of_line, line.removesuffix(carriage_return).split(carriage_return))
        line = file.readline()
    while line:
        yield _key_of_line(line)
        line = file.readline()


def _key_of_line(line: str | bytes) -> str | bytes | None:
    if isinstance(line, str):
        return line.removesuffix("\n").removesuffix("\r").removeprefix("\ufeff") or None
    try:
        return _key_of_line(line.decode())  # As text, so that hex digits are read as digits.
    except UnicodeDecodeError:
        return line.removesuffix(b"\n").removesuffix(b"\r").removeprefix(codecs.BOM_UTF8)
