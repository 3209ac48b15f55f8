"""The values that a run sent, by field."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl

from .exchanges import Exchange, parsed
from .reads import shape
from .records import words


class Written:
    """Tells a value that a run set from one that the server worked out."""

    def __init__(self, run: list[Exchange]) -> None:
        self._values: dict[str, set[str]] = defaultdict(set)
        for exchange in run:
            if exchange.may_write and exchange.ok:
                for field, value in sent(exchange):
                    self._values[plain(field)].add(value)
        self._all = set().union(*self._values.values())

    def has(self, field: str) -> bool:
        return plain(field) in self._values

    def sets(self, field: str, value: Any) -> bool:
        return text(value) in self._values.get(plain(field), ())

    def names(self, value: str) -> bool:
        return value in self._all and not self.has(value)


def plain(field: str) -> str:
    """The same for stopWords, stop_words and stop-words."""
    return "".join(words(field)) or field


def last_noun(template: str) -> str:
    return shape(template).replace("/{}", "").rpartition("/")[2]


def sent(write: Exchange) -> Iterator[tuple[str, str]]:
    """Each (field, value) of a request. A value with no field goes by its path's last noun."""
    query, noun = write.target.partition("?")[2], last_noun(write.template)
    body = parsed(write.request)
    if body is None:  # a form, or JSON that was cut short
        query += "&" + write.request
        yield from re.findall(r'"([^"]+)": ?"?([^",{}\[\]]+)', write.request)
    else:
        yield from leaves(body, noun)
    for name, value in parse_qsl(query):
        yield from ((name, part) for part in {value, *value.split(",")})
    if write.method == "PUT" and write.template.endswith("}") and not write.request:
        yield noun, write.values[-1]  # PUT /topics/red


def leaves(value: Any, field: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from leaves(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner, field)
    else:
        yield field, text(value)


def text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)
