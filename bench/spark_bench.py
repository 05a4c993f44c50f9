"""bloomline.spark beside Spark's own Bloom filter, on two executors of one core each."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from pyspark.sql import Column, DataFrame, SparkSession, functions

import bloomline.spark
from harness import Contender, Role, Suite

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples" / "spark"))
from local_cluster import EXECUTORS, local_cluster

FPR = 0.01
# Spreads the ids over 63 bits, for the price of one multiplication.
STRIDE = 9_999_999_967
# Spark's filter travels inside the plan, so the probes use a tenth of the keys.
PROBED_SHARE = 10
REPEATS = 3


def table(spark: SparkSession, rows: int) -> DataFrame:
    # One partition for each core is the best case for Spark, which makes a filter for each.
    return spark.range(0, rows * STRIDE, STRIDE, EXECUTORS)


def java(value: Any, name: str) -> Any:
    """A Java object behind PySpark, which exposes neither `bloomFilter` nor `might_contain`."""
    return getattr(value, name)


def spark_filter(df: DataFrame, capacity: int) -> Any:
    return java(df, "_jdf").stat().bloomFilter("id", capacity, FPR)


def might_contain(spark: SparkSession, saved_filter: Column, key: Column) -> Column:
    sql = java(spark, "_jvm").org.apache.spark.sql
    expression = java(spark, "_jsparkSession").expression
    call = sql.catalyst.expressions.BloomFilterMightContain(
        expression(java(saved_filter, "_jc")), expression(java(key, "_jc"))
    )
    return Column(sql.classic.ExpressionUtils.column(call))


def expect(condition: bool, what: str) -> None:
    if not condition:
        raise AssertionError(what)


def compare_builds(suite: Suite, spark: SparkSession, rows: int) -> None:
    df = table(spark, rows)
    alone = bloomline.Filter(rows, FPR)
    for first in range(0, rows, rows // 10):
        alone.add(np.arange(first, first + rows // 10) * STRIDE)

    def check_ours(built: bloomline.Filter) -> dict[str, float]:
        expect(built == alone, "the filter differs from one that was built here")
        return {"filter_bytes": built.nbytes}

    def check_theirs(built: Any) -> dict[str, float]:
        sample = range(0, rows, rows // 100)
        expect(all(built.mightContainLong(i * STRIDE) for i in sample), "a key is missing")
        expect(built.expectedFpp() < 2 * FPR, "Spark's filter is too small for the rate")
        return {"filter_bytes": built.bitSize() / 8}

    def ours() -> bloomline.Filter:
        return bloomline.spark.build(df, "id", FPR, capacity=rows)

    def theirs() -> Any:
        return spark_filter(df, rows)

    contenders = [
        Contender("bloomline.spark.build", "ours", ours, check_ours, EXECUTORS, REPEATS),
        Contender("stat.bloomFilter", "peer", theirs, check_theirs, EXECUTORS, REPEATS),
    ]
    suite.compare("spark build", rows, contenders)


def compare_probes(suite: Suite, spark: SparkSession, rows: int, key_type: str) -> None:
    df, present = table(spark, rows), rows // PROBED_SHARE
    key = functions.col("id").cast(key_type)
    ours = bloomline.spark.build(table(spark, present), key, FPR, capacity=present)

    # Spark's filter takes only 64-bit integers, so its own joins hash other keys first.
    their_key = key if key_type == "long" else functions.xxhash64(key)
    stream = java(spark, "_jvm").java.io.ByteArrayOutputStream()
    spark_filter(table(spark, present).select(their_key.alias("id")), present).writeTo(stream)
    literal = functions.lit(bytes(stream.toByteArray()))
    # Those joins pass the filter as a subquery, which is faster than a literal in the plan.
    subquery = spark.range(0, 1, 1, 1).select(literal.alias("filter")).localCheckpoint().scalar()

    def check(kept: int) -> dict[str, float]:
        rate = (kept - present) / (rows - present)
        expect(0 <= rate < 2 * FPR, f"{kept} rows were kept, of which {present} should be")
        return {"fpr": rate}

    def contender(name: str, role: Role, keep: Callable[[], DataFrame]) -> Contender:
        return Contender(name, role, lambda: keep().count(), check, EXECUTORS, REPEATS)

    def row_by_row() -> DataFrame:
        bloomline.spark.register(spark, "is_present", ours)
        return df.where("is_present(id) OR id = -1")  # No probe under OR is batched.

    contenders = [
        contender("where_present", "ours", lambda: bloomline.spark.where_present(df, key, ours)),
        contender(
            "might_contain", "peer", lambda: df.where(might_contain(spark, subquery, their_key))
        ),
    ]
    if key_type == "long":
        contenders.append(contender("our probe, row by row", "ours", row_by_row))
    suite.compare(f"spark probe, {key_type}", rows, contenders)


def compare_joins(suite: Suite, spark: SparkSession, rows: int) -> None:
    """One order in twenty is of a wanted customer. Those are too many for Spark to broadcast."""
    customers = spark.range(0, rows, 20, EXECUTORS).selectExpr("id AS customer", "id % 7 AS region")
    orders = spark.range(0, rows, 1, EXECUTORS).selectExpr(
        f"pmod(xxhash64(id), {rows}) AS customer", "id", "xxhash64(id, 1) % 100000 AS cents"
    )
    context = java(spark.sparkContext, "_jsc").sc()

    def shuffled_so_far() -> int:
        context.listenerBus().waitUntilEmpty()
        executors = context.statusStore().executorList(True)
        return sum(executors.apply(i).totalShuffleWrite() for i in range(executors.size()))

    def join(candidates: DataFrame) -> list[Any]:
        joined = candidates.join(customers, "customer").groupBy("region")
        return sorted(joined.agg(functions.sum("cents"), functions.max("id")).collect())

    def prefiltered() -> list[Any]:
        wanted = bloomline.spark.build(customers, "customer", FPR)
        return join(bloomline.spark.where_present(orders, "customer", wanted))

    results, totals = [], [shuffled_so_far()]

    def check(result: list[Any]) -> dict[str, float]:
        results.append(result)
        totals.append(shuffled_so_far())
        expect(len(result) == 7 and result == results[0], "the joins disagree")
        return {"shuffled_bytes": totals[-1] - totals[-2]}

    contenders = [
        Contender("build, where_present and join", "ours", prefiltered, check, EXECUTORS, 2),
        Contender("join", "peer", lambda: join(orders), check, EXECUTORS, 2),
    ]
    suite.compare("spark join", rows, contenders)


def main() -> None:
    suite = Suite("spark", __doc__)
    rows = 2_000_000 if suite.quick else 100_000_000
    # Spark's own build needs this much memory.
    with local_cluster(memory_mb=3072) as spark:
        spark.conf.unset("spark.sql.shuffle.partitions")
        # Left alone, Spark silently caps its filter at 8 MiB, whatever rate was asked for.
        for name in "maxNumItems", "maxNumBits":
            spark.conf.set(f"spark.sql.optimizer.runtime.bloomFilter.{name}", 2**40)
        # Nobody is charged for starting executors, or for loading classes.
        warm_up = table(spark, 2_000_000)
        bloomline.spark.build(warm_up, "id")
        spark_filter(warm_up, 2_000_000)

        if suite.wants("spark build"):
            compare_builds(suite, spark, rows)
        for key_type, count in ("long", rows), ("string", rows // 4):
            if suite.wants(f"spark probe, {key_type}"):
                compare_probes(suite, spark, count, key_type)
        if suite.wants("spark join"):
            compare_joins(suite, spark, rows * 2 // 5)


if __name__ == "__main__":
    main()
