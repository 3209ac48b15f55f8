#!/usr/bin/env python3
"""Times the other commands on a usual input, and on one ten times its size."""

import json
import subprocess
import tempfile
from pathlib import Path

import rig

# Every operation has one cause, and the store has every exchange.
RULES = """return 500 '{"message":"failed in request $request_id"}';"""
# Every creation gets a new id, so that it is the run's own.
CREATES = """return 200 '{"id":"$request_id"}';"""


def stop_after(requests: int) -> list[str]:
    count = f"schedule.requestsBeforeStopping={requests}"
    return ["--set", "schedule.stopAfterRequests=true", "--set", count]


def time_clean_up(binary: str, size: int) -> float:
    with tempfile.TemporaryDirectory() as name, rig.nginx(Path(name), CREATES) as url:
        folder = Path(name)
        run = [binary, "run", str(rig.write_shop(folder, size)), "--url", url]
        rig.measure(run + stop_after(size * 2000), folder)
        left = json.loads((folder / "restest-out/report.json").read_text())["safety"]["left"]
        print(f"clean-up has {sum(one['resources'] for one in left)} resources")
        return rig.measure([binary, "clean-up", "restest-out"], folder).seconds


def time_workflow(binary: str, steps: int) -> float:
    """A run that has little time for anything but the workflow."""
    step = {
        "operationPath": "{$sourceDescriptions.shop.url}#/paths/~1products/get",
        "successCriteria": [{"condition": "$statusCode == 200"}],
    }
    all_steps = [{"stepId": f"step{number}", **step} for number in range(steps)]
    with tempfile.TemporaryDirectory() as name, rig.nginx(Path(name), CREATES) as url:
        folder = Path(name)
        document = rig.write_shop(folder).name
        workflow = {
            "arazzo": "1.0.1",
            "info": {"title": "Reading", "version": "1"},
            "sourceDescriptions": [{"name": "shop", "url": document, "type": "openapi"}],
            "workflows": [{"workflowId": "read", "steps": all_steps}],
        }
        (folder / "workflow.json").write_text(json.dumps(workflow))
        run = [binary, "run", document, "--url", url, "--workflow", "workflow.json"]
        usage = rig.measure(run + stop_after(10 * steps), folder)
        report = json.loads((folder / "restest-out/report.json").read_text())
        print(f"the workflow of {steps} steps: {json.dumps(report['workflows'])}")
        return usage.seconds


def main() -> None:
    binary = rig.restest()
    seconds: dict[str, list[float]] = {}
    for departments in (5, 50):
        with tempfile.TemporaryDirectory() as name, rig.nginx(Path(name), RULES) as url:
            folder = Path(name)
            document = str(rig.write_shop(folder, departments))
            stop = stop_after(departments * 2000)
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
    seconds["clean-up"] = [time_clean_up(binary, size) for size in (5, 50)]
    seconds["workflow"] = [time_workflow(binary, steps) for steps in (20, 200)]
    print(f"{'ms':10} 100 operations, 10,000 requests; then ten times both")
    for command_name, times in seconds.items():
        print(f"{command_name:10}", *(f"{1000 * time:8.0f}" for time in times))


if __name__ == "__main__":
    main()
