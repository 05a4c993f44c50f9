"""A Spark cluster on this machine, which the example, the tests and the benchmark share."""

import contextlib
import os
import secrets
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

EXECUTORS = 2


@contextlib.contextmanager
def local_cluster(memory_mb: int = 1024) -> Iterator[SparkSession]:
    """Starts executors of one core each, as processes of their own, on the loopback address."""
    with tempfile.TemporaryDirectory() as scratch:
        # The cluster keeps its work under SPARK_HOME, so give it one outside the installed package.
        for folder in "bin", "jars", "python":
            Path(scratch, folder).symlink_to(Path(pyspark.__file__).with_name(folder))
        os.environ.update(
            SPARK_HOME=scratch, SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable
        )
        settings: dict[str, bool | float | int | str | None] = {
            "spark.master": f"local-cluster[{EXECUTORS},1,{memory_mb}]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": False,
            "spark.ui.showConsoleProgress": False,
            "spark.log.level": "ERROR",
            "spark.driver.memory": f"{memory_mb}m",
            "spark.executor.memory": f"{memory_mb}m",
            "spark.scheduler.minRegisteredResourcesRatio": 1,
            "spark.cores.max": EXECUTORS,
            "spark.sql.shuffle.partitions": EXECUTORS,
            "spark.sql.warehouse.dir": f"{scratch}/warehouse",
            # A machine that stalls has not lost its executors.
            "spark.network.timeout": "15min",
        }
        if not pyspark.__version__.startswith("3."):
            # The pages of the master and the workers have no switch. Lock them, and lose the key.
            lock = "org.apache.spark.ui.JWSFilter"
            settings["spark.ui.filters"] = lock
            settings[f"spark.{lock}.param.secretKey"] = secrets.token_urlsafe(48)
        with SparkSession.builder.config(map=settings).getOrCreate() as spark:
            yield spark
