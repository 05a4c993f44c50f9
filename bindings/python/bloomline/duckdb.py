"""Bloomline inside DuckDB, as the SQL functions bloomline_contains and bloomline_build.

>>> import bloomline.duckdb
>>> connection = bloomline.duckdb.connect()
>>> connection.sql("SELECT bloomline_contains(bloomline_build(range), 7) FROM range(9)").fetchall()
[(True,)]
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bloomline._errors import Error

if TYPE_CHECKING:
    import duckdb

__all__ = ["connect", "extension_path"]

_UNSIGNED = "allow_unsigned_extensions"


def extension_path() -> str:
    """The extension's file, which any client of DuckDB 1.5.6 or later can LOAD."""
    path = Path(__file__).with_name("bloomline.duckdb_extension")
    if not path.exists():
        raise Error(
            "this copy of Bloomline was built without DuckDB's headers, so it has no extension for "
            "DuckDB; install a wheel, which scripts/wheel makes from the source"
        )
    return str(path)


def connect(
    database: str | os.PathLike[str] = ":memory:",
    read_only: bool = False,
    config: Mapping[str, Any] | None = None,
) -> "duckdb.DuckDBPyConnection":
    """As `duckdb.connect`, with the extension loaded.

    The extension is not signed by DuckDB's makers, so `allow_unsigned_extensions` is on while it
    loads. It is then turned off again, unless `config` sets it.
    """
    import duckdb  # Not at the top, since `extension_path` serves those who lack this package.

    path = extension_path()
    config = config or {}
    connection = duckdb.connect(os.fspath(database), read_only, {_UNSIGNED: True, **config})
    connection.load_extension(path)
    if _UNSIGNED not in config:
        connection.execute(f"SET {_UNSIGNED} = false")
    return connection
