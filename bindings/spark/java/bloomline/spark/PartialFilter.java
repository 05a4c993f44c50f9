package bloomline.spark;

/**
 * The filter that one task fills, in native memory.
 *
 * <p>A filter's <i>description</i> is all that a saved file says of it but its bits: its size, its
 * seed and the type of its keys. Only C++ reads one.
 */
final class PartialFilter implements AutoCloseable {
  private long handle;

  PartialFilter(byte[] description, KeyColumn[] columns) {
    NativeLibrary.load();
    handle = open(description, KeyColumn.layoutOf(columns));
  }

  /** Throws unless such columns can be added to a filter like the model, a saved filter. */
  static void checkKeys(byte[] model, KeyColumn[] columns) {
    NativeLibrary.load();
    checkLayout(model, KeyColumn.layoutOf(columns));
  }

  /** The description of an empty filter like the model, but for this many keys. */
  static byte[] describe(byte[] model, long capacity) {
    NativeLibrary.load();
    return resize(model, capacity);
  }

  /** The description of the union of two filters. Throws if their keys cannot meet. */
  static byte[] unite(byte[] description, byte[] other) {
    NativeLibrary.load();
    return combine(description, other);
  }

  /** The size of such a filter's bits, in bytes. */
  static long sizeOf(byte[] description) {
    NativeLibrary.load();
    return size(description);
  }

  // These are synchronized because Spark may end a task, and close this, from another thread.

  /** Adds the keys. It never reports an overfill, which the driver checks on the merged filter. */
  synchronized void add(KeyBatch keys) {
    add(handle, keys.words, keys.capacity, keys.size, keys.bytes, keys.byteCount);
  }

  synchronized byte[] description() {
    return description(handle);
  }

  /** A hash of all the bits. */
  synchronized long checksum() {
    return checksum(handle);
  }

  synchronized byte[] bits(long offset, int size) {
    return bits(handle, offset, size);
  }

  @Override
  public synchronized void close() {
    close(handle);
    handle = 0;
  }

  private static native void checkLayout(byte[] model, int[] layout);

  private static native byte[] resize(byte[] model, long capacity);

  private static native byte[] combine(byte[] description, byte[] other);

  private static native long size(byte[] description);

  private static native long open(byte[] description, int[] layout);

  private static native void add(
      long handle, long[] words, int capacity, int size, byte[] bytes, int byteCount);

  private static native byte[] description(long handle);

  private static native long checksum(long handle);

  private static native byte[] bits(long handle, long offset, int size);

  private static native void close(long handle);
}
