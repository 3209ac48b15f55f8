"""Runs restest against a Werkzeug server that parses every body that is meant to work."""

import csv
import gzip
import io
import json
import logging
import subprocess
import sys
import tempfile
import threading
import wave
import zipfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from PIL import Image
from pypdf import PdfReader
from werkzeug import Request, Response
from werkzeug.serving import make_server

TEXT = {"type": "string"}
FILE = {"type": "string", "format": "binary"}
NUMBERS = {"type": "array", "items": {"type": "integer"}, "minItems": 2}
AWKWARD = 'a&b=c; "é" <d>\n+%'


def record(**members: Any) -> dict[str, Any]:
    return {"type": "object", "properties": members, "required": list(members)}


def picture(kind: str) -> Callable[[bytes], object]:
    return lambda data: Image.open(io.BytesIO(data), formats=[kind]).convert("RGB").width


def archive(data: bytes) -> object:
    with zipfile.ZipFile(io.BytesIO(data)) as opened:
        return opened.read(opened.namelist()[0])


def sound(data: bytes) -> object:
    with wave.open(io.BytesIO(data)) as opened:
        return opened.readframes(1)


# Each gives something true for a sound file of its type.
READERS: dict[str, Callable[[bytes], object]] = {
    "image/png": picture("PNG"),
    "image/jpeg": picture("JPEG"),
    "image/gif": picture("GIF"),
    "image/svg+xml": lambda data: ElementTree.fromstring(data).tag.endswith("svg"),
    "application/pdf": lambda data: (
        PdfReader(io.BytesIO(data), strict=True).pages[0].extract_text()
    ),
    "application/zip": archive,
    "application/gzip": gzip.decompress,
    "audio/wav": sound,
    "text/csv": lambda data: next(csv.DictReader(io.StringIO(data.decode())))["name"],
    "text/plain": bytes.decode,
}


def form(request: Request) -> object:
    numbers = [int(text) for text in request.form.getlist("numbers")]
    nested = json.loads(request.form["nested"])
    return len(numbers) >= 2 and nested["inner"] and request.form["note"] == AWKWARD


def uploads(request: Request) -> object:
    files = [file for name in request.files for file in request.files.getlist(name)]
    kinds = [file.mimetype for file in files if READERS[file.mimetype](file.read())]
    return form(request) and kinds == ["application/pdf", "image/png", "text/csv", "text/csv"]


def markup(request: Request) -> object:
    return ElementTree.fromstring(request.data).findtext("note") == AWKWARD


def raw(request: Request) -> object:
    return READERS[request.mimetype](request.get_data())


FIELDS = {"note": {"const": AWKWARD}, "numbers": NUMBERS, "nested": record(inner=TEXT)}
SHEETS = {"type": "array", "items": FILE, "minItems": 2, "maxItems": 2}
Kind = tuple[str, dict[str, Any], Callable[[Request], object]]
KINDS: list[Kind] = [
    ("application/x-www-form-urlencoded", {"schema": record(**FIELDS)}, form),
    (
        "multipart/form-data",
        {
            "schema": record(**FIELDS, paper=FILE, avatar=FILE, sheets=SHEETS),
            "encoding": {
                "paper": {"contentType": "application/pdf, image/png"},
                "sheets": {"contentType": "text/csv"},
            },
        },
        uploads,
    ),
    ("application/xml", {"schema": record(**FIELDS)}, markup),
    ("*/*", {"schema": record(**FIELDS)}, lambda request: request.get_json()["note"] == AWKWARD),
    ("image/*", {}, raw),
    *((media_type, {"schema": FILE}, raw) for media_type in READERS),
]
PLAN = {
    "version": 2,
    "strategies": [
        {"name": "plain", "share": 100, "kind": "nominal", "sources": [{"source": "random"}]}
    ],
}


def main(binary: str) -> None:
    parsed: Counter[int] = Counter()
    failures: list[str] = []

    @Request.application
    def serve(request: Request) -> Response:
        index = int(request.path[len("/kind") :])
        # Werkzeug prints what a parser raises, and the entry then stays.
        failures.append(KINDS[index][0])
        if KINDS[index][2](request):
            failures.remove(KINDS[index][0])
            parsed[index] += 1
        return Response(status=204)

    paths = {
        f"/kind{index}": {
            "post": {
                "requestBody": {"required": True, "content": {media_type: media}},
                "responses": {"204": {"description": "Read"}},
            }
        }
        for index, (media_type, media, _) in enumerate(KINDS)
    }
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, serve, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "api.json").write_text(json.dumps({"openapi": "3.1.0", "paths": paths}))
        Path(folder, "plan.json").write_text(json.dumps(PLAN))
        url = f"http://127.0.0.1:{server.server_port}"
        command = ["run", "api.json", "--url", url, "--campaign", "plan.json"]
        command += ["--set", "schedule.stopAfterRequests=true"]
        command += ["--set", f"schedule.requestsBeforeStopping={10 * len(KINDS)}"]
        subprocess.run([Path(binary).resolve(), *command], cwd=folder, check=False)
    server.shutdown()
    failures += [kind[0] for at, kind in enumerate(KINDS) if not parsed[at]]
    if failures:
        sys.exit("not parsed: " + ", ".join(sorted(set(failures))))
    print(f"{parsed.total()} bodies of {len(KINDS)} kinds were parsed")


if __name__ == "__main__":
    main(sys.argv[1])
