import uuid
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyspark import TaskContext
from pyspark.sql import functions as F

import bloomline
from bloomline import Filter
from bloomline.spark import build, where_present

BIG = 2**60 + 1  # No float holds it.


def test_nulls_empty_partitions_and_a_retry_give_the_bytes_of_one_machine(
    spark, executors, tmp_path
):
    @F.udf("boolean")
    def is_doomed():
        task = TaskContext.get()
        attempt = f"{task.partitionId()}-{task.attemptNumber()}"
        (tmp_path / attempt).touch()
        return attempt == "1-0"

    df = (
        spark.range(0, 6, numPartitions=6)
        .where("id < 4")  # Empties two partitions.
        .select("id", is_doomed.asNondeterministic()().alias("doomed"))
        .selectExpr("explode(sequence(id * 50000, id * 50000 + 49999)) AS id", "doomed")
        .where("IF(doomed AND id = 90000, raise_error('on purpose, after some keys'), true)")
        .selectExpr(f"IF(id < 50000 OR id % 7 = 0, NULL, id + {BIG}) AS id")  # One is all nulls.
    )
    ids = np.arange(50_000, 200_000)
    alone = Filter(150_000, 1e-6, seed=5)
    alone.add(ids[ids % 7 != 0] + BIG)

    assert build(df, "id", 1e-6, capacity=150_000, seed=5, tasks=6).to_bytes() == alone.to_bytes()
    assert {"1-0", "1-1"} <= {path.name for path in tmp_path.iterdir()}
    # Which executors get tasks is up to Spark.
    assert any("libbloomline_jni.so" in Path(f"/proc/{pid}/maps").read_text() for pid in executors)


def test_the_keys_are_counted_without_the_nulls_and_names_are_literal(spark):
    name = "a.b `c` *"
    text = "IF(id % 9 = 0, NULL, concat('é', id, repeat('x', IF(id % 5000 = 1, 400000, id % 40))))"
    df = spark.range(0, 30_000, numPartitions=2).select(F.expr(text).alias(name), "id")
    words = [f"é{i}" + "x" * (400_000 if i % 5000 == 1 else i % 40) for i in range(30_000) if i % 9]
    assert build(df, name).to_bytes() == Filter.from_keys(pa.array(words)).to_bytes()


def test_tasks_that_saw_different_kinds_of_float_agree_with_one_machine(spark):
    key = F.when(F.col("id") == 0, 2.0**60).otherwise(F.col("id") / 2)
    built = build(spark.range(0, 4, numPartitions=2), key, capacity=4)
    assert built.key_kind == "large floats"
    assert built.to_bytes() == Filter.from_keys(np.array([2.0**60, 0.5, 1, 1.5])).to_bytes()


def test_no_keys_give_an_empty_filter_with_the_options(spark):
    empty = Filter(0, trim=True).to_bytes()
    assert build(spark.range(0), "id", trim=True).to_bytes() == empty
    assert build(spark.range(0, 1, 1, 1), F.lit(None), trim=True).to_bytes() == empty


def test_overfill_is_judged_on_the_union_and_loses_no_key(spark):
    df = spark.range(0, 20_000, numPartitions=2)  # Each half fits.
    with pytest.raises(bloomline.OverfillError) as raised:
        build(df, "id", capacity=10_000)
    assert raised.value.needed_capacity == pytest.approx(20_000, rel=0.05)
    assert build(df, "id", capacity=10_000, allow_overfill=True).contains(np.arange(20_000)).all()


def test_a_dataframe_that_grows_after_the_count_is_an_overfill(spark, tmp_path):
    @F.udf("long")
    def size():
        has_run = any(tmp_path.iterdir())
        (tmp_path / uuid.uuid4().hex).touch()
        return 10_000 if has_run else 10

    df = spark.range(0, 1, numPartitions=1).select(size.asNondeterministic()().alias("size"))
    with pytest.raises(bloomline.OverfillError, match="capacity is 10,"):
        build(df.selectExpr("explode(sequence(1, size)) AS id"), "id")


def test_a_filter_of_many_parts_from_many_tasks_arrives_whole(spark):
    alone = Filter(56_000_000)
    alone.add(np.arange(90_000))
    df = spark.range(0, 90_000, numPartitions=9)
    assert build(df, "id", capacity=56_000_000, tasks=9) == alone


@pytest.mark.slow
def test_a_filter_past_2_gib_is_built_and_used(spark):
    """That is Spark's limit on a record, and more than the heap of any JVM here."""
    df = spark.range(0, 1_000_000, numPartitions=1)
    built = build(df, "id", capacity=1_800_000_000)
    assert built.nbytes > 2**31
    assert built.count(np.arange(2_000_000)) == built.count(np.arange(1_000_000)) == 1_000_000
    assert where_present(spark.range(2_000_000), "id", built).count() == 1_000_000
