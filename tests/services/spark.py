"""Asking real Spark and Firesteel the same statements."""

import json
import logging
import os
import subprocess
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

ROOT = Path(__file__).resolve().parents[2]
ZONE = "America/Los_Angeles"

# The schema and the sorted lines of a result, or the class of an error.
Answer = tuple[str, list[str]] | str


def spark_session(folder: str, **more: str) -> Any:
    """A local Spark that keeps all its files in `folder`. Both engines get the same zone."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", TZ=ZONE)
    settings = {
        "spark.driver.extraJavaOptions": f"-Dderby.system.home={folder}",
        "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
        "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": folder,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    spark = SparkSession.builder.master("local[2]").config(map=settings | more).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    logging.getLogger("SQLQueryContextLogger").disabled = True
    return spark


def ask_spark(spark: Any, sql: str) -> Answer:
    try:
        frame = spark.sql(sql)._jdf
        printer = spark._jvm.org.apache.spark.sql.execution.HiveResult
        text = printer.hiveResultString(frame.queryExecution().executedPlan())
        return frame.schema().catalogString(), sorted(text.mkString("\x1e").split("\x1e")) if text.size() else []
    except Exception as error:
        return getattr(error, "getCondition", lambda: None)() or ""


def ask_firesteel(binary: Path, statements: list[str], folder: str, *more_settings: str) -> list[Answer]:
    settings = [f"data={ROOT / 'tests' / 'data'}", f"tmp={folder}", f"spark.sql.session.timeZone={ZONE}"]
    command = [
        str(binary.resolve()),
        "shell",
        "--json",
        *(f"--conf={setting}" for setting in [*settings, *more_settings]),
    ]
    requests = "".join(json.dumps({"sql": sql}) + "\n" for sql in statements)
    output = subprocess.run(command, input=requests, cwd=folder, capture_output=True, text=True, check=True).stdout
    return [
        reply["error"]["class"] if "error" in reply else (reply["schema"], sorted(map("\t".join, reply["rows"])))
        for reply in map(json.loads, output.rstrip("\n").split("\n"))
    ]
