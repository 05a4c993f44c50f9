import runpy
import subprocess
import sys
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import bloomline

FOLDER = Path(__file__).resolve().parents[2] / "examples" / "join"
JOINS = runpy.run_path(str(FOLDER / "joins.py"))
BIG = 2**60  # Floats cannot tell its neighbours apart.


def in_pandas(left, on, keys, anti):
    left, keys = (table.to_pandas(use_pyarrow_extension_array=True) for table in (left, keys))
    return JOINS["join_pandas"](left, on, keys, anti)


def in_a_scan(left, on, keys, anti):
    return JOINS["join_scan"](left.lazy(), on, keys, anti).collect(engine="streaming")


@pytest.fixture(params=[in_pandas, JOINS["join_polars"], in_a_scan])
def matching_rows(request):
    """The numbers of the semi join's rows. The anti join must have all the others."""

    def join(left, keys):
        table = pl.DataFrame(left).with_row_index("row")
        semi, anti = (
            request.param(table, list(left), pl.DataFrame(keys), anti)["row"].to_list()
            for anti in (False, True)
        )
        assert anti == sorted(set(range(len(table))) - set(semi))
        return semi

    return join


@pytest.mark.parametrize(
    ("left", "keys", "rows"),
    [
        ([BIG + 1, None, BIG + 2, BIG + 1], [BIG + 1, None, BIG + 1], [0, 3]),
        ([-1, 2, 2**40], pl.Series([-1, 3], dtype=pl.Int8), [0]),
        (["007", "7", "", "é", "É", None], ["007", "", "é", None], [0, 2, 3]),
        ([datetime(2000, 1, 1), datetime(2000, 1, 1, 1)], [date(2000, 1, 1)], [0]),
        ([1, 2], pl.Series([], dtype=pl.Int64), []),
        (pl.Series([], dtype=pl.Int64), [1, 2], []),
    ],
    ids=["large ids", "widths", "text", "dates", "no keys", "no rows"],
)
def test_a_row_matches_by_the_value_of_its_key(matching_rows, left, keys, rows):
    assert matching_rows({"key": left}, {"other": keys}) == rows


def test_a_key_with_a_missing_part_matches_nothing(matching_rows):
    columns = {"a": [1, 1, None], "b": ["x", None, None]}
    assert matching_rows(columns, columns) == [0]


def test_nan_is_missing_in_pandas():
    table = pd.DataFrame({"key": [1.5, np.nan]})
    assert JOINS["join_pandas"](table, ["key"], table, anti=True).index.tolist() == [1]


@pytest.mark.parametrize("name", ["user id", "^.*$", "*"])
def test_the_name_of_the_key_is_literal(matching_rows, name):
    assert matching_rows({name: [1, 2, 3]}, {"key": [2, 3, 4]}) == [1, 2]


def test_keys_that_could_silently_miss_are_refused(matching_rows):
    with pytest.raises(bloomline.KeyKindError):
        matching_rows({"key": ["1"]}, {"key": [1]})


def test_the_joins_agree_with_the_engines_on_tpch():
    command = [sys.executable, FOLDER / "compare.py", "--scale", "0.01"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "| Customers with no order | 1,500 | 15,000 |" in done.stdout
