"""The row that counts for each match: one of its reports, or a version made from several."""

import numpy as np

from stream.accel.compiled import Array
from stream.columns.entries import NO_ROW
from stream.ledger.reports.content import add_rows, content_of
from stream.ledger.reports.repairs import Repair
from stream.ledger.store import MatchStore
from stream.resolve.versions import REPAIR, choose_versions, firsts


def counting_rows(
    store: MatchStore,
    rows: Array,
    reports: Array,
    groups: Array,
    repairs: dict[int, Repair],
    before: Array,
) -> tuple[Array, Array]:
    """For each group of standing reports, its row or NO_ROW, and what decided its result.

    `before` has the row that has counted for each, which is kept if it still says the same.
    """
    after, decided_by = np.empty(len(before), "i4"), np.zeros(len(before), "i1")
    after[groups] = rows
    is_repaired = np.isin(rows, list(repairs))
    shared = np.flatnonzero((np.bincount(groups) > 1)[groups] | is_repaired)
    if not len(shared):
        return after, decided_by
    chosen, codes = np.unique(groups[shared], return_inverse=True)
    rows, reports = rows[shared], reports.take(shared)
    given = content_of(store, rows)

    # A repair that overrules nothing under its own id still overrules its match.
    by_hand = store.entries["by_hand"][rows]
    by_hand |= (given["source"] == 0) & (store.entries["revision"][rows] > 0)
    reports["trust"][by_hand] = -1
    content, leads, decided, _, preferred = choose_versions(reports, given, codes)
    decided[by_hand[leads]] = REPAIR
    lends = (given["details"] > 0) & (reports["turned"] == reports["turned"][leads[codes]])
    donors = firsts(preferred[lends[preferred]], codes, len(chosen))
    content["details"] = np.where(
        content["details"] | (donors < 0), content["details"], given["details"][donors]
    )

    made_from, standing = rows[leads], dict[int, Repair]()
    for index in np.flatnonzero(is_repaired[shared]).tolist():
        repair, code = repairs[int(rows[index])], int(codes[index])
        if code not in standing or repair[:3] > standing[code][:3]:
            standing[code] = repair
    counts = np.ones(len(chosen), bool)
    for code, repair in standing.items():
        made_from[code], decided[code], counts[code] = (
            repair.row,
            REPAIR,
            repair.content is not None,
        )
        if repair.content is not None:
            content[code] = repair.content[0]
    # Undoing a repair can bring back a report that an alias has since made impossible.
    teams = store.counts_as[content["home"]], store.counts_as[content["away"]]
    counts &= (teams[0] != teams[1]) | (content["lineup"] > 0)

    found, was = np.full(len(chosen), NO_ROW, "i4"), before[chosen]
    is_as_before = (was != NO_ROW) & store.entries["derived"][was]
    for candidates, usable in ((was, is_as_before), (made_from, counts)):
        fits = counts & usable & (content == content_of(store, candidates))
        found[fits] = candidates[fits]
    fresh = np.flatnonzero(counts & (found == NO_ROW))
    found[fresh] = add_rows(store, content[fresh], made_from[fresh])
    after[chosen], decided_by[chosen] = found, decided
    return after, decided_by
