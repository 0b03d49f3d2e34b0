package firesteel;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.sql.Date;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Period;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads a request into plain Java values. Arrays and structs are both lists. */
record Reader(ByteBuffer in) {
  boolean flag() {
    return in.get() != 0;
  }

  int count() {
    return in.getInt();
  }

  String text() {
    int length = count();
    int start = in.position();
    in.position(start + length);
    return new String(in.array(), start, length, StandardCharsets.UTF_8);
  }

  Type type() {
    Type.Kind kind = Type.Kind.values()[in.get()];
    return switch (kind) {
      case DECIMAL -> Type.decimal(in.get(), in.get());
      case ARRAY -> Type.of(kind, type());
      case MAP -> Type.of(kind, type(), type());
      case STRUCT -> {
        List<String> names = new ArrayList<>();
        List<Type> fields = new ArrayList<>();
        for (int left = count(); left > 0; left--) {
          names.add(text());
          fields.add(type());
        }
        yield Type.struct(names, fields);
      }
      default -> Type.of(kind);
    };
  }

  Object value(Type type) {
    if (!flag()) {
      return null;
    }
    return switch (type.kind()) {
      case VOID -> null;
      case BOOLEAN -> flag();
      case BYTE -> in.get();
      case SHORT -> in.getShort();
      case INT -> in.getInt();
      case LONG -> in.getLong();
      case FLOAT -> in.getFloat();
      case DOUBLE -> in.getDouble();
      case DECIMAL -> new BigDecimal(new BigInteger(bytes(16)), type.scale());
      case STRING -> text();
      case BINARY -> bytes(count());
      case DATE -> Date.valueOf(LocalDate.ofEpochDay(in.getInt()));
      case TIMESTAMP -> Timestamp.from(instant());
      case TIMESTAMP_NTZ -> LocalDateTime.ofInstant(instant(), ZoneOffset.UTC);
      case YEAR_MONTH -> Period.ofMonths(in.getInt()).normalized();
      case DAY_TIME -> Duration.of(in.getLong(), ChronoUnit.MICROS);
      case ARRAY -> {
        List<Object> elements = new ArrayList<>();
        for (int left = count(); left > 0; left--) {
          elements.add(value(type.child(0)));
        }
        yield elements;
      }
      case MAP -> {
        Map<Object, Object> entries = new LinkedHashMap<>();
        for (int left = count(); left > 0; left--) {
          entries.put(value(type.child(0)), value(type.child(1)));
        }
        yield entries;
      }
      case STRUCT -> {
        List<Object> fields = new ArrayList<>();
        type.children().forEach(field -> fields.add(value(field)));
        yield fields;
      }
    };
  }

  private Instant instant() {
    return Instant.EPOCH.plus(in.getLong(), ChronoUnit.MICROS);
  }

  private byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }
}
