"""What the referee logged of a run."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..operations import Operations
from .reads import may_act

_ONLY_ASKS = re.compile(r"/(validate|count|filter|paginate|search|query|get|fetch|find)/?$")


@dataclass(frozen=True, slots=True)
class Exchange:
    line: int  # in the referee's log
    method: str
    target: str
    status: int
    template: str  # empty if the document has no such operation
    values: tuple[str, ...]  # of the path's parameters
    request: str
    reply: str

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def may_write(self) -> bool:
        if self.method in ("GET", "HEAD", "OPTIONS"):
            return may_act(self.template)
        return self.method != "POST" or not _ONLY_ASKS.search(self.template)

    def __str__(self) -> str:
        request = f"{self.method} {self.target[:200]} {' '.join(self.request.split())[:120]}"
        return f"{request.rstrip()} -> {self.status}, line {self.line}"


def unrefused(log: Path, operations: Operations, since: float) -> list[Exchange]:
    """The requests since a time that may have had an effect: all but those with a 4xx."""
    found = []
    with log.open(encoding="utf-8") as lines:
        for number, line in enumerate(lines, 1):
            if not line.endswith("\n"):
                break  # the referee is still writing it
            entry = json.loads(line)
            if entry["sent"] >= since and not 400 <= entry["status"] < 500:
                method, target = entry["method"], entry["target"]
                name, values = operations.match(method, target) or ("", [])
                route = name.partition(" ")[2], tuple(values)
                bodies = entry.get("request", ""), entry.get("reply", "")
                found.append(Exchange(number, method, target, entry["status"], *route, *bodies))
    return found


def parsed(text: str) -> Any:
    """None for what is not JSON, or was cut short in the log."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
