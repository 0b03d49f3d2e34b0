#!/usr/bin/env python3
"""Times functions over a million rows of one Parquet file, against DuckDB where it has the same function.

Each query is `SELECT max(call) FROM t`, so a time includes reading the columns, and the answers can be compared.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from engines import Engine
from race import build, check_answers, install_peers, race

TABLE = """
SELECT (hash(i) % 1000000)::INT AS n, (hash(i, 1) % 28 + 1)::INT AS k, (hash(i, 2) % 100000000) / 977.0 AS x,
    ((hash(i, 3) % 10000000) / 100)::DECIMAL(12,2) AS m, DATE '1990-01-01' + (hash(i, 4) % 15000)::INT AS d,
    (hash(i, 5) % 2000000000)::BIGINT AS secs, to_timestamp(secs) AS ts, strftime(ts, '%Y-%m-%d %H:%M:%S') AS tss,
    n::VARCHAR AS ns, x::VARCHAR AS xs, CASE WHEN k > 7 THEN n END AS maybe,
    concat(' Order ', n, ',', left(md5(ns), k), ',Item-', k, ' ') AS s, concat('Grüße ', s) AS u,
    concat('https://h', k, '.example.org/p/', n, '?a=', k, '&q=x%20', n) AS url,
    concat('{"id": ', n, ', "tags": ["a", "b"], "user": {"name": "', md5(ns), '"}}') AS j, [n, k, n % 7, 3] AS a
FROM range(1000000) AS r(i)
"""

# A call in Spark's SQL, and after `=>` DuckDB's if it differs, or `-` if it has none.
CALLS = r"""
n + k
m * m
m / k
x / k
n % k
cast(n AS STRING)
cast(x AS STRING)
cast(ns AS INT)
cast(xs AS DOUBLE)
cast(xs AS DECIMAL(12,2))
cast(x AS DECIMAL(12,2))
cast(m AS DOUBLE)
cast(d AS STRING)
unix_seconds(cast(tss AS TIMESTAMP)) => epoch(cast(tss AS TIMESTAMPTZ))
cast(ts AS DATE)
if(k > 14, n, k)
coalesce(maybe, k)
nullif(n, k)
greatest(n, k * 1000)
abs(n - 500000)
round(x, 2)
round(m, 1)
ceil(x)
sqrt(x)
ln(x + 1)
power(x, 1.5)
concat(s, '-', ns)
concat_ws('-', s, ns)
substr(s, 3, 14)
substr(u, 3, 14)
left(s, 9)
length(s)
length(u)
trim(s)
lower(s)
upper(u) => -
lpad(ns, 10, '0')
replace(s, 'Item', 'Part')
instr(s, 'Item')
translate(s, 'abc', 'xyz')
reverse(s)
int(s LIKE '%abc%') => (s LIKE '%abc%')::INT
int(s LIKE '%Item-1_ ') => (s LIKE '%Item-1_ ')::INT
split(s, ',')[1] => string_split(s, ',')[2]
split_part(s, ',', 2)
int(s RLIKE '[0-9]{4}[a-f]') => regexp_matches(s, '[0-9]{4}[a-f]')::INT
regexp_extract(s, 'Item-([0-9]+)', 1)
regexp_replace(s, '[0-9]+', '#') => regexp_replace(s, '[0-9]+', '#', 'g')
md5(s)
sha2(s, 256) => sha256(s)
hex(s)
base64(s) => base64(encode(s))
crc32(s) => -
hash(n, s) => -
xxhash64(n, s) => -
format_string('%05d|%s', n, s) => printf('%05d|%s', n, s)
parse_url(url, 'HOST') => -
parse_url(url, 'QUERY', 'q') => -
url_decode(url)
get_json_object(j, '$.user.name') => json_extract_string(j, '$.user.name')
from_json(j, 'id INT').id => json_transform(j, '{"id": "INT"}').id
to_json(struct(n, s)) => to_json({n: n, s: s})::VARCHAR
year(d)
dayofweek(d) => dayofweek(d) + 1
hour(ts)
date_add(d, k) => d + k
datediff(d, DATE '2000-01-01') => d - DATE '2000-01-01'
add_months(d, k) => (d + to_months(k))::DATE
make_date(2000 + k, 2, k)
trunc(d, 'month') => date_trunc('month', d)::DATE
unix_seconds(date_trunc('day', ts)) => epoch(date_trunc('day', ts))
date_format(d, 'yyyyMMdd') => strftime(d, '%Y%m%d')
from_unixtime(secs) => strftime(to_timestamp(secs), '%Y-%m-%d %H:%M:%S')
unix_timestamp(tss) => epoch(strptime(tss, '%Y-%m-%d %H:%M:%S'))
to_date(left(tss, 10), 'yyyy-MM-dd') => strptime(left(tss, 10), '%Y-%m-%d')::DATE
hour(from_utc_timestamp(ts, 'Asia/Tokyo')) => hour(timezone('Asia/Tokyo', ts))
size(a) => len(a)
int(array_contains(a, 5)) => array_contains(a, 5)::INT
sort_array(a)[1] => list_sort(a)[2]
size(array_distinct(a)) => len(list_distinct(a))
transform(a, e -> e + k)[0] => list_transform(a, lambda e: e + k)[1]
array(n, k)[k % 2] => [n, k][k % 2 + 1]
map('a', n, 'b', k)['b'] => map(['a', 'b'], [n, k])['b']
"""


class Translated(Engine):
    """A peer that is sent its own spelling of the query."""

    sql = ""

    def run(self, sql: str, with_rows: bool) -> tuple[float, list[list[str]]]:
        return super().run(self.sql, with_rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression that calls must match")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--venv", type=Path, help="use the DuckDB in this environment rather than installing it")
    parser.add_argument("--firesteel", type=Path, help="use this binary rather than building one")
    arguments = parser.parse_args()
    binary, environment = arguments.firesteel or build(), arguments.venv or install_peers(["duckdb"])
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        copy = f"SET enable_progress_bar = false; COPY ({TABLE}) TO '{folder}/t.parquet'"
        subprocess.run([environment / "bin" / "python", "-c", f"import duckdb; duckdb.sql({copy!r})"], check=True)
        ours = Engine.firesteel(binary, Path(folder), arguments.threads, 60)
        peer = Translated.peer("duckdb", environment, Path(folder), arguments.threads, 60)
        ours.setup.append("SET TIME ZONE 'UTC'")
        print("| Call | Firesteel, ms | DuckDB, ms | |\n|---|--:|--:|---|")
        for line in CALLS.strip().splitlines():
            call, _, theirs = line.partition(" => ")
            if not re.search(arguments.only, call):
                continue
            peer.sql = f"SELECT max({theirs or call}) FROM t"
            results = race([ours] if theirs == "-" else [ours, peer], f"SELECT max({call}) FROM t", arguments.runs)
            check_answers(results)
            times = [result.milliseconds or 0 for result in results.values()]
            cells = [f"{time:.1f}" for time in times] + [""] * (2 - len(times))
            note = "; ".join(result.note for result in results.values() if result.note)
            print(f"| `{call.replace('|', '&#124;')}` | {' | '.join(cells)} | {note} |", flush=True)
            ratios += [times[1] / times[0]] if len(times) == 2 and all(times) else []
        ours.stop()
        peer.stop()
    print(f"\nDuckDB takes {statistics.geometric_mean(ratios):.2f} times as long, by geometric mean of {len(ratios)}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
