package firesteel;

import java.util.List;

/** A SQL type. The order of the kinds is part of the protocol: see wire.rs. */
record Type(Kind kind, int precision, int scale, List<Type> children, List<String> names) {
  enum Kind {
    VOID, BOOLEAN, BYTE, SHORT, INT, LONG, FLOAT, DOUBLE, DECIMAL, STRING, BINARY,
    DATE, TIMESTAMP, TIMESTAMP_NTZ, YEAR_MONTH, DAY_TIME, ARRAY, MAP, STRUCT
  }

  /** What Spark takes a decimal to be when Java does not say. */
  static final Type ANY_DECIMAL = decimal(38, 18);

  static Type of(Kind kind, Type... children) {
    return new Type(kind, 0, 0, List.of(children), List.of());
  }

  static Type decimal(int precision, int scale) {
    return new Type(Kind.DECIMAL, precision, scale, List.of(), List.of());
  }

  static Type struct(List<String> names, List<Type> fields) {
    return new Type(Kind.STRUCT, 0, 0, fields, names);
  }

  Type child(int position) {
    return children.get(position);
  }
}
