"""Joins a large Parquet table to a small one, after a filter has dropped the rows that can't match.

The filter never drops a row that matches, and the engine's join drops the few that it lets through
by chance, so the result is that of the plain join.
"""

import argparse
import glob
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import duckdb
import polars as pl

import bloomline


def scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def column(table: pl.LazyFrame, name: str) -> pl.Expr:
    """The column of exactly this name, which `pl.col` might read as a pattern."""
    return pl.nth(table.collect_schema().names().index(name))


def key_type(path: Path, key: str) -> pl.DataType:
    schema = scan(path).collect_schema()
    if key not in schema:
        raise ValueError(f"{path} has no column {key!r}; it has {schema.names()}")
    return schema[key]


def survivors(large: Path, small: Path, key: str) -> pl.DataFrame:
    """The rows of `large` whose key may be in `small`. The others only stream through memory."""
    large_type, small_type = key_type(large, key), key_type(small, key)
    # An engine may convert one side to the other's type, and so match keys that differ in value.
    if large_type != small_type and not (large_type.is_integer() and small_type.is_integer()):
        raise TypeError(
            f"column {key!r} is {large_type} in {large}, but {small_type} in {small}; "
            "give both one type"
        )
    left, right = scan(large), scan(small)
    keys = bloomline.Filter.from_keys(right.select(column(right, key)).collect().to_series())

    def may_match(batch: pl.Series) -> pl.Series:
        return pl.Series(keys.contains(batch, threads=1))  # Polars calls this on all its threads.

    test = column(left, key).map_batches(may_match, pl.Boolean, is_elementwise=True)
    return left.filter(test).collect(engine="streaming")


def join_in_duckdb(large: Path | pl.DataFrame, small: Path, key: str) -> pl.DataFrame:
    with duckdb.connect() as db:

        def read(table: Path | pl.DataFrame) -> duckdb.DuckDBPyRelation:
            if isinstance(table, Path):
                return db.read_parquet(glob.escape(str(table)), hive_partitioning=False)
            return db.from_arrow(table.to_arrow())

        read(large).create_view("large")
        read(small).create_view("small")
        name = '"' + key.replace('"', '""') + '"'
        result: pl.DataFrame = db.sql(f"SELECT * FROM large JOIN small USING ({name})").pl()
        return result


def join_in_polars(large: Path | pl.DataFrame, small: Path, key: str) -> pl.DataFrame:
    left = scan(large) if isinstance(large, Path) else large.lazy()
    right = scan(small)
    joined = left.join(right, left_on=column(left, key), right_on=column(right, key))
    return joined.collect(engine="streaming")


Join = Callable[[Path | pl.DataFrame, Path, str], pl.DataFrame]
ENGINES: dict[str, Join] = {"duckdb": join_in_duckdb, "polars": join_in_polars}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("large", type=Path, help="a Parquet file")
    parser.add_argument("small", type=Path, help="a Parquet file")
    parser.add_argument("--on", required=True, metavar="COLUMN", help="the key, in both files")
    parser.add_argument("--engine", choices=ENGINES, default="duckdb")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a Parquet file to write")
    args = parser.parse_args()
    try:
        left = survivors(args.large, args.small, args.on)
        result = ENGINES[args.engine](left, args.small, args.on)
        with tempfile.TemporaryDirectory(dir=args.output.parent) as scratch:
            result.write_parquet(draft := Path(scratch, "result"))
            os.replace(draft, args.output)  # A failure leaves an earlier result whole.
    except (OSError, TypeError, ValueError, duckdb.Error, pl.exceptions.PolarsError) as error:
        sys.exit(f"{parser.prog}: {error}")
    print(f"{left.height} rows passed the filter, and the join has {result.height}")


if __name__ == "__main__":
    main()
