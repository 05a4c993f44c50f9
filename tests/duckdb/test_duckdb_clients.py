"""Loading the extension, from Python and from DuckDB's own shell, and the manual's SQL."""

import os
import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import bloomline.duckdb
from bloomline import Filter


def shell(script, *options):
    pytest.importorskip("duckdb_cli", reason="DuckDB's shell is not installed")
    command = [sys.executable, "-m", "duckdb_cli", "-no-init", "-bail", "-csv", "-noheader"]
    return subprocess.run([*command, *options], input=script, capture_output=True, text=True)


def test_the_shell_loads_the_extension_only_if_unsigned_ones_are_allowed(extension):
    Filter.from_keys([3, 5], fpr=1e-9).save("f.bloom")
    script = f"""
        LOAD '{extension}';
        FROM range(9) WHERE bloomline_contains('f.bloom', range);
        SELECT hex(bloomline_build(range)) FROM range(9);
        SELECT DISTINCT hex(bloomline_build(range) OVER ()) FROM range(9);
        SELECT bloomline_contains('f.bloom', 'oak');
    """
    built = Filter.from_keys(range(9)).to_bytes().hex().upper()
    done = shell(script, "-unsigned")
    assert done.stdout.split() == ["3", "5", built, built]
    assert (done.returncode, "the keys given are text" in done.stderr) == (1, True)
    assert "signature" in shell(script).stderr


def test_the_manuals_sql_runs_in_the_shell(extension):
    page = (Path(__file__).parents[2] / "docs/duckdb.md").read_text()
    Path("bloomline.duckdb_extension").symlink_to(extension)
    setup, *_ = re.findall(r"^```python\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    subprocess.run([sys.executable, "-c", setup], check=True)
    samples = re.findall(r"^```sql\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    done = shell("".join(samples), "-unsigned")
    assert (done.returncode, done.stderr) == (0, "")


def test_connect_takes_duckdbs_arguments_and_leaves_the_database_clean():
    with bloomline.duckdb.connect(Path("it's.db")) as first, bloomline.duckdb.connect("it's.db"):
        first.execute("CREATE TABLE t AS SELECT bloomline_build(7) AS f")
    with bloomline.duckdb.connect("it's.db", read_only=True, config={"threads": 1}) as second:
        query = "SELECT bloomline_contains(f, 7), current_setting('threads') FROM t"
        assert second.sql(query).fetchall() == [(True, 1)]
    with duckdb.connect("it's.db") as plain:
        assert plain.sql("SELECT * FROM t").fetchall() == [(Filter.from_keys([7]).to_bytes(),)]


def test_connect_allows_no_further_unsigned_extension_unless_asked(one, refused):
    query = "SELECT current_setting('allow_unsigned_extensions')"
    assert not one(query)
    refused("SET allow_unsigned_extensions = true", match="while database is running")
    with bloomline.duckdb.connect(config={"allow_unsigned_extensions": True}) as connection:
        assert connection.sql(query).fetchall() == [(True,)]


def test_a_package_without_the_extension_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr(bloomline.duckdb, "__file__", str(tmp_path / "duckdb.py"))
    with pytest.raises(bloomline.Error, match="without DuckDB's headers"):
        bloomline.duckdb.connect()


def test_the_extension_starts_no_thread():
    """With one thread allowed, all processor time is that of the caller."""
    program = """
import bloomline.duckdb, time
db = bloomline.duckdb.connect(config={"threads": 1})
others = lambda: time.process_time() - time.thread_time()
before, start = others(), time.thread_time()
db.execute("SET enable_progress_bar = false")
db.execute("SELECT bloomline_contains(bloomline_build(range), 1) FROM range(10000000)").fetchall()
print((others() - before) / (time.thread_time() - start))
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    assert float(subprocess.check_output([sys.executable, "-c", program], env=environment)) < 0.01
