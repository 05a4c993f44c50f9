"""One Parquet file, read by pyarrow, pandas, Polars and DuckDB, holds the same keys in all."""

import datetime as dt
import functools
import itertools
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bloomline import Filter, KeyKindError

DATABASE = duckdb.connect()


def from_duckdb(path, names):
    return DATABASE.read_parquet(str(path)).select(*(f'"{name}"' for name in names))


READERS = {
    "pyarrow": lambda path, names: pq.read_table(path, columns=names),
    "pandas": lambda path, names, **options: pd.read_parquet(path, columns=names, **options),
    "Polars": lambda path, names: pl.read_parquet(path, columns=names),
    "DuckDB": from_duckdb,
}


def decimals(precision, scale):
    unscaled = st.integers(1 - 10**precision, 10**precision - 1)
    return unscaled.map(lambda number: Decimal(f"{number}e-{scale}"))


def integers(bits):
    return st.integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


# The least and the greatest int64 are "not a time" in pandas and infinity in DuckDB.
NANOSECONDS = st.integers(-(2**62), 2**62)
MICROSECONDS = st.datetimes()
COLUMNS = {
    pa.bool_(): st.booleans(),
    pa.int8(): integers(8),
    pa.int32(): integers(32),
    pa.int64(): integers(64),
    pa.uint64(): st.integers(0, 2**64 - 1),
    pa.float32(): st.floats(width=32, allow_nan=False),
    pa.float64(): st.floats(allow_nan=False),
    pa.string(): st.text(),
    pa.dictionary(pa.int32(), pa.string()): st.text(),
    pa.binary(): st.binary(),
    pa.binary(4): st.binary(min_size=4, max_size=4),
    pa.uuid(): st.uuids().map(lambda value: value.bytes),
    pa.date32(): st.dates(),
    pa.timestamp("ms"): MICROSECONDS.map(lambda moment: moment.replace(microsecond=7000)),
    pa.timestamp("us"): MICROSECONDS,
    pa.timestamp("ns"): NANOSECONDS,
    pa.timestamp("us", "Asia/Tokyo"): st.integers(-(2**52), 2**55),
    pa.timestamp("ns", "UTC"): st.integers(-(2**52), 2**52).map(lambda count: 1000 * count),
    pa.duration("us"): st.integers(-(2**60), 2**60),
    pa.time32("ms"): st.times().map(lambda time: time.replace(microsecond=7000)),
    pa.time64("us"): st.times(),
    pa.decimal128(9, 2): decimals(9, 2),
    pa.decimal128(38, 0): decimals(38, 0),
    pa.decimal128(38, 20): decimals(38, 20),
}


def remedy_for(message, kind):
    """The options and the change of input that a refusal advises."""
    if 'key_type="uuid"' in message:
        return {"key_type": "uuid"}, {}
    if "as Int64" in message:
        return {}, {"pandas": functools.partial(READERS["pandas"], dtype_backend="numpy_nullable")}
    assert "convert one to the other" in message
    assert pa.types.is_duration(kind)  # Parquet has no such type, and DuckDB reads the integers.
    return {}, {"DuckDB": lambda *file: from_duckdb(*file).select("to_microseconds(key)")}


def assert_pairs_agree(path, name, skip=()):
    """Each pair of readers gives equal bits, at once or after the remedy. Returns the refusals."""
    kind, refusals = pq.read_schema(path).field(name).type, set()
    tables = {reader: read(path, [name]) for reader, read in READERS.items() if reader not in skip}
    column = tables["pyarrow"][name]

    def check(builder, asker, options):
        built = Filter(len(column), 1e-9, **options)
        built.add(builder)
        found = built.contains(asker)
        assert found[column.is_valid().to_numpy()].all()
        return built, found

    for first, second in itertools.permutations(tables, 2):
        try:
            _, found = check(tables[first], tables[second], {})
        except KeyKindError as error:
            refusals.add(str(error))
            options, readers = remedy_for(str(error), kind)
            again = (
                readers.get(reader, READERS[reader])(path, [name]) for reader in (first, second)
            )
            _, found = check(*again, options)
        if not pa.types.is_floating(kind):  # Among floats, pandas reads a null as NaN, a key.
            assert found.tolist() == column.is_valid().to_pylist(), (first, second)
    return refusals


@pytest.mark.parametrize("kind", COLUMNS, ids=str)
@settings(max_examples=6)
@given(data=st.data())
def test_every_pair_of_readers_agrees_or_is_refused_with_a_remedy(tmp_path_factory, kind, data):
    values = data.draw(st.lists(COLUMNS[kind], min_size=4, max_size=12, unique=kind != pa.bool_()))
    values += [None] * data.draw(st.integers(0, 1))
    path = tmp_path_factory.getbasetemp() / "column.parquet"
    pq.write_table(pa.table({"key": pa.array(values, kind)}), path, row_group_size=5)
    assert_pairs_agree(path, "key")


def test_uuids_that_one_engine_reads_as_text_and_another_as_binary_need_a_key_type(tmp_path):
    path = tmp_path / "ids.parquet"
    DATABASE.sql("SELECT md5(range::TEXT)::UUID AS key FROM range(100)").to_parquet(str(path))
    text, binary = (READERS[reader](path, ["key"]) for reader in ("DuckDB", "Polars"))
    for held, asked in (text, binary), (binary, text):
        with pytest.raises(KeyKindError, match='key_type="uuid"'):
            Filter.from_keys(held).contains(asked)
        assert Filter.from_keys(held, key_type="uuid").contains(asked).all()


def test_every_reader_gives_the_same_compound_keys(tmp_path):
    path = tmp_path / "rows.parquet"
    columns = {
        "user": ["ann", None, "bob"],
        "time": [dt.datetime(2020, 1, 1, tzinfo=dt.UTC)] * 3,
        "day": [None, dt.date.max, dt.date.min],
        "price": [Decimal("1.50"), Decimal(2), None],
        "count": [1, None, 3],
    }
    pq.write_table(pa.table(columns), path)
    expected = Filter.from_keys(list(zip(*columns.values(), strict=True)), 1e-9)
    for name, read in READERS.items():
        assert Filter.from_keys(read(path, list(columns)), 1e-9) == expected, name


def test_the_readers_agree_on_the_parquet_test_files(root):
    paths = sorted((root.parent / "shared/data/parquet-testing").glob("*.parquet"))
    if not paths:
        pytest.skip("../shared/data/parquet-testing is missing")
    for path in paths:
        for field in pq.read_schema(path):
            if not pa.types.is_float16(field.type):
                assert_pairs_agree(path, field.name)
