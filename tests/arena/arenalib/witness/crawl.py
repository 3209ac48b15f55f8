"""Finds out what there is to read, and reads it for the first time."""

from __future__ import annotations

import time
from collections import Counter, defaultdict, deque
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from ..operations import Operations
from .exchanges import Exchange, parsed
from .reader import Reading, Request, Send, View, is_paging, look
from .reads import PARAMETER, Read, shape, stem
from .records import (
    IDS,
    NAMES,
    Identity,
    Record,
    identities,
    is_key,
    list_identity,
    listed,
    unwrapped,
    words,
)

THREADS = 4
PAGES = 10
MOST_REQUESTS = 8000
BARREN_COST = 4  # a reply with no new record uses up this many of its operation's turns

Values = tuple[str, ...]


class Crawl:
    """Operations take turns, so that a crawl which is cut short has seen some of everything."""

    def __init__(self, reads: list[Read], operations: Operations, base: str) -> None:
        self.requests: list[Request] = []  # those that were answered with a 2xx
        self.own_urls: dict[str, dict[Identity, Request]] = defaultdict(dict)  # by list
        self._operations, self._base = operations, base
        self._reads = {read.name: read for read in reads}
        self._by_stem: dict[str, list[Read]] = defaultdict(list)
        for read in reads:
            self._by_stem[stem(read.template)].append(read)
        self._known: dict[str, set[Values]] = defaultdict(set)  # by stem
        self._worked: dict[str, set[Values]] = defaultdict(set)  # the same, in the filling run
        self._queries: dict[str, list[tuple[Request, Values]]] = defaultdict(list)
        self._waiting: dict[str, deque[tuple[Request, Values]]] = defaultdict(deque)
        self._queued: set[str] = set()
        self._turns: Counter[str] = Counter()
        self._answered: set[str] = set()  # operations
        self._seen: set[Identity] = set()

    @property
    def unread(self) -> int:
        return sum(len(self._waiting[name]) for name in self._answered)

    def learn(self, filling: list[Exchange]) -> None:
        """Take the URLs that worked in the filling run, and the records that it made."""
        worked = [e for e in filling if e.ok and e.template]
        for exchange in worked:
            for count, place in enumerate(_stems(exchange.template), 1):
                self._worked[place].add(exchange.values[:count])
                self._found(place, exchange.values[:count])
            if exchange.method == "GET":
                self._learn_query(exchange)
        for exchange in worked:
            if exchange.method == "POST" and (made := unwrapped(parsed(exchange.reply))):
                for _, place, item in self._items(
                    shape(exchange.template), exchange.values, [made]
                ):
                    self._found(place, item)

    def run(self, send: Send, seconds: float) -> Reading:
        self._found("", ())
        reading: Reading = {}
        running: dict[Future[View], tuple[Request, Values]] = {}
        deadline, left = time.monotonic() + seconds, MOST_REQUESTS
        with ThreadPoolExecutor(THREADS) as pool:
            while True:
                while len(running) < THREADS and left and (names := self._due(deadline)):
                    name = min(names, key=self._turns.__getitem__)
                    self._turns[name] += 1
                    left -= 1
                    request, values = self._waiting[name].popleft()
                    running[pool.submit(look, send, request, PAGES)] = request, values
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    (request, values), view = running.pop(future), future.result()
                    self._follow(request, values, view)
                    if view.ok:
                        reading[str(request)] = view
                        self.requests.append(request)
        self._drop_unproved_urls(reading)
        return reading

    def _due(self, deadline: float) -> list[str]:
        """The operations that may send now."""
        late = time.monotonic() > deadline
        # Each gets one turn, however slow the machine, and no second before its first answer:
        # a long poll would take up every thread.
        return [
            name
            for name, queue in self._waiting.items()
            if queue and (not self._turns[name] or (name in self._answered and not late))
        ]

    def _learn_query(self, exchange: Exchange) -> None:
        read = self._reads.get(f"GET {exchange.template}")
        if not read:
            return
        pairs = parse_qsl(urlsplit(exchange.target).query)
        query = sorted((k, v) for k, v in pairs if k in read.inputs and not is_paging(k))
        if read.required:
            self._queue(read, exchange.values, *(p for p in query if p[0] in read.required))
        elif query:
            request = Request(read, read.path(exchange.values), tuple(query))
            self._queries[read.name].append((request, exchange.values))

    def _found(self, place: str, values: Values) -> None:
        if values in self._known[place] or {"", ".", ".."} & set(values):
            return
        self._known[place].add(values)
        for read in self._by_stem.get(place, ()):
            self._queue(read, values)
        if len(values) == 1:  # /projects/7 leads to /tasks?project=7
            noun = words(place.split("/")[-2].removesuffix("s"))
            for read in self._by_stem[""]:
                for name in read.inputs:
                    if read.method == "GET" and words(name) in (noun, (*noun, "id")):
                        self._queue(read, (), (name, values[0]))

    def _queue(self, read: Read, values: Values, *query: tuple[str, str]) -> None:
        request = Request(read, read.path(values), query)
        if str(request) not in self._queued:
            self._queued.add(str(request))
            # The plain request comes first: it usually shows the most.
            queue = self._waiting[read.name]
            (queue.append if values or query else queue.appendleft)((request, values))

    def _follow(self, request: Request, values: Values, view: View) -> None:
        read, known = request.read, len(self._seen)
        if view.ok:
            self._seen.update(identities(view.body))
        if len(self._seen) == known:
            self._turns[read.name] += BARREN_COST - 1
        if view.status:
            self._answered.add(read.name)
        if view.status in (400, 422):  # it needs a query, though the document does not say so
            for logged, its_values in self._queries.pop(read.name, ()):
                self._queue(read, its_values, *logged.query)
        elif view.ok:
            records = [r if isinstance(r, dict) else {"id": r} for r in listed(view.body)]
            for record, place, item in self._items(read.collection, values, records):
                self._found(place, item)
                for own in self._by_stem[place]:
                    if own.method == "GET" and shape(own.template) == place:
                        url = Request(own, own.path(item))
                        self.own_urls[str(request)].setdefault(list_identity(record), url)
            for record in records:
                self._follow_link(record.get("url"))

    def _follow_link(self, url: object) -> None:
        if isinstance(url, str) and (start := url.find(f"{self._base}/", len("https://"))) > 0:
            name, values = self._operations.match("GET", url[start:]) or ("", [])
            if name in self._reads:
                self._found(stem(self._reads[name].template), tuple(values))

    def _items(
        self, collection: str, values: Values, records: list[Record]
    ) -> list[tuple[Record, str, Values]]:
        """Each record with the stem and the values of its path, one step below `collection`."""
        place = collection + "/{}"
        if not self._by_stem.get(place) or not records:
            return []
        parameter = words(PARAMETER.findall(self._by_stem[place][0].template)[-1])
        keys = [_keys(record) for record in records]

        def fitness(field: str) -> tuple[object, ...]:
            worked = {(*values, str(k.get(field))) for k in keys} & self._worked[place]
            named = words(field) == parameter, words(field)[-1:] == parameter[-1:]
            return (
                len(worked),
                named[0],
                named[1] and field in IDS + NAMES,
                field in IDS,
                field in NAMES,
            )

        field = max(sorted({field for k in keys for field in k}), key=fitness, default="")
        if not any(fitness(field)):
            return []
        pairs = zip(records, keys, strict=True)
        return [(record, place, (*values, k[field])) for record, k in pairs if field in k]

    def _drop_unproved_urls(self, reading: Reading) -> None:
        """A 404 shows that a record is gone only if such URLs have been seen to work."""
        for name, urls in list(self.own_urls.items()):
            if not any(str(url) in reading for url in urls.values()):
                del self.own_urls[name]


def _keys(record: Record) -> dict[str, str]:
    fields: dict[str, Any] = unwrapped(record) | record
    return {field: str(value) for field, value in fields.items() if is_key(value)}


def _stems(template: str) -> list[str]:
    return [shape(template[: found.end()]) for found in PARAMETER.finditer(template)]
