package firesteel;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Period;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.common.type.HiveBaseChar;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.common.type.HiveIntervalDayTime;
import org.apache.hadoop.hive.common.type.HiveIntervalYearMonth;
import org.apache.hadoop.hive.serde2.objectinspector.ListObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.MapObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorUtils;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.StructField;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoFactory;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/** Between our types and values and Hive's object inspectors. */
final class Inspectors {
  private Inspectors() {}

  static TypeInfo typeInfo(Type type) {
    return switch (type.kind()) {
      case VOID -> TypeInfoFactory.voidTypeInfo;
      case BOOLEAN -> TypeInfoFactory.booleanTypeInfo;
      case BYTE -> TypeInfoFactory.byteTypeInfo;
      case SHORT -> TypeInfoFactory.shortTypeInfo;
      case INT -> TypeInfoFactory.intTypeInfo;
      case LONG -> TypeInfoFactory.longTypeInfo;
      case FLOAT -> TypeInfoFactory.floatTypeInfo;
      case DOUBLE -> TypeInfoFactory.doubleTypeInfo;
      case DECIMAL -> TypeInfoFactory.decimalTypeInfo; // Spark hides the precision and the scale too.
      case STRING -> TypeInfoFactory.stringTypeInfo;
      case BINARY -> TypeInfoFactory.binaryTypeInfo;
      case DATE -> TypeInfoFactory.dateTypeInfo;
      case TIMESTAMP -> TypeInfoFactory.timestampTypeInfo;
      case TIMESTAMP_NTZ -> throw new Host.Refusal("Hive has no TIMESTAMP_NTZ");
      case YEAR_MONTH -> TypeInfoFactory.intervalYearMonthTypeInfo;
      case DAY_TIME -> TypeInfoFactory.intervalDayTimeTypeInfo;
      case ARRAY -> TypeInfoFactory.getListTypeInfo(typeInfo(type.child(0)));
      case MAP -> TypeInfoFactory.getMapTypeInfo(typeInfo(type.child(0)), typeInfo(type.child(1)));
      case STRUCT -> TypeInfoFactory.getStructTypeInfo(type.names(), type.children().stream().map(Inspectors::typeInfo).toList());
    };
  }

  static ObjectInspector of(Type type) {
    return TypeInfoUtils.getStandardJavaObjectInspectorFromTypeInfo(typeInfo(type));
  }

  static ObjectInspector of(Function.Argument argument) {
    ObjectInspector plain = of(argument.type());
    return argument.isConstant() ? ObjectInspectorUtils.getConstantObjectInspector(plain, toHive(argument.value())) : plain;
  }

  static Type typeOf(ObjectInspector inspector) {
    if (inspector instanceof ListObjectInspector list) {
      return Type.of(Type.Kind.ARRAY, typeOf(list.getListElementObjectInspector()));
    }
    if (inspector instanceof MapObjectInspector map) {
      return Type.of(Type.Kind.MAP, typeOf(map.getMapKeyObjectInspector()), typeOf(map.getMapValueObjectInspector()));
    }
    if (inspector instanceof StructObjectInspector struct) {
      List<? extends StructField> fields = struct.getAllStructFieldRefs();
      List<Type> types = fields.stream().map(field -> typeOf(field.getFieldObjectInspector())).toList();
      return Type.struct(fields.stream().map(StructField::getFieldName).toList(), types);
    }
    if (!(inspector instanceof PrimitiveObjectInspector primitive)) {
      throw new Host.Refusal("Spark has no type for " + inspector.getTypeName());
    }
    return switch (primitive.getPrimitiveCategory()) {
      case DECIMAL -> Type.decimal(primitive.precision(), primitive.scale());
      case CHAR, VARCHAR -> Type.of(Type.Kind.STRING);
      case INTERVAL_YEAR_MONTH -> Type.of(Type.Kind.YEAR_MONTH);
      case INTERVAL_DAY_TIME -> Type.of(Type.Kind.DAY_TIME);
      default -> Type.of(Type.Kind.valueOf(primitive.getPrimitiveCategory().name()));
    };
  }

  /** A value as the inspector {@link #of(Type)} expects it. */
  static Object toHive(Object value) {
    if (value == null || value instanceof String) {
      return value;
    } else if (value instanceof BigDecimal decimal) {
      return HiveDecimal.create(decimal);
    } else if (value instanceof Period period) {
      return new HiveIntervalYearMonth((int) period.toTotalMonths());
    } else if (value instanceof Duration duration) {
      return new HiveIntervalDayTime(duration.getSeconds(), duration.getNano());
    } else if (value instanceof List<?> items) {
      return new ArrayList<>(items.stream().map(Inspectors::toHive).toList());
    } else if (value instanceof Map<?, ?> entries) {
      Map<Object, Object> map = new LinkedHashMap<>();
      entries.forEach((key, item) -> map.put(toHive(key), toHive(item)));
      return map;
    }
    return value;
  }

  /** Copies a value out, since Hive's functions reuse the objects that they return. */
  static Object fromHive(ObjectInspector inspector, Object value) {
    if (value == null) {
      return null;
    }
    if (inspector instanceof PrimitiveObjectInspector primitive) {
      return plain(primitive.getPrimitiveJavaObject(value));
    }
    if (inspector instanceof MapObjectInspector map) {
      Map<Object, Object> entries = new LinkedHashMap<>();
      map.getMap(value).forEach((key, item) ->
          entries.put(fromHive(map.getMapKeyObjectInspector(), key), fromHive(map.getMapValueObjectInspector(), item)));
      return entries;
    }
    List<Object> items = new ArrayList<>();
    if (inspector instanceof ListObjectInspector list) {
      list.getList(value).forEach(element -> items.add(fromHive(list.getListElementObjectInspector(), element)));
    } else {
      StructObjectInspector struct = (StructObjectInspector) inspector;
      for (StructField field : struct.getAllStructFieldRefs()) {
        items.add(fromHive(field.getFieldObjectInspector(), struct.getStructFieldData(value, field)));
      }
    }
    return items;
  }

  private static Object plain(Object value) {
    if (value instanceof HiveDecimal decimal) {
      return decimal.bigDecimalValue();
    } else if (value instanceof HiveBaseChar text) {
      return text.getValue();
    } else if (value instanceof HiveIntervalYearMonth interval) {
      return Period.ofMonths(interval.getTotalMonths());
    } else if (value instanceof HiveIntervalDayTime interval) {
      return Duration.ofSeconds(interval.getTotalSeconds(), interval.getNanos());
    } else if (value instanceof java.util.Date date) {
      return date.clone();
    }
    return value instanceof byte[] bytes ? bytes.clone() : value;
  }
}
