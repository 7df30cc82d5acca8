"""Voiding or correcting one match by hand."""

import re
import time
from heapq import nlargest
from typing import Any, TypeVar

import msgspec
import numpy as np

from stream.codec.batch import read_batch
from stream.columns.matches import MISSING, OUTCOMES
from stream.errors import RatingsError, SeveralPoolsError, UnknownNameError, option
from stream.events.inputs import Fixture, Result, Void, clean_name
from stream.events.limits import MAX_COUNTER, MAX_SCORE
from stream.files.cells.values import score_in
from stream.ledger.dry_run import DryRun
from stream.ledger.ledger import Ledger
from stream.ledger.queries.far_dates import far_ahead_in
from stream.ledger.queries.match_history import MatchHistory, events_at
from stream.ledger.view import PoolView
from stream.library.writing.writers import Target, writing
from stream.log.connect import DEFAULT_LOG, DEFAULT_PREFIX
from stream.workers.follower import Follower

_FIXED: tuple[str, ...] = (
    "pool",
    "match_id",
    "revision",
    "source",
    "by_hand",
    "if_version",
    "recorded_at",
)
_FIXED += ("published_as", "status", "minute")
_FIELDS = ("score", *(name for name in Result.__struct_fields__ if name not in _FIXED))
_SCORES = ("home_score", "away_score")
_IDS_COMPARED = 200

Event = TypeVar("Event", bound=Result | Fixture | Void)


def void(
    match_id: str | int,
    log: Target = DEFAULT_LOG,
    *,
    pool: str | None = None,
    source: str | None = None,
    if_version: int | None = None,
    prefix: str = DEFAULT_PREFIX,
) -> Void | None:
    """Withdraw a result or fixture, whoever reported it. None if the match was already void.

    `source` is needed only where two sources use the id for different matches. With `if_version`,
    nothing is sent unless the match still has that `version`.
    """
    with writing(log, prefix, create=False) as writer:
        match = find_match(writer, str(match_id), pool, source)
        if isinstance(held := match.event, Void):
            return None
        event = Void(pool=held.pool, match_id=held.match_id, source=held.source)
        return _send(writer, event, match, if_version)


def correct(
    match_id: str | int,
    log: Target = DEFAULT_LOG,
    *,
    pool: str | None = None,
    source: str | None = None,
    if_version: int | None = None,
    allow_future: bool = False,
    prefix: str = DEFAULT_PREFIX,
    **changes: Any,
) -> Result | Fixture | None:
    """Change some fields of a match, give a fixture its result, or bring back a voided match.

    `changes` are a result's fields, or `score="4-2"`. They may be text, as from a form; one that
    is None is left as it is. Returns the event, or None if nothing would change.
    """
    changes = _as_fields(changes)
    with writing(log, prefix, create=False) as writer:
        match = find_match(writer, str(match_id), pool, source)
        if match.last is None:
            raise RatingsError(f'Match "{match_id}" has a void but never had a result.')
        if not changes and not isinstance(match.event, Void):
            raise RatingsError(f"Say what to change, as in {option('score', '4-2')}.")
        event = _changed(match.last, changes)
        if not allow_future and event.played_at != match.last.played_at:
            batch = read_batch([msgspec.json.encode(event)])
            for reason in far_ahead_in(writer.ledger.store, batch, time.time_ns() // 1000).values():
                raise RatingsError(reason)
        return None if event == match.event else _send(writer, event, match, if_version)


def _send(writer: Follower, event: Event, match: MatchHistory, if_version: int | None) -> Event:
    if match.next_revision > MAX_COUNTER:
        raise RatingsError(
            f'Match "{event.match_id}" is at revision {MAX_COUNTER:,}, the highest there is, '
            "so nothing can replace it."
        )
    if if_version not in (None, match.version):
        raise RatingsError(f'Match "{event.match_id}" has changed: its version is {match.version}.')
    event = msgspec.structs.replace(
        event, revision=match.next_revision, by_hand=True, if_version=if_version
    )
    record = msgspec.json.encode(event)
    if rejections := DryRun(writer.ledger, read_batch([record])).rejections:
        raise RatingsError(rejections[0])
    writer.append([record], [event.pool])
    return event


def _as_fields(changes: dict[str, Any]) -> dict[str, Any]:
    for name in changes.keys() - _FIELDS:
        raise UnknownNameError("field", name, _FIELDS)
    fields = {name: value for name, value in changes.items() if value is not None}
    if "score" in fields:
        score = score_in(str(text := fields.pop("score")).strip(), MAX_SCORE)
        if score.home < 0:
            raise RatingsError(f'The score is "{text}", not two whole numbers such as 4-2.')
        fields |= dict(zip(_SCORES, score, strict=False))
        if score.shootout != MISSING:
            fields.setdefault("shootout", OUTCOMES[score.shootout])
    if hasattr(fields.get("played_at"), "isoformat"):
        fields["played_at"] = fields["played_at"].isoformat()
    return fields


def _changed(base: Result | Fixture, changes: dict[str, Any]) -> Result | Fixture:
    """Checked, and in the form that the ledger will hold it."""
    fields = msgspec.to_builtins(base)
    if any(
        side.get("place") or "score" in side
        for side in msgspec.to_builtins(changes.get("sides", []))
    ):
        fields["type"] = "result"
    elif ending := changes.keys() & {*_SCORES, "outcome"}:
        # A new ending replaces the whole of the old one.
        replaced: tuple[str, ...] = _SCORES if ending == {"outcome"} else ("outcome",)
        if any(str(changes[name]) != str(fields.get(name)) for name in ending):
            replaced += ("shootout",)
        fields |= dict.fromkeys(replaced) | {"type": "result"}
    elif isinstance(base, Fixture) and (extra := changes.keys() - Fixture.__struct_fields__):
        raise RatingsError(f"A fixture has no {min(extra)}. Give its score too.")
    try:
        event = msgspec.convert(fields | changes, Result | Fixture, strict=False)
    except msgspec.ValidationError as error:
        raise RatingsError(f"The correction is not valid: {error}.") from None
    trial = DryRun(Ledger(), read_batch([msgspec.json.encode(event)]))
    if trial.rejections:
        raise RatingsError(trial.rejections[0])
    [checked] = events_at(trial.register.store, np.zeros(1, "i4"))
    assert not isinstance(checked, Void)
    return checked


def find_match(
    writer: Follower, match_id: str, pool: str | None, source: str | None
) -> MatchHistory:
    views = [PoolView(writer.ledger, name) for name in ([pool] if pool else writer.pools())]
    found = {view.name: match for view in views if (match := view.match(match_id, source))}
    if len(found) > 1:
        raise SeveralPoolsError(list(found))
    if not found:
        raise UnknownNameError("match", match_id, _ids_like(writer.ledger, match_id))
    return found.popitem()[1]


def _ids_like(ledger: Ledger, match_id: str) -> list[str]:
    """Those that share the most words with it, since comparing it with every id is slow."""
    words = re.findall(r"[\w-]+", clean_name(match_id).lower())[:20]
    ids = ledger.store.ids.texts.strings()
    return nlargest(_IDS_COMPARED, ids, key=lambda other: sum(map(other.lower().count, words)))
