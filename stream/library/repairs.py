"""Voiding or correcting one match by hand."""

import re
from heapq import nlargest
from typing import Any

import msgspec

from stream.codec.batch import read_batch
from stream.codec.decoding import decode_events
from stream.columns.faults import plays_itself
from stream.columns.matches import MISSING, OUTCOMES
from stream.errors import RatingsError, SeveralPoolsError, UnknownNameError
from stream.events.inputs import Fixture, Result, Void, clean_name
from stream.events.limits import MAX_COUNTER, MAX_SCORE
from stream.files.cells.values import score_in
from stream.ledger.ledger import Ledger
from stream.ledger.rehearsal import Rehearsal
from stream.ledger.view import PoolView
from stream.library.writers import Target, writing
from stream.log.connect import DEFAULT_LOG, DEFAULT_PREFIX
from stream.workers.follower import Follower

_FIXED = ("pool", "match_id", "revision")
_FIELDS = ("score", *(name for name in Result.__struct_fields__ if name not in _FIXED))
_SCORES = ("home_score", "away_score")
_IDS_COMPARED = 200

Version = Result | Fixture | Void


def void(
    match_id: str | int,
    log: Target = DEFAULT_LOG,
    *,
    pool: str | None = None,
    prefix: str = DEFAULT_PREFIX,
) -> Void | None:
    """Withdraw a result or fixture. Returns the event, or None if the match was already void."""
    with writing(log, prefix, create=False) as writer:
        versions = _versions(writer, str(match_id), pool)
        if isinstance(held := _effective(versions), Void):
            return None
        event = Void(pool=held.pool, match_id=held.match_id, revision=_next_revision(versions))
        writer.append([msgspec.json.encode(event)], [event.pool])
        return event


def correct(
    match_id: str | int,
    log: Target = DEFAULT_LOG,
    *,
    pool: str | None = None,
    prefix: str = DEFAULT_PREFIX,
    **changes: Any,
) -> Result | Fixture | None:
    """Change some fields of a match, give a fixture its result, or bring back a voided match.

    `changes` are a result's fields, or `score="4-2"`. They may be text, as from a form; one that
    is None is left as it is. Returns the event, or None if nothing would change.
    """
    changes = _as_fields(changes)
    with writing(log, prefix, create=False) as writer:
        versions = _versions(writer, str(match_id), pool)
        held = _effective(versions)
        base = _before_void(writer, held) if isinstance(held, Void) else held
        if not changes and base is held:
            raise RatingsError("Say what to change, as in --score 4-2.")
        event = _changed(base, changes)
        aliases = PoolView(writer.ledger, event.pool).history(results=False).aliases
        if (home := aliases.get(event.home, event.home)) == aliases.get(event.away, event.away):
            raise RatingsError(plays_itself(home))
        if event == held:
            return None
        event = msgspec.structs.replace(event, revision=_next_revision(versions))
        writer.append([msgspec.json.encode(event)], [event.pool])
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
    if ending := changes.keys() & {*_SCORES, "outcome"}:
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
    rehearsal = Rehearsal(Ledger())
    if rejections := rehearsal.absorb(read_batch([msgspec.json.encode(event)])):
        raise RatingsError(rejections[0])
    [checked] = PoolView(rehearsal, event.pool).versions(str(event.match_id))
    assert not isinstance(checked, Void)
    return checked


def _versions(writer: Follower, match_id: str, pool: str | None) -> list[Version]:
    views = [PoolView(writer.ledger, name) for name in ([pool] if pool else writer.pools())]
    found = {view.name: versions for view in views if (versions := view.versions(match_id))}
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


def _effective(versions: list[Version]) -> Version:
    first, last = versions[0], versions[-1]
    return last if isinstance(first, Void) and last.revision > first.revision else first


def _next_revision(versions: list[Version]) -> int:
    highest = max(version.revision for version in versions)
    if highest >= MAX_COUNTER:
        raise RatingsError(
            f'Match "{versions[0].match_id}" is at revision {highest:,}, the highest there is, '
            "so nothing can replace it."
        )
    return highest + 1


def _before_void(writer: Follower, void: Void) -> Result | Fixture:
    """The ledger keeps only a match's effective version, so this searches the log."""
    found: list[Result | Fixture] = []
    for records in writer.log.records_of([void.pool]):
        batch = read_batch(records)
        ids = batch.texts.take(batch.entries["match_id"]).strings()
        own = [
            records[at]
            for at, name in zip(batch.positions, ids, strict=True)
            if name == void.match_id
        ]
        for event in (event for events, _ in decode_events(own) for event in events):
            if isinstance(event, Result | Fixture) and clean_name(event.pool) == void.pool:
                found.append(event)
    if not found:
        raise RatingsError(f'Match "{void.match_id}" has a void but never had a result.')
    return max(found, key=lambda event: (event.revision, isinstance(event, Result)))
