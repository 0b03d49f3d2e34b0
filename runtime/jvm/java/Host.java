package firesteel;

import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.net.StandardProtocolFamily;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.hive.ql.exec.UDF;
import org.apache.hadoop.hive.ql.udf.UDFType;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;

/** Serves one connection for each of the engine's threads, until standard input closes. See wire.rs for the protocol. */
public final class Host implements Runnable {
  /** The class cannot be called so; the message completes "because ...". */
  static class Refusal extends RuntimeException {
    Refusal(String reason) {
      super(reason);
    }
  }

  /** Spark can, and we cannot; the message is a noun phrase. */
  static class Unsupported extends RuntimeException {
    Unsupported(String feature) {
      super(feature);
    }
  }

  /** The order of these is part of the protocol. */
  private enum Failure { NO_CLASS, REFUSED, UNSUPPORTED, THROWN }

  private record Binding(Class<?> user, List<Function.Argument> arguments, Type declared) {
    Function instantiate() throws Exception {
      Object instance = user.getDeclaredConstructor().newInstance();
      if (instance instanceof GenericUDF function) {
        return new GenericFunction.Scalar(function, arguments);
      } else if (instance instanceof GenericUDTF function) {
        return new GenericFunction.Generator(function, arguments);
      } else if (instance instanceof UDF) {
        return SimpleFunction.bind(instance, arguments);
      } else if (SparkFunction.contractOf(user) != null) {
        return SparkFunction.bind(instance, arguments, declared);
      }
      throw new Unsupported("A class that is not a UDF0 to UDF22, UDF, GenericUDF or GenericUDTF");
    }
  }

  private static final class Jars extends URLClassLoader {
    Jars() {
      super(new URL[0], Host.class.getClassLoader());
    }

    void add(String path) throws IOException {
      addURL(new File(path).toURI().toURL());
    }
  }

  private static final Jars JARS = new Jars();
  private static final Map<Integer, Binding> BINDINGS = new ConcurrentHashMap<>();

  private final SocketChannel channel;
  private final Map<Integer, Function> instances = new HashMap<>();
  private final Writer reply = new Writer();
  /** The row being computed, or -1. */
  private int row;

  private Host(SocketChannel channel) {
    this.channel = channel;
  }

  public static void main(String[] args) throws IOException {
    ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(args[0]));
    PrintStream engine = System.out;
    System.setOut(System.err);
    engine.close();
    new Thread(() -> {
      try {
        System.in.transferTo(OutputStream.nullOutputStream());
      } catch (IOException gone) {
        // Either way the engine has gone.
      }
      Runtime.getRuntime().halt(0);
    }).start();
    while (true) {
      Thread thread = new Thread(new Host(server.accept()));
      thread.setContextClassLoader(JARS);
      thread.start();
    }
  }

  @Override
  public void run() {
    try (channel) {
      while (true) {
        answer(new Reader(receive(receive(Integer.BYTES).getInt())));
        for (ByteBuffer bytes = reply.finish(); bytes.hasRemaining(); ) {
          channel.write(bytes);
        }
      }
    } catch (IOException closed) {
      // The engine is done with this connection.
    }
  }

  private ByteBuffer receive(int length) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(length);
    while (bytes.hasRemaining()) {
      if (channel.read(bytes) < 0) {
        throw new EOFException();
      }
    }
    return bytes.flip();
  }

  private void answer(Reader request) {
    boolean isCall = request.flag();
    int id = request.count();
    row = -1;
    try {
      reply.begin(true);
      if (isCall) {
        call(id, request);
      } else {
        bind(id, request);
      }
    } catch (Throwable thrown) {
      instances.remove(id);
      Throwable cause = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
      Failure failure = cause instanceof Refusal ? Failure.REFUSED
          : cause instanceof Unsupported ? Failure.UNSUPPORTED
          : !isCall && (cause instanceof ClassNotFoundException || cause instanceof LinkageError) ? Failure.NO_CLASS
          : Failure.THROWN;
      reply.begin(false);
      reply.count(failure.ordinal());
      reply.count(row);
      reply.text(failure == Failure.REFUSED || failure == Failure.UNSUPPORTED ? cause.getMessage() : describe(cause));
    }
  }

  private static String describe(Throwable thrown) {
    String place = Arrays.stream(thrown.getStackTrace())
        .filter(frame -> frame.getModuleName() == null && !frame.getClassName().startsWith("firesteel."))
        .findFirst().map(frame -> " at " + frame).orElse("");
    return thrown + place + (thrown.getCause() == null ? "" : ", caused by " + thrown.getCause());
  }

  private void bind(int id, Reader request) throws Exception {
    for (int left = request.count(); left > 0; left--) {
      JARS.add(request.text());
    }
    Class<?> user = Class.forName(request.text(), true, JARS);
    List<Function.Argument> arguments = new ArrayList<>();
    for (int left = request.count(); left > 0; left--) {
      Type type = request.type();
      boolean isConstant = request.flag();
      arguments.add(new Function.Argument(type, isConstant, isConstant ? request.value(type) : null));
    }
    Binding binding = new Binding(user, arguments, request.flag() ? request.type() : null);
    Function function = binding.instantiate();
    BINDINGS.put(id, binding);
    UDFType traits = user.getAnnotation(UDFType.class);
    reply.flag(traits != null && (traits.stateful() || !traits.deterministic()));
    reply.flag(function.isGenerator());
    reply.type(function.result());
    function.parameters().forEach(reply::type);
  }

  private void call(int id, Reader request) throws Throwable {
    Function function = instances.containsKey(id) ? instances.remove(id) : BINDINGS.get(id).instantiate();
    Type result = function.result();
    Type[] parameters = function.parameters().toArray(Type[]::new);
    Object[] arguments = new Object[parameters.length];
    int rows = request.count();
    for (row = 0; row < rows; row++) {
      for (int position = 0; position < arguments.length; position++) {
        arguments[position] = request.value(parameters[position]);
      }
      reply.value(result, function.call(arguments));
    }
    row = -1;
    if (function.endBatch()) {
      instances.put(id, function);
    }
  }
}
