"""The rows of a scan are probed in batches, which changes nothing but the speed."""

import uuid

import numpy as np
import pytest
from pyspark.sql import functions as F

from bloomline import Filter
from bloomline.spark import register, where_present

ROWS = 6000


def large_filter(keys):
    """Integers and text are probed in batches only if their filter is large."""
    f = Filter(4_000_000)
    f.add(keys)
    return f


THIRDS = large_filter(np.arange(0, ROWS, 3))


def plan_of(df):
    return df._jdf.queryExecution().executedPlan().toString()


def ids_of(df):
    return sorted(row.id for row in df.collect())


@pytest.fixture(scope="module")
def files(spark, tmp_path_factory):
    """Three files, for two tasks. Some rows are larger than a batch's buffer."""
    path = str(tmp_path_factory.mktemp("batches") / "table")
    text = "repeat(string(id % 10), IF(id % 999 = 0, 600000, id % 500)) AS text"
    columns = "id", text, "IF(id % 2 = 0, id, NULL) AS even", "id div 2000 AS part"
    spark.range(0, ROWS, 1, 1).selectExpr(*columns).write.partitionBy("part").parquet(path)
    return spark.read.parquet(path)


def test_rows_of_any_size_arrive_whole_and_in_order(files):
    kept = where_present(files, "id", THIRDS)
    assert "BloomlineFilter" in plan_of(kept)
    assert kept.collect() == files.where("id % 3 = 0").collect()


def test_text_and_null_keys(files):
    kept = where_present(files, "even", THIRDS)
    assert ids_of(kept.select("id")) == list(range(0, ROWS, 6))
    kept = where_present(files, "text", large_filter(["55555", "9" * 600_000])).select("id")
    assert ids_of(kept) == sorted([999, *range(5, ROWS, 500)])
    assert "BloomlineFilter" in plan_of(kept)


def test_batches_are_used_only_where_they_are_faster(spark):
    def is_batched(columns, key, f):
        df = spark.range(1).selectExpr(*columns).localCheckpoint(eager=False)
        return "BloomlineFilter" in plan_of(where_present(df, key, f))

    numbers = [f"id + {i} AS n{i}" for i in range(6)]
    assert is_batched(numbers[:5], "n0", THIRDS)
    assert not is_batched(numbers, "n0", THIRDS)
    assert not is_batched(["id", "array(id)"], "id", THIRDS)
    assert not is_batched(["id"], "id", Filter(10))
    assert is_batched(numbers[:2], ["n0", "n1"], Filter(10))


def test_the_scan_still_skips_columns_and_files(files):
    kept = where_present(files, "id", THIRDS).where("part = 1 AND id > 3990").select("id")
    assert ids_of(kept) == [3993, 3996, 3999]
    for text in "BloomlineFilter", "struct<id:bigint>", "GreaterThan(id,3990)", "(part#":
        assert text in plan_of(kept)


def test_the_terms_of_a_condition_keep_their_order(spark):
    register(spark, "is_third", THIRDS)
    register(spark, "is_small", large_filter([3, 4, 6, 9]))
    kept = spark.range(ROWS).where(
        "id != 6 AND is_third(IF(id = 6, raise_error('too early'), id)) AND is_small(id)"
        " AND IF(id IN (3, 9), true, raise_error('too early'))"
    )
    assert ids_of(kept) == [3, 9]
    assert plan_of(kept).count("BloomlineFilter") == 2


def test_a_null_check_guards_the_terms_before_it_as_it_does_without_batches(spark):
    register(spark, "is_third", THIRDS)
    rows = spark.range(13).selectExpr("id", "IF(id % 2 = 0, id, NULL) AS even").localCheckpoint()
    condition = "coalesce(even, raise_error('unguarded')) >= 0 AND {} AND even IS NOT NULL"
    assert ids_of(rows.where(condition.format("id % 3 = 0"))) == [0, 6, 12]
    kept = rows.where(condition.format("is_third(id)"))
    assert ids_of(kept) == [0, 6, 12]
    assert "BloomlineFilter" in plan_of(kept)


def test_a_batch_reads_ahead_of_a_limit(spark):
    register(spark, "is_known", large_filter([uuid.UUID(int=0)]))
    key = f"IF(id = 0, '{uuid.UUID(int=0)}', 'oak') AS key"
    rows = spark.range(0, 9, 1, 1).selectExpr(key).localCheckpoint()
    with pytest.raises(Exception, match="is not a UUID"):
        rows.where("is_known(key)").first()
    assert rows.where("length(key) = 36 AND is_known(key)").count() == 1


def test_a_probe_that_is_negated_or_optional_keeps_its_meaning(spark):
    register(spark, "is_third", THIRDS)
    assert ids_of(spark.range(6).where("NOT is_third(id)")) == [1, 2, 4, 5]
    assert ids_of(spark.range(6).where("is_third(id) OR id = 1")) == [0, 1, 3]


def test_joins_and_subqueries_keep_the_batches(spark):
    register(spark, "is_third", THIRDS)
    kept = spark.sql("""
        SELECT a.id FROM range(30) a JOIN (SELECT max(id) AS id FROM range(30) GROUP BY id) b
        ON a.id = b.id
        WHERE is_third(a.id + (SELECT min(id) FROM range(1, 9) WHERE is_third(id)))
          AND EXISTS (SELECT 1 FROM range(10) c WHERE c.id = a.id AND is_third(c.id))""")
    assert ids_of(kept) == [0, 3, 6, 9]
    assert "BloomlineFilter" in plan_of(kept).partition("Initial Plan")[0]


def test_each_row_knows_the_file_that_it_came_from(spark, files):
    # The join keeps input_file_name() out of the scan's own projection.
    others = F.broadcast(spark.range(ROWS))
    assert files.rdd.getNumPartitions() < 3
    kept = where_present(files, "id", THIRDS).join(others, "id")
    rows = kept.select("part", F.input_file_name()).collect()
    assert len(rows) == ROWS // 3
    assert all(f"/part={part}/" in name for part, name in rows)


def test_a_stream_keeps_its_state_across_a_probe(spark, tmp_path):
    def add_file_and_count():
        spark.range(0, 9, 1, 1).write.mode("append").parquet(str(tmp_path / "input"))
        query.processAllAvailable()
        return spark.table("counts").first()[0]

    (tmp_path / "input").mkdir()
    stream = spark.readStream.schema("id long").parquet(str(tmp_path / "input"))
    counts = where_present(stream, "id", THIRDS).groupBy().count().writeStream
    query = counts.format("memory").queryName("counts").outputMode("complete").start()
    try:
        assert [add_file_and_count(), add_file_and_count()] == [3, 6]
    finally:
        query.stop()
