"""The filter that needs no capacity."""

import copy
import datetime as dt
import operator
import pickle
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from bloomline import Filter, FormatError, GrowingFilter, KeyKindError, OverfillError

KEYS = np.arange(200_000)


@pytest.fixture
def g():
    grown = GrowingFilter(0.001, seed=5)
    grown.add(KEYS)
    return grown


def test_it_grows_and_keeps_its_error_rate(g):
    assert g.nbytes > GrowingFilter(0.001).nbytes
    assert g.contains(KEYS).all()
    assert g.count(-1 - np.arange(10**6)) < 1000
    assert g.estimated_fpr < g.fpr
    assert g.estimated_count == pytest.approx(len(KEYS), rel=0.01)
    assert repr(g) == (
        f"<bloomline.GrowingFilter fpr=0.001 seed=5 nbytes={g.nbytes} key_kind='integers'>"
    )


def test_repeats_are_not_new_and_do_not_make_it_grow(g):
    before = bytes(g)
    assert not g.add_new(KEYS.reshape(2, -1)).any()
    assert bytes(g) == before


def test_the_container_changes_no_bit(g):
    for keys in KEYS.tolist(), iter(KEYS.tolist()), np.array_split(KEYS, 999):
        other = GrowingFilter(0.001, seed=5)
        other.add(keys)
        assert other == g


def test_it_takes_one_key_and_every_key_type():
    g = GrowingFilter(1e-9, ignore_case=True)
    assert (g.add_new("Ann"), g.add_new("ANN"), "ann" in g, None in g) == (True, False, True, False)
    with pytest.raises(KeyKindError):
        g.add(1)

    key, day = uuid.UUID(int=7), dt.date(2020, 1, 1)
    g = GrowingFilter(1e-9, key_type=["uuid", None])
    g.add(pd.DataFrame({"id": [str(key)], "day": pd.to_datetime([day])}))
    assert (key, day) in g
    assert g.indices([(key, dt.date.max), (key.bytes, day)]).tolist() == [1]


@pytest.mark.parametrize(
    "duplicate",
    [
        GrowingFilter.copy,
        copy.deepcopy,
        lambda g: pickle.loads(pickle.dumps(g)),
        lambda g: GrowingFilter.from_bytes(g.to_bytes()),
    ],
)
def test_a_copy_is_independent_and_grows_as_the_original_does(g, duplicate):
    other = duplicate(g)
    other.add(KEYS + len(KEYS))
    assert other != g
    g.add(KEYS + len(KEYS))
    assert bytes(other) == bytes(g)


def test_it_saves_loads_and_maps(g, tmp_path):
    path = tmp_path / "keys.bloom"
    g.save(path)
    mapped = GrowingFilter.map(path)
    assert GrowingFilter.load(path) == mapped == g
    assert (mapped.read_only, g.read_only) == (True, False)
    with pytest.raises(ValueError, match="mapped"):
        mapped.add(1)
    with pytest.raises(FormatError, match="growing filter"):
        Filter.load(path)


def test_it_overfills_only_past_max_bytes():
    g = GrowingFilter(max_bytes=100_000)
    with pytest.raises(OverfillError) as caught:
        g.add_new(KEYS)
    assert caught.value.is_new.shape == KEYS.shape
    assert g.contains(KEYS).all()
    assert g.nbytes <= g.max_bytes == 100_000
    with pytest.raises(OverfillError):
        g.check_fill()


@pytest.mark.parametrize(
    "combine", [operator.or_, operator.ior, operator.and_, lambda a, b: a.unite(b)]
)
def test_it_cannot_be_combined(g, combine):
    for pair in (g, g), (g, Filter(10)), (Filter(10), g):
        with pytest.raises(TypeError, match="cannot be combined"):
            combine(*pair)


def test_threads_may_add_and_pickle_while_it_grows():
    g = GrowingFilter()

    def add_and_copy(part):
        g.add(part)
        return pickle.loads(pickle.dumps(g)).contains(part).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(add_and_copy, np.array_split(np.arange(10**6), 40)))
