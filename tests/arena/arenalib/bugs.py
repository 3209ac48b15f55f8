"""Precision and recall of kept restest runs against the model-labelled lists in bugs/."""

from __future__ import annotations

import json
import re
import tomllib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from .compare import table
from .score import Json
from .targets import HOME, ArenaError

KINDS = {"real", "lenient", "load", "waits", "off", "network", "nonsense", "public", "unsure"}
FIELDS = {"code", "operation", "message", "trigger", "reproduces", "request", "reply"}
COUNTS = ["runs", "entries", "real", "duplicates", "not real", "unlabelled"]


@dataclass(frozen=True)
class Root:
    """One thing that a maintainer would fix once. README.md describes the fields."""

    name: str
    kind: str
    why: str
    match: list[dict[str, str]]

    def __post_init__(self) -> None:
        if self.kind not in KINDS or not all(FIELDS.issuperset(one) for one in self.match):
            raise ValueError(f"{self.name}: an unknown kind, or an unknown key in a matcher")

    def matches(self, texts: dict[str, str]) -> bool:
        return any(
            all(re.search(pattern, texts[key]) for key, pattern in ({"code": "100"} | one).items())
            for one in self.match
        )


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    reproduces: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def add(self, other: Tally) -> None:
        self.counts += other.counts
        self.reproduces += other.reproduces

    def note(self, verdict: str, words: str) -> None:
        self.counts[verdict] += 1
        self.notes.append(f"{verdict}: {words}")


def roots_of(target: str) -> list[Root]:
    path = HOME / "bugs" / f"{target}.toml"
    try:
        return [Root(**root) for root in tomllib.loads(path.read_text())["root"]]
    except (OSError, ValueError, TypeError) as error:
        raise ArenaError(f"cannot read {path}: {error}") from None


def _texts(cause: Json, operations: dict[str, str]) -> dict[str, str]:
    step = (cause["steps"] or [{}])[-1]
    request = step.get("request", {})
    headers = [f"{header['name']}: {header['value']}" for header in request.get("headers", [])]
    body = request.get("body", {}).get("text", "")
    return {
        "code": str(cause["code"]),
        "operation": operations.get(cause["operation"], ""),
        "message": "\n".join([cause["summary"], *cause["details"]]),
        "trigger": cause.get("trigger") or "",
        "reproduces": cause["reproduces"],
        "request": "\n".join([request.get("url", ""), *headers, body]),
        "reply": step.get("outcome", {}).get("body", {}).get("text", ""),
    }


def judge(report: Json, roots: list[Root]) -> Tally:
    operations = {op["operation"]: f"{op['method']} {op['path']}" for op in report["operations"]}
    causes = {cause["id"]: cause for cause in report["causes"]}
    found: dict[str, str] = {}

    def label(entry: Json) -> tuple[Root | None, str]:
        # A bug has steps and a message of its own, in the operation of its first cause.
        first = causes[entry.get("causes", [entry["id"]])[0]]
        texts = _texts({"operation": first["operation"]} | entry, operations)
        root = next((root for root in roots if root.matches(texts)), None)
        line = f"{entry['id']} {texts['operation']}: {entry['summary'][:100]}"
        if root and root.kind == "real":
            found.setdefault(root.name, f"{entry['severity']} {line}")
        return root, line

    for cause in causes.values():
        label(cause)
    tally, shown = Tally(), set()
    for entry in report["bugs" if "bugs" in report else "causes"]:
        root, line = label(entry)
        if entry["severity"] != "error":
            continue
        tally.counts["entries"] += 1
        tally.reproduces[entry["reproduces"]] += 1
        if root is None:
            tally.note("unlabelled", line)
        elif root.kind != "real":
            tally.note("not real", f"[{root.kind}: {root.name}] {line}")
        elif root.name in shown:
            tally.note("duplicates", f"[{root.name}] {line}")
        else:
            shown.add(root.name)
    for name in found.keys() - shown:
        tally.note("hidden", f"[{name}] {found[name]}")
    listed = sum(root.kind == "real" for root in roots)
    tally.counts.update(runs=1, real=len(shown), found=len(found), listed=listed)
    return tally


def report(kept: list[Path], verbose: bool) -> str:
    servers: dict[str, Tally] = defaultdict(Tally)
    total, sections = Tally(), []
    for folder in kept:
        if not (paths := sorted(folder.glob("*-restest-*/tool/out/report.json"))):
            raise ArenaError(f"{folder} holds no report of restest; see `arena run --keep`")
        for path in paths:
            run = path.parents[2]
            target = run.name.rpartition("-restest-")[0]
            tally = judge(json.loads(path.read_bytes()), roots_of(target))
            servers[target].add(tally)
            total.add(tally)
            if verbose and tally.notes:
                sections.append("\n  ".join([str(run), *sorted(tally.notes)]))
    rows = [["target", *COUNTS, "precision", "found", "listed", "recall", "hidden"]]
    rows += [_row(name, servers[name].counts) for name in sorted(servers)]
    rows.append(_row("total", total.counts))
    ways = ", ".join(f"{way} {count}" for way, count in total.reproduces.most_common())
    return "\n\n".join([*sections, table(rows), f"Entries by `reproduces`: {ways or 'none'}"])


def _row(name: str, counts: Counter[str]) -> list[str]:
    def share(part: str, whole: str) -> str:
        return f"{counts[part] / counts[whole]:.0%}" if counts[whole] else "-"

    precision = [*(str(counts[key]) for key in COUNTS), share("real", "entries")]
    recall = [str(counts["found"]), str(counts["listed"]), share("found", "listed")]
    return [name, *precision, *recall, str(counts["hidden"])]
