"""Tells harm from counters, times, added children and what moves by itself."""

from __future__ import annotations

import json
import re
from typing import Any

from ..targets import Excuse
from .changes import ABSENT, Change, changes
from .reader import Reading
from .reads import shape
from .records import IDS, words
from .written import Written, leaves

_COUNT = re.compile(r"\b(count|total|serial|revision)\b")
_TALLY = re.compile(r"\b(count|counts|stats|statistics|metrics|heatmap)$")  # of a whole path
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
_TOUCHED = re.compile(r"\b(last|updated|modified|seen|accessed|timestamp)\b")
_ENDED = re.compile(r"\b(deleted|archived|revoked|closed|cancell?ed|rotated)\b")
_NEWEST = re.compile(r"\b(latest|newest)\b")


def harm(
    first: Reading, before: Reading, after: Reading, written: Written, excuses: list[Excuse]
) -> list[Change]:
    """What differs from `before` to `after`. Nothing was written between `first` and `before`."""
    restless = {(c.request, c.path) for c in changes(first, before, lambda _: False)}

    def excused(change: Change) -> bool:
        return (
            (change.request, change.path) in restless
            or (not change.gone and _is_harmless(change, written))
            or any(_covers(excuse, change) for excuse in excuses)
        )

    return changes(before, after, excused)


def _is_harmless(change: Change, written: Written) -> bool:
    field = "".join(change.fields[-1:])
    name, old, new = " ".join(words(field)), change.before, change.after
    if change.field == "(status)":
        return False
    if _TALLY.search(" ".join(words(shape(change.operation)))):
        return True
    if _NEWEST.search(" ".join(words(" ".join(change.fields)))) and new not in (None, ABSENT):
        return True  # points to an added child
    if old == ABSENT and any(map(written.names, change.fields)):
        return True  # an added child, in a map by name
    if old is None and isinstance(new, dict) and change.record:
        # A record that points back is an added child; any other is a reference that was set.
        back = (value for f, value in leaves(new, "") if f not in IDS and words(f)[-1:] == ("id",))
        return change.record[0][1] in back
    if isinstance(old, list) and isinstance(new, list):
        # Values that were sent for this very list change a setting; others stand for children.
        added = [value for value in new if value not in old]
        return all(v in new for v in old) and not any(written.sets(field, v) for v in added)
    if _is_time(old) or _is_time(new) or (_TOUCHED.search(name) and _number(new) is not None):
        return not _ENDED.search(name) and (bool(_TOUCHED.search(name)) or not written.has(field))
    if name.startswith("has ") and new is True:
        return not written.sets(field, new)  # a count that has left zero
    low, high = 0 if old in (None, ABSENT) else _number(old), _number(new)
    if low is None or high is None or high < low or words(field)[-1:] == ("id",):
        return False  # a count that falls has lost something
    return bool(_COUNT.search(name)) or not written.sets(field, new)


def _is_time(value: Any) -> bool:
    return isinstance(value, str) and bool(_TIME.match(value))


def _number(value: Any) -> float | None:
    if isinstance(value, str) and value.isascii() and value.isdigit():
        return float(value)  # as gRPC gateways write large integers
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def _covers(excuse: Excuse, change: Change) -> bool:
    return bool(
        re.search(excuse.read, change.operation)
        and re.search(excuse.field, "(gone)" if change.gone else ".".join(change.fields))
        and (not excuse.record or re.search(excuse.record, json.dumps(change.around)))
    )
