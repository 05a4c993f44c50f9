"""`isin` and `duplicated` beside Polars, DuckDB, pandas, pyarrow and NumPy, with default threads.

Each contender gets the columns in its own form before the clock starts. Bloomline returns a mask
in the order of the rows. A peer's join or group-by is spared that work, and returns one number.
"""

import dataclasses
import functools
import mmap
import multiprocessing
import re
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

import bloomline
from harness import Contender, Suite
from tables import fastest

CORES = bloomline.available_threads()

Call = Callable[[], Any]


@dataclasses.dataclass
class Job:
    """An `isin` of the queries among the keys or, without queries, a `duplicated` of the keys."""

    keys: pa.Table
    queries: pa.Table | None
    answer: Any

    @property
    def is_one_column(self) -> bool:
        return bool(self.keys.num_columns == 1)

    @property
    def is_numbers(self) -> bool:
        return self.is_one_column and self.keys.schema.types == [pa.int64()]

    @functools.cached_property
    def checksum(self) -> int:
        """A join's count of the hits, or a group-by's sum of the first row of each key."""
        return int(
            np.flatnonzero(~self.answer).sum() if self.queries is None else self.answer.sum()
        )

    def check(self, result: Any) -> None:
        assert np.array_equal(result, self.checksum if np.isscalar(result) else self.answer)


# Each kind of key turns ids into a table, in which equal ids give equal rows.
Kind = Callable[[Any], pa.Table]


def scramble(ids: Any) -> Any:
    """A bijection whose results look random."""
    words = ids.astype(np.uint64)
    for _ in range(2):
        words *= np.uint64(0x9E3779B97F4A7C15)
        words ^= words >> np.uint64(32)
    return words.view(np.int64)


def int64(ids: Any) -> pa.Table:
    return pa.table({"a": scramble(ids)})


def dense(ids: Any) -> pa.Table:
    return pa.table({"a": ids})


def pairs(ids: Any) -> pa.Table:
    return pa.table({"a": scramble(ids // 4), "b": scramble(ids % 1000)})


def triples(ids: Any) -> pa.Table:
    """A shop, an item and a customer: everyday ids, which use few of their 64 bits."""
    return pa.table({"a": ids % 500, "b": ids // 500 % 9000 * 11, "c": ids // 20 * 977})


def wide_triples(ids: Any) -> pa.Table:
    return pairs(ids).append_column("c", pa.array(scramble(ids // 1000)))


def prices(ids: Any) -> pa.Table:
    """Of type decimal(18, 2)."""
    cents = np.column_stack([ids * 7919, np.zeros_like(ids)])
    column = pa.Array.from_buffers(pa.decimal128(18, 2), len(ids), [None, pa.py_buffer(cents)])
    return pa.table({"a": column})


def urls(ids: Any) -> pa.Table:
    """About 55 bytes each."""
    host, item = (pa.array(part).cast(pa.string()) for part in (ids % 50_000, scramble(ids)))
    text = pc.binary_join_element_wise("https://shop", host, ".example.org/item/", item, "")
    return pa.table({"a": text.cast(pa.large_string())})


def lookup(kind: Kind, keys: int, queries: int, share: float = 0.5) -> Job:
    """The keys are distinct, and this share of the queries is among them."""
    random = np.random.default_rng(1)
    present = random.random(queries) < share
    picks = np.where(present, random.integers(0, keys, queries), keys + np.arange(queries))

    def spread(numbers: Any) -> Any:
        """A bijection, since the factor is a prime that is larger than the modulus."""
        return numbers * 2_654_435_761 % (keys + queries + queries // 2)

    return Job(kind(spread(np.arange(keys))), kind(spread(picks)), present)


def repeats(kind: Kind, rows: int, values: int) -> Job:
    """Each row is one of so many values, at random."""
    ids = np.random.default_rng(1).integers(0, values, rows)
    first_rows = np.full(values, rows)
    np.minimum.at(first_rows, ids, np.arange(rows))
    return Job(kind(ids), None, first_rows[ids] != np.arange(rows))


def with_row_numbers(table: pa.Table) -> pa.Table:
    return table.append_column("row", pa.array(np.arange(len(table), dtype=np.uint32)))


# Each library turns a job into its ways to do it.


def in_bloomline(job: Job) -> dict[str, Call]:
    def column(table: pa.Table) -> Any:
        return table["a"].to_numpy() if job.is_numbers else table

    if job.queries is None:
        return {"Bloomline": functools.partial(bloomline.duplicated, column(job.keys))}
    return {"Bloomline": functools.partial(bloomline.isin, column(job.queries), column(job.keys))}


def in_polars(job: Job) -> dict[str, Call]:
    keys = pl.DataFrame(job.keys)
    ways: dict[str, Call] = {}
    if job.queries is None:
        ways["Polars is_first_distinct"] = lambda: ~keys["a"].is_first_distinct()
        name = "group-by"
        firsts = keys.with_row_index("row").lazy().group_by("a").agg(pl.col("row").min())
        plan = firsts.select(pl.col("row").cast(pl.Int64).sum())
    else:
        queries = pl.DataFrame(job.queries)
        if job.is_one_column:
            asked, held = queries["a"], keys["a"].implode()
            ways["Polars is_in"] = lambda: asked.is_in(held)
        name = "semi join"
        plan = queries.lazy().join(keys.lazy(), on=keys.columns, how="semi").select(pl.len())
    ways[f"Polars {name}"] = lambda: plan.collect(engine="streaming").item()
    ways[f"Polars in-memory {name}"] = lambda: plan.collect(engine="in-memory").item()
    return ways


def in_duckdb(job: Job) -> dict[str, Call]:
    database = duckdb.connect()
    database.execute("SET enable_progress_bar = false")
    if job.queries is None:
        database.from_arrow(with_row_numbers(job.keys)).create("keys")
        name = "group-by"
        query = "SELECT sum(first) FROM (SELECT min(row) AS first FROM keys GROUP BY a)"
    else:
        database.from_arrow(job.keys).create("keys")
        database.from_arrow(job.queries).create("queries")
        name, columns = "semi join", ", ".join(job.keys.column_names)
        query = f"SELECT count(*) FROM queries SEMI JOIN keys USING ({columns})"
    return {f"DuckDB {name}": lambda: database.execute(query).fetchall()[0][0]}


def in_pyarrow(job: Job) -> dict[str, Call]:
    keys, queries = job.keys, job.queries
    if queries is None:
        groups = functools.partial(with_row_numbers(keys).group_by("a").aggregate, [("row", "min")])
        return {"pyarrow group-by": lambda: pc.sum(groups()["row_min"]).as_py()}
    ways: dict[str, Call] = {
        "pyarrow semi join": lambda: len(queries.join(keys, keys.column_names, None, "left semi"))
    }
    if job.is_one_column:
        ways["pyarrow is_in"] = functools.partial(pc.is_in, queries["a"], keys["a"])
    return ways


def in_pandas(job: Job) -> dict[str, Call]:
    if pa.types.is_decimal(job.keys["a"].type):
        return {}  # pandas makes a Python object of each.
    keys = job.keys.to_pandas()
    if job.queries is None:
        return {"pandas duplicated": keys["a"].duplicated}
    queries = job.queries.to_pandas()
    if job.is_numbers:
        return {"pandas isin": functools.partial(queries["a"].isin, keys["a"])}
    # For text, pandas makes a Python object of each key and then calls pyarrow's is_in.
    return {} if job.is_one_column else {"pandas merge": lambda: len(pd.merge(queries, keys))}


def in_numpy(job: Job) -> dict[str, Call]:
    """Only where NumPy has a chance: on anything but a few keys or dense ones, it sorts all."""
    if job.queries is None or not job.is_numbers:
        return {}
    keys, queries = job.keys["a"].to_numpy(), job.queries["a"].to_numpy()
    is_dense = int(keys.max()) - int(keys.min()) <= 6 * (len(keys) + len(queries))
    if len(keys) > 1000 and not is_dense:
        return {}
    return {"numpy.isin": functools.partial(np.isin, queries, keys)}


Library = Callable[[Job], dict[str, Call]]
LIBRARIES: list[Library] = [in_bloomline, in_polars, in_duckdb, in_pyarrow, in_pandas, in_numpy]


def mapped(path: Path) -> pa.Table:
    """The table of an Arrow file, with all its pages resident."""
    contents = pa.memory_map(str(path)).read_buffer()
    np.frombuffer(contents, np.uint8)[:: mmap.PAGESIZE].sum()
    return pa.ipc.open_file(contents).read_all()


def resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def peak_bytes_here(library: Library, name: str, keys: Path, queries: Path | None = None) -> int:
    run = library(Job(mapped(keys), queries and mapped(queries), answer=None))[name]
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = resident_bytes("VmRSS")
    result = run()
    growth = resident_bytes("VmHWM") - before
    answer = result.estimated_size() if isinstance(result, pl.Series) else 0
    return max(growth - int(getattr(result, "nbytes", answer)), 0)


def peak_bytes(job: Job, libraries: dict[str, Library]) -> Iterator[int]:
    """For each named contender, the memory of one call beyond its inputs and its answer, in a
    process that has made no other call."""
    with tempfile.TemporaryDirectory() as folder:
        paths: list[Path] = []
        for table in filter(None, (job.keys, job.queries)):
            paths.append(Path(folder, str(len(paths))))
            with pa.ipc.new_file(paths[-1], table.schema) as file:
                file.write_table(table)
        for name, library in libraries.items():
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                yield process.submit(peak_bytes_here, library, name, *paths).result()


def time_all(suite: Suite, case: str, job: Job, calls: int) -> dict[str, Library]:
    """Returns the library of each contender."""

    def repeated(run: Call) -> Any:
        return [run() for _ in range(calls)][-1]

    contenders, libraries = [], {}
    for library in LIBRARIES:
        for name, run in library(job).items():
            libraries[name] = library
            is_parallel = library is in_bloomline or re.search("Polars|join|group-by", name)
            contenders.append(
                Contender(
                    name,
                    "ours" if library is in_bloomline else "peer",
                    functools.partial(repeated, run),
                    job.check,
                    CORES if is_parallel else 1,
                    None if library is in_bloomline or calls > 1 else 3,
                )
            )
    rows = len(job.keys) + len(job.queries or ())
    suite.compare(case, calls * rows, contenders, hopeless=1.5)
    return libraries


def race(suite: Suite, case: str, target: float, make: Callable[[], Job], calls: int = 1) -> None:
    if not suite.wants(case):
        return
    job = make()
    libraries = time_all(suite, case, job, calls)
    ours, peer = (fastest(suite.rows[-len(libraries) :], role) for role in ("ours", "peer"))
    assert ours and peer
    print(f"  {peer.median / ours.median:.1f}x the speed of {peer.contender}; target {target}x")
    if calls == 1 and not suite.quick:
        peaks = peak_bytes(job, {row.contender: libraries[row.contender] for row in (ours, peer)})
        for row, peak in zip((ours, peer), peaks, strict=True):
            row.figures["peak_bytes"] = peak
            print(f"  {row.contender} takes {peak / 1e6:.0f} MB", flush=True)
        suite.save()


def other_keys(suite: Suite, case: str, size: int) -> None:
    """Bloomline alone, with the same ids as keys of other types and layouts."""
    if not suite.wants(case):
        return
    job = lookup(dense, size, 2 * size)
    assert job.queries is not None
    sides = [scramble(table["a"].to_numpy()) for table in (job.queries, job.keys)]

    def chunks(words: Any) -> Any:
        return pa.chunked_array(np.array_split(words, len(words) // 1000))

    forms: dict[str, Callable[[Any], Any]] = {
        "int64": lambda words: words,
        "int64, in chunks of 1,000": chunks,
        "uint64": lambda words: words.view(np.uint64),
        "floats": lambda words: words / 2**63,
        "timestamps": lambda words: (words >> 10).view("M8[us]"),
        "decimals": lambda words: pa.array(words).cast(pa.decimal128(22, 2)),
        "two int64 columns": lambda words: pa.table({"a": words, "b": words % 256}),
        "the same, 1% of one null": lambda words: pa.table(
            {"a": words, "b": pa.array(words % 256, mask=words % 100 == 0)}
        ),
        "an int64 and a float": lambda words: pa.table({"a": words, "b": words % 256 / 2}),
        "three int64 columns": lambda words: pa.table(dict.fromkeys("abc", words)),
    }
    contenders = [
        Contender(
            name, "ours", functools.partial(bloomline.isin, *map(form, sides)), job.check, CORES
        )
        for name, form in forms.items()
    ]
    suite.compare(case, 3 * size, contenders)


def main() -> None:
    suite = Suite("exact", __doc__)
    million = 20_000 if suite.quick else 1_000_000

    def isin(target: float, name: str, kind: Kind, keys: int, queries: int, share: float) -> None:
        case = f"isin/{name}: {keys:,} keys, {queries:,} queries, {share:.0%} present"
        race(suite, case, target, lambda: lookup(kind, keys, queries, share))

    def duplicated(target: float, name: str, kind: Kind, rows: int, values: int) -> None:
        shape = "mostly distinct" if values > rows else f"of {values:,} values"
        case = f"duplicated/{name}: {rows:,} rows, {shape}"
        race(suite, case, target, lambda: repeats(kind, rows, values))

    isin(8, "int64", int64, 10 * million, 20 * million, 0.5)
    isin(8, "int64", int64, 10 * million, 20 * million, 0.01)
    isin(5, "int64", int64, million // 10, 20 * million, 0.5)
    isin(4, "int64", int64, 100, 20 * million, 0.5)
    isin(2, "Dense ids", dense, 10 * million, 20 * million, 0.5)
    isin(5, "Two int64 columns", pairs, 10 * million, 20 * million, 0.5)
    isin(2, "Three columns of ids", triples, 5 * million, 10 * million, 0.5)
    isin(2, "Three int64 columns", wide_triples, 5 * million, 10 * million, 0.5)
    isin(2, "Decimals", prices, 5 * million, 10 * million, 0.5)
    isin(3, "URLs", urls, 5 * million, 10 * million, 0.5)
    isin(2.5, "URLs", urls, million // 10, 10 * million, 0.5)
    small = "isin/int64: 100 calls with 1,000 keys and 1,000 queries"
    race(suite, small, 1, lambda: lookup(int64, 1000, 1000), calls=100)
    duplicated(15, "int64", int64, 20 * million, 100 * million)
    duplicated(3, "int64", int64, 20 * million, million // 10)
    duplicated(5, "URLs", urls, 10 * million, 50 * million)
    other_keys(suite, f"other keys/{4 * million:,} keys, {8 * million:,} queries", 4 * million)


if __name__ == "__main__":
    main()
