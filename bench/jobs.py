#!/usr/bin/env python3
"""Times two jobs, ten rules alone and with SQL and a top, against the same as one query, here and on warm Spark.

Firesteel is timed as a whole process. Spark needs Java.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import answers
import race
from engines import Engine
from formats import SPARK, TIMEOUT

ORDERS = """SELECT id, element_at(array('FR', 'DE', 'GB', 'US', 'JP'), int(pmod(hash(id), 5)) + 1) AS country,
  concat('customer ', pmod(hash(id, 1), 50000)) AS customer, string(pmod(hash(id, 2), 100000)) AS zip,
  concat('user', pmod(hash(id, 3), 900000), if(id % 97 = 0, '.', '@'), 'example.org') AS email,
  CAST(pmod(hash(id, 4), 100000) / 100 - 5 AS DECIMAL(10, 2)) AS amount, pmod(hash(id, 5), 200) AS quantity,
  date_add(DATE '2025-01-01', pmod(hash(id, 6), 365)) AS ordered,
  date_add(DATE '2025-12-20', pmod(hash(id, 7), 365)) AS shipped, id % 11 = 0 AS vip
FROM range({rows})"""

# Each rule, and the SQL that holds for the rows that it lets through.
RULES = {
    "amount > 0": "amount > 0",
    "quantity >= 1 && quantity < 190": "quantity >= 1 AND quantity < 190",
    "country in ['FR', 'DE', 'GB', 'US']": "country IN ('FR', 'DE', 'GB', 'US')",
    "if (country == 'FR') { length(zip) == 5 }": "country <> 'FR' OR length(zip) = 5",
    "if (vip) { amount >= 1 } else { amount < 990 }": "if(vip, amount >= 1, amount < 990)",
    "shipped >= ordered": "shipped >= ordered",
    "matches(email, '[a-z0-9]+@[a-z]+[.][a-z]+')": "email RLIKE '^[a-z0-9]+@[a-z]+[.][a-z]+$'",
    "startsWith(customer, 'customer')": "startswith(customer, 'customer')",
    "amount * quantity < 180000": "amount * quantity < 180000",
    "length(email) < 40": "length(email) < 40",
}
TOTALS = "SELECT country, customer, sum(amount) AS total FROM {source} GROUP BY country, customer"
ALL_HOLD = " AND ".join(f"({test})" for test in RULES.values())
VALID = f"(SELECT * FROM orders WHERE {ALL_HOLD})"
# A job also reports how many rows pass each rule. Its one result is the first of these.
COUNTS = f"SELECT {', '.join(f'count_if({test})' for test in [ALL_HOLD, *RULES.values()])} FROM orders"
QUERY = f"""SELECT country, customer, total FROM (
  SELECT *, row_number() OVER (PARTITION BY country ORDER BY total DESC, customer) AS place
  FROM ({TOTALS.format(source=VALID)})) WHERE place <= 3"""


def job_over(orders: Path, query: str, with_top: bool) -> str:
    rules = [{"name": str(number), "expression": rule} for number, rule in enumerate(RULES, 1)]
    criteria = [{"column": "total", "sort": "num", "order": "desc"}]
    top = {"type": "tTopBy", "input": "sql", "top": 3, "partition_by": ["country"], "criteria": criteria}
    components = {
        "orders": {"type": "tFileInputParquet", "path": str(orders)},
        "valid": {"type": "tDataQualityRules", "input": "orders", "rules": rules},
        "sql": {"type": "tSqlRow", "inputs": {"row1": "valid"}, "query": query},
        **({"top": top} if with_top else {}),
        "print": {"type": "tLogRow", "input": "top" if with_top else "sql"},
    }
    return json.dumps({"components": components})


def compare(ways: dict[str, Callable[[], tuple[float, answers.Rows]]], runs: int) -> bool:
    """Prints each way's time beside the first's. Returns whether all give the first's rows."""
    # They do not take turns, since whichever followed Spark would pay for its JVM's tidying up.
    results = [[way() for _ in range(runs + 1)] for way in ways.values()]
    medians = [statistics.median(milliseconds for milliseconds, _ in way[1:]) for way in results]
    for name, milliseconds in zip(ways, medians, strict=True):
        print(f"{name:20} {milliseconds:8.1f} ms {milliseconds / medians[0]:6.2f}x")
    expected = results[0][0][1]
    return all(answers.same([row[: len(expected[0])] for row in rows], expected) for (_, rows), *_ in results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each, after one to warm up")
    parser.add_argument("--venv", type=Path, help="use the Spark in this environment rather than installing it")
    parser.add_argument("--firesteel", type=Path, help="use this binary rather than building one")
    arguments = parser.parse_args()
    command = [(arguments.firesteel or race.build()).resolve(), "run", f"--threads={arguments.threads}", "--format=tsv"]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(*what: str) -> tuple[float, answers.Rows]:
            start = time.perf_counter()
            output = subprocess.run([*command, *what], cwd=folder, capture_output=True, text=True, check=True).stdout
            return (time.perf_counter() - start) * 1000, [line.split("\t") for line in output.splitlines()]

        orders = folder / "orders.parquet"
        run("-e", f"INSERT OVERWRITE DIRECTORY '{orders}' USING parquet {ORDERS.format(rows=arguments.rows)}")
        (folder / "rules.yaml").write_text(job_over(orders, "SELECT count(*) AS valid FROM row1", with_top=False))
        (folder / "whole.yaml").write_text(job_over(orders, TOTALS.format(source="row1"), with_top=True))
        view = f"CREATE TEMPORARY VIEW orders USING parquet OPTIONS (path '{orders}')"
        spark = Engine.peer(
            "pyspark", arguments.venv or race.install_peers([SPARK]), folder, arguments.threads, TIMEOUT
        )
        agree = True
        for job, query in {"rules.yaml": COUNTS, "whole.yaml": QUERY}.items():
            ways: dict[str, Callable[[], tuple[float, answers.Rows]]] = {
                job: partial(run, job),
                "  as one query": partial(run, "-e", f"{view}; {query}"),
                "  that on Spark": partial(spark.run, query, with_rows=True),
            }
            agree &= compare(ways, arguments.runs)
        spark.stop()
    print("The rows are the same." if agree else "The rows differ.")
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
