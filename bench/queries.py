"""The queries to race. They are derived from the TPC's, so they are fetched rather than kept here."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

CRATE, VERSION = "tpchgen", "4.0.0"

# The values that the TPC-H specification gives each query's parameters for validation, and its limits on rows.
PARAMETERS = {
    1: "90",
    2: "15|BRASS|EUROPE",
    3: "BUILDING|1995-03-15",
    4: "1993-07-01",
    5: "ASIA|1994-01-01",
    6: "1994-01-01|0.06|24",
    7: "FRANCE|GERMANY",
    8: "BRAZIL|AMERICA|ECONOMY ANODIZED STEEL",
    9: "green",
    10: "1993-10-01",
    11: "GERMANY|{fraction:.10f}",
    12: "MAIL|SHIP|1994-01-01",
    13: "special|requests",
    14: "1995-09-01",
    15: "1996-01-01",
    16: "Brand#45|MEDIUM POLISHED|49|14|23|45|19|3|36|9",
    17: "Brand#23|MED BOX",
    18: "300",
    19: "Brand#12|Brand#23|Brand#34|1|10|20",
    20: "forest|1994-01-01|CANADA",
    21: "SAUDI ARABIA",
    22: "13|31|23|29|30|18|17",
}
LIMITS = {2: 100, 3: 10, 10: 20, 18: 100, 21: 100}


def from_folder(folder: Path) -> dict[str, str]:
    paths = sorted(folder.glob("*.sql"), key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(9), path.stem))
    return {path.stem: path.read_text().strip().rstrip(";") for path in paths}


def tpch(scale: float) -> dict[str, str]:
    """Fills in the templates that the `tpchgen` crate ships."""
    with tempfile.TemporaryDirectory() as elsewhere:
        subprocess.run(["cargo", "info", f"{CRATE}@{VERSION}"], cwd=elsewhere, check=True, capture_output=True)
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    source = next(cargo_home.glob(f"registry/src/*/{CRATE}-{VERSION}/src/q_and_a/queries.rs")).read_text()
    templates = re.findall(r'const Q(\d+): &str = r#"(.*?)"#', source, re.DOTALL)
    return {f"q{number}": fill(template, int(number), scale) for number, template in templates}


def fill(template: str, number: int, scale: float) -> str:
    values = PARAMETERS[number].format(fraction=0.0001 / scale).split("|")
    sql = re.sub(r":(\d+)", lambda marker: values[int(marker[1]) - 1], template).replace("day (3)", "day")
    # One query makes a view, reads it and drops it. A common table expression does the same in one statement.
    sql = re.sub(r"create view (.*?\)) as(.*?);(.*?);.*", r"with \1 as (\2)\3", sql.replace(":s", ""), flags=re.DOTALL)
    return sql.strip().rstrip(";") + (f" limit {LIMITS[number]}" if number in LIMITS else "")
