#!/usr/bin/env python3
"""Times the other commands on a usual input, and on one ten times its size."""

import subprocess
import tempfile
from pathlib import Path

import rig

# Every operation has one cause, and the store has every exchange.
RULES = """return 500 '{"message":"failed in request $request_id"}';"""


def main() -> None:
    binary = rig.restest()
    seconds: dict[str, list[float]] = {}
    for departments in (5, 50):
        with tempfile.TemporaryDirectory() as name, rig.nginx(Path(name), RULES) as url:
            folder = Path(name)
            document = str(rig.write_shop(folder, departments))
            count = f"schedule.requestsBeforeStopping={departments * 2000}"
            stop = ["--set", "schedule.stopAfterRequests=true", "--set", count]
            run = [binary, "run", document, "--url", url, "--store", *stop]
            for more in ([], ["--out", "other"]):
                subprocess.run(run + more, cwd=folder, capture_output=True, check=False)
            for command in (
                ["list", document, "--links"],
                ["sample", document, "--count", "10"],
                ["doctor", "restest-out"],
                ["report", "restest-out", "--report", "junit,sarif,har,markdown,wfc"],
                ["baseline", "restest-out"],
                ["replay", "restest-out"],
                ["recheck", "restest-out", "--out", "again"],
                ["export", "restest-out", "--as", "pytest", "--to", "exported"],
                ["merge", "restest-out", "other", "--out", "merged"],
            ):
                best = min(rig.measure([binary, *command], folder).seconds for _ in range(3))
                seconds.setdefault(command[0], []).append(best)
    print(f"{'ms':10} 100 operations, 10,000 requests; then ten times both")
    for command_name, times in seconds.items():
        print(f"{command_name:10}", *(f"{1000 * time:8.0f}" for time in times))


if __name__ == "__main__":
    main()
