import os
import uuid

import numpy as np
import pyarrow as pa
import pytest
from pyspark import TaskContext
from pyspark.sql import functions as F

import bloomline
from bloomline import Filter, _core
from bloomline.spark import _checked, _fill_and_cut, _Recipe, build

BIG = 2**60 + 1  # No float holds it.


def test_nulls_empty_partitions_and_a_retry_give_the_bytes_of_one_machine(spark, tmp_path):
    def fail_once(batches):
        task = TaskContext.get()
        # A Python worker's parent is the daemon that its executor started.
        with open(f"/proc/{os.getppid()}/stat") as stat:
            executor = stat.read().rpartition(")")[2].split()[1]
        (tmp_path / f"{task.partitionId()}-{task.attemptNumber()}").write_text(executor)
        for batch in batches:
            yield batch
            if (task.partitionId(), task.attemptNumber()) == (1, 0):
                raise RuntimeError("this task fails on purpose, after it gave some keys")

    df = (
        spark.range(0, 300_000, numPartitions=6)
        .where("id < 200000")  # Empties two partitions.
        .selectExpr(f"IF(id < 50000 OR id % 7 = 0, NULL, id + {BIG}) AS id")  # One is all nulls.
        .mapInArrow(fail_once, "id long")
    )
    ids = np.arange(50_000, 200_000)
    alone = Filter(150_000, 1e-6, seed=5)
    alone.add(ids[ids % 7 != 0] + BIG)

    assert build(df, "id", 1e-6, capacity=150_000, seed=5, tasks=6).to_bytes() == alone.to_bytes()
    attempts = {path.name: int(path.read_text()) for path in tmp_path.iterdir()}
    assert {"1-0", "1-1"} <= set(attempts)
    executors = set(attempts.values())
    assert len(executors) == 2
    for pid in executors:
        with open(f"/proc/{pid}/cmdline") as command:
            assert "CoarseGrainedExecutorBackend" in command.read()


def test_the_keys_are_counted_without_the_nulls_and_names_are_literal(spark):
    name = "a.b `c` *"
    words = pa.array(["", None, "é", "日本", "007", "x" * 100_000])
    df = spark.createDataFrame(pa.table({name: words, "a": range(6)}))
    assert build(df, name).to_bytes() == Filter.from_keys(words.drop_null()).to_bytes()


def test_tasks_that_saw_different_kinds_of_float_agree_with_one_machine(spark):
    key = F.when(F.col("id") == 0, 2.0**60).otherwise(F.col("id") / 2)
    built = build(spark.range(0, 4, numPartitions=2), key, capacity=4)
    assert built.key_kind == "large floats"
    assert built.to_bytes() == Filter.from_keys(np.array([2.0**60, 0.5, 1, 1.5])).to_bytes()


def test_no_rows_give_an_empty_filter(spark):
    assert build(spark.range(0), "id").to_bytes() == Filter(0).to_bytes()


def test_overfill_is_judged_on_the_union_and_loses_no_key(spark):
    df = spark.range(0, 20_000, numPartitions=2)  # Each half fits.
    with pytest.raises(bloomline.OverfillError) as raised:
        build(df, "id", capacity=10_000)
    assert raised.value.needed_capacity == pytest.approx(20_000, rel=0.05)
    assert build(df, "id", capacity=10_000, allow_overfill=True).contains(np.arange(20_000)).all()


def test_a_dataframe_that_grows_after_the_count_is_an_overfill(spark, tmp_path):
    def grow(_):
        size = 10_000 if any(tmp_path.iterdir()) else 10
        (tmp_path / uuid.uuid4().hex).touch()
        yield pa.record_batch({"id": np.arange(size)})

    with pytest.raises(bloomline.OverfillError, match="capacity is 10,"):
        build(spark.range(0, 1, numPartitions=1).mapInArrow(grow, "id long"), "id")


@pytest.mark.parametrize(
    "capacity", [60_000_000, pytest.param(1_800_000_000, marks=pytest.mark.slow)]
)
def test_a_filter_of_many_parts_arrives_whole(spark, capacity):
    """The larger one is past Spark's limit of 2 GiB on a record, and the memory of every JVM."""
    df = spark.range(0, 1_000_000, numPartitions=2)
    alone = Filter(capacity)
    alone.add(np.arange(1_000_000))
    built = build(df, "id", capacity=capacity)
    assert built == alone
    assert bloomline.spark.where_present(df, "id", built).count() == 1_000_000


def rows_of(recipe, keys):
    batches = _fill_and_cut(recipe, [pa.record_batch({"key": keys})])
    return [tuple(row.values()) for batch in batches for row in batch.to_pylist()]


def test_pieces_of_runs_that_saw_other_keys_are_refused():
    recipe = _Recipe.of(Filter(10_000))
    first, second = rows_of(recipe, range(5000)), rows_of(recipe, range(1, 5001))
    assert len(list(_checked(first, recipe.nbytes))) == len(first) > 1
    for rows in first[:1] + second[1:], first[1:]:
        with pytest.raises(bloomline.Error, match="checkpoint"):
            list(_checked(rows, recipe.nbytes))


def test_an_executor_that_sizes_the_filter_otherwise_says_so():
    with pytest.raises(bloomline.Error, match="same build"):
        rows_of(_Recipe(capacity=1000, fpr=0.01, seed=0, nbytes=64, lines_per_key=1), [1])


@pytest.mark.parametrize("offset", [1, 2**64 - 1])
def test_a_piece_outside_the_filter_is_refused(offset):
    f = Filter(10)
    with pytest.raises(ValueError, match="outside"):
        _core.copy_piece(f, offset, f.nbytes)
    with pytest.raises(ValueError, match="outside"):
        _core.assemble([(offset, bytes(f.nbytes), "bytes")], 10, 0.01, 0, False)
