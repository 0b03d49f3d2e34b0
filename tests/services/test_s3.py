"""Tables are written to and read from a real S3 server, SeaweedFS, which the test starts on loopback."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from services.spark import Answer, ask_firesteel

PORTS = {"master.port": 19333, "volume.port": 18080, "filer.port": 18888, "s3.port": 18333}
KEY, SECRET = "test", "not-a-secret"
ROWS = "SELECT id, md5(STRING(id)) AS text, element_at(array('a/b', 'é %', NULL), INT(id % 3) + 1) AS p FROM range({})"
SUMMARY = "SELECT p, count(*), sum(id), max(text) FROM {} GROUP BY p"


@contextmanager
def server(folder: Path) -> Iterator[None]:
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = ["weed", "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=100", "-s3", "-s3.port.iceberg=0"]
    command += [f"-s3.config={folder}/s3.json", *(f"-{name}={port}" for name, port in PORTS.items())]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        for _ in range(300):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", PORTS["s3.port"])) == 0:
                    break
            time.sleep(0.2)
        bucket = urllib.request.Request(f"http://127.0.0.1:{PORTS['filer.port']}/buckets/lake/", method="POST")
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(bucket, timeout=30)
        yield
    finally:
        process.kill()
        process.wait()


def main(binary: Path) -> int:
    for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        del os.environ[name]
    endpoint = f"http://127.0.0.1:{PORTS['s3.port']}"
    os.environ.update(AWS_ENDPOINT_URL=endpoint, AWS_ALLOW_HTTP="true", AWS_REGION="us-east-1")
    os.environ.update(AWS_ACCESS_KEY_ID=KEY, AWS_SECRET_ACCESS_KEY=SECRET)
    checks: dict[str, bool] = {}
    with tempfile.TemporaryDirectory() as folder, server(Path(folder)):

        def last(*statements: str) -> Answer:
            answers = ask_firesteel(binary, list(statements), folder)
            return next((answer for answer in answers if isinstance(answer, str)), answers[-1])

        def is_like(table: str, rows: str) -> bool:
            expected = last(SUMMARY.format(f"({rows})"))
            return not isinstance(expected, str) and last(SUMMARY.format(table)) == expected

        for name in ["parquet", "orc", "avro", "csv", "json"]:
            table, rows = f"in_{name}", ROWS.format(30_000)
            last(f"CREATE TABLE {table} USING {name} PARTITIONED BY (p) LOCATION 's3a://lake/{name}' AS {rows}")
            checks[f"{name} reads back"] = is_like(table, rows)
            last(f"INSERT OVERWRITE {table} PARTITION (p = 'é %') SELECT id, text FROM {table} WHERE id = 1")
            kept = f"SELECT * FROM ({rows}) WHERE p IS DISTINCT FROM 'é %' OR id = 1"
            checks[f"{name} is overwritten"] = is_like(table, kept)

        # Large enough to be uploaded in parts and read in splits.
        large = ROWS.format(600_000)
        last(f"INSERT OVERWRITE DIRECTORY 's3://lake/large' USING json SELECT /*+ COALESCE(1) */ * FROM ({large})")
        checks["a large file reads back through a pattern"] = is_like("json.`s3://lake/l*/*.json`", large)
        checks["a missing path is an error"] = last("SELECT * FROM csv.`s3://lake/nothing`") == "PATH_NOT_FOUND"
        refusal = last("INSERT OVERWRITE DIRECTORY 's3://lake/' USING csv SELECT 1")
        checks["a whole bucket is not overwritten"] = refusal == "UNSUPPORTED_OVERWRITE.PATH"
        os.environ["AWS_SECRET_ACCESS_KEY"] = "wrong-secret"
        denied = subprocess.run([binary.resolve(), "run", "-e", "FROM in_csv"], cwd=folder, capture_output=True)
        checks["a wrong key is refused and not shown"] = denied.returncode == 1 and b"wrong-secret" not in denied.stderr

    failed = [name for name, has_passed in checks.items() if not has_passed]
    print(
        *(f"failed: {name}" for name in failed), f"{len(checks) - len(failed)} passed, {len(failed)} failed", sep="\n"
    )
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
