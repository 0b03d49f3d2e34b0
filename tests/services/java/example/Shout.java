package example;

import org.apache.hadoop.hive.ql.exec.UDF;
import org.apache.hadoop.io.Text;

/** Hive's simple kind, with overloads. */
public class Shout extends UDF {
  public String evaluate(String text) {
    if ("boom".equals(text)) {
      throw new IllegalStateException("too loud");
    }
    return text == null ? null : text.toUpperCase(java.util.Locale.ROOT) + "!";
  }

  public Text evaluate(Text text, long times) {
    return text == null ? null : new Text(text.toString().repeat((int) times));
  }
}
