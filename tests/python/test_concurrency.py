"""Threads and forks. Each case has its own process, so that a deadlock ends in a timeout."""

import os
import textwrap

import pytest

PRELUDE = """
import multiprocessing, os, sys, threading
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from bloomline import Filter

sys.setswitchinterval(1e-4)

def together(*jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result() for future in [pool.submit(job) for job in jobs]]

def forever(job):
    started = threading.Event()
    def loop():
        while True:
            job()
            started.set()
    threading.Thread(target=loop, daemon=True).start()
    started.wait()
"""


@pytest.fixture
def run(run_python):
    return lambda program: run_python(PRELUDE + textwrap.dedent(program))


def test_threads_that_share_a_filter_lose_no_key(run):
    run("""
        keys = np.arange(400_000).reshape(4, 20, 5000)
        f = Filter(keys.size)
        def in_batches(part):
            for batch in part:
                f.add(batch)
                assert f.contains(batch).all()
        def one_by_one(part):
            for key in part.ravel().tolist():
                f.add(key)
                assert key in f
        together(lambda: in_batches(keys[0]), lambda: in_batches(keys[1]),
                 lambda: in_batches(keys[2].tolist()), lambda: one_by_one(keys[3]))
        assert f == Filter.from_keys(keys)
    """)


def test_a_key_is_new_to_one_thread_at_most(run):
    run("""
        f = Filter(500_000, 1e-9)
        masks = together(*[lambda: f.add_new(np.arange(500_000))] * 4)
        assert (np.sum(masks, axis=0) == 1).all()
    """)


def test_opposite_unions_do_not_deadlock(run):
    run("""
        a, b = Filter(10**6), Filter(10**6)
        a.add(1)
        b.add(2)
        together(lambda: [a.unite(b) for _ in range(200)], lambda: [b.unite(a) for _ in range(200)],
                 lambda: [a == b for _ in range(200)])
        assert a == b and a.count([1, 2]) == 2
    """)


def test_other_threads_run_during_a_batch(run):
    # With this interval, only a thread that releases the GIL lets another run.
    run("""
        sys.setswitchinterval(1000)
        f, keys, go, ran = Filter(10), np.arange(10**6), threading.Event(), []
        threading.Thread(target=lambda: (go.wait(), ran.append(True))).start()
        go.set()
        assert any(f.count(keys) == 0 and ran for _ in range(10_000))
    """)


@pytest.mark.parametrize("job", ["f.add", "f.count"])
def test_a_busy_thread_starves_nobody_and_does_not_spoil_the_exit(run, job):
    run(f"""
        keys = np.arange(200_000)
        f = Filter.from_keys(keys)
        forever(lambda: {job}(keys))
        forever(lambda: {job}(keys))
        for key in range(20):
            f.add(key)
            assert key in f and f.contains(keys).all()
    """)


@pytest.mark.skipif(
    "TSAN_OPTIONS" in os.environ,
    reason="the thread sanitizer stops a forked child whose new thread reuses an id of its parent",
)
@pytest.mark.parametrize("job", ["f.add", "f.count"])
def test_a_fork_while_another_thread_holds_the_lock(run, job):
    run(f"""
        keys = np.arange(10**6)
        f = Filter.from_keys(keys)
        forever(lambda: {job}(keys))
        def child():
            assert 1 in f
            f.add(-1)
            f.add(keys, threads=2)
            assert f.contains(keys, threads=2).all()
        for _ in range(5):
            process = multiprocessing.get_context("fork").Process(target=child)
            process.start()
            process.join()
            assert process.exitcode == 0
    """)
