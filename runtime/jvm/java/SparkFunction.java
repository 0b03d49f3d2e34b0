package firesteel;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.GenericRowWithSchema;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import scala.jdk.javaapi.CollectionConverters;

/** Spark's UDF0 to UDF22. As in Spark, arguments are passed as they are, with no casts. */
record SparkFunction(Object instance, Method method, List<Type> parameters, Type result) implements Function {
  private static final Map<Class<?>, Type> RESULTS = Map.ofEntries(
      Map.entry(Boolean.class, Type.of(Type.Kind.BOOLEAN)),
      Map.entry(Byte.class, Type.of(Type.Kind.BYTE)),
      Map.entry(Short.class, Type.of(Type.Kind.SHORT)),
      Map.entry(Integer.class, Type.of(Type.Kind.INT)),
      Map.entry(Long.class, Type.of(Type.Kind.LONG)),
      Map.entry(Float.class, Type.of(Type.Kind.FLOAT)),
      Map.entry(Double.class, Type.of(Type.Kind.DOUBLE)),
      Map.entry(java.math.BigDecimal.class, Type.ANY_DECIMAL),
      Map.entry(String.class, Type.of(Type.Kind.STRING)),
      Map.entry(byte[].class, Type.of(Type.Kind.BINARY)),
      Map.entry(java.sql.Date.class, Type.of(Type.Kind.DATE)),
      Map.entry(java.sql.Timestamp.class, Type.of(Type.Kind.TIMESTAMP)));

  /** The one of Spark's interfaces that the class implements, or null. */
  static Class<?> contractOf(Class<?> user) {
    if (user.getName().matches("org\\.apache\\.spark\\.sql\\.api\\.java\\.UDF\\d+")) {
      return user;
    }
    List<Class<?>> parents = new ArrayList<>(List.of(user.getInterfaces()));
    parents.add(user.getSuperclass());
    return parents.stream().filter(parent -> parent != null).map(SparkFunction::contractOf)
        .filter(contract -> contract != null).findFirst().orElse(null);
  }

  static Function bind(Object instance, List<Argument> arguments, Type declared) {
    Method call = contractOf(instance.getClass()).getMethods()[0];
    if (call.getParameterCount() != arguments.size()) {
      throw new Host.Refusal("it takes " + call.getParameterCount() + " arguments, not " + arguments.size());
    }
    Type result = declared != null ? declared : Arrays.stream(instance.getClass().getMethods())
        .filter(method -> method.getName().equals("call") && method.getParameterCount() == arguments.size())
        .map(method -> RESULTS.get(method.getReturnType())).filter(type -> type != null).findFirst()
        .orElseThrow(() -> new Host.Refusal("its result type must be declared with RETURNS"));
    return new SparkFunction(instance, call, arguments.stream().map(Argument::type).toList(), result);
  }

  @Override
  public Object call(Object[] arguments) throws Throwable {
    Object[] converted = new Object[arguments.length];
    Arrays.setAll(converted, position -> toSpark(parameters.get(position), arguments[position]));
    return fromSpark(result, method.invoke(instance, converted));
  }

  private static Object toSpark(Type type, Object value) {
    if (value == null || type.children().isEmpty()) {
      return value;
    }
    if (value instanceof Map<?, ?> entries) {
      scala.collection.immutable.Map<Object, Object> map = scala.collection.immutable.Map$.MODULE$.empty();
      for (Map.Entry<?, ?> entry : entries.entrySet()) {
        map = map.$plus(new scala.Tuple2<>(toSpark(type.child(0), entry.getKey()), toSpark(type.child(1), entry.getValue())));
      }
      return map;
    }
    boolean isArray = type.kind() == Type.Kind.ARRAY;
    Object[] items = ((List<?>) value).toArray();
    Arrays.setAll(items, position -> toSpark(type.child(isArray ? 0 : position), items[position]));
    return isArray
        ? scala.collection.immutable.ArraySeq.unsafeWrapArray(items)
        : new GenericRowWithSchema(items, (StructType) sparkType(type));
  }

  private static Object fromSpark(Type type, Object value) {
    if (value == null || type.children().isEmpty()) {
      return value;
    }
    if (type.kind() == Type.Kind.MAP) {
      Map<Object, Object> map = new LinkedHashMap<>();
      (value instanceof scala.collection.Map<?, ?> entries ? CollectionConverters.asJava(entries) : (Map<?, ?>) value)
          .forEach((key, item) -> map.put(fromSpark(type.child(0), key), fromSpark(type.child(1), item)));
      return map;
    }
    List<Object> items = new ArrayList<>();
    if (value instanceof Row row) {
      type.children().forEach(field -> items.add(fromSpark(field, row.get(items.size()))));
    } else if (value.getClass().isArray()) {
      while (items.size() < Array.getLength(value)) {
        items.add(fromSpark(type.child(0), Array.get(value, items.size())));
      }
    } else {
      (value instanceof scala.collection.Seq<?> seq ? CollectionConverters.asJava(seq) : (Collection<?>) value)
          .forEach(element -> items.add(fromSpark(type.child(0), element)));
    }
    return items;
  }

  private static DataType sparkType(Type type) {
    return switch (type.kind()) {
      case VOID -> DataTypes.NullType;
      case BOOLEAN -> DataTypes.BooleanType;
      case BYTE -> DataTypes.ByteType;
      case SHORT -> DataTypes.ShortType;
      case INT -> DataTypes.IntegerType;
      case LONG -> DataTypes.LongType;
      case FLOAT -> DataTypes.FloatType;
      case DOUBLE -> DataTypes.DoubleType;
      case DECIMAL -> DataTypes.createDecimalType(type.precision(), type.scale());
      case STRING -> DataTypes.StringType;
      case BINARY -> DataTypes.BinaryType;
      case DATE -> DataTypes.DateType;
      case TIMESTAMP -> DataTypes.TimestampType;
      case TIMESTAMP_NTZ -> DataTypes.TimestampNTZType;
      case YEAR_MONTH -> DataTypes.createYearMonthIntervalType();
      case DAY_TIME -> DataTypes.createDayTimeIntervalType();
      case ARRAY -> DataTypes.createArrayType(sparkType(type.child(0)));
      case MAP -> DataTypes.createMapType(sparkType(type.child(0)), sparkType(type.child(1)));
      case STRUCT -> {
        StructType struct = new StructType();
        for (String name : type.names()) {
          struct = struct.add(name, sparkType(type.child(struct.length())));
        }
        yield struct;
      }
    };
  }
}
