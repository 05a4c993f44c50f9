"""The DuckDB extension, beside DuckDB's own semi join and a Python function over Arrow."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
from duckdb.func import PythonUDFType

import bloomline
import bloomline.duckdb
from harness import Contender, Role, Suite

# For each type of key: its name, its type in SQL, and the key that a number `n` stands for.
KEY_TYPES = [
    ("int64", "BIGINT", "(hash({n}) >> 1)::BIGINT"),
    ("URLs", "VARCHAR", "'https://example.com/' || hash({n})"),
]


class Tables:
    """The tables `keys` and `probes`, in which one row in `share` has one of the keys."""

    def __init__(self, key: str, key_count: int, row_count: int, share: int) -> None:
        self.threads = bloomline.available_threads()
        self.db = bloomline.duckdb.connect(config={"threads": self.threads})
        self.db.execute("SET enable_progress_bar = false")
        drawn = f"hash(range, 1) % {share * key_count}"
        for table, n, count in ("keys", "range::UBIGINT", key_count), ("probes", drawn, row_count):
            self.db.execute(
                f"CREATE TABLE {table} AS SELECT {key.format(n=n)} k FROM range({count})"
            )
        self.key_count, self.row_count = key_count, row_count

    def value(self, query: str, *parameters: object) -> Any:
        return self.db.execute(query, parameters).fetchall()[0][0]

    def contender(
        self, name: str, role: Role, run: Callable[[], Any], check: Callable[[Any], None]
    ) -> Contender:
        return Contender(name, role, run, check, self.threads, None if role == "ours" else 3)


def compare_probes(suite: Suite, case: str, tables: Tables, sql_type: str, path: Path) -> None:
    path.write_bytes(tables.value("SELECT bloomline_build(k) FROM keys"))
    loaded = bloomline.Filter.load(path)
    tables.db.create_function(
        "arrow_contains",
        lambda keys: pa.array(loaded.contains(keys, threads=1)),
        [sql_type],
        "BOOLEAN",
        type=PythonUDFType.ARROW,
    )

    def count(condition: str, *parameters: object) -> Callable[[], int]:
        query = f"SELECT count(*) FROM probes WHERE {condition}"
        return lambda: int(tables.value(query, *parameters))

    semi_join = count("k IN (FROM keys)")
    present = semi_join()

    def check(most_fpr: float) -> Callable[[int], None]:
        def within_error_rate(found: int) -> None:
            assert present <= found <= present + most_fpr * (tables.row_count - present), found

        return within_error_rate

    probe = count("bloomline_contains(?, k)", str(path))
    suite.compare(
        case,
        tables.row_count,
        [
            tables.contender("bloomline_contains", "ours", probe, check(0.011)),
            tables.contender("DuckDB's semi join (exact)", "peer", semi_join, check(0)),
            tables.contender("Arrow UDF", "peer", count("arrow_contains(k)"), check(0.011)),
        ],
    )


def compare_builds(suite: Suite, case: str, tables: Tables) -> None:
    def in_sql() -> Any:
        return tables.value("SELECT bloomline_build(k) FROM keys")

    def in_python() -> bytes:
        return bloomline.Filter.from_keys(tables.db.sql("FROM keys")).to_bytes()

    expected = in_python()

    def check(built: bytes) -> None:
        assert built == expected

    suite.compare(
        case,
        tables.key_count,
        [
            tables.contender("bloomline_build", "ours", in_sql, check),
            tables.contender("Filter.from_keys of the relation", "peer", in_python, check),
        ],
    )


def main() -> None:
    suite = Suite("duckdb", __doc__)
    for name, sql_type, key in KEY_TYPES:
        scale = (50 if suite.quick else 1) * (1 if name == "int64" else 5)
        key_count, row_count = 10_000_000 // scale, 50_000_000 // scale
        for share in (10, 2) if name == "int64" else (10,):
            probe = f"probe {row_count:,} {name} against {key_count:,}, 1 in {share} present"
            build = f"build from {key_count:,} {name}"
            wants_build = share == 10 and suite.wants(build)
            if not (suite.wants(probe) or wants_build):
                continue
            tables = Tables(key, key_count, row_count, share)
            with tables.db, tempfile.TemporaryDirectory() as folder:
                if suite.wants(probe):
                    compare_probes(suite, probe, tables, sql_type, Path(folder, "keys.bloom"))
                if wants_build:
                    compare_builds(suite, build, tables)


if __name__ == "__main__":
    main()
