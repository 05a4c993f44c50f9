"""Times the join with and without the prefilter, on tables that it makes."""

import functools
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from prefilter import ENGINES, Join, survivors

LARGE_ROWS = 10_000_000
TURNS = 3
# The type of the key, the rows of the small table, and the share of the large one that matches.
CASES = [
    (pl.Int64(), 10_000, 0.01),
    (pl.Int64(), 5_000_000, 0.01),
    (pl.Int64(), 5_000_000, 0.2),
    (pl.Int64(), 5_000_000, 0.9),
    (pl.String(), 10_000, 0.01),
    (pl.String(), 5_000_000, 0.01),
]


def write_tables(large: Path, small: Path, kind: pl.DataType, rows: int, share: float) -> None:
    random = np.random.default_rng(0)
    present = random.integers(0, 2**62, rows)
    absent = random.integers(0, 2**62, LARGE_ROWS)
    mixed = np.where(random.random(LARGE_ROWS) < share, random.choice(present, LARGE_ROWS), absent)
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
    print(f"Seconds for {LARGE_ROWS:,} rows on {pl.thread_pool_size()} threads")
    print(f"{'key':<7}{'small rows':>11}{'match':>7}  {'engine':<8}{'plain':>7}{'filtered':>10}")
    with tempfile.TemporaryDirectory() as scratch:
        large, small = Path(scratch, "large.parquet"), Path(scratch, "small.parquet")
        for kind, rows, share in CASES:
            write_tables(large, small, kind, rows, share)
            for engine, join in ENGINES.items():
                plain, filtered = race(
                    functools.partial(join, large, small, "key"),
                    functools.partial(prefiltered, join, large, small, "key"),
                )
                case = f"{kind!s:<7}{rows:>11,}{share:>7.0%}  {engine:<8}"
                print(f"{case}{plain:>7.3f}{filtered:>10.3f}{plain / filtered:>7.1f}x", flush=True)


if __name__ == "__main__":
    main()
