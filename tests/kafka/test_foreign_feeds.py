"""Producers that we do not control."""

import itertools
import json
import time

import pytest
from confluent_kafka import Producer

from stream import RatingsError, open_log
from stream.log.kafka.hanging import commit_hanging_transactions
from stream.log.kafka.transactions import TransactionalProducer
from stream.workers.follower import Follower
from tests.faults.checker import faults_in, read_run
from tests.faults.feed import untidy_records
from tests.support.events import encoded, result
from tests.support.logs import read_outputs, settle
from tests.support.processes import Worker

pytestmark = pytest.mark.kafka


@pytest.fixture
def log(kafka, prefix):
    with open_log(kafka, prefix) as opened:
        yield opened


def producer(kafka, **options):
    return Producer({"bootstrap.servers": kafka.removeprefix("kafka://"), **options})


def test_any_key_partitioner_and_codec_give_the_same_table(kafka, prefix, log, tmp_path):
    records = ((pool, record) for pool, record in untidy_records(3) if pool.startswith("untidy"))
    keys = [lambda pool: pool, lambda _: None, lambda _: "wrong"]
    codecs, sent = ["none", "gzip", "snappy", "lz4", "zstd"], []
    for key, codec, partitioner in itertools.product(
        keys, codecs, ["consistent", "murmur2_random"]
    ):
        feed = producer(kafka, **{"compression.type": codec, "partitioner": partitioner})
        for pool, record in itertools.islice(records, 50):
            feed.produce(prefix + "results", record, key(pool))
            sent.append(record)
        assert feed.flush(60) == 0

    with Worker("rate", kafka, prefix, tmp_path) as worker:
        worker.wait_until_ready()
        follower = Follower(log)
        follower.catch_up()
        settle(log)
    assert faults_in(read_run(kafka.removeprefix("kafka://"), prefix), sent) == []
    for row in log.table():
        with follower.view(row.pool) as view:
            assert row.ratings in [ours.ratings for ours in view.table_rows()]


def test_aborted_and_unusable_records_are_never_rated(kafka, prefix, log, tmp_path, monkeypatch):
    feed = producer(kafka, **{"transactional.id": prefix, "partitioner": "murmur2"})
    feed.init_transactions()
    unusable = [None, b"", b"[" * 200_000, b"\x00" * 900_000]
    for records, end in (
        (encoded([result("aborted", "X", "Y")]), feed.abort_transaction),
        ([*unusable, *encoded([result("kept", "A", "B")])], feed.commit_transaction),
    ):
        feed.begin_transaction()
        for record in records:
            feed.produce(prefix + "results", record, "default")
        feed.flush()
        end()

    # Our own append, cut off when part of it is already on the broker.
    async def send_then_fail(self, place, batches):
        await send(self, place, batches)
        await self._producer.abort_transaction()
        raise RatingsError("cut off")

    send = TransactionalProducer._send
    monkeypatch.setattr(TransactionalProducer, "_send", send_then_fail)
    with pytest.raises(RatingsError, match="cut off"):
        log.append(encoded([result("half", "P", "Q")]), ["default"])

    with Worker("rate", kafka, prefix, tmp_path):
        settle(log)
    assert {row.team for row in log.table()} == {"A", "B"}
    assert [event["size"] for event in read_outputs(log, "rejected")] == [0, 0, 200_000, 900_000]
    follower = Follower(log)
    follower.catch_up()
    assert follower.history("default").teams == ["A", "B"]


def test_a_reader_may_stop_short_of_an_open_transaction(kafka, prefix, log):
    before, hidden = encoded([result("before", "A", "B"), result("hidden", "A", "B")])
    log.append([before], ["default"])
    list(log.inputs({}))
    feed = producer(kafka, **{"transactional.id": prefix})
    feed.init_transactions()
    feed.begin_transaction()
    feed.produce(prefix + "results", hidden, partition=log.home_of("default"))
    feed.flush()
    assert [record for read in log.inputs({}, wait=False) for record in read.records] == [before]
    assert [found.committed for found in log.run(commit_hanging_transactions(log))] == [False]
    feed.abort_transaction()
    assert [record for read in log.inputs({}) for record in read.records] == [before]


def test_a_record_was_recorded_when_the_broker_took_it_whatever_its_feed_says(kafka, prefix, log):
    started, feed = time.time(), producer(kafka)
    feed.produce(prefix + "results", b"{}", timestamp=1000)
    feed.flush()
    (read,) = log.inputs({})
    assert started - 1 < read.recorded_at[0] / 1e6 <= time.time()


def test_a_reader_with_strays_and_no_worker_fails_rather_than_answer_wrongly(kafka, prefix, log):
    feed = producer(kafka)
    away = (log.home_of("default") + 1) % log.partitions
    feed.produce(prefix + "results", json.dumps(result("m", "A", "B")), partition=away)
    feed.flush()
    follower = Follower(log, strays_wait_s=0.1)
    for _ in range(2):
        with pytest.raises(RatingsError, match="ratings worker rate"):
            follower.catch_up()
