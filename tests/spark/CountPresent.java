import bloomline.spark.Bloomline;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;

/** For each filter's file, prints how many of the numbers below 1,000 it has, or why it cannot. */
public final class CountPresent {
  public static void main(String[] files) throws Exception {
    SparkSession spark = SparkSession.builder().getOrCreate();
    spark.range(1000).write().parquet("numbers");
    for (String file : files) {
      try {
        Bloomline.register(spark, "is_present", file);
      } catch (IllegalArgumentException error) {
        System.out.println("result: " + error.getMessage());
        continue;
      }
      String streamed = countInStream(spark); // First, so that no other query has fetched the file.
      Dataset<Row> present = spark.sql("SELECT * FROM range(1000) WHERE is_present(id)");
      System.out.printf(
          "result: %d rows, %d cached, %s%n", present.count(), present.cache().count(), streamed);
    }
    spark.stop();
  }

  private static String countInStream(SparkSession spark) throws Exception {
    Dataset<Row> numbers = spark.readStream().schema("id long").parquet("numbers");
    try {
      numbers
          .where("is_present(id)")
          .writeStream()
          .format("memory")
          .queryName("streamed")
          .trigger(Trigger.AvailableNow())
          .start()
          .awaitTermination();
    } catch (StreamingQueryException error) {
      return error.getMessage();
    }
    return spark.table("streamed").count() + " streamed";
  }
}
