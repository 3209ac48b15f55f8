"""What the speed benchmarks share: nginx on loopback, and measuring a process."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import shop

ROOT = Path(__file__).resolve().parents[2]
PRODUCT = (
    '{"id":"p-1","name":"A plain wooden chair","price":{"amount":49.5,"currency":"EUR"},'
    '"tags":["furniture","wood","kitchen"],"inStock":true}'
)


def restest() -> str:
    """The binary in $RESTEST_BIN, or else a release build."""
    if "RESTEST_BIN" not in os.environ:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    return os.environ.get("RESTEST_BIN", str(ROOT / "target/release/restest"))


def program(name: str) -> str:
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    return found or sys.exit(f"{name} is needed: apt-get install nginx-light wrk openssl")


def write_shop(folder: Path, departments: int = 1) -> Path:
    path = folder / f"shop-{departments}.json"
    path.write_text(json.dumps(shop.document(departments)))
    return path


@contextlib.contextmanager
def nginx(folder: Path, rules: str, tls: bool = False) -> Iterator[str]:
    """One worker that answers by `rules`. Yields its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    listen = f"listen 127.0.0.1:{port};"
    if tls:
        key = ["-newkey", "rsa:2048", "-nodes", "-keyout", "key.pem", "-out", "cert.pem"]
        make = [program("openssl"), "req", "-x509", "-subj", "/CN=localhost", *key]
        subprocess.run(make, cwd=folder, check=True, capture_output=True)
        listen = f"{listen[:-1]} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;"
    temporary = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; error_log /dev/null;
        events {{}}
        http {{
            log_format tick ''; access_log off;
            keepalive_requests 1000000000; default_type application/json;
            {" ".join(f"{name}_temp_path {name};" for name in temporary)}
            server {{ {listen} location / {{ {rules} }} }}
        }}""")
    command = [program("nginx"), "-p", str(folder), "-e", "/dev/null", "-c", "nginx.conf"]
    with subprocess.Popen(command) as server:
        try:
            for _ in range(100):
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield f"http{'s' if tls else ''}://127.0.0.1:{port}"
        finally:
            server.terminate()


def memory_mb(pid: int, field: str) -> float:
    """`VmRSS` now, or the peak `VmHWM`. 0 once the process has ended."""
    words = Path(f"/proc/{pid}/status").read_text().split()
    return int(words[words.index(f"{field}:") + 1]) / 1024 if f"{field}:" in words else 0


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def measure(command: Sequence[str | Path], folder: Path) -> Usage:
    began, peak = time.monotonic(), 0.0
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
    # The kernel's peak for a child starts at its parent's size, so it is read while it runs.
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, memory_mb(process.pid, "VmHWM"))
        time.sleep(min(0.05, 0.001 + (time.monotonic() - began) / 50))
    process.returncode = 0
    return Usage(time.monotonic() - began, ended[2].ru_utime + ended[2].ru_stime, peak)
