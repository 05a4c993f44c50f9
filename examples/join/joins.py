"""Semi and anti joins for pandas and Polars.

Each function returns the rows of `left` whose key is in `keys` or, with `anti`, all the others, in
their order. `on` names the key's columns in `left`, and `keys` has the same columns by position.

As in SQL, a key with a missing part matches nothing. Bloomline would match (1, null) with
(1, null), so such rows are first dropped from `keys`.
"""

from collections.abc import Sequence

import pandas as pd
import polars as pl

import bloomline


def join_pandas(
    left: pd.DataFrame, on: list[str], keys: pd.DataFrame, anti: bool = False
) -> pd.DataFrame:
    return left[bloomline.isin(left[on], keys.dropna(), invert=anti)]


def join_polars(
    left: pl.DataFrame, on: list[str], keys: pl.DataFrame, anti: bool = False
) -> pl.DataFrame:
    return left.filter(bloomline.isin(left[on], keys.drop_nulls(), invert=anti))


def join_scan(
    left: pl.LazyFrame, on: list[str], keys: pl.DataFrame, anti: bool = False
) -> pl.LazyFrame:
    """For a table that is larger than memory: its rows stream past a set of the keys."""
    held = bloomline.Set(keys.drop_nulls())

    def is_kept(columns: Sequence[pl.Series]) -> pl.Series:
        # Polars calls this on all its threads.
        return pl.Series(bloomline.isin(pl.DataFrame(columns), held, invert=anti, threads=1))

    # By position, since Polars reads some names as patterns.
    key = [pl.nth(left.collect_schema().names().index(name)) for name in on]
    return left.filter(pl.map_batches(key, is_kept, pl.Boolean, is_elementwise=True))
