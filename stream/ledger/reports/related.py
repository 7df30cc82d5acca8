"""How rows under one id bear on each other. Two sources may use an id for two matches."""

import numpy as np

from stream.accel.compiled import Array, inline, kernel
from stream.columns.entries import FIXTURE, NO_ROW, RESULT, VOID
from stream.ledger.store import MatchStore

OPEN, PLAYED, VOIDED, WITHDRAWN, REPLACED = range(5)
"""What a fixture's own id makes of it. VOIDED is by hand, and WITHDRAWN by its source."""


def fixture_states(store: MatchStore, rows: Array) -> Array:
    states = np.zeros(len(rows), "i1")
    if len(rows):
        columns = store.matches, store.entries, store.top_rows, store.counts_as
        _fixture_states(rows.astype("i4"), states, *columns)
    return states


@inline
def are_related(one: int, other: int, matches: Array, entries: Array, counts_as: Array) -> bool:
    a, b = entries[one], entries[other]
    match, other_match = matches[one], matches[other]
    if match.source == other_match.source or not (match.source and other_match.source):
        return True
    if a.kind == VOID or b.kind == VOID or (match.lineup and other_match.lineup):
        return True
    home, away = counts_as[b.home], counts_as[b.away]
    shared = int(counts_as[a.home] in (home, away)) + int(counts_as[a.away] in (home, away))
    return shared == 2 or (shared == 1 and match.played_at == other_match.played_at)


@inline
def _is_first_of_its_source(row: int, matches: Array, entries: Array) -> bool:
    lower = entries[row].sibling
    while lower != NO_ROW and matches[lower].source != matches[row].source:
        lower = entries[lower].sibling
    return bool(lower == NO_ROW)


@inline
def _replaces(one: int, other: int, matches: Array, entries: Array) -> bool:
    """Of two fixtures. One made by hand stands until its source changes the time or the teams."""
    if entries[one].by_hand == entries[other].by_hand:
        return bool(entries[one].revision > entries[other].revision)
    hand, edit = (one, other) if entries[one].by_hand else (other, one)
    base = edit
    while base != NO_ROW and (
        entries[base].revision >= entries[hand].revision
        or entries[base].kind != FIXTURE
        or matches[base].source != matches[edit].source
    ):
        base = entries[base].sibling
    old, new = entries[edit if base == NO_ROW else base], entries[edit]
    is_moved = base != NO_ROW and matches[base].played_at != matches[edit].played_at
    return bool((is_moved or old.home != new.home or old.away != new.away) == (one == edit))


@kernel
def _fixture_states(
    rows: Array, states: Array, matches: Array, entries: Array, top_rows: Array, counts_as: Array
) -> None:
    for i, row in enumerate(rows):
        fixture, source = entries[row], matches[row].source
        state, other = OPEN if fixture.current else REPLACED, top_rows[fixture.match_id]
        is_void = False
        while other != NO_ROW and state == OPEN:
            entry = entries[other]
            if entry.current and are_related(row, other, matches, entries, counts_as):
                by_hand = entry.by_hand or not matches[other].source
                if entry.kind == FIXTURE:
                    state = REPLACED if _replaces(other, row, matches, entries) else OPEN
                elif entry.kind == RESULT:
                    state = OPEN if is_void else PLAYED
                elif by_hand or matches[other].source == source:
                    is_void = True
                    if entry.revision >= fixture.revision:
                        state = VOIDED if by_hand else WITHDRAWN
                elif entry.revision > fixture.revision:
                    state = VOIDED if _is_first_of_its_source(other, matches, entries) else OPEN
            other = entry.sibling
        states[i] = state
