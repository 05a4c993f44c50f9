package bloomline.spark;

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * A strategy's method as Spark on Scala 2.12 calls it: with another class of Seq than on 2.13. For
 * a strategy that implements this, javac writes the method in both forms.
 */
interface Scala212Strategy {
  scala.collection.Seq<SparkPlan> apply(LogicalPlan plan);
}
