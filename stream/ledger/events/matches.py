"""`match` events: a match was corrected, voided, moved, confirmed or disputed."""

from typing import Any

import numpy as np

from stream.accel.compiled import Array
from stream.columns.entries import NO_ROW
from stream.columns.matches import MISSING, OUTCOMES
from stream.events.outputs import MatchChanged
from stream.events.times import format_time
from stream.ledger.outbox import MATCHES, Outbox
from stream.ledger.reports.content import content_of
from stream.ledger.reports.joins import is_disputed
from stream.ledger.reports.register import Recorded, Register
from stream.ledger.store import MatchStore
from stream.resolve.reports import reports_agree

_CHANGES: Any = (None, "voided", "restored", "corrected", "disputed", "confirmed", "moved")
_NONE, _VOIDED, _RESTORED, _CORRECTED, _DISPUTED, _CONFIRMED, _MOVED = range(len(_CHANGES))
_MOST_IDS = 20


def add_match_events(outbox: Outbox, register: Register, recorded: Recorded) -> None:
    store, transitions = register.store, recorded.results
    if transitions["is_new"].all() and not (
        len(recorded.fixtures) or transitions["disputed"].any()
    ):
        return
    transitions = np.concatenate([transitions, recorded.fixtures])
    transitions = transitions[~transitions["is_new"] | transitions["disputed"]]
    changes = _changes(store, transitions)
    rows = np.where(transitions["after"] == NO_ROW, transitions["before"], transitions["after"])
    rows, changes = rows[changes != _NONE], changes[changes != _NONE]
    if not len(rows):
        return

    ids, sources = ([dict[str, None]() for _ in rows] for _ in range(2))
    owners, members = register.joins.members(rows)
    labels = store.matches["source"][members].tolist()
    for owner, match_id, label in zip(
        owners.tolist(), store.match_ids(members), labels, strict=True
    ):
        ids[owner][match_id] = sources[owner][store.labels[label]] = None
    matches, pools = store.after_aliases(rows)[0], store.entries["pool"][rows]
    columns = (
        *(column.tolist() for column in (pools, store.pools["offset"][pools], changes)),
        is_disputed(register.joins.decided_by(rows)).tolist(),
        matches[
            ["home", "away", "played_at", "home_score", "away_score", "outcome", "timed"]
        ].tolist(),
    )
    events = [
        MatchChanged(
            pool=store.pool_list[pool],
            offset=offset,
            change=_CHANGES[change],
            match_id=match_id,
            match_ids=sorted(own_ids)[:_MOST_IDS],
            sources=sorted(filter(None, own_sources))[:_MOST_IDS],
            disputed=disputed,
            played_at=format_time(time, timed),
            home=store.teams[home],
            away=store.teams[away],
            home_score=None if scored == MISSING else scored,
            away_score=None if conceded == MISSING else conceded,
            outcome=(*OUTCOMES, None)[outcome],
        )
        for match_id, own_ids, own_sources, pool, offset, change, disputed, (
            home,
            away,
            time,
            scored,
            conceded,
            outcome,
            timed,
        ) in zip(store.match_ids(rows), ids, sources, *columns, strict=True)
    ]
    outbox.add(MATCHES, [event.pool.encode() for event in events], events)


def _changes(store: MatchStore, transitions: Array) -> Array:
    before, after = transitions["before"], transitions["after"]
    both = np.where(before == NO_ROW, after, before), np.where(after == NO_ROW, before, after)
    old, new = map(store.reports, both)
    old_content, new_content = (content_of(store, rows) for rows in both)
    for field in ("source", "match_id"):  # Another report may have taken the lead.
        new_content[field] = old_content[field]
    changes: Array = np.select(
        *zip(
            ((after == NO_ROW) & transitions["confirmed"], _NONE),  # It is now part of another.
            (after == NO_ROW, _VOIDED),
            ((before == NO_ROW) & ~transitions["is_new"], _RESTORED),
            ((old["meeting"] != new["meeting"]) | ~reports_agree(old, new), _CORRECTED),
            (transitions["disputed"], _DISPUTED),
            (transitions["confirmed"], _CONFIRMED),
            (old["played_at"] != new["played_at"], _MOVED),
            (old_content != new_content, _CORRECTED),
            strict=True,
        )
    )
    return changes
