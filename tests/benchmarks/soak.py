#!/usr/bin/env python3
"""Runs restest with no budget against an API whose every id and message is new."""

import argparse
import json
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import rig

# One request in sixteen fails. Each creation is logged as one byte, and each request as another.
RULES = """
    set $made 0; if ($request_method = POST) { set $made 1; }
    access_log all.log tick buffer=64k flush=1s; access_log made.log tick buffer=4k flush=1s if=$made;
    if ($request_id ~ ^0) { return 500 '{"message":"lost $request_id at $msec"}'; }
    if ($request_method = POST) { return 201 '{"id":"$request_id","name":"n$request_id"}'; }
    return 200 '{"id":"$request_id","name":"n$request_id","k$request_id":1}';
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=20)
    options = parser.parse_args()
    binary = rig.restest()
    with tempfile.TemporaryDirectory() as name, rig.nginx(Path(name), RULES) as url:
        folder = Path(name)
        command = [binary, "run", str(rig.write_shop(folder)), "--url", url, "--budget", "forever"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
            before = 0
            for minute in range(1, options.minutes + 1):
                time.sleep(60)
                requests, posts = ((folder / log).stat().st_size for log in ("all.log", "made.log"))
                memory = rig.memory_mb(process.pid, "VmRSS")
                rate = (requests - before) / 60
                print(f"{minute:3} min {rate:8.0f} requests/s {memory:6.1f} MB {posts:9} POSTs")
                before = requests
            interrupted = time.monotonic()
            process.send_signal(signal.SIGINT)
        report = json.loads((folder / "restest-out/report.json").read_text())
        took = time.monotonic() - interrupted
        print(f"report {took:.2f} s after Ctrl-C, with {len(report['causes'])} causes")


if __name__ == "__main__":
    main()
