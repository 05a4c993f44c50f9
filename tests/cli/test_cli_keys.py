"""Compound and typed keys, --ignore-case and --trim."""

import hashlib
import uuid

import pytest

ID = uuid.UUID(int=0xABCDEF << 70)
DIGEST = hashlib.sha1(b"a").hexdigest()


def test_several_columns_are_one_key(bloomline):
    distinct = b"a,b\nab,c\na,bc\nc,ab\nx,\n,x\n"
    table, by = distinct + b'"ab",c\nx,\n', ["--column", "a", "--column", "b"]
    assert bloomline("dedupe", *by, stdin=table) == distinct
    assert bloomline("duplicates", *by, stdin=table) == b"ab\tc\nx\t\n"
    bloomline("build", *by, "-o", "f", "--fpr", "1e-9", stdin=table)
    present, absent = b'{"b": "c", "a": "ab"}\n{"a": "x"}\n', b'{"a": "c", "b": "a"}\n{}\n'
    assert bloomline("query", "f", *by, stdin=present + absent) == present
    assert "column" in bloomline.fails("query", "f", "--column", "a", stdin=table)


def test_a_compound_key_is_null_only_if_all_its_parts_are(bloomline):
    table = b"a,b,n\n,,1\n,,2\n7,,3\n"
    command = ["dedupe", "--column", "a", "--column", "b", "--keys", "int,text"]
    result = bloomline.run(*command, stdin=table + b"07,,4\n")
    assert result.stdout == table
    assert b"kept 2 records" in result.stderr


def test_compound_keys_stay_exact_when_they_spill(bloomline, write):
    rows = [f"{n % 1000},user {n // 1000}" for n in range(300_000)]
    by = ["--column", "a", "--column", "b", "--keys", "int,text", "-i", "--memory", "16M"]
    printed = bloomline("dedupe", write("t", ["a,b", *rows, *map(str.upper, rows)]), *by)
    assert printed.decode().splitlines() == ["a,b", *rows]


@pytest.mark.parametrize(
    ("options", "first", "same", "other"),
    [
        (["-i"], "Straße", "STRASSE", " strasse"),
        (["--trim"], " a\t", "a\u00a0", "A"),
        (["-i", "--trim"], "Ann@x ", " ann@X", "ann @x"),
        (["--keys", "hex"], DIGEST.upper(), DIGEST, DIGEST[::-1]),
        (["--keys", "uuid"], str(ID), str(ID).upper(), str(uuid.UUID(int=1))),
        (["--keys", "date"], "9999-12-31", "9999-12-31 00:00:00.000", "9999-12-31T00:00:01"),
        (
            ["--keys", "time"],
            "2024-03-01T00:30Z",
            "2024-02-29 23:00:00-01:30",
            "2024-03-01T00:30+01",
        ),
        (["--keys", "time"], "12:30:00.5", "12:30:00.500000000", "12:30:00.05"),
    ],
)
def test_equal_values_are_one_key_and_a_filter_remembers_why(
    bloomline, write, options, first, same, other
):
    lines = write("lines", [first, same, "", other, ""])
    assert bloomline("dedupe", lines, *options).decode() == f"{first}\n\n{other}\n"
    bloomline("build", write("keys", [first]), *options, "-o", "f", "--fpr", "1e-9")
    bloomline("build", "keys", *options, "-o", "sized", "--capacity", 9, "--fpr", "1e-9")
    for query in [["f"], ["sized"], ["f", "--exact", "keys"]]:
        assert bloomline("query", *query, lines).decode() == f"{first}\n{same}\n"


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("hex", "00ff", "00fg"),
        ("hex", "00ff", "00"),
        ("uuid", ID, "sixteen letters!"),
        ("date", "2024-02-29", "2023-02-29"),
        ("date", "2024-02-01", "01/02/2024"),
        ("time", "2024-02-01T10:00", "2024-02-01T10:00Z"),
        ("time", "10:00", "10:00:00.0000000001"),
    ],
)
def test_a_value_of_another_type_is_refused_with_its_line(bloomline, write, kind, good, bad):
    assert "keys, line 2: " in bloomline.fails("dedupe", write("keys", [good, bad]), "--keys", kind)


def test_times_with_a_zone_do_not_meet_those_without_from_another_file(bloomline, write):
    files = [write("local", ["2024-02-01T10:00"]), write("zoned", ["2024-02-01T10:00Z"])]
    assert "zone" in bloomline.fails("dedupe", *files, "--keys", "time")


@pytest.mark.parametrize("option", ["-i", "--trim", "--keys=hex", "--keys=date", "--keys=int,int"])
def test_a_filter_refuses_keys_that_it_was_not_built_for(bloomline, option):
    bloomline("build", "-o", "f", stdin=b"2024-02-01\n")
    assert bloomline.fails("query", "f", option, stdin=b"2024-02-01\n")
