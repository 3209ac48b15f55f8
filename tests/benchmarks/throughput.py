#!/usr/bin/env python3
"""Measures `restest run` beside wrk, against nginx on loopback."""

import argparse
import json
import re
import socket
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import rig

CONSTANT = f"return 200 '{rig.PRODUCT}';"
LARGE = "root .; error_page 404 405 =200 /large.json; try_files /large.json =404;"
RULE = """[[rules]]
name = "rule {0}"
schema = "Product"
expect = "value.price.amount > {0}.0 && value.tags.all(tag, size(tag) > 0)"
"""
PLUGIN = f"""[[plugins]]
name = "signer"
command = ["python3", "{rig.ROOT}/docs/plugins/sign.py"]
env = {{ SIGNING_KEY = "only-for-a-benchmark" }}
"""


@dataclass(frozen=True)
class Case:
    name: str
    rules: str = CONSTANT
    departments: int = 1
    options: tuple[str, ...] = ()
    tls: bool = False


CASES = [
    Case("default"),
    Case("store", options=("--store",)),
    Case("tls", options=("--insecure",), tls=True),
    Case("all-500", rules="""return 500 '{"message":"failed in request $request_id"}';"""),
    Case("large-replies", rules=LARGE),
    Case("1000-operations", departments=50),
    Case("ten-rules", options=("--config", "rules.toml")),
    Case("large-and-rules", rules=LARGE, options=("--config", "rules.toml")),
    Case("signing-plugin", options=("--config", "plugin.toml")),
    Case("waiting", rules="add_header Retry-After 3600 always; return 429;"),
]


def wrk(url: str, seconds: int) -> float:
    command = [rig.program("wrk"), "-t1", "-c32", f"-d{seconds}s", f"{url}/products"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(re.findall(r"Requests/sec:\s+([\d.]+)", printed)[0])


def run(binary: str, case: Case, folder: Path, seconds: int, seed: int) -> list[float]:
    document = rig.write_shop(folder, case.departments)
    with rig.nginx(folder, case.rules, case.tls) as url:
        peer = wrk(url, seconds)
        options = ["--url", url, "--budget", f"{seconds}s", "--seed", str(seed), *case.options]
        usage = rig.measure([binary, "run", document, *options], folder)
    report = json.loads((folder / "restest-out/report.json").read_text())
    requests = report["totals"]["requests"]
    return [
        requests / seconds,
        peer,
        100 * requests / seconds / peer,
        usage.cpu_seconds / requests * 1e6,
        100 * usage.cpu_seconds / usage.seconds,
        usage.peak_mb,
        100 * report["engine"]["idleFraction"],
    ]


def first_request_ms(binary: str, document: Path) -> float:
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        command = [binary, "run", str(document), "--url", url]
        began = time.monotonic()
        with subprocess.Popen(command, cwd=document.parent, stdout=subprocess.DEVNULL) as process:
            with server.accept()[0] as connection:
                connection.recv(1)
                arrived = time.monotonic()
            process.kill()
    return 1000 * (arrived - began)


def schemathesis(program: str, folder: Path, seconds: int) -> str:
    """With the options that the arena gives it."""
    log = folder / "requests.log"
    with rig.nginx(folder, f"access_log {log} combined buffer=64k; {CONSTANT}") as url:
        options = ["--url", url, "--max-time", str(seconds), "--workers", "2", "--no-shrink"]
        options += ["--continue-on-failure", "--suppress-health-check", "all"]
        usage = rig.measure([program, "run", rig.write_shop(folder), *options], folder)
    cpu = usage.cpu_seconds / len(log.read_bytes().splitlines()) * 1e6
    return f"Schemathesis: {cpu:.0f} CPU µs a request, peak {usage.peak_mb:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of: {', '.join(case.name for case in CASES)}")
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--runs", type=int, default=3, help="the median of so many")
    parser.add_argument("--schemathesis", metavar="PROGRAM", help="measure it too, for 60 s")
    options = parser.parse_args()
    binary = rig.restest()
    columns = ["requests/s", "wrk's", "% of wrk", "CPU µs/req", "% of a core", "peak MB", "% idle"]
    print(f"{'':16}", *(f"{column:>12}" for column in columns))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "large.json").write_text(f"[{','.join([rig.PRODUCT] * 700)}]")
        (folder / "rules.toml").write_text("".join(map(RULE.format, range(10))))
        (folder / "plugin.toml").write_text(PLUGIN)
        for case in (case for case in CASES if case.name in options.cases or not options.cases):
            runs = [run(binary, case, folder, options.seconds, n) for n in range(options.runs)]
            medians = map(statistics.median, zip(*runs, strict=True))
            print(f"{case.name:16}", *(f"{median:12.1f}" for median in medians), flush=True)
        for departments in (1, 50):
            document = rig.write_shop(folder, departments)
            first = statistics.median(first_request_ms(binary, document) for _ in range(5))
            print(f"first request, {20 * departments} operations: {first:.0f} ms")
        if options.schemathesis:
            print(schemathesis(options.schemathesis, folder, 60))


if __name__ == "__main__":
    main()
