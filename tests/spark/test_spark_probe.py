import os
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark.sql import functions as F

from bloomline import Filter
from bloomline.spark import where_present

BIG = 2**60 + 1  # No float holds it.


def test_the_rows_kept_are_those_of_one_machine_with_their_other_columns_untouched(spark):
    name = "user.id `x`"
    df = spark.range(0, 40_000, numPartitions=4).where("id < 30000")
    df = df.select(
        F.when(F.col("id") % 5 != 0, F.col("id") + BIG).alias(name),
        F.expr("collate(string(id), 'UTF8_LCASE')").alias("text"),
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
    for name in "boolean", "byte", "short", "int", "long", "float", "double":
        df = where_present(df, F.col("id").cast(name), numbers)
    for key in F.col("id").cast("string"), F.col("id").cast("string").cast("binary"):
        df = where_present(df, key, texts)
    assert [row.id for row in df.collect()] == [1]
    assert where_present(df, F.lit(None), texts).count() == 0


def test_nan_and_negative_zero_match_as_in_a_join(spark):
    other_nan = np.array([0xFFF8000000000123], np.uint64).view(np.float64)[0]
    df = spark.createDataFrame(pa.table({"x": [-0.0, other_nan, None, 2.5], "row": range(4)}))
    kept = where_present(df, "x", Filter.from_keys(np.array([0.0, np.nan]), fpr=1e-9))
    assert sorted(row.row for row in kept.collect()) == [0, 1]


def test_a_filter_is_shipped_once_for_each_state_and_mapped(spark):
    def mapped_files(batches):
        list(batches)
        # The function that probes runs in another worker, under the same daemon.
        daemon = os.getppid()
        workers = Path(f"/proc/{daemon}/task/{daemon}/children").read_text().split()
        maps = "".join(Path(f"/proc/{pid}/maps").read_text() for pid in workers)
        yield pa.record_batch({"maps": [maps]})

    df = spark.range(0, 100, numPartitions=2)
    before = set(spark.sparkContext.listFiles)
    f = Filter(1000, 1e-9)
    f.add([1, 99])
    earlier = where_present(df, "id", f)
    where_present(df, "id", f.copy())
    (shipped,) = set(spark.sparkContext.listFiles) - before

    f.add(2)
    assert where_present(df, "id", f).count() == 3
    assert earlier.count() == 2
    seen = earlier.mapInArrow(mapped_files, "maps string").collect()
    assert [Path(shipped).name in row.maps for row in seen] == [True, True]
