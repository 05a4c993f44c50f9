"""Building a filter from a Spark DataFrame, and using one on the executors.

The work is done inside Spark's JVMs, by the jar in this package. Only the driver needs the extra
`bloomline[spark]`.
"""

import contextlib
import functools
import operator
import re
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

try:
    from py4j.protocol import Py4JJavaError
    from pyspark import SparkFiles
    from pyspark.errors import PySparkException
    from pyspark.sql import Column, DataFrame, SparkSession, functions
except ModuleNotFoundError as error:
    error.add_note("bloomline.spark needs an extra: pip install 'bloomline[spark]'")
    raise

from bloomline import Error, Filter, FormatError, GrowingFilter, KeyKindError

if TYPE_CHECKING:
    from bloomline._core import _KeyType

__all__ = ["build", "jar_path", "register", "where_present"]

# The jar's messages start with their kind, as in "[BLOOMLINE_TYPE] column 'x' has the type ...".
_JAVA_MESSAGE = re.compile(r"\[BLOOMLINE_([A-Z_]+)\] (.*)")
_ERRORS: dict[str, type[Exception]] = {
    "ARGUMENT": ValueError,
    "FORMAT": FormatError,
    "KEY_KIND": KeyKindError,
    "MEMORY": MemoryError,
    "TYPE": TypeError,
}

_adding_jar = threading.Lock()


def build(
    df: DataFrame,
    column: str | Column | Sequence[str | Column],
    fpr: float = 0.01,
    *,
    capacity: int | None = None,
    seed: int = 0,
    tasks: int | None = None,
    allow_overfill: bool = False,
    ignore_case: bool = False,
    trim: bool = False,
    key_type: "_KeyType" = None,
) -> Filter:
    """A filter of a column's keys, with the bytes that it would have if one machine built it.

    A string is a column's name, taken literally, and a list of columns is a compound key. Without a
    `capacity`, a first pass counts the keys that are not null. At most `tasks` tasks (by default,
    one for each core) fill a filter each, and the executors merge those. Raises `OverfillError` as
    `Filter.add` does.
    """
    columns = _key_columns(column)
    tasks = df.sparkSession.sparkContext.defaultParallelism if tasks is None else tasks
    if operator.index(tasks) < 1:
        raise ValueError(f"tasks must be at least 1, but is {tasks}")
    empty_filter = functools.partial(
        Filter, fpr=fpr, seed=seed, ignore_case=ignore_case, trim=trim, key_type=key_type
    )
    keys = df._jdf, [column._jc for column in columns], empty_filter(1).to_bytes()
    with _java(df.sparkSession) as java:
        java.checkKeys(*keys)

    if capacity is None:
        capacity = _count_keys(df, columns)
    capacity = empty_filter(capacity).capacity  # Refuses here a size that the driver cannot hold.
    with _java(df.sparkSession) as java, _scratch_file() as path:
        if not java.build(*keys, capacity, min(int(tasks), 2**31 - 1), str(path)):
            return empty_filter(capacity)
        built = Filter.load(path)
    if not allow_overfill:
        built.check_fill()
    return built


def where_present(
    df: DataFrame, column: str | Column | Sequence[str | Column], filter: Filter | GrowingFilter
) -> DataFrame:
    """The rows whose key may be in the filter, as that is now. A null is never present.

    Each executor fetches the filter once, as a file that its tasks share.
    """
    columns = [column._jc for column in _key_columns(column)]
    with _java(df.sparkSession) as java, _saved(filter) as path:
        return DataFrame(java.wherePresent(df._jdf, columns, path), df.sparkSession)


def register(spark: SparkSession, name: str, filter: Filter | GrowingFilter) -> None:
    """Gives the session a SQL function that tells whether a key may be in the filter, as it is now.

    The function takes one argument for each column of the key, and is false for a null.
    """
    if not isinstance(name, str):
        raise TypeError(f"name must be a str, not {type(name).__name__}")
    with _java(spark) as java, _saved(filter) as path:
        java.register(spark._jsparkSession, name, path)


def jar_path() -> Path:
    """The jar that Scala and Java programs pass to Spark's `--jars`."""
    path = Path(__file__).with_name("bloomline-spark.jar")
    if not path.exists():
        raise Error(
            "this copy of Bloomline was built without its jar for Spark. Install a JDK (on Debian, "
            "default-jdk-headless), and run this in Bloomline's source folder: "
            "BLOOMLINE_SPARK=1 pip install '.[spark]'"
        )
    return path


def _key_columns(column: str | Column | Sequence[str | Column]) -> list[Column]:
    columns = []
    for part in column if isinstance(column, list | tuple) else [column]:
        if isinstance(part, str):
            part = functions.col("`" + part.replace("`", "``") + "`")
        if not isinstance(part, Column):
            raise TypeError(f"a column must be a name or a Column, not {type(part).__name__}")
        columns.append(part)
    return columns


def _count_keys(df: DataFrame, columns: list[Column]) -> int:
    """A key is null only if all of its columns are."""
    keys = df.select(*(column.alias(f"key{number}") for number, column in enumerate(columns)))
    has_value = (keys[name].isNotNull() for name in keys.columns)
    return keys.where(functools.reduce(operator.or_, has_value)).count()


@contextlib.contextmanager
def _scratch_file() -> Iterator[Path]:
    """An empty file in the driver's folder, where Python and the JVM hand each other a filter."""
    with tempfile.TemporaryDirectory(dir=SparkFiles.getRootDirectory()) as folder:
        path = Path(folder, "filter")
        path.touch()
        yield path


@contextlib.contextmanager
def _saved(filter: Filter | GrowingFilter) -> Iterator[str]:
    if not isinstance(filter, Filter | GrowingFilter):
        raise TypeError(
            f"filter must be a bloomline.Filter or GrowingFilter, not {type(filter).__name__}"
        )
    with _scratch_file() as path:
        filter.save(path)
        yield str(path)


@contextlib.contextmanager
def _java(spark: SparkSession) -> Iterator[Any]:
    """The jar's `PythonBridge`. Within the block, its errors are those that `Filter` raises."""
    jar = jar_path()
    context: Any = spark.sparkContext
    with _adding_jar:
        if jar.name not in context._jsc.sc().listJars().mkString(" "):
            context._jsc.addJar(str(jar))
        bridge = _load_bridge(context._gateway)
    try:
        yield bridge
    except (Py4JJavaError, PySparkException) as error:
        found = _JAVA_MESSAGE.search(str(error))
        if found is None:
            raise
        raise _ERRORS.get(found[1], Error)(found[2]) from None


@functools.lru_cache(maxsize=1)
def _load_bridge(gateway: Any) -> Any:
    """`addJar` serves only the executors, so the driver's JVM gets a class loader for the jar."""
    net = gateway.jvm.java.net
    urls = gateway.new_array(net.URL, 1)
    urls[0] = net.URI(jar_path().as_uri()).toURL()
    sparks_loader = gateway.jvm.java.lang.Thread.currentThread().getContextClassLoader()
    bridge = net.URLClassLoader(urls, sparks_loader).loadClass("bloomline.spark.PythonBridge")
    return bridge.newInstance()
