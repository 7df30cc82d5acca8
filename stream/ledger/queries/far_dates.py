"""Results dated so far ahead that they are taken for a slip of the hand.

The ledger itself rates them. Whatever writes to a log asks here first.
"""

import numpy as np

from stream.accel.compiled import Array
from stream.codec.batch import Batch
from stream.columns.entries import NO_ROW, RESULT
from stream.columns.interner import ABSENT
from stream.errors import option
from stream.events.times import DAY, format_time
from stream.ledger.store import MatchStore

_A_YEAR = 366 * DAY


def are_far_ahead(store: MatchStore, pools: Array, times: Array, now: int) -> Array:
    """For new results, given their pools' numbers or ABSENT. An empty pool takes any date."""
    far = np.zeros(len(times), bool)
    for pool in np.unique(pools[(times > now + _A_YEAR) & (pools != ABSENT)]).tolist():
        if (last := store.pools["last"][pool]) != NO_ROW:
            own = pools == pool
            far[own] = _past_a_gap(times[own], max(now, store.matches["played_at"][last]))
    return far


def far_ahead_in(store: MatchStore, batch: Batch, now: int) -> dict[int, str]:
    """The reason for each such event's position."""
    results = np.flatnonzero((batch.entries["kind"] == RESULT) & (batch.matches["played_at"] > now))
    if not len(results):
        return {}
    pools = store.pool_names.find(batch.texts.take(batch.entries["pool"][results]), 0)
    far = results[are_far_ahead(store, pools, batch.matches["played_at"][results], now)]
    return {int(batch.positions[at]): far_ahead(batch.matches["played_at"][at]) for at in far}


def far_ahead(time: int) -> str:
    return (
        f"The result is dated {format_time(time)}, over a year after both today and the pool's "
        f"latest result. If that is right, pass {option('allow_future', True)}."
    )


def rows_far_ahead(store: MatchStore, pool: int, now: int) -> Array:
    """Those that a pool already rates."""
    rows = store.results_of(pool, now + _A_YEAR)
    if not len(rows):
        return rows
    times, before = store.matches["played_at"][rows], store.entries["previous"][rows[0]]
    latest = times[0] if before == NO_ROW else max(now, store.matches["played_at"][before])
    return np.asarray(rows[_past_a_gap(times, latest)])


def _past_a_gap(times: Array, latest: int) -> Array:
    """Each of the earlier times is in turn the latest result."""
    ahead = np.sort(times[times > latest])
    after_gaps = ahead[np.diff(ahead, prepend=latest) > _A_YEAR]
    return np.asarray(times >= after_gaps[0] if len(after_gaps) else np.zeros(len(times), bool))
