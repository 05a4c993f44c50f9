"""Reduces the less common inputs to the few that the extension reads.

Other libraries are looked up in `sys.modules` and never imported: whoever holds one of their
objects has imported them already.
"""

import array
import datetime
import decimal
import operator
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bloomline import _core


class Column(NamedTuple):
    data: object
    """A NumPy array, an object with an Arrow interface, or another iterable."""
    validity: NDArray[np.uint8] | None = None
    """For a NumPy array, a bitmap of the elements that are not null."""
    in_memory: bool = False
    """Whether an Arrow object can be read twice, and cheaply."""


def is_array(value: object) -> bool:
    """Whether a value is a whole array, column or table of keys."""
    if isinstance(value, np.generic) or getattr(value, "ndim", None) == 0:
        return False
    return _is_arrow(value) or hasattr(type(value), "__array__")


def is_key(value: object) -> bool:
    """Whether a value stands for one key, as opposed to a collection of them."""
    if isinstance(value, memoryview):
        return value.format == "B" and value.ndim == 1
    if isinstance(value, np.generic | bytearray) or value is np.ma.masked:
        return True
    return not (isinstance(value, Iterable) or is_array(value))


def plain_key(value: Any) -> int | bytes | None:
    """The built-in equal of a key of another type. Raises `TypeError` if there is none."""
    pandas = sys.modules.get("pandas")
    if value is np.ma.masked or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return None
    if isinstance(value, np.bool_):
        return int(value)
    if isinstance(value, bytearray | memoryview | np.void) and is_key(value):
        return value.tobytes() if isinstance(value, np.void) else bytes(value)
    if isinstance(value, _TEMPORAL):
        raise TypeError(_core.TEMPORAL_REFUSAL)
    if isinstance(value, decimal.Decimal):
        raise TypeError(_core.DECIMAL_REFUSAL)
    if hasattr(value, "__index__") and not is_array(value):
        return operator.index(value)
    advice = ""
    if is_array(value):
        advice = "; for many keys, call contains() or add()"
    elif hasattr(value, "as_py"):
        advice = "; pass the whole Arrow array, or the scalar's as_py()"
    raise TypeError(f"a key is an int, float, str or bytes, not {type(value).__name__}{advice}")


def column(keys: Any) -> Column:
    """What to read for a collection of keys."""
    if isinstance(keys, np.ma.MaskedArray):
        if keys.dtype.names or not keys.mask.any():
            return Column(keys.data)
        return Column(keys.data, np.packbits(~keys.mask, bitorder="little"))
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(keys, pandas.DataFrame):
        if keys.shape[1] != 1:
            raise TypeError(f"the table has {keys.shape[1]} columns; select the one with the keys")
        keys = keys.iloc[:, 0]
    if pandas and isinstance(
        keys, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray
    ):
        return _pandas_column(pandas, keys)
    polars = sys.modules.get("polars")
    if polars and isinstance(keys, polars.DataFrame) and keys.width == 1:
        keys = keys.to_series()
    if polars and isinstance(keys, polars.Series) and keys.dtype == polars.Object:
        return Column(keys.to_list())  # Through Arrow, these would arrive as their addresses.

    kind = type(keys)
    if hasattr(kind, "read_next_batch"):
        # Through the C interface, what the source raises, Ctrl-C included, would arrive as text.
        return Column(batch for batch in keys)
    if _is_arrow(keys):
        return Column(keys, in_memory=hasattr(kind, "__len__") and hasattr(kind, "null_count"))
    if hasattr(kind, "__array__") or isinstance(keys, array.array | memoryview):
        return Column(np.asarray(keys))
    return Column(keys)


_TEMPORAL = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)


def _is_arrow(value: object) -> bool:
    return hasattr(type(value), "__arrow_c_array__") or hasattr(type(value), "__arrow_c_stream__")


def _with_nulls_of(series: Any, values: Any) -> Column:
    return column(np.ma.array(values, mask=series.isna().to_numpy()))


def _pandas_column(pandas: Any, keys: Any) -> Column:
    # On its way to Arrow, pandas turns the NaN of a NumPy column into a null.
    if isinstance(keys.dtype, np.dtype):
        return Column(np.asarray(keys))
    if isinstance(keys.dtype, pandas.SparseDtype):  # By itself, pandas would widen a float32.
        stored = keys.dtype.subtype
        return Column(np.asarray(keys, stored if stored.kind == "f" else None))
    series = pandas.Series(keys, copy=False)
    if isinstance(series.dtype, np.dtype):
        return Column(np.asarray(series))
    if sys.modules.get("pyarrow") and hasattr(series, "__arrow_c_stream__"):
        return Column(series, in_memory=True)
    if hasattr(series.dtype, "numpy_dtype"):  # Nullable numbers, which keep their width this way.
        return _with_nulls_of(series, series.to_numpy(series.dtype.numpy_dtype, na_value=0))
    if isinstance(series.dtype, pandas.CategoricalDtype):
        stored = series.dtype.categories.dtype
        if stored.kind == "f":  # As objects, they would be widened too.
            values = np.asarray(series, getattr(stored, "numpy_dtype", stored))
            return _with_nulls_of(series, values)
    return Column(series.astype(object).to_numpy(na_value=None))
