"""A restest plugin that signs each request with HMAC-SHA256, under the key in SIGNING_KEY."""

import base64
import hmac
import json
import os
import sys
import time
from typing import Any
from urllib.parse import urlsplit

KEY = os.environ["SIGNING_KEY"].encode()


def sign(request: dict[str, Any]) -> dict[str, str]:
    body = request.get("body", {})
    content = body.get("text", "").encode() or base64.b64decode(body.get("base64", ""))
    now = str(int(time.time()))
    head = f"{now}\n{request['method']}\n{urlsplit(request['url']).path}\n"
    signature = hmac.new(KEY, head.encode() + content, "sha256").hexdigest()
    return {"X-Timestamp": now, "X-Signature": signature}


for line in sys.stdin.buffer:
    question = json.loads(line)
    answer: dict[str, Any] = {"id": question["id"]}
    if question["type"] == "hello":
        answer |= {"protocol": 1, "hooks": ["sign"]}
    else:
        answer["headers"] = sign(question["request"])
    print(json.dumps(answer), flush=True)
