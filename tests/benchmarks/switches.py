#!/usr/bin/env python3
"""Measures each `reach` switch off against on, on the arena's servers."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

import rig

SWITCHES = [
    "pursue",
    "makePrerequisites",
    "repair",
    "scoreLinks",
    "keepThingsAlive",
    "walkStates",
    "varyAccepted",
    "spendWhereItPays",
    "probe",
]


def measure(binary: str, off: str | None, options: argparse.Namespace) -> str:
    arena = rig.ROOT / "tests/arena"
    command: list[str | Path] = [
        arena / "arena",
        "--targets-dir",
        arena / "targets",
        "--targets-dir",
        arena / "trials",
    ]
    command += ["run", "--tool", "restest", "--budget", options.budget]
    command += ["--target", *options.targets, "--seed", *options.seeds]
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

    def mean(target: str, column: str) -> float:
        return float(statistics.mean(one[column] for one in results if one["target"] == target))

    cells = [
        f"{mean(name, 'ops_2xx'):.0f} / {mean(name, 'failures_500'):.0f}"
        for name in options.targets
    ]
    return " | ".join(cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", default=["gitea", "unleash", "platformatic"])
    parser.add_argument("--seeds", nargs="+", default=["1", "2", "3"])
    parser.add_argument("--budget", default="60", help="seconds")
    options = parser.parse_args()
    binary = rig.restest()
    print("| Off |", " | ".join(options.targets), "| (operations with a 2xx / distinct 500s)")
    for off in [None, *SWITCHES]:
        print(f"| {off or 'nothing'} | {measure(binary, off, options)} |", flush=True)


if __name__ == "__main__":
    main()
