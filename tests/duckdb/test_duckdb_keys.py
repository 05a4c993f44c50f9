"""A key in DuckDB is the key that Python makes of the same value."""

import hashlib
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from bloomline import Filter

ID = uuid.UUID("f81d4fae-7dec-11d0-a765-00a0c91e6bf6")
MOMENT = datetime(2024, 2, 29, 12, 30, 15)

# For each type: values as SQL reads them from text, and the same values for Python.
TYPES = {
    "BOOLEAN": (["true", "false"], [1, 0]),
    **{
        name: ([str(limits.min), "1", str(limits.max)], [limits.min, 1, limits.max])
        for size, signed in enumerate(["TINYINT", "SMALLINT", "INTEGER", "BIGINT"])
        for name, limits in [
            (signed, np.iinfo(f"i{2**size}")),
            (f"U{signed}", np.iinfo(f"u{2**size}")),
        ]
    },
    "HUGEINT": (["-5", str(2**64 - 1), str(-(2**127))], [-5, 2**64 - 1, Decimal(-(2**127))]),
    "UHUGEINT": (["5", str(2**128 - 1)], [5, Decimal(2**128 - 1)]),
    "FLOAT": (["1.5", "-0.0", "nan"], [1.5, 0.0, float("nan")]),
    "DOUBLE": (["0.1", "3", "inf"], [0.1, 3.0, float("inf")]),
    **{
        f"DECIMAL({width}, 2)": (["-1.5", "0.07", "3"], [Decimal("-1.500"), Decimal("0.07"), 3])
        for width in (4, 9, 18, 38)
    },
    "VARCHAR": (["", "Zoë", "twelve bytes", "thirteen byte"], None),
    "BLOB": (["", r"\xFF\x00", "a" * 40], [b"", b"\xff\x00", b"a" * 40]),
    "ENUM('ash', 'elm', 'Zoë')": (["Zoë", "ash"], None),
    "UUID": ([str(ID), str(uuid.UUID(int=1))], [ID, uuid.UUID(int=1)]),
    "DATE": (["1969-12-31", "9999-12-31"], [date(1969, 12, 31), datetime(9999, 12, 31)]),
    "TIMESTAMP_S": ([str(MOMENT)], [MOMENT]),
    "TIMESTAMP_MS": ([f"{MOMENT}.25"], [MOMENT.replace(microsecond=250_000)]),
    "TIMESTAMP": ([f"{MOMENT}.000001"], [MOMENT.replace(microsecond=1)]),
    "TIMESTAMP_NS": ([f"{MOMENT}.000000001"], [np.datetime64(MOMENT, "ns") + 1]),
    "TIMESTAMPTZ": (["2024-02-29 14:30:15+02"], [MOMENT.replace(tzinfo=UTC)]),
    "TIME": (["00:00:00", "12:30:15.000001"], [time(), time(12, 30, 15, 1)]),
    "TIME_NS": (["12:30:15.000001"], [time(12, 30, 15, 1)]),
    "INTERVAL": (
        ["1 day 2 seconds", "-36 hours", "999999 days"],
        [timedelta(1, 2), timedelta(hours=-36), timedelta(999_999)],
    ),
}


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("repeats", [1, 700])
def test_each_type_gives_pythons_bytes_and_answers(db, one, name, repeats):
    texts, values = TYPES[name]
    db.execute(
        f"CREATE TABLE t AS SELECT unnest(?::VARCHAR[])::{name} AS key", [[*texts, None] * repeats]
    )
    expected = Filter.from_keys([*(values or texts), None] * repeats)
    built = one("SELECT bloomline_build(key) FROM t")
    assert Filter.from_bytes(built) == expected
    assert Filter.from_bytes(built).key_kind == expected.key_kind

    answers = db.execute("SELECT bloomline_contains(?, key) FROM t", [expected.to_bytes()])
    assert answers.fetchall() == ([(True,)] * len(texts) + [(False,)]) * repeats


@pytest.mark.parametrize(
    "columns",
    [
        "i",
        "i / 8",
        "i::VARCHAR",
        "unhex(md5(i::VARCHAR))",
        "(i * 0.01)::DECIMAL(12, 2)",
        "DATE '2000-01-01' + i::INT",
        "to_seconds(i)",
        "NULL::INT",
        "i % 7, nullif(i % 3, 0)::VARCHAR",
        "i, NULL::DATE",
        "i, -i, i::VARCHAR, i / 2, i % 2 = 0, to_days(i::INT), i * 0.5, to_timestamp(i)",
    ],
)
def test_a_build_is_the_file_that_from_keys_makes_of_the_arrow_table(db, one, columns):
    db.execute("CREATE TABLE t AS SELECT CASE WHEN range % 5 > 0 THEN range END i FROM range(5000)")
    table = pa.table(db.sql(f"SELECT {columns} FROM t"))
    assert one(f"SELECT bloomline_build({columns}) FROM t") == Filter.from_keys(table).to_bytes()


def test_a_timestamp_with_a_zone_in_nanoseconds_is_its_instant(db, one):
    if not one("SELECT count(*) FROM duckdb_types() WHERE type_name = 'timestamptz_ns'"):
        pytest.skip("this DuckDB has no TIMESTAMPTZ_NS")
    built = one("SELECT bloomline_build(TIMESTAMPTZ_NS '2024-02-29 14:30:15+02')")
    assert Filter.from_bytes(built) == Filter.from_keys([MOMENT.replace(tzinfo=UTC)])


@pytest.mark.parametrize("label_count", [300, 70_000])
def test_a_large_enum_is_its_labels(db, one, label_count):
    db.execute(f"CREATE TYPE label AS ENUM (SELECT 'n' || range FROM range({label_count}))")
    labels = [None, *(f"n{label_count - i}" for i in range(1, 290))] * 9
    built = one("SELECT bloomline_build(key::label) FROM unnest(?) t(key)", labels)
    assert built == Filter.from_keys(pa.array(labels)).to_bytes()


@pytest.mark.parametrize("label", ["a\0b", "\0", "a'\0", "a\0"])
@pytest.mark.parametrize("label_count", [3, 3000])
def test_an_enum_label_with_a_zero_byte_is_refused_until_it_is_cast(
    db, one, refused, label, label_count
):
    labels = [*(f"it's {i}" for i in range(1, label_count)), label]
    keys = labels[:1] * 5000 + [label]  # Earlier chunks have only a sound label.
    db.register("labels", pa.table({"label": labels}))
    db.execute("CREATE TYPE label AS ENUM (FROM labels)")
    db.execute("CREATE TABLE t AS SELECT unnest(?::VARCHAR[])::label AS key", [keys])
    expected = Filter.from_keys(pa.array(keys)).to_bytes()
    build, probe = "SELECT bloomline_build({}) FROM t", "FROM t WHERE NOT bloomline_contains(?, {})"
    refused(build.format("key"), match="zero byte.*key::VARCHAR")
    refused(probe.format("key"), expected, match="zero byte.*key::VARCHAR")
    assert one(build.format("key::VARCHAR")) == expected
    assert one(f"SELECT count(*) {probe.format('key::VARCHAR')}", expected) == 0


def test_structs_and_arguments_are_one_compound_key(db, one):
    rows = [(1, "ab", "c"), (2, None, "d"), (None, None, None)]
    db.execute("CREATE TABLE t (a INT, b TEXT, c TEXT)")
    db.executemany("INSERT INTO t VALUES (?, ?, ?)", rows)
    for key in "a, b, c", "(a, b, c)", "{x: a, y: {p: b, q: c}}", "a, (b, c)", "t":
        built = one(f"SELECT bloomline_build({key}) FROM t")
        assert Filter.from_bytes(built) == Filter.from_keys(rows)

    Filter.from_keys(rows, fpr=1e-9).save("f.bloom")
    for key, is_present in {
        "1, 'ab', 'c'": True,
        "1, 'a', 'bc'": False,
        "2, NULL, 'd'": True,
        "2, 'd', NULL": False,
        "NULL, NULL, NULL": False,
        "NULL": False,
    }.items():
        assert one(f"SELECT bloomline_contains('f.bloom', {key})") is is_present


def test_a_null_struct_is_a_null_key_whatever_its_fields_hold(db, one):
    fields = [pa.array([1, 2]), pa.array(["a", "b"])]
    keys = pa.StructArray.from_arrays(fields, ["n", "s"], mask=pa.array([False, True]))
    db.register("t", pa.table({"key": keys}))
    assert one("SELECT bloomline_build(key) FROM t") == Filter.from_keys(keys).to_bytes()
    Filter.from_keys([(1, "a"), (2, "b")]).save("f.bloom")
    assert one("SELECT list(bloomline_contains('f.bloom', key)) FROM t") == [True, False]


def test_a_filters_options_apply_to_the_query(one):
    digest = hashlib.sha1(b"a").hexdigest()
    for keys, options, queries in [
        (["Straße"], {"ignore_case": True, "trim": True}, ["' STRASSE '"]),
        ([ID], {}, [f"'{ID}'::UUID", f"upper('{ID}')", f"unhex('{ID.hex}')"]),
        ([str(ID)], {"key_type": "uuid"}, [f"'{ID}'::UUID", f"'{ID}'"]),
        ([digest], {"key_type": "hex"}, ["sha1('a')", "upper(sha1('a'))", "unhex(sha1('a'))"]),
    ]:
        Filter.from_keys(keys, fpr=1e-9, **options).save("f.bloom")
        for query in queries:
            assert one(f"SELECT bloomline_contains('f.bloom', {query})")


@pytest.mark.parametrize(
    ("held", "given", "message", "remedy"),
    [
        ("1", "'1'", "convert one to the other", "'1'::INT"),
        ("'a'", "1, 2", "same columns", "'a'"),
        ("2 ** 60", "1::BIGINT << 60", "make both sides floats", "(1::BIGINT << 60)::DOUBLE"),
        ("0.35", "0.35::DOUBLE", "same scale", "0.35::DOUBLE::DECIMAL(18, 2)"),
        (
            "TIMESTAMPTZ '2024-01-01 00:00:00+00'",
            "TIMESTAMP '2024-01-01'",
            "AT TIME ZONE",
            "TIMESTAMP '2024-01-01' AT TIME ZONE 'UTC'",
        ),
        (f"'{ID}'::UUID", "'oak'", "oak.* is not a UUID", f"'{ID}'"),
        ("'[1]'", "[1]", "argument 2.*key::VARCHAR", "[1]::VARCHAR"),
        ("TIME '12:00'", "TIMETZ '12:00:00+01'", "key::TIME", "TIMETZ '12:00:00+01'::TIME"),
        ("INTERVAL 30 DAYS", "INTERVAL 1 MONTH", "in days", "INTERVAL 30 DAYS"),
    ],
)
def test_keys_that_could_miss_are_refused_with_a_remedy(one, refused, held, given, message, remedy):
    built = one(f"SELECT bloomline_build({held})")
    refused(f"SELECT bloomline_contains(?, {given})", built, match=message)
    assert one(f"SELECT bloomline_contains(?, {remedy})", built)


@pytest.mark.parametrize(
    "key", ["[1]", "[1]::INT[1]", "MAP {1: 2}", "union_value(a := 1)", "'1'::BIT", "1::BIGNUM"]
)
def test_other_types_are_refused_until_they_are_cast(one, refused, key):
    refused(f"SELECT bloomline_build(0, {key})", match="argument 2.*not keys.*key::VARCHAR")
    assert one(f"SELECT bloomline_build(0, ({key})::VARCHAR)")


@pytest.mark.parametrize("key", ["'infinity'::DATE", "'-infinity'::TIMESTAMP"])
def test_infinity_is_refused_until_it_is_a_null(one, refused, key):
    refused(f"SELECT bloomline_build({key})", match="infinite.*isfinite")
    built = one(
        f"SELECT bloomline_build(CASE WHEN isfinite(key) THEN key END) FROM (SELECT {key} AS key)"
    )
    assert built == Filter.from_keys([]).to_bytes()
