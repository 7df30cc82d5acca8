"""Grouping reports of which some are repaired.

A repair may change a match's time or teams. Its reports then join whatever fits them as they were
or as they are, so that the match is neither split by the repair nor left beside a source that had
it right.
"""

from collections import Counter

import numpy as np

from stream.accel.compiled import Array
from stream.ledger.reports.repairs import Repair
from stream.ledger.store import MatchStore
from stream.resolve.groups import Groups, group_reports


def groups_with_repairs(
    store: MatchStore,
    rows: Array,
    reports: Array,
    repairs: dict[int, Repair],
    elsewhere: Counter[int],
) -> Groups:
    """`reports` are those of the standing `rows`."""

    def grouped(guises: set[tuple[int, int]]) -> Groups:
        """Each guise is a report's index, and a row that it may also pass for."""
        owners, as_rows = np.array(sorted(guises), "i4").reshape(-1, 2).T
        others = store.reports(as_rows)
        for field in ("source", "trust", "within"):
            others[field] = reports[field][owners]
        owners = np.append(np.arange(len(rows)), owners)
        first, agreeing, overlaps = group_reports(
            np.concatenate([reports, others]), owners, elsewhere
        )
        return Groups(first[: len(rows)], agreeing[: len(rows)], overlaps)

    said = {row: repair.row for row, repair in repairs.items() if repair.content is not None}
    if not said:
        return group_reports(reports, None, elsewhere)
    involved = np.flatnonzero(np.isin(rows, [*said, *said.values()]))
    places = dict(zip(rows[involved].tolist(), involved.tolist(), strict=True))
    guises = {(places[row], repair) for row, repair in said.items()}
    # A source that corrects another is a report itself, and belongs wherever the other does.
    guises |= {(places[repair], row) for row, repair in said.items() if repair in places}
    groups = grouped(guises)

    by_rank = sorted(said, key=lambda row: repairs[row][:3])  # A match follows its greatest.
    repair_of = {groups.first[places[row]]: said[row] for row in by_rank}
    mates = np.flatnonzero(np.isin(groups.first, list(repair_of))).tolist()
    spread = guises | {(mate, repair_of[groups.first[mate]]) for mate in mates}
    return groups if spread == guises else grouped(spread)
