"""Unpacking a broker's answer, against batches that aiokafka builds."""

import struct

import pytest
from aiokafka.errors import CorruptRecordException
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.util import calc_crc32c
from hypothesis import given
from hypothesis import strategies as st

from stream.events import times
from stream.log.kafka.fetches import unpack
from stream.log.kafka.wire import CONTROL, LOG_APPEND_TIME


def checksummed(batch):
    return bytes(batch[:17] + struct.pack(">I", calc_crc32c(bytes(batch[21:]))) + batch[21:])


def batch_of(first, records, codec=0, producer=-1, control=False):
    """Each record is its offset less the first, a key and a value."""
    builder = DefaultRecordBatchBuilder(2, codec, producer >= 0, producer, 0, 0, 2**30)
    for delta, key, value in records:
        builder.append(
            delta, 10**12 + delta * 10**9, key, value, [("trace", b"\xff\n")] * (delta % 2)
        )
    built = builder.build()
    built[:8] = struct.pack(">q", first)
    built[22] |= CONTROL * control
    return checksummed(built)


def marker(offset, producer):
    return batch_of(offset, [(0, bytes(4), bytes(6))], producer=producer, control=True)


def one(offset, producer=-1):
    return batch_of(offset, [(0, None, b"%d" % offset)], producer=producer)


CONTENT = st.none() | st.binary(max_size=9) | st.sampled_from([b"\n" * 64, b"x" * 9000])
GAPPED_RECORDS = st.lists(st.tuples(st.integers(1, 70), CONTENT, CONTENT), min_size=1, max_size=4)


@given(st.lists(st.tuples(st.integers(0, 4), GAPPED_RECORDS), max_size=4), st.integers(0, 99))
def test_records_come_back_from_the_offset_asked_for_in_any_codec(batches, start):
    answer, expected, first = b"", [], 0
    for codec, gapped in batches:
        delta = -1
        records = [(delta := delta + gap, key, value) for gap, key, value in gapped]
        answer += batch_of(first, records, codec)
        expected += [(first + at, key or b"", value or b"") for at, key, value in records]
        first += delta + 1
    fetch = unpack("results", 0, start, answer + one(first)[:-1], [])
    assert list(fetch.records()) == [record for record in expected if record[0] >= start]
    assert (fetch.start, fetch.end) == (start, max(start, first))


def test_a_record_was_recorded_when_the_broker_stamped_it_or_else_when_its_producer_did():
    two = [(0, None, b"a"), (1, None, b"b")]
    stamped, unstamped = bytearray(batch_of(2, two)), bytearray(one(4))
    stamped[22] |= LOG_APPEND_TIME
    stamped[35:43] = struct.pack(">q", 7)
    unstamped[27:43] = struct.pack(">qq", -1, -1)
    answer = batch_of(0, two) + checksummed(stamped) + checksummed(unstamped)
    recorded_at = unpack("results", 0, 1, answer, []).inputs().recorded_at
    assert recorded_at.tolist() == [10**15 + 10**12, 7000, 7000, times.EARLIEST]


def test_only_the_aborted_transactions_of_a_producer_are_left_out():
    answer = [one(0, 7), marker(1, 7), one(2, 7), one(3, 8), one(4), one(5, 7), marker(6, 7)]
    answer += [one(7, 7), marker(8, 7), marker(9, 8), one(10, 8), marker(11, 8)]
    fetch = unpack("results", 0, 0, b"".join(answer), [(8, 10), (7, 2)])
    assert (list(fetch.values), fetch.end) == ([b"0", b"3", b"4", b"7"], 12)


def test_an_answer_that_unpacks_to_a_great_size_is_taken_in_parts():
    answer = b"".join(batch_of(at, [(0, None, bytes(2**20))], codec=4) for at in range(100))
    fetch = unpack("results", 0, 0, answer, [])
    assert 0 < fetch.end == len(fetch.values) < 10


@given(st.integers(21, 90), st.integers(1, 255))
def test_a_damaged_batch_is_refused(at, flipped):
    damaged = bytearray(batch_of(0, [(0, b"key", b"x" * 30)]))
    damaged[at] ^= flipped
    with pytest.raises(CorruptRecordException):
        unpack("results", 0, 0, bytes(damaged), [])


@given(st.binary(max_size=40))
def test_nonsense_under_a_true_checksum_is_never_read_past_its_end(body):
    header = bytearray(batch_of(0, [(0, None, None), (1, None, None)])[:61])
    header[8:12] = struct.pack(">i", 49 + len(body))
    try:
        fetch = unpack("results", 0, 0, checksummed(header + body), [])
    except CorruptRecordException:
        return
    assert all(part in body for part in (*fetch.keys, *fetch.values))
