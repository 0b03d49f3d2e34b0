package firesteel;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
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
import java.util.List;
import java.util.Map;

/** Writes a reply from the plain Java values that {@link Reader} gives. */
final class Writer {
  private ByteBuffer out = ByteBuffer.allocate(1 << 16);

  /** Starts a reply, leaving room for its length. */
  void begin(boolean succeeded) {
    out.clear().putInt(0);
    flag(succeeded);
  }

  ByteBuffer finish() {
    return out.putInt(0, out.position() - Integer.BYTES).flip();
  }

  void flag(boolean flag) {
    room(1).put((byte) (flag ? 1 : 0));
  }

  void count(int count) {
    room(Integer.BYTES).putInt(count);
  }

  void text(String text) {
    bytes(text.getBytes(StandardCharsets.UTF_8));
  }

  void type(Type type) {
    room(3).put((byte) type.kind().ordinal());
    switch (type.kind()) {
      case DECIMAL -> out.put((byte) type.precision()).put((byte) type.scale());
      case STRUCT -> {
        count(type.names().size());
        for (int field = 0; field < type.names().size(); field++) {
          text(type.names().get(field));
          type(type.child(field));
        }
      }
      default -> type.children().forEach(this::type);
    }
  }

  void value(Type type, Object value) {
    if (value != null && type.kind() == Type.Kind.DECIMAL) {
      value = digits(type, value instanceof BigInteger whole ? new BigDecimal(whole) : (BigDecimal) value);
    }
    flag(value != null);
    if (value == null) {
      return;
    }
    room(16);
    switch (type.kind()) {
      case VOID -> {}
      case BOOLEAN -> flag((Boolean) value);
      case BYTE -> out.put((Byte) value);
      case SHORT -> out.putShort((Short) value);
      case INT -> out.putInt((Integer) value);
      case LONG -> out.putLong((Long) value);
      case FLOAT -> out.putFloat((Float) value);
      case DOUBLE -> out.putDouble((Double) value);
      case DECIMAL -> out.putLong(((BigInteger) value).shiftRight(64).longValue()).putLong(((BigInteger) value).longValue());
      case STRING -> text(value instanceof Character letter ? letter.toString() : (String) value);
      case BINARY -> bytes((byte[]) value);
      case DATE -> out.putInt(Math.toIntExact((value instanceof Date date ? date.toLocalDate() : (LocalDate) value).toEpochDay()));
      case TIMESTAMP -> instant(value instanceof Timestamp timestamp ? timestamp.toInstant() : (Instant) value);
      case TIMESTAMP_NTZ -> instant(((LocalDateTime) value).toInstant(ZoneOffset.UTC));
      case YEAR_MONTH -> out.putInt(Math.toIntExact(((Period) value).toTotalMonths()));
      case DAY_TIME -> micros(((Duration) value).getSeconds(), ((Duration) value).getNano());
      case ARRAY -> {
        count(((List<?>) value).size());
        ((List<?>) value).forEach(element -> value(type.child(0), element));
      }
      case MAP -> {
        count(((Map<?, ?>) value).size());
        ((Map<?, ?>) value).forEach((key, item) -> {
          value(type.child(0), java.util.Objects.requireNonNull(key, "a map's key is null"));
          value(type.child(1), item);
        });
      }
      case STRUCT -> {
        for (int field = 0; field < type.children().size(); field++) {
          value(type.child(field), ((List<?>) value).get(field));
        }
      }
    }
  }

  /** As in Spark, a result that does not fit its type is null. */
  private static BigInteger digits(Type type, BigDecimal value) {
    BigDecimal rounded = value.setScale(type.scale(), RoundingMode.HALF_UP);
    return rounded.precision() <= type.precision() ? rounded.unscaledValue() : null;
  }

  private void instant(Instant instant) {
    micros(instant.getEpochSecond(), instant.getNano());
  }

  private void micros(long seconds, int nanos) {
    out.putLong(Math.addExact(Math.multiplyExact(seconds, 1_000_000L), nanos / 1000));
  }

  private void bytes(byte[] bytes) {
    room(Integer.BYTES + bytes.length).putInt(bytes.length).put(bytes);
  }

  private ByteBuffer room(int bytes) {
    if (out.remaining() < bytes) {
      out = ByteBuffer.allocate(Math.addExact(out.capacity(), Math.max(out.capacity(), bytes))).put(out.flip());
    }
    return out;
  }
}
