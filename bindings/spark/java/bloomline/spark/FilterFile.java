package bloomline.spark;

import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.spark.SparkFiles;
import org.apache.spark.sql.SparkSession;

/**
 * A filter's file in Spark's folder on the driver, which Spark deletes when the application ends.
 * It is named after its content, so each executor fetches and verifies equal filters once.
 */
final class FilterFile {
  // A saved filter starts with a header of this size, which has a checksum of all the rest.
  private static final int HEADER_BYTES = 64;
  private static final Map<SparkSession, Set<Path>> SHIPPED = new WeakHashMap<>();

  final Path path;

  private FilterFile(Path path) {
    this.path = path;
  }

  /** Takes over a file that is in Spark's folder already. */
  static synchronized FilterFile adopt(Path draft) throws IOException {
    byte[] header = new byte[HEADER_BYTES];
    try (DataInputStream file = new DataInputStream(Files.newInputStream(draft))) {
      file.readFully(header);
    }
    StringBuilder name = new StringBuilder("bloomline-");
    for (byte value : header) {
      name.append(String.format("%02x", value));
    }
    Path path = folder().resolve(name + ".bloom");
    if (!Files.exists(path)) {
      Files.move(draft, path);
    }
    return new FilterFile(path);
  }

  /** Copies and verifies a user's file. A JVM would crash if a file that it maps were cut short. */
  static FilterFile copyOf(Path source) throws IOException {
    Path scratch = Files.createTempDirectory(folder(), "bloomline");
    Path draft = scratch.resolve(source.getFileName());
    try {
      Files.copy(source, draft);
      MappedFilter.verify(draft);
      return adopt(draft);
    } finally {
      Files.deleteIfExists(draft);
      Files.delete(scratch);
    }
  }

  /** Has every executor fetch the file before it runs a task of this session. */
  void ship(SparkSession spark) {
    synchronized (SHIPPED) {
      Set<Path> shipped = SHIPPED.computeIfAbsent(spark, session -> new HashSet<>());
      if (!shipped.contains(path)) {
        // Where Spark 4 isolates sessions, their tasks do not get the files of `addFile`.
        spark.sql("ADD FILE \"" + path.toUri() + "\"");
        shipped.add(path);
      }
    }
  }

  /**
   * An executor's copy of a shipped file. Where Spark 4 isolates sessions, that is in a folder of
   * the session's, which `SparkFiles.get` does not know inside a task. Any session's copy will do.
   */
  static Path fetched(String name) {
    if (Files.exists(folder().resolve(name))) {
      return folder().resolve(name);
    }
    for (File session : folder().toFile().listFiles(File::isDirectory)) {
      if (new File(session, name).exists()) {
        return session.toPath().resolve(name);
      }
    }
    throw NativeLibrary.failure(
        "ERROR",
        "the filter was sent only to the tasks of another Spark session; start Spark with "
            + "spark.sql.artifact.isolation.enabled=false");
  }

  private static Path folder() {
    return Paths.get(SparkFiles.getRootDirectory());
  }
}
