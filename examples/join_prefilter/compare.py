"""Times the join with and without the prefilter, on tables that it makes."""

import argparse
import functools
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from prefilter import ENGINES, Join, survivors

TURNS = 3
# The type of the key, how many times smaller the small table is, and the share of the large one
# that matches.
CASES = [
    (pl.Int64(), 1000, 0.01),
    (pl.Int64(), 2, 0.01),
    (pl.Int64(), 2, 0.2),
    (pl.Int64(), 2, 0.9),
    (pl.String(), 1000, 0.01),
    (pl.String(), 2, 0.01),
]


def write_tables(
    large: Path, small: Path, kind: pl.DataType, large_rows: int, small_rows: int, share: float
) -> None:
    random = np.random.default_rng(0)
    present = random.integers(0, 2**62, small_rows)
    absent = random.integers(0, 2**62, large_rows)
    mixed = np.where(random.random(large_rows) < share, random.choice(present, large_rows), absent)
    for path, keys in (large, mixed), (small, present):
        table = pl.DataFrame({"key": pl.Series(keys).cast(kind)}).with_row_index(path.stem)
        table.write_parquet(path, compression="snappy")


def prefiltered(join: Join, large: Path, small: Path, key: str) -> pl.DataFrame:
    return join(survivors(large, small, key), small, key)


def race(*runs: Callable[[], pl.DataFrame]) -> list[float]:
    """The median seconds of each run, timed in turns. All must give the same rows."""
    seconds: list[list[float]] = [[] for _ in runs]
    results = set()
    for _ in range(TURNS):
        for run, times in zip(runs, seconds, strict=True):
            start = time.perf_counter()
            result = run()
            times.append(time.perf_counter() - start)
            results.add((result.height, result.hash_rows().sum()))
    if len(results) != 1:
        raise AssertionError("the joins gave different rows")
    return [statistics.median(times) for times in seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000, help="of the large table")
    large_rows = parser.parse_args().rows
    if large_rows < 1000:
        parser.error("--rows must be at least 1000")
    print(f"Seconds for {large_rows:,} rows on {pl.thread_pool_size()} threads")
    print(f"{'key':<7}{'small rows':>11}{'match':>7}  {'engine':<8}{'plain':>7}{'filtered':>10}")
    with tempfile.TemporaryDirectory() as scratch:
        large, small = Path(scratch, "large.parquet"), Path(scratch, "small.parquet")
        for kind, ratio, share in CASES:
            rows = large_rows // ratio
            write_tables(large, small, kind, large_rows, rows, share)
            for engine, join in ENGINES.items():
                plain, filtered = race(
                    functools.partial(join, large, small, "key"),
                    functools.partial(prefiltered, join, large, small, "key"),
                )
                case = f"{kind!s:<7}{rows:>11,}{share:>7.0%}  {engine:<8}"
                print(f"{case}{plain:>7.3f}{filtered:>10.3f}{plain / filtered:>7.1f}x", flush=True)


if __name__ == "__main__":
    main()
