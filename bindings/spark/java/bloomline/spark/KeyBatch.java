package bloomline.spark;

import java.util.Arrays;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;

/** Keys on their way to C++, in the two arrays that key_batch.h describes. */
final class KeyBatch {
  // Long strings end a batch early, so that it stays in the cache.
  private static final int ENOUGH_BYTES = 1 << 18;
  private static final byte[] NO_BYTES = {};

  final int capacity;
  final long[] words;
  byte[] bytes = NO_BYTES;
  int byteCount;
  int size;

  private final KeyColumn[] columns;
  private final int wordsPerColumn;

  KeyBatch(KeyColumn[] columns, int capacity) {
    this.columns = columns;
    this.capacity = capacity;
    wordsPerColumn = capacity + (capacity + 63) / 64;
    words = new long[columns.length * wordsPerColumn];
    clear();
  }

  void clear() {
    size = 0;
    byteCount = 0;
    for (int start = 0; start < words.length; start += wordsPerColumn) {
      Arrays.fill(words, start + capacity, start + wordsPerColumn, ~0L);
    }
  }

  boolean isFull() {
    return size == capacity || byteCount >= ENOUGH_BYTES;
  }

  /** Appends a row of {@link KeyColumn#prepare}'s columns. */
  void append(InternalRow row) {
    for (int i = 0; i < columns.length; ++i) {
      if (row.isNullAt(i)) {
        putNull(i);
      } else {
        put(i, columns[i].isBytes() ? store(columns[i].bytes(row, i)) : columns[i].word(row, i));
      }
    }
    ++size;
  }

  /** The same, for a struct as a user-defined function receives it. */
  void append(Row row) {
    for (int i = 0; i < columns.length; ++i) {
      Object value = row.get(i);
      if (value == null) {
        putNull(i);
      } else {
        put(i, columns[i].isBytes() ? store(columns[i].bytes(value)) : columns[i].word(value));
      }
    }
    ++size;
  }

  private void put(int column, long word) {
    words[column * wordsPerColumn + size] = word;
  }

  private void putNull(int column) {
    words[column * wordsPerColumn + capacity + size / 64] &= ~(1L << (size % 64));
  }

  // Appends the value to `bytes`. Returns a word with its offset in the high half, and its length.
  private long store(byte[] value) {
    int start = byteCount;
    byteCount = Math.addExact(start, value.length);
    if (byteCount > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(byteCount, 2 * bytes.length));
    }
    System.arraycopy(value, 0, bytes, start, value.length);
    return (long) start << 32 | value.length;
  }
}
