"""Each engine runs in a warm process of its own, and is spoken to in lines of JSON."""

import json
import os
import select
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Self

from answers import Rows

PEERS = ["duckdb", "polars", "datafusion"]


class Failed(Exception):
    pass


class Engine:
    def __init__(self, name: str, command: list[str | Path], setup: list[str], timeout: float) -> None:
        self.name, self.command, self.setup, self.timeout = name, command, setup, timeout
        self.process: subprocess.Popen[bytes] | None = None
        self.version = ""
        self.folder = tempfile.TemporaryDirectory()

    @classmethod
    def firesteel(cls, binary: Path, data: Path, threads: int, timeout: float) -> Self:
        views = [
            f"CREATE TEMPORARY VIEW {path.stem} USING parquet OPTIONS (path {json.dumps(str(path.resolve()))})"
            for path in data.glob("*.parquet")
        ]
        return cls("firesteel", [binary.resolve(), "shell", "--json", "--threads", str(threads)], views, timeout)

    @classmethod
    def peer(cls, name: str, environment: Path, data: Path, threads: int, timeout: float) -> Self:
        worker = Path(__file__).resolve().with_name("peer.py")
        return cls(
            name, [environment.absolute() / "bin" / "python", worker, name, data.resolve(), str(threads)], [], timeout
        )

    def run(self, sql: str, with_rows: bool) -> tuple[float, Rows]:
        """A peer times itself up to its rows in Arrow form. Firesteel's time also has its rows printed and piped."""
        if self.process is None:
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(self.command, cwd=self.folder.name, stdin=pipe, stdout=pipe, bufsize=0)
            for statement in self.setup:
                self.ask({"sql": statement})
        milliseconds, reply = self.ask({"sql": sql, "with_rows": with_rows})
        self.version = reply.get("version", "")
        return reply.get("milliseconds", milliseconds), reply["rows"]

    def ask(self, request: dict[str, Any]) -> tuple[float, dict[str, Any]]:
        assert self.process and self.process.stdin and self.process.stdout
        line, pieces = json.dumps(request).encode() + b"\n", [b""]
        start = time.perf_counter()
        self.process.stdin.write(line)
        while not pieces[-1].endswith(b"\n"):
            is_ready = select.select([self.process.stdout], [], [], self.timeout)[0]
            pieces.append(os.read(self.process.stdout.fileno(), 1 << 20) if is_ready else b"")
            if not pieces[-1]:
                self.stop()
                raise Failed("it exited" if is_ready else "it timed out")
        milliseconds = (time.perf_counter() - start) * 1000
        reply = json.loads(b"".join(pieces))
        if "error" in reply:
            raise Failed(reply["error"]["message"])
        return milliseconds, reply

    def stop(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.wait()
            self.process = None
