package firesteel;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hadoop.hive.serde2.objectinspector.ConstantObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;

/** Hive's functions that are told their arguments' types through inspectors. */
abstract class GenericFunction implements Function {
  private final List<Type> parameters;
  final ObjectInspector[] inspectors;

  private GenericFunction(List<Argument> arguments) {
    parameters = arguments.stream().map(Argument::type).toList();
    inspectors = arguments.stream().map(Inspectors::of).toArray(ObjectInspector[]::new);
  }

  @Override
  public List<Type> parameters() {
    return parameters;
  }

  /** A constant's inspector reads only its own form of the value. */
  Object toHive(int position, Object value) {
    return inspectors[position] instanceof ConstantObjectInspector constant
        ? constant.getWritableConstantValue()
        : Inspectors.toHive(value);
  }

  static final class Scalar extends GenericFunction {
    private final GenericUDF function;
    private final ObjectInspector result;

    Scalar(GenericUDF function, List<Argument> arguments) throws Exception {
      super(arguments);
      this.function = function;
      // Folding constants would load Hive's function registry, which needs jars that Spark does not ship.
      result = function.initialize(inspectors);
    }

    @Override
    public Type result() {
      return Inspectors.typeOf(result);
    }

    @Override
    public Object call(Object[] arguments) throws Throwable {
      GenericUDF.DeferredObject[] deferred = new GenericUDF.DeferredObject[arguments.length];
      Arrays.setAll(deferred, position -> new GenericUDF.DeferredJavaObject(toHive(position, arguments[position])));
      return Inspectors.fromHive(result, function.evaluate(deferred));
    }
  }

  /** Each batch is a partition of its own, with a new instance that is closed at its end. */
  static final class Generator extends GenericFunction {
    private final GenericUDTF function;
    private final ObjectInspector row;
    private List<Object> forwarded;

    Generator(GenericUDTF function, List<Argument> arguments) throws Exception {
      super(arguments);
      this.function = function;
      List<String> names = new ArrayList<>();
      arguments.forEach(argument -> names.add("_col" + names.size()));
      row = function.initialize(ObjectInspectorFactory.getStandardStructObjectInspector(names, List.of(inspectors)));
      function.setCollector(value -> forwarded.add(Inspectors.fromHive(row, value)));
    }

    @Override
    public Type result() {
      return Type.of(Type.Kind.ARRAY, Inspectors.typeOf(row));
    }

    @Override
    public boolean isGenerator() {
      return true;
    }

    @Override
    public Object call(Object[] arguments) throws Throwable {
      Object[] converted = new Object[arguments.length];
      Arrays.setAll(converted, position -> toHive(position, arguments[position]));
      forwarded = new ArrayList<>();
      function.process(converted);
      return forwarded;
    }

    @Override
    public boolean endBatch() throws Throwable {
      forwarded = new ArrayList<>();
      function.close();
      if (!forwarded.isEmpty()) {
        throw new Host.Unsupported("A generator that gives rows when it is closed");
      }
      return false;
    }
  }
}
