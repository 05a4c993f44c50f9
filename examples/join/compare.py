"""Times semi and anti joins on TPC-H: each engine's own, and those of joins.py."""

import argparse
import dataclasses
import datetime
import functools
import importlib.metadata
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import polars as pl
from joins import join_pandas, join_polars, join_scan

TURNS = 5
ENGINES: list[Literal["in-memory", "streaming"]] = ["in-memory", "streaming"]
# The columns that a join returns beside its key. The sum of the first checks its rows.
PAYLOADS = {
    "customer": ["c_nationkey", "c_phone"],
    "lineitem": ["l_linenumber", "l_shipdate"],
    "orders": ["o_custkey", "o_orderpriority"],
    "partsupp": ["ps_availqty"],
}

Way = Callable[[], Any]


@dataclasses.dataclass
class Case:
    """The rows of table `left` that have a match among the rows of `right` that pass `where`."""

    name: str
    left: str
    on: list[str]
    right: str
    keys: list[str]
    where: pl.Expr | bool = True
    anti: bool = False


CASES = [
    Case(
        "Orders with a late item",
        *("orders", ["o_orderkey"], "lineitem", ["l_orderkey"]),
        pl.col("l_commitdate") < pl.col("l_receiptdate"),
    ),
    Case("Customers with no order", "customer", ["c_custkey"], "orders", ["o_custkey"], anti=True),
    Case(
        "Items of early orders",
        *("lineitem", ["l_orderkey"], "orders", ["o_orderkey"]),
        pl.col("o_orderdate") < datetime.date(1995, 3, 15),
    ),
    Case(
        "Items of green parts",
        *("lineitem", ["l_partkey"], "part", ["p_partkey"]),
        pl.col("p_name").str.contains("green"),
    ),
    Case(
        "Items of the first 1,000 orders",
        *("lineitem", ["l_orderkey"], "orders", ["o_orderkey"]),
        pl.col("o_orderkey") <= 4000,
    ),
    Case(
        "Stock shipped in 1994 (two columns)",
        *("partsupp", ["ps_partkey", "ps_suppkey"], "lineitem", ["l_partkey", "l_suppkey"]),
        pl.col("l_shipdate").dt.year() == 1994,
    ),
    Case(
        "Items not low in stock (two columns)",
        *("lineitem", ["l_partkey", "l_suppkey"], "partsupp", ["ps_partkey", "ps_suppkey"]),
        pl.col("ps_availqty") < 5000,
        anti=True,
    ),
    Case(
        "Items with an order's comment (text)",
        *("lineitem", ["l_comment"], "orders", ["o_comment"]),
    ),
]


# Each setting returns Bloomline's way to do a join, and then the engine's own ways.


def in_pandas(case: Case, scan: pl.LazyFrame, key_scan: pl.LazyFrame) -> list[Way]:
    left, keys = scan.collect().to_pandas(), key_scan.collect().to_pandas()
    column, *others = case.on

    def isin() -> Any:
        mask = left[column].isin(keys[column])
        return left[~mask if case.anti else mask]

    def merge() -> Any:
        return left.merge(keys.drop_duplicates(), "left_anti" if case.anti else "inner", case.on)

    # For text, `isin` makes a Python object of each key, and takes twice as long as `merge`.
    own = merge if others or left[column].dtype == "str" else isin
    return [lambda: join_pandas(left, case.on, keys, case.anti), own]


def polars_joins(case: Case, left: pl.LazyFrame, keys: pl.LazyFrame) -> list[Way]:
    plan = left.join(keys, on=case.on, how="anti" if case.anti else "semi")
    return [functools.partial(plan.collect, engine=engine) for engine in ENGINES]


def in_polars(case: Case, scan: pl.LazyFrame, key_scan: pl.LazyFrame) -> list[Way]:
    left, keys = scan.collect(), key_scan.collect()
    ways = polars_joins(case, left.lazy(), keys.lazy())
    if len(case.on) == 1:
        mask = pl.col(case.on[0]).is_in(keys.to_series().implode())
        ways.append(lambda: left.filter(~mask if case.anti else mask))
    return [lambda: join_polars(left, case.on, keys, case.anti), *ways]


def from_parquet(case: Case, scan: pl.LazyFrame, key_scan: pl.LazyFrame) -> list[Way]:
    def ours() -> Any:
        return join_scan(scan, case.on, key_scan.collect(), case.anti).collect(engine="streaming")

    return [ours, *polars_joins(case, scan, key_scan)]


SETTINGS = {"pandas": in_pandas, "Polars": in_polars, "Polars, from Parquet": from_parquet}


def race(ways: list[Way], checked_column: str) -> str:
    """Times the ways in turns. All must give the same rows."""
    seconds: list[list[float]] = [[] for _ in ways]
    results = set()
    for _ in range(TURNS):
        for way, times in zip(ways, seconds, strict=True):
            if sum(times) > 1:  # Repeats would tell little more.
                continue
            start = time.perf_counter()
            rows = way()
            times.append(time.perf_counter() - start)
            results.add((len(rows), int(rows[checked_column].sum())))
    if len(results) != 1:
        raise AssertionError(f"the joins gave different rows: {results}")
    ours, *own = (1e3 * statistics.median(times) for times in seconds)
    return f"{min(own):.0f} → {ours:.0f} ({min(own) / ours:.1f}x)"


def compare(case: Case, folder: Path) -> list[str]:
    payload = PAYLOADS[case.left]
    left = pl.scan_parquet(folder / f"{case.left}.parquet").select(*case.on, *payload)
    right = pl.scan_parquet(folder / f"{case.right}.parquet").filter(case.where)
    keys = right.select(**dict(zip(case.on, case.keys, strict=True)))
    sizes = [f"{table.select(pl.len()).collect().item():,}" for table in (left, keys)]
    times = [race(setting(case, left, keys), payload[0]) for setting in SETTINGS.values()]
    return [case.name, *sizes, *times]


def generate(folder: Path, scale: float) -> None:
    files = importlib.metadata.files("tpchgen-cli") or []
    program = next(str(file.locate()) for file in files if file.name == "tpchgen-cli")
    options = ["--quiet", f"--scale-factor={scale}", f"--output-dir={folder}"]
    subprocess.run([program, "parquet", *options], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="TPC-H's scale factor")
    scale = parser.parse_args().scale
    if not scale >= 0.01:
        parser.error("--scale must be at least 0.01")
    header = ["Join", "Rows", "Keys", *SETTINGS]
    print(f"Milliseconds on {pl.thread_pool_size()} threads: the engine's own → Bloomline\n")
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder), scale)
        for case in CASES:
            print("| " + " | ".join(compare(case, Path(folder))) + " |", flush=True)


if __name__ == "__main__":
    main()
