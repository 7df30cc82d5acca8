"""What our changes to aiokafka's clients do. The worker's tests cover those to Faust."""

import asyncio

import numpy as np
import pytest
from aiokafka import AIOKafkaConsumer
from aiokafka.record import MemoryRecords
from hypothesis import given
from hypothesis import strategies as st

from stream import open_log
from stream.columns.strings import StringColumn
from stream.log.kafka.fetches import Fetch
from stream.log.kafka.transactions import TransactionalProducer
from stream.log.kafka.wire import MAX_BATCH_BYTES, record_batches, records_of
from stream.workers.kafka.assignment import Assignment

SIZES = st.sampled_from([0, 1, 63, 64, 8191, 8192, 400_000])


def skip_waits(loop):
    """From now on the loop's clock moves only by what it would have slept, whatever the load."""
    now, select = loop.time(), loop._selector.select

    def without_waiting(timeout):
        nonlocal now
        now += timeout or 0
        return select(0)

    loop.time, loop._selector.select = lambda: now, without_waiting


@given(
    st.lists(
        st.tuples(st.binary(max_size=70), st.binary(min_size=1, max_size=1), SIZES), max_size=80
    )
)
def test_aiokafka_reads_back_the_batches_that_we_frame(parts):
    pairs = [(key, byte * size) for key, byte, size in parts[:8]] + [p[:2] for p in parts[8:]]
    read = []
    for batch in record_batches(records_of([k for k, _ in pairs], [v for _, v in pairs])):
        parsed = MemoryRecords(batch.with_header(7, 1, 0)).next_batch()
        assert parsed.validate_crc() and parsed.is_transactional and parsed.producer_id == 7
        records = list(parsed)
        assert [record.offset for record in records] == list(range(batch.records))
        assert sum(len(record.value or b"") for record in records) <= MAX_BATCH_BYTES
        read += [(record.key, record.value) for record in records]
    assert read == [(key, value or None) for key, value in pairs]


@pytest.mark.kafka
def test_a_fetch_arrives_whole_from_the_offset_asked_for(kafka, prefix):
    with open_log(kafka, prefix) as log:
        log.send({("changes", 0): records_of([b"k"] * 5, [b"%d" % n for n in range(5)])})
        (fetch,) = log.read({("changes", 0): 2}, log.ends([("changes", 0)]))
    assert (fetch.start, fetch.offsets.tolist()) == (2, [2, 3, 4])
    assert list(fetch.values) == [b"2", b"3", b"4"]


@pytest.mark.kafka
def test_an_abandoned_producer_leaves_no_task_running(kafka, prefix):
    async def open_and_close(cluster):
        async with TransactionalProducer(cluster, "abandoned"):
            pass
        skip_waits(asyncio.get_running_loop())
        await asyncio.sleep(0.1)
        return asyncio.all_tasks() - {asyncio.current_task()}

    with open_log(kafka, prefix) as log:
        assert asyncio.run(open_and_close(log.cluster)) == set()


@pytest.mark.kafka
def test_another_consumer_in_the_process_still_gets_single_records(kafka, prefix):
    async def read(cluster):
        async with AIOKafkaConsumer(**cluster.client_options()) as consumer:
            consumer.assign([partition := cluster.qualified(("changes", 0))])
            consumer.seek(partition, 0)
            return (await consumer.getone()).value

    with open_log(kafka, prefix) as log:
        log.send({("changes", 0): records_of([b"k"] * 2, [b"first", b"second"])})
        assert len(list(log.read({}, {("changes", 0): 2}))) == 1
        assert asyncio.run(read(log.cluster)) == b"first"


@pytest.mark.kafka
def test_a_producer_whose_broker_has_gone_pauses_between_attempts(kafka, prefix, monkeypatch):
    attempts = []

    async def refuse(*_, **__):
        attempts.append(asyncio.get_running_loop().time())
        raise ConnectionRefusedError

    async def write_to_nobody(cluster):
        async with TransactionalProducer(cluster, "alone") as producer:
            monkeypatch.setattr("aiokafka.client.create_conn", refuse)
            for connection in list(producer._producer.client._conns.values()):
                connection.close()
            skip_waits(asyncio.get_running_loop())
            writes = {("changes", 0): record_batches(records_of([b"k"], [b"v"]))}
            writing = asyncio.ensure_future(producer.write(writes))
            while len(attempts) < 6 and not writing.done():
                await asyncio.sleep(0.01)
            writing.cancel()

    with open_log(kafka, prefix) as log:
        cluster = log.cluster
    asyncio.run(write_to_nobody(cluster))
    assert attempts[5] - attempts[0] > 0.2


def numbered(start, end):
    records = StringColumn.of([b"%d" % offset for offset in range(start, end)])
    offsets = np.arange(start, end)
    return Fetch("results", 0, start, end, offsets, offsets, records, records)


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 8)), max_size=30))
def test_an_assignment_gives_each_record_once_in_order_whatever_faust_drops_or_repeats(spans):
    async def deliver_all():
        seeks = []
        assignment = Assignment([0], lambda _, offset: seeks.append(offset), asyncio.Event())
        assignment.begin(0, 3)
        for start, length in [*spans, (0, 4)]:
            assignment.deliver(numbered(start, start + length))
        return await assignment.next(0), seeks

    fetch, seeks = asyncio.run(deliver_all())
    assert fetch.offsets.tolist() == list(map(int, fetch.values)) == [*range(3, fetch.end)]
    assert all(offset <= fetch.end for offset in seeks)
    assert len(seeks) > 1 or all(start + length <= fetch.end for start, length in spans)
