"""Building a filter from a Spark DataFrame, and using one on the executors.

This needs the extra `bloomline[spark]`, on the driver and on every executor.
"""

import dataclasses
import functools
import operator
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator

import numpy as np

try:
    import pyarrow as pa
    from pyspark import SparkContext, SparkFiles
    from pyspark.sql import Column, DataFrame, Row, functions, types
    from pyspark.sql.pandas.functions import arrow_udf
except ModuleNotFoundError as error:
    error.add_note("bloomline.spark needs an extra: pip install 'bloomline[spark]'")
    raise

from bloomline import Error, Filter, _core

__all__ = ["build", "where_present"]

# The size of the bitmaps that Spark's `bitmap_or_agg` unites. It ignores any bytes past these.
_PIECE_BYTES = 4096
# This much of a filter moves at a time: as an Arrow batch, and as a task's result.
_PART_BYTES = 16 << 20
# The driver fetches this many at once. Fewer would cost more jobs, and more would cost it memory.
_PARTS_PER_JOB = 4
# A saved filter starts with a header of this size, which has a checksum of all the rest.
_HEADER_BYTES = 64

# A key of each type that Spark compares as a filter does.
_SAMPLE_KEYS: dict[types.DataType, int | float | bytes | None] = {
    types.NullType(): None,
    types.BooleanType(): 0,
    types.ByteType(): 0,
    types.ShortType(): 0,
    types.IntegerType(): 0,
    types.LongType(): 0,
    types.FloatType(): 0.0,
    types.DoubleType(): 0.0,
    types.StringType("UTF8_BINARY"): b"",
    types.BinaryType(): b"",
}

_shipping = threading.Lock()


def build(
    df: DataFrame,
    column: str | Column,
    fpr: float = 0.01,
    *,
    capacity: int | None = None,
    seed: int = 0,
    tasks: int | None = None,
    allow_overfill: bool = False,
) -> Filter:
    """A filter of a column's keys, with the bytes that it would have if one machine built it.

    A string is a column's name, taken literally. Without a `capacity`, a first pass counts the keys
    that are not null. At most `tasks` tasks (by default, one for each core) fill a filter each, and
    the executors merge those. Raises `OverfillError` as `Filter.add` does.
    """
    key, _ = _key_column(df, column)
    tasks = df.sparkSession.sparkContext.defaultParallelism if tasks is None else tasks
    if operator.index(tasks) < 1:
        raise ValueError(f"tasks must be at least 1, but is {tasks}")
    keys = df.select(key.alias("key"))
    if capacity is None:
        Filter(1, fpr, seed=seed)  # Refuses a bad rate or seed before the pass.
        capacity = keys.select(functions.count("key")).collect()[0][0]
    recipe = _Recipe.of(Filter(capacity, fpr, seed=seed))

    pieces = keys.coalesce(tasks).mapInArrow(
        functools.partial(_fill_and_cut, recipe), "offset long, bits binary, kind string, tag long"
    )
    merged = (
        pieces.repartition("offset")  # First, or Spark would sort each filter to merge nothing.
        .groupBy("offset")
        .agg(
            functions.bitmap_or_agg("bits").alias("bits"),
            functions.max("kind").alias("kind"),  # Only "floats" and "large floats" can meet.
            functions.sum("tag").alias("tag"),
        )
        # The driver fetches a few parts at a time. This shuffle lets all merges run side by side.
        .repartition(-(-recipe.nbytes // _PART_BYTES), "offset")
    )
    checked = _checked(_fetch(merged), recipe.nbytes)
    return _core.assemble(checked, recipe.capacity, recipe.fpr, recipe.seed, allow_overfill)


def where_present(df: DataFrame, column: str | Column, filter: Filter) -> DataFrame:
    """The rows whose key may be in the filter, as that is now. A null is never present.

    Each executor fetches the filter once, as a file that its Python workers map. Only the key
    column crosses into Python.
    """
    key, sample = _key_column(df, column)
    if not isinstance(filter, Filter):
        raise TypeError(f"filter must be a bloomline.Filter, not {type(filter).__name__}")
    filter.contains(sample)  # Raises KeyKindError here, and not in every task.
    name = _ship(filter, df.sparkSession.sparkContext)

    def may_be_present(keys: pa.Array) -> pa.Array:
        return pa.array(_mapped(name).contains(keys, threads=1))

    # PySpark's stubs demand a third argument, against which PySpark itself warns.
    test = arrow_udf(may_be_present, types.BooleanType())  # type: ignore[call-overload]
    return df.where(test(key))


def _key_column(df: DataFrame, column: str | Column) -> tuple[Column, int | float | bytes | None]:
    """The column and a sample key of its type. Raises `TypeError` if it does not hold keys."""
    if isinstance(column, str):
        column = functions.col("`" + column.replace("`", "``") + "`")
    fields = df.select(column).schema.fields
    if len(fields) != 1:
        raise TypeError(f"the keys must be one column, but these are {len(fields)}")
    (field,) = fields
    # A table's CHAR(n) column shows as a string, with its true type in the metadata.
    name = field.metadata.get("__CHAR_VARCHAR_TYPE_STRING", field.dataType.simpleString())
    if name.startswith("char"):
        advice = "Spark pads such strings to compare them; use rtrim() on both sides"
    elif field.dataType in _SAMPLE_KEYS:
        return column, _SAMPLE_KEYS[field.dataType]
    elif isinstance(field.dataType, types.StringType):
        advice = (
            "a filter compares bytes, and would miss strings that this collation takes as equal; "
            "normalise both sides, with lower() say, then use collate(..., 'UTF8_BINARY')"
        )
    else:
        advice = (
            "keys are integers, floats, strings or binary; convert both sides alike, with "
            "unix_date(), unix_micros() or a cast, or with xxhash64() for a compound key"
        )
    raise TypeError(f"column {field.name!r} has the type {name}: {advice}")


@dataclasses.dataclass(frozen=True)
class _Recipe:
    """How to make an empty filter. It travels with the tasks, which the filter is too large for."""

    capacity: int
    fpr: float
    seed: int
    nbytes: int
    lines_per_key: int

    @staticmethod
    def of(filter: Filter) -> "_Recipe":
        return _Recipe(
            filter.capacity, filter.fpr, filter.seed, filter.nbytes, filter.lines_per_key
        )

    def make(self) -> Filter:
        filter = Filter(self.capacity, self.fpr, seed=self.seed)
        if _Recipe.of(filter) != self:
            raise Error(
                f"the driver sized the filter as {self}, but an executor as {_Recipe.of(filter)}; "
                "install the same build of bloomline on both"
            )
        return filter


def _fill_and_cut(recipe: _Recipe, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """One task: adds its keys to a filter, and yields that in pieces."""
    filter = recipe.make()
    for batch in batches:
        filter.add(batch.column(0), threads=1, allow_overfill=True)  # The driver judges the union.
    if filter.key_kind == "none":
        return

    def parts() -> Iterator[tuple[int, bytes]]:
        for start in range(0, recipe.nbytes, _PART_BYTES):
            yield start, _core.copy_piece(filter, start, min(_PART_BYTES, recipe.nbytes - start))

    # A checksum of the whole filter, small enough that those of all tasks add up in 63 bits.
    tag = sum(int(np.frombuffer(part, np.uint64).sum()) for _, part in parts()) % (2**43 - 57)
    for start, part in parts():
        bounds = np.append(np.arange(0, len(part), _PIECE_BYTES), len(part)).astype(np.int32)
        count = len(bounds) - 1
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(part)]
        yield pa.record_batch(
            {
                "offset": start + bounds[:-1].astype(np.int64),
                "bits": pa.Array.from_buffers(pa.binary(), count, buffers),
                "kind": pa.repeat(filter.key_kind, count),
                "tag": pa.repeat(tag, count),
            }
        )


def _fetch(df: DataFrame) -> Iterator[Row]:
    """As `toLocalIterator`, which leaves every row that it has fetched in the driver's JVM."""
    rdd = df.rdd
    parts = range(rdd.getNumPartitions())
    for first in parts[::_PARTS_PER_JOB]:
        yield from rdd.context.runJob(rdd, iter, list(parts[first : first + _PARTS_PER_JOB]))


def _checked(rows: Iterable[Row], nbytes: int) -> Iterator[tuple[int, bytes, str]]:
    """The merged pieces, provided that they are all there and all come from the same filters.

    When an executor is lost, Spark runs its tasks again. If they then see other keys, pieces of the
    two runs would make a filter that holds the keys of neither.
    """
    tags, received = set(), 0
    for offset, bits, kind, tag in rows:
        piece = bytes(bits[: nbytes - offset])  # Spark pads the last one.
        tags.add(tag)
        received += len(piece)
        yield offset, piece, kind
    if tags and (len(tags) > 1 or received != nbytes):
        raise Error(
            "the DataFrame gave other keys when Spark ran a task again; checkpoint it or write it "
            "out, and build from that"
        )


def _ship(filter: Filter, context: SparkContext) -> str:
    """Adds the filter to the application's files, unless it is there; returns the file's name."""
    folder = SparkFiles.getRootDirectory()  # Spark deletes it when the application ends.
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        draft = os.path.join(scratch, "filter")
        filter.save(draft)
        with open(draft, "rb") as file:
            name = f"bloomline-{file.read(_HEADER_BYTES).hex()}.bloom"
        path = os.path.join(folder, name)
        with _shipping:
            if not any(added.endswith(name) for added in context.listFiles):
                os.replace(draft, path)
                context.addFile(path)
    return name


@functools.lru_cache(maxsize=16)
def _mapped(name: str) -> Filter:
    """A shipped filter. Workers outlive tasks, so each one verifies the file once."""
    return Filter.map(SparkFiles.get(name))
