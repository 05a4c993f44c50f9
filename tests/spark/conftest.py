import contextlib
import runpy
import time
from pathlib import Path

import pytest

CLUSTER = Path(__file__).resolve().parents[2] / "examples" / "spark" / "local_cluster.py"
# The JVMs check each JNI call, and skip the optimizing compiler, which small data does not repay.
JVM_OPTIONS = "-Xcheck:jni -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@pytest.fixture(scope="session")
def spark():
    """One cluster for all tests: it takes longer to start than they take to run."""
    with contextlib.ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("JAVA_TOOL_OPTIONS", JVM_OPTIONS)
            session = stack.enter_context(runpy.run_path(str(CLUSTER))["local_cluster"]())
        # A zone with an offset and summer time, so that no conversion can pass by luck.
        session.conf.set("spark.sql.session.timeZone", "America/St_Johns")
        yield session


@pytest.fixture
def needs_spark(spark):
    def skip_before(version):
        if tuple(map(int, spark.version.split(".")[:2])) < version:
            pytest.skip(f"Spark {spark.version} does not have this type")

    return skip_before


@pytest.fixture
def executors(spark):
    """The process ids of both executors, once any that was lost has been replaced."""
    context = spark.sparkContext
    deadline = time.monotonic() + 300
    while len(context._jsc.sc().statusTracker().getExecutorInfos()) < 3:  # With the driver.
        assert time.monotonic() < deadline
        time.sleep(0.1)
    threads = Path(f"/proc/{context._gateway.proc.pid}/task")
    children = [pid for file in threads.glob("*/children") for pid in file.read_text().split()]
    found = [
        int(pid)
        for pid in children
        if "CoarseGrainedExecutorBackend" in Path(f"/proc/{pid}/cmdline").read_text()
    ]
    assert len(found) == 2
    return found
