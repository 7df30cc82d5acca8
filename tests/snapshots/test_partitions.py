"""Snapshots of a Kafka log."""

import pytest

from stream import open_log
from stream.ledger.outbox import TABLE, table_key
from stream.ledger.quarantine import Quarantine
from stream.ledger.view import PoolView
from stream.log.kafka.wire import records_of
from stream.workers.folding import batch_of
from stream.workers.follower import Follower
from stream.workers.kafka.partition import Partition
from tests.support.events import Run, encoded, result

pytestmark = pytest.mark.kafka
RESULTS = [result(n, "ABC"[n % 3], "DE"[n // 20], n % 4, 1) for n in range(30)]


def test_a_worker_reads_only_what_follows_its_snapshot_and_still_mends_the_table(
    kafka, prefix, monkeypatch
):
    with open_log(kafka, prefix) as log:
        home = log.home_of("default")

        def restored(position):
            partition = Partition(log, home, Quarantine())
            mending = partition.restore(position, 0, lambda: None)
            return partition, mending.outbox.records(TABLE).keys.lines()

        def rate(partition, events):
            log.append(encoded(events), ["default"] * len(events))
            for read in log.inputs({home: partition.position}):
                rows = partition.rate(batch_of(read), read.next_offset).outbox.records(TABLE)
                if rows.keys.size:
                    partition.table_end = log.send({(TABLE, home): rows})[TABLE, home] + 1

        first, _ = restored(0)
        rate(first, RESULTS[:20])
        first.save_snapshot()
        with monkeypatch.context() as patch:
            patch.setattr(log, "table", None)  # Reading the whole table would fail.
            second, mended = restored(first.position)
            assert (second.folded, mended) == (0, [])
            rate(first, RESULTS[20:])
            third, mended = restored(first.position)
            assert (third.folded, mended) == (first.position - second.position, [])
        assert PoolView(third.driver.ledger, "default").standings() == (
            Run(RESULTS).view().standings()
        )

        log.send({(TABLE, home): records_of([table_key("default", "D")], [b""])})
        assert restored(first.position)[1] == [table_key("default", "D")]


def test_a_follower_of_every_partition_goes_on_from_one(kafka, prefix, monkeypatch):
    pools = [f"pool {number}" for number in range(6)]
    with open_log(kafka, prefix) as log:

        def append(results):
            events = [event | {"pool": pool} for pool in pools for event in results]
            log.append(encoded(events), [event["pool"] for event in events])

        append(RESULTS[:20])
        (earlier := Follower(log)).catch_up()
        append(RESULTS[20:])
        starts, inputs = [], log.inputs
        monkeypatch.setattr(log, "inputs", lambda at, wait: starts.append(at) or inputs(at))
        follower = Follower(log)
        follower.catch_up()
        assert starts == [earlier.positions]
        for pool in pools:
            expected = Run([event | {"pool": pool} for event in RESULTS]).view(pool).standings()
            assert PoolView(follower.ledger, pool).standings() == expected
