"""Firesteel and Spark share tables through a real Hive Metastore, the one that comes with PySpark.

The metastore listens on every interface, so the test runs in a network namespace that has only loopback.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyspark

from services.spark import Answer, ask_firesteel, ask_spark, spark_session

PORT = 9083
URI = f"thrift://127.0.0.1:{PORT}"
COLUMNS = "id INT, Price DECIMAL(9,2), at TIMESTAMP, tags MAP<STRING,ARRAY<STRING>>, code VARCHAR(5), day STRING"
ROWS = """SELECT INT(id), id / 4, TIMESTAMP '2026-01-31 12:00:00.5', map('é', array('東京')), 'x', 'd:' || id % 2
FROM range(6)"""
STORAGE = {
    "native": "USING parquet",
    "lines": "USING json",
    "hive_orc": "STORED AS ORC",
    "hive_text": "ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' COLLECTION ITEMS TERMINATED BY ',' STORED AS TEXTFILE",
}


@contextmanager
def metastore(folder: str) -> Iterator[None]:
    logging = Path(folder, "log4j2.properties")
    logging.write_text("rootLogger.level=off\n")
    settings = {
        "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "hive.metastore.warehouse.dir": f"file://{folder}/warehouse",
        "hive.metastore.schema.verification": "false",
        "datanucleus.schema.autoCreateAll": "true",
        "datanucleus.connectionPoolingType": "HikariCP",
    }
    command = ["java", "-Xmx512m", "--add-opens=java.base/java.net=ALL-UNNAMED", f"-Dlog4j.configurationFile={logging}"]
    command += ["-cp", f"{Path(pyspark.__file__).parent}/jars/*", "org.apache.hadoop.hive.metastore.HiveMetaStore"]
    command += ["-p", str(PORT), *(part for pair in settings.items() for part in ["--hiveconf", "=".join(pair)])]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", PORT)) == 0:
                    break
            time.sleep(0.2)
        yield
    finally:
        process.kill()
        process.wait()


def definitions(database: str, folder: str) -> list[str]:
    statements = [f"CREATE DATABASE {database}"]
    for name, storage in STORAGE.items():
        table = f"{database}.{name}"
        statements += [
            f"CREATE TABLE {table} ({COLUMNS}) {storage} PARTITIONED BY (day)",
            f"INSERT INTO {table} {ROWS}",
        ]
    outer = f"{database}.outside"
    return [
        *statements,
        f"CREATE VIEW {database}.cheap AS SELECT id, Price FROM {database}.native WHERE price < 1",
        f"CREATE TABLE {outer} (id INT) PARTITIONED BY (p INT) STORED AS PARQUET LOCATION '{folder}/{outer}'",
        f"INSERT INTO {outer} VALUES (1, 1), (2, 2)",
        f"ALTER TABLE {outer} DROP PARTITION (p = 1)",
        f"ALTER TABLE {outer} ADD PARTITION (p = 3) LOCATION '{folder}/{outer}/p=1'",
    ]


def changes(database: str) -> list[str]:
    return [
        *(f"INSERT INTO {database}.{name} PARTITION (day = 'new') (id) VALUES (9)" for name in STORAGE),
        f"ALTER TABLE {database}.hive_orc DROP PARTITION (day = 'd:0')",
        f"ALTER TABLE {database}.native ADD COLUMNS (extra INT)",
        f"ALTER TABLE {database}.hive_text RENAME TO {database}.renamed",
        f"DROP TABLE {database}.lines",
    ]


def main(binary: Path) -> int:
    passed = failed = 0
    with tempfile.TemporaryDirectory() as folder, metastore(folder):
        settings = {"spark.sql.catalogImplementation": "hive", "spark.hadoop.hive.metastore.uris": URI}
        spark = spark_session(folder, **settings)

        def ours(statements: list[str]) -> list[Answer]:
            return ask_firesteel(binary, statements, folder, f"hive.metastore.uris={URI}")

        def theirs(statements: list[str]) -> list[Answer]:
            session = spark.newSession()
            return [ask_spark(session, sql) for sql in statements]

        def run(statements: list[str], answers: list[Answer]) -> None:
            errors = [(sql, answer) for sql, answer in zip(statements, answers, strict=True) if isinstance(answer, str)]
            assert not errors, errors

        # Each engine makes one database and then changes the other's. Both must read both as Spark reads its own.
        steps = [
            ({"a": theirs, "b": ours, "c": theirs}, lambda database: definitions(database, folder), list(STORAGE)),
            ({"a": ours, "b": theirs, "c": theirs}, changes, ["native", "hive_orc", "renamed"]),
        ]
        for authors, statements_for, tables in steps:
            for database, author in authors.items():
                run(statements_for(database), author(statements_for(database)))
            queries = ["SHOW TABLES IN {}", "SELECT * FROM {}.cheap"]
            queries += [f"{verb} {{}}.{name}" for name in [*tables, "outside"] for verb in ["TABLE", "SHOW PARTITIONS"]]
            expected = theirs([query.format("c") for query in queries])
            for reader, database in [(ours, "a"), (ours, "b"), (theirs, "a"), (theirs, "b")]:
                asked = [query.format(database) for query in queries]
                for sql, answer, wanted in zip(asked, reader(asked), expected, strict=True):
                    is_right = answer == wanted and not isinstance(wanted, str)
                    passed, failed = passed + is_right, failed + (not is_right)
                    if not is_right:
                        print(f"{sql}\n  {reader.__name__}: {answer}\n  expected: {wanted}")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    if "--isolated" not in sys.argv:
        isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        os.execvp("unshare", [*isolated, sys.executable, *sys.argv, "--isolated"])
    sys.exit(main(Path(sys.argv[1])))
