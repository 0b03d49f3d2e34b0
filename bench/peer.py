"""One peer, answering queries on standard input. Its arguments are its name, the data folder and the threads.

Every engine reads the Parquet files again for each query, may keep their footers, and sorts nulls as Spark does where
it can be told to.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

# Takes SQL, and gives a result that has been computed in full.
Run = Callable[[str], Any]


def start_duckdb(tables: list[Path], threads: int) -> Run:
    import duckdb

    connection = duckdb.connect(config={"threads": threads})
    connection.execute("SET parquet_metadata_cache = true; SET enable_progress_bar = false")
    connection.execute("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")
    for path in tables:
        connection.read_parquet(str(path)).create_view(path.stem)
    return lambda sql: connection.sql(sql).to_arrow_table()


def start_polars(tables: list[Path], threads: int) -> Run:
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    import polars

    context = polars.SQLContext({path.stem: polars.scan_parquet(path) for path in tables})
    return lambda sql: context.execute(sql).collect()


def start_datafusion(tables: list[Path], threads: int) -> Run:
    os.environ["TOKIO_WORKER_THREADS"] = str(threads)
    import datafusion

    config = datafusion.SessionConfig().with_target_partitions(threads)
    context = datafusion.SessionContext(config.set("datafusion.sql_parser.default_null_ordering", "nulls_min"))
    for path in tables:
        context.register_parquet(path.stem, str(path))
    return lambda sql: context.sql(sql).to_arrow_table()


def start_pyspark(tables: list[Path], threads: int) -> Run:
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.memory": "4g",
        "spark.sql.shuffle.partitions": str(threads),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    spark = SparkSession.builder.master(f"local[{threads}]").config(map=settings).enableHiveSupport().getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    for path in tables:
        spark.read.parquet(str(path)).createTempView(path.stem)
    return lambda sql: spark.sql(sql).collect()


def as_text(result: Any) -> list[list[str]]:
    return [["NULL" if value is None else str(value) for value in row] for row in rows_of(result)]


def rows_of(result: Any) -> Any:
    if isinstance(result, list):
        return result
    columns = result.get_columns() if hasattr(result, "get_columns") else result.columns
    values = (column.to_list() if hasattr(column, "to_list") else column.to_pylist() for column in columns)
    return zip(*values, strict=True)


def main() -> None:
    name, data, threads = sys.argv[1:]
    starts = {"duckdb": start_duckdb, "polars": start_polars, "datafusion": start_datafusion, "pyspark": start_pyspark}
    # A JVM inherits standard output, so replies go to a private copy of it.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    run = starts[name](list(Path(data).glob("*.parquet")), int(threads))
    release = version(name)
    for line in sys.stdin:
        request = json.loads(line)
        reply: dict[str, Any]
        try:
            began = time.perf_counter()
            result = run(request["sql"] if name == "pyspark" else request["sql"].replace("`", '"'))
            reply = {"milliseconds": (time.perf_counter() - began) * 1000, "version": release}
            reply["rows"] = as_text(result) if request.get("with_rows") else []
        except Exception as error:
            reply = {"error": {"message": str(error) or type(error).__name__}}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
