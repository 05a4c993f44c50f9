"""The Python package beside the C++ call, exact joins, and other Python Bloom filters."""

import ctypes
import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import abloom
import duckdb
import fastbloom_rs
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import rbloom

import bloomline
from bloomline import Filter
from harness import Contender, Suite

FPR = 0.01
CORES = bloomline.available_threads()
THREAD_COUNTS = sorted({1, CORES})
# The most that a type of key may cost, as a multiple of the time of plain keys.
KEY_TYPE_TARGETS = {
    "timestamps": ("int64", 1.25),
    "Arrow timestamps": ("int64", 1.25),
    "two int64 columns": ("int64", 2),
    "text, ignore_case and trim": ("text", 1.5),
}


@dataclasses.dataclass
class Workload:
    """`size` random keys, and twice as many queries, of which half are keys."""

    size: int
    keys: Any
    queries: Any
    present: Any

    @staticmethod
    def integers(size: int) -> "Workload":
        random = np.random.default_rng(1)
        values = random.integers(0, 2**62, 2 * size)
        order = random.permutation(2 * size)
        return Workload(size, values[:size], values[order], order < size)

    def map(self, convert: Callable[[Any], Any]) -> "Workload":
        return dataclasses.replace(self, keys=convert(self.keys), queries=convert(self.queries))

    def strings(self) -> "Workload":
        """The same as Arrow strings of about 19 bytes."""
        return self.map(lambda values: pa.array(values).cast(pa.large_string()))

    def check(self, answers: Any) -> dict[str, float]:
        mask = np.asarray(answers, bool)
        assert mask[self.present].all(), "a key was missed"
        fpr = float(mask[~self.present].mean())
        assert fpr < 2 * FPR, f"the error rate is {fpr}"
        return {"fpr": fpr}


class CppCall:
    """The library of bench/cpp_call."""

    class Batch(ctypes.Structure):
        _fields_ = (
            ("values", ctypes.c_void_p),
            ("bytes", ctypes.c_void_p),
            ("size", ctypes.c_size_t),
        )

    def __init__(self) -> None:
        path = Path(__file__).parents[1] / "build/bench/cpp_call/libcpp_call.so"
        self.library = ctypes.CDLL(str(path))
        self.library.from_keys.restype = ctypes.c_void_p

    def batch(self, column: Any) -> Any:
        if isinstance(column, np.ndarray):
            return ctypes.byref(self.Batch(column.ctypes.data, None, len(column)))
        _, offsets, text = column.buffers()
        return ctypes.byref(self.Batch(offsets.address, text.address, len(column)))

    def build_and_check(self, work: Workload, hits: Any, threads: int) -> Any:
        built = self.library.from_keys(self.batch(work.keys), ctypes.c_double(FPR), threads)
        handle, room = ctypes.c_void_p(built), ctypes.c_void_p(hits.ctypes.data)
        self.library.contains(handle, self.batch(work.queries), room, threads)
        self.library.destroy(handle)
        return hits


def ours(work: Workload, threads: int) -> Contender:
    def run() -> Any:
        built = Filter.from_keys(work.keys, FPR, threads=threads)
        return built.contains(work.queries, threads=threads)

    name = "Bloomline" if threads == CORES else "Bloomline, one thread"
    return Contender(name, "ours", run, work.check, threads)


def beside_cpp(suite: Suite, case: str, make: Callable[[], Workload]) -> None:
    if not suite.wants(case):
        return
    work = make()
    hits = np.ones(len(work.queries), bool)  # C++ is spared even the first touch of its answers.
    run = functools.partial(CppCall().build_and_check, work, hits, CORES)
    cpp = Contender("Bloomline from C++", "ceiling", run, work.check, CORES)
    suite.compare(case, 3 * work.size, [ours(work, CORES), cpp])


def layouts(suite: Suite, case: str, size: int) -> None:
    """One column of queries, in the forms that files and streams give it."""
    if not suite.wants(case):
        return
    work = Workload.integers(size // 10).strings()
    built = Filter.from_keys(work.keys, FPR)
    rows = np.random.default_rng(2).integers(0, len(work.queries), size)
    work.present = work.present[rows]
    plain = work.queries.take(rows)
    encoded = plain.dictionary_encode()

    def chunks(column: Any) -> Any:
        return pa.chunked_array(column[first : first + 100] for first in range(0, size, 100))

    columns = {
        "plain": plain,
        "dictionary": encoded,
        "chunks of 100": chunks(plain),
        "dictionary chunks": chunks(encoded),
    }
    runs = {name: functools.partial(built.contains, column) for name, column in columns.items()}
    contenders = [
        Contender(f"Bloomline, {name}", "ours", run, work.check, CORES)
        for name, run in runs.items()
    ]
    suite.compare(case, size, contenders)


def key_types(suite: Suite, case: str, size: int) -> None:
    """Typed keys beside plain ones, on one thread."""
    if not suite.wants(case):
        return
    numbers = Workload.integers(size)
    text = numbers.map(
        lambda values: pc.binary_join_element_wise(
            "User.", pa.array(values % 10**12).cast(pa.string()), "@Example.org", ""
        )
    )
    no_options: dict[str, Any] = {}
    variants = {
        "int64": (numbers, no_options),
        "timestamps": (numbers.map(lambda values: (values >> 10).view("M8[us]")), no_options),
        "Arrow timestamps": (
            numbers.map(lambda values: pa.array(values >> 10, pa.timestamp("us", "UTC"))),
            no_options,
        ),
        "two int64 columns": (
            numbers.map(lambda values: pa.table({"a": values >> 31, "b": values % 2**31})),
            no_options,
        ),
        "text": (text, no_options),
        "text, ignore_case and trim": (text, {"ignore_case": True, "trim": True}),
    }

    def run(work: Workload, options: dict[str, Any]) -> Any:
        built = Filter.from_keys(work.keys, FPR, threads=1, **options)
        return built.contains(work.queries, threads=1)

    contenders = [
        Contender(f"Bloomline, {name}", "ours", functools.partial(run, *variant), numbers.check)
        for name, variant in variants.items()
    ]
    suite.compare(case, 3 * size, contenders)
    times = dict(zip(variants, (row.median for row in suite.rows[-len(variants) :]), strict=True))
    for name, (plain, most) in KEY_TYPE_TARGETS.items():
        print(f"  {name}: {times[name] / times[plain]:.2f}x the time of {plain}; target {most}x")


def categoricals(suite: Suite, size: int, categories: int) -> None:
    """`duplicated` and `isin` on a pandas categorical of text, beside pandas' own."""
    codes = np.random.default_rng(3).integers(0, categories, size)
    column = pd.Series(pd.Categorical.from_codes(codes, [f"name {i}" for i in range(categories)]))
    keys = column.cat.categories[::10]

    def race(name: str, own: Callable[[], Any], peer: Callable[[], Any]) -> None:
        case = f"Categorical: {name}, {size:,} rows of {categories:,} values"
        if not suite.wants(case):
            return
        expected = peer().to_numpy()

        def check(mask: Any) -> None:
            assert (np.asarray(mask) == expected).all()

        contenders = [
            Contender("Bloomline", "ours", own, check, CORES),
            Contender("pandas", "peer", peer, check),
        ]
        suite.compare(case, size, contenders)

    race("duplicated", lambda: bloomline.duplicated(column), column.duplicated)
    race("isin", lambda: bloomline.isin(column, keys), lambda: column.isin(keys))


def call_cost(suite: Suite, case: str, calls: int) -> None:
    """Calls on 16 keys, whose time is nearly all the fixed cost."""
    if not suite.wants(case):
        return
    numbers = np.arange(16)
    columns = {
        "NumPy": numbers,
        "list": numbers.tolist(),
        "pyarrow": pa.array(numbers),
        "pandas int64": pd.Series(numbers),
        "pandas Int64": pd.Series(numbers, dtype="Int64"),
        "pandas str": pd.Series(numbers, dtype="str"),
        "pandas category": pd.Series(numbers, dtype="category"),
        "Polars": pl.Series(numbers),
    }

    def run(built: Filter, column: Any) -> Any:
        return [built.contains(column) for _ in range(calls)][-1]

    def check(mask: Any) -> None:
        assert mask.tolist() == [True] * len(numbers)

    contenders = [
        Contender(
            f"Bloomline, {name}",
            "ours",
            functools.partial(run, Filter.from_keys(keys), keys),
            check,
        )
        for name, keys in columns.items()
    ]
    suite.compare(case, calls * len(numbers), contenders)


def beside_exact_joins(suite: Suite, case: str, size: int) -> None:
    if not suite.wants(case):
        return
    work = Workload.integers(size)
    series, arrays = work.map(pl.Series), work.map(pa.array)
    database = duckdb.connect()
    database.register("keys", pa.table({"key": arrays.keys}))
    database.register("queries", pa.table({"key": arrays.queries}))

    def check_count(rows: Any) -> None:
        assert rows == [(size,)]

    def exact(
        name: str, run: Callable[[], Any], threads: int = 1, check: Any = work.check
    ) -> Contender:
        return Contender(f"{name} (exact)", "peer", run, check, threads, 3 if threads > 1 else 1)

    # DuckDB only counts the hits: a join loses the order of the rows, which a mask needs.
    query = "SELECT count(*) FROM queries SEMI JOIN keys USING (key)"
    peers = [
        exact("Polars is_in", lambda: series.queries.is_in(series.keys.implode()), CORES),
        exact("DuckDB semi join", lambda: database.sql(query).fetchall(), CORES, check_count),
        exact("pyarrow is_in", lambda: pc.is_in(arrays.queries, arrays.keys)),
        exact("numpy.isin", lambda: np.isin(work.queries, work.keys)),
    ]
    suite.compare(case, 3 * size, [*(ours(work, threads) for threads in THREAD_COUNTS), *peers])


def updated(peer: Any, keys: list[Any]) -> Any:
    peer.update(keys)
    return peer


def fastbloom(keys: list[Any]) -> Any:
    peer = fastbloom_rs.BloomFilter(len(keys), FPR)
    (peer.add_str_batch if isinstance(keys[0], str) else peer.add_int_batch)(keys)
    return peer


# By default abloom and rbloom use Python's own hash. That is their fastest mode, since a str keeps
# its hash from one repeat to the next, though such a filter cannot be saved.
BUILDERS: dict[str, Callable[[list[Any]], Any]] = {
    "abloom": lambda keys: updated(abloom.BloomFilter(len(keys), FPR), keys),
    "abloom, serializable": lambda keys: updated(
        abloom.BloomFilter(len(keys), FPR, serializable=True), keys
    ),
    "rbloom": lambda keys: updated(rbloom.Bloom(len(keys), FPR), keys),
    "fastbloom-rs": fastbloom,
}


def one_by_one(built: Any, queries: list[Any]) -> list[bool]:
    return [key in built for key in queries]


def beside_filters(suite: Suite, case: str, make: Callable[[], Workload]) -> None:
    """The peers take only Python objects, so they turn a column into a list as part of the job."""
    if not suite.wants(case):
        return
    work = make()

    def run(name: str) -> Any:
        lists = work if isinstance(work.keys, list) else work.map(lambda column: column.tolist())
        built = BUILDERS[name](lists.keys)
        if name != "fastbloom-rs":
            return one_by_one(built, lists.queries)
        is_text = isinstance(lists.keys[0], str)
        batch = built.contains_str_batch if is_text else built.contains_int_batch
        return batch(lists.queries, check_type=False)

    peers = [Contender(name, "peer", functools.partial(run, name), work.check) for name in BUILDERS]
    suite.compare(case, 3 * work.size, [*(ours(work, count) for count in THREAD_COUNTS), *peers])


def single_keys(suite: Suite, case: str, make: Callable[[], Workload]) -> None:
    if not suite.wants(case):
        return
    work = make().map(lambda column: column.tolist())
    filters = {"Bloomline": Filter.from_keys(work.keys, FPR)}
    filters |= {name: build(work.keys) for name, build in BUILDERS.items()}
    contenders = [
        Contender(
            name,
            "ours" if name == "Bloomline" else "peer",
            functools.partial(one_by_one, built, work.queries),
            work.check,
        )
        for name, built in filters.items()
    ]
    suite.compare(case, 2 * work.size, contenders)


def main() -> None:
    suite = Suite("python", __doc__)
    small, large = (100_000, 1_000_000) if suite.quick else (1_000_000, 10_000_000)
    integers = Workload.integers

    def strings(size: int) -> Workload:
        return integers(size).strings()

    for size in small, large:
        job = f"build from {size:,}, check {2 * size:,}"
        beside_cpp(suite, f"C++: NumPy int64, {job}", functools.partial(integers, size))
        beside_cpp(suite, f"C++: Arrow strings, {job}", functools.partial(strings, size))
        key_types(suite, f"Key types: one thread, {job}", size)
    for categories in 100, large // 10:
        categoricals(suite, large, categories)
    call_cost(suite, "The cost of a call: 1,000 calls on 16 keys", 1000)
    layouts(suite, f"Layouts: Arrow strings, check {2 * small:,}", 2 * small)
    beside_exact_joins(
        suite, f"Exact joins: int64, build from {large:,}, check {2 * large:,}", large
    )

    job = f"build from {small:,}, check {2 * small:,}"
    beside_filters(suite, f"Filters: NumPy int64, {job}", lambda: integers(small))
    beside_filters(suite, f"Filters: Arrow strings, {job}", lambda: strings(small))
    beside_filters(
        suite, f"Filters: list of str, {job}", lambda: strings(small).map(lambda a: a.tolist())
    )
    single_keys(suite, f"One key in f: int, {small:,} keys held", lambda: integers(small))
    single_keys(suite, f"One key in f: str, {small:,} keys held", lambda: strings(small))


if __name__ == "__main__":
    main()
