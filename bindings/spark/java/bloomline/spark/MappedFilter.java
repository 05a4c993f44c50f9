package bloomline.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A filter's file, mapped read-only and asked for keys of one layout. Any thread may ask.
 *
 * <p>Verifying a file reads all of it, so the tasks of a JVM share the latest mappings. An older
 * one is unmapped once nothing refers to it. The end of a task would be too soon, since Spark's
 * helper threads can go on reading rows after that.
 */
final class MappedFilter {
  private static final int MOST_KEPT = 16;
  private static final Map<String, MappedFilter> LATEST =
      new LinkedHashMap<>(MOST_KEPT, 0.75f, /* accessOrder= */ true);
  // These two close a mapping once it is unreachable, as `Cleaner` would, but without a thread.
  private static final Map<Reference<?>, Long> HANDLES = new HashMap<>();
  private static final ReferenceQueue<MappedFilter> UNUSED = new ReferenceQueue<>();

  private final long handle;

  private MappedFilter(long handle) {
    this.handle = handle;
  }

  /** Throws if keys of these columns could silently miss. The file must never change. */
  static synchronized MappedFilter of(Path file, KeyColumn[] columns) {
    NativeLibrary.load();
    for (Reference<?> unused = UNUSED.poll(); unused != null; unused = UNUSED.poll()) {
      close(HANDLES.remove(unused));
    }
    int[] layout = KeyColumn.layoutOf(columns);
    String name = file.getFileName() + Arrays.toString(layout);
    MappedFilter filter = LATEST.get(name);
    if (filter == null) {
      filter = new MappedFilter(open(file.toString().getBytes(UTF_8), layout));
      HANDLES.put(new PhantomReference<>(filter, UNUSED), filter.handle);
      LATEST.put(name, filter);
      if (LATEST.size() > MOST_KEPT) {
        LATEST.remove(LATEST.keySet().iterator().next());
      }
    }
    return filter;
  }

  /** Throws unless the file is a sound filter, fixed or growing. */
  static void verify(Path file) {
    NativeLibrary.load();
    verify(file.toString().getBytes(UTF_8));
  }

  /** For a key of one column. */
  boolean contains(long word) {
    return containsWord(handle, word);
  }

  boolean contains(byte[] bytes) {
    return containsBytes(handle, bytes, bytes.length);
  }

  /** Writes the answer for each of the batch's keys. */
  void contains(KeyBatch keys, boolean[] isPresent) {
    containsBatch(
        handle, keys.words, keys.capacity, keys.size, keys.bytes, keys.byteCount, isPresent);
  }

  private static native void verify(byte[] path);

  private static native long open(byte[] path, int[] layout);

  private static native void close(long handle);

  // These are not static, so that this object stays reachable during the call.

  private native boolean containsWord(long handle, long word);

  private native boolean containsBytes(long handle, byte[] bytes, int byteCount);

  private native void containsBatch(
      long handle,
      long[] words,
      int capacity,
      int size,
      byte[] bytes,
      int byteCount,
      boolean[] isPresent);
}
