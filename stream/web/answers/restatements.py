"""A team's recent restatements, each with what set it off."""

import threading
from collections import deque
from collections.abc import Callable
from functools import cache, lru_cache, partial
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
from msgspec import Struct

from stream.columns.strings import StringColumn
from stream.errors import RatingsError
from stream.events.inputs import Result
from stream.events.outputs import Cause, RatingChanged
from stream.events.times import format_time, parse_times
from stream.ledger.outbox import CHANGES
from stream.ledger.view import PoolView
from stream.log.contract import Cursor, Log, Output
from stream.web.answers.results import Played, played_in
from stream.web.feed import Interest, latest_outputs
from stream.web.service import Service

_REACH = 20_000
_MOST_RESTATEMENTS = 100
_MOST_CAUSES = 5
_KEPT_POOLS, _KEPT_BYTES = 8, 16 * 2**20
_decode = msgspec.json.Decoder(RatingChanged).decode


class KnownCause(Cause, frozen=True):
    """`match` is the result as it now counts, if it does."""

    match: Played | None = None


class Restatement(Struct, frozen=True):
    """The net effect of `cause_count` changes made together. `causes` has the first few.

    `match` is the late or corrected result behind it, if that was the only cause. `played_at` is
    when the first of `causes` was played, or else the last result that had arrived.
    """

    offset: int
    before: float
    after: float
    played_at: str
    match: Played | None
    causes: list[KnownCause]
    cause_count: int


class _Recent:
    """One pool's latest restatements. Each request reads only the events since the last."""

    def __init__(self, pool: str) -> None:
        self._interest = Interest(frozenset([CHANGES]), pool, None)
        self._outputs, self._bytes = deque[Output](), 0
        self._cursor: Cursor = {}
        self._reading = threading.Lock()

    def of(self, log: Log, team: str) -> list[Output]:
        with self._reading:
            end, held = log.end_of_outputs([CHANGES]), self._outputs
            for output in latest_outputs(log, self._interest, _REACH, self._cursor):
                is_new = not held or output.position > held[-1].position
                if is_new and b'"cause":"restatement"' in output.value:
                    held.append(output)
                    self._bytes += len(output.value)
                    self._trim(end)
            self._cursor = end
            self._trim(end)
            return list(filter(self._interest._replace(team=team).test(), held)) if held else []

    def _trim(self, end: Cursor) -> None:
        while self._outputs and (
            self._bytes > _KEPT_BYTES
            or self._outputs[0].position < end[CHANGES, self._outputs[0].partition] - _REACH
        ):
            self._bytes -= len(self._outputs.popleft().value)


_recent = WeakKeyDictionary[Log, Callable[[str], _Recent]]()


def restatements(service: Service, pool: str, team: str, model: str) -> list[Restatement]:
    recent = _recent.setdefault(service.log, lru_cache(_KEPT_POOLS)(_Recent))(pool)
    outputs, found = recent.of(service.log, team)[-_MOST_RESTATEMENTS:], list[Restatement]()
    with service.view(pool) as view:
        result_with = cache(partial(_result_with, view))
        for event in (_decode(output.value) for output in outputs if view.results):
            causes = [
                KnownCause(c.kind, c.match_id, c.name, result_with(c.match_id))
                for c in event.causes[:_MOST_CAUSES]
            ]
            only = causes[0].match if len(causes) == 1 else None
            dates = [cause.match.played_at for cause in causes if cause.match]
            when = min(dates) if dates else _last_arrived(view, event.offset)
            found += [
                Restatement(event.offset, c.before, c.after, when, only, causes, len(event.causes))
                for c in event.changes
                if (c.team, c.model) == (team, model)
            ]
    return found


def _result_with(view: PoolView, match_id: str | None) -> Played | None:
    try:
        found = view.match(match_id) if match_id else None
    except RatingsError:  # Two sources use the id, for different matches.
        return None
    if not found or not isinstance(found.last, Result):
        return None
    [time], times, store = parse_times([found.last.played_at]), view.times, view.ledger.store
    rows = view.rows[times.searchsorted(time) : times.searchsorted(time, "right")]
    [number] = store.ids.find(StringColumn.of_strings([str(found.last.match_id)]), view.number)
    same_id = played_in(view, rows[store.entries["match_id"][rows] == number])
    own = [result for result in same_id if result.source == found.last.source]
    return next(iter(own or same_id), None)


def _last_arrived(view: PoolView, offset: int) -> str:
    offsets = view.ledger.store.entries["offset"][view.rows]
    return format_time(int(view.times[int(np.where(offsets <= offset, offsets, -1).argmax())]))
