package bloomline.spark;

import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/**
 * The function that asks a filter for one row's key. Being an ordinary predicate, it joins Spark's
 * generated code, and the optimizer moves it below joins and drops the columns that are not read.
 */
final class Probe implements UDF1<Object, Boolean> {
  private static final long serialVersionUID = 1;

  private final String fileName;
  private final KeyColumn[] keys;
  private transient MappedFilter filter;

  /** For the driver. Throws if such keys could silently miss. */
  Probe(FilterFile file, KeyColumn[] keys) {
    this.fileName = file.path.getFileName().toString();
    this.keys = keys;
    // The driver is asked too, for constants and for small tables.
    filter = MappedFilter.of(file.path, keys);
  }

  /** Whether the columns' key may be present. Query plans show the call under this name. */
  Column test(String name, List<Column> columns) {
    Column[] prepared = KeyColumn.prepare(keys, columns);
    Column key = keys.length == 1 ? prepared[0] : functions.struct(prepared);
    return functions.udf(this, DataTypes.BooleanType).withName(name).asNonNullable().apply(key);
  }

  @Override
  public Boolean call(Object key) {
    if (key == null) {
      return false;
    }
    if (filter == null) {
      filter = MappedFilter.of(FilterFile.fetched(fileName), keys);
    }
    if (keys.length > 1) {
      KeyBatch batch = new KeyBatch(keys, 1);
      batch.append((Row) key);
      return filter.contains(batch);
    }
    KeyColumn only = keys[0];
    return only.isBytes() ? filter.contains(only.bytes(key)) : filter.contains(only.word(key));
  }
}
