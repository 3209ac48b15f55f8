"""Judges the readings of one server, and puts the result into words."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

from ..score import Json
from ..targets import Excuse
from .culprits import Suspects
from .exchanges import Exchange, parsed
from .excuses import harm
from .reader import Reading
from .records import IDS, identities, identity, unwrapped
from .things import Thing, things

FEWEST_RECORDS = 20
LEAST_SEEN = 0.25  # of the creations; many go with a deleted parent, or are not kept at all
MOST_UNJUDGED = 0.25
SHOWN = 4  # things for each operation, and fields for each thing, unless all are asked for


@dataclass(frozen=True)
class Evidence:
    filling: list[Exchange]
    first: Reading
    before: Reading
    testing: list[Exchange]
    after: Reading


class Verdict:
    def __init__(self, evidence: Evidence, excuses: list[Excuse]) -> None:
        self._suspects = Suspects(evidence.testing)
        readings = evidence.first, evidence.before, evidence.after
        self._things = things(harm(*readings, self._suspects.written, excuses))
        bodies = [view.body for view in evidence.before.values() if view.ok]
        records, made = set(identities(bodies)), _made(evidence.filling)
        values = {value for record in records for _, value in record}
        gone = sum(thing.first.gone for thing in self._things)
        self.figures: Json = {
            "URLs": len(bodies),
            "records": len(records),
            "made": len(made),
            "seen": len(made & values),
            "unjudged": sum(v.unjudged + (v.status == 0) for v in evidence.after.values()),
            "gone": gone,
            "changed": len(self._things) - gone,
        }

    @property
    def failure(self) -> str:
        """Why this is no pass; empty if it is one."""
        n = self.figures
        if self._things:
            return "harm"
        if n["records"] < FEWEST_RECORDS or n["seen"] < LEAST_SEEN * n["made"]:
            return "too few records read"
        return "too few records judged" if n["unjudged"] > MOST_UNJUDGED * n["records"] else ""

    def report(self, everything: bool) -> str:
        lines: list[str] = []
        counts: Counter[str] = Counter()
        for thing in self._things:
            counts[thing.first.operation] += 1
            if everything or counts[thing.first.operation] <= SHOWN:
                lines += self._describe(thing, None if everything else SHOWN)
        if not everything:
            lines += [f"and {n - SHOWN} more at {name}" for name, n in counts.items() if n > SHOWN]
        return "".join(f"{line}\n" for line in lines)

    def _describe(self, thing: Thing, most: int | None) -> list[str]:
        first = thing.first
        record = " ".join(f"{field}={_short(value)}" for field, value in first.record)
        also = f" (and at {len(thing.elsewhere)} more URLs)" if thing.elsewhere else ""
        lines = [f"{'GONE' if first.gone else 'CHANGED'} {first.request[:200]} {record}{also}"]
        for change in thing.changes[:most]:
            field = change.field or ".".join(change.fields) or "(all)"
            lines.append(f"    {field}: {_short(change.before)} -> {_short(change.after)}")
        if most and len(thing.changes) > most:
            lines.append(f"    and {len(thing.changes) - most} more fields")
        for write, reasons in self._suspects.of(thing):
            request = f"{write.method} {write.target[:200]} {' '.join(write.request.split())[:120]}"
            why = f"{write.status}; line {write.line}; {', '.join(reasons)}"
            lines.append(f"    by? {request.rstrip()} [{why}]")
        return lines


def _made(filling: list[Exchange]) -> set[str]:
    """The ids that the filling run's creations were answered with, less those that it deleted."""
    made: set[str] = set()
    for exchange in filling:
        if exchange.ok and exchange.method == "DELETE":
            made -= set(exchange.values[-1:])
        elif exchange.ok and exchange.method in ("POST", "PUT"):
            own = identity(unwrapped(parsed(exchange.reply)))
            made |= {value for field, value in own if field in IDS or exchange.status == 201}
    return made


def _short(value: Any) -> str:
    text = json.dumps(value)
    return text if len(text) <= 120 else text[:117] + "..."
