"""A restest plugin that gives every field called `iban` a number whose check digits are right."""

import json
import random
import sys
from typing import Any


def iban() -> str:
    account = f"{random.randrange(10**18):018}"
    # ISO 13616: D is 13 and E is 14, and the whole must leave 1 when divided by 97.
    return f"DE{98 - int(account + '131400') % 97:02}{account}"


for line in sys.stdin.buffer:
    question = json.loads(line)
    answer: dict[str, Any] = {"id": question["id"]}
    if question["type"] == "hello":
        random.seed(question["seed"])
        answer |= {"protocol": 1, "hooks": ["values"], "places": ["iban"]}
    else:
        answer["set"] = {place: iban() for place in question["places"]}
    print(json.dumps(answer), flush=True)
