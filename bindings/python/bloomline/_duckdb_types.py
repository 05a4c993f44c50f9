"""Refuses the columns of a DuckDB result whose meaning would be lost on the way through Arrow."""

import functools
import sys
import threading
from typing import Any

from bloomline._errors import KeyKindError

_BYTEWISE_COLLATIONS = ("", "binary", "c", "posix")


def check_column(name: str, kind: Any) -> None:
    """`kind` is the column's type, as the result's `description` has it."""
    if str(kind) in ("UHUGEINT", "TIME WITH TIME ZONE"):
        raise TypeError(
            f"column {name!r}: DuckDB does not export every {kind} faithfully; cast it to "
            "VARCHAR, on both sides"
        )
    type_id = getattr(kind, "id", None)  # Older releases describe a type by a plain string.
    if type_id == "struct":
        for _, field in kind.children:
            check_column(name, field)
    elif type_id == "varchar" and (collation := _collation_of(kind)) not in _BYTEWISE_COLLATIONS:
        raise KeyKindError(
            f"column {name!r} is text under the collation {collation}, and Bloomline would miss "
            "strings that this takes as equal. Select encode(column) to compare bytes; for NOCASE, "
            "also give ignore_case=True"
        )


def _collation_of(varchar: Any) -> str:
    """The collation in lower case, or "" if there is none. This takes about 1 ms.

    A type does not show its collation, but keeps it. So this makes a table of that type in a
    scratch database, and reads the table's SQL. A cast would drop the collation, so the table's
    column comes from a function that returns the type.
    """
    function = f"text_{threading.get_ident()}"  # All threads share the database's functions.
    with _scratch_database().cursor() as cursor:
        cursor.create_function(function, lambda: None, [], varchar, side_effects=True)
        try:
            cursor.execute(f"CREATE TEMP TABLE t AS SELECT {function}() AS k LIMIT 0")
        finally:
            cursor.remove_function(function)
        sql: str = cursor.execute("SELECT sql FROM duckdb_tables()").fetchall()[0][0]
    # As in: CREATE TEMP TABLE t(k VARCHAR COLLATE nocase);
    return sql.partition(" COLLATE ")[2].removesuffix(");").replace('"', "").lower()


@functools.cache
def _scratch_database() -> Any:
    """A database in memory, which starts no thread and reaches no file."""
    duckdb = sys.modules["duckdb"]
    config = {"threads": 1, "enable_external_access": False}
    if int(duckdb.__version__.split(".")[0]) >= 2:
        config["async_threads"] = 0
    return duckdb.connect(config=config)
