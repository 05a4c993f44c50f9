package bloomline.spark;

import java.io.IOException;
import java.nio.file.Paths;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Not for users: what bloomline/spark.py calls. A {@code draft} is a filter's file in Spark's
 * folder, which the call takes over. A {@code model} is a small, empty filter's bytes.
 */
public final class PythonBridge {
  /** Throws unless these columns can be the keys of a filter with the model's options. */
  public void checkKeys(Dataset<Row> df, List<Column> columns, byte[] model) {
    PartialFilter.checkKeys(model, KeyColumn.allOf(df, columns));
  }

  /** Writes the filter of the columns' keys to {@code path}, unless this returns false: no keys. */
  public boolean build(
      Dataset<Row> df, List<Column> columns, byte[] model, long capacity, int tasks, String path) {
    return Builder.build(df, columns, PartialFilter.describe(model, capacity), tasks, path);
  }

  public Dataset<Row> wherePresent(Dataset<Row> df, List<Column> columns, String draft)
      throws IOException {
    KeyColumn[] keys = KeyColumn.allOf(df, columns);
    FilterFile file = FilterFile.adopt(Paths.get(draft));
    Probe probe = new Probe(file, keys);
    file.ship(df.sparkSession());
    BatchingStrategy.addTo(df.sparkSession());
    return df.where(probe.test("bloomline_contains", columns));
  }

  public void register(SparkSession spark, String name, String draft) throws IOException {
    SqlFunction.register(spark, name, FilterFile.adopt(Paths.get(draft)));
  }
}
