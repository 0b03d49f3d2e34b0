#!/usr/bin/env python3
"""Calls every function in the manual with seeded random arguments, in Firesteel and in real Spark, and prints the
statements on which they differ. It also checks the manual's own examples. It needs PySpark 4.1 and Java.
"""

import argparse
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from against_spark import agree
from services.spark import ROOT, ZONE, Answer, ask_firesteel, ask_spark, spark_session


def pool(template: str, values: str) -> list[str]:
    return [template.replace("?", value) for value in values.split("¦")]


DAYS = "2024-02-29¦2021-03-14¦2021-11-07¦1970-01-01¦1969-12-31¦2000-12-31¦1900-03-01¦2026-01-31¦9999-12-31"
TIMES = (
    "2021-03-14 02:30:00¦2021-11-07 01:30:00¦2021-11-06 01:30:00.5¦1969-12-31 23:59:59.999999¦2024-02-29 12:00:00¦"
    "2026-01-31 23:59:59¦1970-01-01 00:00:00¦1900-01-01 10:11:12.013¦2500-07-04 00:00:01"
)
VALUES = {
    "boolean": ["true", "false"],
    "tinyint": pool("?Y", "0¦1¦-1¦7¦127¦-128"),
    "smallint": pool("?S", "0¦2¦-3¦255¦32767¦-32768"),
    "int": pool("?", "0¦1¦1¦2¦2¦3¦4¦5¦-1¦-2¦-3¦10¦12¦16¦31¦36¦59¦256¦2024"),
    "bigint": pool("?L", "0¦1¦-1¦3¦255¦-1000¦1700000000¦4294967297¦9223372036854775807¦-9223372036854775808"),
    "float": pool("float('?')", "0¦-0.0¦1.5¦-2.5¦0.1¦3.4e38¦1e-10¦16777216¦nan¦inf"),
    "double": pool("double('?')", "0¦-0.0¦0.5¦1¦-1.5¦2.5¦2.675¦0.001¦123456.789¦1e15¦-1e300¦1e-7¦nan¦inf¦-inf"),
    "decimal": pool("?BD", "0.00¦1.5¦-2.50¦0.045¦-0.5¦12345.678¦999.995¦100¦0.00000012¦" + "9" * 20 + "." + "5" * 18),
    "string": pool(
        "'?'",
        "¦ ¦a¦b¦ab¦abcABC¦  padded ¦a,b,,c¦Grüße, 世界¦🙂x¦a.b*c¦42¦-7.50¦1e3¦true¦ff¦hello wORLD, hello¦%a_¦İß¦"
        "a\\nb\\n¦2021-11-07¦2021-03-14 02:30:00¦2020-1-2T3:4:5.6Z¦YWJj¦a+b%20c",
    ),
    "binary": pool("X'?'", "¦00¦61¦616263¦C3A9¦7F0A20"),
    "date": pool("DATE '?'", DAYS),
    "timestamp": pool("TIMESTAMP '?'", TIMES),
    "timestamp_ntz": pool("TIMESTAMP_NTZ '?'", TIMES),
    "year_month": pool("INTERVAL '?' YEAR TO MONTH", "0-0¦0-1¦-0-1¦1-6¦-10-11"),
    "day_time": pool("INTERVAL '?' DAY TO SECOND", "0 0:0:0¦1 0:0:0¦-1 0:0:0¦0 1:30:0¦-2 23:59:59.5¦400 0:0:0.000001"),
    "interval": pool("make_interval(?)", "0¦1, 2¦0, -1, 0, 3¦0, 0, 0, 1, -2, 3, 4.5"),
    "array<int>": pool(
        "cast(array(?) AS ARRAY<INT>)", "¦1¦1, 2, 3¦3, NULL, 1, 3¦NULL¦2, 2, -1, 0, 5, 4, 7, 9, 8, 12, 2"
    ),
    "array<string>": pool("cast(array(?) AS ARRAY<STRING>)", "¦'a'¦'b', 'a', NULL, 'b'¦'', 'é', 'Z'"),
    "array<double>": pool("array(?)", "0.5D¦0.25D, 1D¦double('nan'), 0D, double('nan'), NULL"),
    "array<array>": pool("array(?)", "array(1, 2), array(3)¦array(1), NULL¦array(), array(NULL, 0)"),
    "array<struct>": pool(
        "array(?)", "struct(1, 'a'), struct(2, NULL)¦struct(1, 'a'), struct(1, 'b')¦struct(3, ''), NULL"
    ),
    "variant": pool("parse_json('?')", 'null¦1¦-2.50¦"7"¦true¦[1, "a", [2]]¦{"b": {"c": [1, 1e2]}, "a": "2026-01-01"}'),
    "time": ["NULL"],
    "map": pool("cast(map(?) AS MAP<STRING, INT>)", "¦'a', 1¦'b', NULL, 'ab', 2¦'42', 3, '', 0"),
    "struct": pool("named_struct(?)", "'n', 1, 's', 'a,b'¦'n', int(NULL), 's', ''¦'n', -1, 's', 'é \"q\"'"),
}
FAMILIES = {
    "integral": ["tinyint", "smallint", "int", "bigint"],
    "numeric": ["tinyint", "int", "bigint", "float", "double", "decimal", "decimal"],
    "array": ["array<int>", "array<int>", "array<string>", "array<double>", "array<struct>"],
    "any": [*(name for name in VALUES if name != "time"), "int", "string", "string", "decimal", "double", "bigint"],
}
ZONES = pool("'?'", "UTC¦Europe/Paris¦+05:30¦GMT-8¦PST¦Australia/Lord_Howe¦Nowhere")
JSON = pool(
    "'?'",
    '{"a": 1, "b": {"c": [1, 2.50, "x"]}}¦[{"a": [1, 2]}, {"a": [3]}, {"b": null}]¦'
    '{"a": "é\\\\n", "a": 2}¦[[1], [2, 3]]¦'
    '{"a": [{"b": 1e2}, {"b": true}]}¦{"a": null}¦{"a": 1¦"a"¦¦[]',
)
# What a string parameter of this name is given, in place of any string.
STRINGS = {
    "pattern": pool(
        "'?'",
        "yyyy-MM-dd¦yyyyMMdd¦yyyy-MM-dd HH:mm:ss¦y-M-d[ H:m:s][.SSS]¦EEE, d MMM yy hh:mm a¦D Q G¦"
        "XXX z VV¦%a%¦a_¦%¦_%b%c",
    ),
    "regexp": pool(
        "'?'",
        r"¦,¦.¦\\s+¦(\\w)(b)?¦^a|c$¦[^a-c]¦(?i)(A)B¦\\d*¦b$¦(?m)^.¦(?<=a).¦(l)\\1¦\\p{L}+¦\\b¦[\\w&&[^b]]¦"
        r"x*?¦(",
    ),
    "rep": pool("'?'", r"¦-¦<$0>¦$1¦\\$"),
    "format": pool(
        "'?'",
        "999¦0,000.00¦S99.9¦$999,999.999MI¦9.99PR¦MI09D9¦.99¦99999S¦#,##0.0#¦0.0%¦#.##¦hex¦base64¦utf-8¦%s¦%5d|¦"
        "%.2f¦%e¦%08x",
    ),
    "unit": pool("'?'", "year¦QUARTER¦mm¦week¦dd¦hour¦minute¦second¦millisecond¦era"),
    "field": pool("'?'", "year¦yearofweek¦qtr¦month¦week¦day¦dow¦dow_iso¦doy¦hour¦minute¦second"),
    "weekday": pool("'?'", "Mo¦tue¦SUNDAY¦x"),
    "charset": pool("'?'", "utf-8¦US-ASCII¦ISO-8859-1¦UTF-16¦UTF-16LE¦UTF-32"),
    "path": pool("'?'", "$¦$.a¦$.b.c¦$.b.c[1]¦$[*].a¦$[*].a[*]¦$[0].a[*]¦$[*][*]¦$.a[*].b¦$[1]¦a"),
    "url": pool(
        "'?'",
        "http://u:p@a.org:80/p/q?a=1&b=#f¦https://a_b.org¦/x?ab=2¦mailto:a@b¦http://[::1]/a b¦//1.2.3.4¦a://b/%7¦",
    ),
    "part": pool("'?'", "HOST¦PATH¦QUERY¦REF¦PROTOCOL¦FILE¦AUTHORITY¦USERINFO¦a¦b¦"),
    "json": JSON,
    "zone": ZONES,
    "timezone": ZONES,
}
CAST_TYPES = (
    "BOOLEAN¦TINYINT¦INT¦BIGINT¦FLOAT¦DOUBLE¦DECIMAL(5,2)¦DECIMAL(38,10)¦STRING¦BINARY¦DATE¦TIMESTAMP¦TIMESTAMP_NTZ¦"
    "INTERVAL MONTH¦INTERVAL HOUR TO MINUTE¦INTERVAL SECOND¦ARRAY<STRING>¦ARRAY<INT>"
)
# Those with their own syntax, and those whose result the arguments do not decide.
SKIPPED = re.compile(
    r"rand|uuid|uniform|shuffle|now$|cur|local|version|user|monoton|spark_|when|between|^in$|extract$|timestamp(add|diff)"
    r"|percentile_[cd]|reflect|java_|xpath|from_json|from_csv|aes_encrypt|lenient|variant_explode|^mode$"
)


def values_for(rng: random.Random, parameter: str, types: str, like: str | None) -> tuple[str, list[str]]:
    """A type for a parameter, and values of it. Now and then it is one that the signature does not name."""
    name = rng.choice(types.split("|")) if rng.random() < 0.9 else "any"
    if name == "any" and like and rng.random() < 0.5:
        name = like
    name = rng.choice(FAMILIES.get(name, [name])).split("(")[0]
    return name, STRINGS.get(parameter, VALUES[name]) if name == "string" else VALUES[name]


def random_call(rng: random.Random, signature: str, is_aggregate: bool) -> str | None:
    names, _, rest = signature.partition("(")
    name = rng.choice(names.split(" or "))
    if SKIPPED.search(name) or "lambda" in rest or rest.startswith(")"):
        return None
    args: list[str] = []
    columns: list[list[str]] = []
    rows, previous = rng.choice([1, 2, 5]) + 3 * is_aggregate, None
    for parameter, mark, types in re.findall(r"(\w+)(\?|\.\.\.)?: ((?:[^,]|,\d)+)", rest.split(") -> ")[0].rstrip(")")):
        if (mark == "?" or " = " in types) and rng.random() < 0.4:
            break
        for _ in range(rng.randint(1, 3) if mark == "..." else 1):
            previous, values = values_for(rng, parameter, re.sub(r"const |exactly | = .*", "", types), previous)
            if "const " in types or (args and rng.random() < 0.4):
                args.append(rng.choice(values) if rng.random() < 0.95 else "NULL")
            else:
                args.append(f"c{len(columns)}")
                columns.append(
                    [rng.choice(values) if row == 0 or rng.random() < 0.9 else "NULL" for row in range(rows)]
                )
    call = (
        f"{name}({', '.join(args)})" if name[0].isalpha() else f" {name} ".join(args if len(args) > 1 else ["", *args])
    )
    if name == "string":
        call = f"{rng.choice(['cast', 'try_cast'])}({args[0]} AS {rng.choice(CAST_TYPES.split('¦'))})"
    if re.search("repeat|space|pad$|array_insert|sequence", name) and re.search(
        r"\d{6}|'\d{4}-|e\d|inf", f"{call}{columns}"
    ):
        return None  # The result could take gigabytes.
    if not columns:
        return f"SELECT {call}"
    table = ", ".join(f"({', '.join(row)})" for row in zip(*columns, strict=True))
    return f"SELECT {call} FROM VALUES {table} AS t({', '.join(f'c{at}' for at in range(len(columns)))})"


def composed(rng: random.Random) -> Iterator[str]:
    """Patterns, formats and texts put together from random pieces, many to a statement, each failing quietly."""

    def text(pieces: str, most: int) -> str:
        return "'" + "".join(rng.choices(pieces.split("¦"), k=rng.randint(1, most))) + "'"

    def over(call: str, values: list[str]) -> str:
        return f"SELECT v, {call} AS r FROM VALUES {', '.join(f'({value})' for value in values)} AS t(v)"

    def spoilt(template: str) -> str:
        at = rng.randrange(len(template))
        return f"'{template[:at]}{rng.choice(['', *'019 -:.+TZe'])}{template[at + rng.randint(0, 3) :]}'"

    numbers = [text("0¦1¦5¦9¦99¦000¦.¦-¦+¦e¦E¦ ¦d¦f¦,¦L¦inf¦NaN¦2147483648", 5) for _ in range(40)]
    times = ["2021-03-14 02:30:00.123456+01:00", "2020-2-29T1:2:3 UTC", "1999-12-31", "+12021-11-07 01:30:00Z"]
    spans = ["-1 02:03:04.5", "10:20", "1-11", "12"]
    for target in CAST_TYPES.split("¦"):
        texts = [spoilt(rng.choice(times if target.startswith(("DATE", "TIME")) else spans)) for _ in range(40)]
        yield over(f"string(try_cast(v AS {target}))", texts + numbers)
    for _ in range(12):
        pattern = text("yyyy¦yy¦y¦MM¦M¦MMM¦dd¦d¦DDD¦HH¦H¦hh¦a¦mm¦ss¦SSS¦S¦XXX¦Z¦-¦-¦/¦ ¦:¦.¦[¦]", 7)
        written = f"date_format(v, {pattern})"
        yield over(f"array({written}, string(try_to_timestamp({written}, {pattern})))", VALUES["timestamp"])
        regexp = text(
            r"a¦b¦l¦é¦ ¦.¦*¦+¦?¦|¦(¦)¦(a)¦[¦]¦[a-c]¦[^l]¦-¦^¦$¦{2}¦\\d¦\\s¦\\W¦\\b¦\\.¦(?i)¦(?:b|l)¦(?!a)¦&&", 5
        )
        yield over(f"array_append(split(v, {regexp}), regexp_replace(v, {regexp}, '<$0>'))", VALUES["string"])
        picture = text("9¦9¦99¦0¦00¦,¦.¦$¦S¦MI¦PR", 5)
        yield over(f"concat('<', to_char(v, {picture}), '>')", pool("?BD", "0.00¦1.00¦-1.00¦12.50¦-0.25¦1234.00"))
        yield over(f"try_to_number(v, {picture})", [text("1¦1¦23¦0¦,¦.¦$¦-¦+¦<¦>¦ ", 5) for _ in range(60)])
        yield over(f"format_number(v, {text('#¦#¦##¦0¦00¦,¦.¦%¦$¦x', 5)})", VALUES["double"])
        spec = text("-¦+¦0¦,¦ ¦(¦8¦12¦.0¦.3", 2).strip("'")
        yield over(f"format_string('%{spec}{rng.choice('fegs')}|', v)", VALUES["double"])
        places = rng.randint(-3, 12)
        yield over(f"array(round(v, {places}), bround(v, {places}))", VALUES[rng.choice(["double", "float"])])


def statements(seed: int, rounds: int, only: str) -> Iterator[str]:
    scalars, _, aggregates = re.split("## In Hive|## Aggregates", (ROOT / "docs" / "functions.md").read_text())
    entry = re.compile(r"^- `(.*)`<br>\n.*\n  `(.*)` → ", re.MULTILINE)
    table = re.findall(r"`(VALUES .*)`", aggregates)[0]
    entries: list[tuple[str, str, bool]] = [
        (found[1], found[2], text is aggregates) for text in (scalars, aggregates) for found in entry.finditer(text)
    ]
    entries = [found for found in entries if re.search(only, found[0])]
    yield "SET spark.sql.session.timeZone=UTC"
    yield from (
        f"SELECT {example}" + is_aggregate * f" FROM {table}"
        for _, example, is_aggregate in entries
        if "lenient" not in example
    )
    yield f"SET spark.sql.session.timeZone={ZONE}"
    rng = random.Random(seed)
    # Operators and casts have the most combinations of types.
    entries += [found for found in entries if re.match(r"[-+*/%<=]|div|pmod", found[0])] * 3
    entries += [found for found in entries if found[0].startswith("string(")] * 30
    for turn in range(rounds):
        yield f"SET spark.sql.ansi.enabled={'false' if turn % 2 else 'true'}"
        yield from composed(rng) if re.search(only, "composed") else []
        yield from filter(None, (random_call(rng, signature, is_aggregate) for signature, _, is_aggregate in entries))


def same(ours: Answer, theirs: Answer) -> bool:
    """Where several rows or arguments are at fault, either engine may meet any of them first."""
    return agree(ours, theirs) or (isinstance(ours, str) and isinstance(theirs, str) and ours != "INTERNAL_ERROR")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=4, help="calls of each function")
    parser.add_argument("--only", default="", help="a regular expression that signatures must match")
    parser.add_argument("--firesteel", type=Path, default=ROOT / "target" / "debug" / "firesteel")
    arguments = parser.parse_args()
    queries, differences, mode = list(statements(arguments.seed, arguments.rounds, arguments.only)), 0, ""
    with tempfile.TemporaryDirectory() as folder:
        spark = spark_session(folder)
        for sql, ours in zip(queries, ask_firesteel(arguments.firesteel, queries, folder), strict=True):
            theirs = ask_spark(spark, sql)
            if sql.startswith("SET"):
                mode = sql
            elif not same(ours, theirs):
                print(f"{mode}; {sql}\n  firesteel: {ours}\n  spark:     {theirs}", flush=True)
                differences += 1
    print(f"{differences} of {len(queries)} statements differ")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
