package bloomline.spark;

import java.io.IOException;
import java.nio.file.Paths;
import org.apache.spark.sql.SparkSession;

/**
 * Bloomline for Scala and Java.
 *
 * <pre>
 * Bloomline.register(spark, "is_customer", "customers.bloom");
 * spark.sql("SELECT * FROM orders WHERE is_customer(customer_id)");
 * </pre>
 */
public final class Bloomline {
  private Bloomline() {}

  /**
   * Gives the session a SQL function that tells whether a key may be in a filter. The function
   * takes one argument for each column of the key, and is false for a null.
   *
   * @param path a fixed or growing filter's file on the driver's machine. It is copied, so later
   *     changes to it are not seen.
   * @throws IllegalArgumentException if the file is damaged or is not a filter
   */
  public static void register(SparkSession spark, String name, String path) throws IOException {
    SqlFunction.register(spark, name, FilterFile.copyOf(Paths.get(path)));
  }
}
