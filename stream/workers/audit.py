"""How far a log has got, and whether its published table is right."""

import time
from collections import defaultdict
from contextlib import suppress

from msgspec import Struct

from stream.codec.batch import Batch
from stream.errors import LogUnavailableError, RatingsError
from stream.events.outputs import TableRow
from stream.events.times import format_time
from stream.ledger.ledger import Ledger
from stream.ledger.queries.far_dates import rows_far_ahead
from stream.ledger.standings import standings_of
from stream.ledger.store import MatchStore
from stream.ledger.view import PoolView, pool_names
from stream.log.contract import Log
from stream.workers.driver import LedgerDriver, isolating_faults
from stream.workers.folding import fold
from stream.workers.follower import Follower


class PartitionStatus(Struct, frozen=True):
    partition: int
    rated_to: int
    end: int
    lag: int


class PoolStatus(Struct, frozen=True):
    pool: str
    partition: int
    teams: int
    results: int | None
    """That count in the log, rated yet or not. None if the pool's history cannot be read."""
    offset: int


class FarAhead(Struct, frozen=True):
    """The first of a pool's `results` that are dated over a year ahead of today and of the rest."""

    pool: str
    match_id: str
    played_at: str
    results: int


class Status(Struct, frozen=True):
    partitions: list[PartitionStatus]
    pools: list[PoolStatus]
    far_ahead: list[FarAhead]


class Difference(Struct, frozen=True):
    pool: str
    team: str
    field: str
    """A model, or `played`."""
    published: float | None
    replayed: float | None


class Verification(Struct, frozen=True):
    pools: int
    teams: int
    unrated: int
    """Offsets that no worker has reached, and that the comparison therefore leaves out."""
    differences: list[Difference]


def status(log: Log) -> Status:
    """The pools are those of the published table."""
    rated, ends, store = log.checkpoints(), log.end_of_inputs(), _folded(log)
    results = dict(zip(store.pool_list, store.pools["results"].tolist(), strict=False))
    by_pool = defaultdict[str, list[TableRow]](list)
    for row in log.table():
        by_pool[row.pool].append(row)
    return Status(
        [PartitionStatus(p, rated[p], ends[p], ends[p] - rated[p]) for p in sorted(ends)],
        [
            PoolStatus(
                pool,
                log.home_of(pool),
                teams=len(rows),
                results=results.get(pool),
                offset=max(row.offset for row in rows),
            )
            for pool, rows in sorted(by_pool.items())
        ],
        _far_ahead(store),
    )


def _folded(log: Log) -> MatchStore:
    try:
        follower = Follower(log, strays_wait_s=0)
        with suppress(LogUnavailableError):  # No worker may be there to forward strays.
            follower.catch_up(wait=False)
    except RatingsError:  # The offsets are wanted most when the log is damaged.
        return Ledger().store
    return follower.ledger.store


def _far_ahead(store: MatchStore) -> list[FarAhead]:
    """Posts and `publish` refuse these, but any producer can write to Kafka."""
    now, found = time.time_ns() // 1000, []
    for pool, number in sorted(store.pool_numbers.items()):
        if len(rows := rows_far_ahead(store, number, now)):
            played_at = format_time(store.matches["played_at"][rows[0]])
            found.append(FarAhead(pool, store.match_ids(rows[:1])[0], played_at, len(rows)))
    return found


def verify(log: Log) -> Verification:
    """Compare the published table with one clean pass over the inputs that it reflects."""
    log.check()
    # Workers may be running. Outputs are atomic, so each partition's table is whole as of its
    # newest row, or of a checkpoint read before it if that is later.
    reflected, rows = dict(log.checkpoints()), log.table()
    for row in rows:
        home = log.home_of(row.pool)
        reflected[home] = max(reflected[home], row.offset + 1)

    driver = LedgerDriver(log)

    def absorb(batch: Batch, end: int) -> None:
        until = reflected[batch.partition]
        driver.absorb(batch if end <= until else batch.only(batch.offsets < until), end)

    isolating_faults(lambda: fold(log.inputs({}), absorb))
    ledger = driver.ledger

    published = {(r.pool, r.team, "played"): float(r.played) for r in rows}
    published |= {(r.pool, r.team, m): value for r in rows for m, value in r.ratings.items()}
    replayed: dict[tuple[str, str, str], float] = {}
    for pool in pool_names(ledger):
        for standing in standings_of(PoolView(ledger, pool).history()):
            replayed[pool, standing.team, standing.model] = standing.rating
            replayed[pool, standing.team, "played"] = standing.played
    return Verification(
        pools=len({row.pool for row in rows}),
        teams=len(rows),
        unrated=sum(max(0, end - reflected[p]) for p, end in log.end_of_inputs().items()),
        differences=[
            Difference(*key, published.get(key), replayed.get(key))
            for key in sorted(published.keys() | replayed.keys())
            if published.get(key) != replayed.get(key)
        ],
    )
