package bloomline.spark;

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * A strategy's method returns a different class of Seq on Scala 2.12 than on 2.13. This declares
 * the 2.12 form. For a strategy that implements it, javac writes the method in both forms.
 */
interface Scala212Strategy {
  scala.collection.Seq<SparkPlan> apply(LogicalPlan plan);
}
