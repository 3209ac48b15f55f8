"""Finds the requests that most likely did a piece of harm."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from .changes import ABSENT
from .exchanges import Exchange, parsed
from .reads import shape
from .records import IDS, NAMES, is_key, unwrapped, words
from .things import Thing
from .written import last_noun, leaves, plain, sent

SHOWN = 3
SHORTEST_NAME = 4  # shorter values, like 1, mean something only beside their field or collection
SHORTEST_HASH = 16

_REMOVES = re.compile(r"delete|remove|reset|clear|purge|archive|flush", re.IGNORECASE)
_NAMES, _PARENT, _ANSWER = "names it", "names its URL", "was answered with it"
_VALUE, _FIELD, _NEAR = "carries the new value", "sets the field", "only a similar path"
_SHARES = "shares a value with it"
_FIRST = "was the first to be answered with the new value"
_FOR_FIELD = "is named for the field"
_BARE = "an action with no key, on a similar path"

Clue = tuple[str, ...]  # its kind, then what is looked for
Clues = dict[Clue, tuple[float, str]]  # with a weight, and the reason to print


class Suspects:
    """Indexes a run's writes by what they carried. The rarer a shared clue, the more it weighs."""

    def __init__(self, run: list[Exchange]) -> None:
        self._writes = [exchange for exchange in run if exchange.may_write]
        self._having: dict[Clue, list[int]] = defaultdict(list)
        for number, write in enumerate(self._writes):
            for clue in set(_carried(write)):
                self._having[clue].append(number)
            for _, value in leaves(parsed(write.reply), ""):
                if len(value) >= SHORTEST_HASH:
                    self._having.setdefault(("first", value), [number])

    def of(self, thing: Thing) -> list[tuple[Exchange, list[str]]]:
        """The likeliest culprits, one for each operation, with the reasons."""
        scores: dict[int, float] = defaultdict(float)
        reasons: dict[int, set[str]] = defaultdict(set)
        clues = _of_place(thing) | _of_record(thing) | _of_values(thing)
        for clue, (weight, reason) in clues.items():
            having = self._having.get(clue, [])
            if clue[0] == "noun" and len(having) > len(self._writes) * 0.9:
                continue  # like "api"
            for number in having:
                scores[number] += weight * math.log(1 + len(self._writes) / len(having))
                reasons[number].add(reason)
        ours = {clue[-1] for clue in clues if clue[0] in ("value", "member", "pair")}
        for number in scores:
            scores[number] *= _likelihood(self._writes[number], thing, ours, reasons[number])
        best: dict[tuple[str, str], int] = {}
        ranked = sorted(scores, key=lambda n: (-scores[n], -n))
        for number in ranked:
            if len(best) == SHOWN or scores[number] < scores[ranked[0]] / 3:
                break
            best.setdefault((self._writes[number].method, self._writes[number].template), number)
        found = [(self._writes[n], sorted(reasons[n] - {_NEAR}) or [_NEAR]) for n in best.values()]
        if not any({_NAMES, _PARENT, _ANSWER} & reasons[n] for n in best.values()):
            # An action on everything carries no clue, so it would lose to any chance likeness.
            writes = (self._writes[n] for n in ranked)
            bare = {
                w.template: w for w in writes if _is_bare(w) and (w.method, w.template) not in best
            }
            found += [(write, [_BARE]) for write in list(bare.values())[:SHOWN]]
        return found


def _is_bare(write: Exchange) -> bool:
    carries = write.values or "?" in write.target or write.request.strip("{} ")
    return write.ok and write.status != 201 and not carries and write.method != "GET"


def _likelihood(write: Exchange, thing: Thing, ours: set[str], reasons: set[str]) -> float:
    elsewhere = sum(value not in ours for value in write.values)
    factor: float = 1 / (1 + 2 * elsewhere)
    factor *= 2 ** len({_NAMES, _FOR_FIELD} & reasons)
    if not write.ok:
        factor /= 2
    if write.status == 201 and _ANSWER not in reasons:
        factor /= 2  # it made something new
    lost = any(change.gone or change.after == ABSENT for change in thing.changes)
    if lost and not elsewhere and _REMOVES.search(f"{write.method} {write.target}"):
        factor *= 3
    return factor


def _carried(write: Exchange) -> Iterator[Clue]:
    for noun, value in _members(write.template, write.values):
        yield from (("member", noun, value), ("value", value))
    yield from (("noun", noun) for noun in _nouns(shape(write.template)))
    yield from (("last", noun) for noun in _nouns(last_noun(write.template)))
    for field, value in sent(write):
        yield from (("field", plain(field)), ("pair", plain(field), value), ("value", value))
        yield "member", _kind(field), value
        if _REMOVES.match(value):  # the verb is a value: ?action=delete_tasks
            yield from (("last", noun) for noun in _nouns(value))
    for field, value in unwrapped(parsed(write.reply)).items():
        if field in IDS:  # an upsert answers with the record that it overwrote
            yield "answer", _kind(last_noun(write.template)), str(value)
            yield "answer", str(value)


def _of_place(thing: Thing) -> Clues:
    template = thing.first.operation.partition(" ")[2]
    clues: Clues = {("noun", noun): (0.5, _NEAR) for noun in _nouns(shape(template))}
    clues |= {("last", noun): (1, _NEAR) for noun in _nouns(last_noun(template))}
    steps = thing.first.request.partition(" ")[2].partition("?")[0].split("/")
    pairs = zip(template.split("/"), steps, strict=False)
    values = tuple(unquote(step) for pattern, step in pairs if "{" in pattern)
    for noun, value in _members(template, values):
        clues["member", noun, value] = 1, _PARENT
        if len(value) >= SHORTEST_NAME:
            clues["value", value] = 1, _PARENT
    return clues


def _of_record(thing: Thing) -> Clues:
    first, clues = thing.first, Clues()
    record = unwrapped(first.around)
    nested = [*(step for step in first.path if isinstance(step, tuple)), first.record]
    names = {value for own in nested for field, value in own if field not in ("type", "kind")}
    names |= {str(record[field]) for field in IDS + NAMES if is_key(record.get(field))}
    for field, value in record.items():
        if is_key(value) and field not in IDS + NAMES:  # such as the project that it is in
            clues["member", _kind(field), str(value)] = 0.5, _SHARES
    for name in names:
        if len(name) >= SHORTEST_NAME:
            clues |= {("value", name): (2, _NAMES), ("answer", name): (2, _ANSWER)}
        for noun in map(_kind, (last_noun(first.operation), *first.fields)):
            clues |= {("member", noun, name): (1, _NAMES), ("answer", noun, name): (1, _ANSWER)}
    return clues


def _of_values(thing: Thing) -> Clues:
    clues: Clues = {}
    for change in thing.changes:
        if change.gone:
            continue
        field = "".join(change.fields[-1:]) or last_noun(change.operation)
        clues["field", plain(field)] = 1, _FIELD
        if change.fields:
            clues |= {("last", noun): (2, _FOR_FIELD) for noun in _nouns(field)}
        for name, value in set(leaves(change.after, field)) - set(leaves(change.before, field)):
            clues["pair", plain(name), value] = 2, _VALUE
            if len(value) > len("false") and value != ABSENT:
                clues |= {("value", value): (2, _VALUE), ("first", value): (4, _FIRST)}
        if change.after == ABSENT:
            for _, value in leaves(change.before, field):
                if len(value) >= SHORTEST_NAME:
                    clues["member", _kind(field), value] = 3, "names what was lost"
    return clues


def _members(template: str, values: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each of a path's values with the collection that it is in."""
    starts = [template[: found.start()] for found in re.finditer("{", template)]
    return [(_kind(last_noun(start)), v) for start, v in zip(starts, values, strict=False)]


def _nouns(text: str) -> list[str]:
    return [word.removesuffix("s") for word in words(text)]


def _kind(name: str) -> str:
    """The same for /projects, project and project_ids."""
    return "".join(noun for noun in _nouns(name) if noun != "id")
