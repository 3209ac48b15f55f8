"""A plugin that does as plugin.json says: for each type of question, an answer and more lines."""

import json
import sys
import time
from pathlib import Path

SCRIPT = json.loads(Path("plugin.json").read_text())

for line in sys.stdin.buffer:
    question = json.loads(line)
    cue = SCRIPT[question["type"]]
    if "if" in cue and cue["if"] not in json.dumps(question):
        cue = cue["else"]
    time.sleep(cue.get("sleep", 0))
    if "exit" in cue:
        sys.exit(cue["exit"])
    for extra in cue.pop("once", []):
        print(extra if isinstance(extra, str) else json.dumps(extra))
    print(json.dumps({"id": question["id"], **cue.get("answer", {})}), flush=True)
