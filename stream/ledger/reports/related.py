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
def _are_alike(one: int, other: int, matches: Array, entries: Array, counts_as: Array) -> bool:
    a, b = entries[one], entries[other]
    if matches[one].lineup and matches[other].lineup:
        return True
    home, away = counts_as[b.home], counts_as[b.away]
    shared = int(counts_as[a.home] in (home, away)) + int(counts_as[a.away] in (home, away))
    return shared == 2 or (shared == 1 and matches[one].played_at == matches[other].played_at)


@inline
def are_related(
    one: int, other: int, matches: Array, entries: Array, top_rows: Array, counts_as: Array
) -> bool:
    source, other_source = matches[one].source, matches[other].source
    if source == other_source or not (source and other_source):
        return True
    if entries[one].kind != VOID and entries[other].kind != VOID:
        return _are_alike(one, other, matches, entries, counts_as)
    # A void names no teams. It is about those that its source has named under the id, if any.
    void, named = (one, other) if entries[one].kind == VOID else (other, one)
    row, has_teams, is_alike = top_rows[entries[void].match_id], False, False
    while row != NO_ROW and not is_alike:
        if matches[row].source == matches[void].source and entries[row].kind != VOID:
            has_teams = True
            is_alike = entries[named].kind != VOID and _are_alike(
                row, named, matches, entries, counts_as
            )
        row = entries[row].sibling
    return is_alike or not has_teams


@inline
def _is_first_of_its_source(row: int, matches: Array, entries: Array) -> bool:
    lower = entries[row].sibling
    while lower != NO_ROW and (
        matches[lower].source != matches[row].source
        or entries[lower].revision == entries[row].revision
    ):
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
        is_replaced, is_voided, is_withdrawn = not fixture.current, False, False
        last_result = last_void = -1
        other = top_rows[fixture.match_id]
        while other != NO_ROW and not is_replaced:
            entry = entries[other]
            if entry.current and are_related(row, other, matches, entries, top_rows, counts_as):
                by_hand = entry.by_hand or not matches[other].source
                if entry.kind == FIXTURE:
                    is_replaced = _replaces(other, row, matches, entries)
                elif entry.kind == RESULT:
                    last_result = max(last_result, entry.revision)
                elif by_hand or matches[other].source == source:
                    last_void = max(last_void, entry.revision)
                    is_voided |= by_hand and entry.revision >= fixture.revision
                    is_withdrawn |= entry.revision >= fixture.revision
                elif entry.revision > fixture.revision:
                    is_voided |= _is_first_of_its_source(other, matches, entries)
            other = entry.sibling
        if is_replaced:
            states[i] = REPLACED
        elif last_result > last_void:
            states[i] = PLAYED
        else:
            states[i] = VOIDED if is_voided else WITHDRAWN if is_withdrawn else OPEN
