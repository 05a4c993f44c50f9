"""What cannot work is refused on the driver, before any job starts."""

import datetime as dt
from decimal import Decimal

import pytest
from pyspark.errors import AnalysisException
from pyspark.sql import functions as F

import bloomline
from bloomline.spark import build, register, where_present


@pytest.fixture
def df(spark):
    """A DataFrame with no way to give a row: a job that reads it fails with another error."""
    rows = spark.range(1).where("IF(id = 0, raise_error('a job started'), true)")
    return rows.selectExpr("id", "string(id) AS text")


@pytest.mark.parametrize(
    ("expression", "message", "remedy"),
    [
        ("array(id)", "type array.*to_json", "to_json(key)"),
        ("struct(id)", "type struct.*separate columns", "key.id"),
        ("make_ym_interval(int(id))", "type interval year.*string", "string(key)"),
        ("collate(text, 'UTF8_LCASE')", "UTF8_LCASE: .*would miss", "collate(key, 'UTF8_BINARY')"),
        (
            "collate(text, 'UTF8_BINARY_RTRIM')",
            "RTRIM: .*would miss",
            "collate(key, 'UTF8_BINARY')",
        ),
    ],
)
def test_a_type_that_could_silently_miss_is_refused(df, needs_spark, expression, message, remedy):
    if "collate" in expression:
        needs_spark((4, 0))
    df = df.select(F.expr(expression).alias("key"))
    with pytest.raises(TypeError, match=f"column 'key' .*{message}"):
        build(df, "key")
    with pytest.raises(TypeError, match=f"column 'key' .*{message}"):
        where_present(df, "key", bloomline.Filter(1))
    assert where_present(df, F.expr(remedy), bloomline.Filter(1)).columns == ["key"]


def test_padded_strings_are_refused_and_bounded_ones_are_not(spark):
    spark.sql("CREATE TABLE codes (padded CHAR(5), bounded VARCHAR(5)) USING parquet")
    codes, f = spark.table("codes"), bloomline.Filter(1)
    with pytest.raises(TypeError, match="rtrim"):
        where_present(codes, "padded", f)
    register(spark, "is_code", f)
    with pytest.raises(Exception, match="rtrim"):
        codes.where("is_code(padded)")
    for derived in codes.select(F.col("padded").alias("key")), codes.distinct().toDF("key", "_"):
        with pytest.raises(TypeError, match="rtrim"):
            build(derived, "key")
    for key in "bounded", F.rtrim("padded"):
        assert where_present(codes, key, f).columns == codes.columns


@pytest.mark.parametrize(
    ("expressions", "key"),
    [
        (["id"], "1"),
        (["id"], 2.0**60),
        (["double(id)"], Decimal("0.5")),
        (["timestamp_seconds(id)"], dt.date(2024, 1, 1)),
        (["id"], (1, "1")),
        (["text", "id"], (1, "1")),
    ],
)
def test_columns_of_another_kind_than_the_filters_are_refused(df, expressions, key):
    with pytest.raises(bloomline.KeyKindError):
        where_present(df, list(map(F.expr, expressions)), bloomline.Filter.from_keys([key]))


def test_a_key_type_must_suit_the_columns(df):
    for columns in "id", ["text", "text"]:
        with pytest.raises(bloomline.KeyKindError):
            build(df, columns, key_type="uuid")


@pytest.mark.parametrize("argument", ["fpr", "capacity", "seed", "tasks"])
def test_a_bad_argument_is_named(df, argument):
    with pytest.raises(ValueError, match=argument):
        build(df, "id", **{argument: -1})


def test_a_package_without_the_jar_says_how_to_get_it(df, spark, monkeypatch, tmp_path):
    """tests/python/test_spark_install.py runs that command."""
    monkeypatch.setattr(bloomline.spark, "__file__", str(tmp_path / "spark.py"))
    f = bloomline.Filter(1)
    for call, *arguments in (
        (build, df, "id"),
        (where_present, df, "id", f),
        (register, spark, "f", f),
    ):
        with pytest.raises(
            bloomline.Error, match=r"JDK.*BLOOMLINE_SPARK=1 pip install '.\[spark]'"
        ):
            call(*arguments)


def test_only_a_filter_is_shipped(df):
    with pytest.raises(TypeError, match="not set"):
        where_present(df, "id", {1})


def test_the_columns_must_be_ones_that_exist(df):
    for name in "absent", "*":
        with pytest.raises(AnalysisException, match="UNRESOLVED_COLUMN"):
            build(df, name)
    with pytest.raises(TypeError, match="one column"):
        build(df, F.col("*"))
    with pytest.raises(TypeError, match="not int"):
        build(df, ["id", 1])
    with pytest.raises(ValueError, match="at least one column"):
        build(df, [])
    with pytest.raises(ValueError, match="255"):
        build(df, ["id"] * 256)
