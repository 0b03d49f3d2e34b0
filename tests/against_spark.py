#!/usr/bin/env python3
"""Runs test cases in Firesteel and in real Spark, and prints the statements on which they differ.

A snapshot shows change, not truth: this is where the truth comes from. It needs PySpark 4.1 and Java. A statement that
is meant to differ has the comment `-- unlike Spark: why` above it.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from services.spark import ROOT, Answer, ask_firesteel, ask_spark, spark_session


def agree(ours: Answer, theirs: Answer) -> bool:
    if isinstance(ours, str) and isinstance(theirs, str):
        return not theirs or theirs.startswith("_LEGACY") or ours.split(".")[0] == theirs.split(".")[0]
    return ours == theirs


def compare(shared: Any, binary: Path, case: Path) -> int:
    statements = [
        sql.strip()
        for sql in re.split(r";[ \t]*$(?!\n(?: |END\b))", case.read_text(), flags=re.MULTILINE)
        if sql.strip()
    ]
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
