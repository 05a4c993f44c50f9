import duckdb
import pytest

import bloomline
import bloomline.duckdb


@pytest.fixture(autouse=True)
def extension(tmp_path, monkeypatch):
    """The extension's path. Each test runs in an empty folder of its own."""
    monkeypatch.chdir(tmp_path)
    try:
        return bloomline.duckdb.extension_path()
    except bloomline.Error:
        pytest.skip("the DuckDB extension is not built")


@pytest.fixture
def db():
    with bloomline.duckdb.connect(config={"threads": 4}) as connection:
        yield connection


@pytest.fixture
def one(db):
    """Runs a query, and returns its only value."""

    def run(query, *parameters):
        ((value,),) = db.execute(query, parameters).fetchall()
        return value

    return run


@pytest.fixture
def refused(db, one):
    """Checks that a query fails with a message, and that the connection still works."""

    def check(query, *parameters, match):
        with pytest.raises(duckdb.Error, match=match):
            db.execute(query, parameters).fetchall()
        assert one("SELECT bloomline_contains(bloomline_build(1), 1)")

    return check
