"""The witness's table: a row for each server."""

from __future__ import annotations

from ..compare import table
from ..score import Json

COLUMNS = ("target", "URLs", "unread", "records", "made", "seen", "unjudged", "gone", "changed")


def summary(rows: list[Json]) -> str:
    lines = [[*COLUMNS, "reach", "verdict"]]
    for row in rows:
        verdict = "; ".join([row["failure"].partition("\n")[0] or "pass", *row.get("notes", [])])
        lines.append([*(str(row.get(column, "-")) for column in (*COLUMNS, "reach")), verdict])
    return table(lines)
