"""Making, combining, describing and storing filters."""

import copy
import math
import operator
import pickle

import numpy as np
import pytest

import bloomline
from bloomline import Filter, FormatError, OverfillError


@pytest.fixture
def f():
    return Filter.from_keys(np.arange(10_000), seed=5)


def test_the_error_rate_is_the_one_asked_for():
    f = Filter.from_keys(np.arange(200_000), fpr=0.01)
    assert f.contains(np.arange(200_000)).all()
    assert f.count(np.arange(1, 10**6) * -1) == pytest.approx(10_000, rel=0.05)
    assert f.estimated_fpr == pytest.approx(0.01, rel=0.05)
    assert f.estimated_count == pytest.approx(200_000, rel=0.01)
    assert not f.saturated


def test_threads_and_simd_targets_change_no_bit():
    keys = np.arange(10**6)
    expected, before = Filter.from_keys(keys, threads=1), bloomline.simd_target()
    try:
        for target in bloomline.simd_targets():
            bloomline.set_simd_target(target)
            assert Filter.from_keys(keys[::-1], threads=4) == expected
    finally:
        bloomline.set_simd_target(before)


@pytest.mark.parametrize(
    "arguments",
    [
        *({"capacity": 10, "fpr": fpr} for fpr in (0, 1, 5, -1, math.nan)),
        *({"capacity": capacity} for capacity in (-1, 1.5, math.inf, 2**64, 1e18)),
        {"capacity": 10, "seed": -1},
        {"max_bytes": -1},
    ],
)
def test_a_bad_parameter_is_named(arguments):
    with pytest.raises(ValueError, match=list(arguments)[-1]):
        Filter(**arguments)


def test_counts_may_be_any_whole_number(f):
    assert Filter(1e6).capacity == Filter(np.int32(10**6)).capacity == 10**6
    assert Filter(max_bytes=4096).nbytes <= 4096
    with pytest.raises(TypeError, match="capacity"):
        Filter("10")
    with pytest.raises(ValueError, match="threads"):
        f.contains([1], threads=-1)


def test_no_keys_make_a_working_filter():
    f = Filter.from_keys([])
    assert f.contains([]).shape == f.indices([]).shape == (0,)
    assert "a" not in f


def test_overfilling_keeps_every_key_of_every_batch_and_then_raises():
    f = Filter(100_000)
    with pytest.raises(OverfillError) as caught:
        f.add(iter(range(300_000)))
    assert f.contains(np.arange(300_000)).all()
    error = pickle.loads(pickle.dumps(caught.value))
    assert 300_000 <= error.needed_capacity < 320_000
    assert not error.saturated
    assert str(error.needed_capacity) in str(error)
    with pytest.raises(OverfillError):
        f.add(-1)
    f.add([-2], allow_overfill=True)


def test_an_overfill_does_not_lose_the_answers_of_add_new():
    keys = np.arange(5000).reshape(50, 100)
    with pytest.raises(OverfillError) as caught:
        Filter(1000).add_new(keys)
    expected = Filter(1000).add_new(keys, allow_overfill=True)
    np.testing.assert_array_equal(caught.value.is_new, expected, strict=True)


def test_union_and_intersection(f):
    low, high = Filter.like(f), Filter.like(f)
    low.add(np.arange(6000))
    high.add(np.arange(4000, 10_000))
    both = low & high
    assert low | high == f != low
    assert both.contains(np.arange(4000, 6000)).all()
    assert both.count(np.arange(4000)) < 100
    same = low
    low |= high
    low |= low
    assert same is low
    assert low == f
    low &= both
    assert same == both


@pytest.mark.parametrize("combine", [operator.or_, operator.and_, Filter.unite, Filter.intersect])
def test_only_filters_of_one_shape_combine(f, combine):
    with pytest.raises(ValueError, match=r"Filter\.like"):
        combine(f, Filter(10))
    with pytest.raises(TypeError):
        combine(f, {1})


def test_a_union_can_overfill(f):
    other = Filter.like(f)
    other.add(np.arange(10_000, 20_000))
    with pytest.raises(OverfillError):
        f | other
    f.unite(other, allow_overfill=True)
    assert f.count(np.arange(20_000)) == 20_000
    other.check_fill()
    with pytest.raises(OverfillError):
        Filter.from_bytes(bytes(f)).check_fill()


@pytest.mark.parametrize(
    "duplicate",
    [
        Filter.copy,
        copy.copy,
        copy.deepcopy,
        lambda f: pickle.loads(pickle.dumps(f)),
        lambda f: pickle.loads(pickle.dumps(f, protocol=0)),
        lambda f: Filter.from_bytes(memoryview(f.to_bytes())),
    ],
)
def test_copies_are_equal_and_independent(f, duplicate):
    other = duplicate(f)
    assert bytes(other) == bytes(f)
    other.clear()
    assert (other.key_kind, other.estimated_count) == ("none", 0)
    assert 7 in f


def test_a_filter_describes_itself(f):
    assert repr(f) == (
        f"<bloomline.Filter capacity=10000 fpr=0.01 seed=5 nbytes={f.nbytes} key_kind='integers'>"
    )
    assert (f.nbytes, f.lines_per_key) == (64 * f.line_count, 1)
    assert f != "a filter"
    with pytest.raises(TypeError, match="unhashable"):
        hash(f)


def test_a_filter_that_was_never_initialised_is_not_taken_for_a_dead_one():
    assert 1 in Filter.from_keys([1])
    with pytest.raises(ValueError, match="not initialised"):
        operator.contains(Filter.__new__(Filter), 1)


@pytest.mark.parametrize("name", ["keys.bloom", "é\udcff"])
def test_a_saved_filter_loads_and_maps(f, tmp_path, name):
    path = tmp_path / name
    f.save(path)
    assert path.read_bytes() == f.to_bytes()
    assert Filter.load(str(path)) == Filter.load(bytes(path)) == f
    mapped = Filter.map(path)
    assert mapped == f
    assert mapped.read_only
    assert not mapped.copy().read_only
    for keys in 1, [1]:
        with pytest.raises(ValueError, match="mapped"):
            mapped.add(keys)


@pytest.mark.parametrize("read", [Filter.load, Filter.map])
def test_bad_files_raise_ordinary_errors(f, tmp_path, read):
    with pytest.raises(FileNotFoundError, match="missing"):
        read(tmp_path / "missing\udcff")
    (tmp_path / "cut").write_bytes(f.to_bytes()[:-1])
    with pytest.raises(FormatError, match="cut"):
        read(tmp_path / "cut")


def test_scratch_memory_can_be_given_back(run_python):
    program = """
        import os, numpy as np, bloomline

        def mapped():
            return int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGESIZE")

        bloomline.Filter(max_bytes=1 << 29).add(np.arange(1 << 24), threads=1)
        before = mapped()
        bloomline.release_scratch_memory()
        print((before - mapped()) >> 20)
    """
    assert int(run_python(program)) >= 32
