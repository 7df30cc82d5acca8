"""When a driver starts from a snapshot, and when it leaves one."""

import math
import time
from collections.abc import Callable

from stream.log.contract import Log, Positions
from stream.log.snapshots.cache import Snapshot, SnapshotCache
from stream.workers.driver import LedgerDriver

FEWEST_RECORDS, MOST_RECORDS = 20_000, 100_000
"""One is due after a twentieth more records, within these bounds."""
REST = 30
"""A process then goes this many times as long as the saving took before it saves again."""
_RATINGS_FOR_A_RECORD = 4  # Rating a result again costs about a quarter of folding it.
_RECORDS_FOR_A_RULE = 100


class Snapshotter:
    """For a driver of a whole log, or of one partition. The ledger must stand still meanwhile."""

    def __init__(self, log: Log, driver: LedgerDriver, partition: int | None = None) -> None:
        self._log, self._driver, self._partition = log, driver, partition
        self._cache = SnapshotCache(log, partition)
        self._saved_work, self._rested_at = 0, 0.0

    def resume(self, limits: Callable[[], Positions]) -> Snapshot | None:
        """Start an empty driver from a snapshot that is not past `limits`, if there is one.

        After a fault the whole log is folded, to find the pool and to keep it out.
        """
        quarantine = self._driver.quarantine
        if self._driver.positions:
            return None
        snapshot = None if quarantine.frozen or quarantine.searching else self._cache.load(limits)
        if snapshot:
            self._driver.start_from(snapshot.ledger, snapshot.positions)
        self._saved_work = self._work()
        return snapshot

    @property
    def due_in_s(self) -> float:
        """Infinite while the last snapshot is recent enough."""
        work = self._work()
        if work - self._saved_work < min(max(work // 20, FEWEST_RECORDS), MOST_RECORDS):
            return math.inf
        homes = map(self._log.home_of, list(self._driver.quarantine.frozen))
        if any(self._partition in (None, home) for home in homes):
            return math.inf  # The ledger lacks a frozen pool, which another process may not.
        return max(0.0, self._rested_at - time.monotonic())

    def is_due(self, *, parting: bool = False) -> bool:
        """A process that is `parting` from the ledger does not wait out its rest."""
        return self.due_in_s < math.inf if parting else not self.due_in_s

    def save(self, table_end: int | None = None) -> None:
        started, busy_before = time.monotonic(), time.thread_time()
        self._cache.save(Snapshot(self._driver.ledger, dict(self._driver.positions), table_end))
        sharing = 1 if self._partition is None else self._log.partitions
        taken_s = max(time.monotonic() - started, sharing * (time.thread_time() - busy_before))
        self._saved_work, self._rested_at = self._work(), time.monotonic() + REST * taken_s

    def _work(self) -> int:
        """What it took to make the ledger, in records."""
        ledger = self._driver.ledger
        rated_again = max(0, ledger.ratings.rows_rated - ledger.store.count)
        rules = _RECORDS_FOR_A_RULE * ledger.rules.events_applied
        return sum(self._driver.positions.values()) + rules + rated_again // _RATINGS_FOR_A_RECORD
