"""bloomline_contains: where its filters come from, and when it reads them."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

from bloomline import Filter, GrowingFilter, Set

ROWS = 500_000  # Several of DuckDB's row groups, so that several threads work.


@pytest.fixture
def rows(db):
    db.execute(f"CREATE TABLE t AS SELECT range AS key FROM range({ROWS})")
    return np.arange(ROWS)


def bytes_read():
    return int(re.search(r"rchar: (\d+)", Path("/proc/self/io").read_text())[1])


@pytest.mark.parametrize("grows", [False, True])
@pytest.mark.parametrize(
    "source", ["'f.bloom'", "(SELECT content FROM read_blob('f.bloom'))", "getvariable('f')"]
)
def test_the_answers_are_pythons(db, rows, grows, source):
    f = GrowingFilter() if grows else Filter(ROWS // 3 + 1, seed=7)
    f.add(rows[::3])
    f.save("f.bloom")
    db.execute("SET VARIABLE f = (SELECT content FROM read_blob('f.bloom'))")
    found = db.sql(f"SELECT key FROM t WHERE bloomline_contains({source}, key)").fetchnumpy()
    assert np.array_equal(found["key"], f.indices(rows))


def test_a_file_of_release_0_1_opens(one):
    path = Path(__file__).parents[1] / "data/format-v1/integers-2.bloom"
    query = "SELECT count(*) FROM range(-999, 999) WHERE bloomline_contains(?, range)"
    assert one(query, str(path)) == Filter.load(path).count(np.arange(-999, 999)) > 0


@pytest.mark.parametrize("column", ["path", "content"])
def test_each_row_may_have_its_own_filter(db, rows, column):
    rows = rows[:20_000]
    expected = np.full(len(rows), False)
    db.execute("CREATE TABLE filters (part INT, path TEXT, content BLOB)")
    for part in range(6):  # Part 6 has no filter.
        f = Filter.from_keys(rows[part::11].astype(str).tolist(), seed=part)
        f.save(f"{part}.bloom")
        db.execute("INSERT INTO filters VALUES (?, ?, ?)", [part, f"{part}.bloom", f.to_bytes()])
        expected[part::7] = f.contains([str(i) if i % 5 else None for i in rows[part::7]])
    answers = db.sql(f"""
        SELECT bloomline_contains({column}, CASE WHEN key % 5 > 0 THEN key::TEXT END)
        FROM t LEFT JOIN filters ON part = key % 7 WHERE key < {len(rows)} ORDER BY key""")
    assert [answer for (answer,) in answers.fetchall()] == expected.tolist()


def test_a_null_filter_counts_as_empty(one):
    assert one("SELECT bloomline_contains(NULL::BLOB, 1)") is False
    assert one("SELECT bloomline_contains(NULL, 1)") is False


@pytest.mark.parametrize(
    "source",
    [
        "LEFT JOIN (SELECT g, bloomline_build(key) AS f FROM seen GROUP BY g) USING (g)",
        ", LATERAL (SELECT (SELECT bloomline_build(key) FROM seen WHERE seen.g = new.g) AS f)",
    ],
)
def test_an_anti_join_keeps_the_rows_of_a_group_that_has_no_filter(db, source):
    db.execute("CREATE TABLE seen AS SELECT 0 AS g, 7 AS key")
    query = f"SELECT g FROM range(3) new(g) {source} WHERE NOT bloomline_contains(f, 7) ORDER BY g"
    assert db.sql(query).fetchall() == [(1,), (2,)]


def test_a_query_reads_its_file_once(one, rows):
    f = Filter(4_000_000)
    f.add(rows)
    f.save("f.bloom")
    before = bytes_read()
    both = "bloomline_contains('f.bloom', key) AND bloomline_contains('f.bloom', key // 2)"
    assert one(f"SELECT count(*) FROM t WHERE {both}") == ROWS
    assert bytes_read() - before == pytest.approx(os.path.getsize("f.bloom"), rel=0.1)


def test_a_blob_is_verified_when_a_query_first_meets_it(db, one, refused):
    """A later BLOB with the same header is not read again, so damage to it goes unseen."""
    good = Filter.from_keys(np.arange(5000)).to_bytes()
    db.execute("SET threads = 1")
    db.execute("CREATE TABLE t AS SELECT range AS key, ? AS f FROM range(5000)", [good])
    db.execute("UPDATE t SET f = ? WHERE key > 0", [good[:64] + bytes(len(good) - 64)])
    assert one("SELECT count_if(bloomline_contains(f, key)) FROM t") == 5000
    refused("SELECT count_if(bloomline_contains(f, key)) FROM t WHERE key > 0", match="damaged")


def test_many_large_filters_are_each_read_at_most_twice(db, one):
    for part in range(4):
        f = Filter(max_bytes=40 << 20)
        f.add(np.arange(part, 20_000, 4))
        f.save(f"{part}.bloom")
    db.execute("SET threads = 1")
    before = bytes_read()
    query = "SELECT count_if(bloomline_contains(range % 4 || '.bloom', range)) FROM range(20000)"
    assert one(query) == 20_000
    assert 4 < (bytes_read() - before) / (40 << 20) < 8


@pytest.mark.parametrize(
    "query",
    [
        "SELECT bloomline_contains('f.bloom', 2)",
        "SELECT count(*) > 0 FROM t WHERE bloomline_contains('f.bloom', key) AND key = 2",
        "SELECT count(*) > 0 FROM t a JOIN t b ON a.key = b.key AND a.key < 9"
        " AND bloomline_contains('f.bloom', a.key + b.key)",
    ],
)
def test_a_prepared_statement_sees_a_replaced_file(db, one, refused, rows, query):
    Filter.from_keys([1], fpr=1e-9).save("f.bloom")
    db.execute(f"PREPARE q AS {query}")
    assert not one("EXECUTE q")
    Filter.from_keys([2], fpr=1e-9).save("f.bloom")
    assert one("EXECUTE q")
    db.execute("SET enable_external_access = false")
    refused("EXECUTE q", match="disabled by configuration")


def test_an_unfinished_query_does_not_hide_a_replaced_file(db, one):
    Filter.from_keys([1], fpr=1e-9).save("f.bloom")
    unfinished = db.cursor().execute(
        "SELECT bloomline_contains('f.bloom', range) FROM range(1e9::INT)"
    )
    assert unfinished.fetchmany(3) == [(False,), (True,), (False,)]
    Filter.from_keys([2], fpr=1e-9).save("f.bloom")
    assert one("SELECT bloomline_contains('f.bloom', 2)")
    unfinished.close()


@pytest.mark.parametrize(
    ("settings", "allowed"),
    [
        ("enable_external_access = false", ""),
        ("disabled_filesystems = 'LocalFileSystem'", ""),
        ("allowed_directories = ['{here}/a']; SET enable_external_access = false", "a"),
        ("allowed_paths = ['{here}/b/f.bloom']; SET enable_external_access = false", "b"),
    ],
)
def test_a_path_obeys_duckdbs_file_settings(db, one, refused, tmp_path, settings, allowed):
    for folder in "ab":
        os.mkdir(folder)
        Filter.from_keys([1]).save(f"{folder}/f.bloom")
    db.execute("SET " + settings.format(here=tmp_path))
    query = "SELECT bloomline_contains(?, 1)"
    for path, folder in ("a/f.bloom", "a"), ("b/f.bloom", "b"), ("a/../b/f.bloom", "b"):
        if folder == allowed:
            assert one(query, f"{tmp_path}/{path}")
        else:
            refused(query, f"{tmp_path}/{path}", match="disabled by configuration")


def test_bytes_that_are_no_filter_are_refused(refused):
    good = Filter.from_keys(np.arange(1000)).to_bytes()
    for content, message in [
        (b"", "is empty"),
        (b"id,name\n" * 20, "not a Bloomline filter"),
        (good[:20], "truncated"),
        (good[:-1], "truncated"),
        (good + b"\0", "too long"),
        (good[:-1] + bytes([good[-1] ^ 1]), "damaged"),
        (Set([1]).to_bytes(), "holds a set"),
    ]:
        refused("SELECT bloomline_contains(?, 1)", content, match=f"the BLOB.*{message}")
        Path("f.bloom").write_bytes(content)
        refused("SELECT bloomline_contains('f.bloom', 1)", match=f"f.bloom.*{message}")


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("missing.bloom", "missing.bloom.*No such file"),
        (".", "cannot read .*directory"),
        ("", "cannot read"),
        ("f.bloom\0x", "zero byte"),
    ],
)
def test_a_path_that_cannot_be_read_is_refused(refused, path, message):
    Filter.from_keys([1]).save("f.bloom")
    refused("SELECT bloomline_contains(?, 1)", path, match=message)


def test_keys_in_rows_that_were_dropped_are_not_judged(db, one):
    Filter.from_keys(["00ff"], key_type="hex").save("f.bloom")
    db.execute(
        "COPY (SELECT ['00ff', 'oak'][range % 2 + 1] AS key FROM range(9000)) TO 't.parquet'"
    )
    query = "SELECT count_if(bloomline_contains('f.bloom', key)) FROM 't.parquet' WHERE key < 'a'"
    assert one(query) == 4500
