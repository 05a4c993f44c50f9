"""`Set`, `isin` and `duplicated`. The tests of containers and key types try them too."""

import copy
import datetime as dt
import itertools
import math
import pickle
import uuid
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bloomline import Filter, FormatError, KeyKindError, Set, duplicated, isin

# In each column, Python's own equality is ours. Some values differ only beyond 64 bits.
COLUMNS = [
    [0, 1, True, 1.0, 2.5, -1, 2**64 - 1, 2**63, -(2**63)],
    [0, 7, Decimal("7.00"), Decimal("0.7"), Decimal("0.70"), 2**64, 2**64 + 7, Decimal(2**64)],
    ["", "a", "ab", "b", "\0", "a\0", "é", "long " * 20],
    [b"", b"a", b"\xff", b"\xff\0"],
    [dt.datetime.min, dt.datetime.max, dt.datetime(2020, 1, 1), pd.Timestamp("2020-01-01")],
    [dt.timedelta(0), dt.timedelta(microseconds=2**61), dt.timedelta.min],
    [uuid.UUID(int=number) for number in (0, 1, 2**64)],
]


@st.composite
def two_lists_of_keys(draw):
    columns = draw(st.lists(st.sampled_from(COLUMNS), min_size=1, max_size=3))
    rows = st.tuples(*(st.sampled_from([None, *column]) for column in columns))
    keys = rows.map(lambda row: None if set(row) == {None} else row if len(row) > 1 else row[0])
    return draw(st.lists(keys, max_size=30)), draw(st.lists(keys, max_size=30))


@given(two_lists_of_keys(), st.sampled_from([list, iter]))
def test_the_answers_are_those_of_a_python_set(lists, form):
    keys, queries = lists
    model = set(keys) - {None}
    present = [key in model for key in queries]
    assert isin(form(queries), form(keys)).tolist() == present
    assert isin(form(queries), keys, invert=True).tolist() == [not hit for hit in present]
    repeats = [key is not None and key in keys[:i] for i, key in enumerate(keys)]
    assert duplicated(form(keys)).tolist() == repeats

    s = Set(form(keys))
    assert len(s) == len(model)
    assert s.contains(form(queries)).tolist() == [key in s for key in queries] == present
    assert s.indices(form(queries)).tolist() == np.flatnonzero(present).tolist()
    assert s.count(form(queries)) == sum(present)
    new = [key is not None and key not in model and not model.add(key) for key in queries]
    assert s.add_new(form(queries)).tolist() == new
    assert len(s) == len(model)


@pytest.mark.parametrize("threads", [1, 2])
def test_large_frames_agree_with_pandas(threads):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.integers(0, 700, (400_000, 2)), columns=["user", "day"])
    frame["day"] = frame["day"].astype("M8[s]")
    assert (duplicated(frame, threads=threads) == frame.duplicated()).all()
    rows = pd.MultiIndex.from_frame(frame)
    assert (isin(frame, frame[:100_000], threads=threads) == rows.isin(rows[:100_000])).all()


def test_answers_have_the_shape_of_the_input():
    grid = np.array([[1, 2], [2, 3]])
    assert isin(grid, [2]).tolist() == isin(grid, Set(2)).tolist() == [[False, True], [True, False]]
    assert duplicated(grid).tolist() == [[False, False], [True, False]]
    assert (isin("a", ["a"]), isin(None, [None], invert=True), duplicated(1)) == (True, True, False)
    assert isin([1, 2], [1], invert=np.True_).tolist() == [False, True]
    assert isin([], []).shape == duplicated([]).shape == duplicated(iter([])).shape == (0,)


@pytest.mark.parametrize("form", [list, iter])
def test_options_apply_to_both_sides(form):
    assert isin(form([" Ann", "Bob"]), form(["ANN "]), ignore_case=True, trim=True).tolist() == [
        1,
        0,
    ]
    assert duplicated(form(["FF", b"\xff", "fe"]), key_type="hex").tolist() == [0, 1, 0]
    with pytest.raises(KeyKindError, match=r"text.*numbers"):
        isin(form([1]), form(["1"]))


def test_a_set_brings_its_own_options():
    with pytest.raises(TypeError, match=r"give them to Set\(\)"):
        isin(["A"], Set("a"), ignore_case=True)
    assert isin(["A", None], Set("a", ignore_case=True), invert=True).tolist() == [False, True]
    with pytest.raises(TypeError, match=r"its contains\(\)"):
        isin([1], Filter.from_keys([1]))


@pytest.mark.parametrize("form", [list, iter])
def test_nan_is_a_repeat_only_among_numbers(form):
    nans = [math.nan] * 5000
    assert not duplicated(form([*nans, "a", *nans])).any()
    assert duplicated(form([*nans, 1.5, *nans])).sum() == 9999
    assert len(Set(form([*nans, "a"]))) == 1
    assert not duplicated(form([*zip(nans, nans, strict=True), ("a", "b")])).any()


def batches_of_two_columns():
    """Arrow batches whose columns hold NaN and nulls, and perhaps numbers or text."""

    def batches(kinds):
        def column(kind, size):
            gaps = st.lists(st.sampled_from([math.nan, None]), min_size=size, max_size=size)
            values = st.lists(st.sampled_from([*kind, None]), min_size=size, max_size=size)
            return gaps.map(lambda rows: pa.array(rows, pa.float64())) | values.map(pa.array)

        def batch(size):
            columns = st.tuples(*(column(kind, size) for kind in kinds))
            return columns.map(lambda all: pa.record_batch(list(all), ["a", "b"][: len(kinds)]))

        some = st.lists(st.integers(1, 3).flatmap(batch), max_size=4)
        return st.tuples(some, some)

    return st.lists(st.sampled_from([[1.5, 2.5], ["x", "y"]]), min_size=1, max_size=2).flatmap(
        batches
    )


@settings(max_examples=300)
@given(batches_of_two_columns())
def test_answers_do_not_depend_on_where_a_stream_has_nan_alone(sides):
    keys, queries = sides
    assert duplicated(iter(keys)).tolist() == duplicated(keys).tolist()
    present = isin(queries, keys).tolist()
    assert isin(iter(queries), iter(keys)).tolist() == present
    for form in list, iter:
        assert Set(iter(keys)).contains(form(queries)).tolist() == present
        assert Set(keys).count(form(queries)) == sum(present)
    streamed, whole = Set(iter(keys)), Set(keys)
    assert streamed.add_new(iter(queries)).tolist() == whole.add_new(queries).tolist()
    assert streamed == whole


def test_a_row_of_nan_before_text_is_neither_a_repeat_nor_new():
    rows = [[(None, math.nan)] * 2 + [(1, math.nan), (1, None)], [(2, "a")]]
    batches = [pa.table(list(map(list, zip(*batch, strict=True))), ["a", "b"]) for batch in rows]
    assert duplicated(iter(batches)).tolist() == [False, False, False, True, False]
    column = [np.array([math.nan]), np.array(["a"])]
    for holder in Set(), Filter(10):
        assert holder.add_new(iter(column)).tolist() == [False, True]


def test_a_stream_with_an_empty_column_is_not_held_back():
    def batches():
        for start in range(0, 100_000, 10_000):
            assert pa.total_allocated_bytes() - before < 3 * 160_000
            yield pa.table({"id": range(start, start + 10_000), "note": [math.nan] * 10_000})

    before = pa.total_allocated_bytes()
    assert not duplicated(batches()).any()


@pytest.mark.parametrize("queries_form", [list, iter])
@pytest.mark.parametrize("keys_form", [list, iter])
@pytest.mark.parametrize("key", [lambda id: id, lambda id: (Decimal("1.5"), id, "é", None)])
def test_uuids_meet_their_text_in_streams_too(queries_form, keys_form, key):
    ids = [uuid.UUID(int=2**127 + number) for number in range(3000)]
    typed, text = [key(id) for id in ids], [key(str(id).upper()) for id in ids]
    present = [False] * 2500 + [True] * 2500 + [False] * 500
    for queries, keys in (typed, text), (text, typed), (text, text[:2100] + typed[2100:]):
        found = isin(queries_form([None] * 2500 + queries), keys_form(keys[:2500]))
        assert found.tolist() == present
    with pytest.raises(ValueError, match="is not a UUID"):
        isin(queries_form(typed), keys_form([key("ann")]))


@pytest.mark.parametrize(
    ("key", "key_type"), [(lambda id: id, "uuid"), (lambda id: (7, id), (None, "uuid"))]
)
def test_uuids_that_follow_answered_text_in_a_stream_are_refused(key, key_type):
    same = uuid.UUID(int=0xABC)
    upper, lower, typed = (key(id) for id in (str(same).upper(), str(same), same))
    stream = [upper] * 5000 + [typed]
    for call in duplicated, lambda keys, **options: isin(keys, [lower], **options):
        with pytest.raises(KeyKindError, match='key_type="uuid"'):
            call(iter(stream))
        assert call(iter(stream), key_type=key_type)[1:].all()


@pytest.mark.parametrize("index_type", [pa.int8(), pa.uint16(), pa.int64()])
@pytest.mark.parametrize(
    "values", [["a", "B", "b", None, "a", "unused"], [1.0, math.nan, 1, 7, None, 9]]
)
def test_dictionary_columns_answer_as_their_values_do(index_type, values):
    random = np.random.default_rng(1)

    def chunk(dictionary, size):
        codes = pa.array(random.integers(0, 5, size), index_type, mask=random.random(size) < 0.1)
        return pa.DictionaryArray.from_arrays(codes, dictionary)

    first, second = pa.array(values), pa.array(values[::-1])
    column = pa.chunked_array([chunk(first, 2), chunk(first, 1000), chunk(second, 300)])
    plain = pa.array(column.to_pylist())
    options = {"ignore_case": True}
    assert (duplicated(column, **options) == duplicated(plain, **options)).all()
    for invert in False, True:
        expected = isin(plain, values[:2], invert=invert, **options)
        assert (isin(column, values[:2], invert=invert, **options) == expected).all()
    assert isin(values, column.chunk(1)).tolist() == [value is not None for value in values[:5]] + [
        0
    ]


@pytest.mark.parametrize("rows", [20, 2000])
def test_categoricals_answer_as_their_values_do(rows):
    random = np.random.default_rng(2)
    categories = {"a": ["x", "X", "y"], "b": [1.5, 2], "c": pd.Index(["x", b"x"], dtype=object)}
    frame = pd.DataFrame(
        {
            name: pd.Categorical.from_codes(random.integers(-1, len(values), rows), values)
            for name, values in categories.items()
        }
    )
    plain = frame.astype(object).where(frame.notna(), None)
    for columns, ignore_case in itertools.product(["a", "b", "c", ["a", "b", "c"]], [False, True]):
        coded, values = frame[columns], plain[columns]
        expected = duplicated(values, ignore_case=ignore_case)
        assert (duplicated(coded, ignore_case=ignore_case) == expected).all()
        for invert in False, True:
            options = {"ignore_case": ignore_case, "invert": invert}
            assert (isin(coded, values[:5], **options) == isin(values, values[:5], **options)).all()
        assert (isin(values, coded[5:]) == isin(values, values[5:])).all()


def test_a_malformed_category_is_refused_at_its_row_and_only_if_used():
    column = pd.Categorical.from_codes([0] * 1000 + [1], ["ff", "xy"])
    assert duplicated(column[:-1], key_type="hex").sum() == 999
    with pytest.raises(ValueError, match="position 1000"):
        duplicated(column, key_type="hex")


def test_sparse_integers_are_not_rounded():
    ids = np.array([2**60 + 1, np.nan, 2**60, np.nan], object)
    column = pd.arrays.SparseArray(ids).astype(pd.SparseDtype(int, np.nan))
    assert column.sp_values.tolist() == [2**60 + 1, 2**60]
    assert not duplicated(column).any()


def test_a_long_double_is_never_rounded():
    close = np.array([1, 1], np.longdouble) + np.array([0, np.finfo(np.longdouble).eps])
    for keys in close, list(close):
        with pytest.raises(ValueError, match=r"astype\('float64'\)"):
            duplicated(keys)
    assert duplicated(close.astype("float64")).tolist() == [False, True]


@pytest.mark.parametrize("key", [2**53 + 1, -(2**63) + 1, 2**64 - 1, 2**64 + 2, Decimal("0.1")])
def test_a_long_double_that_a_filter_rounds_is_refused_against_its_exact_value(key):
    real = np.array([np.longdouble(str(key))])
    assert Filter.from_keys(real).contains(real).all()
    for held, asked in (real, [key]), ([key], real):
        with pytest.raises(KeyKindError):
            Filter.from_keys(held).contains(asked)


def test_a_stream_is_held_one_batch_at_a_time():
    def batches():
        for start in range(0, 300_000, 10_000):
            assert pa.total_allocated_bytes() - before < 3 * 80_000
            yield pa.array(range(start, start + 10_000))

    before = pa.total_allocated_bytes()
    assert isin(batches(), batches()).all()
    assert not duplicated(batches()).any()


@pytest.mark.parametrize(
    "duplicate", [Set.copy, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))]
)
def test_copies_are_equal_and_independent(duplicate):
    s = Set([("Ann", 1), ("bob", None)], ignore_case=True)
    other = duplicate(s)
    assert other == s
    assert ("ANN", 1) in other
    other.clear()
    assert (len(other), other.ignore_case, len(s)) == (0, True, 2)
    assert repr(s) == f"<bloomline.Set nbytes={s.nbytes} key_kind='compound' ignore_case=True>"


def test_a_set_saves_and_loads(tmp_path):
    path, s = tmp_path / "seen.keys", Set(np.arange(10_000))
    s.save(path)
    assert Set.load(path) == Set.from_bytes(path.read_bytes()) == s
    with pytest.raises(FormatError, match="set"):
        Filter.load(path)
    with pytest.raises(FormatError):
        Set.from_bytes(bytes(s)[:-1])


def test_a_key_is_new_to_exactly_one_thread():
    s = Set()
    with ThreadPoolExecutor(4) as pool:
        masks = list(pool.map(s.add_new, [np.arange(200_000)] * 4))
    assert (np.sum(masks, axis=0) == 1).all()


# `endless` gives enough keys for seconds of work, and takes no memory.
ENDLESS = """
import os, signal, threading, time, numpy as np, pytest, bloomline
s = bloomline.Set([1, 2])
def endless():
    return [np.broadcast_to(np.int64(7), 2**27)] * 8
def soon(handler):
    signal.signal(signal.SIGVTALRM, handler)  # Processor time passes only while the call runs.
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
"""


@pytest.mark.parametrize(
    "call",
    ["s.add(keys)", "s.count(keys)", "bloomline.isin([1], keys)", "bloomline.duplicated(keys)"],
)
def test_ctrl_c_stops_a_long_call_and_changes_nothing(run_python, call):
    program = f"""
keys, start = endless(), time.process_time()
with pytest.raises(KeyboardInterrupt):
    soon(signal.default_int_handler)
    {call}
print(len(s), time.process_time() - start < 2)
"""
    assert run_python(ENDLESS + program) == "2 True"


def test_a_signal_handler_that_uses_a_busy_set_gets_an_error(run_python):
    program = """
with pytest.raises(bloomline.Error, match="raise an exception in the handler"):
    soon(lambda *_: s.save("keys"))
    s.add(endless())
s.save("keys")
print(len(bloomline.Set.load("keys")))
"""
    assert run_python(ENDLESS + program) == "2"


def test_a_child_forked_during_an_add_is_refused_its_half_changed_set(run_python):
    program = """
threading.Thread(target=s.add, args=(endless(),), daemon=True).start()
time.sleep(0.2)
if os.fork() == 0:
    with pytest.raises(bloomline.Error, match="fork between"):
        len(s)
    print("refused", flush=True)
else:
    os.wait()
os._exit(0)
"""
    assert run_python(ENDLESS + program) == "refused"


def test_running_out_of_memory_leaves_a_set_as_it_was(run_python):
    program = """
        import os, resource, numpy as np, pytest, bloomline
        keys, s = np.arange(10**7) * 1_000_003, bloomline.Set([-1, -2])
        mapped = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGESIZE")
        resource.setrlimit(resource.RLIMIT_AS, (mapped + (40 << 20),) * 2)
        for call in s.add, bloomline.duplicated:
            with pytest.raises(MemoryError):
                call(keys, threads=1)
        print(len(s), s.count([-1, -2, 0]))
    """
    assert run_python(program) == "2 2"
