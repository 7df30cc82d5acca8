"""A team's recent restatements, each with what set it off."""

from functools import cache, partial

import msgspec
import numpy as np
from msgspec import Struct

from stream.accel.compiled import Array
from stream.errors import RatingsError
from stream.events.inputs import Result
from stream.events.outputs import Cause, RatingChanged
from stream.events.times import format_time
from stream.ledger.history import History
from stream.ledger.outbox import CHANGES
from stream.web.feed import Interest, latest_outputs
from stream.web.results import Played, index_of, played
from stream.web.service import Service

_REACH = 20_000
_MOST_RESTATEMENTS = 100
_MOST_CAUSES = 5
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


def restatements(
    service: Service, history: History, arrivals: Array, team: str, model: str
) -> list[Restatement]:
    if not len(arrivals):
        return []
    interest = Interest(frozenset([CHANGES]), history.pool, team)
    events = [
        _decode(output.value)
        for output in latest_outputs(service.log, interest, _REACH)
        if b'"cause":"restatement"' in output.value
    ]
    result_with, found = cache(partial(_result_with, service, history, arrivals)), []
    for event in events[-_MOST_RESTATEMENTS:]:
        causes = [
            KnownCause(c.kind, c.match_id, c.name, result_with(c.match_id) if c.match_id else None)
            for c in event.causes[:_MOST_CAUSES]
        ]
        only = causes[0].match if len(causes) == 1 else None
        dates = [cause.match.played_at for cause in causes if cause.match]
        when = min(dates) if dates else _last_arrived(history, arrivals, event.offset)
        found += [
            Restatement(event.offset, c.before, c.after, when, only, causes, len(event.causes))
            for c in event.changes
            if (c.team, c.model) == (team, model)
        ]
    return found


def _result_with(
    service: Service, history: History, arrivals: Array, match_id: str
) -> Played | None:
    with service.view(history.pool) as view:
        try:
            found = view.match(match_id)
        except RatingsError:  # Two sources use the id, for different matches.
            return None
    if not found or not isinstance(found.last, Result):
        return None
    index = index_of(history, found.last)
    return None if index is None else played(history, arrivals, np.array([index]))[0]


def _last_arrived(history: History, arrivals: Array, offset: int) -> str:
    last = np.where(arrivals["offset"] <= offset, arrivals["offset"], -1).argmax()
    return format_time(history.matches["played_at"][last])
