package bloomline.spark;

import java.io.Serializable;
import java.util.Arrays;
import java.util.NoSuchElementException;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;
import scala.Function1;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/** Those of a task's rows whose key may be in a filter, in order. It reads a batch ahead. */
final class PresentRows extends AbstractIterator<InternalRow> {
  // Enough rows to hide the cost of a native call, and few enough to stay in the cache.
  private static final int BATCH_ROWS = 1024;
  private static final int BATCH_BYTES = 1 << 18;

  private final Iterator<InternalRow> input;
  private final UnsafeProjection toUnsafeRow;
  private final UnsafeProjection toKey;
  private final int keyColumns;
  private final MappedFilter filter;
  private final SQLMetric keptCount;

  // The batch. Spark overwrites a row with the next, so the rows are copied to `bytes`, end to end.
  private final KeyBatch keys;
  private final boolean[] isPresent = new boolean[BATCH_ROWS];
  private final int[] starts = new int[BATCH_ROWS + 1];
  private byte[] bytes = {};
  private int position;
  private final UnsafeRow current;

  /** Filters each partition. {@code key} computes the probe's argument from a row. */
  static RDD<InternalRow> of(
      RDD<InternalRow> rows, StructType schema, Expression key, Probe probe, SQLMetric keptCount) {
    // JavaRDD would wrap each iterator, at the cost of two more calls for each row.
    Function1<Iterator<InternalRow>, Iterator<InternalRow>> filter =
        (Function1<Iterator<InternalRow>, Iterator<InternalRow>> & Serializable)
            input -> new PresentRows(input, schema, key, probe, keptCount);
    return rows.mapPartitions(filter, /* preservesPartitioning= */ true, rows.elementClassTag());
  }

  private PresentRows(
      Iterator<InternalRow> input,
      StructType schema,
      Expression key,
      Probe probe,
      SQLMetric keptCount) {
    this.input = input;
    this.keptCount = keptCount;
    toUnsafeRow = UnsafeProjection.create(schema);
    toKey = UnsafeProjection.create(key);
    keyColumns = probe.columns.length;
    filter = probe.filter();
    keys = new KeyBatch(probe.columns, BATCH_ROWS);
    current = new UnsafeRow(schema.fields().length);
  }

  @Override
  public boolean hasNext() {
    while (true) {
      for (; position < keys.size; ++position) {
        if (isPresent[position]) {
          return true;
        }
      }
      if (!input.hasNext()) {
        return false;
      }
      readBatch();
    }
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    int start = starts[position++];
    current.pointTo(bytes, (long) Platform.BYTE_ARRAY_OFFSET + start, starts[position] - start);
    keptCount.add(1L);
    return current;
  }

  private void readBatch() {
    keys.clear();
    position = 0;
    do {
      InternalRow row = input.next();
      store(row instanceof UnsafeRow ? (UnsafeRow) row : toUnsafeRow.apply(row));
      InternalRow key = toKey.apply(row);
      keys.append(keyColumns == 1 ? key : key.getStruct(0, keyColumns));
    } while (!keys.isFull() && starts[keys.size] < BATCH_BYTES && input.hasNext());
    filter.contains(keys, isPresent);
  }

  private void store(UnsafeRow row) {
    int start = starts[keys.size];
    int end = Math.addExact(start, row.getSizeInBytes());
    if (end > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(end, 2 * BATCH_BYTES));
    }
    // A row is a whole number of words, and usually too few to repay a call of `writeToMemory`.
    Object source = row.getBaseObject();
    long from = row.getBaseOffset();
    long to = (long) Platform.BYTE_ARRAY_OFFSET + start;
    for (int offset = 0; offset < end - start; offset += Long.BYTES) {
      Platform.putLong(bytes, to + offset, Platform.getLong(source, from + offset));
    }
    starts[keys.size + 1] = end;
  }
}
