#!/usr/bin/env python3
"""Measures each `reach` switch off against on, on the arena's servers."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import rig

TARGETS = ["gitea", "label-studio", "prefect", "temporal", "unleash", "zenml"]
COLUMNS = ["ops_2xx", "auc_2xx", "messages", "failures_500"]


def switches(binary: str) -> list[str]:
    command = [binary, "run", "--print-settings"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    group = printed.partition("\nreach:\n")[2].partition("\n\n")[0]
    pairs = (line.partition("#")[0].strip().partition(": ") for line in group.splitlines())
    return [name for name, _, value in pairs if value == "true"]


def measure(binary: str, off: str | None, seed: str, options: argparse.Namespace) -> str:
    command: list[str | Path] = [rig.ROOT / "tests/arena/arena", "run", "--tool", "restest"]
    command += ["--budget", options.budget, "--target", *options.targets, "--seed", seed]
    if options.json:
        command += ["--json", f"{options.json}-{off or 'nothing'}.jsonl"]
    with tempfile.TemporaryDirectory() as folder:
        wrapper = Path(folder) / "restest"
        setting = f"--set reach.{off}=false" if off else ""
        wrapper.write_text(f'#!/bin/sh\nexec "{binary}" "$@" {setting}\n')
        wrapper.chmod(0o755)
        env = os.environ | {"RESTEST_BIN": str(wrapper)}
        printed = subprocess.run(
            command, env=env, capture_output=True, text=True, check=True
        ).stdout
    results = [json.loads(line) for line in printed.splitlines()]
    return " | ".join(f"{sum(one[column] for one in results):.0f}" for column in COLUMNS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", default=TARGETS)
    parser.add_argument("--seeds", nargs="+", default=["1"])
    parser.add_argument("--off", nargs="+", help="switches, or `nothing` (default: each in turn)")
    parser.add_argument("--budget", default="60", help="seconds")
    parser.add_argument("--json", metavar="PREFIX", help="keep the arena's results")
    options = parser.parse_args()
    binary = rig.restest()
    print("| Off | Seed |", " | ".join(COLUMNS), "| (sums over the servers)")
    for name in options.off or ["nothing", *switches(binary)]:
        for seed in options.seeds:
            row = measure(binary, None if name == "nothing" else name, seed, options)
            print(f"| {name} | {seed} | {row} |", flush=True)


if __name__ == "__main__":
    main()
