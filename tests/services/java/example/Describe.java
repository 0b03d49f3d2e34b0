package example;

import java.math.BigDecimal;
import java.sql.Date;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF4;
import scala.collection.Seq;

/** One of Spark's own kind, over nested and exact types. */
public class Describe implements UDF4<BigDecimal, Date, Seq<Integer>, Row, String> {
  @Override
  public String call(BigDecimal price, Date day, Seq<Integer> sizes, Row owner) {
    return price + " on " + day + " in " + (sizes == null ? "-" : sizes.mkString("/")) + " for " + owner.getAs("name");
  }
}
