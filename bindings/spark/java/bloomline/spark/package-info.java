/**
 * Bloomline inside Spark's JVMs. {@link bloomline.spark.Bloomline} is the public class.
 *
 * <p>This package only moves values: from Spark's rows to the C++ library, and a filter's bytes
 * between machines. The library alone hashes, sizes, and decides which keys may meet.
 *
 * <p>One jar serves Spark 3.5 and 4.x, on Scala 2.12 and 2.13. So it is Java 8, and calls no method
 * whose signature has a Scala {@code Seq}, which is another class in each. It also throws and
 * returns none of its own classes from a task, since a Python driver's Spark cannot load them.
 */
package bloomline.spark;
