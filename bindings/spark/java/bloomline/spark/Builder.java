package bloomline.spark;

import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.Partitioner;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.storage.StorageLevel;
import org.apache.spark.util.TaskCompletionListener;
import scala.Tuple2;
import scala.Tuple3;

/**
 * Builds one filter on many executors.
 *
 * <p>Each task fills a filter and cuts it into numbered <i>pieces</i>. A shuffle brings together
 * the pieces that have the same number, and the executors unite them. One task does that for a run
 * of numbers, which is a <i>part</i>. The driver fetches a few parts at a time, into a file. So
 * no record, no task's result and no JVM's heap ever holds a whole filter.
 *
 * <p>A piece is a tuple of three: the sum of the checksums of the filters that went into it, their
 * description, and the bits.
 */
final class Builder {
  // Enough keys to hide the cost of a native call, and few enough to stay in the cache.
  private static final int BATCH_KEYS = 8192;
  // Spark holds dozens of records for each stream that it reads, so they must be small.
  private static final int PIECE_BYTES = 256 << 10;
  // One task unites this many pieces, and returns them as its result.
  private static final int PIECES_PER_PART = 32;
  // The driver fetches this many parts at once. Fewer would cost more jobs, and more cost memory.
  private static final int PARTS_PER_JOB = 8;

  private Builder() {}

  /** Writes the filter to {@code path} and returns true, or returns false if there are no keys. */
  static boolean build(
      Dataset<?> df, List<Column> columns, byte[] description, int tasks, String path) {
    KeyColumn[] keys = KeyColumn.allOf(df, columns);
    int pieceCount = pieceCount(PartialFilter.sizeOf(description));
    // Spark's public `Row` would cost an object for each key, and most of the time.
    JavaRDD<InternalRow> rows =
        df.select(KeyColumn.prepare(keys, columns)).queryExecution().toRdd().toJavaRDD();
    if (rows.getNumPartitions() > tasks) { // With fewer, coalesce would only slow each row down.
      rows = rows.coalesce(tasks);
    }
    JavaRDD<Tuple3<Long, byte[], byte[]>> united =
        rows.mapPartitionsToPair(task -> fillAndCut(task, keys, description))
            .partitionBy(new Parts(pieceCount))
            .mapPartitions(Builder::uniteByNumber);

    // Fetching unites only a few parts at a time, which would leave a large cluster idle. So with
    // many filters and many parts, unite all the parts first, and keep them on disk.
    if (rows.getNumPartitions() <= PARTS_PER_JOB || united.getNumPartitions() <= PARTS_PER_JOB) {
      return fetch(united, pieceCount, path);
    }
    try {
      united.persist(StorageLevel.DISK_ONLY()).count();
      return fetch(united, pieceCount, path);
    } finally {
      united.unpersist(false);
    }
  }

  private static int pieceCount(long filterBytes) {
    return (int) ((filterBytes + PIECE_BYTES - 1) / PIECE_BYTES);
  }

  // One task's filter, as pieces with their numbers.
  private static Iterator<Tuple2<Integer, Tuple3<Long, byte[], byte[]>>> fillAndCut(
      Iterator<InternalRow> rows, KeyColumn[] keys, byte[] emptyDescription) {
    if (!rows.hasNext()) {
      return Collections.emptyIterator();
    }
    PartialFilter filter = new PartialFilter(emptyDescription, keys);
    TaskContext.get().addTaskCompletionListener((TaskCompletionListener) task -> filter.close());
    KeyBatch batch = new KeyBatch(keys, BATCH_KEYS);
    while (rows.hasNext()) {
      collect(rows, batch);
      filter.add(batch);
    }

    Long checksum = filter.checksum();
    byte[] description = filter.description();
    long size = PartialFilter.sizeOf(description);
    return IntStream.range(0, pieceCount(size))
        .mapToObj(
            number -> {
              long offset = (long) number * PIECE_BYTES;
              byte[] bits = filter.bits(offset, (int) Math.min(PIECE_BYTES, size - offset));
              return new Tuple2<>(number, new Tuple3<>(checksum, description, bits));
            })
        .iterator();
  }

  private static void collect(Iterator<InternalRow> rows, KeyBatch batch) {
    batch.clear();
    while (!batch.isFull() && rows.hasNext()) {
      batch.append(rows.next());
    }
  }

  // One part of the whole filter, in order.
  private static Iterator<Tuple3<Long, byte[], byte[]>> uniteByNumber(
      Iterator<Tuple2<Integer, Tuple3<Long, byte[], byte[]>>> pieces) {
    Map<Integer, Tuple3<Long, byte[], byte[]>> part = new TreeMap<>();
    pieces.forEachRemaining(piece -> part.merge(piece._1(), piece._2(), Builder::unite));
    return part.values().iterator();
  }

  private static Tuple3<Long, byte[], byte[]> unite(
      Tuple3<Long, byte[], byte[]> piece, Tuple3<Long, byte[], byte[]> other) {
    byte[] bits = piece._3();
    byte[] otherBits = other._3();
    for (int i = 0; i < bits.length; ++i) {
      bits[i] |= otherBits[i];
    }
    return new Tuple3<>(piece._1() + other._1(), PartialFilter.unite(piece._2(), other._2()), bits);
  }

  /**
   * Writes the pieces to the file, and returns false if there are none.
   *
   * <p>When an executor is lost, Spark runs its tasks again. If they then see other keys, pieces
   * of the two runs would make a filter that holds the keys of neither. Such pieces differ in their
   * checksums, and are refused.
   */
  private static boolean fetch(
      JavaRDD<Tuple3<Long, byte[], byte[]>> united, int pieceCount, String path) {
    Tuple3<Long, byte[], byte[]> first = null;
    FilterWriter writer = null;
    try {
      int received = 0;
      int partCount = united.getNumPartitions();
      for (int start = 0; start < partCount; start += PARTS_PER_JOB) {
        int[] parts = IntStream.range(start, Math.min(start + PARTS_PER_JOB, partCount)).toArray();
        for (List<Tuple3<Long, byte[], byte[]>> part : united.collectPartitions(parts)) {
          for (Tuple3<Long, byte[], byte[]> piece : part) {
            if (first == null) {
              first = piece;
              writer = new FilterWriter(path, first._2());
            }
            requireOneRun(piece._1().equals(first._1()) && Arrays.equals(piece._2(), first._2()));
            writer.append(piece._3());
            ++received;
          }
        }
      }
      if (received == 0) {
        return false;
      }
      requireOneRun(received == pieceCount);
      writer.finish();
      return true;
    } finally {
      if (writer != null) {
        writer.close();
      }
    }
  }

  private static void requireOneRun(boolean isOneRun) {
    if (!isOneRun) {
      throw NativeLibrary.failure(
          "ERROR",
          "the DataFrame gave other keys when Spark ran a task again; checkpoint it or write it "
              + "out, and build from that");
    }
  }

  /** Gives each task a run of neighbouring pieces. */
  private static final class Parts extends Partitioner {
    private static final long serialVersionUID = 1;
    private final int count;

    Parts(int pieceCount) {
      count = (pieceCount + PIECES_PER_PART - 1) / PIECES_PER_PART;
    }

    @Override
    public int numPartitions() {
      return count;
    }

    @Override
    public int getPartition(Object pieceNumber) {
      return (Integer) pieceNumber / PIECES_PER_PART;
    }
  }
}
