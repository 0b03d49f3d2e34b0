package firesteel;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorConverters;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/** Hive's UDF, whose overloads of {@code evaluate} are found by reflection. */
final class SimpleFunction implements Function {
  private final Object instance;
  private final Method method;
  private final List<Type> parameters = new ArrayList<>();
  private final List<UnaryOperator<Object>> converters = new ArrayList<>();
  private final Class<?> repeated;
  private final ObjectInspector result;
  /** Casts count most; among them, the one to the narrowest type wins. */
  private int cost;

  static Function bind(Object instance, List<Argument> arguments) {
    return Arrays.stream(instance.getClass().getMethods())
        .filter(method -> method.getName().equals("evaluate") && !method.isBridge())
        .map(method -> new SimpleFunction(instance, method))
        .filter(overload -> overload.accepts(arguments))
        .min(Comparator.<SimpleFunction>comparingInt(overload -> overload.cost).thenComparing(overload -> overload.method.toString()))
        .orElseThrow(() -> new Host.Refusal("none of its evaluate methods takes these arguments"));
  }

  private SimpleFunction(Object instance, Method method) {
    this.instance = instance;
    this.method = method;
    method.setAccessible(true);
    Class<?>[] declared = method.getParameterTypes();
    Class<?> last = declared.length == 0 ? Object.class : declared[declared.length - 1];
    repeated = last == byte[].class ? null : last.getComponentType();
    result = inspect(method.getGenericReturnType());
  }

  private static ObjectInspector inspect(java.lang.reflect.Type type) {
    return ObjectInspectorFactory.getReflectionObjectInspector(type, ObjectInspectorFactory.ObjectInspectorOptions.JAVA);
  }

  private int fixedCount() {
    return method.getParameterCount() - (repeated == null ? 0 : 1);
  }

  private boolean accepts(List<Argument> arguments) {
    if (arguments.size() < fixedCount() || repeated == null && arguments.size() > fixedCount()) {
      return false;
    }
    for (Argument argument : arguments) {
      int position = parameters.size();
      if (!add(argument.type(), position < fixedCount() ? method.getGenericParameterTypes()[position] : repeated)) {
        return false;
      }
    }
    return true;
  }

  private boolean add(Type given, java.lang.reflect.Type declared) {
    if (declared == Object.class) {
      cost += 1;
      parameters.add(given);
      converters.add(value -> value);
      return true;
    }
    ObjectInspector wanted = inspect(declared);
    Type type = Inspectors.typeOf(wanted);
    if (type.kind() == given.kind() && type.children().isEmpty()) {
      type = given;
    } else if (given.kind() != Type.Kind.VOID && !type.equals(given)) {
      if (!TypeInfoUtils.implicitConvertible(Inspectors.typeInfo(given), Inspectors.typeInfo(type))) {
        return false;
      }
      cost += 1000 + type.kind().ordinal();
    }
    parameters.add(type);
    converters.add(declared == String.class ? value -> value : ObjectInspectorConverters.getConverter(Inspectors.of(type), wanted)::convert);
    return true;
  }

  @Override
  public List<Type> parameters() {
    return parameters;
  }

  @Override
  public Type result() {
    return Inspectors.typeOf(result);
  }

  @Override
  public Object call(Object[] arguments) throws Throwable {
    int fixed = fixedCount();
    Object[] passed = new Object[method.getParameterCount()];
    if (repeated != null) {
      passed[fixed] = Array.newInstance(repeated, arguments.length - fixed);
    }
    for (int position = 0; position < arguments.length; position++) {
      Object value = arguments[position] == null ? null : converters.get(position).apply(Inspectors.toHive(arguments[position]));
      if (position < fixed) {
        passed[position] = value;
      } else {
        Array.set(passed[fixed], position - fixed, value);
      }
    }
    return Inspectors.fromHive(result, method.invoke(instance, passed));
  }
}
