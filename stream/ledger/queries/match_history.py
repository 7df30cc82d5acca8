"""One match as events: the version that counts, and every report and repair behind it."""

from typing import Any, TypeAlias

import numpy as np
from msgspec import Struct

from stream.accel.compiled import Array
from stream.codec.details import Details
from stream.columns.entries import FIXTURE, NO_ROW, RESULT
from stream.columns.interner import ABSENT
from stream.columns.matches import LABELS, OUTCOMES, SHOT_COUNTS
from stream.columns.strings import StringColumn
from stream.errors import RatingsError, option
from stream.events import times
from stream.events.inputs import Fixture, Result, Stats, Void, clean_name
from stream.ledger.reports.register import Register
from stream.ledger.reports.related import OPEN, fixture_states
from stream.ledger.store import MatchStore
from stream.resolve.versions import DECIDERS

Version: TypeAlias = Result | Fixture | Void


class Reported(Struct, frozen=True):
    """`recorded_at` is null where the log does not know."""

    event: Version
    offset: int
    recorded_at: str | None
    current: bool
    """It is what its source now says."""


class MatchHistory(Struct, frozen=True):
    event: Version
    """What counts: a result, a fixture that has none yet, or the void that withdrew it."""
    last: Result | Fixture | None
    """The same, or for a void what it withdrew."""
    version: int
    """How many events the id of `event` has. Send it as `if_version` with a change."""
    next_revision: int
    decided_by: str
    reports: list[Reported]
    """In order of arrival."""
    row: int
    """The store's, of `event`."""


def match_history(
    register: Register, pool: int, match_id: str, source: str | None
) -> MatchHistory | None:
    """Any of a match's ids finds it. `source` tells apart two that share one."""
    store = register.store
    ids = store.ids.find(_one_line(match_id), pool)
    own = store.rows_under(ids[ids != ABSENT])
    if source is not None:
        own = own[store.matches["source"][own] == store.label_numbers(_one_line(source))]
    if not len(own):
        return None
    counting = np.setdiff1d(register.joins.counted(own), [NO_ROW])
    if len(counting) > 1:
        names = {store.labels[label] for label in store.matches["source"][own].tolist()} - {""}
        raise RatingsError(
            f'The sources {", ".join(sorted(names))} use the id "{match_id}" for different '
            f"matches. Choose one with {option('source')}."
        )
    rows = register.joins.closure(own)
    row, last = _shown_rows(store, rows, counting)
    shown = events_at(store, np.array([row, *last]))
    return MatchHistory(
        shown[0],
        next((event for event in shown[1:] if not isinstance(event, Void)), None),
        version=len(store.rows_under(store.entries["match_id"][[row]])),
        next_revision=int(store.entries["revision"][rows].max()) + 1,
        decided_by=DECIDERS[register.joins.decided_by(np.array([row]))[0]],
        reports=_reported(store, rows),
        row=int(row),
    )


def _one_line(name: str) -> StringColumn:
    return StringColumn.of_strings([clean_name(name).replace("\n", " ")])


def _shown_rows(store: MatchStore, rows: Array, counting: Array) -> tuple[int, list[int]]:
    """Among a match's rows: that of `event`, and that of `last` if there is one."""
    kinds, revisions = store.entries["kind"][rows], store.entries["revision"][rows]
    fixtures = rows[kinds == FIXTURE]
    fixtures = fixtures[fixture_states(store, fixtures) == OPEN]
    if standing := [*counting, *fixtures[np.argsort(~store.entries["counts"][fixtures])]]:
        return standing[0], standing[:1]
    newest = np.lexsort([kinds == RESULT, revisions])[::-1]
    rows, kinds = rows[newest], kinds[newest]
    withdrawals = rows[(kinds != RESULT) & (kinds != FIXTURE)]
    return [*withdrawals, *rows][0], [*rows[kinds == RESULT], *rows[kinds == FIXTURE]][:1]


def _reported(store: MatchStore, rows: Array) -> list[Reported]:
    arrivals = store.entries[["offset", "recorded_at", "current"]][rows].tolist()
    return [
        Reported(event, offset, None if at == times.EARLIEST else times.format_time(at, True), now)
        for event, (offset, at, now) in zip(events_at(store, rows), arrivals, strict=True)
    ]


def events_at(store: MatchStore, rows: Array) -> list[Version]:
    return [
        _event(store, row, match_id)
        for row, match_id in zip(rows, store.match_ids(rows), strict=True)
    ]


def _event(store: MatchStore, row: int, match_id: str) -> Version:
    entry, match = store.entries[row], store.matches[row]
    fields: dict[str, Any] = {
        "pool": store.pool_list[entry["pool"]],
        "match_id": match_id,
        "revision": int(entry["revision"]),
        "by_hand": bool(entry["by_hand"]),
        "source": store.labels[match["source"]] or None,
    }
    if entry["kind"] not in (RESULT, FIXTURE):
        return Void(**fields)
    details = store.details_of(entry["details"][None])[0] if entry["details"] else Details()
    fields |= {label: store.labels[match[label]] or None for label in LABELS}
    fields |= {flag: bool(match[flag]) or None for flag in ("neutral", "knockout")}
    fields["played_at"] = times.format_time(match["played_at"], match["timed"])
    fields["sequence"] = int(entry["sequence"])
    if details.sides:
        fields |= {"sides": details.sides, "neutral": None if match["neutral"] else False}
    else:
        fields |= {side: store.teams[entry[side]] for side in ("home", "away")}
    if entry["kind"] == FIXTURE:
        return Fixture(**fields)
    if not details.sides and match["home_score"] < 0:
        fields["outcome"] = OUTCOMES[match["outcome"]]
    elif not details.sides:
        fields |= {score: int(match[score]) for score in ("home_score", "away_score")}
    if match["shootout"] >= 0:
        fields["shootout"] = OUTCOMES[match["shootout"]]
    if shots := {count: int(match[count]) for count in SHOT_COUNTS if match[count] >= 0}:
        fields["stats"] = Stats(**shots)
    fields |= {"labels": details.labels or None, "numbers": details.numbers or None}
    return Result(**fields, weight=float(match["weight"]))
