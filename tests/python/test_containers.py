"""Equal values are one key, whatever holds them."""

import array
import collections
import itertools
import math
import os

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.dtypes import StringDType

from bloomline import Filter, Set, duplicated, isin


def sliced(column):
    return pa.concat_arrays([column[:3], column])[len(column[:3]) :]


def chunked(column):
    """Empty, tiny and large chunks in turn."""
    cuts = [0, 0, 1, 7, len(column) - 9, len(column)]
    cuts = sorted(min(max(cut, 0), len(column)) for cut in cuts)
    return pa.chunked_array([column[a:b] for a, b in itertools.pairwise(cuts)])


def tiny_dictionary_chunks(column, null_encoding):
    """Each of them brings the whole dictionary."""
    encoded = column.dictionary_encode(null_encoding=null_encoding)
    encoded = pa.DictionaryArray.from_arrays(encoded.indices, sliced(encoded.dictionary))
    return pa.chunked_array([encoded[i : i + 9] for i in range(0, len(column), 9)], encoded.type)


def masked(values, filler, dtype):
    data = np.array([filler if v is None else v for v in values], dtype)
    return np.ma.array(data, mask=np.array([v is None for v in values], bool))


def from_duckdb(table):
    return duckdb.connect().from_arrow(table).select("key")


def arrow_forms(kind):
    def plain(values):
        return pa.array(values, kind)

    def table(values):
        return pa.table({"key": chunked(plain(values))})

    forms = {
        "array": plain,
        "slice": lambda v: sliced(plain(v)),
        "chunks": lambda v: chunked(plain(v)),
        "table": table,
        "batch slice": lambda v: pa.record_batch({"key": plain([None, *v])})[1:],
        "reader": lambda v: table(v).to_reader(),
        "list of batches": lambda v: table(v).to_batches(),
        "dictionary": lambda v: sliced(plain(v).dictionary_encode()),
        "null in dictionary": lambda v: plain(v).dictionary_encode(null_encoding="encode"),
        "large dictionary": lambda v: pa.DictionaryArray.from_arrays(
            pa.array(range(len(v)), pa.uint16()), plain(v + v)
        ),
        "dictionary chunks": lambda v: tiny_dictionary_chunks(plain(v), "mask"),
        "null in dictionary chunks": lambda v: tiny_dictionary_chunks(plain(v), "encode"),
        "null rows": lambda v: pa.StructArray.from_arrays(
            [plain(v)], ["key"], mask=pa.array([x is None for x in v], pa.bool_())
        ),
        "polars": lambda v: pl.from_arrow(chunked(plain(v)), rechunk=False),
        "polars frame": lambda v: pl.from_arrow(table(v)),
        "pandas arrow": lambda v: pd.Series(pd.arrays.ArrowExtensionArray(plain(v))),
    }
    return {f"{kind} {name}": form for name, form in forms.items()}


PYTHON = {
    "list": list,
    "tuple": tuple,
    "deque": collections.deque,
    "generator": lambda v: (key for key in v),
    "objects": lambda v: np.array(v, object),
    "strided objects": lambda v: np.array(v[::-1], object)[::-1],
    "masked objects": lambda v: masked(v, 0.5j, object),
    "pandas objects": lambda v: pd.Series(v, dtype=object),
    "polars objects": lambda v: pl.Series(v, dtype=pl.Object).to_frame(),
    "pandas NA": lambda v: [pd.NA if key is None else key for key in v],
}
INTEGERS = {
    **PYTHON,
    **arrow_forms(pa.int64()),
    "masked": lambda v: masked(v, 1, "i8"),
    "masked swapped": lambda v: masked(v, 1, ">i8"),
    "scalars": lambda v: list(masked(v, 1, "i8")),
    "Int64": lambda v: pd.Series(v, dtype="Int64"),
    "Int64 index": lambda v: pd.Index(pd.array(v, dtype="Int64")),
    "Int64 frame": lambda v: pd.DataFrame({"key": pd.array(v, "Int64")}, index=[5] * len(v)),
    "duckdb": lambda v: from_duckdb(pa.table({"key": pa.array(v, pa.int64())})),
}
FLOATS = {
    **PYTHON,
    "arrow": lambda v: sliced(pa.array(v, pa.float64())),
    "polars": lambda v: pl.Series(v, dtype=pl.Float64),
    "masked": lambda v: masked(v, 2.0**60, "f8"),
    "masked swapped": lambda v: masked(v, 2.0**60, ">f8"),
    "long double": lambda v: masked(v, 2.0**60, np.longdouble),
}
TEXT = {
    **PYTHON,
    **arrow_forms(pa.string()),
    **arrow_forms(pa.large_binary()),
    "large_string": lambda v: sliced(pa.array(v, pa.large_string())),
    "binary": lambda v: sliced(pa.array(v, pa.binary())),
    "string_view": lambda v: chunked(pa.array(v, pa.string_view())),
    "binary_view": lambda v: sliced(pa.array(v, pa.binary_view())),
    "bytes": lambda v: [key and key.encode() for key in v],
    "bytearray": lambda v: [key and bytearray(key.encode()) for key in v],
    "U": lambda v: masked(v, "\ud800", "U"),
    "swapped U": lambda v: masked(v, "x", ">U50"),
    "S": lambda v: masked([key and key.encode() for key in v], b"x", "S"),
    "StringDType": lambda v: np.array(v, StringDType(na_object=None)),
    "masked StringDType": lambda v: masked(v, "x", StringDType()),
    "pandas str": lambda v: pd.Series(v, dtype="str"),
    "pandas python string": lambda v: pd.Series(v, dtype="string[python]"),
    "pandas category": lambda v: pd.Series(v, dtype="category"),
    "NaN among text": lambda v: [math.nan if key is None and any(v) else key for key in v],
    "polars categorical": lambda v: pl.Series(v, dtype=pl.Categorical),
    "duckdb": lambda v: from_duckdb(pa.table({"key": pa.array(v, pa.string())})),
}


def one_by_one(values):
    """A filter whose error rate is too low to be met in a test, built without any batch."""
    result = Filter(sum(value is not None for value in values), 1e-9, seed=3)
    for value in values:
        result.add(value)
    return result


def assert_behaves_as_a_set(values, form):
    built, reference = Filter.from_keys(form(values), 1e-9, seed=3), one_by_one(values)
    assert (built, built.capacity) == (reference, reference.capacity)

    members = set(values[::2]) - {None}
    half = one_by_one(list(members))
    expected = [value in members for value in values]
    assert half.contains(form(values)).tolist() == expected
    assert half.count(form(values)) == sum(expected)
    assert half.indices(form(values)).tolist() == np.flatnonzero(expected).tolist()

    seen = {None}
    first = [value not in seen and not seen.add(value) for value in values]
    assert Filter(len(values), 1e-9).add_new(form(values)).tolist() == first

    assert isin(form(values), list(members)).tolist() == expected
    assert isin(values, form(values[::2])).tolist() == expected
    assert Set().add_new(form(values)).tolist() == first
    repeats = [value is not None and not new for value, new in zip(values, first, strict=True)]
    assert duplicated(form(values)).tolist() == repeats


def long_column(key_of):
    """Enough keys to reach the engine in place, with repeats and nulls."""
    return [None if i % 11 == 3 else key_of(i % 3001) for i in range(5003)]


@pytest.mark.parametrize("form", INTEGERS)
def test_a_long_integer_column_behaves_as_a_set(form):
    assert_behaves_as_a_set(long_column(lambda i: (i - 1500) * (2**51 + 1)), INTEGERS[form])


@pytest.mark.parametrize("form", FLOATS)
def test_a_long_float_column_behaves_as_a_set(form):
    values = long_column(lambda i: (i - 1500) / 4)
    assert_behaves_as_a_set(values, FLOATS[form])
    assert Filter.from_keys(FLOATS[form](values)).key_kind == "floats"


@pytest.mark.parametrize("form", TEXT)
def test_a_long_text_column_behaves_as_a_set(form):
    values = long_column(lambda i: "aé\0Ā€😀"[: i % 7] * (i % 5) + str(i) * (i > 0))
    assert_behaves_as_a_set(values, TEXT[form])


@given(st.lists(st.none() | st.integers(-(2**63), 2**63 - 1)), st.sampled_from(sorted(INTEGERS)))
def test_any_integers_behave_as_a_set(values, form):
    assert_behaves_as_a_set(values, INTEGERS[form])


@given(st.lists(st.none() | st.floats(allow_nan=False)), st.sampled_from(sorted(FLOATS)))
def test_any_floats_behave_as_a_set(values, form):
    assert_behaves_as_a_set(values, FLOATS[form])


# NumPy's fixed-width strings cannot end in a zero.
@given(
    st.lists(st.none() | st.text(max_size=40).map(lambda text: text.rstrip("\0"))),
    st.sampled_from(sorted(TEXT)),
)
def test_any_text_behaves_as_a_set(values, form):
    assert_behaves_as_a_set(values, TEXT[form])


@pytest.mark.parametrize("code", "bBhHiIlLqQfdg")
@pytest.mark.parametrize("order", "<>")
def test_every_number_type_holds_the_same_keys(code, order):
    values = [i % 120 - (0 if code in "BHILQ" else 60) for i in range(5000)]
    column = np.array(values, np.dtype(code).newbyteorder(order))
    expected = one_by_one(values)
    assert Filter.from_keys(column, 1e-9, seed=3) == expected
    assert Filter.from_keys(list(column), 1e-9, seed=3) == expected
    if order == "<" and code != "g":
        assert Filter.from_keys(pa.array(column), 1e-9, seed=3) == expected
    if code != "g":
        assert Filter.from_keys(array.array(code, values), 1e-9, seed=3) == expected


@pytest.mark.parametrize("key_of", [int, "{:04}".format])
def test_chunks_share_a_dictionary_only_while_it_is_the_same(key_of):
    """Each dictionary is freed in time for the next to take its address, or is its neighbour."""
    keys = [*map(key_of, range(1000))]
    whole = pa.array(keys)
    kind = pa.dictionary(pa.int64(), whole.type)

    def batches(dictionary_at):
        for first in range(0, 1000, 10):
            values = dictionary_at(first)
            for rows in range(4), range(4, 8), range(8, 10):
                yield pa.record_batch({"key": pa.DictionaryArray.from_arrays(rows, values)})
            del values

    for dictionary_at in lambda i: pa.array(keys[i : i + 10]), lambda i: whole[i : i + 10]:
        reader = pa.RecordBatchReader.from_batches(pa.schema({"key": kind}), batches(dictionary_at))
        stream = type("Stream", (), {"__arrow_c_stream__": reader.__arrow_c_stream__})()
        assert Filter.from_keys(stream, 1e-9) == Filter.from_keys(whole, 1e-9)


def test_bools_are_zero_and_one():
    one = Filter.from_keys([1], 1e-9)
    flags = [True, False, False] * 2000
    for column in flags, np.array(flags), list(np.array(flags)), sliced(pa.array(flags)):
        assert one.contains(column).tolist() == flags


def test_fixed_size_binary_keeps_its_zeros():
    values = [i.to_bytes(4, "little") for i in range(5000)]
    voids = np.array(values, "V4")
    for column in sliced(pa.array(values, pa.binary(4))), voids, list(voids):
        assert Filter.from_keys(column, 1e-9, seed=3) == one_by_one(values)


@pytest.mark.parametrize("dtype", ["i8", ">i4", "f8", "U6", "S6", "T", "O"])
@pytest.mark.parametrize(
    "view",
    [
        lambda a: a,
        lambda a: a.T,
        lambda a: a[::-1, 1::2, ::3],
        lambda a: a[:, 2, 3],
        lambda a: a[1, 2, 3, ...],
        lambda a: a[:, :0],
        lambda a: np.broadcast_to(a[0, 0], (300, 30)),
        lambda a: np.ma.array(a, mask=np.indices(a.shape).sum(0) % 3 == 0).T,
    ],
)
def test_answers_have_the_shape_of_any_view(dtype, view):
    numbers = np.arange(30**3).reshape(30, 30, 30)
    keys = numbers.astype(dtype)
    evens = Filter.from_keys(keys[..., ::2].ravel().tolist(), 1e-9)
    expected = np.ma.filled(view(numbers % 2 == 0), False)
    np.testing.assert_array_equal(evens.contains(view(keys)), expected, strict=True)
    np.testing.assert_array_equal(evens.indices(view(keys)), np.flatnonzero(expected))


def test_unaligned_and_memory_mapped_arrays_are_read(tmp_path):
    values = np.arange(5000)
    (tmp_path / "keys").write_bytes(b"x" + values.tobytes())
    mapped = np.memmap(tmp_path / "keys", "i8", "r", offset=1)
    assert Filter.from_keys(mapped) == Filter.from_keys(values)


def test_sets_ranges_and_generators_of_arrays_are_read():
    expected = Filter.from_keys(np.arange(200_000))
    arrays = (np.arange(start, start + 1000) for start in range(0, 200_000, 1000))
    for keys in set(range(200_000)), range(200_000), dict.fromkeys(range(200_000)), arrays:
        assert Filter.from_keys(keys) == expected


def test_a_text_marker_for_missing_values_is_text():
    column = np.array(["a", "n/a", ""], StringDType(na_object="n/a"))
    assert Filter.from_keys(column) == Filter.from_keys(["a", "n/a", ""])


def test_every_library_takes_the_answers_as_a_mask():
    values = [1, 2, 3]
    mask = Filter.from_keys([1, 3], 1e-9).contains(values)
    assert np.array(values)[mask].tolist() == pd.Series(values)[mask].tolist() == [1, 3]
    assert pl.DataFrame({"key": values}).filter(mask)["key"].to_list() == [1, 3]
    assert pa.array(values).filter(mask).to_pylist() == [1, 3]


def test_no_data_frame_library_is_imported_or_needed(run_python):
    program = """
        import sys, bloomline
        f = bloomline.Filter.from_keys(key for key in {1})
        print(sorted({"pandas", "polars", "pyarrow"} & set(sys.modules)))
        sys.modules["pyarrow"] = None
        import pandas as pd
        print(f.contains(pd.Series([1, None, 2], dtype="Int64")))
        print(bloomline.Filter.from_keys(pd.Series([2**24, None], dtype="Float32")).key_kind)
    """
    assert run_python(program) == "[]\n[ True False False]\nlarge floats"


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer holds on to freed memory")
def test_no_column_is_copied_whole(run_python):
    program = """
        import pathlib, re, numpy as np, pandas as pd, polars as pl, pyarrow as pa, bloomline

        def peak():
            status = pathlib.Path("/proc/self/status").read_text()
            return int(re.search(r"VmHWM:\\s*(\\d+)", status)[1])

        def cut(column, size):
            return pa.chunked_array(column[i : i + size] for i in range(0, len(column), size))

        numbers = np.arange(3_000_000) % 1000
        table = pa.table({"a": cut(numbers, 2048), "b": cut(numbers, 100_001)})
        inputs = {
            "swapped times": numbers.astype(">M8[s]"),
            "U": numbers.astype("U3"),
            "records": np.rec.fromarrays([numbers, numbers]),
            "Int64": pd.Series(numbers, dtype="Int64").mask(numbers == 0),
            "zoned": pd.Series(numbers.view("M8[s]")).dt.tz_localize("UTC"),
            "frame": pd.DataFrame({"a": numbers, "b": pd.Categorical(numbers)}),
            "Arrow frame": table.to_pandas(types_mapper=pd.ArrowDtype),
            "table": table,
            "Polars": pl.DataFrame([pl.from_arrow(c, rechunk=False).alias(n)
                                    for n, c in zip("ab", table.columns)]),
        }
        for name, keys in inputs.items():
            f = bloomline.Filter(2000)
            pathlib.Path("/proc/self/clear_refs").write_text("5")
            before = peak()
            f.add(keys, threads=1)
            assert f.count(keys, threads=1) > 0.99 * len(numbers)
            assert (peak() - before) * 1024 < numbers.nbytes / 2, (name, peak() - before)
    """
    run_python(program)


@pytest.mark.parametrize("names", ["a", "ab"])
def test_a_polars_frame_keeps_its_large_chunks(names):
    part = pl.DataFrame(dict.fromkeys(names, np.arange(20_000)))
    frame = pl.concat([part, part], rechunk=False)
    assert Filter.from_keys(part).count(frame) == len(frame)
    assert frame.n_chunks() == 2
