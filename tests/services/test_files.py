"""Partitioned tables in each format go both ways between Firesteel and real Spark with equal rows."""

import functools
import sys
import tempfile
from pathlib import Path

from services.spark import Answer, ask_firesteel, ask_spark, spark_session

# Enough rows, and odd enough ones, for every kind of run and for dictionaries.
VALUES = {
    "id BIGINT": "id",
    "tiny TINYINT": "IF(id % 11 = 0, NULL, TINYINT(id DIV 300))",
    "spiky INT": "IF(id % 97 = 0, INT(id * 100000), INT(id * id % 50))",
    "wide BIGINT": "xxhash64(id)",
    "ratio DOUBLE": "IF(id % 5 = 0, NULL, id / 8)",
    "flag BOOLEAN": "IF(id % 7 = 0, NULL, id % 3 = 0)",
    "price DECIMAL(9,2)": "CAST(id / 4 - 100 AS DECIMAL(9,2))",
    "huge DECIMAL(30,6)": "CAST(xxhash64(id) AS DECIMAL(30,6)) + 0.125",
    "word STRING": "element_at(array('Zürich', '東京', 'a \"b\", c', NULL), INT(id % 4) + 1)",
    "sentence STRING": "concat('naïve ', md5(STRING(id)))",
    "day DATE": "date_add(DATE '1900-01-01', INT(id * 13))",
    "instant TIMESTAMP": "TIMESTAMP '1965-06-01 12:00:00' + make_dt_interval(INT(id), 0, 0, id % 1000 / 1000)",
}
NESTED_VALUES = {
    "list ARRAY<INT>": "IF(id % 9 = 0, NULL, slice(array(INT(id), NULL, 3), 1, INT(id % 4)))",
    "pairs MAP<STRING,DECIMAL(4,1)>": "map('é', 1.5, STRING(id), NULL)",
    "pair STRUCT<n:INT,words:ARRAY<STRING>>": "IF(id % 6 = 0, NULL, struct(IF(id % 4 = 0, NULL, 1), array('x', 'y')))",
}
PARTITION = "element_at(array('a/b', 'é:1', {last}), INT(id % 3) + 1)"

FORMATS = {
    "parquet": "USING parquet",
    "orc": "USING orc",
    "orc_snappy": "USING orc OPTIONS (compression 'snappy')",
    "avro": "USING avro",
    "json": "USING json",
    "csv": "USING csv OPTIONS (header 'true', compression 'gzip')",
    "hive_text": "ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' STORED AS TEXTFILE",
    "hive_parquet": "STORED AS PARQUET",
    "hive_orc": "STORED AS ORC",
    "hive_avro": "STORED AS AVRO",
}


def create_table(folder: str, columns: str, table: str, storage: str) -> str:
    return f"CREATE TABLE {table} ({columns}, p STRING) {storage} PARTITIONED BY (p) LOCATION '{folder}/{table}'"


def main(binary: Path) -> int:
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        # PySpark has the Avro data source's classes, but does not register them.
        register = Path(folder, "classes/META-INF/services/org.apache.spark.sql.sources.DataSourceRegister")
        register.parent.mkdir(parents=True)
        register.write_text("org.apache.spark.sql.avro.AvroFileFormat")
        settings = {"spark.sql.catalogImplementation": "hive", "spark.driver.extraClassPath": f"{folder}/classes"}
        spark = spark_session(folder, **settings)
        for name, storage in FORMATS.items():
            values = VALUES if name == "csv" else VALUES | NESTED_VALUES
            # Spark reads a null partition of Hive's own formats as the folder's name, and no TINYINT from Avro.
            partition = PARTITION.format(last="'z'" if name.startswith("hive") else "NULL")
            values = {column: value for column, value in values.items() if "avro" not in name or "TINY" not in column}
            rows = f"SELECT {', '.join(values.values())}, {partition} FROM range(5000)"

            create = functools.partial(create_table, folder, ", ".join(values))
            ours, theirs = f"ours_{name}", f"theirs_{name}"
            for sql in [create(theirs, storage), f"INSERT INTO {theirs} {rows}"]:
                spark.sql(sql)
            statements = [create(ours, storage), f"INSERT INTO {ours} {rows}", create(theirs, storage)]
            answers = ask_firesteel(binary, [*statements, f"SELECT * FROM {ours}", f"SELECT * FROM {theirs}"], folder)
            for sql in [create(ours, storage), f"MSCK REPAIR TABLE {ours}"]:
                spark.sql(sql)

            expected = ask_spark(spark, f"SELECT * FROM {theirs}")
            failures += report(f"{name}, Firesteel to Firesteel", answers[-2], expected)
            failures += report(f"{name}, Spark to Firesteel", answers[-1], expected)
            failures += report(f"{name}, Firesteel to Spark", ask_spark(spark, f"SELECT * FROM {ours}"), expected)
    print(f"{3 * len(FORMATS) - failures} passed, {failures} failed")
    return 1 if failures else 0


def report(trip: str, actual: Answer, expected: Answer) -> bool:
    """Returns whether it failed."""
    if isinstance(actual, str) or isinstance(expected, str):
        print(f"{trip}: error {actual if isinstance(actual, str) else expected}")
    elif actual != expected or not expected[1]:
        pairs = zip([actual[0], *actual[1], "(end)"], [expected[0], *expected[1], "(end)"], strict=False)
        print(f"{trip}:", *next(pair for pair in pairs if pair[0] != pair[1]), sep="\n  ")
    else:
        return False
    return True


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
