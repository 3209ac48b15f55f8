"""Finds the requests that most likely did a piece of harm."""

from __future__ import annotations

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, unquote

from .changes import ABSENT
from .exchanges import Exchange, parsed
from .reads import may_act, shape
from .records import IDS, NAMES, is_key, unwrapped, words
from .things import Thing

SHOWN = 3
SHORTEST_NAME = 4  # shorter values, like 1, mean something only beside their field or collection

Clue = tuple[str, ...]  # its kind, then what is looked for


class Suspects:
    """Indexes a run's writes by what they carried. The rarer a shared clue, the more it weighs."""

    def __init__(self, run: list[Exchange]) -> None:
        self._writes = [
            e for e in run if e.method not in ("GET", "HEAD", "OPTIONS") or may_act(e.template)
        ]
        self._having: dict[Clue, list[int]] = defaultdict(list)
        for number, write in enumerate(self._writes):
            for clue in set(_carried(write)):
                self._having[clue].append(number)

    @property
    def written(self) -> set[str]:
        """The fields that the run sent values for."""
        return {clue[1] for clue in self._having if clue[0] == "field"}

    def of(self, thing: Thing) -> list[tuple[Exchange, list[str]]]:
        """The likeliest culprits, one for each operation, with the reasons."""
        scores: dict[int, float] = defaultdict(float)
        reasons: dict[int, set[str]] = defaultdict(set)
        clues = _clues(thing)
        for clue, (weight, reason) in clues.items():
            having = self._having.get(clue, [])
            for number in having:
                scores[number] += weight * math.log(1 + len(self._writes) / len(having))
                reasons[number].add(reason)
        ours = {clue[-1] for clue in clues if clue[0] in ("value", "step", "pair")}
        for number in scores:
            write = self._writes[number]
            scores[number] /= 1 + 2 * sum(value not in ours for value in write.values)
            scores[number] *= 1 if write.ok else 0.5
            if thing.first.gone and _REMOVES.search(f"{write.method} {write.template}"):
                scores[number] *= 3
        best: dict[tuple[str, str], int] = {}
        for number in sorted(scores, key=lambda n: (-scores[n], -n)):
            if len(best) == SHOWN or scores[number] < scores[next(iter(best.values()), number)] / 2:
                break
            best.setdefault((self._writes[number].method, self._writes[number].template), number)
        return [(self._writes[n], sorted(reasons[n] - {_NEAR}) or [_NEAR]) for n in best.values()]


_REMOVES = re.compile(r"delete|remove|reset|clear|purge|archive|flush", re.IGNORECASE)
_NAMES, _VALUE, _FIELD = "names it", "carries the new value", "sets the field"
_NEAR = "only a similar path"


def _carried(write: Exchange) -> Iterator[Clue]:
    path, _, query = write.target.partition("?")
    yield from _steps(path)
    yield from _nouns(write.template)
    body = parsed(write.request)
    if body is None:  # a form, or JSON that was cut short
        query += "&" + write.request
        body = [dict([pair]) for pair in re.findall(r'"([^"]+)": ?"?([^",{}\[\]]+)', write.request)]
    pairs = [
        (name, part) for name, value in parse_qsl(query) for part in {value, *value.split(",")}
    ]
    for field, value in (*pairs, *_leaves(body)):
        yield from (("field", field), ("pair", field, value), ("value", value))
    yield from (("value", value) for value in write.values)
    for field, value in unwrapped(parsed(write.reply)).items():
        if field in IDS:  # an upsert answers with the record that it overwrote
            yield from (("answer", str(value)),)


def _clues(thing: Thing) -> dict[Clue, tuple[float, str]]:
    first = thing.first
    clues: dict[Clue, tuple[float, str]] = dict.fromkeys(_nouns(first.operation), (0.5, _NEAR))
    path, template = first.request.split()[1].partition("?")[0], first.operation.split()[1]
    for step, pattern in zip(_steps(path), template.split("/")[1:], strict=False):
        if "{" in pattern:
            clues[step] = 2, "names its URL"
            clues["value", step[-1]] = len(step[-1]) >= SHORTEST_NAME, "names its URL"
    record = unwrapped(first.around)
    names = {str(record[field]) for field in IDS + NAMES if is_key(record.get(field))}
    outer = [step for step in first.path if isinstance(step, tuple)]
    names |= {
        value for own in (*outer, first.record) for f, value in own if f not in ("type", "kind")
    }
    for name in names:
        for collection in (*shape(template).split("/")[-2:], *first.fields):
            clues["step", collection, name] = 2, _NAMES
        weight = 2 if len(name) >= SHORTEST_NAME else 0.3
        clues["value", name] = weight, _NAMES
        clues["answer", name] = weight, "was answered with it"
    for change in thing.changes:
        if not change.gone:
            field = "".join(change.fields[-1:])
            clues["field", field] = 0.5, _FIELD
            clues |= dict.fromkeys(_nouns(field), (0.5, _NEAR))
            for _, value in set(_leaves(change.after)) - set(_leaves(change.before)):
                clues["pair", field, value] = 1.5, _VALUE
                if len(value) > SHORTEST_NAME + 1 and value != ABSENT:  # longer than "false"
                    clues["value", value] = 1.5, _VALUE
    return clues


def _steps(path: str) -> list[Clue]:
    steps = [unquote(step) for step in path.split("/")]
    return [("step", *pair) for pair in itertools.pairwise(steps)]


def _nouns(template: str) -> list[Clue]:
    return [("noun", word.removesuffix("s")) for word in words(shape(template.split(" ")[-1]))]


def _leaves(value: Any, field: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, field)
    else:
        yield field, str(value).lower() if isinstance(value, bool) else str(value)
