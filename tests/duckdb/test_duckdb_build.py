"""bloomline_build and bloomline_build_with give Python's bytes, however DuckDB runs them."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from bloomline import Filter, OverfillError

ROWS = 500_000  # Several of DuckDB's row groups, so that several threads work.


def saved(keys, capacity=None, **options):
    if capacity is None:
        return Filter.from_keys(keys, **options).to_bytes()
    f = Filter(capacity, **options)
    f.add(keys)
    return f.to_bytes()


@pytest.fixture
def rows(db):
    db.execute(f"CREATE TABLE t AS SELECT range AS key FROM range({ROWS})")
    return np.arange(ROWS)


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("groups", [1, 3, 1000])
@pytest.mark.parametrize("has_capacity", [False, True])
def test_groups_built_in_parallel(db, rows, threads, groups, has_capacity):
    capacity = ROWS // groups + 1 if has_capacity else None
    call = f"build_with({{capacity: {capacity}}}, key)" if has_capacity else "build(key)"
    db.execute(f"SET threads = {threads}")
    built = db.sql(f"SELECT key % {groups}, bloomline_{call} FROM t GROUP BY 1").fetchall()
    assert dict(built) == {i: saved(rows[i::groups], capacity) for i in range(groups)}


def test_many_tiny_groups(db, one):
    rows = np.arange(90_000)
    db.execute("CREATE TABLE t AS SELECT range AS key FROM range(90000)")
    db.execute("CREATE TABLE f AS SELECT key // 3 g, bloomline_build(key) f FROM t GROUP BY 1")
    assert one("SELECT bool_and(bloomline_contains(f, key)) FROM t JOIN f ON g = key // 3")
    for group, built in db.sql("FROM f WHERE g % 1009 = 0").fetchall():
        assert built == saved(rows[3 * group : 3 * group + 3])


@pytest.mark.parametrize(
    "columns",
    [
        "CASE WHEN g = 0 THEN 0.5 WHEN g = 1 THEN NULL ELSE key END",
        "CASE WHEN g = 0 THEN 'nan'::DOUBLE WHEN g = 1 THEN 2 ** 60 ELSE key END",
        r"CASE WHEN key = 8000 THEN '\xFF'::BLOB ELSE encode(key::TEXT) END",
        "nullif(g, 1), CASE WHEN key > 5000 AND g > 0 THEN key::TEXT END",
    ],
)
def test_each_group_has_the_key_type_of_its_own_values(db, columns):
    db.execute("CREATE TABLE t AS SELECT range AS key, range % 4 AS g FROM range(9000)")
    for group, built in db.sql(
        f"SELECT g, bloomline_build({columns}) FROM t GROUP BY g"
    ).fetchall():
        assert built == saved(pa.table(db.sql(f"SELECT {columns} FROM t WHERE g = {group}")))


def test_groups_may_have_hex_keys_of_different_lengths(db, refused):
    db.execute("CREATE TABLE t AS SELECT if(range % 2 = 0, '0f', 'ABCD') AS key FROM range(5000)")
    query = "SELECT bloomline_build_with({key_type: 'hex'}, key) FROM t"
    built = db.sql(f"{query} GROUP BY key ORDER BY key").fetchall()
    assert built == [(saved([key] * 2500, key_type="hex"),) for key in ("0f", "abcd")]
    refused(query, match="hex")


def test_no_rows_give_an_empty_filter(one):
    assert one("SELECT bloomline_build(range) FROM range(0)") == saved([])
    assert one("SELECT bloomline_build(NULL) FROM range(5)") == saved([])


def test_a_filter_that_got_no_options_answers_queries_but_takes_no_key(one):
    built = one("SELECT bloomline_build_with({ignore_case: true}, 'a') FROM range(0)")
    assert one("SELECT bloomline_contains(?, 'a')", built) is False
    assert "a" not in Filter.from_bytes(built)
    for keys in "A", ["A"]:
        with pytest.raises(OverfillError, match="capacity is 0"):
            Filter.from_bytes(built).add(keys)
    with pytest.raises(OverfillError, match="capacity is 0"):
        Filter.from_bytes(built).unite(Filter.from_keys(["A"]))


def test_a_row_of_nulls_gives_an_empty_filter_its_options(one):
    built = one("""SELECT bloomline_build_with({capacity: 99, ignore_case: true}, key)
        FROM (SELECT 'a' AS key WHERE false UNION ALL SELECT NULL)""")
    assert built == Filter(99, ignore_case=True).to_bytes()


def test_distinct_filter_and_rollup(db, one, rows):
    assert one("SELECT bloomline_build(DISTINCT key % 100) FROM t") == saved(rows[:100])
    assert one("SELECT bloomline_build(key) FILTER (key % 2 = 0) FROM t") == saved(rows[::2])
    built = db.sql("SELECT key % 2, bloomline_build(key) FROM t GROUP BY ROLLUP (1)").fetchall()
    assert dict(built) == {0: saved(rows[::2]), 1: saved(rows[1::2]), None: saved(rows)}


@pytest.mark.parametrize("capacity", [None, 2500])
@pytest.mark.parametrize(
    ("frame", "before", "order"),
    [(2, 2, ""), (2, 2, "ORDER BY -range"), (900, 900, ""), ("UNBOUNDED", 2500, "")],
)
def test_moving_windows(db, frame, before, order, capacity):
    built = db.sql(f"""
        SELECT bloomline_build_with({{capacity: {capacity or "NULL"}}}, range {order})
            OVER (ORDER BY range ROWS {frame} PRECEDING)
        FROM range(2500) ORDER BY range""").fetchall()
    for i in range(0, 2500, 99):
        assert built[i] == (saved(np.arange(max(0, i - before), i + 1), capacity),)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("bloomline_build(IF(i = 150000, DATE 'infinity', DATE '2000-01-01'))", "infinite date"),
        ("bloomline_build(DISTINCT IF(i = 150000, DATE 'infinity', NULL))", "infinite date"),
        ("bloomline_build_with({seed: i // 160000}, i)", "differ between the rows"),
        ("bloomline_build(i::VARCHAR COLLATE NOCASE)", "collation nocase"),
    ],
)
def test_a_refusal_in_a_moving_window_does_not_hang(call, message):
    """In DuckDB 1.5, threads that prepare a window wait for ever for one that has failed."""
    program = "import bloomline.duckdb, sys\n"
    program += "bloomline.duckdb.connect(config={'threads': 4}).execute(sys.argv[1]).fetchall()"
    query = f"""
        CREATE TABLE t AS SELECT range AS i FROM range(300000);
        SELECT max(f) FROM (SELECT {call} OVER (ORDER BY i ROWS 100 PRECEDING) AS f FROM t)"""
    command = [sys.executable, "-c", program, query]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert message.lower() in done.stderr.lower()


def test_a_window_that_streams(db):
    built = db.sql("SELECT bloomline_build(range) OVER (ROWS UNBOUNDED PRECEDING) FROM range(50)")
    assert built.fetchall() == [(saved(np.arange(i + 1)),) for i in range(50)]


@pytest.mark.parametrize("count", [2, 3, 2100])
@pytest.mark.parametrize(
    "call",
    [
        "({}) OVER ()",
        "({}) FILTER (range >= 0) OVER (PARTITION BY range < 0)",
        "({} ORDER BY -range)",
        "({} ORDER BY -range) OVER ()",
    ],
)
def test_whole_partitions_and_ordered_arguments(db, call, count):
    """DuckDB 1.5 passes one state for all rows here. The next call's state may lie beside it."""
    calls = [f"bloomline_build{call.format(f'range + {first}')}" for first in (0, 5000, 9000)]
    built = db.sql(f"SELECT {', '.join(calls)} FROM range({count})").fetchall()
    assert set(built) == {tuple(saved(np.arange(count) + first) for first in (0, 5000, 9000))}


@pytest.mark.parametrize(
    ("struct", "options"),
    [
        ("{fpr: 0.001}", {"fpr": 0.001}),
        ("{FPR: 1e-7, capacity: 1e4}", {"fpr": 1e-7, "capacity": 10_000}),
        ("{seed: 18446744073709551615, capacity: NULL}", {"seed": 2**64 - 1}),
        ("{ignore_case: true, trim: false}", {"ignore_case": True}),
        ("{trim: true, key_type: 'hex'}", {"trim": True, "key_type": "hex"}),
    ],
)
def test_options_are_pythons(one, struct, options):
    keys = [" AB ", "cd", None] * 1000
    built = one(f"SELECT bloomline_build_with({struct}, key) FROM unnest(?) t(key)", keys)
    assert built == saved(pa.array(keys), **options)


def test_key_type_is_a_list_for_a_compound_key(one):
    built = one(
        "SELECT bloomline_build_with({key_type: ['auto', 'hex']}, range, 'FF') FROM range(3)"
    )
    assert built == saved([(i, b"\xff") for i in range(3)], key_type=[None, "hex"])


def test_options_may_differ_between_groups_but_not_within_one(db, refused):
    call = "bloomline_build_with({capacity: 3000 + range % 2, seed: range % 2}, range)"
    built = db.sql(f"SELECT range % 2, {call} FROM range(6000) GROUP BY 1").fetchall()
    assert dict(built) == {i: saved(np.arange(i, 6000, 2), 3000 + i, seed=i) for i in (0, 1)}
    refused(f"SELECT {call} FROM range(6000)", match="differ between the rows.*GROUP BY")


@pytest.mark.parametrize(
    ("struct", "message"),
    [
        ("0.001", "is a STRUCT"),
        ("NULL", "is a STRUCT"),
        ("(0.01, 5)", "no option"),
        ("{frp: 0.1}", "no option .frp"),
        ("{fpr: 2}", "above 0 and below 1"),
        ("{fpr: 'nan'::DOUBLE}", "above 0 and below 1"),
        ("{fpr: 'low'}", "fpr must be a number"),
        ("{capacity: -1}", "capacity must be a whole number"),
        ("{capacity: 1.5}", "capacity must be a whole number"),
        ("{capacity: 1e30}", "capacity must be a whole number"),
        ("{capacity: 1e15}", "256 GiB"),
        ("{capacity: 1e10}", "4 GiB"),
        ("{trim: 'yes'}", "trim must be true or false"),
        ("{key_type: 'guid'}", "uuid"),
        ("{key_type: [1]}", "key_type must be"),
        ("{key_type: ['hex', 'hex']}", "once for each column"),
    ],
)
def test_bad_options_are_refused(refused, struct, message):
    refused(f"SELECT bloomline_build_with({struct}, 'ff')", match=message)


def test_a_capacity_counts_distinct_keys(one, refused, rows):
    built = one("SELECT bloomline_build_with({capacity: 100}, key % 100) FROM t")
    assert built == saved(rows[:100], capacity=100)
    refused("SELECT bloomline_build_with({capacity: 100}, key) FROM t", match="overfilled")
