"""Inputs that are long, that fail part way, or that run Python code as they are read."""

import sys
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pytest

import bloomline
from bloomline import Filter

SCHEMA = pa.schema({"key": pa.int64()})


class OnlyStream:
    """Hides everything but the C stream interface."""

    def __init__(self, batches):
        self.reader = pa.RecordBatchReader.from_batches(SCHEMA, batches)

    def __arrow_c_stream__(self, requested_schema=None):
        return self.reader.__arrow_c_stream__(requested_schema)


def batch(start, size):
    return pa.record_batch([pa.array(range(start, start + size))], schema=SCHEMA)


@pytest.mark.parametrize("wrap", [OnlyStream, iter, lambda batches: OnlyStream(batches).reader])
def test_a_stream_is_held_one_batch_at_a_time(wrap):
    before, held = pa.total_allocated_bytes(), []

    def batches():
        for start in range(0, 300_000, 10_000):
            held.append(pa.total_allocated_bytes() - before)
            yield batch(start, 10_000)

    f = Filter(300_000)
    f.add(wrap(batches()))
    assert f == Filter.from_keys(np.arange(300_000))
    assert max(held) < 3 * 80_000


def test_an_array_too_long_for_one_batch_is_read_to_its_end():
    keys = np.zeros(2**27 + 5000, "u1")
    keys[-1] = 1
    assert Filter.from_keys([1], 1e-3).indices(keys).tolist() == [len(keys) - 1]


def failing(items):
    yield from items
    raise LookupError("the source broke")


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        (lambda: failing(range(10)), LookupError),
        (lambda: OnlyStream(failing([batch(0, 10)])).reader, LookupError),
        (lambda: OnlyStream(failing([batch(0, 10)])), bloomline.Error),
    ],
)
def test_keys_taken_before_a_failure_are_not_lost(keys, error):
    f = Filter(100)
    with pytest.raises(error, match="the source broke"):
        f.add(keys())
    assert f.count(range(10)) == 10


@pytest.mark.parametrize("keys", ["itertools.repeat(1)", "itertools.repeat(math.nan)", "Stream()"])
def test_ctrl_c_stops_an_endless_stream(run_python, keys):
    program = f"""
        import itertools, math, signal, bloomline
        class Stream:
            def __arrow_c_stream__(self):
                import pyarrow as pa
                batch = pa.record_batch([[1]], ["key"])
                reader = pa.RecordBatchReader.from_batches(batch.schema, itertools.repeat(batch))
                signal.setitimer(signal.ITIMER_REAL, 0.05)
                return reader.__arrow_c_stream__()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        keys = {keys}
        try:
            signal.setitimer(signal.ITIMER_REAL, 0 if isinstance(keys, Stream) else 0.05)
            bloomline.Filter(10).add(keys)
        except KeyboardInterrupt:
            print("stopped")
    """
    assert run_python(program) == "stopped"


def test_a_generator_may_use_the_filter_that_it_feeds():
    f = Filter(200_000, 1e-9)
    f.add(key for key in range(200_000) if key not in f)
    assert f.count(np.arange(200_000)) == 200_000


def test_a_list_may_shrink_while_it_is_read():
    class Emptier:
        def __index__(self):
            keys.clear()
            return 1

    keys = [0, Emptier(), *range(1000, 9000)]
    assert Filter.from_keys([1], 1e-9).contains(keys).tolist() == [False, True]


def test_calls_keep_no_reference_to_their_input():
    f = Filter(10)
    key = "key " + str(id(f))
    inputs = [key, [key], np.array([key], object), pa.array([key]), pa.chunked_array([[key]])]
    before = list(map(sys.getrefcount, inputs))
    for call in f.add, f.contains, f.indices, Filter.from_keys:
        list(map(call, inputs))
    assert list(map(sys.getrefcount, inputs)) == before


def refilled(batches, wrap=np.asarray):
    """The batches, each in turn in the same array."""
    array = np.empty(len(batches[0]))
    for batch in batches:
        array[:] = batch
        yield wrap(array)


def test_a_batch_of_nans_that_waits_keeps_its_values_when_the_array_is_refilled():
    batches = [[np.nan] * 3, [1, 2, 3], [4, 5, 3]]
    repeats = [False, True, True] + [False] * 5 + [True]
    assert bloomline.duplicated(refilled(batches)).tolist() == repeats
    assert bloomline.isin(refilled(batches), [np.nan, 9]).tolist() == [True] * 3 + [False] * 6
    for seen in bloomline.Set(), Filter(1000, 1e-9):
        assert (~seen.add_new(refilled(batches))).tolist() == repeats
        assert np.nan in seen
    assert np.nan in Filter.from_keys(refilled(batches), fpr=1e-9)


def test_a_dictionary_of_numbers_may_be_refilled_between_batches():
    def encoded(array):
        return pa.DictionaryArray.from_arrays(pa.array([0, 1, 2, 3]), pa.array(array))

    f = Filter(1000, 1e-9)
    f.add(refilled(np.arange(24.0).reshape(6, 4), encoded))
    assert f.count(np.arange(24.0)) == 24


def test_a_dictionary_of_strings_may_be_refilled_between_batches():
    offsets, letters = pa.py_buffer(np.arange(5, dtype="int32")), bytearray(4)

    def batches():
        for word in b"abcd", b"efgh", b"ijkl":
            letters[:] = word
            strings = pa.StringArray.from_buffers(4, offsets, pa.py_buffer(letters))
            yield pa.DictionaryArray.from_arrays([0, 1, 2, 3], strings)

    assert Filter.from_keys(batches(), 1e-9) == Filter.from_keys(list("abcdefghijkl"), 1e-9)


class RefillingSequence(Sequence):
    def __init__(self, batches):
        self.batches, self.array = batches, np.empty_like(batches[0])

    def __len__(self):
        return len(self.batches)

    def __getitem__(self, number):
        self.array[:] = self.batches[number]
        return self.array


def list_of_a_refilling_reader(batches):
    records = refilled(batches, lambda array: pa.record_batch([array], ["key"]))
    return [pa.RecordBatchReader.from_batches(pa.schema({"key": pa.float64()}), records)]


@pytest.mark.parametrize("collection", [RefillingSequence, list_of_a_refilling_reader])
def test_a_collection_that_makes_its_arrays_one_by_one_is_a_stream(collection):
    keys = np.arange(900.0)
    for make in Filter.from_keys, bloomline.Set:
        assert make(collection(keys.reshape(3, 300))).contains(keys).all()
    assert not bloomline.duplicated(collection(keys.reshape(3, 300))).any()


@pytest.mark.parametrize("key", [lambda buffer: buffer, lambda buffer: ("a", buffer)])
def test_refilled_buffers_before_a_failure_are_not_lost(key):
    words, buffer = [b"ash", b"elm", b"oak"], bytearray(3)

    def keys():
        for word in words:
            buffer[:] = word
            yield key(buffer)

    for held in Filter(100, 1e-9), bloomline.Set():
        with pytest.raises(LookupError):
            held.add(failing(keys()))
        assert held.contains([key(word) for word in words]).all()
