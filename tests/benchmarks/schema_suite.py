#!/usr/bin/env python3
"""Has restest judge the official JSON Schema test suite, as replies of a server on loopback.

    tests/benchmarks/schema_suite.py FOLDER

FOLDER is the suite's `tests/draft2020-12`. The source package of Python's `jsonschema` has it.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

RESTEST = os.environ.get("RESTEST_BIN", "target/release/restest")
tests: list[tuple[str, Any]] = []


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        body = json.dumps(tests[int(self.path[2:])][1]["data"]).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def judge(schema: object, first: int, url: str) -> list[str]:
    """What restest makes of each test from `first` on. Schemas reuse ids, so each has a run."""
    reply = {"description": "", "content": {"application/json": {"schema": {"$ref": "it.json"}}}}
    paths = {f"/t{at}": {"get": {"responses": {"200": reply}}} for at in range(first, len(tests))}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "it.json").write_text(json.dumps(schema))
        (folder / "api.json").write_text(json.dumps({"openapi": "3.1.0", "paths": paths}))
        verdicts = []
        for path in paths:
            arguments = [f"{folder}/api.json", "--url", url, "--out", f"{folder}{path}"]
            arguments += ["--include", f"GET {path}", "--set", "schedule.stopAfterRequests=true"]
            arguments += ["--set", "schedule.requestsBeforeStopping=1"]
            subprocess.run([RESTEST, "run", *arguments], capture_output=True, check=False)
            report = json.loads((folder / path[1:] / "report.json").read_text())
            if any(cause["code"] == 200 for cause in report["causes"]):
                verdicts.append("invalid")
            else:
                verdicts.append("not checked" if report["notChecked"] else "valid")
        return verdicts


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    totals: Counter[str] = Counter()
    for file in sorted(Path(sys.argv[1]).glob("*.json")):
        for group in json.loads(file.read_text()):
            first = len(tests)
            tests.extend((f"{file.stem}: {group['description']}", test) for test in group["tests"])
            verdicts = judge(group["schema"], first, f"http://127.0.0.1:{server.server_port}")
            for (name, test), verdict in zip(tests[first:], verdicts, strict=True):
                is_right = (verdict == "valid") == test["valid"]
                result = verdict if verdict == "not checked" else "right" if is_right else "wrong"
                totals[result] += 1
                if result != "right":
                    print(f"{result}: {name}: {test['description']}")
    print(dict(totals))


main()
