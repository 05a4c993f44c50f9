"""bloomline.spark beside Spark's own Bloom filter, on two executors of one core each."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession, functions
from pyspark.sql.pandas.functions import arrow_udf

import bloomline.spark
from harness import Contender, Role, Suite

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples" / "spark"))
from local_cluster import ARROW_SETTINGS, EXECUTORS, local_cluster

FPR = 0.01
# Spreads the ids over 63 bits, for the price of one multiplication.
STRIDE = 9_999_999_967
# Spark's filter travels as a literal in the plan, so the probes use a tenth of the keys.
PROBED_SHARE = 10


def table(spark: SparkSession, rows: int) -> DataFrame:
    # One partition for each core is the best case for Spark, which makes a filter for each.
    return spark.range(0, rows * STRIDE, STRIDE, EXECUTORS)


def java(value: Any, name: str) -> Any:
    """A Java object behind PySpark, which exposes neither `bloomFilter` nor `might_contain`."""
    return getattr(value, name)


def spark_filter(df: DataFrame, capacity: int) -> Any:
    return java(df, "_jdf").stat().bloomFilter("id", capacity, FPR)


def set_up(spark: SparkSession) -> None:
    """Gives both sides their best settings."""
    # Left alone, Spark silently caps its filter at 8 MiB, whatever rate was asked for.
    limits = {
        f"spark.sql.optimizer.runtime.bloomFilter.{name}": 2**40
        for name in ("maxNumItems", "maxNumBits")
    }
    for name, value in (ARROW_SETTINGS | limits).items():
        spark.conf.set(name, value)


def expect(condition: bool, what: str) -> None:
    if not condition:
        raise AssertionError(what)


def compare_builds(suite: Suite, spark: SparkSession, rows: int) -> None:
    df = table(spark, rows)
    alone = bloomline.Filter(rows, FPR)
    for ids in np.array_split(np.arange(rows), 10):
        alone.add(ids * STRIDE)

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

    def untuned() -> bloomline.Filter:
        for name in ARROW_SETTINGS:
            spark.conf.unset(name)
        built = ours()
        set_up(spark)
        return built

    def theirs() -> Any:
        return spark_filter(df, rows)

    contenders = [
        Contender("bloomline.spark.build", "ours", ours, check_ours, EXECUTORS, repeats=3),
        Contender("stat.bloomFilter", "peer", theirs, check_theirs, EXECUTORS, repeats=3),
        Contender("build, default Arrow settings", "ours", untuned, check_ours, EXECUTORS, 1),
    ]
    suite.compare("spark build", rows, contenders)


def compare_probes(suite: Suite, spark: SparkSession, rows: int) -> None:
    df, present = table(spark, rows), rows // PROBED_SHARE
    ours = bloomline.spark.build(table(spark, present), "id", FPR, capacity=present)
    jvm = java(spark, "_jvm")
    stream = jvm.java.io.ByteArrayOutputStream()
    spark_filter(table(spark, present), present).writeTo(stream)
    theirs = functions.lit(bytes(stream.toByteArray()))
    sql = jvm.org.apache.spark.sql

    def might_contain() -> DataFrame:
        expression = java(spark, "_jsparkSession").expression
        call = sql.catalyst.expressions.BloomFilterMightContain(
            expression(java(theirs, "_jc")), expression(java(df["id"], "_jc"))
        )
        return df.where(Column(sql.classic.ExpressionUtils.column(call)))

    def is_small(ids: pa.Array) -> pa.Array:
        return pa.array(ids.to_numpy() < present * STRIDE)

    def check(kept: int) -> dict[str, float]:
        rate = (kept - present) / (rows - present)
        expect(0 <= rate < 2 * FPR, f"{kept} rows were kept, of which {present} should be")
        return {"fpr": rate}

    def contender(name: str, role: Role, keep: Callable[[], DataFrame]) -> Contender:
        return Contender(name, role, lambda: keep().count(), check, EXECUTORS, repeats=2)

    crossing = arrow_udf(is_small, "boolean")  # type: ignore[call-overload]
    contenders = [
        contender("where_present", "ours", lambda: bloomline.spark.where_present(df, "id", ours)),
        contender("might_contain, in the JVM", "peer", might_contain),
        contender("into Python and back, no filter", "ceiling", lambda: df.where(crossing("id"))),
    ]
    suite.compare("spark probe", rows, contenders)


def main() -> None:
    suite = Suite("spark", __doc__)
    rows = 5_000_000 if suite.quick else 100_000_000
    with local_cluster(memory_mb=3072) as spark:
        set_up(spark)
        # Nobody is charged for starting executors and workers, or for loading classes.
        warm_up = table(spark, 2_000_000)
        bloomline.spark.build(warm_up, "id")
        spark_filter(warm_up, 2_000_000)
        if suite.wants("spark build"):
            compare_builds(suite, spark, rows)
        if suite.wants("spark probe"):
            compare_probes(suite, spark, rows)


if __name__ == "__main__":
    main()
