package bloomline.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** The C++ library, which the jar carries, and the errors that both sides raise. */
final class NativeLibrary {
  private static final String NAME = "libbloomline_jni.so";
  private static boolean isLoaded;

  private NativeLibrary() {}

  /** Call this before any native method. */
  static synchronized void load() {
    if (isLoaded) {
      return;
    }
    try (InputStream library = NativeLibrary.class.getResourceAsStream(NAME)) {
      // A new file each time, since a JVM lets only one class loader use each.
      Path folder = Files.createTempDirectory("bloomline");
      Path file = folder.resolve(NAME);
      try {
        Files.copy(library, file);
        System.load(file.toAbsolutePath().toString());
      } finally {
        Files.deleteIfExists(file);
        Files.delete(folder);
      }
    } catch (IOException | UnsatisfiedLinkError error) {
      throw failure(
          "ERROR",
          "cannot load the jar's native library. Use a jar that was built for this machine's "
              + "processor and system, and a java.io.tmpdir from which programs may run: "
              + error);
    }
    isLoaded = true;
  }

  /**
   * An exception whose message starts with its kind, as Spark's own do. bloomline/spark.py reads
   * that, since the message is all that is sure to reach it from an executor.
   */
  static RuntimeException failure(String kind, String message) {
    String text = "[BLOOMLINE_" + kind + "] " + message;
    // Spark would answer an OutOfMemoryError by ending the executor.
    boolean isInputAtFault = !kind.equals("ERROR") && !kind.equals("MEMORY");
    return isInputAtFault ? new IllegalArgumentException(text) : new IllegalStateException(text);
  }

  /** For C++, whose messages quote keys and paths that JNI's own strings cannot hold. */
  static RuntimeException failure(String kind, byte[] message) {
    return failure(kind, new String(message, UTF_8));
  }
}
