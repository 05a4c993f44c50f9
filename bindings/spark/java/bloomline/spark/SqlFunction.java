package bloomline.spark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructType;
import scala.Function1;
import scala.collection.Iterable;
import scala.collection.Iterator;

/**
 * A filter as a function in SQL.
 *
 * <p>A function from {@code spark.udf().register} never learns the types of its arguments, so it
 * could not refuse a collation under which keys would be missed. This one checks the types of
 * each call in a query.
 */
final class SqlFunction {
  private final SparkSession spark;
  private final String name;
  private final FilterFile file;
  // Calls with equal types share a probe. GROUP BY, for one, needs Spark to see them as equal.
  private final Map<StructType, Probe> probes = new ConcurrentHashMap<>();

  private SqlFunction(SparkSession spark, String name, FilterFile file) {
    this.spark = spark;
    this.name = name;
    this.file = file;
  }

  @SuppressWarnings({"rawtypes", "unchecked"}) // The arguments come as a Seq: see package-info.
  static void register(SparkSession spark, String name, FilterFile file) {
    file.ship(spark);
    BatchingStrategy.addTo(spark);
    SqlFunction function = new SqlFunction(spark, name, file);
    Function1 makeCall = arguments -> function.call((Iterable<Expression>) arguments);
    spark.sessionState().functionRegistry().createOrReplaceTempFunction(name, makeCall, "java_udf");
  }

  // The only way to turn a Column into an Expression on both Spark 3 and 4 is to plan a query. So
  // this plans the probe on an empty table with the arguments' types, and then replaces that
  // table's columns by the arguments.
  private Expression call(Iterable<Expression> arguments) {
    List<KeyColumn> keys = new ArrayList<>();
    List<Column> columns = new ArrayList<>();
    Map<String, Expression> argumentOf = new HashMap<>();
    StructType schema = new StructType();
    for (Iterator<Expression> each = arguments.iterator(); each.hasNext(); ) {
      Expression argument = each.next();
      keys.add(new KeyColumn(argument.sql(), argument.dataType(), metadataOf(argument)));
      String column = "key" + keys.size();
      columns.add(functions.col(column));
      argumentOf.put(column, argument);
      schema = schema.add(column, argument.dataType());
    }
    KeyColumn[] checked = keys.toArray(new KeyColumn[0]);
    Probe probe = probes.computeIfAbsent(schema, types -> new Probe(file, checked));
    Column test = probe.test(name, columns);
    Dataset<Row> table = spark.createDataFrame(Collections.<Row>emptyList(), schema);
    Filter plan = (Filter) table.where(test).queryExecution().analyzed();
    return substitute(plan.condition(), argumentOf);
  }

  private static Metadata metadataOf(Expression argument) {
    return argument instanceof NamedExpression
        ? ((NamedExpression) argument).metadata()
        : Metadata.empty();
  }

  private static Expression substitute(Expression expression, Map<String, Expression> argumentOf) {
    if (expression instanceof Attribute) {
      return argumentOf.get(((NamedExpression) expression).name());
    }
    return expression.mapChildren(child -> substitute(child, argumentOf));
  }
}
