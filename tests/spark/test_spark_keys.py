"""Every type of key gives the bytes and the answers that Python gives."""

import datetime as dt
import hashlib
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from pyspark.sql import functions as F

import bloomline
from bloomline import Filter
from bloomline.spark import build, where_present

FPR = 1e-9
MOST_MICROSECONDS = 2**63 - 1
UUIDS = [uuid.UUID(int=number * 0xABCDEF0123456789ABCDEF) for number in (1, 2, 3)]


def cases(arrow_type, sql_type, values, literal=lambda value: f"'{value}'"):
    """The same values for Python and in SQL. The last of them will be absent."""
    return pa.array(values, arrow_type), [f"CAST({literal(v)} AS {sql_type})" for v in values]


CASES = {
    "boolean": cases(pa.bool_(), "boolean", [True, False]),
    "byte": cases(pa.int8(), "byte", [-128, 127, 1]),
    "short": cases(pa.int16(), "short", [-32768, 32767, 1]),
    "int": cases(pa.int32(), "int", [-(2**31), 2**31 - 1, 1]),
    "long": cases(pa.int64(), "long", [-(2**63), 2**63 - 1, 0, 2**63 - 2]),
    "float": cases(pa.float32(), "float", [-0.0, 0.1, np.nan, -np.inf, 2.0**30, 0.2]),
    "double": cases(pa.float64(), "double", [-0.0, 0.1, np.nan, np.inf, 2.0**30, 0.2]),
    "string": cases(pa.string(), "string", ["", "é", "日本", "😀" * 99, "007", "7"]),
    "binary": cases(
        pa.binary(), "binary", [b"", b"\xff\0", b"a", b"\xff"], lambda value: f"X'{value.hex()}'"
    ),
    "decimal": cases(
        pa.decimal128(9, 2),
        "decimal(9, 2)",
        list(map(Decimal, ["0", "-1.28", "1.28", "7", "1.29"])),
    ),
    "wide decimal": cases(
        pa.decimal128(38, 3),
        "decimal(38, 3)",
        list(map(Decimal, ["9" * 35 + ".999", "-" + "9" * 35, "18446744073709551615", "0.001"])),
    ),
    # Java's old calendar has no 10 October 1582.
    "date": cases(
        pa.date32(),
        "date",
        [dt.date(1582, 10, 10), dt.date.min, dt.date.max, dt.date(1582, 10, 15)],
    ),
    # The clocks of the session's zone skip the first of these.
    "timestamp_ntz": cases(
        pa.timestamp("us"),
        "timestamp_ntz",
        [
            dt.datetime(2024, 3, 10, 2, 30),
            dt.datetime(1969, 12, 31, 23, 59, 59, 1),
            dt.datetime.max,
            dt.datetime(2024, 3, 10, 3, 30),
        ],
    ),
    "timestamp": cases(
        pa.timestamp("us", "Asia/Tokyo"),
        "timestamp",
        [-1, -12219724800000001, MOST_MICROSECONDS, 0],
        lambda value: f"timestamp_micros({value})",
    ),
    "interval": cases(
        pa.duration("us"),
        "interval day to second",
        [-1, 86_400_000_001, MOST_MICROSECONDS, 1],
        lambda value: f"{Decimal(value).scaleb(-6):f}BD",
    ),
}


def table_of(spark, rows):
    """A table of SQL expressions, which unlike one of VALUES is read on the executors."""
    structs = ", ".join(f"struct({number}, {row})" for number, row in enumerate(rows))
    return spark.sql(f"SELECT inline(array({structs})) FROM range(0, 1, 1, 1)")


def check_against_python(spark, keys, rows, **options):
    """Builds from all rows but the last, and asks for them all."""
    df = table_of(spark, rows)
    number, *columns = df.columns
    alone = Filter.from_keys(keys[:-1], FPR, **options)
    built = build(df.where(df[number] < len(rows) - 1), columns, FPR, **options)
    assert built.to_bytes() == alone.to_bytes()
    # A checkpoint is a scan, so most types are then probed in batches.
    for source in df, df.localCheckpoint(eager=False):
        kept = [row[0] for row in where_present(source, columns, alone).select(number).collect()]
        assert kept == alone.indices(keys).tolist()
        assert kept and len(rows) - 1 not in kept


@pytest.mark.parametrize("name", CASES)
def test_a_column_of_each_type(spark, name):
    keys, rows = CASES[name]
    check_against_python(spark, pa.concat_arrays([pa.nulls(1, keys.type), keys]), ["NULL", *rows])


def test_times_of_day(spark, needs_spark):
    needs_spark((4, 1))
    spark.conf.set("spark.sql.timeType.enabled", True)
    times = [dt.time.min, dt.time.max, dt.time(0, 0, 0, 1)]
    check_against_python(spark, *cases(pa.time64("us"), "time", times))


def test_a_compound_key_of_every_type_with_null_parts(spark):
    # For each row and column, which of the column's cases it has. Row 0 is a null key.
    columns = range(len(CASES))
    picks = [[None for _ in columns], [0 for _ in columns]]
    picks += [[None if column == hole else 0 for column in columns] for hole in (0, 7, 9)]
    picks += [[1 if column == only else None for column in columns] for only in (4, 7, 8)]
    keys = pa.table(
        {
            name: values.take(pa.array([row[column] for row in picks], pa.int8()))
            for column, (name, (values, _)) in enumerate(CASES.items())
        }
    )
    literals = [sql for _, sql in CASES.values()]
    rows = [
        ", ".join("NULL" if pick is None else literals[i][pick] for i, pick in enumerate(row))
        for row in picks
    ]
    check_against_python(spark, keys, rows)


def test_the_parts_of_a_compound_key_do_not_run_together(spark):
    keys = pa.table({"a": ["ab", "", "a"], "b": ["c", "abc", "bc"], "c": pa.nulls(3)})
    check_against_python(spark, keys, ["'ab', 'c', NULL", "'', 'abc', NULL", "'a', 'bc', NULL"])


def test_text_options_are_kept_by_the_filter_and_applied_on_the_executors(spark):
    df = table_of(spark, ["' Straße'", "'STRASSE '", "'strasse'", "'strase'"])
    built = build(df.where("col1 = 0"), "col2", FPR, ignore_case=True, trim=True)
    alone = Filter.from_keys(pa.array(["strasse"]), FPR, ignore_case=True, trim=True)
    assert built.to_bytes() == alone.to_bytes()
    assert where_present(df, "col2", built).count() == 3


def test_uuids_and_hex_match_as_text_and_as_binary(spark):
    digests = [hashlib.sha1(value.bytes).digest() for value in UUIDS]
    texts = [(str(u).upper(), digest.hex()) for u, digest in zip(UUIDS, digests, strict=True)]
    df = table_of(spark, [f"'{one}', '{other}'" for one, other in texts])
    built = build(df.where("col1 < 2"), ["col2", "col3"], FPR, key_type=["uuid", "hex"])
    alone = Filter.from_keys(
        list(zip(UUIDS, digests, strict=True))[:2], FPR, key_type=("uuid", "hex")
    )
    assert built.to_bytes() == alone.to_bytes()
    binary = [F.unhex(F.translate("col2", "-", "")), F.unhex("col3")]
    assert where_present(df, binary, built).count() == 2
    assert where_present(df, "col2", Filter.from_keys(UUIDS[:2], FPR)).count() == 2


def test_a_malformed_key_fails_the_job_with_its_text(spark):
    df = table_of(spark, ["'😀 no UUID'"])
    with pytest.raises(ValueError, match=r"no UUID.* is not a UUID"):
        build(df, "col2", capacity=1, key_type="uuid")
    with pytest.raises(Exception, match=r"no UUID.* is not a UUID"):
        where_present(df, "col2", Filter.from_keys(UUIDS)).count()


def test_tasks_whose_keys_cannot_meet_are_an_error(spark):
    df = spark.range(0, 2, numPartitions=2).selectExpr("repeat('ab', int(id) + 1) AS key")
    with pytest.raises(bloomline.KeyKindError, match="one length"):
        build(df, "key", capacity=2, key_type="hex")


def test_a_string_that_is_not_utf8_keeps_its_bytes(spark):
    df = table_of(spark, ["string(X'ff')", "string(X'fe')"])
    assert where_present(df, "col2", build(df.where("col1 = 0"), "col2", FPR)).count() == 1
