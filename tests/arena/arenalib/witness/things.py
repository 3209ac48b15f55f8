"""Gathers the changes that concern one thing, however many URLs show it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from urllib.parse import unquote

from .changes import ABSENT, Change
from .records import NAMES


@dataclass
class Thing:
    changes: list[Change]  # as its most direct URL shows them
    elsewhere: set[str]  # other requests that show the same

    @property
    def first(self) -> Change:
        return self.changes[0]


def things(changes: list[Change]) -> list[Thing]:
    found: dict[object, Thing] = {}
    shown: dict[str, Thing] = {}  # by the change itself, wherever it was seen
    lost: dict[str, Thing] = {}  # by URL
    renamed: dict[str, Thing] = {}  # by the old name, whose URLs now show nothing
    for change in sorted(changes, key=_directness):
        same = shown.get(key := _essence(change))
        if not same and not _is_renaming(change):
            steps = map(unquote, re.split("[/=&?]", change.request))
            same = next((renamed[step] for step in steps if step in renamed), None)
        if change.gone or change.field == "(status)":
            same = same or next((lost[url] for url in _above(change.request) if url in lost), None)
        if same:
            if change.request != same.first.request:
                same.elsewhere.add(change.request)
            continue
        place = change.request, change.record, change.gone
        thing = shown[key] = found.setdefault(place, Thing([], set()))
        thing.changes.append(change)
        if _is_renaming(change):
            renamed[change.before] = thing
        if not change.path and (change.gone or change.field == "(status)"):
            lost[change.request.rstrip("/")] = thing
    return sorted(found.values(), key=lambda t: (not t.first.gone, t.first.operation))


def _is_renaming(change: Change) -> bool:
    return change.field in NAMES and isinstance(change.before, str) and change.before != ABSENT


def _directness(change: Change) -> tuple[bool, int, int]:
    depth = len(change.path) - change.field.count(".")
    return not _is_renaming(change), depth, len(change.request)


def _essence(change: Change) -> str:
    if change.gone:
        # Small ids and names recur in other collections; the record's fields tell those apart.
        kind = sorted(change.before)[:3] if isinstance(change.before, dict) else None
        unique = any(len(value) >= 16 for _, value in change.record)
        return json.dumps([change.record or change.request, unique or kind])
    where = change.record or change.request
    return json.dumps([where, change.fields[-1:], change.before, change.after], sort_keys=True)


def _above(request: str) -> list[str]:
    steps = request.partition("?")[0].split("/")
    return ["/".join(steps[:end]) for end in range(2, len(steps) + 1)]
