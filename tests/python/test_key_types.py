"""Times, decimals, UUIDs, hex, text options and compound keys, from every kind of container."""

import collections
import datetime as dt
import hashlib
import math
import pickle
import uuid
import zoneinfo
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bloomline import Filter, KeyKindError, Set, isin

PARIS = zoneinfo.ZoneInfo("Europe/Paris")
NOON = dt.datetime(2020, 1, 1, 12)
ID = uuid.UUID("123e4567-e89b-12d3-a456-426614174000")


def of(keys, **options):
    """A filter whose error rate is too low to be met in a test."""
    return Filter.from_keys(keys, 1e-9, **options)


def assert_same_keys(expected, *forms, **options):
    reference = of(expected, **options)
    exact = Set(expected, **options)
    is_key = [key is not None for key in expected]
    for form in forms:
        assert of(form, **options) == reference, type(form)
        assert reference.contains(form).tolist() == is_key, type(form)
        assert Set(form, **options) == exact, type(form)
        assert isin(form, expected, **options).tolist() == is_key, type(form)
    for holder in reference, exact:
        assert [key in holder for key in expected[:200]] == is_key[:200]


@pytest.mark.parametrize("unit", ["Y", "3M", "M", "W", "D", "6h", "h", "m", "s", "ms", "us", "ns"])
def test_a_numpy_timestamp_is_its_moment_in_every_unit(unit):
    column = np.array([-70, -1, 0, 1, 59, 200, "NaT"], f"M8[{unit}]")
    assert_same_keys(
        [*column[:-1].astype("M8[ns]"), None],
        column,
        list(column),
        column.astype(column.dtype.newbyteorder()),
        column.repeat(2)[::2],
        np.ma.array(column[[0, 1, 2, 3, 4, 5, 0]], mask=np.isnat(column)),
    )


@pytest.mark.parametrize("unit", ["W", "D", "h", "m", "10s", "ms", "us", "ns"])
def test_a_numpy_duration_is_its_length_in_every_unit(unit):
    column = np.array([-70, 0, 59, "NaT"], f"m8[{unit}]")
    assert_same_keys([*column[:-1].astype("m8[ns]"), None], column, list(column))


@pytest.mark.parametrize(("unit", "count"), [("ps", 10**3), ("fs", 10**6), ("as", 10**9)])
@pytest.mark.parametrize("code", "Mm")
def test_units_below_a_nanosecond_hold_whole_nanoseconds(code, unit, count):
    column = np.array([-3 * count, 7 * count, "NaT"], f"{code}8[{unit}]")
    assert_same_keys([*np.array([-3, 7], f"{code}8[ns]"), None], column, list(column))


def test_months_far_from_today_keep_to_the_calendar():
    months = np.array([-(10**7), -4801, -4800, 4799, 4800, 10**7], "M8[M]")
    assert of(months) == of(months.astype("M8[D]"))


@given(st.lists(st.dates(), min_size=1, max_size=5))
def test_a_date_is_its_midnight(days):
    assert_same_keys(
        [*days, dt.date.max],
        [dt.datetime.combine(day, dt.time()) for day in (*days, dt.date.max)],
        np.array([*days, dt.date.max], "M8[D]"),
        pa.array([*days, dt.date.max]),
    )


@given(st.lists(st.datetimes(), min_size=1, max_size=5))
def test_a_datetime_is_the_same_key_everywhere(moments):
    column = np.array(moments, "M8[us]")
    assert_same_keys(moments, column, pa.array(moments), pd.Index(column), list(pd.Index(column)))


def test_pandas_scalars_keep_their_nanoseconds():
    for column in pd.to_datetime([1, 2, None], unit="ns"), pd.to_timedelta([1, 2, None], unit="ns"):
        assert of(column[:1]).contains(list(column)).tolist() == [True, False, False]


def test_a_zoned_timestamp_is_its_instant():
    twice = dt.datetime(2020, 10, 25, 2, 30, tzinfo=PARIS)  # The clocks went back at three.
    moments = [twice, twice.replace(fold=1), None]
    series = pd.Series(pd.to_datetime(["2020-10-25 00:30Z", "2020-10-25 01:30Z", None]))
    tokyo = series.dt.tz_convert("Asia/Tokyo").dt.as_unit("s")
    assert_same_keys(
        moments,
        *(series, tokyo, list(tokyo), pd.Index(tokyo), tokyo.to_frame(), tokyo.astype("category")),
        *(pa.array(tokyo), pl.from_pandas(series)),
    )
    assert of(moments).key_kind == "zoned timestamps"


@given(st.timedeltas(dt.timedelta(days=-(10**8)), dt.timedelta(days=10**8)), st.times())
def test_durations_and_times_of_day_are_the_same_keys_everywhere(duration, time):
    assert_same_keys([duration], pa.array([duration]), pl.Series([duration]))
    assert_same_keys([time], pa.array([time]), pl.Series([time]))


def test_each_kind_of_time_is_refused_against_the_others():
    keys = [NOON, NOON.replace(tzinfo=dt.UTC), dt.timedelta(hours=12), NOON.time(), 12]
    for held in keys:
        for given_key in keys:
            if given_key is not held:
                with pytest.raises(KeyKindError, match=r"held are .* given are"):
                    of(held).contains(given_key)


def test_a_decimal_is_its_value_at_any_scale():
    texts = ["1.5", "-0.001", "7", "0", "1e30"]
    assert_same_keys(
        [Decimal(text) for text in texts],
        [Decimal("1.500"), Decimal("-1E-3"), 7, Decimal("-0.0"), 10**30],
        pa.array(map(Decimal, texts), pa.decimal128(38, 4)),
        pa.array(map(Decimal, texts), pa.decimal256(70, 20)),
    )
    assert_same_keys([math.inf, -math.inf, math.nan], [*map(Decimal, ["inf", "-inf", "nan"])])


def test_a_wide_integer_is_the_same_key_as_in_duckdb_and_polars():
    wide = duckdb.connect().sql("SELECT (-(1::HUGEINT << 100)) AS key")
    assert_same_keys([-(2**100)], wide, wide.fetchall(), pl.Series([-(2**100)], dtype=pl.Int128))
    assert_same_keys([2**128 - 1, 5], pl.Series([2**128 - 1, 5], dtype=pl.UInt128))


def test_a_uuid_is_one_key_in_every_form():
    forms = [str(ID), str(ID).upper(), ID.bytes, ID]
    assert_same_keys(
        [ID],
        *([form] for form in forms),
        *(np.array([form]) for form in (str(ID), np.void(ID.bytes), ID)),
        pa.array([ID.bytes], pa.uuid()),
        pl.Series([ID.bytes]),
        pl.Series([ID], dtype=pl.Object),
        duckdb.connect().sql(f"SELECT '{ID}'::UUID"),
        key_type="uuid",
    )
    chosen_by_values = of([ID])
    assert chosen_by_values.key_type == "uuid"
    assert chosen_by_values.contains(forms).all()
    assert all(form in chosen_by_values for form in forms)


def test_sixteen_characters_are_no_uuid():
    for call in of(ID).__contains__, of(ID).add, lambda key: of(ID).count([key]):
        with pytest.raises(ValueError, match="sixteen letters!"):
            call("sixteen letters!")


def test_a_hexdigest_finds_a_digest():
    hashes = [hashlib.sha1(str(i).encode()) for i in range(5000)]
    digits = [each.hexdigest() for each in hashes]
    digests = [each.digest() for each in hashes]
    assert_same_keys(
        digests,
        *(digits, [text.upper() for text in digits], np.array(digits), np.array(digits, "S")),
        *(pa.array(digits), pl.Series(digests), np.array(digests, "V20")),
        key_type="hex",
    )
    with pytest.raises(ValueError, match="20 bytes"):
        of(digits, key_type="hex").contains(hashlib.md5().hexdigest())


def test_text_options_apply_to_every_container():
    messy = [" Straße\t", "ÉCOLE", "ann@EXAMPLE.org\n", None] * 1500
    assert_same_keys(
        ["strasse", "école", "ann@example.org", None] * 1500,
        *(messy, pa.array(messy), pl.Series(messy), pd.Series(messy, dtype="category")),
        [text and text.encode() for text in messy],
        np.array(messy, np.dtypes.StringDType(na_object=None)),
        ignore_case=True,
        trim=True,
    )
    assert of(" a", trim=True).contains(["a ", "A"]).tolist() == [True, False]
    assert of("a", ignore_case=True).contains(["a ", "A"]).tolist() == [False, True]


def test_options_are_shown_and_outlive_the_keys():
    f = Filter(10, ignore_case=True, key_type=[None, "hex"])
    f.add([("Ann", "ff")])
    assert f.column_types == ("bytes or text", "hex keys of 1 bytes")
    assert repr(f).endswith("key_kind='compound' ignore_case=True>")
    cleared = f.copy()
    cleared.clear()
    for other in Filter.like(f), cleared, pickle.loads(pickle.dumps(f)):
        assert (other.ignore_case, other.trim, other.key_type) == (True, False, (None, "hex"))
        other.add([("ANN", b"\xff")])
        assert other == f
    changed = Filter.like(f, ignore_case=False, trim=True, key_type="auto")
    assert (changed.ignore_case, changed.trim, changed.key_type) == (False, True, None)
    with pytest.raises(KeyKindError, match=r"ignore_case.*trim"):
        f | changed


@pytest.mark.parametrize(("key_type", "error"), [("date", ValueError), (uuid.UUID, TypeError)])
def test_an_unknown_key_type_is_refused(key_type, error):
    with pytest.raises(error, match='"uuid", "hex"'):
        Filter(10, key_type=key_type)


def rows(count):
    """Keys of three columns, with null parts and null keys."""
    return [
        None
        if i % 101 == 0
        else (i if i % 7 else None, f"user {i % 50}" if i % 5 else None, NOON + dt.timedelta(i))
        for i in range(count)
    ]


@pytest.mark.parametrize("count", [9, 20_000])
def test_every_table_holds_the_same_compound_keys(count):
    keys = rows(count)
    full = [row or (None,) * 3 for row in keys]
    ids, names, times = zip(*full, strict=True)
    table = pa.table({"id": ids, "name": names, "time": times})
    frame = pd.DataFrame({"id": pd.array(ids, "Int64"), "name": names, "time": times})
    frame.index = frame.index[::-1]
    records = np.ma.array(
        [(a or 0, b or "", c) for a, b, c in full],
        dtype="i4,U8,M8[s]",
        mask=[(a is None, b is None, False) for a, b, _ in full],
    )
    uneven = frame.assign(
        id=pd.arrays.ArrowExtensionArray(pa.chunked_array([ids[:3], [], ids[3:]], pa.int64())),
        name=pd.arrays.ArrowExtensionArray(pa.chunked_array([names[:5], names[5:]], pa.string())),
    )
    polars = pl.from_arrow(table)
    assert_same_keys(
        keys,
        *(full, pd.Series(keys), table, table.to_batches(999), table.to_struct_array(), records),
        *(frame, uneven, frame.astype(object), frame.astype("category")),
        pd.DataFrame({"id": ids, "name": names, "time": times}).astype({"id": "Int64"}),
        *(list(frame.itertuples(index=False)), pd.MultiIndex.from_frame(frame)),
        pl.from_arrow(pa.table({**uneven}), rechunk=False),
        *(polars, polars.with_columns(name=pl.Series(names, dtype=pl.Object))),
        duckdb.connect().from_arrow(table),
    )


def test_a_column_means_the_same_in_a_frame_as_in_a_series():
    frame = pd.DataFrame({"x": [1.5, math.nan], "y": [math.nan, math.nan]}, index=["a", "b"])
    assert of(frame).capacity == 2  # NaN is a key among numbers.
    assert of(frame) == of([(1.5, math.nan), (math.nan, math.nan)])
    assert of(frame[["x"]]) == of(frame["x"]) == of([(1.5,), (math.nan,)])


def test_a_part_that_pandas_read_as_nan_is_found_whichever_chunk_comes_first():
    empty = pd.DataFrame({"id": [1], "note": [math.nan]})
    filled = pd.DataFrame({"id": [2], "note": ["x"]})
    for chunks in [empty, filled], [filled, empty]:
        f = Filter(10, 1e-9)
        for chunk in chunks:
            f.add(chunk)
        assert f.contains([empty, filled, (1, None), (2, None)]).tolist() == [True] * 3 + [False]


def test_a_structured_array_answers_in_its_shape():
    records = np.zeros((4, 3), [("a", "i2"), ("b", [("c", ">f8"), ("d", "O")])])
    records["a"] = np.arange(12).reshape(4, 3)
    records["b"]["d"] = "x"
    f = of([(i, 0, "x") for i in range(0, 12, 2)])
    for view in records, records.T, records[::2, 1:], records[1, 1, ...], records.view(np.recarray):
        np.testing.assert_array_equal(f.contains(view), view["a"] % 2 == 0, strict=True)


def test_a_tuple_is_a_batch_but_one_key_inside_a_batch_or_before_in():
    assert of((1, 2)) == of([1, 2])
    f = of([(1, 2), (1, 3)])
    assert (1, 2) in f
    assert collections.namedtuple("Pair", "a b")(1, 2) in f
    assert np.array([(1, 2)], "i4,f8")[0] in f
    assert (2, 1) not in f
    assert (None, None) not in f
    assert f.contains(((1, 3), (3, 1), None, math.nan)).tolist() == [True, False, False, False]
    with pytest.raises(KeyKindError, match=r"2 columns .* is a batch"):
        f.contains((1, 2))
    assert ("a", "bc") not in of([("ab", "c")])


@pytest.mark.filterwarnings("ignore:Arrow output on a DB-API result")
def test_what_duckdb_executes_can_be_passed():
    result = duckdb.connect().execute("SELECT range, 'x' FROM range(3)")
    assert of(result) == of([(0, "x"), (1, "x"), (2, "x")])


def test_pandas_needs_no_pyarrow(run_python):
    program = """
        import sys
        sys.modules["pyarrow"] = None
        import datetime as dt, pandas as pd, pytest
        from bloomline import Filter, KeyKindError, Set, isin

        noon = dt.datetime(2020, 1, 1, 12, tzinfo=dt.UTC)
        frame = pd.DataFrame({
            "id": pd.array([2**60 + 1, None], "Int64"),
            "name": ["ann", None],
            "team": pd.Categorical([None, "red"]),
            "time": pd.to_datetime([noon, None]).tz_convert("Asia/Tokyo"),
        })
        f = Filter.from_keys([(2**60 + 1, "ann", None, noon), (None, None, "red", None)], 1e-9)
        print(Filter.from_keys(frame, 1e-9) == f, f.count(pd.MultiIndex.from_frame(frame)))
        with pytest.raises(KeyKindError, match="uuid"):
            Filter.from_keys([b"\\xff"]).contains(frame["name"])
    """
    assert run_python(program) == "True 2"
