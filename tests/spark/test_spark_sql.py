"""A filter as a SQL function, from Python, Java and Scala."""

import datetime as dt
import os
import re
import subprocess
from pathlib import Path

import pyspark
import pytest

from bloomline import Filter, GrowingFilter
from bloomline.spark import jar_path, register


def test_a_function_takes_any_expression_of_a_fitting_type(spark):
    register(spark, "is_wanted", Filter.from_keys([3, 8], 1e-9))
    query = """
        SELECT id, is_wanted(id), is_wanted(int(id) + 1.00), is_wanted(NULL), is_wanted(8),
               exists(array(id * 4), x -> is_wanted(x))
        FROM range(9) WHERE id IN (2, 3) ORDER BY id"""
    assert list(map(tuple, spark.sql(query).collect())) == [
        (2, False, True, False, True, True),
        (3, True, False, False, True, False),
    ]
    grouped = "SELECT id % 2 FROM range(9) GROUP BY id % 2 HAVING is_wanted(max(id))"
    assert spark.sql(grouped).collect() == [(0,)]


def test_two_calls_with_equal_arguments_are_one_expression(spark):
    register(spark, "is_third", Filter.from_keys([0, 3, 6], 1e-9))
    grouped = "SELECT is_third(id), count(*) FROM range(9) GROUP BY is_third(id)"
    assert sorted(spark.sql(grouped).collect()) == [(False, 6), (True, 3)]

    # A call that was accepted does not let a padded string through, though the types look alike.
    register(spark, "is_tree", Filter.from_keys(["ash"]))
    trees = spark.sql("SELECT 'ash' AS name")
    assert trees.where("is_tree(name)").collect() == [("ash",)]
    padded = trees.withMetadata("name", {"__CHAR_VARCHAR_TYPE_STRING": "char(5)"})
    with pytest.raises(Exception, match="pads such strings"):
        padded.where("is_tree(name)")


def test_a_compound_key_is_several_arguments_and_a_name_can_be_registered_again(spark):
    visits = GrowingFilter(fpr=1e-9, ignore_case=True)
    query = "SELECT id FROM range(5) WHERE visited(concat('U', id), date '2024-01-01' + int(id))"
    for user, day, expected in ("u1", 2, [(1,)]), ("u3", 4, [(1,), (3,)]):
        visits.add([(user, dt.date(2024, 1, day))])
        register(spark, "visited", visits)
        assert sorted(spark.sql(query).collect()) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("id", "keys held are .*text, but the keys given are numbers"),
        ("'a', 'b'", "give the same columns"),
        ("", "at least one column"),
        ("array('a')", "has the type array<string>"),
        ("collate('a', 'UTF8_LCASE')", "would miss"),
    ],
)
def test_a_call_that_could_silently_miss_is_refused_before_the_query_runs(
    spark, needs_spark, arguments, message
):
    if "collate" in arguments:
        needs_spark((4, 0))
    register(spark, "is_tree", Filter.from_keys(["ash"]))
    with pytest.raises(Exception, match=message):
        spark.sql(f"SELECT is_tree({arguments}) FROM range(1)")


@pytest.mark.slow
@pytest.mark.parametrize("isolated", [True, False])
def test_a_java_program_needs_only_the_jar(tmp_path, isolated):
    """Spark 4 isolates a Java program's sessions by default, and a stream has one of its own."""
    no_isolation = "spark.sql.artifact.isolation.enabled=false"
    home = Path(pyspark.__file__).parent
    source = Path(__file__).with_name("CountPresent.java")
    compile_it = ["javac", "-proc:none", "-cp", f"{jar_path()}:{home}/jars/*", "-d", ".", source]
    subprocess.run(compile_it, cwd=tmp_path, check=True)
    subprocess.run(["jar", "cf", "program.jar", "CountPresent.class"], cwd=tmp_path, check=True)
    f = Filter.from_keys(range(0, 1000, 10), 1e-9)
    f.save(tmp_path / "good.bloom")
    (tmp_path / "cut.bloom").write_bytes(f.to_bytes()[:-1])
    (tmp_path / "empty.bloom").touch()

    # The cluster keeps its work under SPARK_HOME, so give it one outside the installed package.
    for folder in "bin", "jars":
        (tmp_path / folder).symlink_to(home / folder)
    options = ["--master", "local-cluster[1,1,1024]", "--conf", "spark.ui.enabled=false"]
    options += ["--jars", jar_path(), "--class", "CountPresent"]
    options += [] if isolated else ["--conf", no_isolation]
    done = subprocess.run(
        ["bin/spark-submit", *options, "program.jar", "cut.bloom", "empty.bloom", "good.bloom"],
        cwd=tmp_path,
        env=os.environ | {"SPARK_HOME": str(tmp_path), "SPARK_LOCAL_IP": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    cut, empty, good = [line for line in done.stdout.splitlines() if line.startswith("result: ")]
    assert "cut.bloom is truncated" in cut
    assert "empty.bloom is empty" in empty
    assert good.startswith("result: 100 rows, 100 cached, ")
    has_sessions = isolated and not pyspark.__version__.startswith("3.")
    assert (no_isolation if has_sessions else "100 streamed") in good


@pytest.mark.slow
def test_the_manuals_scala_runs_in_sparks_shell(tmp_path):
    page = (Path(__file__).parents[2] / "docs/spark.md").read_text()
    (sample,) = re.findall(r"^```scala\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    Filter.from_keys(range(0, 100_000, 100), fpr=1e-9).save(tmp_path / "customers.bloom")
    home = Path(pyspark.__file__).parent
    options = ["--master", "local[1]", "--conf", "spark.ui.enabled=false", "--jars", jar_path()]
    done = subprocess.run(
        [home / "bin/spark-shell", *options],
        input=sample,
        cwd=tmp_path,
        env=os.environ | {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    assert "Long = 1000\n" in done.stdout, done.stdout + done.stderr
