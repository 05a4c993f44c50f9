"""DuckDB and the program make the same keys of the same CSV rows."""

import subprocess
from pathlib import Path

import pytest

from bloomline import Filter

ID = "f81d4fae-7dec-11d0-a765-00a0c91e6bf6"

# The program's options; DuckDB's column types and options; rows; and the same keys, spelled anew.
CASES = [
    ("--keys text", "VARCHAR", "", ["ash", "Zoë", "a key of more than twelve bytes"], None),
    ("--keys int", "HUGEINT", "", ["-1", "7", str(2**64 - 2)], ["-1", "007", str(2**64 - 2)]),
    ("--keys decimal", "DECIMAL(20,3)", "", ["1.5", "-0.07", "3"], ["1.50", "-7e-2", "3.0"]),
    ("--keys uuid", "UUID", "", [ID], [ID.upper()]),
    ("--keys uuid", "VARCHAR", "key_type: 'uuid'", [ID], [ID.upper()]),
    ("--keys hex", "VARCHAR", "key_type: 'hex'", ["00ff", "ABCD"], ["00FF", "abcd"]),
    ("--keys date", "DATE", "", ["1582-10-10", "1969-12-31", "9999-12-31"], None),
    ("--keys date", "TIMESTAMP", "", ["2024-02-29"], ["2024-02-29 00:00:00"]),
    ("--keys time", "TIMESTAMP_NS", "", ["2024-02-29 12:30:15.000000001"], None),
    ("--keys time", "TIMESTAMPTZ", "", ["2024-02-29 14:30:15+02"], ["2024-02-29T12:30:15Z"]),
    ("--keys time", "TIME", "", ["00:00:00", "12:30:15.25"], None),
    ("--keys text -i", "VARCHAR", "ignore_case: true", ["Straße", "Zoë"], ["STRASSE", "ZOË"]),
    ("--keys text --trim", "VARCHAR", "trim: true", [" ash", "elm"], ["ash ", "\u00a0elm"]),
    ("--keys text,text", "VARCHAR VARCHAR", "", ["ab,c", "a,bc", "ab,", ",c"], None),
    (
        "--keys int,text,date,hex -i --trim",
        "INT VARCHAR DATE VARCHAR",
        "ignore_case: true, trim: true, key_type: ['auto', 'auto', 'auto', 'hex']",
        ["1,Ann,2024-03-01,0f", "2,,2024-03-02,", ",Bob,,FF"],
        ["01, ANN ,2024-03-01,0F", "2,,2024-03-02,", ",bob,,ff"],
    ),
]


def program(*arguments):
    command = [Path(__file__).parents[2] / "build/bloomline", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.mark.parametrize(("flags", "types", "options", "rows", "respelled"), CASES)
def test_each_builds_the_others_filter_and_finds_its_keys(
    one, flags, types, options, rows, respelled
):
    names = [f"c{i}" for i in range(len(types.split()))]
    key = ",".join(names)
    columns = [word for name in names for word in ("--column", name)]
    schema = dict(zip(names, types.split(), strict=True))
    Path("keys.csv").write_text("\n".join([key, *rows, ""]))
    Path("queries.csv").write_text("\n".join([key, *(respelled or rows), ""]))
    table = f"read_csv(?, columns = {schema}, header = true, auto_detect = false)"

    program("build", "keys.csv", "-o", "theirs.bloom", "--fpr", "1e-6", *columns, *flags.split())
    build = f"SELECT bloomline_build_with({{fpr: 1e-6, {options}}}, {key}) FROM {table}"
    Path("ours.bloom").write_bytes(one(build, "keys.csv"))
    assert Filter.load("ours.bloom") == Filter.load("theirs.bloom")

    count = f"SELECT count_if(bloomline_contains('theirs.bloom', {key})) FROM {table}"
    assert one(count, "queries.csv") == len(rows)
    printed = program("query", "ours.bloom", "queries.csv", *columns)
    assert printed == Path("queries.csv").read_text()
