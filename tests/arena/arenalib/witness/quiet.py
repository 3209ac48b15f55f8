"""Waits for a server to finish its background work. Only for use inside `isolated`."""

from __future__ import annotations

import contextlib
import time
from pathlib import Path

SAMPLES = 20  # a second's worth
MOST_BUSY = 6  # of those; servers with timers are never wholly still


def wait_until_quiet(limit: float) -> bool:
    deadline = time.monotonic() + limit
    while sum(_busy() for _ in range(SAMPLES)) > MOST_BUSY:
        if time.monotonic() > deadline:
            return False
    return True


def _busy() -> bool:
    """Whether any thread wants a processor. CPU time would call a starved server quiet."""
    time.sleep(1 / SAMPLES)
    for stat in Path("/proc").glob("[0-9]*/task/*/stat"):
        with contextlib.suppress(OSError):
            if stat.parts[2] != "1" and stat.read_text().rpartition(") ")[2].startswith("R"):
                return True
    return False
