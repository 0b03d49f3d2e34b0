package example;

import java.util.Arrays;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;

/** Hive's generic kind: an array of any value, twice. */
public class Twice extends GenericUDF {
  @Override
  public ObjectInspector initialize(ObjectInspector[] arguments) {
    return ObjectInspectorFactory.getStandardListObjectInspector(arguments[0]);
  }

  @Override
  public Object evaluate(DeferredObject[] arguments) throws HiveException {
    return Arrays.asList(arguments[0].get(), arguments[0].get());
  }

  @Override
  public String getDisplayString(String[] children) {
    return "twice";
  }
}
