"""Tells harm from counters, times, added children and what moves by itself."""

from __future__ import annotations

import json
import re
from typing import Any

from ..targets import Excuse
from .changes import ABSENT, Change, changes
from .reader import Reading
from .reads import shape
from .records import words

_COUNT = re.compile(r"\b(count|total|num|serial|revision|version|size)\b")
_TALLY = re.compile(r"\b(count|counts|stats|statistics|metrics|heatmap)$")  # of a whole path
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
_TOUCHED = re.compile(r"\b(updated|modified|seen|accessed|timestamp)\b")
_ENDED = re.compile(r"\b(deleted|archived|revoked|closed|cancell?ed|rotated)\b")
_NEWEST = re.compile(r"\b(latest|newest)\b")


def harm(
    first: Reading, before: Reading, after: Reading, written: set[str], excuses: list[Excuse]
) -> list[Change]:
    """What differs from `before` to `after`. Nothing was sent between `first` and `before`.

    `written` holds the names of the fields that the second run sent values for.
    """
    restless = {(c.request, c.path) for c in changes(first, before, lambda _: False)}

    def excused(change: Change) -> bool:
        return (
            (change.request, change.path) in restless
            or (not change.gone and _is_harmless(change, written))
            or any(_covers(excuse, change) for excuse in excuses)
        )

    return changes(before, after, excused)


def _is_harmless(change: Change, written: set[str]) -> bool:
    field = "".join(change.fields[-1:])
    name, old, new = " ".join(words(field)), change.before, change.after
    if _TALLY.search(" ".join(words(shape(change.operation)))):
        return True
    if _NEWEST.search(" ".join(words(" ".join(change.fields)))) and new not in (None, ABSENT):
        return True  # points to an added child
    if isinstance(old, list) and isinstance(new, list):
        # Within a record, a list of plain values is one setting; on its own it lists children.
        return not change.record and field not in written and all(value in new for value in old)
    if _is_time(old) or _is_time(new) or (_TOUCHED.search(name) and _number(new) is not None):
        return not _ENDED.search(name) and (field not in written or bool(_TOUCHED.search(name)))
    low, high = 0 if old in (None, ABSENT) else _number(old), _number(new)
    if low is None or high is None or high < low or name.endswith("id"):
        return False  # a count that falls has lost something
    return field not in written or bool(_COUNT.search(name))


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
