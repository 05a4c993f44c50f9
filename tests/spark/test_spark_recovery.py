"""Tasks that fail, and executors that are lost."""

import concurrent.futures
import os
import re
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from pyspark import SparkFiles, TaskContext
from pyspark.sql import functions as F

import bloomline
from bloomline.spark import build, where_present

# The driver fetches a filter of this capacity in three jobs.
CAPACITY = 108_000_000


def filters_in_memory(pid):
    """A filter asks for huge pages, which a JVM with its default settings does not."""
    return len(re.findall(r"^VmFlags:.* hg", Path(f"/proc/{pid}/smaps").read_text(), re.MULTILINE))


def test_a_task_frees_its_filter_whether_it_fails_or_ends(spark, executors):
    built = build(spark.range(0, 2, 1, 2), "id", capacity=5_000_000)
    if not filters_in_memory(os.getpid()):
        pytest.skip(f"this system does not mark the memory of {built}")
    df = spark.range(0, 9, 1, 1).where("IF(id = 5, raise_error('on purpose'), true)")
    with pytest.raises(Exception, match="on purpose"):
        build(df, "id", capacity=5_000_000)
    assert list(map(filters_in_memory, executors)) == [0, 0]


def build_and_lose_an_executor(spark, folder, shift_after_loss):
    """Builds from 2,000 keys, and kills an executor once the driver has part of the filter."""

    @F.udf("long")
    def first_key(partition):
        # A Python worker's parent is the daemon that its executor started.
        executor = Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()[1]
        (folder / f"task-{TaskContext.get().taskAttemptId()}").write_text(executor)
        return partition * 1000 + (shift_after_loss if (folder / "lost").exists() else 0)

    df = spark.range(0, 2, numPartitions=2).select(first_key.asNondeterministic()("id").alias("id"))
    df = df.selectExpr("explode(sequence(id, id + 999)) AS id")
    drafts = Path(SparkFiles.getRootDirectory())
    with concurrent.futures.ThreadPoolExecutor() as pool:
        building = pool.submit(build, df, "id", capacity=CAPACITY)
        while not any(draft.stat().st_size for draft in drafts.glob("*/filter")):
            assert not building.done(), building.result()
            time.sleep(0.002)
        executor = int(next(folder.glob("task-*")).read_text())
        (folder / "lost").touch()
        os.kill(executor, signal.SIGKILL)
        return building.result()


@pytest.mark.slow  # Each lost executor costs the start of another.
def test_keys_that_change_when_a_lost_executors_task_runs_again_are_an_error(
    spark, executors, tmp_path
):
    with pytest.raises(bloomline.Error, match=r"other keys.*checkpoint"):
        build_and_lose_an_executor(spark, tmp_path, shift_after_loss=1)


def test_a_lost_executor_changes_neither_a_build_nor_a_probe(spark, executors, tmp_path):
    alone = bloomline.Filter(CAPACITY)
    alone.add(np.arange(2000))
    kept = where_present(spark.range(0, 9000, 1, 8), "id", bloomline.Filter.from_keys([7], 1e-9))

    assert build_and_lose_an_executor(spark, tmp_path, shift_after_loss=0) == alone
    assert len(list(tmp_path.glob("task-*"))) > 2
    assert [row.id for row in kept.collect()] == [7]
