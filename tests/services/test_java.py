"""One Java function of each kind gives the rows that it gives in Spark. With --speed, also times one in both."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyspark

from services.spark import ask_firesteel, ask_spark, spark_session

SPARK_HOME = Path(pyspark.__file__).parent
SPEED_ROWS = 20_000_000

ITEMS = """CREATE TEMPORARY VIEW items AS SELECT * FROM VALUES
  ('crème brûlée', 12.50, DATE '2026-02-28', TIMESTAMP '1969-12-31 23:59:58.123456', array(1, NULL), map('a', 1.5D),
   named_struct('name', 'Zoë'), X'00FF', true, 3Y, 2.5F),
  (NULL, NULL, NULL, NULL, NULL, NULL, named_struct('name', string(NULL)), NULL, NULL, NULL, NULL)
  AS t(text, price, day, at, sizes, weights, owner, bytes, flag, tiny, ratio)"""
COLUMNS = ["text", "price", "day", "at", "sizes", "weights", "owner", "flag", "tiny", "ratio", "'constant'"]
QUERIES = [
    "SELECT describe_item(price, day, sizes, owner) AS d FROM items",
    "SELECT shout(text) AS once, shout(text, 2) AS twice, shout(12) AS number FROM items",
    *(f"SELECT twice({column}) AS pair FROM items" for column in COLUMNS),
    "SELECT hex(twice(bytes)[1]) AS bytes FROM items",
    "SELECT text, word, size FROM items LATERAL VIEW OUTER words(text) w",
    "SELECT words(text) FROM items",
]
JOB = """components:
  rows: { type: tFixedFlowInput, schema: "text STRING, price DECIMAL(4,2), day DATE", rows: [[pie, 1.5, 2026-02-28]] }
  call:
    type: tSqlRow
    inputs: { row1: rows }
    jars: [JAR]
    functions: [{ alias: label, class: example.Describe, returns: STRING }, { alias: loud, class: example.Shout }]
    query: SELECT loud(text) a, example.Shout(text) b, label(price, day, array(1), struct(text AS name)) c FROM row1
  print: { type: tLogRow, input: call }
"""
JOB_IN_SPARK = "SELECT shout('pie'), shout('pie'), describe_item(1.50, DATE '2026-02-28', array(1), struct('pie' name))"


def build_jar(folder):
    sources = sorted((Path(__file__).parent / "java").rglob("*.java"))
    classes, jar = f"{folder}/classes", f"{folder}/functions.jar"
    compiler = ["javac", "-proc:none", "-nowarn", "-cp", f"{SPARK_HOME}/jars/*", "-d", classes]
    subprocess.run([*compiler, *sources], check=True, capture_output=True)
    subprocess.run(["jar", "cf", jar, "-C", classes, "."], check=True)
    return jar


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main(binary):
    os.environ["SPARK_HOME"] = str(SPARK_HOME)
    with tempfile.TemporaryDirectory() as folder:
        jar = build_jar(folder)
        hive_kinds = ["Shout", "Twice", "Words"]
        setup = [
            ITEMS,
            *(f"CREATE TEMPORARY FUNCTION {name} AS 'example.{name}' USING JAR '{jar}'" for name in hive_kinds),
        ]
        spark = spark_session(folder, **{"spark.sql.catalogImplementation": "hive", "spark.driver.extraClassPath": jar})
        spark.udf.registerJavaFunction("describe_item", "example.Describe", "string")
        for statement in setup:
            spark.sql(statement)
        setup.append("CREATE TEMPORARY FUNCTION describe_item AS 'example.Describe' RETURNS STRING")

        def ask(*statements):
            return ask_firesteel(binary, [*setup, *statements], folder)[len(setup) :]

        for query, ours in zip(QUERIES, ask(*QUERIES), strict=True):
            theirs = ask_spark(spark, query)
            assert not isinstance(theirs, str) and ours == theirs, f"{query}\nSpark: {theirs}\nours:  {ours}"
        by_alias, by_class = ask(*(f"SELECT {name}(text) AS loud FROM items" for name in ["shout", "example.Shout"]))
        assert by_alias == by_class

        failing = [str(binary), "run", "--jars", jar, "-e", "SELECT example.Shout(text) FROM VALUES 'boom' AS t(text)"]
        message = subprocess.run(failing, capture_output=True, text=True, check=False).stderr
        assert "example.Shout('boom') threw java.lang.IllegalStateException: too loud" in message, message

        job = Path(folder, "job.yaml")
        job.write_text(JOB.replace("JAR", jar))
        printed = subprocess.run([binary, "run", "--format=tsv", job], capture_output=True, text=True, check=False)
        assert printed.stdout.splitlines() == ask_spark(spark, JOB_IN_SPARK)[1], printed

        misused = [str(binary), "check", "--jars", jar, "-e", "SELECT size(example.Shout('a'))"]
        unloaded, loaded = (subprocess.run(misused + more, capture_output=True) for more in [[], ["--load-jars"]])
        assert unloaded.returncode == 0 and b"DATATYPE_MISMATCH" in loaded.stderr, (unloaded, loaded)

        timed = f"SELECT max(shout(concat('row ', id))) AS last FROM range({SPEED_ROWS})"
        if "--speed" in sys.argv:
            ask_spark(spark, timed)
            theirs = seconds(lambda: ask_spark(spark, timed))
            ours = (seconds(lambda: ask(*[timed] * 4)) - seconds(lambda: ask(timed))) / 3
            print(f"Million rows a second: Spark {SPEED_ROWS / theirs / 1e6:.1f}, ours {SPEED_ROWS / ours / 1e6:.1f}")
    print(f"java: {len(QUERIES) + 3} passed, 0 failed")


main(Path(sys.argv[1]))
