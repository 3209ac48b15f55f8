"""Reads one URL to the end of its pages."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from .reads import Read
from .records import Identity, as_rows, list_identity, listed

PAGE_SIZE = 200  # some servers refuse more
SMALLEST_CAP = 20  # servers cut pages shorter than was asked, but not shorter than this

_SIZE = re.compile(r"_?(limit|size|per_?page|(maximum)?page_?size)", re.IGNORECASE)
_PLACE = re.compile(r"_?(page|offset|from|cursor|token|(next)?page_?token)", re.IGNORECASE)
_DETAIL = re.compile(r"hydrate|expand|full|verbose")
_NEXT = re.compile(r"next(_?page)?(_?token|_?cursor)?", re.IGNORECASE)
_TOTAL = re.compile(r"count|total(_?count|_?events)?", re.IGNORECASE)

Query = dict[str, Any]
# (method, path and query, JSON body) to (status, headers, body); status 0 is no answer.
Send = Callable[[str, str, bytes | None], tuple[int, dict[str, str], bytes]]


@dataclass(frozen=True)
class Request:
    read: Read = field(compare=False)
    path: str
    query: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return f"{self.read.method} {self.path}{'?' * bool(self.query)}{urlencode(self.query)}"


@dataclass
class View:
    """What a request showed. The records of later pages are joined to those of the first."""

    operation: str
    status: int
    body: Any
    whole: bool = True  # False if the list goes on beyond what was read
    unjudged: int = 0  # records of an earlier reading that could be neither found nor ruled out

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300


Reading = dict[str, View]  # by request


def is_paging(name: str) -> bool:
    return bool(_SIZE.fullmatch(name) or _PLACE.fullmatch(name))


def look(send: Send, request: Request, pages: int, wanted: set[Identity] | None = None) -> View:
    """Read at most `pages` pages, and no more once all the `wanted` records have been seen."""
    read = request.read
    query: Query | None = _first_page(read) | dict(request.query)
    status, headers, body = _ask(send, request, query or {})
    view = View(read.name, status, body)
    if not view.ok:
        return view
    records = page = listed(body)
    seen = set(map(list_identity, records))
    while page and (query := _next_page(read, query or {}, headers, body, len(page))):
        pages -= 1
        if not pages or (wanted is not None and () not in wanted and wanted <= seen):
            view.whole = False
            break
        status, headers, body = _ask(send, request, query)
        if status != 200:
            view.whole = status == 404  # how some servers say that there is no such page
            break
        if (page := listed(body)) == records[: len(page)]:
            break  # the end, or a server that takes no notice of paging
        records += page
        seen.update(map(list_identity, page))
    if isinstance(view.body, dict) and (records or any(map(is_paging, read.inputs))):
        totals = [v for k, v in view.body.items() if _TOTAL.fullmatch(k) and isinstance(v, int)]
        view.whole &= max(totals, default=0) <= len(records)
        view.body = {k: v for k, v in view.body.items() if not (_NEXT.fullmatch(k) or is_paging(k))}
    return view


def _ask(send: Send, request: Request, query: Query) -> tuple[int, dict[str, str], Any]:
    if request.read.method == "POST":
        status, headers, data = send("POST", request.path, json.dumps(query).encode())
    else:
        status, headers, data = send("GET", f"{request.path}?{urlencode(query)}".rstrip("?"), None)
    try:
        return status, headers, as_rows(json.loads(data, parse_constant=str))
    except (ValueError, RecursionError):
        return status, headers, data.decode(errors="replace")


def _first_page(read: Read) -> Query:
    query: Query = {}
    for name, schema in read.inputs.items():
        if _SIZE.fullmatch(name):
            query[name] = int(min(PAGE_SIZE, schema.get("maximum", PAGE_SIZE)))
        elif _DETAIL.fullmatch(name) and schema.get("type") == "boolean":
            query[name] = "true"
    return query


def _next_page(
    read: Read, query: Query, headers: dict[str, str], body: Any, n: int
) -> Query | None:
    fields = body if isinstance(body, dict) else {}
    pointers = [value for name, value in fields.items() if _NEXT.fullmatch(name)]
    pointer = headers.get("next-page") or next(filter(None, pointers), None)
    places = [name for name in read.inputs if _PLACE.fullmatch(name)]
    if isinstance(pointer, str) and pointer.startswith("http"):
        return dict(parse_qsl(urlsplit(pointer).query))
    if pointer and places:
        return query | {places[0]: pointer}
    if pointers or n < SMALLEST_CAP:
        return None
    if "page" in places:
        return query | {"page": int(query.get("page", 1)) + 1}
    if "offset" in places:
        return query | {"offset": int(query.get("offset", 0)) + n}
    return None
