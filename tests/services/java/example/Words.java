package example;

import java.util.List;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.PrimitiveObjectInspectorFactory;

/** Hive's generator: a row for each word. */
public class Words extends GenericUDTF {
  @Override
  public StructObjectInspector initialize(ObjectInspector[] arguments) {
    return ObjectInspectorFactory.getStandardStructObjectInspector(
        List.of("word", "size"),
        List.of(PrimitiveObjectInspectorFactory.javaStringObjectInspector, PrimitiveObjectInspectorFactory.javaIntObjectInspector));
  }

  @Override
  public void process(Object[] arguments) throws HiveException {
    for (String word : arguments[0] == null ? new String[0] : arguments[0].toString().split(" ")) {
      forward(new Object[] {word, word.length()});
    }
  }

  @Override
  public void close() {}
}
