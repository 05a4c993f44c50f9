"""A filter that the program built answers from Python for the same values, and the reverse."""

import csv
import hashlib
import json
import uuid
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import pytest

from bloomline import Filter, GrowingFilter, Set

ID = uuid.UUID(int=0xABCDEF << 70)
DIGEST = hashlib.sha1(b"a").digest()
RARE = 1e-9


class Case(NamedTuple):
    """Each row is the fields of a key and its value. The last row's key is left out."""

    flags: str
    options: dict
    rows: list


CASES = {
    "text": Case("", {}, [("Zoë", "Zoë"), (" a", " a"), ("a", "a")]),
    "ignore case": Case("-i", {"ignore_case": True}, [("Straße", "STRASSE"), (" x", " x")]),
    "trim": Case("--trim", {"trim": True}, [("\u00a0a ", "a\t"), ("A", "A")]),
    "int": Case("--keys int", {}, [("007", 7), ("-5", -5), (str(2**64 - 2), 2**64 - 2), ("8", 8)]),
    "decimal": Case(
        "--keys decimal",
        {},
        [("1.50", Decimal("1.5")), ("7.00", Decimal(7)), ("1.51", Decimal("1.51"))],
    ),
    "hex": Case(
        "--keys hex", {"key_type": "hex"}, [(DIGEST.hex().upper(), DIGEST), ("00" * 20, bytes(20))]
    ),
    "uuid": Case("--keys uuid", {}, [(str(ID).upper(), ID), ("0" * 32, uuid.UUID(int=0))]),
    "date": Case(
        "--keys date",
        {},
        [
            ("1969-12-31", date(1969, 12, 31)),
            ("9999-12-31", date.max),
            ("20240229", date(2024, 2, 29)),
            ("2024-03-01", date(2024, 3, 1)),
        ],
    ),
    "timestamp": Case(
        "--keys time",
        {},
        [
            ("2024-03-01T12:30:05.25", datetime(2024, 3, 1, 12, 30, 5, 250_000)),
            ("2024-03-02", datetime(2024, 3, 2)),
            ("2024-03-01 12:30", datetime(2024, 3, 1, 12, 30)),
        ],
    ),
    "timestamp with a zone": Case(
        "--keys time",
        {},
        [
            ("2024-03-01T01:00+02:00", datetime(2024, 2, 29, 23, tzinfo=UTC)),
            ("20240301T120000Z", datetime(2024, 3, 1, 7, tzinfo=timezone(timedelta(hours=-5)))),
            ("2024-03-01 13:00:00,5 UTC", datetime(2024, 3, 1, 13, 0, 0, 500_000, tzinfo=UTC)),
            ("2024-03-01 15:00:00 +0100", datetime(2024, 3, 1, 14, tzinfo=UTC)),
            ("2024-03-01t01:00z", datetime(2024, 3, 1, 1, tzinfo=UTC)),
        ],
    ),
    "time of day": Case(
        "--keys time", {}, [("12:30:00.5", time(12, 30, 0, 500_000)), ("12:30", time(12, 30))]
    ),
    "compound": Case(
        "--keys int,text,uuid,date -i --trim",
        {"ignore_case": True, "trim": True},
        [
            ("1", " Ann", str(ID), "2024-03-01", (1, "ANN", ID, date(2024, 3, 1))),
            ("2", "", "", "2024-03-01", (2, None, None, date(2024, 3, 1))),
            ("2", "ann", str(ID), "2024-03-01", (2, "ann", ID, date(2024, 3, 1))),
        ],
    ),
}


def write_table(name, rows):
    """Returns the arguments that read the rows' fields as keys."""
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(row[:-1] for row in rows)
    columns = [f"--column={place}" for place in range(1, len(rows[0]))]
    return [name, "--no-header", "--separator=,", *columns]


@pytest.mark.parametrize("kind", [Filter, GrowingFilter])
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_python_finds_the_keys_that_the_program_added(bloomline, case, kind):
    table = write_table("keys.csv", case.rows[:-1])
    growth = ["--grow"] if kind is GrowingFilter else []
    bloomline("build", *table, *case.flags.split(), *growth, "--fpr", RARE, "-o", "f")
    found = kind.load("f").contains([row[-1] for row in case.rows])
    assert found.tolist() == [True] * (len(case.rows) - 1) + [False]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_program_finds_the_keys_that_python_added(bloomline, case):
    values = [row[-1] for row in case.rows[:-1]]
    Filter.from_keys(values, fpr=RARE, **case.options).save("f")
    Set(values, **case.options).save("s")
    write_table("present.csv", case.rows[:-1])
    table = write_table("all.csv", case.rows)
    for command in [["query", "f"], ["query", "f", *case.flags.split()], ["match", "s"]]:
        assert bloomline(*command, *table) == Path("present.csv").read_bytes()


def test_a_filter_of_integers_and_floats_is_asked_for_both(bloomline):
    Filter.from_keys([2**60 + 1, 2.5], fpr=RARE).save("f")
    present = b"%d\n2.50\n" % (2**60 + 1)
    assert bloomline("query", "f", stdin=present + b"%d\n2\n" % 2**60) == present


def test_an_empty_part_of_a_json_key_is_not_a_null(bloomline, write):
    Filter.from_keys([("a", ""), ("b", None)], fpr=RARE).save("f")
    keys = [("a", ""), ("b", None), ("a", None), ("b", "")]
    records = [json.dumps({"x": x, "y": y}) for x, y in keys]
    printed = bloomline("query", "f", write("q.jsonl", records), "--column=x", "--column=y")
    assert printed.decode().splitlines() == records[:2]


@pytest.mark.parametrize("command", ["query", "add"])
def test_durations_are_refused(bloomline, command):
    Filter.from_keys([timedelta(hours=1)]).save("f")
    assert "durations" in bloomline.fails(command, "f", stdin=b"01:00:00\n")


def test_a_growing_filter_keeps_its_limit(bloomline, write):
    GrowingFilter(max_bytes=1 << 16).save("f")
    before = Path("f").read_bytes()
    assert "--grow" in bloomline.fails("add", "f", write("keys", range(200_000)))
    assert Path("f").read_bytes() == before


def test_info_verifies_and_describes_a_saved_set(bloomline, write):
    Set([("a", 1), ("b", 2)], ignore_case=True).save("s")
    facts = json.loads(bloomline("info", "s", "--json"))
    assert (facts["content"], facts["keys"], facts["ignore_case"]) == ("set", 2, True)
    assert facts["key_type"].startswith("2 columns")
    damaged = Path("s").read_bytes()[:-1] + b"\xff"
    assert bloomline.fails("info", write("damaged", damaged))
    assert "set" in bloomline.fails("add", "s")
