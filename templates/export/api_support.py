"""What the tests beside this file share. It needs only pytest.

Exported by restest-rs. PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import http.client
import json
import os
import re
import secrets
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime, timezone
from decimal import Decimal
from threading import Barrier
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import pytest

MOST_PAGES = 500
NOTHING: Any = object()
JSON_TYPES = {"null": type(None), "boolean": bool, "string": str, "array": list, "object": dict}


class SetUpError(Exception):
    """The test did not get far enough to tell whether the bug is there."""


failed_set_ups: list[str] = []


def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    is_ours = "api_support" in getattr(getattr(item, "module", None), "pytest_plugins", [])
    if is_ours and call.excinfo and not call.excinfo.errisinstance(AssertionError):
        failed_set_ups.append(item.nodeid)


def pytest_sessionfinish(session: pytest.Session) -> None:
    """Exits with 3 rather than 1 if all that failed was set-up."""
    if failed_set_ups and len(failed_set_ups) == session.testsfailed:
        session.exitstatus = 3


def need(is_so: object, otherwise: str) -> None:
    if not is_so:
        raise SetUpError(otherwise)


def setting(name: str) -> str:
    need(os.environ.get(name), f"set {name}")
    return os.environ[name]


def random(alphabet: str, length: int) -> str:
    return "".join(secrets.choice(alphabet) for _ in range(length))


def uri(value: object) -> str:
    return quote(str(value), safe="")


def usable(value: object) -> str:
    """An empty id or a dot would name something else."""
    is_word = isinstance(value, (str, int, float)) and str(value).isprintable()
    need(is_word and value not in ("", ".", ".."), "the reply lacks a value that is needed")
    return str(value)


def numeric(value: object) -> Any:
    need(re.fullmatch(r"-?\d[\d.eE+-]*", str(value)), "the reply lacks a number that is needed")
    return json.loads(str(value))


def segment(address: object) -> str:
    """The last of its path."""
    return usable(unquote(urlsplit(usable(address)).path.rstrip("/").rpartition("/")[2]))


def plain(value: Any) -> Any:
    """Leaves out case, outer spaces, the order of a list, and how a number, a flag or a time is written."""
    if value in ("", []):
        return None
    if isinstance(value, list):
        return sorted(map(plain, value), key=repr)
    if isinstance(value, (int, float)):
        return Decimal(str(value)) if isinstance(value, float) else Decimal(value)
    if not isinstance(value, str):
        return value
    text = value.strip()
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return Decimal(text)
    if re.fullmatch(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?)?", text):
        moment = datetime.fromisoformat(re.sub(r"\.\d+", "", text).replace("Z", "+00:00"))
        return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
    return text.lower()


def moment(text: str) -> tuple[Any, Decimal]:
    """With the fraction of a second that `plain` leaves out."""
    fraction = re.search(r":\d\d(\.\d+)", text)
    return plain(text), Decimal(fraction[1] if fraction else 0)


def masked(text: str) -> str:
    """An API may repeat a credential, which has no place in a log."""
    for name, value in os.environ.items():
        if name.startswith("API_") and name not in ("API_URL", "API_DISPOSABLE"):
            for word in re.findall(r"\S{7,}", value):
                text = text.replace(word, "REDACTED")
    return text


def spelt(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def typed(value: Any, *names: str) -> bool:
    """Whether it is of one of these types of JSON Schema."""
    if type(value) in (int, float):
        return "number" in names or ("integer" in names and value == int(value))
    return any(type(value) is JSON_TYPES.get(name) for name in names)


def find(value: Any, pointer: str) -> list[Any]:
    """The values at a JSON Pointer, in which `*` is each item."""
    found = [value]
    for step in pointer.split("/")[1:]:
        name, below = step.replace("~1", "/").replace("~0", "~"), []
        for one in found:
            if isinstance(one, dict) and name in one:
                below.append(one[name])
            elif isinstance(one, list) and (name == "*" or name.isdigit()):
                below += one if name == "*" else one[int(name) : int(name) + 1]
        found = below
    return found


def at(value: Any, pointer: str) -> Any:
    return next(iter(find(value, pointer)), None)


@dataclass(repr=False)
class Reply:
    asked: str
    status: int = 0
    """0 if none came."""
    headers: http.client.HTTPMessage = field(default_factory=http.client.HTTPMessage)
    text: str = ""

    def __repr__(self) -> str:
        said = "" if self.answered("401", "403") else f": {masked(self.text)[:300]!r}"
        return f"{self.asked} answered {self.status:03}{said}"

    def answered(self, *patterns: str) -> bool:
        """A pattern is such as 2xx or 404."""
        return f"{self.status:03}" in patterns or f"{self.status // 100}xx" in patterns

    def needs(self, *patterns: str) -> None:
        need(self.answered(*patterns), repr(self))

    def needs_other_than(self, *patterns: str) -> None:
        need(not self.answered(*patterns), repr(self))

    def header(self, name: str) -> str:
        return ", ".join(self.headers.get_all(name, []))

    def next_link(self) -> str:
        link = re.search(r'<([^>]*)>[^<]*[=" ]next\b', self.header("Link"))
        return link[1] if link else ""

    def is_json(self) -> bool:
        try:
            json.loads(self.text)
        except ValueError:
            return False
        return True

    def at(self, pointer: str) -> Any:
        need(self.is_json(), f"no JSON: {self!r}")
        return at(json.loads(self.text), pointer)

    def whole(self) -> dict[str, Any]:
        """As a rule sees it."""
        headers = {name.lower(): self.header(name) for name in self.headers}
        body = self.at("") if self.is_json() else self.text or None
        return {"status": self.status, "headers": headers, "body": body}

    def every(self, pointer: str, kind: type = object) -> list[Any]:
        values = [value for value in find(self.at(""), pointer) if isinstance(value, kind)]
        need(values, f"nothing to check at {pointer}: {self!r}")
        return values


@dataclass
class Pages:
    first: Reply
    key: str
    pages: list[list[Any]] = field(default_factory=list)

    @property
    def items(self) -> list[Any]:
        return [item for page in self.pages for item in page]

    @property
    def keys(self) -> list[str]:
        return [str(at(item, self.key)) for item in self.items]

    def item(self, key: object) -> Any:
        need(str(key) in self.keys, "the list does not show the item")
        return self.items[self.keys.index(str(key))]

    def values(self, pointer: str, keys: Iterable[object]) -> list[Any]:
        """In the order of the list. With no keys, of all the items."""
        wanted = set(map(str, keys)) or set(self.keys)
        values = [
            plain(at(item, pointer)) for item in self.items if str(at(item, self.key)) in wanted
        ]
        values = [value for value in values if value is not None]
        need(len(set(map(repr, values))) > 1, "the list has too few items to be out of order")
        return values


class Api:
    """With no path of its own, API_URL gets the usual one."""

    def __init__(self, usual_path: str, timeout: float) -> None:
        self.url = urlsplit(setting("API_URL"))
        need(self.url.scheme in ("http", "https"), "API_URL must begin with http:// or https://")
        self.path = self.url.path.rstrip("/") or usual_path
        self.timeout = timeout
        self.has_connected = False

    def send(
        self,
        method: str,
        target: str,
        headers: dict[str, str] | None = None,
        body: Any = NOTHING,
        raw: bytes | None = None,
        start: Barrier | None = None,
    ) -> Reply:
        """`body` is sent as JSON, and `raw` as it is."""
        __tracebackhide__ = True  # pytest would print the credential among the arguments.
        asked = f"{method} {target.partition('?')[0]}"
        if body is not NOTHING:
            raw = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()
        kind = (
            http.client.HTTPSConnection
            if self.url.scheme == "https"
            else http.client.HTTPConnection
        )
        connection = kind(self.url.hostname or "", self.url.port, timeout=self.timeout)
        try:
            connection.connect()
            self.has_connected = True
            if start:
                start.wait(self.timeout)
            lines = {name: value.encode() for name, value in (headers or {}).items()}
            connection.request(method, self.path + target, raw, lines)
            reply = connection.getresponse()
            return Reply(
                asked, reply.status, reply.headers, reply.read().decode("utf-8-sig", "replace")
            )
        except (ValueError, http.client.InvalidURL):
            raise SetUpError(
                f"{asked} could not be sent; is there a line break in a credential?"
            ) from None
        except (OSError, http.client.HTTPException) as error:
            if not self.has_connected:
                raise SetUpError(f"cannot connect to API_URL: {error}") from None
            return Reply(asked)
        finally:
            connection.close()

    def at_once(self, copies: int, method: str, target: str, **rest: Any) -> list[Reply]:
        """The worst reply comes last."""
        __tracebackhide__ = True
        start = Barrier(copies)
        with ThreadPoolExecutor(copies) as pool:
            sent = [
                pool.submit(self.send, method, target, start=start, **rest) for _ in range(copies)
            ]
        for one in sent:
            need(not one.exception(), f"{method} could not be sent at once: {one.exception()}")
        return sorted((one.result() for one in sent), key=lambda reply: reply.status or 1000)

    def walk(
        self,
        start: str,
        items: str,
        key: str,
        turn: Any,
        opening: str = "",
        headers: dict[str, str] | None = None,
    ) -> Pages:
        """Reads every page. Given the last reply and the pages so far, `turn` gives the way to the next.

        That is a parameter with its value, or a link. Only a link's query is taken, so the credential
        stays with this API.
        """
        __tracebackhide__ = True
        reply = self.send("GET", (start + opening).rstrip("?&"), headers)
        reply.needs("2xx")
        pages = Pages(reply, key)
        previous = None
        # Some APIs answer a page past the end with the last one again.
        while (page := reply.at(items)) and (keys := [at(item, key) for item in page]) != previous:
            pages.pages.append(page)
            need(len(pages.pages) < MOST_PAGES, "the list is too long; try a fresh server")
            previous, onward = keys, turn(reply, pages)
            if isinstance(onward, tuple) and onward[1] not in (None, ""):
                reply = self.send("GET", f"{start}{onward[0]}={uri(onward[1])}", headers)
            elif isinstance(onward, str) and "?" in onward:
                reply = self.send(
                    "GET", f"{start.partition('?')[0]}?{urlsplit(onward).query}", headers
                )
            else:
                break
            if reply.answered("400", "404", "416", "422"):
                break
            reply.needs("2xx")
        return pages
