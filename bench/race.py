#!/usr/bin/env python3
"""Races Firesteel against DuckDB, Polars and DataFusion on the same Parquet files and threads, checking answers.

It builds Firesteel, installs the peers' newest releases and makes the data, all under target/bench.
"""

import argparse
import os
import statistics
import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path

import answers
import queries
from engines import PEERS, Engine, Failed

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / "target" / "bench"


@dataclass
class Result:
    milliseconds: float | None = None
    rows: answers.Rows | None = None
    note: str = ""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="?", choices=["tpch", "tpcds"], default="tpch")
    parser.add_argument("--scale", default="1", help="the size of the data (default: 1)")
    parser.add_argument("--queries", type=Path, help="a folder of .sql files; TPC-DS needs one")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="run just these queries, such as q1")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each query, after one to warm up")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for one run")
    parser.add_argument("--data", type=Path, help="use this folder of Parquet files rather than making one")
    parser.add_argument("--venv", type=Path, help="use the peers in this environment rather than installing them")
    parser.add_argument("--firesteel", type=Path, help="use this binary rather than building one")
    arguments = parser.parse_args()
    if arguments.suite != "tpch" and arguments.queries is None:
        parser.error("no package ships this suite's queries: name their folder with --queries")
    return arguments


def build() -> Path:
    subprocess.run(["cargo", "build", "--release", "--bin", "firesteel"], cwd=ROOT, check=True)
    return Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release" / "firesteel"


def install_peers(peers: list[str]) -> Path:
    folder = HOME / "venv"
    if not (folder / "bin" / "pip").exists():
        venv.create(folder, with_pip=True)
    packages = [*peers, "pyarrow", "tpcgen-cli"]
    subprocess.run([folder / "bin" / "pip", "install", "--quiet", "--upgrade", *packages], check=True)
    return folder


def make_data(environment: Path, suite: str, scale: str) -> Path:
    folder = HOME / f"{suite}-{scale}"
    if not folder.exists():
        unfinished = folder.with_name(f"{folder.name}.unfinished")
        generator = environment / "bin" / "tpcgen-cli"
        subprocess.run([generator, suite, "parquet", "-s", scale, f"--output-dir={unfinished}"], check=True)
        unfinished.rename(folder)
    return folder


def race(engines: list[Engine], sql: str, runs: int) -> dict[str, Result]:
    """The engines take turns at each run, so that a busy moment of the machine falls on all of them."""
    results = {engine.name: Result() for engine in engines}
    times: dict[str, list[float]] = {engine.name: [] for engine in engines}
    for run in range(runs + 1):
        for engine in engines:
            result = results[engine.name]
            if result.note:
                continue
            try:
                milliseconds, rows = engine.run(sql, with_rows=run == 0)
            except Failed as cause:
                result.note = f"{engine.name} failed: {str(cause).splitlines()[0][:120]}"
                continue
            if run == 0:
                result.rows = rows
            else:
                times[engine.name].append(milliseconds)
    for name, result in results.items():
        result.milliseconds = None if result.note else statistics.median(times[name])
    return results


def check_answers(results: dict[str, Result]) -> bool:
    """Notes the peers whose rows differ from Firesteel's. Returns whether its answer stands: some peer agrees."""
    ours, *peers = results.values()
    if ours.rows is None:
        return False
    answered = [(name, peer) for name, peer in results.items() if peer is not ours and peer.rows is not None]
    for name, peer in answered:
        if not answers.same(ours.rows, peer.rows or []):
            peer.note = f"{name} gives other rows"
    return not answered or any(not peer.note for peer in peers)


def print_summary(engines: list[Engine], table: list[dict[str, Result]]) -> None:
    print("\nGeometric means, over the queries that both engines ran:")
    for peer in engines[1:]:
        pairs = [(row["firesteel"].milliseconds, row[peer.name].milliseconds) for row in table]
        both = [(ours, theirs) for ours, theirs in pairs if ours and theirs]
        if both:
            ours, theirs = (statistics.geometric_mean(column) for column in zip(*both, strict=True))
            label = f"{peer.name} {peer.version}"
            print(f"{label:18} {theirs:7.1f} ms, firesteel {ours:7.1f} ms: {theirs / ours:.2f}x ({len(both)} queries)")


def run_suite(engines: list[Engine], suite: dict[str, str], runs: int) -> int:
    """Prints the table of times. Returns the exit status."""
    width = max(map(len, suite), default=0)
    print(f"Median of {runs} runs, in ms")
    print(" " * width + "".join(f"{engine.name:>12}" for engine in engines))
    table, unconfirmed = [], []
    for name, sql in suite.items():
        results = race(engines, sql, runs)
        if not check_answers(results):
            unconfirmed.append(name)
        cells = ("-" if result.milliseconds is None else f"{result.milliseconds:.1f}" for result in results.values())
        notes = "; ".join(result.note for result in results.values() if result.note)
        print(name.ljust(width) + "".join(f"{cell:>12}" for cell in cells) + f"  {notes}".rstrip(), flush=True)
        table.append(results)
    print_summary(engines, table)
    for engine in engines:
        engine.stop()
    if unconfirmed:
        print(f"Firesteel failed, or no peer gave its rows: {' '.join(unconfirmed)}")
    return 1 if unconfirmed else 0


def main() -> int:
    arguments = parse_arguments()
    binary = arguments.firesteel or build()
    environment = arguments.venv or install_peers(PEERS)
    data = arguments.data or make_data(environment, arguments.suite, arguments.scale)
    suite = queries.from_folder(arguments.queries) if arguments.queries else queries.tpch(float(arguments.scale))
    engines = [Engine.firesteel(binary, data, arguments.threads, arguments.timeout)]
    engines += [Engine.peer(name, environment, data, arguments.threads, arguments.timeout) for name in arguments.peers]

    print(f"{data}, {arguments.threads} threads")
    chosen = {name: sql for name, sql in suite.items() if not arguments.only or name in arguments.only}
    return run_suite(engines, chosen, arguments.runs)


if __name__ == "__main__":
    sys.exit(main())
