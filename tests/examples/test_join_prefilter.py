import runpy
import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal

PROGRAM = Path(__file__).resolve().parents[2] / "examples" / "join_prefilter" / "prefilter.py"
EXAMPLE = runpy.run_path(str(PROGRAM))
survivors, ENGINES = EXAMPLE["survivors"], EXAMPLE["ENGINES"]
BIG = 2**60  # Floats cannot tell its neighbours apart.


@pytest.fixture
def write(tmp_path):
    def write_tables(large_keys, small_keys, key="key"):
        paths = tmp_path / "large [1]*.parquet", tmp_path / "it's small.parquet"
        for path, keys, other in zip(paths, (large_keys, small_keys), "ab", strict=True):
            table = pa.table({other: np.arange(len(keys)), key: keys})
            pq.write_table(table, path, row_group_size=10_000)
        return paths

    return write_tables


def check(join, large, small, key, rows):
    result = join(survivors(large, small, key), small, key)
    assert result.height == rows
    assert_frame_equal(result, join(large, small, key), check_row_order=False)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("large_keys", "small_keys", "rows"),
    [
        ([BIG + 1, None, BIG + 2, BIG + 1], [BIG + 1, None, BIG + 1], 4),
        ([-1, 2, 2**40], pa.array([-1, 3], pa.int8()), 1),
        ([-0.0, float("nan"), 1.5, None], [0.0, -float("nan"), None], 2),
        (["007", "7", "", "é", "É", None], ["007", "", "é", None], 3),
        ([b"\xff", b"\xfe"], [b"\xff"], 1),
        ([1, 2], pa.array([], pa.int64()), 0),
        (pa.array([], pa.int64()), [1, 2], 0),
    ],
    ids=["large ids", "widths", "floats", "text", "bytes", "no small rows", "no large rows"],
)
def test_the_result_is_that_of_the_plain_join(write, engine, large_keys, small_keys, rows):
    check(ENGINES[engine], *write(large_keys, small_keys), "key", rows)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("key", ["user id", 'a"; --', "a.b", "^.*$", "*"])
def test_the_name_of_the_key_is_literal(write, engine, key):
    check(ENGINES[engine], *write([1, 2, 3], [2, 3, 4], key), key, 2)


@pytest.mark.parametrize(
    ("large_keys", "small_keys", "message"),
    [
        (["1"], [1], "give both one type"),
        ([2**24 + 1], pa.array([2**24], pa.float32()), "give both one type"),
        ([date(2000, 1, 1)], [date(2000, 1, 1)], "date"),
    ],
)
def test_keys_that_could_silently_miss_are_refused(write, large_keys, small_keys, message):
    with pytest.raises(TypeError, match=message):
        survivors(*write(large_keys, small_keys), "key")


def run(*arguments):
    return subprocess.run([sys.executable, PROGRAM, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_filter_drops_most_rows_and_the_join_the_rest(write, tmp_path, engine):
    tables = write(np.arange(200_000), np.arange(0, 200_000, 100))
    done = run(*tables, "--on", "key", "--engine", engine, "-o", tmp_path / "out")
    assert (done.returncode, done.stderr) == (0, "")
    assert 2000 < int(done.stdout.split()[0]) < 6000
    expected = [(i, i, i // 100) for i in range(0, 200_000, 100)]
    assert sorted(pl.read_parquet(tmp_path / "out").rows()) == expected


def test_an_error_names_its_cause_and_keeps_the_old_result(write, tmp_path):
    output = tmp_path / "out"
    output.write_text("old")
    done = run(*write([1], [1]), "--on", "Key", "-o", output)
    assert done.returncode == 1
    assert "has no column 'Key'; it has ['a', 'key']" in done.stderr
    assert "Traceback" not in done.stderr
    assert output.read_text() == "old"
