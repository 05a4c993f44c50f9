"""Inputs that are long, that fail part way, or that run Python code as they are read."""

import sys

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
