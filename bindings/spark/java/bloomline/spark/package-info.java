/**
 * Bloomline inside Spark's JVMs. {@link bloomline.spark.Bloomline} is the public class.
 *
 * <p>This package only moves values: from Spark's rows to the C++ library, and a filter's bytes
 * between machines. The library alone hashes, sizes, and decides which types of key it refuses.
 *
 * <p>One jar serves Spark 3.5 and 4.x, on Scala 2.12 and 2.13. So it is Java 8, and calls no method
 * whose signature has a Scala {@code Seq}, since that is a different class in each of the two.
 *
 * <p>A task returns and throws none of this package's classes. When Python starts the driver, Spark
 * cannot load them there to read the task's result.
 */
package bloomline.spark;
