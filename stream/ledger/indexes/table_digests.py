"""Telling quickly that a published table is a ledger's, without an object for each row."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from stream.columns.arrays import distinct
from stream.ledger.events.ratings import add_table_rows
from stream.ledger.ledger import Ledger
from stream.ledger.outbox import TABLE, Outbox

_ROWS_AT_ONCE = 20_000
# A row has the offset at which it was last published. Inside a name, quotes are escaped.
_OFFSET = re.compile(rb'"offset":\d+')


def digests_of(rows: Iterable[bytes]) -> Iterator[int]:
    """Of encoded rows. They hold only in this process, and that of a tombstone is 0."""
    return map(hash, _OFFSET.sub(b"", b"\n".join([*rows, b""])).split(b"\n")[:-1])


def ledger_digests(ledger: Ledger) -> Iterator[tuple[bytes, int]]:
    """The key and the digest of each row that the table should hold."""
    store = ledger.store
    listed = np.flatnonzero(store.played[: len(store.teams)]).astype("i4")
    groups = store.pools["settings"][store.pool_of_team[listed]]
    order = np.argsort(groups, kind="stable")
    ends = np.cumsum(np.bincount(groups))
    for group in distinct(groups, len(ledger.rules.settings)).tolist():
        own = listed[order[ends[group - 1] if group else 0 : ends[group]]]
        for start in range(0, len(own), _ROWS_AT_ONCE):
            outbox, teams = Outbox(), own[start : start + _ROWS_AT_ONCE]
            states = ledger.ratings.teams(ledger.rules.settings[group], teams)
            add_table_rows(outbox, store, teams, states)
            keys, rows = outbox.records(TABLE)
            yield from zip(keys.lines(), digests_of(rows.lines()), strict=True)


def table_digest(ledger: Ledger) -> int:
    """The sum of its rows'. Equal tables may be written differently, and only `reconcile` tells."""
    return sum(digest for _, digest in ledger_digests(ledger))
