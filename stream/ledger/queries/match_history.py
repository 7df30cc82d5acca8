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


def match_history(
    register: Register, pool: int, match_id: str, source: str | None
) -> MatchHistory | None:
    """Any of a match's ids finds it. `source` tells apart two that share one."""
    store, text = register.store, " ".join(clean_name(match_id).split("\n"))
    ids = store.ids.find(StringColumn.of_strings([text]), pool)
    own = store.rows_under(ids[ids != ABSENT])
    if source is not None:
        label = store.label_numbers(
            StringColumn.of_strings([" ".join(clean_name(source).split("\n"))])
        )
        own = own[store.matches["source"][own] == label]
    if not len(own):
        return None
    counting = np.unique(register.joins.counted(own))
    counting = counting[counting != NO_ROW]
    if len(counting) > 1:
        names = sorted(
            {store.labels[label] for label in store.matches["source"][own].tolist()} - {""}
        )
        raise RatingsError(
            f'The sources {", ".join(names)} use the id "{match_id}" for different matches. '
            f"Choose one with {option('source')}."
        )
    rows = register.joins.closure(own)
    kinds, revisions = store.entries["kind"][rows], store.entries["revision"][rows]
    fixtures = rows[kinds == FIXTURE]
    fixtures = fixtures[fixture_states(store, fixtures) == OPEN]
    by_revision = np.lexsort([kinds == RESULT, revisions])[::-1]
    is_match = np.isin(kinds[by_revision], [RESULT, FIXTURE])
    shown = [*counting, *fixtures[np.argsort(~store.entries["counts"][fixtures])]]
    withdrawn = rows[by_revision[is_match]][np.argsort(kinds[by_revision[is_match]], kind="stable")]
    row = [*shown, *rows[by_revision[~is_match]], *rows[by_revision]][0]
    event, *last = events_at(store, np.array([row, *[*shown, *withdrawn][:1]]))
    return MatchHistory(
        event,
        next((version for version in last if not isinstance(version, Void)), None),
        version=len(store.rows_under(store.entries["match_id"][[row]])),
        next_revision=int(revisions.max()) + 1,
        decided_by=DECIDERS[register.joins.decided_by(np.array([row]))[0]],
        reports=[
            Reported(
                event,
                offset,
                None if time == times.EARLIEST else times.format_time(time, True),
                current,
            )
            for event, (offset, time, current) in zip(
                events_at(store, rows),
                store.entries[["offset", "recorded_at", "current"]][rows].tolist(),
                strict=True,
            )
        ],
    )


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
