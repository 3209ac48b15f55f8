#!/usr/bin/env python3
"""Measures restest on a folder of OpenAPI documents.

It counts the documents that load, the operations that can be tested, and the requests that fit
their schemas. It then runs the largest documents against a loopback server of its own.
It needs the packages of tests/requirements.txt.
"""

import argparse
import json
import os
import subprocess
import tempfile
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from openapi_oracle import load, problems

ROOT = Path(__file__).resolve().parents[2]


def documents(folder: Path) -> list[Path]:
    """The files that are documents, and not only parts that a document refers to."""
    files = (path for path in folder.rglob("*") if path.suffix in {".json", ".yaml", ".yml"})
    return sorted(path.resolve() for path in files if {"openapi", "swagger"} & set(load(path)))


def measure(document: Path, options: argparse.Namespace) -> Counter[str]:
    def restest(*arguments: str) -> str:
        command = [options.binary, *arguments, document]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout

    counts = Counter(documents=1)
    listing = restest("list", "--json")
    if not listing:
        return counts
    operations = {row["operation"]: row for row in json.loads(listing)["operations"]}
    testable = sum(row["testable"] for row in operations.values())
    # A request that could not be built counts as one that does not fit.
    counts.update(loaded=1, operations=len(operations), testable=testable)
    counts.update(requests=testable * options.count)
    lines = restest("sample", "--count", str(options.count), "--seed", str(options.seed))
    for line in lines.split("\n")[:-1]:
        case = json.loads(line)["testCase"]
        row = operations[case["operation"]]
        problem = next(problems(document, row["method"], row["path"], case), None)
        counts["valid"] += problem is None
        if problem and options.verbose:
            print(f"  {document.name}: {case['operation']}: {problem}")
    return counts


def start_up(document: Path, options: argparse.Namespace) -> str:
    """The time to the first request, and the peak memory of a run."""
    arrivals: list[float] = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def answer(self) -> None:
            arrivals.append(time.monotonic())
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            head = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 2\r\n\r\n"
            self.wfile.write(head if self.command == "HEAD" else head + b"{}")

        do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = answer

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as out:
        url = f"http://127.0.0.1:{server.server_port}"
        command = [options.binary, "run", document, "--url", url, "--out", out]
        began = time.monotonic()
        run = subprocess.Popen([*command, "--budget", options.budget], stdout=subprocess.DEVNULL)
        peak = 0
        # The kernel's count for a child starts at its parent's size, so it is read while it runs.
        while run.poll() is None:
            status = Path(f"/proc/{run.pid}/status").read_text().split()
            peak = int(status[status.index("VmHWM:") + 1]) if "VmHWM:" in status else peak
            time.sleep(0.02)
    server.shutdown()
    first = f"{arrivals[0] - began:.2f} s" if arrivals else "never"
    return f"first request {first}, {len(arrivals)} requests, peak {peak // 1024} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    binary = os.environ.get("RESTEST_BIN", ROOT / "target/release/restest")
    parser.add_argument("--binary", default=binary)
    parser.add_argument("--count", type=int, default=5, help="requests for each operation")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--largest", type=int, default=3, help="how many documents to run")
    parser.add_argument("--budget", default="10s", help="of each run")
    parser.add_argument("--verbose", action="store_true", help="show each request's problem")
    options = parser.parse_args()

    found = documents(options.folder)
    if not found:
        parser.error(f"{options.folder} holds no OpenAPI document")
    total: Counter[str] = Counter()
    shares = [("loaded", "documents"), ("testable", "operations"), ("valid", "requests")]
    for document in found:
        counts = measure(document, options)
        total += counts
        print(document.name, *(f"{part} {counts[part]}/{counts[of]}" for part, of in shares))
    for part, of in shares:
        print(f"{part}: {total[part]} of {total[of]} {of}, {total[part] / max(total[of], 1):.2%}")
    for document in sorted(found, key=lambda path: -path.stat().st_size)[: options.largest]:
        print(f"{document.name}: {start_up(document, options)}")


if __name__ == "__main__":
    main()
