"""Compares two readings by the identity of their records."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from .reader import Reading
from .records import IDS, Identity, identity, list_identity

ABSENT = "(absent)"
MOST_CANDIDATES = 50  # records with one identity that are tried as a record's later self


@dataclass(frozen=True)
class Change:
    request: str
    operation: str
    path: tuple[str | Identity, ...] = ()  # fields, and the identities of lists' elements
    record: Identity = ()  # the innermost one around the change
    field: str = ""  # within that record
    before: Any = None
    after: Any = None
    gone: bool = False
    around: Any = None  # the record as it is now, or as it was if it is gone

    @property
    def fields(self) -> list[str]:
        return [step for step in self.path if isinstance(step, str)]


Excused = Callable[[Change], bool]


def changes(before: Reading, after: Reading, excused: Excused) -> list[Change]:
    """Everything that is gone or different. What was added to a list of records is neither."""
    found: list[Change] = []
    for request, old in before.items():
        new, at = after[request], Change(request, old.operation)
        if not old.ok or new.status == 0:
            continue
        if new.ok:
            found += _differences(replace(at, around=new.body), old.body, new.body, excused)
            continue
        at = replace(at, record=identity(old.body), around=old.body)
        if new.status in (404, 410):
            at = replace(at, gone=True, before=old.body, after=new.status)
        else:
            at = replace(at, field="(status)", before=old.status, after=[new.status, new.body])
        found += [] if excused(at) else [at]
    return found


def _differences(at: Change, old: Any, new: Any, excused: Excused) -> Iterator[Change]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        yield from _in_fields(at, old, new, excused)
    elif _is_list(old) and _is_list(new) and (isinstance(old, list) or isinstance(new, list)):
        old, new = (value if isinstance(value, list) else [] for value in (old, new))
        yield from _in_list(at, old, new, excused)
    elif not excused(change := replace(at, before=old, after=new)):
        yield change


def _is_list(value: Any) -> bool:
    return isinstance(value, list) or value in (None, ABSENT)  # as servers write an empty one


def _in_fields(
    at: Change, old: dict[str, Any], new: dict[str, Any], excused: Excused
) -> Iterator[Change]:
    if (own := identity(old)) and own != at.record:
        if own[0][0] == "id" and own != identity(new) and at.path:
            # A reference to another record is one change, not one for each of its fields.
            old, new = {"id": old["id"]}, {"id": new.get("id", ABSENT)}
        else:
            at = replace(at, record=own, field="", around=new)
    for field in old | new:
        before, after = old.get(field, ABSENT), new.get(field, ABSENT)
        if before == ABSENT and isinstance(after, dict):
            is_child = any(name in after for name in IDS)
            before = after if is_child else {}  # settings that were unset
        if before != after:
            inner = replace(at, path=(*at.path, field), field=f"{at.field}.{field}".lstrip("."))
            yield from _differences(inner, before, after, excused)


def _in_list(at: Change, old: list[Any], new: list[Any], excused: Excused) -> Iterator[Change]:
    if not any(isinstance(element, dict) for element in old + new):
        if sorted(map(_text, old)) != sorted(map(_text, new)):
            change = replace(at, before=old, after=new)
            yield from [] if excused(change) else [change]
        return
    later: dict[Identity, list[Any]] = defaultdict(list)
    for element in new:
        later[list_identity(element)].append(element)
    altered = []
    for element in old:  # first the unchanged, so that no other record is matched with them
        if element in (candidates := later[list_identity(element)]):
            candidates.remove(element)
        else:
            altered.append(element)
    if any(not list_identity(element) for element in altered):
        # One without an identity may have gained a part that gives it one.
        for gained in later.keys() - set(map(list_identity, old)):
            later[()] += later.pop(gained)
    for element in altered:
        own = list_identity(element)
        inner = replace(at, path=(*at.path, own))
        if own:
            inner = replace(inner, record=own, field="")
        options = [
            list(_differences(replace(inner, around=c) if own else inner, element, c, excused))
            for c in later[own][:MOST_CANDIDATES]
        ]
        if options:
            closest = min(options, key=len)
            del later[own][options.index(closest)]
            yield from closest
        elif own:
            gone = replace(inner, gone=True, before=element, after=ABSENT, around=element)
            yield from [] if excused(gone) else [gone]
        elif not excused(lost := replace(inner, before=element, after=ABSENT)):
            yield lost


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
