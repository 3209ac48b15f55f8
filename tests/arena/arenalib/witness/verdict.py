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
from .written import Written

FEWEST_RECORDS = 20
LEAST_SEEN = 0.5  # of the creations; some are renamed, or are not kept at all
MOST_UNJUDGED = 0.1  # of the URLs; a few are logs, whose old entries roll out of reach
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
        self._things = things(harm(*readings, Written(evidence.testing), excuses))
        bodies = [view.body for view in evidence.before.values() if view.ok]
        records, made = set(identities(bodies)), _made(evidence.filling)
        values = {value for record in records for _, value in record}
        gone = sum(thing.first.gone for thing in self._things)
        self._unjudged_urls = sum(bool(v.unjudged or not v.status) for v in evidence.after.values())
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
        return "too few records judged" if self._unjudged_urls > MOST_UNJUDGED * n["URLs"] else ""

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
        nested = dict.fromkeys([*(s for s in first.path if isinstance(s, tuple)), first.record])
        record = " > ".join(" ".join(f"{k}={_short(v)}" for k, v in own) for own in nested if own)
        also = f" (and at {len(thing.elsewhere)} more URLs)" if thing.elsewhere else ""
        lines = [f"{'GONE' if first.gone else 'CHANGED'} {first.request[:200]} {record}{also}"]
        for change in thing.changes[:most]:
            field = change.field or ".".join(change.fields) or "(all)"
            lines.append(f"    {field}: {_before_and_after(change.before, change.after)}")
        if most and len(thing.changes) > most:
            lines.append(f"    and {len(thing.changes) - most} more fields")
        for write, reasons in self._suspects.of(thing):
            lines.append(f"    by? {write} ({', '.join(reasons)})")
        return lines


def _made(filling: list[Exchange]) -> set[str]:
    """The ids that the filling run's creations were answered with."""
    return {
        value
        for exchange in filling
        if exchange.ok and exchange.method in ("POST", "PUT")
        for field, value in identity(unwrapped(parsed(exchange.reply)))
        if field in IDS or exchange.status == 201
    }


def _before_and_after(before: Any, after: Any) -> str:
    if isinstance(before, list) and isinstance(after, list) and len(before) > SHOWN:
        lost, gained = [v for v in before if v not in after], [v for v in after if v not in before]
        return f"lost {_short(lost)}, gained {_short(gained)}"
    return f"{_short(before)} -> {_short(after)}"


def _short(value: Any) -> str:
    text = json.dumps(value)
    return text if len(text) <= 120 else text[:117] + "..."
