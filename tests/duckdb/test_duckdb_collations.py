"""Text that DuckDB compares by a collation is refused, since a filter would miss its matches."""

import subprocess
import sys
import uuid

import pytest

from bloomline import Filter, KeyKindError, isin

CALLS = [
    "SELECT bloomline_contains('names.bloom', {key}) FROM people",
    "FROM (SELECT {key} AS k FROM people) WHERE bloomline_contains('names.bloom', k)",
    "SELECT bloomline_build({key}) FROM people",
    "SELECT bloomline_build({key}) OVER () FROM people",
    "SELECT bloomline_build_with({{trim: true}}, id, {{name: {key}}}) FROM people",
]


@pytest.fixture(autouse=True)
def people(db):
    db.execute("""
        CREATE TABLE people (id INT, plain VARCHAR, label ENUM ('ANN'),
                             nocase VARCHAR COLLATE NOCASE, german VARCHAR COLLATE de);
        INSERT INTO people VALUES (1, 'ANN', 'ANN', 'ANN', 'ANN')""")
    Filter.from_keys(["ann"], fpr=1e-9, ignore_case=True).save("names.bloom")


@pytest.mark.parametrize(
    ("key", "collation"),
    [
        ("nocase", "nocase"),
        ("german", "de"),
        ("trim(nocase)", "nocase"),
        ("plain COLLATE NOCASE.NOACCENT", "nocase.noaccent"),
    ],
)
def test_text_with_a_collation_is_refused_and_its_bytes_are_not(db, refused, key, collation):
    for call in CALLS:
        refused(call.format(key=key), match=f"(?i)under the collation {collation}, .*encode")
        assert db.execute(call.format(key=f"encode({key})")).fetchone()[0]


@pytest.mark.parametrize("run", ["sql", "execute"])
@pytest.mark.parametrize("key", ["nocase", "german", "plain COLLATE NOACCENT", "id, {k: nocase}"])
def test_python_refuses_a_result_with_a_collation(db, run, key):
    for call in Filter.from_keys, lambda keys: isin(["ann"], keys):
        with pytest.raises(KeyKindError, match=r"is text under the collation .*encode"):
            call(getattr(db, run)(f"SELECT {key} FROM people"))


def test_python_takes_the_bytes_of_such_text(db):
    assert "aNn" in Filter.from_keys(db.sql("SELECT encode(nocase) FROM people"), ignore_case=True)
    for key in "plain", "nocase COLLATE C", 'nocase COLLATE "binary"':
        assert isin(["ANN", "ann"], db.sql(f"SELECT {key} FROM people")).tolist() == [True, False]


def test_a_grouped_build_is_refused_too(refused, one):
    query = "SELECT bloomline_build({}) FROM people GROUP BY id"
    refused(query.format("nocase"), match="argument 1 is text under")
    assert "ANN" in Filter.from_bytes(one(query.format("encode(nocase)")))


@pytest.mark.parametrize("call", ["({}) OVER (ORDER BY i ROWS 100 PRECEDING)", "({})"])
def test_a_call_that_has_passed_does_not_excuse_the_one_beside_it(db, refused, call):
    db.execute("CREATE TABLE crowd AS SELECT range AS i, plain, nocase FROM people, range(5000)")
    plain, nocase = (f"bloomline_build{call.format(key)}" for key in ("plain", "nocase"))
    rest = "FROM crowd" if "OVER" in call else "FROM crowd GROUP BY i"
    assert "ANN" in Filter.from_bytes(db.sql(f"SELECT {plain} {rest}").fetchall()[-1][0])
    refused(f"SELECT {plain}, {nocase} {rest} LIMIT 1", match="argument 1 is text under")


def test_the_remedy_finds_what_the_join_does(one):
    built = one("SELECT bloomline_build_with({ignore_case: true}, encode(nocase)) FROM people")
    assert one("SELECT count(*) FROM people JOIN (SELECT 'aNn' AS k) ON nocase = k") == 1
    assert one("SELECT bloomline_contains(?, 'aNn')", built)


def test_the_remedy_suits_uuids(one):
    key = uuid.UUID(int=2**127 + 0xABC)
    query = "SELECT bloomline_contains(?, encode(upper(?) COLLATE NOCASE))"
    assert one(query, Filter.from_keys([key]).to_bytes(), str(key))


@pytest.mark.parametrize("collation", ["C", "POSIX", '"binary"'])
def test_a_collation_that_compares_bytes_is_accepted(db, one, collation):
    db.execute("SET default_collation = 'nocase'")
    assert one(CALLS[0].format(key=f"nocase COLLATE {collation}"))


@pytest.mark.parametrize("key", ["plain", "label"])
def test_the_default_collation_is_read_each_time_that_a_query_runs(db, one, key):
    db.execute("PREPARE ask AS " + CALLS[0].format(key=key))
    assert one("EXECUTE ask")
    db.execute("SET default_collation = 'nocase'")
    with pytest.raises(Exception, match=r"argument 2 is text under the default_collation nocase"):
        one("EXECUTE ask")
    assert one(CALLS[0].format(key=f"encode({key})"))
    assert one("SELECT bloomline_contains(bloomline_build(id), 1) FROM people")


def test_the_check_starts_no_thread():
    """The extension and Python each open a database of their own, once for each process."""
    program = """
import bloomline.duckdb, os, pyarrow
db = bloomline.duckdb.connect()
before = set(os.listdir("/proc/self/task"))
db.execute("SELECT bloomline_build('oak')").fetchall()
bloomline.Set(db.sql("SELECT 'oak'"))
assert set(os.listdir("/proc/self/task")) <= before
"""
    subprocess.run([sys.executable, "-c", program], check=True)
