#!/usr/bin/env python3
"""Runs test cases in Firesteel and in real Spark, and prints the statements on which they differ.

A snapshot shows change, not truth: this is where the truth comes from. It needs PySpark 4.1 and Java. A statement that
is meant to differ has the comment `-- unlike Spark: why` above it.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

ROOT = Path(__file__).resolve().parent.parent
ZONE = "America/Los_Angeles"

# The schema and the sorted lines of a result, or the class of an error.
Answer = tuple[str, list[str]] | str


def spark_session(warehouse: str) -> Any:
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.sql.session.timeZone": ZONE,
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": warehouse,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    return spark


def ask_spark(spark: Any, sql: str) -> Answer:
    try:
        frame = spark.sql(sql)._jdf
        printer = spark._jvm.org.apache.spark.sql.execution.HiveResult
        text = printer.hiveResultString(frame.queryExecution().executedPlan())
        return frame.schema().catalogString(), sorted(text.apply(line) for line in range(text.size()))
    except Exception as error:
        return getattr(error, "getCondition", lambda: None)() or ""


def ask_firesteel(binary: Path, statements: list[str], folder: str) -> list[Answer]:
    settings = [f"data={ROOT / 'tests' / 'data'}", f"tmp={folder}", f"spark.sql.session.timeZone={ZONE}"]
    command = [str(binary.resolve()), "shell", "--json", *(f"--conf={setting}" for setting in settings)]
    requests = "".join(json.dumps({"sql": sql}) + "\n" for sql in statements)
    output = subprocess.run(command, input=requests, cwd=folder, capture_output=True, text=True, check=True).stdout
    return [
        reply["error"]["class"] if "error" in reply else (reply["schema"], sorted(map("\t".join, reply["rows"])))
        for reply in map(json.loads, output.rstrip("\n").split("\n"))
    ]


def agree(ours: Answer, theirs: Answer) -> bool:
    if isinstance(ours, str) and isinstance(theirs, str):
        return not theirs or theirs.startswith("_LEGACY") or ours.split(".")[0] == theirs.split(".")[0]
    return ours == theirs


def compare(shared: Any, binary: Path, case: Path) -> int:
    statements = [sql.strip() for sql in re.split(r";[ \t]*$", case.read_text(), flags=re.MULTILINE) if sql.strip()]
    with tempfile.TemporaryDirectory() as our_folder, tempfile.TemporaryDirectory() as their_folder:
        spark = shared.newSession()
        spark.conf.set("data", str(ROOT / "tests" / "data"))
        spark.conf.set("tmp", their_folder)
        differences = 0
        for sql, ours in zip(statements, ask_firesteel(binary, statements, our_folder), strict=True):
            theirs = ask_spark(spark, sql)
            is_exempt = "-- unlike Spark" in sql or re.search(r"^SET [\w.:]+ ?=", sql, re.MULTILINE)
            if not is_exempt and not agree(ours, theirs):
                print(f"{case}:\n{sql}\n  firesteel: {ours}\n  spark:     {theirs}\n")
                differences += 1
        for (database,) in shared.sql("SHOW DATABASES").collect():
            for table in shared.catalog.listTables(database):
                shared.sql(f"DROP {'VIEW' if table.tableType == 'VIEW' else 'TABLE'} `{database}`.`{table.name}`")
        return differences


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--firesteel", type=Path, default=ROOT / "target" / "debug" / "firesteel")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as warehouse:
        spark = spark_session(warehouse)
        differences = sum(compare(spark, arguments.firesteel, case) for case in arguments.cases)
    print(f"{differences} statements differ")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
