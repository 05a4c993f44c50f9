"""What cannot work is refused on the driver, before any job starts."""

import pytest
from pyspark.errors import AnalysisException
from pyspark.sql import functions as F

import bloomline
from bloomline.spark import build, where_present


@pytest.fixture
def df(spark):
    """A DataFrame with no way to give a row: a job that reads it fails with another error."""

    def fail(_):
        raise RuntimeError("a job started")

    return spark.range(1).mapInArrow(fail, "id long, text string")


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("date_from_unix_date(int(id))", "type date: .*unix_date"),
        ("timestamp_seconds(id)", "type timestamp: .*unix_micros"),
        ("CAST(id AS decimal(20, 2))", r"type decimal\(20,2\)"),
        ("array(id)", "type array"),
        ("struct(id)", "type struct.*compound key"),
        ("collate(text, 'UTF8_LCASE')", "UTF8_LCASE: .*would miss"),
        ("collate(text, 'UTF8_BINARY_RTRIM')", "RTRIM: .*would miss"),
    ],
)
def test_a_type_that_could_silently_miss_is_refused(df, expression, message):
    df = df.select(F.expr(expression).alias("key"))
    with pytest.raises(TypeError, match=f"column 'key' .*{message}"):
        build(df, "key")
    with pytest.raises(TypeError, match=f"column 'key' .*{message}"):
        where_present(df, "key", bloomline.Filter(1))


def test_padded_strings_are_refused_and_bounded_ones_are_not(spark):
    spark.sql("CREATE TABLE codes (padded CHAR(5), bounded VARCHAR(5)) USING parquet")
    codes, f = spark.table("codes"), bloomline.Filter(1)
    with pytest.raises(TypeError, match="rtrim"):
        where_present(codes, "padded", f)
    for key in "bounded", F.rtrim("padded"):
        assert where_present(codes, key, f).columns == codes.columns


def test_a_column_of_the_other_kind_is_refused(df):
    with pytest.raises(bloomline.KeyKindError):
        where_present(df, "id", bloomline.Filter.from_keys(["1"]))
    with pytest.raises(bloomline.KeyKindError):
        where_present(df, "id", bloomline.Filter.from_keys([2.0**60]))


@pytest.mark.parametrize("argument", ["fpr", "capacity", "seed", "tasks"])
def test_a_bad_argument_is_named(df, argument):
    with pytest.raises(ValueError, match=argument):
        build(df, "id", **{argument: -1})


def test_the_column_must_be_one_that_exists(df):
    for name in "absent", "*":
        with pytest.raises(AnalysisException, match="UNRESOLVED_COLUMN"):
            build(df, name)
    with pytest.raises(TypeError, match="one column"):
        build(df, F.col("*"))
