"""Copying some of a pool's rows into a History."""

from functools import partial

import numpy as np

from stream.accel.compiled import Array
from stream.columns.participants import Lineups
from stream.columns.strings import StringColumn
from stream.events.inputs import Sources
from stream.ledger.history import History
from stream.ledger.queries.annotations import Readers, StoredDetails
from stream.ledger.reports.register import Register
from stream.resolve.sources import SourceReports
from stream.resolve.versions import REPAIR


def history_of(ledger: Register, pool: int, rows: Array, fixtures: Array, teams: Array) -> History:
    """`teams` must have every team in the rows and the fixtures. It has no aliases."""
    store = ledger.store
    matches, lineups = store.after_aliases(np.concatenate([rows, fixtures]))
    local = np.empty(len(store.teams), "i4")
    local[teams] = np.arange(len(teams))
    for side in ("home", "away"):
        matches[side] = local[matches[side]]
    players = lineups.participants
    players["team"] = players["named"] = local[players["team"]]
    details = StoredDetails(store.details.texts, store.entries["details"][rows])
    has_details = store.details.count > 1
    reports = _reports(ledger, pool, rows, matches, lineups, local)
    return History(
        pool=store.pool_list[pool],
        settings=ledger.settings_of(pool),
        matches=matches[: len(rows)],
        fixtures=matches[len(rows) :],
        teams=store.teams.take(teams),
        # Labels and ids are only ever appended to, so every pool's history can share them.
        labels=store.labels,
        match_ids=partial(_ids_at, store.ids.texts, store.entries["match_id"][rows]),
        lineups=lineups,
        match_minutes=ledger.rules.minutes_of(pool),
        own_labels=Readers(details, "labels") if has_details else {},
        paired_numbers=Readers(details, "numbers") if has_details else {},
        reports=reports.take if reports else None,
        policy=ledger.rules.policies.get(pool, Sources()),
        fixture_ids=store.match_ids(fixtures),
        offset=int(store.pools["offset"][pool]),
    )


def _ids_at(ids: StringColumn, numbers: Array, indices: Array) -> list[str]:
    """Not a closure, so that a history can be sent to another process."""
    return ids.take(numbers[indices]).strings()


def _reports(
    ledger: Register, pool: int, rows: Array, matches: Array, lineups: Lineups, local: Array
) -> SourceReports | None:
    store, joins = ledger.store, ledger.joins
    if not store.pools["mixed"][pool]:
        return None
    owners, members = joins.members(rows)
    if len(members) == len(rows):
        return None
    given = store.matches.take(members)
    for side in ("home", "away"):
        given[side] = local[store.counts_as[store.entries[side][members]]]
    as_counted = np.flatnonzero((joins.decided_by(rows)[owners] == REPAIR) | (given["lineup"] > 0))
    given[as_counted] = matches[owners[as_counted]]
    given["source"] = store.matches["source"][members]
    arrivals, policy = joins.origins_of(members), ledger.rules.policies.get(pool, Sources())
    return SourceReports(owners, given, arrivals, store.labels, lineups, policy)
