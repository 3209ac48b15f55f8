"""Finds the records in a reply, and what identifies each."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import Any

Record = dict[str, Any]
Identity = tuple[tuple[str, str], ...]  # (field, value) pairs; empty if nothing identifies it

IDS = ("id", "_id", "uid", "uuid")
NAMES = ("name", "key", "slug", "login", "username", "sha", "ref", "path", "ip", "secret")
_QUALIFIERS = ("type", "kind")  # a DNS name, say, has one record of each type
_REFERENCE = re.compile(r"(_id|Id|Uid)$")


@functools.cache
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name))


def is_key(value: object) -> bool:
    return isinstance(value, str | int) and not isinstance(value, bool) and value != ""


def identity(record: object) -> Identity:
    if not isinstance(record, dict):
        return ()
    keys = {field: str(value) for field, value in record.items() if is_key(value)}
    for field in IDS:
        if field in keys:
            return ((field, keys[field]),)
    for field in NAMES:
        if field in keys:
            return tuple((f, keys[f]) for f in (field, *_QUALIFIERS) if f in keys)
    return tuple(sorted(pair for pair in keys.items() if _REFERENCE.search(pair[0])))


def list_identity(record: object) -> Identity:
    """The identity of a list's element, which may be a wrapper: {"info": {"id": 1}, ...}."""
    if (own := identity(record)) or not isinstance(record, dict):
        return own
    return next(filter(None, map(identity, record.values())), ())


def listed(body: Any) -> list[Any]:
    """The list that a reply is, or wraps. It is part of `body`, not a copy."""
    if isinstance(body, list):
        return body
    if not isinstance(body, dict) or any(field in body for field in (*IDS, "name")):
        return []
    lists = [v for v in body.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    return max(lists, key=len, default=[])


def unwrapped(body: Any) -> Record:
    """The record that a reply is, or wraps: {"data": {"id": 1}}."""
    if not isinstance(body, dict):
        return {}
    return next((value for value in (body, *body.values()) if identity(value)), body)


def as_rows(body: Any) -> Any:
    """Turn a table that comes as columns, {"ids": [...], "texts": [...]}, into records."""
    if not isinstance(body, dict) or not isinstance(ids := body.get("ids"), list):
        return body
    columns = {k: v for k, v in body.items() if isinstance(v, list) and len(v) == len(ids)}
    columns["id"] = columns.pop("ids")
    columns.pop("include", None)  # names the columns, and may be as long as one by chance
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def identities(body: Any) -> Iterator[Identity]:
    """Those of all the records in a reply, at any depth."""
    if isinstance(body, dict):
        if found := identity(body):
            yield found
        body = list(body.values())
    if isinstance(body, list):
        for value in body:
            if isinstance(value, dict | list):
                yield from identities(value)
