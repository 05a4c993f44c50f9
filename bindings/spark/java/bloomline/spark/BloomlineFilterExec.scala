package bloomline.spark

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{BindReferences, Expression}
import org.apache.spark.sql.execution.{FilterExec, SparkPlan}

/**
 * Spark's filter operator, for a condition that is one probe. It asks for many rows in one native
 * call, whose cache misses then overlap. Query plans show it as BloomlineFilter.
 *
 * It keeps the same rows as the operator that it extends, so Spark may turn it back into that.
 *
 * This class is in Scala only because javac refuses to extend FilterExec. It must run on Scala 2.12
 * and 2.13 alike, so it uses none of Scala's collections.
 */
private[spark] final class BloomlineFilterExec(call: Expression, rows: SparkPlan)
    extends FilterExec(call, rows) {

  override protected def doExecute(): RDD[InternalRow] = Probe.calledBy(condition) match {
    case null => super.doExecute() // A rule of Spark's has rewritten the condition.
    case probe =>
      val key = BindReferences.bindReference(Probe.keyOf(condition), allAttributes, false)
      PresentRows.of(child.execute(), child.schema, key, probe, longMetric("numOutputRows"))
  }

  // Spark's generated code would take one row at a time through all its operators.
  override def supportCodegen: Boolean = false

  override protected def withNewChildInternal(newChild: SparkPlan): FilterExec =
    new BloomlineFilterExec(condition, newChild)

  // Spark does not replace an operator with an equal one, so this must not equal a plain filter.
  override def canEqual(other: Any): Boolean = other.isInstanceOf[BloomlineFilterExec]
  override def equals(other: Any): Boolean = canEqual(other) && super.equals(other)
}
