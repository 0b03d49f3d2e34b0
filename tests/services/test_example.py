"""The example warehouse ends with the rows that Spark gives for the same scripts."""

import os
import sys
import tempfile
from pathlib import Path

from services.spark import ROOT, ask_firesteel, ask_spark, spark_session

EXAMPLE = ROOT / "examples" / "warehouse"


def statements_of(name):
    text = (EXAMPLE / name).read_text().replace("'landing/", f"'{EXAMPLE}/landing/")
    return [sql for sql in text.split(";\n") if sql.strip()]


def main(binary):
    statements = statements_of("tables.sql")
    for day in [*sorted(os.listdir(EXAMPLE / "landing")), "2026-03-01"]:
        statements += [sql.replace("${day}", day) for sql in statements_of("daily.sql")]
    statements += ["TABLE raw.rides", "TABLE cleaned.rides", "TABLE aggregated.takings"]
    with tempfile.TemporaryDirectory() as our_folder, tempfile.TemporaryDirectory() as their_folder:
        spark = spark_session(their_folder, **{"spark.sql.catalogImplementation": "hive"})
        for sql, ours in zip(statements, ask_firesteel(binary, statements, our_folder), strict=True):
            theirs = ask_spark(spark, sql)
            assert not isinstance(theirs, str) and ours == theirs, f"{sql}\nSpark: {theirs}\nours:  {ours}"
    print(f"example: {len(statements)} passed, 0 failed")


main(Path(sys.argv[1]))
