"""Bad input is named and changes nothing, and each remedy that a message gives works."""

import bz2
import datetime as dt
import functools
import gzip
import hashlib
import io
import lzma
import math
import re
import tempfile
import uuid
import zipfile
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from bloomline import Filter, KeyKindError, Set, duplicated, isin

NOON = dt.datetime(2020, 1, 1, 12)
ZONED = NOON.replace(tzinfo=dt.UTC)
ID = uuid.UUID(int=2**127 + 5)
DIGESTS = [hashlib.sha1(str(i).encode()).digest() for i in range(3000)]

# A key that is held, input that is refused, a part of the advice, and that advice followed.
REMEDIES = [
    ([(1, "a")], (1, "a"), "pass [key]", lambda k: [k]),
    (
        1,
        pa.table(pd.DataFrame({"a": [1]}, index=["x"])),
        "select the key's",
        lambda k: k.select(["a"]),
    ),
    (1, {"a": np.array([1])}, "pyarrow.table(keys)", pa.table),
    ("a", {"a": np.array([1])}, "keys.keys()", dict.keys),
    ([(1, 2)], {"a": np.array([1]), "b": np.array([2])}, "pyarrow.table(keys) for all", pa.table),
    (
        dt.date(2020, 1, 1),
        pd.Series([pd.Period("2020-01")]),
        "dt.to_timestamp()",
        lambda k: k.dt.to_timestamp(),
    ),
    (
        [(1, b"\xff\0")],
        np.array([(1, b"\xff\0")], "i4,S2"),
        "a record's field",
        lambda k: k.view("i4,V2"),
    ),
    *(
        (
            text,
            duckdb.connect().sql(f"SELECT '{text}'::{kind} AS key"),
            "cast it to VARCHAR",
            lambda k: k.select("key::VARCHAR"),
        )
        for text, kind in [(str(2**127), "UHUGEINT"), ("01:00:00+02", "TIMETZ")]
    ),
    (
        dt.timedelta(30),
        duckdb.connect().sql("SELECT INTERVAL 1 MONTH AS key"),
        "give it in days",
        lambda k: k.select("to_days(30 * month(key))"),
    ),
    ("{}", pa.array(["{}"], pa.json_()), "cast both sides", lambda k: k.cast(pa.string())),
    (ZONED, pd.Series([NOON]), "dt.tz_localize('UTC')", lambda k: k.dt.tz_localize("UTC")),
    (ZONED, pl.Series([NOON]), "replace_time_zone('UTC')", lambda k: k.dt.replace_time_zone("UTC")),
    (
        ZONED,
        duckdb.connect().sql("SELECT TIMESTAMP '2020-01-01 12:00:00' AS key"),
        "AT TIME ZONE 'UTC'",
        lambda k: k.select("key AT TIME ZONE 'UTC'"),
    ),
    (NOON.time(), ZONED.timetz(), "key.replace(tzinfo=None)", lambda k: k.replace(tzinfo=None)),
    (3, np.array([3], "m8[M]"), "keys.astype('int64')", lambda k: k.astype("int64")),
    (3, np.timedelta64(3, "ps"), "keys.astype('int64')", lambda k: k.astype("int64")),
    (3, np.array([3], "M8[fs]"), "keys.astype('int64')", lambda k: k.astype("int64")),
    (dt.timedelta(seconds=3), np.array([3]).view("m8"), "'m8[s]'", lambda k: k.astype("m8[s]")),
    (dt.date(2470, 1, 1), np.array([1], "M8[500Y]"), "'M8[D]'", lambda k: k.astype("M8[D]")),
    (
        dt.date(2020, 1, 1),
        pd.period_range("2020", periods=1, freq="M"),
        "to_timestamp()",
        lambda k: k.to_timestamp(),
    ),
    (Decimal("0.35"), pa.array([0.35]), "same scale", lambda k: k.cast(pa.decimal128(18, 2))),
    (2**60, pd.Series([2.0**60]), "as Int64", lambda k: k.astype("Int64")),
    (0.5, np.array([0.5], "f2"), "keys.astype('float32')", lambda k: k.astype("float32")),
    (0.5, pa.array(np.array([0.5], "f2")), "cast(pa.float32())", lambda k: k.cast(pa.float32())),
    (1, np.array([1 + 0j]), "keys.real", lambda k: k.real),
    (bytes(16), np.array([0j]), "keys.view(f'V{keys.itemsize}')", lambda k: k.view("V16")),
    (hex(10**76), 10**76, "hex(key)", hex),
    ("1", [1], "convert one to the other", lambda k: [*map(str, k)]),
    ([b"a", b"\xff"], pa.array(["a"]), "cast the text to binary", lambda k: k.cast(pa.binary())),
    (
        b"\xed\xb2\x80",
        np.array(["\udc80"]),
        "errors='surrogatepass'",
        lambda keys: [key.encode(errors="surrogatepass") for key in keys],
    ),
    (b"\xe9", np.array([b"\xe9"], "S5"), "keys.astype(object)", lambda k: k.astype(object)),
    (1, pc.run_end_encode(pa.array([1])), "run_end_decode", pc.run_end_decode),
    (1, pa.array([[1]]), "flatten", lambda k: k.flatten()),
    ("a", pa.scalar("a"), "as_py()", lambda k: k.as_py()),
    (1, pl.LazyFrame({"a": [1]}), "collect()", lambda k: k.collect()),
    (1, pd.DataFrame(index=[1]), "frame.index", lambda k: k.index),
    ("1j", [1j], "str(key)", lambda k: [*map(str, k)]),
    ([(1, 2)], [[1, 2]], "tuple(key)", lambda k: [*map(tuple, k)]),
    ([(1, 2)], [{"a": 1, "b": 2}], "tuple(key.values())", lambda k: [tuple(k[0].values())]),
    ([(1, 2, 3)], [(1, (2, 3))], "write (a, b, c)", lambda k: [(a, b, c) for a, (b, c) in k]),
    ([(1, 2), (3, None)], [(1, 2), (3,)], "None for a missing one", lambda k: [k[0], (3, None)]),
    ([(1, "a")], pd.DataFrame({"s": ["a"], "n": [1]}), "their order", lambda k: k[["n", "s"]]),
    ([(1, 2)], pa.table([[1], [2], [3]], list("abc")), "same columns", lambda k: k.select([0, 1])),
    (
        [(0, 0)],
        np.zeros(1, [("a", "i4"), ("b", "i4"), ("c", "i4", 3)]),
        "keys[['a', 'b']]",
        lambda k: k[["a", "b"]],
    ),
]


@pytest.mark.parametrize(
    ("held", "keys", "advice", "follow"), REMEDIES, ids=[r[2] for r in REMEDIES]
)
def test_the_remedy_works(held, keys, advice, follow):
    f = Filter.from_keys(held, 1e-9)
    before = bytes(f)
    for call in f.add, f.contains:
        with pytest.raises((TypeError, ValueError, OverflowError), match=re.escape(advice)):
            call(keys)
    assert bytes(f) == before
    assert np.all(f.contains(follow(keys)))


@pytest.mark.parametrize(
    ("held", "keys", "key_type"),
    [([str(ID)], [ID], "uuid"), (pa.array([ID.hex]), [ID.bytes], "hex")],
)
def test_the_key_type_that_a_refusal_names_works(held, keys, key_type):
    with pytest.raises(KeyKindError, match=f'key_type="{key_type}"'):
        Filter.from_keys(held).contains(keys)
    assert Filter.from_keys(held, key_type=key_type).contains(keys).all()


def chunks(values, size):
    return pa.chunked_array([values[i : i + size] for i in range(0, len(values), size)])


IN_MEMORY = {
    "list": list,
    "dict": dict.fromkeys,
    "objects": lambda v: np.array(v, object),
    "U": np.array,
    "array": pa.array,
    "tiny chunks": lambda v: chunks(v, 50),
    "large chunks": lambda v: chunks(v, 30_000),
    "batches": lambda v: pa.table({"key": chunks(v, 1000)}).to_batches(),
    "polars": lambda v: pl.from_arrow(chunks(v, 5000), rechunk=False),
    "pandas": lambda v: pd.Series(v, dtype="string[python]"),
}


@pytest.mark.parametrize("form", IN_MEMORY)
@pytest.mark.parametrize("key_type", ["uuid", "hex"])
def test_a_malformed_last_value_is_named_and_changes_nothing(form, key_type):
    text = str if key_type == "uuid" else lambda value: value.hex
    keys = IN_MEMORY[form]([text(uuid.UUID(int=i)) for i in range(70_000)] + ["oops"])
    f, exact = Filter(100_000, key_type=key_type), Set(key_type=key_type)
    before = bytes(f)
    for call in (
        *(f.add, f.add_new, f.contains, exact.add, exact.contains),
        functools.partial(duplicated, key_type=key_type),
        functools.partial(isin, keys=[], key_type=key_type),
    ):
        with pytest.raises(ValueError, match='at position 70000: the key "oops"'):
            call(keys)
    assert (bytes(f), len(exact)) == (before, 0)


@pytest.mark.parametrize(
    "keys",
    [
        lambda: [*range(100_000), "a"],
        lambda: [*range(100_000), object()],
        lambda: [*map(str, range(100_000)), "\udc80"],
        lambda: [np.arange(100_000), np.array([2.0**60])],
        lambda: [(i, i) for i in range(10_000)] + [(1, "a")],
        lambda: pd.DataFrame({"a": range(20_001), "b": [NOON] * 20_000 + [ZONED]}),
    ],
)
def test_a_last_value_of_another_type_changes_nothing(keys):
    for holder in Filter(200_000), Set():
        before = bytes(holder)
        with pytest.raises((TypeError, ValueError)):
            holder.add(keys())
        assert bytes(holder) == before


@pytest.mark.parametrize("bad", ["oops", 5, object()])
def test_a_stream_keeps_the_keys_before_a_bad_one(bad):
    keys = [str(uuid.UUID(int=i)) for i in range(3000)]
    f = Filter(5000, key_type="uuid")
    with pytest.raises((TypeError, ValueError)):
        f.add(iter([*keys, bad]))
    assert f.contains(keys).all()


@pytest.mark.parametrize("values", [DIGESTS, [i.to_bytes(20, "little") for i in range(100)]])
def test_digests_in_an_s_array_are_found_or_refused(values):
    column = np.array(values)
    for call in Filter.from_keys, Filter.from_keys(values).contains:
        with pytest.raises(KeyKindError, match=r"keys.view\('V20'\)"):
            call(column)
    with pytest.raises(KeyKindError, match="column 2"):
        Filter.from_keys(np.rec.fromarrays([np.arange(len(column)), column]))
    assert Filter.from_keys(column.view("V20")).contains(values).all()


@pytest.mark.parametrize("holder", [Filter.from_keys, Set])
@pytest.mark.parametrize(
    "exact", [list, iter, pa.array, lambda keys: np.array(keys, "V2"), lambda keys: keys[-1]]
)
def test_short_binary_keys_that_look_like_text_are_found_or_refused(holder, exact):
    values = [b"bc"] * 3000 + [b"a\0"]
    column = np.array(values)
    assert column.tobytes() == np.array([*values[:-1], b"a"]).tobytes()  # NumPy cannot tell.
    saved = holder(column)
    for held, given in (
        (type(saved).from_bytes(bytes(saved)), exact),
        (holder(exact(values)), np.array),
    ):
        for call in held.contains, held.add:
            with pytest.raises(KeyKindError, match=r"keys.view\(f'V\{keys.itemsize\}'\)"):
                call(given(values))
    assert np.all(holder(column.view(f"V{column.itemsize}")).contains(exact(values)))
    assert np.all(holder(column.astype(object)).contains([b"a", b"bc"]))


@pytest.mark.parametrize("holder", [lambda keys: Filter.from_keys(keys, 1e-9), Set])
def test_an_s_array_of_text_meets_all_other_strings(holder):
    words, others = np.array([b"a", b"bc"]), [b"a", "bc", b"\xff", b"\0a"]
    assert holder(words).contains(others).tolist() == [True, True, False, False]
    assert holder(others).contains(words).all()
    assert holder(pa.array(["a", "bc"])).contains(words).all()
    assert not holder(words[1:]).contains([b"b\0"]).any()  # Without padding, nothing is in doubt.


@pytest.mark.parametrize("size", [1, 7, 8, 31, 32, 33, 64, 65, 100])
def test_a_byte_that_is_not_text_is_noticed_anywhere_in_a_key(size):
    text = Filter.from_keys(pa.array(["a"]), 1e-9)
    assert not text.contains([b"x" * size, "é".encode() * size]).any()
    for place in range(size):
        with pytest.raises(KeyKindError, match="not text"):
            text.contains([b"x" * place + b"\x80" + b"x" * (size - place - 1)])


def test_digests_that_end_in_no_zero_are_binary_values():
    whole = [digest for digest in DIGESTS if digest[-1] != 0]
    assert Filter.from_keys(np.array(whole)).contains(whole).all()
    with pytest.raises(KeyKindError, match='key_type="hex"'):
        Filter.from_keys(np.array(whole)).contains(pa.array([whole[0].hex()]))


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        (b"a\nb c \n\n\xc3\xa9", ["a", "b c ", None, "é"]),
        (b"\xef\xbb\xbfa\r\n\r\n\xef\xbb\xbfb\r\n", ["a", None, "b"]),
        (b"a\rb\r", ["a", "b"]),
        (b"", []),
    ],
)
def test_the_lines_of_a_file_are_keys(tmp_path, content, keys):
    path = tmp_path / "keys"
    path.write_bytes(content)
    expected = Filter.from_keys(keys, 1e-9)
    for opened in (
        lambda: path.open(encoding="utf-8"),
        lambda: path.open(encoding="utf-8", newline=""),
        lambda: path.open("rb"),
        lambda: io.StringIO(content.decode()),
        lambda: gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(content))),
    ):
        with opened() as file:
            assert Filter.from_keys(file, 1e-9) == expected
        with opened() as file:
            assert expected.contains(file).tolist() == [key is not None for key in keys]


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("keys", content)
    return file.getvalue()


def parquet(content):
    pq.write_table(pa.table({"key": content.split()}), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("pack", "advice", "follow"),
    [
        (gzip.compress, "gzip.open", gzip.open),
        (lzma.compress, "lzma.open", lzma.open),
        (bz2.compress, "bz2.open", bz2.open),
        (
            lambda c: pa.compress(c, "zstd"),
            "decompress it",
            lambda f: io.BytesIO(pa.input_stream(f, "zstd").read()),
        ),
        (zipped, "zipfile.ZipFile", lambda f: io.BytesIO(zipfile.ZipFile(f).read("keys"))),
        (parquet, "read_table", lambda f: pq.read_table(f)["key"]),
    ],
)
def test_a_file_that_is_not_lines_is_refused(pack, advice, follow):
    packed = pack(b"a\nb\n")
    with pytest.raises(ValueError, match=advice):
        Set(io.BytesIO(packed))
    assert Set(follow(io.BytesIO(packed))) == Set(["a", "b"])


def test_a_binary_file_gives_text_where_it_can():
    with tempfile.NamedTemporaryFile() as file:
        file.write(b"ABCD\n")
        file.seek(0)
        assert b"\xab\xcd" in Filter.from_keys(file, key_type="hex")
    assert b"Zo\xeb" in Filter.from_keys(io.BytesIO(b"Zo\xeb\n"), 1e-9)
    wide = "a\nb\n".encode("utf-16")
    with pytest.raises(ValueError, match="encoding='utf-16'"):
        Filter.from_keys(io.BytesIO(wide))
    assert "b" in Filter.from_keys(io.TextIOWrapper(io.BytesIO(wide), encoding="utf-16"), 1e-9)


@pytest.mark.parametrize("held", ["a", NOON, ID, [(1, "a")], pa.array(["a"])], ids=str)
@pytest.mark.parametrize("size", [1, 10_000])
def test_a_chunk_with_no_values_suits_any_filter(held, size):
    f = Filter.from_keys(held)
    before = bytes(f)
    empty = pd.read_csv(io.StringIO("id,key\n" + "1,\n" * size))["key"]
    for keys in empty, empty.tolist(), empty.astype("M8[s]"), pa.nulls(size, pa.int8()):
        assert f.contains(keys).tolist() == f.add_new(keys).tolist() == [False] * size
    assert math.nan not in f
    assert bytes(f) == before
