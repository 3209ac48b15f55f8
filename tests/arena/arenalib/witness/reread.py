"""Repeats a reading, and searches for the records that have left their place in a list."""

from __future__ import annotations

import copy
from concurrent.futures import ThreadPoolExecutor

from .crawl import THREADS
from .reader import Reading, Request, Send, View, look
from .records import Identity, Record, list_identity, listed, unwrapped

PAGES = 40  # more than the first reading's, since new records push the old ones back
MOST_LOOKUPS = 2000  # for each list


def reread(
    send: Send, requests: list[Request], own_urls: dict[str, dict[Identity, Request]], old: Reading
) -> Reading:
    def again(request: Request) -> View:
        before = old[str(request)]
        wanted = set(map(list_identity, listed(before.body)))
        view = look(send, request, PAGES, wanted)
        if view.status == 0 or view.status >= 500:
            view = look(send, request, PAGES, wanted)
        if wanted and before.ok:
            _find_missing(send, before, view, own_urls.get(str(request), {}))
        return view

    with ThreadPoolExecutor(THREADS) as pool:
        return dict(zip(map(str, requests), pool.map(again, requests), strict=True))


def _find_missing(send: Send, before: View, view: View, urls: dict[Identity, Request]) -> None:
    """Put back into `view` each record that it lacks but that cannot be shown to be gone."""
    is_cut_off = view.ok and isinstance(view.body, str) and view.body.startswith(("[", "{"))
    if view.status in (0, 400, 422, 500) or is_cut_off:
        # One new record that the server cannot show breaks the list for all the others.
        view.status, view.body, view.whole = before.status, copy.deepcopy(before.body), False
        records = listed(view.body)
        records.clear()
    elif not (view.ok and (records := listed(view.body))):
        return
    present = set(map(list_identity, records)) - {()}
    missing = [r for r in listed(before.body) if list_identity(r) not in present]
    shown = list(records)  # overlapping pages repeat a record, and each copy is put back
    for number, record in enumerate(missing):
        url = urls.get(list_identity(record)) if number < MOST_LOOKUPS else None
        own = look(send, url, 1) if url and isinstance(record, dict) else None
        if own and own.ok:
            records.append(_updated(record, unwrapped(own.body)))
        elif not view.whole and not (own and own.status in (404, 410)) and record not in shown:
            records.append(record)
            view.unjudged += 1


def _updated(record: Record, own: Record) -> Record:
    """Only plain fields are taken over: a list and an item often nest different things."""
    plain = (str, int, float, type(None))
    return record | {
        field: value
        for field, value in own.items()
        if field in record and isinstance(value, plain) and isinstance(record[field], plain)
    }
