package firesteel;

import java.util.List;

/** One instance of a user's class, bound to the types of a call's arguments and used by one thread. */
interface Function {
  /** An argument's type, and its value if that is the same for every row. */
  record Argument(Type type, boolean isConstant, Object value) {}

  /** The types that the arguments must be cast to. */
  List<Type> parameters();

  /** For a generator, an array of the rows that it gives. */
  Type result();

  Object call(Object[] arguments) throws Throwable;

  default boolean isGenerator() {
    return false;
  }

  /** Called after each batch. Gives whether the instance can take another. */
  default boolean endBatch() throws Throwable {
    return true;
  }
}
