package bloomline.spark;

import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ScalaUDF;
import org.apache.spark.sql.expressions.SparkUserDefinedFunction;
import org.apache.spark.sql.expressions.UserDefinedFunction;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/**
 * The function that asks a filter for one row's key. To Spark it is an ordinary user-defined
 * function, which may stand anywhere in a query. {@link BatchingStrategy} speeds up some calls.
 */
final class Probe implements UDF1<Object, Boolean> {
  private static final long serialVersionUID = 1;

  // A filter below this size mostly stays in the processor's cache.
  private static final long LARGE_FILTER_BYTES = 4 << 20;

  // Spark wraps each probe in a Scala function. On the driver, this map leads from the function
  // back to the probe. The probe refers to the function, so a strong value would never be freed.
  private static final Map<Object, WeakReference<Probe>> WRAPPED =
      Collections.synchronizedMap(new WeakHashMap<>());

  final KeyColumn[] columns;
  final boolean isSlowRowByRow;
  private final String fileName;
  // Made once, since Spark takes two calls as equal only if they have the same function object.
  private final transient UserDefinedFunction function;
  private transient MappedFilter filter;

  /** For the driver. Throws if such keys could silently miss. */
  Probe(FilterFile file, KeyColumn[] columns) {
    this.fileName = file.path.getFileName().toString();
    this.columns = columns;
    // Spark also calls the function on the driver, for constants and for small tables.
    filter = MappedFilter.of(file.path, columns);
    boolean isPlain = columns.length == 1 && columns[0].isPlain();
    isSlowRowByRow = !isPlain || file.path.toFile().length() >= LARGE_FILTER_BYTES;
    function = functions.udf(this, DataTypes.BooleanType);
    WRAPPED.put(((SparkUserDefinedFunction) function).f(), new WeakReference<>(this));
  }

  /** Whether the key in these columns may be present. Query plans show the call under this name. */
  Column test(String name, List<Column> keyColumns) {
    Column[] prepared = KeyColumn.prepare(columns, keyColumns);
    Column key = columns.length == 1 ? prepared[0] : functions.struct(prepared);
    return function.withName(name).asNonNullable().apply(key);
  }

  /** The probe whose {@link #test} the expression is, or null. */
  static Probe calledBy(Expression expression) {
    WeakReference<Probe> probe =
        expression instanceof ScalaUDF ? WRAPPED.get(((ScalaUDF) expression).function()) : null;
    return probe != null ? probe.get() : null;
  }

  /** The argument of such an expression: the key's one column, or a struct of its columns. */
  static Expression keyOf(Expression call) {
    return (Expression) call.containsChild().head(); // `children` is a Seq: see package-info.
  }

  MappedFilter filter() {
    if (filter == null) {
      filter = MappedFilter.of(FilterFile.fetched(fileName), columns);
    }
    return filter;
  }

  @Override
  public Boolean call(Object key) {
    if (key == null) {
      return false;
    }
    if (columns.length > 1) {
      KeyBatch batch = new KeyBatch(columns, 1);
      batch.append((Row) key);
      boolean[] isPresent = new boolean[1];
      filter().contains(batch, isPresent);
      return isPresent[0];
    }
    KeyColumn only = columns[0];
    return only.isBytes() ? filter().contains(only.bytes(key)) : filter().contains(only.word(key));
  }
}
