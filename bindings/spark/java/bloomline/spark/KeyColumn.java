package bloomline.spark;

import java.io.Serializable;
import java.lang.annotation.Native;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** One column of a key: how each value of its Spark type becomes a 64-bit word, or bytes. */
final class KeyColumn implements Serializable {
  private static final long serialVersionUID = 1;

  // The encodings, which key_batch.h explains. javac writes them to a header for it.
  @Native static final int NULLS = 0;
  @Native static final int INTEGERS = 1;
  @Native static final int FLOATS = 2;
  @Native static final int DOUBLES = 3;
  @Native static final int DATES = 4;
  @Native static final int TIMESTAMPS = 5;
  @Native static final int ZONED_TIMESTAMPS = 6;
  @Native static final int DURATIONS = 7;
  @Native static final int TIMES_OF_DAY = 8;
  @Native static final int DECIMALS = 9;
  @Native static final int TEXT = 10;
  @Native static final int BINARY = 11;

  // A table's CHAR(n) column shows as a string, with its true type under this name.
  private static final String TRUE_TYPE = "__CHAR_VARCHAR_TYPE_STRING";

  private final int encoding;
  private final int precision;
  private final int scale;

  /** Throws, with a remedy, if the type holds no keys. {@code name} is for that message. */
  KeyColumn(String name, DataType type, Metadata metadata) {
    encoding = encodingOf(name, type, metadata);
    precision = encoding == DECIMALS ? ((DecimalType) type).precision() : 0;
    scale = encoding == DECIMALS ? ((DecimalType) type).scale() : 0;
  }

  static KeyColumn[] allOf(Dataset<?> df, List<Column> columns) {
    KeyColumn[] keys = new KeyColumn[columns.size()];
    for (int i = 0; i < keys.length; ++i) {
      StructField[] fields = df.select(columns.get(i)).schema().fields();
      if (fields.length != 1) {
        throw NativeLibrary.failure(
            "TYPE",
            columns.get(i) + " is not one column; for a compound key, pass a list of columns");
      }
      keys[i] = new KeyColumn(fields[0].name(), fields[0].dataType(), fields[0].metadata());
    }
    return keys;
  }

  /** For C++: the encoding and the scale of each column in turn. */
  static int[] layoutOf(KeyColumn[] keys) {
    int[] layout = new int[2 * keys.length];
    for (int i = 0; i < keys.length; ++i) {
      layout[2 * i] = keys[i].encoding;
      layout[2 * i + 1] = keys[i].scale;
    }
    return layout;
  }

  /**
   * Has Spark cast the columns to the longs and bytes that the other methods read. Java's own
   * strings, dates and timestamps would change invalid UTF-8 and the days of October 1582.
   */
  static Column[] prepare(KeyColumn[] keys, List<Column> columns) {
    Column[] prepared = new Column[keys.length];
    for (int i = 0; i < keys.length; ++i) {
      prepared[i] = keys[i].prepare(columns.get(i));
    }
    return prepared;
  }

  private Column prepare(Column column) {
    switch (encoding) {
      case NULLS:
      case INTEGERS:
        return column.cast(DataTypes.LongType);
      case DATES:
        return functions.unix_date(column).cast(DataTypes.LongType);
      case ZONED_TIMESTAMPS:
        return functions.unix_micros(column);
      case TEXT:
        return column.cast(DataTypes.BinaryType);
      default:
        return column;
    }
  }

  /** Whether C++ can look up one such value without setting up a batch. */
  boolean isPlain() {
    return encoding == INTEGERS || encoding == TEXT;
  }

  /** Whether values become bytes, and not words. */
  boolean isBytes() {
    return encoding == TEXT || encoding == BINARY || encoding == DECIMALS;
  }

  /** The word of a value that is not null, in one of Spark's rows. */
  long word(InternalRow row, int column) {
    switch (encoding) {
      case FLOATS:
        return Float.floatToRawIntBits(row.getFloat(column));
      case DOUBLES:
        return Double.doubleToRawLongBits(row.getDouble(column));
      default:
        return row.getLong(column);
    }
  }

  /** The same word, for a value as a user-defined function receives it. */
  long word(Object value) {
    switch (encoding) {
      case FLOATS:
        return Float.floatToRawIntBits((Float) value);
      case DOUBLES:
        return Double.doubleToRawLongBits((Double) value);
      case TIMESTAMPS:
        LocalDateTime time = (LocalDateTime) value;
        return microseconds(time.toEpochSecond(ZoneOffset.UTC), time.getNano());
      case DURATIONS:
        return microseconds(((Duration) value).getSeconds(), ((Duration) value).getNano());
      case TIMES_OF_DAY:
        return ((LocalTime) value).toNanoOfDay();
      default:
        return (Long) value;
    }
  }

  byte[] bytes(InternalRow row, int column) {
    return encoding == DECIMALS
        ? bytes(row.getDecimal(column, precision, scale).toJavaBigDecimal())
        : row.getBinary(column);
  }

  byte[] bytes(Object value) {
    return encoding == DECIMALS
        ? ((BigDecimal) value).setScale(scale).unscaledValue().toByteArray()
        : (byte[]) value;
  }

  private static long microseconds(long seconds, int nanoseconds) {
    return seconds * 1_000_000 + nanoseconds / 1000;
  }

  // Goes by the type's name, since some of these types have no class in Spark 3.5.
  private static int encodingOf(String column, DataType type, Metadata metadata) {
    boolean isPadded =
        metadata.contains(TRUE_TYPE) && metadata.getString(TRUE_TYPE).startsWith("char");
    String name = isPadded ? metadata.getString(TRUE_TYPE) : type.simpleString();
    switch (name) {
      case "void":
        return NULLS;
      case "boolean":
      case "tinyint":
      case "smallint":
      case "int":
      case "bigint":
        return INTEGERS;
      case "float":
        return FLOATS;
      case "double":
        return DOUBLES;
      case "date":
        return DATES;
      case "timestamp_ntz":
        return TIMESTAMPS;
      case "timestamp":
        return ZONED_TIMESTAMPS;
      case "binary":
        return BINARY;
      default:
        break;
    }
    if (type instanceof DecimalType) {
      return DECIMALS;
    } else if (type instanceof DayTimeIntervalType) {
      return DURATIONS;
    } else if (name.matches("time\\(\\d\\)")) {
      return TIMES_OF_DAY;
    } else if (name.matches("(string|varchar\\(\\d+\\))( collate UTF8_BINARY)?")) {
      return TEXT;
    }
    throw NativeLibrary.failure(
        "TYPE", "column '" + column + "' has the type " + name + ": " + remedy(name, type));
  }

  private static String remedy(String name, DataType type) {
    if (name.startsWith("char")) {
      return "Spark pads such strings to compare them; use rtrim() on both sides";
    } else if (name.startsWith("string") || name.startsWith("varchar")) {
      return "a filter would miss strings that this collation takes as equal. Use "
          + "collate(..., 'UTF8_BINARY'), and build with ignore_case or trim if you need them";
    } else if (type instanceof StructType) {
      return "for a compound key, pass its fields as separate columns";
    } else if (name.startsWith("interval")) {
      return "months differ in length; cast both sides to string";
    }
    return "keys are numbers, strings, binary, dates, times or day-time intervals; convert both "
        + "sides alike, with a cast or to_json()";
  }
}
