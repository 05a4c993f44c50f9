package bloomline.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Writes a filter's file from start to end, and never holds all of it. */
final class FilterWriter implements AutoCloseable {
  private long handle;

  FilterWriter(String path, byte[] description) {
    NativeLibrary.load();
    handle = open(path.getBytes(UTF_8), description);
  }

  void append(byte[] bits) {
    append(handle, bits);
  }

  /** Call this after the last of the bits. */
  void finish() {
    finish(handle);
  }

  @Override
  public void close() {
    close(handle);
    handle = 0;
  }

  private static native long open(byte[] path, byte[] description);

  private static native void append(long handle, byte[] bits);

  private static native void finish(long handle);

  private static native void close(long handle);
}
