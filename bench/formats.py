#!/usr/bin/env python3
"""Races Firesteel against warm Spark at reading each file format, and at turning CSV into partitioned Parquet.

Both run the same SQL on the same files, which hold TPC-H's largest table. Spark needs Java.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import race
from engines import Engine

SPARK = "pyspark==4.1.4"
TIMEOUT = 600
STORAGE = {
    "csv": "USING csv OPTIONS (header 'true')",
    "json": "USING json",
    "orc": "USING orc",
    "avro": "STORED AS AVRO",
    "hive_text": "ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' STORED AS TEXTFILE",
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", default="0.3")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each job, after one to warm up")
    parser.add_argument("--data", type=Path, help="use this folder of Parquet files rather than making one")
    parser.add_argument("--venv", type=Path, help="use the Spark in this environment rather than installing it")
    parser.add_argument("--firesteel", type=Path, help="use this binary rather than building one")
    arguments = parser.parse_args()
    environment = arguments.venv or race.install_peers([SPARK])
    data = arguments.data or race.make_data(environment, "tpch", arguments.scale)
    ours = Engine.firesteel(arguments.firesteel or race.build(), data, arguments.threads, TIMEOUT)
    spark = Engine.peer("pyspark", environment, data, arguments.threads, TIMEOUT)

    columns = [(name, kind) for name, kind, _ in ours.run("DESCRIBE lineitem", with_rows=True)[1]]
    declared = ", ".join(f"{name} {kind}" for name, kind in columns)
    # Every column is read, and none can be answered from a footer.
    summary = ", ".join(f"sum(length({name}))" if kind == "string" else f"max({name})" for name, kind in columns)
    jobs = {f"read {name}": f"SELECT {summary} FROM in_{name}" for name in STORAGE}
    jobs["csv to parquet"] = "INSERT OVERWRITE by_year SELECT *, year(l_shipdate) FROM in_csv"
    with tempfile.TemporaryDirectory() as folder:
        for engine in [ours, spark]:
            for name, storage in STORAGE.items():
                engine.run(f"CREATE TABLE in_{name} ({declared}) {storage} LOCATION '{folder}/{name}'", with_rows=False)
                if engine is ours:
                    engine.run(f"INSERT INTO in_{name} SELECT * FROM lineitem", with_rows=False)
            target = f"CREATE TABLE by_year ({declared}, year INT) USING parquet PARTITIONED BY (year)"
            engine.run(target, with_rows=False)
        return race.run_suite([ours, spark], jobs, arguments.runs)


if __name__ == "__main__":
    sys.exit(main())
