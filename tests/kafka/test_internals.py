"""The private names that we rely on, and the code that stands in for aiokafka's and Faust's."""

import asyncio
import inspect

import faust
import numpy as np
import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.consumer.fetcher import Fetcher
from aiokafka.consumer.group_coordinator import GroupCoordinator
from aiokafka.producer import message_accumulator, sender
from aiokafka.record import MemoryRecords
from faust.transport import consumer as faust_consumer
from faust.transport.drivers import aiokafka as driver
from hypothesis import given
from hypothesis import strategies as st

from stream import open_log
from stream.columns.packed import Packed
from stream.log.kafka.aiokafka_internals import PreparedBatch
from stream.log.kafka.fetches import Fetch
from stream.log.kafka.transactions import TransactionalProducer
from stream.log.kafka.wire import MAX_BATCH_BYTES, record_batches, records_of
from stream.workers.kafka import faust_internals
from stream.workers.kafka.feed import Feed


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (faust_internals._Thread, driver.AIOKafkaConsumerThread),
        (faust_internals._Consumer, driver.Consumer),
        (PreparedBatch, message_accumulator.BatchBuilder),
    ],
)
def test_every_method_that_we_replace_still_exists(ours, theirs):
    methods = {name for name, value in vars(ours).items() if inspect.isfunction(value)}
    assert methods and methods <= set(dir(theirs))


@pytest.mark.parametrize(
    ("owner", "names"),
    [
        (faust.App, ["_new_transport", "_create_directories", "_producer_flush", "_fetcher"]),
        (faust_consumer.Consumer, ["_read_offset", "can_resume_flow", "_to_message"]),
        (faust_consumer.ThreadDelegateConsumer, ["self._thread"]),
        (driver.AIOKafkaConsumerThread, ["self._consumer", "thread_loop"]),
        (sender.AddPartitionsToTxnHandler, ["BACKOFF_OVERRIDE"]),
        (AIOKafkaProducer, ["_txn_manager", "_sender", "_closed"]),
        (Fetcher._proc_fetch_request, ["= MemoryRecords(", "= PartitionRecords(", ".highwater = "]),
        (GroupCoordinator, ["def request_rejoin"]),
    ],
)
def test_every_private_name_that_we_touch_is_still_in_use(owner, names):
    assert all(name in inspect.getsource(owner) for name in names)


SIZES = st.sampled_from([0, 1, 63, 64, 8191, 8192, 400_000])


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
        await asyncio.sleep(0.1)
        return asyncio.all_tasks() - {asyncio.current_task()}

    with open_log(kafka, prefix) as log:
        assert asyncio.run(open_and_close(log.cluster)) == set()


def numbered(start, end):
    records = Packed.of([b"%d" % offset for offset in range(start, end)])
    offsets = np.arange(start, end)
    return Fetch("results", 0, start, end, offsets, offsets, records, records)


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 8)), max_size=30))
def test_a_feed_gives_each_record_once_in_order_whatever_faust_drops_or_repeats(spans):
    async def deliver_all():
        seeks = []
        feed = Feed([0], lambda _, offset: seeks.append(offset), asyncio.Event())
        feed.begin(0, 3)
        for start, length in [*spans, (0, 4)]:
            feed.deliver(numbered(start, start + length))
        return await feed.next(0), seeks

    fetch, seeks = asyncio.run(deliver_all())
    assert fetch.offsets.tolist() == list(map(int, fetch.values)) == [*range(3, fetch.end)]
    assert all(offset <= fetch.end for offset in seeks)
    assert len(seeks) > 1 or all(start + length <= fetch.end for start, length in spans)
