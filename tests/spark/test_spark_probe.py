import gc
from pathlib import Path

import numpy as np
from pyspark.sql import functions as F

from bloomline import Filter, GrowingFilter
from bloomline.spark import where_present

BIG = 2**60 + 1  # No float holds it.


def test_the_rows_kept_are_those_of_one_machine_with_their_other_columns_untouched(spark):
    name = "user.id `x`"
    df = spark.range(0, 40_000, numPartitions=4).where("id < 30000")
    df = df.select(
        F.when(F.col("id") % 5 != 0, F.col("id") + BIG).alias(name),
        F.expr("string(id)").alias("text"),
    )
    f = Filter.from_keys(np.arange(0, 30_000, 3) + BIG)
    ids = np.arange(30_000)
    expected = ids[(ids % 5 != 0) & f.contains(ids + BIG)].tolist()

    kept = where_present(df, name, f)
    assert kept.schema == df.schema
    assert sorted(map(tuple, kept.collect())) == [(i + BIG, str(i)) for i in expected]


def test_every_key_type_matches_by_value(spark):
    numbers, texts = Filter.from_keys([1], fpr=1e-9), Filter.from_keys(["1"], fpr=1e-9)
    df = spark.range(0, 2, numPartitions=1)
    for name in "boolean", "byte", "short", "int", "long", "float", "double", "decimal(30, 4)":
        df = where_present(df, F.col("id").cast(name), numbers)
    for key in F.col("id").cast("string"), F.col("id").cast("string").cast("binary"):
        df = where_present(df, key, texts)
    assert [row.id for row in df.collect()] == [1]
    assert where_present(df, F.lit(None), texts).count() == 0


def test_nan_and_negative_zero_match_as_in_a_join(spark):
    df = spark.range(4).selectExpr("id", "array(-0D, sqrt(id - 9), NULL, 2.5D)[id] AS x")
    kept = where_present(df, "x", Filter.from_keys(np.array([0.0, np.nan]), fpr=1e-9))
    assert sorted(row.id for row in kept.collect()) == [0, 1]


def test_a_growing_filter_is_asked_in_all_its_stages(spark):
    g = GrowingFilter()
    g.add(np.arange(0, 900_000, 3))
    assert where_present(spark.range(900_000), "id", g).count() == g.count(np.arange(900_000))


def test_the_driver_answers_for_a_table_that_the_optimizer_reads(spark):
    df = spark.sql("SELECT * FROM VALUES ('ash'), ('oak'), (NULL) AS trees(name)")
    assert where_present(df, "name", Filter.from_keys(["ash"], 1e-9)).collect() == [("ash",)]


def mapped_filters(pid):
    return {word for word in Path(f"/proc/{pid}/maps").read_text().split() if ".bloom" in word}


def test_a_filter_is_shipped_once_for_each_state_and_mapped(spark, executors):
    df = spark.range(0, 100, numPartitions=8)
    before = set(spark.sparkContext.listFiles)
    f = Filter(1000, 1e-9)
    f.add([1, 99])
    earlier = where_present(df, "id", f)
    where_present(df, "id", f.copy())
    (shipped,) = set(spark.sparkContext.listFiles) - before

    f.add(2)
    assert where_present(df, "id", f).count() == 3
    assert earlier.count() == 2
    for pid in executors:
        assert Path(shipped).name in {Path(file).name for file in mapped_filters(pid)}


def test_old_filters_are_unmapped_but_not_while_a_query_may_use_them(spark):
    df = spark.sql("SELECT * FROM VALUES (0), (1) AS t(id)")
    held = where_present(df, "id", Filter.from_keys([0], 1e-9))
    context = spark.sparkContext
    driver = context._gateway.proc.pid
    before = mapped_filters(driver)
    for key in range(1, 40):
        where_present(df, "id", Filter.from_keys([key], 1e-9))
    gc.collect()
    for _ in range(50):
        context._jvm.System.gc()
        where_present(df, "id", Filter.from_keys([39], 1e-9))
        if len(mapped_filters(driver) - before) < 30:
            break
    assert len(mapped_filters(driver) - before) < 30
    assert held.collect() == [(0,)]
