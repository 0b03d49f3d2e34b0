#!/usr/bin/env python3
"""Times whole processes that move almost no data: a tiny script, `check` on many, and one partition among many."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import race

SCRIPTS = 1000
PARTITIONS = 10_000
STEP = """INSERT OVERWRITE TABLE t{own} PARTITION (day = '${{day}}')
SELECT a.id,
       upper(trim(a.name)) AS name,
       CASE WHEN sum(b.amount) > {step} THEN round(sum(b.amount) * 1.2, 2) ELSE 0 END AS amount
FROM t{other} a
LEFT JOIN t{third} b ON a.id = b.id AND b.day = date_sub('${{day}}', {step})
WHERE a.day = '${{day}}'
  AND a.name NOT LIKE '%test{own}%'
GROUP BY a.id, a.name
HAVING count(*) > 1;
"""


def write_scripts(folder: Path) -> None:
    """Each has a hundred lines of queries, and reads tables that two others create."""
    for own in range(SCRIPTS):
        table = f"CREATE TABLE t{own} (id BIGINT, name STRING, amount DECIMAL(12, 2)) PARTITIONED BY (day STRING);\n"
        steps = (STEP.format(own=own, other=own // 2, third=own // 3, step=step) for step in range(10))
        (folder / f"job{own}.sql").write_text(table + "".join(steps))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--firesteel", type=Path, help="use this binary rather than building one")
    binary = (parser.parse_args().firesteel or race.build()).resolve()
    with tempfile.TemporaryDirectory() as folder:

        def milliseconds(*arguments: str | Path) -> float:
            start = time.perf_counter()
            subprocess.run([binary, *arguments], cwd=folder, capture_output=True, check=True)
            return (time.perf_counter() - start) * 1000

        def report(name: str, runs: int, *arguments: str | Path) -> None:
            print(f"{name:<32}{statistics.median(milliseconds(*arguments) for _ in range(runs)):9.1f} ms", flush=True)

        report("the Person example", 101, "run", race.ROOT / "examples" / "person.sql")
        write_scripts(Path(folder))
        report(f"check on {SCRIPTS} scripts", 5, "check", ".", "-d", "day=2026-03-01")
        rows = f"SELECT id, id AS p FROM range({PARTITIONS})"
        report(f"writing {PARTITIONS} partitions", 1, "run", "-e", f"CREATE TABLE wide PARTITIONED BY (p) AS {rows}")
        report("reading one of them", 21, "run", "-e", "SELECT * FROM wide WHERE p = 7")


if __name__ == "__main__":
    main()
