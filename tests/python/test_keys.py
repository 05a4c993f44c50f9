"""What is a key, and that whatever could silently miss is refused."""

import math
import os
import struct
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bloomline import Filter, KeyKindError, Set


def test_keys_are_found_under_another_hash_seed(tmp_path, run_python):
    Filter.from_keys([f"key {i}" for i in range(100)]).save(tmp_path / "f")
    program = """
        import bloomline
        print(bloomline.Filter.load("f").count(f"key {i}" for i in range(100)))
    """
    assert run_python(program, os.environ | {"PYTHONHASHSEED": "77"}) == "100"


@pytest.mark.parametrize(("option", "parse"), [("text", str), ("int", int)])
def test_the_program_builds_the_same_filter(root, tmp_path, option, parse):
    program = root / "build/bloomline"
    if not program.exists():
        pytest.skip("build/bloomline is not built")
    lines = [str(i * 7 - 50) for i in range(1000)]
    (tmp_path / "keys").write_text("\n".join(lines))
    command = [program, "build", "keys", "-o", "f", "--keys", option]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert Filter.load(tmp_path / "f") == Filter.from_keys(map(parse, lines))


def test_integer_width_does_not_matter():
    f = Filter.from_keys(np.array([1, -1], "i2"), 1e-9)
    assert f.contains(np.array([1, -1, 65535], "i8")).tolist() == [True, True, False]
    assert f.contains(np.array([1, -1, 1.5])).tolist() == [True, True, False]


def test_zeros_are_one_key_and_so_are_nans():
    (other_nan,) = struct.unpack("d", struct.pack("Q", 0xFFF8_0000_0000_0123))
    for f in Filter.from_keys([0.0, math.nan], 1e-9), Filter.from_keys(np.array([0, math.nan])):
        assert -0.0 in f
        assert other_nan in f
        assert f.contains(np.array([-0.0, other_nan], "f4")).all()


def test_integers_have_up_to_76_digits():
    f = Filter.from_keys([-(2**63), 2**64 - 1, 10**76 - 1], 1e-9)
    assert f.contains(np.array([2**64 - 1], "u8")).all()
    assert f.contains(np.array([-(2**63)], "i8")).all()
    assert f.contains([10**76 - 1, 1 - 10**76, 2**64]).tolist() == [True, False, False]
    for key in 10**76, -(10**5000):
        for call in f.add, f.__contains__, lambda key: f.contains([key]):
            with pytest.raises(OverflowError, match="text or bytes"):
                call(key)


def test_ids_that_missing_values_made_floats_still_match():
    assert Filter.from_keys([1, 2], 1e-9).indices(pd.Series([1, None, 3, 2])).tolist() == [0, 3]


@pytest.mark.parametrize(
    "form", [pd.Series, list, pa.array, lambda v: np.array(v, ">f8"), lambda v: v.tolist() * 3000]
)
def test_ids_that_may_be_rounded_are_refused(form):
    ids = np.array([2**60 + 1])
    rounded = form(pd.Series([2**60 + 1, None]))
    with pytest.raises(KeyKindError, match="Int64"):
        Filter.from_keys(ids).contains(rounded)
    with pytest.raises(KeyKindError, match="Int64"):
        Filter.from_keys(rounded).contains(ids)


@pytest.mark.parametrize(
    "form",
    [
        lambda v: v,
        lambda v: v.astype(">f4"),
        lambda v: v.repeat(10_000)[::2],
        lambda v: v[0],
        list,
        lambda v: np.array(list(v), object),
        pd.arrays.SparseArray,
        lambda v: pd.Series(v, dtype="Float32"),
        pd.Categorical,
        lambda v: pd.Series(v, dtype="Float32").astype("category"),
        pl.Series,
        lambda v: pa.array(v).dictionary_encode(),
        lambda v: pa.DictionaryArray.from_arrays([0], v.repeat(1000)),
    ],
)
def test_float32_ids_match_below_2_to_the_24_and_are_refused_from_there(form):
    ids = Filter.from_keys([2**24 - 1, 2**24 + 1], 1e-9)
    assert np.all(ids.contains(form(np.array([2**24 - 1], "f4"))))
    rounded = form(np.array([2**24 + 1], "f4"))
    with pytest.raises(KeyKindError, match="Int64"):
        ids.contains(rounded)
    assert Filter.from_keys(rounded).key_kind == "large floats"


def test_float32_ids_keep_their_width_without_pyarrow(run_python):
    program = """
        import sys
        sys.modules["pyarrow"] = None
        import numpy as np, pandas as pd, pytest, bloomline

        ids = bloomline.Filter.from_keys([0, 2**24 - 1, 2**24 + 1], 1e-9)
        for form in (
            list,
            pd.Categorical,
            pd.CategoricalIndex,
            lambda v: pd.Series(v, dtype="category"),
            lambda v: pd.Series(v, dtype="Float32"),
            lambda v: pd.Series(v, dtype="Float32").astype("category"),
        ):
            print(*ids.indices(form(np.array([np.nan, 2**24 - 1, 5], "f4"))), end="")
            with pytest.raises(bloomline.KeyKindError, match="Int64"):
                ids.contains(form(np.array([2**24 + 1, np.nan], "f4")))
    """
    assert run_python(program) == "1" * 6


@pytest.mark.parametrize(
    "form",
    [
        lambda v: v,
        lambda v: v.astype(">f2"),
        lambda v: v[0],
        list,
        lambda v: np.array(list(v), object),
        pd.Series,
        pd.arrays.SparseArray,
        pl.Series,
        pa.array,
        lambda v: pa.DictionaryArray.from_arrays([0], v),
    ],
)
def test_float16_is_refused(form):
    ids, rounded = Filter.from_keys([2049]), form(np.array([2049], "f2"))
    for call in ids.contains, ids.add, Filter.from_keys:
        with pytest.raises(TypeError, match="Keep ids as integers"):
            call(rounded)


def test_a_float32_scalar_follows_the_rules_of_its_array():
    f = Filter.from_keys([1, math.nan], 1e-9)
    assert np.float32(1) in f
    assert np.float32("nan") in f
    with pytest.raises(KeyKindError, match="Int64"):
        f.__contains__(np.float32(2**24 + 1))


@pytest.mark.parametrize(
    "form", [pd.Series, pd.Index, pd.DataFrame, pd.arrays.SparseArray, lambda v: pd.Series(v).array]
)
def test_nan_in_a_pandas_float_column_is_a_key(form):
    values = np.array([1.5, math.nan])
    assert bytes(Filter.from_keys(form(values))) == bytes(Filter.from_keys(values))


def test_nan_beside_text_is_a_null_however_many_come_first():
    f = Filter.from_keys([math.nan] * 200_000 + ["a"])
    assert (f.capacity, f.key_kind) == (1, "bytes")
    assert f.contains([math.nan]).tolist() == [False]
    assert math.nan not in f


@pytest.mark.parametrize(
    "keys",
    [
        [(math.nan, math.nan)] * 3000 + [("a", "b")],
        [np.full(5000, math.nan), np.array(["a"])],
        [math.nan] * 2048 + [None] * 2048 + ["a"],
    ],
    ids=["tuples", "arrays", "nulls"],
)
def test_nan_that_turns_out_to_be_a_null_is_not_new(keys):
    assert Filter(100).add_new(keys).sum() == 1


@pytest.mark.parametrize("null", [None, pd.NA, pd.NaT, np.ma.masked])
def test_a_null_is_never_added_and_never_present(null):
    f = Filter(10)
    f.add(null)
    f.add([null])
    f.add(pa.nulls(5000))
    assert (f.key_kind, f.estimated_count) == ("none", 0)
    f.add(range(100_000), allow_overfill=True)
    assert null not in f
    assert f.contains(null) is False
    assert not f.contains(pa.nulls(5000)).any()


def test_text_and_numbers_never_meet():
    text = Filter.from_keys(["1"])
    for call in text.add, text.contains, text.__contains__, lambda k: text.count(np.array([k])):
        with pytest.raises(KeyKindError, match=r"text.*numbers"):
            call(1)
    with pytest.raises(KeyKindError, match=r"position 2: .*text.*numbers"):
        Filter.from_keys(["a", None, 1])
    with pytest.raises(KeyKindError, match=r"integers.*large floats"):
        Filter.from_keys([1, 2.0**60])


@pytest.mark.parametrize(
    "key", ["abc", b"abc", bytearray(b"abc"), memoryview(b"abc"), np.str_("abc"), np.bytes_("abc")]
)
def test_a_bare_string_is_one_key(key):
    f = Filter(10, 1e-9)
    assert f.add_new(key) is True
    assert f.contains(key) is True
    assert f.contains(["abc", "a"]).tolist() == [True, False]
    assert (f.count(key), Filter.from_keys(key).capacity) == (1, 1)


@pytest.mark.parametrize("form", [list, np.array, lambda keys: keys[1]])
def test_text_without_utf8_is_refused(form):
    with pytest.raises(ValueError, match="surrogate"):
        Filter(10).add(form(["a", "b\udc80"]))


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        (pa.array(pd.period_range("2020", periods=2, freq="M")), "pandas.period"),
        (pa.chunked_array([], pa.list_(pa.int8())), "flatten"),
        (pl.Series("ids", [[1]]), "column 'ids'"),
        (np.array([], complex), "keys.real"),
        ([()], "from 1 to 255 parts"),
        (object(), "not object"),
    ],
)
def test_other_types_are_refused_with_advice(keys, advice):
    f = Filter(10)
    with pytest.raises(TypeError, match=advice):
        f.add(keys)
    assert f.key_kind == "none"


def test_in_takes_one_key_only():
    with pytest.raises(TypeError, match="call contains"):
        Filter(10).__contains__(np.array([1]))


@pytest.mark.parametrize("size", [1, 1000])
def test_a_dictionary_index_out_of_range_is_refused(size):
    column = pa.DictionaryArray.from_arrays([0, -1], ["a"] * size, safe=False)
    with pytest.raises(ValueError, match="row 1 has index -1"):
        Filter(10).add(column)


def test_every_parquet_column_round_trips_or_is_refused(root):
    paths = sorted((root.parent / "shared/data/parquet-testing").glob("*.parquet"))
    if not paths:
        pytest.skip("../shared/data/parquet-testing is missing")
    for path in paths:
        file = pq.ParquetFile(path)
        for field in file.schema_arrow:
            batches = file.iter_batches(batch_size=777, columns=[field.name])
            if pa.types.is_float16(field.type):
                with pytest.raises(TypeError, match=f"column '{field.name}'.* are not keys"):
                    Filter.from_keys(batches)
                continue
            f = Filter.from_keys(batches)
            column = file.read([field.name])[0]
            assert f == Filter.from_keys(column.to_pylist()), (path.name, field.name)
            assert f.contains(column).tolist() == column.is_valid().to_pylist()


@pytest.mark.parametrize("kind", ["S", "U", ">U"])
@pytest.mark.parametrize("width", [1, 7, 8, 9, 16, 17, 63, 64, 65, 72, 73, 150])
def test_only_the_padding_of_a_fixed_width_string_is_dropped(kind, width):
    ends = "z" if kind == "S" else "z\u0100\U00010000"
    texts = ["", *(fill * size + end for size in range(width) for fill in "a\0" for end in ends)]
    held = Set(np.array(texts, f"{kind}{width}"))
    assert held == Set(texts)
