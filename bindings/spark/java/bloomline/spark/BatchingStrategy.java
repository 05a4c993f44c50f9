package bloomline.spark;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.spark.sql.ExperimentalMethods;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LeafNode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.collection.Iterable;
import scala.collection.immutable.$colon$colon;
import scala.collection.immutable.Nil$;
import scala.collection.immutable.Seq;
import scala.runtime.BoxedUnit;

/**
 * Where a query probes a scan's rows, and batches are faster, this plans a BloomlineFilterExec.
 *
 * <p>Spark's optimizer has finished by then. It saw an ordinary predicate, so it has moved the
 * probe to the scan and dropped the columns that are not read. Spark also plans the scan itself:
 * this class only replaces one operator of that plan. Any other probe goes row by row.
 */
final class BatchingStrategy extends SparkStrategy implements Scala212Strategy {
  // Batching copies every row, while probing row by row reads only the key of a row that it drops.
  // For rows wider than this, the copy costs more than batching saves. A number has a width of 1,
  // and a string of 2.
  private static final int MOST_WIDTH = 5;

  private static final BatchingStrategy INSTANCE = new BatchingStrategy();
  private static final TreeNodeTag<Boolean> ROW_BY_ROW = new TreeNodeTag<>("bloomline.rowByRow");
  // True while this strategy has Spark plan a scan, so that it does not answer its own request.
  private static final ThreadLocal<Boolean> IS_NESTED = ThreadLocal.withInitial(() -> false);

  private BatchingStrategy() {}

  /** Adds this strategy to those of the session, unless it is there. */
  static synchronized void addTo(SparkSession spark) {
    ExperimentalMethods methods = spark.experimental();
    try {
      // By reflection, since both methods have a Seq in their signature: see package-info.
      Method get = ExperimentalMethods.class.getMethod("extraStrategies");
      Method set = ExperimentalMethods.class.getMethod("extraStrategies_$eq", get.getReturnType());
      Iterable<?> strategies = (Iterable<?>) get.invoke(methods);
      if (!strategies.exists(strategy -> strategy == INSTANCE)) {
        set.invoke(methods, strategies.toList().$colon$colon(INSTANCE));
      }
    } catch (ReflectiveOperationException error) {
      throw NativeLibrary.failure("ERROR", "this version of Spark is not supported: " + error);
    }
  }

  /** Spark asks about a query's nodes from the top down. An empty answer leaves one to Spark. */
  @Override
  @SuppressWarnings({"rawtypes", "unchecked"}) // Java cannot see that Nil is a list of anything.
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    scala.collection.immutable.List none = Nil$.MODULE$;
    if (!plan.deterministic()) {
      // A function such as input_file_name() describes the row that the scan read last. It would be
      // wrong if the scan read a batch ahead, so nothing below it is batched.
      plan.foreach(
          node -> {
            node.setTagValue(ROW_BY_ROW, true);
            return BoxedUnit.UNIT;
          });
    }
    // A stream has a planner of its own.
    boolean mayBatch = !plan.isStreaming() && plan.getTagValue(ROW_BY_ROW).isEmpty();
    if (IS_NESTED.get() || !mayBatch || !probesScan(plan, /* hasProbe= */ false)) {
      return none;
    }
    IS_NESTED.set(true);
    try {
      SparkPlan planned = SparkSession.active().sessionState().planner().plan(plan).next();
      return new $colon$colon<SparkPlan>(withBatches(planned), none);
    } finally {
      IS_NESTED.set(false);
    }
  }

  // Whether the plan is a scan below projections and filters, of which one has a probe.
  private static boolean probesScan(LogicalPlan plan, boolean hasProbe) {
    if (plan instanceof Project) {
      return probesScan(((Project) plan).child(), hasProbe);
    } else if (plan instanceof Filter) {
      Filter filter = (Filter) plan;
      return probesScan(filter.child(), hasProbe || firstProbe(termsOf(filter.condition())) >= 0);
    }
    return hasProbe && plan instanceof LeafNode;
  }

  // Splits the filter `a AND probe AND b` into three, so that the terms keep their order.
  private static SparkPlan withBatches(SparkPlan original) {
    SparkPlan plan = original.mapChildren(BatchingStrategy::withBatches);
    if (!(plan instanceof FilterExec) || !isNarrow(plan.schema())) {
      return plan;
    }
    List<Expression> terms = termsOf(((FilterExec) plan).condition());
    // Within one filter, Spark runs `x IS NOT NULL` before any term that reads x, wherever it is
    // written. Functions that cannot take a null rely on that, so those checks go first here too.
    terms.sort(Comparator.comparing(term -> !isNullCheck(term)));
    SparkPlan rows = ((FilterExec) plan).child();
    for (int probe = firstProbe(terms); probe >= 0; probe = firstProbe(terms)) {
      rows = new BloomlineFilterExec(terms.get(probe), where(terms.subList(0, probe), rows));
      terms = terms.subList(probe + 1, terms.size());
    }
    SparkPlan batched = where(terms, rows);
    batched.copyTagsFrom(plan); // Adaptive execution finds the logical plan by a tag.
    return batched;
  }

  private static boolean isNullCheck(Expression term) {
    return term instanceof IsNotNull && ((IsNotNull) term).child() instanceof Attribute;
  }

  private static boolean isNarrow(StructType schema) {
    int width = 0;
    for (StructField field : schema.fields()) {
      if (!(field.dataType() instanceof AtomicType)) {
        return false;
      }
      width += UnsafeRow.isFixedLength(field.dataType()) ? 1 : 2;
    }
    return width <= MOST_WIDTH;
  }

  private static SparkPlan where(List<Expression> terms, SparkPlan rows) {
    return terms.isEmpty() ? rows : new FilterExec(terms.stream().reduce(And::new).get(), rows);
  }

  private static List<Expression> termsOf(Expression condition) {
    List<Expression> terms = new ArrayList<>();
    if (condition instanceof And) {
      terms.addAll(termsOf(((And) condition).left()));
      terms.addAll(termsOf(((And) condition).right()));
    } else {
      terms.add(condition);
    }
    return terms;
  }

  // The position of the first term that is a probe worth batching, or -1.
  private static int firstProbe(List<Expression> terms) {
    for (int i = 0; i < terms.size(); ++i) {
      Probe probe = Probe.calledBy(terms.get(i));
      if (probe != null && probe.isSlowRowByRow) {
        return i;
      }
    }
    return -1;
  }
}
