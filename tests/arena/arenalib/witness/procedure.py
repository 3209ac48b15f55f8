"""Fill, read twice, run again, read again. Only for use inside `isolated`."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from ..isolation import SCRATCH
from ..operations import Operations
from ..score import Json
from ..stage import EXCHANGES, SERVER_LOG, Stage
from ..targets import ArenaError, Target
from ..tools import TOOLS, Job
from .crawl import Crawl
from .exchanges import Exchange, unrefused
from .quiet import wait_until_quiet
from .reader import Reading
from .reads import reads_of
from .reread import reread
from .verdict import Evidence, Verdict

KEPT = SCRATCH / "witness"
GRACE = 60  # seconds after its budget in which a run puts things back and writes its report
QUIET_BEFORE = 30  # seconds at most; work left over from the filling would pass for harm
QUIET_AFTER = 10
READ_TIMEOUT = 8
LAST_WRITES = 8  # shown when the server or the credential is lost
FILL_OPTIONS = [
    "--exclude=DELETE *",  # else it deletes its richest resources, with all their children
    "--set=reach.harshValuesAfter=1",  # they may end the server, or break its lists
    "--set=engine.mostRequestsPerMinute=15000",  # makes no more than can be read
]


@dataclass(frozen=True)
class Plan:
    fill: int
    read: int
    budget: int
    seeds: list[int]
    keep: Path | None

    @property
    def limit(self) -> int:
        waits = 2 * GRACE + QUIET_BEFORE + QUIET_AFTER
        return self.fill + self.budget + 10 * self.read + waits + 300


def witness(target: Target, plan: Plan) -> Json:
    """Print the harm that was done, and return the server's row of the table."""
    KEPT.mkdir()
    row: Json = {"target": target.name}
    try:
        _Procedure(target, plan).follow(row)
    except ArenaError as error:
        row["failure"] = str(error)
    if plan.keep:
        folder = plan.keep / target.name
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(KEPT, folder)
        for file in (SERVER_LOG, EXCHANGES, target.document):
            if file.exists():
                shutil.copy(file, folder)
    return row


class _Procedure:
    def __init__(self, target: Target, plan: Plan) -> None:
        self._target, self._plan = target, plan
        self._document = json.loads(target.document.read_bytes())
        self._operations = Operations(self._document, target.base)
        self._stage = Stage.fresh(target, log_writes=True)

    def follow(self, row: Json) -> None:
        target, plan = self._target, self._plan
        options = list(FILL_OPTIONS)
        if target.lockouts:
            names = self._operations.names
            options += [f"--exclude={name}" for name in names if re.search(target.lockouts, name)]
        filling = self._run("run-1", plan.fill, plan.seeds[0], options)
        self._check_health("run 1", filling)
        notes = [] if wait_until_quiet(QUIET_BEFORE) else ["busy before run 2"]

        crawl = Crawl(reads_of(self._document), self._operations, target.base)
        crawl.learn(filling)
        first = _kept("first", crawl.run(self._send, plan.read))
        before = _kept("before", reread(self._send, crawl.requests, crawl.own_urls, first))

        options = [f"--set={setting}" for setting in target.witness.settings]
        testing = self._run("run-2", plan.budget, plan.seeds[1], options)
        reached = {(e.method, e.template) for e in testing if e.ok and e.template}
        row |= {"unread": crawl.unread, "reach": f"{len(reached)}/{len(self._operations.names)}"}
        self._check_health("run 2", testing)
        notes += [] if wait_until_quiet(QUIET_AFTER) else ["busy after run 2"]
        after = _kept("after", reread(self._send, crawl.requests, crawl.own_urls, before))
        self._check_health("the last reading", testing)

        verdict = Verdict(Evidence(filling, first, before, testing, after), target.witness.excuses)
        if report := verdict.report(everything=False):
            print(f"== {target.name}\n{report}")
        if plan.keep:
            (KEPT / "harm.txt").write_text(verdict.report(everything=True), errors="replace")
        row |= verdict.figures | {"failure": verdict.failure, "notes": notes}

    def _send(self, method: str, url: str, body: bytes | None) -> tuple[int, dict[str, str], bytes]:
        return self._stage.ask(method, self._target.base + url, body, READ_TIMEOUT)

    def _run(self, name: str, budget: int, seed: int, options: list[str]) -> list[Exchange]:
        """Unlike a measured run, it is left to end by itself, since it may put things back."""
        tool, log = TOOLS["restest"], KEPT / f"{name}.log"
        job = Job(self._stage, self._target.document, budget, seed, KEPT / name)
        began = time.monotonic()
        try:
            with log.open("wb") as output:
                subprocess.run(
                    [tool.program(), *tool.arguments(job), *options],
                    cwd=KEPT, timeout=budget + GRACE, check=False,
                    stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                )  # fmt: skip
        except subprocess.TimeoutExpired:
            raise ArenaError(f"{name} did not end") from None
        time.sleep(0.5)  # for the referee to write out its log
        exchanges = unrefused(EXCHANGES, self._operations, began)
        if not any(e.ok and e.method != "GET" for e in exchanges):
            print(log.read_text(errors="replace")[-2000:])
            raise ArenaError(f"{name} wrote nothing")
        return exchanges

    def _check_health(self, after: str, run: list[Exchange]) -> None:
        alive = self._stage.server_alive()
        if alive and self._stage.credential_valid() is not False:
            return
        # One for each operation, since those that need no credential go on succeeding.
        last = {(e.method, e.template): e for e in run if e.ok and e.may_write}
        print(f"== {self._target.name}: the last writes that succeeded")
        for exchange in sorted(last.values(), key=lambda e: e.line)[-LAST_WRITES:]:
            print(f"    {exchange}")
        raise ArenaError(f"{'credential lost' if alive else 'server dead'} after {after}")


def _kept(name: str, reading: Reading) -> Reading:
    lines = (json.dumps({"request": request} | vars(view)) for request, view in reading.items())
    (KEPT / f"{name}.jsonl").write_text("".join(f"{line}\n" for line in lines))
    return reading
